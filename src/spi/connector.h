// spi/connector.h: what the engine asks of a source of tables.
// A connector is shared by all queries, so its calls must be safe from any thread. Names are lower case.
// What a call returns lives in the arena that it was given; files and references go to arena_defer().
#pragma once
#include "expr/range.h"
#include "vector/page.h"

typedef struct Connector Connector;
typedef struct Table Table;

typedef struct TableName {
    const char *catalog, *schema, *table;
} TableName;

static inline const char *table_name_text(Arena *arena, TableName name) {
    return string_format(arena, "%s.%s.%s", name.catalog, name.schema, name.table);
}
static inline bool table_name_equal(TableName a, TableName b) {
    return strcmp(a.table, b.table) == 0 && strcmp(a.schema, b.schema) == 0 &&
           strcmp(a.catalog, b.catalog) == 0;
}

typedef struct ColumnDef {
    const char *name;
    const Type *type;         // NULL for a column that the engine cannot read yet: using it is NOT_SUPPORTED
    const char *foreign_type; // ... and then what to call its type
    const char *comment;      // may be NULL
    bool not_null;
    bool hidden; // left out of `*`
} ColumnDef;
typedef LIST(ColumnDef) ColumnDefs;

// Estimates for planning; a negative number is unknown.
typedef struct ColumnStatistics {
    double distinct_count, null_fraction, average_bytes;
    bool has_range;
    Value min, max;
} ColumnStatistics;

// A unit of work of a scan. It is plain data, so that it can be sent to another node.
typedef struct Split {
    const char *location;  // a file, or NULL
    uint64_t part;         // the connector's: a file's number, say
    uint64_t version;      // likewise: of the file, to check that every node sees the same one
    uint64_t first, count; // likewise: rows, row groups or blocks
} Split;

typedef struct SplitSource {
    // Clears `*found` at the end. Calls never overlap.
    bool (*next)(struct SplitSource *splits, Split *split, bool *found, Error *err);
} SplitSource;

// The engine applies every filter itself. A source asks this about a row group or block to skip it unread.
typedef struct Pruner {
    const bool *filtered; // for each column of the scan: whether asking is of any use
    bool (*may_match)(const struct Pruner *pruner, uint32_t column, const ValueRange *range);
} Pruner;

typedef struct Scan {
    const uint32_t *columns; // positions in the table, each once; elsewhere `column` indexes this list
    uint32_t column_count;   // may be zero
    const Pruner *pruner;    // never NULL
} Scan;

// One driver's reader, reused for split after split. It steps through batches without decoding them; the
// engine then loads single columns for the rows that its filters have left, so a column that no row needs
// costs nothing.
typedef struct PageSource {
    bool (*open)(struct PageSource *source, const Split *split, Error *err);
    // Moves to the next batch, of at most PAGE_ROWS rows; zero ends the split.
    bool (*next)(struct PageSource *source, uint32_t *row_count, Error *err);
    // Gets this PageSource as `source`. Called at most once for a column in a batch, in any order of columns,
    // with at least one row, strictly ascending. The vector and its dictionary last until next() or open().
    VectorLoader *load;
    uint64_t physical_bytes; // read from storage so far
} PageSource;

typedef struct TableOps {
    // Both must be cheap. A negative count is unknown; `out` arrives as unknown.
    bool (*row_count)(Table *table, double *count, Error *err);
    bool (*column_statistics)(Table *table, uint32_t column, ColumnStatistics *out, Error *err);
    // These two are called from executor threads, at the same time, each with an arena of its own.
    SplitSource *(*splits)(const Table *table, Arena *arena, Error *err);
    PageSource *(*read)(const Table *table, const Scan *scan, Arena *arena, Error *err);
    // Bytes from which restore_table() makes the table on another node. NULL if only this node can read it.
    Text (*save)(const Table *table, Arena *arena);
} TableOps;

typedef struct ViewDef {
    Text sql;                     // a query
    const char *catalog, *schema; // that complete its names; may be NULL
    bool runs_as_invoker;
} ViewDef;

// A table as one query sees it: a snapshot that later writes do not change. Connectors embed it.
// A view is a table whose rows its query gives, so the two share their names, comments and calls.
struct Table {
    const TableOps *ops; // NULL for a view
    TableName name;      // the engine sets it
    ColumnDefs columns;
    const char *comment; // may be NULL
    const ViewDef *view; // NULL unless it is one
};

// A change to a table or a view that leaves its rows alone.
typedef struct TableChange {
    enum { CHANGE_NAME, CHANGE_COMMENT, CHANGE_COLUMN_NAME, CHANGE_COLUMN_COMMENT } kind;
    const char *schema; // to which CHANGE_NAME moves it
    const char *column;
    const char *value; // the name, or the comment, which may be NULL
} TableChange;

// One driver's writer.
typedef struct PageSink {
    bool (*append)(struct PageSink *sink, const Page *page,
                   Error *err); // loaded; every column of the table, in order
    bool (*finish)(struct PageSink *sink, Error *err);
} PageSink;

// A write that nobody sees before commit(). If its arena dies first, it leaves nothing behind.
typedef struct TableWrite {
    TableName name; // the engine sets it
    ColumnDefs columns;
    PageSink *(*open_sink)(struct TableWrite *write, Arena *arena, Error *err); // from any thread
    bool (*commit)(struct TableWrite *write, Error *err);
} TableWrite;

// An operation that is NULL is NOT_SUPPORTED; the first three and destroy() are required.
typedef struct ConnectorOps {
    const char *name;
    bool is_constant; // no table ever changes
    bool (*list_schemas)(Connector *connector, Arena *arena, NameList *out, Error *err);
    bool (*list_tables)(Connector *connector, const char *schema, Arena *arena, NameList *out, Error *err);
    // `*out` is NULL if there is no such schema or table.
    bool (*find_table)(Connector *connector, const char *schema, const char *name, Arena *arena, Table **out,
                       Error *err);
    // Those of the tables that are views. NULL if there are never any.
    bool (*list_views)(Connector *connector, const char *schema, Arena *arena, NameList *out, Error *err);
    // For schemas that exist without being listed, such as tpch.sf3.
    bool (*has_unlisted_schema)(Connector *connector, const char *schema);
    // FROM 'logs/*.parquet'
    Table *(*open_files)(Connector *connector, const char *pattern, Arena *arena, Error *err);

    // On a worker, on the network loop, so it opens no file. The result only needs `columns` and read(),
    // which takes the splits that the coordinator's table lists.
    Table *(*restore_table)(Connector *connector, Text saved, Arena *arena, Error *err);

    bool (*create_schema)(Connector *connector, const char *schema, Error *err);
    bool (*drop_schema)(Connector *connector, const char *schema, Error *err);
    bool (*rename_schema)(Connector *connector, const char *schema, const char *name, Error *err);
    TableWrite *(*begin_create)(Connector *connector, TableName name, ColumnDefs columns, const char *comment,
                                Arena *arena, Error *err);
    TableWrite *(*begin_insert)(Connector *connector, Table *table, Arena *arena, Error *err);
    // A new table that takes the place of `table`; or TRANSACTION_CONFLICT, if that has changed by then.
    TableWrite *(*begin_replace)(Connector *connector, Table *table, ColumnDefs columns, const char *comment,
                                 Arena *arena, Error *err);
    // Of `view`, the name, columns, comment and definition count. It never replaces a table.
    bool (*create_view)(Connector *connector, const Table *view, bool replace, Error *err);
    bool (*alter_table)(Connector *connector, Table *table, const TableChange *change, Error *err);
    bool (*drop_table)(Connector *connector, Table *table, Error *err);
    void (*destroy)(Connector *connector);
} ConnectorOps;

struct Connector {
    const ConnectorOps *ops;
};
