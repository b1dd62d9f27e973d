// exec/pattern/terms.h: reading a row pattern's terms at places in matches, for conditions and measures
// alike.
#pragma once
#include "expr/evaluator.h"
#include "function/window.h"
#include "plan/pattern.h"

typedef struct Match {
    Span rows; // that it may see
    uint32_t start, length;
    uint32_t first_entry; // in the trail
    uint32_t number;
} Match;

// The current row is the last of those `seen`. An empty match has none.
typedef struct Place {
    const Match *match;
    uint32_t seen;
} Place;

// The entries of a trail that a variable covers.
typedef struct Members {
    Block *entries;
    Block *before; // how many come before each entry, and before the end
} Members;

// The labels of one or more matches, one after another. Lower `count` to drop the last.
typedef struct Trail {
    uint32_t count;
    Block *labels;
    Members *members;         // by variable
    LIST(uint32_t) variables; // that have any
} Trail;

typedef struct TermReader TermReader;
struct TermReader {
    const RowPattern *pattern;
    const Vector *(*read_aggregate)(TermReader *reader, uint32_t term, const Place *places, uint32_t count,
                                    Arena *arena);
    Arena *arena;
    const Environment *environment;
    Error *err;
    const uint32_t *channels; // of the sources, in `batch`
    const RowBuffer *batch;
    const Vector *names; // of the primary variables
    Trail trail;
};

// Closed expressions, and the terms that they read.
typedef struct Formula {
    Evaluator *evaluator;
    TermList terms;
} Formula;

// The caller sets `read_aggregate`, and `batch` for each batch.
TermReader term_reader_new(Arena *arena, const RowPattern *pattern, const Environment *environment,
                           const uint32_t *channels, Error *err);
// All formulas are made before the trail has any entry.
Formula formula_new(TermReader *reader, ExprList exprs);
// For at most a page of places. The vectors are flat or constant.
MUST_USE Page *formula_evaluate(const Formula *formula, TermReader *reader, const Place *places,
                                uint32_t count, Arena *arena);
MUST_USE bool trail_append(TermReader *reader, const Label *labels, uint32_t count);

static inline Label trail_label(const Trail *trail, uint32_t entry) {
    return ((const Label *)trail->labels->data)[entry];
}
static inline uint32_t trail_members_before(const Trail *trail, uint32_t variable, uint32_t entry) {
    return variable == EVERY_ROW || entry == 0
               ? entry
               : ((const uint32_t *)trail->members[variable].before->data)[entry];
}
static inline uint32_t trail_member(const Trail *trail, uint32_t variable, uint32_t number) {
    return variable == EVERY_ROW ? number
                                 : ((const uint32_t *)trail->members[variable].entries->data)[number];
}
// The members that a term chooses among. As in Trino, FIRST sees the whole match even when it is RUNNING.
static ALWAYS_INLINE Span term_members(const Trail *trail, PatternTerm term, Place place) {
    uint32_t first = place.match->first_entry,
             end = first + (term.is_final || term.from_first ? place.match->length : place.seen);
    return (Span){trail_members_before(trail, term.variable, first),
                  trail_members_before(trail, term.variable, end)};
}
