// query/catalog.h: the catalogs of a process, each a connector with an information_schema added.
#pragma once
#include "query/virtual_table.h"
#include "spi/session.h"

#define INFORMATION_SCHEMA "information_schema"

typedef struct Catalog {
    const char *name;
    Connector *connector;
} Catalog;

// Fixed once the engine has started.
typedef struct Catalogs {
    LIST(Catalog) list; // in the order of their names
    Connector *files;   // serves FROM 'path'
} Catalogs;

Catalog *catalogs_find(const Catalogs *catalogs, const char *name); // or NULL

// Both lists are sorted.
MUST_USE bool catalog_list_schemas(const Catalog *catalog, Arena *arena, NameList *out, Error *err);
MUST_USE bool catalog_list_tables(const Catalog *catalog, const char *schema, Arena *arena, NameList *out,
                                  Error *err);
// `*out` is NULL if there is no such table.
MUST_USE bool catalog_find_table(Catalog *catalog, const char *schema, const char *name, Arena *arena,
                                 Table **out, Error *err);

// One statement's view, which pins each table in `arena` when it is first named.
Metadata *metadata_create(Arena *arena, const Catalogs *catalogs);

// Their context is the Catalog.
extern const VirtualTableDef information_schema_tables[];
// The name of a column's type, also of one that the engine cannot read.
static inline const char *column_type_name(const ColumnDef *column) {
    return column->type ? column->type->name : column->foreign_type;
}
