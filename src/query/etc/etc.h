// query/etc/etc.h: what Stretto takes from an etc/ folder that is laid out as Trino's.
#pragma once
#include "query/access/policy.h"
#include "query/etc/server.h"
#include "query/queues/group_rules.h"

typedef enum EtcUse { ETC_FOR_EMBEDDED, ETC_FOR_SERVER, ETC_FOR_WORKER } EtcUse;

typedef struct Config {
    bool is_worker;             // also for a server with coordinator=false
    size_t heap_bytes;          // Java's -Xmx, or zero
    const char *catalog_folder; // the registry's; NULL without a folder
    uint32_t max_splits_per_node;
    int64_t client_timeout_ns;
    const char *spill_directory; // or NULL
    size_t max_spill_bytes;      // zero for no limit
    NameList allowed_locations;
    Properties session_defaults;
    const GroupRules *group_rules; // or NULL
    Policy policy;
    enum { CATALOGS_UNSAID, CATALOGS_STATIC, CATALOGS_DYNAMIC } catalog_management;
    ServerSettings server;
} Config;

// Without a `directory`, gives the defaults. What has no effect is
// reported on standard error, but a security setting that would have none fails. A worker has no resource
// groups.
MUST_USE bool etc_read(Arena *arena, const char *directory, EtcUse use, Config *out, Error *err);
