// spi/row_table.c: a RowSet behind the connector interface.
#include "spi/row_table.h"

typedef struct SingleSplit {
    SplitSource source;
    bool taken;
} SingleSplit;

typedef struct RowSource {
    PageSource source;
    const RowTable *table;
    Scan scan;
    RowSet rows;
    bool is_filled;
    uint32_t first, end; // of the batch
} RowSource;

static bool next_split(SplitSource *source, Split *split, bool *found, UNUSED Error *err) {
    SingleSplit *single = (SingleSplit *)source;
    *split = (Split){0};
    *found = !single->taken;
    single->taken = true;
    return true;
}

static SplitSource *list_splits(UNUSED const Table *table, Arena *arena, UNUSED Error *err) {
    SingleSplit *single = ARENA_NEW(arena, SingleSplit);
    single->source.next = next_split;
    return &single->source;
}

static bool open_split(PageSource *source, UNUSED const Split *split, UNUSED Error *err) {
    RowSource *self = (RowSource *)source;
    self->end = 0;
    self->is_filled = !self->table->fill;
    return true;
}

static bool next_batch(PageSource *source, uint32_t *row_count, Error *err) {
    RowSource *self = (RowSource *)source;
    if (!self->is_filled) {
        self->is_filled = true;
        self->rows.cells.count = 0;
        TRY(self->table->fill(self->table, &self->scan, &self->rows, err));
    }
    self->first = self->end;
    *row_count = MIN(row_set_count(&self->rows) - self->first, PAGE_ROWS);
    self->end += *row_count;
    return true;
}

static Vector *load_column(void *source, uint32_t column, Rows rows, Arena *arena, UNUSED Error *err) {
    const RowSource *self = source;
    return row_set_column(&self->rows, self->scan.columns[column], self->first, rows, arena);
}

static PageSource *read_table(const Table *base, const Scan *scan, Arena *arena, UNUSED Error *err) {
    const RowTable *table = (const RowTable *)base;
    RowSource *self = ARENA_NEW(arena, RowSource);
    *self = (RowSource){
        .source = {.open = open_split, .next = next_batch, .load = load_column, .waits = table->fill != NULL},
        .table = table,
        .scan = *scan,
        .rows = table->rows};
    self->rows.arena = arena;
    return &self->source;
}

static bool count_rows(Table *base, double *count, UNUSED Error *err) {
    const RowTable *table = (const RowTable *)base;
    *count = table->fill ? -1.0 : row_set_count(&table->rows);
    return true;
}

static bool no_statistics(UNUSED Table *table, UNUSED uint32_t column, UNUSED ColumnStatistics *out,
                          UNUSED Error *err) {
    return true;
}

const TableOps row_table_ops = {
    .row_count = count_rows, .column_statistics = no_statistics, .splits = list_splits, .read = read_table};

void row_table_add_column(RowTable *table, ColumnDef column) {
    LIST_PUSH(table->rows.arena, &table->table.columns, column);
    table->rows.columns = table->table.columns.items;
    table->rows.column_count = table->table.columns.count;
}
