// function/sketches/sketch.c: the loops and errors that the sketches share.
#include "function/sketches/sketch.h"

bool fail_malformed(Accumulator *accumulator, const char *type_name) {
    return fail_with(accumulator->err, ERR_INVALID_CAST_ARGUMENT, "The bytes are not a %s that Stretto wrote",
                     type_name);
}

bool sketches_merge(Accumulator *accumulator, const uint32_t *groups, const Vector *sketches,
                    SketchMergeFn *merge) {
    for (uint32_t row = 0; row < sketches->count; row++)
        TRY(vector_is_null(sketches, row) || merge(accumulator, state_of(accumulator, groups[row]),
                                                   str_text((const Str *)sketches->values + row)));
    return true;
}

char *sketch_begin(Accumulator *accumulator, SketchTag tag, size_t more_bytes, Value *out) {
    TRY(more_bytes < STR_MAX_BYTES || fail_input(accumulator, "A sketch cannot be larger than 2 GB"));
    char *bytes = arena_try_alloc(accumulator->scratch, 1 + more_bytes, accumulator->err);
    TRY(bytes);
    *bytes = (char)tag;
    *out = (Value){.text = {bytes, 1 + more_bytes}};
    return bytes + 1;
}

Accumulator sketch_reader(Call *call) {
    if (call->state)
        arena_reset(call->state);
    else
        call->state = arena_child(call->lasting);
    return (Accumulator){.heap = call->state, .scratch = call->state, .err = call->err};
}

bool sketch_from_bytes(Call *call, StrWriter *out, Text bytes, SketchMergeFn *merge, void *empty) {
    Accumulator reader = sketch_reader(call);
    return merge(&reader, empty, bytes) && writer_borrow(out, bytes);
}

bool check_fraction(Accumulator *accumulator, Value fraction) {
    if (fraction.is_null)
        return fail_input(accumulator, "A percentile or quantile cannot be null");
    return (fraction.number >= 0 && fraction.number <= 1) ||
           fail_input(accumulator, "A percentile or quantile must be between 0 and 1, not %g",
                      fraction.number);
}

bool bind_sketch(Binding *binding UNUSED, Aggregate *aggregate) {
    push_intermediate(aggregate, aggregate->result);
    return true;
}
