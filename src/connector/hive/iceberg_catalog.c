// connector/hive/iceberg_catalog.c: Iceberg tables in a metastore, each a pointer to its metadata file.
// The pointer moves under the table's exclusive lock, as in Iceberg's own library and in Trino. The call also
// says what it expects to replace, which Hive checks in its transaction from 2.3.10 and 4.0 on.
#include "base/cpu.h"
#include "connector/hive/hive.h"
#include "connector/hive/types.h"
#include "connector/hive/view.h"
#include "connector/iceberg/catalog.h"
#include "connector/iceberg/commit.h"
#include "connector/iceberg/documents.h"
#include "net/background.h"

#include <limits.h>
#include <unistd.h>

#define POINTER "metadata_location"
#define LOCKING "iceberg.hive-catalog.locking-enabled"
#define LOCK_TIMEOUT_NS INT64_C(180000000000)

enum { LOCK_EXCLUSIVE = 3, LOCK_ON_TABLE = 2, LOCK_ACQUIRED = 1, LOCK_WAITING = 2, MOST_LOCK_PAUSE_MS = 250 };
enum { INVALID_OPERATION = 1 }; // an exception of alter_table

const char *const iceberg_metastore_properties[] = {METASTORE_PROPERTIES, LOCKING, NULL};

typedef struct MetastoreCatalog {
    IcebergCatalog catalog;
    Metastore metastore;
    const Storage *storage;
    bool takes_locks;
} MetastoreCatalog;

static const Metastore *metastore_of(const IcebergCatalog *catalog) {
    return &((const MetastoreCatalog *)catalog)->metastore;
}

static bool list_schemas(IcebergCatalog *catalog, Arena *arena, NameList *out, Error *err) {
    return metastore_list_schemas(metastore_of(catalog), arena, out, err);
}

static bool create_schema(IcebergCatalog *catalog, const char *schema, const char *location, Error *err) {
    return metastore_create_schema(metastore_of(catalog), ((MetastoreCatalog *)catalog)->storage, schema,
                                   location, err);
}

static bool drop_schema(IcebergCatalog *catalog, const char *schema, Error *err) {
    return metastore_drop_schema(metastore_of(catalog), schema, err);
}

static const char *schema_location(IcebergCatalog *catalog, const char *schema, Arena *arena, Error *err) {
    return metastore_schema_location(metastore_of(catalog), schema, arena, err);
}

static bool list(IcebergCatalog *catalog, const char *schema, bool only_views, Arena *arena, NameList *out,
                 Error *err) {
    return metastore_list_tables(metastore_of(catalog), schema, only_views, arena, out, err);
}

static bool load(IcebergCatalog *catalog, const char *schema, const char *name, Arena *arena,
                 CatalogEntry *out, Error *err) {
    Wire *stored;
    TRY(metastore_find_table(metastore_of(catalog), (TableName){NULL, schema, name}, arena, &stored, err));
    if (!stored || stored_is_view(stored))
        return !stored || (out->view = view_of_metastore(stored, arena, err));
    out->metadata_location = table_parameter(stored, POINTER, NULL);
    return (out->metadata_location && table_parameter_is(stored, "table_type", "iceberg")) ||
           fail_with(err, ERR_UNSUPPORTED_TABLE_TYPE, "Not an Iceberg table: %s.%s", schema, name);
}

// `*id` is set as soon as there is a request to withdraw, even if this fails.
static bool lock_table(const IcebergCatalog *catalog, TableName name, Arena *arena, Wire **id, Error *err) {
    const Metastore *metastore = metastore_of(catalog);
    char host[HOST_NAME_MAX + 1] = "";
    MetastoreReply reply;
    if (!((const MetastoreCatalog *)catalog)->takes_locks)
        return true;
    gethostname(host, sizeof host - 1);
    Wire *component = WIRE_STRUCT_OF(arena, wire_number(arena, WIRE_I32, LOCK_EXCLUSIVE),
                                     wire_number(arena, WIRE_I32, LOCK_ON_TABLE),
                                     wire_string(arena, name.schema), wire_string(arena, name.table));
    TRY(METASTORE_CALL(metastore, "lock", arena, &reply, err,
                       WIRE_STRUCT_OF(arena, wire_list(arena, WIRE_STRUCT, (Wires){&component, 1, 0}), NULL,
                                      wire_string(arena, metastore->user), wire_string(arena, host))));
    *id = WIRE_STRUCT_OF(arena, wire_field(reply.value, 1));
    int64_t deadline_ns = clock_monotonic_ns() + LOCK_TIMEOUT_NS;
    for (uint32_t pause_ms = 10;
         wire_integer(wire_field(reply.value, 2), 0) == LOCK_WAITING && clock_monotonic_ns() < deadline_ns;
         pause_ms = MIN(2 * pause_ms, MOST_LOCK_PAUSE_MS))
        TRY(background_sleep(pause_ms, err) &&
            METASTORE_CALL(metastore, "check_lock", arena, &reply, err, *id));
    return wire_integer(wire_field(reply.value, 2), 0) == LOCK_ACQUIRED ||
           fail_conflict(name, "another writer holds its lock in the metastore", err);
}

// If this fails, the metastore lets the lock expire.
static void unlock_table(const IcebergCatalog *catalog, Wire *id, Arena *arena) {
    MetastoreReply reply;
    Error ignored;
    const atomic_bool *is_cancelled = cancel_watch(NULL);
    bool is_released = !id || METASTORE_CALL(metastore_of(catalog), "unlock", arena, &reply, &ignored, id);
    (void)is_released;
    cancel_watch(is_cancelled);
}

// Hive's copy of the columns is only for show.
static Wire *describe_storage(const CatalogCommit *request, Arena *arena) {
    static const StorageClasses classes = {"org.apache.hadoop.mapred.FileInputFormat",
                                           "org.apache.hadoop.mapred.FileOutputFormat",
                                           "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"};
    Wires fields = {0};
    FOR_EACH (column, request->columns)
        LIST_PUSH(arena, &fields,
                  stored_field(arena, column.name,
                               column.type ? hive_type_spell(arena, column.type) : "string", NULL));
    return stored_storage(arena, fields, json_text_or(request->metadata, "location", NULL), classes);
}

static CommitOutcome create_table(const Metastore *metastore, TableName name, const CatalogCommit *request,
                                  Arena *arena, Error *err) {
    Wire *stored = stored_table(arena, metastore, name, "EXTERNAL_TABLE", describe_storage(request, arena));
    MetastoreReply reply;
    wire_put(arena, wire_field(stored, TABLE_PARAMETERS), "table_type", "ICEBERG");
    wire_put(arena, wire_field(stored, TABLE_PARAMETERS), POINTER, request->metadata_location);
    return metastore_create_table(metastore, stored, arena, &reply, err) ? COMMIT_DONE
           : err->code == ERR_TABLE_ALREADY_EXISTS                       ? COMMIT_CONFLICT
           : create_may_have_acted(&reply)                               ? COMMIT_UNKNOWN
                                                                         : COMMIT_FAILED;
}

// A storage handler's classes stay as they are.
static void update_storage(Wire *stored, const CatalogCommit *request, Arena *arena) {
    Wire *storage = wire_field(stored, TABLE_STORAGE), *fresh = describe_storage(request, arena);
    if (!storage || storage->type != WIRE_STRUCT) {
        wire_set(arena, stored, TABLE_STORAGE, fresh);
        return;
    }
    wire_set(arena, storage, STORAGE_COLUMNS, wire_field(fresh, STORAGE_COLUMNS));
    wire_set(arena, storage, STORAGE_LOCATION, wire_field(fresh, STORAGE_LOCATION));
}

static CommitOutcome move_pointer(const Metastore *metastore, TableName name, const CatalogCommit *request,
                                  bool with_columns, Arena *arena, Error *err) {
    const char *expected = request->base->metadata_location;
    Wire *stored, *context = wire_map(arena);
    MetastoreReply reply;
    TRY(metastore_find_table(metastore, name, arena, &stored, err));
    if (strcmp(table_parameter(stored, POINTER, ""), expected) != 0)
        return COMMIT_CONFLICT;
    Wire *parameters = stored_parameters(arena, stored, TABLE_PARAMETERS);
    wire_put(arena, parameters, POINTER, request->metadata_location);
    wire_put(arena, parameters, "previous_" POINTER, expected);
    wire_put(arena, context, "expected_parameter_key", POINTER);
    wire_put(arena, context, "expected_parameter_value", expected);
    if (with_columns)
        update_storage(stored, request, arena);
    if (metastore_alter_table(metastore, name, stored, context, arena, &reply, err))
        return COMMIT_DONE;
    if (strstr(err->message, "The table has been modified"))
        return COMMIT_CONFLICT;
    // By default Hive refuses columns that differ from those in their places before, as after DROP COLUMN.
    if (reply.exception == INVALID_OPERATION)
        return with_columns ? move_pointer(metastore, name, request, false, arena, err) : COMMIT_FAILED;
    return reply.is_lost || reply.exception ? COMMIT_UNKNOWN : COMMIT_FAILED;
}

static CommitOutcome commit(IcebergCatalog *catalog, const CatalogCommit *request, Arena *arena, Error *err) {
    TableName name = {NULL, request->schema, request->name};
    Wire *lock = NULL;
    if (!request->base)
        return create_table(metastore_of(catalog), name, request, arena, err);
    CommitOutcome outcome = lock_table(catalog, name, arena, &lock, err)
                                ? move_pointer(metastore_of(catalog), name, request, true, arena, err)
                                : COMMIT_FAILED;
    unlock_table(catalog, lock, arena);
    return outcome;
}

// A rename sends the whole object back, so without the lock it could undo a commit. Without `to` it drops.
static bool remove_name(const IcebergCatalog *catalog, TableName name, const CatalogEntry *entry,
                        const TableName *to, Error *err) {
    const Metastore *metastore = metastore_of(catalog);
    Arena *arena = arena_create(NULL);
    Wire *lock = NULL, *stored;
    bool ok = lock_table(catalog, name, arena, &lock, err) &&
              (stored = metastore_table_again(metastore, name, arena, err)) &&
              ((entry->view ? stored_is_view(stored)
                            : strcmp(table_parameter(stored, POINTER, ""), entry->metadata_location) == 0) ||
               fail_conflict(name, "another statement has changed it", err)) &&
              (to ? metastore_rename_table(metastore, name, stored, *to, arena, err)
                  : metastore_drop_table(metastore, name, false, arena, err));
    unlock_table(catalog, lock, arena);
    arena_destroy(arena);
    return ok;
}

static bool rename_entry(IcebergCatalog *catalog, TableName from, const CatalogEntry *entry, TableName to,
                         Error *err) {
    return remove_name(catalog, from, entry, &to, err);
}

static bool drop(IcebergCatalog *catalog, TableName name, const CatalogEntry *entry, Error *err) {
    return remove_name(catalog, name, entry, NULL, err);
}

static bool create_view(IcebergCatalog *catalog, const Table *view, bool replace, Error *err) {
    return metastore_create_view(metastore_of(catalog), view, replace, err);
}

static void destroy(UNUSED IcebergCatalog *catalog) {} // it lives in the setup's arena

Connector *iceberg_metastore_create(const CatalogSetup *setup, Error *err) {
    static const IcebergCatalogOps ops = {.list_schemas = list_schemas,
                                          .create_schema = create_schema,
                                          .drop_schema = drop_schema,
                                          .schema_location = schema_location,
                                          .list = list,
                                          .load = load,
                                          .commit = commit,
                                          .rename = rename_entry,
                                          .drop = drop,
                                          .create_view = create_view,
                                          .destroy = destroy};
    MetastoreCatalog *catalog = ARENA_NEW(setup->arena, MetastoreCatalog);
    *catalog = (MetastoreCatalog){.catalog.ops = &ops, .storage = setup->storage, .takes_locks = true};
    TRY(metastore_configure(setup->properties, setup->arena, &catalog->metastore, err) &&
        properties_flag(setup->properties, LOCKING, &catalog->takes_locks, err));
    return iceberg_connector_create(&catalog->catalog, setup->storage);
}
