// query/etc.c: the files of an etc/ folder, and the settings in them.
#include "query/etc.h"

#include "base/scanner.h"
#include "cluster/execution.h"
#include "protocol/settings.h"
#include "protocol/units.h"
#include "query/properties.h"
#include "storage/locations.h"

#include <fnmatch.h>
#include <stdlib.h>

// A setting, and what stands for it here. Lists of them end with a row of zeros.
typedef struct Synonym {
    const char *setting, *here;
} Synonym;

static const char *find_synonym(const Synonym *synonyms, const char *setting) {
    while (synonyms->setting && strcmp(synonyms->setting, setting) != 0)
        synonyms++;
    return synonyms->here;
}

static const Synonym session_synonyms[] = {
    {"enable-dynamic-filtering", "enable_dynamic_filtering"},
    {"join-distribution-type", "join_distribution_type"},
    {"optimizer.join-reordering-strategy", "join_reordering_strategy"},
    {"query.max-memory", "query_max_memory"},
    {"query.max-run-time", "query_max_run_time"},
    {"query-max-spill-per-node", "query_max_spill"},
    {"retry-policy", "retry_policy"},
    {"spill-enabled", "spill_enabled"},
    {0},
};

static const Synonym option_synonyms[] = {
    {"coordinator", "'stretto server' or 'stretto worker'"},
    {"discovery.uri", "--coordinator"},
    {"node-scheduler.include-coordinator", "--no-local-worker"},
    {"query.max-memory-per-node", "--memory"},
    {"task.max-worker-threads", "--threads"},
    {0},
};

// Values are not shown: they may be secrets.
static bool pass_over(const ConfigFile *file, Property setting) {
    const char *option = find_synonym(option_synonyms, setting.name);
    if (setting_asks_for_protection(setting))
        return config_fail(file, "%s is a security setting that Stretto cannot honour", setting.name);
    config_report(file, "%s has no effect%s%s", setting.name, option ? ": use " : "", option ? option : "");
    return true;
}

static bool fail_value(const ConfigFile *file, Property setting, const char *expected) {
    return config_fail(file, "%s takes %s, not '%s'", setting.name, expected, setting.value);
}

static bool apply_setting(const ConfigFile *file, Property setting, Config *config) {
    const char *property = find_synonym(session_synonyms, setting.name);
    if (property) {
        Error fault;
        if (!property_find(property, &fault)->set(&(SessionValues){0}, setting.value, &fault))
            return config_fail(file, "%s: %s", setting.name, fault.message);
        LIST_PUSH(file->arena, &config->session_defaults, (Property){property, setting.value});
    } else if (strcmp(setting.name, "node-scheduler.max-splits-per-node") == 0) {
        Scanner in = scanner_of(text_of(setting.value));
        int64_t count;
        if (!scan_digits(&in, 1, 9, &count) || !scan_done(&in) || count == 0)
            return fail_value(file, setting, "a number from 1 to 999999999");
        config->max_splits_per_node = (uint32_t)count;
    } else if (strcmp(setting.name, "query.client.timeout") == 0) {
        if (!duration_parse(setting.value, &config->client_timeout_ns) || config->client_timeout_ns == 0)
            return fail_value(file, setting, "a duration such as 30s or 10m");
    } else if (strcmp(setting.name, "spiller-spill-path") == 0) {
        if (!*setting.value || strchr(setting.value, ','))
            return fail_value(file, setting, "one folder");
        config->spill_directory = setting.value;
    } else if (strcmp(setting.name, "max-spill-per-node") == 0) {
        int64_t size_bytes;
        if (!data_size_parse(setting.value, &size_bytes) || size_bytes == 0)
            return fail_value(file, setting, "a size such as 100GB");
        config->max_spill_bytes = (size_t)size_bytes;
    } else if (strcmp(setting.name, "catalog.management") == 0) {
        if (strcasecmp(setting.value, "static") != 0 && strcasecmp(setting.value, "dynamic") != 0)
            return fail_value(file, setting, "static or dynamic");
        config->catalog_management =
            strcasecmp(setting.value, "static") == 0 ? CATALOGS_STATIC : CATALOGS_DYNAMIC;
    } else if (strcmp(setting.name, ALLOWED_LOCATIONS) == 0) {
        config->allowed_locations = setting_items(file->arena, setting.value);
    } else {
        return pass_over(file, setting);
    }
    return true;
}

static bool read_config(const ConfigFile *file, const char *directory, bool is_worker, Config *config) {
    Properties settings;
    TRY(config_read_properties(file, &settings) &&
        etc_take_server_settings(file, directory, is_worker, &settings, &config->server));
    FOR_EACH (setting, settings)
        TRY(apply_setting(file, setting, config));
    return true;
}

// `named` has the paths that settings have named, which may lead into a folder.
static bool report_unread(const ConfigFile *file, NameList named) {
    const char *name = path_name(file->path);
    FOR_EACH (path, named)
        if (strstr(path, string_format(file->arena, "/%s", name)))
            return true;
    if (fnmatch("*authenticator*.properties", name, 0) == 0)
        return config_fail(file,
                           "it would have no effect: Stretto reads only a password authenticator's, with "
                           "http-server.authentication.type=PASSWORD");
    config_report(file, "it is not read, and has no effect");
    return true;
}

static bool find_group_rules(const ConfigFile *file, const char *directory, const char **path) {
    Properties settings;
    TRY(config_read_properties(file, &settings));
    const char *manager = "";
    FOR_EACH (setting, settings) {
        if (strcmp(setting.name, "resource-groups.configuration-manager") == 0)
            manager = setting.value;
        else if (strcmp(setting.name, "resource-groups.config-file") == 0)
            *path = config_resolve_path(file->arena, directory, setting.value);
        else
            TRY(pass_over(file, setting));
    }
    if (strcmp(manager, "file") != 0)
        return config_fail(file,
                           "resource-groups.configuration-manager must be 'file': no other is supported");
    return *path || config_fail(file, "resource-groups.config-file is missing");
}

bool etc_read(Arena *arena, const char *directory, bool is_worker, Config *out, Error *err) {
    *out = (Config){.max_splits_per_node = DEFAULT_MAX_SPLITS_PER_NODE,
                    .client_timeout_ns = 5 * INT64_C(60000000000)};
    TRY(etc_take_server_settings(&(ConfigFile){arena, "", err}, directory, is_worker, &(Properties){0},
                                 &out->server));
    if (!directory)
        return true;
    const Storage *disk = local_storage(arena);
    Entries entries;
    TRY(disk->list(disk, directory, arena, &entries, err));
    ConfigFile rules = {arena, NULL, err};
    NameList unread = {0};
    FOR_EACH (entry, entries) {
        ConfigFile file = {arena, path_join(arena, directory, entry.name), err};
        if (strcmp(entry.name, "config.properties") == 0)
            TRY(read_config(&file, directory, is_worker, out));
        else if (strcmp(entry.name, "resource-groups.properties") == 0 && !is_worker)
            TRY(find_group_rules(&file, directory, &rules.path));
        else if (strcmp(entry.name, "catalog") == 0 && entry.kind == ENTRY_FOLDER)
            continue;
        else if (strcmp(entry.name, "access-control.properties") == 0)
            TRY(is_worker || policy_read_access_control(&out->policy, &file, directory));
        else if (strcmp(entry.name, "group-provider.properties") == 0)
            TRY(is_worker || policy_read_group_provider(&out->policy, &file, directory));
        else if (fnmatch("access-control*.properties", entry.name, 0) == 0)
            return config_fail(&file, "Stretto cannot honour this security configuration");
        else if (!name_is_hidden(entry.name))
            LIST_PUSH(arena, &unread, file.path);
    }
    NameList named = out->policy.paths;
    FOR_EACH (path, out->server.paths)
        LIST_PUSH(arena, &named, path);
    if (rules.path)
        LIST_PUSH(arena, &named, rules.path);
    FOR_EACH (path, unread)
        TRY(report_unread(&(ConfigFile){arena, path, err}, named));
    return !rules.path || (out->group_rules = group_rules_read(&rules));
}
