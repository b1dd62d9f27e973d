// function/aggregates/collecting.c: array_agg, listagg and multimap_agg, whose results hold every row.
#include "function/aggregates/row_log.h"
#include "function/registry.h"
#include "vector/nested.h"

#include <stdio.h>

static bool array_result(Accumulator *accumulator, const LoggedRows *rows, Vector *out) {
    return arrays_pack(accumulator->scratch, &(Unpacked){rows->columns[0], rows->offsets}, rows->group_count,
                       out->values, accumulator->err);
}

enum { LISTAGG_MAX_BYTES = 1 << 20 };
enum { VALUE, SEPARATOR, OVERFLOW_FAILS, FILLER, IS_COUNTED }; // the arguments

static Text text_setting(const LoggedRows *rows, uint32_t argument, uint32_t group) {
    return str_text((const Str *)rows->columns[argument]->values + group);
}

static bool flag_setting(const LoggedRows *rows, uint32_t argument, uint32_t group) {
    return ((const uint8_t *)rows->columns[argument]->values)[group];
}

static bool join_group(Accumulator *accumulator, const LoggedRows *rows, uint32_t group, Vector *out) {
    const Str *strings = rows->columns[VALUE]->values;
    const uint8_t *nulls = rows->columns[VALUE]->nulls;
    Text separator = text_setting(rows, SEPARATOR, group), filler = text_of("");
    uint32_t first = rows->offsets[group], end = rows->offsets[group + 1], cut = first;
    size_t size = 0; // with a separator after each value
    bool has_value = false;
    for (; cut < end && size + strings[cut].size <= LISTAGG_MAX_BYTES; cut++) {
        has_value |= !nulls || !nulls[cut];
        size += nulls && nulls[cut] ? 0 : strings[cut].size + separator.size;
    }
    uint32_t omitted = count_not_null(nulls ? nulls + cut : NULL, end - cut);
    char tally[16] = "";
    if (omitted && flag_setting(rows, OVERFLOW_FAILS, group))
        return fail_with(accumulator->err, ERR_EXCEEDED_FUNCTION_MEMORY_LIMIT,
                         "The result of listagg is longer than %d bytes", LISTAGG_MAX_BYTES);
    if (omitted) {
        filler = text_setting(rows, FILLER, group);
        if (flag_setting(rows, IS_COUNTED, group))
            snprintf(tally, sizeof tally, "(%u)", omitted);
    } else if (!has_value) {
        vector_set_null(accumulator->scratch, out, group);
        return true;
    }
    char *bytes = nested_reserve(accumulator->scratch, size + filler.size + strlen(tally), accumulator->err);
    char *at = bytes;
    TRY(bytes);
    for (uint32_t row = first; row < cut; row++)
        if (!nulls || !nulls[row])
            at = mempcpy(mempcpy(at, str_text(&strings[row]).data, strings[row].size), separator.data,
                         separator.size);
    at = omitted ? mempcpy(mempcpy(at, filler.data, filler.size), tally, strlen(tally)) : at - separator.size;
    ((Str *)out->values)[group] = str_borrow_padded(bytes, (uint32_t)(at - bytes));
    return true;
}

static bool list_result(Accumulator *accumulator, const LoggedRows *rows, Vector *out) {
    for (uint32_t group = 0; group < rows->group_count; group++)
        TRY(vector_is_null(out, group) || join_group(accumulator, rows, group, out));
    return true;
}

// A counting sort by number. Gives the rows, and where each number's start.
static Rows sort_by_number(Arena *arena, const uint32_t *numbers, uint32_t count, const uint32_t **offsets) {
    uint32_t *ends = ARENA_ARRAY(arena, uint32_t, count + 2), *sorted = ARENA_RAW(arena, uint32_t, count);
    for (uint32_t row = 0; row < count; row++)
        ends[numbers[row] + 2]++;
    for (uint32_t i = 1; i < count + 2; i++)
        ends[i] += ends[i - 1];
    for (uint32_t row = 0; row < count; row++)
        sorted[ends[numbers[row] + 1]++] = row;
    *offsets = ends;
    return (Rows){sorted, count};
}

static bool multimap_result(Accumulator *accumulator, const LoggedRows *rows, Vector *out) {
    Arena *scratch = accumulator->scratch;
    if (rows->row_count == 0)
        return true;
    const uint32_t *numbers = logged_number_distinct(accumulator, rows, 1), *starts;
    TRY(numbers);
    Rows sorted = sort_by_number(scratch, numbers, rows->row_count, &starts);
    const Vector *elements = vector_gather(scratch, rows->columns[1], sorted);
    uint32_t key_count = numbers[sorted.index[sorted.count - 1]] + 1;
    Str *arrays = ARENA_RAW(scratch, Str, key_count);
    Value *keys = arena_try_alloc(scratch, 2 * sizeof(Value) * key_count, accumulator->err);
    TRY(keys && arrays_pack(scratch, &(Unpacked){elements, starts}, key_count, arrays, accumulator->err));
    Value *values = keys + key_count;
    for (uint32_t group = 0, number = 0; group < rows->group_count; group++) {
        size_t count = 0;
        for (; number < key_count && starts[number] < rows->offsets[group + 1]; number++) {
            keys[count] = vector_get(rows->columns[0], sorted.index[starts[number]]);
            values[count] = (Value){.text = str_text(&arrays[number])};
            count += !keys[count].is_null;
        }
        Value map = {.is_null = count == 0};
        TRY(pack_map(scratch, out->type, keys, values, count, &map.text, accumulator->err));
        vector_set(scratch, out, group, map);
    }
    return true;
}

static const RowLogOps array_ops = {ROW_LOG_OPS(row_log_finish), array_result},
                       multimap_ops = {ROW_LOG_OPS(row_log_finish), multimap_result},
                       list_ops = {ROW_LOG_OPS(row_log_finish), list_result,
                                   1 << SEPARATOR | 1 << OVERFLOW_FAILS | 1 << FILLER | 1 << IS_COUNTED};

static bool bind_log(Binding *binding UNUSED, Aggregate *aggregate) {
    row_log_push_intermediates(aggregate);
    aggregate->heeds_order = true;
    return true;
}

const AggregateDef collecting_aggregates[] = {
    {"array_agg(T) -> array(T)", &array_ops.ops, bind_log, "An array of all the values, nulls included."},
    {"listagg(varchar, varchar, boolean, varchar, boolean) -> varchar", &list_ops.ops, bind_log,
     "Joins strings, up to 1 MB: listagg(x, ', ') WITHIN GROUP (ORDER BY y)."},
    {"multimap_agg(K:comparable, V) -> map(K, array(V))", &multimap_ops.ops, bind_log,
     "A map from each key to an array of all its values."},
    {0},
};
