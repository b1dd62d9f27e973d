// connector/database/settings.h: the properties that Trino's JDBC connectors share, and their URLs.
#pragma once
#include "connector/kinds.h"

typedef enum Rounding {
    ROUND_UNNECESSARY,
    ROUND_UP,
    ROUND_DOWN,
    ROUND_CEILING,
    ROUND_FLOOR,
    ROUND_HALF_UP,
    ROUND_HALF_DOWN,
    ROUND_HALF_EVEN,
} Rounding;

// SCHEME://HOST[:PORT][,HOST...]/PATH?NAME=VALUE&..., perhaps after "jdbc:". Its parts are decoded.
typedef struct DatabaseUrl {
    const char *scheme, *path;
    NameList hosts, ports; // a port may be ""
    Properties parameters; // but for `user` and `password`
} DatabaseUrl;

typedef struct DatabaseSettings {
    DatabaseUrl url;
    const char *address;         // its hosts and ports, for messages
    const char *user, *password; // may be NULL
    int64_t connect_timeout_ns;
    int32_t parallel_reads;
    bool refuses_like_names; // two that differ only in letter case, even if one is in lower case
    bool has_statistics, allows_partial_inserts;
    bool pushes_aggregations, pushes_joins, pushes_all_joins, pushes_tops, pushes_expressions,
        pushes_join_filters;
    bool hides_foreign_types, hides_wide_decimals;
    NameList varchar_types;
    int32_t decimal_scale;
    Rounding rounding;
} DatabaseSettings;

extern const char *const database_properties[];

MUST_USE bool database_settings_read(const CatalogSetup *setup, DatabaseSettings *out, Error *err);
// For a parameter of the URL that the kind does not know: one that may be about security is an error.
MUST_USE bool database_pass_over(const CatalogSetup *setup, const char *parameter, Error *err);
// A file that a setting names: one that a statement gives to a server is an error.
MUST_USE bool database_check_path(const CatalogSetup *setup, const char *name, Error *err);
