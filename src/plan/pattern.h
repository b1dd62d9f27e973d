// plan/pattern.h: what a PLAN_PATTERN node looks for in its sorted partitions, and what it says of each
// match. Conditions and measures are closed expressions: their columns stand for *terms*, such as
// PREV(A.price), and only terms read the input, through the node's `exprs` after its keys, its *sources*.
#pragma once
#include "plan/plan.h"

enum { MOST_PATTERN_VARIABLES = 1000, MOST_PATTERN_STEPS = 500000 };

// The number of the primary variable that a row is matched to, with EXCLUDED_ROW inside {- -}.
typedef uint16_t Label;
enum { EXCLUDED_ROW = 1 << 15 };
static inline uint32_t label_variable(Label label) { return label & (EXCLUDED_ROW - 1); }

// The variable of a name without one.
#define EVERY_ROW UINT32_MAX

typedef enum PatternOp {
    PATTERN_ROW,   // takes a row that meets the condition of `label`
    PATTERN_SPLIT, // goes on at `first` and, if that fails, at `second`
    PATTERN_JUMP,  // to `first`, which is ahead
    PATTERN_START, // of the partition
    PATTERN_END,
    PATTERN_DONE,
} PatternOp;

// Targets count from the step itself, so a part of a program can be copied.
typedef struct PatternStep {
    uint16_t op;
    Label label;
    int32_t first, second;
} PatternStep;
typedef LIST(PatternStep) PatternProgram;

typedef enum TermKind { TERM_VALUE, TERM_CLASSIFIER, TERM_MATCH_NUMBER, TERM_COUNT, TERM_AGGREGATE } TermKind;

// A value or a classifier is that of one row: go to the last or first row of `variable`, pass `skipped` more
// of its rows, and then move by `shift` rows of any kind. It has no padding, so equal terms have equal bytes.
typedef struct PatternTerm {
    uint16_t kind;
    bool from_first, is_final;
    uint32_t variable;
    uint32_t operand; // which source, or which aggregate
    uint32_t skipped;
    int32_t shift;
} PatternTerm;

// Whether it is a value of the current row, or of one at a fixed distance.
static inline bool term_follows_current_row(PatternTerm term) {
    return term.kind == TERM_VALUE && term.variable == EVERY_ROW && !term.from_first && !term.is_final &&
           !term.skipped;
}

typedef enum PatternOutput {
    ONE_ROW_PER_MATCH,
    ALL_ROWS_PER_MATCH,
    ALL_ROWS_OMIT_EMPTY,
    ALL_ROWS_WITH_UNMATCHED,
    ONE_ROW_PER_ROW, // in a window
} PatternOutput;

typedef enum PatternSkip { SKIP_PAST_LAST, SKIP_TO_NEXT, SKIP_TO_FIRST, SKIP_TO_LAST } PatternSkip;

// In a window, the node adds these before its measures: a number that ascends with the rows, and how many
// rows ahead the match begins and ends. Window functions then run in a PLAN_WINDOW, on frames of ROWS.
enum { FRAME_POSITION, FRAME_FIRST, FRAME_LAST, FRAME_COLUMN_COUNT };

typedef struct PatternOptions {
    PatternOutput output;
    PatternSkip skip;
    uint32_t skip_variable;
    bool seeks;
    bool has_frame_end; // the first source is then how many following rows a search may see
} PatternOptions;

typedef struct RowPattern {
    PatternOptions options;
    const char *text; // of the pattern, for EXPLAIN
    PatternProgram program;
    NameList variables;  // the primary ones, then the subsets
    ExprList conditions; // for each primary variable
    const bool *covers;  // see variable_covers()
    LIST(PatternTerm) terms;
    ExprList term_columns;
    ExprList aggregates; // their arguments are computed for each row of the variable, as its current row
    ExprList measures;
} RowPattern;

static inline bool variable_covers(const RowPattern *pattern, uint32_t variable, Label label) {
    return variable == EVERY_ROW ||
           pattern->covers[variable * pattern->conditions.count + label_variable(label)];
}
static inline ExprList pattern_sources(const Plan *node) {
    return exprs_slice(node->exprs, window_keys(node).count, node->exprs.count - window_keys(node).count);
}
static inline ExprList pattern_measure_columns(const Plan *node) {
    uint32_t count = node->window.pattern->measures.count;
    return exprs_slice(node->added, node->added.count - count, count);
}

// The numbers of the terms that `exprs` read directly.
typedef LIST(uint32_t) TermList;
TermList pattern_terms_of(Arena *arena, const RowPattern *pattern, ExprList exprs);
// Drops the measures that are not `needed`, and makes null the sources that only they read.
void pattern_drop_measures(Planner *planner, Plan *node, const ExprSet *needed);
