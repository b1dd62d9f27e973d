// query/catalogs/catalog.c: finding schemas and tables, and pinning a statement's snapshots.
#include "query/catalogs/catalog.h"

#include "base/hash.h"
#include "base/redact.h"
#include "query/catalogs/mount.h"
#include "query/listings/listing.h"

#include <stdlib.h>

Catalog *catalogs_find(const Catalogs *catalogs, const char *name) {
    for (uint32_t i = 0; i < catalogs->list.count; i++)
        if (strcmp(catalogs->list.items[i].name, name) == 0)
            return &catalogs->list.items[i];
    return NULL;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool sorted_names_have(NameList names, const char *name) {
    return names.count && bsearch(&name, names.items, names.count, sizeof name, compare_names);
}

NameList catalogs_list(const Catalogs *catalogs, Arena *arena) {
    NameList names = {0};
    FOR_EACH (catalog, catalogs->list)
        if (access_allows(catalogs->access, ACTION_SEE, (TableName){.catalog = catalog.name}))
            LIST_PUSH(arena, &names, catalog.name);
    return names;
}

// The names are of tables, or without a `schema` of schemas.
static void sort_visible(const Catalog *catalog, const char *schema, NameList *names) {
    uint32_t kept = 0;
    FOR_EACH (name, *names)
        if (access_allows(catalog->access, ACTION_SEE,
                          (TableName){catalog->name, schema ? schema : name, schema ? name : NULL}))
            names->items[kept++] = name;
    names->count = kept;
    if (kept)
        qsort(names->items, kept, sizeof *names->items, compare_names);
}

bool catalog_list_schemas(const Catalog *catalog, Arena *arena, NameList *out, Error *err) {
    NameList own = {0};
    TRY(catalog->connector->ops->list_schemas(catalog->connector, arena, &own, err));
    *out = (NameList){0};
    LIST_PUSH(arena, out, INFORMATION_SCHEMA);
    FOR_EACH (schema, own)
        if (strcmp(schema, INFORMATION_SCHEMA) != 0)
            LIST_PUSH(arena, out, schema);
    sort_visible(catalog, NULL, out);
    return true;
}

bool catalog_list_tables(const Catalog *catalog, const char *schema, Arena *arena, NameList *out,
                         Error *err) {
    *out = (NameList){0};
    if (strcmp(schema, INFORMATION_SCHEMA) == 0)
        virtual_list_tables(information_schema_tables, schema, arena, out);
    else
        TRY(catalog->connector->ops->list_tables(catalog->connector, schema, arena, out, err));
    sort_visible(catalog, schema, out);
    return true;
}

bool catalog_list_views(const Catalog *catalog, const char *schema, Arena *arena, NameList *out, Error *err) {
    Connector *connector = catalog->connector;
    *out = (NameList){0};
    TRY(!connector->ops->list_views || connector->ops->list_views(connector, schema, arena, out, err));
    sort_visible(catalog, schema, out);
    return true;
}

bool catalog_find_table(Catalog *catalog, const char *schema, const char *name, Arena *arena, Table **out,
                        Error *err) {
    if (strcmp(schema, INFORMATION_SCHEMA) == 0)
        TRY(virtual_find_table(information_schema_tables,
                               arena_copy(arena,
                                          &(Catalogs){.list = {catalog, 1, 0}, .access = catalog->access},
                                          sizeof(Catalogs)),
                               schema, name, arena, out, err));
    else
        TRY(catalog->connector->ops->find_table(catalog->connector, schema, name, arena, out, err));
    if (*out)
        (*out)->name = (TableName){catalog->name, schema, name};
    return true;
}

typedef struct Snapshot {
    Metadata metadata;
    const Catalogs *catalogs;
    const char *isolation;
    Map tables, files; // by the hashes of their names
} Snapshot;

static uint64_t table_name_hash(TableName name) {
    return hash_combine(hash_text(text_of(name.schema)), hash_text(text_of(name.table)));
}

static Table *find_pinned(const Snapshot *snapshot, TableName name) {
    Table *table;
    for (uint32_t cursor = 0; (table = map_next(&snapshot->tables, table_name_hash(name), &cursor));)
        if (table_name_equal(table->name, name))
            break;
    return table;
}

void metadata_pin(Metadata *metadata, Table *table) {
    map_put(&((Snapshot *)metadata)->tables, table_name_hash(table->name), table);
}

// Each statement takes a snapshot of its own. What the engine says of itself is always as of now.
static bool check_isolation(const Snapshot *snapshot, const Connector *connector, Error *err) {
    return !snapshot->isolation || connector->ops->is_constant ||
           strcmp(connector->ops->name, "system") == 0 ||
           fail_with(err, ERR_UNSUPPORTED_ISOLATION_LEVEL,
                     "Connector supported isolation level READ COMMITTED does not meet requested isolation "
                     "level %s",
                     snapshot->isolation);
}

static bool find_table(Metadata *metadata, TableName name, Table **out, Error *err) {
    Snapshot *snapshot = (Snapshot *)metadata;
    Catalog *catalog = catalogs_find(snapshot->catalogs, name.catalog);
    *out = catalog ? find_pinned(snapshot, name) : NULL;
    if (!catalog || *out)
        return true;
    TRY(strcmp(name.schema, INFORMATION_SCHEMA) == 0 || check_isolation(snapshot, catalog->connector, err));
    TRY(catalog_find_table(catalog, name.schema, name.table, snapshot->tables.arena, out, err));
    if (*out)
        metadata_pin(metadata, *out);
    return true;
}

static bool has_catalog(Metadata *metadata, const char *catalog) {
    return catalogs_find(((Snapshot *)metadata)->catalogs, catalog) != NULL;
}

static bool has_schema(Metadata *metadata, const char *name, const char *schema, bool *found, Error *err) {
    Snapshot *snapshot = (Snapshot *)metadata;
    const Catalog *catalog = catalogs_find(snapshot->catalogs, name);
    *found = false;
    if (!catalog)
        return true;
    const ConnectorOps *ops = catalog->connector->ops;
    NameList schemas;
    TRY(catalog_list_schemas(catalog, snapshot->tables.arena, &schemas, err));
    *found = sorted_names_have(schemas, schema) ||
             (ops->has_unlisted_schema && ops->has_unlisted_schema(catalog->connector, schema));
    return true;
}

static NameList list_names(Metadata *metadata, const char *name, const char *schema) {
    const Snapshot *snapshot = (Snapshot *)metadata;
    Arena *arena = snapshot->tables.arena;
    NameList names = {0};
    if (!name)
        return catalogs_list(snapshot->catalogs, arena);
    const Catalog *catalog = catalogs_find(snapshot->catalogs, name);
    Error ignored;
    bool listed = catalog && (schema ? catalog_list_tables(catalog, schema, arena, &names, &ignored)
                                     : catalog_list_schemas(catalog, arena, &names, &ignored));
    return listed ? names : (NameList){0};
}

static Table *find_version(Metadata *metadata, Table *current, const TableVersion *version, Error *err) {
    Snapshot *snapshot = (Snapshot *)metadata;
    Connector *connector = catalogs_find(snapshot->catalogs, current->name.catalog)->connector;
    if (!connector->ops->find_version || current->view ||
        strcmp(current->name.schema, INFORMATION_SCHEMA) == 0)
        return fail_null(err, ERR_NOT_SUPPORTED, "This connector does not support versioned tables");
    Table *table = connector->ops->find_version(connector, current, version, snapshot->files.arena, err);
    TRY(table);
    table->name = current->name;
    return table;
}

typedef struct OpenedFiles {
    Text request;
    Table *table;
} OpenedFiles;

static Text request_bytes(Arena *arena, FilesRequest request) {
    Codec codec = codec_writer(arena);
    FOR_EACH (pattern, request.patterns)
        codec_string(&codec, &pattern);
    codec_string(&codec, &request.format);
    options_codec(&codec, &request.options);
    return buffer_text(&codec.out);
}

static Table *open_files(Metadata *metadata, const FilesRequest *request, Error *err) {
    Snapshot *snapshot = (Snapshot *)metadata;
    Arena *arena = snapshot->files.arena;
    Connector *files = snapshot->catalogs->files;
    OpenedFiles opened = {request_bytes(arena, *request), NULL};
    const OpenedFiles *known;
    for (uint32_t cursor = 0; (known = map_next(&snapshot->files, hash_text(opened.request), &cursor));)
        if (text_equal(known->request, opened.request))
            return known->table;
    TRY(check_isolation(snapshot, files, err));
    TRY(opened.table = files->ops->open_files(files, request, arena, err));
    opened.table->name =
        (TableName){.table = redact(arena, text_of(request->patterns.items[0]), REDACT_URLS).data};
    map_put(&snapshot->files, hash_text(opened.request), arena_copy(arena, &opened, sizeof opened));
    return opened.table;
}

static bool open_query(Metadata *metadata, const char *name, Text query, Table **out, Error *err) {
    const Snapshot *snapshot = (Snapshot *)metadata;
    const Catalog *catalog = catalogs_find(snapshot->catalogs, name);
    *out = NULL;
    return !catalog || !catalog->connector->ops->open_query ||
           (check_isolation(snapshot, catalog->connector, err) &&
            (*out =
                 catalog->connector->ops->open_query(catalog->connector, query, snapshot->files.arena, err)));
}

static bool define_catalog(Metadata *metadata, const char *name, Text *out, Error *err) {
    const Snapshot *snapshot = (Snapshot *)metadata;
    const Mount *mount = catalogs_find(snapshot->catalogs, name)->mount;
    *out = text_of("");
    return !mount->properties.count || mount->is_built_in ||
           mount_seal(mount, snapshot->catalogs->secret, snapshot->files.arena, out, err);
}

Metadata *metadata_create(Arena *arena, const Catalogs *catalogs, const char *isolation) {
    Snapshot *snapshot = ARENA_NEW(arena, Snapshot);
    *snapshot = (Snapshot){.metadata = {.find_table = find_table,
                                        .has_catalog = has_catalog,
                                        .has_schema = has_schema,
                                        .list_names = list_names,
                                        .find_version = find_version,
                                        .open_files = open_files,
                                        .open_query = open_query,
                                        .define_catalog = define_catalog},
                           .isolation = isolation,
                           .catalogs = catalogs,
                           .tables = {.arena = arena},
                           .files = {.arena = arena}};
    return &snapshot->metadata;
}
