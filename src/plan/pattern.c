// plan/pattern.c: finding what a row pattern's expressions read.
#include "plan/pattern.h"

TermList pattern_terms_of(Arena *arena, const RowPattern *pattern, ExprList exprs) {
    ExprSet read = expr_set_new(arena);
    exprs_collect_columns(&read, exprs);
    TermList terms = {0};
    FOR_EACH (column, pattern->term_columns)
        if (expr_set_has(&read, column))
            LIST_PUSH(arena, &terms, column_at);
    return terms;
}

static void note_sources(Arena *arena, const RowPattern *pattern, ExprList exprs, bool *is_read) {
    FOR_EACH (number, pattern_terms_of(arena, pattern, exprs)) {
        PatternTerm term = pattern->terms.items[number];
        if (term.kind == TERM_VALUE)
            is_read[term.operand] = true;
        else if (term.kind == TERM_AGGREGATE)
            note_sources(arena, pattern, pattern->aggregates.items[term.operand]->args, is_read);
    }
}

void pattern_drop_measures(Planner *planner, Plan *node, const ExprSet *needed) {
    Arena *arena = planner->arena;
    const RowPattern *whole = node->window.pattern;
    RowPattern *pattern = arena_copy(arena, whole, sizeof *whole);
    ExprList added = exprs_slice(node->added, 0, node->added.count - whole->measures.count);
    pattern->measures = (ExprList){0};
    FOR_EACH (column, pattern_measure_columns(node)) {
        if (expr_set_has(needed, column)) {
            LIST_PUSH(arena, &added, column);
            LIST_PUSH(arena, &pattern->measures, whole->measures.items[column_at]);
        }
    }
    bool *is_read = ARENA_ARRAY(arena, bool, node->exprs.count + 1);
    is_read[0] = pattern->options.has_frame_end;
    note_sources(arena, pattern, exprs_concat(arena, pattern->conditions, pattern->measures), is_read);
    ExprList exprs = window_keys(node);
    FOR_EACH (source, pattern_sources(node))
        LIST_PUSH(arena, &exprs, is_read[source_at] ? source : expr_null(arena, &type_boolean));
    node->exprs = exprs;
    node->added = added;
    node->window.pattern = pattern;
}
