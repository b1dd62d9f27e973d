// vector/nested.h: between vectors of packed values and vectors of their parts, so that dense kernels and
// lambdas can work on all the elements of a page at once. Unpacked strings borrow from the packed ones.
#pragma once
#include "type/nested.h"
#include "vector/vector.h"

// Each row of a flat or constant vector of arrays (`part` 0), or of maps (0 for keys, 1 for values). A row
// that `skipped` flags, which may be NULL, or that is null, is empty.
ArrayView *vector_views(Arena *arena, const Vector *nested, uint32_t part, const uint8_t *skipped);

// The elements of array i are rows offsets[i] to offsets[i + 1] of `values`, which is flat.
typedef struct Unpacked {
    const Vector *values;
    const uint32_t *offsets;
} Unpacked;

MUST_USE bool arrays_unpack(Arena *arena, const Type *element, const ArrayView *arrays, uint32_t count,
                            Unpacked *out, Error *err);
// For each element, the number of its array.
Rows unpacked_owners(Arena *arena, const Unpacked *elements, uint32_t count);
// `count` arrays of elements->values->type, in any width.
MUST_USE bool arrays_pack(Arena *arena, const Unpacked *elements, uint32_t count, Str *out, Error *err);
// The same for maps. The caller sees to it that each one's keys differ and are not null.
MUST_USE bool maps_pack(Arena *arena, const Unpacked *keys, const Vector *values, uint32_t count, Str *out,
                        Error *err);
// Writes to each row of flat `out` the array of that row's values in `length` flat or constant columns.
MUST_USE bool arrays_from_columns(Arena *arena, const Vector *const *columns, uint32_t length, Vector *out,
                                  Error *err);

// One field of a flat or constant vector of rows, as a flat vector. It is null where the row is.
Vector *rows_field(Arena *arena, const Vector *rows, uint32_t index);
// `fields` are not lazy.
MUST_USE bool rows_pack(Arena *arena, const Type *type, const Vector *const *fields, uint32_t count, Str *out,
                        Error *err);
