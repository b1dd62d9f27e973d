// expr/simplify.h: constant folding and algebra. A rewrite may remove an error, but never adds one.
#pragma once
#include "expr/expr.h"

// A constant part that fails is left as it is, to fail only if a row reaches it.
const Expr *expr_simplify(Arena *arena, const Environment *environment, const Expr *expr);
// The value of an expression without columns. Its text lives in `arena`.
MUST_USE bool expr_evaluate_constant(Arena *arena, const Environment *environment, const Expr *expr,
                                     Value *out, Error *err);
// Whether it is sure to be null when all of `columns` are.
bool expr_is_null_when(const Expr *expr, const ExprSet *columns);
// Whether the conjunct is never true when all of `columns` are null.
bool expr_rejects_nulls(const Expr *conjunct, const ExprSet *columns);
