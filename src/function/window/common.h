// function/window/common.h: what this folder's files share.
#pragma once
#include "function/window.h"

// For `count` groups in their first state.
Accumulator window_accumulator(const WindowCall *call, Arena *arena, uint32_t count);
const uint32_t *numbers_below(Arena *arena, uint32_t count);

// sliding.c: constant time for a row. NULL if the aggregate or its frames do not allow that.
WindowFn *sliding_function(const WindowCall *call);
// frames.c: any aggregate, on any frames.
WindowFn aggregate_frames;
