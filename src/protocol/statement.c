// protocol/statement.c: keeping a client's session.
#include "protocol/statement.h"

static const char *copy(Arena *arena, const char *string) {
    return string ? text_to_string(arena, text_of(string)) : NULL;
}

static Property copy_property(Arena *arena, Property property) {
    return (Property){copy(arena, property.name), copy(arena, property.value)};
}

ClientSession client_session_copy(Arena *arena, const ClientSession *session) {
    ClientSession result = {.user = copy(arena, session->user),
                            .source = copy(arena, session->source),
                            .catalog = copy(arena, session->catalog),
                            .schema = copy(arena, session->schema),
                            .time_zone = copy(arena, session->time_zone),
                            .transaction = copy(arena, session->transaction)};
    FOR_EACH (property, session->properties)
        LIST_PUSH(arena, &result.properties, copy_property(arena, property));
    FOR_EACH (tag, session->tags)
        LIST_PUSH(arena, &result.tags, copy(arena, tag));
    return result;
}

SessionChange session_change_copy(Arena *arena, const SessionChange *change) {
    return (SessionChange){copy(arena, change->catalog), copy(arena, change->schema),
                           copy_property(arena, change->property)};
}

void client_session_apply(Arena *arena, ClientSession *session, const SessionChange *change) {
    SessionChange kept = session_change_copy(arena, change);
    session->catalog = kept.catalog ? kept.catalog : session->catalog;
    session->schema = kept.schema ? kept.schema : session->schema;
    if (!kept.property.name)
        return;
    Properties properties = {0};
    FOR_EACH (property, session->properties)
        if (strcmp(property.name, kept.property.name) != 0)
            LIST_PUSH(arena, &properties, property);
    if (kept.property.value)
        LIST_PUSH(arena, &properties, kept.property);
    session->properties = properties;
}

const char *query_state_name(QueryState state) {
    static const char *const names[] = {"QUEUED", "PLANNING", "RUNNING", "FINISHING", "FINISHED", "FAILED"};
    return names[state];
}
