// exec/rank_filter.c: heaps of sort words, one for each partition.
#include "exec/rank_filter.h"

#include "vector/key_table.h"
#include "vector/select.h"

enum { MOST_LIMIT = 1 << 16, FREE_WORDS = 1 << 19, MOST_WORDS = 1 << 22 };

struct RankFilter {
    KeyTable *partitions; // NULL once it has given up
    Block *heaps;         // `limit` words for each, the worst on top; they start as the worst of all words
    Budget *budget;
    uint32_t partition_count, limit;
    SortOrder order;
    uint64_t words, seen, dropped;
};

RankFilter *rank_filter_create(Arena *arena, TypeList types, uint32_t partition_count, SortOrder order,
                               int64_t limit) {
    TRY(limit <= MOST_LIMIT);
    RankFilter *filter = ARENA_NEW(arena, RankFilter);
    *filter = (RankFilter){key_table_create(arena, (TypeList){types.items, partition_count, 0}),
                           arena_block(arena),
                           arena_budget(arena),
                           partition_count,
                           (uint32_t)limit,
                           .order = order};
    return filter;
}

static void replace_top(uint64_t *heap, size_t size, uint64_t word) {
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < size; at = child) {
        child += child + 1 < size && heap[child + 1] > heap[child];
        if (heap[child] <= word)
            break;
        heap[at] = heap[child];
    }
    heap[at] = word;
}

const Page *rank_filter_apply(RankFilter *filter, const Page *page, Operator *op) {
    Arena *scratch = op->scratch;
    Error *err = op->err;
    uint32_t count = page->row_count;
    if (!filter->partitions)
        return page;
    TRY(page_load(&(Page){count, filter->partition_count + 1, page->columns}, err));
    const uint32_t *partitions =
        filter->partition_count
            ? key_table_insert(filter->partitions, (const Vector *const *)page->columns, count, scratch, err)
            : ARENA_ARRAY(scratch, uint32_t, count);
    TRY(partitions);
    uint64_t needed = (uint64_t)MAX(filter->partitions->keys->row_count, 1) * filter->limit;
    size_t size_bytes = filter->heaps->size_bytes + filter->partitions->slots.size_bytes +
                        row_buffer_size_bytes(filter->partitions->keys);
    if (needed > MOST_WORDS || (needed > FREE_WORDS && filter->dropped < filter->seen / 4) ||
        size_bytes > budget_limit(filter->budget) / 6 / op->slot->pipeline->driver_count) {
        key_table_shrink(filter->partitions);
        block_free(filter->heaps);
        filter->partitions = NULL;
        return page;
    }
    TRY(block_grow(filter->heaps, filter->budget, needed * sizeof(uint64_t), err));
    uint64_t *heaps = filter->heaps->data;
    memset(heaps + filter->words, 0xFF, (needed - filter->words) * sizeof *heaps);
    filter->words = needed;
    const uint64_t *words = vector_sort_words(scratch, page->columns[filter->partition_count], filter->order);
    uint8_t *keep = arena_alloc_raw(scratch, count);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t *heap = heaps + (size_t)partitions[i] * filter->limit;
        keep[i] = words[i] <= *heap;
        if (words[i] < *heap)
            replace_top(heap, filter->limit, words[i]);
    }
    Rows kept = rows_where(scratch, keep, count, true);
    filter->seen += count;
    filter->dropped += count - kept.count;
    return page_narrow(scratch, page, kept);
}
