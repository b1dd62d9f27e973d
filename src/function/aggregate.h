// function/aggregate.h: aggregate functions.
// A group's state is `state_bytes` long and starts as zeros; the states of one aggregate form an array.
// An aggregate has one intermediate form, a few ordinary vectors, for partial results and spill alike.
// Extracting changes no state's meaning, later adds change nothing that was extracted, and a merge counts as
// rows that arrive then.
#pragma once
#include "function/function.h"

enum { MAX_INTERMEDIATES = 6 };

typedef struct Aggregate Aggregate;

// See function/window.h.
struct WindowCall;
struct WindowPage;
typedef const Vector *WindowFn(struct WindowCall *call, const struct WindowPage *page);

typedef struct Accumulator {
    const Aggregate *aggregate;
    void *states;
    uint32_t group_count;
    Arena *heap;    // for what states point to; dies with them
    Arena *scratch; // reset between pages; holds the vectors that are produced
    Error *err;
    Lambda **lambdas; // one for each of the aggregate's
} Accumulator;

// Adds `count` rows, row i to the group groups[i]. The vectors are flat, and may have nulls.
typedef bool AccumulateFn(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                          uint32_t count);
// Produces vectors for `count` groups from `first` on. Strings may borrow from the heap.
typedef bool ExtractFn(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out);

typedef struct AggregateOps {
    size_t state_bytes;
    AccumulateFn *add;   // takes the arguments
    AccumulateFn *merge; // takes intermediates
    ExtractFn *intermediate;
    ExtractFn *finish; // one vector; must also work for a group that got no row
} AggregateOps;

// An aggregate bound to types.
struct Aggregate {
    const char *name;
    const Type *result;
    const Type *const *argument_types; // the caller coerces its arguments to these
    uint32_t argument_count;
    const Type *intermediate_types[MAX_INTERMEDIATES];
    uint32_t intermediate_count;
    const AggregateOps *ops;
    WindowFn *window;               // in place of `ops`, for a function that needs OVER
    const Type *const *given_types; // as in a Function
    // The last arguments, if they are lambdas. They capture nothing, and have no input vector. The analyzer
    // sets them.
    LIST(const struct Expr *) lambdas;
    bool heeds_order;                // whether the order of the rows can change the result
    const struct Ordering *ordering; // see aggregates/ordered.h
};

// How many arguments come before the lambdas.
static inline uint32_t aggregate_value_count(const Aggregate *aggregate) {
    uint32_t count = aggregate->argument_count;
    while (count && aggregate->argument_types[count - 1]->kind == TYPE_FUNCTION)
        count--;
    return count;
}

bool aggregate_exists(const char *name); // or such a function
bool function_needs_window(const char *name);
// count(*) is "count" with no arguments. Fails as function_resolve() does.
MUST_USE const Aggregate *aggregate_resolve(Arena *arena, const char *name, const Type *const *types,
                                            uint32_t count, Error *err);
