// The functions that parse their arguments. An input is a byte that chooses the expression, then its argument
// `b` up to a zero byte, and then its argument `a`.
#include "target.h"

#include "analyze/analyze.h"
#include "expr/evaluator.h"
#include "sql/parser.h"

typedef struct Calls {
    const char *const *sql; // ends with NULL
    LIST(const Expr *) lambdas;
} Calls;

// The analyzer takes only a literal for a SQL/JSON path, so `b` takes the place of this one.
#define PATH "'lax $'"

static const Expr *with_path(Arena *arena, const Expr *expr, const Expr *path) {
    if (expr->kind == EXPR_CONSTANT && expr->type->kind == TYPE_VARCHAR && !expr->value.is_null &&
        text_equal(expr->value.text, text_of("lax $")))
        return path;
    ExprList args = exprs_copy(arena, expr->args.items, expr->args.count);
    FOR_EACH (arg, expr->args)
        args.items[arg_at] = with_path(arena, arg, path);
    return expr_with_args(arena, expr, args);
}

static const Environment environment = {.user = "fuzz"};

static void analyze_calls(Calls *calls) {
    static Arena *arena;
    arena = arena ? arena : arena_create(NULL);
    Error err;
    Planner planner = {.arena = arena, .session = &(Session){environment, .path = ""}, .err = &err};
    for (const char *const *sql = calls->sql; *sql; sql++) {
        const char *text = string_format(
            arena,
            "SELECT zip_with(CAST(NULL AS array(varchar)), CAST(NULL AS array(varchar)), (a, b) -> %s)",
            *sql);
        const Ast *query = parse_statement(arena, text_of(text), &err);
        const Ast *items = query ? ast_child(ast_child(query, AST_QUERY_BODY), AST_SELECT_ITEMS) : NULL;
        const Expr *call = items ? analyze_constant(&planner, ast_child(ast_child(items, 0), 0)) : NULL;
        if (!call)
            fprintf(stderr, "%s: %s\n", *sql, err.message);
        EXPECT(call);
        Expr lambda = *call->args.items[2];
        lambda.body = with_path(arena, lambda.body, lambda_inputs(arena, &lambda).items[1]);
        LIST_PUSH(arena, &calls->lambdas, expr_make(arena, lambda));
    }
}

static bool run_call(Arena *arena, Text input, Calls *calls) {
    if (!calls->lambdas.count)
        analyze_calls(calls);
    const Expr *lambda = calls->lambdas.items[fuzz_take_choice(&input, calls->lambdas.count)];
    size_t first = strnlen(input.data, input.size), second = MIN(first + 1, input.size);
    const Text arguments[] = {{input.data + second, input.size - second}, {input.data, first}};
    Page *page = page_new(arena, COUNT_OF(arguments), 1);
    for (uint32_t i = 0; i < page->column_count; i++)
        page->columns[i] = vector_from_values(arena, &type_varchar, &(Value){.text = arguments[i]}, 1);
    Error err = {0};
    Evaluator *evaluator =
        evaluator_create(arena, &environment, lambda_inputs(arena, lambda), EXPRS(arena, lambda->body));
    page = evaluator_run(evaluator, page, arena, &err);
    return (page && fuzz_use_vector(arena, page->columns[0], &err)) || fuzz_refused(&err);
}

static bool run_json_functions(Arena *arena, Text input) {
    static const char *const sql[] = {
        "json_parse(json_format(json_parse(a)))",
        "ROW(json_extract(a, b), json_extract_scalar(a, b), json_size(a, b))",
        "ROW(json_array_length(a), json_array_get(a, -1), json_array_contains(a, b), json_array_contains(a, "
        "1), is_json_scalar(a))",
        "json_query(a, " PATH
        " PASSING 1 AS \"n\", 'x' AS \"s\", a FORMAT JSON AS \"j\" WITH ARRAY WRAPPER ERROR ON ERROR)",
        "json_query(a, " PATH " OMIT QUOTES)",
        "json_value(a, " PATH " RETURNING decimal(9,2))",
        "json_exists(a, " PATH ")",
        "json_object(b : a FORMAT JSON RETURNING varbinary FORMAT JSON ENCODING UTF16)",
        "json_query(to_utf8(a) FORMAT JSON ENCODING UTF16, " PATH ")",
        "CAST(CAST(json_parse(a) AS array(map(bigint, decimal(20,2)))) AS json)",
        "CAST(json_parse(a) AS row(a integer, b array(json), c map(varchar, real), d boolean, e varchar(3)))",
        NULL};
    static Calls calls = {.sql = sql};
    return run_call(arena, input, &calls);
}

static bool run_text_functions(Arena *arena, Text input) {
    static const char *const sql[] = {
        "ROW(a LIKE b, a LIKE b ESCAPE '\\')",
        "ROW(regexp_extract_all(a, b), regexp_replace(a, b, a))",
        "format(b, a, 1.50, -7, 2e0, TIMESTAMP '2024-02-29 01:02:03.4 Asia/Tokyo', true)",
        "ROW(date_format(TIMESTAMP '2024-02-29 01:02:03.4', b), date_parse(a, b))",
        "ROW(format_datetime(TIMESTAMP '2024-02-29 01:02:03.4 UTC', b), parse_datetime(a, b))",
        "ROW(try_cast(a AS timestamp(12) with time zone), try_cast(a AS time(9) with time zone), try_cast(a "
        "AS date))",
        "ROW(try(from_iso8601_timestamp_nanos(a)), try(from_iso8601_date(a)), try(parse_duration(a)), "
        "try(parse_data_size(a)))",
        "ROW(try_cast(a AS decimal(38,9)), try_cast(a AS double), try_cast(a AS uuid), contains(b, "
        "try_cast(a AS ipaddress)))",
        "ROW(url_extract_host(a), url_extract_port(a), url_extract_path(a), url_extract_parameter(a, b), "
        "url_decode(a))",
        "ROW(try(from_base64(a)), try(from_base32(a)), try(from_hex(a)), upper(a), translate(a, b, a), "
        "normalize(a, NFKC))",
        "cardinality(CAST(to_utf8(a) AS HyperLogLog))",
        "hash_counts(CAST(to_utf8(a) AS SetDigest))",
        "value_at_quantile(CAST(to_utf8(a) AS tdigest), 0.5)",
        "value_at_quantile(CAST(to_utf8(a) AS qdigest(bigint)), 0.5)",
        NULL};
    static Calls calls = {.sql = sql};
    return run_call(arena, input, &calls);
}

const FuzzTarget fuzz_json_functions = {"json_functions", .run = run_json_functions},
                 fuzz_text_functions = {"text_functions", .run = run_text_functions};
