// exec/group_table.c: finding each row's group. Runs of equal keys are looked up once. Keys in dictionaries
// become small integers. Integers in a small range index an array of groups; the hash table takes the rest.
#include "exec/group_table.h"

#include "base/cpu.h"
#include "exec/code_array.h"
#include "expr/evaluator.h"
#include "vector/select.h"

enum { RUNS_REST_PAGES = 31, SMALL_RANGE = 4096 };

// How one key becomes a digit of the combined code: as its distance from `base`.
typedef struct Digit {
    int64_t base;
    uint64_t size; // with room for null, which is the last
} Digit;

typedef struct CodeCache {
    Digit *digits, *wanted;
    Block *groups; // a code array that has all the groups, while it is valid
    uint32_t size;
    bool is_valid;
    uint64_t credit;
} CodeCache;

GroupTable *group_table_create(Arena *arena, const Environment *environment, TypeList key_types,
                               ExprList aggregates) {
    GroupTable *table = ARENA_NEW(arena, GroupTable);
    *table = (GroupTable){.arena = arena,
                          .key_types = key_types,
                          .numbers = ARENA_ARRAY(arena, KeyNumbers *, key_types.count),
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
        block_free(table->cache->groups);
        for (uint32_t i = 0; i < table->accumulators.count; i++)
            block_free(table->states[i]);
    }
    if (table->keys)
        (shrink ? key_table_shrink : key_table_clear)(table->keys);
    for (uint32_t i = 0; i < table->key_count; i++)
        if (table->numbers[i])
            key_numbers_clear(table->numbers[i], shrink);
    if (table->accumulators.count)
        arena_reset(table->accumulators.items[0].heap);
    table->group_count = 0;
    table->lookups = 0;
    table->cache->is_valid = false;
    table->cache->credit = 0;
}

size_t group_table_size_bytes(const GroupTable *table) {
    size_t size_bytes =
        table->keys ? row_buffer_size_bytes(table->keys->keys) + table->keys->slots.size_bytes : 0;
    for (uint32_t i = 0; i < table->key_count; i++)
        size_bytes += table->numbers[i] ? key_numbers_size_bytes(table->numbers[i]) : 0;
    FOR_EACH (accumulator, table->accumulators)
        size_bytes += table->states[accumulator_at]->size_bytes +
                      (accumulator_at ? 0 : arena_size_bytes(accumulator.heap));
    return size_bytes;
}

bool group_table_is_array(const GroupTable *table) { return table->cache->is_valid; }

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

static uint64_t span_of(Bounds bounds) { return (uint64_t)bounds.max - (uint64_t)bounds.min; }

static void choose_forms(GroupTable *table, const Vector *const *keys) {
    TypeList types = {0};
    FOR_EACH (type, table->key_types) {
        const Vector *key = keys[type_at];
        bool is_sparse = key->encoding == VECTOR_DICTIONARY && key->layout <= LAYOUT_I64 &&
                         key->dictionary->count <= SMALL_RANGE &&
                         span_of(vector_bounds(key)) > 2ull * key->dictionary->count;
        if (is_sparse || (key->encoding != VECTOR_FLAT && key->layout > LAYOUT_I64))
            table->numbers[type_at] =
                key_numbers_create(table->arena, (TypeList){table->key_types.items + type_at, 1, 0});
        LIST_PUSH(table->arena, &types, table->numbers[type_at] ? &type_integer : type);
    }
    table->keys = key_table_create(table->arena, types);
}

// The numbers of a lone key are the groups.
static bool is_numbered(const GroupTable *table) { return table->key_count == 1 && table->numbers[0]; }

Vector *group_table_key(const GroupTable *table, uint32_t key, uint32_t first, uint32_t count,
                        Arena *scratch) {
    const Vector *values = table->numbers[key] ? table->numbers[key]->values->keys->columns : NULL;
    Vector *kept =
        vector_slice(scratch, is_numbered(table) ? values : &table->keys->keys->columns[key], first, count);
    return values && !is_numbered(table) ? vector_gather(scratch, values, (Rows){kept->values, count}) : kept;
}

// The digit for `key` and the groups so far: `old`, if that still serves. One that must grow gets room to
// spare.
static Digit choose_digit(const Vector *key, const Vector *known, const Digit *old) {
    Bounds bounds = vector_bounds(key), more = known->count ? vector_bounds(known) : bounds;
    int128 min = MIN(bounds.min, more.min), max = MAX(bounds.max, more.max);
    if (old && min >= old->base && max <= (int128)old->base + old->size - 2)
        return *old;
    int128 slack = (max - min) / (old ? 4 : 16);
    min = MAX(min - (min ? slack : 0), INT64_MIN);
    return (Digit){(int64_t)min, (uint64_t)MIN(max + slack - min + 2, MOST_CODES + 1)};
}

KERNEL static void add_digit(uint32_t *restrict codes, const Digit *digit, const Vector *key) {
    uint32_t size = (uint32_t)digit->size, base = (uint32_t)digit->base;
    size_t count = key->count;
    const uint32_t *values = key->values;
    const uint8_t *nulls = key->nulls;
    if (nulls)
        for (size_t i = 0; i < count; i++)
            codes[i] = codes[i] * size + (nulls[i] ? size - 1 : values[i] - base);
    else
        for (size_t i = 0; i < count; i++)
            codes[i] = codes[i] * size + values[i] - base;
}

// Distances are small, so the low 32 bits decide.
static uint32_t *codes_of(const GroupTable *table, const Vector *const *keys, uint32_t count,
                          Arena *scratch) {
    uint32_t *codes = ARENA_ARRAY(scratch, uint32_t, count);
    for (uint32_t i = 0; i < table->key_count; i++)
        add_digit(codes, &table->cache->digits[i],
                  vector_to_layout(scratch, vector_flatten(scratch, keys[i]), LAYOUT_I32));
    return codes;
}

static void enter_groups(GroupTable *table, Arena *scratch) {
    uint32_t *array = table->cache->groups->data;
    for (uint32_t group = 0; group < table->group_count; arena_reset(scratch)) {
        const Page *page = row_buffer_page(scratch, table->keys->keys, group, PAGE_ROWS);
        const uint32_t *codes =
            codes_of(table, (const Vector *const *)page->columns, page->row_count, scratch);
        for (uint32_t i = 0; i < page->row_count; i++)
            array[codes[i]] = ++group;
    }
}

// Leaves the cache valid if it can serve these keys.
static bool fit_cache(GroupTable *table, const Vector *const *keys, uint32_t count, Arena *scratch,
                      Error *err) {
    CodeCache *cache = table->cache;
    uint64_t size = 1;
    cache->credit += count;
    for (uint32_t i = 0; i < table->key_count && size <= MOST_CODES; i++) {
        const Vector *known = &table->keys->keys->columns[i];
        if (keys[i]->layout <= LAYOUT_I64 && known->layout <= LAYOUT_I64)
            cache->wanted[i] = choose_digit(keys[i], known, cache->is_valid ? &cache->digits[i] : NULL);
        else
            cache->wanted[i].size = MOST_CODES + 1;
        size *= cache->wanted[i].size;
    }
    if (size <= MOST_CODES && cache->is_valid &&
        memcmp(cache->digits, cache->wanted, table->key_count * sizeof(Digit)) == 0)
        return true;
    Budget *budget = arena_budget(table->arena);
    cache->is_valid =
        cache->credit >= table->group_count / 4 && code_array_pays(size, &cache->credit, budget);
    if (!cache->is_valid)
        return true;
    cache->credit -= MIN(cache->credit, table->group_count / 4);
    cache->size = (uint32_t)size;
    memcpy(cache->digits, cache->wanted, table->key_count * sizeof(Digit));
    TRY(block_reserve_zeroed(cache->groups, budget, size * sizeof(uint32_t), err));
    enter_groups(table, arena_child(scratch));
    return true;
}

static const uint32_t *find_by_codes(GroupTable *table, const Vector *const *keys, uint32_t count,
                                     Arena *scratch, Error *err) {
    uint32_t *array = table->cache->groups->data, *groups = ARENA_RAW(scratch, uint32_t, count);
    const uint32_t *codes = codes_of(table, keys, count, scratch);
    TRY(code_array_find(array, table->cache->size, codes, count, groups) ||
        row_buffer_append(table->keys->keys, keys,
                          code_array_fill(array, codes, count, table->group_count, groups, scratch), scratch,
                          err));
    return groups;
}

// Numbers the runs of equal keys or codes, and gives the first row of each. NULL, with all rows, if runs are
// short.
static uint32_t *find_runs(GroupTable *table, const Vector *const *keys, uint32_t count, Rows *heads,
                           Arena *scratch) {
    *heads = rows_all(count);
    if (table->runs_rest || count < 2) {
        table->runs_rest -= table->runs_rest > 0;
        return NULL;
    }
    uint8_t *restrict starts = arena_alloc(scratch, count);
    starts[0] = 1;
    Rows found = {0};
    for (uint32_t key = 0; key < table->key_count; key++) {
        Vector codes = {
            .type = &type_integer, .layout = LAYOUT_I32, .count = count, .values = (void *)keys[key]->codes};
        const Vector *flat = keys[key]->encoding == VECTOR_DICTIONARY && keys[key]->layout == LAYOUT_STR
                                 ? &codes
                                 : vector_flatten(scratch, keys[key]);
        const uint8_t *same = vector_compare(scratch, COMPARE_SAME, vector_slice(scratch, flat, 1, count - 1),
                                             vector_slice(scratch, flat, 0, count - 1))
                                  ->values;
        for (size_t i = 1; i < count; i++)
            starts[i] |= same[i - 1] ^ 1;
        if ((found = rows_where(scratch, starts, count, true)).count > count * 2 / 3) {
            table->runs_rest = RUNS_REST_PAGES;
            return NULL;
        }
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
    if (!table->keys)
        choose_forms(table, keys);
    Rows heads = rows_all(count);
    bool few_groups = (table->cache->is_valid || is_numbered(table)) &&
                      table->group_count < PAGE_ROWS; // nothing beats the array then
    const uint32_t *runs = few_groups ? NULL : find_runs(table, keys, count, &heads, scratch);
    const Vector **forms = ARENA_RAW(scratch, const Vector *, table->key_count);
    for (uint32_t i = 0; i < table->key_count; i++) {
        forms[i] = vector_gather(scratch, keys[i], heads);
        TRY(!table->numbers[i] || (forms[i] = key_numbers_find(table->numbers[i], forms[i], scratch, err)));
    }
    table->lookups += heads.count;
    TRY(is_numbered(table) || fit_cache(table, forms, heads.count, scratch, err));
    const uint32_t *groups = is_numbered(table) ? forms[0]->values
                             : table->cache->is_valid
                                 ? find_by_codes(table, forms, heads.count, scratch, err)
                                 : key_table_insert(table->keys, forms, heads.count, scratch, err);
    const KeyTable *all = is_numbered(table) ? table->numbers[0]->values : table->keys;
    TRY(groups && grow_states(table, all->keys->row_count, err));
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
