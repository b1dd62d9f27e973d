// function/collections/map_keys.h: the keys of a map that is being made.
#pragma once
#include "function/collections/workspace.h"
#include "vector/nested.h"

// For a key that is null, or else has occurred before.
bool fail_map_key(Call *call, const Type *type, Value key, ErrorCode code);
// Adds a key to the set, or fails with `code` because it is null or is there already.
MUST_USE bool add_map_key(Call *call, ValueSet *keys, Value key, ErrorCode code);
// The same for the keys of each of `count` maps.
MUST_USE bool check_map_keys(Call *call, const Unpacked *keys, uint32_t count, ErrorCode code);
// The same for the keys of one row's result.
MUST_USE bool check_written_keys(Call *call, const MapWriter *map);
// Writes the result's map from each distinct key, none null, to the array of the values that came with it.
MUST_USE bool group_by_key(Call *call, MapWriter *out, const MapWriter *entries);
