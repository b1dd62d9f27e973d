// query/statements/catalog_change.c: CREATE CATALOG and DROP CATALOG.
#include "analyze/analyze.h"
#include "connector/kinds.h"
#include "query/internal.h"
#include "query/statements/steps.h"

// A catalog lets its maker send the server anywhere, so where users log in, the operator must say who may.
static bool check_management(Statement *statement, const Ast *ast, const char *name) {
    const Engine *engine = statement->engine;
    const char *type = statement_kind(ast)->update_type;
    if (engine->config.catalog_management == CATALOGS_STATIC)
        return fail_with(&statement->error, ERR_NOT_SUPPORTED,
                         "%s is not supported by the static catalog store", type);
    if (engine->options.is_server && !engine->options.etc_directory)
        return fail_with(&statement->error, ERR_NOT_SUPPORTED,
                         "%s needs a server with --etc, where catalogs are kept", type);
    if (statement->client->principal && !engine->config.policy.rules_file &&
        engine->config.catalog_management != CATALOGS_DYNAMIC)
        return fail_with(
            &statement->error, ERR_PERMISSION_DENIED,
            "Access Denied: %s needs a rule that makes the user its owner, or catalog.management=dynamic",
            type);
    return refuse_in_transaction(statement, name);
}

static bool read_properties(Statement *statement, const Ast *create, Properties *out) {
    Arena *arena = statement->arena;
    Options options;
    TRY(analyze_options(&statement->planner, ast_children_from(ast_child(create, 4), 0),
                        ERR_INVALID_CATALOG_PROPERTY, &options));
    LIST_PUSH(arena, out, (Property){CONNECTOR_NAME, ast_child(create, 1)->name});
    FOR_EACH (option, options) {
        if (option.type->kind != TYPE_VARCHAR || option.value.is_null ||
            memchr(option.value.text.data, 0, option.value.text.size))
            return fail_statement(statement, ERR_INVALID_CATALOG_PROPERTY,
                                  "Catalog property '%s' must be a string", option.name);
        if (strcmp(option.name, CONNECTOR_NAME) == 0)
            return fail_statement(statement, ERR_INVALID_CATALOG_PROPERTY,
                                  "USING names the connector, not " CONNECTOR_NAME);
        LIST_PUSH(arena, out, (Property){option.name, text_to_string(arena, option.value.text)});
    }
    return true;
}

bool create_catalog(Statement *statement, const Ast *create) {
    const Engine *engine = statement->engine;
    const char *name = ast_child(ast_child(create, 0), 0)->name;
    Error *err = &statement->error;
    Properties properties = {0};
    bool was_taken;
    TRY(check_management(statement, create, name));
    if (ast_child(create, 2) || ast_child(create, 3))
        return fail_statement(statement, ERR_NOT_SUPPORTED, "A catalog has no comment and no owner");
    TRY(read_properties(statement, create, &properties));
    if (engine->options.is_server && engine->config.catalog_management != CATALOGS_DYNAMIC &&
        connector_has_files(properties))
        return fail_with(
            err, ERR_PERMISSION_DENIED,
            "Access Denied: This connector reads storage with the server's own credentials, so it needs "
            "catalog.management=dynamic");
    if (!registry_add(engine->registry, name, properties, &was_taken, err))
        return fail_with(err,
                         err->code == ERR_CONFIGURATION_INVALID ? ERR_INVALID_CATALOG_PROPERTY : err->code,
                         "Cannot create catalog '%s': %s", name, err->message);
    return !was_taken || create->flags & AST_IF_NOT_EXISTS ||
           fail_statement(statement, ERR_ALREADY_EXISTS, "Catalog '%s' already exists", name);
}

bool drop_catalog(Statement *statement, const Ast *drop) {
    const char *name = ast_child(ast_child(drop, 0), 0)->name;
    bool was_there;
    TRY(check_management(statement, drop, name));
    if (drop->flags & AST_CASCADE)
        return fail_statement(statement, ERR_NOT_SUPPORTED,
                              "DROP CATALOG drops no tables, so it takes no CASCADE");
    return registry_drop(statement->engine->registry, name, &was_there, &statement->error) &&
           (was_there || drop->flags & AST_IF_EXISTS ||
            fail_statement(statement, ERR_CATALOG_NOT_FOUND, "Catalog '%s' does not exist", name));
}
