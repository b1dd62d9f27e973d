// connector/memory/stored_table.c: a table's lifetime, and writes to it.
#include "connector/memory/stored_table.h"

StoredTable *stored_table_create(Budget *budget, ColumnDefs columns) {
    Arena *arena = arena_create(budget);
    StoredTable *table = ARENA_NEW(arena, StoredTable);
    *table = (StoredTable){.arena = arena,
                           .references = 1,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .sketches = ARENA_ARRAY(arena, Sketch, columns.count)};
    FOR_EACH (column, columns)
        LIST_PUSH(arena, &table->types, type_copy(arena, column.type));
    return table;
}

StoredTable *stored_table_retain(StoredTable *table) {
    atomic_fetch_add(&table->references, 1);
    return table;
}

void stored_table_release(void *object) {
    StoredTable *table = object;
    if (atomic_fetch_sub(&table->references, 1) > 1)
        return;
    segment_release(table->newest);
    arena_destroy(table->arena);
}

bool stored_table_close(StoredTable *table, const Segment *newest) {
    pthread_mutex_lock(&table->lock);
    bool is_unchanged = table->newest == newest;
    table->is_dropped |= is_unchanged;
    pthread_mutex_unlock(&table->lock);
    return is_unchanged;
}

void stored_table_drop(StoredTable *table) {
    pthread_mutex_lock(&table->lock);
    Segment *rows = table->newest;
    table->newest = NULL;
    table->is_dropped = true;
    pthread_mutex_unlock(&table->lock);
    segment_release(rows);
}

typedef struct Insert {
    TableWrite write;
    StoredTable *table;
    Budget *query_budget;
    pthread_mutex_t lock; // over what finished sinks have left
    Segment *newest;
    Sketch *sketches;
} Insert;

typedef struct Sink {
    PageSink sink;
    Insert *insert;
    SegmentWriter *writer;
    Sketch *sketches;
} Sink;

static bool has_null(const Vector *vector) {
    if (vector->encoding != VECTOR_DICTIONARY)
        return vector->nulls && memchr(vector->nulls, 1, vector_slot(vector, vector->count - 1) + 1);
    for (uint32_t i = 0; vector->dictionary->nulls && i < vector->count; i++)
        if (vector->dictionary->nulls[vector->codes[i]])
            return true;
    return false;
}

static bool sink_append(PageSink *base, const Page *page, Error *err) {
    Sink *sink = (Sink *)base;
    FOR_EACH (column, sink->insert->write.columns)
        if (column.not_null && page->row_count && has_null(page->columns[column_at]))
            return fail_with(err, ERR_CONSTRAINT_VIOLATION, "NULL value not allowed for NOT NULL column: %s",
                             column.name);
    return segment_writer_append(sink->writer, page, err);
}

static void merge_sketches(Sketch *sketches, const Sketch *others, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        sketch_merge(&sketches[i], &others[i]);
}

static bool sink_finish(PageSink *base, Error *err) {
    Sink *sink = (Sink *)base;
    Insert *insert = sink->insert;
    Segment *written;
    TRY(segment_writer_finish(sink->writer, &written, err));
    pthread_mutex_lock(&insert->lock);
    insert->newest = segments_join(insert->newest, written);
    merge_sketches(insert->sketches, sink->sketches, insert->table->types.count);
    pthread_mutex_unlock(&insert->lock);
    return true;
}

static PageSink *open_sink(TableWrite *write, UNUSED const SinkPlace *place, Arena *arena,
                           UNUSED Error *err) {
    Insert *insert = (Insert *)write;
    const StoredTable *table = insert->table;
    Sketch *sketches = ARENA_ARRAY(arena, Sketch, table->types.count);
    Sink *sink = ARENA_NEW(arena, Sink);
    *sink = (Sink){{.append = sink_append, .finish = sink_finish},
                   insert,
                   segment_writer_create(arena, table->types, arena_budget(table->arena), sketches),
                   sketches};
    return &sink->sink;
}

static bool commit(TableWrite *write, Error *err) {
    Insert *insert = (Insert *)write;
    StoredTable *table = insert->table;
    pthread_mutex_lock(&table->lock);
    bool is_dropped = table->is_dropped;
    if (!is_dropped && insert->newest) {
        table->newest = segments_compact(segments_join(table->newest, insert->newest), table->types,
                                         insert->query_budget);
        insert->newest = NULL;
        merge_sketches(table->sketches, insert->sketches, table->types.count);
    }
    pthread_mutex_unlock(&table->lock);
    return !is_dropped ||
           fail_with(err, ERR_TABLE_NOT_FOUND, "Table '%s.%s' was dropped or rewritten during the insert",
                     write->name.schema, write->name.table);
}

static void release_insert(void *object) {
    Insert *insert = object;
    segment_release(insert->newest);
    stored_table_release(insert->table);
}

TableWrite *stored_table_write(StoredTable *table, TableName name, ColumnDefs columns, Arena *arena) {
    Insert *insert = ARENA_NEW(arena, Insert);
    *insert = (Insert){.write = {.name = name, .columns = columns, .open_sink = open_sink, .commit = commit},
                       .table = stored_table_retain(table),
                       .query_budget = arena_budget(arena),
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .sketches = ARENA_ARRAY(arena, Sketch, table->types.count)};
    arena_defer(arena, release_insert, insert);
    return &insert->write;
}
