// function/aggregates/moments.c: variance, skewness, kurtosis, covariance, correlation, linear regression and
// entropy. States hold means and sums of products of deviations from them, which lose no digits to a large
// mean. Rows are added by Welford's method, and states are merged by that of Chan, Golub and LeVeque.
#include "function/aggregates/aggregates.h"

#include <math.h>

// A state is these doubles; with one argument only the first three. Two arguments come as (y, x).
enum { COUNT, MEAN_Y, YY, MEAN_X, XX, XY, PAIR_FIELDS, SINGLE_FIELDS = MEAN_X };

static void merge_state(size_t fields, double *state, const double *other) {
    if (other[COUNT] == 0)
        return;
    if (state[COUNT] == 0) {
        memcpy(state, other, fields * sizeof(double));
        return;
    }
    double share = other[COUNT] / (state[COUNT] + other[COUNT]), weight = state[COUNT] * share;
    double step_y = other[MEAN_Y] - state[MEAN_Y];
    state[COUNT] += other[COUNT];
    state[MEAN_Y] += step_y * share;
    state[YY] += other[YY] + step_y * step_y * weight;
    if (fields == PAIR_FIELDS) {
        double step_x = other[MEAN_X] - state[MEAN_X];
        state[MEAN_X] += step_x * share;
        state[XX] += other[XX] + step_x * step_x * weight;
        state[XY] += other[XY] + step_x * step_y * weight;
    }
}

static ALWAYS_INLINE bool add(size_t fields, Accumulator *accumulator, const uint32_t *groups,
                              const Vector *const *inputs, uint32_t count) {
    bool is_pair = fields == PAIR_FIELDS;
    const uint8_t *nulls = vectors_any_null(accumulator->scratch, inputs, 1 + is_pair, count);
    const double *y = values_as_doubles(accumulator->scratch, inputs[0], count);
    const double *x = is_pair ? values_as_doubles(accumulator->scratch, inputs[1], count) : NULL;
    size_t lanes = suits_lanes(accumulator, count) && accumulator->group_count <= VERY_FEW_GROUPS ? LANES : 1;
    double *states = lanes == 1
                         ? accumulator->states
                         : ARENA_ARRAY(accumulator->scratch, double, accumulator->group_count *lanes *fields);
    for (size_t row = 0; row < count; row++) {
        if (nulls && nulls[row])
            continue;
        double *state = states + (groups[row] * lanes + (row & (lanes - 1))) * fields;
        double rows = ++state[COUNT], step_y = y[row] - state[MEAN_Y];
        state[MEAN_Y] += step_y / rows;
        state[YY] += step_y * (y[row] - state[MEAN_Y]);
        if (is_pair) {
            double step_x = x[row] - state[MEAN_X];
            state[MEAN_X] += step_x / rows;
            state[XX] += step_x * (x[row] - state[MEAN_X]);
            state[XY] += step_x * (y[row] - state[MEAN_Y]);
        }
    }
    for (size_t i = 0; lanes > 1 && i < accumulator->group_count * lanes; i++)
        merge_state(fields, (double *)accumulator->states + i / LANES * fields, states + i * fields);
    return true;
}

static bool add_single(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                       uint32_t count) {
    return add(SINGLE_FIELDS, accumulator, groups, inputs, count);
}

static bool add_pair(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                     uint32_t count) {
    return add(PAIR_FIELDS, accumulator, groups, inputs, count);
}

// For the shape of one argument, the sums of the third and fourth powers follow YY.
enum { CUBES = SINGLE_FIELDS, FOURTHS, SHAPE_FIELDS };

// By Pébay, "Formulas for Robust, One-Pass Parallel Computation of Covariances and Arbitrary-Order
// Statistical Moments". A row is a state with a count of one.
static void merge_shape(size_t fields UNUSED, double *state, const double *other) {
    if (other[COUNT] == 0)
        return;
    double rows = state[COUNT] + other[COUNT], own = state[COUNT] / rows, share = other[COUNT] / rows;
    double step = state[COUNT] ? other[MEAN_Y] - state[MEAN_Y] : 0,
           spread = step * step * state[COUNT] * share;
    state[FOURTHS] += other[FOURTHS] + spread * step * step * (own * own - own * share + share * share) +
                      6 * step * step * (own * own * other[YY] + share * share * state[YY]) +
                      4 * step * (own * other[CUBES] - share * state[CUBES]);
    state[CUBES] +=
        other[CUBES] + spread * step * (own - share) + 3 * step * (own * other[YY] - share * state[YY]);
    merge_state(SINGLE_FIELDS, state, other);
}

static bool add_shape(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                      uint32_t count) {
    const double *values = values_as_doubles(accumulator->scratch, inputs[0], count);
    for (uint32_t row = 0; row < count; row++)
        if (!vector_is_null(inputs[0], row))
            merge_shape(SHAPE_FIELDS, state_of(accumulator, groups[row]),
                        (double[SHAPE_FIELDS]){1, values[row]});
    return true;
}

// The entropy's arguments are counts c. Its state sums them, and c log c.
enum { WEIGHTED_LOGS = COUNT + 1, ENTROPY_FIELDS };

static void merge_sums(size_t fields, double *state, const double *other) {
    for (size_t field = 0; field < fields; field++)
        state[field] += other[field];
}

static bool add_entropy(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                        uint32_t count) {
    const double *counts = values_as_doubles(accumulator->scratch, inputs[0], count);
    for (uint32_t row = 0; row < count; row++) {
        if (vector_is_null(inputs[0], row) || counts[row] == 0)
            continue;
        if (counts[row] < 0)
            return fail_with(accumulator->err, ERR_INVALID_FUNCTION_ARGUMENT,
                             "entropy takes counts, which cannot be negative");
        merge_sums(ENTROPY_FIELDS, state_of(accumulator, groups[row]),
                   (double[]){counts[row], counts[row] * log2(counts[row])});
    }
    return true;
}

static ALWAYS_INLINE bool merge(void (*merge_one)(size_t, double *, const double *), Accumulator *accumulator,
                                const uint32_t *groups, const Vector *const *inputs, uint32_t count) {
    size_t fields = accumulator->aggregate->intermediate_count;
    for (size_t row = 0; row < count; row++) {
        double other[PAIR_FIELDS] = {0};
        for (size_t field = 0; field < fields; field++)
            other[field] = ((const double *)inputs[field]->values)[row];
        merge_one(fields, (double *)accumulator->states + groups[row] * fields, other);
    }
    return true;
}

static bool intermediate(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    size_t fields = accumulator->aggregate->intermediate_count;
    const double *states = (const double *)accumulator->states + first * fields;
    for (size_t field = 0; field < fields; field++) {
        out[field] = vector_new(accumulator->scratch, &type_double, LAYOUT_F64, count);
        for (size_t i = 0; i < count; i++)
            ((double *)out[field]->values)[i] = states[i * fields + field];
    }
    return true;
}

static Value if_defined(bool defined, double number) {
    return (Value){.is_null = !defined, .number = number};
}
static Value if_finite(double number) { return if_defined(isfinite(number), number); }
static Value root_of(Value value) { return if_defined(!value.is_null, sqrt(value.number)); }

static Value var_samp(const double *state) {
    return if_defined(state[COUNT] > 1, state[YY] / (state[COUNT] - 1));
}
static Value var_pop(const double *state) { return if_defined(state[COUNT] > 0, state[YY] / state[COUNT]); }
static Value stddev_samp(const double *state) { return root_of(var_samp(state)); }
static Value stddev_pop(const double *state) { return root_of(var_pop(state)); }
static Value covar_samp(const double *state) {
    return if_defined(state[COUNT] > 1, state[XY] / (state[COUNT] - 1));
}
static Value covar_pop(const double *state) { return if_defined(state[COUNT] > 0, state[XY] / state[COUNT]); }
static Value corr(const double *state) { return if_finite(state[XY] / sqrt(state[XX]) / sqrt(state[YY])); }
static Value regr_slope(const double *state) { return if_finite(state[XY] / state[XX]); }
static Value regr_intercept(const double *state) {
    return if_finite(state[MEAN_Y] - state[XY] / state[XX] * state[MEAN_X]);
}

static Value regr_count(const double *state) { return if_defined(state[COUNT] > 0, state[COUNT]); }
static Value regr_avgx(const double *state) { return if_defined(state[COUNT] > 0, state[MEAN_X]); }
static Value regr_avgy(const double *state) { return if_defined(state[COUNT] > 0, state[MEAN_Y]); }
static Value regr_sxx(const double *state) { return if_defined(state[COUNT] > 0, state[XX]); }
static Value regr_sxy(const double *state) { return if_defined(state[COUNT] > 0, state[XY]); }
static Value regr_syy(const double *state) { return if_defined(state[COUNT] > 0, state[YY]); }
static Value regr_r2(const double *state) {
    return if_finite(state[XX] != 0 && state[YY] == 0 ? 1 : state[XY] / state[XX] * (state[XY] / state[YY]));
}
static Value skewness(const double *state) {
    return if_defined(state[COUNT] > 2, sqrt(state[COUNT]) * state[CUBES] / pow(state[YY], 1.5));
}
static Value kurtosis(const double *state) {
    double n = state[COUNT], scale = (n - 1) / ((n - 2) * (n - 3));
    return if_defined(n > 3, scale * (n * (n + 1) * state[FOURTHS] / (state[YY] * state[YY]) - 3 * (n - 1)));
}
static Value entropy(const double *state) {
    return (Value){.number =
                       state[COUNT] ? fmax(0, log2(state[COUNT]) - state[WEIGHTED_LOGS] / state[COUNT]) : 0};
}

static Vector *finish(Accumulator *accumulator, uint32_t first, uint32_t count,
                      Value (*value_of)(const double *)) {
    const Type *type = accumulator->aggregate->result;
    size_t fields = accumulator->aggregate->intermediate_count;
    const double *states = (const double *)accumulator->states + first * fields;
    Vector *out = vector_new(accumulator->scratch, type, type->layout, count);
    for (uint32_t i = 0; i < count; i++)
        vector_set(accumulator->scratch, out, i, value_of(states + i * fields));
    return out;
}

#define DEFINE_MERGE(one)                                                                                 \
    static bool one##_rows(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs, \
                           uint32_t count) {                                                              \
        return merge(one, accumulator, groups, inputs, count);                                            \
    }
DEFINE_MERGE(merge_state)
DEFINE_MERGE(merge_shape)
DEFINE_MERGE(merge_sums)

#define DEFINE_OPS(name, fields, add, merge)                                                            \
    static bool name##_finish(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) { \
        *out = finish(accumulator, first, count, name);                                                 \
        return true;                                                                                    \
    }                                                                                                   \
    const AggregateOps name##_ops = {(fields) * sizeof(double), add, merge, intermediate, name##_finish}

DEFINE_OPS(var_samp, SINGLE_FIELDS, add_single, merge_state_rows);
DEFINE_OPS(var_pop, SINGLE_FIELDS, add_single, merge_state_rows);
DEFINE_OPS(stddev_samp, SINGLE_FIELDS, add_single, merge_state_rows);
DEFINE_OPS(stddev_pop, SINGLE_FIELDS, add_single, merge_state_rows);
DEFINE_OPS(covar_samp, PAIR_FIELDS, add_pair, merge_state_rows);
DEFINE_OPS(covar_pop, PAIR_FIELDS, add_pair, merge_state_rows);
DEFINE_OPS(corr, PAIR_FIELDS, add_pair, merge_state_rows);
DEFINE_OPS(regr_slope, PAIR_FIELDS, add_pair, merge_state_rows);
DEFINE_OPS(regr_intercept, PAIR_FIELDS, add_pair, merge_state_rows);
DEFINE_OPS(regr_count, PAIR_FIELDS, add_pair, merge_state_rows);
DEFINE_OPS(regr_avgx, PAIR_FIELDS, add_pair, merge_state_rows);
DEFINE_OPS(regr_avgy, PAIR_FIELDS, add_pair, merge_state_rows);
DEFINE_OPS(regr_r2, PAIR_FIELDS, add_pair, merge_state_rows);
DEFINE_OPS(regr_sxx, PAIR_FIELDS, add_pair, merge_state_rows);
DEFINE_OPS(regr_sxy, PAIR_FIELDS, add_pair, merge_state_rows);
DEFINE_OPS(regr_syy, PAIR_FIELDS, add_pair, merge_state_rows);
DEFINE_OPS(skewness, SHAPE_FIELDS, add_shape, merge_shape_rows);
DEFINE_OPS(kurtosis, SHAPE_FIELDS, add_shape, merge_shape_rows);
DEFINE_OPS(entropy, ENTROPY_FIELDS, add_entropy, merge_sums_rows);
