// function/aggregates/checksum.c: a sum of hashes, with Trino's bytes, so that tables can be compared across
// engines. Each type is hashed in the form in which Trino holds it.
#include "function/aggregates/aggregates.h"
#include "type/nested.h"

#include <math.h>
#include <xxhash.h>

static const uint64_t multiplier = 0x9E3779B185EBCA87ull;

typedef struct Checksum {
    uint64_t sum;
    bool seen;
} Checksum;

static uint64_t hash_word(int128 word) { return XXH64(&word, sizeof(uint64_t), 0); }

// At any depth inside a row, Trino has a cheaper hash for numbers that take one word.
static uint64_t hash_lone_word(int128 word, bool in_row) {
    uint64_t product = (uint64_t)word * 0xC2B2AE3D27D4EB4Full;
    return in_row ? (product << 31 | product >> 33) * multiplier : hash_word(word);
}

// As whole units and the rest.
static uint64_t hash_split(int128 picoseconds, int64_t unit) {
    int128 rest = (picoseconds % unit + unit) % unit;
    return hash_word((picoseconds - rest) / unit) ^ hash_word(rest);
}

static uint64_t hash_value(const Type *type, Value value, bool in_row);

static uint64_t hash_nested(const Type *type, Text packed, bool in_row) {
    Parts parts = parts_of(type, packed);
    uint32_t count = type->kind == TYPE_MAP ? parts.count / 2 : parts.count;
    uint64_t hash = type->kind == TYPE_ROW;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t part = hash_value(parts_type(&parts, i), parts_get(&parts, i), in_row);
        hash = type->kind == TYPE_MAP
                   ? hash + (part ^ hash_value(type_field(type, 1), parts_get(&parts, count + i), in_row))
                   : 31 * hash + part;
    }
    return hash;
}

static int128 bits_of(const Type *type, double number) {
    number = isnan(number) ? NAN : number + 0.0;
    return type->kind == TYPE_DOUBLE ? slot_load(LAYOUT_I64, (const char *)&number).integer
                                     : slot_load(LAYOUT_I32, (const char *)&(float){(float)number}).integer;
}

static uint64_t hash_value(const Type *type, Value value, bool in_row) {
    const int64_t nanosecond = 1000, microsecond = 1000000, millisecond = 1000000000,
                  day = 86400000 * millisecond;
    if (value.is_null)
        return 0;
    if (type_is_nested(type))
        return hash_nested(type, value.text, in_row || type->kind == TYPE_ROW);
    if (type->layout == LAYOUT_STR)
        return XXH64(value.text.data, value.text.size, 0);
    int128 integer = type_is_float(type) ? bits_of(type, value.number) : value_ordinal(type, value);
    if (type->kind == TYPE_TIMESTAMP && type->precision > 6)
        return hash_split(integer, microsecond);
    if (type->kind == TYPE_TIMESTAMP_TZ)
        return type->precision > 3 ? hash_split(integer, millisecond)
                                   : hash_lone_word(integer / millisecond, in_row);
    if (type->kind == TYPE_TIME_TZ)
        return hash_lone_word((integer + day) % day / (type->precision > 9 ? 1 : nanosecond), in_row);
    if (type->kind == TYPE_UUID || type->kind == TYPE_IPADDRESS) {
        uint128 octets;
        value_to_octets(integer, (uint8_t *)&octets);
        integer = (int128)octets;
    }
    return type->layout == LAYOUT_I128 ? hash_word(integer) ^ hash_word(integer >> 64)
                                       : hash_lone_word(integer, in_row && type->kind != TYPE_BOOLEAN);
}

static bool add(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                uint32_t count) {
    for (uint32_t row = 0; row < count; row++) {
        Checksum *state = (Checksum *)accumulator->states + groups[row];
        Value value = vector_get(inputs[0], row);
        *state = (Checksum){
            state->sum + multiplier * (value.is_null ? 1 : hash_value(inputs[0]->type, value, false)), true};
    }
    return true;
}

static bool merge(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                  uint32_t count) {
    for (uint32_t row = 0; row < count; row++) {
        Checksum *state = (Checksum *)accumulator->states + groups[row];
        Value sum = vector_get(inputs[0], row);
        if (!sum.is_null)
            *state = (Checksum){state->sum + (uint64_t)sum.integer, true};
    }
    return true;
}

static bool sum_as_integer(Accumulator *accumulator UNUSED, void *state, Value *out) {
    const Checksum *checksum = state;
    *out = (Value){!checksum->seen, .integer = (int64_t)checksum->sum};
    return true;
}

static bool intermediate(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    return extract_each(accumulator, first, count, &type_bigint, sum_as_integer, out);
}

static bool sum_as_bytes(Accumulator *accumulator UNUSED, void *state, Value *out) {
    const Checksum *checksum = state;
    *out = (Value){!checksum->seen, .text = {(const char *)&checksum->sum, sizeof checksum->sum}};
    return true;
}
FINISH_EACH(sum_as_bytes)

const AggregateOps checksum_ops = {sizeof(Checksum), add, merge, intermediate, sum_as_bytes_each};
