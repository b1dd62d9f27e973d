// server/ports.c: a plain port, a secure one, or both.
#include "server/ports.h"

#include "net/signature.h"
#include "server/login/gate.h"

#define fail_start(err, ...) fail_with(err, ERR_CONFIGURATION_INVALID, __VA_ARGS__)
#define SECRET_SETTING "internal-communication.shared-secret"

static bool settle_secret(const ServerOptions *options, bool is_worker, ServerSettings *settings,
                          Error *err) {
    if (options->secret && settings->secret && strcmp(options->secret, settings->secret) != 0)
        return fail_start(err, "STRETTO_SECRET and " SECRET_SETTING " differ");
    settings->secret = options->secret ? options->secret : settings->secret;
    if (settings->secret)
        return strlen(settings->secret) >= SECRET_MIN_BYTES ||
               fail_start(err, "%s must have at least %d characters",
                          options->secret ? "STRETTO_SECRET" : SECRET_SETTING, SECRET_MIN_BYTES);
    const char *needy = is_worker                      ? "stretto worker"
                        : !settings->coordinator_works ? "node-scheduler.include-coordinator=false"
                        : options->no_local_worker     ? "--no-local-worker"
                        : options->coordinators.count  ? "--coordinator"
                        : settings->nodes_use_tls      ? "internal-communication.https.required"
                                                       : NULL;
    return !needy || fail_start(err,
                                "%s needs STRETTO_SECRET in the environment, or " SECRET_SETTING
                                ", the same on every node",
                                needy);
}

// An https:// coordinator is all that a worker needs to be told.
static bool settle_node_scheme(const ServerOptions *options, bool is_worker, ServerSettings *settings,
                               Error *err) {
    settings->nodes_use_tls |= !settings->has_http && settings->secret; // there is no other port
    if (is_worker)
        settings->nodes_use_tls |= origin_is_secure(options->coordinators.items[0]);
    FOR_EACH (coordinator, options->coordinators)
        if (origin_is_secure(coordinator) != settings->nodes_use_tls)
            return fail_start(err, "%s must begin with %s internal-communication.https.required", coordinator,
                              settings->nodes_use_tls ? "https://, for" : "http:// without");
    if (is_worker) { // it has one port, for nodes
        settings->has_https = settings->nodes_use_tls;
        settings->has_http = !settings->nodes_use_tls;
        settings->keys = settings->node_trust.path ? settings->keys : (StoreSettings){0};
    }
    return true;
}

static bool check_exposure(const ServerOptions *options, const ServerSettings *settings, Error *err) {
    Address address;
    if (settings_authenticate(settings))
        return !options->no_auth || fail_start(err, "--no-auth contradicts http-server.authentication.type");
    return options->no_auth || !address_parse(options->address, &address) || address_is_loopback(&address) ||
           fail_start(err,
                      "Cannot bind to '%s' with no authentication: set http-server.authentication.type in "
                      "--etc, or give --no-auth to let in everyone who can reach it",
                      options->address);
}

// Workers must reach each other, so they listen as widely as their coordinators' addresses suggest.
static const char *default_address(NameList coordinators) {
    bool is_v4 = true, is_loopback = true;
    FOR_EACH (coordinator, coordinators) {
        Address address;
        bool is_address = address_parse_origin(coordinator, &address);
        is_v4 &= !is_address || address.any.sa_family == AF_INET;
        is_loopback &= is_address && address_is_loopback(&address);
    }
    return is_loopback ? is_v4 ? "127.0.0.1" : "::1" : is_v4 ? "0.0.0.0" : "::";
}

// A coordinator's discovery.uri is its own name, by which Trino's clients may know it too.
static bool take_settings(Arena *arena, ServerOptions *options, bool is_worker,
                          const ServerSettings *settings, Error *err) {
    Authority discovery;
    if (is_worker && !options->coordinators.count && !settings->discovery_uri)
        return fail_start(err, "A worker needs --coordinator URL, or discovery.uri in config.properties");
    if (is_worker && !options->coordinators.count)
        LIST_PUSH(arena, &options->coordinators, settings->discovery_uri);
    else if (settings->discovery_uri && !settings_authenticate(settings) &&
             !address_parse_origin(settings->discovery_uri, &(Address){0}) &&
             authority_parse(origin_authority(settings->discovery_uri), &discovery))
        LIST_PUSH(arena, &options->allowed_hosts, text_to_string(arena, discovery.host));
    if (!options->address)
        options->address = settings->bind_address
                               ? settings->bind_address
                               : default_address(is_worker ? options->coordinators : (NameList){0});
    if (!options->defaults.catalog) {
        options->defaults.catalog = settings->default_catalog;
        options->defaults.schema = settings->default_catalog ? settings->default_schema : NULL;
    }
    options->no_local_worker |= !settings->coordinator_works;
    return true;
}

bool ports_settle(Arena *arena, ServerOptions *options, bool is_worker, ServerSettings *settings,
                  Error *err) {
    TRY(take_settings(arena, options, is_worker, settings, err) &&
        settle_secret(options, is_worker, settings, err) &&
        settle_node_scheme(options, is_worker, settings, err) &&
        (is_worker || check_exposure(options, settings, err)));
    if (options->port >= 0)
        *(settings->has_http ? &settings->http_port : &settings->https_port) = options->port;
    if (settings->http_port < 0)
        settings->http_port = is_worker ? 0 : 8080;
    if (settings->https_port < 0)
        settings->https_port = is_worker ? 0 : 8443;
    NameList hosts = {0};
    FOR_EACH (host, settings->allowed_hosts)
        LIST_PUSH(arena, &hosts, host);
    FOR_EACH (host, options->allowed_hosts)
        LIST_PUSH(arena, &hosts, host);
    settings->allowed_hosts = hosts;
    FOR_EACH (host, hosts)
        if (strpbrk(host, ":/"))
            return fail_start(err, "An allowed host is a name without scheme or port, not '%s'", host);
    const char *advertised = options->advertised ? options->advertised : settings->advertised;
    Address address;
    bool is_bare_v6 = advertised && strchr(advertised, ':') && address_parse(advertised, &address);
    settings->advertised = is_bare_v6 ? string_format(arena, "[%s]", advertised) : advertised;
    return !advertised || authority_parse(settings->advertised, &(Authority){0}) ||
           fail_start(err, "The advertised address must be HOST or HOST:PORT, not '%s'", advertised);
}

static bool read_store(const ConfigFile *file, StoreSettings settings, KeyStore *out) {
    out->password = settings.password;
    return config_read_bytes(file, &out->bytes);
}

static void *load_identity(const void *context, Arena *arena, Error *err) {
    const ServerSettings *settings = context;
    const ConfigFile file = {arena, settings->keys.path, err};
    KeyStore store;
    TRY(!file.path || read_store(&file, settings->keys, &store));
    Error fault;
    bool derives = settings->nodes_use_tls && !settings->node_trust.path;
    TlsIdentity *identity = tls_identity_create(file.path ? &store : NULL, derives ? settings->secret : NULL,
                                                file.path ? &fault : err);
    if (!identity && file.path)
        config_fail(&file, "%s", fault.message);
    arena_defer(arena, tls_identity_release, identity);
    return identity;
}

static bool trust_nodes(const ServerSettings *settings, Arena *arena, HttpClient *client, Error *err) {
    const ConfigFile file = {arena, settings->node_trust.path, err};
    TlsTrust trust;
    KeyStore store;
    Error fault;
    if (!file.path)
        TRY(tls_trust_secret(arena, settings->secret, &trust, err));
    else
        TRY(read_store(&file, settings->node_trust, &store) &&
            (tls_trust_store(arena, &store, &trust, &fault) || config_fail(&file, "%s", fault.message)));
    http_client_require_tls(client, trust);
    return true;
}

static const char *advertise(Arena *arena, const char *origin, const char *advertised) {
    Authority parts;
    if (!advertised || !authority_parse(advertised, &parts))
        return origin;
    return string_format(arena, "%.*s%s%s", (int)(origin_authority(origin) - origin), origin, advertised,
                         parts.has_port ? "" : strrchr(origin, ':'));
}

bool ports_open(Ports *ports, Site site, const char *address, HttpClient *client, Error *err) {
    const ServerSettings *settings = ports->settings;
    const char *plain = NULL, *secure = NULL;
    ports->identity =
        (Refreshed){.load = load_identity, .context = settings, .period_ns = settings->key_refresh_ns};
    TRY(!settings->has_https || refreshed_load(&ports->identity, site, err));
    TRY(!settings->nodes_use_tls || trust_nodes(settings, site.arena, client, err));
    if (settings->has_http)
        TRY(plain = http_server_listen(site.http, address, (uint16_t)settings->http_port, false, err));
    if (settings->has_https)
        TRY(secure = http_server_listen(site.http, address, (uint16_t)settings->https_port, true, err));
    ports->listening = plain && secure ? string_format(site.arena, "%s and %s", plain, secure)
                       : plain         ? plain
                                       : secure;
    ports->node_uri =
        advertise(site.arena, plain && !settings->nodes_use_tls ? plain : secure, settings->advertised);
    return true;
}
