// exec/row_filter.h: applies conjuncts and join filters to pages, one after another, so that each loads its
// columns only for the rows that are left. Those that cannot fail are put in order of what they cost and
// drop, as measured while running; a join filter that drops little is rested.
#pragma once
#include "exec/key_filter.h"
#include "exec/operator.h"

typedef struct RowFilter RowFilter;

RowFilter *row_filter_create(Operator *op, ExprList inputs, ExprList conjuncts);
void row_filter_add_keys(RowFilter *filter, uint32_t channel, const KeyFilter *keys);
// The rows that pass, perhaps none, as by page_narrow(). `kept` gets their numbers, unless it is NULL.
MUST_USE const Page *row_filter_apply(RowFilter *filter, const Page *page, Rows *kept, Arena *scratch,
                                      Error *err);
