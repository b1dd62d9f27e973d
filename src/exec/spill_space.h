// exec/spill_space.h: the disk that a process spills to, and how much of it each task has.
// A spill file has no name, so it is private and cannot outlive the process. All calls are safe from any
// thread.
#pragma once
#include "base/arena.h"

typedef struct SpillSpace SpillSpace;

// `directory` exists, and is borrowed. `most_bytes` caps all files together; whatever it says, they leave
// some of the disk free. `memory` is the process's budget.
SpillSpace *spill_space_create(Arena *owner, const char *directory, size_t most_bytes, Budget *memory);
struct Pager *spill_space_pager(SpillSpace *space);
// For pages between tasks, which may outlive their sender. They go to disk when memory is crowded.
Budget *spill_space_frame_budget(SpillSpace *space);
// The tasks that have an account, and so share the memory.
uint32_t spill_space_task_count(const SpillSpace *space);
size_t spill_space_used_bytes(const SpillSpace *space);

// A descriptor, or -1.
MUST_USE int spill_space_open_file(SpillSpace *space, Error *err);
// Giving back a large file's pages and disk takes long, so that is left to a background thread.
void spill_space_close_file(int descriptor, uint64_t size_bytes);
// For a call that has set errno. `verb` is what it could not do to a file.
bool spill_space_fail(const SpillSpace *space, const char *verb, Error *err);

typedef struct SpillAccount {
    SpillSpace *space; // NULL if the task may not spill
    size_t most_bytes; // zero for no limit of its own
    atomic_size_t used_bytes;
    atomic_uint_fast64_t spilled_bytes; // ever
} SpillAccount;

// `space` may be NULL.
void spill_account_open(SpillAccount *account, SpillSpace *space, size_t most_bytes);
void spill_account_close(SpillAccount *account);
MUST_USE bool spill_account_charge(SpillAccount *account, size_t size_bytes, Error *err);
void spill_account_release(SpillAccount *account, size_t size_bytes);
