// connector/lake/names.c: which file or folder is which table.
#include "connector/lake/names.h"
#include "base/names.h"
#include "connector/files/scan.h"
#include "connector/lake/listing.h"

#include <stdlib.h>

// In lower case, without the last extension or a double one such as `.snappy.parquet` or `.csv.gz`.
static const char *stem(Arena *arena, const char *name) {
    Text text = text_of(name);
    int extensions =
        1 +
        name_matches(
            "?*.@(@(snappy|gz|gzip|zlib|zstd|lz4|br).@(parquet|orc)|+([!.]).@(gz|gzip|zst|zstd|bz2))", name);
    for (const char *dot; extensions-- && (dot = memrchr(name, '.', text.size));)
        text.size = (size_t)(dot - name);
    return name_lower(arena, text);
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

bool entry_is_table(Entry entry) { return entry.kind == ENTRY_FOLDER || format_of_name(entry.name); }

static bool list_top(const Directory *directory, Arena *arena, Entries *out, Error *err) {
    *out = (Entries){0};
    return !directory->root || list_paths(directory->storage, directory->root, arena, out, err);
}

static bool list_schema(const Directory *directory, const char *schema, Arena *arena, Entries *out,
                        Error *err) {
    Entries top;
    TRY(list_top(directory, arena, &top, err));
    *out = strcmp(schema, "default") == 0 ? top : (Entries){0};
    FOR_EACH (entry, top) {
        const char *name = schema_name(arena, entry);
        if (name && strcmp(name, schema) == 0)
            TRY(list_paths(directory->storage, entry.name, arena, out, err));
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

bool directory_schemas(const Directory *directory, Arena *arena, NameList *out, Error *err) {
    Entries top;
    TRY(list_top(directory, arena, &top, err));
    LIST_PUSH(arena, out, "default");
    FOR_EACH (entry, top)
        if (schema_name(arena, entry))
            LIST_PUSH(arena, out, schema_name(arena, entry));
    sort_distinct(out);
    return true;
}

bool directory_tables(const Directory *directory, const char *schema, Arena *arena, NameList *out,
                      Error *err) {
    Entries entries;
    TRY(list_schema(directory, schema, arena, &entries, err));
    FOR_EACH (entry, entries)
        if (entry_is_table(entry) && table_name(arena, entry))
            LIST_PUSH(arena, out, table_name(arena, entry));
    sort_distinct(out);
    return true;
}

bool directory_find(const Directory *directory, const char *schema, const char *name, Arena *arena,
                    Entry *out, Error *err) {
    Entries entries;
    *out = (Entry){0};
    TRY(list_schema(directory, schema, arena, &entries, err));
    FOR_EACH (entry, entries) {
        const char *candidate = table_name(arena, entry);
        if (!candidate || strcmp(candidate, name) != 0 || (out->name && !entry_is_table(entry)))
            continue;
        if (out->name && entry_is_table(*out))
            return fail_with(err, ERR_AMBIGUOUS_NAME, "Table %s could be '%s' or '%s'", name, out->name,
                             entry.name);
        *out = entry;
    }
    const char *folder =
        out->name ? text_to_string(arena, (Text){out->name, (size_t)(path_name(out->name) - out->name)})
                  : NULL;
    return !folder || check_no_table(directory->storage, folder, entries, arena, err);
}
