// function/window/common.h: what this folder's files share.
#pragma once
#include "function/window.h"

#define NO_ROW UINT32_MAX

// `rows` of a flat or constant vector, as a flat one; NO_ROW gives null. It overwrites `rows`.
Vector *gather_or_null(Arena *arena, const Vector *values, uint32_t *rows, uint32_t count);
// For `count` groups in their first state.
Accumulator window_accumulator(const WindowCall *call, Arena *arena, uint32_t count);
const uint32_t *numbers_below(Arena *arena, uint32_t count);

// sliding.c: constant time for a row. NULL if the aggregate or its frames do not allow that.
WindowFn *sliding_function(const WindowCall *call);
// frames.c: any aggregate, on any frames.
WindowFn aggregate_frames;
