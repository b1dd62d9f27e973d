// vector/lazy.h: what a lazy vector holds, private to this folder.
#pragma once
#include "vector/vector.h"

typedef struct Lazy {
    VectorLoader *load;
    void *source;
    uint32_t column;
    Rows rows;
    Arena *arena;
    Vector *successor; // what page_narrow() made of it, so that a column that appears twice loads once
} Lazy;

// Calls the loader of a lazy vector, which may give another.
MUST_USE bool lazy_step(Vector *vector, Error *err);
