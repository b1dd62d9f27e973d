// function/sketches/summary.h: weighted 64-bit keys in order, each once, of which some may have been dropped.
// Ranks are bounded as by Greenwald and Khanna, "Space-Efficient Online Computation of Quantile Summaries":
// the weight of all keys up to a tuple's is at least the sum of `weight` and `dropped` so far, and at most
// `doubt` more.
#pragma once
#include "function/sketches/sketch.h"

typedef struct Tuple {
    int64_t key;
    double weight;  // known to be at the key
    double dropped; // of lesser keys
    double doubt;
} Tuple;

typedef struct Summary {
    Tuple *tuples;
    uint32_t count, capacity;
    uint32_t settled; // the tuples after these are in no order yet
} Summary;

// Shortens a settled summary.
typedef void ShortenFn(Summary *summary);

// Merges the tuples that are not settled into the rest. They must be exact, or be those of one settled
// summary.
MUST_USE bool summary_settle(Accumulator *accumulator, Summary *summary);
// Room for `more` tuples, which it may make by settling and shortening.
MUST_USE bool summary_make_room(Accumulator *accumulator, Summary *summary, size_t more, ShortenFn *shorten);

static ALWAYS_INLINE MUST_USE bool summary_add(Accumulator *accumulator, Summary *summary, ShortenFn *shorten,
                                               int64_t key, double weight) {
    TRY(LIKELY(summary->count < summary->capacity) || summary_make_room(accumulator, summary, 1, shorten));
    summary->tuples[summary->count++] = (Tuple){key, weight, 0, 0};
    return true;
}
