// exec/operators/recursive.c: WITH RECURSIVE.
// It passes one round's rows on while it keeps them for the next, so a LIMIT above it ends a recursion that
// has no end. Each round is a few pipelines in the same task, on as many threads as its rows can use. What
// the step reads that does not change, join tables included, is computed once, before the first.
#include "exec/kept_rows.h"
#include "exec/task_state.h"
#include "vector/key_table.h"
#include "vector/select.h"

typedef struct RecursiveSlot {
    Slot slot;
    const Slot *start;
    Map prepared;
    uint32_t *channels[2]; // of the outputs in the rows of the start, and of the step
} RecursiveSlot;

typedef struct RecursiveOperator {
    Operator op;
    Round round;
    int64_t round_count;
    const KeptRows *fresh; // what the start or the last round gave
    KeptReader reader;
    atomic_uint next_part;
    Arena *arena; // for the next two:
    Keeper *keeper;
    KeptRows accepted;
    Evaluator *key_evaluator;
    KeyTable *seen; // NULL if repeats are kept
} RecursiveOperator;

static void release_round(void *round) { round_release(round); }

static bool open_recursive(Operator *op) {
    RecursiveOperator *self = (RecursiveOperator *)op;
    const RecursiveSlot *slot = (const RecursiveSlot *)op->slot;
    self->arena = arena_child(op->arena);
    self->round.arena = arena_child(op->arena);
    arena_defer(op->arena, release_round, &self->round);
    self->fresh = slot_kept_rows(slot->start);
    self->accepted.types = exprs_types(op->arena, op->slot->plan->outputs);
    if (!op->slot->plan->drops_repeats)
        return true;
    ExprList keys = {0};
    FOR_EACH (column, op->slot->plan->outputs) {
        TRY(column = expr_key_form(op->arena, column, op->err));
        LIST_PUSH(op->arena, &keys, column);
    }
    self->key_evaluator = operator_evaluator(op, op->slot->plan->outputs, keys);
    self->seen = key_table_create(slot_holding_arena(op->slot, op->arena), exprs_types(op->arena, keys));
    return true;
}

static const Page *drop_repeats(RecursiveOperator *self, const Page *page) {
    Operator *op = &self->op;
    const Page *keys = evaluator_run(self->key_evaluator, page, op->scratch, op->err);
    TRY(keys);
    uint32_t known = self->seen->keys->row_count;
    const uint32_t *numbers = key_table_insert(self->seen, (const Vector *const *)keys->columns,
                                               page->row_count, op->scratch, op->err);
    TRY(numbers);
    uint8_t *met = arena_alloc(op->scratch, page->row_count),
            *keep = arena_alloc_raw(op->scratch, page->row_count);
    for (uint32_t i = 0; i < page->row_count; i++) {
        keep[i] = numbers[i] >= known && !met[numbers[i] - known];
        if (keep[i])
            met[numbers[i] - known] = true;
    }
    return page_narrow(op->scratch, page, rows_where(op->scratch, keep, page->row_count, true));
}

static Step begin_round(RecursiveOperator *self) {
    Operator *op = &self->op;
    const RecursiveSlot *slot = (const RecursiveSlot *)op->slot;
    TRY(keeper_finish(self->keeper, &self->accepted, self->arena));
    self->keeper = NULL;
    round_release(&self->round);
    if (self->accepted.parts.count + self->accepted.spilled.count == 0)
        return STEP_DONE;
    int64_t most_rounds = task_options(op->slot->task)->session->settings.max_recursion_depth;
    most_rounds = most_rounds ? most_rounds : DEFAULT_RECURSION_DEPTH;
    if (self->round_count++ > most_rounds)
        return fail_with(op->err, ERR_NOT_SUPPORTED,
                         "Recursion depth limit exceeded (%lld). Use 'max_recursion_depth' session property "
                         "to modify the limit.",
                         (long long)most_rounds);
    self->fresh = slot_kept_rows(round_compile(&self->round, op->slot->task, plan_right(op->slot->plan),
                                               &slot->prepared, &self->accepted));
    self->reader = (KeptReader){0};
    self->next_part = 0;
    round_start(&self->round, op->slot->task);
    return STEP_BLOCKED;
}

static Step produce(Operator *op, const Page **out) {
    RecursiveOperator *self = (RecursiveOperator *)op;
    if (self->round.unended)
        return STEP_BLOCKED;
    if (!self->keeper) {
        arena_reset(self->arena);
        self->accepted = (KeptRows){.types = self->accepted.types};
        self->keeper = keeper_create(op, self->arena, self->accepted.types);
    }
    const Page *page;
    TRY(kept_read(self->fresh, &self->reader, &self->next_part, op, &page));
    if (!page)
        return begin_round(self);
    page = page_pick(op->scratch, page, ((RecursiveSlot *)op->slot)->channels[self->round_count > 0],
                     self->accepted.types.count);
    TRY((!self->seen || (page = drop_repeats(self, page))) && keeper_add(self->keeper, page));
    *out = page;
    return STEP_MORE;
}

void compile_recursive(Compiler *compiler, Pipeline *pipeline, const Plan *plan) {
    static const OperatorOps ops = {
        .operator_bytes = sizeof(RecursiveOperator), .open = open_recursive, .produce = produce};
    Arena *arena = compiler_arena(compiler);
    RecursiveSlot *slot = compiler_add_slot(compiler, pipeline, plan, &ops, sizeof *slot);
    slot->start = compile_keep(compiler, pipeline, plan_input(plan));
    slot->prepared.arena = arena;
    compile_prepared(compiler, pipeline, plan_right(plan), &slot->prepared);
    FOR_EACH (input, plan->inputs) {
        ExprSet columns = expr_set_of(arena, input->outputs);
        slot->channels[input_at] = expr_set_positions(arena, &columns, union_columns(plan, input_at));
    }
    // With one driver, nothing can cut the slot while a round runs. Its wait must hold up no pipeline of a
    // round.
    pipeline->is_ordered = pipeline->may_wait = true;
}
