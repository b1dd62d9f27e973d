// function/aggregates/row_log.h: the state of aggregates that keep every row until the end.
// Intermediates: a group's rows as bytes, and how many they are.
#pragma once
#include "function/aggregates/aggregates.h"

// Some groups' rows: those of group i are offsets[i] to offsets[i + 1].
typedef struct LoggedRows {
    const Vector **columns; // flat, one for each argument; a setting has a row for each group
    const uint32_t *offsets;
    uint32_t group_count, row_count;
} LoggedRows;

typedef struct RowLogOps {
    AggregateOps ops;
    // Fills the rows of `out` whose groups have rows. The others are null already.
    bool (*result)(Accumulator *accumulator, const LoggedRows *rows, Vector *out);
    // A bit for each argument that is a setting, which is kept for a group's first row only.
    uint32_t settings;
} RowLogOps;

enum { ROW_LOG_STATE_BYTES = 24 };
AccumulateFn row_log_add, row_log_merge;
ExtractFn row_log_intermediate, row_log_finish;
#define ROW_LOG_OPS(finish) \
    { ROW_LOG_STATE_BYTES, row_log_add, row_log_merge, row_log_intermediate, finish }

// NULL unless it makes its result from logged rows.
const RowLogOps *row_log_ops(const Aggregate *aggregate);
bool row_log_is_setting(const Aggregate *aggregate, uint32_t argument);
void row_log_push_intermediates(Aggregate *aggregate);
MUST_USE bool row_log_read(Accumulator *accumulator, uint32_t first, uint32_t count, LoggedRows *rows);
MUST_USE Vector *row_log_result(Accumulator *accumulator, const RowLogOps *ops, const LoggedRows *rows);
// The group of each row, as integers.
Vector *logged_groups(Arena *arena, const LoggedRows *rows);
// Numbers the distinct pairs of a group and the values of the first `column_count` columns, in the order of
// their first rows, and gives each row's number.
MUST_USE uint32_t *logged_number_distinct(Accumulator *accumulator, const LoggedRows *rows,
                                          uint32_t column_count);
