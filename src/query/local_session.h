// query/local_session.h: the session that the command and the library start with.
#pragma once
#include "protocol/statement.h"

// With a lake and no catalog, that is the lake; in the lake, the schema is `default` unless one is given.
void local_session_choose_schema(ClientSession *session, bool has_lake);
// A copy in `arena` that keeps all session state itself. Unless `given` has its own, it has the login name,
// the machine's time zone and the source "stretto".
ClientSession local_session(Arena *arena, const ClientSession *given);
