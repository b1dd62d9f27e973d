// function/collections/lookup.c: reading one part of an array or map, by position or by SQL's equality.
#include "function/collections/workspace.h"
#include "function/collections/writing.h"
#include "type/value_key.h"

#include <math.h>

static bool array_size(Call *call UNUSED, int64_t *out, ArrayView array) {
    *out = array.count;
    return true;
}
SCALAR_LOOP_1(array_size, i64, array)

static bool map_size(Call *call UNUSED, int64_t *out, MapView map) {
    *out = map.keys.count;
    return true;
}
SCALAR_LOOP_1(map_size, i64, map)

static ALWAYS_INLINE bool element_at(Call *call, Value *out, ArrayView array, int64_t index) {
    if (index == 0)
        return fail_argument(call, "SQL array indices start at 1");
    index += index < 0 ? (int64_t)array.count : -1;
    out->is_null = true;
    return index < 0 || index >= array.count || array_read(&array, (uint32_t)index, out);
}
SCALAR_LOOP_2(element_at, value, array, i64)

static ALWAYS_INLINE bool subscript(Call *call, Value *out, ArrayView array, int64_t index) {
    if (index < 0)
        return fail_argument(call, "Array subscript is negative: %" PRId64, index);
    if (index > array.count)
        return fail_argument(call,
                             "Array subscript must be less than or equal to array length: %" PRId64 " > %u",
                             index, array.count);
    return element_at(call, out, array, index);
}
SCALAR_LOOP_2(subscript, value, array, i64)

static ALWAYS_INLINE uint32_t scan_slots(size_t width, const ArrayView *array, uint32_t at, int128 wanted) {
    for (; at < array->count; at++)
        if (memcmp(array->slots + at * width, &wanted, width) == 0 && !array_is_null(array, at))
            return at;
    return VALUE_ABSENT;
}

static ALWAYS_INLINE uint32_t scan_texts(const ArrayView *array, uint32_t at, Text wanted) {
    // One test of the size and the first word is seldom passed, and so well predicted.
    uint64_t first, mask = wanted.size < sizeof first ? (UINT64_C(1) << 8 * wanted.size) - 1 : UINT64_MAX;
    memcpy(&first, wanted.data, sizeof first);
    for (; at < array->count; at++) {
        Text text = array_text(array, at);
        uint64_t word;
        memcpy(&word, text.data, sizeof word);
        if (!((text.size ^ wanted.size) | ((word ^ first) & mask)) &&
            (text.size <= sizeof word || text_equal(text, wanted)) && !array_is_null(array, at))
            return at;
    }
    return VALUE_ABSENT;
}

static Truth equals(Call *call, const Type *type, Value a, Value b) {
    return cancel_is_set() ? TRUTH_FALSE : value_equals(workspace_scratch(call), type, a, b);
}

// The first element from `at` on that equals `wanted`, or that might: `*is_open` then says so.
static ALWAYS_INLINE uint32_t scan(Call *call, const ArrayView *array, uint32_t at, const Value *wanted,
                                   bool *is_open) {
    const Type *type = array->type;
    *is_open = false;
    if (layout_is_integer(type->layout) && !type_is_zoned(type))
        return FOR_SIZE(layout_size(type->layout), scan_slots, array, at, wanted->integer);
    if (type->layout == LAYOUT_STR && !type_is_nested(type))
        return scan_texts(array, at, wanted->text);
    for (; at < array->count; at++) {
        Value element = array_get(array, at);
        Truth truth = element.is_null       ? TRUTH_FALSE
                      : type_is_float(type) ? element.number == wanted->number
                                            : equals(call, type, element, *wanted);
        if (truth != TRUTH_FALSE) {
            *is_open = truth == TRUTH_UNKNOWN;
            return at;
        }
    }
    return VALUE_ABSENT;
}

static ALWAYS_INLINE uint32_t find_first(Call *call, const ArrayView *array, const Value *wanted,
                                         bool *is_open) {
    SharedIndex *index = shared_index(call, 0);
    // The index knows sameness, which is equality for values that equal themselves.
    if (!index || index->has_open_elements ||
        ((type_is_nested(array->type) || type_is_float(array->type)) &&
         equals(call, array->type, *wanted, *wanted) != TRUTH_TRUE))
        return scan(call, array, 0, wanted, is_open);
    *is_open = false;
    uint32_t number = value_set_find(&index->set, wanted);
    return number == VALUE_ABSENT ? number : index->positions[number];
}

static ALWAYS_INLINE uint32_t find_key(Call *call, const MapView *map, const Value *key) {
    bool is_open;
    uint32_t at = find_first(call, &map->keys, key, &is_open);
    while (is_open)
        at = scan(call, &map->keys, at + 1, key, &is_open);
    return at;
}

static ALWAYS_INLINE bool value_at(Call *call, Value *out, MapView map, const Value *key) {
    uint32_t at = find_key(call, &map, key);
    out->is_null = true;
    return at == VALUE_ABSENT || array_read(&map.values, at, out);
}
SCALAR_LOOP_2(value_at, value, map, ref)
INDEXED(value_at, 0)

static bool map_subscript(Call *call, Value *out, MapView map, const Value *key) {
    uint32_t at = find_key(call, &map, key);
    if (at != VALUE_ABSENT)
        return array_read(&map.values, at, out);
    return fail_row(call, ERR_INVALID_FUNCTION_ARGUMENT, "Key not present in map: %s",
                    value_quote(call->arena, map.keys.type, *key));
}
SCALAR_LOOP_2(map_subscript, value, map, ref)
INDEXED(map_subscript, 0)

static bool map_key_exists(Call *call, bool *out, MapView map, const Value *key) {
    *out = find_key(call, &map, key) != VALUE_ABSENT;
    return true;
}
SCALAR_LOOP_2(map_key_exists, flag, map, ref)
INDEXED(map_key_exists, 0)

static bool fail_open(Call *call) {
    return fail_with(call->err, ERR_NOT_SUPPORTED,
                     "%s does not support arrays with elements that are null or contain null",
                     call->function->name);
}

static bool bind_search(Binding *binding) {
    binding->flags |= type_is_nested(binding->arguments[1]) ? CAN_FAIL : 0;
    return true;
}

static ALWAYS_INLINE bool array_position(Call *call, int64_t *out, ArrayView array, const Value *wanted) {
    bool is_open;
    uint32_t at = find_first(call, &array, wanted, &is_open);
    *out = at == VALUE_ABSENT ? 0 : at + 1;
    return !is_open || fail_open(call);
}
SCALAR_LOOP_2(array_position, i64, array, ref)
INDEXED(array_position, 0)

static ALWAYS_INLINE bool contains(Call *call, bool *out, ArrayView array, const Value *wanted) {
    int64_t position;
    TRY(array_position(call, &position, array, wanted));
    *out = position;
    return position || !array.nulls || return_null(call);
}
SCALAR_LOOP_2(contains, flag, array, ref)
INDEXED(contains, 0)

static bool array_remove(Call *call, StrWriter *out, ArrayView array, const Value *unwanted) {
    uint32_t *kept = WORKSPACE_ARRAY(call, 0, uint32_t, array.count), count = 0;
    TRY(kept);
    for (uint32_t at = 0; at < array.count; at++) {
        bool is_open;
        uint32_t found = scan(call, &array, at, unwanted, &is_open);
        TRY(!is_open || fail_open(call));
        while (at < MIN(found, array.count))
            kept[count++] = at++;
    }
    return write_chosen(out, &array, kept, count);
}
SCALAR_LOOP_2(array_remove, text, array, ref)

static double bin_at(const ArrayView *bins, uint32_t index) {
    return slot_load(LAYOUT_F64, bins->slots + index * sizeof(double)).number;
}

// As in Trino, only the bins that the search meets are checked.
static bool width_bucket(Call *call, int64_t *out, double operand, ArrayView bins) {
    if (bins.count == 0)
        return fail_argument(call, "Bins cannot be an empty array");
    if (isnan(operand))
        return fail_argument(call, "Operand cannot be NaN");
    uint32_t low = 0;
    for (uint32_t high = bins.count; low < high;) {
        if (bin_at(&bins, low) > bin_at(&bins, high - 1))
            return fail_argument(call, "Bin values are not sorted in ascending order");
        uint32_t middle = (low + high) / 2;
        if (!isfinite(bin_at(&bins, middle)))
            return fail_argument(call, "Bin values must be finite");
        if (operand < bin_at(&bins, middle))
            high = middle;
        else
            low = middle + 1;
    }
    *out = low;
    return true;
}
SCALAR_LOOP_2(width_bucket, i64, f64, array)

const ScalarDef lookup_functions[] = {
    {"$subscript(array(E), bigint) -> E", subscript_loop, CAN_FAIL},
    {"$subscript(map(K, V), K) -> V", map_subscript_indexed, CAN_FAIL},
    {"cardinality(array(E)) -> bigint", array_size_loop,
     .about = "The number of elements in an array, entries in a map, or distinct values in a sketch."},
    {"cardinality(map(K, V)) -> bigint", map_size_loop},
    {"element_at(array(E), bigint) -> E", element_at_loop, CAN_FAIL,
     .about = "An array's element (a negative index counts from the end) or a key's value; null if absent."},
    {"element_at(map(K, V), K) -> V", value_at_indexed},
    {"map_key_exists(map(K, V), K) -> boolean", map_key_exists_indexed,
     .about = "Whether a map has the key."},
    {"contains(array(T:comparable), T) -> boolean", contains_indexed, 0, bind_search,
     "Whether an array has the element, or a network holds the address."},
    {"array_position(array(T:comparable), T) -> bigint", array_position_indexed, 0, bind_search,
     "Where the element first occurs, from 1; 0 if it does not."},
    {"array_remove(array(E:comparable), E) -> array(E)", array_remove_loop, 0, bind_search,
     "The array without the elements that equal a value."},
    {"width_bucket(double, array(double)) -> bigint", width_bucket_loop, CAN_FAIL},
    {0},
};
