// query/listings/system_metadata.c: the schema system.metadata.
#include "query/listings/listing.h"

static const Type type_fresh_time = {
    .kind = TYPE_TIMESTAMP_TZ, .layout = LAYOUT_I128, .precision = 9, .name = "timestamp(9) with time zone"};

static const ColumnDef catalogs_columns[] = {VARCHAR_COLUMN("catalog_name"), VARCHAR_COLUMN("connector_id"),
                                             VARCHAR_COLUMN("connector_name")};
static const ColumnDef comments_columns[] = {VARCHAR_COLUMN("catalog_name"), VARCHAR_COLUMN("schema_name"),
                                             VARCHAR_COLUMN("table_name"), VARCHAR_COLUMN("comment")};
static const ColumnDef views_columns[] = {
    VARCHAR_COLUMN("catalog_name"),   VARCHAR_COLUMN("schema_name"),
    VARCHAR_COLUMN("name"),           VARCHAR_COLUMN("storage_catalog"),
    VARCHAR_COLUMN("storage_schema"), VARCHAR_COLUMN("storage_table"),
    VARCHAR_COLUMN("freshness"),      {.name = "last_fresh_time", .type = &type_fresh_time},
    VARCHAR_COLUMN("comment"),        VARCHAR_COLUMN("definition")};
static const ColumnDef properties_columns[] = {
    VARCHAR_COLUMN("catalog_name"), VARCHAR_COLUMN("property_name"), VARCHAR_COLUMN("default_value"),
    VARCHAR_COLUMN("type"), VARCHAR_COLUMN("description")};

static bool fill_catalogs(VirtualScan *scan, UNUSED Error *err) {
    const Catalogs *catalogs = scan->context;
    FOR_EACH (name, catalogs_list(catalogs, scan->rows.arena)) {
        row_set_add_string(&scan->rows, name);
        row_set_add_string(&scan->rows, name);
        row_set_add_string(&scan->rows, catalogs_find(catalogs, name)->connector->ops->name);
    }
    return true;
}

static void add_comment(RowSet *rows, const Table *table) {
    row_set_add_table_name(rows, table->name);
    row_set_add_string(rows, table->comment);
}

static bool fill_comments(VirtualScan *scan, Error *err) {
    return listing_visit_tables(scan, LIST_OPENED, add_comment, err);
}

const VirtualTableDef system_metadata_tables[] = {
    {"metadata", "catalogs", COLUMNS(catalogs_columns), fill_catalogs, false},
    {"metadata", "table_comments", COLUMNS(comments_columns), fill_comments, true},
    {"metadata", "materialized_views", COLUMNS(views_columns), NULL, false},
    {"metadata", "analyze_properties", COLUMNS(properties_columns), NULL, false},
    {"metadata", "column_properties", COLUMNS(properties_columns), NULL, false},
    {"metadata", "materialized_view_properties", COLUMNS(properties_columns), NULL, false},
    {"metadata", "schema_properties", COLUMNS(properties_columns), NULL, false},
    {"metadata", "table_properties", COLUMNS(properties_columns), NULL, false},
    {0},
};
