// query/catalogs/catalog.h: the catalogs of a process, each a connector with an information_schema added.
#pragma once
#include "query/listings/virtual_table.h"
#include "spi/access.h"
#include "spi/session.h"

#define INFORMATION_SCHEMA "information_schema"

typedef struct Catalog {
    const char *name;
    Connector *connector;
    const Access *access; // as the Catalogs'
    const struct Mount *mount;
} Catalog;

// One statement's, which do not change while it runs.
typedef struct Catalogs {
    LIST(Catalog) list;   // in the order of their names
    Connector *files;     // serves FROM 'path'
    const Access *access; // listings have only what it may see, but any name can be found
    const char *secret;   // the cluster's, or NULL
} Catalogs;

Catalog *catalogs_find(const Catalogs *catalogs, const char *name); // or NULL

// These lists are sorted. The tables include the views.
NameList catalogs_list(const Catalogs *catalogs, Arena *arena);
MUST_USE bool catalog_list_schemas(const Catalog *catalog, Arena *arena, NameList *out, Error *err);
MUST_USE bool catalog_list_tables(const Catalog *catalog, const char *schema, Arena *arena, NameList *out,
                                  Error *err);
MUST_USE bool catalog_list_views(const Catalog *catalog, const char *schema, Arena *arena, NameList *out,
                                 Error *err);
bool sorted_names_have(NameList names, const char *name);
// `*out` is NULL if there is no such table.
MUST_USE bool catalog_find_table(Catalog *catalog, const char *schema, const char *name, Arena *arena,
                                 Table **out, Error *err);

// One statement's view, which pins each table in `arena` when it is first named. `isolation` is the level of
// a transaction whose reads must repeat, or NULL: a table that can change is then refused.
Metadata *metadata_create(Arena *arena, const Catalogs *catalogs, const char *isolation);
void metadata_pin(Metadata *metadata, Table *table); // as if it had just been named

// The name of a column's type, also of one that the engine cannot read.
static inline const char *column_type_name(const ColumnDef *column) {
    return column->type ? column->type->name : column->foreign_type;
}
