// function/cast_nested.c: casts between arrays, maps and rows: their parts are unpacked and cast as vectors.
#include "function/collections/batches.h"
#include "function/collections/map_keys.h"

// Whether keys may become null, or the same.
static bool may_spoil_keys(const Type *from, const Type *to) {
    return to->kind == TYPE_MAP && type_field(from, 0)->kind != TYPE_UNKNOWN &&
           !type_only_widens(type_field(from, 0), type_field(to, 0));
}

static bool bind_parts(Binding *binding) {
    const Type *from = binding->arguments[0], *to = binding->result;
    binding->flags |= may_spoil_keys(from, to) ? CAN_FAIL : 0;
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
    // A cast may widen its argument before it makes its result.
    return check_element_room(call, 2 * (size_t)part->count) ? function_call(inner, &part, part->count)
                                                             : NULL;
}

static bool cast_elements(Call *call, const Vector *in, uint32_t part, const Vector *out,
                          Unpacked *elements) {
    return unpack_argument(call, in, part, out, elements) &&
           (elements->values = cast_part(call, part, elements->values));
}

static bool array_batch(Call *call, const Vector *const *args, Vector *out) {
    Unpacked elements;
    return cast_elements(call, args[0], 0, out, &elements) && return_arrays(call, &elements, out);
}
BATCHED(array)

static bool map_batch(Call *call, const Vector *const *args, Vector *out) {
    Unpacked keys, values;
    TRY(cast_elements(call, args[0], 0, out, &keys) && cast_elements(call, args[0], 1, out, &values));
    TRY(!may_spoil_keys(args[0]->type, out->type) ||
        check_map_keys(call, &keys, out->count, ERR_INVALID_CAST_ARGUMENT));
    return return_maps(call, &keys, &values, out);
}
BATCHED(map)

static bool row_loop(Call *call, const Vector *const *args, Vector *out) {
    const Vector **fields = ARENA_RAW(call->arena, const Vector *, out->type->fields.count);
    for (uint32_t i = 0; i < out->type->fields.count; i++)
        TRY(arena_check_growth(call->arena, call->err) &&
            (fields[i] = cast_part(call, i, rows_field(call->arena, args[0], i))));
    return rows_pack(call->arena, out->type, fields, out->count, out->values, call->err);
}

const CastDef nested_casts[] = {
    {KIND(ARRAY), KIND(ARRAY), array_loop, 0, bind_parts},
    {KIND(MAP), KIND(MAP), map_loop, 0, bind_parts},
    {KIND(ROW), KIND(ROW), row_loop, 0, bind_parts},
    {0},
};
