// plan/plan.c: the constructors of plan nodes.
#include "plan/plan.h"

#include "base/cancel.h"
#include "spi/pruner.h"

bool planner_check_size(Planner *planner, SourcePos position, uint32_t size, uint32_t depth) {
    if (size > PLAN_MOST_NODES || depth > PLAN_MOST_DEPTH)
        return fail_at(planner->err, position, ERR_SYNTAX_ERROR, "statement is too large");
    return cancel_check(planner->err) && budget_check(arena_budget(planner->arena), planner->err);
}

const char *plan_kind_name(PlanKind kind) {
    static const char *const names[] = {
#define X(kind, name) name,
        PLAN_KINDS(X)
#undef X
    };
    return names[kind];
}

const Expr *plan_column(Planner *planner, const char *name, const Type *type) {
    return expr_make(
        planner->arena,
        (Expr){.kind = EXPR_COLUMN, .type = type, .column = {++planner->last_id, name ? name : "expr"}});
}

static const Expr *column_like(Planner *planner, const Expr *expr) {
    const char *name = expr->kind == EXPR_COLUMN      ? expr->column.name
                       : expr->kind == EXPR_AGGREGATE ? expr->aggregate.function->name
                                                      : NULL;
    return plan_column(planner, name, expr->type);
}

ExprList plan_columns_like(Planner *planner, ExprList exprs) {
    ExprList columns = {0};
    FOR_EACH (expr, exprs)
        LIST_PUSH(planner->arena, &columns, column_like(planner, expr));
    return columns;
}

static ExprList join_outputs(Arena *arena, const Plan *node) {
    ExprList left = plan_input(node)->outputs, right = plan_right(node)->outputs;
    if (node->join.mark)
        return exprs_concat(arena, left, EXPRS(arena, node->join.mark));
    return !join_gives_left(node->join.kind)   ? right
           : join_gives_right(node->join.kind) ? exprs_concat(arena, left, right)
                                               : left;
}

const Plan *plan_make(Planner *planner, Plan node) {
    node.size = 1;
    node.depth = node.kind == PLAN_SHARED ? node.shared->plan->depth + 1 : 1;
    node.reads_last_round =
        node.kind == PLAN_WORKING || (node.kind == PLAN_SHARED && node.shared->plan->reads_last_round);
    FOR_EACH (input, node.inputs) {
        node.reads_last_round |= input->reads_last_round && node.kind != PLAN_RECURSIVE;
        node.size = (uint32_t)MIN((uint64_t)node.size + input->size, UINT32_MAX);
        node.depth = MAX(node.depth, input->depth + 1);
    }
    if (node.kind == PLAN_JOIN)
        node.outputs = join_outputs(planner->arena, &node);
    else if (node.kind == PLAN_WINDOW || node.kind == PLAN_PATTERN || node.kind == PLAN_UNNEST)
        node.outputs = exprs_concat(planner->arena, plan_input(&node)->outputs, node.added);
    else if (node.kind == PLAN_FILTER || node.kind == PLAN_SORT || node.kind == PLAN_TOP_N ||
             node.kind == PLAN_LIMIT || node.kind == PLAN_SEND)
        node.outputs = plan_input(&node)->outputs;
    node.size = (uint32_t)MIN((uint64_t)node.size + node.outputs.count / 2, UINT32_MAX);
    node.exprs.capacity = node.added.capacity = node.outputs.capacity = node.inputs.capacity =
        node.join_filters.capacity = 0; // a push copies
    return arena_copy(planner->arena, &node, sizeof node);
}

PlanList plan_list(Planner *planner, const Plan *first, const Plan *second) {
    const Plan *inputs[] = {first, second};
    return (PlanList){arena_copy(planner->arena, inputs, sizeof inputs), second ? 2 : 1, 0};
}

const Plan *plan_with_inputs(Planner *planner, const Plan *node, PlanList inputs) {
    if (inputs.count == node->inputs.count &&
        (!inputs.count || memcmp(inputs.items, node->inputs.items, inputs.count * sizeof(Plan *)) == 0))
        return node;
    Plan copy = *node;
    copy.inputs = inputs;
    return plan_make(planner, copy);
}

const Plan *plan_with_input(Planner *planner, const Plan *node, const Plan *input) {
    return plan_with_inputs(planner, node, plan_list(planner, input, NULL));
}

const Plan *plan_with_exprs(Planner *planner, const Plan *node, ExprList exprs) {
    Plan copy = *node;
    copy.exprs = exprs;
    return plan_make(planner, copy);
}

const Plan *plan_scan(Planner *planner, Table *table, ExprList columns, const uint32_t *positions) {
    return plan_make(planner, (Plan){.kind = PLAN_SCAN,
                                     .outputs = columns,
                                     .scan = {.table = table, .columns = columns, .positions = positions}});
}

double plan_table_rows(const Plan *scan) {
    Table *table = scan->scan.table;
    double rows = -1;
    Error ignored;
    if (scan->scan.replaced)
        return scan->scan.replaced_rows;
    return table->ops->row_count && table->ops->row_count(table, &rows, &ignored) && rows >= 0
               ? rows
               : __builtin_inf();
}

const Scan *plan_describe_scan(Arena *arena, const Environment *environment, const Plan *scan) {
    return scan_describe(arena, environment, scan->scan.columns, scan->scan.positions, scan->exprs,
                         scan->scan.field_paths);
}

const Plan *plan_values(Planner *planner, ExprList outputs, ExprList cells, uint32_t row_count) {
    return plan_make(planner,
                     (Plan){.kind = PLAN_VALUES, .exprs = cells, .outputs = outputs, .row_count = row_count});
}

const Plan *plan_empty(Planner *planner, ExprList outputs) {
    return plan_values(planner, outputs, (ExprList){0}, 0);
}

const Plan *plan_one_empty_row(Planner *planner) {
    return plan_values(planner, (ExprList){0}, (ExprList){0}, 1);
}

SharedPlan *plan_share(Planner *planner, const Plan *plan) {
    SharedPlan *shared = ARENA_NEW(planner->arena, SharedPlan);
    *shared = (SharedPlan){++planner->last_id, plan};
    return shared;
}

const Plan *plan_shared(Planner *planner, SharedPlan *shared, ExprList columns, ExprList outputs) {
    return plan_make(planner,
                     (Plan){.kind = PLAN_SHARED, .exprs = columns, .outputs = outputs, .shared = shared});
}

const Plan *plan_filter(Planner *planner, const Plan *input, ExprList conjuncts) {
    if (conjuncts.count == 0)
        return input;
    return plan_make(
        planner, (Plan){.kind = PLAN_FILTER, .inputs = plan_list(planner, input, NULL), .exprs = conjuncts});
}

const Plan *plan_project(Planner *planner, const Plan *input, ExprList exprs, ExprList outputs) {
    return plan_make(planner, (Plan){.kind = PLAN_PROJECT,
                                     .inputs = plan_list(planner, input, NULL),
                                     .exprs = exprs,
                                     .outputs = outputs});
}

const Plan *plan_keep(Planner *planner, const Plan *input, ExprList columns) {
    bool same = columns.count == input->outputs.count;
    FOR_EACH (column, columns)
        same = same && expr_equal(column, input->outputs.items[column_at]);
    return same ? input : plan_project(planner, input, columns, columns);
}

const Plan *plan_extend(Planner *planner, const Plan *input, ExprList *exprs) {
    Arena *arena = planner->arena;
    ExprSet all = expr_set_of(arena, input->outputs);
    ExprList outputs = input->outputs, columns = {0};
    FOR_EACH (expr, *exprs) {
        uint32_t at = expr_set_add(&all, expr);
        if (at == outputs.count)
            LIST_PUSH(arena, &outputs, column_like(planner, expr));
        LIST_PUSH(arena, &columns, outputs.items[at]);
    }
    *exprs = columns;
    return outputs.count == input->outputs.count ? input : plan_project(planner, input, all.list, outputs);
}

const Plan *plan_join(Planner *planner, JoinKind kind, const Plan *left, const Plan *right,
                      ExprList conjuncts, const Expr *mark) {
    return plan_make(planner, (Plan){.kind = PLAN_JOIN,
                                     .inputs = plan_list(planner, left, right),
                                     .exprs = conjuncts,
                                     .join = {kind, mark}});
}

const Plan *plan_aggregate(Planner *planner, const Plan *input, ExprList keys, ExprList aggregates,
                           ExprList results) {
    return plan_make(planner, (Plan){.kind = PLAN_AGGREGATE,
                                     .inputs = plan_list(planner, input, NULL),
                                     .exprs = exprs_concat(planner->arena, keys, aggregates),
                                     .outputs = exprs_concat(planner->arena, keys, results),
                                     .key_count = keys.count});
}

const Plan *plan_sort(Planner *planner, const Plan *input, ExprList keys, const SortOrder *orders) {
    return plan_make(planner, (Plan){.kind = PLAN_SORT,
                                     .inputs = plan_list(planner, input, NULL),
                                     .exprs = keys,
                                     .sort = {orders, NO_LIMIT}});
}

const Plan *plan_limit(Planner *planner, const Plan *input, int64_t offset, int64_t count) {
    return plan_make(
        planner,
        (Plan){.kind = PLAN_LIMIT, .inputs = plan_list(planner, input, NULL), .limit = {offset, count, 0}});
}

const Plan *plan_union(Planner *planner, PlanList inputs, ExprList input_columns, ExprList outputs) {
    return plan_make(
        planner, (Plan){.kind = PLAN_UNION, .inputs = inputs, .exprs = input_columns, .outputs = outputs});
}

const Plan *plan_window(Planner *planner, const Plan *input, ExprList keys, uint32_t partition_count,
                        const SortOrder *orders, ExprList functions, ExprList results) {
    return plan_make(planner, (Plan){.kind = PLAN_WINDOW,
                                     .inputs = plan_list(planner, input, NULL),
                                     .exprs = exprs_concat(planner->arena, keys, functions),
                                     .added = results,
                                     .window = {partition_count, keys.count - partition_count, orders, 0}});
}

const Plan *plan_write(Planner *planner, const Plan *input, ExprList columns, TableWrite *write) {
    ExprList outputs = EXPRS(planner->arena, plan_column(planner, "rows", &type_bigint),
                             plan_column(planner, "fragment", &type_varbinary));
    return plan_make(planner, (Plan){.kind = PLAN_WRITE,
                                     .inputs = plan_list(planner, input, NULL),
                                     .exprs = columns,
                                     .outputs = outputs,
                                     .write = write});
}

const Plan *plan_send(Planner *planner, const Plan *input, Exchange *exchange, ExprList exprs) {
    return plan_make(planner, (Plan){.kind = PLAN_SEND,
                                     .inputs = plan_list(planner, input, NULL),
                                     .exprs = exprs,
                                     .exchange = exchange});
}

const Plan *plan_receive(Planner *planner, Exchange *exchange, ExprList outputs, const Plan *sort) {
    return plan_make(planner, (Plan){.kind = PLAN_RECEIVE,
                                     .exprs = sort ? sort->exprs : (ExprList){0},
                                     .outputs = outputs,
                                     .exchange = exchange,
                                     .merge_orders = sort ? sort->sort.orders : NULL});
}

static void add_range(JoinKeys *keys, const Expr *conjunct, const ExprSet *left, const ExprSet *right) {
    conjunct = conjunct->kind == EXPR_HINT ? conjunct->args.items[0] : conjunct;
    if (!expr_orders(conjunct) || conjunct->is_volatile || keys->range_count == MOST_JOIN_RANGES)
        return;
    JoinRange range = {conjunct->args.items[1], conjunct->args.items[0], conjunct->compare};
    if (expr_uses_any(range.left, right))
        range = (JoinRange){range.right, range.left, compare_mirror(range.op)};
    if (range.left->has_columns && range.right->has_columns && expr_uses_only(range.left, left) &&
        expr_uses_only(range.right, right))
        keys->ranges[keys->range_count++] = range;
}

JoinKeys plan_join_keys(Arena *arena, const Plan *join) {
    Arena *scratch = arena_create(arena_budget(arena));
    ExprSet left = expr_set_of(scratch, plan_input(join)->outputs),
            right = expr_set_of(scratch, plan_right(join)->outputs);
    bool *nulls_match = ARENA_ARRAY(arena, bool, join->exprs.count);
    JoinKeys keys = {.nulls_match = nulls_match};
    bool guarded = false;
    FOR_EACH (conjunct, join->exprs) {
        bool equates = expr_equates(conjunct);
        const Expr *a = equates ? conjunct->args.items[0] : NULL,
                   *b = equates ? conjunct->args.items[1] : NULL;
        if (equates && (expr_uses_any(a, &right) || expr_uses_any(b, &left))) {
            a = conjunct->args.items[1];
            b = conjunct->args.items[0];
        }
        // A key is computed for every row of its side, so one that can fail may not pass a guard.
        bool is_key =
            equates && expr_uses_only(a, &left) && expr_uses_only(b, &right) &&
            (join->join.kind == JOIN_MARK_IN || (a->has_columns && b->has_columns && !conjunct->is_volatile &&
                                                 !(conjunct->can_fail && guarded)));
        if (is_key) {
            nulls_match[keys.left.count] = conjunct->compare == COMPARE_SAME;
            LIST_PUSH(arena, &keys.left, a);
            LIST_PUSH(arena, &keys.right, b);
        } else {
            LIST_PUSH(arena, &keys.residual, conjunct);
            add_range(&keys, conjunct, &left, &right);
            guarded = true;
        }
    }
    arena_destroy(scratch);
    return keys;
}
