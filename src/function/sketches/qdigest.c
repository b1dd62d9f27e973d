// function/sketches/qdigest.c: the qdigest type, and approx_percentile with an accuracy. Its promise is that
// of a quantile digest: a rank is wrong by at most the accuracy times the total weight. It keeps it with a
// Summary, so every answer is one of the values.
//
//   | q for integers, Q for floats | accuracy | the tuples |
#include "function/sketches/percentiles.h"
#include "function/sketches/summary.h"

enum { VALUE, WEIGHT };    // the arguments; the accuracy is the last, if there are more
enum { SIZE_FACTOR = 16 }; // up to this many tuples over the accuracy, none is dropped
static const double default_accuracy = 0.01;

typedef struct Digest {
    Summary summary;
    double accuracy; // zero while it is empty
    bool has_floats;
    Kept fractions; // only for approx_percentile
} Digest;

// Its own inverse: between a double's bits and an integer in the same order.
static int64_t flip_negative(int64_t bits) { return bits ^ (bits >> 63 & INT64_MAX); }

static int64_t key_of(const Type *type, Value value) {
    if (!type_is_float(type))
        return (int64_t)value.integer;
    int64_t bits;
    memcpy(&bits, &(double){isnan(value.number) ? NAN : value.number}, sizeof bits);
    return flip_negative(bits);
}

static double total_weight(const Summary *summary) {
    double total = 0;
    for (uint32_t i = 0; i < summary->count; i++)
        total += summary->tuples[i].weight + summary->tuples[i].dropped;
    return total;
}

// Keeps the first and the last.
static void drop_within(Summary *summary, double most_error) {
    Tuple *tuples = summary->tuples;
    uint32_t count = 2;
    for (uint32_t i = 2; i < summary->count; i++) {
        Tuple tuple = tuples[i];
        double dropped = tuple.dropped + tuples[count - 1].weight + tuples[count - 1].dropped;
        if (dropped + tuple.doubt <= most_error) {
            tuple.dropped = dropped;
            count--;
        }
        tuples[count++] = tuple;
    }
    summary->settled = summary->count = count;
}

// Merging adds errors up, and a summary at its limit could never be shortened again. So it spends the
// accuracy in steps, and only as far as it must.
static void shorten(Summary *summary) {
    double accuracy = CONTAINER_OF(summary, Digest, summary)->accuracy;
    for (int step = 4; step && summary->count > SIZE_FACTOR / accuracy; step /= 2)
        drop_within(summary, accuracy / step * total_weight(summary));
}

static Value quantile(const void *sketch, const Type *type, double fraction) {
    const Summary *summary = sketch;
    const Tuple *tuple = summary->tuples;
    double rank = fraction * total_weight(summary), sum = 0;
    while (tuple < summary->tuples + summary->count - 1 && (sum += tuple->weight + tuple->dropped) <= rank)
        tuple++;
    return type_is_float(type) ? slot_load(LAYOUT_F64, (const char *)&(int64_t){flip_negative(tuple->key)})
                               : (Value){.integer = tuple->key};
}

static bool is_accuracy(double accuracy) { return accuracy > 0 && accuracy < 1; }

static bool add(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                uint32_t count) {
    uint32_t width = accumulator->aggregate->argument_count;
    const uint8_t *nulls = vectors_any_null(accumulator->scratch, inputs, width, count);
    const double *weights =
        width > WEIGHT ? values_as_doubles(accumulator->scratch, inputs[WEIGHT], count) : NULL;
    const Type *type = inputs[VALUE]->type;
    for (uint32_t row = 0; row < count; row++) {
        if (nulls && nulls[row])
            continue;
        Digest *digest = (Digest *)accumulator->states + groups[row];
        if (!digest->accuracy) {
            digest->accuracy = width > 2 ? vector_get(inputs[width - 1], row).number : default_accuracy;
            digest->has_floats = type_is_float(type);
            if (!is_accuracy(digest->accuracy))
                return fail_input(accumulator, "The accuracy must be above 0 and below 1, not %g",
                                  digest->accuracy);
            TRY(width < 4 || kept_set(accumulator, &digest->fractions, inputs[2], row));
        }
        double weight = weights ? weights[row] : 1;
        if (!(weight > 0 && weight <= 0x1p64))
            return fail_input(accumulator, "A weight must be above 0 and at most 2^64, not %g", weight);
        TRY(summary_add(accumulator, &digest->summary, shorten, key_of(type, vector_get(inputs[VALUE], row)),
                        weight));
    }
    return true;
}

static bool is_weight(double weight) { return weight >= 0 && weight < 0x1p128; }

// Fails unless they are a settled summary. Tells whether nothing was dropped from it.
static bool read_tuples(Accumulator *accumulator, Tuple *tuples, Text bytes, bool *is_exact) {
    memcpy(tuples, bytes.data, bytes.size);
    *is_exact = true;
    for (const Tuple *tuple = tuples; tuple < tuples + bytes.size / sizeof *tuple; tuple++) {
        if (!is_weight(tuple->weight) || tuple->weight == 0 || !is_weight(tuple->dropped) ||
            !is_weight(tuple->doubt) || (tuple > tuples && tuple[-1].key >= tuple->key))
            return fail_malformed(accumulator, "qdigest");
        *is_exact &= tuple->dropped == 0 && tuple->doubt == 0;
    }
    return true;
}

static bool merge_digest(Accumulator *accumulator, void *state, Text bytes) {
    enum { HEADER_BYTES = 1 + sizeof(double) };
    Digest *digest = state;
    Summary *summary = &digest->summary;
    if (bytes.size <= HEADER_BYTES || (bytes.size - HEADER_BYTES) % sizeof(Tuple) ||
        (bytes.data[0] != TAG_INTEGER_SUMMARY && bytes.data[0] != TAG_FLOAT_SUMMARY) ||
        !is_accuracy(load_number(bytes.data + 1)))
        return fail_malformed(accumulator, "qdigest");
    double accuracy = load_number(bytes.data + 1);
    if (digest->accuracy && digest->accuracy != accuracy)
        return fail_input(accumulator, "Digests with accuracies of %g and %g cannot be merged",
                          digest->accuracy, accuracy);
    digest->accuracy = accuracy;
    digest->has_floats = bytes.data[0] == TAG_FLOAT_SUMMARY;
    Text body = {bytes.data + HEADER_BYTES, bytes.size - HEADER_BYTES};
    uint32_t count = (uint32_t)(body.size / sizeof(Tuple));
    bool is_exact;
    TRY(summary_make_room(accumulator, summary, count, shorten));
    const Tuple *tuples = summary->tuples + summary->count;
    TRY(read_tuples(accumulator, summary->tuples + summary->count, body, &is_exact));
    if (!is_exact) {
        TRY(summary_settle(accumulator, summary));
        memmove(summary->tuples + summary->count, tuples, body.size);
    }
    summary->settled = summary->count ? summary->settled : count;
    summary->count += count;
    return is_exact || summary_settle(accumulator, summary);
}
MERGE_ROWS(merge_digest)

static bool digest_bytes(Accumulator *accumulator, void *state, Value *out) {
    Digest *digest = state;
    Summary *summary = &digest->summary;
    if (!summary->count)
        return true;
    TRY(summary_settle(accumulator, summary));
    shorten(summary);
    size_t size_bytes = summary->count * sizeof(Tuple);
    char *at = sketch_begin(accumulator, digest->has_floats ? TAG_FLOAT_SUMMARY : TAG_INTEGER_SUMMARY,
                            sizeof(double) + size_bytes, out);
    return at && memcpy(store_number(at, digest->accuracy), summary->tuples, size_bytes);
}
FINISH_EACH(digest_bytes)

static bool merge_percentile(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                             uint32_t count UNUSED) {
    return percentiles_merge(accumulator, groups, inputs, merge_digest, offsetof(Digest, fractions));
}

static bool intermediate_percentile(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    return percentiles_intermediate(accumulator, first, count, digest_bytes, offsetof(Digest, fractions),
                                    out);
}

static bool percentile(Accumulator *accumulator, void *state, Value *out) {
    Digest *digest = state;
    return !digest->summary.count ||
           (summary_settle(accumulator, &digest->summary) &&
            quantiles_of(accumulator, &digest->summary, quantile, accumulator->aggregate->result,
                         kept_value(&type_double, &digest->fractions), out));
}
FINISH_EACH(percentile)

static const AggregateOps digest_ops = {sizeof(Digest), add, merge_digest_rows, digest_bytes_each,
                                        digest_bytes_each},
                          merge_ops = {sizeof(Digest), merge_digest_rows, merge_digest_rows,
                                       digest_bytes_each, digest_bytes_each},
                          percentile_ops = {sizeof(Digest), add, merge_percentile, intermediate_percentile,
                                            percentile_each};

// clang-format off
#define AGGREGATES_OF(T, about) \
    {"qdigest_agg(" T ") -> qdigest(" T ")", &digest_ops, bind_sketch, about}, \
    {"qdigest_agg(" T ", bigint) -> qdigest(" T ")", &digest_ops, bind_sketch}, \
    {"qdigest_agg(" T ", bigint, double) -> qdigest(" T ")", &digest_ops, bind_sketch}, \
    {"approx_percentile(" T ", double, double, double) -> " T, &percentile_ops, bind_percentiles}
// clang-format on

const AggregateDef qdigest_aggregates[] = {
    AGGREGATES_OF("bigint",
                  "A quantile digest of the values, perhaps with a weight and then an accuracy, which is "
                  "the greatest error in a rank (0.01 unless given)."),
    AGGREGATES_OF("real", NULL),
    AGGREGATES_OF("double", NULL),
    {"merge(qdigest(V)) -> qdigest(V)", &merge_ops, bind_sketch},
    {0},
};

static bool quantiles(Call *call, Value *out, Text bytes, Value fractions) {
    Accumulator reader = sketch_reader(call);
    Digest digest = {0};
    return merge_digest(&reader, &digest, bytes) &&
           quantiles_for_call(call, &reader, &digest.summary, quantile, fractions, out);
}
SCALAR_LOOP_2(quantiles, value, text, value)

static bool quantile_at_value(Call *call, double *out, Text bytes, Value value) {
    Accumulator reader = sketch_reader(call);
    Digest digest = {0};
    TRY(merge_digest(&reader, &digest, bytes));
    const Tuple *tuple = digest.summary.tuples;
    int64_t key = key_of(call->function->argument_types[1], value);
    if (key < tuple->key || key > tuple[digest.summary.count - 1].key)
        return return_null(call);
    double below = 0;
    for (; tuple->key < key; tuple++)
        below += tuple->weight + tuple->dropped;
    *out = (below + (tuple->key == key ? tuple->dropped : 0)) / total_weight(&digest.summary);
    return true;
}
SCALAR_LOOP_2(quantile_at_value, f64, text, value)

// clang-format off
#define FUNCTIONS_OF(T, text) \
    {"value_at_quantile(qdigest(" T "), double) -> " T, quantiles_loop, CAN_FAIL}, \
    {"values_at_quantiles(qdigest(" T "), array(double)) -> array(" T ")", quantiles_loop, CAN_FAIL}, \
    {"quantile_at_value(qdigest(" T "), " T ") -> double", quantile_at_value_loop, .about = (text)}
// clang-format on

const ScalarDef qdigest_functions[] = {
    FUNCTIONS_OF(
        "bigint",
        "Estimates the fraction of a digest's values that lie below a value; null outside their range."),
    FUNCTIONS_OF("real", NULL),
    FUNCTIONS_OF("double", NULL),
    {0},
};

static bool from_bytes(Call *call, StrWriter *out, Text bytes) {
    Digest digest = {0};
    TRY(sketch_from_bytes(call, out, bytes, merge_digest, &digest));
    return digest.has_floats == type_is_float(type_field(call->function->result, 0)) ||
           fail_malformed(&(Accumulator){.err = call->err}, call->function->result->name);
}
SCALAR_LOOP_1(from_bytes, text, text)

static bool bind_from_bytes(Binding *binding) {
    const Type *element = type_field(binding->result, 0);
    return element->kind == TYPE_BIGINT || type_is_float(element) ||
           fail_with(binding->err, ERR_TYPE_MISMATCH, "Cannot cast varbinary to %s", binding->result->name);
}

const CastDef qdigest_casts[] = {
    {KIND(QDIGEST), KIND(VARBINARY), share_values_loop, OWN_VALUES},
    {KIND(VARBINARY), KIND(QDIGEST), from_bytes_loop, CAN_FAIL, bind_from_bytes},
    {0},
};
