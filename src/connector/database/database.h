// connector/database/database.h: a catalog whose tables are another SQL engine's. This folder has all that
// does not depend on which: names, pushdown, splits, pooling and transactions. A DatabaseKind brings the
// rest.
#pragma once
#include "connector/database/dialect.h"
#include "connector/database/link.h"
#include "connector/database/settings.h"
#include "spi/delegate.h"

// A column as the database stores it.
typedef struct StoredColumn {
    const char *name; // in its own letter case
    ColumnDef def;    // database_add_column() names it
    Form form;
    bool is_read_only;
    bool is_irregular; // the fastest load does not take it
    const char
        *cast; // what follows a value of its wire type to make it the column's; NULL if it loads as it is
} StoredColumn;
typedef LIST(StoredColumn) StoredColumns;

typedef struct StoredTable {
    const char *schema, *name; // in their own letter case
    const char *sql;           // both, quoted
    const char *comment;       // may be NULL
    const char *id;            // the kind's own
    bool is_transactional;
    StoredColumns columns;
} StoredTable;

// A page that is read ends once its rows have taken so much.
enum { READ_PAGE_BYTES = 1 << 20 };

// Whole numbers by which a table's rows can be divided. `bound` is a template for one of them.
typedef struct Span {
    const char *column, *bound;
    int64_t first, last, least_count; // a range has at least so many
} Span;

// A write's rows, and the table that they are loaded into.
typedef struct Load {
    const char *table, *columns; // as SQL
    const char *target;          // both, as INSERT INTO takes them
    bool is_irregular;           // some column is
} Load;

// Calls that take a link wait for the network. One that fails leaves it unfit for another statement.
typedef struct DatabaseKind {
    const SqlDialect *dialect;
    // Reads the URL and its own properties into `database->own`. It makes no request.
    bool (*configure)(Database *database, const CatalogSetup *setup, Error *err);

    size_t link_bytes; // of its struct, which starts with a Link
    bool (*connect)(Link *link, const char *host, const char *port, Error *err); // the port may be ""
    void (*interrupt)(Link *link); // asks the server to stop the statement
    void (*close)(Link *link);     // also after a connect() that has failed
    // Of several statements, the answer is that of the last with rows.
    bool (*run)(Link *link, const char *sql, Arena *arena, Answer *out, Error *err);
    bool (*begin_read)(Link *link, const char *select, Error *err);
    // Fills `page`, whose flat vectors have room for PAGE_ROWS, and sets its count. Zero is the end.
    bool (*read)(Link *link, Page *page, Arena *arena, Error *err);
    bool gives_raw_json; // which the engine must bring into its canonical form

    // Rows of one name each.
    const char *(*schemas_sql)(const Database *database, Arena *arena);
    // Rows of schema, name, comment, id, and anything but NULL if it has no transactions. They are at least
    // those with these names in lower case, where `table` may be NULL.
    const char *(*tables_sql)(const Database *database, const char *schema, const char *table, Arena *arena);
    bool (*find_columns)(Link *link, StoredTable *table, Arena *arena, Error *err);
    bool (*describe_query)(Link *link, const char *query, Arena *arena, StoredColumns *out, Error *err);
    // Rows as SHOW STATS gives them.
    const char *(*statistics_sql)(const StoredTable *table, Arena *arena);
    // The rest may be NULL.
    const char *read_only_sql; // begins such a transaction
    // Leaves `out` zeroed if there is none. With snapshots, it also keeps the table's rows in their places.
    bool (*find_span)(Link *link, const StoredTable *table, Arena *arena, Span *out, Error *err);
    // The first begins the transaction in which the second gives a snapshot's name. The third is a template
    // that begins one on that snapshot.
    const char *snapshot_holder_sql, *snapshot_sql, *snapshot_reader_sql;

    // Without these it is read-only.
    // Gives the SQL type for a new column, and makes `column` what it then is. NULL if there is none.
    const char *(*store_column)(StoredColumn *column, Arena *arena);
    const char *write_sql; // begins a transaction
    // Statements to create a table, with its comments. `definitions` are the columns', in SQL.
    const char *(*create_sql)(const StoredTable *table, NameList definitions, Arena *arena);
    bool has_transactional_ddl;
    bool renames_across_schemas;
    const char *temporary_schema; // NULL if such a table can be in any
    size_t most_name_bytes;       // if it cuts longer names short
    // Appends a row of flat vectors. It is called from any thread.
    bool (*encode)(TextBuffer *out, const Vector *const *columns, uint32_t count, uint32_t row, Error *err);
    bool (*send)(Link *link, const Load *load, Text rows, Error *err);
    bool (*end_load)(Link *link, Error *err); // after some send(); may be NULL
} DatabaseKind;

struct Database {
    Connector connector;
    Delegate delegate;
    const DatabaseKind *kind;
    const char *catalog;
    const char *qualifier; // goes before a schema's name in SQL
    DatabaseSettings settings;
    void *own; // the kind's
    LinkPool pool;
};

MUST_USE Connector *database_create(const DatabaseKind *kind, const CatalogSetup *setup, Error *err);
// Fails with JDBC_ERROR, and names the catalog.
PRINTF_LIKE(3, 4) bool database_fail(const Database *database, Error *err, const char *format, ...);

// Appends a column of the database's `type_name`. Where `column.def.type` is NULL or the settings say so, it
// is a varchar through `text_form`, or is hidden.
void database_add_column(const Database *database, StoredColumn column, const char *type_name, Form text_form,
                         Arena *arena, StoredColumns *out);
// For numbers of so many digits; a precision of zero stands for any. It may make `form` one that is only
// read.
const Type *database_decimal_type(const Database *database, int32_t precision, int32_t scale, Arena *arena,
                                  Form *form);
// A number's plain digits as an exact type, by the catalog's rounding mode.
MUST_USE bool database_read_number(const Database *database, Text digits, const Type *type, int128 *out,
                                   Error *err);
