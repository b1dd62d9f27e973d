// function/collections/numbers.c: arithmetic over an array's elements or a map's values.
// A null's slot holds zero, so sums need not look for nulls.
#include "function/collections/workspace.h"
#include "function/collections/writing.h"

#include <math.h>

static ALWAYS_INLINE double double_at(const ArrayView *array, size_t index) {
    return slot_load(LAYOUT_F64, array->slots + index * sizeof(double)).number;
}

static ALWAYS_INLINE int128 sum_integers(Layout layout, const ArrayView *array) {
    int128 sum = 0;
    for (size_t i = 0; i < array->count; i++)
        sum += slot_load(layout, array->slots + i * layout_size(layout)).integer;
    return sum;
}

static bool fail_overflow(Call *call, const Type *type) {
    return fail_with(call->err, ERR_NUMERIC_VALUE_OUT_OF_RANGE, "The sum is out of range for %s", type->name);
}

static bool sum_exactly(Call *call, int64_t *out, ArrayView array) {
    int128 sum = array.type->layout == LAYOUT_I32 ? sum_integers(LAYOUT_I32, &array)
                                                  : sum_integers(LAYOUT_I64, &array);
    *out = (int64_t)sum;
    return *out == sum || fail_overflow(call, &type_bigint);
}
SCALAR_LOOP_1(sum_exactly, i64, array)

// Narrower integers are summed as they are, which spares a cast and cannot overflow.
static bool bind_sum(Binding *binding) {
    const Type *given = binding->given[0];
    if (given->kind == TYPE_ARRAY && type_field(given, 0)->layout == LAYOUT_I32)
        binding->arguments[0] = given;
    else
        binding->flags |= CAN_FAIL;
    return true;
}

static bool sum_doubles(Call *call UNUSED, double *out, ArrayView array) {
    double sum = 0;
    for (size_t i = 0; i < array.count; i++)
        sum += double_at(&array, i);
    *out = sum;
    return true;
}
SCALAR_LOOP_1(sum_doubles, f64, array)

static bool average(Call *call, double *out, ArrayView array) {
    uint32_t count = array.count;
    for (uint32_t i = 0; array.nulls && i < array.count; i++)
        count -= array.nulls[i];
    TRY((count || return_null(call)) && sum_doubles(call, out, array));
    *out /= count;
    return true;
}
SCALAR_LOOP_1(average, f64, array)

static bool add_to(Call *call, const Type *type, Value *sum, Value value) {
    if (type_is_float(type)) {
        sum->number =
            type->kind == TYPE_REAL ? (float)(sum->number + value.number) : sum->number + value.number;
        return true;
    }
    return (!__builtin_add_overflow(sum->integer, value.integer, &sum->integer) &&
            sum->integer <= type_max_value(type) && sum->integer >= type_min_value(type)) ||
           fail_overflow(call, type);
}

static bool running_sums(Call *call, ArrayWriter *out, ArrayView array) {
    Value sum = {.integer = 0};
    for (uint32_t i = 0; i < array.count; i++) {
        sum.is_null |= array_is_null(&array, i);
        TRY((sum.is_null || add_to(call, result_field(call, 0), &sum, array_get(&array, i))) &&
            array_add(out, sum));
    }
    return true;
}
SCALAR_LOOP_1(running_sums, array, array)

static bool divide_all(ArrayWriter *out, const ArrayView *array, double divisor) {
    for (uint32_t i = 0; i < array->count; i++) {
        Value value = array_get(array, i);
        value.number /= divisor;
        TRY(array_add(out, value));
    }
    return true;
}

// As in Presto, a power or a norm of zero leaves the array as it is.
static bool array_normalize(Call *call, ArrayWriter *out, ArrayView array, double power) {
    if (power < 0)
        return fail_argument(call, "array_normalize only supports non-negative p: %g", power);
    if (array.nulls && power != 0)
        return return_null(call);
    double sum = 0;
    for (uint32_t i = 0; power != 0 && i < array.count; i++)
        sum += pow(fabs(array_get(&array, i).number), power);
    return divide_all(out, &array, sum == 0 ? 1 : pow(sum, 1 / power));
}
SCALAR_LOOP_2(array_normalize, array, array, f64)

static bool map_normalize(Call *call, MapWriter *out, MapView map) {
    for (uint32_t i = 0; i < map.keys.count; i++)
        TRY(array_add(&out->keys, array_get(&map.keys, i)));
    double sum;
    return sum_doubles(call, &sum, map.values) && divide_all(&out->values, &map.values, sum);
}
SCALAR_LOOP_1(map_normalize, map, map)

static double length_of(const ArrayView *vector) {
    double sum = 0;
    for (size_t i = 0; i < vector->count; i++)
        sum += double_at(vector, i) * double_at(vector, i);
    return sqrt(sum);
}

// A map's keys differ, so each one's number in the set is its position.
static bool cosine_similarity(Call *call, double *out, MapView left, MapView right) {
    if (left.values.nulls || right.values.nulls)
        return return_null(call);
    ValueSet *keys = argument_set(call, 1, &right.keys);
    const uint32_t *matches = keys ? set_find_all(call, keys, &left.keys) : NULL;
    TRY(matches);
    double product = 0;
    for (uint32_t i = 0; i < left.keys.count; i++)
        if (matches[i] != VALUE_ABSENT)
            product += double_at(&left.values, i) * double_at(&right.values, matches[i]);
    *out = product / (length_of(&left.values) * length_of(&right.values));
    return true;
}
SCALAR_LOOP_2(cosine_similarity, f64, map, map)
INDEXED(cosine_similarity, 1)

#define RUNNING_SUMS(type) "array_cum_sum(array(" type ")) -> array(" type ")", running_sums_loop

const ScalarDef array_number_functions[] = {
    {"array_sum(array(bigint)) -> bigint", sum_exactly_loop, 0, bind_sum,
     "The sum of the elements that are not null; 0 if there are none."},
    {"array_sum(array(double)) -> double", sum_doubles_loop},
    {"array_average(array(double)) -> double", average_loop,
     .about = "The mean of the elements that are not null; null if there are none."},
    {RUNNING_SUMS("bigint"), CAN_FAIL,
     .about = "The sum so far at each position; null from the first null on."},
    {RUNNING_SUMS("integer"), CAN_FAIL},
    {RUNNING_SUMS("smallint"), CAN_FAIL},
    {RUNNING_SUMS("tinyint"), CAN_FAIL},
    {RUNNING_SUMS("double")},
    {RUNNING_SUMS("real")},
    {"array_cum_sum(array(decimal(p,s))) -> array(decimal(38,s))", running_sums_loop, CAN_FAIL},
    {"array_normalize(array(double), double) -> array(double)", array_normalize_loop, CAN_FAIL,
     .about = "The elements divided by the array's p-norm; null if any is null."},
    {"array_normalize(array(real), real) -> array(real)", array_normalize_loop, CAN_FAIL},
    {"map_normalize(map(varchar, double)) -> map(varchar, double)", map_normalize_loop,
     .about = "The map with each value divided by the sum of the values."},
    {"cosine_similarity(map(varchar, double), map(varchar, double)) -> double", cosine_similarity_indexed,
     .about = "The cosine of the angle between two sparse vectors."},
    {0},
};
