// function/sketches/distinct.c: approx_distinct, and the functions and casts of HyperLogLog.
#include "function/aggregates/cell.h"
#include "function/sketches/hyperloglog.h"
#include "vector/compare.h"

#include <xxhash.h>

// Standard errors of 2.3% and 1.6%, as in Trino.
enum { DISTINCT_BITS = 11, SET_BITS = 12 };

static bool set_size(Accumulator *accumulator, HyperLogLog *sketch, double error) {
    if (!(error >= 0.0040625 && error <= 0.26))
        return fail_input(accumulator, "The standard error must be between 0.0040625 and 0.26, not %g",
                          error);
    uint32_t bits = bit_width((uint64_t)ceil(1.0816 / (error * error)) - 1);
    sketch->index_bits = (uint8_t)MIN(MAX(bits, HYPERLOGLOG_FEWEST_BITS), HYPERLOGLOG_MOST_BITS);
    return true;
}

// A sketch gets its size from its first row's `errors`, if there are any, and else from `index_bits`.
static bool add_hashes(Accumulator *accumulator, const uint32_t *groups, const uint64_t *hashes,
                       const uint8_t *nulls, uint32_t count, const double *errors, uint8_t index_bits) {
    HyperLogLog *sketches = accumulator->states;
    uint32_t prefetch_end = accumulator->group_count > FEW_GROUPS ? count : 0;
    for (uint32_t row = 0; row < count; row++) {
        if (row + 3 * PREFETCH_ROWS < prefetch_end) {
            __builtin_prefetch(&sketches[groups[row + 3 * PREFETCH_ROWS]]);
            hyperloglog_prefetch(&sketches[groups[row + PREFETCH_ROWS]], hashes[row + PREFETCH_ROWS]);
        }
        if (nulls && nulls[row])
            continue;
        HyperLogLog *sketch = &sketches[groups[row]];
        if (UNLIKELY(!sketch->index_bits)) {
            sketch->index_bits = index_bits;
            TRY(!errors || set_size(accumulator, sketch, errors[row]));
        }
        TRY(hyperloglog_add(accumulator, sketch, hashes[row]));
    }
    return true;
}

static bool add_distinct(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                         uint32_t count) {
    uint32_t width = accumulator->aggregate->argument_count;
    const Vector *keys = vector_key_form(accumulator->scratch, inputs[0], accumulator->err);
    TRY(keys);
    bool has_error = width == 2 && keys->type->kind != TYPE_BOOLEAN; // two values need no precision
    return add_hashes(accumulator, groups, vectors_hash(accumulator->scratch, &keys, 1, count),
                      vectors_any_null(accumulator->scratch, inputs, width, count), count,
                      has_error ? inputs[1]->values : NULL, DISTINCT_BITS);
}

// These sketches may be stored, so they do not use the engine's own hashes, which are free to change.
static bool add_to_set(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                       uint32_t count) {
    const Vector values = *inputs[0];
    uint64_t *hashes = ARENA_RAW(accumulator->scratch, uint64_t, count);
    for (uint32_t row = 0; row < count; row++) {
        Cell cell = cell_load(values.layout, values.values, row);
        if (values.layout == LAYOUT_F64)
            cell.number = isnan(cell.number) ? NAN : cell.number + 0.0;
        Text bytes = values.layout == LAYOUT_STR ? cell_value(values.type, &cell).text
                                                 : (Text){(const char *)&cell, sizeof(uint64_t)};
        hashes[row] = XXH3_64bits(bytes.data, bytes.size);
    }
    return add_hashes(accumulator, groups, hashes, values.nulls, count, NULL, SET_BITS);
}

MERGE_ROWS(hyperloglog_merge)

static bool intermediate(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    return extract_each(accumulator, first, count, &type_hyperloglog, hyperloglog_bytes, out);
}

static bool estimate(Accumulator *accumulator UNUSED, void *state, Value *out) {
    *out = (Value){.integer = hyperloglog_estimate(state)};
    return true;
}
FINISH_EACH(estimate)

#define OPS(add, finish) \
    { sizeof(HyperLogLog), add, hyperloglog_merge_rows, intermediate, finish }
static const AggregateOps distinct_ops = OPS(add_distinct, estimate_each),
                          set_ops = OPS(add_to_set, intermediate),
                          merge_ops = OPS(hyperloglog_merge_rows, intermediate);

static bool bind(Binding *binding UNUSED, Aggregate *aggregate) {
    push_intermediate(aggregate, &type_hyperloglog);
    return true;
}

const AggregateDef hyperloglog_aggregates[] = {
    {"approx_distinct(T:comparable) -> bigint", &distinct_ops, bind,
     "Estimates the number of distinct values, with a standard error of 2.3% or the one given."},
    {"approx_distinct(T:comparable, double) -> bigint", &distinct_ops, bind},
    {"approx_distinct(boolean) -> bigint", &distinct_ops, bind},
    {"approx_distinct(boolean, double) -> bigint", &distinct_ops, bind},
    {"approx_distinct(unknown) -> bigint", &distinct_ops, bind},
    {"approx_distinct(unknown, double) -> bigint", &distinct_ops, bind},
    {"approx_set(bigint) -> hyperloglog", &set_ops, bind,
     "A HyperLogLog sketch of the values, from which cardinality() estimates how many are distinct."},
    {"approx_set(double) -> hyperloglog", &set_ops, bind},
    {"approx_set(varchar(x)) -> hyperloglog", &set_ops, bind},
    {"merge(hyperloglog) -> hyperloglog", &merge_ops, bind, "One sketch of all that the sketches have seen."},
    {0},
};

static bool cardinality(Call *call, int64_t *out, Text bytes) {
    Accumulator reader = sketch_reader(call);
    HyperLogLog sketch = {0};
    TRY(hyperloglog_merge(&reader, &sketch, bytes));
    *out = hyperloglog_estimate(&sketch);
    return true;
}
SCALAR_LOOP_1(cardinality, i64, text)

static bool empty_set(Call *call UNUSED, StrWriter *out) {
    return writer_append(out, (Text){(const char[]){TAG_SPARSE_HYPERLOGLOG, SET_BITS}, 2});
}
SCALAR_LOOP_0(empty_set, text)

const ScalarDef hyperloglog_functions[] = {
    {"cardinality(hyperloglog) -> bigint", cardinality_loop},
    {"empty_approx_set() -> hyperloglog", empty_set_loop, .about = "A HyperLogLog sketch of no values."},
    {0},
};

static bool from_bytes(Call *call, StrWriter *out, Text bytes) {
    return sketch_from_bytes(call, out, bytes, hyperloglog_merge, &(HyperLogLog){0});
}
SCALAR_LOOP_1(from_bytes, text, text)

static bool to_dense(Call *call, StrWriter *out, Text bytes) {
    Accumulator reader = sketch_reader(call);
    HyperLogLog sketch = {0};
    Value dense = {0};
    return hyperloglog_merge(&reader, &sketch, bytes) && hyperloglog_make_dense(&reader, &sketch) &&
           hyperloglog_bytes(&reader, &sketch, &dense) && writer_append(out, dense.text);
}
SCALAR_LOOP_1(to_dense, text, text)

const CastDef hyperloglog_casts[] = {
    {KIND(HYPERLOGLOG), KIND(VARBINARY), share_values_loop, OWN_VALUES},
    {KIND(VARBINARY), KIND(HYPERLOGLOG), from_bytes_loop, CAN_FAIL},
    {KIND(HYPERLOGLOG), KIND(P4HYPERLOGLOG), to_dense_loop},
    {KIND(P4HYPERLOGLOG), KIND(HYPERLOGLOG), share_values_loop, OWN_VALUES},
    {0},
};
