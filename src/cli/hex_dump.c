// cli/hex_dump.c: rewriting values so that their bytes are text.
#include "cli/hex_dump.h"

#include "type/nested.h"
#include "vector/flat.h"

enum { LINE_BYTES = 16 };

const Type *hex_dump_type(Arena *arena, const Type *type) {
    if (type->kind == TYPE_VARBINARY || type->kind > TYPE_ROW)
        return &type_varchar;
    TypeList types = {0};
    NameList names = {0};
    bool differs = false;
    FOR_EACH (field, type->fields) {
        LIST_PUSH(arena, &types, hex_dump_type(arena, field.type));
        LIST_PUSH(arena, &names, field.name);
        differs |= types.items[field_at] != field.type;
    }
    return differs ? type_compound(arena, type->kind, types, names.items) : type;
}

static bool dump_bytes(Arena *arena, Text *bytes, bool breaks_lines, Error *err) {
    char *text = arena_try_alloc(arena, 3 * bytes->size + 1, err), *at = text;
    TRY(text);
    for (size_t i = 0; i < bytes->size; i++) {
        if (i)
            *at++ = breaks_lines && i % LINE_BYTES == 0 ? '\n' : ' ';
        *at++ = "0123456789abcdef"[(uint8_t)bytes->data[i] >> 4];
        *at++ = "0123456789abcdef"[bytes->data[i] & 15];
    }
    *bytes = (Text){text, (size_t)(at - text)};
    return true;
}

static bool dump(Arena *arena, const Type *type, const Type *dumped, Value *value, bool breaks_lines,
                 Error *err) {
    if (value->is_null || type_equal(type, dumped))
        return true;
    if (!type_is_nested(type))
        return dump_bytes(arena, &value->text, breaks_lines, err);
    Parts parts = parts_of(type, value->text);
    Value *values = arena_try_alloc(arena, (parts.count + 1) * sizeof(Value), err);
    TRY(values);
    for (uint32_t i = 0; i < parts.count; i++) {
        uint32_t field = type->kind == TYPE_ROW ? i : type->kind == TYPE_MAP && i >= parts.count / 2;
        values[i] = parts_get(&parts, i);
        TRY(dump(arena, type_field(type, field), type_field(dumped, field), &values[i], true, err));
    }
    return type->kind == TYPE_MAP
               ? pack_map(arena, dumped, values, values + parts.count / 2, parts.count / 2, &value->text, err)
           : type->kind == TYPE_ROW ? pack_row(arena, dumped, values, &value->text, err)
                                    : pack_array(arena, dumped, values, parts.count, &value->text, err);
}

Vector *hex_dump_vector(Arena *arena, const Vector *vector, const Type *dumped, uint32_t count,
                        bool breaks_lines, Error *err) {
    Vector *result = vector_new(arena, dumped, LAYOUT_STR, count);
    for (uint32_t row = 0; row < count; row++) {
        Value value;
        TRY(dump(arena, vector->type, dumped, flat_load(vector, row, &value), breaks_lines, err));
        flat_store(arena, result, row, &value);
    }
    return result;
}
