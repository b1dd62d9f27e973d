// query/session_change.c: USE, SET SESSION and RESET SESSION. They check a change; the client keeps it.
#include "analyze/analyze.h"
#include "expr/simplify.h"
#include "query/statement.h"

#include <ctype.h>

// The protocol sends the name in a header, as it is.
static bool survives_header(const char *name) {
    for (const char *at = name; *at; at++)
        if (iscntrl((unsigned char)*at) || (*at == ' ' && (at == name || !at[1])))
            return false;
    return true;
}

bool use_schema(Statement *statement, const Ast *use) {
    Error *err = &statement->error;
    SchemaName name;
    bool found;
    TRY(statement_schema_name(statement, ast_child(use, 0), &name));
    if (!catalogs_find(statement->catalogs, name.catalog))
        return fail_with(err, ERR_NOT_FOUND, "Catalog does not exist: %s", name.catalog);
    TRY(statement_has_schema(statement, name, &found));
    if (!found)
        return fail_with(err, ERR_NOT_FOUND, "Schema does not exist: %s.%s", name.catalog, name.schema);
    if (!survives_header(name.schema))
        return fail_with(err, ERR_NOT_SUPPORTED,
                         "USE cannot take a name with a control character, or with a space at either end");
    statement->change.catalog = ast_child(use, 0)->children.count == 2 ? name.catalog : NULL;
    statement->change.schema = name.schema;
    return true;
}

static const PropertyDef *named_property(Statement *statement, const Ast *name) {
    TRY(name->children.count != 2 || statement_catalog(statement, ast_child(name, 0)->name));
    const PropertyDef *def = property_find(ast_dotted_name(statement->arena, name), &statement->error);
    if (!def)
        statement->error.position = statement->ast->position;
    return def;
}

bool set_session(Statement *statement, const Ast *set) {
    Error *err = &statement->error;
    const PropertyDef *def = named_property(statement, ast_child(set, 0));
    TRY(def);
    const Ast *given = ast_child(set, 1);
    const Expr *expr = analyze_constant(&statement->planner, given);
    Value value;
    TRY(expr && expr_evaluate_constant(statement->arena, &statement->session.environment, expr, &value, err));
    if (value.is_null || expr->type->kind != def->type->kind)
        return fail_at(err, given->position, ERR_INVALID_SESSION_PROPERTY,
                       "Session property '%s' takes a %s, not %s", def->name, def->type->name,
                       value.is_null ? "null" : expr->type->name);
    TextBuffer text = {.arena = statement->arena};
    value_format(&text, expr->type, value);
    statement->change.property = (Property){def->name, buffer_string(&text)};
    if (properties_apply(&(SessionValues){0}, (Properties){&statement->change.property, 1, 0}, err))
        return true;
    err->position = given->position;
    return false;
}

bool reset_session(Statement *statement, const Ast *reset) {
    const PropertyDef *def = named_property(statement, ast_child(reset, 0));
    TRY(def);
    statement->change.property.name = def->name;
    return true;
}
