// spi/session.h: who runs a statement, with which settings, over which catalogs.
#pragma once
#include "function/function.h"
#include "spi/connector.h"

typedef enum JoinDistribution {
    JOIN_DISTRIBUTION_AUTOMATIC,
    JOIN_DISTRIBUTION_BROADCAST,
    JOIN_DISTRIBUTION_PARTITIONED
} JoinDistribution;
typedef enum JoinReordering { JOIN_REORDERING_AUTOMATIC, JOIN_REORDERING_NONE } JoinReordering;

enum { DEFAULT_RECURSION_DEPTH = 1000000 };

// The session properties that the planner and the executor read. Zero is each one's default.
typedef struct Settings {
    JoinReordering join_reordering;     // join_reordering_strategy
    JoinDistribution join_distribution; // join_distribution_type
    bool force_exchanges;               // force_exchanges: spread even small tables and VALUES over the nodes
    bool no_join_filters;               // enable_dynamic_filtering
    bool no_pushdown;                   // allow_pushdown_into_connectors
    bool no_data_cache;                 // data_cache_enabled
    bool no_spill;                      // spill_enabled
    size_t
        spill_threshold_bytes;   // spill_threshold: spill at this size in a driver, even with memory to spare
    size_t max_spill_bytes;      // query_max_spill
    int64_t max_recursion_depth; // max_recursion_depth
    const char *disabled_optimizers; // disabled_optimizers: names of rules and passes, with commas; or NULL
} Settings;

// The catalogs as one statement sees them.
typedef struct Metadata {
    // The same name gives the same snapshot throughout the statement. `*out` is NULL if the table is missing.
    bool (*find_table)(struct Metadata *metadata, TableName name, Table **out, Error *err);
    Table *(*find_version)(struct Metadata *metadata, Table *current, const TableVersion *version,
                           Error *err);
    bool (*has_catalog)(struct Metadata *metadata, const char *catalog);
    bool (*has_schema)(struct Metadata *metadata, const char *catalog, const char *schema, bool *found,
                       Error *err);
    // The schema's tables; if it is NULL, the catalog's schemas; if that is too, the catalogs. None on
    // failure.
    NameList (*list_names)(struct Metadata *metadata, const char *catalog, const char *schema);
    Table *(*open_files)(struct Metadata *metadata, const FilesRequest *request, Error *err);
    // `*out` is NULL if there is no such catalog, or it takes no queries.
    bool (*open_query)(struct Metadata *metadata, const char *catalog, Text query, Table **out, Error *err);
    // What a node that knows the cluster's secret makes the catalog from. Empty for one that is built in.
    bool (*define_catalog)(struct Metadata *metadata, const char *catalog, Text *out, Error *err);
} Metadata;

typedef struct Session {
    Environment environment;
    Settings settings;
    Metadata *metadata;
    // The analyzer's:
    const char *path;                // as SET PATH left it, or ""
    const struct ViewUse *view;      // whose query is being analysed; or NULL
    struct Description *description; // what DESCRIBE collects of a prepared statement; or NULL
    struct Guard *guard;             // applies the access rules; NULL if there are none
} Session;

// For a Scan.
static inline uint64_t session_query_tag(const Session *session) {
    return session->settings.no_data_cache ? 0 : (uint64_t)session->environment.start_us;
}
