// protocol/client.h: a client of the statement protocol, for Stretto, Trino, Presto and openLooKeng.
// Its calls wait for the network, and heed the caller's cancel flag.
#pragma once
#include "base/json_scan.h"
#include "protocol/statement.h"
#include "vector/page.h"

// Any number of statements may use it at once.
typedef struct ClientTarget {
    const char *url;             // before /v1/statement
    const char *user, *password; // the second may be NULL
    atomic_bool is_presto;       // it has refused Trino's headers
} ClientTarget;

// A result's column, with its type as the server spells it.
typedef struct ClientColumn {
    const char *name, *type;
} ClientColumn;

// Start with the first two.
typedef struct ClientStatement {
    ClientTarget *target;
    Arena *arena;
    Arena *reply_arena;
    const char *next_uri; // NULL once the statement has ended
    LIST(ClientColumn) columns;
    JsonScanner rows; // within the latest reply's data
    bool has_rows;
    uint64_t received_bytes;
} ClientStatement;

// A failure that the server reports has its message, and the code REMOTE_TASK_FAILED. The session is in UTC.
MUST_USE bool client_submit(ClientStatement *statement, const char *sql, Error *err);
// Moves into the next row, whose values the caller then scans from `rows`, up to its closing bracket. With
// `waits`, it fetches replies until there is one, or the statement has ended. What earlier rows point to is
// then gone.
MUST_USE bool client_next_row(ClientStatement *statement, bool waits, bool *found, Error *err);
// Unless it has ended.
void client_cancel(ClientStatement *statement);

// protocol/client_values.c. Whether client_read_value() can read such a value.
bool client_reads_type(const Type *type);
// Its text is in `arena`.
MUST_USE bool client_read_value(JsonScanner *in, const Type *type, Arena *arena, Value *out, Error *err);
