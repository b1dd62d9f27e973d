// optimize/order_joins.c: chooses the order of joins, and which side of each is built into a table.
// Small graphs get the cheapest bushy tree without cross products, by dynamic programming over sets of
// relations. Larger ones, and what is left unconnected, are joined greedily.
#include "optimize/join_graph.h"
#include "optimize/passes.h"

#include <math.h>

enum { MOST_EXHAUSTIVE = 12 };
// Starting again must be sure to pay.
static const double least_wrong_rows = 250000, wrong_side_ratio = 4;

typedef struct Tree {
    RelationSet set; // zero: there is none
    double rows, row_bytes, cost;
    const struct Tree *left, *right;
    bool flipped; // `left` is built, and `right` probes
} Tree;

typedef enum Link { LINK_IMPOSSIBLE, LINK_NONE, LINK_CONDITION, LINK_KEY } Link;

static bool is_dependent(const JoinGraph *graph, RelationSet set) {
    return set_is_single(set) && (set & graph->dependents);
}
static const GraphRelation *relation_of(const JoinGraph *graph, RelationSet single) {
    return &graph->relations.items[__builtin_ctzll(single)];
}

static bool becomes_ready(const GraphCondition *condition, RelationSet left, RelationSet right) {
    return set_covers(left | right, condition->reads) && !set_covers(left, condition->reads) &&
           !set_covers(right, condition->reads);
}

static Link link_between(const JoinGraph *graph, RelationSet left, RelationSet right) {
    if (is_dependent(graph, left))
        return LINK_IMPOSSIBLE;
    if (is_dependent(graph, right))
        return set_covers(left, relation_of(graph, right)->reads) ? LINK_KEY : LINK_IMPOSSIBLE;
    FOR_EACH (class, graph->classes)
        if ((class.relations & left) && (class.relations & right))
            return LINK_KEY;
    Link link = LINK_NONE;
    FOR_EACH (condition, graph->conditions)
        if (becomes_ready(&condition, left, right))
            link = MAX(link, expr_equates(condition.expr) ? LINK_KEY : LINK_CONDITION);
    return link;
}

// In units of one row probed. A row that is built is copied twice, and its bytes count.
static double join_cost(double probe_rows, double build_rows, double build_row_bytes) {
    return probe_rows + build_rows * (2 + build_row_bytes / 16);
}

// A semi or anti join stops at a left row's first match; turned round, it tries every pair that its keys
// allow.
static bool can_flip(JoinKind kind, ExprList conjuncts) {
    bool has_equality = false;
    FOR_EACH (conjunct, conjuncts)
        has_equality |= expr_equates(conjunct);
    return kind <= JOIN_FULL || ((kind == JOIN_SEMI || kind == JOIN_ANTI) && has_equality);
}

static Tree join_trees(const JoinGraph *graph, const Tree *left, const Tree *right, Link link, double rows) {
    JoinKind kind = is_dependent(graph, right->set) ? relation_of(graph, right->set)->kind : JOIN_INNER;
    double straight = join_cost(left->rows, right->rows, right->row_bytes);
    double flipped = kind == JOIN_INNER || can_flip(kind, relation_of(graph, right->set)->conjuncts)
                         ? join_cost(right->rows, left->rows, left->row_bytes)
                         : INFINITY;
    double cost = left->cost + right->cost + MIN(straight, flipped) + rows +
                  (link == LINK_KEY ? 0 : left->rows * right->rows);
    return (Tree){left->set | right->set,
                  rows,
                  left->row_bytes + (join_gives_right(kind) ? right->row_bytes : 0),
                  cost,
                  left,
                  right,
                  flipped < straight};
}

typedef LIST(const Tree *) Trees;

// Replaces the leaves by the best tree of each connected part.
static Trees search_exhaustively(Arena *arena, const JoinGraph *graph, Trees leaves) {
    RelationSet all = relation_bit(leaves.count) - 1;
    Tree *best = ARENA_ARRAY(arena, Tree, all + 1);
    FOR_EACH (leaf, leaves)
        best[leaf->set] = *leaf;
    for (RelationSet set = 3; set <= all; set++) {
        for (RelationSet left = (set - 1) & set; left; left = (left - 1) & set) {
            RelationSet right = set ^ left;
            if (!best[left].set || !best[right].set || (left > right && !is_dependent(graph, right)))
                continue;
            Link link = link_between(graph, left, right);
            if (link < LINK_CONDITION)
                continue;
            Tree tree = join_trees(graph, &best[left], &best[right], link,
                                   best[set].set ? best[set].rows : join_graph_rows(graph, set));
            if (!best[set].set || tree.cost < best[set].cost)
                best[set] = tree;
        }
    }
    Trees parts = {0};
    while (all) {
        RelationSet largest = 0;
        for (RelationSet set = all; set; set = (set - 1) & all)
            if (best[set].set && __builtin_popcountll(set) > __builtin_popcountll(largest))
                largest = set;
        LIST_PUSH(arena, &parts, &best[largest]);
        all ^= largest;
    }
    return parts;
}

// Joins the best-linked pair with the smallest result, until one tree is left.
static const Tree *search_greedily(Arena *arena, const JoinGraph *graph, Trees trees) {
    while (trees.count > 1) {
        Tree best = {0};
        Link best_link = LINK_IMPOSSIBLE;
        uint32_t best_left = 0, best_right = 0;
        FOR_EACH (left, trees) {
            FOR_EACH (right, trees) {
                bool tried = left_at >= right_at && (left == right || !is_dependent(graph, right->set));
                Link link = tried ? LINK_IMPOSSIBLE : link_between(graph, left->set, right->set);
                if (link == LINK_IMPOSSIBLE || link < best_link)
                    continue;
                Tree tree =
                    join_trees(graph, left, right, link, join_graph_rows(graph, left->set | right->set));
                if (link > best_link || tree.rows < best.rows ||
                    (tree.rows == best.rows && tree.cost < best.cost)) {
                    best = tree;
                    best_link = link;
                    best_left = left_at;
                    best_right = right_at;
                }
            }
        }
        trees.items[best_left] = arena_copy(arena, &best, sizeof best);
        trees.items[best_right] = trees.items[--trees.count];
    }
    return trees.items[0];
}

// No filter is trusted here.
static double largest_input(const Plan *plan) {
    double rows = plan->kind == PLAN_SCAN ? plan_table_rows(plan) : plan->kind == PLAN_SHARED ? INFINITY : 0;
    FOR_EACH (input, plan->inputs)
        rows = fmax(rows, largest_input(input));
    return rows;
}

static const Plan *flip(Planner *planner, const Plan *join) {
    static const JoinKind mirrors[] = {
        [JOIN_INNER] = JOIN_INNER,     [JOIN_LEFT] = JOIN_RIGHT,      [JOIN_RIGHT] = JOIN_LEFT,
        [JOIN_FULL] = JOIN_FULL,       [JOIN_SEMI] = JOIN_RIGHT_SEMI, [JOIN_ANTI] = JOIN_RIGHT_ANTI,
        [JOIN_RIGHT_SEMI] = JOIN_SEMI, [JOIN_RIGHT_ANTI] = JOIN_ANTI};
    return plan_join(planner, mirrors[join->join.kind], plan_right(join), plan_input(join), join->exprs,
                     NULL);
}

// `probe_rows` are those of the side that is not built.
static const Plan *orient(Planner *planner, const Plan *join, bool flipped, double probe_rows) {
    Plan node = flipped ? *flip(planner, join) : *join;
    if ((flipped || can_flip(join->join.kind, join->exprs)) && !join->reads_last_round)
        node.join.most_build_rows =
            fmax(least_wrong_rows, wrong_side_ratio * fmax(probe_rows, largest_input(plan_input(&node))));
    return plan_make(planner, node);
}

// The largest relation's column, since that relation is likely to be the one that streams.
static const Expr *key_in(const JoinGraph *graph, const KeyClass *class, RelationSet set) {
    const Expr *column = NULL;
    double most_rows = 0;
    FOR_EACH (member, class->members) {
        if ((set & relation_bit(member.relation)) &&
            graph->relations.items[member.relation].rows > most_rows) {
            most_rows = graph->relations.items[member.relation].rows;
            column = member.column;
        }
    }
    return column;
}

static ExprList conditions_within(Arena *arena, const JoinGraph *graph, RelationSet single) {
    ExprList conjuncts = {0};
    FOR_EACH (condition, graph->conditions)
        if (condition.reads == single)
            LIST_PUSH(arena, &conjuncts, condition.expr);
    return conjuncts;
}

static const Plan *plan_of(Planner *planner, const JoinGraph *graph, const Tree *tree) {
    Arena *arena = planner->arena;
    if (!tree->left)
        return plan_filter(planner, relation_of(graph, tree->set)->plan,
                           conditions_within(arena, graph, tree->set));
    RelationSet left_set = tree->left->set, right_set = tree->right->set;
    ExprList conjuncts = {0};
    FOR_EACH (class, graph->classes)
        if ((class.relations & left_set) && (class.relations & right_set))
            LIST_PUSH(arena, &conjuncts,
                      expr_compare(arena, COMPARE_EQ, key_in(graph, &class, left_set),
                                   key_in(graph, &class, right_set)));
    FOR_EACH (condition, graph->conditions)
        if (becomes_ready(&condition, left_set, right_set))
            LIST_PUSH(arena, &conjuncts, condition.expr);
    const Plan *left = plan_of(planner, graph, tree->left);
    double probe_rows = (tree->flipped ? tree->right : tree->left)->rows;
    if (!is_dependent(graph, right_set))
        return orient(
            planner,
            plan_join(planner, JOIN_INNER, left, plan_of(planner, graph, tree->right), conjuncts, NULL),
            tree->flipped, probe_rows);
    const GraphRelation *right = relation_of(graph, right_set);
    const Plan *join =
        orient(planner, plan_join(planner, right->kind, left, right->plan, right->conjuncts, right->mark),
               tree->flipped, probe_rows);
    return plan_filter(planner, join,
                       exprs_concat(arena, conditions_within(arena, graph, right_set), conjuncts));
}

static const Plan *rewrite(void *context, const Plan *plan);

static const Plan *order_graph(Estimator *estimator, const Plan *root) {
    Planner *planner = estimator->planner;
    JoinGraph graph;
    TRY(join_graph_build(estimator, root, rewrite, estimator, &graph));
    Trees trees = {0};
    FOR_EACH (relation, graph.relations) {
        Tree leaf = {
            .set = relation_bit(relation_at), .rows = relation.rows, .row_bytes = relation.row_bytes};
        LIST_PUSH(planner->arena, &trees, arena_copy(planner->arena, &leaf, sizeof leaf));
    }
    if (trees.count <= MOST_EXHAUSTIVE)
        trees = search_exhaustively(planner->arena, &graph, trees);
    return plan_filter(planner, plan_of(planner, &graph, search_greedily(planner->arena, &graph, trees)),
                       graph.last);
}

// For a join that must stay where it is.
static const Plan *choose_build_side(Estimator *estimator, const Plan *join) {
    const Plan *left = plan_input(join), *right = plan_right(join);
    double left_rows = estimate_rows(estimator, left), right_rows = estimate_rows(estimator, right);
    bool flipped = can_flip(join->join.kind, join->exprs) &&
                   join_cost(right_rows, left_rows, estimate_row_bytes(estimator, left)) <
                       join_cost(left_rows, right_rows, estimate_row_bytes(estimator, right));
    return orient(estimator->planner, join, flipped, flipped ? right_rows : left_rows);
}

static const Plan *rewrite(void *context, const Plan *plan) {
    Estimator *estimator = context;
    estimator->takes_samples |= plan->kind == PLAN_JOIN || join_graph_has_root(plan);
    if (join_graph_has_root(plan))
        return order_graph(estimator, plan);
    TRY(plan = plan_rewrite_inputs(estimator->planner, plan, rewrite, estimator));
    return plan->kind == PLAN_JOIN ? choose_build_side(estimator, plan) : plan;
}

const Plan *order_joins(Planner *planner, const Plan *plan) {
    Estimator estimator = estimator_new(planner);
    return planner->session->settings.join_reordering == JOIN_REORDERING_NONE ? plan
                                                                              : rewrite(&estimator, plan);
}

typedef struct Correction {
    Planner *planner;
    const Plan *join;
} Correction;

static const Plan *correct(void *context, const Plan *plan) {
    const Correction *correction = context;
    Plan node = *plan_rewrite_inputs(correction->planner, plan, correct, context);
    node.join_filters = (JoinFilters){0};
    return plan == correction->join ? flip(correction->planner, &node) : plan_make(correction->planner, node);
}

const Plan *flip_join(Planner *planner, const Plan *plan, const Plan *join) {
    return correct(&(Correction){planner, join}, plan);
}
