// exec/kept_rows.h: a plan's rows, kept by a sink for any number of readers, on disk if need be.
#pragma once
#include "exec/spill.h"

// Once the sink has ended, nothing changes.
typedef struct KeptRows {
    TypeList types;
    RowBuffers parts; // borrowed
    SpilledPages spilled;
} KeptRows;

// Collects the rows of one driver. It lasts as long as `arena`.
typedef struct Keeper Keeper;
Keeper *keeper_create(Operator *op, Arena *arena, TypeList types);
MUST_USE bool keeper_add(Keeper *keeper, const Page *page);
// Ends the adding, and appends what it holds to `rows`, whose lists are in `arena`.
MUST_USE bool keeper_finish(Keeper *keeper, KeptRows *rows, Arena *arena);

// One driver's way through the rows. Drivers that share `*next_part` share the rows. Start as zeros.
typedef struct KeptReader {
    const RowBuffer *part;
    uint32_t row;
} KeptReader;
// `*page` is NULL at the end.
MUST_USE bool kept_read(const KeptRows *rows, KeptReader *reader, atomic_uint *next_part, Operator *op,
                        const Page **page);

// exec/operators/shared.c. A sink in a new pipeline, which `reader` waits for unless it is NULL.
Slot *compile_keep(Compiler *compiler, Pipeline *reader, const Plan *plan);
const KeptRows *slot_kept_rows(const Slot *sink);
// A source that gives `columns` of `all`, which name the kept rows' columns.
void compile_kept_scan(Compiler *compiler, Pipeline *pipeline, const Plan *plan, const KeptRows *rows,
                       ExprList all, ExprList columns);
