// function/aggregates/frequent.c: approx_most_frequent, by the Space-Saving method of Metwally, Agrawal and
// El Abbadi, in batches. When a table has twice the capacity, the rarer half goes, and later keys start from
// the greatest count that went. Until then counts are exact. Intermediates: the arguments, with a map of
// counts in place of the value.
#include "function/aggregates/entry_table.h"
#include "function/registry.h"
#include "vector/sort.h"

enum { BUCKETS, VALUE, CAPACITY }; // the arguments
enum { FEWEST_KEPT = 32 };

typedef struct Frequent {
    EntryTable table;
    int64_t buckets, capacity, floor;
    Arena *keys, *spare_keys; // for long keys once some have gone, so that their memory goes too
} Frequent;

// The entries, the most frequent first.
static Entry *ranked_entries(Accumulator *accumulator, const EntryTable *table) {
    Vector *counts = vector_new(accumulator->scratch, &type_bigint, LAYOUT_I64, table->count);
    for (uint32_t i = 0; i < table->count; i++)
        ((int64_t *)counts->values)[i] = (int64_t)table->entries[i].value.integer;
    const uint32_t *order = vectors_sort(accumulator->scratch, counts, &(SortOrder){.descending = true}, 1,
                                         table->count, accumulator->err);
    Entry *ranked = arena_try_alloc(accumulator->scratch, table->count * sizeof *ranked, accumulator->err);
    TRY(order && ranked);
    for (uint32_t i = 0; i < table->count; i++)
        ranked[i] = table->entries[order[i]];
    return ranked;
}

static bool retain_key(Accumulator *accumulator, const Frequent *state, Entry *entry) {
    Str key = entry->key.string;
    TRY(strings_retain(state->keys ? state->keys : accumulator->heap, &key, 1, accumulator->err));
    entry->key.string = key;
    return true;
}

static bool drop_rarer_half(Accumulator *accumulator, Frequent *state, bool has_strings) {
    EntryTable *table = &state->table;
    const Entry *ranked = ranked_entries(accumulator, table);
    TRY(ranked);
    table->count /= 2;
    state->floor = (int64_t)ranked[table->count].value.integer;
    memcpy(table->entries, ranked, table->count * sizeof *ranked);
    entry_table_reindex(table);
    if (!has_strings)
        return true;
    Arena *old = state->keys;
    state->keys = state->spare_keys ? state->spare_keys : arena_child(accumulator->heap);
    state->spare_keys = old;
    arena_reset(state->keys);
    for (uint32_t i = 0; i < table->count; i++)
        TRY(retain_key(accumulator, state, &table->entries[i]));
    return true;
}

static bool configure(Accumulator *accumulator, Frequent *state, const Vector *const *inputs, uint32_t row) {
    state->buckets = (int64_t)vector_get(inputs[BUCKETS], row).integer;
    state->capacity = (int64_t)vector_get(inputs[CAPACITY], row).integer;
    return (state->buckets > 1 && state->capacity > 0) ||
           fail_with(accumulator->err, ERR_INVALID_FUNCTION_ARGUMENT,
                     "approx_most_frequent needs at least 2 buckets and a capacity of at least 1");
}

// Without `weights` each row counts once.
static bool add_weighted(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                         const int64_t *weights) {
    const Vector keys = *inputs[VALUE];
    const uint8_t *nulls = vectors_any_null(accumulator->scratch, inputs, 3, keys.count);
    const uint64_t *hashes = entry_hashes(accumulator, &keys);
    TRY(hashes);
    bool has_strings = keys.layout == LAYOUT_STR;
    for (uint32_t row = 0; row < keys.count; row++) {
        if (nulls && nulls[row])
            continue;
        Frequent *state = (Frequent *)accumulator->states + groups[row];
        TRY(state->buckets || configure(accumulator, state, inputs, row));
        bool is_new;
        Entry *entry = entry_find(accumulator, &state->table, &keys, row, (uint32_t)hashes[row], &is_new);
        TRY(entry);
        entry->value.integer += (is_new ? state->floor : 0) + (weights ? weights[row] : 1);
        TRY(!is_new || !has_strings || retain_key(accumulator, state, entry));
        if (is_new && state->table.count / 2 >= MAX(state->capacity, FEWEST_KEPT))
            TRY(drop_rarer_half(accumulator, state, has_strings));
    }
    return true;
}

static bool add(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                uint32_t count UNUSED) {
    return add_weighted(accumulator, groups, inputs, NULL);
}

static bool merge(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                  uint32_t count UNUSED) {
    Arena *scratch = accumulator->scratch;
    Rows owners;
    const Vector *keys = elements_of(accumulator, inputs[VALUE], 0, &owners),
                 *counts = elements_of(accumulator, inputs[VALUE], 1, NULL);
    TRY(keys && counts);
    const Vector *rows[] = {vector_gather(scratch, inputs[BUCKETS], owners), keys,
                            vector_gather(scratch, inputs[CAPACITY], owners)};
    return add_weighted(accumulator, rows_compose(scratch, (Rows){groups, 0}, owners).index, rows,
                        counts->values);
}

static bool pack(Accumulator *accumulator, const Entry *entries, uint32_t count, Value *out) {
    out->is_null = count == 0;
    return entries && entries_pack(accumulator, accumulator->aggregate->result, entries, count,
                                   &(ValueRoom){0}, &out->text);
}

static bool all_counts(Accumulator *accumulator, void *state, Value *out) {
    const EntryTable *table = &((const Frequent *)state)->table;
    return !table->count || pack(accumulator, table->entries, table->count, out);
}

static bool top_counts(Accumulator *accumulator, void *state, Value *out) {
    const Frequent *frequent = state;
    int64_t count = MIN(frequent->table.count, MIN(frequent->buckets, frequent->capacity));
    return !count || pack(accumulator, ranked_entries(accumulator, &frequent->table), (uint32_t)count, out);
}
FINISH_EACH(top_counts)

static bool buckets_of(Accumulator *accumulator UNUSED, void *state, Value *out) {
    *out = (Value){.integer = ((const Frequent *)state)->buckets};
    return true;
}

static bool capacity_of(Accumulator *accumulator UNUSED, void *state, Value *out) {
    *out = (Value){.integer = ((const Frequent *)state)->capacity};
    return true;
}

static bool intermediate(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    return extract_each(accumulator, first, count, &type_bigint, buckets_of, out + BUCKETS) &&
           extract_each(accumulator, first, count, accumulator->aggregate->result, all_counts, out + VALUE) &&
           extract_each(accumulator, first, count, &type_bigint, capacity_of, out + CAPACITY);
}

static const AggregateOps ops = {sizeof(Frequent), add, merge, intermediate, top_counts_each};

static bool bind(Binding *binding UNUSED, Aggregate *aggregate) {
    push_intermediate(aggregate, &type_bigint);
    push_intermediate(aggregate, aggregate->result);
    push_intermediate(aggregate, &type_bigint);
    return true;
}

const AggregateDef frequent_aggregates[] = {
    {"approx_most_frequent(bigint, bigint, bigint) -> map(bigint, bigint)", &ops, bind,
     "Estimates the n most frequent values and their counts, from (n, value, how many values to track)."},
    {"approx_most_frequent(bigint, varchar, bigint) -> map(varchar, bigint)", &ops, bind},
    {0},
};
