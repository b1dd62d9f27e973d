// connector/postgresql/internal.h: what the connector's files share.
#pragma once
#include "connector/postgresql/postgresql.h"

#include <libpq-fe.h>

typedef enum ArrayMapping { ARRAYS_DISABLED, ARRAYS_AS_ARRAY, ARRAYS_AS_JSON } ArrayMapping;

typedef struct Postgresql {
    NameList keywords, values; // libpq's, but for the host and the port
    ArrayMapping arrays;
    bool lists_system_tables;
} Postgresql;

typedef struct PostgresqlLink {
    Link link;
    PGconn *connection;
    bool is_utf8; // the database's own encoding
    bool has_read_header, has_ended, is_loading;
} PostgresqlLink;

// A column of a query's result.
typedef struct ResultField {
    const char *name;
    uint32_t type;
    int32_t modifier;
} ResultField;
typedef LIST(ResultField) ResultFields;

// wire.c
bool postgresql_connect(Link *link, const char *host, const char *port, Error *err);
void postgresql_interrupt(Link *link);
void postgresql_close(Link *link);
bool postgresql_run(Link *link, const char *sql, Arena *arena, Answer *out, Error *err);
MUST_USE bool postgresql_describe(Link *link, const char *query, Arena *arena, ResultFields *out, Error *err);
bool postgresql_begin_read(Link *link, const char *select, Error *err);
bool postgresql_read(Link *link, Page *page, Arena *arena, Error *err);
bool postgresql_send(Link *link, const Load *load, Text rows, Error *err);
bool postgresql_end_load(Link *link, Error *err);

// binary.c
// The built-in type whose binary form carries a type's values; an array's elements', for an array. NULL if
// none does.
const char *postgresql_wire_name(const Type *type);
// Reads a row of a binary COPY into the page's next row.
MUST_USE bool postgresql_decode(const Database *database, Text row, Page *page, Arena *arena, Error *err);
bool postgresql_encode(TextBuffer *out, const Vector *const *columns, uint32_t count, uint32_t row,
                       Error *err);

// types.c
const char *postgresql_wire_type(const Type *type, Arena *arena);
bool postgresql_find_columns(Link *link, StoredTable *table, Arena *arena, Error *err);
bool postgresql_describe_query(Link *link, const char *query, Arena *arena, StoredColumns *out, Error *err);
const char *postgresql_store_column(StoredColumn *column, Arena *arena);
