// query/access/policy.c: the settings of access control, and each user's Access.
#include "query/access/policy.h"

#include "query/access/rules.h"
#include "query/access/user_groups.h"
#include "query/etc/names.h"
#include "query/etc/watched_file.h"

#include <strings.h>

#define BIT(action) (1u << ACTION_##action)
enum {
    ON_OTHERS = BIT(IMPERSONATE) | BIT(VIEW_QUERY) | BIT(KILL_QUERY),
    WRITES = BIT(INSERT) | BIT(DELETE) | BIT(UPDATE) | BIT(DEFINE) | BIT(CALL) | BIT(WRITE_FILES),
};

// Those that need no file.
typedef struct NamedControl {
    const char *name;
    uint32_t denied; // a bit for each AccessAction
} NamedControl;

static const NamedControl named_controls[] = {
    {"default", ON_OTHERS},
    {"allow-all", 0},
    {"read-only", ON_OTHERS | WRITES | BIT(SHOW_CREATE) | BIT(READ_SYSTEM_INFORMATION)},
};

static bool refuse_properties_left(const ConfigFile *file, Properties properties) {
    return !properties.count ||
           config_fail(file, "%s is a security setting that Stretto cannot honour", properties.items[0].name);
}

static bool take_file(Policy *policy, const ConfigFile *file, const char *directory, Properties *properties,
                      const char *name, ConfigFile *out) {
    const char *path = config_take(properties, name);
    if (!path || strstr(path, "://"))
        return config_fail(file, "%s must be the path of a file", name);
    *out = (ConfigFile){file->arena, config_resolve_path(file->arena, directory, path), file->err};
    LIST_PUSH(file->arena, &policy->paths, out->path);
    return true;
}

static const void *read_rules(const ConfigFile *file, Text text, const void *pointer) {
    return access_rules_read(file, text, pointer ? pointer : "");
}

bool policy_read_access_control(Policy *policy, const ConfigFile *file, const char *directory) {
    Properties settings;
    TRY(etc_read_settings(file, &settings));
    const char *name = config_take(&settings, "access-control.name");
    for (size_t i = 0; name && i < COUNT_OF(named_controls); i++) {
        if (strcmp(name, named_controls[i].name) == 0) {
            policy->named_control = &named_controls[i];
            return refuse_properties_left(file, settings);
        }
    }
    if (!name || strcmp(name, "file") != 0)
        return config_fail(file, "access-control.name must be file, default, allow-all or read-only: "
                                 "Stretto cannot honour another");
    const char *pointer = config_take(&settings, "security.json-pointer");
    int64_t period_ns = 0;
    ConfigFile rules;
    return config_take_duration(file, &settings, "security.refresh-period", &period_ns) &&
           take_file(policy, file, directory, &settings, "security.config-file", &rules) &&
           refuse_properties_left(file, settings) &&
           (policy->rules_file = watched_file_open(&rules, period_ns, read_rules, pointer));
}

static const void *read_groups(const ConfigFile *file, Text text, UNUSED const void *context) {
    return user_groups_read(file, text);
}

bool policy_read_group_provider(Policy *policy, const ConfigFile *file, const char *directory) {
    Properties settings;
    TRY(etc_read_settings(file, &settings));
    const char *name = config_take(&settings, "group-provider.name");
    if (!name || strcmp(name, "file") != 0)
        return config_fail(file, "group-provider.name must be file: Stretto cannot honour another");
    int64_t period_ns = 5 * INT64_C(1000000000);
    ConfigFile groups;
    return config_take_duration(file, &settings, "file.refresh-period", &period_ns) &&
           take_file(policy, file, directory, &settings, "file.group-file", &groups) &&
           refuse_properties_left(file, settings) &&
           (policy->groups_file = watched_file_open(&groups, period_ns, read_groups, NULL));
}

bool policy_take_catalog_security(Properties *properties, Arena *arena, bool *is_read_only, Error *err) {
    const char *connector = properties_get(*properties, "connector.name");
    if (!connector || (strcmp(connector, "hive") != 0 && strcmp(connector, "iceberg") != 0))
        return true;
    const char *name = string_format(arena, "%s.security", connector);
    const char *kind = config_take(properties, name);
    if (!kind || !strcasecmp(kind, "allow-all") || !strcasecmp(kind, "allow_all") ||
        !strcasecmp(kind, "system"))
        return true;
    *is_read_only = !strcasecmp(kind, "read-only") || !strcasecmp(kind, "read_only");
    return *is_read_only ||
           fail_with(err, ERR_CONFIGURATION_INVALID,
                     "%s must be allow-all, read-only or system: Stretto cannot honour '%s'", name, kind);
}

typedef struct UserAccess {
    Access access;
    NameList read_only_catalogs;
    uint32_t denied;
    const AccessRules *rules; // or NULL
    const UserGroups *groups; // likewise
} UserAccess;

static bool allows(const Access *access, AccessAction action, TableName object) {
    const UserAccess *self = (const UserAccess *)access;
    if (object.catalog && WRITES >> action & 1)
        FOR_EACH (catalog, self->read_only_catalogs)
            TRY(strcmp(catalog, object.catalog) != 0);
    return self->rules ? access_rules_allow(self->rules, access, action, object)
                       : !(self->denied >> action & 1);
}

static const TableLimits *limits(const Access *access, TableName table) {
    const AccessRules *rules = ((const UserAccess *)access)->rules;
    return rules ? access_rules_limits(rules, access, table) : NULL;
}

static const Access *of_user(const Access *access, const char *user, Arena *arena) {
    UserAccess *other = arena_copy(arena, access, sizeof *other);
    other->access.user = text_to_string(arena, text_of(user));
    other->access.groups = other->groups ? user_groups_of(other->groups, user) : (NameList){0};
    return &other->access;
}

const Access *policy_access(const Policy *policy, NameList read_only_catalogs, const char *user,
                            bool is_authenticated, Arena *arena) {
    const NamedControl *named = policy->named_control;
    TRY(is_authenticated || named || policy->rules_file || policy->groups_file || read_only_catalogs.count);
    UserAccess anybody = {
        .access = {.allows = allows, .limits = limits, .of_user = of_user},
        .read_only_catalogs = read_only_catalogs,
        .denied = named              ? named->denied
                  : is_authenticated ? ON_OTHERS
                                     : 0,
        .rules = policy->rules_file ? watched_file_contents(policy->rules_file, arena) : NULL,
        .groups = policy->groups_file ? watched_file_contents(policy->groups_file, arena) : NULL};
    return of_user(&anybody.access, user, arena);
}

bool access_allows_on_query(const Access *access, AccessAction action, const ClientSession *owner) {
    return !access || strcmp(access->user, owner->user) == 0 ||
           (owner->principal && strcmp(access->user, owner->principal) == 0) ||
           access->allows(access, action, access_word(owner->user));
}
