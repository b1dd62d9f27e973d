// type/nested.c: packing arrays, maps and rows.
#include "type/nested.h"

char *nested_reserve(Arena *arena, size_t size_bytes, Error *err) {
    if (size_bytes > NESTED_MAX_BYTES)
        return fail_null(err, ERR_INVALID_FUNCTION_ARGUMENT,
                         "An array, map or row cannot be larger than %d bytes", NESTED_MAX_BYTES);
    return arena_try_alloc(arena, size_bytes, err);
}

static ALWAYS_INLINE char *slot_store(Layout layout, char *slot, const Value *value) {
    static const Value zero;
    value = value->is_null ? &zero : value;
    switch (layout) {
    case LAYOUT_I8: return mempcpy(slot, &value->integer, 1);
    case LAYOUT_I32: return mempcpy(slot, &value->integer, 4);
    case LAYOUT_I64: return mempcpy(slot, &value->integer, 8);
    case LAYOUT_F32: return mempcpy(slot, &(float){(float)value->number}, 4);
    case LAYOUT_F64: return mempcpy(slot, &value->number, 8);
    default: return mempcpy(slot, &value->integer, 16);
    }
}

typedef struct Elements {
    const Type *type;
    const Value *values;
    size_t count, size_bytes;
    bool has_nulls;
} Elements;

static Elements measure(const Type *type, const Value *values, size_t count) {
    Elements elements = {type, values, count, 0, false};
    for (size_t i = 0; i < count; i++) {
        elements.has_nulls |= values[i].is_null;
        elements.size_bytes += type->layout == LAYOUT_STR && !values[i].is_null ? values[i].text.size : 0;
    }
    elements.size_bytes += array_fixed_bytes(type, count, elements.has_nulls);
    return elements;
}

static char *write_array(char *out, const Elements *elements) {
    const Value *values = elements->values;
    size_t count = elements->count;
    Layout layout = elements->type->layout;
    char *strings = out + array_fixed_bytes(elements->type, count, elements->has_nulls), *end = strings;
    out = store_size(out, count << 1 | elements->has_nulls);
    if (layout == LAYOUT_STR) {
        out = store_size(out, 0);
        for (size_t i = 0; i < count; i++) {
            end = values[i].is_null ? end : mempcpy(end, values[i].text.data, values[i].text.size);
            out = store_size(out, (size_t)(end - strings));
        }
    } else {
        for (size_t i = 0; i < count; i++)
            out = slot_store(layout, out, &values[i]);
    }
    for (size_t i = 0; elements->has_nulls && i < count; i++)
        out[i] = (char)values[i].is_null;
    return end;
}

bool pack_array(Arena *arena, const Type *type, const Value *elements, size_t count, Text *out, Error *err) {
    Elements measured = measure(type_field(type, 0), elements, count);
    char *bytes = nested_reserve(arena, measured.size_bytes, err);
    TRY(bytes);
    write_array(bytes, &measured);
    *out = (Text){bytes, measured.size_bytes};
    return true;
}

bool pack_map(Arena *arena, const Type *type, const Value *keys, const Value *values, size_t count, Text *out,
              Error *err) {
    Elements first = measure(type_field(type, 0), keys, count),
             second = measure(type_field(type, 1), values, count);
    size_t size_bytes = sizeof(uint32_t) + first.size_bytes + second.size_bytes;
    char *bytes = nested_reserve(arena, size_bytes, err);
    TRY(bytes);
    write_array(write_array(store_size(bytes, first.size_bytes), &first), &second);
    *out = (Text){bytes, size_bytes};
    return true;
}

bool pack_row(Arena *arena, const Type *type, const Value *fields, Text *out, Error *err) {
    size_t size_bytes = type->slots_bytes;
    FOR_EACH (field, type->fields)
        size_bytes +=
            field.type->layout == LAYOUT_STR && !fields[field_at].is_null ? fields[field_at].text.size : 0;
    char *bytes = nested_reserve(arena, size_bytes, err);
    TRY(bytes);
    char *slot = bytes, *end = bytes + type->slots_bytes;
    FOR_EACH (field, type->fields) {
        const Value *value = &fields[field_at];
        *slot++ = (char)value->is_null;
        if (field.type->layout != LAYOUT_STR) {
            slot = slot_store(field.type->layout, slot, value);
            continue;
        }
        Text text = value->is_null ? text_of("") : value->text;
        slot = store_size(store_size(slot, (size_t)(end - bytes)), text.size);
        end = mempcpy(end, text.data, text.size);
    }
    *out = (Text){bytes, size_bytes};
    return true;
}

static bool array_is_well_formed(const Type *element, Text packed) {
    TRY(packed.size >= sizeof(uint32_t));
    uint32_t header = load_size(packed.data);
    size_t fixed_bytes = array_fixed_bytes(element, header >> 1, header & 1);
    TRY(fixed_bytes <= packed.size);
    ArrayView array = array_view(element, packed);
    for (uint32_t i = 0; array.nulls && i < array.count; i++)
        TRY(array.nulls[i] <= 1);
    if (element->layout != LAYOUT_STR)
        return fixed_bytes == packed.size;
    uint32_t start = load_size(array.slots);
    TRY(start == 0);
    for (uint32_t i = 0, end; i < array.count; i++, start = end) {
        end = load_size(array.slots + (i + 1) * sizeof end);
        TRY(end >= start && end <= packed.size - fixed_bytes);
        TRY(array_is_null(&array, i)
                ? end == start
                : !type_is_nested(element) || nested_is_well_formed(element, array_text(&array, i)));
    }
    return start == packed.size - fixed_bytes;
}

static bool map_is_well_formed(const Type *type, Text packed) {
    TRY(packed.size >= sizeof(uint32_t) && load_size(packed.data) <= packed.size - sizeof(uint32_t));
    Text keys = {packed.data + sizeof(uint32_t), load_size(packed.data)},
         values = {keys.data + keys.size, packed.size - sizeof(uint32_t) - keys.size};
    return array_is_well_formed(type_field(type, 0), keys) &&
           array_is_well_formed(type_field(type, 1), values) &&
           load_size(keys.data) >> 1 == load_size(values.data) >> 1;
}

// The strings follow one another, so that no two share their bytes and the work is linear.
static bool row_is_well_formed(const Type *type, Text packed) {
    size_t end = type->slots_bytes;
    TRY(end <= packed.size);
    FOR_EACH (field, type->fields) {
        const char *slot = packed.data + field.offset;
        if (field.type->layout != LAYOUT_STR || *slot)
            continue;
        Text text = {packed.data + end, load_size(slot + 1 + sizeof(uint32_t))};
        TRY(load_size(slot + 1) == end && text.size <= packed.size - end);
        TRY(!type_is_nested(field.type) || nested_is_well_formed(field.type, text));
        end += text.size;
    }
    return true;
}

bool nested_is_well_formed(const Type *type, Text packed) {
    return type->kind == TYPE_ARRAY ? array_is_well_formed(type_field(type, 0), packed)
           : type->kind == TYPE_MAP ? map_is_well_formed(type, packed)
                                    : row_is_well_formed(type, packed);
}

Parts parts_of(const Type *type, Text packed) {
    Parts parts = {type, packed, .count = type->fields.count};
    if (type->kind == TYPE_ARRAY)
        parts.view.keys = array_view(type_field(type, 0), packed);
    else if (type->kind == TYPE_MAP)
        parts.view = map_view(type, packed);
    if (type->kind != TYPE_ROW)
        parts.count = parts.view.keys.count + parts.view.values.count;
    return parts;
}

const Type *parts_type(const Parts *parts, uint32_t index) {
    return type_field(parts->type, parts->type->kind == TYPE_ROW ? index : index >= parts->view.keys.count);
}

Value parts_get(const Parts *parts, uint32_t index) {
    if (parts->type->kind == TYPE_ROW)
        return row_get(parts->type, parts->packed, index);
    uint32_t first_count = parts->view.keys.count;
    return index < first_count ? array_get(&parts->view.keys, index)
                               : array_get(&parts->view.values, index - first_count);
}
