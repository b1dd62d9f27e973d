// spi/connector.h: what the engine asks of a source of tables.
// A connector is shared by all queries, so its calls must be safe from any thread. Names are lower case.
// What a call returns lives in the arena that it was given; files and references go to arena_defer().
#pragma once
#include "expr/range.h"
#include "spi/option.h"
#include "vector/page.h"

typedef struct Connector Connector;
typedef struct Table Table;
typedef struct SinkPlace SinkPlace; // spi/sink_place.h

typedef struct TableName {
    const char *catalog, *schema, *table;
} TableName;
typedef LIST(TableName) TableNames;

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
    bool range_is_certain; // for the whole of this snapshot, so that rows may be skipped by it
    Value min, max;
} ColumnStatistics;

// A unit of work of a scan. It is plain data, so that it can be sent to another node.
typedef struct Split {
    const char *location;  // a file, or NULL
    uint64_t part;         // the connector's: a file's number, say
    uint64_t version;      // likewise: of the file, to check that every node sees the same one
    uint64_t first, count; // likewise: rows, row groups or blocks
    Text details;          // likewise, or zeros: partition values, the files that delete its rows
} Split;

static inline Split split_copy(Arena *arena, Split split) {
    split.location = split.location ? text_to_string(arena, text_of(split.location)) : NULL;
    split.details.data = split.details.size ? text_to_string(arena, split.details) : "";
    return split;
}

typedef struct SplitSource {
    const struct Scan
        *scan; // the engine sets it before the first call, so that splits can be pruned; or NULL
    // Clears `*found` at the end. Calls never overlap.
    bool (*next)(struct SplitSource *splits, Split *split, bool *found, Error *err);
    // What must come before the first next() and waits for storage; or NULL. The engine calls it on a thread
    // that may wait.
    bool (*prepare)(struct SplitSource *splits, Error *err);
} SplitSource;

// The engine applies every filter itself. A source asks this about a partition, file, row group or block, to
// skip it unread. For a range of one value it tries every condition that reads only that column.
typedef struct Pruner {
    const bool *filtered; // for each column of the scan: whether asking is of any use
    bool (*may_match)(const struct Pruner *pruner, uint32_t column, const ValueRange *range);
    // What the joins above have learnt, as conditions on `*columns`, which are the scan's. May be NULL.
    ExprList (*join_conditions)(const struct Pruner *pruner, ExprList *columns, Arena *arena);
} Pruner;

// The fields of a row that a query reads. A source may give null for the others.
typedef struct FieldUse {
    // One for each field: NULL if it is not read, and without `fields` if all of it is.
    const struct FieldUse **fields;
} FieldUse;

typedef struct Scan {
    const uint32_t *columns; // positions in the table, each once; elsewhere `column` indexes this list
    uint32_t column_count;   // may be zero
    const Pruner *pruner;    // never NULL
    const FieldUse *uses;    // for each column; or NULL if all are read whole
    uint64_t query_tag;      // tells the data cache one query from another; zero keeps the scan away from it
} Scan;

// A split that is on its way from remote storage, or has arrived. Connectors embed it.
typedef struct FetchedSplit {
    Arena *arena;      // its own; destroying that discards it
    size_t size_bytes; // what fetch() brings into memory
    bool may_wait;     // that is not all, so reading it will wait for the network
} FetchedSplit;

// How the engine keeps the network from holding up its threads: it takes remote splits ahead, and calls
// prepare() and then fetch() for many at once, on threads that may wait.
struct PageSource;
typedef struct SplitFetching {
    bool (*is_remote)(const Table *table, const Split *split);
    // Once a scan has met a remote split, it brings the others here too.
    FetchedSplit *(*prepare)(const Table *table, const Scan *scan, const Split *split, size_t most_bytes,
                             Budget *budget, Error *err);
    bool (*fetch)(FetchedSplit *split, Error *err);
    // In place of the source's open(). It takes the split over, even if it fails.
    bool (*open)(struct PageSource *source, FetchedSplit *split, Error *err);
} SplitFetching;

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
    uint64_t physical_bytes;       // read from storage so far
    const SplitFetching *fetching; // NULL if no split is ever remote
    bool waits;                    // next() does, so the engine calls it on threads that may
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
    // May be NULL. Called for each scan that will run, on the planner's thread, which may wait: here a table
    // lists what that scan can match, so that its splits need not.
    bool (*prepare_scan)(Table *table, const Scan *scan, Error *err);
} TableOps;

typedef struct ViewDef {
    Text sql;                     // a query
    const char *catalog, *schema; // that complete its names; may be NULL
    bool runs_as_invoker;
    const char *owner; // with whose rights it reads; NULL for its reader's
} ViewDef;

// A table as one query sees it: a snapshot that later writes do not change. Connectors embed it.
// A view is a table whose rows its query gives, so the two share their names, comments and calls.
struct Table {
    const TableOps *ops; // NULL for a view
    TableName name;      // the engine sets it
    ColumnDefs columns;
    const char *comment;  // may be NULL
    const ViewDef *view;  // NULL unless it is one
    Options properties;   // as CREATE TABLE would give them
    const Table *subject; // "orders", if this is "orders$files" or the like; else NULL
    // The positions of hidden columns that together tell a row from all others, for begin_change().
    LIST(uint32_t) row_id;
    const struct Delegate *delegate; // spi/delegate.h; NULL unless its source computes
    TableNames joined;               // the other tables that a delegate reads for it
};

// FOR VERSION AS OF or FOR TIMESTAMP AS OF. The latter has a timestamp with time zone.
typedef struct TableVersion {
    bool is_time;
    const Type *type;
    Value value; // not null
} TableVersion;

// A change to a table or a view that leaves its rows alone.
typedef struct TableChange {
    enum {
        CHANGE_NAME,
        CHANGE_COMMENT,
        CHANGE_COLUMN_NAME,
        CHANGE_COLUMN_COMMENT,
        // These four only where the connector `evolves_tables`:
        CHANGE_ADD_COLUMN,
        CHANGE_DROP_COLUMN,
        CHANGE_COLUMN_TYPE, // to one that the old type coerces to
        CHANGE_PROPERTIES,
    } kind;
    const char *schema; // to which CHANGE_NAME moves it
    const char *column;
    NameList fields;      // within the column, outermost first; the engine has checked that the path is there
    const char *value;    // the name, or the comment, which may be NULL
    ColumnDef definition; // what is added at the path, whose last part is its name; or the new type
    Options properties;
} TableChange;

// One driver's writer.
typedef struct PageSink {
    bool (*append)(struct PageSink *sink, const Page *page,
                   Error *err); // loaded; the write's columns, in order
    // These two may be NULL. A sink is sealed once its rows have ended. When all of its group are, each works
    // in short steps on what they share, until it is done. Sinks that had no rows may be opened for that.
    bool (*seal)(struct PageSink *sink, Error *err);
    bool (*work)(struct PageSink *sink, bool *is_done, Error *err);
    bool (*finish)(struct PageSink *sink, Error *err);
    Text fragment; // finish() may set it, in the sink's arena: what commit() must know of, such as new files
} PageSink;

// A write that nobody sees before commit(). If its arena dies first, it leaves nothing behind, not even what
// sinks on other nodes wrote.
typedef struct TableWrite {
    TableName name; // the engine sets it
    ColumnDefs columns;
    // From any thread; it never waits. `place` lasts as long as `arena`.
    PageSink *(*open_sink)(struct TableWrite *write, const SinkPlace *place, Arena *arena, Error *err);
    bool (*commit)(struct TableWrite *write, Error *err);
    // Bytes from which restore_write() makes it on another node. NULL if only this node can write.
    Text (*save)(const struct TableWrite *write, Arena *arena);
    // An INSERT that names columns leaves only those in `columns`, and the others get the table's defaults.
    bool has_defaults;
    const int64_t *count;   // where commit() leaves the number of rows, if the engine cannot count them
    bool is_remote;         // its sinks wait for the network, so the engine calls them on threads that may
    Table *source;          // of begin_execute(): the rows to be written; or NULL
    const char *source_key; // a hidden column of those, whose equal values one node is to write; or NULL
    LIST(Text) fragments;   // the engine gathers them from all sinks, before commit()
} TableWrite;

// FROM 'logs/*.parquet', or read_csv(...) and its kin.
typedef struct FilesRequest {
    NameList patterns;
    const char *format; // "parquet", "orc", "csv" or "json"; NULL leaves it to the files
    Options options;
    bool stays_within; // the patterns: files that name others, as an Iceberg table's do, are refused
} FilesRequest;

// An operation that is NULL is NOT_SUPPORTED; the first three and destroy() are required.
typedef struct ConnectorOps {
    const char *name;
    bool is_constant; // no table ever changes
    bool
        evolves_tables; // alter_table() changes columns and their fields, with no need to write the rows anew
    bool has_properties; // otherwise the engine refuses any for a schema or a table
    bool (*list_schemas)(Connector *connector, Arena *arena, NameList *out, Error *err);
    bool (*list_tables)(Connector *connector, const char *schema, Arena *arena, NameList *out, Error *err);
    // `*out` is NULL if there is no such schema or table.
    bool (*find_table)(Connector *connector, const char *schema, const char *name, Arena *arena, Table **out,
                       Error *err);
    // Whether that waits for the network: the engine then asks for several tables at once. NULL if never.
    bool (*is_remote)(const Connector *connector);
    // `current` is what find_table() gave.
    Table *(*find_version)(Connector *connector, Table *current, const TableVersion *version, Arena *arena,
                           Error *err);
    // Those of the tables that are views. NULL if there are never any.
    bool (*list_views)(Connector *connector, const char *schema, Arena *arena, NameList *out, Error *err);
    // For schemas that exist without being listed, such as tpch.sf3.
    bool (*has_unlisted_schema)(Connector *connector, const char *schema);
    Table *(*open_files)(Connector *connector, const FilesRequest *request, Arena *arena, Error *err);
    // TABLE(catalog.system.query(query => ...)): the rows of a query in the source's own language.
    Table *(*open_query)(Connector *connector, Text query, Arena *arena, Error *err);
    // COPY (query) TO 'path' WITH (options)
    TableWrite *(*begin_copy)(Connector *connector, const char *path, ColumnDefs columns, Options options,
                              Arena *arena, Error *err);

    // On a worker, on the network loop, so it opens no file. The result only needs `columns` and read(),
    // which takes the splits that the coordinator's table lists.
    Table *(*restore_table)(Connector *connector, Text saved, Arena *arena, Error *err);
    // Likewise. The result only needs `columns` and open_sink().
    TableWrite *(*restore_write)(Connector *connector, Text saved, Arena *arena, Error *err);

    // The begin_ calls change nothing yet, and write no file: a statement may only be explained.
    bool (*create_schema)(Connector *connector, const char *schema, Options properties, Error *err);
    // May be NULL. Asked before CASCADE drops the first table.
    bool (*may_drop_schema)(Connector *connector, const char *schema, Error *err);
    bool (*drop_schema)(Connector *connector, const char *schema, Error *err);
    bool (*rename_schema)(Connector *connector, const char *schema, const char *name, Error *err);
    TableWrite *(*begin_create)(Connector *connector, TableName name, ColumnDefs columns, const char *comment,
                                Options properties, Arena *arena, Error *err);
    TableWrite *(*begin_insert)(Connector *connector, Table *table, Arena *arena, Error *err);
    // A new table that takes the place of `table`; or TRANSACTION_CONFLICT, if that has changed by then.
    TableWrite *(*begin_replace)(Connector *connector, Table *table, ColumnDefs columns, const char *comment,
                                 Options properties, Arena *arena, Error *err);
    // DELETE, UPDATE and MERGE, on the snapshot that `table` is. The write's columns are the table's that are
    // not hidden, those of its `row_id`, and two booleans, which are never null: whether to insert the
    // former, and whether to delete the row that the latter name. An update does both. No row is deleted
    // twice.
    TableWrite *(*begin_change)(Connector *connector, Table *table, Arena *arena, Error *err);
    // ALTER TABLE EXECUTE. The engine writes the visible columns of all of the write's `source`, and commits.
    // `filter` has every column of the table, and stands for the WHERE clause; it is NULL without one.
    TableWrite *(*begin_execute)(Connector *connector, Table *table, const char *procedure, Options arguments,
                                 const Scan *filter, Arena *arena, Error *err);
    // Of `view`, the name, columns, comment and definition count. It never replaces a table.
    bool (*create_view)(Connector *connector, const Table *view, bool replace, Error *err);
    bool (*alter_table)(Connector *connector, Table *table, const TableChange *change, Error *err);
    bool (*drop_table)(Connector *connector, Table *table, Error *err);
    void (*destroy)(Connector *connector);
} ConnectorOps;

struct Connector {
    const ConnectorOps *ops;
};
