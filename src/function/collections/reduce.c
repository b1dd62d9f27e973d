// function/collections/reduce.c: reduce(), which takes all rows through their arrays together, one position
// a step. Rows are put longest first, so that those with elements left are always the first few.
#include "function/collections/batches.h"
#include "vector/sort.h"

enum { ARRAYS, INITIAL, STEP, FINISH }; // the arguments

typedef struct Reduction {
    Call *call;
    Rows rows; // that are not null
    ArrayView *arrays;
    bool has_nulls;
    Arena *arenas[2]; // steps take turns, each reading the states that the last one left in the other
} Reduction;

static bool order_rows(Reduction *reduction, const Vector *argument) {
    Arena *arena = reduction->call->arena;
    const ArrayView *arrays = vector_views(arena, argument, 0, NULL);
    Vector *lengths = vector_new(arena, &type_integer, LAYOUT_I32, argument->count);
    for (uint32_t row = 0; row < argument->count; row++) {
        bool is_null = vector_is_null(argument, row);
        ((int32_t *)lengths->values)[row] = is_null ? -1 : (int32_t)arrays[row].count;
        reduction->rows.count += !is_null;
        reduction->has_nulls |= arrays[row].nulls != NULL;
    }
    TRY(reduction->rows.index = vectors_sort(arena, lengths, &(SortOrder){.descending = true}, 1,
                                             lengths->count, reduction->call->err));
    reduction->arrays = ARENA_RAW(arena, ArrayView, reduction->rows.count);
    for (uint32_t i = 0; i < reduction->rows.count; i++)
        reduction->arrays[i] = arrays[reduction->rows.index[i]];
    return true;
}

static ALWAYS_INLINE void copy_slots(size_t width, char *restrict out, const ArrayView *arrays, size_t count,
                                     size_t position) {
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * width, arrays[i].slots + position * width, width);
}

static const Vector *elements_at(Arena *arena, const Reduction *reduction, uint32_t count,
                                 uint32_t position) {
    const ArrayView *arrays = reduction->arrays;
    Vector *elements = vector_new(arena, arrays->type, arrays->type->layout, count);
    if (elements->layout != LAYOUT_STR)
        FOR_SIZE(layout_size(elements->layout), copy_slots, elements->values, arrays, count, position);
    for (uint32_t i = 0; elements->layout == LAYOUT_STR && i < count; i++) {
        Text text = array_text(&arrays[i], position);
        ((Str *)elements->values)[i] = str_borrow_padded(text.data, (uint32_t)text.size);
    }
    elements->nulls = reduction->has_nulls ? arena_alloc_raw(arena, count) : NULL;
    for (uint32_t i = 0; elements->nulls && i < count; i++)
        elements->nulls[i] = array_is_null(&arrays[i], position);
    return elements;
}

// Fills `finals` with each row's last state.
static bool run_steps(Reduction *reduction, const Vector *states, Vector *finals) {
    Call step = *reduction->call;
    for (uint32_t position = 0, count = states->count;; position++) {
        step.arena = reduction->arenas[position % 2];
        arena_reset(step.arena);
        while (count && reduction->arrays[count - 1].count == position)
            count--;
        TRY(count == states->count ||
            vector_keep(reduction->call->arena, finals, count,
                        vector_slice(step.arena, states, count, states->count - count), step.err));
        if (count == 0)
            return true;
        Vector *copy = vector_new(step.arena, states->type, states->layout, count);
        copy->has_bounds = states->has_bounds;
        copy->bounds = states->bounds;
        TRY(vector_keep(step.arena, copy, 0, vector_slice(step.arena, states, 0, count), step.err));
        const Vector *parameters[] = {copy, elements_at(step.arena, reduction, count, position)};
        TRY(states = call_lambda(&step, STEP, parameters, (Rows){reduction->rows.index, count}));
    }
}

static bool reduce_loop(Call *call, const Vector *const *args, Vector *out) {
    Arena *arena = call->arena;
    Reduction reduction = {call};
    TRY(order_rows(&reduction, args[ARRAYS]));
    Rows rows = reduction.rows;
    for (uint32_t i = rows.count; i < out->count; i++)
        vector_set_null(arena, out, rows.index[i]);
    if (rows.count == 0)
        return true;
    const Type *state = call->function->argument_types[INITIAL];
    Vector *finals = vector_new(arena, state, state->layout, rows.count);
    for (size_t i = 0; i < COUNT_OF(reduction.arenas); i++)
        reduction.arenas[i] = arena_create(arena_budget(arena));
    bool ok = run_steps(&reduction, vector_flatten(arena, vector_gather(arena, args[INITIAL], rows)), finals);
    for (size_t i = 0; i < COUNT_OF(reduction.arenas); i++)
        arena_destroy(reduction.arenas[i]);
    const Vector *results = ok ? call_lambda(call, FINISH, (const Vector *[]){finals}, rows) : NULL;
    TRY(results);
    vector_scatter(arena, out, vector_to_layout(arena, results, out->layout), rows);
    return true;
}

const ScalarDef reduce_functions[] = {
    {"reduce(array(T), S, function(S, T, S), function(S, R)) -> R", reduce_loop, TAKES_NULLS,
     .about =
         "Folds the elements into a state with one lambda, and turns that into the result with another."},
    {0},
};
