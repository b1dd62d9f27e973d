// storage/snapshot.c: a remote tree of folders, listed once and then walked in memory.
#include "base/hash.h"
#include "storage/storage.h"

typedef struct Node {
    Entry entry; // named from the snapshot's folder on
    Entries children;
} Node;

typedef struct Snapshot {
    Storage storage;
    const Storage *inner;
    const char *folder;
    Map nodes; // by their names' hashes
} Snapshot;

// In an object store a file and a folder can have the same name.
static Node *find_node(const Snapshot *snapshot, Text name, EntryKind kind) {
    Node *node;
    for (uint32_t cursor = 0; (node = map_next(&snapshot->nodes, hash_text(name), &cursor));)
        if (node->entry.kind == kind && text_equal(text_of(node->entry.name), name))
            break;
    return node;
}

static Node *add_node(Snapshot *snapshot, Entry entry) {
    Arena *arena = snapshot->nodes.arena;
    Node *node = find_node(snapshot, text_of(entry.name), entry.kind);
    if (node)
        return node;
    node = ARENA_NEW(arena, Node);
    entry.identity = hash_text(text_of(entry.name)) + 1;
    node->entry = entry;
    map_put(&snapshot->nodes, hash_text(text_of(entry.name)), node);
    if (!*entry.name)
        return node;
    const char *name = path_name(entry.name);
    Text above = {entry.name, name == entry.name ? 0 : (size_t)(name - entry.name) - 1};
    Node *parent = find_node(snapshot, above, ENTRY_FOLDER);
    if (!parent)
        parent = add_node(snapshot, (Entry){.name = text_to_string(arena, above), .kind = ENTRY_FOLDER});
    entry.name = name;
    LIST_PUSH(arena, &parent->children, entry);
    return node;
}

// False if the path is elsewhere.
static bool name_within(const Snapshot *snapshot, const char *path, Text *out) {
    const char *below = *snapshot->folder || strstr(path, "://") ? path_below(path, snapshot->folder) : path;
    TRY(below);
    *out = text_of(below + (*below == '/'));
    while (out->size && out->data[out->size - 1] == '/')
        out->size--;
    return true;
}

static const Storage *inner_of(const Storage *storage) { return ((const Snapshot *)storage)->inner; }

static bool examine(const Storage *storage, const char *path, Entry *out, Error *err) {
    const Snapshot *snapshot = (const Snapshot *)storage;
    Text name;
    if (!name_within(snapshot, path, &name))
        return snapshot->inner->examine(snapshot->inner, path, out, err);
    const Node *node = find_node(snapshot, name, ENTRY_FILE);
    node = node ? node : find_node(snapshot, name, ENTRY_FOLDER);
    if (!node && !name.size)
        return snapshot->inner->examine(snapshot->inner, path, out, err);
    *out = node ? node->entry : (Entry){0};
    out->name = path;
    return true;
}

static bool list(const Storage *storage, const char *folder, Arena *arena, Entries *out, Error *err) {
    const Snapshot *snapshot = (const Snapshot *)storage;
    Text name;
    if (!name_within(snapshot, folder, &name))
        return snapshot->inner->list(snapshot->inner, folder, arena, out, err);
    const Node *node = find_node(snapshot, name, ENTRY_FOLDER);
    *out = (Entries){0};
    if (node)
        FOR_EACH (child, node->children)
            LIST_PUSH(arena, out, child);
    entries_sort(out);
    return true;
}

static File *open_known(const Storage *storage, const Entry *known, Arena *arena, Error *err) {
    return storage_open_known(inner_of(storage), known, arena, err);
}

static File *open_file(const Storage *storage, const char *path, Arena *arena, Error *err) {
    const Snapshot *snapshot = (const Snapshot *)storage;
    Text name;
    const Node *node = name_within(snapshot, path, &name) ? find_node(snapshot, name, ENTRY_FILE) : NULL;
    if (!node)
        return snapshot->inner->open(snapshot->inner, path, arena, err);
    Entry known = node->entry;
    known.name = path;
    return open_known(storage, &known, arena, err);
}

static OutputFile *create(const Storage *storage, const char *path, CreateMode mode, Arena *arena,
                          Error *err) {
    return inner_of(storage)->create(inner_of(storage), path, mode, arena, err);
}

static bool remove_path(const Storage *storage, const char *path, Error *err) {
    return inner_of(storage)->remove(inner_of(storage), path, err);
}

static bool is_remote(const Storage *storage, const char *path) {
    return storage_is_remote(inner_of(storage), path);
}

const Storage *storage_snapshot(const Storage *storage, const char *folder, Arena *arena, Error *err) {
    if (!storage->list_tree || !storage_is_remote(storage, folder))
        return storage;
    Entries entries;
    TRY(storage->list_tree(storage, folder, arena, &entries, err));
    FOR_EACH (entry, entries)
        if (*entry.name == '/' || strstr(entry.name, "//")) // a folder without a name
            return storage;
    Snapshot *snapshot = ARENA_NEW(arena, Snapshot);
    *snapshot =
        (Snapshot){{examine, list, open_file, create, remove_path, is_remote, .open_known = open_known},
                   storage,
                   path_without_last_slashes(arena, folder),
                   {.arena = arena}};
    FOR_EACH (entry, entries)
        add_node(snapshot, entry);
    TRY(budget_check(arena_budget(arena), err));
    return &snapshot->storage;
}
