// function/sketches/tdigest.c: approx_percentile and the tdigest type, after Dunning and Ertl, "Computing
// Extremely Accurate Quantiles Using t-Digests". Centroids are light near the ends, so tails are the most
// exact. Nothing is joined before there are MOST_POINTS, so few values give exact answers.
#include "function/sketches/centroids.h"
#include "function/sketches/percentiles.h"

enum { COMPRESSION = 400, MOST_POINTS = 2048, MOST_STORED_POINTS = 512 };

typedef struct Percentiles {
    Centroids digest;
    Kept fractions;
} Percentiles;

static double total_weight(const Centroids *digest) {
    double total = digest->weights ? 0 : digest->count;
    for (size_t i = 0; digest->weights && i < digest->count; i++)
        total += digest->weights[i];
    return total;
}

// With the paper's scale function k2, a centroid at quantile q holds a share that goes with q(1 - q).
static bool join_neighbours(Accumulator *accumulator UNUSED, Centroids *digest) {
    double *means = digest->means, *weights = digest->weights;
    double total = total_weight(digest), below = 0;
    double scale = (4 * log(fmax(total / COMPRESSION, 1)) + 24) / COMPRESSION / total;
    size_t count = 0;
    for (size_t i = 0; i < digest->count;) {
        double first = means[i], weight = weights[i], moment = 0, most = scale * below * (total - below);
        for (i++; i < digest->count; i++) {
            double joined = weight + weights[i], end = below + joined;
            double further = moment + (means[i] - first) * weights[i];
            if (!(joined <= most && joined <= scale * end * (total - end) && isfinite(further)))
                break;
            weight = joined;
            moment = further;
        }
        means[count] = first + moment / weight;
        weights[count++] = weight;
        below += weight;
    }
    digest->count = (uint32_t)count;
    return true;
}

static const Thinning thinning = {join_neighbours, MOST_POINTS};

static double interpolate(double from, double to, double share) {
    return isfinite(to - from) ? from + (to - from) * share : from * (1 - share) + to * share;
}

// A centroid of weight 1 is a point, which fills its unit of rank. A heavier one stands at its middle, and
// the first and last units belong to the extremes.
static double value_at(const Centroids *digest, double fraction) {
    const double *means = digest->means;
    size_t last = digest->count - 1;
    double total = total_weight(digest), rank = fraction * total;
    if (!digest->weights && !digest->has_joined)
        return means[MIN((size_t)rank, last)];
    double middle = centroid_weight(digest, 0) / 2, tail = centroid_weight(digest, last) / 2;
    if (rank < 1)
        return digest->least;
    if (rank >= total - 1)
        return digest->greatest;
    if (rank < middle)
        return interpolate(digest->least, means[0], (rank - 1) / (middle - 1));
    for (size_t i = 0; i < last; i++) {
        double left = centroid_weight(digest, i), right = centroid_weight(digest, i + 1);
        double from = middle + (left == 1 ? 0.5 : 0);
        middle += (left + right) / 2;
        double to = middle - (right == 1 ? 0.5 : 0);
        if (rank < middle)
            return rank < from  ? means[i]
                   : rank >= to ? means[i + 1]
                                : interpolate(means[i], means[i + 1], (rank - from) / (to - from));
    }
    return interpolate(digest->greatest, means[last], tail > 1 ? (total - rank - 1) / (tail - 1) : 0);
}

static Value quantile(const void *sketch, const Type *type, double fraction) {
    double number = value_at(sketch, fraction), whole = floor(number);
    if (type_is_float(type))
        return (Value){.number = number};
    return (Value){.integer = whole < 0x1p63 ? (int64_t)whole + (number - whole >= 0.5) : INT64_MAX};
}

static bool is_point(double value, double weight) {
    return isfinite(value) && weight >= 1 && weight <= 0x1p64;
}

static bool fail_point(Accumulator *accumulator, double value, double weight) {
    return isfinite(value)
               ? fail_input(accumulator, "A weight must be from 1 to 2^64, not %g", weight)
               : fail_input(accumulator, "%s takes only finite values", accumulator->aggregate->name);
}

static bool check_exact(Accumulator *accumulator, const Vector *integers, const uint8_t *nulls) {
    for (uint32_t row = 0; integers->layout == LAYOUT_I64 && row < integers->count; row++) {
        int64_t value = ((const int64_t *)integers->values)[row];
        if (UNLIKELY((uint64_t)value + (1ull << 53) > 1ull << 54) && (int128)(double)value != value &&
            value != INT64_MAX && !(nulls && nulls[row]))
            return fail_input(accumulator,
                              "approx_percentile needs integers that a double holds exactly, not %" PRId64,
                              value);
    }
    return true;
}

// The arguments are the value, perhaps its weight, and for approx_percentile the fractions.
static ALWAYS_INLINE bool add(bool has_fractions, Accumulator *accumulator, const uint32_t *groups,
                              const Vector *const *inputs, uint32_t count) {
    uint32_t width = accumulator->aggregate->argument_count;
    const uint8_t *nulls = vectors_any_null(accumulator->scratch, inputs, width, count);
    const double *values = values_as_doubles(accumulator->scratch, inputs[0], count);
    const double *weights = width - has_fractions == 2 ? inputs[1]->values : NULL;
    Percentiles *states = accumulator->states;
    TRY(check_exact(accumulator, inputs[0], nulls));
    for (uint32_t row = 0; row < count; row++) {
        prefetch_rows(accumulator, sizeof *states, groups, row, count);
        if (nulls && nulls[row])
            continue;
        Percentiles *state = &states[groups[row]];
        double weight = weights ? weights[row] : 1;
        TRY(LIKELY(is_point(values[row], weight)) || fail_point(accumulator, values[row], weight));
        TRY(!has_fractions || state->digest.count ||
            kept_set(accumulator, &state->fractions, inputs[width - 1], row));
        TRY(centroids_add(accumulator, &state->digest, thinning, values[row], weight));
    }
    return true;
}

static bool add_percentiles(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                            uint32_t count) {
    return add(true, accumulator, groups, inputs, count);
}

static bool add_digest(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                       uint32_t count) {
    return add(false, accumulator, groups, inputs, count);
}

static bool merge_digest(Accumulator *accumulator, void *state, Text bytes) {
    return centroids_merge(accumulator, state, thinning, bytes);
}
MERGE_ROWS(merge_digest)

static bool merge_percentiles(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                              uint32_t count UNUSED) {
    return percentiles_merge(accumulator, groups, inputs, merge_digest, offsetof(Percentiles, fractions));
}

static bool intermediate_percentiles(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    return percentiles_intermediate(accumulator, first, count, centroids_bytes,
                                    offsetof(Percentiles, fractions), out);
}

static bool percentiles(Accumulator *accumulator, void *state, Value *out) {
    Percentiles *self = state;
    const Aggregate *aggregate = accumulator->aggregate;
    return !self->digest.count ||
           (centroids_sort(accumulator, &self->digest) &&
            quantiles_of(accumulator, &self->digest, quantile, aggregate->result,
                         kept_value(aggregate->intermediate_types[1], &self->fractions), out));
}
FINISH_EACH(percentiles)
FINISH_EACH(centroids_bytes)

static bool compact_bytes(Accumulator *accumulator, void *state, Value *out) {
    Centroids *digest = state;
    return (digest->count <= MOST_STORED_POINTS || centroids_join(accumulator, digest, join_neighbours)) &&
           centroids_bytes(accumulator, digest, out);
}
FINISH_EACH(compact_bytes)

static const AggregateOps percentile_ops = {sizeof(Percentiles), add_percentiles, merge_percentiles,
                                            intermediate_percentiles, percentiles_each},
                          digest_ops = {sizeof(Percentiles), add_digest, merge_digest_rows,
                                        centroids_bytes_each, compact_bytes_each},
                          merge_ops = {sizeof(Centroids), merge_digest_rows, merge_digest_rows,
                                       centroids_bytes_each, compact_bytes_each};

// clang-format off
#define PERCENTILES(T, about) \
    {"approx_percentile(" T ", double) -> " T, &percentile_ops, bind_percentiles, about}, \
    {"approx_percentile(" T ", double, double) -> " T, &percentile_ops, bind_percentiles}, \
    {"approx_percentile(" T ", array(double)) -> array(" T ")", &percentile_ops, bind_percentiles}, \
    {"approx_percentile(" T ", double, array(double)) -> array(" T ")", &percentile_ops, bind_percentiles}
// clang-format on

const AggregateDef tdigest_aggregates[] = {
    PERCENTILES("bigint",
                "Estimates the value below which a fraction, or each of an array of fractions, of the "
                "values lie. A weight may come before the fraction, and then an accuracy after it."),
    PERCENTILES("real", NULL),
    PERCENTILES("double", NULL),
    {"tdigest_agg(double) -> tdigest", &digest_ops, bind_sketch,
     "A t-digest of the values, perhaps weighted, from which quantiles are estimated."},
    {"tdigest_agg(double, double) -> tdigest", &digest_ops, bind_sketch},
    {"merge(tdigest) -> tdigest", &merge_ops, bind_sketch},
    {0},
};

static bool quantiles(Call *call, Value *out, Text bytes, Value fractions) {
    Accumulator reader = sketch_reader(call);
    Centroids digest = {0};
    TRY(merge_digest(&reader, &digest, bytes) && centroids_sort(&reader, &digest));
    if (call->function->result->kind == TYPE_ARRAY) {
        ArrayView array = array_view(&type_double, fractions.text);
        for (uint32_t i = 1; i < array.count && !array.nulls; i++)
            if (array_get(&array, i).number < array_get(&array, i - 1).number)
                return fail_argument(call, "The quantiles of a tdigest must be in increasing order");
    }
    return quantiles_for_call(call, &reader, &digest, quantile, fractions, out);
}
SCALAR_LOOP_2(quantiles, value, text, value)

const ScalarDef tdigest_functions[] = {
    {"value_at_quantile(tdigest, double) -> double", quantiles_loop, CAN_FAIL,
     .about = "Estimates the value below which a fraction of a digest's values lie."},
    {"values_at_quantiles(tdigest, array(double)) -> array(double)", quantiles_loop, CAN_FAIL,
     .about = "An array of value_at_quantile for each fraction."},
    {0},
};

// Only this cast lets foreign numbers in. It joins nothing, so that it sees them all.
static bool merge_checked(Accumulator *accumulator, void *state, Text bytes) {
    Centroids *digest = state;
    TRY(centroids_merge(accumulator, digest, (Thinning){NULL, SIZE_MAX}, bytes));
    bool is_valid = isfinite(digest->least) && isfinite(digest->greatest);
    for (uint32_t i = 0; i < digest->count; i++)
        is_valid &= isfinite(digest->means[i]) && centroid_weight(digest, i) >= 1 &&
                    centroid_weight(digest, i) < 0x1p128;
    return is_valid || fail_malformed(accumulator, type_tdigest.name);
}

static bool from_bytes(Call *call, StrWriter *out, Text bytes) {
    return sketch_from_bytes(call, out, bytes, merge_checked, &(Centroids){0});
}
SCALAR_LOOP_1(from_bytes, text, text)

const CastDef tdigest_casts[] = {
    {KIND(TDIGEST), KIND(VARBINARY), share_values_loop, OWN_VALUES},
    {KIND(VARBINARY), KIND(TDIGEST), from_bytes_loop, CAN_FAIL},
    {0},
};
