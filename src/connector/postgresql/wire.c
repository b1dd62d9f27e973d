// connector/postgresql/wire.c: statements and binary COPY through libpq, which never waits itself.
#include "connector/postgresql/internal.h"

#include "base/cpu.h"
#include "base/library.h"

#include <poll.h>
#include <stdlib.h>

// clang-format off
#define FUNCTIONS(X) \
    X(connectStartParams) X(connectPoll) X(status) X(socket) X(finish) X(errorMessage) X(setnonblocking) \
    X(setNoticeProcessor) X(parameterStatus) X(serverVersion) X(sendQuery) X(sendQueryParams) X(sendPrepare) \
    X(sendDescribePrepared) X(flush) X(consumeInput) X(isBusy) X(getResult) X(resultStatus) X(resultErrorField) \
    X(resultErrorMessage) X(ntuples) X(nfields) X(fname) X(ftype) X(fmod) X(getisnull) X(getvalue) X(cmdTuples) \
    X(clear) X(getCopyData) X(putCopyData) X(putCopyEnd) X(freemem) X(getCancel) X(cancel) X(freeCancel)
// clang-format on

static struct {
#define X(name) __typeof__(PQ##name) *name;
    FUNCTIONS(X)
#undef X
} pq;

enum { LEAST_VERSION = 120000 };

// A signature, flags, and the size of an extension. The last row is the field count -1.
static const char copy_header[19] = "PGCOPY\n\377\r\n", copy_trailer[2] = {'\377', '\377'};

static bool load_libpq(Error *err) {
#define X(name) "PQ" #name,
    static const char *const symbols[] = {FUNCTIONS(X) NULL};
#undef X
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool is_loaded;
    pthread_mutex_lock(&lock);
    bool ok = is_loaded = is_loaded || library_load("libpq.so.5", symbols, &pq, err);
    pthread_mutex_unlock(&lock);
    return ok;
}

static bool fail_with_first_line(const PostgresqlLink *self, const char *message, Error *err) {
    return database_fail(self->link.database, err, "%.*s", (int)strcspn(message, "\n"), message);
}

static bool fail_link(const PostgresqlLink *self, Error *err) {
    return fail_with_first_line(self, pq.errorMessage(self->connection), err);
}

static bool fail_result(PostgresqlLink *self, const PGresult *result, Error *err) {
    const char *message = pq.resultErrorField(result, PG_DIAG_MESSAGE_PRIMARY),
               *detail = pq.resultErrorField(result, PG_DIAG_MESSAGE_DETAIL),
               *severity = pq.resultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED),
               *state = pq.resultErrorField(result, PG_DIAG_SQLSTATE);
    if (!message || !state)
        return fail_with_first_line(self, pq.resultErrorMessage(result), err);
    self->link.was_refused = severity && strcmp(severity, "ERROR") == 0;
    // The detail of a broken constraint quotes a stored row, which the user may have no right to see.
    bool shows_detail = detail && strncmp(state, "23", 2) != 0;
    database_fail(self->link.database, err, "%s%s%s", message, shows_detail ? ". " : "",
                  shows_detail ? detail : "");
    if (strcmp(state, "22003") == 0)
        err->code = ERR_NUMERIC_VALUE_OUT_OF_RANGE;
    return false;
}

static void ignore_notice(UNUSED void *context, UNUSED const char *message) {}

static bool connect_to(PostgresqlLink *self, const char *host, const char *port, Error *err) {
    const Postgresql *settings = self->link.database->own;
    Arena *arena = self->link.arena;
    NameList keywords = settings->keywords, values = settings->values;
    keywords.capacity = values.capacity = 0;
    const char *const more[][2] = {{"host", host}, {"port", *port ? port : "5432"}, {NULL, NULL}};
    for (size_t i = 0; i < COUNT_OF(more); i++) {
        LIST_PUSH(arena, &keywords, more[i][0]);
        LIST_PUSH(arena, &values, more[i][1]);
    }
    PGconn *connection = self->connection = pq.connectStartParams(keywords.items, values.items, false);
    if (pq.status(connection) == CONNECTION_BAD)
        return fail_link(self, err);
    pq.setNoticeProcessor(connection, ignore_notice, NULL);
    for (PostgresPollingStatusType step = PGRES_POLLING_WRITING; step != PGRES_POLLING_OK;
         step = pq.connectPoll(connection)) {
        if (step == PGRES_POLLING_FAILED)
            return fail_link(self, err);
        TRY(link_wait(&self->link, pq.socket(connection), step == PGRES_POLLING_READING ? POLLIN : POLLOUT,
                      err));
    }
    const char *encoding = pq.parameterStatus(connection, "server_encoding");
    self->is_utf8 = encoding && strcmp(encoding, "UTF8") == 0;
    self->link.descriptor = pq.socket(connection);
    return (pq.serverVersion(connection) >= LEAST_VERSION ||
            database_fail(self->link.database, err, "PostgreSQL must be of version 12 or later")) &&
           (pq.setnonblocking(connection, true) == 0 || fail_link(self, err));
}

bool postgresql_connect(Link *link, const char *host, const char *port, Error *err) {
    return load_libpq(err) ? connect_to((PostgresqlLink *)link, host, port, err)
                           : database_fail(link->database, err, "%s", err->message);
}

// PQcancel() waits without a limit.
void postgresql_interrupt(Link *link) {
    PGcancel *cancel =
        database_answers(link->database) ? pq.getCancel(((PostgresqlLink *)link)->connection) : NULL;
    char message[256];
    if (cancel) {
        pq.cancel(cancel, message, sizeof message);
        pq.freeCancel(cancel);
    }
}

void postgresql_close(Link *link) {
    if (((PostgresqlLink *)link)->connection)
        pq.finish(((PostgresqlLink *)link)->connection);
}

static bool receive(PostgresqlLink *self, short events, Error *err) {
    return link_wait(&self->link, self->link.descriptor, events, err) &&
           (pq.consumeInput(self->connection) || fail_link(self, err));
}

// Follows a call that has queued something to send, with its outcome.
static bool flush(PostgresqlLink *self, int was_queued, Error *err) {
    int left = was_queued == 1 ? pq.flush(self->connection) : -1;
    for (; left == 1; left = pq.flush(self->connection))
        TRY(receive(self, POLLIN | POLLOUT, err));
    return left == 0 || fail_link(self, err);
}

static void clear_result(void *result) { pq.clear(result); }

// Takes a statement's results up to its end, or to the start of a COPY. `*out` is the last one with columns,
// if there is one, and else the last. It lasts as long as `arena`.
static bool await_results(PostgresqlLink *self, Arena *arena, const PGresult **out, Error *err) {
    for (*out = NULL;;) {
        while (pq.isBusy(self->connection))
            TRY(receive(self, POLLIN, err));
        PGresult *result = pq.getResult(self->connection);
        if (!result)
            return *out || fail_link(self, err);
        arena_defer(arena, clear_result, result);
        ExecStatusType status = pq.resultStatus(result);
        if (status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE)
            return fail_result(self, result, err);
        *out = *out && pq.nfields(*out) && !pq.nfields(result) ? *out : result;
        if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT)
            return true;
    }
}

// For a statement whose results say only whether it has failed.
static bool await_outcome(PostgresqlLink *self, Error *err) {
    Arena *scratch = arena_create(NULL);
    bool ok = await_results(self, scratch, &(const PGresult *){NULL}, err);
    arena_destroy(scratch);
    return ok;
}

bool postgresql_run(Link *link, const char *sql, Arena *arena, Answer *out, Error *err) {
    PostgresqlLink *self = (PostgresqlLink *)link;
    const PGresult *result;
    TRY(flush(self, pq.sendQuery(self->connection, sql), err) && await_results(self, arena, &result, err));
    out->column_count = (uint32_t)pq.nfields(result);
    out->changed_rows = strtoll(pq.cmdTuples((PGresult *)result), NULL, 10);
    for (int row = 0; row < pq.ntuples(result); row++)
        for (int column = 0; column < pq.nfields(result); column++)
            LIST_PUSH(arena, &out->cells,
                      pq.getisnull(result, row, column) ? NULL : pq.getvalue(result, row, column));
    return true;
}

// It is parsed alone, so it is one statement, and its brackets match.
bool postgresql_describe(Link *link, const char *query, Arena *arena, ResultFields *out, Error *err) {
    PostgresqlLink *self = (PostgresqlLink *)link;
    const PGresult *result;
    link->is_busy = true;
    TRY(flush(self, pq.sendPrepare(self->connection, "", query, 0, NULL), err) && await_outcome(self, err) &&
        flush(self, pq.sendDescribePrepared(self->connection, ""), err) &&
        await_results(self, arena, &result, err));
    link->is_busy = false;
    for (int i = 0; i < pq.nfields(result); i++)
        LIST_PUSH(arena, out, (ResultField){pq.fname(result, i), pq.ftype(result, i), pq.fmod(result, i)});
    return true;
}

// By the extended protocol, which takes no second statement.
static bool begin_copy(PostgresqlLink *self, const char *template, const char *subject, Error *err) {
    Arena *scratch = arena_create(NULL);
    const char *sql = template_fill(scratch, template, subject);
    bool ok = flush(self, pq.sendQueryParams(self->connection, sql, 0, NULL, NULL, NULL, NULL, 0), err) &&
              await_outcome(self, err);
    arena_destroy(scratch);
    return ok;
}

bool postgresql_begin_read(Link *link, const char *select, Error *err) {
    PostgresqlLink *self = (PostgresqlLink *)link;
    self->has_read_header = self->has_ended = false;
    return begin_copy(self, "COPY (@) TO STDOUT (FORMAT binary)", select, err);
}

// Each message is one row.
static bool take_message(PostgresqlLink *self, Text row, Page *page, Arena *arena, Error *err) {
    if (!self->has_read_header) {
        if (row.size < sizeof copy_header || memcmp(row.data, copy_header, sizeof copy_header) != 0)
            return database_fail(self->link.database, err, "its COPY has an unknown form");
        row = (Text){row.data + sizeof copy_header, row.size - sizeof copy_header};
        self->has_read_header = true;
    }
    return text_equal(row, (Text){copy_trailer, sizeof copy_trailer}) ||
           postgresql_decode(self->link.database, row, page, arena, err);
}

bool postgresql_read(Link *link, Page *page, Arena *arena, Error *err) {
    PostgresqlLink *self = (PostgresqlLink *)link;
    uint64_t last_byte = link->received_bytes + READ_PAGE_BYTES;
    while (!self->has_ended && page->row_count < PAGE_ROWS && link->received_bytes < last_byte) {
        char *message;
        int size = pq.getCopyData(self->connection, &message, true);
        if (size > 0) {
            link->received_bytes += (uint64_t)size;
            bool ok = take_message(self, (Text){message, (size_t)size}, page, arena, err);
            pq.freemem(message);
            TRY(ok);
        } else if (size == 0) {
            TRY(receive(self, POLLIN, err));
        } else {
            TRY(size == -1 ? await_outcome(self, err) : fail_link(self, err));
            self->has_ended = true;
        }
    }
    return true;
}

// A failure to send most often has its cause in what the server has said.
static bool put(PostgresqlLink *self, Text data, Error *err) {
    if (flush(self, pq.putCopyData(self->connection, data.data, (int)data.size), err))
        return true;
    Error said;
    if (pq.status(self->connection) == CONNECTION_OK && !pq.isBusy(self->connection) &&
        !await_outcome(self, &said))
        *err = said;
    return false;
}

bool postgresql_send(Link *link, const Load *load, Text rows, Error *err) {
    PostgresqlLink *self = (PostgresqlLink *)link;
    if (rows.size > INT32_MAX)
        return database_fail(link->database, err, "a row is too large");
    if (!self->is_loading) {
        TRY(begin_copy(self, "COPY @ FROM STDIN (FORMAT binary)", load->target, err) &&
            put(self, (Text){copy_header, sizeof copy_header}, err));
        self->is_loading = true;
    }
    return put(self, rows, err);
}

bool postgresql_end_load(Link *link, Error *err) {
    PostgresqlLink *self = (PostgresqlLink *)link;
    self->is_loading = false;
    return put(self, (Text){copy_trailer, sizeof copy_trailer}, err) &&
           flush(self, pq.putCopyEnd(self->connection, NULL), err) && await_outcome(self, err);
}
