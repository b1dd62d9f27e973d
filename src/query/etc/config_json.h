// query/etc/config_json.h: reading a JSON file of an etc/ folder strictly, key by key.
#pragma once
#include "query/etc/config_file.h"
#include "query/etc/name_pattern.h"

#include <jansson.h>

// An object, from which each key is removed once it has been read. A null counts as absent.
typedef struct ConfigObject {
    const ConfigFile *file;
    const char *label; // for messages
    json_t *json;
} ConfigObject;

// What these give lasts as long as the file's arena.
MUST_USE json_t *config_parse_json(const ConfigFile *file, Text text);
json_t *take_json(const ConfigObject *object, const char *key); // or NULL

bool fail_key(const ConfigObject *object, const char *key, const char *fault);
MUST_USE bool require_object(const ConfigObject *object);
MUST_USE bool require_key(const ConfigObject *object, const char *key);
// Once all that is known has been taken. `unsupported` has the keys that Trino knows, and ends with NULL.
MUST_USE bool refuse_keys_left(const ConfigObject *object, const char *const *unsupported);

// `*out` is NULL when the key is absent.
MUST_USE bool take_array(const ConfigObject *object, const char *key, json_t **out);
// These leave `*out` as it is.
MUST_USE bool take_string(const ConfigObject *object, const char *key, const char **out);
MUST_USE bool take_flag(const ConfigObject *object, const char *key, bool *out);
MUST_USE bool take_pattern(const ConfigObject *object, const char *key, const Pattern **out);
// Gives its place among `words`, which end with NULL and may be in any letter case.
MUST_USE bool take_word(const ConfigObject *object, const char *key, const char *const *words, int *out);
// The same for `word`, which is the key's value or part of it, and may be NULL for one that is no string.
MUST_USE bool find_word(const ConfigObject *object, const char *key, const char *word,
                        const char *const *words, int *out);
