// connector/memory/memory.c: the schemas and names of memory tables.
#include "connector/memory/memory.h"
#include "connector/memory/stored_table.h"

#include <search.h>

// Search trees hold schemas and tables, each of which begins with its name.
typedef struct Schema {
    const char *name;
    Arena *arena;
    void *tables;
} Schema;

typedef struct Catalog {
    Connector connector;
    Arena *arena;
    Budget budget;        // short of the process's, so that full tables leave room to query and drop them
    pthread_mutex_t lock; // over the trees; never held while waiting for a table's
    void *schemas;
} Catalog;

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void *find_named(void *const *tree, const char *name) {
    void **node = tfind(&name, tree, compare_names);
    return node ? *node : NULL;
}

static bool add_named(void **tree, void *item, Error *err) {
    return tsearch(item, tree, compare_names) ||
           fail_with(err, ERR_EXCEEDED_LOCAL_MEMORY_LIMIT, "The system has no memory for another name");
}

static Catalog *lock_catalog(Connector *connector) {
    Catalog *catalog = (Catalog *)connector;
    pthread_mutex_lock(&catalog->lock);
    return catalog;
}

static bool unlock_with(Catalog *catalog, bool result) {
    pthread_mutex_unlock(&catalog->lock);
    return result;
}

typedef struct Listing {
    Arena *arena;
    NameList *names;
} Listing;

static void list_name(const void *node, VISIT visit, void *context) {
    const Listing *listing = context;
    if (visit == postorder || visit == leaf)
        LIST_PUSH(listing->arena, listing->names,
                  text_to_string(listing->arena, text_of(**(const char **const *)node)));
}

static bool list_schemas(Connector *connector, Arena *arena, NameList *out, UNUSED Error *err) {
    Catalog *catalog = lock_catalog(connector);
    twalk_r(catalog->schemas, list_name, &(Listing){arena, out});
    return unlock_with(catalog, true);
}

static bool list_tables(Connector *connector, const char *schema_name, Arena *arena, NameList *out,
                        UNUSED Error *err) {
    Catalog *catalog = lock_catalog(connector);
    const Schema *schema = find_named(&catalog->schemas, schema_name);
    twalk_r(schema ? schema->tables : NULL, list_name, &(Listing){arena, out});
    return unlock_with(catalog, true);
}

static bool find_table(Connector *connector, const char *schema_name, const char *name, Arena *arena,
                       Table **out, UNUSED Error *err) {
    Catalog *catalog = lock_catalog(connector);
    const Schema *schema = find_named(&catalog->schemas, schema_name);
    StoredTable *table = schema ? find_named(&schema->tables, name) : NULL;
    if (table)
        stored_table_retain(table);
    pthread_mutex_unlock(&catalog->lock);
    *out = table ? snapshot_create(table, arena) : NULL;
    if (table)
        stored_table_release(table);
    return true;
}

static Schema *require_schema(Catalog *catalog, const char *name, Error *err) {
    Schema *schema = find_named(&catalog->schemas, name);
    return schema ? schema : fail_null(err, ERR_SCHEMA_NOT_FOUND, "Schema '%s' does not exist", name);
}

static void destroy_schema(void *object) {
    Schema *schema = object;
    tdestroy(schema->tables, stored_table_release);
    arena_destroy(schema->arena);
}

static bool add_schema(Catalog *catalog, const char *name, Error *err) {
    if (find_named(&catalog->schemas, name))
        return fail_with(err, ERR_SCHEMA_ALREADY_EXISTS, "Schema '%s' already exists", name);
    Arena *arena = arena_create(&catalog->budget);
    Schema *schema = ARENA_NEW(arena, Schema);
    *schema = (Schema){.name = text_to_string(arena, text_of(name)), .arena = arena};
    if (budget_check(&catalog->budget, err) && add_named(&catalog->schemas, schema, err))
        return true;
    destroy_schema(schema);
    return false;
}

static bool create_schema(Connector *connector, const char *name, Error *err) {
    Catalog *catalog = lock_catalog(connector);
    return unlock_with(catalog, add_schema(catalog, name, err));
}

static bool remove_schema(Catalog *catalog, const char *name, Error *err) {
    Schema *schema = require_schema(catalog, name, err);
    TRY(schema);
    if (schema->tables)
        return fail_with(err, ERR_SCHEMA_NOT_EMPTY, "Cannot drop non-empty schema '%s'", name);
    tdelete(schema, &catalog->schemas, compare_names);
    destroy_schema(schema);
    return true;
}

static bool drop_schema(Connector *connector, const char *name, Error *err) {
    Catalog *catalog = lock_catalog(connector);
    return unlock_with(catalog, remove_schema(catalog, name, err));
}

// The schema in which `table` can take its name.
static Schema *require_free_name(Catalog *catalog, const StoredTable *table, Error *err) {
    Schema *schema = require_schema(catalog, table->schema, err);
    if (schema && find_named(&schema->tables, table->name))
        return fail_null(err, ERR_TABLE_ALREADY_EXISTS, "Table '%s.%s' already exists", table->schema,
                         table->name);
    return schema;
}

// An insert into a table that nobody else knows, and that is named at commit.
typedef struct Creation {
    TableWrite write;
    TableWrite *insert;
    Connector *connector;
    StoredTable *table;
} Creation;

static PageSink *open_creation_sink(TableWrite *write, Arena *arena, Error *err) {
    TableWrite *insert = ((Creation *)write)->insert;
    return insert->open_sink(insert, arena, err);
}

static bool commit_creation(TableWrite *write, Error *err) {
    Creation *creation = (Creation *)write;
    TRY(creation->insert->commit(creation->insert, err));
    Catalog *catalog = lock_catalog(creation->connector);
    Schema *schema = require_free_name(catalog, creation->table, err);
    return unlock_with(catalog, schema && add_named(&schema->tables, creation->table, err) &&
                                    stored_table_retain(creation->table));
}

static TableWrite *begin_create(Connector *connector, TableName name, ColumnDefs columns, const char *comment,
                                Arena *arena, Error *err) {
    if (columns.count == 0)
        return fail_null(err, ERR_TABLE_HAS_NO_COLUMNS, "Table '%s.%s' has no columns", name.schema,
                         name.table);
    Catalog *catalog = (Catalog *)connector;
    StoredTable *table = stored_table_create(&catalog->budget, name, columns, comment);
    arena_defer(arena, stored_table_release, table);
    TRY(budget_check(&catalog->budget, err));
    lock_catalog(connector);
    TRY(unlock_with(catalog, require_free_name(catalog, table, err)));
    Creation *creation = ARENA_NEW(arena, Creation);
    *creation = (Creation){{name, table->columns, open_creation_sink, commit_creation},
                           stored_table_write(table, arena),
                           connector,
                           table};
    return &creation->write;
}

static TableWrite *begin_insert(UNUSED Connector *connector, Table *table, Arena *arena, UNUSED Error *err) {
    return stored_table_write(snapshot_table(table), arena);
}

static bool drop_table(Connector *connector, Table *snapshot, Error *err) {
    StoredTable *table = snapshot_table(snapshot);
    Catalog *catalog = lock_catalog(connector);
    Schema *schema = find_named(&catalog->schemas, table->schema);
    // Another table may have taken the name since the snapshot was made.
    bool is_named = schema && find_named(&schema->tables, table->name) == table;
    if (!unlock_with(catalog, is_named && tdelete(table, &schema->tables, compare_names)))
        return fail_with(err, ERR_TABLE_NOT_FOUND, "Table '%s.%s' does not exist", table->schema,
                         table->name);
    stored_table_drop(table);
    stored_table_release(table);
    return true;
}

static void destroy(Connector *connector) {
    Catalog *catalog = (Catalog *)connector;
    tdestroy(catalog->schemas, destroy_schema);
    arena_destroy(catalog->arena);
}

Connector *memory_connector_create(Budget *process_budget, Error *err) {
    static const ConnectorOps ops = {.name = "memory",
                                     .list_schemas = list_schemas,
                                     .list_tables = list_tables,
                                     .find_table = find_table,
                                     .create_schema = create_schema,
                                     .drop_schema = drop_schema,
                                     .begin_create = begin_create,
                                     .begin_insert = begin_insert,
                                     .drop_table = drop_table,
                                     .destroy = destroy};
    Arena *arena = arena_create(process_budget);
    Catalog *catalog = ARENA_NEW(arena, Catalog);
    *catalog =
        (Catalog){.connector = {&ops},
                  .arena = arena,
                  .budget = {.parent = process_budget, .limit_bytes = budget_limit(process_budget) / 10 * 9},
                  .lock = PTHREAD_MUTEX_INITIALIZER};
    if (add_schema(catalog, "default", err))
        return &catalog->connector;
    destroy(&catalog->connector);
    return NULL;
}
