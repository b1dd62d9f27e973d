// function/aggregates/ordered.h: ORDER BY inside an aggregate, as an aggregate that wraps another.
// Its name spells all that it does, so it compares, prints and travels as any other:
// "array_agg:distinct,#1 asc,+2 desc nulls first". Its arguments are the inner one's values, then the sort
// keys that are not among those, then the lambdas.
#pragma once
#include "function/aggregate.h"
#include "vector/sort.h"

typedef struct OrderingKey {
    uint32_t argument;
    SortOrder order;
} OrderingKey;

typedef struct Ordering {
    const Aggregate *inner;
    bool distinct;
    LIST(OrderingKey) keys;
} Ordering;

const char *ordered_name(Arena *arena, const Ordering *ordering);
// aggregate_resolve() for such a name.
MUST_USE const Aggregate *ordered_resolve(Arena *arena, const char *name, const Type *const *types,
                                          uint32_t count, Error *err);
