// query/statements/show_create.c: the statements that would make a schema, a table or a view again.
#include "base/redact.h"
#include "query/statements/steps.h"
#include "sql/format.h"
#include "type/nested.h"

static void append_name(TextBuffer *sql, const char *start, TableName name) {
    format_identifier(sql, start, name.catalog);
    format_identifier(sql, ".", name.schema);
    if (name.table)
        format_identifier(sql, ".", name.table);
}

bool show_create_schema(Statement *statement, const Ast *show) {
    SchemaName name;
    TRY(require_schema(statement, ast_child(show, 0), &name));
    TextBuffer sql = {.arena = statement->arena};
    append_name(&sql, "CREATE SCHEMA ", (TableName){name.catalog, name.schema, NULL});
    statement_give_text(statement, "Create Schema", buffer_text(&sql));
    return true;
}

static const Table *shown_table(Statement *statement, const Ast *show, const char *noun) {
    Target target;
    TRY(find_target(statement, ast_child(show, 0), &target));
    TRY(target.table || fail_missing(statement, ERR_TABLE_NOT_FOUND, noun, &target, NULL, NULL));
    TRY(strcmp(target_noun(&target), noun) == 0 ||
        fail_statement(statement, ERR_NOT_SUPPORTED, "Relation '%s' is a %s, not a %s",
                       table_name_text(statement->arena, target.name), target_noun(&target), noun));
    return target.table;
}

static void append_literal(TextBuffer *sql, const char *prefix, const Type *type, Value value) {
    if (type->kind == TYPE_VARCHAR) {
        format_string(sql, prefix, text_to_string(sql->arena, value.text));
    } else if (type->kind == TYPE_ARRAY) {
        ArrayView array = array_view(type_field(type, 0), value.text);
        buffer_printf(sql, "%sARRAY[", prefix);
        for (uint32_t i = 0; i < array.count; i++)
            append_literal(sql, i ? "," : "", array.type, array_get(&array, i));
        buffer_puts(sql, "]");
    } else {
        buffer_puts(sql, prefix);
        value_format(sql, type, value);
    }
}

bool show_create_table(Statement *statement, const Ast *show) {
    const Table *table = shown_table(statement, show, "table");
    TRY(table);
    TextBuffer sql = {.arena = statement->arena};
    append_name(&sql, "CREATE TABLE ", table->name);
    const char *separator = " (\n   ";
    FOR_EACH (column, table->columns) {
        if (column.hidden)
            continue;
        format_identifier(&sql, separator, column.name);
        if (column.type)
            format_type(&sql, " ", column.type);
        else
            buffer_printf(&sql, " %s", column.foreign_type);
        buffer_puts(&sql, column.not_null ? " NOT NULL" : "");
        if (column.comment)
            format_string(&sql, " COMMENT ", column.comment);
        separator = ",\n   ";
    }
    buffer_puts(&sql, "\n)");
    if (table->comment)
        format_string(&sql, "\nCOMMENT ", table->comment);
    FOR_EACH (property, table->properties) {
        format_identifier(&sql, property_at ? ",\n   " : "\nWITH (\n   ", property.name);
        append_literal(&sql, " = ", property.type, property.value);
    }
    buffer_puts(&sql, table->properties.count ? "\n)" : "");
    statement_give_text(statement, "Create Table", buffer_text(&sql));
    return true;
}

bool show_create_view(Statement *statement, const Ast *show) {
    const Table *view = shown_table(statement, show, "view");
    TRY(view);
    TextBuffer sql = {.arena = statement->arena};
    append_name(&sql, "CREATE VIEW ", view->name);
    if (view->comment)
        format_string(&sql, " COMMENT ", view->comment);
    buffer_printf(&sql, " SECURITY %s AS\n", view->view->runs_as_invoker ? "INVOKER" : "DEFINER");
    Text query = redact(statement->arena, view->view->sql, REDACT_SIGNED_URLS);
    while (query.size && query.data[query.size - 1] == '\n')
        query.size--;
    buffer_append(&sql, query);
    statement_give_text(statement, "Create View", buffer_text(&sql));
    return true;
}

// No catalog holds one, so this always fails.
bool show_create_materialized_view(Statement *statement, const Ast *show) {
    return shown_table(statement, show, "materialized view") != NULL;
}
