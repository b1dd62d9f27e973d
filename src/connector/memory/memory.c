// connector/memory/memory.c: the schemas and names of memory tables and views.
#include "connector/memory/memory.h"
#include "connector/memory/entry.h"

#include <search.h>

// Search trees hold schemas and entries, each of which begins with its name.
typedef struct Schema {
    const char *name;
    Arena *arena;
    void *tables;
} Schema;

typedef struct Catalog {
    Connector connector;
    Arena *arena;
    Budget budget;        // short of the process's, so that full tables leave room to query and drop them
    pthread_mutex_t lock; // over the trees; taken before a table's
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
    bool only_views;
} Listing;

static void list_name(const void *node, VISIT visit, void *context) {
    const Listing *listing = context;
    const void *item = *(const void *const *)node;
    if ((visit == postorder || visit == leaf) && (!listing->only_views || !((const Entry *)item)->rows))
        LIST_PUSH(listing->arena, listing->names,
                  text_to_string(listing->arena, text_of(*(const char *const *)item)));
}

static bool list_schemas(Connector *connector, Arena *arena, NameList *out, UNUSED Error *err) {
    Catalog *catalog = lock_catalog(connector);
    twalk_r(catalog->schemas, list_name, &(Listing){arena, out, false});
    return unlock_with(catalog, true);
}

static bool list_entries(Connector *connector, const char *schema_name, Listing listing) {
    Catalog *catalog = lock_catalog(connector);
    const Schema *schema = find_named(&catalog->schemas, schema_name);
    twalk_r(schema ? schema->tables : NULL, list_name, &listing);
    return unlock_with(catalog, true);
}

static bool list_tables(Connector *connector, const char *schema, Arena *arena, NameList *out,
                        UNUSED Error *err) {
    return list_entries(connector, schema, (Listing){arena, out, false});
}

static bool list_views(Connector *connector, const char *schema, Arena *arena, NameList *out,
                       UNUSED Error *err) {
    return list_entries(connector, schema, (Listing){arena, out, true});
}

static bool find_table(Connector *connector, const char *schema_name, const char *name, Arena *arena,
                       Table **out, UNUSED Error *err) {
    // If the rows are dropped before the snapshot is made, another table may have replaced them.
    for (*out = NULL; !*out;) {
        Catalog *catalog = lock_catalog(connector);
        const Schema *schema = find_named(&catalog->schemas, schema_name);
        Entry *entry = schema ? find_named(&schema->tables, name) : NULL;
        if (!unlock_with(catalog, entry && entry_retain(entry)))
            return true;
        *out = snapshot_create(entry, arena);
        entry_release(entry);
    }
    (*out)->name = (TableName){.schema = schema_name, .table = name};
    return true;
}

static Schema *require_schema(Catalog *catalog, const char *name, Error *err) {
    Schema *schema = find_named(&catalog->schemas, name);
    return schema ? schema : fail_null(err, ERR_SCHEMA_NOT_FOUND, "Schema '%s' does not exist", name);
}

static void destroy_schema(void *object) {
    Schema *schema = object;
    tdestroy(schema->tables, entry_release);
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

static bool create_schema(Connector *connector, const char *name, UNUSED Options properties, Error *err) {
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

static bool move_schema(Catalog *catalog, const char *from, const char *to, Error *err) {
    Schema *schema = require_schema(catalog, from, err);
    TRY(schema && add_schema(catalog, to, err));
    ((Schema *)find_named(&catalog->schemas, to))->tables = schema->tables;
    schema->tables = NULL;
    return remove_schema(catalog, from, err);
}

static bool rename_schema(Connector *connector, const char *schema, const char *name, Error *err) {
    Catalog *catalog = lock_catalog(connector);
    return unlock_with(catalog, move_schema(catalog, schema, name, err));
}

// The schema in which a table can take the name.
static Schema *require_free_name(Catalog *catalog, const char *schema_name, const char *name, Error *err) {
    Schema *schema = require_schema(catalog, schema_name, err);
    if (schema && find_named(&schema->tables, name))
        return fail_null(err, ERR_TABLE_ALREADY_EXISTS, "Table '%s.%s' already exists", schema_name, name);
    return schema;
}

static bool add_entry(Catalog *catalog, const char *schema_name, Entry *entry, Error *err) {
    Schema *schema = require_free_name(catalog, schema_name, entry->name, err);
    return schema && add_named(&schema->tables, entry, err) && entry_retain(entry);
}

// Where the catalog keeps an entry.
typedef struct Place {
    Schema *schema;
    Entry **entry; // the key of its node in the tree
} Place;

static Place find_place(Catalog *catalog, TableName name) {
    Schema *schema = find_named(&catalog->schemas, name.schema);
    return (Place){schema, schema ? tfind(&name.table, &schema->tables, compare_names) : NULL};
}

// Another table may have taken the name since the snapshot was made.
static bool require_place(Catalog *catalog, const Table *snapshot, Place *out, Error *err) {
    *out = find_place(catalog, snapshot->name);
    if (out->entry && (*out->entry)->rows == snapshot_entry(snapshot)->rows)
        return true;
    fail_with(err, ERR_TABLE_NOT_FOUND, "Table '%s.%s' does not exist", snapshot->name.schema,
              snapshot->name.table);
    return false;
}

// With one of the same name.
static bool replace_entry(Place place, Entry *entry) {
    entry_release(*place.entry);
    return (*place.entry = entry_retain(entry));
}

static bool remove_entry(Place place) {
    Entry *entry = *place.entry;
    tdelete(entry, &place.schema->tables, compare_names);
    entry_release(entry);
    return true;
}

// An insert into a table that nobody else knows, and that is named at commit.
typedef struct Creation {
    TableWrite write;
    TableWrite *insert;
    Connector *connector;
    Entry *entry;
    const Table *replaced; // or NULL
} Creation;

static PageSink *open_creation_sink(TableWrite *write, const SinkPlace *place, Arena *arena, Error *err) {
    TableWrite *insert = ((Creation *)write)->insert;
    return insert->open_sink(insert, place, arena, err);
}

static bool replace_table(Catalog *catalog, const Table *snapshot, Entry *entry, Error *err) {
    Place place = find_place(catalog, snapshot->name);
    Entry *old = snapshot_entry(snapshot);
    if (place.entry && *place.entry == old && stored_table_close(old->rows, snapshot_rows(snapshot)))
        return replace_entry(place, entry);
    return fail_with(err, ERR_TRANSACTION_CONFLICT,
                     "Table '%s.%s' was changed by another statement meanwhile", snapshot->name.schema,
                     snapshot->name.table);
}

static bool commit_creation(TableWrite *write, Error *err) {
    Creation *creation = (Creation *)write;
    TRY(creation->insert->commit(creation->insert, err));
    Catalog *catalog = lock_catalog(creation->connector);
    if (!creation->replaced)
        return unlock_with(catalog, add_entry(catalog, write->name.schema, creation->entry, err));
    TRY(unlock_with(catalog, replace_table(catalog, creation->replaced, creation->entry, err)));
    stored_table_drop(snapshot_entry(creation->replaced)->rows);
    return true;
}

static Creation *begin_creation(Connector *connector, const Table *definition, Arena *arena, Error *err) {
    TableName name = definition->name;
    if (definition->columns.count == 0)
        return fail_null(err, ERR_TABLE_HAS_NO_COLUMNS, "Table '%s.%s' has no columns", name.schema,
                         name.table);
    Catalog *catalog = (Catalog *)connector;
    StoredTable *rows = stored_table_create(&catalog->budget, definition->columns);
    Entry *entry = entry_create(&catalog->budget, name.table, definition, rows);
    stored_table_release(rows);
    arena_defer(arena, entry_release, entry);
    TRY(budget_check(&catalog->budget, err));
    ColumnDefs columns = entry->definition.columns;
    Creation *creation = ARENA_NEW(arena, Creation);
    *creation = (Creation){.write = {name, columns, open_creation_sink, commit_creation},
                           .insert = stored_table_write(rows, name, columns, arena),
                           .connector = connector,
                           .entry = entry};
    return creation;
}

static TableWrite *begin_create(Connector *connector, TableName name, ColumnDefs columns, const char *comment,
                                UNUSED Options properties, Arena *arena, Error *err) {
    Catalog *catalog = lock_catalog(connector);
    TRY(unlock_with(catalog, require_free_name(catalog, name.schema, name.table, err)));
    Creation *creation =
        begin_creation(connector, &(Table){.name = name, .columns = columns, .comment = comment}, arena, err);
    return creation ? &creation->write : NULL;
}

static TableWrite *begin_replace(Connector *connector, Table *table, ColumnDefs columns, const char *comment,
                                 UNUSED Options properties, Arena *arena, Error *err) {
    Creation *creation = begin_creation(
        connector, &(Table){.name = table->name, .columns = columns, .comment = comment}, arena, err);
    TRY(creation);
    creation->replaced = table;
    return &creation->write;
}

static TableWrite *begin_insert(UNUSED Connector *connector, Table *table, Arena *arena, UNUSED Error *err) {
    return stored_table_write(snapshot_entry(table)->rows, table->name, table->columns, arena);
}

static bool put_view(Catalog *catalog, TableName name, Entry *entry, bool replace, Error *err) {
    TRY(budget_check(&catalog->budget, err));
    Place place = find_place(catalog, name);
    return replace && place.entry && !(*place.entry)->rows ? replace_entry(place, entry)
                                                           : add_entry(catalog, name.schema, entry, err);
}

static bool create_view(Connector *connector, const Table *view, bool replace, Error *err) {
    Catalog *catalog = lock_catalog(connector);
    Entry *entry = entry_create(&catalog->budget, view->name.table, view, NULL);
    bool ok = put_view(catalog, view->name, entry, replace, err);
    entry_release(entry);
    return unlock_with(catalog, ok);
}

static bool change_entry(Catalog *catalog, const Table *snapshot, const TableChange *change, Error *err) {
    Place place;
    TRY(require_place(catalog, snapshot, &place, err));
    Entry *changed = entry_change(*place.entry, change, err);
    TRY(changed);
    bool ok = budget_check(&catalog->budget, err);
    if (ok && change->kind == CHANGE_NAME)
        ok = add_entry(catalog, change->schema, changed, err) && remove_entry(place);
    else if (ok)
        replace_entry(place, changed);
    entry_release(changed);
    return ok;
}

static bool alter_table(Connector *connector, Table *snapshot, const TableChange *change, Error *err) {
    Catalog *catalog = lock_catalog(connector);
    return unlock_with(catalog, change_entry(catalog, snapshot, change, err));
}

static bool drop_table(Connector *connector, Table *snapshot, Error *err) {
    Catalog *catalog = lock_catalog(connector);
    Place place;
    TRY(unlock_with(catalog, require_place(catalog, snapshot, &place, err) && remove_entry(place)));
    if (!snapshot->view)
        stored_table_drop(snapshot_entry(snapshot)->rows);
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
                                     .list_views = list_views,
                                     .create_schema = create_schema,
                                     .drop_schema = drop_schema,
                                     .rename_schema = rename_schema,
                                     .begin_create = begin_create,
                                     .begin_insert = begin_insert,
                                     .begin_replace = begin_replace,
                                     .create_view = create_view,
                                     .alter_table = alter_table,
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
