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
    Aliases aliases;
    GroupingSets groups;
    Windows windows;
    ExprList having, qualify, sort_keys;
} Select;

// `key` is NULL unless `ast` is a star, whose columns are known.
static bool add_key(Select *select, const Ast *ast, const Expr *key, ExprList *keys) {
    Aggregation *aggregation = &select->aggregation;
    ExprContext context = {.planner = select->planner,
                           .scope = select->source,
                           .subqueries = &aggregation->subqueries,
                           .aliases = &select->aliases,
                           .clause = "GROUP BY clause"};
    uint32_t subquery_count = aggregation->subqueries.count;
    TRY(key || (key = aggregation_known_key(aggregation, ast)) || (key = analyze_expr(&context, ast)));
    TRY(check_comparable(select->planner, ast, key->type, "GROUP BY"));
    if (key->is_volatile || aggregation->subqueries.count > subquery_count)
        aggregation_remember_key(select->planner, aggregation, ast, key);
    LIST_PUSH(select->planner->arena, keys, key);
    return true;
}

static bool add_output_as_key(Select *select, uint32_t index, ExprList *keys) {
    return add_key(select, select->output_asts.items[index], select->outputs.items[index].expr, keys);
}

// Whether it has an aggregate, a window function or grouping() of this SELECT.
static bool summarizes(const Ast *ast) {
    if (!ast || ast->kind == AST_QUERY)
        return false;
    bool found = ast->kind == AST_GROUPING || ast->kind == AST_MEASURE ||
                 (ast->kind == AST_CALL && aggregate_exists(ast->name));
    FOR_EACH (child, ast->children)
        found = found || summarizes(child);
    return found;
}

// A name that is no column is an alias; failing that, ALL or AUTO by itself stands for the plain outputs.
static bool add_named_key(Select *select, const Ast *name, bool is_alone, ExprList *keys) {
    const Ast *word = ast_child(name, 0), *aliased = NULL;
    const Field *column;
    TRY(scope_find(select->planner, select->source, name, 1, &column) &&
        (column || find_alias(select->planner, &select->aliases, word, &aliased)));
    bool automatic = !column && !aliased && is_alone && word->source.data[0] != '"' &&
                     (strcmp(word->name, "all") == 0 || strcmp(word->name, "auto") == 0);
    if (!automatic)
        return add_key(select, aliased ? aliased : name, NULL, keys);
    FOR_EACH (ast, select->output_asts)
        TRY(summarizes(ast) || add_output_as_key(select, ast_at, keys));
    return true;
}

static bool add_element(Select *select, const Ast *element, bool is_alone, ExprList *keys) {
    Error *err = select->planner->err;
    if (element->kind == AST_NAME && element->children.count == 1)
        return add_named_key(select, element, is_alone, keys);
    if (element->kind == AST_INTEGER && (element->value < 1 || element->value > select->outputs.count))
        return fail_at(err, element->position, ERR_INVALID_COLUMN_REFERENCE,
                       "GROUP BY position %" PRId64 " is not in select list", element->value);
    if (element->kind == AST_INTEGER)
        return add_output_as_key(select, (uint32_t)element->value - 1, keys);
    if (element->kind != AST_ROLLUP && element->kind != AST_CUBE && element->kind != AST_GROUPING_SETS)
        return add_key(select, element, NULL, keys);
    FOR_EACH (list, element->children) {
        FOR_EACH (name, list->children) {
            if (name->kind != AST_NAME)
                return fail_at(err, name->position, ERR_INVALID_COLUMN_REFERENCE,
                               "GROUP BY expression must be a column reference: %.*s",
                               (int)MIN(name->source.size, 300), name->source.data);
            TRY(add_element(select, name, false, keys));
        }
    }
    return true;
}

static bool analyze_group_by(Select *select) {
    const Ast *clause = ast_child(select->ast, AST_SELECT_GROUP);
    AstList elements = ast_children_from(clause, 0);
    ExprList *keys = ARENA_ARRAY(select->planner->arena, ExprList, elements.count);
    FOR_EACH (element, elements)
        TRY(add_element(select, element, elements.count == 1, &keys[element_at]));
    return grouping_sets_of(select->planner, clause, keys, &select->groups);
}

static bool analyze_clauses(Select *select) {
    ExprContext context = {.planner = select->planner,
                           .scope = select->source,
                           .subqueries = &select->subqueries,
                           .aggregation = &select->aggregation,
                           .windows = &select->windows};
    ExprContext having = context, qualify = context;
    having.subqueries = &select->having_subqueries;
    having.nests_windows = true;
    having.clause = "HAVING clause";
    qualify.clause = "QUALIFY clause";
    select->aliases = (Aliases){&select->outputs, &select->output_asts};
    having.aliases = qualify.aliases = &select->aliases;
    TRY(analyze_window_clause(&context, ast_child(select->ast, AST_SELECT_WINDOWS)) &&
        list_outputs(&context, ast_child(select->ast, AST_SELECT_ITEMS), &select->outputs,
                     &select->output_asts) &&
        analyze_group_by(select) &&
        analyze_condition(&having, ast_child(select->ast, AST_SELECT_HAVING), &select->having));
    FOR_EACH (output, select->outputs)
        TRY(output.expr || (select->outputs.items[output_at].expr =
                                analyze_expr(&context, select->output_asts.items[output_at])));
    return analyze_condition(&qualify, ast_child(select->ast, AST_SELECT_QUALIFY), &select->qualify) &&
           analyze_sort_keys(&context, select->query, select->outputs, &select->sort_keys);
}

static bool rewrite_all(const Grouping *grouping, ExprList exprs, const Ast *ast) {
    FOR_EACH (expr, exprs)
        TRY(exprs.items[expr_at] = grouping_rewrite(grouping, expr, ast));
    return true;
}

static bool aggregate(Select *select) {
    Planner *planner = select->planner;
    const Aggregation *aggregation = &select->aggregation;
    const Plan *input = join_subqueries(planner, select->plan, aggregation->subqueries);
    Grouping grouping = {planner, expr_set_of(planner->arena, input->outputs), select->groups.keys, {0}};
    TRY(select->plan = group_by_sets(planner, input, &select->groups, aggregation, &grouping.key_columns));
    FOR_EACH (output, select->outputs)
        TRY(select->outputs.items[output_at].expr =
                grouping_rewrite(&grouping, output.expr, select->output_asts.items[output_at]));
    FOR_EACH (key, select->sort_keys)
        TRY(select->sort_keys.items[key_at] = grouping_rewrite(
                &grouping, key, ast_child(ast_child(ast_child(select->query, AST_QUERY_ORDER), key_at), 0)));
    FOR_EACH (use, select->windows.patterns)
        TRY(rewrite_all(&grouping, use->keys, use->ast) && rewrite_all(&grouping, use->sources, use->ast) &&
            grouping_rewrite_subqueries(&grouping, use->subqueries));
    FOR_EACH (use, select->windows.uses)
        TRY(rewrite_all(&grouping, use.keys, use.ast) &&
            (select->windows.uses.items[use_at].call = grouping_rewrite(&grouping, use.call, use.ast)));
    TRY(rewrite_all(&grouping, select->having, ast_child(select->ast, AST_SELECT_HAVING)) &&
        rewrite_all(&grouping, select->qualify, ast_child(select->ast, AST_SELECT_QUALIFY)) &&
        grouping_rewrite_subqueries(&grouping, select->having_subqueries) &&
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
    const Plan *input = plan_filter(
        planner, join_windows(planner, select->plan, &select->windows, select->subqueries), select->qualify);
    if (!(select->ast->flags & AST_DISTINCT)) {
        input = plan_extend(planner, input, &columns);
        select->plan = plan_keep(planner, input, columns);
    } else if (exprs.list.count > output_count) {
        return fail_at(planner->err, select->ast->position, ERR_EXPRESSION_NOT_IN_DISTINCT,
                       "For SELECT DISTINCT, ORDER BY expressions must appear in select list");
    } else {
        FOR_EACH (column, columns)
            TRY(check_comparable(planner, select->ast, column->type, "DISTINCT"));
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
        source.plan = plan_one_empty_row(planner);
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
    if (select.aggregation.groupings.count && !ast_child(ast, AST_SELECT_GROUP))
        return fail_at(planner->err, ast->position, ERR_MISSING_GROUP_BY,
                       "A GROUPING() operation can only be used with a corresponding GROUPING "
                       "SET/CUBE/ROLLUP/GROUP BY clause");
    if (ast_child(ast, AST_SELECT_GROUP) || ast_child(ast, AST_SELECT_HAVING) ||
        select.aggregation.results.count)
        TRY(aggregate(&select));
    TRY(project(&select));
    *out = (Relation){order_and_limit(planner, select.plan, query, select.sort_keys), select.outputs};
    return out->plan;
}
