// analyze/change.c: DELETE, UPDATE and MERGE. Each finds its rows by an ordinary query, and writes for each
// of them new values, its id, and whether to insert the one and to delete the other.
#include "analyze/guard.h"
#include "analyze/scope.h"
#include "analyze/write.h"
#include "base/names.h"
#include "expr/simplify.h"
#include "spi/pruner.h"

typedef struct Change {
    Planner *planner;
    const Table *table;
    TableWrite *write;
    uint32_t width;      // how many of the write's columns are the table's own
    const Field *fields; // for each column of the table
    Subqueries subqueries;
} Change;

// What to write for the rows that meet a condition. A value that is NULL is null.
typedef struct Action {
    const Expr *condition;
    const Expr **values;
    bool inserts, deletes;
} Action;

static ExprContext context_in(Change *change, const Scope *scope, const char *clause) {
    return (ExprContext){
        .planner = change->planner, .scope = scope, .subqueries = &change->subqueries, .clause = clause};
}

static Action action_new(const Change *change, bool inserts, bool deletes) {
    return (Action){NULL, ARENA_ARRAY(change->planner->arena, const Expr *, change->write->columns.count),
                    inserts, deletes};
}

// Whether or not the user may read it.
static const Expr *stored_value(const Change *change, uint32_t position) {
    const Field *field = &change->fields[position];
    return field->withheld && field->withheld->expr ? field->withheld->expr
                                                    : field_expr(change->planner, field, (SourcePos){0});
}

// `name` is NULL for the column at `index`.
static bool set_value(const Change *change, const ExprContext *context, const Ast *name, uint32_t index,
                      const Ast *ast, Action *action) {
    Planner *planner = change->planner;
    const ColumnDef *columns = change->write->columns.items;
    NameList names = {0};
    for (index = name ? 0 : index;
         name && index < change->width && strcmp(columns[index].name, name->name) != 0; index++)
        LIST_PUSH(planner->arena, &names, columns[index].name);
    if (name && index == change->width) {
        fail_at(planner->err, name->position, ERR_COLUMN_NOT_FOUND, "The target column %s doesn't exist",
                name->text);
        return error_suggest(planner->err, name_nearest(text_of(name->name), names));
    }
    if (action->values[index])
        return fail_at(planner->err, ast->position, ERR_DUPLICATE_COLUMN_NAME,
                       "Column %s is assigned more than once", columns[index].name);
    const Expr *value = action->values[index] = analyze_expr(context, ast);
    TRY(value);
    return type_is_assignable(planner->arena, value->type, columns[index].type) ||
           fail_at(planner->err, ast->position, ERR_TYPE_MISMATCH,
                   "Column %s has type %s, and cannot take a value of type %s", columns[index].name,
                   columns[index].type->name, value->type->name);
}

static bool analyze_update(const Change *change, const ExprContext *context, AstList assignments,
                           Action *action) {
    *action = action_new(change, true, true);
    FOR_EACH (assignment, assignments)
        TRY(set_value(change, context, ast_child(assignment, 0), 0, ast_child(assignment, 1), action));
    uint32_t at = 0;
    FOR_EACH (column, change->table->columns) {
        if (column.hidden)
            continue;
        TRY(action->values[at] || (action->values[at] = stored_value(change, column_at)));
        at++;
    }
    return true;
}

static bool analyze_insertion(const Change *change, const ExprContext *context, const Ast *when,
                              Action *action) {
    const Ast *names = ast_child(when, 1), *values = ast_child(when, 2);
    *action = action_new(change, true, false);
    if (values->children.count != (names ? names->children.count : change->width))
        return fail_at(change->planner->err, when->position, ERR_TYPE_MISMATCH,
                       "INSERT has %u values for %u columns", values->children.count,
                       names ? names->children.count : change->width);
    FOR_EACH (value, values->children)
        TRY(set_value(change, context, names ? ast_child(names, value_at) : NULL, value_at, value, action));
    return true;
}

static ExprList row_id_of(const Change *change) {
    ExprList columns = {0};
    FOR_EACH (position, change->table->row_id)
        LIST_PUSH(change->planner->arena, &columns, stored_value(change, position));
    return columns;
}

static const Plan *write_rows(const Change *change, const Plan *input, const Expr **values,
                              const Expr *inserts, const Expr *deletes) {
    const Expr **next = values + change->width;
    FOR_EACH (column, row_id_of(change))
        *next++ = column;
    next[0] = inserts;
    next[1] = deletes;
    return analyze_assignments(change->planner, input, values, change->write);
}

// Leaves `*context` ready for the statement's other clauses.
static const Plan *find_rows(Change *change, const Ast *ast, Table *table, ExprContext *context) {
    Planner *planner = change->planner;
    Relation rows;
    TRY(scan_changed_table(planner, table, ast->position, &rows));
    change->fields = rows.fields.items;
    *context = context_in(change, scope_new(planner, NULL, rows.fields), "WHERE clause");
    ExprList where = {0};
    TRY(ast->kind == AST_TRUNCATE || analyze_condition(context, ast_child(ast, 1), &where));
    const Plan *plan = filter_with_subqueries(planner, rows.plan, where, change->subqueries);
    change->subqueries = (Subqueries){0};
    return plan;
}

const Plan *analyze_deleted_rows(Planner *planner, const Ast *ast, Table *table) {
    return find_rows(&(Change){.planner = planner, .table = table}, ast, table, &(ExprContext){0});
}

static const Plan *delete_or_update(Change *change, const Ast *ast, Table *table) {
    Planner *planner = change->planner;
    ExprContext context;
    const Plan *plan = find_rows(change, ast, table, &context);
    TRY(plan);
    context.clause = "UPDATE";
    Action action = action_new(change, false, true);
    TRY(ast->kind != AST_UPDATE || analyze_update(change, &context, ast_children_from(ast, 2), &action));
    return write_rows(change, join_subqueries(planner, plan, change->subqueries), action.values,
                      expr_boolean(planner->arena, action.inserts), expr_boolean(planner->arena, true));
}

static bool analyze_case(Change *change, const Ast *when, Relation joined, const Expr *is_unmatched,
                         Action *action) {
    Planner *planner = change->planner;
    bool inserts = strcmp(when->name, "insert") == 0;
    joined.fields.count -= inserts ? change->table->columns.count : 0;
    ExprContext context = context_in(change, scope_new(planner, NULL, joined.fields), "MERGE");
    *action = action_new(change, false, true);
    TRY(inserts ? analyze_insertion(change, &context, when, action)
                : strcmp(when->name, "delete") == 0 ||
                      analyze_update(change, &context, ast_children_from(when, 1), action));
    ExprList conjuncts =
        EXPRS(planner->arena, inserts ? is_unmatched : expr_not(planner->arena, is_unmatched));
    TRY(analyze_condition(&context, ast_child(when, 0), &conjuncts));
    action->condition = expr_and(planner->arena, conjuncts);
    return true;
}

// The value for the action whose number `chosen` is. `values` has one for each, which may be NULL.
static const Expr *choose(Planner *planner, const Expr *chosen, ExprList values, const Type *column_type) {
    Arena *arena = planner->arena;
    const Type *type = column_type;
    FOR_EACH (value, values) // text stays as long as it is, for the assignment to check
        if (value && type->kind == TYPE_VARCHAR && value->type->kind == TYPE_VARCHAR)
            type = type_common(arena, type, value->type);
    ExprList args = {0};
    FOR_EACH (value, values) {
        if (!value)
            continue;
        LIST_PUSH(arena, &args,
                  expr_compare(arena, COMPARE_EQ, chosen, expr_integer(arena, &type_integer, value_at)));
        TRY(value = coerce(planner, value, type));
        LIST_PUSH(arena, &args, value);
    }
    LIST_PUSH(arena, &args, expr_null(arena, type));
    return args.count == 1 ? args.items[0]
                           : expr_make(arena, (Expr){.kind = EXPR_CASE, .type = type, .args = args});
}

// Fails if two source rows would change one row of the table. New rows get random keys, which spread them.
static const Plan *check_single_matches(const Change *change, const Plan *input, const Expr *is_unmatched) {
    enum { SPREAD = 1 << 16 };
    Planner *planner = change->planner;
    Arena *arena = planner->arena;
    const Expr *random =
                   call_operator(planner, "random", EXPRS(arena, expr_integer(arena, &type_integer, SPREAD))),
               *failure = failure_of(planner, &type_boolean, ERR_MERGE_TARGET_ROW_MULTIPLE_MATCHES,
                                     "One MERGE target table row matched more than one source row");
    TRY(random && failure);
    ExprList keys =
        exprs_concat(arena, row_id_of(change),
                     EXPRS(arena, expr_if(arena, is_unmatched, random, expr_null(arena, random->type))));
    input = plan_extend(planner, input, &keys);
    TRY(input = number_equal_rows(planner, input, &keys));
    const Expr *is_first =
        expr_compare(arena, COMPARE_EQ, keys.items[keys.count - 1], expr_integer(arena, &type_bigint, 1));
    return plan_filter(planner, input,
                       EXPRS(arena, expr_if(arena, expr_or(arena, EXPRS(arena, is_unmatched, is_first)),
                                            expr_boolean(arena, true), failure)));
}

static const Plan *merge(Change *change, const Ast *ast) {
    Planner *planner = change->planner;
    Arena *arena = planner->arena;
    Relation joined;
    if (planner->session->guard)
        planner->session->guard->merge_target = ast_child(ast, 0);
    TRY(analyze_relation(planner, NULL, NULL, ast_child(ast, 1), &joined));
    change->fields = joined.fields.items + joined.fields.count - change->table->columns.count;
    const Expr *is_unmatched = expr_is_null(arena, row_id_of(change).items[0]);
    LIST(Action) actions = {0};
    ExprList cases = {0}, inserts = {0}, deletes = {0};
    bool any_new = false, any_old = false;
    FOR_EACH (when, ast_children_from(ast, 2)) {
        Action action;
        TRY(analyze_case(change, when, joined, is_unmatched, &action));
        LIST_PUSH(arena, &actions, action);
        LIST_PUSH(arena, &cases, action.condition);
        LIST_PUSH(arena, &cases, expr_integer(arena, &type_integer, when_at));
        LIST_PUSH(arena, &inserts, expr_boolean(arena, action.inserts));
        LIST_PUSH(arena, &deletes, expr_boolean(arena, action.deletes));
        any_new |= !action.deletes;
        any_old |= action.deletes;
    }
    LIST_PUSH(arena, &cases, expr_null(arena, &type_integer));
    const Plan *plan = any_new
                           ? joined.plan
                           : plan_filter(planner, joined.plan, EXPRS(arena, expr_not(arena, is_unmatched)));
    ExprList chosen =
        EXPRS(arena, expr_make(arena, (Expr){.kind = EXPR_CASE, .type = &type_integer, .args = cases}));
    plan = plan_extend(planner, join_subqueries(planner, plan, change->subqueries), &chosen);
    plan = plan_filter(planner, plan, EXPRS(arena, expr_not(arena, expr_is_null(arena, chosen.items[0]))));
    TRY(!any_old || (plan = check_single_matches(change, plan, is_unmatched)));
    const Expr **values = action_new(change, false, false).values;
    for (uint32_t i = 0; i < change->width; i++) {
        ExprList choices = {0};
        FOR_EACH (action, actions)
            LIST_PUSH(arena, &choices, action.values[i]);
        TRY(values[i] = choose(planner, chosen.items[0], choices, change->write->columns.items[i].type));
    }
    return write_rows(change, plan, values, choose(planner, chosen.items[0], inserts, &type_boolean),
                      choose(planner, chosen.items[0], deletes, &type_boolean));
}

const Plan *analyze_change(Planner *planner, const Ast *ast, Table *table, TableWrite *write) {
    Change change = {planner, table, write, .width = write->columns.count - table->row_id.count - 2};
    return ast->kind == AST_MERGE ? merge(&change, ast) : delete_or_update(&change, ast, table);
}

const Plan *analyze_rewrite(Planner *planner, TableWrite *write) {
    Relation rows = scan_table(planner, write->source, write->name);
    ExprList values = {0}, keys = {0};
    FOR_EACH (field, rows.fields) {
        if (field.hidden && write->source_key && strcmp(field.name, write->source_key) == 0)
            LIST_PUSH(planner->arena, &keys, field.expr);
        if (field.hidden)
            continue;
        TRY(field_expr(planner, &field, (SourcePos){0}));
        LIST_PUSH(planner->arena, &values, field.expr);
    }
    const Plan *plan = analyze_assignments(planner, rows.plan, values.items, write);
    return plan ? plan_with_exprs(planner, plan, exprs_concat(planner->arena, plan->exprs, keys)) : NULL;
}

const Scan *analyze_file_filter(Planner *planner, const Ast *where, Table *table) {
    Arena *arena = planner->arena;
    const Environment *environment = &planner->session->environment;
    Relation rows = scan_table(planner, table, table->name);
    ExprList conjuncts = {0}, simple = {0};
    TRY(guard_select(planner, table->name));
    TRY(analyze_condition(&(ExprContext){.planner = planner,
                                         .scope = scope_new(planner, NULL, rows.fields),
                                         .clause = "WHERE clause"},
                          where, &conjuncts));
    FOR_EACH (conjunct, conjuncts)
        expr_add_conjuncts(arena, &simple, expr_simplify(arena, environment, conjunct));
    return scan_describe(arena, environment, rows.plan->scan.columns, rows.plan->scan.positions, simple,
                         (ExprList){0});
}
