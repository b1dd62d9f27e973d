// function/collections/zipping.c: lining up arrays by position, and maps by key.
#include "function/collections/batches.h"
#include "type/value_set.h"

// The rows of a flat vector that `index` names, and null for VALUE_ABSENT.
static const Vector *gather_or_null(Call *call, const Vector *vector, const uint32_t *index, uint32_t count) {
    Arena *arena = call->arena;
    TRY(check_element_room(call, count));
    Vector *result = vector_new(arena, vector->type, vector->layout, count);
    size_t size = layout_size(vector->layout);
    for (uint32_t i = 0; i < count; i++) {
        if (index[i] == VALUE_ABSENT || vector_is_null(vector, index[i]))
            vector_set_null(arena, result, i);
        else
            memcpy((char *)result->values + i * size, (const char *)vector->values + index[i] * size, size);
    }
    return result;
}

enum { MOST_ZIPPED = 5 };

// Unpacks `count` arguments into `columns`, padding each row's arrays to the longest. Gives the offsets.
static const uint32_t *line_up(Call *call, const Vector *const *args, uint32_t count, const Vector *out,
                               const Vector **columns) {
    Unpacked arrays[MOST_ZIPPED];
    for (uint32_t i = 0; i < count; i++)
        TRY(unpack_argument(call, args[i], 0, out, &arrays[i]));
    uint32_t *offsets = ARENA_ARRAY(call->arena, uint32_t, out->count + 1);
    for (uint32_t row = 0; row < out->count; row++)
        for (uint32_t i = 0; i < count; i++)
            offsets[row + 1] =
                MAX(offsets[row + 1], offsets[row] + arrays[i].offsets[row + 1] - arrays[i].offsets[row]);
    uint32_t total = offsets[out->count];
    for (uint32_t i = 0; i < count; i++) {
        if ((columns[i] = arrays[i].values)->count == total)
            continue;
        uint32_t *index = arena_try_alloc(call->arena, total * sizeof *index, call->err);
        TRY(index);
        for (uint32_t row = 0; row < out->count; row++)
            for (uint32_t at = offsets[row], from = arrays[i].offsets[row]; at < offsets[row + 1];
                 at++, from++)
                index[at] = from < arrays[i].offsets[row + 1] ? from : VALUE_ABSENT;
        TRY(columns[i] = gather_or_null(call, columns[i], index, total));
    }
    return offsets;
}

static bool return_arrays_of_rows(Call *call, const Vector *const *fields, const uint32_t *offsets,
                                  Vector *out) {
    TRY(check_element_room(call, offsets[out->count]));
    Vector *rows = vector_new(call->arena, type_field(out->type, 0), LAYOUT_STR, offsets[out->count]);
    return rows_pack(call->arena, rows->type, fields, rows->count, rows->values, call->err) &&
           return_arrays(call, &(Unpacked){rows, offsets}, out);
}

static bool zip_batch(Call *call, const Vector *const *args, Vector *out) {
    const Vector *columns[MOST_ZIPPED];
    const uint32_t *offsets = line_up(call, args, call->function->argument_count, out, columns);
    return offsets && return_arrays_of_rows(call, columns, offsets, out);
}
BATCHED(zip)

static bool map_entries_batch(Call *call, const Vector *const *args, Vector *out) {
    Unpacked keys, values;
    return unpack_argument(call, args[0], 0, out, &keys) && unpack_argument(call, args[0], 1, out, &values) &&
           return_arrays_of_rows(call, (const Vector *[]){keys.values, values.values}, keys.offsets, out);
}
BATCHED(map_entries)

static bool zip_with_batch(Call *call, const Vector *const *args, Vector *out) {
    const Vector *columns[2];
    Unpacked results = {.offsets = line_up(call, args, 2, out, columns)};
    return results.offsets &&
           (results.values =
                apply_lambda(call, columns, unpacked_owners(call->arena, &results, out->count))) &&
           return_arrays(call, &results, out);
}
BATCHED(zip_with)

// Unites the keys of two maps in each row, the first map's first. For each key, places[side] says where that
// side has it.
static bool unite_keys(Call *call, const Unpacked sides[2], uint32_t count, uint32_t *places[2],
                       Unpacked *out) {
    const Type *type = sides[0].values->type;
    size_t most = (size_t)sides[0].values->count + sides[1].values->count;
    TRY(places[0] = arena_try_alloc(call->arena, 2 * most * sizeof(uint32_t), call->err));
    memset(places[0], 0xFF, 2 * most * sizeof(uint32_t));
    places[1] = places[0] + most;
    TRY(check_element_room(call, most));
    Vector *keys = vector_new(call->arena, type, type->layout, (uint32_t)most);
    uint32_t *offsets = ARENA_ARRAY(call->arena, uint32_t, count + 1);
    ValueSet set = value_set_new(call->arena, type);
    for (uint32_t row = 0; row < count; row++) {
        value_set_clear(&set);
        for (uint32_t side = 0; side < 2; side++) {
            for (uint32_t at = sides[side].offsets[row], number; at < sides[side].offsets[row + 1]; at++) {
                Value key = vector_get(sides[side].values, at);
                TRY(value_set_add(&set, &key, &number, call->err));
                places[side][offsets[row] + number] = at;
            }
        }
        for (uint32_t i = 0; i < set.count; i++)
            vector_set(call->arena, keys, offsets[row] + i, set.items[i]);
        offsets[row + 1] = offsets[row] + set.count;
    }
    keys->count = offsets[count];
    *out = (Unpacked){keys, offsets};
    return true;
}

static bool map_zip_with_batch(Call *call, const Vector *const *args, Vector *out) {
    Unpacked sides[2], keys, values;
    uint32_t *places[2];
    TRY(unpack_argument(call, args[0], 0, out, &sides[0]) &&
        unpack_argument(call, args[1], 0, out, &sides[1]) &&
        unite_keys(call, sides, out->count, places, &keys));
    const Vector *parameters[3] = {keys.values};
    for (uint32_t side = 0; side < 2; side++) {
        TRY(unpack_argument(call, args[side], 1, out, &values));
        TRY(parameters[1 + side] = gather_or_null(call, values.values, places[side], keys.values->count));
    }
    values = (Unpacked){apply_lambda(call, parameters, unpacked_owners(call->arena, &keys, out->count)),
                        keys.offsets};
    return values.values && return_maps(call, &keys, &values, out);
}
BATCHED(map_zip_with)

const ScalarDef zipping_functions[] = {
    {"zip(array(A), array(B)) -> array(row(A, B))", zip_loop,
     .about = "Rows of the arrays' elements, position by position; shorter arrays give nulls."},
    {"zip(array(A), array(B), array(C)) -> array(row(A, B, C))", zip_loop},
    {"zip(array(A), array(B), array(C), array(D)) -> array(row(A, B, C, D))", zip_loop},
    {"zip(array(A), array(B), array(C), array(D), array(E)) -> array(row(A, B, C, D, E))", zip_loop},
    {"map_entries(map(K, V)) -> array(row(K, V))", map_entries_loop,
     .about = "A map's entries as rows of a key and a value."},
    {"zip_with(array(T), array(U), function(T, U, R)) -> array(R)", zip_with_loop,
     .about = "A lambda's value for the elements at each position of two arrays; the shorter gives nulls."},
    {"map_zip_with(map(K, V), map(K, W), function(K, V, W, R)) -> map(K, R)", map_zip_with_loop,
     .about = "For each key of either map, a lambda's value for the key and its two values."},
    {0},
};
