// optimize/rules/expand_distinct_aggregates.c: f(DISTINCT x) GROUP BY k => f(x) over GROUP BY k, x.
// With several argument lists, or plain aggregates beside them, each row is first repeated with a tag for
// each. A copy keeps only the arguments of its tag; plain aggregates are computed whole under tag 0.
#include "optimize/rule.h"

typedef struct Expansion {
    Planner *planner;
    LIST(ExprList) lists; // the distinct argument lists; list i has tag i + 1
    const Expr *tag;      // NULL if one list is all there is
} Expansion;

static uint32_t tag_of(Expansion *expansion, const Expr *aggregate) {
    if (!aggregate->aggregate.distinct)
        return 0;
    FOR_EACH (list, expansion->lists) {
        bool same = list.count == aggregate->args.count;
        FOR_EACH (arg, list)
            same = same && expr_equal(arg, aggregate->args.items[arg_at]);
        if (same)
            return list_at + 1;
    }
    LIST_PUSH(expansion->planner->arena, &expansion->lists, aggregate->args);
    return expansion->lists.count;
}

static const Expr *has_tag(const Expansion *expansion, uint32_t tag) {
    Arena *arena = expansion->planner->arena;
    return expr_compare(arena, COMPARE_EQ, expansion->tag, expr_integer(arena, &type_integer, tag));
}

// The aggregate without DISTINCT, on `args`, and only for rows with the tag.
static const Expr *restricted(const Expansion *expansion, const Aggregate *function, ExprList args,
                              bool filtered, uint32_t tag) {
    Arena *arena = expansion->planner->arena;
    if (expansion->tag) {
        const Expr *keep =
            filtered ? expr_and(arena, EXPRS(arena, has_tag(expansion, tag), args.items[args.count - 1]))
                     : has_tag(expansion, tag);
        args = exprs_concat(arena, exprs_slice(args, 0, args.count - filtered), EXPRS(arena, keep));
    }
    return expr_make(arena, (Expr){.kind = EXPR_AGGREGATE,
                                   .type = function->result,
                                   .args = args,
                                   .aggregate = {function, false, filtered || expansion->tag}});
}

static const Plan *repeat_with_tags(Expansion *expansion, const Plan *input, bool has_plain) {
    Planner *planner = expansion->planner;
    expansion->tag = plan_column(planner, "tag", &type_integer);
    ExprList tags = {0};
    for (uint32_t tag = !has_plain; tag <= expansion->lists.count; tag++)
        LIST_PUSH(planner->arena, &tags, expr_integer(planner->arena, &type_integer, tag));
    return plan_join(planner, JOIN_INNER, input,
                     plan_values(planner, EXPRS(planner->arena, expansion->tag), tags, tags.count),
                     (ExprList){0}, NULL);
}

static const Plan *rewrite(Planner *planner, const Plan *node) {
    Arena *arena = planner->arena;
    Expansion expansion = {.planner = planner};
    ExprList aggregates = after_keys(node, node->exprs);
    bool has_plain = false;
    FOR_EACH (aggregate, aggregates)
        has_plain |= tag_of(&expansion, aggregate) == 0;
    if (expansion.lists.count == 0)
        return node;
    TRY(planner_check_size(planner, (SourcePos){0},
                           4 * MIN(expansion.lists.count, 2000) * expansion.lists.count,
                           0)); // n copies of n columns
    const Plan *input = has_plain || expansion.lists.count > 1
                            ? repeat_with_tags(&expansion, plan_input(node), has_plain)
                            : plan_input(node);
    ExprSet keys = expr_set_of(arena, aggregate_keys(node));
    if (expansion.tag)
        expr_set_add(&keys, expansion.tag);
    ExprList *columns = ARENA_ARRAY(arena, ExprList, expansion.lists.count);
    FOR_EACH (list, expansion.lists) {
        FOR_EACH (arg, list)
            LIST_PUSH(arena, &columns[list_at],
                      expansion.tag
                          ? expr_if(arena, has_tag(&expansion, list_at + 1), arg, expr_null(arena, arg->type))
                          : arg);
        input = plan_extend(planner, input, &columns[list_at]);
        exprs_collect_columns(&keys, columns[list_at]);
    }
    ExprList inner = {0}, inner_results = {0}, outer = {0}, exprs = aggregate_keys(node);
    ExprList results = plan_columns_like(planner, aggregates);
    FOR_EACH (aggregate, aggregates) {
        const Aggregate *function = aggregate->aggregate.function;
        uint32_t tag = tag_of(&expansion, aggregate);
        const Expr *result = results.items[aggregate_at];
        if (tag) {
            LIST_PUSH(arena, &outer,
                      restricted(&expansion, function, columns[tag - 1], aggregate->aggregate.filtered, tag));
        } else {
            const Aggregate *any = aggregate_resolve(arena, "any_value", &aggregate->type, 1, planner->err);
            const Expr *whole = plan_column(planner, function->name, aggregate->type);
            TRY(any && (result = expr_or_empty_result(arena, result, function, planner->err)));
            LIST_PUSH(arena, &inner,
                      restricted(&expansion, function, aggregate->args, aggregate->aggregate.filtered, 0));
            LIST_PUSH(arena, &inner_results, whole);
            LIST_PUSH(arena, &outer, restricted(&expansion, any, EXPRS(arena, whole), false, 0));
        }
        LIST_PUSH(arena, &exprs, result);
    }
    const Plan *distinct = plan_aggregate(planner, input, keys.list, inner, inner_results);
    return plan_project(planner, plan_aggregate(planner, distinct, aggregate_keys(node), outer, results),
                        exprs, node->outputs);
}

const Rule rule_expand_distinct_aggregates = {"expand_distinct_aggregates", KIND(PLAN_AGGREGATE), rewrite,
                                              true};
