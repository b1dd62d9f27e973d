// exec/pattern/conditions.c: splitting conditions, evaluating them, and describing what they can see.
#include "exec/pattern/conditions.h"

#include "exec/pattern/running.h"
#include "vector/select.h"

enum { LEAST_HALVED_ROWS = 32 };

typedef struct Condition {
    Formula whole, by_row, rest;
    uint8_t *verdicts;
} Condition;

// A term that depends on the match so far.
typedef struct Dependence {
    uint32_t term;
    uint64_t variables; // whose conditions read it
} Dependence;

struct Conditions {
    Judge judge;
    TermReader reader;
    Condition *conditions;
    Verdicts *verdicts;
    LIST(Dependence) dependences;
    RunningAggregate **aggregates; // by term
    Arena *scratch;
    Match match; // the attempt
    const SortedBatch *batch;
    uint32_t ready_rows, partition; // the latter is that of the next row
};

static const Vector *read_aggregate(TermReader *reader, uint32_t term, const Place *places,
                                    UNUSED uint32_t count, Arena *arena) {
    return running_value(CONTAINER_OF(reader, Conditions, reader)->aggregates[term], places[0].match, arena);
}

// Brings the trail up to date.
static bool follow(Conditions *self, Attempt *attempt) {
    Trail *trail = &self->reader.trail;
    uint32_t kept = MIN(attempt->unchanged, attempt->length);
    self->match = (Match){attempt->rows, attempt->start, attempt->length, .number = self->match.number};
    if (kept < trail->count) {
        trail->count = kept;
        FOR_EACH (dependence, self->dependences)
            if (self->aggregates[dependence.term])
                running_rewind(self->aggregates[dependence.term]);
    }
    attempt->unchanged = attempt->length;
    return trail_append(&self->reader, attempt->labels + trail->count, attempt->length - trail->count);
}

static bool ask(Judge *judge, Attempt *attempt, Verdict verdict, bool *holds) {
    Conditions *self = CONTAINER_OF(judge, Conditions, judge);
    const Condition *condition = &self->conditions[label_variable(attempt->labels[attempt->length - 1])];
    arena_reset(self->scratch);
    TRY(follow(self, attempt));
    const Page *result =
        formula_evaluate(verdict == VERDICT_ASK_ALL ? &condition->whole : &condition->rest, &self->reader,
                         &(Place){&self->match, attempt->length}, 1, self->scratch);
    TRY(result);
    *holds = !vector_is_null(result->columns[0], 0) && *(const uint8_t *)result->columns[0]->values;
    return true;
}

static void describe_label(const Trail *trail, int64_t entry, Fingerprint *print) {
    bool is_known = entry >= 0 && entry < trail->count;
    fingerprint_add(print, is_known ? label_variable(trail_label(trail, (uint32_t)entry)) : NO_ROW);
}

// The rows that a value or a classifier may yet be read from.
static void describe_navigation(const Conditions *self, PatternTerm term, Fingerprint *print) {
    const Trail *trail = &self->reader.trail;
    uint32_t count = trail_members_before(trail, term.variable, trail->count);
    Span members = term.from_first
                       ? (Span){term.skipped, MIN(count, term.skipped + 1)}
                       : (Span){count - MIN(count, term.skipped + (term.variable != EVERY_ROW)), count};
    fingerprint_add(print, term.from_first ? MIN(count, term.skipped + 1) : members.end - members.start);
    if (term.kind == TERM_VALUE && term.variable == EVERY_ROW && !term.from_first)
        return; // they are the last rows
    for (uint32_t member = members.start; member < members.end; member++) {
        uint32_t entry = trail_member(trail, term.variable, member);
        fingerprint_add(print, self->match.start + entry);
        if (term.kind == TERM_CLASSIFIER)
            describe_label(trail, (int64_t)entry + term.shift, print);
    }
    if (term.kind == TERM_CLASSIFIER && term.shift < 0) // a member that is yet to come looks back at these
        for (int64_t entry = MAX((int64_t)trail->count + term.shift, 0); entry < trail->count; entry++)
            describe_label(trail, entry, print);
}

static bool describe(Judge *judge, Attempt *attempt, uint64_t variables, Fingerprint *print) {
    Conditions *self = CONTAINER_OF(judge, Conditions, judge);
    TRY(follow(self, attempt));
    FOR_EACH (dependence, self->dependences) {
        PatternTerm term = self->reader.pattern->terms.items[dependence.term];
        if (!(dependence.variables & variables))
            continue;
        switch ((TermKind)term.kind) {
        case TERM_VALUE:
        case TERM_CLASSIFIER: describe_navigation(self, term, print); break;
        case TERM_COUNT:
            fingerprint_add(print, trail_members_before(&self->reader.trail, term.variable, attempt->length));
            break;
        case TERM_AGGREGATE:
            TRY(running_describe(self->aggregates[dependence.term], &self->match, print));
            break;
        case TERM_MATCH_NUMBER: break; // the matcher forgets its states after a match
        }
    }
    return true;
}

static Formula formula_of_all(Conditions *self, ExprList conjuncts) {
    Arena *arena = self->reader.arena;
    return formula_new(&self->reader, EXPRS(arena, expr_and(arena, conjuncts)));
}

// A conjunct that can fail stays behind those that guard it. `dependent` has the columns of such terms.
static void split_condition(Conditions *self, uint32_t variable, const ExprSet *dependent) {
    Arena *arena = self->reader.arena;
    const RowPattern *pattern = self->reader.pattern;
    ExprList conjuncts = {0}, by_row = {0}, rest = {0};
    expr_add_conjuncts(arena, &conjuncts, pattern->conditions.items[variable]);
    FOR_EACH (conjunct, conjuncts) {
        bool waits = expr_uses_any(conjunct, dependent) || (rest.count && conjunct->can_fail);
        LIST_PUSH(arena, waits ? &rest : &by_row, conjunct);
    }
    Condition *condition = &self->conditions[variable];
    Verdicts *verdicts = &self->verdicts[variable];
    *condition = (Condition){formula_of_all(self, conjuncts),
                             by_row.count ? formula_of_all(self, by_row) : (Formula){0},
                             .rest = formula_of_all(self, rest)};
    *verdicts =
        (Verdicts){.common = rest.count ? VERDICT_ASK_REST : VERDICT_YES, .depends_on_match = rest.count > 0};
    FOR_EACH (term, condition->by_row.terms)
        verdicts->looks_aside |= pattern->terms.items[term].shift != 0;
}

Conditions *conditions_create(TermReader reader) {
    Arena *arena = reader.arena;
    const RowPattern *pattern = reader.pattern;
    Conditions *self = ARENA_NEW(arena, Conditions);
    *self = (Conditions){.reader = reader,
                         .conditions = ARENA_ARRAY(arena, Condition, pattern->conditions.count),
                         .verdicts = ARENA_ARRAY(arena, Verdicts, pattern->conditions.count),
                         .aggregates = ARENA_ARRAY(arena, RunningAggregate *, pattern->terms.count),
                         .scratch = arena_child(arena)};
    self->judge = (Judge){self->verdicts, .ask = ask, .describe = describe};
    self->reader.read_aggregate = read_aggregate;
    ExprSet dependent = expr_set_new(arena);
    FOR_EACH (term, pattern->terms)
        if (!term_follows_current_row(term))
            expr_set_add(&dependent, pattern->term_columns.items[term_at]);
    uint64_t *readers = ARENA_ARRAY(arena, uint64_t, pattern->terms.count);
    for (uint32_t variable = 0; variable < pattern->conditions.count; variable++) {
        split_condition(self, variable, &dependent);
        FOR_EACH (term, self->conditions[variable].whole.terms)
            readers[term] |= variable_bit(variable);
    }
    FOR_EACH (term, pattern->terms) {
        if (!readers[term_at])
            continue;
        uint32_t *reach = term.shift < 0 ? &self->judge.rows_back : &self->judge.rows_ahead;
        *reach = MAX(*reach, (uint32_t)(term.shift < 0 ? -term.shift : term.shift));
        if (!term_follows_current_row(term))
            LIST_PUSH(arena, &self->dependences, (Dependence){term_at, readers[term_at]});
        if (term.kind == TERM_AGGREGATE)
            self->aggregates[term_at] = running_create(&self->reader, term_at);
    }
    return self;
}

Judge *conditions_judge(Conditions *self) { return &self->judge; }

void conditions_set_match_number(Conditions *self, uint32_t number) { self->match.number = number; }

bool conditions_begin_batch(Conditions *self, const SortedBatch *batch) {
    self->batch = batch;
    self->reader.batch = batch->rows;
    self->ready_rows = self->partition = 0;
    for (uint32_t i = 0; i < self->reader.pattern->conditions.count; i++) {
        Condition *condition = &self->conditions[i];
        if (condition->by_row.evaluator)
            TRY(self->verdicts[i].by_row = condition->verdicts =
                    arena_try_alloc(batch->arena, batch->rows->row_count, self->reader.err));
    }
    return true;
}

// Halves the rows until a failure is among few, and leaves those for the matcher to ask about.
static void evaluate_ahead(Conditions *self, uint32_t variable, const Place *places, uint32_t count,
                           uint8_t *out) {
    const Page *result =
        formula_evaluate(&self->conditions[variable].by_row, &self->reader, places, count, self->scratch);
    if (result) {
        const uint8_t *holds = vector_flags(self->scratch, result->columns[0], true);
        uint8_t verdict = (uint8_t)self->verdicts[variable].common;
        for (uint32_t i = 0; i < count; i++)
            out[i] = holds[i] ? verdict : VERDICT_NO;
    } else if (count <= LEAST_HALVED_ROWS) {
        memset(out, VERDICT_ASK_ALL, count);
    } else {
        evaluate_ahead(self, variable, places, count / 2, out);
        evaluate_ahead(self, variable, places + count / 2, count - count / 2, out + count / 2);
    }
}

// Each row is read as the current one of a match that is its whole partition.
bool conditions_prepare(Conditions *self) {
    uint32_t first = self->ready_rows, count = MIN(PAGE_ROWS, self->batch->rows->row_count - first);
    TRY(count);
    arena_reset(self->scratch);
    Place *places = ARENA_RAW(self->scratch, Place, count);
    for (uint32_t i = 0; i < count;) {
        Span rows = batch_partition(self->batch, self->partition);
        const Match *match = arena_copy(
            self->scratch, &(Match){rows, rows.start, .length = rows.end - rows.start}, sizeof *match);
        for (; i < count && first + i < rows.end; i++)
            places[i] = (Place){match, first + i + 1 - rows.start};
        self->partition += first + i == rows.end;
    }
    for (uint32_t i = 0; i < self->reader.pattern->conditions.count; i++)
        if (self->conditions[i].verdicts)
            evaluate_ahead(self, i, places, count, self->conditions[i].verdicts + first);
    self->ready_rows += count;
    return true;
}
