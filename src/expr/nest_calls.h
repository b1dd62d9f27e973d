// expr/nest_calls.h: the calls whose results a nest has at hand, so that it need not be packed for them.
#pragma once
#include "expr/expr.h"
#include "vector/nest.h"

typedef enum NestCall {
    NEST_NONE,
    NEST_IS_NULL,
    NEST_FIELD,
    NEST_LENGTH,
    NEST_KEYS,
    NEST_VALUES,
    NEST_ENTRIES,
    NEST_ELEMENT, // for a constant position or key
} NestCall;

NestCall nest_call_of(const Expr *call);
// For any but NEST_ELEMENT. The result may be a nest.
Vector *nest_part(Arena *arena, const Nest *nest, NestCall kind, const Expr *call);
// `*out` is loaded, or NULL if the call raises an error for some row, which is left to the function.
MUST_USE bool nest_element(Arena *arena, const Nest *nest, const Expr *call, const Vector *wanted,
                           Vector **out, Error *err);
