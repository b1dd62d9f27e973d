// optimize/join_graph.h: a tree of joins as the relations and conditions that any order must respect.
#pragma once
#include "optimize/estimate.h"

enum { MOST_RELATIONS = 64 };
typedef uint64_t RelationSet;

// The right side of a left, semi, anti or mark join is a relation with that `kind`. It joins alone, on the
// right and by its own conjuncts, once the relations that those read are there.
typedef struct GraphRelation {
    const Plan *plan;
    JoinKind kind;
    ExprList conjuncts;
    const Expr *mark;
    RelationSet reads;
    double rows, row_bytes;
    double factor; // by which it multiplies the rows of a set
} GraphRelation;

typedef struct KeyMember {
    const Expr *column;
    uint32_t relation;
    double domain;
} KeyMember;

// Columns that are all equal, one from each of `relations`: any two of them can be joined.
typedef struct KeyClass {
    LIST(KeyMember) members;
    RelationSet relations;
} KeyClass;

typedef struct GraphCondition {
    const Expr *expr;
    RelationSet reads;
    double selectivity;
} GraphCondition;

typedef struct JoinGraph {
    LIST(GraphRelation) relations;
    RelationSet dependents; // those whose kind is not JOIN_INNER
    LIST(KeyClass) classes;
    LIST(GraphCondition) conditions;
    ExprList last; // conjuncts that can fail or are volatile, and so come after every join
    // Keys of several columns match more often than independent ones: by [a * count + b], where a < b.
    double *corrections;
} JoinGraph;

// `order_leaf` is applied to each relation.
MUST_USE bool join_graph_build(Estimator *estimator, const Plan *root,
                               const Plan *(*order_leaf)(void *, const Plan *), void *context,
                               JoinGraph *out);
// Whether the plan is a join that can be moved, or a filter over one.
bool join_graph_has_root(const Plan *plan);
double join_graph_rows(const JoinGraph *graph, RelationSet set);

static inline RelationSet relation_bit(uint32_t relation) { return 1ull << relation; }
static inline bool set_covers(RelationSet set, RelationSet part) { return (set & part) == part; }
static inline bool set_is_single(RelationSet set) { return (set & (set - 1)) == 0; }
