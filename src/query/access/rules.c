// query/access/rules.c: reading and checking a file of access rules.
#include "query/access/rules.h"

#include "base/names.h"
#include "connector/iceberg/documents.h"
#include "query/etc/config_json.h"
#include "sql/parser.h"
#include "storage/locations.h"

#include <ctype.h>
#include <stdlib.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

// No user has a role, so a rule for one would never match, not even to deny.
static const char *const unsupported_keys[] = {"role",          "original_role",  "principals",
                                               "authorization", "function_kinds", NULL};

static bool take_expression(const ConfigObject *object, const char *key, RuleExpression *out) {
    const ConfigFile *file = object->file;
    const char *text = NULL, *environment_key = string_format(file->arena, "%s_environment", key);
    ConfigObject environment = {file, string_format(file->arena, "%s: %s", object->label, environment_key),
                                take_json(object, environment_key)};
    TRY(take_string(object, key, &text));
    TRY(!environment.json || (require_object(&environment) && take_string(&environment, "user", &out->user) &&
                              refuse_keys_left(&environment, unsupported_keys)));
    Error fault;
    return !text || (out->ast = parse_lone_expression(file->arena, text_of(text), &fault)) ||
           config_fail(file, "%s: %s: line %u:%u: %s", object->label, key, fault.position.line,
                       fault.position.column, fault.message);
}

static bool read_column(const ConfigObject *object, TableLimits *limits) {
    ColumnLimit column = {0};
    bool is_allowed = true;
    TRY(require_key(object, "name") && take_string(object, "name", &column.name) &&
        take_flag(object, "allow", &is_allowed) && take_expression(object, "mask", &column.mask));
    column.name = name_lower(object->file->arena, text_of(column.name));
    column.is_denied = !is_allowed;
    if (limits_of_column(limits, column.name).name)
        return fail_key(object, column.name, "is named twice");
    LIST_PUSH(object->file->arena, &limits->columns, column);
    return refuse_keys_left(object, unsupported_keys);
}

static bool read_table_rule(const ConfigObject *object, AccessRule *rule) {
    Arena *arena = object->file->arena;
    TableLimits *limits = ARENA_NEW(arena, TableLimits);
    json_t *columns;
    TRY(take_expression(object, "filter", &limits->filter) && take_array(object, "columns", &columns));
    JSON_EACH (column, columns)
        TRY(read_column(&(ConfigObject){object->file,
                                        string_format(arena, "%s, column %zu", object->label, column_at + 1),
                                        column},
                        limits));
    rule->limits = limits->filter.ast || limits->columns.count ? limits : NULL;
    return true;
}

static bool read_catalog_rule(const ConfigObject *object, AccessRule *rule) {
    TRY(require_key(object, "allow"));
    json_t *allow = take_json(object, "allow");
    int level = json_is_true(allow) ? 2 : 0;
    TRY(json_is_boolean(allow) || find_word(object, "allow", json_string_value(allow),
                                            WORDS("none", "read-only", "all", "owner"), &level));
    rule->grants = (1u << level) - 1;
    return true;
}

static bool read_query_rule(const ConfigObject *object, AccessRule *rule) {
    return !rule->parts[2] || !(rule->grants & QUERY_MAY_EXECUTE) ||
           fail_key(object, "queryOwner", "cannot go with 'execute': a query has no owner before it runs");
}

// What was captured stands for itself, so that a user's name is never read as a pattern.
const Pattern *access_rule_new_user(const AccessRule *rule, Captures captures, Arena *arena, Error *err) {
    TextBuffer text = {.arena = arena};
    for (const char *at = rule->text; *at; at++) {
        if (*at != '$' || !isdigit((unsigned char)at[1])) {
            bool escapes = *at == '\\' && at[1];
            buffer_append(&text, (Text){at, 1u + escapes});
            at += escapes;
            continue;
        }
        uint32_t group = (uint32_t)(*++at - '0');
        if (!rule->user || group > pattern_group_count(rule->user))
            return fail_null(err, ERR_CONFIGURATION_INVALID, "original_user has no group $%u", group);
        Text captured = captures.count ? captures.items[group] : text_of("x");
        for (const char *byte = captured.data; byte < captured.data + captured.size; byte++)
            buffer_printf(&text, "%s%c", ispunct((unsigned char)*byte) ? "\\" : "", *byte);
    }
    return pattern_compile(arena, buffer_string(&text), err);
}

static bool read_impersonation_rule(const ConfigObject *object, AccessRule *rule) {
    bool is_allowed = true;
    Error fault;
    TRY(take_pattern(object, "original_user", &rule->user) && require_key(object, "new_user") &&
        take_string(object, "new_user", &rule->text) && take_flag(object, "allow", &is_allowed));
    rule->grants = is_allowed;
    return access_rule_new_user(rule, (Captures){0}, object->file->arena, &fault) ||
           config_fail(object->file, "%s: new_user: %s", object->label, fault.message);
}

static bool read_location_rule(const ConfigObject *object, AccessRule *rule) {
    Arena *arena = object->file->arena;
    TRY(take_string(object, "prefix", &rule->text));
    if (!rule->grants)
        return fail_key(object, "privileges", "is empty, but the rules of locations only grant");
    if (!rule->text)
        return true;
    rule->text = path_without_last_slashes(arena, location_canonical(arena, rule->text));
    return (*rule->text && !strpbrk(rule->text, "*?[")) ||
           fail_key(object, "prefix", "must name a folder or a file, and is no pattern");
}

typedef struct SectionDef {
    const char *key;
    const char *part_keys[3]; // of the patterns for a TableName
    const char *grants_key;   // a list of `words`, or without them a flag; or NULL
    const char *const *words;
    bool (*read_rest)(const ConfigObject *object, AccessRule *rule); // may be NULL
    const char *otherwise;                                           // its rules where it is absent
} SectionDef;

#define BUILTIN_ONLY \
    "[{\"catalog\": \"system\", \"schema\": \"builtin\", \"privileges\": [\"GRANT_EXECUTE\"]}]"

static const SectionDef sections[RULE_SECTION_COUNT] = {
    [RULES_OF_CATALOGS] = {"catalogs", {"catalog"}, NULL, NULL, read_catalog_rule, "[{\"allow\": \"all\"}]"},
    [RULES_OF_SCHEMAS] = {"schemas", {"catalog", "schema"}, "owner", NULL, NULL, "[{\"owner\": true}]"},
    [RULES_OF_TABLES] =
        {"tables",
         {"catalog", "schema", "table"},
         "privileges",
         WORDS("SELECT", "GRANT_SELECT", "INSERT", "DELETE", "UPDATE", "OWNERSHIP"),
         read_table_rule,
         "[{\"privileges\": [\"GRANT_SELECT\", \"INSERT\", \"DELETE\", \"UPDATE\", \"OWNERSHIP\"]}]"},
    [RULES_OF_FUNCTIONS] = {"functions",
                            {"catalog", "schema", "function"},
                            "privileges",
                            WORDS("EXECUTE", "GRANT_EXECUTE", "OWNERSHIP"),
                            NULL,
                            BUILTIN_ONLY},
    [RULES_OF_PROCEDURES] = {"procedures",
                             {"catalog", "schema", "procedure"},
                             "privileges",
                             WORDS("EXECUTE", "GRANT_EXECUTE"),
                             NULL,
                             BUILTIN_ONLY},
    [RULES_OF_CATALOG_PROPERTIES] = {"catalog_session_properties",
                                     {"catalog", NULL, "property"},
                                     "allow",
                                     NULL,
                                     NULL,
                                     "[{\"allow\": true}]"},
    [RULES_OF_SYSTEM_PROPERTIES] =
        {"system_session_properties", {NULL, NULL, "property"}, "allow", NULL, NULL, "[{\"allow\": true}]"},
    [RULES_OF_QUERIES] = {"queries",
                          {NULL, NULL, "queryOwner"},
                          "allow",
                          WORDS("execute", "view", "kill"),
                          read_query_rule,
                          "[{\"allow\": [\"execute\"]}]"},
    [RULES_OF_IMPERSONATION] = {"impersonation", {NULL}, NULL, NULL, read_impersonation_rule, "[]"},
    [RULES_OF_SYSTEM_INFORMATION] =
        {"system_information", {NULL}, "allow", WORDS("read", "write"), NULL, "[]"},
    [RULES_OF_LOCATIONS] =
        {"locations", {NULL}, "privileges", WORDS("READ", "WRITE", "GRANT_READ"), read_location_rule, "[]"},
};

static bool take_grants(const ConfigObject *object, const SectionDef *section, uint32_t *out) {
    const char *key = section->grants_key;
    bool is_set = false;
    json_t *words = NULL;
    TRY(!key || (section->words ? require_key(object, key) && take_array(object, key, &words)
                                : take_flag(object, key, &is_set)));
    *out = is_set;
    JSON_EACH (word, words) {
        int place;
        TRY(find_word(object, key, json_string_value(word), section->words, &place));
        *out |= 1u << place;
    }
    return true;
}

static bool read_rule(const ConfigObject *object, RuleSection at, AccessRule *rule) {
    const SectionDef *section = &sections[at];
    TRY(require_object(object));
    TRY(at == RULES_OF_IMPERSONATION ||
        (take_pattern(object, "user", &rule->user) && take_pattern(object, "group", &rule->group)));
    for (size_t i = 0; i < COUNT_OF(rule->parts); i++)
        TRY(!section->part_keys[i] || take_pattern(object, section->part_keys[i], &rule->parts[i]));
    return take_grants(object, section, &rule->grants) &&
           (!section->read_rest || section->read_rest(object, rule)) &&
           refuse_keys_left(object, unsupported_keys);
}

static bool add_rules(const ConfigFile *file, RuleSection at, json_t *array, AccessRules *rules) {
    JSON_EACH (json, array) {
        AccessRule rule = {0};
        const char *label = string_format(file->arena, "%s rule %zu", sections[at].key, json_at + 1);
        TRY(read_rule(&(ConfigObject){file, label, json}, at, &rule));
        LIST_PUSH(file->arena, &rules->sections[at], rule);
    }
    return true;
}

static bool add_rules_of_text(const ConfigFile *file, RuleSection at, const char *text, AccessRules *rules) {
    json_t *array = config_parse_json(file, text_of(text));
    return array && add_rules(file, at, array, rules);
}

// RFC 6901. NULL if nothing is there.
static json_t *follow_pointer(Arena *arena, json_t *json, const char *at) {
    while (*at == '/') {
        TextBuffer token = {.arena = arena};
        for (at++; *at && *at != '/'; at++) {
            bool is_escape = *at == '~' && (at[1] == '0' || at[1] == '1');
            buffer_append(&token, (Text){is_escape && at[1] == '1' ? "/" : at, 1});
            at += is_escape;
        }
        char *end;
        size_t index = strtoul(buffer_string(&token), &end, 10);
        json = json_is_array(json) && token.size && !*end ? json_array_get(json, index)
                                                          : json_object_get(json, buffer_string(&token));
    }
    return *at ? NULL : json;
}

const AccessRules *access_rules_read(const ConfigFile *file, Text text, const char *pointer) {
    json_t *json = config_parse_json(file, text), *array;
    TRY(json);
    ConfigObject top = {file,
                        *pointer ? string_format(file->arena, "the value at '%s'", pointer) : "the top level",
                        follow_pointer(file->arena, json, pointer)};
    TRY(require_object(&top));
    AccessRules *rules = ARENA_NEW(file->arena, AccessRules);
    for (RuleSection at = 0; at < RULE_SECTION_COUNT; at++) {
        TRY(take_array(&top, sections[at].key, &array));
        TRY(array ? add_rules(file, at, array, rules)
                  : add_rules_of_text(file, at, sections[at].otherwise, rules));
    }
    TRY(add_rules_of_text(file, RULES_OF_CATALOGS, "[{\"catalog\": \"system\", \"allow\": \"all\"}]", rules));
    return refuse_keys_left(&top, unsupported_keys) ? rules : NULL;
}
