// protocol/statement.c: keeping a client's session.
#include "protocol/statement.h"

#include <math.h>

static const char *copy(Arena *arena, const char *string) {
    return string ? text_to_string(arena, text_of(string)) : NULL;
}

static Property copy_property(Arena *arena, Property property) {
    return (Property){copy(arena, property.name), copy(arena, property.value)};
}

static Properties copy_properties(Arena *arena, Properties properties) {
    Properties copies = {0};
    FOR_EACH (property, properties)
        LIST_PUSH(arena, &copies, copy_property(arena, property));
    return copies;
}

const char *properties_get(Properties properties, const char *name) {
    const char *value = NULL;
    FOR_EACH (property, properties)
        if (strcmp(property.name, name) == 0)
            value = property.value;
    return value;
}

ClientSession client_session_copy(Arena *arena, const ClientSession *session) {
    ClientSession kept = *session;
    const char **const strings[] = {&kept.user,        &kept.source,        &kept.catalog,
                                    &kept.schema,      &kept.path,          &kept.time_zone,
                                    &kept.transaction, &kept.original_user, &kept.principal};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        *strings[i] = copy(arena, *strings[i]);
    kept.properties = copy_properties(arena, session->properties);
    kept.prepared = copy_properties(arena, session->prepared);
    kept.tags = (NameList){0};
    FOR_EACH (tag, session->tags)
        LIST_PUSH(arena, &kept.tags, copy(arena, tag));
    return kept;
}

SessionChange session_change_copy(Arena *arena, const SessionChange *change) {
    SessionChange kept = *change;
    const char **const strings[] = {&kept.catalog, &kept.schema, &kept.path,
                                    &kept.role,    &kept.user,   &kept.transaction};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        *strings[i] = copy(arena, *strings[i]);
    kept.property = copy_property(arena, change->property);
    kept.prepared = copy_property(arena, change->prepared);
    return kept;
}

static void change_property(Arena *arena, Properties *properties, Property change) {
    if (!change.name)
        return;
    uint32_t kept = 0;
    FOR_EACH (property, *properties)
        if (strcmp(property.name, change.name) != 0)
            properties->items[kept++] = property;
    properties->count = kept;
    if (change.value)
        LIST_PUSH(arena, properties, change);
}

void client_session_apply(Arena *arena, ClientSession *session, const SessionChange *change) {
    SessionChange kept = session_change_copy(arena, change);
    session->catalog = kept.catalog ? kept.catalog : session->catalog;
    session->schema = kept.schema ? kept.schema : session->schema;
    session->path = kept.path ? kept.path : session->path;
    if (kept.transaction || kept.ends_transaction)
        session->transaction = kept.transaction;
    if (kept.user || kept.resets_user) {
        session->original_user = session->original_user ? session->original_user : session->user;
        session->user = kept.user ? kept.user : session->original_user;
    }
    change_property(arena, &session->properties, kept.property);
    change_property(arena, &session->prepared, kept.prepared);
}

// The splits alone would promise too much, since they are listed as they are needed.
double query_fraction(const QueryStats *stats) {
    double of_splits = (double)stats->completed_splits / MAX(stats->total_splits, 1);
    return isnormal(stats->table_rows) ? fmin(of_splits, (double)stats->processed_rows / stats->table_rows)
                                       : of_splits;
}

const char *query_state_name(QueryState state) {
    static const char *const names[] = {"QUEUED", "PLANNING", "RUNNING", "FINISHING", "FINISHED", "FAILED"};
    return names[state];
}
