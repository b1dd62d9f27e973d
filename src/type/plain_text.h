// type/plain_text.h: value_format() with no buffer between, for the types of most results.
// A plain type's text is short, and has only letters, digits, spaces and `+-.:`.
#pragma once
#include "type/datetime.h"
#include "type/number_text.h"

#include <stdlib.h>

static inline bool type_is_plain(const Type *type) {
    return type->kind == TYPE_BOOLEAN || type_is_numeric(type) ||
           (type->kind >= TYPE_DATE && type->kind <= TYPE_INTERVAL_YEAR && !type_is_zoned(type));
}

// Three numbers under 100, with separators between them.
static ALWAYS_INLINE char *print_pairs(char *at, uint64_t first, uint64_t second, uint64_t third,
                                       char separator) {
    const uint64_t firsts = 0x0001000001000001, gaps = 0x0000010000010000;
    uint64_t pairs = first | second << 24 | third << 48, tens = (pairs * 103 >> 10) & firsts * 15;
    uint64_t text = tens | (pairs - 10 * tens) << 8 | firsts * 0x3030 | gaps * (uint8_t)separator;
    return mempcpy(at, &text, sizeof text);
}

static ALWAYS_INLINE char *print_date(char *at, int64_t days) {
    CivilDate date = civil_from_days(days);
    uint32_t year = (uint32_t)abs(date.year);
    if (UNLIKELY((uint32_t)date.year > 9999))
        *at++ = date.year < 0 ? '-' : '+';
    if (UNLIKELY(year > 9999))
        at = print_digits(at, year / 10000, 1);
    *at++ = (char)('0' + year / 1000 % 10);
    *at++ = (char)('0' + year / 100 % 10);
    return print_pairs(at, year % 100, (uint64_t)date.month, (uint64_t)date.day, '-');
}

// Needs room for NUMBER_TEXT_BYTES, and gives the end.
static ALWAYS_INLINE char *plain_print(char *out, const Type *type, const Value *value) {
    if (type_is_integer(type))
        return print_integer(out, (int64_t)value->integer, 1);
    if (type->kind >= TYPE_DATE)
        return datetime_print(out, type, value->integer);
    if (type->kind == TYPE_DECIMAL)
        return out + print_decimal(out, value->integer, type->scale);
    if (type_is_float(type))
        return out + print_float(out, value->number, type->layout);
    memcpy(out, value->integer ? "true" : "false", 5);
    return out + 5 - (size_t)value->integer;
}
