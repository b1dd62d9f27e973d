// storage/path.c: paths and glob patterns, over any storage.
#include "storage/locations.h"

#include <fnmatch.h>
#include <stdlib.h>

enum { MAX_PATTERN_BYTES = 4096, MAX_RECURSIVE_PARTS = 2 };

const char *path_join(Arena *arena, const char *folder, const char *name) {
    size_t size = strlen(folder);
    return string_format(arena, "%s%s%s", folder, size && folder[size - 1] != '/' ? "/" : "", name);
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_below(const char *path, const char *folder) {
    size_t size = strlen(folder);
    return strncmp(path, folder, size) == 0 && (!path[size] || path[size] == '/') ? path + size : NULL;
}

const char *path_without_last_slashes(Arena *arena, const char *path) {
    Text text = text_of(path);
    while (text.size && text.data[text.size - 1] == '/')
        text.size--;
    return text_to_string(arena, text);
}

bool name_is_hidden(const char *name) {
    static const char *const patterns[] = {"[._]*", "*.crc", "*_$folder$", "thumbs.db", "desktop.ini"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

bool trail_contains(const Trail *trail, const Entry *folder) {
    while (trail && trail->identity != folder->identity)
        trail = trail->outer;
    return trail;
}

static int compare_entries(const void *a, const void *b) {
    return strcmp(((const Entry *)a)->name, ((const Entry *)b)->name);
}

void entries_sort(Entries *entries) {
    if (entries->count > 1)
        qsort(entries->items, entries->count, sizeof(Entry), compare_entries);
}

typedef struct Glob {
    const Storage *storage;
    Arena *arena;
    Entries matches;
    Error *err;
} Glob;

static bool match_from(Glob *glob, Entry at, const char *pattern, const Trail *trail);

static bool part_matches(const char *part, const char *name) {
    return fnmatch(part, name, 0) == 0 && (!name_is_hidden(name) || name_is_hidden(part));
}

// `pattern` starts with the wildcard `part`, and goes on with `rest`.
static bool match_children(Glob *glob, Entry folder, const char *pattern, const char *part, const char *rest,
                           const Trail *trail) {
    bool recursive = strcmp(part, "**") == 0;
    Trail inner = {folder.identity, trail};
    Entries children;
    TRY(glob->storage->list(glob->storage, folder.name, glob->arena, &children, glob->err));
    if (recursive && *rest)
        TRY(match_from(glob, folder, rest, trail));
    FOR_EACH (child, children) {
        if (!part_matches(part, child.name))
            continue;
        child.name = path_join(glob->arena, folder.name, child.name);
        if (recursive && child.kind == ENTRY_FOLDER) {
            if (!trail_contains(&inner, &child))
                TRY(match_from(glob, child, pattern, &inner));
        } else if (!recursive || !*rest) {
            TRY(match_from(glob, child, rest, &inner));
        }
    }
    return true;
}

// Matches `pattern` below the path `at.name`.
static bool match_from(Glob *glob, Entry at, const char *pattern, const Trail *trail) {
    TRY(budget_check(arena_budget(glob->arena), glob->err));
    if (!*pattern && at.kind != ENTRY_MISSING)
        LIST_PUSH(glob->arena, &glob->matches, at);
    if (!*pattern || at.kind != ENTRY_FOLDER)
        return true;
    size_t size = strcspn(pattern, "/");
    const char *part = text_to_string(glob->arena, (Text){pattern, size});
    const char *rest = pattern + size + strspn(pattern + size, "/");
    if (strpbrk(part, "*?["))
        return match_children(glob, at, pattern, part, rest, trail);
    TRY(glob->storage->examine(glob->storage, path_join(glob->arena, at.name, part), &at, glob->err));
    return match_from(glob, at, rest, trail);
}

bool storage_glob(const Storage *storage, const char *pattern, Arena *arena, Entries *out, Error *err) {
    uint32_t recursive_parts = 0;
    for (const char *at = pattern; (at = strstr(at, "**")); at += 2)
        recursive_parts++;
    if (strlen(pattern) > MAX_PATTERN_BYTES || recursive_parts > MAX_RECURSIVE_PARTS)
        return fail_with(err, ERR_INVALID_PATH, "A path may have at most %d bytes, and ** at most %d times",
                         MAX_PATTERN_BYTES, MAX_RECURSIVE_PARTS);
    Glob glob = {.storage = storage, .arena = arena, .err = err};
    Entry start;
    TRY(storage->examine(storage, pattern, &start, err));
    size_t fixed = strcspn(pattern, start.kind == ENTRY_MISSING && !location_is_web(pattern) ? "*?[" : "");
    if (pattern[fixed]) {
        // Each `*/..` would multiply the work.
        if (strstr(path_join(arena, pattern + fixed, ""), "/../"))
            return fail_with(err, ERR_INVALID_PATH, "'..' cannot follow a wildcard in '%s'", pattern);
        while (fixed && pattern[fixed - 1] != '/')
            fixed--;
        const char *folder = text_to_string(arena, (Text){pattern, fixed});
        if (recursive_parts || strchr(pattern + fixed, '/'))
            TRY(glob.storage = storage_snapshot(storage, folder, arena, err));
        TRY(glob.storage->examine(glob.storage, folder, &start, err));
    }
    TRY(match_from(&glob, start, pattern + fixed, NULL));
    entries_sort(&glob.matches);
    *out = (Entries){0};
    FOR_EACH (match, glob.matches)
        if (!out->count || strcmp(out->items[out->count - 1].name, match.name) != 0)
            LIST_PUSH(arena, out, match);
    return true;
}
