// base/pool.h: the memory behind blocks, for base/memory.c alone. It knows nothing of limits on budgets.
#pragma once
#include "base/memory.h"

// What a block of at least this size takes, with its padding.
size_t pool_footprint(size_t size_bytes);
// What it is charged. A chunk is resident as a whole, so a block pays for the gap that a chunk of its like
// has.
size_t pool_cost(size_t footprint_bytes);
// `data` is NULL if the system has no memory. `*is_zeroed` is set if the bytes are known to be.
Block pool_obtain(Budget *budget, size_t footprint_bytes, bool *is_zeroed);
void pool_return(const Block *block);

// Addresses are set aside for the blocks that cannot be refused, in case the system's limit is below ours.
// This lets go of them and of idle memory; false if there was none.
bool pool_spend_reserve(void);
// False while the system cannot give back what has been spent.
bool pool_restore_reserve(void);
