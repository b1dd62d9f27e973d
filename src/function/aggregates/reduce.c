// function/aggregates/reduce.c: reduce_agg. A lambda takes a step in many folds at once: one for each group
// of the page. A group with many rows there is cut into runs, which are folded side by side and then combined
// in order; that is the freedom which the second lambda exists to give.
#include "function/aggregates/aggregates.h"
#include "function/aggregates/cell.h"
#include "vector/select.h"
#include "vector/sort.h"

enum { RUN_ROWS = 128 };
enum { INPUT_LAMBDA, COMBINE_LAMBDA };

typedef struct Reduction {
    Kept value;
    bool started;
} Reduction;

// The rows of the input that are still to be folded into `target`.
typedef struct Fold {
    Reduction *target;
    const uint32_t *next, *end;
} Fold;

static bool run_folds(Accumulator *accumulator, Lambda *lambda, Fold *folds, uint32_t count,
                      const Vector *input) {
    Accumulator step = *accumulator;
    step.scratch = arena_child(accumulator->scratch);
    for (;; arena_reset(step.scratch)) {
        Kept *states = ARENA_RAW(step.scratch, Kept, count);
        uint32_t *rows = ARENA_RAW(step.scratch, uint32_t, count), live = 0;
        for (uint32_t i = 0; i < count; i++) {
            if (folds[i].next < folds[i].end) {
                states[live] = folds[i].target->value;
                rows[live] = *folds[i].next++;
                folds[live++] = folds[i];
            }
        }
        count = live;
        if (count == 0)
            return true;
        const Vector *parameters[] = {
            kept_extract(&step, accumulator->aggregate->result, states, sizeof *states, count),
            vector_gather(step.scratch, input, (Rows){rows, count})};
        TRY(parameters[0]);
        const Vector *next = lambda->run(lambda, parameters, rows_all(count), step.scratch, step.err);
        TRY(next);
        for (uint32_t i = 0; i < count; i++)
            TRY(kept_set(&step, &folds[i].target->value, next, i));
    }
}

// A fold for each group among `rows`, of at most `most_rows`; then more, with the same target.
static Fold *plan_folds(Accumulator *accumulator, const uint32_t *groups, Rows rows, uint32_t most_rows,
                        uint32_t *fold_count) {
    Arena *scratch = accumulator->scratch;
    Vector key = {.type = &type_integer,
                  .layout = LAYOUT_I32,
                  .count = rows.count,
                  .values = (void *)rows_compose(scratch, (Rows){groups, 0}, rows).index};
    const uint32_t *sorted = vectors_sort(scratch, &key, &(SortOrder){0}, 1, rows.count, accumulator->err);
    TRY(sorted);
    sorted = rows_compose(scratch, rows, (Rows){sorted, rows.count}).index;
    Fold *folds = ARENA_RAW(scratch, Fold, rows.count);
    *fold_count = 0;
    for (uint32_t first = 0, end; first < rows.count; first = end) {
        uint32_t group = groups[sorted[first]];
        for (end = first + 1; end < rows.count && end - first < most_rows && groups[sorted[end]] == group;)
            end++;
        folds[(*fold_count)++] = (Fold){state_of(accumulator, group), sorted + first, sorted + end};
    }
    return folds;
}

static bool start(Accumulator *accumulator, Reduction *reduction, const Vector *values, uint32_t row) {
    reduction->started = true;
    return kept_set(accumulator, &reduction->value, values, row);
}

static bool combine(Accumulator *accumulator, const uint32_t *groups, const Vector *states, Rows rows) {
    uint32_t count;
    Fold *folds = plan_folds(accumulator, groups, rows, UINT32_MAX, &count);
    TRY(folds);
    for (uint32_t i = 0; i < count; i++)
        TRY(folds[i].target->started || start(accumulator, folds[i].target, states, *folds[i].next++));
    return run_folds(accumulator, accumulator->lambdas[COMBINE_LAMBDA], folds, count, states);
}

static bool add(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                uint32_t count) {
    Arena *scratch = accumulator->scratch;
    const uint8_t *nulls = vectors_any_null(scratch, inputs, 2, count);
    Rows rows = nulls ? rows_where(scratch, nulls, count, false) : rows_all(count);
    if (rows.count == 0)
        return true;
    uint32_t fold_count, later_count = 0;
    Fold *folds = plan_folds(accumulator, groups, rows, RUN_ROWS, &fold_count);
    TRY(folds);
    // A group's first run goes on from its state. Later ones last for this call only.
    Accumulator passing = *accumulator;
    passing.heap = scratch;
    Fold *later_folds = ARENA_RAW(scratch, Fold, count / RUN_ROWS);
    Reduction *later = ARENA_ARRAY(scratch, Reduction, count / RUN_ROWS);
    uint32_t *later_groups = ARENA_RAW(scratch, uint32_t, count / RUN_ROWS), own_count = 0;
    for (uint32_t i = 0; i < fold_count; i++) {
        Fold fold = folds[i];
        bool is_later = own_count && fold.target == folds[own_count - 1].target;
        if (is_later) {
            later_groups[later_count] = groups[*fold.next];
            fold.target = &later[later_count];
        }
        *(is_later ? &later_folds[later_count++] : &folds[own_count++]) = fold;
        TRY(fold.target->started ||
            start(is_later ? &passing : accumulator, fold.target, inputs[1], *fold.next));
    }
    Lambda *lambda = accumulator->lambdas[INPUT_LAMBDA];
    TRY(run_folds(accumulator, lambda, folds, own_count, inputs[0]));
    if (later_count == 0)
        return true;
    TRY(run_folds(&passing, lambda, later_folds, later_count, inputs[0]));
    const Vector *states =
        kept_extract(accumulator, accumulator->aggregate->result, &later->value, sizeof *later, later_count);
    return states && combine(accumulator, later_groups, states, rows_all(later_count));
}

static bool merge(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                  uint32_t count) {
    Rows rows = rows_where(accumulator->scratch, inputs[1]->values, count, true);
    return rows.count == 0 || combine(accumulator, groups, inputs[0], rows);
}

static bool finish(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    const Reduction *reductions = state_of(accumulator, first);
    return (*out = kept_extract(accumulator, accumulator->aggregate->result, &reductions->value,
                                sizeof *reductions, count));
}

static bool has_started(Accumulator *accumulator UNUSED, void *state, Value *out) {
    *out = (Value){.integer = ((const Reduction *)state)->started};
    return true;
}

static bool intermediate(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    return finish(accumulator, first, count, out) &&
           extract_each(accumulator, first, count, &type_boolean, has_started, out + 1);
}

const AggregateOps reduce_ops = {sizeof(Reduction), add, merge, intermediate, finish};
