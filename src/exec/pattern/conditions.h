// exec/pattern/conditions.h: the conditions of DEFINE, as a matcher's judge.
// The conjuncts that a row and its neighbours decide are evaluated ahead, a page at a time. The others, and
// any that fail near a row, are evaluated when the matcher asks; so a row that it never tests raises no
// error.
#pragma once
#include "exec/pattern/matcher.h"
#include "exec/pattern/terms.h"
#include "exec/sorted_partitions.h"

typedef struct Conditions Conditions;

Conditions *conditions_create(TermReader reader);
Judge *conditions_judge(Conditions *conditions);
MUST_USE bool conditions_begin_batch(Conditions *conditions, const SortedBatch *batch);
// Evaluates ahead for one more page. False when the whole batch was ready before.
bool conditions_prepare(Conditions *conditions);
void conditions_set_match_number(Conditions *conditions, uint32_t number);

// The rows of one of the batch's partitions.
static inline Span batch_partition(const SortedBatch *batch, uint32_t number) {
    return (Span){batch->peer_starts[batch->partition_peers[number]],
                  batch->peer_starts[batch->partition_peers[number + 1]]};
}
