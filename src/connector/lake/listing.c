// connector/lake/listing.c: walks folders and patterns, and refuses tables whose files are not their rows.
#include "connector/lake/listing.h"
#include "base/hash.h"
#include "storage/locations.h"

#include <fnmatch.h>

bool name_matches(const char *pattern, const char *name) {
    return fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool is_key_folder(Text name) {
    const char *equals = memchr(name.data, '=', name.size);
    return equals && equals > name.data && *name.data != '.';
}

bool path_next_key(const char **path, PathKey *out) {
    for (const char *start = *path, *end; (end = strchr(start, '/')); start = end + 1) {
        if (is_key_folder((Text){start, (size_t)(end - start)})) {
            const char *equals = strchr(start, '=');
            *out = (PathKey){{start, (size_t)(equals - start)}, {equals + 1, (size_t)(end - equals - 1)}};
            *path = end + 1;
            return true;
        }
    }
    return false;
}

bool list_paths(const Storage *storage, const char *folder, Arena *arena, Entries *out, Error *err) {
    Entries entries;
    TRY(storage->list(storage, folder, arena, &entries, err));
    FOR_EACH (entry, entries) {
        entry.name = path_join(arena, folder, entry.name);
        LIST_PUSH(arena, out, entry);
    }
    return true;
}

// A kind of table, and the folder in it that gives it away.
typedef struct Sign {
    const char *folder, *table;
} Sign;

static const Sign signs[] = {
    {"metadata", "an Iceberg table, which is read by naming that folder alone"},
    {"_delta_log", "a Delta Lake table, which is not supported"},
    {".hoodie", "a Hudi table, which is not supported"},
    {"_spark_metadata", "the output of a Spark stream, which is not supported"},
    {UNFINISHED_FOLDER,
     "the target of a COPY that is running or was killed, so not all of its files are there"},
};
static const Sign *const iceberg = &signs[0];
static const Sign transactional = {
    "@(base_[0-9][0-9][0-9][0-9][0-9]|?(delete_)delta_+([0-9])_)+([0-9])*([0-9_v])",
    "a transactional Hive table, which is not supported"};

// Many a folder is called `metadata`.
static bool is_confirmed(const Storage *storage, const Sign *sign, const char *path, Arena *arena) {
    Entries entries = {0};
    Error shown_when_walked;
    if (sign == iceberg && storage->list(storage, path, arena, &entries, &shown_when_walked))
        FOR_EACH (entry, entries)
            if (strstr(entry.name, ".metadata.json"))
                return true;
    return sign != iceberg;
}

// Other tables may keep Iceberg's metadata as a copy, so its sign counts last.
static const Sign *find_sign(const Storage *storage, Entries children, Arena *arena) {
    const Sign *found = NULL;
    FOR_EACH (child, children) {
        const char *name = path_name(child.name);
        if (child.kind != ENTRY_FOLDER)
            continue;
        if (name_matches(transactional.folder, name))
            return &transactional;
        for (const Sign *sign = signs; sign < signs + COUNT_OF(signs); sign++)
            if (strcmp(sign->folder, name) == 0 && is_confirmed(storage, sign, child.name, arena))
                found = found && sign == iceberg ? found : sign;
    }
    return found;
}

static bool refuse_table(const char *folder, const Sign *sign, Error *err) {
    return fail_with(err, ERR_NOT_SUPPORTED, "'%s' is %s", *folder ? folder : ".", sign->table);
}

// Tables may well have names like those of a transactional table's folders.
bool check_no_table(const Storage *storage, const char *folder, Entries entries, Arena *arena, Error *err) {
    const Sign *sign = find_sign(storage, entries, arena);
    return !sign || sign == &transactional || refuse_table(folder, sign, err);
}

// The folders above some paths, each once.
typedef struct Ancestors {
    const Storage *storage;
    Arena *arena;
    NameList folders;
    Map known;
} Ancestors;

// Where the part of `path` starts that ends at `end`.
static size_t part_start(const char *path, size_t end) {
    while (end && path[end - 1] != '/')
        end--;
    return end;
}

static bool add_ancestors(Ancestors *ancestors, const char *path, Error *err) {
    const char *scheme = strstr(path, "://");
    size_t least = scheme ? (size_t)(scheme - path) + 4 : *path == '/' ? 2 : 0;
    for (size_t size = strlen(path); size && (size = part_start(path, size)) >= least;) {
        size -= size > 0;
        Text folder = {path, size};
        const char *known;
        for (uint32_t cursor = 0; (known = map_next(&ancestors->known, hash_text(folder), &cursor));)
            if (text_equal(text_of(known), folder))
                return true;
        known = text_to_string(ancestors->arena, folder);
        map_put(&ancestors->known, hash_text(folder), known);
        if (name_matches(transactional.folder, path_name(known)))
            return refuse_table(text_to_string(ancestors->arena, (Text){path, part_start(path, size)}),
                                &transactional, err);
        if (!is_key_folder(text_of(path_name(known))))
            LIST_PUSH(ancestors->arena, &ancestors->folders, known);
    }
    return true;
}

// A relative path may start inside a table.
static void add_above_start(Ancestors *ancestors) {
    const Storage *storage = ancestors->storage;
    Entry at, below = {0};
    Error ignored;
    for (const char *path = "";
         storage->examine(storage, path, &at, &ignored) && at.identity != below.identity;
         path = path_join(ancestors->arena, path, ".."), below = at)
        if (*path)
            LIST_PUSH(ancestors->arena, &ancestors->folders, path);
}

// One question about one folder, so that a remote store is asked all at once. It is asked for names, not for
// listings, which may be long. A folder that may not be examined is taken for a plain one.
static bool probe(void *context, uint32_t index, Error *err) {
    const Ancestors *ancestors = context;
    const Storage *storage = ancestors->storage;
    const char *folder = ancestors->folders.items[index / COUNT_OF(signs)];
    const Sign *sign = &signs[index % COUNT_OF(signs)];
    Arena *arena = arena_create(arena_budget(ancestors->arena));
    Entry entry;
    Error ignored;
    bool is_there = storage->examine(storage, path_join(arena, folder, sign->folder), &entry, &ignored) &&
                    entry.kind == ENTRY_FOLDER && is_confirmed(storage, sign, entry.name, arena);
    arena_destroy(arena);
    return !is_there || refuse_table(folder, sign, err);
}

static bool check_ancestors(const Storage *storage, Entries entries, Arena *arena, Error *err) {
    Ancestors ancestors = {storage, arena, .known.arena = arena};
    FOR_EACH (entry, entries)
        TRY(add_ancestors(&ancestors, path_without_last_slashes(arena, entry.name), err));
    const char *first = entries.count ? entries.items[0].name : "/";
    if (!location_is_absolute(first) && !storage_is_remote(storage, first))
        add_above_start(&ancestors);
    return storage_for_each(storage, first, ancestors.folders.count * (uint32_t)COUNT_OF(signs), probe,
                            &ancestors, err);
}

bool check_outside_tables(const Storage *storage, const char *path, Arena *arena, Error *err) {
    return check_ancestors(storage, (Entries){&(Entry){.name = path}, 1, 1}, arena, err);
}

typedef struct Walk {
    Arena *arena;
    Listing *out;
    Map listed;
    uint32_t partition_at;
    bool is_whole; // what is walked is all that was asked for
} Walk;

static void add_file(Walk *walk, Entry entry) {
    uint64_t hash = hash_text(text_of(entry.name));
    const char *listed;
    for (uint32_t cursor = 0; (listed = map_next(&walk->listed, hash, &cursor));)
        if (strcmp(listed, entry.name) == 0)
            return;
    map_put(&walk->listed, hash, entry.name);
    LIST_PUSH(walk->arena, &walk->out->files, (ListedFile){entry, walk->partition_at});
}

// A column's name may start with an underscore.
static bool holds_data(Entry entry) {
    const char *name = path_name(entry.name);
    return (entry.kind == ENTRY_FOLDER && is_key_folder(text_of(name))) ||
           (!name_is_hidden(name) && !name_matches("@(readme|license|readme.txt|license.txt|*.md)", name));
}

static bool walk_entry(Walk *walk, const Storage *storage, Entry entry, const Trail *trail, Error *err) {
    if (entry.kind != ENTRY_FOLDER) {
        add_file(walk, entry);
        return true;
    }
    if (trail_contains(trail, &entry))
        return true;
    Entries children = {0};
    TRY(trail || (storage = storage_snapshot(storage, entry.name, walk->arena, err)));
    TRY(list_paths(storage, entry.name, walk->arena, &children, err));
    const Sign *sign = find_sign(storage, children, walk->arena);
    if (sign && (sign != iceberg || trail || !walk->is_whole))
        return refuse_table(entry.name, sign, err);
    if (sign)
        return (walk->out->iceberg_folder = entry.name);
    FOR_EACH (child, children)
        TRY(!holds_data(child) || walk_entry(walk, storage, child, &(Trail){entry.identity, trail}, err));
    return true;
}

static bool require_files(const Listing *listing, uint32_t count_before, const char *what, Error *err) {
    return listing->files.count > count_before || listing->iceberg_folder ||
           fail_with(err, ERR_TABLE_NOT_FOUND, "There are no files at '%s'", what);
}

bool list_entry(const Storage *storage, Entry entry, Arena *arena, Listing *out, Error *err) {
    Walk walk = {arena, out, {.arena = arena}, (uint32_t)strlen(entry.name), true};
    return walk_entry(&walk, storage, entry, NULL, err) && require_files(out, 0, entry.name, err);
}

// From the first part with a wildcard, or else from the last; and before that as far as folders are
// key=value.
static uint32_t partition_start(const char *pattern, const char *match) {
    size_t start = 0;
    while (pattern[start] && pattern[start] == match[start] && !strchr("*?[", pattern[start]))
        start++;
    start = part_start(match, start);
    for (size_t before; start; start = before) {
        before = part_start(match, start - 1);
        if (!is_key_folder((Text){match + before, start - 1 - before}))
            break;
    }
    return (uint32_t)start;
}

// In an object store, one listing of all that `*` or `key=*` spans is quicker than one for each folder.
static const Storage *storage_for_matches(const Storage *storage, const char *pattern, Entries matches,
                                          Arena *arena, Error *err) {
    enum { MOST_SEPARATE_LISTINGS = 8 };
    uint32_t folder_count = 0;
    FOR_EACH (match, matches)
        folder_count += match.kind == ENTRY_FOLDER;
    Text fixed = {pattern, part_start(pattern, strcspn(pattern, "*?["))};
    bool spans_all = name_matches("?(+([!/])=)\\*?(/*)", pattern + fixed.size);
    return spans_all && folder_count > MOST_SEPARATE_LISTINGS
               ? storage_snapshot(storage, text_to_string(arena, fixed), arena, err)
               : storage;
}

static bool walk_pattern(Walk *walk, const Storage *storage, const char *pattern, bool is_only, Error *err) {
    Entries matches = {0};
    TRY(!*pattern || storage_glob(storage, pattern, walk->arena, &matches, err));
    // Whoever spells out the name of one file means that file.
    bool is_spelled = matches.count == 1 && matches.items[0].kind == ENTRY_FILE &&
                      strcmp(matches.items[0].name, pattern) == 0;
    TRY(is_spelled || check_ancestors(storage, matches, walk->arena, err));
    TRY(storage = storage_for_matches(storage, pattern, matches, walk->arena, err));
    walk->is_whole = is_only && matches.count == 1;
    FOR_EACH (match, matches) {
        walk->partition_at =
            location_is_web(pattern) ? (uint32_t)strlen(match.name) : partition_start(pattern, match.name);
        TRY(walk_entry(walk, storage, match, NULL, err));
    }
    return matches.count || require_files(walk->out, UINT32_MAX, pattern, err);
}

bool list_patterns(const Storage *storage, NameList patterns, Arena *arena, Listing *out, Error *err) {
    Walk walk = {arena, out, {.arena = arena}, 0, false};
    FOR_EACH (pattern, patterns)
        TRY(walk_pattern(&walk, storage, pattern, patterns.count == 1, err));
    return require_files(out, 0, patterns.count ? patterns.items[0] : "", err);
}
