// query/catalogs/mount.h: one catalog's connector, made from its properties, and counted references to it.
#pragma once
#include "protocol/statement.h"
#include "query/etc/config_file.h"

typedef struct Mount {
    Arena *arena; // holds it
    atomic_uint references;
    const char *name;
    Properties properties;
    Connector *connector;
    bool is_read_only;
    NameList idle; // its settings that have no effect
    // The registry's:
    const char *path; // of its file, or NULL
    uint64_t version;
    bool is_built_in;
    int64_t used_ns;
} Mount;

typedef struct MountOptions {
    Budget *budget;
    bool is_server;
    bool is_untrusted; // see CatalogSetup
} MountOptions;

// These copy what they are given, and give one reference.
MUST_USE Mount *mount_create(const char *name, Properties properties, MountOptions options, Error *err);
// One that fails whatever is asked of it.
Mount *mount_broken(const char *name, const char *fault);
// The connector is borrowed, and may be NULL.
Mount *mount_borrowed(const char *name, Connector *connector);

void mount_hold(Mount *mount, Arena *holder);
void mount_release(void *mount); // the last one waits for the connector's background work

// Its properties, for the nodes that know `secret`, and back.
MUST_USE bool mount_seal(const Mount *mount, const char *secret, Arena *arena, Text *out, Error *err);
MUST_USE bool mount_unseal(Text sealed, const char *secret, Arena *arena, Properties *out, Error *err);
