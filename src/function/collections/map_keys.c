// function/collections/map_keys.c: a map's keys differ and are not null.
#include "function/collections/map_keys.h"

bool add_map_key(Call *call, ValueSet *keys, Value key, ErrorCode code) {
    if (key.is_null)
        return fail_with(call->err, code, "map key cannot be null");
    uint32_t number, count = keys->count;
    TRY(value_set_add(keys, &key, &number, call->err));
    if (number == count)
        return true;
    TextBuffer shown = {.arena = call->arena};
    value_format(&shown, keys->type, key);
    return fail_with(call->err, code, "Duplicate map keys (%.200s) are not allowed", buffer_string(&shown));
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
