// function/compiled.h: work that depends only on a call's pattern arguments, kept until they change.
// A constant pattern is thus compiled once for each driver.
#pragma once
#include "function/adapter.h"

// The texts are copies in `arena`, which also owns the result. NULL means that call->err is filled.
typedef void *CompileFn(Call *call, Arena *arena, Text pattern, Text option);

// What call->state points to.
typedef struct Compiled {
    Arena *arena;
    Text pattern, option;
    void *result; // NULL after a failure
} Compiled;

// For a "%.*s" in an error's message.
#define QUOTED(text) (int)MIN((text).size, 200), (text).data

// An empty buffer that the call's rows use in turn. It occupies call->state.
static inline TextBuffer *call_buffer(Call *call) {
    if (!call->state)
        call->state = arena_copy(call->lasting, &(TextBuffer){.arena = call->lasting}, sizeof(TextBuffer));
    TextBuffer *buffer = call->state;
    buffer->size = 0;
    return buffer;
}

#define NO_OPTION ((Text){"", 0})

MUST_USE void *call_recompile(Call *call, CompileFn *compile, Text pattern, Text option);

// Runs for each row, so short texts avoid a call: both can be read past their end.
static ALWAYS_INLINE bool is_same_argument(Text text, Text copy) {
    if (text.size != copy.size || text.size == 0 || text.size > sizeof(uint64_t))
        return text.size == copy.size && (text.size == 0 || text_equal(text, copy));
    uint64_t a, b;
    memcpy(&a, text.data, sizeof a);
    memcpy(&b, copy.data, sizeof b);
    return (a ^ b) << (64 - 8 * text.size) == 0;
}

static ALWAYS_INLINE MUST_USE void *call_compiled(Call *call, CompileFn *compile, Text pattern, Text option) {
    const Compiled *last = call->state;
    if (LIKELY(last && last->result && is_same_argument(pattern, last->pattern) &&
               is_same_argument(option, last->option)))
        return last->result;
    return call_recompile(call, compile, pattern, option);
}
