// query/listings/listing.c: walking over the catalogs' tables, opening as few as the filters allow.
#include "query/listings/listing.h"

enum { COLUMN_CATALOG, COLUMN_SCHEMA, COLUMN_TABLE };

typedef struct Walk {
    VirtualScan *scan;
    ListingDepth depth;
    void (*visit)(RowSet *rows, const Table *table);
    Catalog *catalog;
    Arena *scratch;
} Walk;

const char *listing_extra_info(const Table *table, const ColumnDef *column, Arena *arena) {
    NameList keys = {0};
    TRY(option_names(table->properties, "partitioned_by", arena, &keys, ERR_INVALID_TABLE_PROPERTY,
                     &(Error){0}));
    FOR_EACH (key, keys)
        if (strcmp(key, column->name) == 0)
            return "partition key";
    return NULL;
}

static bool visit_table(const Walk *walk, TableName name, bool is_view, Error *err) {
    static const ViewDef some_view = {.sql = {"", 0}};
    Table named = {.name = name, .view = is_view ? &some_view : NULL}, *table = &named;
    if (walk->depth != LIST_NAMES &&
        !catalog_find_table(walk->catalog, name.schema, name.table, walk->scratch, &table, err)) {
        TRY(err->code != ERR_EXCEEDED_LOCAL_MEMORY_LIMIT);
        table = &named;
    }
    if (table && (walk->depth != LIST_VIEWS || table->view)) {
        Table shown = *table;
        shown.columns = table->columns.count
                            ? access_described_columns(walk->catalog->access, table, walk->scratch)
                            : table->columns;
        walk->visit(&walk->scan->rows, &shown);
    }
    arena_reset(walk->scratch);
    return budget_check(arena_budget(walk->scratch), err);
}

static bool visit_schema(const Walk *walk, const char *schema, Error *err) {
    Arena *arena = walk->scan->rows.arena;
    NameList views, tables;
    TRY(catalog_list_views(walk->catalog, schema, arena, &views, err));
    tables = views;
    TRY(walk->depth == LIST_VIEWS || catalog_list_tables(walk->catalog, schema, arena, &tables, err));
    FOR_EACH (table, tables)
        if (virtual_scan_wants(walk->scan, COLUMN_TABLE, table))
            TRY(visit_table(walk, (TableName){walk->catalog->name, schema, table},
                            sorted_names_have(views, table), err));
    return true;
}

static NameList wanted_catalogs(const VirtualScan *scan, uint32_t column) {
    NameList wanted = {0};
    FOR_EACH (name, catalogs_list(scan->context, scan->rows.arena))
        if (virtual_scan_wants(scan, column, name))
            LIST_PUSH(scan->rows.arena, &wanted, name);
    return wanted;
}

// A source that is down fails the listing of its own catalog, and is left out of one of several.
static bool list_schemas(const Catalog *catalog, NameList wanted, Arena *arena, NameList *out, Error *err) {
    if (catalog_list_schemas(catalog, arena, out, err))
        return true;
    *out = (NameList){0};
    return wanted.count > 1 &&
           (err->code == ERR_CATALOG_UNAVAILABLE || strcmp(error_type(err->code), "EXTERNAL") == 0);
}

bool listing_visit_tables(VirtualScan *scan, ListingDepth depth,
                          void (*visit)(RowSet *rows, const Table *table), Error *err) {
    const Catalogs *catalogs = scan->context;
    Walk walk = {scan, depth, visit, NULL, arena_child(scan->rows.arena)};
    NameList wanted = wanted_catalogs(scan, COLUMN_CATALOG), schemas;
    FOR_EACH (name, wanted) {
        TRY(list_schemas(walk.catalog = catalogs_find(catalogs, name), wanted, scan->rows.arena, &schemas,
                         err));
        FOR_EACH (schema, schemas)
            TRY(!virtual_scan_wants(scan, COLUMN_SCHEMA, schema) || visit_schema(&walk, schema, err));
    }
    return true;
}

bool listing_add_schemas(VirtualScan *scan, uint32_t catalog_at, Error *err) {
    const Catalogs *catalogs = scan->context;
    NameList wanted = wanted_catalogs(scan, catalog_at), schemas;
    FOR_EACH (name, wanted) {
        TRY(list_schemas(catalogs_find(catalogs, name), wanted, scan->rows.arena, &schemas, err));
        FOR_EACH (schema, schemas) {
            row_set_add_string(&scan->rows, catalog_at == 0 ? name : schema);
            row_set_add_string(&scan->rows, catalog_at == 0 ? schema : name);
        }
    }
    return true;
}
