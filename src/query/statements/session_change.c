// query/statements/session_change.c: USE, SET and RESET. They check a change; the client keeps it.
#include "analyze/analyze.h"
#include "query/access/authorize.h"
#include "query/statements/steps.h"
#include "sql/format.h"

#include <ctype.h>

// The protocol sends the name in a header, as it is.
static bool check_header_text(Statement *statement, const char *name) {
    enum { MAX_NAME_BYTES = 8192 };
    if (strlen(name) > MAX_NAME_BYTES)
        return fail_with(&statement->error, ERR_NOT_SUPPORTED, "%s takes at most %d bytes",
                         statement->update_type, MAX_NAME_BYTES);
    bool survives = *name;
    for (const char *at = name; *at; at++)
        survives &= !iscntrl((unsigned char)*at) && !(*at == ' ' && (at == name || !at[1]));
    return survives ||
           fail_with(
               &statement->error, ERR_NOT_SUPPORTED,
               "%s cannot take a name that is empty, or has a control character or a space at either end",
               statement->update_type);
}

bool use_schema(Statement *statement, const Ast *use) {
    Error *err = &statement->error;
    SchemaName name;
    bool found;
    TRY(resolve_schema_name(statement, ast_child(use, 0), &name));
    if (!catalogs_find(statement->catalogs, name.catalog))
        return fail_with(err, ERR_NOT_FOUND, "Catalog does not exist: %s", name.catalog);
    TRY(find_schema(statement, name, &found));
    if (!found)
        return fail_with(err, ERR_NOT_FOUND, "Schema does not exist: %s.%s", name.catalog, name.schema);
    TRY(check_header_text(statement, name.schema));
    statement->change.catalog = ast_child(use, 0)->children.count == 2 ? name.catalog : NULL;
    statement->change.schema = name.schema;
    return true;
}

static const PropertyDef *named_property(Statement *statement, const Ast *name) {
    TRY(name->children.count != 2 || require_catalog(statement, ast_child(name, 0)->name));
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
    const Type *type;
    Value value;
    TRY(evaluate_constant(&statement->planner, given, &type, &value));
    if (value.is_null || type->kind != def->type->kind)
        return fail_at(err, given->position, ERR_INVALID_SESSION_PROPERTY,
                       "Session property '%s' takes a %s, not %s", def->name, def->type->name,
                       value.is_null ? "null" : type->name);
    TextBuffer text = {.arena = statement->arena};
    value_format(&text, type, value);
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

static bool zone_of_interval(Statement *statement, int128 millis, ZoneId *out) {
    enum { MILLIS_PER_MINUTE = 60000 };
    int64_t minutes = (int64_t)(millis / MILLIS_PER_MINUTE);
    if (millis % MILLIS_PER_MINUTE)
        return fail_with(&statement->error, ERR_INVALID_LITERAL,
                         "Invalid TIME ZONE offset interval: interval contains seconds");
    return zone_from_offset(minutes, out) || fail_with(&statement->error, ERR_INVALID_FUNCTION_ARGUMENT,
                                                       "Invalid offset minutes %lld", (long long)minutes);
}

bool set_time_zone(Statement *statement, const Ast *set) {
    Error *err = &statement->error;
    const Ast *given = ast_child(set, 0);
    statement->change.property.name = TIME_ZONE_PROPERTY;
    if (!given)
        return true;
    const Type *type;
    Value value;
    ZoneId zone = ZONE_UTC;
    TRY(evaluate_constant(&statement->planner, given, &type, &value));
    if (value.is_null || (type->kind != TYPE_VARCHAR && type->kind != TYPE_INTERVAL_DAY))
        return fail_at(err, given->position, ERR_TYPE_MISMATCH,
                       "Expected a varchar or a day-time interval, not %s",
                       value.is_null ? "null" : type->name);
    if (type->kind == TYPE_INTERVAL_DAY)
        TRY(zone_of_interval(statement, value.integer, &zone));
    else if (!zone_find(value.text, &zone))
        return fail_with(err, ERR_NOT_SUPPORTED, "Time zone not supported: %.*s", (int)value.text.size,
                         value.text.data);
    TextBuffer name = {.arena = statement->arena};
    zone_format(&name, zone);
    statement->change.property.value = buffer_string(&name);
    return true;
}

static bool check_capability(Statement *statement, Capability capability) {
    return statement->client->capabilities & capability ||
           fail_with(&statement->error, ERR_NOT_SUPPORTED, "%s not supported by client",
                     statement->update_type);
}

bool set_path(Statement *statement, const Ast *set) {
    TextBuffer path = {.arena = statement->arena};
    TRY(check_capability(statement, KEEPS_PATH));
    FOR_EACH (element, set->children) {
        SchemaName name;
        TRY(resolve_schema_name(statement, element, &name));
        if (element->children.count == 2 && !catalogs_find(statement->catalogs, name.catalog))
            return fail_with(&statement->error, ERR_NOT_FOUND, "Catalog does not exist: %s", name.catalog);
        FOR_EACH (part, element->children)
            format_identifier(&path, part_at ? "." : element_at ? ", " : "", part->text);
    }
    statement->change.path = buffer_string(&path);
    return check_header_text(statement, statement->change.path);
}

bool change_authorization(Statement *statement, const Ast *ast) {
    TRY(check_capability(statement, KEEPS_USER));
    if (statement->client->transaction)
        return fail_with(&statement->error, ERR_GENERIC_USER_ERROR,
                         "Can't change the authorization user in the middle of a transaction");
    if ((statement->change.resets_user = ast->kind == AST_RESET_AUTHORIZATION))
        return true;
    const Ast *user = ast_child(ast, 0);
    statement->change.user = user->text;
    const ClientSession *client = statement->client;
    return check_header_text(statement, strlen(user->text) == user->text_size ? user->text : "") &&
           authorize_impersonation(statement, client->original_user ? client->original_user : client->user,
                                   user->text);
}
