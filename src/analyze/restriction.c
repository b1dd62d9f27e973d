// analyze/restriction.c: a table's row filter, column masks and denied columns, as part of the plan.
// The filter comes first, and both it and the masks read the stored values.
#include "analyze/guard.h"
#include "analyze/scope.h"

// The tables whose filters or masks are being analysed, from the innermost out.
typedef struct RuleUse {
    const struct RuleUse *outer;
    TableName table;
    const char *reader;
} RuleUse;

typedef struct Restriction {
    Planner *planner;
    TableName table;
    const Scope *stored;
    SourcePos position;
    Subqueries subqueries;
} Restriction;

static bool is_recursive(const RuleUse *use) {
    for (const RuleUse *outer = use->outer; outer; outer = outer->outer)
        if (table_name_equal(outer->table, use->table) && strcmp(outer->reader, use->reader) == 0)
            return true;
    return false;
}

// The mask of `column`, of its type; or if that is NULL the filter, as conjuncts.
static bool analyze_in_context(const ExprContext *context, const Ast *ast, const Field *column,
                               ExprList *out) {
    Planner *planner = context->planner;
    if (!column)
        return analyze_condition(context, ast, out);
    const Expr *mask = analyze_expr(context, ast);
    TRY(mask);
    if (!type_coerces_to(mask->type, column->expr->type))
        return fail_with(planner->err, ERR_TYPE_MISMATCH, "it must be of type %s, but is %s",
                         column->expr->type->name, mask->type->name);
    TRY(mask = coerce(planner, mask, column->expr->type));
    LIST_PUSH(planner->arena, out, mask);
    return true;
}

// Its names start from the table's schema.
static bool analyze_rule(Restriction *self, RuleExpression rule, const Field *column, ExprList *out) {
    Planner *planner = self->planner;
    const Session *outer = planner->session;
    Guard *guard = outer->guard;
    Rights reader = guard->rights;
    RuleUse use = {guard->rule_use, self->table, reader.access->user};
    Session session = *outer;
    session.environment.catalog = self->table.catalog;
    session.environment.schema = self->table.schema;
    session.description = NULL;
    ExprContext context = {.planner = planner,
                           .scope = self->stored,
                           .subqueries = &self->subqueries,
                           .clause = column ? "Column mask" : "Row filter"};
    guard->rights = rule.user ? (Rights){.access = guard_access_of(planner, rule.user)} : reader;
    guard->rule_use = &use;
    planner->session = &session;
    bool ok = is_recursive(&use) ? fail_with(planner->err, ERR_GENERIC_USER_ERROR, "it is recursive")
                                 : analyze_in_context(&context, rule.ast, column, out);
    planner->session = outer;
    guard->rule_use = use.outer;
    guard->rights = reader;
    if (ok)
        return true;
    const char *table = table_name_text(planner->arena, self->table);
    return fail_in_other_text(
        planner, self->position, column ? ERR_INVALID_COLUMN_MASK : ERR_INVALID_ROW_FILTER,
        column ? string_format(planner->arena, "Invalid column mask for '%s.%s'", table, column->name)
               : string_format(planner->arena, "Invalid row filter for '%s'", table));
}

static bool apply_filter(Restriction *self, RuleExpression filter, const Plan **plan) {
    ExprList conjuncts = {0};
    TRY(analyze_rule(self, filter, NULL, &conjuncts));
    *plan =
        guard_fence(self->planner, filter_with_subqueries(self->planner, *plan, conjuncts, self->subqueries));
    self->subqueries = (Subqueries){0};
    return *plan != NULL;
}

static void withhold(Arena *arena, TableName table, Field *field) {
    field->withheld = arena_copy(arena, &(Withheld){table, field->name, field->expr}, sizeof(Withheld));
    field->expr = NULL;
}

// A hidden column tells of others and of other rows: "$path" has the values of the partition. So it is denied
// unless the rule names it.
static bool apply_column_limits(Restriction *self, const TableLimits *limits, Relation *relation) {
    Planner *planner = self->planner;
    Fields fields = relation->fields = fields_concat(planner->arena, relation->fields, (Fields){0});
    LIST(Field *) masked = {0};
    ExprList masks = {0};
    FOR_EACH (field, fields) {
        ColumnLimit limit = limits_of_column(limits, field.name);
        if (limit.is_denied || (field.hidden && !limit.name)) {
            withhold(planner->arena, self->table, &fields.items[field_at]);
        } else if (limit.mask.ast && field.expr) {
            TRY(analyze_rule(self, limit.mask, &field, &masks));
            LIST_PUSH(planner->arena, &masked, &fields.items[field_at]);
        }
    }
    relation->plan = plan_extend(planner, join_subqueries(planner, relation->plan, self->subqueries), &masks);
    FOR_EACH (field, masked)
        field->expr = masks.items[field_at];
    return true;
}

bool restrict_relation(Planner *planner, const Table *table, SourcePos position, Relation *relation) {
    const TableLimits *limits = guard_limits(planner, table);
    if (!limits)
        return true;
    Restriction self = {planner, table->name, scope_new(planner, NULL, relation->fields), position, {0}};
    return (!limits->filter.ast || apply_filter(&self, limits->filter, &relation->plan)) &&
           apply_column_limits(&self, limits, relation);
}

bool scan_changed_table(Planner *planner, Table *table, SourcePos position, Relation *out) {
    Table *scanned = guard_table(planner, table);
    TRY(scanned);
    *out = scan_table(planner, scanned, table->name);
    TRY(restrict_relation(planner, table, position, out));
    if (!access_allows(session_viewer(planner->session), ACTION_SELECT, table->name))
        FOR_EACH (field, out->fields)
            if (!field.withheld)
                withhold(planner->arena, table->name, &out->fields.items[field_at]);
    return true;
}

const Plan *restrict_insert(Planner *planner, const Table *table, SourcePos position, const Plan *write) {
    Arena *arena = planner->arena;
    const TableLimits *limits = guard_limits(planner, table);
    if (!limits || !limits->filter.ast)
        return write;
    Fields fields = {0};
    FOR_EACH (column, write->write->columns)
        LIST_PUSH(
            arena, &fields,
            (Field){.name = column.name, .relation = table->name, .expr = write->exprs.items[column_at]});
    Restriction self = {planner, table->name, scope_new(planner, NULL, fields), position, {0}};
    ExprList conjuncts = {0};
    const Expr *failure = failure_of(planner, &type_boolean, ERR_PERMISSION_DENIED,
                                     "Access Denied: Cannot insert row that does not match a row filter");
    TRY(failure && analyze_rule(&self, limits->filter, NULL, &conjuncts));
    const Expr *check = expr_if(arena, expr_and(arena, conjuncts), expr_boolean(arena, true), failure);
    return plan_with_input(planner, write,
                           plan_filter(planner, join_subqueries(planner, plan_input(write), self.subqueries),
                                       EXPRS(arena, check)));
}
