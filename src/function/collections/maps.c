// function/collections/maps.c: making maps, and taking them apart.
#include "function/collections/map_keys.h"
#include "function/collections/writing.h"
#include "type/value_key.h"

static bool empty_map(Call *call UNUSED, MapWriter *out UNUSED) { return true; }
SCALAR_LOOP_0(empty_map, map)

static bool check_keys(Call *call, const ArrayView *keys) {
    ValueSet *set = workspace_set(call, 0, keys->type);
    const uint32_t *numbers = set_add_all(call, set, keys);
    TRY(numbers);
    for (uint32_t i = 0; i < keys->count; i++) {
        if (numbers[i] != i || array_is_null(keys, i))
            return fail_map_key(call, keys->type, array_get(keys, i), ERR_INVALID_FUNCTION_ARGUMENT);
        if (type_is_nested(keys->type) && value_is_indeterminate(keys->type, array_get(keys, i)))
            return fail_argument(call, "map key cannot be indeterminate: it contains a null");
    }
    return true;
}

// `checked` is the first slot of the last keys that passed, so that constant keys are checked once.
static bool make_map(Call *call, StrWriter *out, ArrayView keys, ArrayView values, const char **checked) {
    if (keys.count != values.count)
        return fail_argument(call, "Key and value arrays must be the same length");
    TRY(keys.slots == *checked || check_keys(call, &keys));
    *checked = keys.slots;
    return write_map_of(out, &keys, &values);
}
SCALAR_LOOP(make_map, text, 2, READ(array, 0), READ(array, 1), &workspace_of(call)->checked_keys)

static bool map_loop(Call *call, const Vector *const *args, Vector *out) {
    workspace_of(call)->checked_keys = NULL;
    return make_map_loop(call, args, out);
}

static Text packed_keys(Text map) { return (Text){map.data + sizeof(uint32_t), load_size(map.data)}; }

static bool map_keys(Call *call UNUSED, StrWriter *out, Text map) {
    return writer_borrow(out, packed_keys(map));
}
SCALAR_LOOP_1(map_keys, text, text)

static bool map_values(Call *call UNUSED, StrWriter *out, Text map) {
    size_t skipped = sizeof(uint32_t) + packed_keys(map).size;
    return writer_borrow(out, (Text){map.data + skipped, map.size - skipped});
}
SCALAR_LOOP_1(map_values, text, text)

static bool read_entries(Call *call, MapWriter *out, const ArrayView *rows) {
    if (rows->nulls)
        return fail_argument(call, "map entry cannot be null");
    for (uint32_t i = 0; i < rows->count; i++) {
        Text row = array_text(rows, i);
        Value key = row_get(rows->type, row, 0);
        if (key.is_null)
            return fail_argument(call, "map key cannot be null");
        TRY(map_add(out, key, row_get(rows->type, row, 1)));
    }
    return true;
}

static bool map_from_entries(Call *call, MapWriter *out, ArrayView rows) {
    return read_entries(call, out, &rows) && check_written_keys(call, out);
}
SCALAR_LOOP_1(map_from_entries, map, array)

static bool multimap_from_entries(Call *call, MapWriter *out, ArrayView rows) {
    MapWriter *entries = workspace_entries(call);
    return read_entries(call, entries, &rows) && group_by_key(call, out, entries);
}
SCALAR_LOOP_1(multimap_from_entries, map, array)

// The last map's entries come first, as in Trino.
static bool map_concat(Call *call, MapWriter *out, const Vector *const *args, uint32_t row) {
    ValueSet *keys = workspace_set(call, 0, result_field(call, 0));
    for (uint32_t argument = call->function->argument_count; argument-- > 0;) {
        MapView map = read_map(reader_of(args[argument]), row);
        const uint32_t *numbers = set_add_all(call, keys, &map.keys);
        TRY(numbers);
        for (uint32_t i = 0; i < map.keys.count; i++)
            TRY(numbers[i] < out->keys.count ||
                map_add(out, array_get(&map.keys, i), array_get(&map.values, i)));
    }
    return true;
}
SCALAR_LOOP(map_concat, map, 0, args, row)

static bool bind_concat(Binding *binding) {
    return binding->count >= 2 ||
           fail_with(binding->err, ERR_INVALID_FUNCTION_ARGUMENT,
                     "There must be two or more concatenation arguments to map_concat");
}

static bool map_subset(Call *call, StrWriter *out, MapView map, ArrayView keys) {
    ValueSet *wanted = argument_set(call, 1, &keys);
    uint32_t *positions = WORKSPACE_ARRAY(call, 0, uint32_t, map.keys.count), count = 0;
    const uint32_t *numbers = wanted && positions ? set_find_all(call, wanted, &map.keys) : NULL;
    TRY(numbers);
    for (uint32_t i = 0; i < map.keys.count; i++) {
        positions[count] = i;
        count += numbers[i] != VALUE_ABSENT;
    }
    return write_chosen_entries(out, &map, positions, count);
}
SCALAR_LOOP_2(map_subset, text, map, array)
INDEXED(map_subset, 1)

const ScalarDef map_functions[] = {
    {"map() -> map(unknown, unknown)", empty_map_loop,
     .about = "A map of an array of keys to an array of values, or an empty one."},
    {"map(array(K:comparable), array(V)) -> map(K, V)", map_loop, CAN_FAIL},
    {"map_keys(map(K, V)) -> array(K)", map_keys_loop, .about = "A map's keys."},
    {"map_values(map(K, V)) -> array(V)", map_values_loop,
     .about = "A map's values, in the order of its keys."},
    {"map_from_entries(array(row(K:comparable, V))) -> map(K, V)", map_from_entries_loop, CAN_FAIL,
     .about = "A map from rows of a key and a value."},
    {"multimap_from_entries(array(row(K:comparable, V))) -> map(K, array(V))", multimap_from_entries_loop,
     CAN_FAIL, .about = "A map from each key among the rows to the array of its values."},
    {"map_concat(map(K, V)...) -> map(K, V)", map_concat_loop, 0, bind_concat,
     "The entries of all the maps; a key takes its value from the last map that has it."},
    {"map_subset(map(K, V), array(K)) -> map(K, V)", map_subset_indexed,
     .about = "The entries whose keys are in an array."},
    {0},
};
