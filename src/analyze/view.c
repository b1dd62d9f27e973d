// analyze/view.c: expanding views, and finding those that are stale or recursive.
#include "analyze/view.h"

#include "analyze/guard.h"
#include "analyze/scope.h"
#include "base/names.h"
#include "sql/parser.h"

// The views whose queries are being analysed, from the innermost out.
typedef struct ViewUse {
    const struct ViewUse *outer;
    TableName name;
    uint32_t depth; // of their syntax trees together
    bool is_new;
} ViewUse;

static bool analyze_within(Planner *planner, Session session, ViewUse use, const Ast *query, QueryPlan *out) {
    const Session *outer = planner->session;
    use.outer = outer->view;
    use.depth = query->depth + (use.outer ? use.outer->depth : 0);
    if (use.depth > AST_MAX_DEPTH)
        return fail_at(planner->err, query->position, ERR_SYNTAX_ERROR,
                       "statement is too large: its views nest more than %d levels deep", AST_MAX_DEPTH);
    session.view = &use;
    planner->session = &session;
    bool ok = analyze_query(planner, query, out);
    planner->session = outer;
    return ok;
}

bool analyze_new_view(Planner *planner, TableName name, const Ast *query, QueryPlan *out) {
    return analyze_within(planner, *planner->session, (ViewUse){.name = name, .is_new = true}, query, out);
}

// With its owner's rights, if it has one. What it hides of rows that the viewer may not read stays hidden.
static bool analyze_as_owner(Planner *planner, Session session, const Table *view, const Ast *query,
                             QueryPlan *out) {
    Guard *guard = session.guard;
    ViewUse use = {.name = view->name};
    const char *owner = view->view->owner;
    if (!guard || !owner || strcmp(owner, guard->rights.access->user) == 0)
        return analyze_within(planner, session, use, query, out);
    Rights reader = guard->rights;
    uint32_t concealed_count = guard->concealed_count;
    guard->rights = (Rights){guard_access_of(planner, owner), .are_lent = true};
    bool ok = analyze_within(planner, session, use, query, out);
    guard->rights = reader;
    return ok && (guard->concealed_count == concealed_count || (out->plan = guard_fence(planner, out->plan)));
}

// Why the query no longer gives the view's columns, or NULL if it does.
static const char *staleness(Arena *arena, ColumnDefs columns, const QueryPlan *query) {
    if (columns.count != query->names.count)
        return string_format(arena,
                             "stored view column count (%u) does not match column count derived from the "
                             "view query analysis (%u)",
                             columns.count, query->names.count);
    FOR_EACH (column, columns) {
        const char *name = query->names.items[column_at] ? query->names.items[column_at] : "";
        const Type *type = query->plan->outputs.items[column_at]->type;
        const char *fault = strcmp(name_lower(arena, text_of(name)), column.name) != 0
                                ? "has a different name from"
                            : !type_coerces_to(type, column.type) ? "cannot be coerced to"
                                                                  : NULL;
        if (fault)
            return string_format(arena,
                                 "column [%s] of type %s projected from query view at position %u %s column "
                                 "[%s] of type %s stored in view definition",
                                 name, type->name, column_at, fault, column.name, column.type->name);
    }
    return NULL;
}

static bool give_stored_types(Planner *planner, ColumnDefs columns, QueryPlan *query) {
    ExprList values = {0};
    FOR_EACH (column, columns) {
        const Expr *value =
            expr_cast(planner->arena, query->plan->outputs.items[column_at], column.type, planner->err);
        TRY(value);
        LIST_PUSH(planner->arena, &values, value);
    }
    const Plan *extended = plan_extend(planner, query->plan, &values);
    query->plan = plan_keep(planner, extended, values);
    return true;
}

bool analyze_view(Planner *planner, const Table *view, SourcePos position, QueryPlan *out) {
    for (const ViewUse *use = planner->session->view; use; use = use->outer)
        if (table_name_equal(use->name, view->name))
            return fail_at(planner->err, position, ERR_VIEW_IS_RECURSIVE,
                           use->is_new ? "Statement would create a recursive view" : "View is recursive");
    Session session = *planner->session;
    const char *catalog = view->view->catalog, *schema = view->view->schema; // as another engine stored them
    session.environment.catalog = catalog ? name_lower(planner->arena, text_of(catalog)) : NULL;
    session.environment.schema = schema ? name_lower(planner->arena, text_of(schema)) : NULL;
    const Ast *query = parse_statement(planner->arena, view->view->sql, planner->err);
    if (query && query->kind != AST_QUERY)
        query = fail_null(planner->err, ERR_SYNTAX_ERROR, "its text is not a query");
    if (!query || !analyze_as_owner(planner, session, view, query, out))
        return fail_in_other_text(planner, position, ERR_INVALID_VIEW,
                                  string_format(planner->arena, "Failed analyzing stored view '%s'",
                                                table_name_text(planner->arena, view->name)));
    const char *fault = staleness(planner->arena, view->columns, out);
    if (fault)
        return fail_at(planner->err, position, ERR_VIEW_IS_STALE,
                       "View '%s' is stale or in invalid state: %s",
                       table_name_text(planner->arena, view->name), fault);
    return give_stored_types(planner, view->columns, out);
}
