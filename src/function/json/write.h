// function/json/write.h: JSON text as Trino writes it: without spaces, and with each number that has a point
// or an exponent as the nearest double.
#pragma once
#include "function/json/tree.h"
#include "function/text/common.h"

typedef struct JsonWriter {
    StrWriter *text;
    Arena *scratch;    // for nodes, and for sorting the keys of a map
    bool keeps_astral; // otherwise a character beyond U+FFFF is a pair of escapes
} JsonWriter;

static ALWAYS_INLINE MUST_USE bool json_write_byte(const JsonWriter *out, char byte) {
    return writer_append(out->text, (Text){&byte, 1});
}
// What comes before a value in an array or, if `key` is not NULL, in an object.
MUST_USE bool json_write_lead(const JsonWriter *out, bool is_first, const JsonToken *key);
MUST_USE bool json_write_node(const JsonWriter *out, JsonNode *node);
// The scanner's next value, with every member where it is. A fault in the text is the scanner's.
MUST_USE bool json_write_next(const JsonWriter *out, JsonScanner *in);
// The same with each object's members in the order of their keys, and only the last of equal ones. Each level
// moves its bytes again, so it gives up with JSON_TOO_DEEP at a small depth, beyond which a tree is better.
MUST_USE bool json_write_sorted(const JsonWriter *out, JsonScanner *in);
// Any value that can be cast to json, and a char. It may be null.
MUST_USE bool json_write_value(const JsonWriter *out, const Type *type, Value value);
