// connector/tpch/tables.h: the eight tables, and how each column is generated.
// A table is a run of units, each with a fixed share of every random stream, so any row can be made alone.
// A unit is a row, except that lineitem's is an order and partsupp's a part; their rows are its lines.
#pragma once
#include "connector/tpch/text_pool.h"
#include "type/type.h"
#include "vector/vector.h"

typedef enum Lines { LINES_ONE = 1, LINES_OF_PART = 4, LINES_OF_ORDER = 7 } Lines; // at most, in a unit

// Some rows of a table, in order.
typedef struct Batch {
    Arena *arena;
    TextPool *pool;
    double scale;
    Lines lines;
    int64_t first_unit;
    uint32_t unit_count, row_count;
    uint16_t *unit; // for each row, from first_unit
    uint8_t *line;  // for each row, from zero
} Batch;

typedef struct TpchColumn TpchColumn;
struct TpchColumn {
    const char *name;
    TypeKind kind;
    int32_t length; // of a varchar
    // One of these two is set. A double's number is in hundredths, and a varchar's picks one of its `words`.
    int64_t *(*numbers)(const Batch *batch, const TpchColumn *column);
    void (*texts)(const Batch *batch, const TpchColumn *column, Str *out);
    uint32_t seed;
    int64_t low, high; // of the numbers, or of a text's size
    bool scaled;       // `high` is for scale 1
    bool ascending;    // the number depends on the unit alone, and rises with it
    double distinct;   // an estimate, where it is not all from low to high
    const char *label; // before the digits of a name
    // Lists with bars between their words. The entries are each way to take a word from each list, in order.
    const char *words[3];
};

typedef struct TpchTable {
    const char *name;
    int64_t units;
    bool scaled;
    Lines lines;
    const TpchColumn *const *columns; // ends with NULL
} TpchTable;

extern const TpchTable tpch_tables[8];

static inline int64_t tpch_unit_count(const TpchTable *table, double scale) {
    return table->scaled ? (int64_t)((double)table->units * scale) : table->units;
}
Bounds tpch_column_bounds(const TpchColumn *column, double scale);
Vector *tpch_column_entries(Arena *arena, const TpchColumn *column, const Type *type);

// Sets the rows of `batch` to every line of its units, less the last units if they pass `most_rows`.
void batch_fill(Batch *batch, uint32_t most_rows);
Batch batch_select(const Batch *batch, Rows rows, Arena *arena);
