// query/access/policy.h: a process's access control: its rules, its users' groups, and its read-only
// catalogs.
#pragma once
#include "query/etc/config_file.h"
#include "spi/access.h"

// Zero has none of these. It is set up before any query, and then safe on any thread.
typedef struct Policy {
    const struct NamedControl *named_control; // `default`, `allow-all` or `read-only`
    struct WatchedFile *rules_file, *groups_file;
    NameList paths; // of those files
} Policy;

// access-control.properties and group-provider.properties, of the etc/ folder `directory`.
MUST_USE bool policy_read_access_control(Policy *policy, const ConfigFile *file, const char *directory);
MUST_USE bool policy_read_group_provider(Policy *policy, const ConfigFile *file, const char *directory);
// Removes hive.security or iceberg.security from a catalog's properties.
MUST_USE bool policy_take_catalog_security(Properties *properties, Arena *arena, bool *is_read_only,
                                           Error *err);

// It lasts as long as `arena`. NULL if there is neither a policy nor authentication.
const Access *policy_access(const Policy *policy, NameList read_only_catalogs, const char *user,
                            bool is_authenticated, Arena *arena);
// ACTION_VIEW_QUERY or ACTION_KILL_QUERY, which are always allowed on one's own.
bool access_allows_on_query(const Access *access, AccessAction action, const ClientSession *owner);
