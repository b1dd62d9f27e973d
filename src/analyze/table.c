// analyze/table.c: finding what a name in FROM stands for in the catalogs.
#include "analyze/describe.h"
#include "analyze/guard.h"
#include "analyze/scope.h"
#include "analyze/view.h"
#include "base/names.h"
#include "expr/simplify.h"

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

bool suggest_name(Planner *planner, TableName name) {
    Metadata *metadata = planner->session->metadata;
    const char *misspelt = name.table ? name.table : name.schema ? name.schema : name.catalog;
    NameList names =
        metadata->list_names(metadata, name.schema ? name.catalog : NULL, name.table ? name.schema : NULL);
    return error_suggest(planner->err, name_nearest(text_of(misspelt), names));
}

static bool fail_missing(Planner *planner, TableName name, SourcePos position) {
    Metadata *metadata = planner->session->metadata;
    bool has_schema;
    TRY(metadata->has_schema(metadata, name.catalog, name.schema, &has_schema, planner->err));
    if (has_schema) {
        fail_at(planner->err, position, ERR_TABLE_NOT_FOUND, "Table '%s' does not exist",
                table_name_text(planner->arena, name));
    } else if (metadata->has_catalog(metadata, name.catalog)) {
        fail_at(planner->err, position, ERR_SCHEMA_NOT_FOUND, "Schema '%s' does not exist", name.schema);
        name.table = NULL;
    } else {
        fail_at(planner->err, position, ERR_CATALOG_NOT_FOUND, "Catalog '%s' does not exist", name.catalog);
        name.table = name.schema = NULL;
    }
    return suggest_name(planner, name);
}

Table *analyze_table(Planner *planner, TableName name, SourcePos position) {
    Metadata *metadata = planner->session->metadata;
    Table *table;
    TRY(metadata->find_table(metadata, name, &table, planner->err));
    TRY(table || fail_missing(planner, name, position));
    return table;
}

Relation scan_table(Planner *planner, Table *table, TableName name) {
    Relation relation = {0};
    ExprList columns = {0};
    uint32_t *positions = ARENA_ARRAY(planner->arena, uint32_t, table->columns.count);
    FOR_EACH (def, table->columns) {
        const Expr *column = def.type ? plan_column(planner, def.name, def.type) : NULL;
        LIST_PUSH(planner->arena, &relation.fields,
                  (Field){def.name, def.name, name, column, def.foreign_type, def.hidden, NULL});
        if (column) {
            positions[columns.count] = def_at;
            LIST_PUSH(planner->arena, &columns, column);
        }
    }
    relation.plan = plan_scan(planner, table, columns, positions);
    return relation;
}

static bool read_view(Planner *planner, const Table *view, SourcePos position, Relation *out) {
    QueryPlan query;
    TRY(analyze_view(planner, view, position, &query));
    *out = (Relation){.plan = query.plan};
    FOR_EACH (column, view->columns)
        LIST_PUSH(planner->arena, &out->fields,
                  (Field){.name = column.name,
                          .display = query.names.items[column_at],
                          .relation = view->name,
                          .expr = query.plan->outputs.items[column_at]});
    return true;
}

static bool read_stored(Planner *planner, Table *table, SourcePos position, Relation *out) {
    TRY(table = guard_table(planner, table));
    if (table->view)
        TRY(read_view(planner, table, position, out));
    else
        *out = scan_table(planner, table, table->name);
    TRY(restrict_relation(planner, table, position, out));
    describe_source(planner, table, out->plan->outputs);
    return true;
}

bool analyze_stored_relation(Planner *planner, const Ast *name, Relation *out) {
    bool is_changed = planner->session->guard && planner->session->guard->merge_target == name;
    TableName full;
    TRY(analyze_table_name(planner, name, &full) && (is_changed || guard_select(planner, full)));
    Table *table = analyze_table(planner, full, name->position);
    return table && (is_changed ? scan_changed_table : read_stored)(planner, table, name->position, out);
}

static bool analyze_version(Planner *planner, const Ast *versioned, TableVersion *out) {
    const Ast *ast = ast_child(versioned, 1);
    const Expr *value = analyze_constant(planner, ast);
    TRY(value);
    *out = (TableVersion){.is_time = strcmp(versioned->name, "timestamp") == 0};
    if (out->is_time && value->type->kind != TYPE_UNKNOWN) {
        const Type *instant = type_coerce_to_kind(planner->arena, value->type, TYPE_TIMESTAMP_TZ);
        if (!instant)
            return fail_at(planner->err, ast->position, ERR_TYPE_MISMATCH,
                           "Type %s invalid. Temporal pointers must be of type Timestamp, Timestamp with "
                           "Time Zone, or Date.",
                           value->type->name);
        TRY(value = coerce(planner, value, instant));
    }
    out->type = value->type;
    TRY(expr_evaluate_constant(planner->arena, &planner->session->environment, value, &out->value,
                               planner->err));
    return !out->value.is_null ||
           fail_at(planner->err, ast->position, ERR_INVALID_ARGUMENTS, "Pointer value cannot be NULL");
}

bool analyze_versioned(Planner *planner, const Ast *versioned, Relation *out) {
    Metadata *metadata = planner->session->metadata;
    TableName name;
    TableVersion version;
    TRY(analyze_table_name(planner, ast_child(ast_child(versioned, 0), 0), &name));
    TRY(guard_select(planner, name));
    Table *current = analyze_table(planner, name, versioned->position), *old;
    return current && analyze_version(planner, versioned, &version) &&
           (old = metadata->find_version(metadata, current, &version, planner->err)) &&
           guard_version(planner, current, old) && read_stored(planner, old, versioned->position, out);
}

bool analyze_files(Planner *planner, const Ast *ast, const FilesRequest *request, Relation *out) {
    Table *table = guard_open_files(planner, *request);
    TRY(table || blame(planner, ast));
    *out = scan_table(planner, table, (TableName){0});
    return true;
}
