// vector/row_buffer.c: growing flat columns.
#include "vector/row_buffer.h"

typedef struct ColumnBlocks {
    Block values, nulls;
} ColumnBlocks;

static Layout narrowest(const Type *type) {
    return type->layout == LAYOUT_I64 || type->layout == LAYOUT_I128 ? LAYOUT_I32 : type->layout;
}

RowBuffer *row_buffer_create(Budget *budget, TypeList types) {
    Arena *arena = arena_create(budget);
    RowBuffer *buffer = ARENA_NEW(arena, RowBuffer);
    *buffer = (RowBuffer){.types = types,
                          .arena = arena,
                          .strings = arena_child(arena),
                          .columns = ARENA_ARRAY(arena, Vector, types.count),
                          .blocks = ARENA_ARRAY(arena, ColumnBlocks, types.count)};
    FOR_EACH (type, types)
        buffer->columns[type_at] =
            (Vector){.type = type, .layout = narrowest(type), .has_bounds = narrowest(type) == LAYOUT_I32};
    return buffer;
}

void row_buffer_keep_only_strings(RowBuffer *buffer) {
    for (uint32_t i = 0; i < buffer->types.count; i++) {
        block_free(&buffer->blocks[i].values);
        block_free(&buffer->blocks[i].nulls);
    }
}

void row_buffer_destroy(RowBuffer *buffer) {
    if (!buffer)
        return;
    row_buffer_keep_only_strings(buffer);
    arena_destroy(buffer->arena);
}

void row_buffers_destroy(RowBuffers *buffers) {
    FOR_EACH (buffer, *buffers)
        row_buffer_destroy(buffer);
    buffers->count = 0;
}

static void release_buffers(void *buffers) { row_buffers_destroy(buffers); }

static void release_buffer(void *buffer) { row_buffer_destroy(buffer); }

RowBuffer *row_buffer_in(Arena *owner, TypeList types) {
    return row_buffer_give(owner, row_buffer_create(arena_budget(owner), types));
}

RowBuffer *row_buffer_give(Arena *owner, RowBuffer *buffer) {
    arena_defer(owner, release_buffer, buffer);
    return buffer;
}

RowBuffers *row_buffers_in(Arena *owner) {
    RowBuffers *buffers = ARENA_NEW(owner, RowBuffers);
    arena_defer(owner, release_buffers, buffers);
    return buffers;
}

bool row_buffers_append(RowBuffers *buffers, Arena *owner, TypeList types, const Page *page,
                        uint32_t most_rows, Arena *scratch, Error *err) {
    if (page->row_count == 0)
        return true;
    if (buffers->count == 0 || buffers->items[buffers->count - 1]->row_count + page->row_count > most_rows) {
        LIST_PUSH(owner, buffers, row_buffer_create(arena_budget(owner), types));
        buffers->items[buffers->count - 1]->capacity =
            buffers->count > 1 ? most_rows : 0; // the first one filled up
    }
    return row_buffer_append_page(buffers->items[buffers->count - 1], page, scratch, err);
}

void row_buffer_clear(RowBuffer *buffer) {
    buffer->row_count = 0;
    arena_reset(buffer->strings);
    for (uint32_t i = 0; i < buffer->types.count; i++) {
        buffer->columns[i].count = 0;
        buffer->columns[i].nulls = NULL;
    }
}

size_t row_buffer_size_bytes(const RowBuffer *buffer) {
    size_t size_bytes = arena_size_bytes(buffer->strings);
    for (uint32_t i = 0; i < buffer->types.count; i++)
        size_bytes +=
            buffer->row_count * (layout_size(buffer->columns[i].layout) + (buffer->columns[i].nulls != NULL));
    return size_bytes;
}

// Widens the layout and bounds of `column` to cover `source` too. The values are left alone.
static void cover(Vector *column, bool is_empty, const Vector *source) {
    if (source->layout == LAYOUT_I128) {
        column->layout = LAYOUT_I128;
        column->has_bounds = false;
    } else if (column->has_bounds) {
        Bounds more = vector_bounds(source), old = is_empty ? more : column->bounds;
        column->bounds = (Bounds){MIN(old.min, more.min), MAX(old.max, more.max)};
        column->layout = MAX(column->layout, layout_for_bounds(column->bounds.min, column->bounds.max));
    }
}

// Gives a column the buffer's capacity in its present layout, from values that are in `old_layout`.
static bool fit_column(RowBuffer *buffer, uint32_t index, Layout old_layout, bool needs_nulls, Error *err) {
    Vector *column = &buffer->columns[index];
    ColumnBlocks *blocks = &buffer->blocks[index];
    Budget *budget = arena_budget(buffer->arena);
    size_t size_bytes = buffer->capacity * layout_size(column->layout);
    if (column->layout != old_layout || !blocks->values.data || blocks->values.size_bytes < size_bytes) {
        Block larger = {0};
        TRY(block_reserve(&larger, budget, size_bytes, err));
        if (buffer->row_count)
            values_convert(column->layout, larger.data, old_layout, column->values, buffer->row_count);
        block_free(&blocks->values);
        blocks->values = larger;
        column->values = larger.data;
    }
    if (column->nulls || needs_nulls) {
        TRY(block_grow(&blocks->nulls, budget, buffer->capacity, err));
        if (!column->nulls)
            memset(blocks->nulls.data, 0, buffer->row_count);
        column->nulls = blocks->nulls.data;
    }
    return true;
}

static bool append_column(RowBuffer *buffer, uint32_t index, const Vector *source, Error *err) {
    Vector *column = &buffer->columns[index];
    Layout old_layout = column->layout;
    cover(column, buffer->row_count == 0, source);
    TRY(fit_column(buffer, index, old_layout, source->nulls, err));
    void *end = (char *)column->values + buffer->row_count * layout_size(column->layout);
    values_convert(column->layout, end, source->layout, source->values, source->count);
    if (source->nulls)
        memcpy(column->nulls + buffer->row_count, source->nulls, source->count);
    else if (column->nulls)
        memset(column->nulls + buffer->row_count, 0, source->count);
    column->count += source->count;
    return column->layout != LAYOUT_STR || buffer->borrows_strings ||
           strings_retain(buffer->strings, end, source->count, err);
}

static bool fail_too_many_rows(Error *err) {
    return fail_with(err, ERR_GENERIC_INSUFFICIENT_RESOURCES,
                     "One operator cannot hold more than 2 billion rows in memory");
}

// Large columns stay just under a power of two, or their padding would leave half a chunk of the pool unused.
static uint64_t doubled(uint64_t capacity) {
    return capacity == 2 * PAGE_ROWS ? 2 * capacity - capacity / 64 : 2 * capacity;
}

bool row_buffer_append(RowBuffer *buffer, const Vector *const *columns, Rows rows, Arena *scratch,
                       Error *err) {
    if (rows.count == 0)
        return true;
    uint64_t needed = (uint64_t)buffer->row_count + rows.count;
    if (needed > INT32_MAX)
        return fail_too_many_rows(err);
    if (needed > buffer->capacity)
        buffer->capacity = (uint32_t)MAX(needed, doubled(buffer->capacity));
    for (uint32_t i = 0; i < buffer->types.count; i++)
        TRY(append_column(buffer, i, vector_flatten(scratch, vector_gather(scratch, columns[i], rows)), err));
    buffer->row_count += rows.count;
    return true;
}

bool row_buffer_append_page(RowBuffer *buffer, const Page *page, Arena *scratch, Error *err) {
    return page_load(page, err) && row_buffer_append(buffer, (const Vector *const *)page->columns,
                                                     rows_all(page->row_count), scratch, err);
}

static bool gather_column(RowBuffer *buffer, uint32_t index, const Vector *source, Rows rows, Error *err) {
    Vector *column = &buffer->columns[index];
    cover(column, true, source);
    column->layout = source->layout;
    TRY(fit_column(buffer, index, column->layout, source->nulls, err));
    values_gather(layout_size(column->layout), column->values, source->values, rows);
    if (source->nulls)
        values_gather(1, column->nulls, source->nulls, rows);
    column->count = rows.count;
    return column->layout != LAYOUT_STR || strings_retain(buffer->strings, column->values, rows.count, err);
}

RowBuffer *row_buffer_gather(const RowBuffer *source, Rows rows, Error *err) {
    RowBuffer *buffer = row_buffer_create(arena_budget(source->arena), source->types);
    buffer->capacity = rows.count;
    for (uint32_t i = 0; rows.count && i < source->types.count; i++) {
        if (!gather_column(buffer, i, &source->columns[i], rows, err)) {
            row_buffer_destroy(buffer);
            return NULL;
        }
    }
    buffer->row_count = rows.count;
    return buffer;
}

// The last column's old block is warm, but is not taken if much of it would stay unused for good.
static bool reorder_block(Block *block, Block *spare, size_t size, Rows order, Error *err) {
    if (order.count * size * 5 / 4 < spare->size_bytes)
        block_free(spare);
    TRY(block_reserve(spare, block->budget, order.count * size, err));
    values_gather(size, spare->data, block->data, order);
    Block old = *block;
    *block = *spare;
    *spare = old;
    return true;
}

static bool reorder(RowBuffer *buffer, const uint32_t *order, Error *err) {
    Rows rows = {order, buffer->row_count};
    Block spare = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && rows.count && i < buffer->types.count; i++) {
        Vector *column = &buffer->columns[i];
        ColumnBlocks *blocks = &buffer->blocks[i];
        ok = reorder_block(&blocks->values, &spare, layout_size(column->layout), rows, err) &&
             (!column->nulls || reorder_block(&blocks->nulls, &spare, 1, rows, err));
        column->values = blocks->values.data;
        column->nulls = column->nulls ? blocks->nulls.data : NULL;
    }
    block_free(&spare);
    buffer->capacity = buffer->row_count;
    return ok;
}

bool row_buffer_sort(RowBuffer *buffer, const SortOrder *orders, uint32_t key_count, Error *err) {
    Arena *scratch = arena_create(arena_budget(buffer->arena));
    const uint32_t *order = vectors_sort(scratch, buffer->columns, orders, key_count, buffer->row_count, err);
    uint32_t in_place = 0;
    while (order && in_place < buffer->row_count && order[in_place] == in_place)
        in_place++;
    bool ok = order && (in_place == buffer->row_count || reorder(buffer, order, err));
    arena_destroy(scratch);
    return ok;
}

Page *row_buffer_page(Arena *arena, const RowBuffer *buffer, uint32_t first, uint32_t count) {
    count = MIN(MIN(count, PAGE_ROWS), buffer->row_count - first);
    Page *page = page_new(arena, buffer->types.count, count);
    for (uint32_t i = 0; i < page->column_count; i++)
        page->columns[i] = vector_slice(arena, &buffer->columns[i], first, count);
    return page;
}

static bool plan_column(RowBuffer *buffer, uint32_t index, RowBuffers parts, Error *err) {
    Vector *column = &buffer->columns[index];
    bool has_nulls = false, is_empty = true;
    FOR_EACH (part, parts) {
        if (part->row_count) {
            cover(column, is_empty, &part->columns[index]);
            has_nulls |= part->columns[index].nulls != NULL;
            is_empty = false;
        }
    }
    TRY(fit_column(buffer, index, column->layout, has_nulls, err));
    column->count = buffer->capacity;
    if (has_nulls)
        memset(column->nulls, 0, column->count);
    return true;
}

RowBuffer *row_buffer_plan_merge(Budget *budget, TypeList types, RowBuffers parts, Error *err) {
    uint64_t total = 0;
    FOR_EACH (part, parts)
        total += part->row_count;
    TRY(total < INT32_MAX || fail_too_many_rows(err));
    RowBuffer *buffer = row_buffer_create(budget, types);
    buffer->capacity = (uint32_t)total;
    for (uint32_t i = 0; i < types.count; i++) {
        if (!plan_column(buffer, i, parts, err)) {
            row_buffer_destroy(buffer);
            return NULL;
        }
    }
    buffer->row_count = (uint32_t)total;
    return buffer;
}

void row_buffer_place(RowBuffer *target, const Page *page, const uint32_t *positions, Arena *scratch) {
    for (uint32_t i = 0; i < target->types.count; i++) {
        Vector *column = &target->columns[i];
        vector_scatter(scratch, column, vector_to_layout(scratch, page->columns[i], column->layout),
                       (Rows){positions, page->row_count});
    }
}

RowParts row_parts_in(Arena *owner, TypeList types, uint32_t part_rows) {
    return (RowParts){row_buffers_in(owner), owner, types, part_rows, 0};
}

bool row_parts_append(RowParts *parts, const Page *page, Arena *scratch, Error *err) {
    uint32_t count = parts->buffers->count;
    TRY(row_buffers_append(parts->buffers, parts->owner, parts->types, page, parts->part_rows, scratch, err));
    if (count && parts->buffers->count > count)
        parts->full_bytes += row_buffer_size_bytes(parts->buffers->items[count - 1]);
    return true;
}

size_t row_parts_size_bytes(const RowParts *parts) {
    uint32_t count = parts->buffers->count;
    return count ? parts->full_bytes + row_buffer_size_bytes(parts->buffers->items[count - 1]) : 0;
}

void row_parts_clear(RowParts *parts) {
    row_buffers_destroy(parts->buffers);
    parts->full_bytes = 0;
}
