// cli/hex_dump.h: bytes as Trino's command line shows them, "68 69", at any depth of a value.
#pragma once
#include "vector/page.h"

// With varchar in place of bytes; the same type if it has none.
const Type *hex_dump_type(Arena *arena, const Type *type);
// A flat vector as one of `dumped`, which is that type. Within a nested value a line has 16 bytes, and so it
// has everywhere if `breaks_lines`.
MUST_USE Vector *hex_dump_vector(Arena *arena, const Vector *vector, const Type *dumped, uint32_t count,
                                 bool breaks_lines, Error *err);
