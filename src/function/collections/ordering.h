// function/collections/ordering.h: the order of elements. Unlike ORDER BY, and as in Trino, it is an error
// when the comparison of two arrays or rows comes to a null.
#pragma once
#include "function/adapter.h"

// As value_compare(). With `nan_least`, NaN comes before every number.
MUST_USE bool order_strictly(Call *call, const Type *type, Value a, Value b, bool nan_least, int *out);
// Sorts positions in `array` by their elements, nulls last; ties keep their order. Takes the workspace's
// last block.
MUST_USE bool sort_positions(Call *call, const ArrayView *array, uint32_t *positions, uint32_t count,
                             bool descending);
// greatest() and least() of arrays and rows.
ScalarLoop extreme_nested_loop;

// For a function that orders the elements, keys or values of its first argument.
static inline bool bind_ordering(Binding *binding) {
    binding->flags |= binding->arguments[0]->depth > 1 ? CAN_FAIL : 0;
    return true;
}

static inline MUST_USE bool check_top_count(Call *call, int64_t count) {
    return count >= 0 || fail_argument(call, "n must be greater than or equal to 0");
}
