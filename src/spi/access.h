// spi/access.h: what one user may do, by the rules as they stood when a statement or request began.
// An Access is immutable, and safe on any thread. Where one is NULL, there are no rules and all is allowed.
#pragma once
#include "spi/connector.h"

// The object of an action is a TableName, whose later parts are NULL for a catalog or a schema.
typedef enum AccessAction {
    ACTION_ENTER,    // a catalog
    ACTION_SEE,      // a catalog, schema or table, in a listing
    ACTION_DESCRIBE, // a table's columns, but for those that are denied
    ACTION_DESCRIBE_ALL,
    ACTION_SELECT,
    ACTION_GRANT_SELECT, // for others, through one's view
    ACTION_INSERT,
    ACTION_DELETE,
    ACTION_UPDATE,
    ACTION_DEFINE,      // create, alter or drop a catalog, schema, table or view
    ACTION_SHOW_CREATE, // of the last three
    ACTION_CALL,        // a procedure
    ACTION_EXECUTE,     // a catalog's table function
    ACTION_GRANT_EXECUTE,
    // The rest have a word for an object: see access_word().
    ACTION_READ_FILES, // a location; "" stands for all
    ACTION_GRANT_READ_FILES,
    ACTION_WRITE_FILES,
    ACTION_SET_PROPERTY,
    ACTION_IMPERSONATE, // a user
    ACTION_VIEW_QUERY,  // of another user
    ACTION_KILL_QUERY,
    ACTION_RUN_QUERIES, // these two have none
    ACTION_READ_SYSTEM_INFORMATION,
} AccessAction;

// A row filter or a column mask.
typedef struct RuleExpression {
    const struct Ast *ast; // NULL if there is none
    const char *user;      // with whose rights its subqueries read; NULL for the reader's own
} RuleExpression;

typedef struct ColumnLimit {
    const char *name;
    bool is_denied;
    RuleExpression mask;
} ColumnLimit;

// The same rule gives the same address. It may name columns that a table lacks.
typedef struct TableLimits {
    RuleExpression filter;
    LIST(ColumnLimit) columns;
} TableLimits;

typedef struct Access {
    const char *user;
    NameList groups;
    bool (*allows)(const struct Access *access, AccessAction action, TableName object);
    const TableLimits *(*limits)(const struct Access *access, TableName table); // or NULL
    // Another user's, by the same rules. It lasts as long as both this one and `arena`.
    const struct Access *(*of_user)(const struct Access *access, const char *user, Arena *arena);
} Access;

static inline TableName access_word(const char *word) { return (TableName){.table = word}; }
static inline bool access_allows(const Access *access, AccessAction action, TableName object) {
    return !access || access->allows(access, action, object);
}
// Fails with "Access Denied: Cannot `verb` `object`". That is PERMISSION_DENIED, and returns false.
bool access_deny(const char *verb, TableName object, Error *err);
// The same, unless it is allowed.
MUST_USE bool access_require(const Access *access, AccessAction action, const char *verb, TableName object,
                             Error *err);

// NULL unless they filter the table's rows, or deny or mask one of its columns.
const TableLimits *access_limits_on(const Access *access, TableName name, ColumnDefs columns);
// `limits` may be NULL. A column without any gets zeros.
ColumnLimit limits_of_column(const TableLimits *limits, const char *column);
bool limits_mask_any(const TableLimits *limits, ColumnDefs columns);
// The table's columns, of which those that the user is not to know of are hidden.
ColumnDefs access_described_columns(const Access *access, const Table *table, Arena *arena);
