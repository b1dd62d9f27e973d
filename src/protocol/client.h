// protocol/client.h: a client of the statement protocol, for Stretto, Trino, Presto and openLooKeng.
// Its calls wait for the network, and heed the caller's cancel flag.
#pragma once
#include "base/json_scan.h"
#include "net/web.h"
#include "protocol/statement.h"
#include "vector/page.h"

// Any number of statements may use it at once. All but the first two may be zero.
typedef struct ClientTarget {
    const char *url;  // an origin
    const char *user; // who logs in
    const char *password, *token;
    Properties headers; // to submit with, by their names after X-Trino-
    WebRoute route;
    int64_t patience_ns; // with a server that is silent or says that it is busy
    bool avoids_compression;
    atomic_bool is_presto; // it has refused Trino's headers
} ClientTarget;

// Whether what is sent there is encrypted, or stays on this machine.
bool client_is_private(const ClientTarget *target);

// What a client keeps from one statement to the next, and its replies change.
typedef struct ClientState {
    Arena *arena;
    ClientSession session;
    Properties roles; // by catalog; a later one replaces an earlier one
} ClientState;

// A result's column, with its type as the server spells it.
typedef struct ClientColumn {
    const char *name, *type;
} ClientColumn;

typedef struct ClientStats {
    const char *state;
    double percentage;
    uint64_t processed_rows, processed_bytes;
    uint64_t cpu_ms, peak_memory_bytes, spilled_bytes;
} ClientStats;

typedef struct ClientFailure {
    const char *name;    // NULL unless the server has reported one
    const char *message; // without "line 1:2: "
    SourcePos position;
} ClientFailure;

// Start with the first three.
typedef struct ClientStatement {
    ClientTarget *target;
    Arena *arena;
    ClientState *state; // NULL for the target's user in UTC, with nothing kept
    // Of the latest reply:
    Arena *reply_arena;
    const char *next_uri; // NULL once the statement has ended
    JsonScanner rows;
    bool has_rows;
    // In `arena`, once a reply has told them:
    const char *id, *update_type;
    LIST(ClientColumn) columns;
    ClientStats stats;
    ClientFailure failure;
    NameList warnings;
    bool has_update_count;
    uint64_t update_count, received_bytes;
} ClientStatement;

// A failure that the server reports has its message, and the code REMOTE_TASK_FAILED.
MUST_USE bool client_submit(ClientStatement *statement, const char *sql, Error *err);
// Fetches the next reply of a statement that has not ended. What earlier rows point to is then gone.
MUST_USE bool client_advance(ClientStatement *statement, Error *err);
// Moves into the next row, whose values the caller then scans from `rows`, up to its closing bracket. With
// `waits`, it advances until there is one, or the statement has ended.
MUST_USE bool client_next_row(ClientStatement *statement, bool waits, bool *found, Error *err);
// Unless it has ended.
void client_cancel(ClientStatement *statement);

// protocol/client_values.c. Whether client_read_value() can read such a value.
bool client_reads_type(const Type *type);
// Its text is in `arena`. Anything can be read as a varchar.
MUST_USE bool client_read_value(JsonScanner *in, const Type *type, Arena *arena, Value *out, Error *err);
// Fills a page whose flat vectors have room for PAGE_ROWS. It ends with its reply, so that rows are not held
// back by a slow query.
MUST_USE bool client_read_rows(ClientStatement *statement, bool waits, Page *page, Arena *arena, Error *err);
bool client_fail_row(Error *err); // of too many or too few values

// For protocol/client.c alone: from client_reply.c, and from client_session.c.
MUST_USE bool client_take_reply(ClientStatement *statement, const WebReply *reply, Error *err);
NameList client_session_headers(const ClientStatement *statement, bool submits);
void client_take_changes(ClientState *state, NameList headers, Arena *scratch);
