// analyze/relation.c: the items of a FROM clause, other than joins.
#include "analyze/scope.h"

bool analyze_table_name(Planner *planner, const Ast *name, TableName *out) {
    const Environment *environment = &planner->session->environment;
    uint32_t count = name->children.count;
    if (count > 3)
        return fail_at(planner->err, name->position, ERR_SYNTAX_ERROR, "Too many dots in table name: %s",
                       ast_dotted_name(planner->arena, name));
    *out = (TableName){count > 2 ? ast_child(name, 0)->name : environment->catalog,
                       count > 1 ? ast_child(name, count - 2)->name : environment->schema,
                       ast_last_child(name)->name};
    if (!out->schema)
        return fail_at(planner->err, name->position, ERR_MISSING_SCHEMA_NAME,
                       "Schema must be specified when session schema is not set");
    if (!out->catalog)
        return fail_at(planner->err, name->position, ERR_MISSING_CATALOG_NAME,
                       "Catalog must be specified when session catalog is not set");
    return true;
}

Table *analyze_table(Planner *planner, TableName name, SourcePos position) {
    Metadata *metadata = planner->session->metadata;
    if (!metadata->has_catalog(metadata, name.catalog))
        return fail_null_at(planner->err, position, ERR_CATALOG_NOT_FOUND, "Catalog '%s' does not exist",
                            name.catalog);
    Table *table;
    TRY(metadata->find_table(metadata, name, &table, planner->err));
    if (table)
        return table;
    bool has_schema;
    TRY(metadata->has_schema(metadata, name.catalog, name.schema, &has_schema, planner->err));
    if (!has_schema)
        return fail_null_at(planner->err, position, ERR_SCHEMA_NOT_FOUND, "Schema '%s' does not exist",
                            name.schema);
    return fail_null_at(planner->err, position, ERR_TABLE_NOT_FOUND, "Table '%s.%s.%s' does not exist",
                        name.catalog, name.schema, name.table);
}

static Relation scan_table(Planner *planner, Table *table, TableName name) {
    Relation relation = {0};
    ExprList columns = {0};
    uint32_t *positions = ARENA_ARRAY(planner->arena, uint32_t, table->columns.count);
    FOR_EACH (def, table->columns) {
        const Expr *column = def.type ? plan_column(planner, def.name, def.type) : NULL;
        LIST_PUSH(planner->arena, &relation.fields,
                  (Field){def.name, def.name, name, column, def.foreign_type, def.hidden});
        if (column) {
            positions[columns.count] = def_at;
            LIST_PUSH(planner->arena, &columns, column);
        }
    }
    relation.plan = plan_scan(planner, table, columns, positions);
    return relation;
}

static Relation use_named_query(Planner *planner, const NamedQuery *query, const char *name) {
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

static bool analyze_named(Planner *planner, const Scope *scope, const Ast *name, Relation *out) {
    const NamedQuery *query =
        name->children.count == 1 ? scope_named_query(scope, ast_child(name, 0)->name) : NULL;
    if (query) {
        *out = use_named_query(planner, query, ast_child(name, 0)->name);
        return true;
    }
    TableName full;
    Table *table =
        analyze_table_name(planner, name, &full) ? analyze_table(planner, full, name->position) : NULL;
    TRY(table);
    *out = scan_table(planner, table, full);
    return true;
}

static bool apply_alias(Planner *planner, const Ast *aliased, Relation *relation) {
    const Ast *alias = ast_child(aliased, 1), *columns = ast_child(aliased, 2);
    Fields fields = {0};
    FOR_EACH (field, relation->fields) {
        field.relation = (TableName){.table = alias->name};
        if (!columns || !field.hidden)
            LIST_PUSH(planner->arena, &fields, field);
    }
    if (columns && columns->children.count != fields.count)
        return fail_at(planner->err, aliased->position, ERR_MISMATCHED_COLUMN_ALIASES,
                       "Column alias list has %u entries but '%s' has %u columns available",
                       columns->children.count, alias->text, fields.count);
    if (columns)
        fields_rename(planner, &fields, columns);
    relation->fields = fields;
    return true;
}

// `lateral` adds to `scope` the relations to the left, which only LATERAL may read.
bool analyze_relation(Planner *planner, const Scope *scope, const Scope *lateral, const Ast *ast,
                      Relation *out) {
    switch (ast->kind) {
    case AST_TABLE: return analyze_named(planner, scope, ast_child(ast, 0), out);
    case AST_FILES: {
        Metadata *metadata = planner->session->metadata;
        Table *table = metadata->open_files(metadata, ast->text, planner->err);
        TRY(table || blame(planner, ast));
        *out = scan_table(planner, table, (TableName){0});
        return true;
    }
    case AST_ALIASED:
        return analyze_relation(planner, scope, lateral, ast_child(ast, 0), out) &&
               apply_alias(planner, ast, out);
    case AST_LATERAL: return analyze_body(planner, lateral, ast_child(ast, 0), out);
    case AST_JOIN:
        return analyze_join(planner, scope, lateral, ast, out) &&
               planner_check_size(planner, ast->position, out->plan->size, out->plan->depth);
    default: return analyze_body(planner, scope, ast, out);
    }
}
