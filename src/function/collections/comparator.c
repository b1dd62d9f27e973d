// function/collections/comparator.c: sorting by a lambda. The merge sorts of all a batch's rows advance
// together, so each call of the lambda decides one step of every merge that is under way.
#include "function/collections/batches.h"
#include "function/collections/ordering.h"

// Of the runs left..middle and right..end; `left` and `right` advance.
typedef struct Merge {
    uint32_t left, middle, right, end, row;
} Merge;

typedef struct Sorting {
    Call step; // with an arena for one step
    const Vector *elements;
    const uint32_t *offsets, *ends; // row i sorts the places from offsets[i] to ends[i]
    uint32_t row_count;
    uint32_t *order, *spare; // an element for each place
    Merge *merges;
} Sorting;

static uint32_t *next_place(const Sorting *sorting, const Merge *merge) {
    return sorting->spare + merge->left + (merge->right - merge->middle);
}

static void finish_merge(const Sorting *sorting, const Merge *merge) {
    // What is left of the right run is in its place already.
    memcpy(next_place(sorting, merge), sorting->order + merge->left,
           (merge->middle - merge->left) * sizeof(uint32_t));
}

// The later element is the lambda's first argument, as in Trino: that matters to a lambda that never gives 0.
static const Vector *compare_heads(Sorting *sorting, uint32_t count) {
    Arena *arena = sorting->step.arena;
    arena_reset(arena);
    TRY(check_element_room(&sorting->step, 2 * (size_t)count));
    uint32_t *later = ARENA_RAW(arena, uint32_t, 3 * (size_t)count), *earlier = later + count,
             *owners = earlier + count;
    for (uint32_t i = 0; i < count; i++) {
        later[i] = sorting->order[sorting->merges[i].right];
        earlier[i] = sorting->order[sorting->merges[i].left];
        owners[i] = sorting->merges[i].row;
    }
    const Vector *heads[] = {vector_gather(arena, sorting->elements, (Rows){later, count}),
                             vector_gather(arena, sorting->elements, (Rows){earlier, count})};
    return apply_lambda(&sorting->step, heads, (Rows){owners, count});
}

static bool run_merges(Sorting *sorting, uint32_t count) {
    for (uint32_t unfinished = 0; count; count = unfinished, unfinished = 0) {
        const Vector *signs = compare_heads(sorting, count);
        TRY(signs);
        for (uint32_t i = 0; i < count; i++) {
            int64_t sign = load_i64(signs->layout, signs->values, i);
            if (vector_is_null(signs, i) || sign < -1 || sign > 1)
                return fail_argument(&sorting->step, "Lambda comparator must return either -1, 0, or 1");
            Merge merge = sorting->merges[i];
            *next_place(sorting, &merge) = sorting->order[sign < 0 ? merge.right : merge.left];
            merge.right += sign < 0;
            merge.left += sign >= 0;
            if (merge.left < merge.middle && merge.right < merge.end)
                sorting->merges[unfinished++] = merge;
            else
                finish_merge(sorting, &merge);
        }
    }
    return true;
}

static bool sort_rows(Sorting *sorting) {
    size_t size_bytes = sorting->elements->count * sizeof(uint32_t);
    for (size_t width = 1;; width *= 2) {
        uint32_t count = 0;
        for (uint32_t row = 0; row < sorting->row_count; row++)
            for (size_t at = sorting->offsets[row], end = sorting->ends[row]; at + width < end;
                 at += 2 * width)
                sorting->merges[count++] =
                    (Merge){(uint32_t)at, (uint32_t)(at + width), (uint32_t)(at + width),
                            (uint32_t)MIN(at + 2 * width, end), row};
        if (count == 0)
            return true;
        memcpy(sorting->spare, sorting->order, size_bytes);
        TRY(run_merges(sorting, count));
        memcpy(sorting->order, sorting->spare, size_bytes);
    }
}

// With `nulls_apart` the lambda sees no nulls: they follow the row's end.
static bool sort_elements(Call *call, const Unpacked *elements, uint32_t count, bool nulls_apart,
                          Sorting *sorting) {
    size_t total = elements->values->count;
    uint32_t *ends = ARENA_RAW(call->arena, uint32_t, count),
             *order =
                 arena_try_alloc(call->arena, total * (2 * sizeof *order + sizeof(Merge) / 2), call->err);
    TRY(order);
    for (uint32_t row = 0; row < count; row++) {
        uint32_t last = elements->offsets[row + 1];
        ends[row] = elements->offsets[row];
        for (uint32_t at = elements->offsets[row]; at < elements->offsets[row + 1]; at++)
            order[nulls_apart && vector_is_null(elements->values, at) ? --last : ends[row]++] = at;
    }
    *sorting = (Sorting){*call, elements->values, elements->offsets,           ends, count,
                         order, order + total,    (Merge *)(order + 2 * total)};
    sorting->step.arena = arena_create(arena_budget(call->arena));
    bool ok = sort_rows(sorting);
    arena_destroy(sorting->step.arena);
    return ok && check_element_room(call, total); // to gather them in order
}

static bool sort_batch(Call *call, const Vector *const *args, Vector *out) {
    Unpacked elements;
    Sorting sorting;
    TRY(unpack_argument(call, args[0], 0, out, &elements) &&
        sort_elements(call, &elements, out->count, false, &sorting));
    elements.values =
        vector_gather(call->arena, elements.values, (Rows){sorting.order, elements.values->count});
    return return_arrays(call, &elements, out);
}
BATCHED(sort)

static bool top_batch(Call *call, const Vector *const *args, Vector *out) {
    bool of_values = strcmp(call->function->name, "map_top_n_values") == 0;
    Unpacked elements;
    Sorting sorting;
    TRY(unpack_argument(call, args[0], of_values, out, &elements) &&
        sort_elements(call, &elements, out->count, of_values, &sorting));
    uint32_t *offsets = ARENA_ARRAY(call->arena, uint32_t, out->count + 1), kept = 0;
    for (uint32_t row = 0; row < out->count; offsets[++row] = kept) {
        int64_t most = vector_is_null(out, row) ? 0 : read_i64(reader_of(args[1]), row);
        TRY(check_top_count(call, most));
        uint32_t first = elements.offsets[row], end = sorting.ends[row];
        for (uint32_t at = first; at < elements.offsets[row + 1] && at - first < most; at++)
            sorting.spare[kept++] = sorting.order[at < end ? end - 1 - (at - first) : at];
    }
    elements = (Unpacked){vector_gather(call->arena, elements.values, (Rows){sorting.spare, kept}), offsets};
    return return_arrays(call, &elements, out);
}
BATCHED(top)

const ScalarDef comparator_functions[] = {
    {"array_sort(array(T), function(T, T, integer)) -> array(T)", sort_loop, CAN_FAIL},
    {"array_top_n(array(T), integer, function(T, T, integer)) -> array(T)", top_loop, CAN_FAIL},
    {"map_top_n_keys(map(K, V), bigint, function(K, K, integer)) -> array(K)", top_loop, CAN_FAIL},
    {"map_top_n_values(map(K, V), bigint, function(V, V, integer)) -> array(V)", top_loop, CAN_FAIL},
    {0},
};
