// query/etc/config_json.c: the values of a configuration file's keys, and what is wrong with them.
#include "query/etc/config_json.h"

#include "connector/iceberg/documents.h"

#include <strings.h>

json_t *config_parse_json(const ConfigFile *file, Text text) {
    json_error_t fault;
    json_t *json = json_loadb(text.data, text.size, JSON_REJECT_DUPLICATES, &fault);
    TRY(json || config_fail(file, "line %d, column %d: %s", fault.line, fault.column, fault.text));
    return json_kept(file->arena, json);
}

json_t *take_json(const ConfigObject *object, const char *key) {
    json_t *value = json_kept(object->file->arena, json_incref(json_object_get(object->json, key)));
    json_object_del(object->json, key);
    return json_is_null(value) ? NULL : value;
}

bool fail_key(const ConfigObject *object, const char *key, const char *fault) {
    return config_fail(object->file, "%s: %s %s", object->label, key, fault);
}

bool require_object(const ConfigObject *object) {
    return json_is_object(object->json) || config_fail(object->file, "%s must be an object", object->label);
}

bool require_key(const ConfigObject *object, const char *key) {
    json_t *value = json_object_get(object->json, key);
    return require_object(object) && ((value && !json_is_null(value)) || fail_key(object, key, "is missing"));
}

bool refuse_keys_left(const ConfigObject *object, const char *const *unsupported) {
    const char *key = json_object_iter_key(json_object_iter(object->json));
    for (; key && *unsupported; unsupported++)
        if (strcmp(key, *unsupported) == 0)
            return fail_key(object, key, "is not supported");
    return !key || fail_key(object, key, "is not a known key");
}

bool take_array(const ConfigObject *object, const char *key, json_t **out) {
    *out = take_json(object, key);
    return !*out || json_is_array(*out) || fail_key(object, key, "must be an array");
}

bool take_string(const ConfigObject *object, const char *key, const char **out) {
    json_t *value = take_json(object, key);
    *out = value ? json_string_value(value) : *out;
    return !value || *out || fail_key(object, key, "must be a string");
}

// Trino also takes one in quotes.
bool take_flag(const ConfigObject *object, const char *key, bool *out) {
    json_t *value = take_json(object, key);
    int place = value ? json_is_true(value) : *out;
    TRY(!value || json_is_boolean(value) ||
        find_word(object, key, json_string_value(value), (const char *[]){"false", "true", NULL}, &place));
    *out = place;
    return true;
}

bool take_pattern(const ConfigObject *object, const char *key, const Pattern **out) {
    const char *text = NULL;
    Error fault;
    TRY(take_string(object, key, &text));
    return !text || (*out = pattern_compile(object->file->arena, text, &fault)) ||
           config_fail(object->file, "%s: %s: %s", object->label, key, fault.message);
}

bool find_word(const ConfigObject *object, const char *key, const char *word, const char *const *words,
               int *out) {
    TextBuffer fault = {.arena = object->file->arena};
    for (int i = 0; words[i]; i++) {
        if (word && strcasecmp(word, words[i]) == 0) {
            *out = i;
            return true;
        }
        buffer_printf(&fault, "%s %s", i ? "," : "must be one of", words[i]);
    }
    return fail_key(object, key, buffer_string(&fault));
}

bool take_word(const ConfigObject *object, const char *key, const char *const *words, int *out) {
    const char *word = NULL;
    return take_string(object, key, &word) && (!word || find_word(object, key, word, words, out));
}
