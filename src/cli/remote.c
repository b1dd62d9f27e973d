// cli/remote.c: running statements on a server, and making pages of its rows.
#include "base/cancel.h"
#include "base/cpu.h"
#include "cli/connection.h"
#include "cli/secrets.h"
#include "cli/signals.h"
#include "net/tls.h"
#include "query/etc/config_file.h"
#include "query/local_session.h"
#include "type/spelling.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct Remote {
    Connection connection;
    ClientTarget target;
} Remote;

typedef struct Reading {
    ClientStatement statement;
    Receiver *receiver;
    Arena *page_arena;
    ResultColumns columns;
    bool is_refused; // by the receiver
    bool is_unconfirmed;
} Reading;

// Rows are only to be shown, so what arrives as text stays text. That holds for types and time zones that
// only the server knows, too.
static const Type *shown_type(UNUSED const TypeDialect *dialect, Arena *arena, const char *words,
                              const int64_t *parameters, uint32_t count) {
    const Type *type = type_from_name(arena, words, parameters, count, &(Error){0});
    if (type && (type->kind == TYPE_VARBINARY || type->kind > TYPE_ROW))
        return &type_varbinary;
    return type && (type->kind == TYPE_BOOLEAN || type_is_numeric(type)) ? type : &type_varchar;
}

// A map's nested keys arrive as their text.
static const Type *with_flat_keys(Arena *arena, const Type *type) {
    TypeList types = {0};
    NameList names = {0};
    FOR_EACH (field, type->fields) {
        bool is_text = type->kind == TYPE_MAP && field_at == 0 && type_is_nested(field.type);
        LIST_PUSH(arena, &types, is_text ? &type_varchar : with_flat_keys(arena, field.type));
        LIST_PUSH(arena, &names, field.name);
    }
    return type_is_nested(type) ? type_compound(arena, type->kind, types, names.items) : type;
}

static ResultColumns shown_columns(const ClientStatement *statement) {
    static const TypeDialect dialect = {"row", '(', ')', '"', 0, shown_type};
    Arena *arena = statement->arena;
    ResultColumns columns = {0};
    FOR_EACH (column, statement->columns) {
        const Type *type = type_of_dialect(arena, &dialect, column.type);
        type = !type                        ? &type_varchar
               : type->kind == TYPE_QDIGEST ? &type_varbinary
                                            : with_flat_keys(arena, type);
        LIST_PUSH(arena, &columns, (ResultColumn){column.name, type});
    }
    return columns;
}

// An update has a column for its count or, in Presto, for its success. EXPLAIN ANALYZE of one has its plan.
static bool has_result(const ClientStatement *statement) {
    static const char *const of_updates[] = {"rows", "result", NULL};
    return statement->columns.count &&
           !(statement->update_type && names_have(of_updates, statement->columns.items[0].name));
}

static bool read_page(Reading *reading, Page **out, Error *err) {
    arena_reset(reading->page_arena);
    Page *page = *out = page_new(reading->page_arena, reading->columns.count, 0);
    FOR_EACH (column, reading->columns)
        page->columns[column_at] =
            vector_new(reading->page_arena, column.type, column.type->layout, PAGE_ROWS);
    return client_read_rows(&reading->statement, false, page, reading->page_arena, err);
}

static bool take_rows(Reading *reading, Error *err) {
    if (!reading->columns.count)
        reading->columns = shown_columns(&reading->statement);
    do {
        Page *page;
        TRY(cancel_check(err) && read_page(reading, &page, err));
        reading->is_refused = !reading->receiver->take(reading->receiver, reading->columns, page, err);
        TRY(!reading->is_refused);
    } while (reading->statement.has_rows);
    return true;
}

static Progress progress_of(const ClientStatement *statement) {
    const ClientStats *stats = &statement->stats;
    return (Progress){.state = stats->state,
                      .fraction = stats->percentage / 100,
                      .rows = stats->processed_rows,
                      .bytes = stats->processed_bytes,
                      .cpu_ns = stats->cpu_ms * NANOS_PER_MILLI,
                      .peak_memory_bytes = stats->peak_memory_bytes,
                      .spilled_bytes = stats->spilled_bytes};
}

static bool follow(Reading *reading, Error *err) {
    ClientStatement *statement = &reading->statement;
    for (;;) {
        if (has_result(statement) && (statement->has_rows || !statement->next_uri))
            TRY(take_rows(reading, err));
        if (!statement->next_uri)
            return true;
        Progress progress = progress_of(statement);
        reading->is_refused = !reading->receiver->watch(reading->receiver, &progress, err);
        TRY(!reading->is_refused && client_advance(statement, err));
    }
}

// A write may be too far on to be cancelled. So unless rows have shown that this is none, the server is asked
// how it ended, until another interrupt.
static bool cancel(Reading *reading, Error *err) {
    ClientStatement *statement = &reading->statement;
    bool was_interrupted = atomic_exchange(&is_interrupted, false), ok = false;
    const char *uri = text_to_string(statement->arena, text_of(statement->next_uri));
    client_cancel(statement);
    if (was_interrupted && !reading->columns.count) {
        statement->next_uri = uri;
        for (ok = true; ok && statement->next_uri && !(statement->has_rows && has_result(statement));)
            ok = client_advance(statement, &(Error){0});
        if ((reading->is_unconfirmed = !ok && !statement->failure.name))
            fail_with(err, ERR_REMOTE_TASK_ERROR, "The server has not confirmed that the query was canceled");
    }
    if (was_interrupted)
        is_interrupted = true;
    return ok && !has_result(statement);
}

static Failure failure_of(const Reading *reading, const Error *err) {
    const ClientFailure *reported = &reading->statement.failure;
    if (reported->name)
        return (Failure){reported->name, reported->message, reported->position};
    return (Failure){.name = err->code == ERR_USER_CANCELED && !reading->is_refused ? error_name(err->code)
                                                                                    : NULL,
                     .message = text_to_string(reading->statement.arena, text_of(err->message))};
}

static bool check_text(const Remote *remote, Text sql, Arena *arena, Error *err) {
    if (memchr(sql.data, '\0', sql.size))
        return fail_with(err, ERR_GENERIC_USER_ERROR, "A statement for a server cannot hold a zero byte");
    return client_is_private(&remote->target) || !secrets_configure_catalog(arena, sql) ||
           fail_with(err, ERR_GENERIC_USER_ERROR,
                     "This statement would send a secret in clear: connect with https://, or name a variable "
                     "of the server, as in '${ENV:NAME}'");
}

static bool run(Connection *connection, Text sql, Receiver *receiver, Arena *arena, Outcome *out) {
    Remote *remote = CONTAINER_OF(connection, Remote, connection);
    Reading reading = {.statement = {.target = &remote->target, .arena = arena, .state = &connection->state},
                       .receiver = receiver,
                       .page_arena = arena_child(arena)};
    ClientStatement *statement = &reading.statement;
    Error err;
    const atomic_bool *watched = cancel_watch(&is_interrupted);
    bool ok = check_text(remote, sql, arena, &err) &&
              client_submit(statement, text_to_string(arena, sql), &err) && follow(&reading, &err);
    if (!ok && statement->next_uri)
        ok = cancel(&reading, &err);
    cancel_watch(watched);
    *out = (Outcome){.failure = ok ? (Failure){0} : failure_of(&reading, &err),
                     .is_unconfirmed = reading.is_unconfirmed,
                     .id = statement->id,
                     .progress = progress_of(statement),
                     .warnings = statement->warnings,
                     .update_type = has_result(statement) ? NULL : statement->update_type,
                     .update_count = statement->has_update_count ? (int64_t)statement->update_count : -1};
    return ok;
}

static bool load_trust_store(Arena *arena, const RemoteOptions *options, ClientTarget *target, Error *err) {
    ConfigFile file = {arena, options->trust_store, err};
    KeyStore store = {.password = options->trust_store_password};
    TlsTrust trust;
    Error cause;
    TRY(config_read_bytes(&file, &store.bytes) &&
        (tls_trust_store(arena, &store, &trust, &cause) || config_fail(&file, "%s", cause.message)));
    target->route.authorities = trust.authorities;
    return true;
}

static bool ask_password(Arena *arena, ClientTarget *target, Error *err) {
    const char *password = getenv("TRINO_PASSWORD");
    if (!password && !(password = getpass("Password: ")))
        return fail_with(err, ERR_GENERIC_USER_ERROR, "Cannot read the password");
    target->password = text_to_string(arena, text_of(password));
    return true;
}

Connection *remote_open(Arena *arena, const CommandOptions *options, Error *err) {
    Remote *remote = ARENA_NEW(arena, Remote);
    ClientSession session = local_session(arena, &options->session);
    remote->target = options->remote.target;
    remote->target.user = session.user;
    session.user = options->remote.session_user ? options->remote.session_user : session.user;
    TRY(!options->remote.trust_store || load_trust_store(arena, &options->remote, &remote->target, err));
    TRY(!options->remote.asks_password || ask_password(arena, &remote->target, err));
    remote->connection = (Connection){
        .arena = arena, .state = {.arena = arena, .session = session}, .url = remote->target.url, .run = run};
    return &remote->connection;
}
