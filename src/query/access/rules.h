// query/access/rules.h: the rules of Trino's file-based access control. They are immutable, and safe on any
// thread. rules.c reads them, and decision.c applies them.
#pragma once
#include "query/etc/config_file.h"
#include "query/etc/name_pattern.h"
#include "spi/access.h"

typedef enum RuleSection {
    RULES_OF_CATALOGS,
    RULES_OF_SCHEMAS,
    RULES_OF_TABLES,
    RULES_OF_FUNCTIONS,
    RULES_OF_PROCEDURES,
    RULES_OF_CATALOG_PROPERTIES,
    RULES_OF_SYSTEM_PROPERTIES,
    RULES_OF_QUERIES,
    RULES_OF_IMPERSONATION,
    RULES_OF_SYSTEM_INFORMATION,
    RULES_OF_LOCATIONS,
    RULE_SECTION_COUNT
} RuleSection;

// What a rule grants: a bit for each of its section's words, in their order; or for `allow` and `owner`, one.
enum { MAY = 1 };
enum { CATALOG_READ = 1, CATALOG_WRITE = 2, CATALOG_OWN = 4 };
enum {
    TABLE_MAY_SELECT = 1,
    TABLE_MAY_GRANT_SELECT = 2,
    TABLE_MAY_INSERT = 4,
    TABLE_MAY_DELETE = 8,
    TABLE_MAY_UPDATE = 16,
    TABLE_MAY_OWN = 32
};
enum { FUNCTION_MAY_EXECUTE = 1, FUNCTION_MAY_GRANT_EXECUTE = 2 };
enum { QUERY_MAY_EXECUTE = 1, QUERY_MAY_VIEW = 2, QUERY_MAY_KILL = 4 };
enum { MAY_READ = 1, MAY_WRITE = 2, MAY_GRANT_READ = 4 }; // system information, and locations

// A pattern that is NULL matches all.
typedef struct AccessRule {
    const Pattern *user, *group;
    const Pattern *parts[3]; // for those of a TableName
    const char *text;        // the pattern of a new user, with its $1; or a location's prefix, if any
    uint32_t grants;
    const TableLimits *limits; // or NULL
} AccessRule;
typedef LIST(AccessRule) AccessRuleList;

// With the defaults in place of the sections that the file lacks.
typedef struct AccessRules {
    AccessRuleList sections[RULE_SECTION_COUNT];
} AccessRules;

// `pointer` is a JSON Pointer to the rules within the text: "" for all of it.
MUST_USE const AccessRules *access_rules_read(const ConfigFile *file, Text text, const char *pointer);
// The pattern of an impersonation rule's new user, given what its `user` has captured.
MUST_USE const Pattern *access_rule_new_user(const AccessRule *rule, Captures captures, Arena *arena,
                                             Error *err);

// Of `who`, these read only the user and the groups. A name that cannot be matched is granted nothing.
bool access_rules_allow(const AccessRules *rules, const Access *who, AccessAction action, TableName object);
const TableLimits *access_rules_limits(const AccessRules *rules, const Access *who, TableName table);
