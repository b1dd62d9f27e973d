// query/virtual_table.c: a RowSet behind the connector interface, as one split.
#include "query/virtual_table.h"

typedef struct VirtualTable {
    Table table;
    const VirtualTableDef *def;
    VirtualScan filled;
} VirtualTable;

typedef struct SingleSplit {
    SplitSource source;
    bool taken;
} SingleSplit;

typedef struct VirtualSource {
    PageSource source;
    const VirtualTableDef *def;
    VirtualScan scan;
    bool is_filled;
    uint32_t first, end; // of the batch
} VirtualSource;

bool virtual_scan_wants(const VirtualScan *scan, uint32_t column, const char *value) {
    const Pruner *pruner = scan->scan->pruner;
    Value only = {.text = text_of(value)};
    ValueRange range = {.may_have_value = true, .has_range = true, .min = only, .max = only};
    for (uint32_t i = 0; i < scan->scan->column_count; i++)
        if (scan->scan->columns[i] == column && pruner->filtered[i])
            return pruner->may_match(pruner, i, &range);
    return true;
}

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
    VirtualSource *self = (VirtualSource *)source;
    self->end = 0;
    self->is_filled = !self->def->pruned;
    return true;
}

static bool next_batch(PageSource *source, uint32_t *row_count, Error *err) {
    VirtualSource *self = (VirtualSource *)source;
    if (!self->is_filled) {
        self->is_filled = true;
        self->scan.rows.cells.count = 0;
        TRY(self->def->fill(&self->scan, err));
    }
    self->first = self->end;
    *row_count = MIN(row_set_count(&self->scan.rows) - self->first, PAGE_ROWS);
    self->end += *row_count;
    return true;
}

static Vector *load_column(void *source, uint32_t column, Rows rows, Arena *arena, UNUSED Error *err) {
    const VirtualSource *self = source;
    return row_set_column(&self->scan.rows, self->scan.scan->columns[column], self->first, rows, arena);
}

static PageSource *read_table(const Table *table, const Scan *scan, Arena *arena, UNUSED Error *err) {
    const VirtualTable *virtual = (const VirtualTable *)table;
    VirtualSource *self = ARENA_NEW(arena, VirtualSource);
    self->source = (PageSource){
        .open = open_split, .next = next_batch, .load = load_column, .waits = virtual->def->pruned};
    self->def = virtual->def;
    self->scan = virtual->filled;
    self->scan.scan = arena_copy(arena, scan, sizeof *scan);
    self->scan.rows.arena = arena;
    return &self->source;
}

static bool count_rows(Table *table, double *count, UNUSED Error *err) {
    const VirtualTable *virtual = (const VirtualTable *)table;
    *count = virtual->def->pruned ? -1.0 : row_set_count(&virtual->filled.rows);
    return true;
}

static bool no_statistics(UNUSED Table *table, UNUSED uint32_t column, UNUSED ColumnStatistics *out,
                          UNUSED Error *err) {
    return true;
}

static const TableOps table_ops = {
    .row_count = count_rows, .column_statistics = no_statistics, .splits = list_splits, .read = read_table};

void virtual_list_tables(const VirtualTableDef *defs, const char *schema, Arena *arena, NameList *out) {
    for (; defs->name; defs++)
        if (strcmp(defs->schema, schema) == 0)
            LIST_PUSH(arena, out, defs->name);
}

bool virtual_find_table(const VirtualTableDef *defs, void *context, const char *schema, const char *name,
                        Arena *arena, Table **out, Error *err) {
    *out = NULL;
    while (defs->name && (strcmp(defs->schema, schema) != 0 || strcmp(defs->name, name) != 0))
        defs++;
    if (!defs->name)
        return true;
    VirtualTable *virtual = ARENA_NEW(arena, VirtualTable);
    virtual->table.ops = &table_ops;
    for (uint32_t i = 0; i < defs->column_count; i++)
        LIST_PUSH(arena, &virtual->table.columns, defs->columns[i]);
    virtual->def = defs;
    virtual->filled = (VirtualScan){.context = context,
                                    .rows = {arena, defs->columns, defs->column_count, {0}}};
    *out = &virtual->table;
    return defs->pruned || !defs->fill || defs->fill(&virtual->filled, err);
}
