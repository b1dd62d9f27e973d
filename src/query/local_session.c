// query/local_session.c: a session's defaults, from the machine.
#include "query/local_session.h"

#include "type/zone.h"

#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

void local_session_choose_schema(ClientSession *session, bool has_lake) {
    if (has_lake && !session->catalog)
        session->catalog = "lake";
    if (session->catalog && !session->schema && strcasecmp(session->catalog, "lake") == 0)
        session->schema = "default";
}

static const char *login_name(Arena *arena) {
    enum { ENTRY_BYTES = 4096 };
    const char *name = getenv("USER");
    if (name && *name)
        return name;
    struct passwd entry, *found = NULL;
    getpwuid_r(geteuid(), &entry, arena_alloc(arena, ENTRY_BYTES), ENTRY_BYTES, &found);
    return found ? entry.pw_name : "stretto";
}

ClientSession local_session(Arena *arena, const ClientSession *given) {
    ClientSession session = *given;
    TextBuffer zone = {.arena = arena};
    zone_format(&zone, zone_of_system());
    session.user = session.user ? session.user : login_name(arena);
    session.time_zone = session.time_zone ? session.time_zone : zone.data;
    session.source = session.source ? session.source : "stretto";
    session.capabilities = KEEPS_TRANSACTION | KEEPS_PATH | KEEPS_USER;
    return client_session_copy(arena, &session);
}
