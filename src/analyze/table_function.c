// analyze/table_function.c: functions in FROM: Trino's sequence, exclude_columns and system.query, and
// read_csv and its kin.
#include "analyze/scope.h"
#include "base/names.h"

// By name or by position. Those that are left out stay NULL.
static bool bind_arguments(Planner *planner, const Ast *call, const char *const *names, uint32_t count,
                           const Ast **out) {
    FOR_EACH (argument, call->children) {
        const Ast *name = ast_child(argument, 0);
        if (!name != !ast_child(ast_child(call, 0), 0))
            return fail_at(planner->err, call->position, ERR_INVALID_ARGUMENTS,
                           "All arguments must be passed by name or all must be passed positionally");
        uint32_t place = name ? 0 : argument_at;
        while (name && place < count && strcmp(name->name, names[place]) != 0)
            place++;
        if (place >= count || out[place])
            return fail_at(planner->err, argument->position,
                           name ? ERR_INVALID_FUNCTION_ARGUMENT : ERR_INVALID_ARGUMENTS,
                           "%s takes no such argument, or has it already", call->name);
        out[place] = ast_child(argument, 1);
    }
    return true;
}

static bool fail_argument(Planner *planner, const Ast *ast, const char *message) {
    return fail_at(planner->err, ast->position, ERR_INVALID_FUNCTION_ARGUMENT, "%s", message);
}

static bool fail_missing(Planner *planner, const Ast *call, const char *name) {
    return fail_at(planner->err, call->position, ERR_MISSING_ARGUMENT, "Missing argument: %s", name);
}

static bool is_relation(const Ast *ast) { return ast->kind == AST_TABLE || ast->kind == AST_QUERY; }

static bool check_scalars(Planner *planner, const Ast *call) {
    FOR_EACH (argument, call->children)
        if (is_relation(ast_child(argument, 1)) || ast_child(argument, 1)->kind == AST_LIST)
            return fail_argument(planner, argument, "Expected an expression, not a table or a descriptor");
    return true;
}

static bool exclude_columns(Planner *planner, const Scope *scope, const Ast *call, Relation *out) {
    static const char *const names[] = {"input", "columns"};
    const Ast *given[COUNT_OF(names)] = {0};
    TRY(bind_arguments(planner, call, names, COUNT_OF(names), given));
    if (!given[0] || !given[1])
        return fail_missing(planner, call, names[given[0] != NULL]);
    if (!is_relation(given[0]) || given[1]->kind != AST_LIST)
        return fail_argument(planner, call, "exclude_columns takes TABLE(...) and DESCRIPTOR(...)");
    TRY(analyze_body(planner, scope, given[0], out));
    FOR_EACH (identifier, given[1]->children) {
        if (!exclude_field(planner, identifier, &out->fields)) {
            planner->err->code = ERR_INVALID_FUNCTION_ARGUMENT;
            return false;
        }
    }
    FOR_EACH (field, out->fields)
        out->fields.items[field_at] =
            (Field){.name = field.name, .display = field.display, .expr = field.expr};
    return out->fields.count || fail_argument(planner, call, "All columns are excluded");
}

// The numbers from 0 to `last` in order, in `*number`. Each level unnests a few thousand for each of the one
// before.
static const Plan *count_up_to(Planner *planner, int64_t last, const Expr **number) {
    enum { LEVEL = 4096 };
    Arena *arena = planner->arena;
    int64_t stride = 1;
    while (last / stride >= LEVEL)
        stride *= LEVEL;
    const Plan *plan = plan_one_empty_row(planner);
    for (*number = expr_integer(arena, &type_bigint, 0); stride; stride /= LEVEL) {
        const Expr *left = call_operator(planner, "$subtract",
                                         EXPRS(arena, expr_integer(arena, &type_bigint, last), *number)),
                   *span = expr_integer(arena, &type_bigint, MIN((int128)stride * LEVEL - 1, last)), *numbers;
        TRY(left && (span = call_operator(planner, "least", EXPRS(arena, left, span))) &&
            (span = call_operator(planner, "$add", EXPRS(arena, *number, span))));
        TRY(numbers = call_operator(planner, "sequence",
                                    EXPRS(arena, *number, span, expr_integer(arena, &type_bigint, stride))));
        *number = plan_column(planner, "number", &type_bigint);
        plan = plan_make(planner, (Plan){.kind = PLAN_UNNEST,
                                         .inputs = plan_list(planner, plan, NULL),
                                         .exprs = EXPRS(arena, numbers),
                                         .added = EXPRS(arena, *number)});
    }
    return plan;
}

static bool sequence(Planner *planner, const Ast *call, Relation *out) {
    enum { START, STOP, STEP };
    static const char *const names[] = {"start", "stop", "step"};
    Arena *arena = planner->arena;
    const Ast *given[COUNT_OF(names)] = {0};
    int128 values[] = {0, 0, 1};
    TRY(check_scalars(planner, call) && bind_arguments(planner, call, names, COUNT_OF(names), given) &&
        (given[STOP] || fail_missing(planner, call, "stop")));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const Type *type = &type_bigint;
        Value value = {.integer = values[i]};
        TRY(!given[i] || evaluate_constant(planner, given[i], &type, &value));
        if (!type_coerces_to(type, &type_bigint))
            return fail_at(planner->err, given[i]->position, ERR_TYPE_MISMATCH,
                           "Cannot cast type %s to bigint", type->name);
        TRY(!value.is_null || fail_argument(planner, call, "Start, stop and step must not be null"));
        values[i] = value.integer;
    }
    int128 distance = values[STOP] - values[START];
    if (values[STEP] == 0 || (distance != 0 && (distance < 0) != (values[STEP] < 0)))
        return fail_argument(planner, call, "Step must lead from start to stop");
    const Expr *number;
    TRY(out->plan = count_up_to(planner, (int64_t)MIN(distance / values[STEP], INT64_MAX), &number));
    const Type *wide = distance == (int64_t)distance ? &type_bigint : type_decimal(arena, 19, 0);
    TRY((number = call_operator(planner, "$multiply",
                                EXPRS(arena, number, expr_integer(arena, wide, values[STEP])))) &&
        (number = call_operator(planner, "$add",
                                EXPRS(arena, number, expr_integer(arena, &type_bigint, values[START])))) &&
        (number = coerce(planner, number, &type_bigint)));
    ExprList columns = EXPRS(arena, number);
    *out = (Relation){.plan = plan_extend(planner, out->plan, &columns)};
    LIST_PUSH(arena, &out->fields,
              (Field){.name = "sequential_number", .display = "sequential_number", .expr = columns.items[0]});
    return true;
}

static bool read_files(Planner *planner, const Ast *call, Relation *out) {
    FilesRequest request = {.format = call->name + strlen("read_")};
    if (call->children.count == 0 || ast_child(ast_child(call, 0), 0))
        return fail_at(planner->err, call->position, ERR_MISSING_ARGUMENT,
                       "%s takes a path, or an array of paths, first", call->name);
    Option paths = {.name = "path"};
    TRY(check_scalars(planner, call) &&
        evaluate_constant(planner, ast_child(ast_child(call, 0), 1), &paths.type, &paths.value) &&
        analyze_options(planner, ast_children_from(call, 1), ERR_INVALID_FUNCTION_ARGUMENT,
                        &request.options));
    TRY(option_names((Options){&paths, 1, 0}, paths.name, planner->arena, &request.patterns,
                     ERR_INVALID_FUNCTION_ARGUMENT, planner->err) ||
        blame(planner, call));
    return request.patterns.count ? analyze_files(planner, call, &request, out)
                                  : fail_argument(planner, call, "There must be a path to read");
}

static bool pass_query(Planner *planner, const Ast *call, const char *catalog, Relation *out) {
    static const char *const names[] = {"query"};
    const Ast *given = NULL;
    const Type *type;
    Value query;
    TRY(check_scalars(planner, call) && bind_arguments(planner, call, names, 1, &given) &&
        (given || fail_missing(planner, call, names[0])) && evaluate_constant(planner, given, &type, &query));
    if (type->kind != TYPE_VARCHAR || query.is_null)
        return fail_argument(planner, given, "The query must be a string");
    Table *table = guard_open_query(planner, catalog, query.text);
    TRY(table || blame(planner, call));
    *out = scan_table(planner, table, (TableName){0});
    return true;
}

// NULL unless the name is [catalog.]system.query.
static const char *catalog_of_query(Planner *planner, const char *name) {
    static const char function[] = "system.query";
    size_t size = strlen(name), before = size - strlen(function);
    TRY(size >= strlen(function) && strcmp(name + before, function) == 0);
    return !before                   ? planner->session->environment.catalog
           : name[before - 1] == '.' ? text_to_string(planner->arena, (Text){name, before - 1})
                                     : NULL;
}

bool analyze_table_function(Planner *planner, const Scope *scope, const Ast *call, Relation *out) {
    static const char *names[] = {"sequence",  "exclude_columns", "read_csv",
                                  "read_json", "read_orc",        "read_parquet"};
    static const char builtin[] = "system.builtin.";
    const char *name =
        call->name + (strncmp(call->name, builtin, strlen(builtin)) == 0 ? strlen(builtin) : 0);
    if (strcmp(name, names[0]) == 0)
        return sequence(planner, call, out);
    if (strcmp(name, names[1]) == 0)
        return exclude_columns(planner, scope, call, out);
    for (size_t i = 2; i < COUNT_OF(names); i++)
        if (strcmp(call->name, names[i]) == 0)
            return read_files(planner, call, out);
    const char *catalog = catalog_of_query(planner, call->name);
    if (catalog)
        return pass_query(planner, call, catalog, out);
    fail_at(planner->err, call->position, ERR_FUNCTION_NOT_FOUND, "Table function '%s' not registered",
            call->name);
    return error_suggest(planner->err, name_nearest(text_of(name), (NameList){names, COUNT_OF(names), 0}));
}
