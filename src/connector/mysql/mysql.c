// connector/mysql/mysql.c: MySQL's dialect, its catalog tables, and the settings of the two JDBC drivers.
#include "connector/mysql/internal.h"

#include "base/utf8.h"
#include "protocol/settings.h"
#include "protocol/units.h"

#include <stdlib.h>

enum { LEAST_RANGE_KEYS = 50000 };

#define CONNECTION_TIMEOUT "mysql.connection-timeout"
const char *const mysql_properties[] = {CONNECTION_TIMEOUT, "mysql.auto-reconnect", "mysql.max-reconnects",
                                        "mysql.jdbc.use-information-schema", NULL};

// The session's settings are part of it: see wire.c.
static const SqlDialect dialect = {.quote = '`',
                                   .append_text = sql_append_escaped,
                                   .bytes = "X'@'",
                                   .decimal = "@",
                                   .number = "@",
                                   .instant = "TIMESTAMP '@'",
                                   .char_prefix = "",
                                   .to_double = "(@ + 0E0)",
                                   .integer_number = "CAST(@ AS DECIMAL(65))",
                                   .in_utc = "@",
                                   .same = "<=>",
                                   .most_digits = 65,
                                   .nulls_are_lowest = true};

static bool read_tls(Properties parameters, bool is_mariadb, TlsMode *out, Error *err) {
    static const TlsMode modes[] = {TLS_DISABLED, TLS_PREFERRED, TLS_REQUIRED, TLS_VERIFIED, TLS_VERIFIED,
                                    TLS_DISABLED, TLS_REQUIRED,  TLS_VERIFIED, TLS_VERIFIED};
    bool is_asked = properties_get(parameters, "useSSL") || properties_get(parameters, "useSsl"), uses = true,
         needs = false, verifies = false, trusts = false;
    uint32_t mode = UINT32_MAX;
    TRY(properties_flag(parameters, "useSSL", &uses, err) &&
        properties_flag(parameters, "useSsl", &uses, err) &&
        properties_flag(parameters, "requireSSL", &needs, err) &&
        properties_flag(parameters, "verifyServerCertificate", &verifies, err) &&
        properties_flag(parameters, "trustServerCertificate", &trusts, err) &&
        properties_word(parameters, "sslMode",
                        "DISABLED, PREFERRED, REQUIRED, VERIFY_CA, VERIFY_IDENTITY, disable, trust, "
                        "verify-ca, verify-full",
                        &mode, err));
    *out = mode != UINT32_MAX                                ? modes[mode]
           : !uses                                           ? TLS_DISABLED
           : verifies || (is_mariadb && is_asked && !trusts) ? TLS_VERIFIED
           : needs || (is_mariadb && is_asked)               ? TLS_REQUIRED
                                                             : TLS_PREFERRED;
    return true;
}

static bool configure(Database *database, const CatalogSetup *setup, Error *err) {
    // What the last three ask for is always so.
    static const char *const known[] = {"useSSL",
                                        "useSsl",
                                        "requireSSL",
                                        "verifyServerCertificate",
                                        "trustServerCertificate",
                                        "sslMode",
                                        "serverSslCert",
                                        "connectTimeout",
                                        "allowPublicKeyRetrieval",
                                        "useUnicode",
                                        "characterEncoding",
                                        NULL};
    DatabaseSettings *settings = &database->settings;
    Properties parameters = settings->url.parameters;
    Mysql *self = database->own = ARENA_NEW(setup->arena, Mysql);
    bool is_mariadb = strcmp(settings->url.scheme, "mariadb") == 0;
    const char *timeout = properties_get(setup->properties, CONNECTION_TIMEOUT);
    int32_t timeout_ms = 0;
    if (!is_mariadb && strcmp(settings->url.scheme, "mysql") != 0)
        return fail_with(err, ERR_CONFIGURATION_INVALID,
                         "connection-url must start with jdbc:mysql:// or jdbc:mariadb://");
    FOR_EACH (parameter, parameters)
        TRY(names_have(known, parameter.name) || database_pass_over(setup, parameter.name, err));
    for (const char *const *idle = mysql_properties + 1; *idle; idle++)
        if (properties_get(setup->properties, *idle))
            LIST_PUSH(setup->arena, setup->idle, *idle);
    if (timeout && (!duration_parse(timeout, &settings->connect_timeout_ns) ||
                    settings->connect_timeout_ns > INT64_MAX / 2))
        return fail_with(err, ERR_CONFIGURATION_INVALID,
                         CONNECTION_TIMEOUT " takes a duration such as 10s, not '%s'", timeout);
    TRY(properties_number(parameters, "connectTimeout", 0, INT32_MAX, &timeout_ms, err));
    settings->connect_timeout_ns = timeout_ms ? timeout_ms * INT64_C(1000000) : settings->connect_timeout_ns;
    self->has_instants = strcmp(database->connector.ops->name, "mysql") == 0;
    self->authority_file = properties_get(parameters, "serverSslCert");
    return (!self->authority_file || database_check_path(setup, "serverSslCert", err)) &&
           read_tls(parameters, is_mariadb, &self->tls, err);
}

#define USERS_SCHEMA "NOT IN ('information_schema', 'mysql', 'sys')"

static const char *schemas_sql(UNUSED const Database *database, UNUSED Arena *arena) {
    return "SELECT schema_name FROM information_schema.schemata WHERE schema_name " USERS_SCHEMA;
}

// Its lower() is not the engine's, but neither changes a name's length. A list of names alone opens no table.
static const char *tables_sql(UNUSED const Database *database, const char *schema, const char *table,
                              Arena *arena) {
    const char *names =
        string_format(arena, "table_schema " USERS_SCHEMA " AND char_length(table_schema) = %zu",
                      utf8_length(text_of(schema)));
    if (!table)
        return template_fill(
            arena, "SELECT table_schema, table_name, NULL, NULL, NULL FROM information_schema.tables WHERE @",
            names);
    return string_format(
        arena,
        "SELECT table_schema, table_name, IF(table_type = 'VIEW', NULL, table_comment), NULL,"
        " (SELECT 1 FROM information_schema.engines e WHERE e.engine = t.engine AND transactions <> 'YES')"
        " FROM information_schema.tables t WHERE %s AND char_length(table_name) = %zu",
        names, utf8_length(text_of(table)));
}

// The plain equalities lead the server straight to the table, and the others are exact.
const char *mysql_table_condition(const StoredTable *table, Arena *arena) {
    const char *schema = sql_string(&dialect, arena, table->schema),
               *name = sql_string(&dialect, arena, table->name);
    return string_format(arena,
                         "table_schema = %s AND table_name = %s AND CAST(table_schema AS BINARY) = %s AND"
                         " CAST(table_name AS BINARY) = %s",
                         schema, name, schema, name);
}

static const char *statistics_sql(const StoredTable *table, Arena *arena) {
    return template_fill(arena,
                         "SELECT NULL, NULL, NULL, NULL, nullif(table_rows, 0), NULL, NULL FROM "
                         "information_schema.tables WHERE @"
                         " UNION ALL SELECT column_name, NULL, nullif(max(cardinality), 0), IF(max(nullable) "
                         "= 'YES', NULL, 0), NULL,"
                         " NULL, NULL FROM information_schema.statistics WHERE @ AND seq_in_index = 1 AND "
                         "column_name IS NOT NULL"
                         " GROUP BY column_name",
                         mysql_table_condition(table, arena));
}

// By the first column of the primary key, in whose order InnoDB keeps the rows.
static bool find_span(Link *link, const StoredTable *table, Arena *arena, Span *out, Error *err) {
    Answer key, ends;
    TRY(link_run(
        link,
        template_fill(
            arena,
            "SELECT column_name FROM information_schema.statistics WHERE @ AND index_name = 'PRIMARY'"
            " AND seq_in_index = 1",
            mysql_table_condition(table, arena)),
        arena, &key, err));
    FOR_EACH (column, table->columns) {
        if (key.cells.count != 1 || !key.cells.items[0] || strcmp(column.name, key.cells.items[0]) != 0 ||
            !column.def.type || !type_is_exact(column.def.type) || strcmp(column.form.value, "@") != 0)
            continue;
        const char *name = sql_name(&dialect, arena, column.name);
        TRY(link_run(link, string_format(arena, "SELECT min(%s), max(%s) FROM %s", name, name, table->sql),
                     arena, &ends, err));
        if (ends.cells.count == 2 && ends.cells.items[0] && ends.cells.items[1])
            *out = (Span){name, "@", strtoll(ends.cells.items[0], NULL, 10),
                          strtoll(ends.cells.items[1], NULL, 10), LEAST_RANGE_KEYS};
    }
    return true;
}

static const char *with_comment(const char *sql, const char *comment, Arena *arena) {
    return comment ? string_format(arena, "%s COMMENT %s", sql, sql_string(&dialect, arena, comment)) : sql;
}

static const char *create_sql(const StoredTable *table, NameList definitions, Arena *arena) {
    NameList commented = {0};
    FOR_EACH (column, table->columns)
        LIST_PUSH(arena, &commented, with_comment(definitions.items[column_at], column.def.comment, arena));
    return with_comment(string_format(arena, "CREATE TABLE %s (%s)", table->sql, sql_list(commented, arena)),
                        table->comment, arena);
}

const DatabaseKind mysql_kind = {
    .dialect = &dialect,
    .configure = configure,
    .link_bytes = sizeof(MysqlLink),
    .connect = mysql_link_connect,
    .interrupt = mysql_link_interrupt,
    .close = mysql_link_close,
    .run = mysql_link_run,
    .begin_read = mysql_link_begin_read,
    .read = mysql_link_read,
    .gives_raw_json = true,
    .schemas_sql = schemas_sql,
    .tables_sql = tables_sql,
    .find_columns = mysql_find_columns,
    .describe_query = mysql_link_describe,
    .statistics_sql = statistics_sql,
    .read_only_sql = "START TRANSACTION READ ONLY",
    .find_span = find_span,
    .store_column = mysql_store_column,
    .write_sql = "START TRANSACTION",
    .create_sql = create_sql,
    .renames_across_schemas = true,
    .encode = mysql_encode,
    .send = mysql_link_send,
};
