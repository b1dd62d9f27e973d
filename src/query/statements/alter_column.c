// query/statements/alter_column.c: adding, dropping, renaming and retyping a table's columns, and the fields
// of its rows. Unless the connector evolves its tables, all but renaming a column write the table anew, and
// the new one replaces it at commit.
#include "analyze/write.h"
#include "base/names.h"
#include "query/access/authorize.h"
#include "query/statements/steps.h"

// A table's columns or a row's fields as they are to be, each with its value over a scan of the table as it
// is.
typedef struct Level {
    ColumnDefs columns;
    ExprList values;
    const char *noun; // "Column" or "Field"
} Level;

typedef struct Alteration {
    Statement *statement;
    const Ast *ast;
    Table *table;
    ColumnDef changed; // what is added, or has its new type
    bool is_needless;  // by IF EXISTS or IF NOT EXISTS
} Alteration;

static int32_t find_name(Arena *arena, const Level *level, const char *name) {
    FOR_EACH (column, level->columns)
        if (column.name && strcmp(name_lower(arena, text_of(column.name)), name) == 0)
            return (int32_t)column_at;
    return -1;
}

static bool fail_taken(Statement *statement, const Level *level, const char *name) {
    return fail_statement(statement, ERR_COLUMN_ALREADY_EXISTS, "%s '%s' already exists", level->noun, name);
}

static bool add_column(Alteration *alteration, Level *level, bool exists) {
    Statement *statement = alteration->statement;
    const Ast *definition = ast_child(alteration->ast, 1);
    ColumnDef column;
    TRY(analyze_column_definition(&statement->planner, definition, alteration->table->name.catalog, &column));
    if (exists)
        return (alteration->is_needless = alteration->ast->value) ||
               fail_taken(statement, level, column.name);
    if (ast_child(definition, AST_COLUMN_NAME)->children.count > 1 && (column.not_null || column.comment))
        return fail_statement(statement, ERR_NOT_SUPPORTED, "A field takes neither NOT NULL nor a comment");
    LIST_PUSH(statement->arena, &level->columns, alteration->changed = column);
    LIST_PUSH(statement->arena, &level->values, expr_null(statement->arena, column.type));
    return true;
}

static bool drop_column(Statement *statement, Level *level, uint32_t index) {
    if (level->columns.count == 1)
        return fail_statement(statement, ERR_NOT_SUPPORTED, "Cannot drop the only %s",
                              *level->noun == 'C' ? "column in a table" : "field in a row");
    level->values.count = --level->columns.count;
    for (uint32_t i = index; i < level->columns.count; i++) {
        level->columns.items[i] = level->columns.items[i + 1];
        level->values.items[i] = level->values.items[i + 1];
    }
    return true;
}

static bool rename_column(Statement *statement, Level *level, uint32_t index, const char *name) {
    if (find_name(statement->arena, level, name) >= 0)
        return fail_taken(statement, level, name);
    level->columns.items[index].name = name;
    return true;
}

// Only to a type that holds every value of the old one.
static bool set_type(Statement *statement, ColumnDef *column, const Ast *ast) {
    const Type *from = column->type ? column->type : &type_unknown;
    TRY(column->type = analyze_column_type(&statement->planner, ast, column->name, ast->position));
    return type_coerces_to(from, column->type) ||
           fail_statement(statement, ERR_NOT_SUPPORTED, "Cannot change type from %s to %s", from->name,
                          column->type->name);
}

static bool change_level(Alteration *alteration, Level *level, const Ast *path, uint32_t depth);

static bool change_row(Alteration *alteration, ColumnDef *column, const Expr **value, const Ast *path,
                       uint32_t depth) {
    Statement *statement = alteration->statement;
    Level fields = {.noun = "Field"};
    if ((*value)->type->kind != TYPE_ROW)
        return fail_statement(statement, ERR_NOT_SUPPORTED, "Cannot resolve field '%s' within %s type",
                              ast_child(path, depth)->name, (*value)->type->name);
    TRY(analyze_row_columns(&statement->planner, *value, &fields.columns, &fields.values));
    TRY(change_level(alteration, &fields, path, depth));
    TRY(*value = analyze_changed_row(&statement->planner, *value, fields.columns, fields.values));
    column->type = (*value)->type;
    return true;
}

// The part of `path` at `depth` names one of the level's columns.
static bool change_level(Alteration *alteration, Level *level, const Ast *path, uint32_t depth) {
    Statement *statement = alteration->statement;
    const Ast *ast = alteration->ast;
    const char *name = ast_child(path, depth)->name;
    int32_t index = find_name(statement->arena, level, name);
    bool is_last = depth + 1 == path->children.count;
    if (is_last && ast->kind == AST_ADD_COLUMN)
        return add_column(alteration, level, index >= 0);
    if (index < 0 && (alteration->is_needless = ast->value && ast->kind != AST_ADD_COLUMN))
        return true;
    if (index < 0) {
        fail_statement(statement, ERR_COLUMN_NOT_FOUND, "%s '%s' does not exist", level->noun, name);
        return suggest_column(statement, level->columns, name);
    }
    if (!is_last)
        return change_row(alteration, &level->columns.items[index], &level->values.items[index], path,
                          depth + 1);
    switch (ast->kind) {
    case AST_DROP_COLUMN: return drop_column(statement, level, (uint32_t)index);
    case AST_RENAME_COLUMN: return rename_column(statement, level, (uint32_t)index, ast_child(ast, 2)->name);
    default:
        TRY(set_type(statement, &level->columns.items[index], ast_child(ast, 2)));
        alteration->changed = level->columns.items[index];
        return true;
    }
}

static const Plan *scan_whole(Planner *planner, Table *table, Level *out) {
    uint32_t *positions = ARENA_ARRAY(planner->arena, uint32_t, table->columns.count);
    FOR_EACH (column, table->columns) {
        if (column.hidden)
            continue;
        positions[out->columns.count] = column_at;
        LIST_PUSH(planner->arena, &out->columns, column);
        LIST_PUSH(planner->arena, &out->values,
                  plan_column(planner, column.name, column.type ? column.type : &type_unknown));
    }
    return plan_scan(planner, table, exprs_copy(planner->arena, out->values.items, out->values.count),
                     positions);
}

static bool plan_rewrite(const Alteration *alteration, const Plan *scan, const Level *level) {
    Statement *statement = alteration->statement;
    Table *table = alteration->table;
    Connector *connector = writable_connector(statement, table->name.catalog, table->name.schema);
    TRY(connector);
    if (!connector->ops->begin_replace)
        return fail_unsupported(statement, alteration->ast->kind == AST_ADD_COLUMN ? "adding columns"
                                           : alteration->ast->kind == AST_DROP_COLUMN
                                               ? "dropping columns"
                                               : "setting column types");
    TRY(statement->write =
            connector->ops->begin_replace(connector, table, level->columns, table->comment, table->properties,
                                          statement->arena, &statement->error));
    statement->write->name = table->name;
    statement->plan = analyze_assignments(&statement->planner, scan, level->values.items, statement->write);
    return statement->plan != NULL;
}

bool begin_column_change(Statement *statement, const Ast *ast) {
    const Ast *path =
        ast->kind == AST_ADD_COLUMN ? ast_child(ast_child(ast, 1), AST_COLUMN_NAME) : ast_child(ast, 1);
    Target target;
    TRY(require_table(statement, ast, "The columns of a view are those of its query", &target));
    if (!target.table)
        return true;
    TRY(authorize_limited_table(statement, ast, target.table));
    Alteration alteration = {.statement = statement, .ast = ast, .table = target.table};
    Level level = {.noun = "Column"};
    const Plan *scan = scan_whole(&statement->planner, target.table, &level);
    TRY(change_level(&alteration, &level, path, 0));
    if (alteration.is_needless)
        return true;
    bool renames = ast->kind == AST_RENAME_COLUMN;
    if (!catalogs_find(statement->catalogs, target.name.catalog)->connector->ops->evolves_tables &&
        (!renames || path->children.count > 1))
        return plan_rewrite(&alteration, scan, &level);
    statement->altered = target.table;
    statement->alteration = (TableChange){.kind = renames                        ? CHANGE_COLUMN_NAME
                                                  : ast->kind == AST_ADD_COLUMN  ? CHANGE_ADD_COLUMN
                                                  : ast->kind == AST_DROP_COLUMN ? CHANGE_DROP_COLUMN
                                                                                 : CHANGE_COLUMN_TYPE,
                                          .column = ast_child(path, 0)->name,
                                          .value = renames ? ast_child(ast, 2)->name : NULL,
                                          .definition = alteration.changed};
    FOR_EACH (field, ast_children_from(path, 1))
        LIST_PUSH(statement->arena, &statement->alteration.fields, field->name);
    return true;
}
