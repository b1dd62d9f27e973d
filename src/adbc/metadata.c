// adbc/metadata.c: each of these calls is a query, so that access rules and cancelling hold for it too.
#include "adbc/metadata.h"

#include "adbc/ingest.h"
#include "sql/format.h"

// ADBC lays down that these are never null.
static void mark_required(ArrowSchema *schema) {
    static const char *const required[] = {"info_name",
                                           "table_name",
                                           "table_type",
                                           "column_name",
                                           "constraint_type",
                                           "fk_column_name",
                                           "fk_table",
                                           "constraint_column_names",
                                           NULL};
    if (names_have(required, schema->name))
        schema->flags = 0;
    for (int64_t i = 0; i < schema->n_children; i++)
        mark_required(schema->children[i]);
}

static AdbcStatusCode answer(struct AdbcConnection *handle, Request request, ArrowArrayStream *out,
                             AdbcError *error) {
    Error err;
    request.connection = adbc_connection_of(handle, error);
    request.adjust_schema = request.adjust_schema ? request.adjust_schema : mark_required;
    return request.connection ? adbc_outcome(adbc_execute(request, out, &(int64_t){0}, &err), error, &err)
                              : ADBC_STATUS_INVALID_STATE;
}

// SQL has no unions, so a value is a row in which one field is not null.
#define INFO_VALUE                                                                              \
    "ROW(string_value varchar, bool_value boolean, int64_value bigint, int32_bitmask integer, " \
    "string_list array(varchar), int32_to_int32_list_map map(integer, array(integer)))"

static const struct Info {
    uint32_t code;
    const char *fields; // the first three
} infos[] = {
    {ADBC_INFO_VENDOR_NAME, "'Stretto', NULL, NULL"},
    {ADBC_INFO_VENDOR_VERSION, "'" STRETTO_VERSION "', NULL, NULL"},
    {ADBC_INFO_VENDOR_SQL, "NULL, true, NULL"},
    {ADBC_INFO_VENDOR_SUBSTRAIT, "NULL, false, NULL"},
    {ADBC_INFO_DRIVER_NAME, "'libstretto', NULL, NULL"},
    {ADBC_INFO_DRIVER_VERSION, "'" STRETTO_VERSION "', NULL, NULL"},
    {ADBC_INFO_DRIVER_ADBC_VERSION, "NULL, NULL, 1001000"},
};

static void adjust_info_schema(ArrowSchema *schema) {
    mark_required(schema);
    schema->children[0]->format = "I";
    schema->children[1]->format = "+ud:0,1,2,3,4,5";
}

static void adjust_info_batch(ArrowArray *batch) {
    ArrowArray *values = batch->children[1];
    Arena *arena = values->private_data;
    int8_t *kinds = ARENA_ARRAY(arena, int8_t, values->length);
    int32_t *offsets = ARENA_ARRAY(arena, int32_t, values->length);
    for (int32_t row = 0; row < values->length; row++) {
        offsets[row] = row;
        for (const uint8_t *validity;
             (validity = values->children[kinds[row]]->buffers[0]) && !(validity[row / 8] >> row % 8 & 1);)
            kinds[row]++;
    }
    values->n_buffers = 2;
    values->buffers = arena_copy(arena, (const void *[]){kinds, offsets}, 2 * sizeof(void *));
}

static AdbcStatusCode get_info(struct AdbcConnection *handle, const uint32_t *codes, size_t count,
                               ArrowArrayStream *out, AdbcError *error) {
    Arena *arena = arena_create(NULL);
    TextBuffer sql = {.arena = arena};
    buffer_puts(&sql, "SELECT code AS info_name, CAST(ROW(a, b, c, NULL, NULL, NULL) AS " INFO_VALUE
                      ") AS info_value FROM (VALUES ");
    for (size_t i = 0; i < COUNT_OF(infos); i++) {
        bool is_wanted = !codes;
        for (size_t at = 0; codes && at < count; at++)
            is_wanted |= codes[at] == infos[i].code;
        buffer_printf(&sql, "%s(%s, %u, %s)", i ? ", " : "", is_wanted ? "true" : "false", infos[i].code,
                      infos[i].fields);
    }
    buffer_puts(&sql, ") AS info(is_wanted, code, a, b, c) WHERE is_wanted");
    AdbcStatusCode status = answer(handle,
                                   (Request){.sql = buffer_text(&sql),
                                             .adjust_schema = adjust_info_schema,
                                             .adjust_batch = adjust_info_batch},
                                   out, error);
    arena_destroy(arena);
    return status;
}

static AdbcStatusCode get_table_types(struct AdbcConnection *handle, ArrowArrayStream *out,
                                      AdbcError *error) {
    return answer(handle,
                  (Request){.sql = text_of("SELECT table_type FROM system.jdbc.table_types ORDER BY 1")}, out,
                  error);
}

static AdbcStatusCode get_table_schema(struct AdbcConnection *handle, const char *catalog, const char *schema,
                                       const char *table, ArrowSchema *out, AdbcError *error) {
    Connection *connection = adbc_connection_of(handle, error);
    Error err;
    if (!connection)
        return ADBC_STATUS_INVALID_STATE;
    if (!table || !*table)
        return adbc_outcome(fail_with(&err, ERR_INVALID_ARGUMENTS, "No table is named"), error, &err);
    Arena *arena = arena_create(NULL);
    TableName name = {catalog && *catalog ? catalog : NULL, schema && *schema ? schema : NULL, table};
    Text sql = text_of(string_format(arena, "TABLE %s", adbc_table_sql(arena, connection, name)));
    bool ok =
        adbc_describe((Request){.connection = connection, .sql = sql}, PURPOSE_DESCRIBE_OUTPUT, out, &err);
    arena_destroy(arena);
    err.position = (SourcePos){0};
    return adbc_outcome(ok, error, &err);
}

#define OBJECT_COLUMN                                                                               \
    "ROW(column_name varchar, ordinal_position integer, remarks varchar, xdbc_data_type smallint, " \
    "xdbc_type_name varchar, xdbc_column_size integer, xdbc_decimal_digits smallint, "              \
    "xdbc_num_prec_radix smallint, xdbc_nullable smallint, xdbc_column_def varchar, "               \
    "xdbc_sql_data_type smallint, xdbc_datetime_sub smallint, xdbc_char_octet_length integer, "     \
    "xdbc_is_nullable varchar, xdbc_scope_catalog varchar, xdbc_scope_schema varchar, "             \
    "xdbc_scope_table varchar, xdbc_is_autoincrement boolean, xdbc_is_generatedcolumn boolean)"
#define OBJECT_CONSTRAINT                                                                            \
    "ROW(constraint_name varchar, constraint_type varchar, constraint_column_names array(varchar), " \
    "constraint_column_usage array(ROW(fk_catalog varchar, fk_db_schema varchar, fk_table varchar, " \
    "fk_column_name varchar)))"
#define OBJECT_TABLE                                                                       \
    "ROW(table_name varchar, table_type varchar, table_columns array(" OBJECT_COLUMN "), " \
    "table_constraints array(" OBJECT_CONSTRAINT "))"
#define OBJECT_SCHEMA "ROW(db_schema_name varchar, db_schema_tables array(" OBJECT_TABLE "))"

// Each level gathers its items for the one above. The conditions are, in turn, on the columns, on whether
// tables list them, on the tables, and so on.
#define OBJECTS_SQL                                                                                          \
    "WITH of_tables AS (SELECT table_cat, table_schem, table_name, array_agg(CAST(ROW(column_name, "         \
    "ordinal_position, remarks, data_type, type_name, column_size, decimal_digits, num_prec_radix, "         \
    "nullable, "                                                                                             \
    "NULL, NULL, NULL, char_octet_length, is_nullable, NULL, NULL, NULL, NULL, NULL) AS " OBJECT_COLUMN ") " \
    "ORDER BY ordinal_position) AS items FROM system.jdbc.columns WHERE %s GROUP BY 1, 2, 3), "              \
    "of_schemas AS (SELECT table_cat, table_schem, array_agg(CAST(ROW(table_name, table_type, "              \
    "IF(%s, coalesce(items, ARRAY[])), IF(%s, ARRAY[])) AS " OBJECT_TABLE ") ORDER BY table_name) AS items " \
    "FROM (SELECT * FROM system.jdbc.tables WHERE %s) "                                                      \
    "LEFT JOIN of_tables USING (table_cat, table_schem, table_name) GROUP BY 1, 2), "                        \
    "of_catalogs AS (SELECT table_cat, array_agg(CAST(ROW(table_schem, IF(%s, coalesce(items, ARRAY[]))) "   \
    "AS " OBJECT_SCHEMA ") ORDER BY table_schem) AS items "                                                  \
    "FROM (SELECT * FROM system.jdbc.schemas AS s(table_schem, table_cat) WHERE %s) "                        \
    "LEFT JOIN of_schemas USING (table_cat, table_schem) GROUP BY 1) "                                       \
    "SELECT table_cat AS catalog_name, IF(%s, coalesce(items, ARRAY[])) AS catalog_db_schemas "              \
    "FROM (SELECT * FROM system.jdbc.catalogs WHERE %s) LEFT JOIN of_catalogs USING (table_cat) ORDER BY 1"

// Names are in lower case, however they were written.
static const char *and_like(Arena *arena, const char *condition, const char *column, const char *pattern) {
    TextBuffer literal = {.arena = arena};
    format_string(&literal, "", pattern ? pattern : "");
    return pattern ? string_format(arena, "%s AND %s LIKE lower(%s)", condition, column, literal.data)
                   : condition;
}

static const char *and_of_types(Arena *arena, const char *condition, const char **types) {
    TextBuffer list = {.arena = arena};
    for (const char **type = types; type && *type; type++)
        format_string(&list, ", ", *type);
    return types ? string_format(arena, "%s AND table_type IN (''%s)", condition, buffer_string(&list))
                 : condition;
}

static AdbcStatusCode get_objects(struct AdbcConnection *handle, int depth, const char *catalog,
                                  const char *schema, const char *table, const char **table_types,
                                  const char *column, ArrowArrayStream *out, AdbcError *error) {
    Error err;
    if (depth < ADBC_OBJECT_DEPTH_ALL || depth > ADBC_OBJECT_DEPTH_TABLES)
        return adbc_outcome(fail_with(&err, ERR_INVALID_ARGUMENTS, "There is no depth %d", depth), error,
                            &err);
    Arena *arena = arena_create(NULL);
    const char *has_schemas = depth != ADBC_OBJECT_DEPTH_CATALOGS ? "true" : "false";
    const char *has_tables =
        depth == ADBC_OBJECT_DEPTH_ALL || depth == ADBC_OBJECT_DEPTH_TABLES ? "true" : "false";
    const char *has_columns = depth == ADBC_OBJECT_DEPTH_ALL ? "true" : "false";
    const char *catalogs = and_like(arena, "true", "table_cat", catalog);
    const char *schemas = and_like(arena, catalogs, "table_schem", schema);
    const char *tables = and_like(arena, schemas, "table_name", table);
    const char *columns = and_like(arena, tables, "column_name", column);
    const char *sql = string_format(
        arena, OBJECTS_SQL, string_format(arena, "%s AND %s", has_columns, columns), has_columns, has_columns,
        string_format(arena, "%s AND %s", has_tables, and_of_types(arena, tables, table_types)), has_tables,
        string_format(arena, "%s AND %s", has_schemas, schemas), has_schemas, catalogs);
    AdbcStatusCode status = answer(handle, (Request){.sql = text_of(sql)}, out, error);
    arena_destroy(arena);
    return status;
}

void adbc_metadata_fill(struct AdbcDriver *driver) {
    driver->ConnectionGetInfo = get_info;
    driver->ConnectionGetTableTypes = get_table_types;
    driver->ConnectionGetTableSchema = get_table_schema;
    driver->ConnectionGetObjects = get_objects;
}
