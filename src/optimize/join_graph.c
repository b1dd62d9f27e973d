// optimize/join_graph.c: flattening joins into a graph, and the rows of any set of its relations.
#include "optimize/join_graph.h"

#include <math.h>

typedef struct GraphBuilder {
    Estimator *estimator;
    Arena *arena;
    JoinGraph *graph;
    ExprList conjuncts, keys; // each conjunct, and its form as a join key
    uint32_t joins_left;
    Map owners; // from column ids to relations
} GraphBuilder;

static bool join_is_movable(const Plan *join) {
    JoinKind kind = join->join.kind;
    if (kind == JOIN_INNER)
        return !exprs_any_volatile(join->exprs);
    return kind != JOIN_SINGLE && !join_keeps_right(kind) && join_gives_left(kind) &&
           !exprs_any_volatile(join->exprs) && !exprs_any_can_fail(join->exprs);
}

static bool only_passes_columns(const Plan *project) {
    FOR_EACH (expr, project->exprs)
        if (!expr_equal(expr, project->outputs.items[expr_at]))
            return false;
    return true;
}

static bool is_transparent(const Plan *plan) {
    return (plan->kind == PLAN_FILTER && !exprs_any_volatile(plan->exprs)) ||
           (plan->kind == PLAN_PROJECT && only_passes_columns(plan));
}

bool join_graph_has_root(const Plan *plan) {
    if (plan->kind == PLAN_PROJECT)
        return false;
    while (is_transparent(plan))
        plan = plan_input(plan);
    return plan->kind == PLAN_JOIN && join_is_movable(plan);
}

static bool is_leaf(const Plan *plan) {
    while (is_transparent(plan))
        plan = plan_input(plan);
    return !join_graph_has_root(plan);
}

// An equality between relations must be a join key even if it can fail, or it costs a cross product. A key is
// computed for all rows of its relation, so where another join came first, its errors become nulls.
static const Expr *guard_key(const GraphBuilder *builder, const Plan *node, const Expr *conjunct) {
    ExprList args = {0};
    FOR_EACH (arg, conjunct->args) {
        bool is_first_join = false;
        FOR_EACH (input, node->kind == PLAN_JOIN && arg->can_fail ? node->inputs : (PlanList){0}) {
            ExprSet columns = expr_set_of(builder->arena, input->outputs);
            is_first_join |= is_leaf(input) && expr_uses_only(arg, &columns);
        }
        LIST_PUSH(builder->arena, &args,
                  !arg->can_fail || is_first_join ? arg : expr_guard(builder->arena, arg));
    }
    return expr_with_args(builder->arena, conjunct, args);
}

static void flatten(GraphBuilder *builder, const Plan *plan) {
    const Plan *join = plan;
    while (is_transparent(join))
        join = plan_input(join);
    if (!join_graph_has_root(join) || builder->joins_left == 0) {
        LIST_PUSH(builder->arena, &builder->graph->relations, (GraphRelation){.plan = plan});
        return;
    }
    builder->joins_left -= plan == join;
    flatten(builder, plan_input(plan));
    if (plan == join && join->join.kind != JOIN_INNER) {
        double factor =
            estimate_rows(builder->estimator, join) / estimate_rows(builder->estimator, plan_input(join));
        builder->graph->dependents |= relation_bit(builder->graph->relations.count);
        LIST_PUSH(builder->arena, &builder->graph->relations,
                  (GraphRelation){.plan = plan_right(join),
                                  .kind = join->join.kind,
                                  .conjuncts = join->exprs,
                                  .mark = join->join.mark,
                                  .factor = factor});
        return;
    }
    if (plan == join)
        flatten(builder, plan_right(join));
    FOR_EACH (conjunct, plan->kind == PLAN_PROJECT ? (ExprList){0} : plan->exprs) {
        LIST_PUSH(builder->arena, &builder->conjuncts, conjunct);
        LIST_PUSH(builder->arena, &builder->keys,
                  conjunct->can_fail && expr_equates(conjunct) ? guard_key(builder, plan, conjunct)
                                                               : conjunct);
    }
}

static uint32_t owner_of(const GraphBuilder *builder, const Expr *column) {
    return (uint32_t)((const GraphRelation *)map_get(&builder->owners, column->column.id) -
                      builder->graph->relations.items);
}

static RelationSet relations_of(const GraphBuilder *builder, ExprList exprs) {
    RelationSet set = 0;
    FOR_EACH (expr, exprs)
        set |= expr->kind == EXPR_COLUMN ? relation_bit(owner_of(builder, expr))
                                         : relations_of(builder, expr->args);
    return set;
}

static void add_condition(GraphBuilder *builder, const Expr *conjunct, const Expr *key) {
    ExprList alone = EXPRS(builder->arena, conjunct);
    RelationSet reads = relations_of(builder, alone);
    bool is_key = expr_equates(conjunct) && !set_is_single(reads) &&
                  !(relations_of(builder, exprs_slice(conjunct->args, 0, 1)) &
                    relations_of(builder, exprs_slice(conjunct->args, 1, 1)));
    bool is_last = reads == 0 || (conjunct->can_fail && !is_key);
    if (is_last || key != conjunct)
        LIST_PUSH(builder->arena, &builder->graph->last, conjunct);
    if (is_last && expr_orders(conjunct) && !set_is_single(reads)) // or its join would be a cross product
        key = expr_hint(builder->arena, conjunct);
    if (!is_last || (key->kind == EXPR_HINT && reads))
        LIST_PUSH(builder->arena, &builder->graph->conditions,
                  (GraphCondition){key, reads, estimate_selectivity(builder->estimator, alone)});
}

static KeyClass *class_of(GraphBuilder *builder, const Expr *column) {
    FOR_EACH (class, builder->graph->classes)
        FOR_EACH (member, class.members)
            if (expr_equal(member.column, column))
                return &builder->graph->classes.items[class_at];
    KeyClass class = {.relations = relation_bit(owner_of(builder, column))};
    LIST_PUSH(builder->arena, &class.members, (KeyMember){column, owner_of(builder, column), 0});
    LIST_PUSH(builder->arena, &builder->graph->classes, class);
    return &builder->graph->classes.items[builder->graph->classes.count - 1];
}

// False if the conjunct is not an equality that a class can stand for.
static bool add_equality(GraphBuilder *builder, const Expr *conjunct) {
    if (conjunct->kind != EXPR_COMPARE || conjunct->compare != COMPARE_EQ)
        return false;
    const Expr *left = conjunct->args.items[0], *right = conjunct->args.items[1];
    if (left->kind != EXPR_COLUMN || right->kind != EXPR_COLUMN ||
        owner_of(builder, left) == owner_of(builder, right) ||
        (relations_of(builder, conjunct->args) & builder->graph->dependents))
        return false;
    class_of(builder, right); // adding a class moves the others
    KeyClass *first = class_of(builder, left), *second = class_of(builder, right);
    if (first == second || (first->relations & second->relations))
        return first == second;
    FOR_EACH (member, second->members)
        LIST_PUSH(builder->arena, &first->members, member);
    first->relations |= second->relations;
    *second = (KeyClass){0};
    return true;
}

static const KeyMember *member_in(const KeyClass *class, uint32_t relation) {
    FOR_EACH (member, class->members)
        if (member.relation == relation)
            return &class->members.items[member_at];
    return NULL;
}

static double pair_correction(const GraphBuilder *builder, uint32_t a, uint32_t b) {
    double combined = 1, cap = 1;
    FOR_EACH (class, builder->graph->classes) {
        if (!set_covers(class.relations, relation_bit(a) | relation_bit(b)))
            continue;
        const KeyMember *first = member_in(&class, a), *second = member_in(&class, b);
        double domain = MAX(first->domain, second->domain);
        combined *= domain;
        cap = fmax(fmax(cap, domain), fmin(estimate_source_rows(builder->estimator, first->column),
                                           estimate_source_rows(builder->estimator, second->column)));
    }
    return MAX(1, combined / cap);
}

static void estimate_keys(GraphBuilder *builder) {
    JoinGraph *graph = builder->graph;
    FOR_EACH (class, graph->classes) {
        FOR_EACH (member, class.members) {
            double domain = INFINITY;
            FOR_EACH (other, class.members)
                domain = fmin(domain, estimate_key_domain(builder->estimator, member.column, other.column));
            class.members.items[member_at].domain = domain;
        }
    }
    uint32_t count = graph->relations.count;
    graph->corrections = ARENA_ARRAY(builder->arena, double, count *count);
    for (uint32_t b = 0; b < count; b++)
        for (uint32_t a = 0; a < b; a++)
            graph->corrections[a * count + b] = pair_correction(builder, a, b);
}

bool join_graph_build(Estimator *estimator, const Plan *root, const Plan *(*order_leaf)(void *, const Plan *),
                      void *context, JoinGraph *out) {
    Arena *arena = estimator->planner->arena;
    *out = (JoinGraph){0};
    GraphBuilder builder = {estimator, arena, out, {0}, {0}, MOST_RELATIONS - 1, {.arena = arena}};
    flatten(&builder, root);
    for (GraphRelation *relation = out->relations.items;
         relation < out->relations.items + out->relations.count; relation++) {
        TRY(relation->plan = order_leaf(context, relation->plan));
        relation->rows = estimate_rows(estimator, relation->plan);
        relation->row_bytes = estimate_row_bytes(estimator, relation->plan);
        relation->factor = relation->kind == JOIN_INNER ? relation->rows : relation->factor;
        FOR_EACH (column, relation->plan->outputs)
            map_put(&builder.owners, column->column.id, relation);
        if (relation->mark)
            map_put(&builder.owners, relation->mark->column.id, relation);
    }
    FOR_EACH (relation, out->relations)
        out->relations.items[relation_at].reads =
            relations_of(&builder, relation.conjuncts) & ~relation_bit(relation_at);
    FOR_EACH (conjunct, builder.conjuncts)
        if (!add_equality(&builder, conjunct))
            add_condition(&builder, conjunct, builder.keys.items[conjunct_at]);
    estimate_keys(&builder);
    return true;
}

double join_graph_rows(const JoinGraph *graph, RelationSet set) {
    double rows = 1;
    uint32_t count = graph->relations.count;
    for (RelationSet rest = set; rest; rest &= rest - 1) {
        uint32_t b = (uint32_t)__builtin_ctzll(rest);
        double correction = 1;
        for (RelationSet before = set & (relation_bit(b) - 1); before; before &= before - 1)
            correction = fmax(correction, graph->corrections[(uint32_t)__builtin_ctzll(before) * count + b]);
        rows = fmin(rows * graph->relations.items[b].factor * correction, 1e300);
    }
    FOR_EACH (class, graph->classes) {
        double least = INFINITY;
        FOR_EACH (member,
                  set_is_single(class.relations & set) ? (__typeof__(class.members)){0} : class.members) {
            if (set & relation_bit(member.relation)) {
                rows /= least == INFINITY ? 1 : MAX(least, member.domain);
                least = MIN(least, member.domain);
            }
        }
    }
    FOR_EACH (condition, graph->conditions)
        rows *= set_covers(set, condition.reads) ? condition.selectivity : 1;
    return fmin(fmax(rows, 1), 1e100);
}
