// connector/hive/journal.c: writing, reading and tidying the records of a table's writes.
#include "connector/hive/journal.h"
#include "base/cpu.h"
#include "base/random.h"
#include "base/thread.h"
#include "connector/lake/listing.h"
#include "net/background.h"

#include <stdlib.h>

#define BEGUN ".begun"
#define ENDED ".ended"
#define HEX_DIGITS "0123456789abcdef"

enum {
    HEARTBEAT_S = 60,
    DEAD_AFTER_S = 600,
    LONGEST_VIEW_S = 1800,
    COMMIT_KEPT_S = 2 * LONGEST_VIEW_S, // so that a view can tell that a write is later than itself
    FAILURE_KEPT_S = 30 * 86400,        // a writer that was taken for dead may wake up, and must not commit
};

static const char *record_path(const char *location, const char *tag, const char *suffix, Arena *arena) {
    return string_format(arena, "%s/" JOURNAL_FOLDER "/%.*s%s", location, TAG_SIZE, tag, suffix);
}

static bool write_record(const JournalWrite *write, const char *suffix, const char *text, CreateMode mode,
                         bool *was_taken, Error *err) {
    Arena *arena = arena_create(NULL);
    OutputFile *file = write->storage->create(
        write->storage, record_path(write->location, write->tag, suffix, arena), mode, arena, err);
    bool ok = file && file->write(file, text, strlen(text), err) && file->commit(file, was_taken, err);
    arena_destroy(arena);
    return ok;
}

static bool remove_record(const JournalWrite *write, const char *suffix, Arena *arena) {
    return write->storage->remove(write->storage, record_path(write->location, write->tag, suffix, arena),
                                  &(Error){0});
}

static bool examine_record(const Storage *storage, const char *location, const char *tag, const char *suffix,
                           Arena *arena, Entry *out, Error *err) {
    return storage->examine(storage, record_path(location, tag, suffix, arena), out, err);
}

static bool starts_with_tag(const char *name) { return strspn(name, HEX_DIGITS) == TAG_SIZE; }
static uint64_t key_of(const char *name) { return hash_mix(strtoull(name, NULL, 16)); }

typedef struct Record {
    const char *tag;            // not terminated
    const Entry *begun, *ended; // either may be NULL
} Record;
typedef LIST(Record) Records;

static bool has_failed(Record record) { return record.ended && record.ended->size_bytes; }

static bool read_records(const Storage *storage, const char *location, Arena *arena, Records *out,
                         Error *err) {
    Entries entries = {0};
    TRY(storage->list(storage, path_join(arena, location, JOURNAL_FOLDER), arena, &entries, err) ||
        err->code == ERR_HIVE_FILE_NOT_FOUND);
    *out = (Records){0};
    FOR_EACH (entry, entries) {
        const char *suffix = starts_with_tag(entry.name) ? entry.name + TAG_SIZE : "";
        bool is_end = strcmp(suffix, ENDED) == 0;
        if (!is_end && strcmp(suffix, BEGUN) != 0)
            continue;
        if (!out->count || key_of(out->items[out->count - 1].tag) != key_of(entry.name))
            LIST_PUSH(arena, out, (Record){.tag = entry.name});
        Record *record = &out->items[out->count - 1];
        // One that was removed while the folder was listed has no time, and no size to go by.
        *(is_end ? &record->ended : &record->begun) =
            entry.version || entry.modified_s ? &entries.items[entry_at] : NULL;
    }
    return true;
}

bool journal_begin(JournalWrite *write, Error *err) {
    TRY(write->has_begun || write_record(write, BEGUN, "", CREATE_NEW, &(bool){false}, err));
    write->has_begun = true;
    return true;
}

const char *journal_file_name(const JournalWrite *write, Arena *arena) {
    char suffix[TAG_SIZE + 1];
    random_hex(suffix, sizeof suffix);
    return string_format(arena, "%s-%s.parquet", write->tag, suffix);
}

static void *beat(void *context) {
    Heartbeat *heartbeat = context;
    cancel_watch(&heartbeat->is_stopped);
    pthread_mutex_lock(&heartbeat->lock);
    while (!heartbeat->is_stopped) {
        struct timespec due = {.tv_sec = time(NULL) + HEARTBEAT_S};
        if (pthread_cond_timedwait(&heartbeat->has_stopped, &heartbeat->lock, &due))
            write_record(heartbeat->write, BEGUN, "", CREATE_OR_REPLACE, NULL, &(Error){0});
    }
    pthread_mutex_unlock(&heartbeat->lock);
    return NULL;
}

// Without a thread, the worst that can come of a long write is a conflict.
void heartbeat_start(Heartbeat *heartbeat, JournalWrite *write) {
    *heartbeat =
        (Heartbeat){write, .lock = PTHREAD_MUTEX_INITIALIZER, .has_stopped = PTHREAD_COND_INITIALIZER};
    if (thread_start(&heartbeat->thread, 0, beat, heartbeat))
        heartbeat->write = NULL;
}

void heartbeat_stop(Heartbeat *heartbeat) {
    if (!heartbeat->write)
        return;
    heartbeat->is_stopped = true;
    pthread_mutex_lock(&heartbeat->lock);
    pthread_cond_signal(&heartbeat->has_stopped);
    pthread_mutex_unlock(&heartbeat->lock);
    pthread_join(heartbeat->thread, NULL);
    heartbeat->write = NULL;
}

// A sink that failed has told of no file, so the files are found by their tag, which a disk's drafts have
// too.
static bool remove_below(const Storage *storage, const char *folder, const char *tag, bool with_folders,
                         Arena *arena) {
    Entries entries = {0};
    Error cause;
    bool ok = list_paths(storage, folder, arena, &entries, &cause) || cause.code == ERR_HIVE_FILE_NOT_FOUND;
    FOR_EACH (entry, entries)
        if (entry.kind == ENTRY_FOLDER && strchr(path_name(entry.name), '='))
            ok &= remove_below(storage, entry.name, tag, with_folders, arena);
        else if (entry.kind == ENTRY_FILE && strstr(path_name(entry.name), tag))
            ok &= storage->remove(storage, entry.name, &cause);
    return ok && (!with_folders || storage->remove(storage, folder, &cause));
}

static bool remove_files(const JournalWrite *write, bool with_folders, Arena *arena) {
    const Storage *storage = storage_snapshot(write->storage, write->location, arena, &(Error){0});
    return storage && remove_below(storage, write->location, write->tag, with_folders, arena);
}

void journal_discard_folder(const JournalWrite *write, Arena *arena) {
    remove_files(write, !storage_is_remote(write->storage, write->location), arena);
}

// True if this call has settled that the write never commits.
static bool shut_out(const JournalWrite *write) {
    return write_record(write, ENDED, "abandoned\n", CREATE_NEW, NULL, &(Error){0});
}

// While TAG.begun is there, a later writer takes up what fails here.
void journal_abandon(const JournalWrite *write, bool was_in_sight, Arena *arena) {
    Entry begun;
    if (!remove_files(write, false, arena) ||
        !examine_record(write->storage, write->location, write->tag, BEGUN, arena, &begun, &(Error){0}))
        return;
    if (begun.kind == ENTRY_FILE && (!was_in_sight || shut_out(write)))
        remove_record(write, BEGUN, arena);
}

typedef struct Tidying {
    const JournalWrite *own;
    Records records;
    int64_t now_s; // by the storage's clock
} Tidying;

// If TAG.begun has gone since it was listed, the write did end, and the end that was just made is false.
static void clear_up_dead(const JournalWrite *write, Arena *arena) {
    Entry begun;
    if (!examine_record(write->storage, write->location, write->tag, BEGUN, arena, &begun, &(Error){0}))
        return;
    if (begun.kind == ENTRY_MISSING)
        remove_record(write, ENDED, arena);
    else
        journal_abandon(write, false, arena);
}

// TAG.begun always goes first: alone, it would hide the files of a write that has committed.
static void tidy_write(const JournalWrite *write, Record record, int64_t now_s, Arena *arena) {
    if (!record.ended) {
        if (record.begun && now_s - record.begun->modified_s > DEAD_AFTER_S && shut_out(write))
            clear_up_dead(write, arena);
    } else if (has_failed(record) && record.begun) {
        journal_abandon(write, false, arena);
    } else if (now_s - record.ended->modified_s > (has_failed(record) ? FAILURE_KEPT_S : COMMIT_KEPT_S) &&
               remove_record(write, BEGUN, arena)) {
        remove_record(write, ENDED, arena);
    }
}

static bool tidy_record(void *context, uint32_t index, UNUSED Error *err) {
    const Tidying *tidying = context;
    Record record = tidying->records.items[index];
    JournalWrite write = {.storage = tidying->own->storage, .location = tidying->own->location};
    Arena *arena = arena_create(NULL);
    memcpy(write.tag, record.tag, TAG_SIZE);
    tidy_write(&write, record, tidying->now_s, arena);
    arena_destroy(arena);
    return true;
}

static bool fail_unsure(const JournalWrite *write, const char *cause, Error *err) {
    return fail_with(err, ERR_HIVE_FILESYSTEM_ERROR, "The table at '%s' may or may not have the new rows: %s",
                     write->location, cause);
}

bool journal_commit(const JournalWrite *write, Arena *arena, bool *may_count, Error *err) {
    bool was_taken;
    Error cause;
    if (!write_record(write, ENDED, "", CREATE_NEW, &was_taken, &cause)) {
        const atomic_bool *is_cancelled = cancel_watch(NULL);
        *may_count = !shut_out(write);
        cancel_watch(is_cancelled);
        *err = cause;
        return *may_count && fail_unsure(write, cause.message, err);
    }
    *may_count = !was_taken;
    TRY(!was_taken ||
        fail_with(err, ERR_TRANSACTION_CONFLICT,
                  "Nothing was written to '%s': this write stalled, and another has taken it for dead",
                  write->location));
    Tidying tidying = {.own = write};
    if (!read_records(write->storage, write->location, arena, &tidying.records, &cause))
        return true;
    FOR_EACH (record, tidying.records)
        if (record.begun && record.ended && key_of(record.tag) == key_of(write->tag)) {
            tidying.now_s = record.ended->modified_s;
            UNUSED bool is_tidy = storage_for_each(write->storage, write->location, tidying.records.count,
                                                   tidy_record, &tidying, &cause);
            return true;
        }
    return fail_unsure(write, "another statement has moved or emptied its folder meanwhile", err);
}

static void add_tag(Map *tags, const char *tag) {
    if (!map_get(tags, key_of(tag)))
        map_put(tags, key_of(tag), "");
}

// A listing is not one moment: it may have met the two records of an old write while they were being removed.
static bool read_first(JournalView *view, Arena *scratch, Error *err) {
    Records records;
    TRY(read_records(view->storage, view->location, scratch, &records, err));
    FOR_EACH (record, records) {
        Entry begun = {0};
        TRY(record.ended ||
            examine_record(view->storage, view->location, record.tag, BEGUN, scratch, &begun, err));
        add_tag(has_failed(record) || begun.kind != ENTRY_MISSING ? &view->hidden : &view->shown, record.tag);
    }
    return true;
}

void journal_open(JournalView *view, const Storage *storage, const char *location, Arena *arena) {
    Arena *scratch = arena_create(arena_budget(arena));
    Error fault;
    *view = (JournalView){storage, path_without_last_slashes(arena, location), clock_monotonic_ns(),
                          .shown.arena = arena, .hidden.arena = arena};
    if (*location && !read_first(view, scratch, &fault))
        view->fault = arena_copy(arena, &fault, sizeof fault);
    arena_destroy(scratch);
}

// A write that the view did not know at first has begun since, and the listings may have met a part of it.
bool journal_refresh(JournalView *view, Arena *scratch, Error *err) {
    Records records = {0};
    if (view->fault) {
        *err = *view->fault;
        return false;
    }
    TRY(!*view->location || read_records(view->storage, view->location, scratch, &records, err));
    FOR_EACH (record, records)
        if (has_failed(record) || !map_get(&view->shown, key_of(record.tag)))
            add_tag(&view->hidden, record.tag);
    return clock_monotonic_ns() - view->opened_ns < LONGEST_VIEW_S * NANOS_PER_SECOND ||
           fail_with(err, ERR_TRANSACTION_CONFLICT,
                     "Listing the files of '%s' has taken more than %d minutes", view->location,
                     LONGEST_VIEW_S / 60);
}

bool journal_may_hide(const char *path) {
    const char *name = path_name(path);
    return starts_with_tag(name) && name[TAG_SIZE] == '-' && starts_with_tag(name + TAG_SIZE + 1);
}

bool journal_hides(const JournalView *view, const char *path) {
    return journal_may_hide(path) && map_get(&view->hidden, key_of(path_name(path)));
}
