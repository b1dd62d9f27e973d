// function/sketches/sketch.h: what the sketches share. Each is an aggregate's state that can be written as
// bytes, and merged from them; reading one is merging it into an empty state. Users can store the bytes, so
// their layouts and hashes are fixed, a first byte tells the kinds apart, and merging checks all that it
// reads.
#pragma once
#include "function/adapter.h"
#include "function/aggregates/aggregates.h"

typedef enum SketchTag {
    TAG_SPARSE_HYPERLOGLOG = 'h',
    TAG_DENSE_HYPERLOGLOG = 'H',
    TAG_POINTS = 't',
    TAG_CENTROIDS = 'T',
    TAG_INTEGER_SUMMARY = 'q',
    TAG_FLOAT_SUMMARY = 'Q',
    TAG_SET_DIGEST = 'S',
} SketchTag;

typedef bool SketchMergeFn(Accumulator *accumulator, void *state, Text bytes);

#define fail_input(accumulator, ...) fail_with((accumulator)->err, ERR_INVALID_FUNCTION_ARGUMENT, __VA_ARGS__)
bool fail_malformed(Accumulator *accumulator, const char *type_name);

// Merges each row of flat `sketches` that is not null into its group.
MUST_USE bool sketches_merge(Accumulator *accumulator, const uint32_t *groups, const Vector *sketches,
                             SketchMergeFn *merge);
// Makes `out` the bytes, for the caller to fill after the tag. Gives where they go on.
MUST_USE char *sketch_begin(Accumulator *accumulator, SketchTag tag, size_t more_bytes, Value *out);
// What a scalar function needs to read a row's sketches. Its memory lasts until the next call of this.
Accumulator sketch_reader(Call *call);
// The body of a cast from varbinary: `empty` is a zeroed state in which to try the bytes.
MUST_USE bool sketch_from_bytes(Call *call, StrWriter *out, Text bytes, SketchMergeFn *merge, void *empty);

// Fails unless it is from 0 to 1.
MUST_USE bool check_fraction(Accumulator *accumulator, Value fraction);

static ALWAYS_INLINE double load_number(const char *at) { return slot_load(LAYOUT_F64, at).number; }
static ALWAYS_INLINE char *store_number(char *at, double number) {
    return mempcpy(at, &number, sizeof number);
}

// Defines merge##_rows, an AccumulateFn for one vector of sketches.
#define MERGE_ROWS(merge)                                                                                   \
    static bool merge##_rows(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs, \
                             uint32_t count UNUSED) {                                                       \
        return sketches_merge(accumulator, groups, inputs[0], merge);                                       \
    }

// For an aggregate whose intermediate form is its result.
bool bind_sketch(Binding *binding, Aggregate *aggregate);
