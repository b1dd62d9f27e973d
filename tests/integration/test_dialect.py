"""SQL that Trino refuses and Stretto answers, and the few answers that differ on purpose."""

import pytest

TINY = {"X-Trino-User": "test", "X-Trino-Catalog": "tpch", "X-Trino-Schema": "tiny"}
T = "(VALUES (1, 'a', 10), (1, 'B', 20), (2, 'b', 40)) t (k, s, v)"
COUNTING = "WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t {}) "


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        (f"SELECT v FROM {T} QUALIFY rank() OVER (PARTITION BY k ORDER BY v DESC) = 1 ORDER BY 1", [[20], [40]]),
        (f"SELECT k, rank() OVER (ORDER BY sum(v)) r FROM {T} GROUP BY k QUALIFY r = 2", [[2, 2]]),
        (f"SELECT * EXCEPT (s) FROM {T} WHERE k = 2", [[2, 40]]),
        (f"SELECT t.* EXCLUDE (k, v) FROM {T} WHERE k = 2", [["b"]]),
        (f"SELECT k, sum(v) FROM {T} GROUP BY AUTO ORDER BY 1", [[1, 30], [2, 40]]),
        (f"SELECT sum(v), lower(s) FROM {T} GROUP BY ALL ORDER BY 1", [[10, "a"], [60, "b"]]),
        (f"SELECT lower(s) l, sum(v) total FROM {T} GROUP BY l HAVING total > 10", [["b", 60]]),
        (f"SELECT k * 0 k, count(*) FROM {T} GROUP BY k ORDER BY 2", [[0, 1], [0, 2]]),
        ("SELECT '12'::integer + 1, 1.5::varchar", [[13, "1.5"]]),
        (f"SELECT count_if(s ILIKE 'b%'), count_if(s NOT ILIKE 'B') FROM {T}", [[2, 1]]),
        (f"FROM {T} WHERE k = 2", [[2, "b", 40]]),
        (f"SELECT k, v, FROM {T} WHERE k = 2", [[2, 40]]),
        ("WITH r AS (SELECT random() x FROM nation) SELECT count(*) FROM (TABLE r EXCEPT TABLE r)", [[0]]),
        (f"SELECT sum(v) FILTER (WHERE v > 10) OVER (ORDER BY v) FROM {T} ORDER BY v", [[None], [20], [60]]),
        ("SELECT a FROM (VALUES ARRAY[1, NULL], ARRAY[1, 2], ARRAY[0]) t (a) ORDER BY a", [[[0]], [[1, 2]], [[1, None]]]),
        ("SELECT a FROM (VALUES ROW(ROW(1, NULL)), ROW(ROW(1, 2))) t (a) ORDER BY a", [[[1, 2]], [[1, None]]]),
        ("SELECT transform(ARRAY[1], x -> x + regionkey) FROM region GROUP BY transform(ARRAY[1], y -> y + regionkey) LIMIT 0", []),
        ("SELECT sum(x * n) FROM UNNEST((SELECT array_agg(regionkey ORDER BY name) FROM region)) WITH ORDINALITY u (x, n)", [[40]]),
        ("SELECT x FROM (VALUES (0, ARRAY[]), (2, ARRAY[5])) t (k, a), UNNEST(a) u (x) WHERE x > 0 AND 4 / k = 2", [[5]]),
        ("SELECT k, x FROM (VALUES (1, ARRAY[1, 2]), (3, ARRAY[1])) t (k, a) LEFT JOIN UNNEST(a) u (x) ON x > k ORDER BY k", [[1, 2], [3, None]]),
        (COUNTING.format("WHERE n < 20000") + "SELECT count(*), max(n) FROM t", [[20000, 20000]]),
        (COUNTING.format("") + "SELECT max(n) FROM (SELECT n FROM t LIMIT 5)", [[5]]),
        (COUNTING.format("WHERE n IN (SELECT regionkey FROM region)") + "SELECT count(*) FROM t a JOIN t b USING (n)", [[5]]),
        ("WITH RECURSIVE t (n) AS (SELECT 0 UNION SELECT (n + 3) % 50 FROM t) SELECT count(*) FROM t", [[50]]),
        (f"SELECT ({COUNTING.format('WHERE n < v')} SELECT sum(n) FROM t) FROM (VALUES 3, 4) o (v) ORDER BY 1", [[6], [10]]),
        # Trino counts the pairs of 0.0 and -0.0 in one direction only.
        ("WITH t (x) AS (VALUES 0e0, -0e0, nan()) SELECT count(*), count(b.x) FROM t a LEFT JOIN t b ON b.x BETWEEN a.x AND a.x", [[5, 4]]),
    ],
)
def test_answers(server, sql, rows):
    result = server.run(sql, TINY)
    assert (result.error, result.rows) == (None, rows)


def test_the_aliases_of_a_row_keep_their_case(command):
    assert command.output("--format", "csv", "SELECT ROW(1, 2).* AS (a, B)").split() == ["a,B", "1,2"]


@pytest.mark.parametrize(
    ("sql", "name", "nearest"),
    [
        ("SELECT nationky FROM nation", "COLUMN_NOT_FOUND", "nationkey"),
        ("SELECT 1 FROM natoin", "TABLE_NOT_FOUND", "nation"),
        ("SELECT lenght('a')", "FUNCTION_NOT_FOUND", "length"),
    ],
)
def test_an_unknown_name_is_told_the_nearest(server, sql, name, nearest):
    error = server.run(sql, TINY).error
    assert error["errorName"] == name and f"'{nearest}'" in error["message"]


def test_recursion_stops_at_its_limit(server):
    error = server.run(COUNTING.format("") + "SELECT count(*) FROM t", session="max_recursion_depth=100").error
    assert "Recursion depth limit exceeded (100)" in error["message"]


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        (f"SELECT count(*) FROM orders WHERE orderkey IN ({', '.join(map(str, range(0, 200000, 2)))})", [[7500]]),
        (f"SELECT sum(a) FROM (VALUES {', '.join(f'({i}, NULL)' for i in range(10000))}) t (a, b)", [[49995000]]),
        (f"SELECT sum(a) FROM ({' UNION ALL '.join(f'SELECT {i} + regionkey a FROM region' for i in range(1000))})", [[2507500]]),
        (f"SELECT {', '.join(f'regionkey + {i}' for i in range(2000))} FROM region WHERE regionkey = 1", [list(range(1, 2001))]),
        ("SELECT count(*) FROM region r0" + "".join(f" JOIN region r{i + 1} ON r{i}.regionkey = r{i + 1}.regionkey" for i in range(49)), [[5]]),
    ],
    ids=["in", "values", "union", "columns", "joins"],
)
def test_generated_statements(server, sql, rows):
    assert server.run(sql, TINY).rows == rows


def test_the_column_of_show_catalogs_has_no_length(server):
    result = server.run("SHOW CATALOGS LIKE 'tpch'")
    assert result.rows == [["tpch"]] and result.pages[-1]["columns"][0]["type"] == "varchar"
