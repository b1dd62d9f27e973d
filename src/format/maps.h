// format/maps.h: packing the maps of a file, whose keys nobody has checked.
#pragma once
#include "vector/nested.h"

// Map i has entries offsets[i] to offsets[i + 1] of `keys` and `values`. Where a key repeats, it keeps its
// first place and its last value. A null key is HIVE_BAD_DATA, to which the caller adds the file's name.
MUST_USE bool format_pack_maps(Arena *arena, const Vector *keys, const Vector *values,
                               const uint32_t *offsets, uint32_t count, Str *out, Error *err);
