// exec/code_array.h: an array that gives small codes their numbers. It holds each number plus one, or zero.
#pragma once
#include "vector/vector.h"

enum { MOST_CODES = 1 << 22 };

// Whether an array of this size is worth clearing. `*credit` counts rows, and pays for it.
bool code_array_pays(uint64_t size, uint64_t *credit, const Budget *budget);
// False if some codes have no number; those get UINT32_MAX.
bool code_array_find(const uint32_t *array, uint32_t size, const uint32_t *codes, uint32_t count,
                     uint32_t *restrict numbers);
// Then gives those the numbers from `next` on, and returns the first row of each.
Rows code_array_fill(uint32_t *array, const uint32_t *codes, uint32_t count, uint32_t next, uint32_t *numbers,
                     Arena *scratch);
