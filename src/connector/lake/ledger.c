// connector/lake/ledger.c: it relies on a listing of a few dozen names being that of one moment, as it is on
// a disk and on S3. docs/iceberg.md has the format.
#include "connector/lake/ledger.h"
#include "base/cpu.h"
#include "base/random.h"
#include "connector/iceberg/commit.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

enum { FORMAT_VERSION = 1, NAME_DIGITS = 20, KEPT_VERSIONS = 16, KEPT_IDS = 256, READ_ATTEMPTS = 100 };

typedef struct Version {
    int64_t number; // zero before the first
    uint64_t file_version;
    json_t *document;
} Version;

struct Ledger {
    const Storage *storage;
    const char *folder;
    pthread_mutex_t lock;
    Version parsed; // the last that was read
};

static void release(void *ledger) { json_decref(((Ledger *)ledger)->parsed.document); }

Ledger *ledger_new(const Storage *storage, const char *folder, Arena *arena) {
    Ledger *ledger =
        arena_copy(arena, &(Ledger){storage, folder, PTHREAD_MUTEX_INITIALIZER, {0}}, sizeof *ledger);
    arena_defer(arena, release, ledger);
    return ledger;
}

static const char *path_of(const Ledger *ledger, int64_t number, Arena *arena) {
    return string_format(arena, "%s/%0*" PRId64 ".json", ledger->folder, NAME_DIGITS, number);
}

typedef LIST(int64_t) VersionNumbers;

// They ascend from a zero, which stands for none.
static bool list_numbers(const Ledger *ledger, Arena *arena, VersionNumbers *out, Error *err) {
    const Storage *storage = ledger->storage;
    Entries entries = {0};
    Entry folder = {.kind = ENTRY_FOLDER};
    TRY(storage_is_remote(storage, ledger->folder) ||
        storage->examine(storage, ledger->folder, &folder, err));
    TRY(folder.kind == ENTRY_MISSING || storage->list(storage, ledger->folder, arena, &entries, err));
    *out = (VersionNumbers){0};
    LIST_PUSH(arena, out, 0);
    FOR_EACH (entry, entries)
        if (strspn(entry.name, "0123456789") == NAME_DIGITS && strcmp(entry.name + NAME_DIGITS, ".json") == 0)
            LIST_PUSH(arena, out, strtoll(entry.name, NULL, 10));
    return true;
}

static bool check_format(const json_t *document, const char *path, Error *err) {
    int64_t format = json_number_or(document, "format", 0);
    if (format > FORMAT_VERSION)
        return fail_with(err, ERR_NOT_SUPPORTED, "'%s' has format %" PRId64 ", which needs a later Stretto",
                         path, format);
    return (format == FORMAT_VERSION && json_is_array(json_object_get(document, "history")) &&
            json_is_object(json_object_get(document, "schemas"))) ||
           fail_metadata(err, "'%s' is not a catalog of Stretto's", path);
}

// Statements share the last document. Jansson reads a count of references before it changes it atomically, so
// counts change only under this lock.
static pthread_mutex_t references_lock = PTHREAD_MUTEX_INITIALIZER;

static void release_document(void *document) {
    pthread_mutex_lock(&references_lock);
    json_decref(document);
    pthread_mutex_unlock(&references_lock);
}

static json_t *share_document(Arena *arena, json_t *document) {
    pthread_mutex_lock(&references_lock);
    json_incref(document);
    pthread_mutex_unlock(&references_lock);
    arena_defer(arena, release_document, document);
    return document;
}

static bool read_version(Ledger *ledger, Version *version, bool *is_known, Arena *arena, Error *err) {
    File *file = ledger->storage->open(ledger->storage, path_of(ledger, version->number, arena), arena, err);
    TRY(file);
    version->file_version = file->version;
    pthread_mutex_lock(&ledger->lock);
    *is_known = ledger->parsed.number == version->number && ledger->parsed.file_version == file->version;
    if (*is_known)
        version->document = share_document(arena, ledger->parsed.document);
    pthread_mutex_unlock(&ledger->lock);
    return *is_known || ((version->document = document_read_json(file, arena, err)) &&
                         check_format(version->document, file->path, err));
}

static void remember(Ledger *ledger, const Version *version) {
    pthread_mutex_lock(&ledger->lock);
    release_document(ledger->parsed.document);
    ledger->parsed = *version;
    ledger->parsed.document = json_deep_copy(version->document);
    pthread_mutex_unlock(&ledger->lock);
}

// A second listing shows that the file cannot have been removed, and made again, before it was opened.
static bool read_latest(Ledger *ledger, Arena *arena, Version *out, VersionNumbers *numbers, Error *err) {
    TRY(list_numbers(ledger, arena, numbers, err));
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        *out = (Version){.number = numbers->items[numbers->count - 1]};
        if (!out->number)
            return (out->document = json_kept(arena, json_object()));
        bool is_known = false, ok = read_version(ledger, out, &is_known, arena, err);
        if (is_known)
            return true;
        TRY(list_numbers(ledger, arena, numbers, err));
        if (numbers->items[numbers->count - 1] - out->number >= KEPT_VERSIONS)
            continue;
        if (ok)
            remember(ledger, out);
        return ok;
    }
    return fail_with(err, ERR_TRANSACTION_CONFLICT, "The catalog '%s' changes too fast to be read",
                     ledger->folder);
}

const json_t *ledger_read(Ledger *ledger, Arena *arena, Error *err) {
    Version version;
    Arena *scratch = arena_create(NULL);
    json_t *document = read_latest(ledger, scratch, &version, &(VersionNumbers){0}, err)
                           ? share_document(arena, version.document)
                           : NULL;
    arena_destroy(scratch);
    return document;
}

// COMMIT_CONFLICT if another writer made that version.
static CommitOutcome write_version(Ledger *ledger, int64_t number, json_t *document, Arena *arena,
                                   Error *err) {
    char id[17];
    random_hex(id, sizeof id);
    json_object_set_new(document, "format", json_integer(FORMAT_VERSION));
    json_t *history = json_array_at(document, "history");
    json_array_insert_new(history, 0, json_string(id));
    json_array_remove(history, KEPT_IDS);
    Text bytes = text_of(json_to_string(arena, document));
    OutputFile *file =
        ledger->storage->create(ledger->storage, path_of(ledger, number, arena), CREATE_NEW, arena, err);
    TRY(file && file->write(file, bytes.data, bytes.size, err));
    // Whether the name was taken tells nothing: it may have been free again, or taken by a first try of this
    // request.
    Version latest;
    VersionNumbers numbers;
    if (!file->commit(file, &(bool){false}, err) || !read_latest(ledger, arena, &latest, &numbers, err))
        return COMMIT_UNKNOWN;
    const char *winner = json_string_value(
        json_array_get(json_object_get(latest.document, "history"), (size_t)(latest.number - number)));
    if (!winner) {
        fail_with(err, ERR_ICEBERG_COMMIT_ERROR, "more than %d other commits came while this one was made",
                  KEPT_IDS);
        return COMMIT_UNKNOWN;
    }
    FOR_EACH (old, numbers)
        if (old && old <= latest.number - KEPT_VERSIONS)
            document_discard(ledger->storage, path_of(ledger, old, arena));
    return strcmp(winner, id) == 0 ? COMMIT_DONE : COMMIT_CONFLICT;
}

CommitOutcome ledger_update(Ledger *ledger, LedgerEdit *edit, const void *context, Error *err) {
    int64_t began_ns = clock_monotonic_ns();
    for (uint32_t attempt = 0;; attempt++) {
        int64_t start_ns = clock_monotonic_ns();
        Arena *arena = arena_create(NULL);
        Version base;
        json_t *document = read_latest(ledger, arena, &base, &(VersionNumbers){0}, err)
                               ? json_kept(arena, json_deep_copy(base.document))
                               : NULL;
        CommitOutcome outcome = document ? edit(document, context, err) : COMMIT_FAILED;
        bool has_lost = outcome == COMMIT_DONE && (outcome = write_version(ledger, base.number + 1, document,
                                                                           arena, err)) == COMMIT_CONFLICT;
        arena_destroy(arena);
        if (!has_lost)
            return outcome;
        TRY(back_off(began_ns, clock_monotonic_ns() - start_ns, attempt) ||
            fail_with(err, ERR_TRANSACTION_CONFLICT, "Other writers kept changing the catalog '%s' first",
                      ledger->folder));
    }
}
