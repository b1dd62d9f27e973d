// cli/shell/lookups.h: the shell's own queries, for names to complete. They run outside the user's
// transaction, get a few seconds, and give nothing if they fail. Their answers are remembered.
#pragma once
#include "base/hash.h"
#include "cli/connection.h"

typedef struct Lookups {
    Connection *connection;
    Map recent, lasting;
} Lookups;

typedef enum LookupKind {
    LOOKUP_VALUES,  // of the first column
    LOOKUP_LASTING, // the same, and never forgotten
    LOOKUP_COLUMNS, // their names
} LookupKind;

Lookups lookups_create(Arena *arena, Connection *connection);
NameList lookups_ask(Lookups *lookups, const char *sql, LookupKind kind);
// After a statement, which may have changed the answers.
void lookups_forget(Lookups *lookups);
// Fails if the server cannot be reached or refuses the user.
MUST_USE bool lookups_probe(Lookups *lookups, Error *err);
