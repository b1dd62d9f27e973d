// query/listings/information_schema.c: each catalog's description of itself.
#include "base/redact.h"
#include "query/listings/listing.h"

#define TABLE_NAME_COLUMNS \
    VARCHAR_COLUMN("table_catalog"), VARCHAR_COLUMN("table_schema"), VARCHAR_COLUMN("table_name")

static const ColumnDef schemata_columns[] = {VARCHAR_COLUMN("catalog_name"), VARCHAR_COLUMN("schema_name")};
static const ColumnDef tables_columns[] = {TABLE_NAME_COLUMNS, VARCHAR_COLUMN("table_type")};
static const ColumnDef views_columns[] = {TABLE_NAME_COLUMNS, VARCHAR_COLUMN("view_definition")};
static const ColumnDef columns_columns[] = {
    TABLE_NAME_COLUMNS,
    VARCHAR_COLUMN("column_name"),
    BIGINT_COLUMN("ordinal_position"),
    VARCHAR_COLUMN("column_default"),
    VARCHAR_COLUMN("is_nullable"),
    VARCHAR_COLUMN("data_type"),
    {.name = "comment", .type = &type_varchar, .hidden = true},
    {.name = "extra_info", .type = &type_varchar, .hidden = true},
};
static const ColumnDef privileges_columns[] = {VARCHAR_COLUMN("grantor"),
                                               VARCHAR_COLUMN("grantor_type"),
                                               VARCHAR_COLUMN("grantee"),
                                               VARCHAR_COLUMN("grantee_type"),
                                               TABLE_NAME_COLUMNS,
                                               VARCHAR_COLUMN("privilege_type"),
                                               VARCHAR_COLUMN("is_grantable"),
                                               VARCHAR_COLUMN("with_hierarchy")};
static const ColumnDef roles_columns[] = {VARCHAR_COLUMN("role_name")};
static const ColumnDef applicable_roles_columns[] = {
    VARCHAR_COLUMN("grantee"), VARCHAR_COLUMN("grantee_type"), VARCHAR_COLUMN("role_name"),
    VARCHAR_COLUMN("is_grantable")};

static void add_table(RowSet *rows, const Table *table) {
    row_set_add_table_name(rows, table->name);
    row_set_add_string(rows, table->view ? "VIEW" : "BASE TABLE");
}

static void add_view(RowSet *rows, const Table *view) {
    row_set_add_table_name(rows, view->name);
    row_set_add_text(rows, redact(rows->arena, view->view->sql, REDACT_SIGNED_URLS));
}

static void add_columns(RowSet *rows, const Table *table) {
    uint32_t position = 0;
    FOR_EACH (column, table->columns) {
        if (column.hidden)
            continue;
        row_set_add_table_name(rows, table->name);
        row_set_add_string(rows, column.name);
        row_set_add_integer(rows, ++position);
        row_set_add_nulls(rows, 1);
        row_set_add_string(rows, column.not_null ? "NO" : "YES");
        row_set_add_string(rows, column_type_name(&column));
        row_set_add_string(rows, column.comment);
        row_set_add_string(rows, listing_extra_info(table, &column, rows->arena));
    }
}

static bool fill_schemata(VirtualScan *scan, Error *err) { return listing_add_schemas(scan, 0, err); }
static bool fill_tables(VirtualScan *scan, Error *err) {
    return listing_visit_tables(scan, LIST_NAMES, add_table, err);
}
static bool fill_views(VirtualScan *scan, Error *err) {
    return listing_visit_tables(scan, LIST_VIEWS, add_view, err);
}
static bool fill_columns(VirtualScan *scan, Error *err) {
    return listing_visit_tables(scan, LIST_OPENED, add_columns, err);
}

const VirtualTableDef information_schema_tables[] = {
    {INFORMATION_SCHEMA, "schemata", COLUMNS(schemata_columns), fill_schemata, true},
    {INFORMATION_SCHEMA, "tables", COLUMNS(tables_columns), fill_tables, true},
    {INFORMATION_SCHEMA, "columns", COLUMNS(columns_columns), fill_columns, true},
    {INFORMATION_SCHEMA, "views", COLUMNS(views_columns), fill_views, true},
    {INFORMATION_SCHEMA, "table_privileges", COLUMNS(privileges_columns), NULL, false},
    {INFORMATION_SCHEMA, "roles", COLUMNS(roles_columns), NULL, false},
    {INFORMATION_SCHEMA, "enabled_roles", COLUMNS(roles_columns), NULL, false},
    {INFORMATION_SCHEMA, "applicable_roles", COLUMNS(applicable_roles_columns), NULL, false},
    {0},
};
