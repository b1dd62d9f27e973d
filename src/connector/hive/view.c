// connector/hive/view.c: a view's definition is JSON, in Base64, within a comment in the place of its text.
#include "connector/hive/view.h"
#include "base/base64.h"
#include "base/scanner.h"
#include "connector/iceberg/documents.h"
#include "connector/view_document.h"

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
    return view_of_document(decode(in.at, arena), name, arena, err);
}

static const char *encode(const Table *view, Arena *arena, Error *err) {
    const json_t *json = view_to_document(view, arena, err);
    TRY(json);
    Text text = text_of(json_to_string(arena, json));
    char *encoded = arena_alloc(arena, base64_size(text.size) + 1);
    base64_encode(encoded, text, BASE64_STANDARD);
    return string_format(arena, OPENING "%s */", encoded);
}

static bool store(const Metastore *metastore, const Table *view, bool replace, Arena *arena, Error *err) {
    const char *text = encode(view, arena, err);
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
