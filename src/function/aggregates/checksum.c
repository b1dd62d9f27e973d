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

// Whole units, and the rest if the precision has one.
static uint64_t hash_split(int128 picoseconds, int64_t unit, bool has_rest) {
    int128 rest = (picoseconds % unit + unit) % unit;
    return hash_word((picoseconds - rest) / unit) ^ (has_rest ? hash_word(rest) : 0);
}

static uint64_t hash_value(const Type *type, Value value);

static uint64_t hash_nested(const Type *type, Text packed) {
    Parts parts = parts_of(type, packed);
    uint32_t count = type->kind == TYPE_MAP ? parts.count / 2 : parts.count;
    uint64_t hash = type->kind == TYPE_ROW;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t part = hash_value(parts_type(&parts, i), parts_get(&parts, i));
        hash = type->kind == TYPE_MAP
                   ? hash + (part ^ hash_value(type_field(type, 1), parts_get(&parts, count + i)))
                   : 31 * hash + part;
    }
    return hash;
}

static uint64_t hash_number(const Type *type, double number) {
    union {
        double number;
        float single;
        int64_t i64;
        int32_t i32;
    } as = {isnan(number) ? NAN : number + 0.0};
    if (type->kind == TYPE_DOUBLE)
        return hash_word(as.i64);
    as.single = (float)as.number;
    return hash_word(as.i32);
}

static uint64_t hash_value(const Type *type, Value value) {
    const int64_t day_picoseconds = 86400 * 1000000000000;
    if (value.is_null)
        return 0;
    if (type_is_nested(type))
        return hash_nested(type, value.text);
    if (type->layout == LAYOUT_STR)
        return XXH64(value.text.data, value.text.size, 0);
    if (type_is_float(type))
        return hash_number(type, value.number);
    int128 integer = value_ordinal(type, value);
    if (type->kind == TYPE_TIMESTAMP && type->precision > 6)
        return hash_split(integer, 1000000, true);
    if (type->kind == TYPE_TIMESTAMP_TZ)
        return hash_split(integer, 1000000000, type->precision > 3);
    if (type->kind == TYPE_TIME_TZ)
        return hash_split((integer + day_picoseconds) % day_picoseconds, type->precision > 9 ? 1 : 1000,
                          false);
    if (type->kind == TYPE_UUID || type->kind == TYPE_IPADDRESS) {
        uint128 octets;
        value_to_octets(integer, (uint8_t *)&octets);
        integer = (int128)octets;
    }
    return hash_word(integer) ^ (type->layout == LAYOUT_I128 ? hash_word(integer >> 64) : 0);
}

static bool add(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                uint32_t count) {
    for (uint32_t row = 0; row < count; row++) {
        Checksum *state = (Checksum *)accumulator->states + groups[row];
        Value value = vector_get(inputs[0], row);
        *state = (Checksum){
            state->sum + multiplier * (value.is_null ? 1 : hash_value(inputs[0]->type, value)), true};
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
