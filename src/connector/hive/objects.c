// connector/hive/objects.c: the metastore's methods, and what their exceptions mean.
#include "connector/hive/objects.h"
#include "base/cpu.h"
#include "connector/iceberg/commit.h"
#include "storage/locations.h"

#include <strings.h>

bool metastore_list_schemas(const Metastore *metastore, Arena *arena, NameList *out, Error *err) {
    MetastoreReply reply;
    TRY(METASTORE_CALL(metastore, "get_all_databases", arena, &reply, err, NULL));
    FOR_EACH (name, wire_parts(reply.value))
        if (strcmp(wire_text(name, ""), "information_schema") != 0) // Hive 3 has one of its own
            LIST_PUSH(arena, out, wire_text(name, ""));
    return true;
}

static bool fail_no_schema(const char *schema, Error *err) {
    return fail_with(err, ERR_SCHEMA_NOT_FOUND, "Schema '%s' does not exist", schema);
}

const char *metastore_schema_location(const Metastore *metastore, const char *schema, Arena *arena,
                                      Error *err) {
    MetastoreReply reply;
    TRY(METASTORE_CALL(metastore, "get_database", arena, &reply, err, wire_string(arena, schema)) ||
        (reply.exception == 1 && fail_no_schema(schema, err)));
    const char *location = wire_text_at(reply.value, DATABASE_LOCATION);
    return *location ? location : fail_null(err, ERR_NOT_SUPPORTED, "Schema '%s' has no location", schema);
}

// The metastore resolves `..` by the text alone, also after a folder that is missing, where examine() stops.
bool metastore_check_location(const Storage *storage, const char *location, ErrorCode code, Error *err) {
    if (!location_is_absolute(location) || strstr(location, "/../") || strcmp(path_name(location), "..") == 0)
        return fail_with(err, code, "A location must be absolute, and cannot have '..' in it");
    return storage->examine(storage, location, &(Entry){0}, err);
}

bool metastore_create_schema(const Metastore *metastore, const Storage *storage, const char *schema,
                             const char *location, Error *err) {
    enum { OWNED_BY_USER = 1 };
    TRY(!location || metastore_check_location(storage, location, ERR_INVALID_SCHEMA_PROPERTY, err));
    Arena *arena = arena_create(NULL);
    MetastoreReply reply;
    Wire *database = WIRE_STRUCT_OF(arena, wire_string(arena, schema), NULL, wire_string(arena, location),
                                    wire_map(arena), NULL, wire_string(arena, metastore->user),
                                    wire_number(arena, WIRE_I32, OWNED_BY_USER));
    bool ok = METASTORE_CALL(metastore, "create_database", arena, &reply, err, database);
    arena_destroy(arena);
    return ok || (reply.exception == 1 &&
                  fail_with(err, ERR_SCHEMA_ALREADY_EXISTS, "Schema '%s' already exists", schema));
}

bool metastore_drop_schema(const Metastore *metastore, const char *schema, Error *err) {
    Arena *arena = arena_create(NULL);
    MetastoreReply reply;
    Wire *no = wire_number(arena, WIRE_BOOL, false);
    bool ok =
        METASTORE_CALL(metastore, "drop_database", arena, &reply, err, wire_string(arena, schema), no, no);
    arena_destroy(arena);
    return ok || (reply.exception == 1 && fail_no_schema(schema, err)) ||
           (reply.exception == 2 &&
            fail_with(err, ERR_SCHEMA_NOT_EMPTY, "Cannot drop non-empty schema '%s'", schema));
}

bool metastore_list_tables(const Metastore *metastore, const char *schema, bool only_views, Arena *arena,
                           NameList *out, Error *err) {
    MetastoreReply reply;
    TRY(METASTORE_CALL(metastore, only_views ? "get_tables_by_type" : "get_all_tables", arena, &reply, err,
                       wire_string(arena, schema), wire_string(arena, only_views ? "*" : NULL),
                       wire_string(arena, only_views ? "VIRTUAL_VIEW" : NULL)));
    wire_append_strings(reply.value, arena, out);
    return true;
}

bool metastore_find_table(const Metastore *metastore, TableName name, Arena *arena, Wire **out, Error *err) {
    MetastoreReply reply;
    bool ok = METASTORE_CALL(
        metastore, "get_table_req", arena, &reply, err,
        WIRE_STRUCT_OF(arena, wire_string(arena, name.schema), wire_string(arena, name.table)));
    *out = wire_field(reply.value, 1);
    if (ok && (!*out || (*out)->type != WIRE_STRUCT))
        return fail_with(err, ERR_HIVE_METASTORE_ERROR, "The metastore's answer about %s.%s is malformed",
                         name.schema, name.table);
    // It trims names, and reads "@catalog#schema". But a table must have one name, for access rules to match.
    if (ok && (strcasecmp(wire_text_at(*out, TABLE_DATABASE), name.schema) != 0 ||
               strcasecmp(wire_text_at(*out, TABLE_NAME), name.table) != 0))
        *out = NULL;
    return ok || reply.exception == 2;
}

Wire *metastore_table_again(const Metastore *metastore, TableName name, Arena *arena, Error *err) {
    Wire *table;
    TRY(metastore_find_table(metastore, name, arena, &table, err) &&
        (table || fail_conflict(name, "another statement has dropped or renamed it", err)));
    return table;
}

static bool fail_taken(const char *schema, const char *table, Error *err) {
    return fail_with(err, ERR_TABLE_ALREADY_EXISTS, "Table '%s.%s' already exists", schema, table);
}

bool metastore_create_table(const Metastore *metastore, Wire *table, Arena *arena, MetastoreReply *reply,
                            Error *err) {
    return METASTORE_CALL(metastore, "create_table", arena, reply, err, table) ||
           (reply->exception == 1 &&
            fail_taken(wire_text_at(table, TABLE_DATABASE), wire_text_at(table, TABLE_NAME), err));
}

bool metastore_alter_table(const Metastore *metastore, TableName name, Wire *table, Wire *context,
                           Arena *arena, MetastoreReply *reply, Error *err) {
    context = context ? context : wire_map(arena);
    wire_put(arena, context, "DO_NOT_UPDATE_STATS", "true"); // or it would list the table's files
    return METASTORE_CALL(metastore, "alter_table_with_environment_context", arena, reply, err,
                          wire_string(arena, name.schema), wire_string(arena, name.table), table,
                          WIRE_STRUCT_OF(arena, context));
}

bool metastore_rename_table(const Metastore *metastore, TableName from, Wire *table, TableName to,
                            Arena *arena, Error *err) {
    Wire *taken;
    TRY(metastore_find_table(metastore, to, arena, &taken, err) &&
        (!taken || fail_taken(to.schema, to.table, err)));
    wire_set(arena, table, TABLE_DATABASE, wire_string(arena, to.schema));
    wire_set(arena, table, TABLE_NAME, wire_string(arena, to.table));
    MetastoreReply reply;
    return metastore_alter_table(metastore, from, table, NULL, arena, &reply, err) ||
           (reply.exception && strstr(err->message, "already exists") && strstr(err->message, "new table") &&
            fail_taken(to.schema, to.table, err));
}

bool metastore_drop_table(const Metastore *metastore, TableName name, bool with_files, Arena *arena,
                          Error *err) {
    MetastoreReply reply;
    return METASTORE_CALL(metastore, "drop_table", arena, &reply, err, wire_string(arena, name.schema),
                          wire_string(arena, name.table), wire_number(arena, WIRE_BOOL, with_files));
}

bool metastore_partitions(const Metastore *metastore, TableName name, NameList names, Arena *arena,
                          Wires *out, Error *err) {
    MetastoreReply reply;
    TRY(METASTORE_CALL(metastore, "get_partitions_by_names", arena, &reply, err,
                       wire_string(arena, name.schema), wire_string(arena, name.table),
                       wire_strings(arena, names)));
    *out = wire_parts(reply.value);
    return true;
}

Wire *stored_field(Arena *arena, const char *name, const char *type, const char *comment) {
    return WIRE_STRUCT_OF(arena, wire_string(arena, name), wire_string(arena, type),
                          wire_string(arena, comment));
}

Wire *stored_storage(Arena *arena, Wires columns, const char *location, StorageClasses classes) {
    Wire *serde = WIRE_STRUCT_OF(arena, NULL, wire_string(arena, classes.serde), wire_map(arena));
    return WIRE_STRUCT_OF(arena, wire_list(arena, WIRE_STRUCT, columns), wire_string(arena, location),
                          wire_string(arena, classes.input), wire_string(arena, classes.output),
                          wire_number(arena, WIRE_BOOL, false), wire_number(arena, WIRE_I32, -1), serde,
                          wire_strings(arena, (NameList){0}), wire_list(arena, WIRE_STRUCT, (Wires){0}),
                          wire_map(arena));
}

Wire *stored_table(Arena *arena, const Metastore *metastore, TableName name, const char *type,
                   Wire *storage) {
    Wire *zero = wire_number(arena, WIRE_I32, 0), *parameters = wire_map(arena);
    wire_put(arena, parameters, "EXTERNAL", strcmp(type, "EXTERNAL_TABLE") == 0 ? "TRUE" : NULL);
    return WIRE_STRUCT_OF(arena, wire_string(arena, name.table), wire_string(arena, name.schema),
                          wire_string(arena, metastore->user),
                          wire_number(arena, WIRE_I32, clock_epoch_us() / 1000000), zero, zero, storage,
                          wire_list(arena, WIRE_STRUCT, (Wires){0}), parameters, NULL, NULL,
                          wire_string(arena, type));
}

Wire *stored_parameters(Arena *arena, Wire *object, int id) {
    const Wire *map = wire_field(object, id);
    if (!map || map->type != WIRE_MAP)
        wire_set(arena, object, id, wire_map(arena));
    return wire_field(object, id);
}

const char *table_parameter(const Wire *table, const char *name, const char *otherwise) {
    return wire_lookup(wire_field(table, TABLE_PARAMETERS), name, otherwise);
}

bool table_parameter_is(const Wire *table, const char *name, const char *value) {
    return strcasecmp(table_parameter(table, name, ""), value) == 0;
}
