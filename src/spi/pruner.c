// spi/pruner.c: pruning by conditions, and the fields that a scan reads.
#include "spi/pruner.h"

#include "expr/simplify.h"

typedef struct Test {
    const Expr *conjunct;
    bool can_evaluate; // it reads just the one column
} Test;

typedef struct ConditionPruner {
    Pruner pruner;
    const Environment *environment;
    Budget *budget;
    ExprList columns;
    LIST(Test) * tests; // for each column
} ConditionPruner;

// Equal floats, or times with zones, may still differ.
static bool is_one_value(const Type *type, const ValueRange *range) {
    return !range->may_have_value ||
           (range->has_range && !range->may_have_null && !(type->traits & KEY_FORM) &&
            value_compare(type, range->min, range->max) == 0);
}

// An error is left for the scan to raise.
static bool holds_for(const ConditionPruner *self, const Expr *conjunct, const Expr *column, Value value) {
    Arena *arena = arena_create(self->budget);
    Map constant =
        substitution_of(arena, EXPRS(arena, column), EXPRS(arena, expr_constant(arena, column->type, value)));
    Error ignored;
    bool holds = !expr_evaluate_constant(arena, self->environment,
                                         expr_substitute(arena, conjunct, &constant), &value, &ignored) ||
                 (!value.is_null && value.integer);
    arena_destroy(arena);
    return holds;
}

static bool may_match(const Pruner *pruner, uint32_t channel, const ValueRange *range) {
    const ConditionPruner *self = (const ConditionPruner *)pruner;
    const Expr *column = self->columns.items[channel];
    FOR_EACH (test, self->tests[channel]) {
        TRY(expr_may_hold(test.conjunct, column, range));
        if (test.can_evaluate && is_one_value(column->type, range))
            TRY(holds_for(self, test.conjunct, column,
                          range->may_have_value ? range->min : (Value){.is_null = true}));
    }
    return true;
}

// NULL if a field around it is read whole.
static FieldUse *use_of(Arena *arena, const ExprSet *columns, FieldUse *uses, const Expr *path,
                        bool *is_new) {
    if (path->kind == EXPR_COLUMN) {
        *is_new = true;
        return &uses[expr_set_find(columns, path)];
    }
    FieldUse *row = use_of(arena, columns, uses, path->args.items[0], is_new);
    TRY(row && (row->fields || *is_new));
    if (!row->fields)
        row->fields = ARENA_ARRAY(arena, const FieldUse *, path->args.items[0]->type->fields.count);
    const FieldUse **field = &row->fields[expr_field_index(path)];
    *is_new = !*field;
    return (FieldUse *)(*field ? *field : (*field = ARENA_NEW(arena, FieldUse)));
}

static const FieldUse *uses_of(Arena *arena, const ExprSet *columns, ExprList paths) {
    FieldUse *uses = ARENA_ARRAY(arena, FieldUse, columns->list.count);
    FOR_EACH (path, paths) {
        FieldUse *whole = use_of(arena, columns, uses, path, &(bool){false});
        if (whole)
            whole->fields = NULL;
    }
    return uses;
}

const Scan *scan_describe(Arena *arena, const Environment *environment, ExprList columns,
                          const uint32_t *positions, ExprList conjuncts, ExprList paths) {
    enum { MOST_EVALUATED_SIZE = 1000 };
    ExprSet all = expr_set_of(arena, columns);
    bool *filtered = ARENA_ARRAY(arena, bool, columns.count);
    ConditionPruner *self = ARENA_NEW(arena, ConditionPruner);
    *self = (ConditionPruner){{filtered, may_match, NULL},
                              environment,
                              arena_budget(arena),
                              columns,
                              arena_alloc(arena, columns.count * sizeof *self->tests)};
    FOR_EACH (conjunct, conjuncts) {
        ExprSet read = expr_set_new(arena);
        expr_collect_columns(&read, conjunct);
        bool is_plain =
            conjunct->depth <= 2 && conjunct->kind != EXPR_CALL; // a range tells all that there is to tell
        Test test = {conjunct, read.list.count == 1 && !is_plain && !conjunct->is_volatile &&
                                   conjunct->size <= MOST_EVALUATED_SIZE};
        FOR_EACH (column, read.list) {
            int32_t channel = expr_set_find(&all, column);
            filtered[channel] = true;
            LIST_PUSH(arena, &self->tests[channel], test);
        }
    }
    Scan scan = {positions, columns.count, &self->pruner, paths.count ? uses_of(arena, &all, paths) : NULL,
                 0};
    return arena_copy(arena, &scan, sizeof scan);
}
