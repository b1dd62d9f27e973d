// query/information_schema.c: each catalog's description of itself.
#include "query/catalog.h"

#define TABLE_NAME_COLUMNS \
    VARCHAR_COLUMN("table_catalog"), VARCHAR_COLUMN("table_schema"), VARCHAR_COLUMN("table_name")
enum { COLUMN_CATALOG, COLUMN_SCHEMA, COLUMN_TABLE };

static const ColumnDef schemata_columns[] = {VARCHAR_COLUMN("catalog_name"), VARCHAR_COLUMN("schema_name")};
static const ColumnDef tables_columns[] = {TABLE_NAME_COLUMNS, VARCHAR_COLUMN("table_type")};
static const ColumnDef views_columns[] = {TABLE_NAME_COLUMNS, VARCHAR_COLUMN("view_definition")};
static const ColumnDef columns_columns[] = {
    TABLE_NAME_COLUMNS,
    VARCHAR_COLUMN("column_name"),
    {.name = "ordinal_position", .type = &type_bigint},
    VARCHAR_COLUMN("column_default"),
    VARCHAR_COLUMN("is_nullable"),
    VARCHAR_COLUMN("data_type"),
    {.name = "comment", .type = &type_varchar, .hidden = true},
    {.name = "extra_info", .type = &type_varchar, .hidden = true},
};

static bool fill_schemata(VirtualScan *scan, Error *err) {
    const Catalog *catalog = scan->context;
    NameList schemas;
    TRY(catalog_list_schemas(catalog, scan->rows.arena, &schemas, err));
    FOR_EACH (schema, schemas) {
        row_set_add_string(&scan->rows, catalog->name);
        row_set_add_string(&scan->rows, schema);
    }
    return true;
}

typedef bool TableVisitor(VirtualScan *scan, TableName name, Error *err);

static bool visit_wanted_tables(VirtualScan *scan, TableVisitor *visit, Error *err) {
    const Catalog *catalog = scan->context;
    Arena *arena = scan->rows.arena;
    NameList schemas = {0};
    if (virtual_scan_wants(scan, COLUMN_CATALOG, catalog->name))
        TRY(catalog_list_schemas(catalog, arena, &schemas, err));
    FOR_EACH (schema, schemas) {
        NameList tables = {0};
        if (virtual_scan_wants(scan, COLUMN_SCHEMA, schema))
            TRY(catalog_list_tables(catalog, schema, arena, &tables, err));
        FOR_EACH (table, tables) {
            if (virtual_scan_wants(scan, COLUMN_TABLE, table))
                TRY(visit(scan, (TableName){catalog->name, schema, table}, err));
            TRY(budget_check(arena_budget(arena), err));
        }
    }
    return true;
}

static void add_table_name(RowSet *rows, TableName name) {
    row_set_add_string(rows, name.catalog);
    row_set_add_string(rows, name.schema);
    row_set_add_string(rows, name.table);
}

static bool add_table(VirtualScan *scan, TableName name, UNUSED Error *err) {
    add_table_name(&scan->rows, name);
    row_set_add_string(&scan->rows, "BASE TABLE");
    return true;
}

// As in Trino, a table that cannot be opened lists no columns; DESCRIBE tells why.
static bool add_columns(VirtualScan *scan, TableName name, Error *err) {
    RowSet *rows = &scan->rows;
    Arena *scratch = arena_create(arena_budget(rows->arena));
    Table *table = NULL;
    bool opened = catalog_find_table(scan->context, name.schema, name.table, scratch, &table, err);
    for (uint32_t i = 0, position = 0; opened && table && i < table->columns.count; i++) {
        const ColumnDef *column = &table->columns.items[i];
        if (column->hidden)
            continue;
        add_table_name(rows, name);
        row_set_add_string(rows, column->name);
        row_set_add_integer(rows, ++position);
        row_set_add_string(rows, NULL);
        row_set_add_string(rows, column->not_null ? "NO" : "YES");
        row_set_add_string(rows, column_type_name(column));
        row_set_add_string(rows, column->comment);
        row_set_add_string(rows, NULL);
    }
    arena_destroy(scratch);
    return opened || err->code != ERR_EXCEEDED_LOCAL_MEMORY_LIMIT;
}

static bool fill_tables(VirtualScan *scan, Error *err) { return visit_wanted_tables(scan, add_table, err); }
static bool fill_columns(VirtualScan *scan, Error *err) {
    return visit_wanted_tables(scan, add_columns, err);
}
// No catalog can hold a view.
static bool fill_views(UNUSED VirtualScan *scan, UNUSED Error *err) { return true; }

const VirtualTableDef information_schema_tables[] = {
    {INFORMATION_SCHEMA, "schemata", schemata_columns, COUNT_OF(schemata_columns), fill_schemata, false},
    {INFORMATION_SCHEMA, "tables", tables_columns, COUNT_OF(tables_columns), fill_tables, true},
    {INFORMATION_SCHEMA, "columns", columns_columns, COUNT_OF(columns_columns), fill_columns, true},
    {INFORMATION_SCHEMA, "views", views_columns, COUNT_OF(views_columns), fill_views, false},
    {0},
};
