// connector/mysql/internal.h: what the connector's files share.
#pragma once
#include "connector/mysql/mysql.h"

#include <mysql.h>

typedef enum TlsMode { TLS_DISABLED, TLS_PREFERRED, TLS_REQUIRED, TLS_VERIFIED } TlsMode;

typedef struct Mysql {
    TlsMode tls;
    const char *authority_file; // may be NULL
    bool has_instants;          // a TIMESTAMP has a zone, as in Trino's `mysql` but not its `mariadb`
} Mysql;

// Where libmariadb leaves a column of the row that it has fetched.
typedef struct Cell {
    union {
        int64_t integer;
        float real;
        double number;
        MYSQL_TIME time;
    };
    unsigned long size_bytes;
    my_bool is_null;
} Cell;

typedef struct MysqlLink {
    Link link;
    MYSQL *connection;
    MYSQL_STMT *statement; // while it reads
    Arena *statement_arena;
    MYSQL_BIND *binds;
    Cell *cells;
    uint32_t field_count;
    bool has_ended;
    bool loads_files; // the server allows LOAD DATA LOCAL
    Text file;        // what it has yet to take of a load
    bool has_given_up;
    Error cause; // why its wait was given up
} MysqlLink;

// mysql.c
// On a table of information_schema.
const char *mysql_table_condition(const StoredTable *table, Arena *arena);

// wire.c
bool mysql_link_connect(Link *link, const char *host, const char *port, Error *err);
void mysql_link_interrupt(Link *link);
void mysql_link_close(Link *link);
bool mysql_link_run(Link *link, const char *sql, Arena *arena, Answer *out, Error *err);
bool mysql_link_describe(Link *link, const char *sql, Arena *arena, StoredColumns *out, Error *err);
bool mysql_link_begin_read(Link *link, const char *select, Error *err);
bool mysql_link_read(Link *link, Page *page, Arena *arena, Error *err);
bool mysql_link_send(Link *link, const Load *load, Text rows, Error *err);

// values.c
// `text` has the bytes of a cell that is bound as a string, and is borrowed.
MUST_USE bool mysql_decode(const Database *database, const MYSQL_BIND *bind, const Cell *cell, Text text,
                           const Type *type, Value *out, Error *err);
// As "(1,'a'),", which both INSERT and LOAD DATA can read.
bool mysql_encode(TextBuffer *out, const Vector *const *columns, uint32_t count, uint32_t row, Error *err);

// types.c
void mysql_add_field(const Database *database, const MYSQL_FIELD *field, Arena *arena, StoredColumns *out);
bool mysql_find_columns(Link *link, StoredTable *table, Arena *arena, Error *err);
const char *mysql_store_column(StoredColumn *column, Arena *arena);
