// query/etc/server.h: what an etc/ folder says about a server's ports, TLS and log-ins. The files that it
// names are left for the server to read.
#pragma once
#include "query/etc/config_file.h"

#define QUERY_LOG_SETTING "stretto.query-log"

typedef struct StoreSettings {
    const char *path, *password;
} StoreSettings;

typedef struct MappingSettings {
    const char *pattern, *path; // one at most
} MappingSettings;

typedef struct PasswordFileSettings {
    const char *path;
    int64_t refresh_ns;
} PasswordFileSettings;

typedef struct PasswordSettings {
    LIST(PasswordFileSettings) files; // none without PASSWORD
    int32_t remembered_count;
    MappingSettings mapping;
} PasswordSettings;

typedef struct TokenSettings {
    const char *keys; // a path or a URL; NULL without JWT
    const char *issuer, *audience, *principal_field;
    MappingSettings mapping;
} TokenSettings;

// What is not set is NULL, or negative for a port.
typedef struct ServerSettings {
    bool has_http, has_https, processes_forwarded, nodes_use_tls;
    int32_t http_port, https_port;
    const char *secret, *advertised, *bind_address, *discovery_uri;
    bool coordinator_works, has_console;
    const char *environment; // never NULL, and needs no escaping
    const char *default_catalog, *default_schema, *query_log;
    NameList allowed_hosts;
    int64_t idle_ns, key_refresh_ns;
    StoreSettings keys, node_trust;
    PasswordSettings passwords;
    TokenSettings tokens;
    NameList paths; // of every file that the settings name
} ServerSettings;

// Takes its own out of `*settings`, which `file` gave, and fails if they do not fit together. A worker has no
// clients, so it gets no settings for them.
MUST_USE bool etc_take_server_settings(const ConfigFile *file, const char *directory, bool is_worker,
                                       Properties *settings, ServerSettings *out);
bool setting_is_for_server(const char *name); // whether that may take it
