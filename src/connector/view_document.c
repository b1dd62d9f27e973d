// connector/view_document.c: to and from a view's JSON.
#include "connector/view_document.h"
#include "connector/iceberg/documents.h"
#include "type/spelling.h"

#define QUERY "originalSql"

bool document_is_view(const json_t *json) { return json_object_get(json, QUERY); }

Table *view_of_document(const json_t *json, const char *name, Arena *arena, Error *err) {
    ViewDef definition = {.sql = text_of(json_text_or(json, QUERY, "")),
                          .catalog = json_text_or(json, "catalog", NULL),
                          .schema = json_text_or(json, "schema", NULL),
                          .runs_as_invoker = json_is_true(json_object_get(json, "runAsInvoker"))};
    definition.owner = definition.runs_as_invoker ? NULL : json_text_or(json, "owner", NULL);
    Table *view = ARENA_NEW(arena, Table);
    *view = (Table){.comment = json_text_or(json, "comment", NULL),
                    .view = arena_copy(arena, &definition, sizeof definition)};
    JSON_EACH (column, json_object_get(json, "columns")) {
        const char *spelling = json_text_or(column, "type", "");
        const Type *type = type_of_spelling(arena, spelling);
        if (!type)
            return fail_null(err, ERR_NOT_SUPPORTED, "View %s has a column of the type %s", name, spelling);
        LIST_PUSH(arena, &view->columns,
                  (ColumnDef){.name = json_text_or(column, "name", ""),
                              .type = type,
                              .comment = json_text_or(column, "comment", NULL)});
    }
    return definition.sql.size && view->columns.count
               ? view
               : fail_null(err, ERR_INVALID_VIEW, "The stored definition of view %s is damaged", name);
}

json_t *view_to_document(const Table *view, Arena *arena, Error *err) {
    const ViewDef *definition = view->view;
    json_t *columns = json_kept(arena, json_array());
    FOR_EACH (column, view->columns)
        json_array_append_new(columns, json_pack("{ss ss ss*}", "name", column.name, "type",
                                                 type_spell(arena, column.type), "comment", column.comment));
    json_t *json =
        json_pack("{ss% ss* ss* sO ss* ss* sb}", QUERY, definition->sql.data, definition->sql.size, "catalog",
                  definition->catalog, "schema", definition->schema, "columns", columns, "comment",
                  view->comment, "owner", definition->owner, "runAsInvoker", definition->runs_as_invoker);
    if (!json || !json_kept(arena, json) || json_array_size(columns) != view->columns.count ||
        memchr(definition->sql.data, 0, definition->sql.size))
        return fail_null(err, ERR_NOT_SUPPORTED, "A view must be UTF-8, without a zero byte");
    return json;
}
