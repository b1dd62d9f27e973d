// query/statements/show.c: SHOW and DESCRIBE. Their rows come straight from the catalogs, so no name is ever
// parsed as SQL.
#include "analyze/analyze.h"
#include "function/registry.h"
#include "query/listings/listing.h"
#include "query/statements/steps.h"

#include <stdlib.h>

// Keeps the rows whose first column is LIKE the statement's pattern.
static bool apply_like(Statement *statement, const Ast *show) {
    static const Type *const types[] = {&type_varchar, &type_varchar, &type_varchar};
    Arena *arena = statement->arena;
    RowSet *rows = &statement->rows;
    const Ast *pattern = ast_child(show, AST_SHOW_LIKE), *escape = ast_child(show, AST_SHOW_ESCAPE);
    uint32_t count = row_set_count(rows), kept = 0;
    if (!pattern || !count)
        return true;
    Call call = {.function = function_resolve(arena, "$like", types, escape ? 3 : 2, &statement->error),
                 .environment = &statement->session.environment,
                 .arena = arena,
                 .lasting = arena,
                 .err = &statement->error};
    TRY(call.function);
    const Vector *args[] = {
        row_set_column(rows, 0, 0, rows_all(count), arena),
        vector_constant(arena, &type_varchar, (Value){.text = ast_text(pattern)}, count),
        escape ? vector_constant(arena, &type_varchar, (Value){.text = ast_text(escape)}, count) : NULL,
    };
    const Vector *matches = function_call(&call, args, count);
    TRY(matches);
    for (uint32_t cell = 0; cell < rows->cells.count; cell++)
        if (vector_get(matches, cell / rows->column_count).integer)
            rows->cells.items[kept++] = rows->cells.items[cell];
    rows->cells.count = kept;
    return true;
}

static bool show_names(Statement *statement, const Ast *show, const ColumnDef *column, NameList names) {
    statement->rows = (RowSet){.arena = statement->arena, .columns = column, .column_count = 1};
    FOR_EACH (name, names)
        row_set_add_string(&statement->rows, name);
    return apply_like(statement, show);
}

bool show_catalogs(Statement *statement, const Ast *show) {
    static const ColumnDef column = VARCHAR_COLUMN("Catalog");
    return show_names(statement, show, &column, catalogs_list(statement->catalogs, statement->arena));
}

bool show_schemas(Statement *statement, const Ast *show) {
    static const ColumnDef column = VARCHAR_COLUMN("Schema");
    const Ast *from = ast_child(show, AST_SHOW_FROM);
    const Catalog *catalog = require_catalog(statement, from ? ast_child(from, 0)->name : NULL);
    NameList names;
    TRY(catalog && catalog_list_schemas(catalog, statement->arena, &names, &statement->error));
    return show_names(statement, show, &column, names);
}

bool show_tables(Statement *statement, const Ast *show) {
    static const ColumnDef column = VARCHAR_COLUMN("Table");
    SchemaName name;
    bool found;
    TRY(resolve_schema_name(statement, ast_child(show, AST_SHOW_FROM), &name));
    const Catalog *catalog = require_catalog(statement, name.catalog);
    TRY(catalog && find_schema(statement, name, &found));
    if (!found) {
        fail_at(&statement->error, show->position, ERR_SCHEMA_NOT_FOUND, "Schema '%s' does not exist",
                name.schema);
        return suggest_name(&statement->planner, (TableName){name.catalog, name.schema, NULL});
    }
    NameList names;
    TRY(catalog_list_tables(catalog, name.schema, statement->arena, &names, &statement->error));
    return show_names(statement, show, &column, names);
}

static const ColumnDef description_columns[] = {VARCHAR_COLUMN("Column"), VARCHAR_COLUMN("Type"),
                                                VARCHAR_COLUMN("Extra"), VARCHAR_COLUMN("Comment")};

static void add_description(RowSet *rows, const ColumnDef *column, const char *extra) {
    row_set_add_string(rows, column->name);
    row_set_add_string(rows, column_type_name(column));
    row_set_add_string(rows, extra ? extra : "");
    row_set_add_string(rows, column->comment ? column->comment : "");
}

bool show_columns(Statement *statement, const Ast *show) {
    TableName name;
    TRY(analyze_table_name(&statement->planner, ast_child(show, AST_SHOW_FROM), &name));
    const Table *table = analyze_table(&statement->planner, name, show->position);
    TRY(table);
    statement->rows = ROW_SET(statement->arena, description_columns);
    FOR_EACH (column, access_described_columns(statement->catalogs->access, table, statement->arena))
        if (!column.hidden)
            add_description(&statement->rows, &column, listing_extra_info(table, &column, statement->arena));
    return apply_like(statement, show);
}

bool show_query_columns(Statement *statement, const Ast *describe) {
    QueryPlan query;
    TRY(analyze_query(&statement->planner, ast_child(describe, 0), &query));
    statement->rows = ROW_SET(statement->arena, description_columns);
    FOR_EACH (output, query.plan->outputs)
        add_description(
            &statement->rows,
            &(ColumnDef){.name = output_name(statement->arena, query.names, output_at), .type = output->type},
            NULL);
    return true;
}

static int compare_functions(const void *left, const void *right) {
    const FunctionListing *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    order = order ? order : strcmp(a->result, b->result);
    return order ? order : strcmp(a->arguments, b->arguments);
}

bool show_functions(Statement *statement, const Ast *show) {
    static const ColumnDef columns[] = {
        VARCHAR_COLUMN("Function"),
        VARCHAR_COLUMN("Return Type"),
        VARCHAR_COLUMN("Argument Types"),
        VARCHAR_COLUMN("Function Type"),
        {.name = "Deterministic", .type = &type_boolean},
        VARCHAR_COLUMN("Description"),
    };
    RowSet *rows = &statement->rows;
    *rows = ROW_SET(statement->arena, columns);
    if (ast_child(show, AST_SHOW_FROM)) // no schema holds functions
        return resolve_schema_name(statement, ast_child(show, AST_SHOW_FROM), &(SchemaName){0});
    FunctionListings functions = functions_list(statement->arena);
    qsort(functions.items, functions.count, sizeof *functions.items, compare_functions);
    FOR_EACH (function, functions) {
        row_set_add_string(rows, function.name);
        row_set_add_string(rows, function.result);
        row_set_add_string(rows, function.arguments);
        row_set_add_string(rows, function.kind);
        row_set_add_integer(rows, function.is_deterministic);
        row_set_add_string(rows, function.about);
    }
    return apply_like(statement, show);
}

static const char *property_value(Properties properties, const char *name, const char *otherwise) {
    const char *value = properties_get(properties, name);
    return value ? value : otherwise;
}

bool show_session(Statement *statement, const Ast *show) {
    static const ColumnDef columns[] = {VARCHAR_COLUMN("Name"), VARCHAR_COLUMN("Value"),
                                        VARCHAR_COLUMN("Default"), VARCHAR_COLUMN("Type"),
                                        VARCHAR_COLUMN("Description")};
    RowSet *rows = &statement->rows;
    *rows = ROW_SET(statement->arena, columns);
    for (const PropertyDef *def = session_properties; def->name; def++) {
        if (!def->description)
            continue;
        const char *default_value =
            property_value(statement->default_properties, def->name, def->default_value);
        row_set_add_string(rows, def->name);
        row_set_add_string(rows, property_value(statement->client->properties, def->name, default_value));
        row_set_add_string(rows, default_value);
        row_set_add_string(rows, def->type->name);
        row_set_add_string(rows, def->description);
    }
    return apply_like(statement, show);
}
