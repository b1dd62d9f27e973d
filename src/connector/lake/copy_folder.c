// connector/lake/copy_folder.c: a COPY to a folder of files, perhaps in partitions.
// On a disk the folder grows under a hidden name, and takes its place in one step. An object store cannot
// rename: there the files go to their place at once, beside a marker that keeps readers out until the end.
// Only there do workers write, since a worker's disk may hold just a copy of the coordinator's.
#include "base/names.h"
#include "base/random.h"
#include "connector/files/partition_path.h"
#include "connector/files/scan.h"
#include "connector/files/sink.h"
#include "connector/lake/copy.h"
#include "connector/lake/listing.h"

#include <inttypes.h>
#include <pthread.h>

#define FILE_PREFIX "part-"

typedef struct FolderCopy {
    TableWrite write;
    const Copy *copy;
    Arena *arena;
    FileSinkSpec spec;
    char node[10];      // tells a worker's files from those of the other nodes
    const char *draft;  // the folder that is written
    const char *marker; // NULL on a disk
    const char *extension;
    atomic_uint_fast64_t file_count;
    pthread_mutex_t lock; // over starting
    bool is_started;
    atomic_bool has_draft; // that is still to be removed
} FolderCopy;

static const ColumnDef *key_column(const Copy *copy, uint32_t key) {
    return &copy->columns.items[copy->order.items[copy->stored.count + key]];
}

static bool is_ours(const FolderCopy *self, const char *path) {
    return strstr(path_name(path), self->copy->tag);
}

// Whether a COPY with the same keys, or another engine's like it, could have made the entry.
static bool fits_layout(const FolderCopy *self, Entry entry, uint32_t depth, Arena *arena) {
    uint32_t key_count = self->spec.partition_types.count;
    const char *name = path_name(entry.name);
    if (self->marker && path_below(entry.name, path_join(arena, self->draft, UNFINISHED_FOLDER)))
        return true;
    if (entry.kind != ENTRY_FOLDER)
        return name_matches("@(_SUCCESS|?(.)*.crc|.stretto-*.tmp|.DS_Store|_?(common_)metadata|*_$folder$)",
                            name) ||
               (depth == key_count && (key_count ? format_of_name(name) || !strchr(name, '.')
                                                 : name_matches(FILE_PREFIX "*", name)));
    PathKey folder;
    const char *rest = string_format(arena, "%s/", name);
    return depth < key_count && path_next_key(&rest, &folder) &&
           strcmp(name_lower(arena, partition_unescape(arena, folder.key)),
                  name_lower(arena, text_of(key_column(self->copy, depth)->name))) == 0;
}

typedef struct Contents {
    const Storage *storage;
    Arena *arena;
    NameList files, folders; // the latter innermost first
    const char *stranger;    // the first entry that does not fit the layout, and is not among those
} Contents;

static bool gather(const FolderCopy *self, const char *folder, uint32_t depth, Contents *out, Error *err) {
    Entries entries = {0};
    TRY(list_paths(out->storage, folder, out->arena, &entries, err));
    FOR_EACH (entry, entries) {
        if (!is_ours(self, entry.name) && !fits_layout(self, entry, depth, out->arena))
            out->stranger = out->stranger ? out->stranger : entry.name;
        else if (entry.kind != ENTRY_FOLDER)
            LIST_PUSH(out->arena, &out->files, entry.name);
        else if (entry.is_link)
            out->stranger = entry.name;
        else
            TRY(gather(self, entry.name, depth + 1, out, err));
    }
    LIST_PUSH(out->arena, &out->folders, folder);
    return true;
}

static bool list_contents(const FolderCopy *self, const char *folder, Arena *arena, Contents *out,
                          Error *err) {
    const Storage *storage = self->copy->storage;
    Entry entry;
    *out = (Contents){.arena = arena};
    TRY(storage->examine(storage, folder, &entry, err));
    if (entry.kind == ENTRY_FILE)
        return fail_with(err, ERR_ALREADY_EXISTS, "'%s' is a file, and this COPY writes a folder", folder);
    return entry.kind == ENTRY_MISSING || ((out->storage = storage_snapshot(storage, folder, arena, err)) &&
                                           gather(self, folder, 0, out, err));
}

// Lists what is in the target, and fails unless that may be replaced.
static bool check_target(const FolderCopy *self, Contents *out, Error *err) {
    const Copy *copy = self->copy;
    TRY(list_contents(self, copy->path, self->arena, out, err));
    if (out->stranger)
        return fail_with(
            err, ERR_ALREADY_EXISTS,
            "COPY never replaces '%s', which holds '%s': this statement would not write such a thing",
            copy->path, out->stranger);
    FOR_EACH (path, out->files)
        TRY(copy->overwrites || is_ours(self, path) || copy_fail_taken(copy, err));
    return true;
}

static bool remove_one(void *context, uint32_t index, Error *err) {
    const Contents *contents = context;
    return contents->storage->remove(contents->storage, contents->files.items[index], err);
}

typedef enum Whose { OURS, OTHERS, ALL } Whose;

static bool remove_contents(const FolderCopy *self, Contents contents, Whose whose, Error *err) {
    const Storage *storage = self->copy->storage;
    Contents chosen = {.storage = storage};
    FOR_EACH (path, contents.files)
        if ((whose == ALL || is_ours(self, path) == (whose == OURS)) &&
            (!self->marker || strcmp(path, self->marker) != 0))
            LIST_PUSH(contents.arena, &chosen.files, path);
    TRY(storage_for_each(storage, self->draft, chosen.files.count, remove_one, &chosen, err));
    FOR_EACH (folder, contents.folders)
        TRY(self->marker || storage->remove(storage, folder, err));
    return !self->marker || storage->remove(storage, self->marker, err);
}

static void remove_draft(void *object) {
    FolderCopy *self = object;
    Contents contents;
    Error ignored;
    Arena *scratch = arena_create(NULL); // the query may have failed for lack of memory
    if (self->has_draft && list_contents(self, self->draft, scratch, &contents, &ignored))
        (void)remove_contents(self, contents, self->marker ? OURS : ALL, &ignored);
    arena_destroy(scratch);
    self->has_draft = false;
}

static bool start(FolderCopy *self, Error *err) {
    const Storage *storage = self->copy->storage;
    const char *path = self->marker ? self->marker : path_join(self->arena, self->draft, "_SUCCESS");
    self->has_draft = true;
    OutputFile *marker = storage->create(storage, path, CREATE_OR_REPLACE, self->arena, err);
    return self->is_started = marker && marker->commit(marker, NULL, err);
}

static bool ensure_started(FolderCopy *self, Error *err) {
    pthread_mutex_lock(&self->lock);
    bool ok = self->is_started || start(self, err);
    pthread_mutex_unlock(&self->lock);
    return ok;
}

static const char *name_file(void *context, const Value *partition, Arena *arena, Error *err) {
    FolderCopy *self = context;
    TextBuffer path = {.arena = arena};
    TRY(ensure_started(self, err));
    buffer_printf(&path, "%s/", self->draft);
    FOR_EACH (type, self->spec.partition_types) {
        const char *key = key_column(self->copy, type_at)->name;
        Value value = partition[type_at];
        bool is_text = !value.is_null && type->layout == LAYOUT_STR;
        if (is_text && text_equal(value.text, text_of(DEFAULT_PARTITION)))
            return fail_null(err, ERR_HIVE_INVALID_PARTITION_VALUE,
                             "Partition key %s has the value that stands for null", key);
        if (is_text && !value.text.size) // Hive would make it null
            buffer_printf(&path, "%s=", partition_escape(arena, text_of(key)));
        else
            partition_name_append(&path, key, type, value);
        buffer_puts(&path, "/");
    }
    buffer_printf(&path, FILE_PREFIX "%05" PRIuFAST64 "-%s%s.%s", self->file_count++, self->copy->tag,
                  self->node, self->extension);
    return path.data;
}

static PageSink *open_sink(TableWrite *write, const SinkPlace *place, Arena *arena, Error *err) {
    return file_sink_open(&((const FolderCopy *)write)->spec, NULL, place, arena, err);
}

static Text save(const TableWrite *write, Arena *arena) {
    FolderCopy *self = (FolderCopy *)write;
    self->has_draft = true;
    return copy_save(self->copy, arena);
}

// So that the folder has columns to tell.
static bool write_empty_file(FolderCopy *self, Error *err) {
    const Copy *copy = self->copy;
    const char *path = name_file(self, NULL, self->arena, err);
    OutputFile *output =
        path ? copy->storage->create(copy->storage, path, CREATE_NEW, self->arena, err) : NULL;
    FileWriter *writer =
        output ? copy->format->writer_new(output, copy->stored, copy->options, self->arena, err) : NULL;
    return writer && writer->finish(writer, &(FileSummary){0}, err) && output->commit(output, NULL, err);
}

static bool commit_in_place(FolderCopy *self, Contents contents, uint64_t file_count, Error *err) {
    uint64_t kept_count = 0;
    FOR_EACH (path, contents.files)
        kept_count += is_ours(self, path);
    if (kept_count != file_count + 1)
        return fail_with(err, ERR_TRANSACTION_CONFLICT,
                         "Another writer has removed files of this COPY from '%s'", self->draft);
    // From here on the old files go, so a failure must leave the new ones and the marker.
    self->has_draft = false;
    return remove_contents(self, contents, OTHERS, err);
}

static bool commit(TableWrite *write, Error *err) {
    FolderCopy *self = (FolderCopy *)write;
    const Copy *copy = self->copy;
    Contents contents;
    bool was_taken = false;
    uint64_t file_count = 0;
    FOR_EACH (paths, write->fragments)
        for (size_t at = 0; at < paths.size; at++)
            file_count += !paths.data[at];
    bool needs_file = !file_count && !self->spec.partition_types.count;
    TRY(ensure_started(self, err) && (!needs_file || write_empty_file(self, err)) &&
        check_target(self, &contents, err));
    if (self->marker)
        return commit_in_place(self, contents, file_count + needs_file, err);

    TRY(copy->storage->swap_folder(
        copy->storage, self->draft, path_name(copy->path),
        copy->overwrites || contents.folders.count > 1 ? CREATE_OR_REPLACE : CREATE_NEW, &was_taken, err));
    remove_draft(self); // what was replaced now has its name
    return !was_taken || copy_fail_taken(copy, err);
}

static const char *file_extension(const Copy *copy, Arena *arena) {
    const Option *compression = copy->format->counts_rows ? NULL : option_find(copy->options, "compression");
    const char *codec = compression ? text_to_string(arena, compression->value.text) : "";
    return string_format(arena, "%s%s", copy->format->extensions[0],
                         name_matches("gz*", codec)    ? ".gz"
                         : name_matches("zst*", codec) ? ".zst"
                                                       : "");
}

TableWrite *copy_to_folder(const Copy *copy, Arena *arena, Error *err) {
    FolderCopy *self = ARENA_NEW(arena, FolderCopy);
    *self = (FolderCopy){.write = {.open_sink = open_sink, .commit = commit},
                         .copy = copy,
                         .arena = arena_child(arena),
                         .spec = {copy->storage, copy->format, copy->options, copy->stored,
                                  .channels = copy->order.items, .target_bytes = copy->target_bytes,
                                  .is_remote = storage_is_remote(copy->storage, copy->path),
                                  .name_file = name_file, .context = self},
                         .draft = copy->path,
                         .extension = file_extension(copy, arena),
                         .lock = PTHREAD_MUTEX_INITIALIZER};
    for (uint32_t key = 0; key < copy->order.count - copy->stored.count; key++)
        LIST_PUSH(arena, &self->spec.partition_types, key_column(copy, key)->type);
    if (self->spec.is_remote)
        self->marker = string_format(arena, "%s/" UNFINISHED_FOLDER "/%s", copy->path, copy->tag);
    else
        self->draft = string_format(arena, "%.*s.stretto-%s.tmp", (int)(path_name(copy->path) - copy->path),
                                    copy->path, copy->tag);
    if (copy->is_restored) {
        *self->node = '-';
        random_hex(self->node + 1, sizeof self->node - 1);
        return &self->write;
    }
    self->write.save = self->marker ? save : NULL;
    TRY(check_target(self, &(Contents){0}, err));
    arena_defer(arena, remove_draft, self);
    return &self->write;
}
