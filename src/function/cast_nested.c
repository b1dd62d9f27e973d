// function/cast_nested.c: casts between arrays, maps and rows: their parts are unpacked and cast as vectors.
#include "function/adapter.h"
#include "vector/nested.h"

static bool bind_parts(Binding *binding) {
    const Type *from = binding->arguments[0], *to = binding->result;
    bool fits = from->fields.count == to->fields.count;
    for (uint32_t i = 0; fits && i < to->fields.count; i++) {
        const Function *cast =
            function_resolve_cast(binding->arena, type_field(from, i), type_field(to, i), binding->err);
        fits = cast != NULL;
        binding->flags |= fits ? cast->flags & CAN_FAIL : 0;
    }
    return fits || fail_with(binding->err, ERR_TYPE_MISMATCH, "Cannot cast %s to %s", from->name, to->name);
}

// The state is a call for each field.
static const Vector *cast_part(Call *call, uint32_t index, const Vector *part) {
    const Type *to = call->function->result;
    if (!call->state)
        call->state = ARENA_ARRAY(call->lasting, Call, to->fields.count);
    Call *inner = (Call *)call->state + index;
    if (!inner->function) {
        *inner = (Call){.environment = call->environment, .lasting = call->lasting};
        TRY(inner->function =
                function_resolve_cast(call->lasting, part->type, type_field(to, index), call->err));
    }
    inner->arena = call->arena;
    inner->err = call->err;
    return function_call(inner, &part, part->count);
}

static bool cast_elements(Call *call, const Vector *in, uint32_t part, Str *out) {
    Unpacked elements;
    const ArrayView *arrays = vector_views(call->arena, in, part, NULL);
    TRY(arrays_unpack(call->arena, type_field(in->type, part), arrays, in->count, &elements, call->err));
    TRY(elements.values = cast_part(call, part, elements.values));
    return arrays_pack(call->arena, &elements, in->count, out, call->err);
}

static bool array_loop(Call *call, const Vector *const *args, Vector *out) {
    return cast_elements(call, args[0], 0, out->values);
}

static bool map_loop(Call *call, const Vector *const *args, Vector *out) {
    Str *keys = ARENA_RAW(call->arena, Str, out->count), *values = ARENA_RAW(call->arena, Str, out->count);
    TRY(cast_elements(call, args[0], 0, keys) && cast_elements(call, args[0], 1, values));
    for (uint32_t row = 0; row < out->count; row++) {
        Value map = {0};
        TRY(pack_map_of(call->arena, str_text(&keys[row]), str_text(&values[row]), &map.text, call->err));
        vector_set(call->arena, out, row, map);
    }
    return true;
}

static bool row_loop(Call *call, const Vector *const *args, Vector *out) {
    const Vector **fields = ARENA_RAW(call->arena, const Vector *, out->type->fields.count);
    for (uint32_t i = 0; i < out->type->fields.count; i++)
        TRY(fields[i] = cast_part(call, i, rows_field(call->arena, args[0], i)));
    return rows_pack(call->arena, out->type, fields, out->count, out->values, call->err);
}

const CastDef nested_casts[] = {
    {KIND(ARRAY), KIND(ARRAY), array_loop, 0, bind_parts},
    {KIND(MAP), KIND(MAP), map_loop, 0, bind_parts},
    {KIND(ROW), KIND(ROW), row_loop, 0, bind_parts},
    {0},
};
