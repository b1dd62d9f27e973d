// connector/postgresql/postgresql.c: PostgreSQL's dialect, its catalog tables, and the settings of its JDBC
// driver. Nothing is set for a whole session, so a pooler that shares sessions may stand in between.
#include "connector/postgresql/internal.h"

#include "base/utf8.h"
#include "protocol/settings.h"

#include <stdlib.h>
#include <strings.h>

enum { LEAST_RANGE_BLOCKS = 1024, MOST_NAME_BYTES = 63 };

#define ARRAY_MAPPING "postgresql.array-mapping"
#define SYSTEM_TABLES "postgresql.include-system-tables"
#define STRING_PUSHDOWN "postgresql.experimental.enable-string-pushdown-with-collate"
const char *const postgresql_properties[] = {ARRAY_MAPPING, SYSTEM_TABLES, STRING_PUSHDOWN, NULL};

// Whether a backslash escapes in a plain string is the server's setting.
static void append_text(TextBuffer *out, Text text) {
    buffer_puts(out, memchr(text.data, '\\', text.size) ? "E" : "");
    sql_append_escaped(out, text);
}

static const SqlDialect dialect = {.quote = '"',
                                   .append_text = append_text,
                                   .bytes = "decode('@', 'hex')",
                                   .decimal = "@",
                                   .number = "float8 '@'",
                                   .instant = "TIMESTAMPTZ '@+00'",
                                   .char_prefix = "",
                                   .to_double = "@::float8",
                                   .integer_number = "@::numeric",
                                   .in_utc = "(@ AT TIME ZONE 'UTC')",
                                   .same = "IS NOT DISTINCT FROM",
                                   .most_digits = 1000,
                                   .nan_is_greatest = true,
                                   .wire_type = postgresql_wire_type};

static void set(Postgresql *self, const char *keyword, const char *value, Arena *arena) {
    LIST_PUSH(arena, &self->keywords, keyword);
    LIST_PUSH(arena, &self->values, value);
}

// libpq takes the last value of a keyword.
static bool read_parameter(Database *database, const CatalogSetup *setup, Property given, Error *err) {
    static const struct {
        const char *name, *keyword;
        bool is_path;
    } same[] = {{"sslrootcert", "sslrootcert", true},
                {"sslcert", "sslcert", true},
                {"sslkey", "sslkey", true},
                {"sslpassword", "sslpassword", false},
                {"sslmode", "sslmode", false},
                {"ApplicationName", "application_name", false},
                {"options", "options", false},
                {"gssEncMode", "gssencmode", false},
                {"channelBinding", "channel_binding", false}};
    Postgresql *self = database->own;
    Properties alone = {&given, 1, 0};
    for (size_t i = 0; i < COUNT_OF(same); i++) {
        if (strcmp(given.name, same[i].name) == 0) {
            set(self, same[i].keyword, given.value, setup->arena);
            return !same[i].is_path || database_check_path(setup, given.name, err);
        }
    }
    if (strcmp(given.name, "targetServerType") == 0) {
        static const char *const attributes[] = {"any", "read-write", "read-write", "read-only", "read-only"};
        uint32_t type = 0;
        TRY(properties_word(alone, given.name, "any, primary, master, secondary, slave", &type, err));
        set(self, "target_session_attrs", attributes[type], setup->arena);
    } else if (strcmp(given.name, "connectTimeout") == 0) {
        int32_t seconds = 0;
        TRY(properties_number(alone, given.name, 0, 3600, &seconds, err));
        database->settings.connect_timeout_ns = (seconds ? seconds : 3600) * INT64_C(1000000000);
    } else if (strcmp(given.name, "currentSchema") == 0 && !strpbrk(given.value, " \\") &&
               !properties_get(database->settings.url.parameters, "options")) {
        set(self, "options", string_format(setup->arena, "-c search_path=%s", given.value), setup->arena);
    } else if (strcmp(given.name, "ssl") != 0 &&
               !(strcmp(given.name, "sslfactory") == 0 && strstr(given.value, ".NonValidatingFactory"))) {
        return database_pass_over(setup, given.name, err);
    }
    return true;
}

static bool configure(Database *database, const CatalogSetup *setup, Error *err) {
    const DatabaseSettings *settings = &database->settings;
    Arena *arena = setup->arena;
    Postgresql *self = database->own = ARENA_NEW(arena, Postgresql);
    const char *ssl = properties_get(settings->url.parameters, "ssl");
    uint32_t arrays = settings->hides_foreign_types ? ARRAYS_DISABLED : ARRAYS_AS_ARRAY;
    if (strcmp(settings->url.scheme, "postgresql") != 0)
        return fail_with(err, ERR_CONFIGURATION_INVALID, "connection-url must start with jdbc:postgresql://");
    set(self, "dbname", settings->url.path, arena);
    set(self, "user", settings->user, arena);
    // Without one, libpq would send the host whatever password the server's own account has.
    set(self, "password",
        setup->is_confined && !(settings->password && *settings->password) ? " " : settings->password, arena);
    set(self, "client_encoding", "UTF8", arena);
    set(self, "application_name", "Stretto", arena);
    set(self, "keepalives_idle", "60", arena);
    if (ssl && strcasecmp(ssl, "false") != 0)
        set(self, "sslmode",
            properties_get(settings->url.parameters, "sslfactory") ? "require" : "verify-full", arena);
    FOR_EACH (parameter, settings->url.parameters)
        TRY(read_parameter(database, setup, parameter, err));
    if (properties_get(setup->properties, STRING_PUSHDOWN))
        LIST_PUSH(arena, setup->idle, STRING_PUSHDOWN);
    TRY(properties_word(setup->properties, ARRAY_MAPPING, "DISABLED, AS_ARRAY, AS_JSON", &arrays, err));
    self->arrays = (ArrayMapping)arrays;
    return properties_flag(setup->properties, SYSTEM_TABLES, &self->lists_system_tables, err);
}

static const char *schemas_sql(UNUSED const Database *database, UNUSED Arena *arena) {
    return "SELECT nspname FROM pg_catalog.pg_namespace WHERE nspname !~ '^pg_(toast|temp_)'";
}

// Its lower() is not the engine's, but neither changes a name's length. In a database of bare bytes, it
// counts those.
static const char *has_length(const char *column, const char *name, Arena *arena) {
    return name && utf8_is_ascii(text_of(name))
               ? string_format(arena, " AND length(%s) = %zu", column, strlen(name))
               : "";
}

static const char *tables_sql(const Database *database, const char *schema, const char *table, Arena *arena) {
    return string_format(arena,
                         "SELECT nspname, relname, %s, c.oid, NULL FROM pg_catalog.pg_class c"
                         " JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace"
                         " WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND relpersistence <> 't'%s%s%s",
                         table ? "(SELECT description FROM pg_catalog.pg_description WHERE objoid = c.oid AND"
                                 " classoid = 'pg_catalog.pg_class'::regclass AND objsubid = 0)"
                               : "NULL",
                         has_length("nspname", schema, arena), has_length("relname", table, arena),
                         table || ((const Postgresql *)database->own)->lists_system_tables
                             ? ""
                             : " AND nspname <> 'pg_catalog'");
}

// The table, or its partitions, with the size of each.
#define PARTS                                                                                                \
    "(SELECT oid, relpages, reltuples, pg_relation_size(oid) / current_setting('block_size')::int AS blocks" \
    " FROM pg_catalog.pg_class WHERE relkind IN ('r', 'm') AND"                                              \
    " oid = ANY (ARRAY(SELECT relid::oid FROM pg_partition_tree(@::oid)) || @::oid)) parts"

// The rows are counted as its own planner does: by how full the blocks were when they were last analysed.
static const char *statistics_sql(const StoredTable *table, Arena *arena) {
    return template_fill(
        arena,
        "WITH size AS (SELECT sum(CASE WHEN relpages > 0 AND reltuples > 0 THEN round(reltuples / relpages * "
        "blocks)"
        " WHEN blocks = 0 THEN 0 ELSE nullif(pg_stat_get_live_tuples(oid), 0) END) AS count FROM " PARTS ") "
        "SELECT NULL, NULL::float8, NULL::float8, NULL::float4, count, NULL, NULL FROM size UNION ALL ("
        "SELECT DISTINCT ON (attname) attname::text, avg_width * (1 - null_frac) * count,"
        " CASE WHEN n_distinct < 0 THEN round(-n_distinct * count) ELSE nullif(n_distinct, 0) END, "
        "null_frac, NULL::float8,"
        " bounds[1], bounds[cardinality(bounds)] "
        "FROM size, pg_catalog.pg_stats,"
        " LATERAL (SELECT CASE WHEN avg_width < 16 THEN histogram_bounds::text::text[] END) b(bounds) "
        "WHERE (schemaname, tablename) = (SELECT nspname, relname FROM pg_catalog.pg_class c"
        " JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE c.oid = @::oid) ORDER BY attname, "
        "inherited DESC)",
        sql_string(&dialect, arena, table->id));
}

// By blocks, of which version 14 was the first to read a range. Reading the table locks it against whatever
// would move its rows.
static bool find_span(Link *link, const StoredTable *table, Arena *arena, Span *out, Error *err) {
    const char *sql =
        template_fill(arena,
                      "SELECT max(blocks) FROM " PARTS " WHERE has_table_privilege(@::oid, 'SELECT') AND"
                      " current_setting('server_version_num')::int >= 140000",
                      sql_string(&dialect, arena, table->id));
    Answer answer;
    TRY(link_run(link, string_format(arena, "SELECT FROM %s LIMIT 0; %s", table->sql, sql), arena, &answer,
                 err));
    if (answer.cells.count && answer.cells.items[0])
        *out = (Span){"ctid", "'(@,0)'", 0, strtoll(answer.cells.items[0], NULL, 10), LEAST_RANGE_BLOCKS};
    return true;
}

static const char *create_sql(const StoredTable *table, NameList definitions, Arena *arena) {
    TextBuffer out = {.arena = arena};
    buffer_printf(&out, "CREATE TABLE %s (%s)", table->sql, sql_list(definitions, arena));
    if (table->comment)
        buffer_printf(&out, "; COMMENT ON TABLE %s IS %s", table->sql,
                      sql_string(&dialect, arena, table->comment));
    FOR_EACH (column, table->columns)
        if (column.def.comment)
            buffer_printf(&out, "; COMMENT ON COLUMN %s.%s IS %s", table->sql,
                          sql_name(&dialect, arena, column.name),
                          sql_string(&dialect, arena, column.def.comment));
    return buffer_string(&out);
}

#define STAYS_OPEN "; SET LOCAL idle_in_transaction_session_timeout = 0"

const DatabaseKind postgresql_kind = {
    .dialect = &dialect,
    .configure = configure,
    .link_bytes = sizeof(PostgresqlLink),
    .connect = postgresql_connect,
    .interrupt = postgresql_interrupt,
    .close = postgresql_close,
    .run = postgresql_run,
    .begin_read = postgresql_begin_read,
    .read = postgresql_read,
    .gives_raw_json = true,
    .schemas_sql = schemas_sql,
    .tables_sql = tables_sql,
    .find_columns = postgresql_find_columns,
    .describe_query = postgresql_describe_query,
    .statistics_sql = statistics_sql,
    .read_only_sql = "BEGIN READ ONLY",
    .find_span = find_span,
    // Its snapshot is taken after its locks.
    .snapshot_holder_sql = "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY" STAYS_OPEN,
    .snapshot_sql = "SELECT pg_export_snapshot()",
    // An ALTER TABLE that waits for the holder would keep the readers out for ever.
    .snapshot_reader_sql = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION SNAPSHOT @; SET "
                           "LOCAL lock_timeout = '30s'",
    .store_column = postgresql_store_column,
    .write_sql = "BEGIN" STAYS_OPEN,
    .create_sql = create_sql,
    .has_transactional_ddl = true,
    .temporary_schema = "pg_temp",
    .most_name_bytes = MOST_NAME_BYTES,
    .encode = postgresql_encode,
    .send = postgresql_send,
    .end_load = postgresql_end_load,
};
