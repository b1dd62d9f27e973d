// connector/memory/sketch.h: a HyperLogLog estimate of a column's distinct values, good to about 3%.
#pragma once
#include "vector/vector.h"

enum { SKETCH_BITS = 10 };

// Zero is empty.
typedef struct Sketch {
    uint8_t ranks[1 << SKETCH_BITS];
} Sketch;

void sketch_add(Sketch *sketch, const Vector *flat, Arena *scratch); // nulls do not count
void sketch_merge(Sketch *sketch, const Sketch *other);
double sketch_estimate(const Sketch *sketch);
