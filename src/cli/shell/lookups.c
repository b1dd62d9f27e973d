// cli/shell/lookups.c: running a query for its names.
#include "cli/shell/lookups.h"

#include "base/cpu.h"
#include "cli/signals.h"
#include "vector/flat.h"

enum { PATIENCE_SECONDS = 5, MOST_NAMES = 50000 };

typedef struct Collector {
    Receiver receiver;
    LookupKind kind;
    Arena *arena;
    NameList names;
    int64_t until_ns;
    bool has_given_up;
} Collector;

static bool watch(Receiver *receiver, UNUSED const Progress *progress, Error *err) {
    Collector *collector = CONTAINER_OF(receiver, Collector, receiver);
    collector->has_given_up =
        collector->names.count >= MOST_NAMES || clock_monotonic_ns() > collector->until_ns;
    return !collector->has_given_up ||
           fail_with(err, ERR_USER_CANCELED, "The shell has stopped waiting for names");
}

static bool take(Receiver *receiver, ResultColumns columns, const Page *page, Error *err) {
    Collector *collector = CONTAINER_OF(receiver, Collector, receiver);
    Arena *arena = collector->arena;
    if (collector->kind == LOOKUP_COLUMNS) {
        collector->names.count = 0;
        FOR_EACH (column, columns)
            LIST_PUSH(arena, &collector->names, text_to_string(arena, text_of(column.name)));
        return true;
    }
    for (uint32_t row = 0; row < page->row_count && columns.items[0].type->kind == TYPE_VARCHAR; row++) {
        Value value;
        if (!flat_load(page->columns[0], row, &value)->is_null)
            LIST_PUSH(arena, &collector->names, text_to_string(arena, value.text));
    }
    return watch(receiver, NULL, err);
}

// Fails only for a fault that is not the statement's.
static bool collect(Connection *connection, const char *sql, LookupKind kind, Arena *arena, NameList *out,
                    Error *err) {
    Collector collector = {
        {take, watch}, kind, arena, .until_ns = clock_monotonic_ns() + PATIENCE_SECONDS * NANOS_PER_SECOND};
    Arena *scratch = arena_create(NULL);
    ClientSession *session = &connection->state.session;
    const char *transaction = session->transaction;
    Outcome outcome;
    session->transaction = NULL;
    bool ok = connection->run(connection, text_of(sql), &collector.receiver, scratch, &outcome) ||
              outcome.failure.name || collector.has_given_up ||
              fail_with(err, ERR_GENERIC_USER_ERROR, "%s", outcome.failure.message);
    session->transaction = transaction;
    arena_destroy(scratch);
    *out = collector.names;
    return ok;
}

Lookups lookups_create(Arena *arena, Connection *connection) {
    return (Lookups){connection, {.arena = arena_child(arena)}, {.arena = arena}};
}

NameList lookups_ask(Lookups *lookups, const char *sql, LookupKind kind) {
    uint64_t key = hash_text(text_of(sql));
    NameList *names = map_get(&lookups->lasting, key);
    if (names || (names = map_get(&lookups->recent, key)))
        return *names;
    Map *map = kind == LOOKUP_LASTING ? &lookups->lasting : &lookups->recent;
    names = ARENA_NEW(map->arena, NameList);
    if (!is_interrupted && collect(lookups->connection, sql, kind, map->arena, names, &(Error){0}) &&
        !is_interrupted)
        map_put(names->count ? map : &lookups->recent, key, names);
    return *names;
}

void lookups_forget(Lookups *lookups) {
    arena_reset(lookups->recent.arena);
    lookups->recent = (Map){.arena = lookups->recent.arena};
}

bool lookups_probe(Lookups *lookups, Error *err) {
    return collect(lookups->connection, "SELECT 1", LOOKUP_COLUMNS, lookups->recent.arena, &(NameList){0},
                   err);
}
