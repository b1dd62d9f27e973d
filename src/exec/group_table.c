// exec/group_table.c: finding each row's group. Runs of equal keys are looked up once. Keys that are
// dictionary codes or integers in a small range index an array of groups; the hash table takes the rest.
#include "exec/group_table.h"

#include "base/cpu.h"
#include "expr/evaluator.h"
#include "vector/select.h"

enum { MOST_CODES = 1 << 22, SMALL_DICTIONARY = 4096, CODES_CLEARED_PER_ROW = 16, RUNS_REST_PAGES = 31 };

// How one key becomes a digit of the combined code: its dictionary code, or its distance from `base`.
typedef struct Digit {
    uint64_t dictionary_id; // or zero
    int64_t base;
    uint64_t size; // with room for null, which is the last
} Digit;

typedef struct CodeCache {
    Digit *digits, *wanted;
    Block *groups; // by combined code: the group plus one, or zero
    bool is_valid;
    uint64_t credit; // rows seen, which pay for clearing the array
} CodeCache;

GroupTable *group_table_create(Arena *arena, const Environment *environment, TypeList key_types,
                               ExprList aggregates) {
    GroupTable *table = ARENA_NEW(arena, GroupTable);
    *table = (GroupTable){.arena = arena,
                          .keys = key_table_create(arena, key_types),
                          .key_count = key_types.count,
                          .states = ARENA_ARRAY(arena, Block *, aggregates.count),
                          .cache = ARENA_NEW(arena, CodeCache)};
    *table->cache = (CodeCache){.digits = ARENA_ARRAY(arena, Digit, key_types.count),
                                .wanted = ARENA_ARRAY(arena, Digit, key_types.count),
                                .groups = arena_block(arena)};
    Arena *heap = arena_child(arena);
    FOR_EACH (aggregate, aggregates) {
        LIST_PUSH(arena, &table->accumulators,
                  (Accumulator){.aggregate = aggregate->aggregate.function,
                                .heap = heap,
                                .lambdas = evaluator_lambdas(
                                    arena, environment, aggregate_lambdas(aggregate->aggregate.function))});
        table->states[aggregate_at] = arena_block(arena);
    }
    return table;
}

void group_table_clear(GroupTable *table, bool shrink) {
    if (shrink) {
        key_table_shrink(table->keys);
        block_free(table->cache->groups);
        for (uint32_t i = 0; i < table->accumulators.count; i++)
            block_free(table->states[i]);
    }
    key_table_clear(table->keys);
    if (table->accumulators.count)
        arena_reset(table->accumulators.items[0].heap);
    table->group_count = 0;
    table->lookups = 0;
    table->cache->is_valid = false;
}

size_t group_table_size_bytes(const GroupTable *table) {
    size_t size_bytes = row_buffer_size_bytes(table->keys->keys) + table->keys->slots.size_bytes;
    FOR_EACH (accumulator, table->accumulators)
        size_bytes += table->states[accumulator_at]->size_bytes +
                      (accumulator_at ? 0 : arena_size_bytes(accumulator.heap));
    return size_bytes;
}

Accumulator *group_table_accumulator(GroupTable *table, uint32_t index, Arena *scratch, Error *err) {
    Accumulator *accumulator = &table->accumulators.items[index];
    accumulator->states = table->states[index]->data;
    accumulator->group_count = table->group_count;
    accumulator->scratch = scratch;
    accumulator->err = err;
    return accumulator;
}

static bool grow_states(GroupTable *table, uint32_t group_count, Error *err) {
    for (uint32_t i = 0; i < table->accumulators.count && group_count > table->group_count; i++) {
        size_t state_bytes = table->accumulators.items[i].aggregate->ops->state_bytes;
        TRY(block_grow(table->states[i], arena_budget(table->arena), group_count * state_bytes, err));
        memset((char *)table->states[i]->data + table->group_count * state_bytes, 0,
               (group_count - table->group_count) * state_bytes);
    }
    table->group_count = group_count;
    return true;
}

static const Vector *const *gather_keys(const GroupTable *table, const Vector *const *keys, Rows rows,
                                        Arena *scratch) {
    const Vector **gathered = ARENA_RAW(scratch, const Vector *, table->key_count);
    for (uint32_t i = 0; i < table->key_count; i++)
        gathered[i] = vector_gather(scratch, keys[i], rows);
    return gathered;
}

// The digit that would serve `key`: `old` if it still does. False if none can.
static bool choose_digit(const Vector *key, const Digit *old, Digit *digit) {
    bool coded = key->encoding == VECTOR_DICTIONARY, narrow = key->layout <= LAYOUT_I64;
    if (coded && (!narrow || key->dictionary->count <= SMALL_DICTIONARY)) {
        *digit = (Digit){key->dictionary_id, 0, key->dictionary->count};
        return true;
    }
    if (!narrow)
        return false;
    Bounds bounds = vector_bounds(key);
    int128 min = bounds.min, max = bounds.max, old_max = old ? (int128)old->base + old->size - 2 : 0;
    if (old && !old->dictionary_id && min >= old->base && max <= old_max) {
        *digit = *old;
        return true;
    }
    if (old && !old->dictionary_id) {
        min = MIN(min, old->base);
        max = MAX(max, old_max);
    }
    int128 slack = (max - min) / 16;
    min = MAX(min - slack, INT64_MIN);
    *digit = (Digit){0, (int64_t)min, (uint64_t)MIN(max + slack - min + 2, MOST_CODES + 1)};
    return true;
}

// Leaves the cache valid if it can serve these keys.
static bool fit_cache(GroupTable *table, const Vector *const *keys, uint32_t count, Error *err) {
    CodeCache *cache = table->cache;
    uint64_t size = 1;
    cache->credit += count;
    for (uint32_t i = 0; i < table->key_count && size <= MOST_CODES; i++)
        size = choose_digit(keys[i], cache->is_valid ? &cache->digits[i] : NULL, &cache->wanted[i])
                   ? size * cache->wanted[i].size
                   : UINT64_MAX;
    if (size <= MOST_CODES && cache->is_valid &&
        memcmp(cache->digits, cache->wanted, table->key_count * sizeof(Digit)) == 0)
        return true;
    cache->is_valid = size <= MIN(MOST_CODES, cache->credit * CODES_CLEARED_PER_ROW) &&
                      budget_pressure(arena_budget(table->arena), size * sizeof(uint32_t)) < 0.5;
    if (!cache->is_valid)
        return true;
    cache->credit -= size / CODES_CLEARED_PER_ROW;
    memcpy(cache->digits, cache->wanted, table->key_count * sizeof(Digit));
    return block_reserve_zeroed(cache->groups, arena_budget(table->arena), size * sizeof(uint32_t), err);
}

KERNEL static void add_digit(uint32_t *restrict codes, const Digit *digit, const Vector *key) {
    uint32_t size = (uint32_t)digit->size, base = (uint32_t)digit->base;
    size_t count = key->count;
    const uint32_t *values = digit->dictionary_id ? key->codes : key->values;
    const uint8_t *nulls = key->nulls;
    if (nulls)
        for (size_t i = 0; i < count; i++)
            codes[i] = codes[i] * size + (nulls[i] ? size - 1 : values[i] - base);
    else
        for (size_t i = 0; i < count; i++)
            codes[i] = codes[i] * size + values[i] - base;
}

KERNEL static bool look_up_codes(uint32_t *restrict groups, const uint32_t *cached, const uint32_t *codes,
                                 size_t count) {
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        groups[i] = cached[codes[i]] - 1;
    uint32_t highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, groups[i]);
    return highest != KEY_ABSENT;
}

static const uint32_t *find_by_codes(GroupTable *table, const Vector *const *keys, uint32_t count,
                                     Arena *scratch, Error *err) {
    uint32_t *cached = table->cache->groups->data, *codes = ARENA_ARRAY(scratch, uint32_t, count),
             *groups = ARENA_RAW(scratch, uint32_t, count);
    for (uint32_t i = 0; i < table->key_count; i++) {
        const Digit *digit = &table->cache->digits[i]; // distances are small, so the low 32 bits decide
        add_digit(codes, digit,
                  digit->dictionary_id
                      ? keys[i]
                      : vector_to_layout(scratch, vector_flatten(scratch, keys[i]), LAYOUT_I32));
    }
    if (look_up_codes(groups, cached, codes, count))
        return groups;
    uint32_t *missed = ARENA_RAW(scratch, uint32_t, count), missed_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        missed[missed_count] = i;
        missed_count += groups[i] == KEY_ABSENT;
    }
    const uint32_t *found =
        key_table_insert(table->keys, gather_keys(table, keys, (Rows){missed, missed_count}, scratch),
                         missed_count, scratch, err);
    TRY(found);
    for (uint32_t i = 0; i < missed_count; i++)
        cached[codes[missed[i]]] = (groups[missed[i]] = found[i]) + 1;
    return groups;
}

// Numbers the runs of equal keys, and gives the first row of each. NULL, with all rows, if runs are short.
static uint32_t *find_runs(GroupTable *table, const Vector *const *keys, uint32_t count, Rows *heads,
                           Arena *scratch) {
    *heads = rows_all(count);
    if (table->runs_rest || count < 2) {
        table->runs_rest -= table->runs_rest > 0;
        return NULL;
    }
    uint8_t *restrict starts = arena_alloc(scratch, count);
    starts[0] = 1;
    for (uint32_t key = 0; key < table->key_count; key++) {
        const Vector *flat = vector_flatten(scratch, keys[key]);
        const uint8_t *same = vector_compare(scratch, COMPARE_SAME, vector_slice(scratch, flat, 1, count - 1),
                                             vector_slice(scratch, flat, 0, count - 1))
                                  ->values;
        for (size_t i = 1; i < count; i++)
            starts[i] |= same[i - 1] ^ 1;
    }
    Rows found = rows_where(scratch, starts, count, true);
    if (found.count > count * 2 / 3) {
        table->runs_rest = RUNS_REST_PAGES;
        return NULL;
    }
    *heads = found;
    uint32_t *runs = ARENA_RAW(scratch, uint32_t, count);
    for (uint32_t i = 0, run = 0; i < count; i++)
        runs[i] = (run += starts[i]) - 1;
    return runs;
}

const uint32_t *group_table_find(GroupTable *table, const Vector *const *keys, uint32_t count, Arena *scratch,
                                 Error *err) {
    if (table->key_count == 0)
        return grow_states(table, 1, err) ? ARENA_ARRAY(scratch, uint32_t, count) : NULL;
    Rows heads = rows_all(count);
    bool few_groups =
        table->cache->is_valid && table->group_count < PAGE_ROWS; // nothing beats the array then
    const uint32_t *runs = few_groups ? NULL : find_runs(table, keys, count, &heads, scratch);
    keys = gather_keys(table, keys, heads, scratch);
    table->lookups += heads.count;
    TRY(fit_cache(table, keys, heads.count, err));
    const uint32_t *groups = table->cache->is_valid
                                 ? find_by_codes(table, keys, heads.count, scratch, err)
                                 : key_table_insert(table->keys, keys, heads.count, scratch, err);
    TRY(groups && grow_states(table, table->keys->keys->row_count, err));
    return rows_compose(scratch, (Rows){groups, 0}, (Rows){runs, count}).index;
}

const uint32_t *group_table_assign_runs(GroupTable *table, const Vector *const *keys, uint32_t count,
                                        Rows *heads, Arena *scratch, Error *err) {
    group_table_clear(table, false);
    uint32_t *runs = find_runs(table, keys, count, heads, scratch);
    if (!runs) {
        runs = ARENA_RAW(scratch, uint32_t, count);
        for (uint32_t i = 0; i < count; i++)
            runs[i] = i;
    }
    return grow_states(table, heads->count, err) ? runs : NULL;
}
