// function/aggregates/ordered.c: keeps the rows, and at the end sorts them for the inner aggregate.
#include "function/aggregates/ordered.h"

#include "function/aggregates/row_log.h"
#include "vector/page.h"
#include "vector/select.h"

#include <stdlib.h>

// Keeps `kept`, which go group by group, of the inner aggregate's columns.
static void select_rows(Accumulator *accumulator, LoggedRows *rows, Rows kept, uint32_t column_count) {
    for (uint32_t i = 0; i < column_count; i++)
        if (!row_log_is_setting(accumulator->aggregate, i))
            rows->columns[i] = vector_gather(accumulator->scratch, rows->columns[i], kept);
    rows->row_count = kept.count;
}

static bool remove_duplicates(Accumulator *accumulator, LoggedRows *rows) {
    const Aggregate *aggregate = accumulator->aggregate;
    uint32_t column_count = aggregate_value_count(aggregate->ordering->inner);
    while (row_log_is_setting(aggregate, column_count - 1))
        column_count--;
    uint32_t *numbers = logged_number_distinct(accumulator, rows, column_count);
    TRY(numbers);
    uint32_t *offsets = ARENA_ARRAY(accumulator->scratch, uint32_t, rows->group_count + 1), count = 0;
    for (uint32_t group = 0; group < rows->group_count; offsets[++group] = count)
        for (uint32_t row = rows->offsets[group]; row < rows->offsets[group + 1]; row++)
            if (numbers[row] == count)
                numbers[count++] = row;
    rows->offsets = offsets;
    select_rows(accumulator, rows, (Rows){numbers, count}, aggregate_value_count(aggregate));
    return true;
}

static bool sort_rows(Accumulator *accumulator, LoggedRows *rows) {
    Arena *scratch = accumulator->scratch;
    const Ordering *ordering = accumulator->aggregate->ordering;
    Vector *keys = ARENA_RAW(scratch, Vector, ordering->keys.count + 1);
    SortOrder *orders = ARENA_ARRAY(scratch, SortOrder, ordering->keys.count + 1);
    uint32_t key_count = 0;
    if (rows->group_count > 1)
        keys[key_count++] = *logged_groups(scratch, rows);
    FOR_EACH (key, ordering->keys) {
        if (!row_log_is_setting(accumulator->aggregate, key.argument)) {
            keys[key_count] = *rows->columns[key.argument];
            orders[key_count++] = key.order;
        }
    }
    const uint32_t *sorted =
        vectors_sort(scratch, keys, orders, key_count, rows->row_count, accumulator->err);
    TRY(sorted);
    select_rows(accumulator, rows, (Rows){sorted, rows->row_count}, aggregate_value_count(ordering->inner));
    return true;
}

static bool run_inner(const Accumulator *outer, const LoggedRows *rows, Vector **out) {
    Arena *scratch = outer->scratch;
    const Aggregate *aggregate = outer->aggregate->ordering->inner;
    Accumulator inner = *outer;
    inner.aggregate = aggregate;
    inner.states = arena_alloc(scratch, rows->group_count * aggregate->ops->state_bytes);
    inner.group_count = rows->group_count;
    inner.heap = scratch;
    inner.scratch = arena_child(scratch);
    const uint32_t *groups = logged_groups(scratch, rows)->values;
    uint32_t width = aggregate_value_count(aggregate);
    const Vector **inputs = ARENA_RAW(scratch, const Vector *, width);
    for (uint32_t first = 0; first < rows->row_count; first += PAGE_ROWS) {
        uint32_t count = MIN(PAGE_ROWS, rows->row_count - first);
        for (uint32_t i = 0; i < width; i++)
            inputs[i] = vector_slice(inner.scratch, rows->columns[i], first, count);
        TRY(aggregate->ops->add(&inner, groups + first, inputs, count));
        arena_reset(inner.scratch);
    }
    return aggregate->ops->finish(&inner, 0, rows->group_count, out);
}

static bool finish(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    const Ordering *ordering = accumulator->aggregate->ordering;
    LoggedRows rows;
    TRY(row_log_read(accumulator, first, count, &rows));
    TRY(!ordering->distinct || rows.row_count < 2 || remove_duplicates(accumulator, &rows));
    TRY(!ordering->keys.count || rows.row_count < 2 || sort_rows(accumulator, &rows));
    const RowLogOps *direct = row_log_ops(ordering->inner);
    return direct ? (*out = row_log_result(accumulator, direct, &rows)) != NULL
                  : run_inner(accumulator, &rows, out);
}

// A key that is none of the inner aggregate's arguments is marked with a plus.
const char *ordered_name(Arena *arena, const Ordering *ordering) {
    TextBuffer name = {.arena = arena};
    buffer_printf(&name, "%s:%s", ordering->inner->name, ordering->distinct ? "distinct" : "");
    FOR_EACH (key, ordering->keys)
        buffer_printf(&name, "%s%c%u %s%s", key_at || ordering->distinct ? "," : "",
                      key.argument < aggregate_value_count(ordering->inner) ? '#' : '+', key.argument + 1,
                      key.order.descending ? "desc" : "asc", key.order.nulls_first ? " nulls first" : "");
    return name.data;
}

static bool skip_word(const char **at, const char *word) {
    bool found = strncmp(*at, word, strlen(word)) == 0;
    *at += found ? strlen(word) : 0;
    return found;
}

// Lowers `inner_count`, which starts as `value_count`, to the first key that the inner one does not take.
static bool parse_ordering(Arena *arena, const char *at, uint32_t value_count, Ordering *ordering,
                           uint32_t *inner_count) {
    ordering->distinct = skip_word(&at, "distinct");
    while (*at) {
        skip_word(&at, ",");
        bool is_extra = skip_word(&at, "+");
        TRY(is_extra || skip_word(&at, "#"));
        char *end;
        unsigned long argument = strtoul(at, &end, 10) - 1;
        at = end;
        bool descending = skip_word(&at, " desc");
        TRY(argument < value_count && (descending || skip_word(&at, " asc")));
        LIST_PUSH(arena, &ordering->keys,
                  (OrderingKey){(uint32_t)argument, {descending, skip_word(&at, " nulls first")}});
        *inner_count = is_extra ? MIN(*inner_count, (uint32_t)argument) : *inner_count;
    }
    return *inner_count > 0;
}

const Aggregate *ordered_resolve(Arena *arena, const char *name, const Type *const *types, uint32_t count,
                                 Error *err) {
    static const AggregateOps ops = ROW_LOG_OPS(finish);
    Ordering *ordering = ARENA_NEW(arena, Ordering);
    Aggregate *aggregate = ARENA_NEW(arena, Aggregate);
    types = arena_copy(arena, types, count * sizeof(const Type *));
    *aggregate = (Aggregate){.name = text_to_string(arena, text_of(name)),
                             .argument_types = types,
                             .argument_count = count,
                             .ops = &ops,
                             .given_types = types,
                             .heeds_order = true,
                             .ordering = ordering};
    const char *colon = strchr(name, ':');
    uint32_t value_count = aggregate_value_count(aggregate), inner_count = value_count;
    if (!parse_ordering(arena, colon + 1, value_count, ordering, &inner_count))
        return fail_null(err, ERR_FUNCTION_NOT_FOUND, "Function '%s' not registered", name);
    TypeList inner_types = {0};
    for (uint32_t i = 0; i < count; i++)
        if (i < inner_count || i >= value_count)
            LIST_PUSH(arena, &inner_types, types[i]);
    TRY(ordering->inner =
            aggregate_resolve(arena, text_to_string(arena, (Text){name, (size_t)(colon - name)}),
                              inner_types.items, inner_types.count, err));
    aggregate->result = ordering->inner->result;
    row_log_push_intermediates(aggregate);
    return aggregate;
}
