// exec/paging.h: memory that lies in a spill file, for what cannot be divided and does not fit.
// A paged block is a shared mapping of the file, so its owner need not know. A thread keeps taking such pages
// out of the process, which leaves the kernel free to write them out. Walking a paged block in order costs
// little, but a jump costs microseconds. So operators divide their rows as far as they can first: what is
// left is one key of a join, one partition of a window, and the buffers of queries that others have crowded
// out.
#pragma once
#include "exec/spill_space.h"

typedef struct Pager Pager;

// `memory_bytes` is the process's limit. No thread starts before the first block.
Pager *pager_create(Arena *owner, size_t memory_bytes);

// Takes paged memory out of the process if too much of it is resident. The pager's thread does so within a
// long call, but may be late; so drivers do it between pages.
void pager_trim(Pager *pager);

// A budget whose blocks are paged when a limit above it is nearly reached.
typedef struct PagedBudget {
    Budget budget;
    Lender lender;
    SpillAccount *account;
    atomic_uint_fast64_t *spilled_bytes; // its owner's count; may be NULL
    atomic_size_t paged_bytes;
    struct Extent *extent; // from which its next block is cut, or NULL; under the pager's lock
    // Its owner may set these:
    bool may_outgrow;     // otherwise it gets only what memory could hold, if it had that to itself
    atomic_bool is_eager; // its blocks are walked in order, so once it is large others should have the memory
    size_t threshold_bytes; // blocks of this size are always paged; zero for none
} PagedBudget;

// Nothing is paged unless the account has a space.
void paged_budget_init(PagedBudget *paged, Budget *parent, SpillAccount *account,
                       atomic_uint_fast64_t *spilled_bytes);
