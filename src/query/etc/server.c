// query/etc/server.c: Trino's http-server.* and internal-communication.* settings.
#include "query/etc/server.h"

#include "base/cpu.h"
#include "base/scanner.h"
#include "protocol/settings.h"
#include "query/etc/names.h"

#define AUTHENTICATION "http-server.authentication."
#define HTTPS "http-server.https."
#define INTERNAL "internal-communication."

// Each setting is removed once it has been read, so that what is left has no effect.
typedef struct Reader {
    const ConfigFile *file;
    const char *directory;
    Properties *settings;
    ServerSettings *out;
} Reader;

static const char *take(const Reader *reader, const char *name) {
    return config_take(reader->settings, name);
}

static const char *note_path(const Reader *reader, const char *value) {
    TRY(value);
    const char *path = config_resolve_path(reader->file->arena, reader->directory, value);
    LIST_PUSH(reader->file->arena, &reader->out->paths, path);
    return path;
}

// These leave `*out` as it is when the setting is absent.

static bool take_flag(const Reader *reader, const char *name, bool *out) {
    Error fault;
    bool ok = properties_flag(*reader->settings, name, out, &fault);
    take(reader, name);
    return ok || config_fail(reader->file, "%s", fault.message);
}

static bool take_number(const Reader *reader, const char *name, int32_t most, int32_t *out) {
    const char *value = take(reader, name);
    if (!value)
        return true;
    Scanner in = scanner_of(text_of(value));
    int64_t number;
    if (!scan_digits(&in, 1, 9, &number) || !scan_done(&in) || number > most)
        return config_fail(reader->file, "%s takes a number up to %d, not '%s'", name, most, value);
    *out = (int32_t)number;
    return true;
}

static bool take_duration(const Reader *reader, const char *name, int64_t *out) {
    return config_take_duration(reader->file, reader->settings, name, out);
}

static StoreSettings take_store(const Reader *reader, const char *prefix) {
    Arena *arena = reader->file->arena;
    const char *path = note_path(reader, take(reader, string_format(arena, "%s.path", prefix)));
    return (StoreSettings){path, path ? take(reader, string_format(arena, "%s.key", prefix)) : NULL};
}

static bool take_mapping(const Reader *reader, const char *prefix, MappingSettings *out) {
    Arena *arena = reader->file->arena;
    out->pattern = take(reader, string_format(arena, "%s.pattern", prefix));
    out->path = note_path(reader, take(reader, string_format(arena, "%s.file", prefix)));
    return !out->pattern || !out->path ||
           config_fail(reader->file, "%s takes a pattern or a file, not both", prefix);
}

// Fails if a setting that begins with `prefix` is left.
static bool refuse_without(const Reader *reader, const char *prefix, const char *needed) {
    FOR_EACH (setting, *reader->settings)
        if (strncmp(setting.name, prefix, strlen(prefix)) == 0)
            return config_fail(reader->file, "%s would have no effect without %s", setting.name, needed);
    return true;
}

// Trino's nodes show their key store to each other, and trust it if they have no trust store.
static bool read_internal(const Reader *reader) {
    ServerSettings *out = reader->out;
    out->secret = take(reader, INTERNAL "shared-secret");
    TRY(take_flag(reader, INTERNAL "https.required", &out->nodes_use_tls));
    if (!out->nodes_use_tls)
        return refuse_without(reader, INTERNAL "https.", INTERNAL "https.required=true");
    StoreSettings keys = take_store(reader, INTERNAL "https.keystore"),
                  trust = take_store(reader, INTERNAL "https.truststore");
    out->node_trust = trust.path ? trust : keys;
    if (trust.path && keys.path)
        config_report(reader->file, INTERNAL
                      "https.keystore.path has no effect: a node that calls another proves the secret");
    return true;
}

static bool read_https(const Reader *reader) {
    ServerSettings *out = reader->out;
    out->has_https = out->nodes_use_tls;
    TRY(take_flag(reader, HTTPS "enabled", &out->has_https));
    if (!out->has_https && (out->nodes_use_tls || !out->has_http))
        return config_fail(reader->file, "%s needs " HTTPS "enabled=true",
                           out->nodes_use_tls ? INTERNAL "https.required" : "http-server.http.enabled=false");
    if (!out->has_https)
        return refuse_without(reader, HTTPS, HTTPS "enabled=true");
    out->keys = take_store(reader, HTTPS "keystore");
    const char *key_password = take(reader, HTTPS "keymanager.password");
    if (key_password && out->keys.password && strcmp(key_password, out->keys.password) != 0)
        return config_fail(reader->file, HTTPS "keymanager.password must equal " HTTPS "keystore.key");
    out->keys.password = key_password ? key_password : out->keys.password;
    if (!out->keys.path && (!out->nodes_use_tls || out->node_trust.path))
        return config_fail(reader->file, HTTPS "keystore.path is missing");
    if (take_store(reader, HTTPS "truststore").path)
        config_report(reader->file,
                      HTTPS "truststore.path has no effect: no client is asked for a certificate");
    return take_number(reader, HTTPS "port", UINT16_MAX, &out->https_port) &&
           take_duration(reader, HTTPS "ssl-context.refresh-time", &out->key_refresh_ns);
}

static bool read_authenticator(const Reader *of_config, const char *path) {
    const ConfigFile file = {of_config->file->arena, path, of_config->file->err};
    PasswordSettings *out = &of_config->out->passwords;
    Properties settings;
    const Reader reader = {&file, of_config->directory, &settings, of_config->out};
    TRY(etc_read_settings(&file, &settings));
    const char *name = take(&reader, "password-authenticator.name");
    if (!name || strcmp(name, "file") != 0)
        return config_fail(&file, "password-authenticator.name must be 'file': no other is supported");
    PasswordFileSettings source = {note_path(&reader, take(&reader, "file.password-file")),
                                   5 * NANOS_PER_SECOND};
    if (!source.path)
        return config_fail(&file, "file.password-file is missing");
    TRY(take_duration(&reader, "file.refresh-period", &source.refresh_ns) &&
        take_number(&reader, "file.auth-token-cache.max-size", 1000000, &out->remembered_count));
    LIST_PUSH(file.arena, &out->files, source);
    return !settings.count ||
           config_fail(&file, "%s is a security setting that Stretto cannot honour", settings.items[0].name);
}

static bool read_passwords(const Reader *reader, bool is_worker) {
    const char *listed = take(reader, "password-authenticator.config-files");
    NameList names =
        setting_items(reader->file->arena, listed ? listed : "password-authenticator.properties");
    FOR_EACH (name, names) {
        const char *path = note_path(reader, name);
        TRY(is_worker || read_authenticator(reader, path));
    }
    return (names.count || config_fail(reader->file, "password-authenticator.config-files is empty")) &&
           take_mapping(reader, AUTHENTICATION "password.user-mapping", &reader->out->passwords.mapping);
}

static bool read_tokens(const Reader *reader) {
    TokenSettings *out = &reader->out->tokens;
    const char *keys = take(reader, AUTHENTICATION "jwt.key-file"),
               *field = take(reader, AUTHENTICATION "jwt.principal-field");
    if (!keys)
        return config_fail(reader->file, AUTHENTICATION "jwt.key-file is missing");
    out->keys = strstr(keys, "://") ? keys : note_path(reader, keys);
    out->issuer = take(reader, AUTHENTICATION "jwt.required-issuer");
    out->audience = take(reader, AUTHENTICATION "jwt.required-audience");
    out->principal_field = field ? field : "sub";
    return take_mapping(reader, AUTHENTICATION "jwt.user-mapping", &out->mapping);
}

static bool read_authentication(const Reader *reader, bool is_worker) {
    ServerSettings *out = reader->out;
    const char *value = take(reader, AUTHENTICATION "type");
    NameList types = setting_items(reader->file->arena, value ? value : "insecure");
    bool has_passwords = false, has_tokens = false, allows_insecure = false;
    FOR_EACH (type, types) {
        if (strcasecmp(type, "password") == 0)
            has_passwords = true;
        else if (strcasecmp(type, "jwt") == 0)
            has_tokens = true;
        else if (types.count > 1 || strcasecmp(type, "insecure") != 0)
            return config_fail(
                reader->file,
                "Stretto cannot honour %s in " AUTHENTICATION "type: it takes PASSWORD, JWT or both", type);
    }
    if (!types.count)
        return config_fail(reader->file, AUTHENTICATION "type is empty");
    TRY(has_passwords ? read_passwords(reader, is_worker)
                      : refuse_without(reader, AUTHENTICATION "password.", AUTHENTICATION "type=PASSWORD"));
    TRY(has_tokens ? read_tokens(reader)
                   : refuse_without(reader, AUTHENTICATION "jwt.", AUTHENTICATION "type=JWT"));
    if (is_worker) {
        out->tokens.keys = NULL;
        take(reader, AUTHENTICATION "allow-insecure-over-http");
    }
    if (is_worker || !(has_passwords || has_tokens))
        return true;
    TRY(take_flag(reader, AUTHENTICATION "allow-insecure-over-http", &allows_insecure));
    if (allows_insecure)
        return config_fail(reader->file, "Stretto cannot honour " AUTHENTICATION
                                         "allow-insecure-over-http, which would let anyone in");
    return out->has_https || out->processes_forwarded ||
           config_fail(reader->file,
                       "passwords and tokens must not travel in clear: set " HTTPS "enabled=true, or "
                       "http-server.process-forwarded=true behind a proxy that has TLS");
}

bool etc_take_server_settings(const ConfigFile *file, const char *directory, bool is_worker,
                              Properties *settings, ServerSettings *out) {
    const Reader reader = {file, directory, settings, out};
    const char *hosts = take(&reader, "http-server.allowed-hosts");
    *out = (ServerSettings){.has_http = true,
                            .http_port = -1,
                            .https_port = -1,
                            .coordinator_works = true,
                            .has_console = true,
                            .environment = "stretto",
                            .allowed_hosts = setting_items(file->arena, hosts ? hosts : ""),
                            .idle_ns = 120 * NANOS_PER_SECOND,
                            .key_refresh_ns = 60 * NANOS_PER_SECOND,
                            .passwords.remembered_count = 1000};
    return take_flag(&reader, "http-server.http.enabled", &out->has_http) &&
           take_number(&reader, "http-server.http.port", UINT16_MAX, &out->http_port) &&
           take_flag(&reader, "http-server.process-forwarded", &out->processes_forwarded) &&
           take_duration(&reader, "http-server.net.max-idle-time", &out->idle_ns) && read_internal(&reader) &&
           read_https(&reader) && read_authentication(&reader, is_worker);
}

bool setting_is_for_server(const char *name) {
    return setting_matches(name,
                           (const char *[]){"http-server.*", INTERNAL "*", "password-authenticator.*", NULL});
}
