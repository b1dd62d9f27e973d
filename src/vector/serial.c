// vector/serial.c: pages to bytes and back.
#include "vector/serial.h"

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

static void *take(const char **bytes, size_t size_bytes) {
    char *start = (char *)*bytes;
    *bytes += padded(size_bytes);
    return start;
}

Page *page_deserialize(Arena *arena, TypeList types, const char *bytes) {
    uint32_t count = *(uint32_t *)take(&bytes, sizeof count);
    Page *page = page_new(arena, types.count, count);
    FOR_EACH (type, types) {
        const ColumnHeader *header = take(&bytes, sizeof *header);
        Vector *column = page->columns[type_at] = ARENA_NEW(arena, Vector);
        *column = (Vector){.type = type,
                           .layout = header->layout,
                           .count = count,
                           .has_bounds = header->has_bounds,
                           .bounds = header->bounds};
        column->values = take(&bytes, count * layout_size(column->layout));
        column->nulls = header->has_nulls ? take(&bytes, count) : NULL;
        Str *strings = column->values;
        size_t used = 0;
        for (uint32_t row = 0; column->layout == LAYOUT_STR && row < count; row++) {
            if (strings[row].size > STR_INLINE_BYTES) {
                if (used == 0) // others may be reading the same bytes
                    column->values = strings = arena_copy(arena, strings, count * sizeof(Str));
                strings[row].pointer = bytes + used;
                used += strings[row].size;
            }
        }
        take(&bytes, used);
    }
    return page;
}
