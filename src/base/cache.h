// base/cache.h: what a process keeps from one query to the next, in memory that no query wants.
// Values are immutable, and found by keys of any bytes. One that is in use counts against the process's
// budget as a query's memory does; the others give way, least recently used first. Any thread may call.
#pragma once
#include "base/text.h"

// Gives the process's budget a cache, which lasts as long as `arena`. The calls below find it through the
// budget of `holder`; without one they remember nothing.
void cache_create(Budget *process, size_t capacity_bytes, Arena *arena);

// Makes a value in `arena`.
typedef const void *CacheMaker(void *context, Arena *arena, Error *err);

typedef enum Lifetime { WHILE_IN_USE, WHILE_THERE_IS_ROOM } Lifetime;

// The key's value, which is made if need be; only callers with the same key wait for that. It is in use until
// `holder` dies or is reset.
MUST_USE const void *cache_get(Text key, Lifetime lifetime, CacheMaker *make, void *context, Arena *holder,
                               Error *err);

// For values that are worth making only when a second user wants them. The first leaves a note, which gives
// way as a value does: so a loop over more than fits does not churn the cache.
void cache_note(Text key, uint64_t user, const Arena *holder);
// The value, as cache_get() gives it. Or NULL, and whether it is worth making.
const void *cache_find(Text key, uint64_t user, Arena *holder, bool *is_wanted);
