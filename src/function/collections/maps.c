// function/collections/maps.c: making maps, and taking them apart.
#include "function/collections/batches.h"
#include "function/collections/map_keys.h"
#include "function/collections/writing.h"
#include "type/value_key.h"

static bool empty_map(Call *call UNUSED, MapWriter *out UNUSED) { return true; }
SCALAR_LOOP_0(empty_map, map)

static bool check_keys(Call *call, const ArrayView *keys) {
    ValueSet *set = workspace_set(call, 0, keys->type);
    for (uint32_t i = 0; i < keys->count; i++) {
        Value key = array_get(keys, i);
        TRY(add_map_key(call, set, key, ERR_INVALID_FUNCTION_ARGUMENT));
        if (type_is_nested(keys->type) && value_is_indeterminate(keys->type, key))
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

const ScalarDef map_functions[] = {
    {"map() -> map(unknown, unknown)", empty_map_loop,
     .about = "A map of an array of keys to an array of values, or an empty one."},
    {"map(array(K:comparable), array(V)) -> map(K, V)", map_loop, CAN_FAIL},
    {"map_keys(map(K, V)) -> array(K)", map_keys_loop, .about = "A map's keys."},
    {"map_values(map(K, V)) -> array(V)", map_values_loop,
     .about = "A map's values, in the order of its keys."},
    {0},
};
