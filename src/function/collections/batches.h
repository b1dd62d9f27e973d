// function/collections/batches.h: loops that work on the elements of many rows at once, in bounded memory.
// Such a loop may fail for all its rows: try() then halves them until each failure is alone.
#pragma once
#include "function/adapter.h"
#include "vector/nested.h"

// Runs `loop` on runs of rows whose arguments are small together, and frees what each run needed.
MUST_USE bool run_in_batches(Call *call, const Vector *const *args, Vector *out, ScalarLoop *loop);

// Defines name##_loop from name##_batch.
#define BATCHED(name)                                                             \
    static bool name##_loop(Call *call, const Vector *const *args, Vector *out) { \
        return run_in_batches(call, args, out, name##_batch);                     \
    }

// The elements, or a map's keys (`part` 0) or values (1), of the rows where `out` is not null.
MUST_USE bool unpack_argument(Call *call, const Vector *argument, uint32_t part, const Vector *out,
                              Unpacked *elements);
// As call_lambda() for the last argument, a page of elements at a time. `parameters` are flat.
MUST_USE const Vector *apply_lambda(Call *call, const Vector *const *parameters, Rows owners);
// One array may have any number of elements, so this comes before each step that makes a vector of them all.
static inline MUST_USE bool check_element_room(Call *call, size_t count) {
    enum { ELEMENT_BYTES = sizeof(Str) + 2 * sizeof(uint32_t) }; // a value, its null and an index
    return arena_check_room(call->arena, count * ELEMENT_BYTES, call->err);
}
// Keeps the elements for which a flat vector of booleans is true.
MUST_USE bool keep_elements(Call *call, Unpacked *elements, uint32_t count, const Vector *booleans);
// Writes flat `source` to flat `target` from row `first` on, and copies its long strings into `arena`.
MUST_USE bool vector_keep(Arena *arena, Vector *target, uint32_t first, const Vector *source, Error *err);

static inline MUST_USE bool return_arrays(Call *call, const Unpacked *elements, Vector *out) {
    return arrays_pack(call->arena, elements, out->count, out->values, call->err);
}
// The caller sees to it that the keys differ and are not null.
MUST_USE bool return_maps(Call *call, const Unpacked *keys, const Unpacked *values, Vector *out);
