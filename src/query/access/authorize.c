// query/access/authorize.c: the table of what each kind of statement needs.
#include "query/access/authorize.h"

#include "analyze/guard.h"
#include "query/internal.h"
#include "query/statements/steps.h"

static const Access *access_of(const Statement *statement) { return statement->catalogs->access; }

static bool require(Statement *statement, AccessAction action, const char *verb, TableName object) {
    return access_require(access_of(statement), action, verb, object, &statement->error);
}

bool authorize_impersonation(Statement *statement, const char *user, const char *new_user) {
    const Access *access = access_of(statement);
    return !access || strcmp(user, new_user) == 0 ||
           access_allows(access->of_user(access, user, statement->arena), ACTION_IMPERSONATE,
                         access_word(new_user)) ||
           fail_with(&statement->error, ERR_PERMISSION_DENIED,
                     "Access Denied: User %s cannot impersonate user %s", user, new_user);
}

// The time zone is exempt, since a header sets it as well.
static bool authorize_property(Statement *statement, const char *name) {
    return strcmp(name, TIME_ZONE_PROPERTY) == 0 ||
           require(statement, ACTION_SET_PROPERTY, "set system session property", access_word(name));
}

bool authorize_session(Statement *statement) {
    const ClientSession *client = statement->client;
    const Access *access = access_of(statement);
    if (!access)
        return true;
    statement->session.guard = ARENA_NEW(statement->arena, Guard);
    *statement->session.guard = (Guard){.viewer = access, .rights.access = access};
    const char *original_user = client->original_user ? client->original_user : client->user;
    TRY((!client->principal || authorize_impersonation(statement, client->principal, original_user)) &&
        authorize_impersonation(statement, original_user, client->user) &&
        require(statement, ACTION_RUN_QUERIES, "execute query", (TableName){0}));
    FOR_EACH (property, client->properties)
        TRY(authorize_property(statement, property.name));
    return true;
}

typedef struct Need {
    bool (*check)(Statement *statement, const Ast *ast, struct Need need);
    AccessAction action;
    const char *verb;
} Need;

static bool nothing(UNUSED Statement *statement, UNUSED const Ast *ast, UNUSED Need need) { return true; }

static bool on_table_named(Statement *statement, const Ast *name, Need need) {
    TableName table;
    return analyze_table_name(&statement->planner, name, &table) &&
           require(statement, need.action, need.verb, table);
}

static bool on_table(Statement *statement, const Ast *ast, Need need) {
    return on_table_named(statement, ast_child(ast, 0), need);
}

static bool on_schema(Statement *statement, const Ast *ast, Need need) {
    SchemaName name;
    return resolve_schema_name(statement, ast_child(ast, 0), &name) &&
           require(statement, need.action, need.verb, (TableName){name.catalog, name.schema, NULL});
}

// Without a name it is the session's, if there is one.
static bool on_catalog_named(Statement *statement, const Ast *name, Need need) {
    TableName catalog = {.catalog = name ? ast_child(name, 0)->name : statement->session.environment.catalog};
    return !catalog.catalog || require(statement, need.action, need.verb, catalog);
}

static bool on_catalog(Statement *statement, const Ast *ast, Need need) {
    return on_catalog_named(statement, ast_child(ast, 0), need);
}

static bool on_schema_or_table(Statement *statement, const Ast *ast, Need need) {
    return (strcmp(ast->name, "schema") == 0 ? on_schema : on_table)(statement, ast, need);
}

static bool on_both_tables(Statement *statement, const Ast *rename, Need need) {
    return on_table(statement, rename, need) && on_table_named(statement, ast_child(rename, 1), need);
}

static bool on_both_schemas(Statement *statement, const Ast *rename, Need need) {
    SchemaName name;
    return on_schema(statement, rename, need) &&
           resolve_schema_name(statement, ast_child(rename, 0), &name) &&
           require(statement, need.action, "rename a schema to",
                   (TableName){name.catalog, ast_child(rename, 1)->name, NULL});
}

static bool on_commented(Statement *statement, const Ast *comment, Need need) {
    Ast name = *ast_child(comment, 0);
    name.children.count -= strcmp(comment->name, "column") == 0;
    return !name.children.count || on_table_named(statement, &name, need);
}

static bool on_each_case(Statement *statement, const Ast *merge, UNUSED Need need) {
    FOR_EACH (when, ast_children_from(merge, 2))
        TRY(on_table(statement, merge,
                     strcmp(when->name, "insert") == 0   ? (Need){NULL, ACTION_INSERT, "insert into table"}
                     : strcmp(when->name, "delete") == 0 ? (Need){NULL, ACTION_DELETE, "delete from table"}
                                                         : (Need){NULL, ACTION_UPDATE, "update table"}));
    return true;
}

static bool on_analyzed(Statement *statement, const Ast *analyze, Need need) {
    return on_table(statement, analyze, need) &&
           on_table(statement, analyze, (Need){NULL, ACTION_SELECT, "select from table"});
}

static bool on_path(Statement *statement, const Ast *copy, Need need) {
    return require(statement, need.action, need.verb, access_word(ast_child(copy, 1)->text));
}

static bool on_subject(Statement *statement, const Ast *explain, UNUSED Need need) {
    return authorize_statement(statement, ast_child(explain, 0));
}

// For the names that have two parts.
static bool on_each_catalog(Statement *statement, const Ast *ast, Need need) {
    FOR_EACH (name, ast->children)
        TRY(name->children.count != 2 || on_catalog_named(statement, name, need));
    return true;
}

static bool on_property(Statement *statement, const Ast *set, Need need) {
    const Ast *name = ast_child(set, 0);
    return name->children.count == 2 ? on_catalog_named(statement, name, need)
                                     : authorize_property(statement, ast_dotted_name(statement->arena, name));
}

static bool on_schema_if_named(Statement *statement, const Ast *show, Need need) {
    return !ast_child(show, 0) || on_schema(statement, show, need);
}

static bool on_table_or_catalog(Statement *statement, const Ast *show, Need need) {
    return (ast_child(show, 0) ? on_table : on_catalog)(statement, show, need);
}

// Roles without a catalog are the system's.
static bool on_role_catalog(Statement *statement, const Ast *ast, Need need) {
    const Ast *name = ast_last_child(ast);
    return name ? on_catalog_named(statement, name, need)
                : need.action == ACTION_ENTER ||
                      require(statement, need.action, need.verb, (TableName){.catalog = "system"});
}

#define DEFINES(check, verb) \
    { (check), ACTION_DEFINE, (verb) }
#define ENTERS(check) \
    { (check), ACTION_ENTER, "access catalog" }

// A kind that is missing here is refused.
static const Need needs[] = {
    // Their tables are checked as they are read, and their listings leave out what is not to be seen.
    [AST_QUERY] = {.check = nothing},
    [AST_DESCRIBE_QUERY] = {.check = nothing},
    [AST_SHOW_STATS] = {.check = nothing},
    [AST_SHOW_CATALOGS] = {.check = nothing},
    // A prepared statement is checked whenever it is executed or described.
    [AST_PREPARE] = {.check = nothing},
    [AST_DEALLOCATE] = {.check = nothing},
    [AST_EXECUTE] = {.check = nothing},
    [AST_DESCRIBE_INPUT] = {.check = nothing},
    [AST_DESCRIBE_OUTPUT] = {.check = nothing},
    [AST_EXPLAIN] = {.check = on_subject},

    [AST_SHOW_SCHEMAS] = {on_catalog, ACTION_SEE, "show schemas of catalog"},
    [AST_SHOW_TABLES] = {on_schema, ACTION_SEE, "show tables of schema"},
    [AST_SHOW_COLUMNS] = {on_table, ACTION_DESCRIBE, "show columns of table"},
    [AST_SHOW_FUNCTIONS] = {on_schema_if_named, ACTION_SEE, "show functions of schema"},
    [AST_SHOW_CREATE_SCHEMA] = {on_schema, ACTION_SHOW_CREATE, "show create schema for"},
    [AST_SHOW_CREATE_TABLE] = {on_table, ACTION_SHOW_CREATE, "show create table for"},
    [AST_SHOW_CREATE_VIEW] = {on_table, ACTION_SHOW_CREATE, "show create table for"},
    [AST_SHOW_CREATE_MATERIALIZED_VIEW] = {on_table, ACTION_SHOW_CREATE, "show create table for"},
    [AST_SHOW_GRANTS] = {on_table_or_catalog, ACTION_SEE, "show grants on"},
    [AST_SHOW_ROLES] = ENTERS(on_role_catalog),
    [AST_SHOW_ROLE_GRANTS] = ENTERS(on_role_catalog),

    [AST_USE] = {on_schema, ACTION_SEE, "access schema"},
    [AST_SHOW_SESSION] = {.check = nothing},
    [AST_SET_SESSION] = ENTERS(on_property),
    [AST_RESET_SESSION] = ENTERS(on_each_catalog),
    [AST_SET_TIME_ZONE] = {.check = nothing},
    [AST_SET_PATH] = ENTERS(on_each_catalog),
    [AST_SET_ROLE] = ENTERS(on_role_catalog),
    [AST_SET_AUTHORIZATION] = {.check = nothing}, // see authorize_impersonation()
    [AST_RESET_AUTHORIZATION] = {.check = nothing},
    [AST_START_TRANSACTION] = {.check = nothing},
    [AST_COMMIT] = {.check = nothing}, // finds only the user's own transaction
    [AST_ROLLBACK] = {.check = nothing},

    [AST_CREATE_CATALOG] = DEFINES(on_catalog, "create catalog"),
    [AST_DROP_CATALOG] = DEFINES(on_catalog, "drop catalog"),
    [AST_CREATE_SCHEMA] = DEFINES(on_schema, "create schema"),
    [AST_DROP_SCHEMA] = DEFINES(on_schema, "drop schema"),
    [AST_RENAME_SCHEMA] = DEFINES(on_both_schemas, "rename schema"),
    [AST_CREATE_TABLE] = DEFINES(on_table, "create table"),
    [AST_CREATE_TABLE_AS] = DEFINES(on_table, "create table"),
    [AST_CREATE_VIEW] = DEFINES(on_table, "create view"),
    [AST_CREATE_MATERIALIZED_VIEW] = DEFINES(on_table, "create materialized view"),
    [AST_DROP_TABLE] = DEFINES(on_table, "drop table"),
    [AST_DROP_VIEW] = DEFINES(on_table, "drop view"),
    [AST_DROP_MATERIALIZED_VIEW] = DEFINES(on_table, "drop materialized view"),
    [AST_RENAME_TABLE] = DEFINES(on_both_tables, "rename table from or to"),
    [AST_RENAME_VIEW] = DEFINES(on_both_tables, "rename view from or to"),
    [AST_RENAME_MATERIALIZED_VIEW] = DEFINES(on_both_tables, "rename materialized view from or to"),
    [AST_COMMENT] = DEFINES(on_commented, "comment on"),
    [AST_ADD_COLUMN] = DEFINES(on_table, "add a column to table"),
    [AST_DROP_COLUMN] = DEFINES(on_table, "drop a column from table"),
    [AST_RENAME_COLUMN] = DEFINES(on_table, "rename a column in table"),
    [AST_SET_COLUMN_TYPE] = DEFINES(on_table, "alter a column of table"),
    [AST_SET_PROPERTIES] = DEFINES(on_table, "set properties of"),
    [AST_SET_OWNER] = DEFINES(on_schema_or_table, "set authorization for"),
    [AST_TABLE_EXECUTE] = DEFINES(on_table, "execute a procedure on table"),
    [AST_GRANT] = DEFINES(on_schema_or_table, "change privileges on"),
    [AST_GRANT_ROLES] = DEFINES(on_role_catalog, "grant or revoke roles in catalog"),
    [AST_CREATE_ROLE] = DEFINES(on_role_catalog, "create a role in catalog"),
    [AST_DROP_ROLE] = DEFINES(on_role_catalog, "drop a role in catalog"),

    [AST_INSERT] = {on_table, ACTION_INSERT, "insert into table"},
    [AST_DELETE] = {on_table, ACTION_DELETE, "delete from table"},
    [AST_TRUNCATE] = {on_table, ACTION_DELETE, "truncate table"},
    [AST_UPDATE] = {on_table, ACTION_UPDATE, "update table"},
    [AST_MERGE] = {.check = on_each_case},
    [AST_REFRESH_MATERIALIZED_VIEW] = {on_table, ACTION_UPDATE, "refresh materialized view"},
    [AST_ANALYZE_TABLE] = {on_analyzed, ACTION_INSERT, "ANALYZE (missing insert privilege) table"},
    [AST_COPY] = {on_path, ACTION_WRITE_FILES, "write files at"},
    [AST_CALL_PROCEDURE] = {on_table, ACTION_CALL, "execute procedure"},
};

bool authorize_statement(Statement *statement, const Ast *ast) {
    if (!access_of(statement))
        return true;
    Need need = ast->kind < COUNT_OF(needs) ? needs[ast->kind] : (Need){0};
    return need.check ? need.check(statement, ast, need)
                      : access_deny("execute this kind of statement", (TableName){0}, &statement->error);
}

bool authorize_limited_table(Statement *statement, const Ast *ast, const Table *table) {
    const TableLimits *limits = access_limits_on(access_of(statement), table->name, table->columns);
    const char *type = statement_kind(ast)->update_type;
    if (!limits)
        return true;
    bool heeds_filter = ast->kind == AST_INSERT || ast->kind == AST_DELETE || ast->kind == AST_TRUNCATE;
    if (!heeds_filter && ast->kind != AST_UPDATE && ast->kind != AST_MERGE)
        return access_deny(string_format(statement->arena, "%s on the restricted table", type), table->name,
                           &statement->error);
    const char *obstacle = limits_mask_any(limits, table->columns) ? "column masks"
                           : limits->filter.ast && !heeds_filter   ? "a row filter"
                                                                   : NULL;
    return !obstacle || fail_statement(statement, ERR_NOT_SUPPORTED,
                                       "%s is not supported for a table with %s", type, obstacle);
}

bool authorize_new_name(Statement *statement, TableName name, TableName new_name) {
    const Access *access = access_of(statement);
    if (!access || !access_allows(access, ACTION_SELECT, new_name))
        return true;
    const TableLimits *limits = access->limits(access, name);
    return (access_allows(access, ACTION_SELECT, name) &&
            (!limits || limits == access->limits(access, new_name))) ||
           access_deny("move out of the reach of its rules the table", name, &statement->error);
}

bool authorize_locations(Statement *statement, Options options) {
    FOR_EACH (option, options) {
        if (!option_is_location(option) || option.value.is_null)
            continue;
        TableName place = access_word(
            option.type->kind == TYPE_VARCHAR ? text_to_string(statement->arena, option.value.text) : "");
        TRY(require(statement, ACTION_READ_FILES, "read files at", place) &&
            require(statement, ACTION_WRITE_FILES, "write files at", place));
    }
    return true;
}
