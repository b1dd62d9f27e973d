// query/catalogs/registry.h: the catalogs of a process, which can come and go while it runs. Any thread may
// call any of these. The folder etc/catalog is what lasts, and what coordinators share. A statement holds the
// catalogs that there were when it began, and one that is dropped lives until the last has let go. A worker
// has no folder: each task brings the definitions of its catalogs.
#pragma once
#include "protocol/statement.h"
#include "query/catalogs/catalog.h"

typedef struct Registry Registry;

typedef struct RegistryOptions {
    const char *folder; // NULL if there is none
    Budget *budget;
    bool is_server;
    Connector *files;
    bool has_lake; // `files` is also the catalog `lake`
} RegistryOptions;

// A fault in a file that is there at the start fails this, unless it is a connector that Stretto lacks.
// A fault in a file that comes later fails only its catalog.
MUST_USE Registry *registry_create(const RegistryOptions *options, Arena *arena, Error *err);
void registry_set_secret(Registry *registry, const char *secret); // before any task; it may be NULL

// As they are now, held until `arena` dies. The connector of `system` is left for the caller to make.
Catalogs *registry_catalogs(Registry *registry, Arena *arena);
// See ConnectorFinder. It never waits for the network.
MUST_USE Connector *registry_find(Registry *registry, const char *name, Text definition, Arena *arena,
                                  Error *err);

// Without a folder, the catalog lasts as long as the process.
MUST_USE bool registry_add(Registry *registry, const char *name, Properties properties, bool *was_taken,
                           Error *err);
MUST_USE bool registry_drop(Registry *registry, const char *name, bool *was_there, Error *err);
