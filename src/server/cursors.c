// server/cursors.c: paging through a query. Rows are encoded only while a GET asks for them, so a slow
// client pauses its query. Each page has a token; the latest can be fetched again.
#include "server/cursors.h"

#include "base/cpu.h"
#include "base/random.h"
#include "protocol/json.h"
#include "protocol/results.h"
#include "query/query.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>

enum {
    PAGE_BYTES = 1 << 20,
    LONGEST_WAIT_NS = 1000000000,
    SWEEP_INTERVAL_NS = 250000000,
    SLUG_BYTES = 16,
    // Python's HTTP client reads no longer header line, and a request and its response must fit 256 KB
    // together.
    PREPARED_HEADER_BYTES = 60 << 10,
    // What the cursors of queries that are done may hold, with their last pages:
    CLOSED_BYTES = 2 << 20, // the client has seen the end, and may only repeat a request
    ENDED_BYTES = 64 << 20, // it has not yet
};

typedef struct Cursor {
    Arena *arena;
    struct Cursor *older;
    Query *query;
    const char *id;
    const char *principal; // who alone may use it; NULL without authentication
    Dialect dialect;
    HttpSignal signal;
    uint64_t token;                                                 // of the next page
    char slug[2 * SLUG_BYTES + 1], latest_slug[2 * SLUG_BYTES + 1]; // the secrets in the two pages' URIs
    JsonRows rows; // of the next page, in its own arena; or zero
    HttpResponse *latest;
    size_t latest_bytes, sql_bytes;
    int64_t touched_ns;
    bool ended;  // the last page has been made
    bool closed; // likewise, or the client has cancelled
} Cursor;

static void raise_signal(void *signal) { http_signal_raise(signal); }

static void drop_rows(Cursor *cursor) {
    arena_destroy(cursor->rows.arena);
    cursor->rows = (JsonRows){0};
}

static void drop_latest(Cursor *cursor) {
    http_response_release(cursor->latest);
    cursor->latest = NULL;
    cursor->latest_bytes = 0;
}

static void destroy_cursor(Cursor *cursor) {
    query_release(cursor->query);
    http_signal_close(&cursor->signal);
    drop_rows(cursor);
    drop_latest(cursor);
    arena_destroy(cursor->arena);
}

static void begin_page(Cursor *cursor) {
    if (cursor->rows.arena)
        return;
    Arena *arena = arena_create(arena_budget(cursor->arena));
    cursor->rows = (JsonRows){
        .arena = arena, .block = arena_block(arena), .round_to_millis = !cursor->dialect.parametric_datetime};
}

// It costs the loop a millisecond a page, and nearly every client accepts it. So only one that ranks it above
// plain text gets it: another cluster, say.
static bool wants_compression(const HttpRequest *request) {
    const char *accepted = http_header(request->headers, "Accept-Encoding");
    return accepted && strstr(accepted, "zstd") && strstr(accepted, "identity;q=0");
}

// A frame for each piece. They stay as they are if that fails.
static bool compress_pieces(Arena *arena, Text pieces[RESULTS_PIECES]) {
    Text frames[RESULTS_PIECES];
    for (int i = 0; i < RESULTS_PIECES; i++) {
        size_t room = ZSTD_compressBound(pieces[i].size);
        char *frame = arena_try_alloc(arena, room, &(Error){0});
        TRY(frame);
        frames[i] = (Text){frame, ZSTD_compress(frame, room, pieces[i].data, pieces[i].size, 1)};
        TRY(!ZSTD_isError(frames[i].size));
    }
    return memcpy(pieces, frames, sizeof frames);
}

// Turns the rows so far into the latest page, and moves on to the next token.
static void send_page(Cursor *cursor, HttpRequest *request, const QueryStatus *status, bool last) {
    if (status->error)
        drop_rows(cursor);
    begin_page(cursor);
    Arena *arena = cursor->rows.arena;
    memcpy(cursor->latest_slug, cursor->slug, sizeof cursor->slug);
    random_hex(cursor->slug, sizeof cursor->slug);
    cursor->token++;
    ResultsPage page = {.status = status,
                        .dialect = cursor->dialect,
                        .origin = request->origin,
                        .next_uri =
                            last ? NULL
                                 : string_format(arena, "%s" CURSOR_PATH "%s/%s/%" PRIu64, request->origin,
                                                 cursor->id, cursor->slug, cursor->token),
                        .rows = json_rows_text(&cursor->rows)};
    Text pieces[RESULTS_PIECES];
    results_format(arena, &page, pieces);
    HttpHeaders headers = headers_of_change(request->arena, cursor->dialect, &status->change);
    if (page.rows.size && wants_compression(request) && compress_pieces(arena, pieces))
        LIST_PUSH(request->arena, &headers, (HttpHeader){"Content-Encoding", "zstd"});
    drop_latest(cursor);
    cursor->latest_bytes = arena_size_bytes(arena) + cursor->rows.block->size_bytes;
    cursor->latest = http_response_create(arena, "application/json", pieces, RESULTS_PIECES);
    cursor->rows = (JsonRows){0};
    FOR_EACH (header, headers)
        http_response_add_header(cursor->latest, header.name, header.value);
    cursor->ended = last;
    cursor->closed |= last;
    http_respond(request, 200, cursor->latest);
}

static bool refuse(HttpRequest *request, uint32_t status, const char *reason) {
    HttpHeader challenge = {"WWW-Authenticate", "Basic realm=\"Stretto\""};
    http_respond_text(request, status, reason, (HttpHeaders){&challenge, status == 401, 0});
    return false;
}

// False once it has refused the request.
static bool read_session(const Cursors *cursors, HttpRequest *request, ClientSession *session,
                         Dialect *dialect) {
    const ClientSession *defaults = &cursors->options->defaults;
    const char *user = "", *password;
    Error err;
    if (!headers_read_session(request->arena, request->headers, session, dialect, &err))
        return refuse(request, 400, err.message);
    http_basic_credentials(request, &user, &password);
    session->principal = request->principal;
    if (!session->user)
        session->user = request->principal ? request->principal : *user ? user : defaults->user;
    if (!session->user)
        return refuse(
            request, dialect->presto ? 400 : 401,
            "The X-Trino-User or X-Presto-User header, or Basic authentication, must name the user");
    session->max_prepared_bytes = PREPARED_HEADER_BYTES;
    if (!session->catalog) {
        session->catalog = defaults->catalog;
        session->schema = session->schema ? session->schema : defaults->schema;
    }
    return session->catalog || !session->schema || refuse(request, 400, "Schema is set but catalog is not");
}

static void sweep(LoopJob *job);

void cursors_post(Cursors *cursors, HttpRequest *request) {
    ClientSession session;
    Dialect dialect;
    if (request->body.size == 0) {
        refuse(request, 400, "SQL statement is empty");
        return;
    }
    if (!read_session(cursors, request, &session, &dialect))
        return;
    Arena *arena = arena_create(engine_budget(cursors->engine));
    Cursor *cursor = ARENA_NEW(arena, Cursor);
    *cursor =
        (Cursor){.arena = arena,
                 .older = cursors->newest,
                 .principal = session.principal ? text_to_string(arena, text_of(session.principal)) : NULL,
                 .dialect = dialect,
                 .signal = {.server = cursors->http, .raised = true},
                 .touched_ns = request->arrival_ns};
    cursors->sweep.run = sweep;
    if (!cursors->newest)
        loop_post_at(cursors->loop, &cursors->sweep, request->arrival_ns + SWEEP_INTERVAL_NS);
    cursors->newest = cursor;
    cursor->query = query_submit(cursors->engine, &session, request->body,
                                 (QueryListener){raise_signal, &cursor->signal});
    QueryStatus status = query_status(cursor->query);
    cursor->id = status.id;
    cursor->sql_bytes = status.sql.size;
    // Some clients lose whatever else the first reply holds.
    send_page(cursor, request, &(QueryStatus){.id = status.id, .state = QUERY_QUEUED}, false);
    drop_latest(cursor);
}

typedef enum Place { PLACE_UNKNOWN, PLACE_GONE, PLACE_LATEST, PLACE_NEXT } Place;

static bool same_secret(const char *a, const char *b) {
    int difference = 0;
    for (size_t i = 0; i < 2 * SLUG_BYTES; i++)
        difference |= a[i] ^ b[i];
    return difference == 0;
}

static bool is_for(const Cursor *cursor, const char *principal) {
    return cursor->principal && principal ? strcmp(cursor->principal, principal) == 0
                                          : cursor->principal == principal;
}

// `place` is "ID/SLUG/TOKEN".
static Place find_place(const Cursors *cursors, const HttpRequest *request, const char *place, Cursor **out) {
    char id[32], slug[2 * SLUG_BYTES + 1] = "", digits[19];
    int end = 0;
    if (sscanf(place, "%31[^/]/%32[^/]/%18[0-9]%n", id, slug, digits, &end) != 3 || place[end])
        return PLACE_UNKNOWN;
    uint64_t token = strtoull(digits, NULL, 10);
    Cursor *cursor = cursors->newest;
    while (cursor && strcmp(cursor->id, id) != 0)
        cursor = cursor->older;
    *out = cursor;
    if (!cursor || token == 0 || !is_for(cursor, request->principal))
        return PLACE_UNKNOWN;
    if (token == cursor->token && !cursor->ended && same_secret(slug, cursor->slug))
        return PLACE_NEXT;
    if (token + 1 == cursor->token && same_secret(slug, cursor->latest_slug))
        return cursor->latest ? PLACE_LATEST : PLACE_GONE;
    return token + 1 < cursor->token ? PLACE_GONE : PLACE_UNKNOWN;
}

static bool append_rows(void *rows, const Page *page, uint32_t *row, Error *err) {
    return json_rows_append(rows, page, row, PAGE_BYTES, err);
}

static void next_page(Cursor *cursor, HttpRequest *request) {
    int64_t deadline_ns = request->arrival_ns + LONGEST_WAIT_NS;
    begin_page(cursor);
    atomic_store(&cursor->signal.raised, false);
    QueryRead read = query_read(cursor->query, append_rows, &cursor->rows);
    if (read == READ_AGAIN)
        drop_rows(cursor);
    if ((read == READ_WAIT || read == READ_AGAIN) && clock_monotonic_ns() < deadline_ns) {
        http_suspend(request, &cursor->signal, deadline_ns);
        return;
    }
    QueryStatus status = query_status(cursor->query);
    // A query that has ended since it was read must be read again: its outcome belongs on the last page.
    if (read != READ_END && query_state_is_done(status.state))
        read = query_read(cursor->query, append_rows, &cursor->rows);
    if (cursor->rows.arena && json_rows_text(&cursor->rows).size)
        query_mark_delivered(cursor->query);
    status.stages = query_stages(cursor->query, request->arena);
    send_page(cursor, request, &status, read == READ_END);
}

void cursors_get(Cursors *cursors, HttpRequest *request, const char *place) {
    Cursor *cursor;
    switch (find_place(cursors, request, place, &cursor)) {
    case PLACE_UNKNOWN: refuse(request, 404, "Query not found"); return;
    case PLACE_GONE: refuse(request, 410, "This page of the result is gone"); return;
    case PLACE_LATEST: http_respond(request, 200, cursor->latest); break;
    case PLACE_NEXT: next_page(cursor, request); break;
    }
    cursor->touched_ns = clock_monotonic_ns();
    if (cursor->closed && cursor->latest_bytes > PAGE_BYTES)
        loop_post(cursors->loop, &cursors->sweep);
}

void cursors_delete(Cursors *cursors, HttpRequest *request, const char *place) {
    Cursor *cursor;
    Place found = find_place(cursors, request, place, &cursor);
    if (found == PLACE_UNKNOWN || (found == PLACE_GONE && !cursor->closed)) {
        refuse(request, 404, "Query not found");
        return;
    }
    query_cancel(cursor->query, &query_canceled);
    cursor->closed = true;
    http_respond_text(request, 204, "", (HttpHeaders){0});
}

// Its cursor stays for another period, so that a client that does return learns what happened.
static void abandon(Cursor *cursor, int64_t now_ns) {
    static const Error reason = {.code = ERR_ABANDONED_QUERY,
                                 .message = "Query was abandoned: its client stopped asking for results"};
    query_cancel(cursor->query, &reason);
    drop_rows(cursor);
    drop_latest(cursor);
    cursor->touched_ns = now_ns;
}

static void sweep(LoopJob *job) {
    enum { OVERHEAD_BYTES = 4096 }; // of a cursor and its query
    Cursors *cursors = CONTAINER_OF(job, Cursors, sweep);
    int64_t now_ns = clock_monotonic_ns();
    size_t closed_bytes = 0, ended_bytes = 0;
    for (Cursor **link = &cursors->newest, *cursor; (cursor = *link);) {
        bool done = cursor->closed || query_state_is_done(query_status(cursor->query).state);
        bool expired = now_ns - cursor->touched_ns > cursors->options->client_timeout_ns + LONGEST_WAIT_NS;
        bool crowded = cursor->closed ? closed_bytes > CLOSED_BYTES : ended_bytes > ENDED_BYTES;
        if (done && (expired || crowded)) {
            *link = cursor->older;
            destroy_cursor(cursor);
            continue;
        }
        if (done)
            *(cursor->closed ? &closed_bytes : &ended_bytes) +=
                cursor->latest_bytes + cursor->sql_bytes + OVERHEAD_BYTES;
        else if (expired)
            abandon(cursor, now_ns);
        link = &cursor->older;
    }
    if (cursors->newest)
        loop_post_at(cursors->loop, job, now_ns + SWEEP_INTERVAL_NS);
    else
        memory_trim(); // the last pages have outlived the engine's own trim
}

bool cursors_are_awaited(const Cursors *cursors) {
    int64_t now_ns = clock_monotonic_ns();
    for (const Cursor *cursor = cursors->newest; cursor; cursor = cursor->older) {
        // A failed query has no rows to lose, so its client is awaited only while it polls.
        if (!cursor->closed && (now_ns - cursor->touched_ns < 2 * (int64_t)LONGEST_WAIT_NS ||
                                query_status(cursor->query).state != QUERY_FAILED))
            return true;
    }
    return false;
}

void cursors_close(Cursors *cursors) {
    loop_cancel(cursors->loop, &cursors->sweep);
    for (Cursor *cursor; (cursor = cursors->newest);) {
        cursors->newest = cursor->older;
        destroy_cursor(cursor);
    }
}
