// vector/nest.h: arrays, maps and rows that are still in their parts, as a file has them.
// A VectorLoader may give one in place of a loaded vector. It is lazy, and vector_load() packs it; whoever
// wants only elements, lengths or fields takes the parts instead, dictionaries and all.
#pragma once
#include "vector/page.h"

typedef struct Nest {
    const Type *type;
    uint32_t count;
    uint8_t *nulls;          // NULL if none is. A null array or map is empty; a null row's fields are null.
    const uint32_t *offsets; // of arrays and maps, as in Unpacked
    Vector **parts;          // the elements, the keys and values, or each field; loaded, or nests
} Nest;

Vector *vector_of_nest(Arena *arena, Nest nest);
// As vector_load(), but it may leave a nest.
MUST_USE bool vector_load_parts(Vector *vector, Error *err);

// These take what that leaves.
// NULL if it is loaded.
const Nest *vector_nest(Vector *vector);
// As vector_gather(), and a nest stays one.
Vector *nest_gather(Arena *arena, const Vector *vector, Rows rows);
Vector *nest_slice(Arena *arena, const Vector *vector, uint32_t first, uint32_t count);
