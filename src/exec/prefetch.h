// exec/prefetch.h: the remote splits that one scan has taken ahead of its drivers.
// Each is prepared and fetched on background threads, and the task is woken when it has arrived. The window
// starts small, so that a LIMIT wastes little, and widens as splits are taken, up to a share of the memory.
#pragma once
#include "exec/operator.h"

typedef struct Prefetcher Prefetcher;

// It lives in the slot's arena, so that needs the slot's lock. The other calls are safe from any driver.
Prefetcher *prefetcher_create(Slot *slot, const SplitFetching *fetching, const Table *table,
                              const Scan *scan);
bool prefetcher_has_room(Prefetcher *prefetcher);
// What the split points to must last as long as the slot.
void prefetcher_add(Prefetcher *prefetcher, const Split *split);
// MORE gives the caller a split; BLOCKED if none has arrived; DONE if there is none. A lone driver gets them
// in their order.
MUST_USE Step prefetcher_take(Prefetcher *prefetcher, FetchedSplit **out, Error *err);
void prefetcher_cancel(Prefetcher *prefetcher);
