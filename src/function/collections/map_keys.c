// function/collections/map_keys.c: refusing or grouping keys that repeat.
#include "function/collections/map_keys.h"

bool fail_map_key(Call *call, const Type *type, Value key, ErrorCode code) {
    if (key.is_null)
        return fail_with(call->err, code, "map key cannot be null");
    return fail_with(call->err, code, "Duplicate map keys (%s) are not allowed",
                     value_quote(call->arena, type, key));
}

bool add_map_key(Call *call, ValueSet *keys, Value key, ErrorCode code) {
    uint32_t number, count = keys->count;
    return value_set_add(keys, &key, &number, call->err) &&
           ((number == count && !key.is_null) || fail_map_key(call, keys->type, key, code));
}

bool check_map_keys(Call *call, const Unpacked *keys, uint32_t count, ErrorCode code) {
    ValueSet set = value_set_new(call->arena, keys->values->type);
    for (uint32_t row = 0; row < count; row++) {
        value_set_clear(&set);
        for (uint32_t at = keys->offsets[row]; at < keys->offsets[row + 1]; at++)
            TRY(add_map_key(call, &set, vector_get(keys->values, at), code));
    }
    return true;
}

bool check_written_keys(Call *call, const MapWriter *map) {
    ValueSet *set = workspace_set(call, 0, type_field(call->function->result, 0));
    for (size_t i = 0; i < map->keys.count; i++)
        TRY(add_map_key(call, set, map->keys.items[i], ERR_INVALID_FUNCTION_ARGUMENT));
    return true;
}

bool group_by_key(Call *call, MapWriter *out, const MapWriter *entries) {
    const Type *map = call->function->result;
    size_t count = entries->keys.count;
    ValueSet *keys = workspace_set(call, 0, type_field(map, 0));
    uint32_t *numbers = WORKSPACE_ARRAY(call, 0, uint32_t, 2 * count + 1);
    Value *grouped = WORKSPACE_ARRAY(call, 1, Value, count);
    TRY(numbers && grouped);
    uint32_t *starts = memset(numbers + count, 0, (count + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++) {
        TRY(value_set_add(keys, &entries->keys.items[i], &numbers[i], call->err));
        starts[numbers[i]]++;
    }
    for (uint32_t i = 1; i <= keys->count; i++)
        starts[i] += starts[i - 1];
    for (size_t i = count; i-- > 0;)
        grouped[--starts[numbers[i]]] = entries->values.items[i];
    for (uint32_t i = 0; i < keys->count; i++) {
        Value values = {0};
        TRY(pack_array(call->arena, type_field(map, 1), grouped + starts[i], starts[i + 1] - starts[i],
                       &values.text, call->err) &&
            map_add(out, keys->items[i], values));
    }
    return true;
}
