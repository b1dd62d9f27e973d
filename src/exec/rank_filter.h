// exec/rank_filter.h: drops rows that cannot be among the first few of their partition, before they are kept.
// For each partition it holds a heap of the best values of the first sort key so far. It gives up when
// partitions are so many that it drops little.
#pragma once
#include "exec/operator.h"
#include "vector/row_buffer.h"
#include "vector/sort.h"

typedef struct RankFilter RankFilter;

// Pages have the partition's keys first, and then the sort key. NULL if `limit` is too large to be of use.
RankFilter *rank_filter_create(Arena *arena, TypeList types, uint32_t partition_count, SortOrder order,
                               int64_t limit);
// Takes the page's lazy vectors, as page_narrow() does.
MUST_USE const Page *rank_filter_apply(RankFilter *filter, const Page *page, Operator *op);
