// format/text/cells.h: a column of texts becomes a vector. Tight loops read the usual forms of the usual
// types, and hand every other cell back to the format.
#pragma once
#include "format/text/spelling.h"
#include "vector/page.h"

// In place of a size.
#define CELL_NULL UINT32_MAX
#define CELL_ODD (UINT32_MAX - 1) // its text is not simply its value

typedef struct Cell {
    uint32_t start, size;
} Cell;

typedef struct Cells {
    const char *text; // padded; the vector borrows from it
    const Cell *items;
    uint32_t count;
    const Type *type;
    const Spelling *spelling;
    bool (*read_odd)(const struct Cells *cells, uint32_t index, Arena *arena, Value *out, Error *err);
} Cells;

MUST_USE Vector *cells_load(const Cells *cells, Arena *arena, Error *err);
