// connector/iceberg/documents.h: the small files of a table, read and written whole, and their JSON.
#pragma once
#include "storage/storage.h"

#include <jansson.h>

// Returns `json`, whose reference now dies with the arena.
json_t *json_kept(Arena *arena, json_t *json);
// The member of an object, or `otherwise` if it is missing or of another kind.
const char *json_text_or(const json_t *object, const char *key, const char *otherwise);
int64_t json_number_or(const json_t *object, const char *key, int64_t otherwise);
// The array, or object, under a key; it is made if it is missing.
json_t *json_array_at(json_t *object, const char *key);
json_t *json_object_at(json_t *object, const char *key);
// The object in an array that has this number under `key`; or NULL.
json_t *json_find(const json_t *array, const char *key, int64_t number);
const char *json_to_string(Arena *arena, const json_t *json);

#define JSON_EACH(item, array)                                                                              \
    for (size_t item##_at = 0, item##_go = 1; item##_go && item##_at < json_array_size(array); item##_at++) \
        for (json_t *item = (item##_go = 0, json_array_get(array, item##_at)); !item##_go; item##_go = 1)

MUST_USE bool document_read(File *file, Arena *arena, Text *out, Error *err);
// Plain or gzipped.
MUST_USE json_t *document_read_json(File *file, Arena *arena, Error *err);
// A new file, under a name that nobody else uses.
MUST_USE bool document_write(const Storage *storage, const char *path, Text bytes, Arena *arena, Error *err);
// For tidying up, where a failure leaves only a file that nothing names.
void document_discard(const Storage *storage, const char *path);
const char *path_folder(Arena *arena, const char *path);

// Says which file the error in `err` is about. Returns false.
bool blame_document(const char *path, Error *err);
#define fail_metadata(err, ...) fail_with(err, ERR_ICEBERG_INVALID_METADATA, __VA_ARGS__)

// `base`, except that what is below `from` is found below `to`.
const Storage *storage_moved(const Storage *base, const char *from, const char *to, Arena *arena);
