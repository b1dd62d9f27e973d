// query/etc/names.c: the names of settings.
#include "query/etc/names.h"

#include "base/names.h"

// clang-format off
static const char *names[] = {
    // Those that Stretto honours.
    "access-control.name", "catalog.config-dir", "catalog.management", "coordinator", "discovery.uri",
    "enable-dynamic-filtering", "file.auth-token-cache.max-size", "file.group-file", "file.password-file",
    "file.refresh-period", "group-provider.name", "http-server.allowed-hosts",
    "http-server.authentication.allow-insecure-over-http", "http-server.authentication.jwt.key-file",
    "http-server.authentication.jwt.principal-field", "http-server.authentication.jwt.required-audience",
    "http-server.authentication.jwt.required-issuer", "http-server.authentication.jwt.user-mapping.file",
    "http-server.authentication.jwt.user-mapping.pattern",
    "http-server.authentication.password.user-mapping.file",
    "http-server.authentication.password.user-mapping.pattern", "http-server.authentication.type",
    "http-server.http.enabled", "http-server.http.port", "http-server.https.enabled",
    "http-server.https.keymanager.password", "http-server.https.keystore.key",
    "http-server.https.keystore.path", "http-server.https.port",
    "http-server.https.ssl-context.refresh-time", "http-server.net.max-idle-time",
    "http-server.process-forwarded", "internal-communication.https.keystore.key",
    "internal-communication.https.keystore.path", "internal-communication.https.required",
    "internal-communication.https.truststore.key", "internal-communication.https.truststore.path",
    "internal-communication.shared-secret", "join-distribution-type", "max-recursion-depth",
    "max-spill-per-node", "node-scheduler.include-coordinator", "node-scheduler.max-splits-per-node",
    "node.bind-ip", "node.environment", "node.internal-address", "optimizer.join-reordering-strategy",
    "password-authenticator.config-files", "password-authenticator.name", "query-max-spill-per-node",
    "query.client.timeout", "query.max-cpu-time", "query.max-execution-time", "query.max-memory",
    "query.max-memory-per-node", "query.max-planning-time", "query.max-run-time",
    "resource-groups.config-file", "resource-groups.configuration-manager", "retry-policy",
    "security.config-file", "security.json-pointer", "security.refresh-period", "spill-enabled",
    "spiller-spill-path", "sql.default-catalog", "sql.default-schema", "sql.forced-session-time-zone",
    "stretto.allowed-locations", "stretto.query-log", "web-ui.enabled",
    // Trino's everyday ones, and all of Trino 434's or Presto's that would pass for a misspelling of another.
    "access-control.config-files", "catalog.disabled-catalogs", "catalog.read-only", "catalog.store",
    "discovery-server.enabled", "distributed-sort", "event-listener.config-files",
    "exchange.compression-codec", "exchange.compression-enabled", "exchange.max-buffer-size",
    "http-server.authentication.krb5.user-mapping.file",
    "http-server.authentication.krb5.user-mapping.pattern", "http-server.http2.enabled",
    "http-server.https.truststore.key", "http-server.https.truststore.path", "http-server.log.enabled",
    "http-server.log.path", "http-server.max-request-header-size", "http-server.threads.max",
    "http-server.threads.min", "internal-communication.https.trust-store-path", "jmx.rmiregistry.port",
    "jmx.rmiserver.port", "join-max-broadcast-table-size", "log.format", "log.path",
    "memory.heap-headroom-per-node", "node.data-dir", "node.external-address", "node.id", "node.ip",
    "plugin.dir", "query.low-memory-killer.delay", "query.low-memory-killer.policy", "query.max-history",
    "query.max-length", "query.max-scan-physical-bytes", "query.max-stage-count", "query.max-total-memory",
    "query.max-total-memory-per-node", "query.min-expire-age", "shutdown.grace-period",
    "spill-compression-enabled", "spill-encryption-enabled", "sql.path", "task.concurrency",
    "task.max-worker-threads", "web-ui.authentication.type",
};
// clang-format on

bool etc_name_is_known(const char *name) {
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

bool etc_read_settings(const ConfigFile *file, Properties *out) {
    TRY(config_read_properties(file, out));
    FOR_EACH (setting, *out) {
        if (etc_name_is_known(setting.name))
            continue;
        const char *meant =
            name_nearest(text_of(setting.name), (NameList){(const char **)names, COUNT_OF(names), 0});
        if (meant || strncmp(setting.name, "stretto.", strlen("stretto.")) == 0)
            return config_fail(file, "there is no setting %s", setting.name) ||
                   error_suggest(file->err, meant);
    }
    return true;
}
