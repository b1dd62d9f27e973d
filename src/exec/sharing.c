// exec/sharing.c: how the tasks of a process share its memory.
// Caches give way first (base/cache.h). As memory fills, tasks that hold more than their share spill, and
// later all do. Blocks that still find no room are paged. A task fails only if it may not spill, or the disk
// is full.
#include "exec/task_state.h"

enum {
    LEAST_SPILLED_BYTES = 1 << 20,
    LEAST_ALLOWED_BYTES = 2 << 20,
    LEAST_FORCED_BYTES = 4 << 10,
    DRIVER_BYTES = 24 << 20, // what a scan and the operators above it may hold, with nothing to spill
    LEAST_DRIVERS = 2
};
// The rest is for scans, and for reading spilled rows back.
static const double large_pressure = 0.65, any_pressure = 0.8, hopeless_pressure = 1.05;

static size_t threshold_of(const Task *task) { return task->options.session->settings.spill_threshold_bytes; }

SpillAccount *task_spill_account(Task *task) { return &task->spill; }

// Once memory is short, some task must be, since they would not fill it otherwise.
static bool exceeds_share(const Task *task, size_t more_bytes) {
    const Budget *budget = task->options.budget;
    return (double)(budget->used_bytes + more_bytes) * spill_space_task_count(task->spill.space) >=
           large_pressure * (double)budget_limit(budget);
}

bool task_check_memory(const Task *task, Error *err) {
    const Budget *budget = task->options.budget;
    if (task->spill.space)
        pager_trim(spill_space_pager(task->spill.space));
    return budget_check(budget, err) ||
           (task->spill.space && !exceeds_share(task, 0) && budget_pressure(budget, 0) < hopeless_pressure);
}

uint32_t task_driver_count(const Task *task) {
    return (uint32_t)MIN(executor_thread_count(task->options.executor),
                         MAX(budget_limit(task->options.budget) / DRIVER_BYTES, LEAST_DRIVERS));
}

void slot_init_memory(Slot *slot) {
    Task *task = slot->task;
    paged_budget_init(&slot->memory, task->options.budget, &task->spill, &slot->spilled_bytes);
    slot->arena = arena_create(slot_budget(slot));
}

static void destroy_arena(void *arena) { arena_destroy(arena); }

Arena *slot_holding_arena(Slot *slot, Arena *owner) {
    pthread_mutex_lock(&slot->lock);
    PagedBudget *held = ARENA_NEW(slot->arena, PagedBudget);
    pthread_mutex_unlock(&slot->lock);
    paged_budget_init(held, slot_budget(slot), &slot->task->spill, &slot->spilled_bytes);
    held->may_outgrow = true;
    held->threshold_bytes = threshold_of(slot->task);
    Arena *arena = arena_create(&held->budget);
    arena_defer(owner, destroy_arena, arena);
    return arena;
}

// Spilling what is a small part of memory would slow its query, and help nobody.
bool operator_should_spill(const Operator *op, size_t held_bytes, size_t more_bytes) {
    const Task *task = op->slot->task;
    const Budget *budget = slot_budget(op->slot);
    TRY(task->spill.space);
    if (threshold_of(task) && held_bytes >= threshold_of(task))
        return true;
    TRY(held_bytes >= LEAST_SPILLED_BYTES);
    double pressure = budget_pressure(budget, more_bytes);
    return pressure > any_pressure || (pressure > large_pressure && exceeds_share(task, more_bytes) &&
                                       budget->used_bytes + more_bytes > budget_limit(budget) / 16);
}

// Rows take up to three times their size once they are in a table, or being sorted.
size_t operator_allowance(const Operator *op) {
    const Task *task = op->slot->task;
    const Budget *budget = slot_budget(op->slot);
    if (!task->spill.space)
        return SIZE_MAX;
    if (threshold_of(task))
        return MAX(threshold_of(task), LEAST_FORCED_BYTES);
    double room_bytes = MAX(1 - budget_pressure(budget, 0), 0) * (double)budget_limit(budget);
    return MAX((size_t)(room_bytes / 4 / op->slot->pipeline->driver_count), LEAST_ALLOWED_BYTES);
}
