// function/compiled.c: replaces what a call has compiled.
#include "function/compiled.h"

void *call_recompile(Call *call, CompileFn *compile, Text pattern, Text option) {
    Compiled *state = call->state;
    if (state) {
        arena_reset(state->arena);
    } else {
        state = call->state = ARENA_NEW(call->lasting, Compiled);
        state->arena = arena_child(call->lasting);
    }
    state->result = NULL;
    char *copy = arena_try_alloc(state->arena, pattern.size + option.size, call->err);
    TRY(copy);
    state->pattern = (Text){memcpy(copy, pattern.data, pattern.size), pattern.size};
    state->option = (Text){memcpy(copy + pattern.size, option.data, option.size), option.size};
    return state->result = compile(call, state->arena, state->pattern, state->option);
}
