// spi/delegate.h: a source that computes, such as a database. The optimizer offers it the work above its
// scans. It takes only what gives the engine's own answer, and raises no error that the engine would not.
#pragma once
#include "spi/connector.h"
#include "vector/sort.h"

// Some columns of a table, under the names by which expressions know them.
typedef struct Scanned {
    Table *table;
    ExprList columns;
    const uint32_t *positions;
} Scanned;

typedef enum DelegatedJoin { DELEGATED_INNER, DELEGATED_LEFT, DELEGATED_SEMI, DELEGATED_ANTI } DelegatedJoin;

typedef struct PlannedScan {
    Table *table;
    double rows; // estimated; infinite if unknown
} PlannedScan;
typedef LIST(PlannedScan) PlannedScans;

// Connectors embed it. Tables that point to the same one can be joined there.
// An apply_ call gives a new table, or NULL if it declines. None of them waits.
typedef struct Delegate {
    // The new table has the scanned columns. `is_taken` has a flag for each conjunct.
    Table *(*apply_filter)(Scanned input, ExprList conjuncts, bool *is_taken, Arena *arena);
    // Likewise, and at most `count` rows: the first by the keys, if there are any, but in no order.
    Table *(*apply_top)(Scanned input, ExprList keys, const SortOrder *orders, int64_t count, Arena *arena);
    // The keys, then the aggregates.
    Table *(*apply_aggregation)(Scanned input, ExprList keys, ExprList aggregates, Arena *arena);
    // The left columns, then for an inner or left join the right ones. `multiplies` says that the join is
    // thought to give more rows than it takes.
    Table *(*apply_join)(DelegatedJoin kind, Scanned left, Scanned right, ExprList conjuncts, bool multiplies,
                         Arena *arena);
    // What a scan will ask of the source, for EXPLAIN.
    const char *(*describe)(Scanned scan, Arena *arena);
    // Before a statement runs, with all of its scans there, on a thread that may wait. What it holds for
    // them, such as a snapshot, lasts as long as `arena`.
    bool (*begin_scans)(PlannedScans scans, Arena *arena, Error *err);
    // For a stored table, or one that only filters it. The write has no columns, and takes one row.
    TableWrite *(*begin_delete)(Table *table, Arena *arena, Error *err);
} Delegate;
