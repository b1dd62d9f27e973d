// expr/range.h: whether a condition can hold anywhere in a range of a column's values.
#pragma once
#include "expr/expr.h"

// What is certain about some rows of one column.
typedef struct ValueRange {
    bool may_have_null, may_have_value;
    bool has_range; // every value lies in [min, max]; false for floats unless no value can be NaN
    Value min, max;
    // Optional, such as a Bloom filter: false if no row has that value, which is not null.
    bool (*may_contain)(const void *context, Value value);
    const void *context;
} ValueRange;

bool range_may_have(const ValueRange *range, const Type *type, Value value); // never a null
// False only if no row whose `column` is in the range can make the condition true.
bool expr_may_hold(const Expr *condition, const Expr *column, const ValueRange *range);
