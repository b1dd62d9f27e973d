// query/alter_column.c: adding, dropping, renaming and retyping a table's columns. All but renaming write the
// table anew, and the new one replaces it at commit.
#include "analyze/write.h"
#include "query/steps.h"

// The table's columns as they are to be, each with its value over a scan of the table as it is.
typedef struct Rewrite {
    Statement *statement;
    Table *table; // NULL if IF EXISTS found none
    const Plan *scan;
    ColumnDefs columns;
    ExprList values;
} Rewrite;

static bool start_rewrite(Statement *statement, const Ast *alter, Rewrite *out) {
    Planner *planner = &statement->planner;
    Target target;
    TRY(require_table(statement, alter, "The columns of a view are those of its query", &target));
    *out = (Rewrite){.statement = statement, .table = target.table};
    if (!target.table)
        return true;
    uint32_t *positions = ARENA_ARRAY(statement->arena, uint32_t, target.table->columns.count);
    FOR_EACH (column, target.table->columns) {
        positions[column_at] = column_at;
        LIST_PUSH(statement->arena, &out->columns, column);
        LIST_PUSH(statement->arena, &out->values,
                  plan_column(planner, column.name, column.type ? column.type : &type_unknown));
    }
    out->scan = plan_scan(planner, target.table,
                          exprs_copy(statement->arena, out->values.items, out->values.count), positions);
    return true;
}

static bool plan_rewrite(const Rewrite *rewrite, const char *action) {
    Statement *statement = rewrite->statement;
    Table *table = rewrite->table;
    Connector *connector = writable_connector(statement, table->name.catalog, table->name.schema);
    TRY(connector);
    if (!connector->ops->begin_replace)
        return fail_unsupported(statement, action);
    TRY(statement->write = connector->ops->begin_replace(connector, table, rewrite->columns, table->comment,
                                                         statement->arena, &statement->error));
    statement->write->name = table->name;
    statement->plan =
        analyze_assignments(&statement->planner, rewrite->scan, rewrite->values.items, statement->write);
    return statement->plan != NULL;
}

static bool fail_taken(Statement *statement, const char *column) {
    return fail_statement(statement, ERR_COLUMN_ALREADY_EXISTS, "Column '%s' already exists", column);
}

// `*index` is -1 where the statement has nothing to do.
static bool find_column(const Rewrite *rewrite, const Ast *name, bool may_lack, int32_t *index) {
    const char *column = ast_child(name, 0)->name;
    *index = rewrite->table ? table_find_column(rewrite->table, column) : -1;
    if (*index >= 0 && name->children.count > 1)
        return fail_unsupported(rewrite->statement, "changing fields");
    if (*index >= 0 || !rewrite->table || may_lack)
        return true;
    fail_statement(rewrite->statement, ERR_COLUMN_NOT_FOUND, "Column '%s' does not exist", column);
    return suggest_column(rewrite->statement, rewrite->table, column);
}

bool begin_add_column(Statement *statement, const Ast *add) {
    const Ast *definition = ast_child(add, 1), *name = ast_child(definition, AST_COLUMN_NAME);
    Rewrite rewrite;
    ColumnDef column;
    int32_t index;
    TRY(start_rewrite(statement, add, &rewrite));
    if (!rewrite.table)
        return true;
    TRY(analyze_column_definition(&statement->planner, definition, rewrite.table->name.catalog, &column));
    TRY(find_column(&rewrite, name, name->children.count == 1, &index));
    if (index >= 0)
        return add->value || fail_taken(statement, column.name);
    LIST_PUSH(statement->arena, &rewrite.columns, column);
    LIST_PUSH(statement->arena, &rewrite.values, NULL);
    return plan_rewrite(&rewrite, "adding columns");
}

bool begin_drop_column(Statement *statement, const Ast *drop) {
    Rewrite rewrite;
    int32_t index;
    TRY(start_rewrite(statement, drop, &rewrite) &&
        find_column(&rewrite, ast_child(drop, 1), drop->value, &index));
    if (index < 0)
        return true;
    if (rewrite.columns.count == 1)
        return fail_statement(statement, ERR_NOT_SUPPORTED, "Cannot drop the only column in a table");
    rewrite.values.count = --rewrite.columns.count;
    for (uint32_t i = (uint32_t)index; i < rewrite.columns.count; i++) {
        rewrite.columns.items[i] = rewrite.columns.items[i + 1];
        rewrite.values.items[i] = rewrite.values.items[i + 1];
    }
    return plan_rewrite(&rewrite, "dropping columns");
}

bool begin_set_column_type(Statement *statement, const Ast *set) {
    Rewrite rewrite;
    int32_t index;
    TRY(start_rewrite(statement, set, &rewrite) && find_column(&rewrite, ast_child(set, 1), false, &index));
    if (index < 0)
        return true;
    ColumnDef *column = &rewrite.columns.items[index];
    const Type *from = rewrite.values.items[index]->type;
    TRY(column->type =
            analyze_column_type(&statement->planner, ast_child(set, 2), column->name, set->position));
    if (!type_coerces_to(from, column->type))
        return fail_statement(statement, ERR_NOT_SUPPORTED, "Cannot change type from %s to %s", from->name,
                              column->type->name);
    return plan_rewrite(&rewrite, "setting column types");
}

bool begin_rename_column(Statement *statement, const Ast *rename) {
    const char *name = ast_child(rename, 2)->name;
    Rewrite rewrite;
    int32_t index;
    TRY(start_rewrite(statement, rename, &rewrite) &&
        find_column(&rewrite, ast_child(rename, 1), rename->value, &index));
    if (index < 0)
        return true;
    if (table_find_column(rewrite.table, name) >= 0)
        return fail_taken(statement, name);
    statement->altered = rewrite.table;
    statement->alteration =
        (TableChange){.kind = CHANGE_COLUMN_NAME, .column = rewrite.columns.items[index].name, .value = name};
    return true;
}
