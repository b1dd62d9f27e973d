// connector/lake/lake.c: which files make up which table.
// Nothing is remembered between calls, so every query sees the directory as it is then.
#include "connector/lake/lake.h"
#include "base/names.h"
#include "connector/lake/table.h"

#include <fnmatch.h>
#include <stdlib.h>

typedef struct Lake {
    Connector connector;
    Arena *arena;
    const Storage *storage; // NULL for a server without a directory
    const char *root;       // in the storage; NULL without a directory
} Lake;

static bool name_matches(const char *pattern, const char *name) {
    return fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

// In lower case, without the last extension or a double one such as `.snappy.parquet` or `.csv.gz`.
static const char *stem(Arena *arena, const char *name) {
    Text text = text_of(name);
    int extensions =
        1 + name_matches("?*.@(@(snappy|gz|gzip|zstd|lz4|br).parquet|+([!.]).@(gz|zst|bz2))", name);
    for (const char *dot; extensions-- && (dot = memrchr(name, '.', text.size));)
        text.size = (size_t)(dot - name);
    return name_lower(arena, text);
}

// From here on, an entry's name is its path.
static bool list_paths(const Lake *lake, const char *folder, Arena *arena, Entries *out, Error *err) {
    Entries entries;
    TRY(lake->storage->list(lake->storage, folder, arena, &entries, err));
    FOR_EACH (entry, entries) {
        entry.name = path_join(arena, folder, entry.name);
        LIST_PUSH(arena, out, entry);
    }
    return true;
}

// NULL for what is no schema.
static const char *schema_name(Arena *arena, Entry entry) {
    const char *name = path_name(entry.name);
    return entry.kind == ENTRY_FOLDER && !name_is_hidden(name) && name_matches("*.db", name)
               ? stem(arena, name)
               : NULL;
}

// NULL for what is no table. A file of any format has a name, so that using it can say what is wrong.
static const char *table_name(Arena *arena, Entry entry) {
    const char *name = path_name(entry.name);
    if (name_is_hidden(name) || schema_name(arena, entry))
        return NULL;
    return entry.kind == ENTRY_FOLDER ? name_lower(arena, text_of(name)) : stem(arena, name);
}

static bool looks_readable(Entry entry) {
    return entry.kind == ENTRY_FOLDER || has_parquet_extension(entry.name);
}

static bool list_schema(const Lake *lake, const char *schema, Arena *arena, Entries *out, Error *err) {
    Entries top = {0};
    TRY(!lake->root || list_paths(lake, lake->root, arena, &top, err));
    *out = strcmp(schema, "default") == 0 ? top : (Entries){0};
    FOR_EACH (entry, top) {
        const char *name = schema_name(arena, entry);
        if (name && strcmp(name, schema) == 0)
            TRY(list_paths(lake, entry.name, arena, out, err));
    }
    return true;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void sort_distinct(NameList *names) {
    if (!names->count)
        return;
    qsort(names->items, names->count, sizeof *names->items, compare_names);
    uint32_t kept = 1;
    for (uint32_t i = 1; i < names->count; i++)
        if (strcmp(names->items[i], names->items[kept - 1]) != 0)
            names->items[kept++] = names->items[i];
    names->count = kept;
}

static bool list_schemas(Connector *connector, Arena *arena, NameList *out, Error *err) {
    const Lake *lake = (const Lake *)connector;
    Entries top = {0};
    TRY(!lake->root || list_paths(lake, lake->root, arena, &top, err));
    LIST_PUSH(arena, out, "default");
    FOR_EACH (entry, top)
        if (schema_name(arena, entry))
            LIST_PUSH(arena, out, schema_name(arena, entry));
    sort_distinct(out);
    return true;
}

static bool list_tables(Connector *connector, const char *schema, Arena *arena, NameList *out, Error *err) {
    Entries entries;
    TRY(list_schema((const Lake *)connector, schema, arena, &entries, err));
    FOR_EACH (entry, entries)
        if (looks_readable(entry) && table_name(arena, entry))
            LIST_PUSH(arena, out, table_name(arena, entry));
    sort_distinct(out);
    return true;
}

// Such a folder's files are not all of its rows, or not all of its columns.
static const char *unsupported_layout(const Lake *lake, Entry child, Arena *arena) {
    static const char *const layouts[][2] = {
        {"_delta_log", "a Delta Lake table"},
        {".hoodie", "a Hudi table"},
        {"_spark_metadata", "the output of a Spark stream"},
        {"@(base|delta|delete_delta)_+([0-9])*([0-9_v])", "a Hive transactional table"},
        {"[!._]*=*", "partitioned into key=value folders"},
    };
    const char *name = path_name(child.name);
    if (child.kind != ENTRY_FOLDER)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (name_matches(layouts[i][0], name))
            return layouts[i][1];
    Entries inner;
    Error shown_when_walked;
    if (strcmp(name, "metadata") == 0 &&
        lake->storage->list(lake->storage, child.name, arena, &inner, &shown_when_walked))
        FOR_EACH (entry, inner)
            if (strstr(entry.name, ".metadata.json"))
                return "an Iceberg table";
    return NULL;
}

// Adds a file, or the data files at any depth in a folder.
static bool collect_files(const Lake *lake, Entry entry, const Trail *trail, Arena *arena, NameList *out,
                          Error *err) {
    if (entry.kind != ENTRY_FOLDER) {
        LIST_PUSH(arena, out, entry.name);
        return true;
    }
    if (trail_contains(trail, &entry))
        return true;
    Entries children = {0};
    TRY(list_paths(lake, entry.name, arena, &children, err));
    FOR_EACH (child, children) {
        const char *layout = unsupported_layout(lake, child, arena);
        if (layout)
            return fail_with(err, ERR_NOT_SUPPORTED, "'%s' is %s, which is not supported", entry.name,
                             layout);
    }
    FOR_EACH (child, children) {
        const char *name = path_name(child.name);
        if (!name_is_hidden(name) && !name_matches("@(readme|license|readme.txt|license.txt|*.md)", name))
            TRY(collect_files(lake, child, &(Trail){entry.identity, trail}, arena, out, err));
    }
    return true;
}

static Table *open_entries(const Lake *lake, Entries entries, const char *what, Arena *arena, Error *err) {
    NameList paths = {0};
    FOR_EACH (entry, entries)
        TRY(collect_files(lake, entry, NULL, arena, &paths, err));
    if (!paths.count)
        return fail_null(err, ERR_TABLE_NOT_FOUND, "There are no files at '%s'", what);
    return lake_table_open(lake->storage, paths, arena, err);
}

static bool find_table(Connector *connector, const char *schema, const char *name, Arena *arena, Table **out,
                       Error *err) {
    const Lake *lake = (const Lake *)connector;
    Entries entries;
    Entry found = {0};
    TRY(list_schema(lake, schema, arena, &entries, err));
    FOR_EACH (entry, entries) {
        const char *candidate = table_name(arena, entry);
        if (!candidate || strcmp(candidate, name) != 0 || (found.name && !looks_readable(entry)))
            continue;
        if (found.name && looks_readable(found))
            return fail_with(err, ERR_AMBIGUOUS_NAME, "Table %s could be '%s' or '%s'", name, found.name,
                             entry.name);
        found = entry;
    }
    *out = found.name ? open_entries(lake, (Entries){&found, 1, 1}, found.name, arena, err) : NULL;
    return *out || !found.name;
}

static bool refuse_url(const char *path, Error *err) {
    return strncmp(path + strcspn(path, ":/"), "://", 3) != 0 ||
           fail_with(err, ERR_NOT_SUPPORTED, "Only local files are supported, not '%s'", path);
}

static bool require_storage(const Lake *lake, Error *err) {
    return lake->storage ||
           fail_with(err, ERR_PERMISSION_DENIED, "Access Denied: a server without --data reads no files");
}

static Table *open_files(Connector *connector, const FilesRequest *request, Arena *arena, Error *err) {
    const Lake *lake = (const Lake *)connector;
    const char *pattern = request->patterns.items[0];
    Entries matches = {0};
    TRY(require_storage(lake, err) && refuse_url(pattern, err) &&
        (!*pattern || storage_glob(lake->storage, pattern, arena, &matches, err)));
    return open_entries(lake, matches, pattern, arena, err);
}

static Table *restore_table(Connector *connector, Text saved, Arena *arena, Error *err) {
    const Lake *lake = (const Lake *)connector;
    TRY(require_storage(lake, err));
    return lake_table_restore(lake->storage, saved, arena, err);
}

static void destroy(Connector *connector) { arena_destroy(((Lake *)connector)->arena); }

static bool mount(Lake *lake, const char *root, bool confined, Error *err) {
    lake->storage = confined ? NULL : local_storage(lake->arena);
    if (!root)
        return true;
    Entry entry;
    const Storage *disk = local_storage(lake->arena);
    TRY(refuse_url(root, err) && disk->examine(disk, root, &entry, err));
    if (entry.kind != ENTRY_FOLDER)
        return fail_with(err, ERR_CONFIGURATION_INVALID, "The data directory '%s' %s", root,
                         entry.kind == ENTRY_FILE ? "is a file" : "does not exist");
    lake->root = confined ? "" : text_to_string(lake->arena, text_of(root));
    return !confined || (lake->storage = local_storage_confined(lake->arena, root, err));
}

Connector *lake_create(const char *root, bool confined, Error *err) {
    static const ConnectorOps ops = {.name = "lake",
                                     .list_schemas = list_schemas,
                                     .list_tables = list_tables,
                                     .find_table = find_table,
                                     .open_files = open_files,
                                     .restore_table = restore_table,
                                     .destroy = destroy};
    Arena *arena = arena_create(NULL);
    Lake *lake = ARENA_NEW(arena, Lake);
    *lake = (Lake){.connector.ops = &ops, .arena = arena};
    if (mount(lake, root, confined, err))
        return &lake->connector;
    arena_destroy(arena);
    return NULL;
}
