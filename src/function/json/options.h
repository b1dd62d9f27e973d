// function/json/options.h: how the analyzer calls the functions behind SQL's JSON_* forms.
//
//   $json_exists, $json_query, $json_value, $json_outcome
//       (document, path, the parameters' names as json_path_parse() takes them, a null of the result's type,
//        parameter...)
//   $json_array(value...), $json_object(key, value, ...)
//   $json_input(text or bytes) -> json, $json_output(text) -> bytes
//
// A document, parameter or value of type json is text under FORMAT JSON, which nothing has checked yet.
#pragma once
#include "base/text.h"

// The clauses of a call follow a colon in its name, a character for each: "$json_query:ne-o---".
// That is the first letter of one of the words below, or '-' for the default.
typedef struct JsonOptions {
    char on_empty; // error, null, default, array, object
    char on_error; // the same, or true, false, unknown
    char wrapper;  // conditional, unconditional
    char quotes;   // keep, omit
    char on_null;  // null, absent
    char keys;     // unique
    char encoding; // the bytes in a unit, as a digit, of the result or of what $json_input takes
} JsonOptions;

// What $json_outcome gives: which DEFAULT of a JSON_VALUE applies.
enum { JSON_OUTCOME_VALUE, JSON_OUTCOME_EMPTY, JSON_OUTCOME_ERROR };

static inline const char *json_name_with_options(Arena *arena, const char *name, JsonOptions options) {
    return string_format(arena, "$%s:%.*s", name, (int)sizeof options, (const char *)&options);
}

static inline JsonOptions json_options_of(const char *name) {
    JsonOptions options = {0};
    const char *colon = strchr(name, ':');
    if (colon)
        memcpy(&options, colon + 1, strnlen(colon + 1, sizeof options));
    return options;
}

// Trino escapes the characters beyond U+FFFF only in UTF-8.
static inline bool json_keeps_astral(JsonOptions options) {
    return options.encoding == '2' || options.encoding == '4';
}
