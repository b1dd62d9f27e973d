// analyze/table.c: finding what a name in FROM stands for in the catalogs.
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

bool analyze_stored_relation(Planner *planner, const Ast *name, Relation *out) {
    TableName full;
    TRY(analyze_table_name(planner, name, &full));
    Table *table = analyze_table(planner, full, name->position);
    TRY(table);
    *out = scan_table(planner, table, full);
    return true;
}

bool analyze_files(Planner *planner, const Ast *files, Relation *out) {
    Metadata *metadata = planner->session->metadata;
    Table *table = metadata->open_files(metadata, files->text, planner->err);
    TRY(table || blame(planner, files));
    *out = scan_table(planner, table, (TableName){0});
    return true;
}
