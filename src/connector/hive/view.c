// connector/hive/view.c: a view's definition is JSON, in Base64, within a comment in the place of its text.
#include "connector/hive/view.h"
#include "base/base64.h"
#include "base/scanner.h"
#include "connector/hive/types.h"
#include "connector/iceberg/documents.h"

#define OPENING "/* Presto View: "

static const json_t *decode(const char *text, Arena *arena) {
    Text encoded = {text, strcspn(text, " ")};
    char *bytes = arena_alloc(arena, encoded.size + 1), *end = base64_decode(bytes, encoded, BASE64_STANDARD);
    json_t *json = end ? json_loadb(bytes, (size_t)(end - bytes), 0, NULL) : NULL;
    return json ? json_kept(arena, json) : NULL;
}

Table *view_of_metastore(const Wire *stored, Arena *arena, Error *err) {
    const char *name = wire_text_at(stored, TABLE_NAME);
    Scanner in = scanner_of(text_of(wire_text_at(stored, TABLE_VIEW_TEXT)));
    if (!scan_text(&in, text_of(OPENING)))
        return fail_null(err, ERR_NOT_SUPPORTED,
                         "View %s is materialized, or in Hive's or Spark's dialect, which is not supported",
                         name);
    const json_t *json = decode(in.at, arena);
    ViewDef definition = {.sql = text_of(json_text_or(json, "originalSql", "")),
                          .catalog = json_text_or(json, "catalog", NULL),
                          .schema = json_text_or(json, "schema", NULL),
                          .runs_as_invoker = json_is_true(json_object_get(json, "runAsInvoker"))};
    Table *view = ARENA_NEW(arena, Table);
    *view = (Table){.comment = json_text_or(json, "comment", NULL),
                    .view = arena_copy(arena, &definition, sizeof definition)};
    JSON_EACH (column, json_object_get(json, "columns")) {
        const char *spelling = json_text_or(column, "type", "");
        const Type *type = trino_type_parse(arena, spelling);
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

static const char *encode(const Table *view, const char *owner, Arena *arena, Error *err) {
    const ViewDef *definition = view->view;
    json_t *columns = json_kept(arena, json_array());
    FOR_EACH (column, view->columns)
        json_array_append_new(columns,
                              json_pack("{ss ss ss*}", "name", column.name, "type",
                                        trino_type_spell(arena, column.type), "comment", column.comment));
    json_t *json = json_pack(
        "{ss% ss* ss* sO ss* ss* sb}", "originalSql", definition->sql.data, definition->sql.size, "catalog",
        definition->catalog, "schema", definition->schema, "columns", columns, "comment", view->comment,
        "owner", definition->runs_as_invoker ? NULL : owner, "runAsInvoker", definition->runs_as_invoker);
    if (!json || !json_kept(arena, json) || json_array_size(columns) != view->columns.count ||
        memchr(definition->sql.data, 0, definition->sql.size))
        return fail_null(err, ERR_NOT_SUPPORTED, "A view must be UTF-8, without a zero byte");
    Text text = text_of(json_to_string(arena, json));
    char *encoded = arena_alloc(arena, base64_size(text.size) + 1);
    base64_encode(encoded, text, BASE64_STANDARD);
    return string_format(arena, OPENING "%s */", encoded);
}

static bool store(const Metastore *metastore, const Table *view, bool replace, Arena *arena, Error *err) {
    const char *text = encode(view, metastore->user, arena, err);
    Wire *column = stored_field(arena, "dummy", "string", NULL), *old = NULL;
    Wire *stored = stored_table(arena, metastore, view->name, "VIRTUAL_VIEW",
                                stored_storage(arena, (Wires){&column, 1, 0}, NULL, (StorageClasses){0}));
    MetastoreReply reply;
    TRY(text && (!replace || metastore_find_table(metastore, view->name, arena, &old, err)));
    wire_put(arena, wire_field(stored, TABLE_PARAMETERS), "presto_view", "true");
    wire_put(arena, wire_field(stored, TABLE_PARAMETERS), "comment", "Presto View");
    wire_set(arena, stored, TABLE_VIEW_TEXT, wire_string(arena, text));
    wire_set(arena, stored, TABLE_VIEW_EXPANDED, wire_string(arena, "/* Presto View */"));
    return stored_is_view(old)
               ? metastore_alter_table(metastore, view->name, stored, NULL, arena, &reply, err)
               : metastore_create_table(metastore, stored, arena, &reply, err);
}

bool metastore_create_view(const Metastore *metastore, const Table *view, bool replace, Error *err) {
    Arena *arena = arena_create(NULL);
    bool ok = store(metastore, view, replace, arena, err);
    arena_destroy(arena);
    return ok;
}
