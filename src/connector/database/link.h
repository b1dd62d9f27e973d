// connector/database/link.h: connections to a database, and their pool.
// A link belongs to one thread at a time. Giving one back never waits: a background job ends what it was
// doing.
#pragma once
#include "base/text.h"
#include "net/background.h"

typedef struct Database Database;

typedef struct Link {
    BackgroundJob job;
    Arena *arena; // holds it
    Database *database;
    int descriptor;      // the kind sets it, unless it has no socket of its own
    bool is_busy;        // a statement has begun, and has not ended well
    bool in_transaction; // which is rolled back when it is given back
    bool was_refused;    // the last failure was the server's answer, and not the loss of it
    bool is_spent;       // its session has changed, so nobody else is to get it
    int64_t deadline_ns; // while it connects
    int64_t idle_since_ns;
    uint64_t received_bytes; // of rows
    struct Link *next;
} Link;

typedef struct LinkPool {
    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    Link *idle; // the last used first
    uint32_t idle_count, job_count;
    BackgroundJob reaper;
    bool is_reaping, is_closing;
    int64_t silent_until_ns; // a connection has just timed out, so others fail at once
} LinkPool;

// The rows of a statement, as text.
typedef struct Answer {
    uint32_t column_count;
    NameList cells; // row by row; NULL for a null
    int64_t changed_rows;
} Answer;

static inline uint32_t answer_rows(const Answer *answer) {
    return answer->column_count ? answer->cells.count / answer->column_count : 0;
}
static inline const char *const *answer_row(const Answer *answer, uint32_t row) {
    return answer->cells.items + (size_t)row * answer->column_count;
}

void pool_open(LinkPool *pool);
// Every link must have been given back. It waits for the jobs that end their statements.
void pool_close(LinkPool *pool);

// It is given back when `owner` dies or is reset.
MUST_USE Link *link_take(Database *database, Arena *owner, Error *err);
// Whether the server takes or refuses a new connection, rather than saying nothing.
bool database_answers(Database *database);

// `out` may be NULL.
MUST_USE bool link_run(Link *link, const char *sql, Arena *arena, Answer *out, Error *err);
MUST_USE bool link_begin(Link *link, const char *sql, Arena *arena, Error *err);
MUST_USE bool link_end(Link *link, const char *sql, Arena *arena, Error *err);
// The same as link_run(), on a link that is taken for it.
MUST_USE bool database_run(Database *database, const char *sql, Arena *arena, Answer *out, Error *err);

// For the kinds: waits for poll()'s `events`. It fails if the caller is cancelled, or the server has gone
// silent.
MUST_USE bool link_wait(Link *link, int descriptor, short events, Error *err);
