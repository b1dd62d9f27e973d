// query/process_share.h: what the engines of one process share: the block pool, the background threads and
// the connections that are kept open. The pool's limits are the sums of theirs.
#pragma once
#include "base/arena.h"

// An engine takes part until `owner` dies. The sizes are those of memory_set_limits().
void process_share_join(Arena *owner, size_t idle_bytes, size_t resident_bytes);
// For a process that goes on after an engine. It frees idle memory; if no engine is left, it also waits for
// the background threads to end, and closes the connections.
void process_share_give_back(void);
