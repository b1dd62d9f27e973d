// function/aggregates/keyed.c: aggregates that keep each key once: histogram, map_agg, set_agg, and the
// unions of maps and arrays, which are also how those merge. Intermediate: the result.
#include "function/aggregates/entry_table.h"
#include "function/registry.h"
#include "type/decimal.h"

// What a row does to its key's entry. Only sets keep a null key.
typedef enum Effect { KEEP_KEY, KEEP_FIRST, COUNT, SUM } Effect;

static ALWAYS_INLINE bool retain(Accumulator *accumulator, Layout layout, Cell *cell) {
    if (layout != LAYOUT_STR || cell->string.size <= STR_INLINE_BYTES)
        return true;
    Str string = cell->string;
    TRY(strings_retain(accumulator->heap, &string, 1, accumulator->err));
    cell->string = string;
    return true;
}

// A null counts as zero.
static ALWAYS_INLINE bool add_to_sum(Accumulator *accumulator, Cell *sum, const Vector *values,
                                     uint32_t row) {
    if (values->nulls && values->nulls[row])
        return true;
    Cell value = cell_load(values->layout, values->values, row);
    if (!layout_is_integer(values->layout)) {
        sum->number += value.number;
        return true;
    }
    int128 total;
    if (__builtin_add_overflow(sum->integer, value.integer, &total) || total > type_max_value(values->type) ||
        total < type_min_value(values->type))
        return fail_with(accumulator->err, ERR_NUMERIC_VALUE_OUT_OF_RANGE, "A sum of %s does not fit %s",
                         accumulator->aggregate->name, values->type->name);
    sum->integer = total;
    return true;
}

// For rows ahead, from the farthest: the table, its slot, and the entry that this leads to.
static ALWAYS_INLINE void prefetch_entries(const EntryTable *tables, const uint32_t *groups,
                                           const uint64_t *hashes) {
    enum { NEAR = PREFETCH_ROWS, MIDDLE = 2 * PREFETCH_ROWS, FAR = 3 * PREFETCH_ROWS };
    const EntryTable *near = &tables[groups[NEAR]], *middle = &tables[groups[MIDDLE]];
    __builtin_prefetch(&tables[groups[FAR]]);
    if (middle->capacity)
        __builtin_prefetch(&entry_slots(middle)[hashes[MIDDLE] & entry_mask(middle)]);
    if (near->capacity) {
        uint32_t slot = entry_slots(near)[hashes[NEAR] & entry_mask(near)];
        const Entry *entry = &near->entries[slot ? slot - 1 : near->count];
        __builtin_prefetch(entry);
        __builtin_prefetch(&entry->hash);
    }
}

static ALWAYS_INLINE bool add_rows(Effect effect, Accumulator *accumulator, const uint32_t *groups,
                                   const Vector *key_vector, const Vector *values) {
    const Vector keys = *key_vector;
    const uint64_t *hashes = entry_hashes(accumulator, key_vector);
    TRY(hashes);
    EntryTable *tables = accumulator->states;
    uint32_t prefetch_end = accumulator->group_count > CACHED_GROUPS ? keys.count : 0;
    for (uint32_t row = 0; row < keys.count; row++) {
        if (row + 3 * PREFETCH_ROWS < prefetch_end)
            prefetch_entries(tables, groups + row, hashes + row);
        if (effect != KEEP_KEY && keys.nulls && keys.nulls[row])
            continue;
        bool is_new;
        Entry *entry =
            entry_find(accumulator, &tables[groups[row]], &keys, row, (uint32_t)hashes[row], &is_new);
        TRY(entry && (!is_new || retain(accumulator, keys.layout, &entry->key)));
        if (effect == COUNT) {
            entry->value.integer++;
        } else if (effect == SUM) {
            TRY(add_to_sum(accumulator, &entry->value, values, row));
        } else if (effect == KEEP_FIRST && is_new && !(entry->value_is_null = vector_is_null(values, row))) {
            entry->value = cell_load(values->layout, values->values, row);
            TRY(retain(accumulator, values->layout, &entry->value));
        }
    }
    return true;
}

static ALWAYS_INLINE bool add_nested(Effect effect, Accumulator *accumulator, const uint32_t *groups,
                                     const Vector *nested) {
    Rows owners;
    const Vector *keys = elements_of(accumulator, nested, 0, &owners), *values = NULL;
    TRY(keys && (effect == KEEP_KEY || (values = elements_of(accumulator, nested, 1, NULL))));
    return add_rows(effect, accumulator, rows_compose(accumulator->scratch, (Rows){groups, 0}, owners).index,
                    keys, values);
}

#define DEFINE_ADD(name, ...)                                                                       \
    static bool name(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs, \
                     uint32_t count UNUSED) {                                                       \
        return __VA_ARGS__;                                                                         \
    }
DEFINE_ADD(add_keys, add_rows(KEEP_KEY, accumulator, groups, inputs[0], NULL))
DEFINE_ADD(add_pairs, add_rows(KEEP_FIRST, accumulator, groups, inputs[0], inputs[1]))
DEFINE_ADD(count_keys, add_rows(COUNT, accumulator, groups, inputs[0], NULL))
DEFINE_ADD(add_maps, add_nested(KEEP_FIRST, accumulator, groups, inputs[0]))
DEFINE_ADD(sum_maps, add_nested(SUM, accumulator, groups, inputs[0]))

// The union of empty arrays is an empty array, so a group that has seen one has room.
static bool add_arrays(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                       uint32_t count) {
    for (uint32_t row = 0; row < count; row++) {
        EntryTable *table = (EntryTable *)accumulator->states + groups[row];
        TRY(vector_is_null(inputs[0], row) || table->capacity || entry_table_grow(accumulator, table));
    }
    return add_nested(KEEP_KEY, accumulator, groups, inputs[0]);
}

static bool extract(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    const Type *type = accumulator->aggregate->result;
    const EntryTable *tables = state_of(accumulator, first);
    ValueRoom room = {0};
    *out = vector_new(accumulator->scratch, type, LAYOUT_STR, count);
    for (uint32_t i = 0; i < count; i++) {
        const EntryTable *soon = &tables[MIN(i + PREFETCH_ROWS, count - 1)];
        for (uint32_t at = 0; at < MIN(soon->count, PREFETCH_ROWS); at++)
            __builtin_prefetch(&soon->entries[at]);
        Value packed = {.is_null = !tables[i].capacity};
        TRY(entries_pack(accumulator, type, tables[i].entries, tables[i].count, &room, &packed.text));
        vector_set(accumulator->scratch, *out, i, packed);
    }
    return true;
}

#define OPS(add, merge) (&(const AggregateOps){sizeof(EntryTable), add, merge, extract, extract})

static bool bind(Binding *binding UNUSED, Aggregate *aggregate) {
    push_intermediate(aggregate, aggregate->result);
    aggregate->heeds_order = true;
    return true;
}

static bool bind_sums(Binding *binding, Aggregate *aggregate) {
    const Type *map = aggregate->result, *value = type_field(map, 1);
    if (!type_is_numeric(value) && value->kind != TYPE_UNKNOWN)
        return fail_with(binding->err, ERR_FUNCTION_NOT_FOUND,
                         "Unexpected parameters (%s) for function map_union_sum. Expected: a map of numbers",
                         map->name);
    if (value->kind == TYPE_DECIMAL || value->kind == TYPE_UNKNOWN)
        aggregate->result = binding->arguments[0] = type_map(
            binding->arena, type_field(map, 0),
            value->kind == TYPE_UNKNOWN ? &type_bigint
                                        : type_decimal(binding->arena, DECIMAL_MAX_PRECISION, value->scale));
    return bind(binding, aggregate);
}

const AggregateDef keyed_aggregates[] = {
    {"histogram(T:comparable) -> map(T, bigint)", OPS(count_keys, sum_maps), bind,
     "A map from each value to how often it occurs."},
    {"map_agg(K:comparable, V) -> map(K, V)", OPS(add_pairs, add_maps), bind,
     "A map of the keys and values. A key that repeats keeps its first value."},
    {"map_union(map(K, V)) -> map(K, V)", OPS(add_maps, add_maps), bind,
     "A map with the entries of all the maps. A key that repeats keeps its first value."},
    {"map_union_sum(map(K, V)) -> map(K, V)", OPS(sum_maps, sum_maps), bind_sums,
     "A map from each key of the maps to the sum of its values, where null counts as zero."},
    {"set_agg(T:comparable) -> array(T)", OPS(add_keys, add_arrays), bind,
     "An array of the distinct values, null included."},
    {"set_union(array(T:comparable)) -> array(T)", OPS(add_arrays, add_arrays), bind,
     "An array of the distinct elements of all the arrays."},
    {0},
};
