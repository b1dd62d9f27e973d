// function/sketches/numeric_histogram.c: the streaming histogram of Ben-Haim and Tom-Tov. While there are too
// many buckets, the two neighbours whose joining adds the least variance become one.
// Intermediates: the buckets as bytes, and how many are wanted.
#include "function/aggregates/elements.h"
#include "function/sketches/centroids.h"

#include <math.h>

enum { BUCKETS, VALUE, WEIGHT }; // the arguments
enum { FEWEST_SPARE = 100 };

typedef struct Histogram {
    Centroids list;
    int64_t buckets;
} Histogram;

// A tournament: node i holds the cheaper of nodes 2i and 2i + 1, and node `leaves` + j is the pair that
// starts at j.
typedef struct Pairs {
    Centroids *list;
    uint32_t *tree, *next, *previous;
    double *costs; // NaN for no pair
    size_t leaves;
} Pairs;

static void update_pair(const Pairs *pairs, uint32_t left, bool exists) {
    const double *means = pairs->list->means, *weights = pairs->list->weights;
    uint32_t right = pairs->next[left];
    pairs->costs[left] = NAN;
    if (exists && right < pairs->list->count) {
        double weight = weights[left] + weights[right], gap = means[left] - means[right];
        double cost = weight * (gap * gap) * (weights[left] * weights[right] / (weight * weight));
        pairs->costs[left] = isnan(cost) ? INFINITY : cost;
    }
    for (size_t node = (pairs->leaves + left) / 2; node; node /= 2) {
        uint32_t a = pairs->tree[2 * node], b = pairs->tree[2 * node + 1];
        pairs->tree[node] = isnan(pairs->costs[a]) || pairs->costs[b] < pairs->costs[a] ? b : a;
    }
}

static void join_cheapest_pair(const Pairs *pairs) {
    double *means = pairs->list->means, *weights = pairs->list->weights;
    uint32_t left = pairs->tree[1], right = pairs->next[left];
    double weight = weights[left] + weights[right];
    if (weight != 0)
        means[left] = (means[left] * weights[left] + means[right] * weights[right]) / weight;
    weights[left] = weight;
    pairs->next[left] = pairs->next[right];
    pairs->previous[pairs->next[left]] = left;
    update_pair(pairs, right, false);
    update_pair(pairs, left, true);
    if (left)
        update_pair(pairs, pairs->previous[left], true);
}

static void join_equal(Centroids *list) {
    uint32_t count = 1;
    for (uint32_t i = 1; i < list->count; i++) {
        double mean = list->means[i], weight = list->weights[i], last = list->means[count - 1];
        if (mean == last || (isnan(mean) && isnan(last))) {
            list->weights[count - 1] += weight;
        } else {
            list->means[count] = mean;
            list->weights[count++] = weight;
        }
    }
    list->count = count;
}

static bool join_buckets(Accumulator *accumulator, Centroids *list) {
    int64_t buckets = CONTAINER_OF(list, Histogram, list)->buckets;
    join_equal(list);
    if (list->count <= buckets)
        return true;
    size_t leaves = next_power_of_two(list->count + 1);
    double *costs = arena_try_alloc(accumulator->scratch, leaves * (sizeof(double) + 4 * sizeof(uint32_t)),
                                    accumulator->err);
    TRY(costs);
    uint32_t *links = (uint32_t *)(costs + leaves);
    Pairs pairs = {list, links + 2 * leaves, links, links + leaves, costs, leaves};
    for (uint32_t i = 0; i < leaves; i++) {
        pairs.next[i] = i + 1;
        pairs.previous[i] = i - 1;
        pairs.tree[leaves + i] = i;
        pairs.tree[i] = (uint32_t)leaves - 1;
        costs[i] = NAN;
    }
    for (uint32_t i = 0; i < list->count; i++)
        update_pair(&pairs, i, true);
    for (int64_t count = list->count; count > buckets; count--)
        join_cheapest_pair(&pairs);
    list->count = (uint32_t)buckets;
    for (uint32_t i = 0, at = 0; i < list->count; i++, at = pairs.next[at]) {
        list->means[i] = list->means[at];
        list->weights[i] = list->weights[at];
    }
    return true;
}

static Thinning thinning_of(const Histogram *histogram) {
    return (Thinning){join_buckets, (size_t)histogram->buckets + FEWEST_SPARE};
}

static bool add(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                uint32_t count) {
    uint32_t width = accumulator->aggregate->argument_count;
    const uint8_t *nulls = vectors_any_null(accumulator->scratch, inputs, width, count);
    const double *values = values_as_doubles(accumulator->scratch, inputs[VALUE], count);
    const double *weights = width > WEIGHT ? inputs[WEIGHT]->values : NULL;
    for (uint32_t row = 0; row < count; row++) {
        if (nulls && nulls[row])
            continue;
        Histogram *histogram = (Histogram *)accumulator->states + groups[row];
        if (!histogram->buckets &&
            (histogram->buckets = (int64_t)vector_get(inputs[BUCKETS], row).integer) < 2)
            return fail_input(accumulator, "numeric_histogram needs at least 2 buckets");
        TRY(centroids_add(accumulator, &histogram->list, thinning_of(histogram), values[row],
                          weights ? weights[row] : 1));
    }
    return true;
}

static bool merge_buckets(Accumulator *accumulator, void *state, Text bytes) {
    return centroids_merge(accumulator, state, thinning_of(state), bytes);
}

static bool merge(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                  uint32_t count) {
    for (uint32_t row = 0; row < count; row++) {
        Histogram *histogram = (Histogram *)accumulator->states + groups[row];
        if (!histogram->buckets)
            histogram->buckets = load_i64(inputs[1]->layout, inputs[1]->values, row);
    }
    return sketches_merge(accumulator, groups, inputs[0], merge_buckets);
}

static bool buckets_of(Accumulator *accumulator UNUSED, void *state, Value *out) {
    *out = (Value){.integer = ((const Histogram *)state)->buckets};
    return true;
}

static bool intermediate(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    return extract_each(accumulator, first, count, &type_varbinary, centroids_bytes, out) &&
           extract_each(accumulator, first, count, &type_bigint, buckets_of, out + 1);
}

// It works on a copy, so that later rows find the state as it was.
static bool bucket_map(Accumulator *accumulator, void *state, Value *out) {
    const Histogram *histogram = state;
    const Type *type = accumulator->aggregate->result;
    if (!histogram->list.count)
        return true;
    Accumulator passing = *accumulator;
    passing.heap = accumulator->scratch;
    Histogram copy = {.buckets = histogram->buckets};
    Centroids *list = &copy.list;
    for (uint32_t i = 0; i < histogram->list.count; i++)
        TRY(centroids_add(&passing, list, (Thinning){NULL, SIZE_MAX}, histogram->list.means[i],
                          centroid_weight(&histogram->list, i)));
    TRY(centroids_join(&passing, list, join_buckets));
    for (uint32_t i = 0; type_field(type, 0)->kind == TYPE_REAL && i < list->count; i++)
        list->means[i] = (float)list->means[i];
    TRY(centroids_sort(&passing, list));
    join_equal(list); // a map's keys must differ
    Value *keys = value_room(accumulator, &(ValueRoom){0}, 2 * (size_t)list->count);
    TRY(keys);
    for (uint32_t i = 0; i < list->count; i++) {
        keys[i] = (Value){.number = list->means[i]};
        keys[list->count + i] = (Value){.number = list->weights[i]};
    }
    out->is_null = false;
    return pack_map(accumulator->scratch, type, keys, keys + list->count, list->count, &out->text,
                    accumulator->err);
}
FINISH_EACH(bucket_map)

static const AggregateOps ops = {sizeof(Histogram), add, merge, intermediate, bucket_map_each};

static bool bind(Binding *binding UNUSED, Aggregate *aggregate) {
    push_intermediate(aggregate, &type_varbinary);
    push_intermediate(aggregate, &type_bigint);
    return true;
}

const AggregateDef numeric_histogram_aggregates[] = {
    {"numeric_histogram(bigint, real) -> map(real, real)", &ops, bind,
     "A map from the centres of at most n buckets to their weights, from (n, value) and perhaps a weight."},
    {"numeric_histogram(bigint, real, double) -> map(real, real)", &ops, bind},
    {"numeric_histogram(bigint, double) -> map(double, double)", &ops, bind},
    {"numeric_histogram(bigint, double, double) -> map(double, double)", &ops, bind},
    {0},
};
