// connector/database/selection.h: a database's table, as the parts of a SELECT. Pushdown makes new ones from
// it, and leaves it as it is.
#pragma once
#include "connector/database/database.h"
#include "connector/database/term.h"

// What is known of a stored table.
typedef struct Origin {
    StoredTable stored;
    Arena *arena;
    double row_count;
    ColumnStatistics *statistics; // NULL until they are asked for
} Origin;

typedef struct Selection {
    Table table;
    Database *database;
    const Term *terms; // for each column
    const char *from;
    NameList conditions;
    const char *tail; // its GROUP BY, ORDER BY and LIMIT; NULL while more conditions can be added
    bool is_grouped;
    bool is_passed; // it has a user's own query in it
    uint32_t depth, table_count;
    Origin *origin; // the stored table that it only filters; or NULL
    // From begin_scans():
    NameList ranges;      // conditions that divide its rows
    const char *snapshot; // may be NULL
} Selection;

// `from` reads the columns, and `qualifier` is what it calls their table.
Selection *selection_create(Database *database, StoredColumns columns, const char *from,
                            const char *qualifier, Arena *arena);
// The SELECT of some columns, as they go over the wire. `range` may be NULL. Of `conjuncts`, which are on
// `columns`, it has those that the database can test.
const char *selection_sql(const Selection *selection, const uint32_t *positions, uint32_t count,
                          const char *range, ExprList columns, ExprList conjuncts, Arena *arena);
const char *selection_where(const Selection *selection, Arena *arena); // " WHERE ...", or ""
void selection_codec(Codec *codec, Selection *selection);

// pushdown.c
extern const Delegate database_delegate;
// The columns at `positions` alone, under a subquery if `is_nested` or if nothing can be added otherwise.
Selection *selection_reopen(const Selection *selection, const uint32_t *positions, uint32_t count,
                            const char *alias, bool is_nested, Arena *arena);
TermWriter selection_writer(const Selection *selection, ExprList columns, Arena *arena);

// scan.c
extern const TableOps selection_ops;
MUST_USE bool database_begin_scans(PlannedScans scans, Arena *arena, Error *err);

// statistics.c
MUST_USE bool selection_row_count(Table *table, double *count, Error *err);
MUST_USE bool selection_column_statistics(Table *table, uint32_t column, ColumnStatistics *out, Error *err);

// write.c
MUST_USE TableWrite *database_begin_create(Database *database, StoredTable table, ColumnDefs columns,
                                           Arena *arena, Error *err);
MUST_USE TableWrite *database_begin_insert(Connector *connector, Table *table, Arena *arena, Error *err);
MUST_USE TableWrite *database_begin_delete(Table *table, Arena *arena, Error *err);
MUST_USE bool database_check_name(const Database *database, const char *name, Error *err);
