// function/time/dense.h: calendar arithmetic on whole pages of dates, or of timestamps in microseconds.
// Each is false, with no error, unless the arguments' types and bounds rule out every failure. The function
// of single values then does the page; it also defines the result.
#pragma once
#include "function/time/common.h"

// One of the two is zero.
typedef struct Span {
    int64_t millis, months;
} Span;

// To the start of a unit of up to a year. A week starts on Monday.
bool dense_truncate(Call *call, const Vector *in, Span unit, Vector *out);
bool dense_shift(Call *call, const Vector *in, const Vector *counts, Span unit, Vector *out);
bool dense_difference(Call *call, const Vector *from, const Vector *to, Span unit, Vector *out);
