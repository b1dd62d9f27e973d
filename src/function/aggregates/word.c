// function/aggregates/word.c: aggregates that keep one value of up to 64 bits: min, max, any_value and the
// bitwise ones. Values become unsigned keys for which zero is neutral, and flipping a key's bits turns max
// into min and OR into AND, so the same loops serve both.
#include "base/cpu.h"
#include "function/aggregates/aggregates.h"
#include "function/integer_writer.h"

#include <math.h>

typedef struct __attribute__((packed)) Word {
    uint64_t key;
    bool seen;
} Word;

typedef enum Fold { GREATEST, FIRST, UNION, PARITY } Fold;

#define SIGN_BIT (1ull << 63)

// Keys grow with values, or shrink if flipped. NaN is the least either way: in Trino it loses to any number.
static ALWAYS_INLINE uint64_t key_of(Layout layout, const void *values, size_t row, uint64_t flip) {
    if (layout_is_integer(layout))
        return (uint64_t)load_i64(layout, values, row) ^ flip;
    double number = load_double(layout, values, row);
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return (bits ^ (-(bits >> 63) >> 1) ^ flip) & -(uint64_t)!isnan(number);
}

static ALWAYS_INLINE double number_of(uint64_t key, uint64_t flip) {
    uint64_t bits = key ^ flip;
    bits ^= -(bits >> 63) >> 1;
    double number;
    memcpy(&number, &bits, sizeof number);
    return key ? number : NAN;
}

static ALWAYS_INLINE uint64_t fold_keys(Fold fold, uint64_t a, uint64_t b) {
    return fold == UNION ? a | b : fold == PARITY ? a ^ b : MAX(a, b);
}

static ALWAYS_INLINE void add_rows(Fold fold, uint64_t flip, Accumulator *accumulator, const uint32_t *groups,
                                   Layout layout, const void *values, const uint8_t *nulls, uint32_t count) {
    Word *words = accumulator->states;
    if (fold == FIRST) {
        for (size_t row = 0; row < count; row++)
            if (!(nulls && nulls[row]) && !words[groups[row]].seen)
                words[groups[row]] = (Word){key_of(layout, values, row, flip), true};
    } else if (accumulator->group_count == 1) {
        uint64_t key = words->key;
        for (size_t row = 0; row < count; row++)
            key = fold_keys(fold, key, key_of(layout, values, row, flip) & (uint64_t)row_mask(nulls, row));
        *words = (Word){key, words->seen || count_not_null(nulls, count)};
    } else if (fold != PARITY && accumulator->group_count <= 16 * FEW_GROUPS) {
        // States soon stop changing, and rows that store nothing do not wait for each other.
        for (size_t row = 0; row < count; row++) {
            Word *word = &words[groups[row]];
            uint64_t key = key_of(layout, values, row, flip) & (uint64_t)row_mask(nulls, row);
            if (UNLIKELY(fold == UNION ? key & ~word->key : key > word->key) || UNLIKELY(!word->seen))
                *word = (Word){fold_keys(fold, word->key, key), word->seen | !(nulls && nulls[row])};
        }
    } else {
        for (size_t row = 0; row < count; row++) {
            Word *word = &words[groups[row]];
            uint64_t key = key_of(layout, values, row, flip) & (uint64_t)row_mask(nulls, row);
            word->key = fold_keys(fold, word->key, key);
            word->seen = nulls ? word->seen | (nulls[row] ^ 1) : true;
        }
    }
}

static ALWAYS_INLINE void greatest_for_layout(uint64_t flip, Accumulator *accumulator, const uint32_t *groups,
                                              const Vector *input, const uint8_t *nulls, uint32_t count) {
    if (input->layout == LAYOUT_I32)
        add_rows(GREATEST, flip, accumulator, groups, LAYOUT_I32, input->values, nulls, count);
    else if (input->layout == LAYOUT_I64)
        add_rows(GREATEST, flip, accumulator, groups, LAYOUT_I64, input->values, nulls, count);
    else if (input->layout == LAYOUT_F64)
        add_rows(GREATEST, flip, accumulator, groups, LAYOUT_F64, input->values, nulls, count);
    else
        add_rows(GREATEST, flip, accumulator, groups, input->layout, input->values, input->nulls, count);
}

// One group's extreme is an end of the tight bounds, which need no measuring when the loose ones cannot win.
static void add_bounds(Word *word, uint64_t flip, const Vector *input, uint32_t count) {
    Vector measured = *input;
    measured.count = count;
    measured.has_bounds = false;
    bool is_min = flip & 1;
    if (word->seen && input->has_bounds &&
        ((uint64_t)(is_min ? input->bounds.min : input->bounds.max) ^ flip) <= word->key)
        return;
    Bounds bounds = vector_bounds(&measured);
    *word = (Word){fold_keys(GREATEST, word->key, (uint64_t)(is_min ? bounds.min : bounds.max) ^ flip), true};
}

KERNEL static void add_greatest(uint64_t flip, Accumulator *accumulator, const uint32_t *groups,
                                const Vector *input, uint32_t count) {
    if (accumulator->group_count == 1 && count > 0 && !input->nulls &&
        (input->layout == LAYOUT_I32 || input->layout == LAYOUT_I64))
        add_bounds(accumulator->states, flip, input, count);
    else if (input->nulls)
        greatest_for_layout(flip, accumulator, groups, input, input->nulls, count);
    else
        greatest_for_layout(flip, accumulator, groups, input, NULL, count);
}

static void add_first(uint64_t flip, Accumulator *accumulator, const uint32_t *groups, const Vector *input,
                      uint32_t count) {
    add_rows(FIRST, flip, accumulator, groups, input->layout, input->values, input->nulls, count);
}

static void add_union(uint64_t flip, Accumulator *accumulator, const uint32_t *groups, const Vector *input,
                      uint32_t count) {
    add_rows(UNION, flip, accumulator, groups, input->layout, input->values, input->nulls, count);
}

static void add_parity(uint64_t flip, Accumulator *accumulator, const uint32_t *groups, const Vector *input,
                       uint32_t count) {
    add_rows(PARITY, flip, accumulator, groups, input->layout, input->values, input->nulls, count);
}

static Vector *extract(uint64_t flip, Accumulator *accumulator, uint32_t first, uint32_t count) {
    const Word *words = (const Word *)accumulator->states + first;
    const Type *type = accumulator->aggregate->result;
    if (type->layout == LAYOUT_I32 || type->layout == LAYOUT_I64) {
        IntegerWriter writer = integers_new(accumulator->scratch, type, count);
        for (uint32_t i = 0; i < count; i++) {
            if (words[i].seen)
                integers_put(&writer, i, (int64_t)(words[i].key ^ flip));
            else
                integers_put_null(&writer, i);
        }
        return integers_end(&writer);
    }
    Vector *out = vector_new(accumulator->scratch, type, type->layout, count);
    for (uint32_t i = 0; i < count; i++) {
        Value value = {.is_null = !words[i].seen, .integer = words[i].key ^ flip};
        if (type_is_float(type))
            value.number = number_of(words[i].key, flip);
        vector_set(accumulator->scratch, out, i, value);
    }
    return out;
}

#define DEFINE_OPS(ops, add, flip)                                                                       \
    static bool ops##_add(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs, \
                          uint32_t count) {                                                              \
        add(flip, accumulator, groups, inputs[0], count);                                                \
        return true;                                                                                     \
    }                                                                                                    \
    static bool ops##_extract(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {  \
        *out = extract(flip, accumulator, first, count);                                                 \
        return true;                                                                                     \
    }                                                                                                    \
    const AggregateOps ops = {sizeof(Word), ops##_add, ops##_add, ops##_extract, ops##_extract}

DEFINE_OPS(word_max_ops, add_greatest, SIGN_BIT);
DEFINE_OPS(word_min_ops, add_greatest, ~SIGN_BIT);
DEFINE_OPS(word_any_ops, add_first, SIGN_BIT);
DEFINE_OPS(word_or_ops, add_union, 0);
DEFINE_OPS(word_and_ops, add_union, UINT64_MAX);
DEFINE_OPS(word_xor_ops, add_parity, 0);
