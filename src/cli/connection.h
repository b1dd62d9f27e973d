// cli/connection.h: where statements run, which is this process or a server. Scripts, the shell and the
// printers cannot tell the two apart.
#pragma once
#include "cli/options.h"

typedef struct Progress {
    const char *state; // as the protocol spells it
    double fraction;   // of the work; zero until it is known
    uint64_t rows, bytes, cpu_ns, peak_memory_bytes, spilled_bytes;
} Progress;

typedef struct Failure {
    const char *name; // NULL if the statement is not to blame: its server or its receiver is
    const char *message;
    SourcePos position;
} Failure;

typedef struct Outcome {
    Failure failure;
    bool is_unconfirmed; // it was interrupted, and may have taken effect all the same
    const char *id;      // the server's for the query; NULL when embedded
    Progress progress;
    NameList warnings;
    const char *update_type; // NULL for a query
    int64_t update_count;    // negative if there is none
} Outcome;

// A failure of either call cancels the statement.
typedef struct Receiver {
    // At least once for a query that succeeds, and never for an update. `page` is flat, and may have no rows.
    bool (*take)(struct Receiver *receiver, ResultColumns columns, const Page *page, Error *err);
    // Before each wait, and otherwise at least once a second.
    bool (*watch)(struct Receiver *receiver, const Progress *progress, Error *err);
} Receiver;

typedef struct Connection {
    Arena *arena; // owns it
    ClientState state;
    const char *url; // NULL when embedded
    // Returns when the statement has ended, which an interrupt hastens: see cli/signals.h. It updates
    // `state`. The columns and the outcome are in `arena`.
    bool (*run)(struct Connection *connection, Text sql, Receiver *receiver, Arena *arena, Outcome *out);
} Connection;

// Each lasts as long as `arena`.
MUST_USE Connection *embedded_open(Arena *arena, const CommandOptions *options, Error *err);
// It may ask for a password, but sends nothing yet.
MUST_USE Connection *remote_open(Arena *arena, const CommandOptions *options, Error *err);
