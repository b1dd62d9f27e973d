// exec/pattern/running.c: saving an aggregate's intermediates along a match, and going on from them.
#include "exec/pattern/running.h"

enum { SAVED_EVERY = 16 };

struct RunningAggregate {
    TermReader *reader;
    const Aggregate *function;
    uint32_t variable;
    Formula arguments;
    bool reads_labels;
    Arena *scratch;
    RowBuffer *states;
    Block *saves; // the row of `states` after each SAVED_EVERY members
    uint32_t save_count;
    Block *prints; // of the members up to each
    uint32_t print_count;
};

RunningAggregate *running_create(TermReader *reader, uint32_t term) {
    Arena *arena = reader->arena;
    const RowPattern *pattern = reader->pattern;
    const Expr *call = pattern->aggregates.items[pattern->terms.items[term].operand];
    const Aggregate *function = call->aggregate.function;
    RunningAggregate self = {reader,
                             function,
                             pattern->terms.items[term].variable,
                             formula_new(reader, call->args),
                             .scratch = arena_child(arena),
                             .states =
                                 row_buffer_in(arena, (TypeList){(const Type **)function->intermediate_types,
                                                                 function->intermediate_count, 0}),
                             .saves = arena_block(arena),
                             .prints = arena_block(arena)};
    FOR_EACH (argument, self.arguments.terms)
        self.reads_labels |= pattern->terms.items[argument].kind == TERM_CLASSIFIER;
    return arena_copy(arena, &self, sizeof self);
}

static uint32_t member_count(const RunningAggregate *self) {
    return trail_members_before(&self->reader->trail, self->variable, self->reader->trail.count);
}

void running_rewind(RunningAggregate *self) {
    uint32_t count = member_count(self);
    self->save_count = MIN(self->save_count, count / SAVED_EVERY);
    self->print_count = MIN(self->print_count, count);
    if (self->save_count == 0 && self->states->row_count)
        row_buffer_clear(self->states);
}

// One group, with the members that are saved and then `count` more.
static bool accumulate(RunningAggregate *self, const Match *match, uint32_t count, Arena *arena,
                       Accumulator *out) {
    static const uint32_t groups[SAVED_EVERY];
    const AggregateOps *ops = self->function->ops;
    *out = (Accumulator){self->function,          arena_alloc(arena, ops->state_bytes), 1, arena, arena,
                         .err = self->reader->err};
    if (self->save_count) {
        uint32_t row = ((const uint32_t *)self->saves->data)[self->save_count - 1];
        TRY(ops->merge(out, groups,
                       (const Vector *const *)row_buffer_page(arena, self->states, row, 1)->columns, 1));
    }
    if (count == 0)
        return true;
    Place places[SAVED_EVERY];
    for (uint32_t i = 0; i < count; i++)
        places[i] = (Place){
            match,
            trail_member(&self->reader->trail, self->variable, self->save_count * SAVED_EVERY + i) + 1};
    const Page *page = formula_evaluate(&self->arguments, self->reader, places, count, arena);
    TRY(page);
    for (uint32_t i = 0; i < page->column_count; i++)
        page->columns[i] = (Vector *)vector_flatten(arena, page->columns[i]);
    return ops->add(out, groups, (const Vector *const *)page->columns, count);
}

static bool save_next(RunningAggregate *self, const Match *match) {
    Error *err = self->reader->err;
    Accumulator accumulator;
    Vector *state[MAX_INTERMEDIATES];
    arena_reset(self->scratch);
    TRY(accumulate(self, match, SAVED_EVERY, self->scratch, &accumulator) &&
        self->function->ops->intermediate(&accumulator, 0, 1, state) &&
        row_buffer_append(self->states, (const Vector *const *)state, rows_all(1), self->scratch, err) &&
        block_grow(self->saves, arena_budget(self->scratch), (self->save_count + 1ull) * sizeof(uint32_t),
                   err));
    ((uint32_t *)self->saves->data)[self->save_count++] = self->states->row_count - 1;
    return true;
}

const Vector *running_value(RunningAggregate *self, const Match *match, Arena *arena) {
    uint32_t count = member_count(self);
    while (self->save_count < count / SAVED_EVERY)
        TRY(save_next(self, match));
    Accumulator accumulator;
    Vector *value;
    TRY(accumulate(self, match, count % SAVED_EVERY, arena, &accumulator) &&
        self->function->ops->finish(&accumulator, 0, 1, &value));
    return value;
}

bool running_describe(RunningAggregate *self, const Match *match, Fingerprint *print) {
    const Trail *trail = &self->reader->trail;
    uint32_t count = member_count(self);
    fingerprint_add(print, count);
    if (count == 0 || (self->variable == EVERY_ROW && !self->reads_labels))
        return true;
    TRY(block_grow(self->prints, arena_budget(self->scratch), count * sizeof(Fingerprint),
                   self->reader->err));
    Fingerprint *prints = self->prints->data;
    for (uint32_t i = self->print_count; i < count; i++) {
        uint32_t entry = trail_member(trail, self->variable, i);
        uint64_t label = self->reads_labels ? label_variable(trail_label(trail, entry)) : 0;
        prints[i] = i ? prints[i - 1] : (Fingerprint){0, 0};
        fingerprint_add(&prints[i], label << 32 | (match->start + entry));
    }
    self->print_count = count;
    fingerprint_add(print, prints[count - 1].low);
    fingerprint_add(print, prints[count - 1].high);
    return true;
}
