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

static bool check_element_count(size_t count, Error *err) {
    return count <= INT32_MAX ||
           fail_with(err, ERR_EXCEEDED_LOCAL_MEMORY_LIMIT, "The arrays of one page have %zu elements", count);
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
    TRY(check_element_count(total, err));
    offsets[count] = (uint32_t)total;
    Vector *values = ARENA_NEW(arena, Vector);
    *values = (Vector){.type = element, .layout = element->layout, .count = (uint32_t)total};
    TRY(values->values = arena_try_alloc(arena, total * size, err));
    TRY(arena_check_room(arena, total * (1 + sizeof(uint32_t)), err)); // for their nulls and owners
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

static ALWAYS_INLINE bool check_size(Arena *arena, size_t size_bytes, Error *err) {
    return LIKELY(size_bytes <= NESTED_MAX_BYTES) ||
           nested_reserve(arena, size_bytes, err); // which refuses it
}

// A short string goes by one fixed-size copy, so `out` must have room for a Str more than is kept.
static ALWAYS_INLINE char *append_str(char *out, const Str *string) {
    if (string->size <= STR_INLINE_BYTES)
        memcpy(out, string->bytes, STR_INLINE_BYTES);
    else
        memcpy(out, string->pointer, string->size);
    return out + string->size;
}

static size_t strings_bytes(const Vector *flat, uint32_t first, uint32_t end) {
    const Str *strings = flat->values;
    size_t size_bytes = 0;
    for (uint32_t i = first; flat->layout == LAYOUT_STR && i < end; i++)
        size_bytes += flat->nulls && flat->nulls[i] ? 0 : strings[i].size;
    return size_bytes;
}

// Gives the end of what it wrote.
static ALWAYS_INLINE char *pack_one(char *bytes, const Vector *values, uint32_t first, uint32_t count) {
    const uint8_t *nulls =
        values->nulls && memchr(values->nulls + first, 1, count) ? values->nulls + first : NULL;
    size_t width = layout_size(values->layout);
    const void *source = (const char *)values->values + first * width;
    char *slots = store_size(bytes, (size_t)count << 1 | (nulls != NULL)),
         *strings = bytes + array_fixed_bytes(values->type, count, nulls), *end = strings;
    if (nulls)
        memcpy(strings - count, nulls, count);
    if (values->layout == LAYOUT_STR) {
        slots = store_size(slots, 0);
        for (uint32_t i = 0; i < count; i++) {
            end = nulls && nulls[i] ? end : append_str(end, (const Str *)source + i);
            slots = store_size(slots, (size_t)(end - strings));
        }
    } else {
        memcpy(slots, source, count * width);
        for (uint32_t i = 0; nulls && i < count; i++)
            if (nulls[i])
                memset(slots + i * width, 0, width);
    }
    return end;
}

// Arrays of one part, or maps of two.
static ALWAYS_INLINE bool pack_collections(Arena *arena, const Vector *const *parts, uint32_t part_count,
                                           const uint32_t *offsets, uint32_t count, Str *out, Error *err) {
    const Vector *flat[2];
    size_t header = part_count == 2 ? sizeof(uint32_t) : 0, most_bytes = count * header + sizeof(Str);
    for (uint32_t i = 0; i < part_count; i++) {
        const Type *type = parts[i]->type;
        flat[i] = vector_to_layout(arena, vector_flatten(arena, parts[i]), type->layout);
        most_bytes += array_fixed_bytes(type, offsets[count] - offsets[0], flat[i]->nulls) +
                      count * array_fixed_bytes(type, 0, false) +
                      strings_bytes(flat[i], offsets[0], offsets[count]);
    }
    char *bytes = arena_try_alloc(arena, most_bytes, err);
    TRY(bytes);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t first = offsets[i], length = offsets[i + 1] - first;
        char *end = pack_one(bytes + header, flat[0], first, length);
        if (part_count == 2) {
            store_size(bytes, (size_t)(end - bytes) - header);
            end = pack_one(end, flat[1], first, length);
        }
        TRY(check_size(arena, (size_t)(end - bytes), err));
        out[i] = (Str){.head = (size_t)(end - bytes), .pointer = bytes};
        bytes = end;
    }
    for (uint32_t i = 0; i < count; i++) // apart, since a load of what several stores just wrote stalls
        out[i] = str_borrow_padded(out[i].pointer, out[i].size);
    return true;
}

bool arrays_pack(Arena *arena, const Unpacked *elements, uint32_t count, Str *out, Error *err) {
    return pack_collections(arena, &elements->values, 1, elements->offsets, count, out, err);
}

bool maps_pack(Arena *arena, const Unpacked *keys, const Vector *values, uint32_t count, Str *out,
               Error *err) {
    return pack_collections(arena, (const Vector *[]){keys->values, values}, 2, keys->offsets, count, out,
                            err);
}

static ALWAYS_INLINE void interleave_as(size_t size, char *restrict out, const Vector *column,
                                        size_t stride) {
    size_t step = column->encoding == VECTOR_CONSTANT ? 0 : size;
    for (size_t row = 0, count = column->count; row < count; row++)
        memcpy(out + row * stride * size, (const char *)column->values + row * step, size);
}

bool arrays_from_columns(Arena *arena, const Vector *const *columns, uint32_t length, Vector *out,
                         Error *err) {
    const Type *type = type_field(out->type, 0);
    size_t total = (size_t)length * out->count, size = layout_size(type->layout);
    TRY(check_element_count(total, err));
    Vector values = {.type = type, .layout = type->layout, .count = (uint32_t)total};
    TRY((values.values = arena_try_alloc(arena, total * size, err)) && arena_check_room(arena, total, err));
    for (uint32_t i = 0; i < length; i++) {
        const Vector *column = vector_to_layout(arena, columns[i], type->layout);
        TRY(arena_check_growth(arena, err));
        FOR_SIZE(size, interleave_as, (char *)values.values + i * size, column, length);
        if (column->nulls && !values.nulls)
            values.nulls = arena_alloc(arena, total);
        for (uint32_t row = 0; column->nulls && row < out->count; row++)
            values.nulls[row * length + i] = vector_is_null(column, row);
    }
    uint32_t *offsets = ARENA_RAW(arena, uint32_t, out->count + 1);
    for (uint32_t row = 0; row <= out->count; row++)
        offsets[row] = row * length;
    return arrays_pack(arena, &(Unpacked){&values, offsets}, out->count, out->values, err);
}

static ALWAYS_INLINE void load_field(size_t size, Arena *arena, const Vector *rows, uint32_t offset,
                                     Vector *field) {
    for (uint32_t row = 0, count = rows->count; row < count; row++) {
        const char *packed = str_text((const Str *)rows->values + vector_slot(rows, row)).data;
        if (vector_is_null(rows, row) || packed[offset]) {
            vector_set_null(arena, field, row);
            continue;
        }
        const char *slot = packed + offset + 1;
        if (size == sizeof(Str) && field->layout == LAYOUT_STR)
            ((Str *)field->values)[row] =
                str_borrow_padded(packed + load_size(slot), load_size(slot + sizeof(uint32_t)));
        else
            memcpy((char *)field->values + row * size, slot, size);
    }
}

Vector *rows_field(Arena *arena, const Vector *rows, uint32_t index) {
    const Type *type = type_field(rows->type, index);
    Vector *field = vector_new(arena, type, type->layout, rows->count);
    FOR_SIZE(layout_size(type->layout), load_field, arena, rows, rows->type->fields.items[index].offset,
             field);
    return field;
}

// Rows that are being packed, a field at a time.
typedef struct RowBytes {
    char *start, *end;
} RowBytes;

static ALWAYS_INLINE void store_numbers(size_t size, const RowBytes *rows, uint32_t count, uint32_t offset,
                                        const Vector *field) {
    static const char zeros[sizeof(int128)];
    const char *values = field->values;
    const uint8_t *nulls = field->nulls;
    for (size_t row = 0; row < count; row++) {
        char *slot = rows[row].start + offset;
        bool is_null = nulls && nulls[row];
        *slot = (char)is_null;
        memcpy(slot + 1, is_null ? zeros : values + row * size, size);
    }
}

static void store_strings(RowBytes *rows, uint32_t count, uint32_t offset, const Vector *field) {
    for (uint32_t row = 0; row < count; row++) {
        char *slot = rows[row].start + offset, *string = rows[row].end;
        bool is_null = field->nulls && field->nulls[row];
        *slot = (char)is_null;
        rows[row].end = is_null ? string : append_str(string, (const Str *)field->values + row);
        store_size(store_size(slot + 1, (size_t)(string - rows[row].start)),
                   (size_t)(rows[row].end - string));
    }
}

bool rows_pack(Arena *arena, const Type *type, const Vector *const *fields, uint32_t count, Str *out,
               Error *err) {
    TRY(arena_check_room(arena, count * (sizeof(size_t) + sizeof(RowBytes)), err));
    const Vector **flat = ARENA_RAW(arena, const Vector *, type->fields.count);
    RowBytes *rows = ARENA_RAW(arena, RowBytes, count);
    size_t *sizes = ARENA_ARRAY(arena, size_t, count), total = 0, slack = 0;
    FOR_EACH (field, type->fields) {
        const Vector *values = flat[field_at] =
            vector_to_layout(arena, vector_flatten(arena, fields[field_at]), field.type->layout);
        TRY(arena_check_growth(arena, err));
        if (values->layout != LAYOUT_STR)
            continue;
        slack = sizeof(Str); // for append_str()
        for (uint32_t row = 0; row < count; row++)
            sizes[row] += values->nulls && values->nulls[row] ? 0 : ((const Str *)values->values)[row].size;
    }
    for (uint32_t row = 0; row < count; row++) {
        sizes[row] += type->slots_bytes;
        TRY(check_size(arena, sizes[row], err));
        total += sizes[row] + slack;
    }
    char *bytes = arena_try_alloc(arena, total, err);
    TRY(bytes);
    for (uint32_t row = 0; row < count; bytes += sizes[row++] + slack)
        rows[row] = (RowBytes){bytes, bytes + type->slots_bytes};
    FOR_EACH (field, type->fields) {
        if (field.type->layout == LAYOUT_STR)
            store_strings(rows, count, field.offset, flat[field_at]);
        else
            FOR_SIZE(layout_size(field.type->layout), store_numbers, rows, count, field.offset,
                     flat[field_at]);
    }
    for (uint32_t row = 0; row < count; row++)
        out[row] = str_borrow_padded(rows[row].start, (uint32_t)sizes[row]);
    return true;
}
