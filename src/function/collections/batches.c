// function/collections/batches.c: cutting a call's rows into batches, and a batch's elements into pages.
#include "function/collections/batches.h"

#include "vector/page.h"
#include "vector/select.h"

enum { BATCH_BYTES = 256 << 10 };

bool vector_keep(Arena *arena, Vector *target, uint32_t first, const Vector *source, Error *err) {
    void *values = (char *)target->values + first * layout_size(target->layout);
    values_convert(target->layout, values, source->layout, source->values, source->count);
    if (source->nulls) {
        target->nulls = target->nulls ? target->nulls : arena_alloc(arena, target->count);
        memcpy(target->nulls + first, source->nulls, source->count);
    }
    return target->layout != LAYOUT_STR || strings_retain(arena, values, source->count, err);
}

// A lambda as a batch sees it: its rows count from the batch's first.
typedef struct ShiftedLambda {
    Lambda lambda;
    Lambda *whole;
    uint32_t first;
} ShiftedLambda;

static const Vector *run_shifted(Lambda *lambda, const Vector *const *parameters, Rows owners, Arena *arena,
                                 Error *err) {
    const ShiftedLambda *shifted = CONTAINER_OF(lambda, ShiftedLambda, lambda);
    uint32_t *index = ARENA_RAW(arena, uint32_t, owners.count);
    for (uint32_t i = 0; i < owners.count; i++)
        index[i] = shifted->first + rows_at(owners, i);
    return shifted->whole->run(shifted->whole, parameters, (Rows){index, owners.count}, arena, err);
}

static bool run_batch(Call *call, Arena *scratch, const Vector *const *args, Vector *out, ScalarLoop *loop,
                      uint32_t first, uint32_t count) {
    uint32_t arity = call->function->argument_count;
    const Vector **sliced = ARENA_RAW(scratch, const Vector *, arity);
    Call batch = *call;
    batch.arena = scratch;
    batch.lambdas = ARENA_ARRAY(scratch, Lambda *, arity);
    for (uint32_t i = 0; i < arity; i++) {
        sliced[i] = vector_slice(scratch, args[i], first, count);
        if (call->lambdas && call->lambdas[i])
            batch.lambdas[i] = arena_copy(scratch, &(ShiftedLambda){{run_shifted}, call->lambdas[i], first},
                                          sizeof(ShiftedLambda));
    }
    Vector part = {.type = out->type, .layout = out->layout, .count = count};
    part.values = arena_alloc(scratch, count * layout_size(out->layout));
    part.nulls = out->nulls ? arena_copy(scratch, out->nulls + first, count) : NULL;
    bool ok = loop(&batch, sliced, &part) && cancel_check(call->err);
    call->state = batch.state;
    return ok && vector_keep(call->arena, out, first, &part, call->err);
}

static uint32_t batch_end(const Call *call, const Vector *const *args, uint32_t row, uint32_t count) {
    for (size_t size_bytes = 0; row < count && size_bytes < BATCH_BYTES; row++)
        for (uint32_t i = 0; i < call->function->argument_count; i++)
            if (args[i]->layout == LAYOUT_STR)
                size_bytes += ((const Str *)args[i]->values)[vector_slot(args[i], row)].size;
    return row;
}

bool run_in_batches(Call *call, const Vector *const *args, Vector *out, ScalarLoop *loop) {
    uint32_t end = batch_end(call, args, 0, out->count);
    if (end == out->count)
        return loop(call, args, out);
    Arena *scratch = arena_create(arena_budget(call->arena));
    bool ok = true;
    for (uint32_t first = 0; ok && first < end; first = end, end = batch_end(call, args, end, out->count)) {
        arena_reset(scratch);
        ok = run_batch(call, scratch, args, out, loop, first, end - first);
    }
    arena_destroy(scratch);
    return ok;
}

bool unpack_argument(Call *call, const Vector *argument, uint32_t part, const Vector *out,
                     Unpacked *elements) {
    return arrays_unpack(call->arena, type_field(argument->type, part),
                         vector_views(call->arena, argument, part, out->nulls), out->count, elements,
                         call->err);
}

const Vector *apply_lambda(Call *call, const Vector *const *parameters, Rows owners) {
    enum { MOST_PARAMETERS = 3 };
    uint32_t argument = call->function->argument_count - 1;
    if (owners.count <= PAGE_ROWS)
        return call_lambda(call, argument, parameters, owners);
    const Type *type = call->function->argument_types[argument];
    uint32_t arity = type->fields.count - 1;
    assert(arity <= MOST_PARAMETERS && owners.index);
    Vector *result = ARENA_NEW(call->arena, Vector);
    type = type_field(type, arity);
    *result = (Vector){.type = type, .layout = type->layout, .count = owners.count};
    TRY(result->values = arena_try_alloc(call->arena, owners.count * layout_size(type->layout), call->err));
    Call page = *call;
    page.arena = arena_create(arena_budget(call->arena));
    bool ok = true;
    for (uint32_t first = 0; ok && first < owners.count; first += PAGE_ROWS) {
        arena_reset(page.arena);
        Rows rows = {owners.index + first, MIN(owners.count - first, PAGE_ROWS)};
        const Vector *sliced[MOST_PARAMETERS];
        for (uint32_t i = 0; i < arity; i++)
            sliced[i] = vector_slice(page.arena, parameters[i], first, rows.count);
        const Vector *values = call_lambda(&page, argument, sliced, rows);
        ok = values && vector_keep(call->arena, result, first, values, call->err);
    }
    arena_destroy(page.arena);
    return ok ? result : NULL;
}

bool keep_elements(Call *call, Unpacked *elements, uint32_t count, const Vector *booleans) {
    Arena *arena = call->arena;
    TRY(check_element_room(call, booleans->count));
    const uint8_t *flags = vector_flags(arena, booleans, true);
    uint32_t *offsets = ARENA_RAW(arena, uint32_t, count + 1), kept = 0;
    offsets[0] = 0;
    for (uint32_t row = 0; row < count; offsets[++row] = kept)
        for (uint32_t at = elements->offsets[row]; at < elements->offsets[row + 1]; at++)
            kept += flags[at];
    Rows rows = rows_where(arena, flags, booleans->count, true);
    *elements = (Unpacked){vector_gather(arena, elements->values, rows), offsets};
    return true;
}

bool return_maps(Call *call, const Unpacked *keys, const Unpacked *values, Vector *out) {
    return maps_pack(call->arena, keys, values->values, out->count, out->values, call->err);
}
