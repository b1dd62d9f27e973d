// exec/operators/scan.c: reads a table's splits, and filters their rows before most columns are decoded.
#include "base/cpu.h"
#include "exec/prefetch.h"
#include "exec/row_filter.h"
#include "exec/top_bound.h"

enum { REPORT_BATCHES = 64, MOST_REVERSED = 1 << 16 };

typedef struct ScanSlot {
    Slot slot;
    Scan scan;
    Pruner pruner;
    SplitQueue *assigned; // or else the table's own:
    SplitSource *splits;
    atomic_bool has_splits, can_list; // they exist; they are prepared
    Prefetcher *_Atomic prefetcher;   // from the first remote split on
    const JoinFilterCell **cells;     // for each of the plan's join filters
    uint32_t *output_channels;
    const Pruner *by_conditions;
    bool *filtered;
    const TopBound *bound; // or NULL
    LIST(Split) reversed;  // for a descending bound: splits that are listed, and taken from the end
} ScanSlot;

typedef struct ScanOperator {
    Operator op;
    PageSource *source;
    RowFilter *filter;
    bool in_split, may_wait;
    uint32_t batch_count;
    TaskProgress unreported;
    uint64_t reported_bytes;
} ScanOperator;

static bool may_match(const Pruner *pruner, uint32_t channel, const ValueRange *range) {
    const ScanSlot *slot = CONTAINER_OF(pruner, const ScanSlot, pruner);
    const Plan *plan = slot->slot.plan;
    const Expr *column = plan->scan.columns.items[channel];
    TRY(slot->by_conditions->may_match(slot->by_conditions, channel, range));
    TRY(!slot->bound || !expr_equal(slot->bound->column, column) || top_bound_may_match(slot->bound, range));
    FOR_EACH (filter, plan->join_filters) {
        const KeyFilter *keys = slot->cells[filter_at]->filter;
        if (keys && expr_equal(filter.expr, column) && !key_filter_may_match(keys, column->type, range))
            return false;
    }
    return true;
}

static ExprList join_conditions(const Pruner *pruner, ExprList *columns, Arena *arena) {
    const ScanSlot *slot = CONTAINER_OF(pruner, const ScanSlot, pruner);
    ExprList conditions = {0};
    *columns = slot->slot.plan->scan.columns;
    FOR_EACH (filter, slot->slot.plan->join_filters) {
        const KeyFilter *keys = slot->cells[filter_at]->filter;
        const Expr *condition = keys ? key_filter_condition(keys, filter.expr, arena) : NULL;
        if (condition)
            LIST_PUSH(arena, &conditions, condition);
    }
    return conditions;
}

static bool open_scan(Operator *op) {
    ScanOperator *self = (ScanOperator *)op;
    ScanSlot *slot = (ScanSlot *)op->slot;
    const Plan *plan = op->slot->plan;
    self->filter = row_filter_create(op, plan->scan.columns, plan->exprs);
    FOR_EACH (filter, plan->join_filters) {
        const KeyFilter *keys = slot->cells[filter_at]->filter;
        if (keys && keys->is_empty && !keys->has_null)
            op->slot->cut = true;
        else if (keys)
            row_filter_add_keys(self->filter, (uint32_t)exprs_find(plan->scan.columns, filter.expr), keys);
    }
    return (self->source = plan->scan.table->ops->read(plan->scan.table, &slot->scan, op->arena, op->err));
}

static void report_progress(ScanOperator *self) {
    self->unreported.physical_bytes = self->source->physical_bytes - self->reported_bytes;
    self->reported_bytes = self->source->physical_bytes;
    self->op.slot->pipeline->read_rows += self->unreported.processed_rows;
    task_add_progress(self->op.slot->task, self->unreported);
    self->unreported = (TaskProgress){0};
}

// MORE once the table's splits can be taken.
static Step start_listing(Operator *op, ScanSlot *slot) {
    const Table *table = slot->slot.plan->scan.table;
    if (!slot->has_splits) {
        pthread_mutex_lock(&slot->slot.lock);
        if (!slot->splits && (slot->splits = table->ops->splits(table, slot->slot.arena, op->err)))
            slot->splits->scan = &slot->scan;
        bool ok = slot->splits;
        slot->has_splits = ok;
        pthread_mutex_unlock(&slot->slot.lock);
        TRY(ok);
    }
    SplitSource *splits = slot->splits;
    if (splits->prepare && !operator_may_wait(op))
        return STEP_BLOCKED;
    pthread_mutex_lock(&slot->slot.lock);
    bool ok = slot->can_list || !splits->prepare || splits->prepare(splits, op->err);
    slot->can_list = ok;
    pthread_mutex_unlock(&slot->slot.lock);
    return ok ? STEP_MORE : STEP_FAILED;
}

// Times and numbers mostly ascend through a table, so their greatest are found soonest from its end. The
// slot's lock is held.
static bool list_split(ScanSlot *slot, Split *split, bool *found, Error *err) {
    if (!slot->bound || !slot->bound->order.descending)
        return slot->splits->next(slot->splits, split, found, err);
    Arena *arena = slot->slot.arena;
    for (*found = !slot->reversed.count; *found && slot->reversed.count < MOST_REVERSED;) {
        TRY(slot->splits->next(slot->splits, split, found, err));
        if (*found)
            LIST_PUSH(arena, &slot->reversed, split_copy(arena, *split));
    }
    if ((*found = slot->reversed.count))
        *split = slot->reversed.items[--slot->reversed.count];
    return true;
}

// MORE if there is one.
static Step take_split(ScanSlot *slot, Split *split, Error *err) {
    bool found, ended = true, asks = false;
    if (slot->assigned) {
        found = split_queue_take(slot->assigned, split, &ended, &asks);
    } else {
        pthread_mutex_lock(&slot->slot.lock);
        bool ok = list_split(slot, split, &found, err);
        pthread_mutex_unlock(&slot->slot.lock);
        TRY(ok);
    }
    if (asks)
        slot_notify_links(&slot->slot);
    return found ? STEP_MORE : ended ? STEP_DONE : STEP_BLOCKED;
}

// MORE if it has stopped for lack of room.
static Step take_ahead(ScanSlot *slot, Error *err) {
    Step step = STEP_MORE;
    for (Split split;
         prefetcher_has_room(slot->prefetcher) && (step = take_split(slot, &split, err)) == STEP_MORE;)
        prefetcher_add(slot->prefetcher, &split);
    return step;
}

static Step open_fetched_split(ScanOperator *self, ScanSlot *slot, Error *err) {
    FetchedSplit *split;
    Step listing = take_ahead(slot, err);
    TRY(listing);
    Step step = prefetcher_take(slot->prefetcher, &split, err);
    if (step != STEP_MORE)
        return step == STEP_DONE ? listing : step;
    self->in_split = true;
    self->may_wait = split->may_wait;
    TRY(self->source->fetching->open(self->source, split, err) && take_ahead(slot, err));
    return STEP_MORE;
}

static Step open_split(ScanOperator *self, ScanSlot *slot, Error *err) {
    const SplitFetching *fetching = self->source->fetching;
    const Table *table = slot->slot.plan->scan.table;
    Split split;
    Step step = take_split(slot, &split, err);
    if (step != STEP_MORE)
        return slot->prefetcher && step == STEP_DONE ? STEP_MORE : step;
    if (!fetching || !fetching->is_remote(table, &split))
        return (self->in_split = self->source->open(self->source, &split, err)) ? STEP_MORE : STEP_FAILED;
    pthread_mutex_lock(&slot->slot.lock);
    if (!slot->prefetcher)
        slot->prefetcher = prefetcher_create(&slot->slot, fetching, table, &slot->scan);
    pthread_mutex_unlock(&slot->slot.lock);
    prefetcher_add(slot->prefetcher, &split);
    return STEP_MORE;
}

static Step open_next_split(ScanOperator *self) {
    ScanSlot *slot = (ScanSlot *)self->op.slot;
    operator_begin_piece(&self->op);
    if (!slot->assigned && !slot->can_list)
        return start_listing(&self->op, slot);
    Step step = slot->prefetcher ? open_fetched_split(self, slot, self->op.err)
                                 : open_split(self, slot, self->op.err);
    self->unreported.started_splits = self->in_split;
    report_progress(self);
    return step;
}

static void stop_fetching(Slot *slot) {
    Prefetcher *prefetcher = ((ScanSlot *)slot)->prefetcher;
    if (prefetcher)
        prefetcher_cancel(prefetcher);
}

// Decoding is the scan's time, whichever operator asks for it.
static Vector *load_timed(void *source, uint32_t column, Rows rows, Arena *arena, Error *err) {
    ScanOperator *self = source;
    int64_t start = meter_ticks();
    Vector *vector = self->source->load(self->source, column, rows, arena, err);
    meter_lend(self->op.meter, self->op.slot->index, start);
    return vector;
}

static Step produce(Operator *op, const Page **out) {
    ScanOperator *self = (ScanOperator *)op;
    const ScanSlot *slot = (const ScanSlot *)op->slot;
    const Plan *plan = op->slot->plan;
    if (!self->in_split)
        return open_next_split(self);
    if ((self->may_wait || self->source->waits) && !operator_may_wait(op))
        return STEP_BLOCKED;
    uint32_t row_count;
    TRY(self->source->next(self->source, &row_count, op->err));
    self->unreported.processed_rows += row_count;
    if (self->batch_count++ % REPORT_BATCHES == 0)
        report_progress(self);
    if (row_count == 0) {
        self->unreported.completed_splits++;
        self->in_split = false;
        return STEP_MORE;
    }
    Page *stored = page_new(op->scratch, plan->scan.columns.count, row_count);
    FOR_EACH (column, plan->scan.columns)
        stored->columns[column_at] = op->meter ? vector_lazy(op->scratch, column->type, load_timed, self,
                                                             column_at, rows_all(row_count))
                                               : vector_lazy(op->scratch, column->type, self->source->load,
                                                             self->source, column_at, rows_all(row_count));
    const Page *passed = row_filter_apply(self->filter, stored, NULL, op->scratch, op->err);
    TRY(passed);
    *out = page_pick(op->scratch, passed, slot->output_channels, plan->outputs.count);
    return STEP_MORE;
}

static const OperatorOps ops = {
    .operator_bytes = sizeof(ScanOperator), .open = open_scan, .produce = produce, .stop = stop_fetching};

void scan_heed_bound(Slot *slot, const TopBound *bound) {
    if (slot->ops != &ops)
        return;
    ((ScanSlot *)slot)->bound = bound;
    ((ScanSlot *)slot)->filtered[exprs_find(slot->plan->scan.columns, bound->column)] = true;
}

void compile_scan(Compiler *compiler, Pipeline *pipeline, const Plan *plan) {
    Arena *arena = compiler_arena(compiler);
    ScanSlot *slot = compiler_add_slot(compiler, pipeline, plan, &ops, sizeof *slot);
    ExprSet columns = expr_set_of(arena, plan->scan.columns);
    pipeline->is_parallel = true;
    pipeline->table_rows += plan_table_rows(plan);
    slot->assigned =
        slot_links(&slot->slot) ? slot_links(&slot->slot)->splits(slot_links(&slot->slot), plan) : NULL;
    const Session *session = task_options(slot->slot.task)->session;
    slot->scan = *plan_describe_scan(arena, &session->environment, plan);
    slot->scan.query_tag = session_query_tag(session);
    slot->by_conditions = slot->scan.pruner;
    bool *filtered = slot->filtered = arena_copy(arena, slot->by_conditions->filtered, columns.list.count);
    slot->pruner = (Pruner){filtered, may_match, session->settings.no_pushdown ? NULL : join_conditions};
    slot->scan.pruner = &slot->pruner;
    slot->output_channels = expr_set_positions(arena, &columns, plan->outputs);
    slot->cells = ARENA_ARRAY(arena, const JoinFilterCell *, plan->join_filters.count);
    FOR_EACH (filter, plan->join_filters) {
        JoinFilterCell *cell = compiler_join_filter(compiler, filter.id);
        LIST_PUSH(arena, &cell->readers, pipeline);
        slot->cells[filter_at] = cell;
        filtered[expr_set_find(&columns, filter.expr)] = true;
    }
}
