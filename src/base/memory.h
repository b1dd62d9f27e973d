// base/memory.h: budgets, and the blocks that are charged to them.
// Budgets form a tree (process, query, operator) and may be charged from any thread.
// Invariant: memory whose size follows the data is refused when it would pass a limit. Memory whose size
// is bounded by a page or by the SQL text is granted, and budget_check() reports the overdraft at the
// next page or planning step; this keeps error paths out of kernels and constructors.
#pragma once
#include "base/error.h"

#include <stdatomic.h>

typedef struct Budget {
    struct Budget *parent;
    struct Lender *lender; // of its own blocks, not its children's; may be NULL
    size_t limit_bytes;    // zero: only the ancestors' limits apply
    atomic_size_t used_bytes, peak_bytes;
    // The process's, from base/cache.h. Of its used bytes, those that the cache gives up when asked are no
    // pressure.
    struct Cache *cache;
    void (*give_way)(struct Cache *cache);
    atomic_size_t yielding_bytes;
} Budget;

MUST_USE bool budget_charge(Budget *budget, size_t size_bytes, Error *err);
void budget_overdraw(Budget *budget, size_t size_bytes);
void budget_release(Budget *budget, size_t size_bytes);
MUST_USE bool budget_check(const Budget *budget, Error *err);
// The lowest limit from here to the root; SIZE_MAX without one.
size_t budget_limit(const Budget *budget);
// The largest share of any limit that would be in use with `more_bytes` on top.
double budget_pressure(const Budget *budget, size_t more_bytes);

// Kernels may read, but not write, this far past the end of a block or of an arena's allocation.
enum { OVERREAD_BYTES = 64 };

// Owned memory, aligned to 64 bytes and readable for OVERREAD_BYTES past its size. Zero is empty.
typedef struct Block {
    void *data;
    size_t size_bytes;
    Budget *budget;
    struct Chunk *chunk;
    void *loan; // the lender's; NULL for a block in memory
} Block;

// A budget's lender is asked first for any block of this size. Smaller ones are granted to such a budget.
enum { LEAST_LENT_BYTES = 16 << 10 };

// Gives out blocks that lie on disk, and so are charged to no budget: see exec/paging.h.
typedef struct Lender {
    // `block` has its size and budget. It gets zeroed bytes, or none if it is to come from memory.
    bool (*lend)(struct Lender *lender, Block *block, Error *err);
    void (*take_back)(struct Lender *lender, const Block *block);
} Lender;

// Replaces what `block` holds with at least `size_bytes`, unless it is large enough. The bytes are undefined.
MUST_USE bool block_reserve(Block *block, Budget *budget, size_t size_bytes, Error *err);
// The same, with the first `size_bytes` zeroed.
MUST_USE bool block_reserve_zeroed(Block *block, Budget *budget, size_t size_bytes, Error *err);
// Keeps the contents, and at least doubles when it must move.
MUST_USE bool block_grow(Block *block, Budget *budget, size_t size_bytes, Error *err);
Block block_overdraw(Budget *budget, size_t size_bytes);
// For a block that is charged to nobody. It may overdraw the budget.
void block_charge_to(Block *block, Budget *budget);
void block_free(Block *block);

// How much freed memory the pool may hold on to for later blocks, since fresh pages must first be cleared;
// and the size past which it holds on to none.
void memory_set_limits(size_t idle_bytes, size_t resident_bytes);
// Returns idle pooled memory to the system. Call it when no query runs.
void memory_trim(void);
