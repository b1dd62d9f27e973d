// connector/database/settings.c: no message shows a URL, which may hold a password.
#include "connector/database/settings.h"

#include "base/scanner.h"
#include "net/address.h"
#include "net/web.h"
#include "protocol/settings.h"

enum { CONNECT_SECONDS = 5, PARALLEL_READS = 8, DECIMAL_SCALE = 12 };

// Trino's caches, batches and waits, which have no counterpart here.
#define IDLE_PROPERTIES                                                                       \
    "case-insensitive-name-matching.cache-ttl", "domain-compaction-threshold",                \
        "dynamic-filtering.wait-timeout", "join-pushdown.automatic.max-table-size",           \
        "join-pushdown.automatic.max-join-to-tables-ratio", "metadata.cache-maximum-size",    \
        "metadata.cache-missing", "metadata.cache-ttl", "metadata.schemas.cache-ttl",         \
        "metadata.statistics.cache-ttl", "metadata.tables.cache-ttl", "query.comment-format", \
        "query.reuse-connection", "write.batch-size", "write.parallelism"

const char *const database_properties[] = {"aggregation-pushdown.enabled",
                                           "case-insensitive-name-matching",
                                           "complex-expression-pushdown.enabled",
                                           "connection-password",
                                           "connection-url",
                                           "connection-user",
                                           "credential-provider.type",
                                           "decimal-default-scale",
                                           "decimal-mapping",
                                           "decimal-rounding-mode",
                                           "dynamic-filtering.enabled",
                                           "insert.non-transactional-insert.enabled",
                                           "jdbc-types-mapped-to-varchar",
                                           "join-pushdown.enabled",
                                           "join-pushdown.strategy",
                                           "parallel-reads",
                                           "statistics.enabled",
                                           "topn-pushdown.enabled",
                                           "unsupported-type-handling",
                                           IDLE_PROPERTIES,
                                           NULL};

static Text cut_at(Text *text, const char *separators) {
    size_t size = 0;
    while (size < text->size && !strchr(separators, text->data[size]))
        size++;
    Text first = {text->data, size};
    size += size < text->size;
    *text = (Text){text->data + size, text->size - size};
    return first;
}

static const char *decode(Arena *arena, Text text, bool is_form) {
    return text_to_string(arena, url_decode(arena, text, is_form));
}

static bool read_url(Arena *arena, const char *text, DatabaseSettings *out, Error *err) {
    DatabaseUrl *url = &out->url;
    text += strncmp(text, "jdbc:", 5) == 0 ? 5 : 0;
    const char *start = strstr(text, "://");
    if (!start)
        return fail_with(err, ERR_CONFIGURATION_INVALID, "connection-url must name a host, after SCHEME://");
    url->scheme = text_to_string(arena, (Text){text, (size_t)(start - text)});
    Text query = text_of(start + 3), path = cut_at(&query, "?"), hosts = cut_at(&path, "/");
    out->address = text_to_string(arena, hosts);
    url->path = decode(arena, path, false);
    do {
        const char *host = text_to_string(arena, cut_at(&hosts, ","));
        Authority authority;
        if (!authority_parse(host, &authority))
            return fail_with(err, ERR_CONFIGURATION_INVALID,
                             "connection-url has a malformed host or port. A user and a password go in "
                             "connection-user and connection-password");
        LIST_PUSH(arena, &url->hosts, text_to_string(arena, authority.host));
        LIST_PUSH(arena, &url->ports, authority.has_port ? strrchr(host, ':') + 1 : "");
    } while (hosts.size);
    while (query.size) {
        Text value = cut_at(&query, "&");
        Property parameter = {.name = decode(arena, cut_at(&value, "="), true)};
        parameter.value = decode(arena, value, true);
        if (strcmp(parameter.name, "user") == 0)
            out->user = parameter.value;
        else if (strcmp(parameter.name, "password") == 0)
            out->password = parameter.value;
        else if (*parameter.name)
            LIST_PUSH(arena, &url->parameters, parameter);
    }
    return true;
}

bool database_pass_over(const CatalogSetup *setup, const char *parameter, Error *err) {
    static const char *const words[] = {
        "ssl",     "tls",     "auth",  "gss",      "sspi",       "jaas",    "kerberos",
        "cert",    "store",   "pass",  "crypt",    "credential", "factory", "proxy",
        "socket=", "binding", "token", "readonly", "session",    "init"};
    const char *name = string_format(setup->arena, "%s=", parameter);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasestr(name, words[i]))
            return fail_with(err, ERR_CONFIGURATION_INVALID,
                             "connection-url has %s, a setting of the connection that Stretto cannot honour",
                             parameter);
    LIST_PUSH(setup->arena, setup->idle, string_format(setup->arena, "%s in connection-url", parameter));
    return true;
}

bool database_check_path(const CatalogSetup *setup, const char *name, Error *err) {
    return !setup->is_untrusted ||
           fail_with(err, ERR_PERMISSION_DENIED,
                     "%s names a file of the server's, so only a catalog file may set it", name);
}

static bool read_words(Properties properties, DatabaseSettings *out, Error *err) {
    uint32_t strategy = 0, handling = 1, mapping = 1, rounding = ROUND_UNNECESSARY;
    TRY(properties_word(properties, "credential-provider.type", "INLINE", &(uint32_t){0}, err) &&
        properties_word(properties, "join-pushdown.strategy", "AUTOMATIC, EAGER", &strategy, err) &&
        properties_word(properties, "unsupported-type-handling", "IGNORE, CONVERT_TO_VARCHAR", &handling,
                        err) &&
        properties_word(properties, "decimal-mapping", "STRICT, ALLOW_OVERFLOW", &mapping, err) &&
        properties_word(properties, "decimal-rounding-mode",
                        "UNNECESSARY, UP, DOWN, CEILING, FLOOR, HALF_UP, HALF_DOWN, HALF_EVEN", &rounding,
                        err));
    out->pushes_all_joins = strategy;
    out->hides_foreign_types = !handling;
    out->rounding = (Rounding)rounding;
    // A file that speaks of either setting gets what Trino would give it.
    bool names_mapping = properties_get(properties, "decimal-mapping");
    out->hides_wide_decimals =
        names_mapping ? !mapping : properties_get(properties, "unsupported-type-handling") != NULL;
    out->decimal_scale = names_mapping ? 0 : DECIMAL_SCALE;
    return true;
}

bool database_settings_read(const CatalogSetup *setup, DatabaseSettings *out, Error *err) {
    static const char *const idle[] = {IDLE_PROPERTIES};
    Properties properties = setup->properties;
    const char *url = properties_get(properties, "connection-url"),
               *types = properties_get(properties, "jdbc-types-mapped-to-varchar");
    *out = (DatabaseSettings){.user = properties_get(properties, "connection-user"),
                              .password = properties_get(properties, "connection-password"),
                              .connect_timeout_ns = CONNECT_SECONDS * INT64_C(1000000000),
                              .parallel_reads = PARALLEL_READS,
                              .has_statistics = true,
                              .pushes_aggregations = true,
                              .pushes_joins = true,
                              .pushes_tops = true,
                              .pushes_expressions = true,
                              .pushes_join_filters = true,
                              .varchar_types = setting_items(setup->arena, types ? types : "")};
    for (size_t i = 0; i < COUNT_OF(idle); i++)
        if (properties_get(properties, idle[i]))
            LIST_PUSH(setup->arena, setup->idle, idle[i]);
    if (!url)
        return fail_with(err, ERR_CONFIGURATION_INVALID, "connection-url is missing");
    return read_url(setup->arena, url, out, err) && read_words(properties, out, err) &&
           properties_number(properties, "decimal-default-scale", 0, DECIMAL_MAX_PRECISION,
                             &out->decimal_scale, err) &&
           properties_number(properties, "parallel-reads", 1, 1000, &out->parallel_reads, err) &&
           properties_flag(properties, "case-insensitive-name-matching", &out->refuses_like_names, err) &&
           properties_flag(properties, "statistics.enabled", &out->has_statistics, err) &&
           properties_flag(properties, "insert.non-transactional-insert.enabled",
                           &out->allows_partial_inserts, err) &&
           properties_flag(properties, "aggregation-pushdown.enabled", &out->pushes_aggregations, err) &&
           properties_flag(properties, "join-pushdown.enabled", &out->pushes_joins, err) &&
           properties_flag(properties, "topn-pushdown.enabled", &out->pushes_tops, err) &&
           properties_flag(properties, "complex-expression-pushdown.enabled", &out->pushes_expressions,
                           err) &&
           properties_flag(properties, "dynamic-filtering.enabled", &out->pushes_join_filters, err);
}
