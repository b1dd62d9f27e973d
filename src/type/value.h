// type/value.h: one value of a type that its holder knows, and its text forms.
#pragma once
#include "type/type.h"

typedef struct Value {
    bool is_null;
    union {
        int128 integer; // every integer layout, booleans too
        double number;  // real and double
        Text text;      // borrowed
    };
} Value;

// With its bytes in `arena`.
Value value_copy(Arena *arena, const Type *type, Value value);
// What orders a value of an integer layout: one with a zone is ordered by its instant.
static inline int128 value_ordinal(const Type *type, Value value) {
    return type_is_zoned(type) ? value.integer >> ZONE_BITS : value.integer;
}
// A total order of values that are not null: NaN is the greatest number, and -0.0 equals 0.0. Arrays and rows
// go part by part, nulls last. Not for maps.
int value_compare(const Type *type, Value a, Value b);
// Appends a value that is not null as the protocol and the command show it, without quotes:
// 1.50, 1.0E7, NaN, 2024-02-29, a char with its padding, a varbinary in hexadecimal, [1, NULL], {a=1}.
void value_format(TextBuffer *out, const Type *type, Value value);
// The same, but cut with "..." near `most_bytes`.
void value_format_within(TextBuffer *out, const Type *type, Value value, size_t most_bytes);
// Short enough for an error's message.
const char *value_quote(Arena *arena, const Type *type, Value value);
// A uuid or an IP address from its bytes in network order, and back.
int128 value_from_octets(const uint8_t octets[16]);
void value_to_octets(int128 value, uint8_t octets[16]);
// How many spaces fill a char's text to `length` characters.
size_t spaces_to_fill(Text text, int32_t length);
