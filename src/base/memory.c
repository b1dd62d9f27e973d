// base/memory.c: budgets, and charging blocks to them.
#include "base/pool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool fail_limit(size_t limit_bytes, Error *err) {
    return fail_with(err, ERR_EXCEEDED_LOCAL_MEMORY_LIMIT, "Query exceeded per-node memory limit of %.4gMB",
                     (double)limit_bytes / (1 << 20));
}

void budget_overdraw(Budget *budget, size_t size_bytes) {
    for (; budget; budget = budget->parent) {
        size_t used = atomic_fetch_add(&budget->used_bytes, size_bytes) + size_bytes;
        if (used > atomic_load_explicit(&budget->peak_bytes, memory_order_relaxed))
            atomic_store_explicit(&budget->peak_bytes, used, memory_order_relaxed);
        if (used > budget->limit_bytes && budget->yielding_bytes)
            budget->give_way(budget->cache);
    }
}

bool budget_charge(Budget *budget, size_t size_bytes, Error *err) {
    if (size_bytes > SIZE_MAX / 4 || budget_pressure(budget, size_bytes) > 1)
        return fail_limit(budget_limit(budget), err);
    budget_overdraw(budget, size_bytes);
    return true;
}

void budget_release(Budget *budget, size_t size_bytes) {
    for (; budget; budget = budget->parent)
        atomic_fetch_sub(&budget->used_bytes, size_bytes);
}

bool budget_check(const Budget *budget, Error *err) {
    TRY(pool_restore_reserve() ||
        fail_with(err, ERR_EXCEEDED_LOCAL_MEMORY_LIMIT, "The system has no memory left"));
    return budget_pressure(budget, 0) <= 1 || fail_limit(budget_limit(budget), err);
}

size_t budget_limit(const Budget *budget) {
    size_t limit = SIZE_MAX;
    for (; budget; budget = budget->parent)
        if (budget->limit_bytes)
            limit = MIN(limit, budget->limit_bytes);
    return limit;
}

double budget_pressure(const Budget *budget, size_t more_bytes) {
    double most = 0;
    for (; budget; budget = budget->parent) {
        if (!budget->limit_bytes)
            continue;
        double share = ((double)(budget->used_bytes + more_bytes) - (double)budget->yielding_bytes) /
                       (double)budget->limit_bytes;
        most = MAX(most, share);
    }
    return most;
}

static bool has_lender(const Budget *budget) { return budget && budget->lender; }

// Leaves `block` empty unless it is lent.
static bool borrow(Block *block, Budget *budget, size_t footprint_bytes, Error *err) {
    Block loan = {.size_bytes = footprint_bytes - OVERREAD_BYTES, .budget = budget};
    TRY(!has_lender(budget) || footprint_bytes < LEAST_LENT_BYTES ||
        budget->lender->lend(budget->lender, &loan, err));
    if (loan.data)
        *block = loan;
    return true;
}

static bool reserve(Block *block, Budget *budget, size_t size_bytes, bool *is_zeroed, Error *err) {
    if (block->data && block->size_bytes >= size_bytes)
        return true;
    block_free(block);
    size_t total = pool_footprint(MIN(size_bytes, SIZE_MAX / 2));
    TRY(borrow(block, budget, total, err));
    if (block->data)
        return *is_zeroed = true;
    if (has_lender(budget) && total < LEAST_LENT_BYTES)
        budget_overdraw(budget, pool_cost(total));
    else
        TRY(budget_charge(budget, pool_cost(total), err));
    Block fresh = pool_obtain(budget, total, is_zeroed);
    if (!fresh.data) {
        budget_release(budget, pool_cost(total));
        return fail_with(err, ERR_EXCEEDED_LOCAL_MEMORY_LIMIT, "The system refused %zu bytes of memory",
                         total);
    }
    *block = fresh;
    return true;
}

bool block_reserve(Block *block, Budget *budget, size_t size_bytes, Error *err) {
    return reserve(block, budget, size_bytes, &(bool){false}, err);
}

bool block_reserve_zeroed(Block *block, Budget *budget, size_t size_bytes, Error *err) {
    bool is_zeroed = false;
    TRY(reserve(block, budget, size_bytes, &is_zeroed, err));
    if (!is_zeroed)
        memset(block->data, 0, size_bytes);
    return true;
}

bool block_grow(Block *block, Budget *budget, size_t size_bytes, Error *err) {
    if (block->data && block->size_bytes >= size_bytes)
        return true;
    Block larger = {0};
    TRY(block_reserve(&larger, budget, MAX(size_bytes, 2 * block->size_bytes), err));
    if (block->data)
        memcpy(larger.data, block->data, block->size_bytes);
    block_free(block);
    *block = larger;
    return true;
}

Block block_overdraw(Budget *budget, size_t size_bytes) {
    Block block = {0};
    Error ignored;
    if (borrow(&block, budget, pool_footprint(size_bytes), &ignored) && block.data)
        return block;
    budget_overdraw(budget, pool_cost(pool_footprint(size_bytes)));
    block = pool_obtain(budget, pool_footprint(size_bytes), &(bool){false});
    for (bool may_have_room = true; !block.data && may_have_room;) {
        may_have_room = pool_spend_reserve(); // or another thread has just done so
        block = pool_obtain(budget, pool_footprint(size_bytes), &(bool){false});
    }
    if (!block.data) { // others have taken the reserve too, before budget_check() could fail a query
        fputs("stretto: the system has no memory left; lower --memory\n", stderr);
        abort();
    }
    return block;
}

void block_charge_to(Block *block, Budget *budget) {
    assert(block->data && !block->budget);
    budget_overdraw(block->budget = budget, pool_cost(block->size_bytes + OVERREAD_BYTES));
}

void block_free(Block *block) {
    if (!block->data)
        return;
    Block freed = *block; // the descriptor may lie inside its own block
    *block = (Block){0};
    if (freed.loan) {
        freed.budget->lender->take_back(freed.budget->lender, &freed);
        return;
    }
    budget_release(freed.budget, pool_cost(freed.size_bytes + OVERREAD_BYTES));
    pool_return(&freed);
}
