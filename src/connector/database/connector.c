// connector/database/connector.c: schemas and tables by name, and the statements that change them.
// The engine's names are in lower case. One stands for the database's name that is spelled so, or else for
// the only one that differs from it in letter case alone.
#include "connector/database/selection.h"

#include "base/names.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

enum { SCHEMA, NAME, COMMENT, ID, LACKS_TRANSACTIONS, FIELD_COUNT };

bool database_fail(const Database *database, Error *err, const char *format, ...) {
    char cause[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return fail_with(err, ERR_JDBC_ERROR, "Catalog '%s': %s", database->catalog, cause);
}

static bool ask(Database *database, const char *sql, uint32_t name_count, uint32_t column_count, Arena *arena,
                Answer *out, Error *err) {
    TRY(database_run(database, sql, arena, out, err));
    bool is_whole = !out->cells.count || out->column_count == column_count;
    for (uint32_t i = 0; is_whole && i < out->cells.count; i++)
        is_whole = out->cells.items[i] || i % column_count >= name_count;
    return is_whole || database_fail(database, err, "its list of names is malformed");
}

static bool ask_for_tables(Database *database, const char *schema, const char *name, Arena *arena,
                           Answer *out, Error *err) {
    return ask(database, database->kind->tables_sql(database, schema, name, arena), NAME + 1, FIELD_COUNT,
               arena, out, err);
}

static bool ask_for_schemas(Database *database, Arena *arena, Answer *out, Error *err) {
    return ask(database, database->kind->schemas_sql(database, arena), 1, 1, arena, out, err);
}

static bool stands_for(Arena *arena, const char *name, const char *stored) {
    return strcmp(name, name_lower(arena, text_of(stored))) == 0;
}

static void add_name(Arena *arena, Map *seen, const char *stored, NameList *out) {
    const char *name = name_lower(arena, text_of(stored)), *known;
    for (uint32_t cursor = 0; (known = map_next(seen, hash_text(text_of(name)), &cursor));)
        if (strcmp(known, name) == 0)
            return;
    map_put(seen, hash_text(text_of(name)), name);
    LIST_PUSH(arena, out, name);
}

// Finds the row whose first `count` cells `names` stand for. `*out` is NULL if there is none.
static bool choose(const Database *database, const Answer *answer, const char *const *names, uint32_t count,
                   Arena *arena, const char *const **out, Error *err) {
    const char *const *exact = NULL, *const *other = NULL;
    *out = NULL;
    for (uint32_t i = 0; i < answer_rows(answer); i++) {
        const char *const *row = answer_row(answer, i);
        bool matches = true, is_exact = true;
        for (uint32_t part = 0; part < count; part++) {
            matches &= stands_for(arena, names[part], row[part]);
            is_exact &= strcmp(names[part], row[part]) == 0;
        }
        exact = is_exact ? row : exact;
        other = matches ? *out : other;
        *out = matches ? row : *out;
    }
    if (other && (!exact || database->settings.refuses_like_names))
        return fail_with(err, ERR_AMBIGUOUS_NAME,
                         "Catalog '%s' has both '%s%s%s' and '%s%s%s', which differ only in letter case",
                         database->catalog, other[0], count > 1 ? "." : "", count > 1 ? other[1] : "",
                         (*out)[0], count > 1 ? "." : "", count > 1 ? (*out)[1] : "");
    *out = exact ? exact : *out;
    return true;
}

static bool list_schemas(Connector *connector, Arena *arena, NameList *out, Error *err) {
    Map seen = {.arena = arena};
    Answer answer;
    TRY(ask_for_schemas((Database *)connector, arena, &answer, err));
    FOR_EACH (name, answer.cells)
        add_name(arena, &seen, name, out);
    return true;
}

static bool list_tables(Connector *connector, const char *schema, Arena *arena, NameList *out, Error *err) {
    Map seen = {.arena = arena};
    Answer answer;
    TRY(ask_for_tables((Database *)connector, schema, NULL, arena, &answer, err));
    for (uint32_t i = 0; i < answer_rows(&answer); i++)
        if (stands_for(arena, schema, answer_row(&answer, i)[SCHEMA]))
            add_name(arena, &seen, answer_row(&answer, i)[NAME], out);
    return true;
}

static const char *find_schema(Database *database, const char *schema, Arena *arena, Error *err) {
    const char *const *row;
    Answer answer;
    TRY(ask_for_schemas(database, arena, &answer, err) &&
        choose(database, &answer, &schema, 1, arena, &row, err));
    return row ? row[0] : fail_null(err, ERR_SCHEMA_NOT_FOUND, "Schema '%s' does not exist", schema);
}

static const char *quoted(const Database *database, const char *name, Arena *arena) {
    return sql_name(database->kind->dialect, arena, name);
}

static StoredTable table_named(const Database *database, const char *schema, const char *name, Arena *arena) {
    return (StoredTable){.schema = schema,
                         .name = name,
                         .sql = string_format(arena, "%s%s.%s", database->qualifier,
                                              quoted(database, schema, arena), quoted(database, name, arena)),
                         .is_transactional = true};
}

static bool find_table(Connector *connector, const char *schema, const char *name, Arena *arena, Table **out,
                       Error *err) {
    Database *database = (Database *)connector;
    const char *const *row;
    Answer answer;
    *out = NULL;
    TRY(ask_for_tables(database, schema, name, arena, &answer, err) &&
        choose(database, &answer, (const char *[]){schema, name}, 2, arena, &row, err));
    if (!row)
        return true;
    Origin *origin = ARENA_NEW(arena, Origin);
    StoredTable *stored = &origin->stored;
    origin->arena = arena;
    *stored = table_named(database, row[SCHEMA], row[NAME], arena);
    stored->id = row[ID];
    stored->is_transactional = !row[LACKS_TRANSACTIONS];
    Arena *owner = arena_create(NULL);
    Link *link = link_take(database, owner, err);
    bool ok = link && database->kind->find_columns(link, stored, arena, err);
    arena_destroy(owner);
    TRY(ok);
    Selection *selection = selection_create(database, stored->columns, stored->sql,
                                            quoted(database, stored->name, arena), arena);
    selection->origin = origin;
    selection->table.comment = row[COMMENT] && *row[COMMENT] ? row[COMMENT] : NULL;
    *out = &selection->table;
    return true;
}

// The query is sent within another, where only one that reads can stand, and in a transaction that cannot
// write.
static Table *open_query(Connector *connector, Text text, Arena *arena, Error *err) {
    Database *database = (Database *)connector;
    while (text.size && (text.data[text.size - 1] == ';' || isspace((unsigned char)text.data[text.size - 1])))
        text.size--;
    if (memchr(text.data, 0, text.size))
        return fail_null(err, ERR_INVALID_FUNCTION_ARGUMENT, "The query cannot hold the character U+0000");
    const char *query = text_to_string(arena, text);
    StoredColumns columns = {0};
    Arena *owner = arena_create(NULL);
    Link *link = link_take(database, owner, err);
    bool ok = link && database->kind->describe_query(link, query, arena, &columns, err);
    arena_destroy(owner);
    TRY(ok);
    if (!columns.count)
        return fail_null(err, ERR_NOT_SUPPORTED, "Catalog '%s' passes on only a query that gives rows",
                         database->catalog);
    Selection *selection =
        selection_create(database, columns, string_format(arena, "(%s\n) q", query), "q", arena);
    selection->is_passed = true;
    return &selection->table;
}

static Table *restore_table(Connector *connector, Text saved, Arena *arena, Error *err) {
    Selection *selection = selection_create((Database *)connector, (StoredColumns){0}, NULL, NULL, arena);
    Codec codec = codec_reader(arena, saved);
    selection_codec(&codec, selection);
    return codec.failed || (selection->snapshot && !selection->database->kind->snapshot_sql)
               ? fail_null(err, ERR_SERIALIZATION_ERROR, "A database's table is malformed")
               : &selection->table;
}

// `template` is for the schema's name.
static bool change_schema(Database *database, const char *schema, bool is_new, const char *template,
                          Error *err) {
    Arena *arena = arena_create(NULL);
    bool ok = (is_new ? database_check_name(database, schema, err)
                      : (schema = find_schema(database, schema, arena, err)) != NULL) &&
              database_run(database, template_fill(arena, template, quoted(database, schema, arena)), arena,
                           NULL, err);
    arena_destroy(arena);
    return ok;
}

static bool create_schema(Connector *connector, const char *schema, UNUSED Options properties, Error *err) {
    return change_schema((Database *)connector, schema, true, "CREATE SCHEMA @", err);
}

static bool drop_schema(Connector *connector, const char *schema, Error *err) {
    return change_schema((Database *)connector, schema, false, "DROP SCHEMA @", err);
}

static TableWrite *begin_create(Connector *connector, TableName name, ColumnDefs columns, const char *comment,
                                UNUSED Options properties, Arena *arena, Error *err) {
    Database *database = (Database *)connector;
    const char *schema = find_schema(database, name.schema, arena, err);
    TRY(schema);
    StoredTable table = table_named(database, schema, name.table, arena);
    table.comment = comment;
    return database_begin_create(database, table, columns, arena, err);
}

static bool drop_table(Connector *connector, Table *table, Error *err) {
    Origin *origin = ((Selection *)table)->origin;
    return database_run((Database *)connector,
                        string_format(origin->arena, "DROP TABLE %s", origin->stored.sql), origin->arena,
                        NULL, err);
}

static const char *renaming(Database *database, const StoredTable *table, const TableChange *change,
                            Arena *arena, Error *err) {
    const char *schema = find_schema(database, change->schema, arena, err);
    TRY(schema);
    if (database->kind->renames_across_schemas)
        return string_format(arena, "RENAME TO %s", table_named(database, schema, change->value, arena).sql);
    return strcmp(schema, table->schema) == 0
               ? string_format(arena, "RENAME TO %s", quoted(database, change->value, arena))
               : fail_null(err, ERR_NOT_SUPPORTED,
                           "This connector does not support renaming tables across schemas");
}

static bool alter_table(Connector *connector, Table *table, const TableChange *change, Error *err) {
    Database *database = (Database *)connector;
    Origin *origin = ((Selection *)table)->origin;
    Arena *arena = origin->arena;
    const char *clause = NULL;
    if (change->kind != CHANGE_NAME && change->kind != CHANGE_COLUMN_NAME)
        return fail_with(err, ERR_NOT_SUPPORTED, "This connector does not support changing comments");
    TRY(database_check_name(database, change->value, err) &&
        (change->kind != CHANGE_NAME || (clause = renaming(database, &origin->stored, change, arena, err))));
    FOR_EACH (column, origin->stored.columns)
        if (!clause && strcmp(column.def.name, change->column) == 0)
            clause = string_format(arena, "RENAME COLUMN %s TO %s", quoted(database, column.name, arena),
                                   quoted(database, change->value, arena));
    return database_run(database, string_format(arena, "ALTER TABLE %s %s", origin->stored.sql, clause),
                        arena, NULL, err);
}

static bool is_remote(UNUSED const Connector *connector) { return true; }
static void destroy(Connector *connector) { pool_close(&((Database *)connector)->pool); }

Connector *database_create(const DatabaseKind *kind, const CatalogSetup *setup, Error *err) {
    ConnectorOps *ops = ARENA_NEW(setup->arena, ConnectorOps);
    *ops = (ConnectorOps){.name = properties_get(setup->properties, "connector.name"),
                          .list_schemas = list_schemas,
                          .list_tables = list_tables,
                          .find_table = find_table,
                          .is_remote = is_remote,
                          .open_query = open_query,
                          .restore_table = restore_table,
                          .destroy = destroy};
    if (kind->send) {
        ops->create_schema = create_schema;
        ops->drop_schema = drop_schema;
        ops->begin_create = begin_create;
        ops->begin_insert = database_begin_insert;
        ops->alter_table = alter_table;
        ops->drop_table = drop_table;
    }
    Database *database = ARENA_NEW(setup->arena, Database);
    *database = (Database){.connector.ops = ops,
                           .delegate = database_delegate,
                           .kind = kind,
                           .catalog = setup->name,
                           .qualifier = ""};
    TRY(database_settings_read(setup, &database->settings, err) && kind->configure(database, setup, err));
    pool_open(&database->pool);
    return &database->connector;
}
