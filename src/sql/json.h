// sql/json.h: the syntax trees of JSON_EXISTS, JSON_VALUE, JSON_QUERY, JSON_ARRAY and JSON_OBJECT.
#pragma once

// The children of an AST_JSON. Each is an AST_JSON_CLAUSE, unless said, or NULL if it was left out; beside it
// are its `name` and its own children. A format is NULL if none was written, "json", "utf8", "utf16" or
// "utf32".
enum {
    AST_JSON_PATH,      // a string
    AST_JSON_RETURNING, // a format; type
    AST_JSON_WRAPPER,   // "conditional" or "unconditional"
    AST_JSON_QUOTES,    // "keep" or "omit"
    AST_JSON_ON_EMPTY,  // "error", "null", "array", "object" or "default"; the default's value
    AST_JSON_ON_ERROR,  // the same, or "true", "false" or "unknown"
    AST_JSON_ON_NULL,   // "null" or "absent"
    AST_JSON_KEYS,      // "unique"
    // Any number: a format; value, label?. A path's document comes first, and then its parameters, whose
    // labels are strings with their names. In JSON_OBJECT, a label is the key.
    AST_JSON_OPERANDS
};
