// analyze/select.c: one SELECT, from its FROM clause to its ORDER BY.
// Every clause is analysed over the source's columns first; only then is it known whether the SELECT
// aggregates, and the expressions are rewritten over the groups.
#include "analyze/scope.h"

#include <inttypes.h>

typedef struct Select {
    Planner *planner;
    const Ast *ast, *query;
    const Plan *plan;
    const Scope *source;
    Aggregation aggregation;
    Subqueries having_subqueries, subqueries;
    Fields outputs;
    AstList output_asts; // the expression, or the star that it came from
    ExprList group_keys, having, sort_keys;
} Select;

static bool expand_star(Select *select, const Ast *star) {
    Planner *planner = select->planner;
    const Ast *prefix = ast_child(star, 0), *aliases = ast_child(star, 1);
    Fields fields = {0};
    for (const Scope *scope = select->source; scope && !fields.count; scope = prefix ? scope->parent : NULL)
        FOR_EACH (field, scope->fields)
            if (!field.hidden && (!prefix || field_has_prefix(&field, prefix, prefix->children.count)))
                LIST_PUSH(planner->arena, &fields, field);
    if (!fields.count && prefix)
        return fail_at(planner->err, star->position, ERR_TABLE_NOT_FOUND, "Unable to resolve reference %s",
                       ast_dotted_name(planner->arena, prefix));
    if (!fields.count)
        return fail_at(planner->err, star->position, ERR_COLUMN_NOT_FOUND,
                       "SELECT * not allowed in queries without FROM clause");
    if (aliases && aliases->children.count != fields.count)
        return fail_at(planner->err, star->position, ERR_MISMATCHED_COLUMN_ALIASES,
                       "Column alias list has %u entries but relation has %u columns",
                       aliases->children.count, fields.count);
    if (aliases)
        fields_rename(planner, &fields, aliases);
    FOR_EACH (field, fields) {
        TRY(field_expr(planner, &field, star->position));
        LIST_PUSH(planner->arena, &select->outputs,
                  (Field){.name = field.name, .display = field.display, .expr = field.expr});
        LIST_PUSH(planner->arena, &select->output_asts, star);
    }
    return true;
}

// Names the outputs. Their expressions wait for GROUP BY, which may have analysed them already.
static bool list_outputs(Select *select) {
    FOR_EACH (item, ast_child(select->ast, AST_SELECT_ITEMS)->children) {
        if (item->kind == AST_STAR) {
            TRY(expand_star(select, item));
            continue;
        }
        const Ast *value = ast_child(item, 0);
        const Ast *name = ast_child(item, 1)        ? ast_child(item, 1)
                          : value->kind == AST_NAME ? ast_last_child(value)
                                                    : NULL;
        LIST_PUSH(select->planner->arena, &select->outputs,
                  name ? (Field){.name = name->name, .display = name->text} : (Field){0});
        LIST_PUSH(select->planner->arena, &select->output_asts, value);
    }
    return true;
}

static bool analyze_group_keys(Select *select) {
    Planner *planner = select->planner;
    Aggregation *aggregation = &select->aggregation;
    ExprContext context = {.planner = planner,
                           .scope = select->source,
                           .subqueries = &aggregation->subqueries,
                           .clause = "GROUP BY clause"};
    FOR_EACH (ast, ast_children_from(ast_child(select->ast, AST_SELECT_GROUP), 0)) {
        const Expr *key = NULL;
        if (ast->kind == AST_INTEGER) {
            if (ast->value < 1 || ast->value > select->outputs.count)
                return fail_at(planner->err, ast->position, ERR_INVALID_COLUMN_REFERENCE,
                               "GROUP BY position %" PRId64 " is not in select list", ast->value);
            key = select->outputs.items[ast->value - 1].expr;
            ast = select->output_asts.items[ast->value - 1];
        }
        uint32_t subquery_count = aggregation->subqueries.count;
        TRY(key || (key = analyze_expr(&context, ast)));
        if (key->is_volatile || aggregation->subqueries.count > subquery_count)
            aggregation_remember_key(planner, aggregation, ast, key);
        LIST_PUSH(planner->arena, &select->group_keys, key);
    }
    return true;
}

static bool analyze_clauses(Select *select) {
    ExprContext context = {.planner = select->planner,
                           .scope = select->source,
                           .subqueries = &select->having_subqueries,
                           .aggregation = &select->aggregation,
                           .clause = "HAVING clause"};
    TRY(list_outputs(select) && analyze_group_keys(select));
    TRY(analyze_condition(&context, ast_child(select->ast, AST_SELECT_HAVING), &select->having));
    context.subqueries = &select->subqueries;
    FOR_EACH (output, select->outputs)
        TRY(output.expr || (select->outputs.items[output_at].expr =
                                analyze_expr(&context, select->output_asts.items[output_at])));
    return analyze_sort_keys(&context, select->query, select->outputs, &select->sort_keys);
}

static bool aggregate(Select *select) {
    Planner *planner = select->planner;
    const Aggregation *aggregation = &select->aggregation;
    const Plan *input = join_subqueries(planner, select->plan, aggregation->subqueries);
    Grouping grouping = {planner,
                         expr_set_of(planner->arena, input->outputs),
                         expr_set_of(planner->arena, select->group_keys),
                         {0}};
    grouping.key_columns = grouping.keys.list;
    TRY(select->plan =
            group_by(planner, input, &grouping.key_columns, aggregation->calls.list, aggregation->results));
    FOR_EACH (output, select->outputs)
        TRY(select->outputs.items[output_at].expr =
                grouping_rewrite(&grouping, output.expr, select->output_asts.items[output_at]));
    FOR_EACH (conjunct, select->having)
        TRY(select->having.items[conjunct_at] =
                grouping_rewrite(&grouping, conjunct, ast_child(select->ast, AST_SELECT_HAVING)));
    FOR_EACH (key, select->sort_keys)
        TRY(select->sort_keys.items[key_at] = grouping_rewrite(
                &grouping, key, ast_child(ast_child(ast_child(select->query, AST_QUERY_ORDER), key_at), 0)));
    TRY(grouping_rewrite_subqueries(&grouping, select->having_subqueries) &&
        grouping_rewrite_subqueries(&grouping, select->subqueries));
    select->plan = filter_with_subqueries(planner, select->plan, select->having, select->having_subqueries);
    return true;
}

// Computes the outputs and the sort keys, and leaves both as columns.
static bool project(Select *select) {
    Planner *planner = select->planner;
    ExprSet exprs = expr_set_of(planner->arena, fields_exprs(planner->arena, select->outputs));
    uint32_t output_count = exprs.list.count;
    FOR_EACH (key, select->sort_keys)
        expr_set_add(&exprs, key);
    ExprList columns = exprs.list;
    const Plan *input = join_subqueries(planner, select->plan, select->subqueries);
    if (!(select->ast->flags & AST_DISTINCT)) {
        input = plan_extend(planner, input, &columns);
        select->plan = plan_keep(planner, input, columns);
    } else if (exprs.list.count > output_count) {
        return fail_at(planner->err, select->ast->position, ERR_EXPRESSION_NOT_IN_DISTINCT,
                       "For SELECT DISTINCT, ORDER BY expressions must appear in select list");
    } else {
        TRY(select->plan = group_by(planner, input, &columns, (ExprList){0}, (ExprList){0}));
    }
    FOR_EACH (output, select->outputs)
        select->outputs.items[output_at].expr = columns.items[expr_set_find(&exprs, output.expr)];
    FOR_EACH (key, select->sort_keys)
        select->sort_keys.items[key_at] = columns.items[expr_set_find(&exprs, key)];
    return true;
}

bool analyze_select(Planner *planner, const Scope *scope, const Ast *ast, const Ast *query, Relation *out) {
    const Ast *from = ast_child(ast, AST_SELECT_FROM);
    Relation source = {0};
    if (from)
        TRY(analyze_relation(planner, scope, scope, from, &source));
    else
        source.plan = plan_values(planner, (ExprList){0}, (ExprList){0}, 1);
    Select select = {
        .planner = planner, .ast = ast, .query = query, .source = scope_new(planner, scope, source.fields)};
    select.aggregation = (Aggregation){
        .source = select.source, .calls = expr_set_new(planner->arena), .keys.arena = planner->arena};

    Subqueries subqueries = {0};
    ExprList where = {0};
    ExprContext context = {
        .planner = planner, .scope = select.source, .subqueries = &subqueries, .clause = "WHERE clause"};
    TRY(analyze_condition(&context, ast_child(ast, AST_SELECT_WHERE), &where));
    select.plan = filter_with_subqueries(planner, source.plan, where, subqueries);

    TRY(analyze_clauses(&select));
    if (ast_child(ast, AST_SELECT_GROUP) || ast_child(ast, AST_SELECT_HAVING) ||
        select.aggregation.results.count)
        TRY(aggregate(&select));
    TRY(project(&select));
    *out = (Relation){order_and_limit(planner, select.plan, query, select.sort_keys), select.outputs};
    return out->plan;
}
