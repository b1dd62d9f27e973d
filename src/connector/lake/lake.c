// connector/lake/lake.c: the catalog's operations.
#include "connector/lake/lake.h"
#include "connector/iceberg/found.h"
#include "connector/lake/catalog.h"
#include "connector/lake/copy.h"
#include "connector/lake/created.h"
#include "connector/lake/table.h"
#include "storage/locations.h"

#include <stdlib.h>

static const Directory *directory_of(const Connector *connector) {
    return &((const Lake *)connector)->directory;
}

static bool list_schemas(Connector *connector, Arena *arena, NameList *out, Error *err) {
    Connector *created = ((Lake *)connector)->created;
    return (!created || created->ops->list_schemas(created, arena, out, err)) &&
           directory_schemas(directory_of(connector), arena, out, err);
}

static bool list_tables(Connector *connector, const char *schema, Arena *arena, NameList *out, Error *err) {
    Connector *created = ((Lake *)connector)->created;
    return (!created || created->ops->list_tables(created, schema, arena, out, err)) &&
           directory_tables(directory_of(connector), schema, arena, out, err);
}

static Table *find_version(UNUSED Connector *connector, Table *current, const TableVersion *version,
                           Arena *arena, Error *err) {
    return iceberg_find_version(current, version, arena, err);
}

static bool list_views(Connector *connector, const char *schema, Arena *arena, NameList *out, Error *err) {
    Connector *created = ((Lake *)connector)->created;
    return !created || created->ops->list_views(created, schema, arena, out, err);
}

static Table *open_listing(const Storage *storage, const Listing *listing, const FilesRequest *request,
                           Arena *arena, Error *err) {
    if (listing->iceberg_folder && (request->format || request->options.count))
        return fail_null(err, ERR_NOT_SUPPORTED, "'%s' is an Iceberg table: read it by FROM 'path'",
                         listing->iceberg_folder);
    if (listing->iceberg_folder && request->stays_within)
        return fail_null(
            err, ERR_PERMISSION_DENIED,
            "Access Denied: Cannot read the Iceberg table '%s' by path: it may name files anywhere",
            listing->iceberg_folder);
    if (listing->iceberg_folder)
        return iceberg_open_folder(storage, listing->iceberg_folder, arena, err);
    return lake_table_open(storage, listing, request, arena, err);
}

static bool find_table(Connector *connector, const char *schema, const char *name, Arena *arena, Table **out,
                       Error *err) {
    const Directory *directory = directory_of(connector);
    Connector *created = ((Lake *)connector)->created;
    Entry entry;
    Listing listing = {0};
    *out = NULL;
    TRY(directory_find(directory, schema, name, arena, &entry, err) &&
        (!created || created->ops->find_table(created, schema, name, arena, out, err)));
    if (*out && entry.name && entry_is_table(entry))
        return fail_with(err, ERR_AMBIGUOUS_NAME,
                         "Table %s could be '%s' or the one that was created in the lake", name, entry.name);
    const char *subject = *out || entry.name ? NULL : iceberg_subject_name(name, arena);
    if (subject) {
        Table *table;
        TRY(find_table(connector, schema, subject, arena, &table, err));
        return !table || !table_is_iceberg(table) || (*out = iceberg_system_table(table, name, arena, err));
    }
    return *out || !entry.name ||
           (list_entry(directory->storage, entry, arena, &listing, err) &&
            (*out = open_listing(directory->storage, &listing, &(FilesRequest){0}, arena, err)));
}

static Table *open_files(Connector *connector, const FilesRequest *request, Arena *arena, Error *err) {
    const Storage *storage = directory_of(connector)->storage;
    Listing listing = {0};
    TRY(list_patterns(storage, request->patterns, arena, &listing, err));
    return open_listing(storage, &listing, request, arena, err);
}

static TableWrite *begin_copy(Connector *connector, const char *path, ColumnDefs columns, Options options,
                              Arena *arena, Error *err) {
    return copy_begin(directory_of(connector), path, columns, options, arena, err);
}

static Table *restore_table(Connector *connector, Text saved, Arena *arena, Error *err) {
    return (iceberg_saved(saved) ? iceberg_restore_table
                                 : lake_table_restore)(directory_of(connector)->storage, saved, arena, err);
}

static TableWrite *restore_write(Connector *connector, Text saved, Arena *arena, Error *err) {
    Connector *created = ((Lake *)connector)->created;
    return created && iceberg_saved(saved) ? created->ops->restore_write(created, saved, arena, err)
                                           : copy_restore(directory_of(connector), saved, arena, err);
}

static bool is_remote(const Connector *connector) {
    const Directory *directory = directory_of(connector);
    return directory->root && storage_is_remote(directory->storage, directory->root);
}

static void destroy_created(void *created) { ((Connector *)created)->ops->destroy(created); }
static void destroy(Connector *connector) { arena_destroy(((Lake *)connector)->arena); }

// An object store is not asked: a prefix without keys is an empty directory.
static bool check_root(Arena *arena, const char *root, Error *err) {
    Entry entry = {.kind = ENTRY_FOLDER};
    const Storage *anywhere = storage_create(arena, &(StorageOptions){0}, err);
    TRY(anywhere && (storage_is_remote(anywhere, root) || anywhere->examine(anywhere, root, &entry, err)));
    const char *fault = location_is_web(root)         ? "is a web address, which cannot be listed"
                        : entry.kind == ENTRY_FILE    ? "is a file"
                        : entry.kind == ENTRY_MISSING ? "does not exist"
                                                      : NULL;
    return !fault || fail_with(err, ERR_CONFIGURATION_INVALID, "The data directory '%s' %s", root, fault);
}

// As other engines spell it.
static const char *whole_location(const char *root, Arena *arena) {
    char *local = realpath(location_canonical(arena, root), NULL);
    const char *location = local ? string_format(arena, "file://%s", local) : root;
    free(local);
    return location;
}

static bool mount(Lake *lake, const char *root, const NameList *allowed, Error *err) {
    bool confined = allowed;
    StorageOptions options = confined ? (StorageOptions){.home = root, .is_confined = true, .roots = *allowed}
                                      : (StorageOptions){0};
    TRY(!root || check_root(lake->arena, root, err));
    lake->directory.root = !root ? NULL : confined ? "" : text_to_string(lake->arena, text_of(root));
    TRY(lake->directory.storage = storage_create(lake->arena, &options, err));
    if (root) {
        lake->created =
            iceberg_connector_create(created_catalog_new(&lake->directory, whole_location(root, lake->arena)),
                                     lake->directory.storage);
        arena_defer(lake->arena, destroy_created, lake->created);
        lake_offer_changes(&lake->ops);
    }
    return true;
}

Connector *lake_create(const char *root, const NameList *allowed, Error *err) {
    static const ConnectorOps ops = {.name = "lake",
                                     .list_schemas = list_schemas,
                                     .list_tables = list_tables,
                                     .list_views = list_views,
                                     .find_table = find_table,
                                     .is_remote = is_remote,
                                     .find_version = find_version,
                                     .open_files = open_files,
                                     .begin_copy = begin_copy,
                                     .restore_table = restore_table,
                                     .restore_write = restore_write,
                                     .destroy = destroy};
    Arena *arena = arena_create(NULL);
    Lake *lake = ARENA_NEW(arena, Lake);
    *lake = (Lake){.connector.ops = &lake->ops, .arena = arena, .ops = ops};
    if (mount(lake, root, allowed, err))
        return &lake->connector;
    arena_destroy(arena);
    return NULL;
}
