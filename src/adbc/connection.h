// adbc/connection.h: an ADBC connection, which is one session.
// It lasts until it has been released and so have its statements and results.
#pragma once
#include "adbc/database.h"

#include <pthread.h>
#include <sys/queue.h>

typedef struct Connection {
    Arena *arena;
    atomic_uint references;
    atomic_uint_fast64_t statement_count; // that there have been
    Database *database;                   // NULL until it is open

    pthread_mutex_t lock; // guards the rest
    Arena *session_arena;
    ClientSession session;
    bool is_read_only, uses_transactions;
    const struct Isolation *isolation;
    LIST_HEAD(, Operation) operations;
} Connection;

typedef struct Isolation {
    const char *option, *sql;
} Isolation;

// The open connection behind a handle; or else NULL, having reported INVALID_STATE.
Connection *adbc_connection_of(const struct AdbcConnection *handle, AdbcError *error);
void adbc_connection_unreference(Connection *connection);
void adbc_connection_apply(Connection *connection, const SessionChange *change);
void adbc_connection_fill(struct AdbcDriver *driver); // as adbc_database_fill()
