// exec/range_index.h: lets a join with inequalities try only the build rows that can pass them.
// Each side of an inequality becomes a word, such that a pair passes only if the right word is at most the
// left. A key's rows are sorted by their first word, so a left row's candidates are a prefix of them. A tree
// of the least second words then skips those that fail the other inequality. A match so costs O(log n),
// whatever the lengths of the intervals. The join still tests each pair that is left.
#pragma once
#include "exec/join_table.h"
#include "exec/operator.h"

typedef struct RangeIndex RangeIndex;

// For a table that is complete; `payload` names its columns. It leaves table->ranges NULL if keys have few
// rows.
MUST_USE bool range_index_build(JoinTable *table, const JoinKeys *keys, ExprList payload, Operator *op);

// One side of each inequality, in a form that cannot fail: a value that does is one that passes.
ExprList range_operands(Arena *arena, const JoinKeys *keys, bool left);
// `operands` are those of the left rows. It shortens their candidates, and gives the limits for
// range_index_take().
const uint64_t *range_index_narrow(const RangeIndex *index, const Page *operands, Candidates *candidates,
                                   Arena *arena);
// Writes up to `most` build rows from `*position` to `end` that are within `limit`, and moves past them.
uint32_t range_index_take(const RangeIndex *index, uint32_t *position, uint32_t end, uint64_t limit,
                          uint32_t *rows, uint32_t most);
