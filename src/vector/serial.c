// vector/serial.c: pages to bytes and back.
#include "vector/serial.h"

#include "base/cpu.h"
#include "type/nested.h"

typedef struct ColumnHeader {
    Bounds bounds;
    uint32_t layout, has_bounds, has_nulls, unused;
} ColumnHeader;

static size_t padded(size_t size_bytes) { return round_up(size_bytes, 16); }

size_t page_serial_size(const Page *page) {
    size_t size = padded(sizeof page->row_count);
    for (uint32_t i = 0; i < page->column_count; i++) {
        const Vector *column = page->columns[i];
        size += padded(sizeof(ColumnHeader)) + padded(column->count * layout_size(column->layout));
        size += column->nulls ? padded(column->count) : 0;
        size += column->layout == LAYOUT_STR ? padded(strings_long_bytes(column->values, column->count)) : 0;
    }
    return size;
}

static char *put(char *out, const void *data, size_t size_bytes) {
    memcpy(out, data, size_bytes);
    memset(out + size_bytes, 0, padded(size_bytes) - size_bytes);
    return out + padded(size_bytes);
}

void page_serialize(const Page *page, char *out) {
    out = put(out, &page->row_count, sizeof page->row_count);
    for (uint32_t i = 0; i < page->column_count; i++) {
        const Vector *column = page->columns[i];
        ColumnHeader header = {column->bounds, column->layout, column->has_bounds, column->nulls != NULL, 0};
        out = put(out, &header, sizeof header);
        Str *copies = (Str *)out;
        out = put(out, column->values, column->count * layout_size(column->layout));
        if (column->nulls)
            out = put(out, column->nulls, column->count);
        const Str *strings = column->values;
        size_t used = 0;
        for (uint32_t row = 0; column->layout == LAYOUT_STR && row < column->count; row++) {
            if (strings[row].size > STR_INLINE_BYTES) {
                memcpy(out + used, strings[row].pointer, strings[row].size);
                copies[row].tail = 0; // an address means nothing to the reader
                used += strings[row].size;
            }
        }
        memset(out + used, 0, padded(used) - used);
        out += padded(used);
    }
}

// NULL if too few are left.
static void *take(Text *bytes, size_t size_bytes) {
    char *start = (char *)bytes->data;
    TRY(padded(size_bytes) <= bytes->size);
    *bytes = (Text){start + padded(size_bytes), bytes->size - padded(size_bytes)};
    return start;
}

static bool has_layout(const Type *type, uint32_t layout) {
    return layout == type->layout || (type->layout != LAYOUT_I8 && layout_is_integer(type->layout) &&
                                      layout >= LAYOUT_I32 && layout <= LAYOUT_I128);
}

static Vector *take_column(Arena *arena, const Type *type, uint32_t count, Text *bytes) {
    const ColumnHeader *header = take(bytes, sizeof *header);
    TRY(header && has_layout(type, header->layout));
    Vector *column = ARENA_NEW(arena, Vector);
    *column = (Vector){.type = type,
                       .layout = header->layout,
                       .count = count,
                       .has_bounds = header->has_bounds,
                       .bounds = header->bounds};
    TRY((column->values = take(bytes, count * layout_size(column->layout))) &&
        (!header->has_nulls || (column->nulls = take(bytes, count))));
    Str *strings = column->values;
    size_t used = 0;
    for (uint32_t row = 0; column->layout == LAYOUT_STR && row < count; row++) {
        if (strings[row].size > STR_INLINE_BYTES) {
            if (used == 0) // others may be reading the same bytes
                column->values = strings = arena_copy(arena, strings, count * sizeof(Str));
            strings[row].pointer = bytes->data + used;
            used += strings[row].size;
        }
    }
    return take(bytes, used) ? column : NULL;
}

static Page *take_page(Arena *arena, TypeList types, Text *bytes) {
    const uint32_t *count = take(bytes, sizeof *count);
    TRY(count);
    Page *page = page_new(arena, types.count, *count);
    FOR_EACH (type, types)
        TRY(page->columns[type_at] = take_column(arena, type, *count, bytes));
    return page;
}

Page *page_deserialize(Arena *arena, TypeList types, const char *bytes) {
    return take_page(arena, types, &(Text){bytes, SIZE_MAX});
}

static ALWAYS_INLINE bool are_flags(const uint8_t *bytes, size_t count) {
    uint8_t bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= bytes[i];
    return bits <= 1;
}

static ALWAYS_INLINE bool keeps_bounds(Layout layout, const Vector *column) {
    const void *values = column->values;
    const uint8_t *nulls = column->nulls;
    Bounds bounds = column->bounds;
    int64_t strays = 0;
    for (size_t i = 0, count = column->count; i < count; i++) {
        int64_t value = load_i64(layout, values, i);
        strays |= ((value < bounds.min) | (value > bounds.max)) & !(nulls && nulls[i]);
    }
    return !strays;
}

// What kernels rely on to stay within their memory.
KERNEL static bool is_sound(const Vector *column) {
    TRY(!column->nulls || are_flags(column->nulls, column->count));
    TRY(column->type->kind != TYPE_BOOLEAN || are_flags(column->values, column->count));
    for (uint32_t row = 0; type_is_nested(column->type) && row < column->count; row++)
        TRY(vector_is_null(column, row) ||
            nested_is_well_formed(column->type, str_text((const Str *)column->values + row)));
    return !column->has_bounds            ? true
           : column->layout == LAYOUT_I32 ? keeps_bounds(LAYOUT_I32, column)
                                          : column->layout != LAYOUT_I64 || keeps_bounds(LAYOUT_I64, column);
}

Page *page_deserialize_checked(Arena *arena, TypeList types, Text bytes) {
    Page *page = take_page(arena, types, &bytes);
    TRY(page && bytes.size == 0);
    for (uint32_t i = 0; i < page->column_count; i++)
        TRY(is_sound(page->columns[i]));
    return page;
}
