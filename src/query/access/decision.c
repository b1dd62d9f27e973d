// query/access/decision.c: what the rules say of an action, in Trino's order: the first rule of a section
// that matches decides, and where none does, nothing is granted.
#include "query/access/rules.h"
#include "query/catalogs/catalog.h"
#include "storage/locations.h"

typedef struct Question {
    const AccessRules *rules;
    const Access *who;
    TableName object;
} Question;

// A part that the object lacks matches any pattern. False if there is no telling.
static bool match_rule(const AccessRule *rule, const Access *who, TableName object, bool *matches) {
    const char *const names[] = {object.catalog, object.schema, object.table};
    Error ignored;
    *matches = true;
    TRY(!rule->user || pattern_match(rule->user, who->user, matches, &ignored));
    TRY(!*matches || !rule->group || pattern_match_any(rule->group, who->groups, matches, &ignored));
    for (size_t i = 0; i < COUNT_OF(names) && *matches; i++)
        TRY(!names[i] || !rule->parts[i] || pattern_match(rule->parts[i], names[i], matches, &ignored));
    return true;
}

static const AccessRule no_rule;

static const AccessRule *first_rule(const Question *question, RuleSection section) {
    const AccessRuleList *rules = &question->rules->sections[section];
    for (uint32_t i = 0; i < rules->count; i++) {
        bool matches;
        if (!match_rule(&rules->items[i], question->who, question->object, &matches))
            break;
        if (matches)
            return &rules->items[i];
    }
    return &no_rule;
}

static bool grants(const Question *question, RuleSection section, uint32_t any_of) {
    return first_rule(question, section)->grants & any_of;
}

static bool is_described_schema(TableName name) {
    return name.schema && strcmp(name.schema, INFORMATION_SCHEMA) == 0;
}

static bool table_grants(const Question *question, uint32_t of_catalog, uint32_t any_of) {
    return grants(question, RULES_OF_CATALOGS, of_catalog) &&
           (is_described_schema(question->object) || grants(question, RULES_OF_TABLES, any_of));
}

static bool owns_schema(const Question *question) {
    return grants(question, RULES_OF_CATALOGS, CATALOG_WRITE) && grants(question, RULES_OF_SCHEMAS, MAY);
}

static bool may_define(const Question *question) {
    return question->object.table    ? table_grants(question, CATALOG_WRITE, TABLE_MAY_OWN)
           : question->object.schema ? owns_schema(question)
                                     : grants(question, RULES_OF_CATALOGS, CATALOG_OWN);
}

// A catalog or a schema is seen if any rule could grant something within it.
static bool may_see(const Question *question) {
    TableName object = question->object;
    if (object.table)
        return owns_schema(question) || table_grants(question, CATALOG_READ, UINT32_MAX);
    TRY(grants(question, RULES_OF_CATALOGS, CATALOG_READ));
    if (object.schema ? is_described_schema(object) : grants(question, RULES_OF_CATALOGS, CATALOG_OWN))
        return true;
    RuleSection last = object.schema ? RULES_OF_PROCEDURES : RULES_OF_CATALOG_PROPERTIES;
    for (RuleSection section = RULES_OF_SCHEMAS; section <= last; section++) {
        FOR_EACH (rule, question->rules->sections[section]) {
            bool matches;
            if (rule.grants && match_rule(&rule, question->who, object, &matches) && matches)
                return true;
        }
    }
    return false;
}

// By its spelling alone, so what could lead back up is out. A wildcard matches only within a folder.
static bool lies_within(const char *location, const char *prefix) {
    Arena *arena = arena_create(NULL);
    const char *rest = path_below(location_canonical(arena, location), prefix);
    bool is_within = rest && !strstr(rest, "..") && !strpbrk(rest, location_is_web(prefix) ? "\\%" : "\\");
    arena_destroy(arena);
    return is_within;
}

// A place has many spellings, so no rule could deny one. Hence any rule that matches grants.
static bool location_grants(const Question *question, uint32_t any_of) {
    FOR_EACH (rule, question->rules->sections[RULES_OF_LOCATIONS]) {
        bool matches;
        if (rule.grants & any_of && match_rule(&rule, question->who, question->object, &matches) && matches &&
            (!rule.text || lies_within(question->object.table, rule.text)))
            return true;
    }
    return false;
}

static bool may_impersonate(const Question *question, Arena *scratch) {
    Error ignored;
    FOR_EACH (rule, question->rules->sections[RULES_OF_IMPERSONATION]) {
        Captures captures = {0};
        TRY(!rule.user || pattern_capture(rule.user, question->who->user, scratch, &captures, &ignored));
        if (rule.user && !captures.count)
            continue;
        const Pattern *new_user = access_rule_new_user(&rule, captures, scratch, &ignored);
        bool matches;
        TRY(new_user && pattern_match(new_user, question->object.table, &matches, &ignored));
        if (matches)
            return rule.grants;
    }
    return false;
}

// The rules that name an owner have no say in it.
static bool may_run_queries(const Question *question) {
    FOR_EACH (rule, question->rules->sections[RULES_OF_QUERIES]) {
        bool matches;
        TRY(match_rule(&rule, question->who, (TableName){0}, &matches));
        if (matches && !rule.parts[2])
            return rule.grants & QUERY_MAY_EXECUTE;
    }
    return false;
}

bool access_rules_allow(const AccessRules *rules, const Access *who, AccessAction action, TableName object) {
    enum { SELECTS = TABLE_MAY_SELECT | TABLE_MAY_GRANT_SELECT };
    const Question *question = &(Question){rules, who, object};
    switch (action) {
    case ACTION_ENTER: return grants(question, RULES_OF_CATALOGS, CATALOG_READ);
    case ACTION_SEE: return may_see(question);
    case ACTION_DESCRIBE: return table_grants(question, CATALOG_READ, UINT32_MAX);
    case ACTION_DESCRIBE_ALL: return table_grants(question, CATALOG_READ, ~(uint32_t)SELECTS);
    case ACTION_SELECT: return table_grants(question, CATALOG_READ, SELECTS);
    case ACTION_GRANT_SELECT: return table_grants(question, CATALOG_READ, TABLE_MAY_GRANT_SELECT);
    case ACTION_INSERT: return table_grants(question, CATALOG_WRITE, TABLE_MAY_INSERT);
    case ACTION_DELETE: return table_grants(question, CATALOG_WRITE, TABLE_MAY_DELETE);
    case ACTION_UPDATE: return table_grants(question, CATALOG_WRITE, TABLE_MAY_UPDATE);
    case ACTION_DEFINE:
    case ACTION_SHOW_CREATE: return may_define(question);
    case ACTION_CALL:
        return grants(question, RULES_OF_CATALOGS, CATALOG_READ) &&
               grants(question, RULES_OF_PROCEDURES, UINT32_MAX);
    case ACTION_EXECUTE:
    case ACTION_GRANT_EXECUTE:
        return grants(question, RULES_OF_CATALOGS, CATALOG_READ) &&
               grants(question, RULES_OF_FUNCTIONS,
                      FUNCTION_MAY_GRANT_EXECUTE | (action == ACTION_EXECUTE ? FUNCTION_MAY_EXECUTE : 0));
    case ACTION_READ_FILES: return location_grants(question, MAY_READ | MAY_GRANT_READ);
    case ACTION_GRANT_READ_FILES: return location_grants(question, MAY_GRANT_READ);
    case ACTION_WRITE_FILES: return location_grants(question, MAY_WRITE);
    case ACTION_SET_PROPERTY: return grants(question, RULES_OF_SYSTEM_PROPERTIES, MAY);
    case ACTION_IMPERSONATE: {
        Arena *scratch = arena_create(NULL);
        bool may = may_impersonate(question, scratch);
        arena_destroy(scratch);
        return may;
    }
    case ACTION_VIEW_QUERY: return grants(question, RULES_OF_QUERIES, QUERY_MAY_VIEW);
    case ACTION_KILL_QUERY: return grants(question, RULES_OF_QUERIES, QUERY_MAY_KILL);
    case ACTION_RUN_QUERIES: return may_run_queries(question);
    case ACTION_READ_SYSTEM_INFORMATION: return grants(question, RULES_OF_SYSTEM_INFORMATION, MAY_READ);
    }
    UNREACHABLE();
}

const TableLimits *access_rules_limits(const AccessRules *rules, const Access *who, TableName table) {
    return is_described_schema(table) ? NULL
                                      : first_rule(&(Question){rules, who, table}, RULES_OF_TABLES)->limits;
}
