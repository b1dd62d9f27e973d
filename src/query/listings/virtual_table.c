// query/listings/virtual_table.c: from the definition of a virtual table to its rows.
#include "query/listings/virtual_table.h"
#include "spi/row_table.h"

typedef struct VirtualTable {
    RowTable base;
    const VirtualTableDef *def;
    void *context;
} VirtualTable;

bool virtual_scan_wants(const VirtualScan *scan, uint32_t column, const char *value) {
    const Pruner *pruner = scan->scan->pruner;
    Value only = {.text = text_of(value)};
    ValueRange range = {.may_have_value = true, .has_range = true, .min = only, .max = only};
    for (uint32_t i = 0; i < scan->scan->column_count; i++)
        if (scan->scan->columns[i] == column && pruner->filtered[i])
            return pruner->may_match(pruner, i, &range);
    return true;
}

static bool fill(const RowTable *base, const Scan *scan, RowSet *rows, Error *err) {
    const VirtualTable *table = (const VirtualTable *)base;
    VirtualScan filled = {table->context, scan, *rows};
    TRY(table->def->fill(&filled, err));
    *rows = filled.rows;
    return true;
}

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
    *virtual = (VirtualTable){
        {.table.ops = &row_table_ops, .rows.arena = arena, .fill = defs->pruned ? fill : NULL},
        defs,
        context};
    for (uint32_t i = 0; i < defs->column_count; i++)
        row_table_add_column(&virtual->base, defs->columns[i]);
    *out = &virtual->base.table;
    return defs->pruned || !defs->fill || fill(&virtual->base, NULL, &virtual->base.rows, err);
}
