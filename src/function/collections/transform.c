// function/collections/transform.c: functions that apply a lambda to every element or entry.
#include "function/collections/batches.h"
#include "function/collections/map_keys.h"

// The lambda's value for each element; `second` is another parameter, or NULL.
static const Vector *apply_to(Call *call, const Unpacked *first, const Unpacked *second, const Vector *out) {
    return apply_lambda(call, (const Vector *[]){first->values, second ? second->values : NULL},
                        unpacked_owners(call->arena, first, out->count));
}

static bool transform_batch(Call *call, const Vector *const *args, Vector *out) {
    Unpacked elements;
    return unpack_argument(call, args[0], 0, out, &elements) &&
           (elements.values = apply_to(call, &elements, NULL, out)) && return_arrays(call, &elements, out);
}
BATCHED(transform)

static bool filter_batch(Call *call, const Vector *const *args, Vector *out) {
    Unpacked elements;
    const Vector *wanted;
    TRY(unpack_argument(call, args[0], 0, out, &elements) && (wanted = apply_to(call, &elements, NULL, out)));
    return keep_elements(call, &elements, out->count, wanted) && return_arrays(call, &elements, out);
}
BATCHED(filter)

static const Vector *apply_to_entries(Call *call, const Vector *maps, const Vector *out, Unpacked *keys,
                                      Unpacked *values) {
    TRY(unpack_argument(call, maps, 0, out, keys) && unpack_argument(call, maps, 1, out, values));
    return apply_to(call, keys, values, out);
}

static bool transform_keys_batch(Call *call, const Vector *const *args, Vector *out) {
    Unpacked keys, values;
    const Vector *changed = apply_to_entries(call, args[0], out, &keys, &values);
    TRY(keys.values = changed);
    return check_map_keys(call, &keys, out->count, ERR_INVALID_FUNCTION_ARGUMENT) &&
           return_maps(call, &keys, &values, out);
}
BATCHED(transform_keys)

static bool bind_keys(Binding *binding) {
    const Type *lambda = binding->arguments[1];
    return binding->result || fail_with(binding->err, ERR_TYPE_MISMATCH, "A map's keys cannot be of type %s",
                                        type_field(lambda, lambda->fields.count - 1)->name);
}

static bool transform_values_batch(Call *call, const Vector *const *args, Vector *out) {
    Unpacked keys, values;
    const Vector *changed = apply_to_entries(call, args[0], out, &keys, &values);
    TRY(values.values = changed);
    return return_maps(call, &keys, &values, out);
}
BATCHED(transform_values)

static bool map_filter_batch(Call *call, const Vector *const *args, Vector *out) {
    Unpacked keys, values;
    const Vector *wanted = apply_to_entries(call, args[0], out, &keys, &values);
    TRY(wanted && keep_elements(call, &keys, out->count, wanted) &&
        keep_elements(call, &values, out->count, wanted));
    return return_maps(call, &keys, &values, out);
}
BATCHED(map_filter)

const ScalarDef transform_functions[] = {
    {"transform(array(T), function(T, U)) -> array(U)", transform_loop,
     .about = "The array of a lambda's value for each element."},
    {"filter(array(T), function(T, boolean)) -> array(T)", filter_loop,
     .about = "The elements for which a lambda is true."},
    {"transform_keys(map(K, V), function(K, V, L)) -> map(L, V)", transform_keys_loop, CAN_FAIL, bind_keys,
     "The map with each key replaced by a lambda's value for its entry."},
    {"transform_values(map(K, V), function(K, V, W)) -> map(K, W)", transform_values_loop,
     .about = "The map with each value replaced by a lambda's value for its entry."},
    {"map_filter(map(K, V), function(K, V, boolean)) -> map(K, V)", map_filter_loop,
     .about = "The entries for which a lambda is true."},
    {0},
};
