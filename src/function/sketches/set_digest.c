// function/sketches/set_digest.c: the SetDigest type: the least hashes of a set's values, and how often each
// came. Up to MOST_HASHES values it is exact. Beyond, the greatest kept hash tells how dense they are (Beyer
// and others, "On Synopses for Distinct-Value Estimation Under Multiset Operations"). Hashes are Trino's,
// since users see them.
//
//   | S | for each hash, in order: | the hash | its count, in 16 bits |
#include "function/sketches/summary.h"
#include "function/text/hashes.h"

#include <math.h>

enum { MOST_HASHES = 8192, ENTRY_BYTES = sizeof(int64_t) + sizeof(int16_t) };

static void shorten(Summary *digest) { digest->settled = digest->count = MIN(digest->count, MOST_HASHES); }

static bool add_hash(Accumulator *accumulator, Summary *digest, int64_t hash, double count) {
    return (digest->settled >= MOST_HASHES && hash > digest->tuples[MOST_HASHES - 1].key) ||
           summary_add(accumulator, digest, shorten, hash, count);
}

static int64_t hash_of(const Type *type, Value value) {
    int64_t word = (int64_t)value_ordinal(type, value);
    if (type->kind == TYPE_REAL)
        word = slot_load(LAYOUT_I32, (const char *)&(float){(float)value.number}).integer;
    Text bytes = type->layout == LAYOUT_STR ? value.text : (Text){(const char *)&word, sizeof word};
    int128 wide = value_ordinal(type, value);
    if (type->layout == LAYOUT_I128)
        bytes = (Text){(const char *)&wide, sizeof wide};
    uint64_t hash[2];
    murmur3_128(bytes, hash);
    return (int64_t)hash[0];
}

static bool add(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                uint32_t count) {
    for (uint32_t row = 0; row < count; row++) {
        Value value = vector_get(inputs[0], row);
        TRY(value.is_null ||
            add_hash(accumulator, state_of(accumulator, groups[row]), hash_of(inputs[0]->type, value), 1));
    }
    return true;
}

// Borrows the bytes of a digest that was checked.
typedef struct Hashes {
    const char *entries;
    size_t count;
} Hashes;

static Hashes hashes_of(Text bytes) { return (Hashes){bytes.data + 1, bytes.size / ENTRY_BYTES}; }
static int64_t hash_at(Hashes hashes, size_t i) {
    return (int64_t)slot_load(LAYOUT_I64, hashes.entries + i * ENTRY_BYTES).integer;
}
static int16_t count_at(Hashes hashes, size_t i) {
    int16_t count;
    memcpy(&count, hashes.entries + i * ENTRY_BYTES + sizeof(int64_t), sizeof count);
    return count;
}

static bool merge_digest(Accumulator *accumulator, void *state, Text bytes) {
    Hashes hashes = hashes_of(bytes);
    if (bytes.size % ENTRY_BYTES != 1 || bytes.data[0] != TAG_SET_DIGEST || !hashes.count ||
        hashes.count > MOST_HASHES)
        return fail_malformed(accumulator, type_setdigest.name);
    for (size_t i = 0; i < hashes.count; i++) {
        if (count_at(hashes, i) < 1 || (i && hash_at(hashes, i - 1) >= hash_at(hashes, i)))
            return fail_malformed(accumulator, type_setdigest.name);
        TRY(add_hash(accumulator, state, hash_at(hashes, i), count_at(hashes, i)));
    }
    return true;
}
MERGE_ROWS(merge_digest)

static bool digest_bytes(Accumulator *accumulator, void *state, Value *out) {
    Summary *digest = state;
    if (!digest->count)
        return true;
    TRY(summary_settle(accumulator, digest));
    shorten(digest);
    char *at = sketch_begin(accumulator, TAG_SET_DIGEST, (size_t)digest->count * ENTRY_BYTES, out);
    TRY(at);
    for (const Tuple *tuple = digest->tuples; tuple < digest->tuples + digest->count; tuple++) {
        at = mempcpy(at, &tuple->key, sizeof tuple->key);
        at = mempcpy(at, &(int16_t){(int16_t)fmin(tuple->weight, INT16_MAX)}, sizeof(int16_t));
    }
    return true;
}
FINISH_EACH(digest_bytes)

static const AggregateOps make_ops = {sizeof(Summary), add, merge_digest_rows, digest_bytes_each,
                                      digest_bytes_each},
                          merge_ops = {sizeof(Summary), merge_digest_rows, merge_digest_rows,
                                       digest_bytes_each, digest_bytes_each};

static bool bind_make(Binding *binding, Aggregate *aggregate) {
    const Type *type = binding->arguments[0];
    if (type->kind == TYPE_DOUBLE || type->kind == TYPE_BOOLEAN || type_is_nested(type))
        return fail_with(binding->err, ERR_FUNCTION_IMPLEMENTATION_MISSING,
                         "make_set_digest does not take %s", type->name);
    return bind_sketch(binding, aggregate);
}

const AggregateDef set_digest_aggregates[] = {
    {"make_set_digest(T) -> setdigest", &make_ops, bind_make,
     "A digest of the set of values, from which its size and its overlap with another are estimated."},
    {"merge_set_digest(setdigest) -> setdigest", &merge_ops, bind_sketch,
     "The digest of the union of the sets."},
    {0},
};

// How many values there are if `count` of their hashes are at most `hash`.
static double estimate_from(size_t count, int64_t hash) {
    return fmin((double)(count - 1) / (((double)hash + 0x1p63 + 1) / 0x1p64), 0x1p62);
}

static double size_of(Hashes hashes) {
    return hashes.count < MOST_HASHES ? (double)hashes.count
                                      : estimate_from(hashes.count, hash_at(hashes, hashes.count - 1));
}

// How many of the least `most` hashes of the union are in both.
static size_t count_shared(Hashes a, Hashes b, size_t most) {
    size_t shared = 0;
    for (size_t i = 0, j = 0; most && i < a.count && j < b.count; most--) {
        int64_t left = hash_at(a, i), right = hash_at(b, j);
        shared += left == right;
        i += left <= right;
        j += right <= left;
    }
    return shared;
}

static bool cardinality(Call *call UNUSED, int64_t *out, Text bytes) {
    *out = llround(size_of(hashes_of(bytes)));
    return true;
}
SCALAR_LOOP_1(cardinality, i64, text)

// As in Trino, the sample is as large as the smaller digest, even if both are exact.
static bool jaccard_index(Call *call UNUSED, double *out, Text first, Text second) {
    Hashes a = hashes_of(first), b = hashes_of(second);
    size_t sample = MIN(a.count, b.count);
    *out = (double)count_shared(a, b, sample) / (double)sample;
    return true;
}
SCALAR_LOOP_2(jaccard_index, f64, text, text)

// Both digests know every hash up to the last of one that is full.
static bool intersection_cardinality(Call *call UNUSED, int64_t *out, Text first, Text second) {
    Hashes a = hashes_of(first), b = hashes_of(second);
    double scale = fmax(size_of(a) / (double)a.count, size_of(b) / (double)b.count);
    *out = llround(fmin((double)count_shared(a, b, SIZE_MAX) * scale, fmin(size_of(a), size_of(b))));
    return true;
}
SCALAR_LOOP_2(intersection_cardinality, i64, text, text)

static bool hash_counts(Call *call UNUSED, MapWriter *out, Text bytes) {
    Hashes hashes = hashes_of(bytes);
    for (size_t i = 0; i < hashes.count; i++)
        TRY(map_add(out, (Value){.integer = hash_at(hashes, i)}, (Value){.integer = count_at(hashes, i)}));
    return true;
}
SCALAR_LOOP_1(hash_counts, map, text)

const ScalarDef set_digest_functions[] = {
    {"cardinality(setdigest) -> bigint", cardinality_loop},
    {"jaccard_index(setdigest, setdigest) -> double", jaccard_index_loop,
     .about = "Estimates the size of two sets' intersection over that of their union."},
    {"intersection_cardinality(setdigest, setdigest) -> bigint", intersection_cardinality_loop,
     .about = "Estimates how many values two sets share."},
    {"hash_counts(setdigest) -> map(bigint, smallint)", hash_counts_loop,
     .about = "A map from each hash that a set digest keeps to how often it came, up to 32,767."},
    {0},
};

static bool from_bytes(Call *call, StrWriter *out, Text bytes) {
    return sketch_from_bytes(call, out, bytes, merge_digest, &(Summary){0});
}
SCALAR_LOOP_1(from_bytes, text, text)

const CastDef set_digest_casts[] = {
    {KIND(SETDIGEST), KIND(VARBINARY), share_values_loop, OWN_VALUES},
    {KIND(VARBINARY), KIND(SETDIGEST), from_bytes_loop, CAN_FAIL},
    {0},
};
