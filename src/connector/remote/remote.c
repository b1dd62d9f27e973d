// connector/remote/remote.c: a link is the statement that it is running. Its SQL keeps to what Presto has
// too.
#include "connector/remote/remote.h"

#include "protocol/client.h"
#include "type/spelling.h"

typedef struct RemoteLink {
    Link link;
    ClientStatement statement;
} RemoteLink;

static void append_text(TextBuffer *out, Text text) { sql_append_quoted(out, text, '\''); }

static const SqlDialect dialect = {.quote = '"',
                                   .append_text = append_text,
                                   .bytes = "X'@'",
                                   .decimal = "DECIMAL '@'",
                                   .number = "@",
                                   .instant = "TIMESTAMP '@ UTC'",
                                   .char_prefix = "CHAR ",
                                   .to_double = "CAST(@ AS double)",
                                   .integer_number = "CAST(@ AS decimal(19))",
                                   .same = "IS NOT DISTINCT FROM",
                                   .most_digits = DECIMAL_MAX_PRECISION,
                                   .checks_overflow = true,
                                   .has_picoseconds = true};

static bool configure(Database *database, const CatalogSetup *setup, Error *err) {
    const DatabaseSettings *settings = &database->settings;
    const DatabaseUrl *url = &settings->url;
    bool is_secure = strcmp(url->scheme, "https") == 0;
    if ((!is_secure && strcmp(url->scheme, "http") != 0) || url->hosts.count != 1 || !*url->path ||
        strchr(url->path, '/') || url->parameters.count)
        return fail_with(err, ERR_CONFIGURATION_INVALID,
                         "connection-url must be http[s]://HOST[:PORT]/CATALOG");
    if (!settings->user)
        return fail_with(err, ERR_CONFIGURATION_INVALID, "connection-user is missing");
    ClientTarget *target = database->own = ARENA_NEW(setup->arena, ClientTarget);
    target->url = string_format(setup->arena, "%s://%s", url->scheme, settings->address);
    if (settings->password && !client_is_private(target))
        return fail_with(err, ERR_CONFIGURATION_INVALID,
                         "connection-password needs a connection-url with https");
    target->user = settings->user;
    target->password = settings->password;
    database->qualifier = string_format(setup->arena, "%s.", sql_name(&dialect, setup->arena, url->path));
    return true;
}

static bool connect_link(Link *link, UNUSED const char *host, UNUSED const char *port, UNUSED Error *err) {
    ((RemoteLink *)link)->statement.arena = arena_child(link->arena);
    return true;
}

static void interrupt(Link *link) { client_cancel(&((RemoteLink *)link)->statement); }
static void close_link(UNUSED Link *link) {}

// Passes `ok` on, and names the catalog in a failure that is the other cluster's.
static bool named(Link *link, bool ok, Error *err) {
    if (ok || err->code == ERR_USER_CANCELED || strcmp(error_type(err->code), "INSUFFICIENT_RESOURCES") == 0)
        return ok;
    bool is_overflow = err->code == ERR_NUMERIC_VALUE_OUT_OF_RANGE;
    link->was_refused = !is_overflow; // it has ended there, or cannot be reached
    database_fail(link->database, err, "%s", err->message);
    err->code = is_overflow ? ERR_NUMERIC_VALUE_OUT_OF_RANGE : err->code;
    return false;
}

static bool submit(Link *link, const char *sql, Error *err) {
    ClientStatement *statement = &((RemoteLink *)link)->statement;
    arena_empty(statement->arena);
    *statement = (ClientStatement){.target = link->database->own, .arena = statement->arena};
    return named(link, client_submit(statement, sql, err), err);
}

static bool read_cells(ClientStatement *statement, Arena *arena, Answer *out, Error *err) {
    for (bool found;;) {
        TRY(client_next_row(statement, true, &found, err));
        out->column_count = statement->columns.count;
        if (!found)
            return true;
        uint32_t count = 0;
        for (Value value; json_scan_element(&statement->rows); count++) {
            TRY(client_read_value(&statement->rows, &type_varchar, arena, &value, err) &&
                arena_check_growth(arena, err));
            LIST_PUSH(arena, &out->cells, value.is_null ? NULL : text_to_string(arena, value.text));
        }
        TRY(count == out->column_count || client_fail_row(err));
    }
}

static bool run(Link *link, const char *sql, Arena *arena, Answer *out, Error *err) {
    return submit(link, sql, err) &&
           named(link, read_cells(&((RemoteLink *)link)->statement, arena, out, err), err);
}

static bool read_page(Link *link, Page *page, Arena *arena, Error *err) {
    ClientStatement *statement = &((RemoteLink *)link)->statement;
    TRY(named(link, client_read_rows(statement, true, page, arena, err), err));
    link->received_bytes += statement->received_bytes;
    statement->received_bytes = 0;
    if (!page->row_count)
        arena_empty(statement->arena);
    return true;
}

static const char *schemas_sql(const Database *database, Arena *arena) {
    return string_format(arena, "SELECT schema_name FROM %sinformation_schema.schemata", database->qualifier);
}

static const char *tables_sql(const Database *database, const char *schema, const char *table, Arena *arena) {
    return string_format(arena,
                         "SELECT table_schema, table_name, NULL, NULL, NULL FROM %sinformation_schema.tables"
                         " WHERE table_schema = %s%s%s",
                         database->qualifier, sql_string(&dialect, arena, schema),
                         table ? " AND table_name = " : "", table ? sql_string(&dialect, arena, table) : "");
}

static void add_column(const Database *database, const char *name, const char *type_name, const char *comment,
                       Arena *arena, StoredColumns *out) {
    const Type *type = type_of_spelling(arena, type_name = text_to_string(arena, text_of(type_name)));
    StoredColumn column = {.name = text_to_string(arena, text_of(name)),
                           .def.comment = comment && *comment ? comment : NULL};
    if (type && client_reads_type(type)) {
        column.def.type = type;
        column.form = form_of_type(&dialect, type);
        column.form.collation = "";
    }
    // Few of the types that are left can be cast to text.
    database_add_column(database, column, type_name, (Form){0}, arena, out);
}

// A listing leaves the names of a row's fields unquoted, so not every one can be parsed. A result quotes
// them.
static const char *quoted_type(Link *link, const StoredTable *table, const char *column, const char *listed,
                               Arena *arena, Error *err) {
    const ClientStatement *statement = &((RemoteLink *)link)->statement;
    if (!strstr(listed, "row(") || type_of_spelling(arena, listed))
        return listed;
    TRY(link_run(
        link,
        string_format(arena, "SELECT %s FROM %s LIMIT 0", sql_name(&dialect, arena, column), table->sql),
        arena, NULL, err));
    return statement->columns.count ? statement->columns.items[0].type : listed;
}

static bool find_columns(Link *link, StoredTable *table, Arena *arena, Error *err) {
    enum { NAME, TYPE, EXTRA, COMMENT, FIELD_COUNT };
    Answer answer;
    TRY(link_run(link, string_format(arena, "SHOW COLUMNS FROM %s", table->sql), arena, &answer, err));
    for (uint32_t i = 0; i < answer_rows(&answer); i++) {
        const char *const *row = answer_row(&answer, i);
        if (answer.column_count < FIELD_COUNT || !row[NAME] || !row[TYPE])
            return database_fail(link->database, err, "its list of columns is malformed");
        const char *type = quoted_type(link, table, row[NAME], row[TYPE], arena, err);
        TRY(type);
        add_column(link->database, row[NAME], type, row[COMMENT], arena, &table->columns);
    }
    return true;
}

static bool describe_query(Link *link, const char *query, Arena *arena, StoredColumns *out, Error *err) {
    TRY(link_run(link, string_format(arena, "SELECT * FROM (%s\n) q LIMIT 0", query), arena, NULL, err));
    FOR_EACH (column, ((RemoteLink *)link)->statement.columns)
        add_column(link->database, column.name, column.type, NULL, arena, out);
    return true;
}

static const char *statistics_sql(const StoredTable *table, Arena *arena) {
    return string_format(arena, "SHOW STATS FOR %s", table->sql);
}

const DatabaseKind remote_kind = {
    .dialect = &dialect,
    .configure = configure,
    .link_bytes = sizeof(RemoteLink),
    .connect = connect_link,
    .interrupt = interrupt,
    .close = close_link,
    .run = run,
    .begin_read = submit,
    .read = read_page,
    .schemas_sql = schemas_sql,
    .tables_sql = tables_sql,
    .find_columns = find_columns,
    .describe_query = describe_query,
    .statistics_sql = statistics_sql,
};
