// function/sketches/summary.c: growing a summary, and merging its new tuples in.
#include "function/sketches/summary.h"

#include "vector/sort.h"

enum { FEWEST_TO_SETTLE = 64 };

static Tuple *sorted_copy(Accumulator *accumulator, const Tuple *tuples, uint32_t count) {
    Tuple *copy = arena_try_alloc(accumulator->scratch, count * sizeof *copy, accumulator->err);
    TRY(copy);
    int64_t *keys = (int64_t *)copy;
    bool is_sorted = true;
    for (uint32_t i = 0; i < count; i++) {
        keys[i] = tuples[i].key;
        is_sorted &= i == 0 || keys[i - 1] <= keys[i];
    }
    if (is_sorted)
        return memcpy(copy, tuples, count * sizeof *copy);
    Vector vector = {.type = &type_bigint, .layout = LAYOUT_I64, .count = count, .values = keys};
    const uint32_t *order =
        vectors_sort(accumulator->scratch, &vector, &(SortOrder){0}, 1, count, accumulator->err);
    TRY(order);
    for (uint32_t i = 0; i < count; i++)
        copy[i] = tuples[order[i]];
    return copy;
}

// One of two summaries that are merged from their ends.
typedef struct Side {
    const Tuple *first, *end;
    double unsure; // how much of what it has passed may belong to lesser keys
} Side;

static void take(Side *side, Tuple *merged) {
    double doubt = side->unsure;
    for (; side->end > side->first && side->end[-1].key == merged->key; side->end--) {
        const Tuple *tuple = side->end - 1;
        merged->weight += tuple->weight;
        merged->dropped += tuple->dropped;
        doubt = tuple->doubt;
        side->unsure = tuple->dropped + tuple->doubt;
    }
    merged->doubt += doubt;
}

static int64_t last_key(const Side *side) { return side->end > side->first ? side->end[-1].key : INT64_MIN; }

bool summary_settle(Accumulator *accumulator, Summary *summary) {
    uint32_t new_count = summary->count - summary->settled;
    if (new_count == 0)
        return true;
    Tuple *tuples = summary->tuples, *end = tuples + summary->count, *at = end;
    const Tuple *sorted = sorted_copy(accumulator, tuples + summary->settled, new_count);
    TRY(sorted);
    Side old = {tuples, tuples + summary->settled, 0}, added = {sorted, sorted + new_count, 0};
    while (old.end > old.first || added.end > added.first) {
        Tuple merged = {.key = MAX(last_key(&old), last_key(&added))};
        take(&old, &merged);
        take(&added, &merged);
        *--at = merged;
    }
    summary->settled = summary->count = (uint32_t)(end - at);
    memmove(tuples, at, summary->count * sizeof *tuples);
    return true;
}

bool summary_make_room(Accumulator *accumulator, Summary *summary, size_t more, ShortenFn *shorten) {
    if (summary->count + more <= summary->capacity)
        return true;
    if (summary->count >= FEWEST_TO_SETTLE) {
        TRY(summary_settle(accumulator, summary));
        shorten(summary);
        summary->settled = summary->count;
        if (2 * (size_t)summary->count + more <= summary->capacity)
            return true;
    }
    size_t capacity = MAX(2 * (size_t)summary->capacity, summary->count + more);
    TRY(capacity <= INT32_MAX || fail_input(accumulator, "A sketch cannot hold more than 2 billion values"));
    Tuple *tuples = arena_try_alloc(accumulator->heap, capacity * sizeof *tuples, accumulator->err);
    TRY(tuples);
    if (summary->count)
        memcpy(tuples, summary->tuples, summary->count * sizeof *tuples);
    summary->tuples = tuples;
    summary->capacity = (uint32_t)capacity;
    return true;
}
