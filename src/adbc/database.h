// adbc/database.h: an ADBC database, which is one engine.
// It lasts until it has been released and so have its connections, and nothing in it changes once it is open.
#pragma once
#include "adbc/errors.h"
#include "query/engine.h"

typedef struct Database {
    Arena *arena;
    atomic_uint references;
    Properties given; // its own options, as they were set
    EngineOptions options;
    ClientSession session; // with which each connection starts
    TextBuffer notes;      // on the settings in `etc` that have no effect
    Engine *engine;        // NULL until it is open
} Database;

void adbc_database_unreference(Database *database);
void adbc_database_fill(
    struct AdbcDriver *driver); // with its calls, but for the options of other types than string
