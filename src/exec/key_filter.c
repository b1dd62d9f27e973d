// exec/key_filter.c: bitmaps and Bloom filters of join keys.
#include "exec/key_filter.h"

#include "base/cpu.h"
#include "vector/compare.h"

// A bitmap may be as large as a table would be, or as the last cache holds if it is not nearly empty.
enum {
    DENSE_BITS_PER_KEY = 64,
    CACHED_BITS = 1 << 26,
    SPARSE_BITS_PER_KEY = 1 << 17,
    BLOOM_KEYS_PER_WORD = 4,
    MOST_LISTED_KEYS = 64
};

KeySummary key_summary_of(const Vector *keys) {
    return (KeySummary){keys->count, !keys->has_bounds, keys->nulls != NULL, keys->bounds};
}

void key_summary_add(KeySummary *summary, KeySummary more) {
    Bounds old = summary->count ? summary->bounds : more.bounds;
    if (more.count)
        *summary = (KeySummary){summary->count + more.count,
                                summary->lacks_bounds || more.lacks_bounds,
                                summary->has_null || more.has_null,
                                {MIN(old.min, more.bounds.min), MAX(old.max, more.bounds.max)}};
}

KeySummary key_summary_of_parts(RowBuffers parts, uint32_t channel) {
    KeySummary summary = {0};
    FOR_EACH (part, parts)
        key_summary_add(&summary, key_summary_of(&part->columns[channel]));
    return summary;
}

KeyFilter key_filter_plan(KeySummary keys) {
    uint64_t rows = keys.count;
    KeyFilter filter = {.has_bounds = !keys.lacks_bounds,
                        .has_null = keys.has_null,
                        .bounds = rows ? keys.bounds : (Bounds){INT64_MAX, INT64_MIN}};
    uint64_t distance = (uint64_t)filter.bounds.max - (uint64_t)filter.bounds.min;
    filter.is_empty = rows == 0;
    filter.is_exact =
        filter.has_bounds && distance < MIN(INT32_MAX, MAX(rows * DENSE_BITS_PER_KEY,
                                                           MIN(CACHED_BITS, rows * SPARSE_BITS_PER_KEY)));
    filter.span = distance + 1;
    filter.word_count = filter.is_exact ? filter.span / 64 + 1
                                        : next_power_of_two(MAX(rows / BLOOM_KEYS_PER_WORD, MIN(rows, 1024)));
    return filter;
}

static void list_few(KeyFilter *filter, RowBuffers parts, uint32_t channel, Arena *arena) {
    FOR_EACH (part, parts) {
        const Vector *keys = &part->columns[channel];
        for (uint32_t row = 0; row < part->row_count; row++)
            if (!vector_is_null(keys, row))
                LIST_PUSH(arena, &filter->few, value_copy(arena, keys->type, vector_get(keys, row)));
    }
}

static void release_filter(void *filter) { block_free(&((KeyFilter *)filter)->block); }

KeyFilter *key_filter_create(Arena *arena, KeySummary keys, RowBuffers parts, uint32_t channel, Error *err) {
    KeyFilter *filter = ARENA_NEW(arena, KeyFilter);
    *filter = key_filter_plan(keys);
    arena_defer(arena, release_filter, filter);
    TRY(block_reserve_zeroed(&filter->block, arena_budget(arena), filter->word_count * sizeof(uint64_t),
                             err));
    filter->words = filter->block.data;
    if (keys.count <= MOST_LISTED_KEYS)
        list_few(filter, parts, channel, arena);
    return filter;
}

KERNEL static void find_bits(uint32_t *restrict bits, const Vector *keys, int64_t min, uint32_t span) {
    size_t count = keys->count;
    if (keys->layout == LAYOUT_I32 && min >= INT32_MIN && min <= (int64_t)INT32_MAX - span) {
        const int32_t *values = keys->values;
        for (size_t i = 0; i < count; i++)
            bits[i] = MIN((uint32_t)values[i] - (uint32_t)min, span);
    } else if (keys->layout == LAYOUT_I64) {
        const int64_t *values = keys->values;
        for (size_t i = 0; i < count; i++)
            bits[i] = (uint32_t)MIN((uint64_t)values[i] - (uint64_t)min, span);
    } else {
        for (size_t i = 0; i < count; i++)
            bits[i] = (uint32_t)MIN((uint128)(load_integer(keys->layout, keys->values, i) - min), span);
    }
    const uint8_t *nulls = keys->nulls;
    for (size_t i = 0; nulls && i < count; i++)
        bits[i] = nulls[i] ? span : bits[i];
}

uint32_t *key_filter_bits(const KeyFilter *filter, const Vector *keys, Arena *scratch) {
    uint32_t *bits = ARENA_RAW(scratch, uint32_t, keys->count);
    find_bits(bits, vector_flatten(scratch, keys), filter->bounds.min, (uint32_t)filter->span);
    return bits;
}

// The low half of the hash picks the word, and the high half four bits in it.
static ALWAYS_INLINE uint64_t bloom_bits(uint64_t hash) {
    return 1ull << (hash >> 32 & 63) | 1ull << (hash >> 38 & 63) | 1ull << (hash >> 44 & 63) |
           1ull << (hash >> 50 & 63);
}

static ALWAYS_INLINE void set_bits(uint64_t *word, uint64_t bits) {
    if ((__atomic_load_n(word, __ATOMIC_RELAXED) & bits) != bits)
        __atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
}

void key_filter_add(KeyFilter *filter, const Vector *keys, Arena *scratch) {
    enum { AHEAD = 16 }; // an atomic write waits for its line
    uint32_t count = keys->count;
    if (!filter->is_exact) {
        const uint64_t *hashes = vectors_hash(scratch, &keys, 1, count), mask = filter->word_count - 1;
        for (uint32_t i = 0; i < count; i++) {
            __builtin_prefetch(&filter->words[hashes[MIN(i + AHEAD, count - 1)] & mask], 1);
            set_bits(&filter->words[hashes[i] & mask], bloom_bits(hashes[i]));
        }
        return;
    }
    const uint32_t *bits = key_filter_bits(filter, keys, scratch);
    uint64_t pending = 0; // keys often come in order, and then one write serves many
    for (uint32_t i = 0; i < count; i++) {
        pending |= (uint64_t)(bits[i] != filter->span) << bits[i] % 64;
        if (i + 1 == count || bits[i + 1] / 64 != bits[i] / 64) {
            __builtin_prefetch(&filter->words[bits[MIN(i + AHEAD, count - 1)] / 64], 1);
            set_bits(&filter->words[bits[i] / 64], pending);
            pending = 0;
        }
    }
}

KERNEL static void test_bitmap(uint8_t *restrict flags, const uint64_t *words, const uint32_t *bits,
                               size_t count) {
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        flags[i] = words[bits[i] / 64] >> bits[i] % 64 & 1;
}

KERNEL static void test_bloom(uint8_t *restrict flags, const uint64_t *words, uint64_t mask,
                              const uint64_t *hashes, size_t count) {
    for (size_t i = 0; i < count; i++)
        flags[i] = (bloom_bits(hashes[i]) & ~words[hashes[i] & mask]) == 0;
}

const uint8_t *key_filter_test_bits(const KeyFilter *filter, const uint32_t *bits, uint32_t count,
                                    Arena *scratch) {
    uint8_t *flags = arena_alloc_raw(scratch, count);
    test_bitmap(flags, filter->words, bits, count);
    return flags;
}

const uint8_t *key_filter_test(const KeyFilter *filter, const Vector *keys, Arena *scratch) {
    uint8_t *restrict flags = arena_alloc_raw(scratch, keys->count);
    if (filter->is_exact)
        test_bitmap(flags, filter->words, key_filter_bits(filter, keys, scratch), keys->count);
    else
        test_bloom(flags, filter->words, filter->word_count - 1, vectors_hash(scratch, &keys, 1, keys->count),
                   keys->count);
    const uint8_t *nulls = filter->has_null ? vector_flatten(scratch, keys)->nulls : NULL;
    for (size_t i = 0, count = keys->count; nulls && i < count; i++)
        flags[i] |= nulls[i];
    return flags;
}

bool key_filter_may_match(const KeyFilter *filter, const Type *type, const ValueRange *range) {
    enum { MOST_WORDS_SEARCHED = 1 << 14 };
    if (filter->has_null && range->may_have_null)
        return true;
    if (filter->is_empty || !range->may_have_value)
        return false;
    FOR_EACH (key, filter->few)
        if (range_may_have(range, type, key))
            return true;
    if (filter->few.count || !filter->has_bounds || !range->has_range || !layout_is_integer(type->layout))
        return filter->few.count == 0;
    int128 first = MAX(range->min.integer, filter->bounds.min) - filter->bounds.min,
           last = MIN(range->max.integer, filter->bounds.max) - filter->bounds.min;
    if (first > last || !filter->is_exact || (last - first) / 64 > MOST_WORDS_SEARCHED)
        return first <= last;
    for (uint64_t word = (uint64_t)first / 64; word <= (uint64_t)last / 64; word++)
        if (filter->words[word])
            return true;
    return false;
}

// Appends the keys of an exact filter. False if they are too many for a statement.
static bool list_exact_keys(const KeyFilter *filter, const Type *type, Arena *arena, ExprList *list) {
    enum { MOST_KEYS = 1000 };
    for (uint64_t i = 0; i < filter->word_count; i++) {
        for (uint64_t word = filter->words[i]; word; word &= word - 1) {
            TRY(list->count <= MOST_KEYS);
            LIST_PUSH(arena, list,
                      expr_integer(arena, type, filter->bounds.min + (int128)i * 64 + __builtin_ctzll(word)));
        }
    }
    return true;
}

const Expr *key_filter_condition(const KeyFilter *filter, const Expr *column, Arena *arena) {
    const Type *type = column->type;
    bool has_range = filter->has_bounds && layout_is_integer(type->layout) && !filter->is_empty;
    ExprList list = EXPRS(arena, column);
    FOR_EACH (key, filter->few)
        LIST_PUSH(arena, &list, expr_constant(arena, type, key));
    const Expr *condition;
    if (filter->few.count || (has_range && filter->is_exact && list_exact_keys(filter, type, arena, &list)))
        condition = list.count > 1
                        ? expr_make(arena, (Expr){.kind = EXPR_IN, .type = &type_boolean, .args = list})
                        : expr_boolean(arena, false);
    else if (has_range)
        condition = expr_and(
            arena,
            EXPRS(arena,
                  expr_compare(arena, COMPARE_GE, column, expr_integer(arena, type, filter->bounds.min)),
                  expr_compare(arena, COMPARE_LE, column, expr_integer(arena, type, filter->bounds.max))));
    else
        return NULL;
    return filter->has_null ? expr_or(arena, EXPRS(arena, condition, expr_is_null(arena, column)))
                            : condition;
}
