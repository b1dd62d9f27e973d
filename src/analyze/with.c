// analyze/with.c: WITH and WITH RECURSIVE.
#include "analyze/scope.h"

typedef struct NamedEntry {
    const char *name;
    NamedQuery query;
} NamedEntry;

static const NamedQuery *find_named(const Map *queries, const char *name) {
    const NamedEntry *entry;
    for (uint32_t cursor = 0; queries && (entry = map_next(queries, hash_text(text_of(name)), &cursor));)
        if (strcmp(entry->name, name) == 0)
            return &entry->query;
    return NULL;
}

const NamedQuery *scope_named_query(const Scope *scope, const char *name) {
    const NamedQuery *found = NULL;
    for (; scope && !found; scope = scope->parent)
        found = find_named(scope->named_queries, name);
    return found;
}

Relation use_named_query(Planner *planner, const NamedQuery *query, const char *name) {
    Arena *arena = planner->arena;
    Relation relation = {0};
    Map renamed = {.arena = arena};
    if (query->shared) {
        ExprList columns = expr_set_of(arena, fields_exprs(arena, query->relation.fields)).list;
        relation.plan = plan_shared(planner, query->shared, columns, plan_columns_like(planner, columns));
        renamed = substitution_of(arena, columns, relation.plan->outputs);
    } else {
        relation.plan = plan_copy(planner, query->relation.plan, &renamed);
    }
    FOR_EACH (field, query->relation.fields)
        LIST_PUSH(arena, &relation.fields,
                  (Field){.name = field.name,
                          .display = field.display,
                          .relation.table = name,
                          .expr = expr_substitute(arena, field.expr, &renamed)});
    return relation;
}

static Scope *scope_for_names(Planner *planner, const Scope *parent) {
    Scope *scope = ARENA_NEW(planner->arena, Scope);
    *scope = (Scope){.parent = parent, .named_queries = ARENA_NEW(planner->arena, Map)};
    scope->named_queries->arena = planner->arena;
    return scope;
}

static void define(Planner *planner, Scope *scope, NamedEntry entry) {
    map_put(scope->named_queries, hash_text(text_of(entry.name)),
            arena_copy(planner->arena, &entry, sizeof entry));
}

static bool name_columns(Planner *planner, const Ast *columns, Relation *relation) {
    if (columns && columns->children.count != relation->fields.count)
        return fail_at(planner->err, columns->position, ERR_MISMATCHED_COLUMN_ALIASES,
                       "Column alias list has %u entries but relation has %u columns",
                       columns->children.count, relation->fields.count);
    if (columns)
        fields_rename(planner, &relation->fields, columns);
    return true;
}

// Finds where a query reads itself.
typedef struct References {
    const char *name;
    const Ast *first, *second;
    const Ast *misplaced; // the first that is where it may not be, which is:
    const char *place;
} References;

// Why the rows of the last round cannot stand for all rounds' in that child, or NULL if they can.
static const char *forbidden_place(const Ast *ast, uint32_t child) {
    switch (ast->kind) {
    case AST_SELECT: return child == AST_SELECT_FROM ? NULL : "outside the FROM clause";
    case AST_QUERY: return child == AST_QUERY_BODY ? NULL : "outside the FROM clause";
    case AST_JOIN:
        if (child > AST_JOIN_RIGHT)
            return "outside the FROM clause";
        return ast->op == AST_FULL_JOIN ||
                       ast->op == (child == AST_JOIN_LEFT ? AST_RIGHT_JOIN : AST_LEFT_JOIN)
                   ? "on a side of an outer join that is padded with nulls"
                   : NULL;
    case AST_EXCEPT: return child > 0 || (ast->flags & AST_ALL) ? "in EXCEPT ALL, or after EXCEPT" : NULL;
    case AST_INTERSECT: return ast->flags & AST_ALL ? "in INTERSECT ALL" : NULL;
    case AST_UNNEST:
    case AST_VALUES: return "outside the FROM clause";
    default: return NULL;
    }
}

static void find_references(References *found, const Ast *ast, const char *place) {
    const Ast *name = ast->kind == AST_TABLE ? ast_child(ast, 0) : NULL;
    if (name && name->children.count == 1 && strcmp(ast_child(name, 0)->name, found->name) == 0) {
        *(found->first ? &found->second : &found->first) = ast;
        found->misplaced = found->misplaced ? found->misplaced : place ? ast : NULL;
        found->place = found->place ? found->place : place;
    }
    FOR_EACH (named, ast_children_from(ast->kind == AST_QUERY ? ast_child(ast, AST_QUERY_WITH) : NULL, 0))
        if (strcmp(ast_child(named, 0)->name, found->name) == 0) // it hides the name
            return;
    FOR_EACH (child, ast->children)
        if (child)
            find_references(found, child, place ? place : forbidden_place(ast, child_at));
}

static References references_in(const Ast *ast, const char *name) {
    References found = {.name = name};
    find_references(&found, ast, NULL);
    return found;
}

static bool check_recursion(Planner *planner, const Ast *query, const char *name) {
    const Ast *body = ast_child(query, AST_QUERY_BODY), *limit = ast_child(query, AST_QUERY_LIMIT);
    References all = references_in(query, name);
    if (body->kind != AST_UNION || !references_in(ast_last_child(body), name).first)
        return fail_at(planner->err, all.first->position, ERR_INVALID_RECURSIVE_REFERENCE,
                       "A recursive query may read itself only in the last part of a UNION");
    if (all.second)
        return fail_at(planner->err, all.second->position, ERR_INVALID_RECURSIVE_REFERENCE,
                       "A recursive query may read itself only once");
    if (all.misplaced)
        return fail_at(planner->err, all.misplaced->position, ERR_INVALID_RECURSIVE_REFERENCE,
                       "A recursive query may not read itself %s", all.place);
    if (limit)
        return fail_at(planner->err, limit->position, ERR_INVALID_LIMIT_CLAUSE,
                       "immediate FETCH FIRST / LIMIT clause in recursive query");
    if (ast_child(query, AST_QUERY_WITH) || ast_child(query, AST_QUERY_ORDER) ||
        ast_child(query, AST_QUERY_OFFSET))
        return fail_at(planner->err, query->position, ERR_NOT_SUPPORTED,
                       "immediate WITH, ORDER BY or OFFSET clause in recursive query");
    return true;
}

// The step's columns, in the types of the start's.
static bool fit_step(Planner *planner, const Ast *ast, ExprList outputs, Relation *step, ExprList *columns) {
    if (step->fields.count != outputs.count)
        return fail_at(planner->err, ast->position, ERR_TYPE_MISMATCH,
                       "base and step relations of recursion have different number of fields: %u, %u",
                       outputs.count, step->fields.count);
    FOR_EACH (field, step->fields) {
        const Type *type = outputs.items[field_at]->type;
        if (!type_coerces_to(field.expr->type, type))
            return fail_at(planner->err, ast->position, ERR_TYPE_MISMATCH,
                           "recursion step relation output type (%s) is not coercible to recursion base "
                           "relation output type (%s) at column %u",
                           field.expr->type->name, type->name, field_at + 1);
        LIST_PUSH(planner->arena, columns, coerce(planner, field.expr, type));
        TRY(columns->items[field_at]);
    }
    step->plan = plan_extend(planner, step->plan, columns);
    return true;
}

static Relation relation_like(Planner *planner, Fields fields, const Plan *plan) {
    Relation relation = {plan, fields_concat(planner->arena, fields, (Fields){0})};
    FOR_EACH (column, plan->outputs)
        relation.fields.items[column_at].expr = column;
    return relation;
}

static bool analyze_recursive(Planner *planner, const Scope *scope, const Ast *named, Relation *out) {
    const char *name = ast_child(named, 0)->name;
    const Ast *query = ast_child(named, 2), *body = ast_child(query, AST_QUERY_BODY);
    TRY(check_recursion(planner, query, name) && forbid_row_patterns(planner, query, "recursive query"));
    Ast first_parts = *body;
    first_parts.children.count--;
    Relation start, step;
    TRY(analyze_body(planner, scope, first_parts.children.count > 1 ? &first_parts : ast_child(body, 0),
                     &start) &&
        name_columns(planner, ast_child(named, 1), &start));
    ExprList starting = fields_exprs(planner->arena, start.fields), stepping = {0};
    bool drops_repeats = !(body->flags & AST_ALL);
    FOR_EACH (column, starting)
        TRY(!drops_repeats || check_comparable(planner, body, column->type, "UNION"));
    const Plan *last_round =
        plan_make(planner, (Plan){.kind = PLAN_WORKING, .outputs = plan_columns_like(planner, starting)});
    Scope *inner = scope_for_names(planner, scope);
    define(planner, inner, (NamedEntry){name, {relation_like(planner, start.fields, last_round), NULL}});
    TRY(analyze_body(planner, inner, ast_last_child(body), &step) &&
        fit_step(planner, ast_last_child(body), starting, &step, &stepping));
    *out = relation_like(planner, start.fields,
                         plan_make(planner, (Plan){.kind = PLAN_RECURSIVE,
                                                   .inputs = plan_list(planner, start.plan, step.plan),
                                                   .exprs = exprs_concat(planner->arena, starting, stepping),
                                                   .outputs = plan_columns_like(planner, starting),
                                                   .drops_repeats = drops_repeats}));
    return true;
}

// Each query is analysed at once, and so sees only those before it and, if they are recursive, itself.
const Scope *analyze_with(Planner *planner, const Scope *parent, const Ast *query) {
    Scope *scope = scope_for_names(planner, parent);
    FOR_EACH (named, ast_child(query, AST_QUERY_WITH)->children) {
        const Ast *columns = ast_child(named, 1), *body = ast_child(named, 2);
        NamedEntry entry = {.name = ast_child(named, 0)->name};
        Relation *relation = &entry.query.relation;
        if (find_named(scope->named_queries, entry.name))
            return fail_null_at(planner->err, named->position, ERR_DUPLICATE_NAMED_QUERY,
                                "WITH query name '%s' specified more than once", entry.name);
        if ((query->flags & AST_RECURSIVE) && !columns)
            return fail_null_at(planner->err, named->position, ERR_MISSING_COLUMN_ALIASES,
                                "missing column aliases in recursive WITH query");
        if ((query->flags & AST_RECURSIVE) && references_in(body, entry.name).first)
            TRY(analyze_recursive(planner, scope, named, relation));
        else
            TRY(analyze_body(planner, scope, body, relation) && name_columns(planner, columns, relation));
        if (plan_free_columns(planner, relation->plan).list.count == 0)
            entry.query.shared = plan_share(planner, relation->plan);
        define(planner, scope, entry);
    }
    return scope;
}
