// connector/iceberg/values.c: numbers are little-endian, but for decimals and uuids.
#include "connector/iceberg/values.h"
#include "base/utf8.h"
#include "type/datetime.h"

enum { BOUND_LENGTH = 16 };

int128 stored_integer(const Type *type, Value value) {
    if (type->kind != TYPE_TIME && type->kind != TYPE_TIMESTAMP_TZ)
        return value.integer;
    int128 picos = value_ordinal(type, value);
    return picos / PICOS_PER_MICRO - (picos % PICOS_PER_MICRO < 0);
}

Value value_of_stored(const Type *type, int128 stored) {
    return (Value){.integer = type->kind == TYPE_TIME ? stored * PICOS_PER_MICRO
                              : type->kind == TYPE_TIMESTAMP_TZ
                                  ? timestamp_tz_pack(stored * PICOS_PER_MICRO, ZONE_UTC)
                                  : stored};
}

Text value_to_bytes(const Type *type, Value value, Arena *arena) {
    if (type->layout == LAYOUT_STR)
        return value.text;
    uint8_t *out = arena_alloc_raw(arena, sizeof(int128));
    size_t size = type->kind == TYPE_BOOLEAN                                                         ? 1
                  : type->kind == TYPE_INTEGER || type->kind == TYPE_DATE || type->kind == TYPE_REAL ? 4
                                                                                                     : 8;
    if (type->kind == TYPE_UUID) {
        value_to_octets(value.integer, out);
        size = 16;
    } else if (type->kind == TYPE_DECIMAL) {
        for (size = 1; size < 16 && value.integer >> (8 * size - 1) != -(value.integer < 0);)
            size++;
        for (size_t i = 0; i < size; i++)
            out[i] = (uint8_t)(value.integer >> 8 * (size - 1 - i));
    } else if (type->kind == TYPE_REAL) {
        memcpy(out, &(float){(float)value.number}, size);
    } else if (type->kind == TYPE_DOUBLE) {
        memcpy(out, &value.number, size);
    } else {
        memcpy(out, &(int64_t){(int64_t)stored_integer(type, value)}, size);
    }
    return (Text){(const char *)out, size};
}

bool value_from_bytes(const Type *type, Text bytes, Value *out) {
    *out = (Value){.text = bytes};
    if (type->layout == LAYOUT_STR)
        return !type_is_nested(type);
    if (type->kind == TYPE_UUID) {
        TRY(bytes.size == 16);
        out->integer = value_from_octets((const uint8_t *)bytes.data);
    } else if (type->kind == TYPE_DECIMAL) {
        TRY(bytes.size && bytes.size <= 16);
        out->integer = (signed char)bytes.data[0]; // NOLINT(bugprone-signed-char-misuse,cert-str34-c)
        for (size_t i = 1; i < bytes.size; i++)
            out->integer = out->integer * 256 + (uint8_t)bytes.data[i];
    } else if (type->kind == TYPE_BOOLEAN) {
        TRY(bytes.size == 1);
        out->integer = *bytes.data != 0;
    } else {
        union {
            int32_t i32;
            int64_t i64;
            float f32;
            double f64;
        } as;
        TRY(bytes.size == 4 || bytes.size == 8);
        memcpy(&as, bytes.data, bytes.size);
        *out = type_is_float(type) ? (Value){.number = bytes.size == 4 ? as.f32 : as.f64}
                                   : value_of_stored(type, bytes.size == 4 ? as.i32 : as.i64);
    }
    return true;
}

// The least short text that is above all that begin with `prefix`.
static Text successor(Text prefix, bool is_text, Arena *arena) {
    char *out = memcpy(arena_alloc_raw(arena, prefix.size + UTF8_MAX_BYTES), prefix.data, prefix.size);
    while (prefix.size) {
        size_t last = is_text ? utf8_previous(prefix, prefix.size) : prefix.size - 1;
        int32_t next = 1 + (is_text ? utf8_decode(prefix, &(size_t){last}) : (uint8_t)out[last]);
        if (is_text && unicode_is_scalar(next))
            return (Text){out, last + utf8_encode(next, out + last)};
        if (!is_text && next <= UINT8_MAX) {
            out[last] = (char)next;
            return (Text){out, last + 1};
        }
        prefix.size = last;
    }
    return (Text){0};
}

Text value_to_bound(const Type *type, Value value, bool is_upper, Arena *arena) {
    if (type_is_float(type) && value.number == 0) // the zeros are equal here, and ordered for other readers
        value.number = is_upper ? 0.0 : -0.0;
    Text whole = value_to_bytes(type, value, arena);
    if (type->layout != LAYOUT_STR)
        return whole;
    bool is_text = type->kind == TYPE_VARCHAR;
    Text prefix =
        is_text ? utf8_prefix(whole, BOUND_LENGTH) : (Text){whole.data, MIN(whole.size, BOUND_LENGTH)};
    if (is_text && !utf8_is_valid(prefix))
        return (Text){0};
    return is_upper && prefix.size < whole.size ? successor(prefix, is_text, arena) : prefix;
}
