// The parser: the shapes of trees, positions, errors, limits, and scripts.
#include "sql/parser.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static Arena *arena;

static const Ast *parse(const char *sql) {
    Error err;
    const Ast *ast = parse_statement(arena, text_of(sql), &err);
    if (!ast)
        fail_msg("%.200s: %s", sql, err.message);
    return ast;
}

// It starts in column 8.
static const Ast *expression(const char *sql) {
    return ast_child(ast_child(parse(string_format(arena, "VALUES %s", sql)), AST_QUERY_BODY), 0);
}

// Writes `label(child child)`, with `_` for an absent child unless it is among the last.
static void dump(TextBuffer *out, const Ast *ast) {
    static const char *const labels[AST_PRINCIPAL + 1] = {
        [AST_LIST] = "",
        [AST_AND] = "and",
        [AST_OR] = "or",
        [AST_NOT] = "not",
        [AST_SIGN] = "sign",
        [AST_IS_NULL] = "null?",
        [AST_BETWEEN] = "between",
        [AST_IN_LIST] = "in",
        [AST_IN_QUERY] = "in-query",
        [AST_LIKE] = "like",
        [AST_SUBQUERY] = "subquery",
        [AST_WHEN] = "when",
        [AST_QUERY] = "query",
        [AST_SELECT] = "select",
        [AST_STAR] = "*",
        [AST_VALUES] = "values",
        [AST_ROW] = "row",
        [AST_UNION] = "union",
        [AST_INTERSECT] = "intersect",
        [AST_EXCEPT] = "except",
        [AST_ALIASED] = "as",
        [AST_LATERAL] = "lateral",
        [AST_JOIN] = "join",
    };
    if (!ast) {
        buffer_puts(out, "_");
        return;
    }
    if (ast->kind == AST_NAME || ast->kind == AST_IDENTIFIER) {
        buffer_puts(out, ast->name ? ast->name : ast_dotted_name(arena, ast));
        return;
    }
    if (ast->kind == AST_INTEGER || ast->kind == AST_LIMIT) {
        buffer_printf(out, "%" PRId64, ast->value);
        return;
    }
    const char *label = ast->name ? ast->name : labels[ast->kind];
    buffer_puts(out, label ? label : "");
    if (ast->text)
        buffer_printf(out, "'%s'", ast->text);
    uint32_t count = ast->children.count;
    while (count && !ast_child(ast, count - 1))
        count--;
    bool bracketed = count > 1 || (label && (count || ast->kind == AST_LIST));
    buffer_puts(out, bracketed ? "(" : "");
    for (uint32_t i = 0; i < count; i++) {
        buffer_puts(out, i ? " " : "");
        dump(out, ast_child(ast, i));
    }
    buffer_puts(out, bracketed ? ")" : "");
}

static void check_shapes(const Ast *(*read)(const char *), const char *const (*cases)[2], size_t count) {
    for (size_t i = 0; i < count; i++) {
        TextBuffer shape = {.arena = arena};
        dump(&shape, read(cases[i][0]));
        assert_string_equal(buffer_string(&shape), cases[i][1]);
    }
}

static void check_error(const char *sql, const char *start) {
    Error err;
    if (parse_statement(arena, text_of(sql), &err))
        fail_msg("%.200s parsed", sql);
    const char *found = string_format(arena, "%s %u:%u %s", error_name(err.code), err.position.line,
                                      err.position.column, err.message);
    if (!strstr(found, start))
        fail_msg("%.200s: %s", sql, found);
}

static void test_expressions(UNUSED void **state) {
    static const char *const cases[][2] = {
        {"a OR b AND NOT c = 1 OR d", "or(a and(b not(=(c 1))) d)"},
        {"a - b - c * -d % 2", "-(-(a b) %(*(c sign(d)) 2))"},
        {"a || b + 1 != c", "<>(concat(_ _ _ a +(b 1)) c)"},
        {"1 - -2 -3", "-(-(1 -2) 3)"},
        {"a NOT BETWEEN 1 AND 2 AND b IS NOT NULL", "and(not(between(a 1 2)) not(null?(b)))"},
        {"a IS NOT DISTINCT FROM b", "not(IS DISTINCT FROM(a b))"},
        {"a LIKE 'x' ESCAPE '!'", "like(a 'x' '!')"},
        {"a IN (1, 2)", "in(a 1 2)"},
        {"a IN (VALUES 1)", "in-query(a query(_ values(1)))"},
        {"a IN ((VALUES 1))", "in(a subquery(query(_ values(1))))"},
        {"((VALUES 1) + 2)", "+(subquery(query(_ values(1))) 2)"},
        {"((VALUES 1) LIMIT 2)", "subquery(query(_ query(_ values(1)) _ _ 2))"},
        {"a < ALL (VALUES 1)", "<(a query(_ values(1)))"},
        {"a = any(1)", "=(a any(_ _ _ 1))"},
        {"CASE a WHEN 1 THEN 2 ELSE 3 END", "case(a 3 when(1 2))"},
        {"IF(a, 1)", "if(a 1)"},
        {"sum(ALL a ORDER BY b) FILTER (WHERE c)", "sum(c (b) _ a)"},
        {"POSITION('a' IN b)", "strpos(_ _ _ b 'a')"},
        {"SUBSTRING(a FROM 1 FOR 2)", "substr(_ _ _ a 1 2)"},
        {"substring(a, 1)", "substring(_ _ _ a 1)"},
        {"TRIM(LEADING 'x' FROM a)", "ltrim(_ _ _ a 'x')"},
        {"TRIM(both)", "trim(_ _ _ both)"},
        {"NORMALIZE(a, nfkd)", "normalize(_ _ _ a 'NFKD')"},
        {"EXTRACT(DOW FROM a)", "day_of_week(_ _ _ a)"},
        {"-a AT TIME ZONE 'UTC'", "sign(at_timezone(_ _ _ a 'UTC'))"},
        {"CAST(a AS TIMESTAMP(3) WITH TIME ZONE)", "cast(a timestamp with time zone(3))"},
        {"TRY_CAST(a AS INTERVAL DAY TO SECOND)", "try_cast(a interval day to second)"},
    };
    check_shapes(expression, cases, COUNT_OF(cases));
}

static void test_literals(UNUSED void **state) {
    static const char *const cases[][2] = {
        {"(1_000, 0xF_f, -0b11, 0o17, 007)", "row(1000 255 -3 15 7)"},
        {"-9223372036854775808", "-9223372036854775808"},
        {"(1., .5, - 1_0.2_5, 1e3, 1.E-2)", "row('1.' '.5' '-10.25' '1e3' '1.E-2')"},
        {"('it''s', X'41 62', U&'\\00e9\\+01F600\\\\', u&'#0041' UESCAPE '#')",
         "row('it's' 'Ab' 'é😀\\' 'A')"},
        {"(Date '2020', DOUBLE PRECISION '1')", "row(date'2020' double'1')"},
        {"INTERVAL '1-2' YEAR TO MONTH", "year to month'1-2'"},
        {"interval - '1'", "-(interval '1')"},
        {"\"É\"\"x\".Ab /* c */ -- d", "é\"x.ab"},
    };
    check_shapes(expression, cases, COUNT_OF(cases));
    assert_int_equal(expression("1e3")->kind, AST_DOUBLE);
    assert_int_equal(expression("U&'a\\0000b'")->text_size, 3);
    assert_int_equal(expression("INTERVAL -'1' DAY")->flags, AST_NEGATIVE);
    assert_int_equal(expression("CURRENT_TIMESTAMP(6)")->value, 6);
    assert_string_equal(ast_child(expression("\"Ab\""), 0)->text, "Ab");
}

static const Ast *body(const char *sql) { return ast_child(parse(sql), AST_QUERY_BODY); }

static void test_queries(UNUSED void **state) {
    static const char *const bodies[][2] = {
        {"SELECT *, t.* AS (x), a b FROM t WHERE c GROUP BY (a, b), (), c HAVING d",
         "select((* *(t (x)) (a b)) t c (a b c) d)"},
        {"SELECT all, a limit FROM t offset GROUP BY ()", "select((all (a limit)) as(t offset) _ ())"},
        {"SELECT 1 FROM a, b JOIN c JOIN d ON x USING (y)", "select((1) join(a join(b join(c d x) _ (y))))"},
        {"SELECT 1 FROM ((TABLE t) u (x) CROSS JOIN LATERAL (TABLE v))",
         "select((1) join(as(query(_ t) u (x)) lateral(query(_ v))))"},
        {"SELECT 1 FROM 'logs/*.parquet' f", "select((1) as('logs/*.parquet' f))"},
        {"TABLE a UNION TABLE b UNION DISTINCT TABLE c UNION ALL TABLE d", "union(union(a b c) d)"},
        {"TABLE a EXCEPT TABLE b INTERSECT TABLE c EXCEPT TABLE d", "except(a intersect(b c) d)"},
    };
    check_shapes(body, bodies, COUNT_OF(bodies));
    const Ast *query = parse("TABLE t ORDER BY a DESC NULLS FIRST OFFSET 2 ROWS FETCH NEXT ROW WITH TIES");
    assert_int_equal(ast_child(ast_child(query, AST_QUERY_ORDER), 0)->flags,
                     AST_DESCENDING | AST_NULLS_FIRST);
    assert_int_equal(ast_child(query, AST_QUERY_OFFSET)->value, 2);
    assert_int_equal(ast_child(query, AST_QUERY_LIMIT)->value, 1);
    assert_int_equal(ast_child(query, AST_QUERY_LIMIT)->flags, AST_FETCH | AST_WITH_TIES);
}

static void test_statements(UNUSED void **state) {
    static const char *const cases[][2] = {
        {"WITH w (a) AS (VALUES 1) TABLE w LIMIT ALL;", "query(((w (a) query(_ values(1)))) w)"},
        {"EXPLAIN (FORMAT JSON, TYPE IO) USE a.b", "(a.b format'json' type'io')"},
        {"EXPLAIN (TABLE t)", "query(_ query(_ t))"},
        {"SHOW TABLES IN a.b LIKE 'x' ESCAPE '!'", "(a.b 'x' '!')"},
        {"SET SESSION a.b = 1", "(a.b 1)"},
        {"CREATE TABLE t (a decimal(3, 1) NOT NULL COMMENT 'c') WITH (p = 1, q = DEFAULT)",
         "(t ((a decimal(3 1) 'c')) _ ((p 1) q))"},
        {"CREATE TABLE t (a) AS TABLE u", "(t (a) _ _ query(_ u))"},
        {"INSERT INTO t (a) (TABLE u)", "(t (a) query(_ query(_ u)))"},
        {"INSERT INTO t ((TABLE u))", "(t _ query(_ query(_ query(_ u))))"},
    };
    check_shapes(parse, cases, COUNT_OF(cases));
    assert_int_equal(parse("DESC t")->kind, AST_SHOW_COLUMNS);
    assert_int_equal(parse("EXPLAIN ANALYZE VERBOSE TABLE t")->flags, AST_ANALYZE | AST_VERBOSE);
    assert_int_equal(parse("DROP SCHEMA IF EXISTS s CASCADE")->flags, AST_IF_EXISTS | AST_CASCADE);
    assert_int_equal(
        parse("CREATE TABLE IF NOT EXISTS t AS (WITH u AS (TABLE v) TABLE u) WITH NO DATA")->flags,
        AST_IF_NOT_EXISTS | AST_NO_DATA);
}

static void test_positions_and_equality(UNUSED void **state) {
    const Ast *sum = expression("('é') + b");
    assert_int_equal(sum->position.column, 14);
    assert_true(text_equal(sum->source, text_of("('é') + b")));
    assert_int_equal(expression("a NOT IN (1)")->position.column, 10);
    assert_int_equal(expression("(a) AND b")->position.column, 8);
    assert_int_equal(expression("a\r\n  || b")->position.line, 2);
    assert_true(ast_equal(expression("F(\"A\") + (1)"), expression("f(a)+1")));
    assert_true(ast_hash(expression("F(\"A\")")) == ast_hash(expression("f(a)")));
    assert_false(ast_equal(expression("'a'"), expression("'A'")));
    assert_false(ast_equal(expression("count(a)"), expression("count(DISTINCT a)")));
}

static void test_errors(UNUSED void **state) {
    static const char *const cases[][2] = {
        {"SELECT\n , b", "SYNTAX_ERROR 2:2 mismatched input ','. Expecting: '*', 'DISTINCT', <expression>"},
        {"SELECT 1 ORDER a", "SYNTAX_ERROR 1:16 mismatched input 'a'. Expecting: 'BY'"},
        {"SELECT 1 FROM a JOIN b c", "SYNTAX_ERROR 1:25 mismatched input '<EOF>'"},
        {"SELECT a = b = c", "SYNTAX_ERROR 1:14"},
        {"SELECT 1; SELECT 2", "SYNTAX_ERROR 1:11"},
        {"", "SYNTAX_ERROR 1:1 mismatched input '<EOF>'"},
        {"SELECT 'a", "SYNTAX_ERROR 1:8 this quote is never closed"},
        {"SELECT 1 /*/", "SYNTAX_ERROR 1:10 this comment is never closed"},
        {"SELECT '\xFF'", "SYNTAX_ERROR 1:8 the quoted text is not valid UTF-8"},
        {"SELECT 1st", "SYNTAX_ERROR 1:8 identifiers must not start with a digit"},
        {"SELECT `a`", "SYNTAX_ERROR 1:8 backquoted"},
        {"SELECT \"\"", "SYNTAX_ERROR 1:8 Zero-length"},
        {"SELECT 9223372036854775808", "SYNTAX_ERROR 1:8 Invalid numeric literal"},
        {"SELECT X'ABC'", "SYNTAX_ERROR 1:8 Binary literal must contain an even"},
        {"SELECT U&'\\D800'", "SYNTAX_ERROR 1:8 Invalid escaped character: D800"},
        {"SELECT U&'\\'", "SYNTAX_ERROR 1:8 Incomplete escape"},
        {"SELECT coalesce(1)", "SYNTAX_ERROR 1:8 The 'coalesce' function must have at least two"},
        {"DROP FUNCTION f()", "NOT_SUPPORTED 1:1 Stretto does not support functions written in SQL"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_error(cases[i][0], cases[i][1]);
}

// `parts` are a start, an opening that repeats, a middle, and a closing that repeats.
static const char *repeat(const char *const parts[4], uint32_t count) {
    TextBuffer sql = {.arena = arena};
    for (uint32_t part = 0; part < 4; part++)
        for (uint32_t i = 0; i < (part % 2 ? count : 1); i++)
            buffer_puts(&sql, parts[part]);
    return buffer_string(&sql);
}

static void test_long_chains_stay_flat(UNUSED void **state) {
    static const char *const chains[][4] = {
        {"SELECT ", "a = 1 OR ", "b", ""},
        {"SELECT a IN (", "1, ", "2)", ""},
        {"VALUES ", "(1, 2), ", "(3, 4)", ""},
        {"", "TABLE t UNION ALL ", "TABLE t", ""},
    };
    for (size_t i = 0; i < COUNT_OF(chains); i++) {
        assert_true(parse(repeat(chains[i], 100000))->depth < 10);
        arena_reset(arena);
    }
}

static void test_depth_is_limited(UNUSED void **state) {
    static const char *const nestings[][4] = {
        {"SELECT ", "(", "1", ")"},
        {"SELECT ", "NOT ", "a", ""},
        {"SELECT ", "- ", "a", ""},
        {"SELECT ", "1 + ", "1", ""},
        {"SELECT ", "f(", "1", ")"},
        {"SELECT ", "trim(", "a", ")"},
        {"SELECT ", "CASE WHEN a THEN ", "1", " END"},
        {"", "(", "TABLE t", ")"},
        {"SELECT 1 FROM ", "(", "t", ")"},
        {"SELECT 1 FROM t", "", "", ", t"},
        {"SELECT 1 FROM ", "t JOIN ", "t", " ON a"},
        {"", "EXPLAIN ", "TABLE t", ""},
        {"", "TABLE t UNION TABLE t EXCEPT ", "TABLE t", ""},
        {"", "WITH w AS (", "TABLE t", ") TABLE w"},
        {"SELECT ", "(SELECT ", "1", ")"},
    };
    for (size_t i = 0; i < COUNT_OF(nestings); i++) {
        assert_true(parse(repeat(nestings[i], 300))->depth <= AST_MAX_DEPTH);
        check_error(repeat(nestings[i], 5 * AST_MAX_DEPTH), "statement is too large");
        arena_reset(arena);
    }
}

static void test_scripts(UNUSED void **state) {
    Script script =
        split_script(arena, text_of("\xEF\xBB\xBFSELECT ';' /* ; */ ; ; -- ;\n  USE \"a;\"; SELECT 'x;"));
    assert_int_equal(script.count, 3);
    assert_true(text_equal(script.items[0].sql, text_of("SELECT ';'")));
    assert_true(text_equal(script.items[1].sql, text_of("USE \"a;\"")));
    assert_true(script.items[1].terminated && !script.items[2].terminated);
    SourcePos at = script_position(&script.items[1], (SourcePos){1, 5});
    assert_true(at.line == 2 && at.column == 7);
    assert_int_equal(split_script(arena, text_of("; -- nothing")).count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_expressions),
        cmocka_unit_test(test_literals),
        cmocka_unit_test(test_queries),
        cmocka_unit_test(test_statements),
        cmocka_unit_test(test_positions_and_equality),
        cmocka_unit_test(test_errors),
        cmocka_unit_test(test_long_chains_stay_flat),
        cmocka_unit_test(test_depth_is_limited),
        cmocka_unit_test(test_scripts),
    };
    arena = arena_create(NULL);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_destroy(arena);
    return failures;
}
