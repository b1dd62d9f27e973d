// connector/memory/sketch.c: HyperLogLog (Flajolet et al., 2007).
#include "connector/memory/sketch.h"
#include "vector/compare.h"

#include <math.h>

void sketch_add(Sketch *sketch, const Vector *flat, Arena *scratch) {
    const uint64_t *hashes = vectors_hash(scratch, &flat, 1, flat->count);
    const uint8_t *nulls = flat->nulls;
    for (uint32_t i = 0, count = flat->count; i < count; i++) {
        uint8_t *slot = &sketch->ranks[hashes[i] >> (64 - SKETCH_BITS)];
        uint8_t rank = (uint8_t)(1 + __builtin_ctzll(hashes[i] | 1ull << (64 - SKETCH_BITS)));
        if (rank > *slot && !(nulls && nulls[i]))
            *slot = rank;
    }
}

void sketch_merge(Sketch *sketch, const Sketch *other) {
    for (size_t i = 0; i < COUNT_OF(sketch->ranks); i++)
        sketch->ranks[i] = MAX(sketch->ranks[i], other->ranks[i]);
}

double sketch_estimate(const Sketch *sketch) {
    double slots = COUNT_OF(sketch->ranks), sum = 0, empty = 0;
    for (size_t i = 0; i < COUNT_OF(sketch->ranks); i++) {
        sum += 1 / (double)(1ull << sketch->ranks[i]);
        empty += sketch->ranks[i] == 0;
    }
    double estimate = 0.7213 / (1 + 1.079 / slots) * slots * slots / sum;
    return round(estimate < 2.5 * slots && empty ? slots * log(slots / empty) : estimate);
}
