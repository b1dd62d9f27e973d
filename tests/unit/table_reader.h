// Reading a connector's table as the engine does.
#pragma once
#include "spi/connector.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// Finds the batches in which one column may lie between two integers.
typedef struct RangePruner {
    Pruner pruner;
    int64_t min, max;
} RangePruner;

static inline bool overlaps(const Pruner *pruner, UNUSED uint32_t column, const ValueRange *range) {
    const RangePruner *wanted = (const RangePruner *)pruner;
    return range->may_have_value && range->min.integer <= wanted->max && range->max.integer >= wanted->min;
}

typedef struct TableReader {
    SplitSource *splits;
    PageSource *source;
    Arena *scratch; // reset at each batch
    bool is_open;
    uint32_t row_count; // of the batch
} TableReader;

static inline Table *must_find(Connector *connector, const char *schema, const char *name, Arena *arena) {
    Table *table;
    Error err;
    assert_true(connector->ops->find_table(connector, schema, name, arena, &table, &err));
    assert_non_null(table);
    return table;
}

// Scans every column. With `keys`, batches are pruned by the first.
static inline TableReader reader_open(const Table *table, const Bounds *keys, Arena *arena) {
    uint32_t *columns = ARENA_ARRAY(arena, uint32_t, table->columns.count);
    for (uint32_t i = 0; i < table->columns.count; i++)
        columns[i] = i;
    bool *filtered = ARENA_ARRAY(arena, bool, table->columns.count);
    filtered[0] = keys;
    RangePruner *pruner = ARENA_NEW(arena, RangePruner);
    *pruner = (RangePruner){{filtered, overlaps, NULL}, keys ? keys->min : 0, keys ? keys->max : 0};
    Error err;
    return (TableReader){
        .splits = table->ops->splits(table, arena, &err),
        .source = table->ops->read(table, &(Scan){columns, table->columns.count, &pruner->pruner, NULL, 0},
                                   arena, &err),
        .scratch = arena_child(arena)};
}

static inline bool reader_next(TableReader *reader) {
    Error err;
    arena_reset(reader->scratch);
    for (;;) {
        if (reader->is_open) {
            assert_true(reader->source->next(reader->source, &reader->row_count, &err));
            assert_true(reader->row_count <= PAGE_ROWS);
            if (reader->row_count)
                return true;
        }
        Split split;
        assert_true(reader->splits->next(reader->splits, &split, &reader->is_open, &err));
        if (!reader->is_open)
            return false;
        assert_true(reader->source->open(reader->source, &split, &err));
    }
}

static inline Vector *reader_load(const TableReader *reader, uint32_t column, Rows rows) {
    Error err;
    Vector *vector = reader->source->load(reader->source, column, rows, reader->scratch, &err);
    assert_true(vector && vector->count == rows.count);
    return vector;
}

static inline Rows every_nth_row(Arena *arena, uint32_t count, uint32_t step) {
    uint32_t *index = ARENA_RAW(arena, uint32_t, count), taken = 0;
    for (uint32_t row = MIN(step, count) - 1; row < count; row += step)
        index[taken++] = row;
    return (Rows){index, taken};
}

// Floats must agree in their sign too, and integers lie within the vector's bounds.
static inline void assert_value_at(const Vector *vector, uint32_t row, Value expected) {
    Value value = vector_get(vector, row);
    assert_true(value.is_null == expected.is_null);
    if (value.is_null)
        return;
    assert_true(value_compare(vector->type, value, expected) == 0);
    if (type_is_float(vector->type))
        assert_true(!__builtin_signbit(value.number) == !__builtin_signbit(expected.number));
    if (vector->has_bounds)
        assert_true(value.integer >= vector->bounds.min && value.integer <= vector->bounds.max);
}
