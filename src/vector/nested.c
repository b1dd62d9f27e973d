// vector/nested.c: unpacking and packing a vector's arrays and rows.
#include "vector/nested.h"

ArrayView *vector_views(Arena *arena, const Vector *nested, uint32_t part, const uint8_t *skipped) {
    const Type *type = nested->type;
    ArrayView *views = ARENA_RAW(arena, ArrayView, nested->count);
    for (uint32_t row = 0; row < nested->count; row++) {
        Text packed = vector_is_null(nested, row) || (skipped && skipped[row])
                          ? text_of("")
                          : str_text((const Str *)nested->values + vector_slot(nested, row));
        views[row] = type->kind == TYPE_ARRAY ? array_view(type_field(type, 0), packed)
                     : part                   ? map_view(type, packed).values
                                              : map_view(type, packed).keys;
    }
    return views;
}

bool arrays_unpack(Arena *arena, const Type *element, const ArrayView *arrays, uint32_t count, Unpacked *out,
                   Error *err) {
    uint32_t *offsets = ARENA_RAW(arena, uint32_t, count + 1);
    size_t total = 0, size = layout_size(element->layout);
    bool has_nulls = false;
    for (uint32_t i = 0; i < count; total += arrays[i++].count) {
        offsets[i] = (uint32_t)total;
        has_nulls |= arrays[i].nulls != NULL;
    }
    if (total > INT32_MAX)
        return fail_with(err, ERR_EXCEEDED_LOCAL_MEMORY_LIMIT, "The arrays of one page have %zu elements",
                         total);
    offsets[count] = (uint32_t)total;
    Vector *values = ARENA_NEW(arena, Vector);
    *values = (Vector){.type = element, .layout = element->layout, .count = (uint32_t)total};
    TRY(values->values = arena_try_alloc(arena, total * size, err));
    values->nulls = has_nulls ? arena_alloc(arena, total) : NULL;
    for (uint32_t i = 0; i < count; i++) {
        const ArrayView *array = &arrays[i];
        if (array->nulls)
            memcpy(values->nulls + offsets[i], array->nulls, array->count);
        if (element->layout != LAYOUT_STR) {
            memcpy((char *)values->values + offsets[i] * size, array->slots, array->count * size);
            continue;
        }
        Str *strings = (Str *)values->values + offsets[i];
        for (uint32_t at = 0; at < array->count; at++) {
            Text text = array_text(array, at);
            strings[at] = str_borrow_padded(text.data, (uint32_t)text.size);
        }
    }
    *out = (Unpacked){values, offsets};
    return true;
}

Rows unpacked_owners(Arena *arena, const Unpacked *elements, uint32_t count) {
    uint32_t *owners = ARENA_RAW(arena, uint32_t, elements->offsets[count]);
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t at = elements->offsets[i]; at < elements->offsets[i + 1]; at++)
            owners[at] = i;
    return (Rows){owners, elements->offsets[count]};
}

static bool pack_one(Arena *arena, const Vector *values, uint32_t first, uint32_t count, Str *out,
                     Error *err) {
    const uint8_t *nulls =
        values->nulls && memchr(values->nulls + first, 1, count) ? values->nulls + first : NULL;
    size_t width = layout_size(values->layout), fixed_bytes = array_fixed_bytes(values->type, count, nulls),
           size_bytes = fixed_bytes;
    const void *source = (const char *)values->values + first * width;
    const Str *strings = values->layout == LAYOUT_STR ? source : NULL;
    for (uint32_t i = 0; strings && i < count; i++)
        size_bytes += nulls && nulls[i] ? 0 : strings[i].size;
    char *bytes = nested_reserve(arena, size_bytes, err);
    TRY(bytes);
    char *slots = store_size(bytes, (size_t)count << 1 | (nulls != NULL)), *end = bytes + fixed_bytes;
    if (nulls)
        memcpy(end - count, nulls, count);
    if (strings) {
        slots = store_size(slots, 0);
        for (uint32_t i = 0; i < count; i++) {
            end = nulls && nulls[i] ? end : mempcpy(end, str_text(&strings[i]).data, strings[i].size);
            slots = store_size(slots, (size_t)(end - bytes) - fixed_bytes);
        }
    } else {
        memcpy(slots, source, count * width);
        for (uint32_t i = 0; nulls && i < count; i++)
            if (nulls[i])
                memset(slots + i * width, 0, width);
    }
    *out = str_borrow_padded(bytes, (uint32_t)size_bytes);
    return true;
}

bool arrays_pack(Arena *arena, const Unpacked *elements, uint32_t count, Str *out, Error *err) {
    const Vector *values =
        vector_to_layout(arena, vector_flatten(arena, elements->values), elements->values->type->layout);
    for (uint32_t i = 0; i < count; i++)
        TRY(pack_one(arena, values, elements->offsets[i], elements->offsets[i + 1] - elements->offsets[i],
                     &out[i], err));
    return true;
}

Vector *rows_field(Arena *arena, const Vector *rows, uint32_t index) {
    const Type *type = type_field(rows->type, index);
    Vector *field = vector_new(arena, type, type->layout, rows->count);
    for (uint32_t row = 0; row < rows->count; row++) {
        if (vector_is_null(rows, row))
            vector_set_null(arena, field, row);
        else
            vector_set(
                arena, field, row,
                row_get(rows->type, str_text((const Str *)rows->values + vector_slot(rows, row)), index));
    }
    return field;
}

bool rows_pack(Arena *arena, const Type *type, const Vector *const *fields, uint32_t count, Str *out,
               Error *err) {
    Value *values = ARENA_RAW(arena, Value, type->fields.count);
    for (uint32_t row = 0; row < count; row++) {
        for (uint32_t i = 0; i < type->fields.count; i++)
            values[i] = vector_get(fields[i], row);
        Text packed;
        TRY(pack_row(arena, type, values, &packed, err));
        out[row] = str_borrow_padded(packed.data, (uint32_t)packed.size);
    }
    return true;
}
