// function/adapter.c: calling a function on vectors; the only function code that knows of nulls and
// constants.
#include "function/adapter.h"

bool absorb_error(Call *call, Vector *out, uint32_t row) {
    TRY(call->returned_null || (call->null_on_error && error_is_suppressible(call->err->code)));
    call->returned_null = false;
    vector_set_null(call->arena, out, row);
    return true;
}

bool writer_grow(StrWriter *out, size_t size) {
    enum { CHUNK_BYTES = 8192 };
    if (size > STR_MAX_BYTES - out->size)
        return fail_argument(out->call, "A string cannot be longer than %d bytes", STR_MAX_BYTES);
    size_t capacity = MIN(MAX(2 * out->size + size, CHUNK_BYTES), STR_MAX_BYTES);
    char *larger = arena_try_alloc(out->call->arena, capacity, out->call->err);
    TRY(larger);
    out->data = memcpy(larger, out->data, out->size);
    out->capacity = capacity;
    return true;
}

bool array_writer_grow(ArrayWriter *out, size_t count) {
    if (count <= out->capacity - out->count)
        return true;
    if (count > NESTED_MAX_BYTES - out->count)
        return fail_argument(out->call, "An array cannot have more than %d elements", NESTED_MAX_BYTES);
    size_t capacity = MAX(2 * out->count + count, 64);
    Value *larger = arena_try_alloc(out->call->arena, capacity * sizeof(Value), out->call->err);
    TRY(larger);
    out->items = out->count ? memcpy(larger, out->items, out->count * sizeof(Value)) : larger;
    out->capacity = capacity;
    return true;
}

bool write_array(Call *call, Vector *out, uint32_t row, const ArrayWriter *writer) {
    Value packed = {0};
    return pack_array(call->arena, out->type, writer->items, writer->count, &packed.text, call->err) &&
           write_value(call, out, row, &packed);
}

bool write_map(Call *call, Vector *out, uint32_t row, const MapWriter *writer) {
    Value packed = {0};
    return pack_map(call->arena, out->type, writer->keys.items, writer->values.items, writer->keys.count,
                    &packed.text, call->err) &&
           write_value(call, out, row, &packed);
}

bool share_values_loop(Call *call, const Vector *const *args, Vector *out) {
    const Vector *in = args[0]->encoding == VECTOR_CONSTANT && out->count > 1
                           ? vector_flatten(call->arena, args[0])
                           : args[0];
    out->layout = in->layout;
    out->values = in->values;
    out->has_bounds = in->has_bounds;
    out->bounds = in->bounds;
    return true;
}

static Vector *call_flat(Call *call, const Vector *const *args, uint32_t count) {
    const Function *function = call->function;
    const Type *type = function->result;
    Vector *out = ARENA_NEW(call->arena, Vector);
    *out = (Vector){.type = type, .encoding = VECTOR_FLAT, .layout = type->layout, .count = count};
    if (!(function->flags & TAKES_NULLS))
        out->nulls = vectors_any_null(call->arena, args, function->argument_count, count);
    if (!(function->flags & OWN_VALUES)) {
        // Loops skip null rows, whose booleans and strings must still be valid.
        bool cleared = out->nulls && (type->layout == LAYOUT_I8 || type->layout == LAYOUT_STR);
        out->values =
            (cleared ? arena_alloc : arena_alloc_raw)(call->arena, count * layout_size(type->layout));
    }
    TRY(function->loop(call, args, out) && cancel_check(call->err));
    return out;
}

Vector *function_call(Call *call, const Vector *const *args, uint32_t count) {
    const Function *function = call->function;
    bool once = !(function->flags & VOLATILE), is_null = count == 0;
    for (uint32_t i = 0; i < function->argument_count; i++) {
        bool constant = args[i]->encoding == VECTOR_CONSTANT;
        once &= constant;
        is_null |= constant && vector_is_null(args[i], 0) && !(function->flags & TAKES_NULLS);
    }
    if (is_null)
        return vector_constant(call->arena, function->result, (Value){.is_null = true}, count);
    if (!once)
        return call_flat(call, args, count);

    const Vector **single = ARENA_RAW(call->arena, const Vector *, function->argument_count);
    for (uint32_t i = 0; i < function->argument_count; i++)
        single[i] = vector_slice(call->arena, args[i], 0, 1);
    Vector *out = call_flat(call, single, 1);
    TRY(out);
    return vector_constant(call->arena, function->result, vector_get(out, 0), count);
}
