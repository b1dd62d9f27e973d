// query/statements/prepare.c: prepared statements. The client keeps their text, and each use parses it again.
#include "analyze/describe.h"
#include "base/utf8.h"
#include "protocol/headers.h"
#include "protocol/prepared.h"
#include "query/query.h"
#include "query/statements/steps.h"
#include "sql/parser.h"

static bool check_header_size(Statement *statement, Property added) {
    const ClientSession *client = statement->client;
    size_t size_bytes = strlen(headers_pair(statement->arena, added));
    FOR_EACH (prepared, client->prepared)
        if (strcmp(prepared.name, added.name) != 0)
            size_bytes += strlen(headers_pair(statement->arena, prepared)) + 1;
    return size_bytes <= client->max_prepared_bytes ||
           fail_with(&statement->error, ERR_QUERY_TEXT_TOO_LARGE,
                     "The session's prepared statements would take more than %zu bytes of headers. "
                     "Deallocate some, or use EXECUTE IMMEDIATE",
                     client->max_prepared_bytes);
}

bool prepare_statement(Statement *statement, const Ast *prepare) {
    const Ast *subject = ast_child(prepare, 1);
    if (subject->kind == AST_PREPARE || subject->kind == AST_DEALLOCATE ||
        (subject->kind == AST_EXECUTE && ast_child(subject, 0)->kind == AST_IDENTIFIER))
        return fail_with(&statement->error, ERR_NOT_SUPPORTED,
                         "Invalid statement type for prepared statement: %s",
                         statement_kind(subject)->update_type);
    Property added = {ast_child(prepare, 0)->text,
                      prepared_pack(statement->arena, subject->source, &statement->error)};
    statement->change.prepared = added;
    return added.value && (!statement->client->max_prepared_bytes || check_header_size(statement, added));
}

// As in Trino, the case of the name counts.
static const char *find_prepared(Statement *statement, const Ast *name) {
    const char *packed = properties_get(statement->client->prepared, name->text);
    return packed
               ? packed
               : fail_null(&statement->error, ERR_NOT_FOUND, "Prepared statement not found: %s", name->text);
}

bool deallocate_statement(Statement *statement, const Ast *deallocate) {
    statement->change.prepared.name = ast_child(deallocate, 0)->text;
    return find_prepared(statement, ast_child(deallocate, 0)) != NULL;
}

typedef struct Binding {
    Parameters parameters;
    Statement *statement;
    Description *description; // NULL when it executes
} Binding;

static bool count_rows(Parameters *parameters, const Ast *parameter, const char *clause, int64_t *count,
                       Error *err) {
    const Binding *binding = (const Binding *)parameters;
    Statement *statement = binding->statement;
    if (binding->description)
        map_put(&binding->description->parameter_types, (uint64_t)parameter->value, &type_bigint);
    if (binding->description || !ast_child(parameter, 0))
        return true;
    const Type *type;
    Value value;
    if (!evaluate_constant(&statement->planner, ast_child(parameter, 0), &type, &value)) {
        *err = statement->error;
        return false;
    }
    if (!type_coerces_to(type, &type_bigint))
        return fail_with(err, ERR_TYPE_MISMATCH, "Cannot cast type %s to bigint", type->name);
    *count = (int64_t)value.integer;
    return !value.is_null ||
           fail_with(err, ERR_INVALID_ARGUMENTS, "Parameter value provided for %s is NULL", clause);
}

// `source` is the name of a prepared statement, or the string of EXECUTE IMMEDIATE.
static const Ast *parse_source(Binding *binding, const Ast *source) {
    Statement *statement = binding->statement;
    Text sql = ast_text(source);
    if (source->kind == AST_IDENTIFIER) {
        const char *packed = find_prepared(statement, source);
        TRY(packed &&
            prepared_unpack(statement->arena, packed, QUERY_MAX_SQL_BYTES, &sql, &statement->error));
        TRY(statement_check_size(engine_budget(statement->engine), sql.size, &statement->error));
    }
    statement->is_out_of_sight |= source->kind == AST_IDENTIFIER || source->source.data[0] != '\'';
    SourcePos start = statement->is_out_of_sight
                          ? (SourcePos){1, 1}
                          : (SourcePos){source->position.line, source->position.column + 1};
    binding->parameters.count_rows = count_rows;
    return parse_with_parameters(statement->arena, sql, start, &binding->parameters, &statement->error);
}

static bool check_value(Statement *statement, const Ast *value) {
    Error *err = &statement->error;
    if (analyze_constant(&statement->planner, value))
        return true;
    return err->code == ERR_COLUMN_NOT_FOUND &&
           fail_at(err, err->position, ERR_EXPRESSION_NOT_CONSTANT,
                   "Constant expression cannot contain column references");
}

static bool check_binding(const Binding *binding, const Ast *ast) {
    uint32_t wanted = binding->parameters.count, given = binding->parameters.values.count;
    Error *err = &binding->statement->error;
    if (wanted != given && (given || !binding->description))
        return fail_at(err, ast->position, ERR_INVALID_PARAMETER_USAGE,
                       "Incorrect number of parameters: expected %u but found %u", wanted, given);
    return ast->kind != AST_CREATE_VIEW || !given ||
           fail_at(err, ast->position, ERR_INVALID_PARAMETER_USAGE, "A view cannot have parameters");
}

static const Ast *bind_values(Statement *statement, const Ast *execute) {
    AstList values = ast_children_from(execute, 1);
    FOR_EACH (value, values)
        TRY(check_value(statement, value));
    Binding binding = {.parameters.values = values, .statement = statement};
    const Ast *ast = parse_source(&binding, ast_child(execute, 0));
    return ast && check_binding(&binding, ast) ? ast : NULL;
}

// The statement that `ast` stands for: itself, unless it is or explains an EXECUTE.
static const Ast *resolve_execute(Statement *statement, const Ast *ast) {
    if (ast->kind == AST_EXECUTE)
        return bind_values(statement, ast);
    if (ast->kind != AST_EXPLAIN || ast_child(ast, 0)->kind != AST_EXECUTE)
        return ast;
    Ast *explain = arena_copy(statement->arena, ast, sizeof *ast);
    explain->children.items =
        arena_copy(statement->arena, ast->children.items, ast->children.count * sizeof(Ast *));
    TRY(explain->children.items[0] = bind_values(statement, ast_child(ast, 0)));
    ast_seal(explain);
    return explain;
}

static const Ast *parse_with_attached(Binding *binding, Text sql) {
    Statement *statement = binding->statement;
    FOR_EACH (parameter, statement->attachments->parameters)
        LIST_PUSH(statement->arena, &binding->parameters.values,
                  parameter_of_value(statement->arena, parameter.type, parameter.value));
    binding->parameters.count_rows = count_rows;
    const Ast *ast = parse_with_parameters(statement->arena, sql, (SourcePos){1, 1}, &binding->parameters,
                                           &statement->error);
    return ast && check_binding(binding, ast) ? resolve_execute(statement, ast) : NULL;
}

// Text that is only to be described is the source of a DESCRIBE OUTPUT without a name.
const Ast *parse_submitted(Statement *statement, Text sql) {
    if (statement->attachments->purpose == PURPOSE_RUN)
        return parse_with_attached(&(Binding){.statement = statement}, sql);
    return arena_copy(statement->arena, &(Ast){.kind = AST_DESCRIBE_OUTPUT, .source = sql}, sizeof(Ast));
}

static const Type *parameter_type(const Description *description, uint32_t number) {
    const Type *type = map_get(&description->parameter_types, number);
    return type ? type : &type_unknown;
}

static bool describe_submitted(Statement *statement, Text sql) {
    Description description = description_new(statement->arena);
    Binding binding = {.statement = statement, .description = &description};
    const Ast *ast = parse_with_attached(&binding, sql);
    const Statement *subject = ast ? statement_rehearse(statement, ast, &description) : NULL;
    TRY(subject);
    if (statement->attachments->purpose == PURPOSE_DESCRIBE_OUTPUT)
        statement->columns = subject->columns;
    else
        for (uint32_t i = 0; i < binding.parameters.count; i++)
            LIST_PUSH(statement->arena, &statement->columns,
                      (ResultColumn){"", parameter_type(&description, i)});
    return true;
}

bool refuse_nested_execute(Statement *statement, const Ast *execute) {
    return fail_at(&statement->error, execute->position, ERR_NOT_SUPPORTED,
                   "A statement that is executed cannot execute another");
}

// The prepared statement, analysed without values. Its `columns` are empty if it gives no result.
static Statement *rehearse(Statement *statement, const Ast *describe, Description *description,
                           uint32_t *count) {
    Binding binding = {.statement = statement, .description = description};
    const Ast *ast = parse_source(&binding, ast_child(describe, 0));
    TRY(ast);
    *count = binding.parameters.count;
    return statement_rehearse(statement, ast, description);
}

// Trino makes these results of VALUES, so text is as long as its longest value, and a number is an integer.
static void narrow_columns(RowSet *rows) {
    if (row_set_count(rows) == 0)
        return;
    ColumnDef *columns = arena_copy(rows->arena, rows->columns, rows->column_count * sizeof *columns);
    for (uint32_t i = 0; i < rows->column_count; i++) {
        size_t longest = 0;
        for (uint32_t at = i; columns[i].type == &type_varchar && at < rows->cells.count;
             at += rows->column_count)
            longest = MAX(longest, utf8_length(rows->cells.items[at].text));
        columns[i].type = columns[i].type == &type_varchar
                              ? type_sized(rows->arena, TYPE_VARCHAR, (int32_t)longest)
                          : columns[i].type == &type_bigint ? &type_integer
                                                            : columns[i].type;
    }
    rows->columns = columns;
}

bool describe_input(Statement *statement, const Ast *describe) {
    static const ColumnDef columns[] = {BIGINT_COLUMN("Position"), VARCHAR_COLUMN("Type")};
    Description description = description_new(statement->arena);
    uint32_t count;
    TRY(rehearse(statement, describe, &description, &count));
    RowSet *rows = &statement->rows;
    *rows = ROW_SET(statement->arena, columns);
    for (uint32_t i = 0; i < count; i++) {
        row_set_add_integer(rows, i);
        row_set_add_string(rows, parameter_type(&description, i)->name);
    }
    narrow_columns(rows);
    return true;
}

// The bytes that Trino gives a value; zero if that varies.
static int32_t fixed_size(const Type *type) {
    switch (type->kind) {
    case TYPE_UNKNOWN:
    case TYPE_BOOLEAN:
    case TYPE_TINYINT: return 1;
    case TYPE_SMALLINT: return 2;
    case TYPE_INTEGER:
    case TYPE_REAL:
    case TYPE_DATE:
    case TYPE_INTERVAL_YEAR: return 4;
    case TYPE_DECIMAL: return type->precision > 18 ? 16 : 8;
    case TYPE_UUID:
    case TYPE_IPADDRESS: return 16;
    case TYPE_TIME_TZ: return type->precision > 9 ? 12 : 8;
    case TYPE_TIMESTAMP: return type->precision > 6 ? 12 : 8;
    case TYPE_TIMESTAMP_TZ: return type->precision > 3 ? 12 : 8;
    default: return type->layout == LAYOUT_STR ? 0 : 8;
    }
}

// The addresses of the aliases' text in the statement's own SELECT. A column's name is that very text.
static Map find_aliases(Arena *arena, const Ast *ast) {
    Map aliases = {.arena = arena};
    while (ast->kind == AST_QUERY || (ast->kind >= AST_UNION && ast->kind <= AST_EXCEPT))
        ast = ast_child(ast, ast->kind == AST_QUERY ? AST_QUERY_BODY : 0);
    FOR_EACH (item, ast_children_from(ast->kind == AST_SELECT ? ast_child(ast, AST_SELECT_ITEMS) : NULL, 0))
        if (item->kind == AST_SELECT_ITEM && ast_child(item, 1))
            map_put(&aliases, (uintptr_t)ast_child(item, 1)->text, item);
    return aliases;
}

bool describe_output(Statement *statement, const Ast *describe) {
    static const ColumnDef columns[] = {VARCHAR_COLUMN("Column Name"), VARCHAR_COLUMN("Catalog"),
                                        VARCHAR_COLUMN("Schema"),      VARCHAR_COLUMN("Table"),
                                        VARCHAR_COLUMN("Type"),        BIGINT_COLUMN("Type Size"),
                                        BOOLEAN_COLUMN("Aliased")};
    if (!describe->children.count)
        return describe_submitted(statement, describe->source);
    Description description = description_new(statement->arena);
    Statement *subject = rehearse(statement, describe, &description, &(uint32_t){0});
    TRY(subject);
    if (subject->streams)
        describe_outputs(&subject->planner, subject->plan);
    Map aliases = find_aliases(statement->arena, subject->ast);
    RowSet *rows = &statement->rows;
    *rows = ROW_SET(statement->arena, columns);
    FOR_EACH (column, subject->columns) {
        const Table *source = subject->streams ? map_get(&description.sources,
                                                         subject->plan->outputs.items[column_at]->column.id)
                                               : NULL;
        row_set_add_string(rows, column.name);
        row_set_add_table_name(rows, source ? source->name : (TableName){"", "", ""});
        row_set_add_string(rows, column.type->name);
        row_set_add_integer(rows, fixed_size(column.type));
        row_set_add_integer(rows, map_get(&aliases, (uintptr_t)column.name) != NULL);
    }
    narrow_columns(rows);
    return true;
}
