// function/sketches/percentiles.h: what the two sketches of distributions share: asking for one percentile or
// an array of them, in an aggregate or a scalar function.
#pragma once
#include "function/aggregates/cell.h"
#include "function/sketches/sketch.h"

// The value of `type` below which lies `fraction` of a sketch that is settled and not empty.
typedef Value QuantileFn(const void *sketch, const Type *type, double fraction);

// `fractions` is a double or an array of them, and `out` one value or an array, as `result` is.
MUST_USE bool quantiles_of(Accumulator *accumulator, const void *sketch, QuantileFn *quantile,
                           const Type *result, Value fractions, Value *out);
// The same for a scalar function, whose result outlasts `reader`.
MUST_USE bool quantiles_for_call(Call *call, Accumulator *reader, const void *sketch, QuantileFn *quantile,
                                 Value fractions, Value *out);

// The state of approx_percentile is a sketch, and `offset` bytes after its start the fractions of its first
// row. Its intermediates are those two.
MUST_USE bool percentiles_merge(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                                SketchMergeFn *merge, size_t offset);
MUST_USE bool percentiles_intermediate(Accumulator *accumulator, uint32_t first, uint32_t count,
                                       GroupValueFn *bytes, size_t offset, Vector **out);
bool bind_percentiles(Binding *binding, Aggregate *aggregate);
