// function/sketches/centroids.h: weighted points on a line, in no order. A t-digest and a numeric histogram
// are both such a list, and differ in which neighbours they join when it grows long.
//
//   points     | t | the means |                                    each weighs 1
//   centroids  | T | least | greatest | the means | the weights |
#pragma once
#include "function/sketches/sketch.h"

typedef struct Centroids {
    double *means;
    double *weights; // NULL while each is 1
    uint32_t count, capacity;
    double least, greatest; // of the points that were joined, if `has_joined`
    bool has_joined;
} Centroids;

// Joins some neighbours of a list that is sorted and has weights.
typedef bool JoinFn(Accumulator *accumulator, Centroids *list);

// When a list of `most` or more is full, `join` is asked to shorten it.
typedef struct Thinning {
    JoinFn *join;
    size_t most;
} Thinning;

MUST_USE bool centroids_make_room(Accumulator *accumulator, Centroids *list, Thinning thinning,
                                  bool needs_weights);

static ALWAYS_INLINE MUST_USE bool centroids_add(Accumulator *accumulator, Centroids *list, Thinning thinning,
                                                 double mean, double weight) {
    if (UNLIKELY(list->count == list->capacity || (weight != 1 && !list->weights)))
        TRY(centroids_make_room(accumulator, list, thinning, weight != 1));
    if (list->weights)
        list->weights[list->count] = weight;
    list->means[list->count++] = mean;
    return true;
}

static ALWAYS_INLINE double centroid_weight(const Centroids *list, size_t i) {
    return list->weights ? list->weights[i] : 1;
}

// Sorts by mean, and makes `least` and `greatest` those of all the points.
MUST_USE bool centroids_sort(Accumulator *accumulator, Centroids *list);
MUST_USE bool centroids_join(Accumulator *accumulator, Centroids *list, JoinFn *join);
// Checks the layout, but not the numbers.
MUST_USE bool centroids_merge(Accumulator *accumulator, Centroids *list, Thinning thinning, Text bytes);
GroupValueFn centroids_bytes; // null if it is empty
