// function/window.h: functions over a window. They see a batch of whole partitions, sorted, and are asked for
// one page of it after another. Any aggregate is one too.
#pragma once
#include "function/aggregate.h"

// Rows of the batch, from `start` up to `end`.
typedef struct Span {
    uint32_t start, end;
} Span;

// The arrays have an item for each row of the page.
typedef struct WindowPage {
    uint32_t first, count;
    const Span *partitions, *peers, *frames; // an empty frame has start == end
    const uint32_t *peer_numbers;            // within the partition, from zero
} WindowPage;

typedef struct WindowCall {
    const Aggregate *function;
    Lambda **lambdas;
    bool ignores_nulls;
    bool frames_advance;  // neither end of a frame is before that of the row before it
    bool starts_are_kept; // every frame starts where its partition does
    bool ends_are_kept;   // and likewise ends
    // Of the whole batch:
    uint32_t row_count;
    const Vector *const *args; // flat or constant
    const uint8_t *kept;       // by FILTER; NULL if all are
    Arena *arena;
    void *state; // starts as NULL
    // Of the page:
    Arena *scratch;
    Error *err;
} WindowCall;

// What a function reads of a page besides its partitions. The rest need not be right.
typedef enum WindowBasis { BASIS_POSITIONS, BASIS_PEERS, BASIS_FRAMES } WindowBasis;
WindowBasis window_basis(const Aggregate *function);

#define NO_ROW UINT32_MAX

// `rows` of a flat or constant vector, as a flat one; NO_ROW gives null. It overwrites `rows`.
Vector *gather_or_null(Arena *arena, const Vector *values, uint32_t *rows, uint32_t count);

// The result is not lazy, and lasts as long as `scratch` and the batch do.
MUST_USE const Vector *window_evaluate(WindowCall *call, const WindowPage *page);
