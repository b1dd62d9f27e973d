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

// A total order of values that are not null: NaN is the greatest number, and -0.0 equals 0.0.
int value_compare(const Type *type, Value a, Value b);
// Appends a value that is not null as the protocol and the command show it, without quotes:
// 1.50, 1.0E7, NaN, 2024-02-29, a char with its padding, a varbinary in hexadecimal.
void value_format(TextBuffer *out, const Type *type, Value value);
// How many spaces fill a char's text to `length` characters.
size_t spaces_to_fill(Text text, int32_t length);
