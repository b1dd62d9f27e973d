// format/orc/column.h: reading one node of a stripe, and those below it that are wanted, as vectors.
#pragma once
#include "format/orc/stripe.h"

typedef struct OrcColumn {
    StripeLayout *stripe;
    uint32_t node;
    OrcKind kind;
    const Type *stored, *type; // the node's, and that of the vectors
    OrcRuns streams[3];        // those of its StripeColumn's `row_streams`
    OrcRuns *values;           // the ones after PRESENT
    // For each field of `type`: its place among the file's, or NO_SOURCE, and its reader. A union's tag has
    // none.
    int32_t *sources;
    struct OrcColumn **children;
    const Vector *dictionary; // NULL until it is read. A last entry for null follows if the column has any.
    uint64_t dictionary_id;
} OrcColumn;

// It lives in the stripe's arena, and keeps nothing of `wanted` or of the OrcFile.
OrcColumn *orc_column_new(StripeLayout *stripe, uint32_t node, const Projection *wanted);
bool orc_column_serves(const OrcColumn *column, uint32_t node, const Projection *wanted);
// Moves to the start of a group, unless the indexes do not tell where that is.
MUST_USE bool orc_column_seek(OrcColumn *column, uint64_t group, bool *moved, Error *err);
// Passes the next `count` entries, and gives those of them that `picks` names in ascending order, which may
// be none. The vector lasts until the next call.
MUST_USE Vector *orc_column_read(OrcColumn *column, uint32_t count, Rows picks, Arena *arena, Error *err);

// The same, of the entries that are not null: values.c for a node without children, nested.c for the others.
MUST_USE Vector *orc_values_read(OrcColumn *column, uint32_t count, Rows picks, Arena *arena, Error *err);
MUST_USE Vector *orc_nested_read(OrcColumn *column, uint32_t count, Rows picks, Arena *arena, Error *err);

// Some of the entries have values, which lie apart. This is how picks among the entries become picks among
// those.
typedef struct Sparse {
    uint32_t value_count;
    Rows value_picks;
    uint8_t *nulls; // for each pick; NULL if all have values
} Sparse;

Sparse sparse_of(Arena *arena, const uint8_t *present, uint32_t count, Rows picks);
// A row for each of `count` picks, from one for each of the value picks. A dictionary's last entry must be
// null.
Vector *sparse_spread(Arena *arena, const Sparse *sparse, Vector *values, uint32_t count);

// decimal.c: the unscaled values of a decimal that is stored as varints.
MUST_USE Vector *orc_decimals_read(OrcColumn *column, uint32_t count, Rows picks, Arena *arena, Error *err);
// values.c: a vector, as narrow as it can be, of integers that must lie within `allowed`.
MUST_USE Vector *orc_integer_vector(Arena *arena, const Type *type, int64_t *values, uint32_t count,
                                    Bounds allowed, Error *err);
