// exec/operators/join_matcher.h: joins pages of left rows with one table, for every kind of join.
#pragma once
#include "exec/operators/join_build.h"

// A join as the probing drivers see it.
typedef struct ProbeSlot {
    Slot slot;
    const BuildSlot *build;
    ExprList left_read, payload; // the columns that the residual or the consumer reads
    uint32_t *left_channels;     // of `left_read` in the input
    uint32_t *output_channels;   // of `left_read` and `payload` in the output
    uint32_t residual_count;     // how many of `left_read`, from the first, the residual reads
    atomic_uint next_build_row, next_partition;
    // When the build has spilled, left rows are partitioned with their keys:
    ExprList spilled_exprs;
    uint32_t *spilled_key_channels;
    Partitioners partitioners;
} ProbeSlot;

typedef struct JoinMatcher JoinMatcher;

JoinMatcher *join_matcher_create(Operator *op);
// `in` starts with the left input's columns. MORE: call again, with any arguments.
Step join_matcher_probe(JoinMatcher *matcher, const JoinTable *table, const Page *in, const Page **out);
bool join_matcher_is_busy(const JoinMatcher *matcher);
// Once all probing has ended: of a page of right rows from `first` on, those that the join gives by
// themselves.
const Page *join_matcher_right_rows(JoinMatcher *matcher, const JoinTable *table, uint32_t first);
