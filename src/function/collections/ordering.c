// function/collections/ordering.c: sorting an array's elements, and picking the first in their order.
#include "function/collections/ordering.h"

#include "function/collections/batches.h"
#include "function/collections/workspace.h"
#include "function/collections/writing.h"

#include <math.h>

// False unless both arrays are of integers without nulls.
static bool order_integers(const Type *element, Text a, Text b, int *out) {
    ArrayView left = array_view(element, a), right = array_view(element, b);
    TRY(layout_is_integer(element->layout) && !type_is_zoned(element) && !left.nulls && !right.nulls);
    *out = (left.count > right.count) - (left.count < right.count);
    for (uint32_t i = 0; i < MIN(left.count, right.count); i++) {
        Value first, second;
        if (array_read(&left, i, &first)->integer != array_read(&right, i, &second)->integer) {
            *out = first.integer < second.integer ? -1 : 1;
            break;
        }
    }
    return true;
}

bool order_strictly(Call *call, const Type *type, Value a, Value b, bool nan_least, int *out) {
    if (!type_is_nested(type)) {
        bool reversed = nan_least && type_is_float(type) && isunordered(a.number, b.number);
        *out = reversed ? value_compare(type, b, a) : value_compare(type, a, b);
        return true;
    }
    if (type->kind == TYPE_ARRAY && order_integers(type_field(type, 0), a.text, b.text, out))
        return true;
    Parts left = parts_of(type, a.text), right = parts_of(type, b.text);
    *out = 0;
    for (uint32_t i = 0; *out == 0 && i < MIN(left.count, right.count); i++) {
        Value first = parts_get(&left, i), second = parts_get(&right, i);
        if (first.is_null || second.is_null)
            return fail_with(
                call->err, ERR_NOT_SUPPORTED, "%s comparison not supported for %s with null elements",
                type->kind == TYPE_ROW ? "ROW" : "ARRAY", type->kind == TYPE_ROW ? "fields" : "arrays");
        TRY(order_strictly(call, parts_type(&left, i), first, second, nan_least, out));
    }
    *out = *out ? *out : (left.count > right.count) - (left.count < right.count);
    return true;
}

// A lesser word means an earlier element. Equal words mean a tie only for a type that fits in one.
typedef struct Item {
    uint64_t word;
    uint32_t position;
} Item;

static bool fits_word(const Type *type) { return layout_size(type->layout) <= sizeof(uint64_t); }

static ALWAYS_INLINE uint64_t word_of(const Type *type, Value value) {
    const uint64_t sign = UINT64_C(1) << 63;
    uint64_t word;
    if (type_is_float(type)) {
        memcpy(&word, &(double){isnan(value.number) ? NAN : value.number + 0.0}, sizeof word);
        return word & sign ? ~word : word | sign;
    }
    if (layout_is_integer(type->layout))
        return (uint64_t)MAX(MIN(value_ordinal(type, value), INT64_MAX), INT64_MIN) ^ sign;
    if (type_is_nested(type) || type->kind == TYPE_CHAR)
        return 0;
    return text_word(value.text);
}

typedef struct Sorter {
    Call *call;
    const ArrayView *array;
    bool descending, failed;
} Sorter;

static bool wins_tie(Sorter *sorter, uint32_t a, uint32_t b) {
    int order = 0;
    sorter->failed =
        sorter->failed || !order_strictly(sorter->call, sorter->array->type, array_get(sorter->array, a),
                                          array_get(sorter->array, b), false, &order);
    return sorter->descending ? order > 0 : order < 0;
}

// `sorter` is NULL when words decide.
static ALWAYS_INLINE bool precedes(Sorter *sorter, const Item *a, const Item *b) {
    return sorter && a->word == b->word ? wins_tie(sorter, a->position, b->position) : a->word < b->word;
}

// A merge sort over runs that insertion sorts. Gives `items` or `spare`, whichever holds the result.
static ALWAYS_INLINE const Item *sort_items(Sorter *sorter, Item *items, Item *spare, size_t count) {
    enum { RUN = 12 };
    for (size_t first = 0; first < count && !cancel_is_set(); first += RUN) {
        for (size_t i = first + 1; i < MIN(first + RUN, count); i++) {
            Item item = items[i];
            size_t at = i;
            for (; at > first && precedes(sorter, &item, &items[at - 1]); at--)
                items[at] = items[at - 1];
            items[at] = item;
        }
    }
    for (size_t width = RUN; width < count && !cancel_is_set(); width *= 2) {
        for (size_t first = 0; first < count; first += 2 * width) {
            const Item *left = items + first, *middle = items + MIN(first + width, count), *right = middle,
                       *end = items + MIN(first + 2 * width, count);
            Item *out = spare + first;
            while (left < middle && right < end) {
                bool takes_right = precedes(sorter, right, left);
                *out++ = *(takes_right ? right : left);
                right += takes_right;
                left += !takes_right;
            }
            out = mempcpy(out, left, (size_t)(middle - left) * sizeof *out);
            memcpy(out, right, (size_t)(end - right) * sizeof *out);
        }
        Item *merged = spare;
        spare = items;
        items = merged;
    }
    return items;
}

bool sort_positions(Call *call, const ArrayView *array, uint32_t *positions, uint32_t count,
                    bool descending) {
    Item *items = WORKSPACE_ARRAY(call, 2, Item, 2 * (size_t)count);
    TRY(items);
    uint32_t present = 0, null_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        Value element = array_get(array, positions[i]);
        if (element.is_null)
            positions[null_count++] = positions[i];
        else
            items[present++] = (Item){word_of(array->type, element) ^ -(uint64_t)descending, positions[i]};
    }
    if (null_count)
        memmove(positions + present, positions, null_count * sizeof *positions);
    Sorter sorter = {call, array, descending, false};
    const Item *sorted = fits_word(array->type) ? sort_items(NULL, items, items + count, present)
                                                : sort_items(&sorter, items, items + count, present);
    for (uint32_t i = 0; i < present; i++)
        positions[i] = sorted[i].position;
    return !sorter.failed;
}

static bool write_sorted(Call *call, StrWriter *out, ArrayView array, int64_t most, bool descending) {
    uint32_t *positions = workspace_positions(call, array.count);
    return positions && check_top_count(call, most) &&
           sort_positions(call, &array, positions, array.count, descending) &&
           write_chosen(out, &array, positions, (uint32_t)MIN(most, array.count));
}

static bool ascending(Call *call, StrWriter *out, ArrayView array) {
    return write_sorted(call, out, array, array.count, false);
}
SCALAR_LOOP_1(ascending, text, array)

static bool descending(Call *call, StrWriter *out, ArrayView array) {
    return write_sorted(call, out, array, array.count, true);
}
SCALAR_LOOP_1(descending, text, array)

static bool top_elements(Call *call, StrWriter *out, ArrayView array, int64_t most) {
    return write_sorted(call, out, array, most, true);
}
SCALAR_LOOP_2(top_elements, text, array, i64)

static bool top_keys(Call *call, StrWriter *out, MapView map, int64_t most) {
    return write_sorted(call, out, map.keys, most, true);
}
SCALAR_LOOP_2(top_keys, text, map, i64)

static bool top_values(Call *call, StrWriter *out, MapView map, int64_t most) {
    return write_sorted(call, out, map.values, most, true);
}
SCALAR_LOOP_2(top_values, text, map, i64)

static bool top_entries(Call *call, StrWriter *out, MapView map, int64_t most) {
    uint32_t count = map.keys.count, *positions = workspace_positions(call, count);
    return positions && check_top_count(call, most) &&
           sort_positions(call, &map.keys, positions, count, true) &&
           sort_positions(call, &map.values, positions, count, true) &&
           write_chosen_entries(out, &map, positions, (uint32_t)MIN(most, count));
}
SCALAR_LOOP_2(top_entries, text, map, i64)

// NaN loses to any number either way.
static ALWAYS_INLINE bool keep_extreme(Call *call, const Type *type, Value *best, Value value,
                                       bool greatest) {
    int order;
    TRY(order_strictly(call, type, value, *best, greatest, &order));
    if (greatest ? order > 0 : order < 0)
        *best = value;
    return true;
}

static ALWAYS_INLINE int64_t extreme_integer(Layout layout, const ArrayView *array, bool greatest) {
    int64_t best = greatest ? INT64_MIN : INT64_MAX;
    for (size_t i = 0; i < array->count; i++) {
        int64_t value = (int64_t)slot_load(layout, array->slots + i * layout_size(layout)).integer;
        best = greatest ? MAX(best, value) : MIN(best, value);
    }
    return best;
}

static ALWAYS_INLINE double extreme_double(const ArrayView *array, bool greatest) {
    double best = NAN;
    for (size_t i = 0; i < array->count; i++) {
        double value = slot_load(LAYOUT_F64, array->slots + i * sizeof value).number;
        best = isnan(best) || (greatest ? value > best : value < best) ? value : best;
    }
    return best;
}

static ALWAYS_INLINE Text extreme_text(const ArrayView *array, bool greatest) {
    uint32_t best = 0;
    uint64_t best_word = text_word(array_text(array, 0));
    for (uint32_t i = 1; i < array->count; i++) {
        uint64_t word = text_word(array_text(array, i));
        bool is_greater = UNLIKELY(word == best_word)
                              ? text_compare(array_text(array, i), array_text(array, best)) > 0
                              : word > best_word;
        best = is_greater == greatest ? i : best;
        best_word = is_greater == greatest ? word : best_word;
    }
    return array_text(array, best);
}

static ALWAYS_INLINE bool extreme_element(Call *call, Value *out, ArrayView array, bool greatest) {
    if (array.count == 0 || array.nulls)
        return return_null(call);
    array_read(&array, 0, out);
    if (array.type->layout == LAYOUT_I64)
        out->integer = extreme_integer(LAYOUT_I64, &array, greatest);
    else if (array.type->layout == LAYOUT_I32)
        out->integer = extreme_integer(LAYOUT_I32, &array, greatest);
    else if (array.type->layout == LAYOUT_F64)
        out->number = extreme_double(&array, greatest);
    else if (array.type->kind == TYPE_VARCHAR)
        out->text = extreme_text(&array, greatest);
    else
        for (uint32_t i = 1; i < array.count; i++)
            TRY(keep_extreme(call, array.type, out, array_get(&array, i), greatest));
    return true;
}

static bool array_max(Call *call, Value *out, ArrayView array) {
    return extreme_element(call, out, array, true);
}
SCALAR_LOOP_1(array_max, value, array)

static bool array_min(Call *call, Value *out, ArrayView array) {
    return extreme_element(call, out, array, false);
}
SCALAR_LOOP_1(array_min, value, array)

static bool extreme_argument(Call *call, Value *out, const Vector *const *args, uint32_t row) {
    const Function *function = call->function;
    *out = vector_get(args[0], row);
    for (uint32_t i = 1; i < function->argument_count; i++)
        TRY(keep_extreme(call, function->result, out, vector_get(args[i], row), function->name[0] == 'g'));
    return true;
}
SCALAR_LOOP(extreme_argument, value, 0, args, row)

bool extreme_nested_loop(Call *call, const Vector *const *args, Vector *out) {
    return extreme_argument_loop(call, args, out);
}

// As in Presto, a null key makes the result null, and of equal keys the least is the first and the greatest
// the last.
static bool extreme_by_batch(Call *call, const Vector *const *args, Vector *out) {
    bool greatest = strcmp(call->function->name, "array_max_by") == 0;
    Unpacked elements;
    TRY(unpack_argument(call, args[0], 0, out, &elements));
    const Vector *keys =
        apply_lambda(call, &elements.values, unpacked_owners(call->arena, &elements, out->count));
    TRY(keys);
    for (uint32_t row = 0; row < out->count; row++) {
        uint32_t best = elements.offsets[row], end = elements.offsets[row + 1];
        if (best == end || (keys->nulls && memchr(keys->nulls + best, 1, end - best))) {
            vector_set_null(call->arena, out, row);
            continue;
        }
        for (uint32_t at = best + 1; at < end; at++) {
            int order;
            TRY(order_strictly(call, keys->type, vector_get(keys, at), vector_get(keys, best), greatest,
                               &order));
            best = (order >= 0) == greatest ? at : best;
        }
        vector_set(call->arena, out, row, vector_get(elements.values, best));
    }
    return true;
}
BATCHED(extreme_by)

static bool bind_extreme_by(Binding *binding) {
    binding->flags |= type_is_nested(type_field(binding->arguments[1], 1)) ? CAN_FAIL : 0;
    return true;
}

const ScalarDef ordering_functions[] = {
    {"array_sort(array(E:orderable)) -> array(E)", ascending_loop, 0, bind_ordering,
     "The elements in ascending order with nulls last, or in the order of a lambda that gives -1, 0 or 1."},
    {"array_sort_desc(array(E:orderable)) -> array(E)", descending_loop, 0, bind_ordering,
     "The elements in descending order, with nulls last."},
    {"array_top_n(array(E:orderable), integer) -> array(E)", top_elements_loop, CAN_FAIL,
     .about = "The n greatest elements, from the greatest down; a lambda may give the order."},
    {"map_top_n_keys(map(K:orderable, V), bigint) -> array(K)", top_keys_loop, CAN_FAIL,
     .about = "A map's n greatest keys, from the greatest down; a lambda may give the order."},
    {"map_top_n_values(map(K, V:orderable), bigint) -> array(V)", top_values_loop, CAN_FAIL,
     .about = "A map's n greatest values, from the greatest down; a lambda may give the order."},
    {"map_top_n(map(K:orderable, V:orderable), bigint) -> map(K, V)", top_entries_loop, CAN_FAIL,
     .about = "The n entries with the greatest values; of equal values, the greater key wins."},
    {"array_max(array(T:orderable)) -> T", array_max_loop, 0, bind_ordering,
     "The greatest element; null if there is none, or if any is null."},
    {"array_min(array(T:orderable)) -> T", array_min_loop, 0, bind_ordering,
     "The least element; null if there is none, or if any is null."},
    {"array_max_by(array(T), function(T, U:orderable)) -> T", extreme_by_loop, 0, bind_extreme_by,
     "The element for which a lambda's value is greatest."},
    {"array_min_by(array(T), function(T, U:orderable)) -> T", extreme_by_loop, 0, bind_extreme_by,
     "The element for which a lambda's value is least."},
    {0},
};
