// connector/hive/journal.h: which writes to a table's folder have committed.
// The name of each file starts with the tag of its write. LOCATION/_stretto_writes/TAG.begun is there before
// the first of them. TAG.ended settles the outcome, once, since it is made by an exclusive create: it is
// empty if the write has committed. Files count unless these records say otherwise, so old records can go,
// and files that are copied elsewhere keep their rows.
#pragma once
#include "base/hash.h"
#include "storage/storage.h"

#include <pthread.h>
#include <stdatomic.h>

#define JOURNAL_FOLDER "_stretto_writes"
enum { TAG_SIZE = 16 };

// One write, on any node.
typedef struct JournalWrite {
    const Storage *storage;
    const char *location; // of the table
    char tag[TAG_SIZE + 1];
    atomic_bool has_begun;
} JournalWrite;

// From any thread, before each file.
MUST_USE bool journal_begin(JournalWrite *write, Error *err);
// A new name for one of the write's files.
const char *journal_file_name(const JournalWrite *write, Arena *arena);

// Renews TAG.begun every minute until it is stopped, so that other writers know that this one lives.
typedef struct Heartbeat {
    JournalWrite *write; // NULL unless it runs
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t has_stopped;
    atomic_bool is_stopped;
} Heartbeat;
void heartbeat_start(Heartbeat *heartbeat, JournalWrite *write);
void heartbeat_stop(Heartbeat *heartbeat); // it need not run

// Also clears up after writers that have died. After a failure, `*may_count` says that the files must stay.
MUST_USE bool journal_commit(const JournalWrite *write, Arena *arena, bool *may_count, Error *err);
// Removes the files of a write that has not committed. `was_in_sight` if a reader may have listed one.
void journal_abandon(const JournalWrite *write, bool was_in_sight, Arena *arena);
// Only the files, for a write that has the folder to itself and so keeps no records. It removes the folder
// too.
void journal_discard_folder(const JournalWrite *write, Arena *arena);

// The writes that one query sees: those that had committed when it was opened.
typedef struct JournalView {
    const Storage *storage;
    const char *location;
    int64_t opened_ns;
    Error *fault;      // why it could not be opened, which matters only if the table has files with tags
    Map shown, hidden; // by tags
} JournalView;

// Before the table's partitions and files are listed.
void journal_open(JournalView *view, const Storage *storage, const char *location, Arena *arena);
// After files were listed, and before journal_hides() is asked about them.
MUST_USE bool journal_refresh(JournalView *view, Arena *scratch, Error *err);
bool journal_may_hide(const char *path);
bool journal_hides(const JournalView *view, const char *path);
