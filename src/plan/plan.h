// plan/plan.h: the logical plan. Nodes are immutable and live in the statement's arena.
// A column is an EXPR_COLUMN whose id is unique in the statement, and one node defines it. Every column that
// a node reads is named in its `exprs`, so that one walk serves all kinds.
#pragma once
#include "expr/expr.h"
#include "spi/delegate.h"
#include "spi/session.h"
#include "vector/sort.h"

// X(kind, name)                 `exprs`                                 `outputs`
#define PLAN_KINDS(X)                                                                                      \
    X(SCAN, "TableScan")      /* conjuncts, on scan.columns               some of scan.columns */          \
    X(VALUES, "Values")       /* row after row                            new */                           \
    X(SHARED, "SharedScan")   /* the shared plan's column for each output new */                           \
    X(FILTER, "Filter")       /* conjuncts, each guarding the later ones  the input's */                   \
    X(PROJECT, "Project")     /* one for each output                      the expression itself, or new */ \
    X(JOIN, "Join")           /* conjuncts                                the inputs', then the mark */    \
    X(AGGREGATE, "Aggregate") /* key columns, then aggregates             the keys, then new */            \
    X(SORT, "Sort")           /* key columns                              the input's */                   \
    X(TOP_N, "TopN")          /* key columns                              the input's */                   \
    X(LIMIT, "Limit")         /* partition columns, then tie columns      the input's */                   \
    X(UNION, "Union")         /* a column for each output, input by input new */                           \
    X(WINDOW, "Window")       /* partition and order columns, functions   the input's, then `added` */     \
    X(PATTERN, "PatternRecognition") /* the same keys, then sources       the input's, then `added` */     \
    X(UNNEST, "Unnest")       /* arrays and maps                          the input's, then `added` */     \
    X(RECURSIVE, "Recursive") /* as a union of its start and its step     new */                           \
    X(WORKING, "LastRound")   /* none; only in a step                     new, as the Recursive's */       \
    X(WRITE, "TableWriter")   /* the table's columns, then keys to hash   rows written, and a fragment */  \
    X(SEND, "Send")           /* the values sent, then keys to hash       the input's */                   \
    X(RECEIVE, "Receive")     /* the outputs that a merge is sorted by    what is sent */                  \
    X(BUILD_FILTER, "BuildFilter") /* the key of a join filter from afar  none */

typedef enum PlanKind {
#define X(kind, name) PLAN_##kind,
    PLAN_KINDS(X)
#undef X
} PlanKind;

// The right input is collected into a table, and the left one probes it.
typedef enum JoinKind {
    JOIN_INNER,
    JOIN_LEFT,
    JOIN_RIGHT,
    JOIN_FULL,
    JOIN_SINGLE,     // a left join in which a second match is an error: a scalar subquery
    JOIN_SEMI,       // the left rows that match
    JOIN_ANTI,       // the left rows that do not
    JOIN_MARK,       // every left row, and whether it matches
    JOIN_MARK_IN,    // the same for one equality, and null where IN would be
    JOIN_RIGHT_SEMI, // the right rows that match
    JOIN_RIGHT_ANTI,
} JoinKind;

// An aggregation across nodes, or across a join, has steps. Intermediate columns stand in place of each
// aggregate's result, and are its arguments in the next step. Only WHOLE and FINAL give each group once.
typedef enum AggregateStep {
    AGGREGATE_WHOLE,
    AGGREGATE_PARTIAL, // from rows to intermediates
    AGGREGATE_MERGE,   // from intermediates to fewer
    AGGREGATE_FINAL,   // from intermediates to results
    AGGREGATE_LOOSE,   // from rows to results, for a reader that aggregates them further
} AggregateStep;

static inline bool step_is_last(AggregateStep step) {
    return step == AGGREGATE_WHOLE || step == AGGREGATE_FINAL;
}
static inline bool step_gives_intermediates(AggregateStep step) {
    return step == AGGREGATE_PARTIAL || step == AGGREGATE_MERGE;
}

typedef enum ExchangeKind {
    EXCHANGE_GATHER,    // to one task
    EXCHANGE_MERGE,     // the same, keeping the order that each sender's rows have
    EXCHANGE_HASH,      // each row to the task that its keys belong to
    EXCHANGE_BROADCAST, // each row to every task
    EXCHANGE_SPREAD,    // each row to any task
} ExchangeKind;

// The hashes of the keys that so many of a join's left rows have that one task must not get them all.
typedef struct HotKeys {
    uint64_t hashes[8];
    uint32_t count;
} HotKeys;

// Joins a PLAN_SEND to a PLAN_RECEIVE.
typedef struct Exchange {
    uint32_t id;
    ExchangeKind kind;
    uint32_t from, to;      // fragments
    uint32_t column_count;  // that are sent
    bool first_sender_only; // all senders have the same rows
    double estimated_rows;
    HotKeys hot;     // a row with one of these goes to any task, or with:
    bool copies_hot; // to every task
} Exchange;

typedef struct Plan Plan;
typedef LIST(const Plan *) PlanList;

// A result that several PLAN_SHARED nodes read. Passes over the whole plan replace `plan` in place.
typedef struct SharedPlan {
    uint32_t id;
    const Plan *plan;
} SharedPlan;
typedef LIST(SharedPlan *) SharedPlans;

// What a join learns of one key of its right input, for scans to drop the rows that cannot match.
typedef struct JoinFilter {
    uint32_t id;
    const Expr *expr;                // at the join, its right key; at a scan, the column to test
    double key_count, pass_fraction; // estimated
    bool nulls_match;
} JoinFilter;
typedef LIST(JoinFilter) JoinFilters;

#define NO_LIMIT INT64_MAX

struct Plan {
    PlanKind kind;
    PlanList inputs;
    ExprList exprs, outputs;
    ExprList added;        // the new columns of a node that also passes its input's on
    bool reads_last_round; // it is in the part of a Recursive's step that differs from round to round
    uint32_t size,
        depth; // of the tree, wide nodes weighing more; a shared plan counts towards the depth only
    JoinFilters join_filters; // that a join produces, or a scan applies
    union {
        struct {
            Table *table;
            ExprList columns;
            const uint32_t *positions; // of the columns in the table
            ExprList field_paths;      // of rows that are not read whole: the chains of "$field" that are
            const Plan *replaced;      // what the table's delegate computes, for estimates; or NULL
            double replaced_rows;
        } scan;
        uint32_t row_count; // VALUES
        SharedPlan *shared;
        struct {
            JoinKind kind;
            const Expr *mark;
            double most_build_rows; // with more, the other side is surely the one to build; zero if never
        } join;
        struct {                // AGGREGATE
            uint32_t key_count; // without keys it gives one row
            AggregateStep step;
        };
        struct { // SEND and RECEIVE
            Exchange *exchange;
            const SortOrder *merge_orders;
        };
        struct {
            const SortOrder *orders;
            int64_t count; // TOP_N
        } sort;
        // Counts within each run of equal partition columns, and then keeps the rows that tie with the last.
        // With either kind of column, the input is sorted by them.
        struct {
            int64_t offset, count;
            uint32_t partition_count;
        } limit;
        // `rank_limit`, unless zero, says that nobody reads a row whose rank() is greater.
        struct {
            uint32_t partition_count, order_count;
            const SortOrder *orders; // for both kinds of column
            int64_t rank_limit;
            const struct RowPattern *pattern; // PATTERN: see plan/pattern.h
        } window;
        // Adds an array's elements or a map's keys and values, side by side, and last perhaps their position.
        struct {
            bool has_ordinality;
            bool is_outer; // a row without any elements gives one of nulls
        } unnest;
        // The step runs on the rows that the round before gave, until it gives none.
        bool drops_repeats; // RECURSIVE: UNION, not UNION ALL
        TableWrite *write;
    };
};

// The state of one statement's planning. When a call fails, `err` is filled.
typedef struct Planner {
    Arena *arena;
    const Session *session;
    Error *err;
    uint32_t last_id;
    Map samples; // optimize/sample.c's
} Planner;

// Planning recurses over statements as deep as the parser allows, so it runs on a stack of this size.
enum { PLANNER_STACK_BYTES = 256 << 20 };
enum { PLAN_MOST_NODES = 4000000, PLAN_MOST_DEPTH = 20000 };

// Fails with "statement is too large", or for lack of memory. Whatever can grow a plan calls it as it goes.
MUST_USE bool planner_check_size(Planner *planner, SourcePos position, uint32_t size, uint32_t depth);

const Expr *plan_column(Planner *planner, const char *name, const Type *type);
ExprList plan_columns_like(Planner *planner, ExprList exprs);

const Plan *plan_scan(Planner *planner, Table *table, ExprList columns, const uint32_t *positions);
const Plan *plan_values(Planner *planner, ExprList outputs, ExprList cells, uint32_t row_count);
const Plan *plan_empty(Planner *planner, ExprList outputs);
const Plan *plan_one_empty_row(Planner *planner);
SharedPlan *plan_share(Planner *planner, const Plan *plan);
const Plan *plan_shared(Planner *planner, SharedPlan *shared, ExprList columns, ExprList outputs);
const Plan *plan_filter(Planner *planner, const Plan *input, ExprList conjuncts); // of none: the input
const Plan *plan_project(Planner *planner, const Plan *input, ExprList exprs, ExprList outputs);
// Gives exactly `columns`, which the input has.
const Plan *plan_keep(Planner *planner, const Plan *input, ExprList columns);
// The input's columns and more: `*exprs` becomes a list of columns that hold those values.
const Plan *plan_extend(Planner *planner, const Plan *input, ExprList *exprs);
const Plan *plan_join(Planner *planner, JoinKind kind, const Plan *left, const Plan *right,
                      ExprList conjuncts, const Expr *mark);
const Plan *plan_aggregate(Planner *planner, const Plan *input, ExprList keys, ExprList aggregates,
                           ExprList results);
const Plan *plan_sort(Planner *planner, const Plan *input, ExprList keys, const SortOrder *orders);
const Plan *plan_limit(Planner *planner, const Plan *input, int64_t offset, int64_t count);
const Plan *plan_union(Planner *planner, PlanList inputs, ExprList input_columns, ExprList outputs);
// `keys` are columns: first those that partition, then those that order.
const Plan *plan_window(Planner *planner, const Plan *input, ExprList keys, uint32_t partition_count,
                        const SortOrder *orders, ExprList functions, ExprList results);
// `columns` has the table's types already. Each sink gives a row: how many it wrote, and its fragment.
const Plan *plan_write(Planner *planner, const Plan *input, ExprList columns, TableWrite *write);

const Plan *plan_send(Planner *planner, const Plan *input, Exchange *exchange, ExprList exprs);
// `sort` is the Sort or TopN whose order a merge keeps, or NULL.
const Plan *plan_receive(Planner *planner, Exchange *exchange, ExprList outputs, const Plan *sort);

PlanList plan_list(Planner *planner, const Plan *first, const Plan *second); // `second` may be NULL
// Copies `node`, and derives its outputs again where they follow from its inputs.
const Plan *plan_make(Planner *planner, Plan node);
const Plan *plan_with_inputs(Planner *planner, const Plan *node, PlanList inputs);
const Plan *plan_with_input(Planner *planner, const Plan *node, const Plan *input);
// Applies `rewrite` to each input. NULL if it fails.
const Plan *plan_rewrite_inputs(Planner *planner, const Plan *node,
                                const Plan *(*rewrite)(void *context, const Plan *input), void *context);
const Plan *plan_with_exprs(Planner *planner, const Plan *node, ExprList exprs);

// The same plan with new columns. `renamed` gets the new column for each old id.
const Plan *plan_copy(Planner *planner, const Plan *plan, Map *renamed);
// The columns that the plan reads but does not define: its correlation with an outer query.
ExprSet plan_free_columns(Planner *planner, const Plan *plan);
// Replaces such columns.
const Plan *plan_substitute(Planner *planner, const Plan *plan, const Map *substitution);
double plan_table_rows(const Plan *scan); // before any filter; infinite if unknown
// The scan from which the plan's `*column` comes unchanged, and which then becomes the scan's. Leaving out
// rows there leaves out only rows of the plan that have their value. NULL if there is no such scan.
const Plan *plan_source_scan(const Plan *plan, const Expr **column);
// What the connector is told of a scan.
const Scan *plan_describe_scan(Arena *arena, const Environment *environment, const Plan *scan);
// Each once, and after those that it reads.
SharedPlans plan_shared_plans(Arena *arena, const Plan *plan);
// Checks that each node reads only what its inputs give. A failure is a fault of ours.
MUST_USE bool plan_validate(Planner *planner, const Plan *plan, const char *step);
const char *plan_kind_name(PlanKind kind);

static inline bool join_gives_left(JoinKind kind) {
    return kind != JOIN_RIGHT_SEMI && kind != JOIN_RIGHT_ANTI;
}
static inline bool join_gives_right(JoinKind kind) { return kind <= JOIN_SINGLE || !join_gives_left(kind); }
// Whether a row of that side that matches nothing still gives a row.
static inline bool join_keeps_left(JoinKind kind) {
    return kind != JOIN_INNER && kind != JOIN_RIGHT && kind != JOIN_SEMI && join_gives_left(kind);
}
static inline bool join_keeps_right(JoinKind kind) {
    return kind == JOIN_RIGHT || kind == JOIN_FULL || kind == JOIN_RIGHT_ANTI;
}

// A conjunct `right op left` that orders two expressions, one of each side. Either may be able to fail.
typedef struct JoinRange {
    const Expr *left, *right;
    CompareOp op;
} JoinRange;

enum { MOST_JOIN_RANGES = 2 };

// A join's conjuncts: those that equate a left expression with a right one, and the rest.
typedef struct JoinKeys {
    ExprList left, right;
    const bool *nulls_match; // for each key: IS NOT DISTINCT FROM rather than =
    ExprList residual;
    JoinRange ranges[MOST_JOIN_RANGES]; // the first such conjuncts of the residual
    uint32_t range_count;
} JoinKeys;

JoinKeys plan_join_keys(Arena *arena, const Plan *join);

static inline Scanned plan_scanned(const Plan *scan) {
    return (Scanned){scan->scan.table, scan->scan.columns, scan->scan.positions};
}
static inline const Plan *plan_input(const Plan *node) { return node->inputs.items[0]; }
static inline const Plan *plan_right(const Plan *node) { return node->inputs.items[1]; }
static inline bool plan_is_empty(const Plan *node) {
    return node->kind == PLAN_VALUES && node->row_count == 0;
}
static inline bool plan_is_one_empty_row(const Plan *node) {
    return node->kind == PLAN_VALUES && node->row_count == 1 && node->outputs.count == 0;
}
static inline ExprList aggregate_keys(const Plan *node) {
    return exprs_slice(node->exprs, 0, node->key_count);
}
// The aggregates among `node->exprs`, or their results among `node->outputs`.
static inline ExprList after_keys(const Plan *node, ExprList list) {
    return exprs_slice(list, node->key_count, list.count - node->key_count);
}
static inline ExprList window_keys(const Plan *node) {
    return exprs_slice(node->exprs, 0, node->window.partition_count + node->window.order_count);
}
static inline ExprList window_partition(const Plan *node) {
    return exprs_slice(node->exprs, 0, node->window.partition_count);
}
static inline ExprList window_calls(const Plan *node) {
    return exprs_slice(node->exprs, window_keys(node).count, node->added.count);
}
static inline ExprList union_columns(const Plan *node, uint32_t input) {
    return exprs_slice(node->exprs, input * node->outputs.count, node->outputs.count);
}
