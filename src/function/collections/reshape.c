// function/collections/reshape.c: joining, cutting and rearranging arrays, whatever their elements are.
#include "base/random.h"
#include "function/collections/workspace.h"
#include "function/collections/writing.h"

static ALWAYS_INLINE bool concat(Call *call, StrWriter *out, const Vector *const *args, uint32_t row) {
    uint32_t count = call->function->argument_count;
    ArrayView *arrays = WORKSPACE_ARRAY(call, 0, ArrayView, count);
    TRY(arrays);
    for (uint32_t i = 0; i < count; i++)
        arrays[i] = read_array(reader_of(args[i]), row);
    return write_joined(out, arrays, count);
}
SCALAR_LOOP(concat, text, 0, args, row)

static bool bind_concat(Binding *binding) {
    return binding->count >= 2 || fail_with(binding->err, ERR_INVALID_FUNCTION_ARGUMENT,
                                            "There must be two or more arguments to concat");
}

static ALWAYS_INLINE bool add_element(StrWriter *out, ArrayView array, Value element, bool at_start) {
    char slots[sizeof(int128)] = {0};
    ArrayView single = {array.type, 1, slots, "", NULL};
    if (array.type->layout == LAYOUT_STR) {
        store_size(slots + sizeof(uint32_t), element.text.size);
        single.strings = element.text.data;
    } else if (array.type->layout == LAYOUT_F32) {
        memcpy(slots, &(float){(float)element.number}, sizeof(float));
    } else {
        memcpy(slots, &element.integer, sizeof slots); // a double's bits too
    }
    return write_joined(out, (ArrayView[]){at_start ? single : array, at_start ? array : single}, 2);
}

static bool append(Call *call UNUSED, StrWriter *out, ArrayView array, Value element) {
    return add_element(out, array, element, false);
}
SCALAR_LOOP_2(append, text, array, value)

static bool prepend(Call *call UNUSED, StrWriter *out, Value element, ArrayView array) {
    return add_element(out, array, element, true);
}
SCALAR_LOOP_2(prepend, text, value, array)

static bool flatten(Call *call, StrWriter *out, ArrayView outer) {
    ArrayView *arrays = WORKSPACE_ARRAY(call, 0, ArrayView, outer.count + 1);
    TRY(arrays);
    arrays[0] = array_view(result_field(call, 0), text_of(""));
    for (uint32_t i = 0; i < outer.count; i++)
        arrays[i] = array_view(result_field(call, 0), array_text(&outer, i)); // a null has no bytes
    return write_joined(out, arrays, MAX(outer.count, 1));
}
SCALAR_LOOP_1(flatten, text, array)

static bool slice(Call *call, StrWriter *out, ArrayView array, int64_t start, int64_t length) {
    if (length < 0)
        return fail_argument(call, "length must be greater than or equal to 0");
    if (start == 0)
        return fail_argument(call, "SQL array indices start at 1");
    start += start < 0 ? (int64_t)array.count : -1;
    array = start < 0 || start >= array.count
                ? array_slice(array, 0, 0)
                : array_slice(array, (uint32_t)start, (uint32_t)MIN(length, array.count - start));
    return write_joined(out, &array, 1);
}
SCALAR_LOOP_3(slice, text, array, i64, i64)

static bool trim_array(Call *call, StrWriter *out, ArrayView array, int64_t count) {
    if (count < 0)
        return fail_argument(call, "size must not be negative: %" PRId64, count);
    if (count > array.count)
        return fail_argument(call, "size must not exceed array cardinality %u: %" PRId64, array.count, count);
    return slice(call, out, array, 1, array.count - count);
}
SCALAR_LOOP_2(trim_array, text, array, i64)

static bool reverse(Call *call, StrWriter *out, ArrayView array) {
    uint32_t *positions = WORKSPACE_ARRAY(call, 0, uint32_t, array.count);
    TRY(positions);
    for (uint32_t i = 0; i < array.count; i++)
        positions[i] = array.count - 1 - i;
    return write_chosen(out, &array, positions, array.count);
}
SCALAR_LOOP_1(reverse, text, array)

static bool shuffle(Call *call, StrWriter *out, ArrayView array) {
    uint32_t *positions = workspace_positions(call, array.count);
    TRY(positions);
    for (uint32_t left = array.count; left > 1; left--) {
        uint32_t pick = (uint32_t)((uint128)random_next(&workspace_of(call)->random) * left >> 64),
                 last = positions[left - 1];
        positions[left - 1] = positions[pick];
        positions[pick] = last;
    }
    return write_chosen(out, &array, positions, array.count);
}
SCALAR_LOOP_1(shuffle, text, array)

// The positions of the elements that are not null.
static const uint32_t *present_positions(Call *call, const ArrayView *array, uint32_t *count) {
    uint32_t *positions = WORKSPACE_ARRAY(call, 0, uint32_t, array->count);
    *count = 0;
    for (uint32_t i = 0; positions && i < array->count; i++) {
        positions[*count] = i;
        *count += !array_is_null(array, i);
    }
    return positions;
}

static bool remove_nulls(Call *call, StrWriter *out, ArrayView array) {
    uint32_t count;
    const uint32_t *positions = present_positions(call, &array, &count);
    return positions && write_chosen(out, &array, positions, count);
}
SCALAR_LOOP_1(remove_nulls, text, array)

static bool remove_null_values(Call *call, StrWriter *out, MapView map) {
    uint32_t count;
    const uint32_t *positions = present_positions(call, &map.values, &count);
    return positions && write_chosen_entries(out, &map, positions, count);
}
SCALAR_LOOP_1(remove_null_values, text, map)

const ScalarDef reshape_functions[] = {
    {"concat(array(E)...) -> array(E)", concat_loop, 0, bind_concat},
    {"concat(array(E), E) -> array(E)", append_loop},
    {"concat(E, array(E)) -> array(E)", prepend_loop},
    {"flatten(array(array(E))) -> array(E)", flatten_loop,
     .about = "The elements of an array's arrays, one after another."},
    {"slice(array(E), bigint, bigint) -> array(E)", slice_loop, CAN_FAIL,
     .about = "So many elements from a start, which counts from the end if it is negative."},
    {"trim_array(array(E), bigint) -> array(E)", trim_array_loop, CAN_FAIL,
     .about = "The array without its last n elements."},
    {"reverse(array(E)) -> array(E)", reverse_loop},
    {"shuffle(array(E)) -> array(E)", shuffle_loop, VOLATILE, .about = "The elements in a random order."},
    {"remove_nulls(array(E)) -> array(E)", remove_nulls_loop, .about = "The elements that are not null."},
    {"map_remove_null_values(map(K, V)) -> map(K, V)", remove_null_values_loop,
     .about = "The entries whose values are not null."},
    {0},
};
