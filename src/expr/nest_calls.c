// expr/nest_calls.c: lengths, parts and single elements of nests.
#include "expr/nest_calls.h"
#include "vector/compare.h"
#include "vector/select.h"

#define ABSENT UINT32_MAX

static bool is_plain_lookup(const Type *collection, const Expr *wanted) {
    TRY(wanted->kind == EXPR_CONSTANT && !wanted->value.is_null);
    return collection->kind == TYPE_ARRAY
               ? wanted->value.integer > 0 && wanted->value.integer <= INT32_MAX
               : !type_is_nested(wanted->type) && !(wanted->type->traits & KEY_FORM);
}

NestCall nest_call_of(const Expr *call) {
    const Type *type = call->args.items[0]->type;
    if (call->kind == EXPR_IS_NULL && type_is_nested(type))
        return NEST_IS_NULL;
    if (expr_field_index(call) >= 0)
        return NEST_FIELD;
    if (type->kind != TYPE_ARRAY && type->kind != TYPE_MAP)
        return NEST_NONE;
    if (expr_is_call(call, "$subscript") || expr_is_call(call, "element_at"))
        return is_plain_lookup(type, call->args.items[1]) ? NEST_ELEMENT : NEST_NONE;
    return expr_is_call(call, "cardinality")   ? NEST_LENGTH
           : expr_is_call(call, "map_keys")    ? NEST_KEYS
           : expr_is_call(call, "map_values")  ? NEST_VALUES
           : expr_is_call(call, "map_entries") ? NEST_ENTRIES
                                               : NEST_NONE;
}

static Vector *lengths_of(Arena *arena, const Nest *nest) {
    Vector *lengths = vector_new(arena, &type_bigint, LAYOUT_I32, nest->count);
    lengths->nulls = nest->nulls;
    for (uint32_t i = 0; i < nest->count; i++)
        ((uint32_t *)lengths->values)[i] = nest->offsets[i + 1] - nest->offsets[i];
    return lengths;
}

Vector *nest_part(Arena *arena, const Nest *nest, NestCall kind, const Expr *call) {
    if (kind == NEST_IS_NULL)
        return nest->nulls ? vector_of_flags(arena, nest->nulls, NULL, nest->count)
                           : vector_constant(arena, &type_boolean, (Value){0}, nest->count);
    if (kind == NEST_FIELD)
        return nest->parts[expr_field_index(call)];
    if (kind == NEST_LENGTH)
        return lengths_of(arena, nest);
    Nest arrays = {call->type, nest->count, nest->nulls, nest->offsets, nest->parts + (kind == NEST_VALUES)};
    if (kind == NEST_ENTRIES) {
        Nest rows = {type_field(call->type, 0), nest->offsets[nest->count], .parts = nest->parts};
        arrays.parts = ARENA_NEW(arena, Vector *);
        arrays.parts[0] = vector_of_nest(arena, rows);
    }
    return vector_of_nest(arena, arrays);
}

static void find_position(const Nest *arrays, uint32_t position, uint32_t *restrict places) {
    const uint32_t *offsets = arrays->offsets;
    for (uint32_t i = 0, count = arrays->count; i < count; i++)
        places[i] = position < offsets[i + 1] - offsets[i] ? offsets[i] + position : ABSENT;
}

static void find_key(Arena *arena, const Nest *maps, const Vector *key, uint32_t *restrict places) {
    const Vector *keys = maps->parts[0];
    const Vector *equal =
        vector_compare(arena, COMPARE_EQ, keys, vector_gather(arena, key, rows_all(keys->count)));
    const uint8_t *flags = vector_flatten(arena, equal)->values;
    // A map has the key once at most, so it is the last match up to the map's end, or none.
    uint32_t *last = ARENA_RAW(arena, uint32_t, keys->count + 1);
    last[0] = 0;
    for (uint32_t at = 0, found = 0, count = keys->count; at < count; at++)
        last[at + 1] = found = MAX(found, flags[at] * (at + 1));
    for (uint32_t i = 0; i < maps->count; i++)
        places[i] = last[maps->offsets[i + 1]] > maps->offsets[i] ? last[maps->offsets[i + 1]] - 1 : ABSENT;
}

bool nest_element(Arena *arena, const Nest *nest, const Expr *call, const Vector *wanted, Vector **out,
                  Error *err) {
    bool is_map = nest->type->kind == TYPE_MAP, must_exist = expr_is_call(call, "$subscript");
    uint32_t count = nest->count, found = 0, *places = ARENA_RAW(arena, uint32_t, count),
             *rows = ARENA_RAW(arena, uint32_t, count);
    *out = NULL;
    if (is_map)
        find_key(arena, nest, wanted, places);
    else
        find_position(nest, (uint32_t)vector_get(wanted, 0).integer - 1, places);
    uint8_t *absent = ARENA_RAW(arena, uint8_t, count);
    for (uint32_t i = 0; i < count; i++) {
        absent[i] = places[i] == ABSENT;
        places[found] = places[i];
        rows[found] = i;
        found += !absent[i];
    }
    if (found < count && must_exist && !(nest->nulls && memcmp(absent, nest->nulls, count) == 0))
        return true;
    if (!found)
        return (*out = vector_constant(arena, call->type, (Value){.is_null = true}, count));
    Vector *elements = nest_gather(arena, nest->parts[is_map], (Rows){places, found});
    TRY(vector_load(elements, err));
    if (found == count)
        return (*out = elements);
    *out = vector_new(arena, call->type, elements->layout, count);
    memset((*out)->values, 0, count * layout_size(elements->layout));
    (*out)->nulls = absent;
    vector_scatter(arena, *out, vector_flatten(arena, elements), (Rows){rows, found});
    return true;
}
