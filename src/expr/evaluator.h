// expr/evaluator.h: evaluates expressions over pages, for one driver.
// Parts that several expressions share are evaluated once a page, and a part that reads one dictionary
// column once a dictionary. A branch sees only the rows that take it, so no other row can raise an error.
#pragma once
#include "expr/expr.h"

typedef struct Evaluator Evaluator;

// `inputs` names the columns of the pages to come.
Evaluator *evaluator_create(Arena *arena, const Environment *environment, ExprList inputs, ExprList exprs);
// One vector for each expression, in `scratch`. A bare column is passed on as it is, lazy or not.
MUST_USE Page *evaluator_run(Evaluator *evaluator, const Page *page, Arena *scratch, Error *err);
// The lambdas among a call's arguments, by position. NULL if it has none.
Lambda **evaluator_lambdas(Arena *arena, const Environment *environment, ExprList args);
// Loads the columns that the expressions read, as vector_load_parts() does.
MUST_USE bool evaluator_load(const Evaluator *evaluator, const Page *page, Error *err);
