// function/collections/matching.c: looking for the first element for which a lambda is true, or false.
// Each round tests the next few elements of every row that is still open. An element after the one that
// decides must raise no error, so a round that fails is tried again with fewer.
#include "function/collections/batches.h"
#include "type/value_set.h"
#include "vector/select.h"

typedef struct Cursor {
    ArrayView array;
    uint32_t first, end; // what is not yet tested
    uint32_t found;      // or VALUE_ABSENT
    bool backwards, saw_null;
} Cursor;

static Cursor *cursors_new(Call *call, const Vector *argument, uint32_t part, const Vector *out) {
    const ArrayView *arrays = vector_views(call->arena, argument, part, out->nulls);
    Cursor *cursors = ARENA_RAW(call->arena, Cursor, out->count);
    for (uint32_t row = 0; row < out->count; row++)
        cursors[row] = (Cursor){arrays[row], 0, arrays[row].count, VALUE_ABSENT};
    return cursors;
}

// Takes in the lambda's values for the cursor's next `count` elements.
static ALWAYS_INLINE void advance(Cursor *cursor, const uint8_t *hits, const uint8_t *nulls, uint32_t count) {
    uint32_t start = cursor->backwards ? cursor->end - count : cursor->first;
    const uint8_t *hit = cursor->backwards ? memrchr(hits, 1, count) : memchr(hits, 1, count);
    cursor->saw_null |= nulls && memchr(nulls, 1, count);
    if (hit) {
        cursor->found = start + (uint32_t)(hit - hits);
        cursor->end = cursor->first;
    } else if (cursor->backwards) {
        cursor->end -= count;
    } else {
        cursor->first += count;
    }
}

static bool run_round(Call *round, Cursor *cursors, Rows open, uint32_t width, bool wanted) {
    ArrayView *slices = ARENA_RAW(round->arena, ArrayView, open.count);
    for (uint32_t i = 0; i < open.count; i++) {
        const Cursor *cursor = &cursors[open.index[i]];
        uint32_t count = MIN(width, cursor->end - cursor->first);
        slices[i] =
            array_slice(cursor->array, cursor->backwards ? cursor->end - count : cursor->first, count);
    }
    Unpacked elements;
    TRY(arrays_unpack(round->arena, slices[0].type, slices, open.count, &elements, round->err));
    Rows owners = rows_compose(round->arena, open, unpacked_owners(round->arena, &elements, open.count));
    const Vector *values = apply_lambda(round, &elements.values, owners);
    TRY(values);
    const uint8_t *hits = vector_flags(round->arena, values, wanted);
    for (uint32_t i = 0; i < open.count; i++)
        advance(&cursors[open.index[i]], hits + elements.offsets[i],
                values->nulls ? values->nulls + elements.offsets[i] : NULL, slices[i].count);
    return true;
}

static bool search(Call *call, Cursor *cursors, uint32_t count, bool wanted) {
    enum { ROUND_ELEMENTS = 1 << 15 };
    uint32_t *open = ARENA_RAW(call->arena, uint32_t, count), widest = UINT32_MAX;
    for (uint32_t row = 0; row < count; row++)
        open[row] = row;
    Call round = *call;
    round.arena = arena_create(arena_budget(call->arena));
    bool ok = true;
    while (ok) {
        uint32_t still_open = 0;
        for (uint32_t i = 0; i < count; i++)
            if (cursors[open[i]].first < cursors[open[i]].end)
                open[still_open++] = open[i];
        if ((count = still_open) == 0)
            break;
        uint32_t width = MIN(widest, ROUND_ELEMENTS / count + 1);
        arena_reset(round.arena);
        if (!run_round(&round, cursors, (Rows){open, count}, width, wanted))
            ok = (widest = width / 2) > 0;
    }
    arena_destroy(round.arena);
    return ok;
}

// The function's name tells what it asks: all_, any_, or none_ and no_; of values, or of keys or elements.
static bool match_loop(Call *call, const Vector *const *args, Vector *out) {
    const char *name = call->function->name;
    bool is_all = strncmp(name, "all", 3) == 0, is_any = strncmp(name, "any", 3) == 0;
    Cursor *cursors = cursors_new(call, args[0], strstr(name, "values") != NULL, out);
    TRY(search(call, cursors, out->count, !is_all));
    for (uint32_t row = 0; row < out->count; row++) {
        bool found = cursors[row].found != VALUE_ABSENT;
        ((uint8_t *)out->values)[row] = found == is_any;
        if (!found && cursors[row].saw_null)
            vector_set_null(call->arena, out, row);
    }
    return true;
}

static bool start_at(Call *call, Cursor *cursor, int64_t index) {
    int64_t count = cursor->array.count;
    if (index == 0)
        return fail_argument(call, "SQL array indices start at 1");
    if ((cursor->backwards = index < 0))
        cursor->end = (uint32_t)MAX(count + index + 1, 0);
    else
        cursor->first = (uint32_t)MIN(index - 1, count);
    return true;
}

static const Cursor *find(Call *call, const Vector *const *args, const Vector *out) {
    Cursor *cursors = cursors_new(call, args[0], 0, out);
    for (uint32_t row = 0; call->function->argument_count == 3 && row < out->count; row++)
        TRY(vector_is_null(out, row) || start_at(call, &cursors[row], read_i64(reader_of(args[1]), row)));
    return search(call, cursors, out->count, true) ? cursors : NULL;
}

static bool find_first_loop(Call *call, const Vector *const *args, Vector *out) {
    const Cursor *cursor = find(call, args, out);
    TRY(cursor);
    for (uint32_t row = 0; row < out->count; row++, cursor++) {
        if (cursor->found == VALUE_ABSENT)
            vector_set_null(call->arena, out, row);
        else if (array_is_null(&cursor->array, cursor->found))
            return fail_argument(call, "find_first found a null, which would look like no match");
        else
            vector_set(call->arena, out, row, array_get(&cursor->array, cursor->found));
    }
    return true;
}

static bool find_index_loop(Call *call, const Vector *const *args, Vector *out) {
    const Cursor *cursor = find(call, args, out);
    TRY(cursor);
    for (uint32_t row = 0; row < out->count; row++, cursor++)
        vector_set(call->arena, out, row,
                   (Value){cursor->found == VALUE_ABSENT, .integer = cursor->found + 1});
    return true;
}

const ScalarDef matching_functions[] = {
    {"all_match(array(T), function(T, boolean)) -> boolean", match_loop,
     .about = "Whether a lambda is true for every element; null if nulls leave that open."},
    {"any_match(array(T), function(T, boolean)) -> boolean", match_loop,
     .about = "Whether a lambda is true for some element; null if nulls leave that open."},
    {"none_match(array(T), function(T, boolean)) -> boolean", match_loop,
     .about = "Whether a lambda is false for every element; null if nulls leave that open."},
    {"all_keys_match(map(K, V), function(K, boolean)) -> boolean", match_loop,
     .about = "all_match of a map's keys."},
    {"any_keys_match(map(K, V), function(K, boolean)) -> boolean", match_loop,
     .about = "any_match of a map's keys."},
    {"no_keys_match(map(K, V), function(K, boolean)) -> boolean", match_loop,
     .about = "none_match of a map's keys."},
    {"any_values_match(map(K, V), function(V, boolean)) -> boolean", match_loop,
     .about = "any_match of a map's values."},
    {"no_values_match(map(K, V), function(V, boolean)) -> boolean", match_loop,
     .about = "none_match of a map's values."},
    {"find_first(array(T), function(T, boolean)) -> T", find_first_loop, CAN_FAIL,
     .about =
         "The first element for which a lambda is true, from an index on; backwards from a negative one."},
    {"find_first(array(T), bigint, function(T, boolean)) -> T", find_first_loop, CAN_FAIL},
    {"find_first_index(array(T), function(T, boolean)) -> bigint", find_index_loop,
     .about = "The index of the element that find_first finds; null if there is none."},
    {"find_first_index(array(T), bigint, function(T, boolean)) -> bigint", find_index_loop, CAN_FAIL},
    {0},
};
