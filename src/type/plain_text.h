// type/plain_text.h: value_format() with no buffer between, for the types of most results.
// A plain type's text is short, and has only letters, digits, spaces and `+-.:`.
#pragma once
#include "type/datetime.h"
#include "type/number_text.h"

static inline bool type_is_plain(const Type *type) {
    return type->kind == TYPE_BOOLEAN || type_is_numeric(type) ||
           (type->kind >= TYPE_DATE && type->kind <= TYPE_INTERVAL_YEAR && !type_is_zoned(type));
}

// Needs room for NUMBER_TEXT_BYTES, and gives the end.
static ALWAYS_INLINE char *plain_print(char *out, const Type *type, Value value) {
    if (type_is_integer(type))
        return print_integer(out, (int64_t)value.integer, 1);
    if (type->kind >= TYPE_DATE)
        return datetime_print(out, type, value.integer);
    if (type->kind == TYPE_DECIMAL)
        return out + print_decimal(out, value.integer, type->scale);
    if (type_is_float(type))
        return out + print_float(out, value.number, type->layout);
    memcpy(out, value.integer ? "true" : "false", 5);
    return out + 5 - (size_t)value.integer;
}
