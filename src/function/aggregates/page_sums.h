// function/aggregates/page_sums.h: exact sums of a flat I32 or I64 vector, for one group or a few.
#pragma once
#include "function/aggregates/aggregates.h"

int128 sum_one_group(const Vector *input, size_t count);

typedef struct PageSums {
    int128 sums[FEW_GROUPS];
    int64_t counts[FEW_GROUPS]; // of rows that are not null
} PageSums;

// Fills `out` from the first rows, and returns how many: nearly all, or none if the values lie too far apart.
size_t sum_few_groups(PageSums *out, uint32_t group_count, const uint32_t *groups, const Vector *input,
                      size_t count);
