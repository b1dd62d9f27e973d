// connector/iceberg/documents.c: whole files, and JSON that dies with an arena.
#include "connector/iceberg/documents.h"
#include "format/codec.h"

static void release_json(void *json) { json_decref(json); }

json_t *json_kept(Arena *arena, json_t *json) {
    arena_defer(arena, release_json, json);
    return json;
}

const char *json_text_or(const json_t *object, const char *key, const char *otherwise) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : otherwise;
}

int64_t json_number_or(const json_t *object, const char *key, int64_t otherwise) {
    const json_t *member = json_object_get(object, key);
    return json_is_integer(member) ? json_integer_value(member) : otherwise;
}

json_t *json_array_at(json_t *object, const char *key) {
    if (!json_is_array(json_object_get(object, key)))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

json_t *json_object_at(json_t *object, const char *key) {
    if (!json_is_object(json_object_get(object, key)))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

json_t *json_find(const json_t *array, const char *key, int64_t number) {
    JSON_EACH (item, array)
        if (json_number_or(item, key, ~number) == number)
            return item;
    return NULL;
}

static int append_json(const char *data, size_t size, void *buffer) {
    buffer_append(buffer, (Text){data, size});
    return 0;
}

const char *json_to_string(Arena *arena, const json_t *json) {
    TextBuffer out = {.arena = arena};
    json_dump_callback(json, append_json, &out, JSON_COMPACT | JSON_ENCODE_ANY);
    return buffer_string(&out);
}

bool document_read(File *file, Arena *arena, Text *out, Error *err) {
    char *data = arena_try_alloc(arena, file->size_bytes + 1, err);
    *out = (Text){data, file->size_bytes};
    return data && (!out->size || file->read(file, 0, out->size, data, err));
}

static json_t *parse_json(File *file, Arena *scratch, Error *err) {
    Text text;
    TRY(document_read(file, scratch, &text, err));
    if (text.size > 2 && memcmp(text.data, "\x1f\x8b", 2) == 0)
        TRY(expand_whole(codecs_new(scratch), WHOLE_GZIP, text, arena_block(scratch), &text, err) ||
            blame_document(file->path, err));
    json_error_t fault;
    json_t *json = json_loadb(text.data, text.size, 0, &fault);
    TRY(json || fail_metadata(err, "Cannot read '%s': line %d: %s", file->path, fault.line, fault.text));
    return json;
}

json_t *document_read_json(File *file, Arena *arena, Error *err) {
    Arena *scratch = arena_create(arena_budget(arena));
    json_t *json = parse_json(file, scratch, err);
    arena_destroy(scratch);
    return json_kept(arena, json);
}

bool document_write(const Storage *storage, const char *path, Text bytes, Arena *arena, Error *err) {
    // To replace is to be safe from a request that is sent twice.
    OutputFile *file = storage->create(storage, path, CREATE_OR_REPLACE, arena, err);
    return file && file->write(file, bytes.data, bytes.size, err) && file->commit(file, NULL, err);
}

void document_discard(const Storage *storage, const char *path) {
    Error ignored;
    storage->remove(storage, path, &ignored);
}

const char *path_folder(Arena *arena, const char *path) {
    size_t size = (size_t)(path_name(path) - path);
    return text_to_string(arena, (Text){path, size - (size > 1)});
}

bool blame_document(const char *path, Error *err) {
    Error cause = *err;
    if (cause.code != ERR_HIVE_BAD_DATA && cause.code != ERR_ICEBERG_INVALID_METADATA &&
        cause.code != ERR_NOT_SUPPORTED)
        return false;
    return fail_with(err, cause.code == ERR_NOT_SUPPORTED ? cause.code : ERR_ICEBERG_INVALID_METADATA,
                     "Cannot read '%s': %s", path, cause.message);
}
