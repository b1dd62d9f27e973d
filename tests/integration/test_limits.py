"""Queries that are too large, for memory or as text, are answered or refused, and the server lives on."""

import pytest

TINY = {"X-Trino-User": "test", "X-Trino-Catalog": "tpch", "X-Trino-Schema": "tiny"}
NO_MEMORY = "EXCEEDED_LOCAL_MEMORY_LIMIT"
TOO_LARGE = "statement is too large"
HUGE = "tpch.sf100000.lineitem"


def await_release(server, query_id):
    return server.await_query(query_id, lambda info: info["queryStats"]["userMemoryReservation"] == "0B")


def test_a_query_that_cannot_fit_fails_and_gives_its_memory_back(start_server):
    server = start_server("--memory", "64MB", "--threads", 2)
    fits = "SELECT count(DISTINCT orderkey) FROM tpch.sf1.orders WHERE orderkey < 1000000"
    for sql in (
        f"SELECT orderkey FROM {HUGE} ORDER BY partkey",
        f"SELECT count(DISTINCT orderkey * 1000003) FROM {HUGE}",
        f"SELECT count(*) FROM {HUGE} a JOIN {HUGE} b ON a.partkey = b.orderkey",
        "SELECT lpad(name, 100000000, 'x') FROM nation",
        f"CREATE TABLE memory.default.huge AS SELECT random() a, random() b FROM {HUGE}",
    ):
        result = server.run(sql, TINY, "spill_enabled=false")
        assert result.error["errorName"] == NO_MEMORY, sql
        await_release(server, result.pages[0]["id"])
    assert server.run(fits, TINY, "spill_enabled=false").rows == [[249999]]


@pytest.mark.parametrize("spill", ["spill_enabled=false", "spill_enabled=true", "spill_threshold=1B"])
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT c.name, n.name, c.address FROM customer c FULL JOIN nation n ON c.custkey = n.nationkey ORDER BY 3",
        "SELECT address, count(DISTINCT phone), max(name), avg(custkey) FROM customer GROUP BY 1 ORDER BY 1 DESC LIMIT 9",
        "WITH t AS (SELECT max(name) n FROM part GROUP BY size) SELECT n FROM t WHERE n NOT IN (SELECT min(n) FROM t) ORDER BY 1",
    ],
)
def test_any_memory_limit_gives_the_answer_or_the_error(server, sql, spill):
    """The limit rises in small steps, so that one allocation after another is the first to be refused."""
    expected, limit, answers = server.run(sql, TINY).rows, 20_000, 0
    while answers < 5:
        result = server.run(sql, TINY, f"query_max_memory={limit}B,{spill}")
        if result.error:
            assert result.error["errorName"] == NO_MEMORY and limit < 100_000_000
        else:
            assert result.rows == expected and limit > 20_000
            answers += 1
        await_release(server, result.pages[0]["id"])
        limit += limit // 16


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT count(*) FROM {HUGE} WHERE partkey + suppkey < 0",
        f"SELECT orderkey FROM {HUGE} ORDER BY partkey LIMIT 5",
        f"SELECT count(*) FROM {HUGE} a, lineitem b, orders c WHERE a.partkey + b.partkey + c.custkey < 0",
        "SELECT count(*) FROM lineitem a, lineitem b, lineitem c WHERE a.partkey + b.partkey + c.partkey < 0",
    ],
)
def test_cancelling_stops_a_huge_query(start_server, sql):
    server = start_server("--threads", 1)
    page = server.post(sql, TINY).json
    server.await_query(page["id"], lambda info: info["state"] == "RUNNING")
    assert server.run("SELECT count(*) FROM nation", TINY).rows == [[25]]  # on the same, only thread
    assert server.request("DELETE", page["nextUri"]).status == 204
    assert await_release(server, page["id"])["errorCode"]["name"] == "USER_CANCELED"


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT orderkey FROM {HUGE} WHERE linenumber = 7 LIMIT 3",
        f"SELECT orderkey FROM {HUGE} UNION ALL SELECT partkey FROM {HUGE} LIMIT 3",
        f"SELECT n.name FROM {HUGE} l JOIN nation n ON l.linenumber = n.nationkey LIMIT 3",
        "SELECT a.partkey FROM lineitem a, lineitem b, lineitem c LIMIT 3",
        f"SELECT name FROM nation WHERE nationkey < 3 AND EXISTS (SELECT 1 FROM {HUGE})",
    ],
)
def test_a_limit_stops_a_huge_query(server, sql):
    assert len(server.run(sql, TINY, "query_max_run_time=100s").rows) == 3


def each(template, count, separator=", "):
    return separator.join(template.format(i=i, next=i + 1) for i in range(count))


def nest(template, count, core):
    before, after = template.split("@")
    return before * count + core + after * count


def chain(step, count):
    """WITH queries that each read the one before."""
    steps = each("t{next} AS (" + step + ")", count)
    return f"WITH t0 AS (SELECT nationkey AS x FROM nation), {steps} SELECT count(*) FROM t{count} WHERE x >= 0"


def count_where(condition):
    return f"SELECT count(*) FROM nation n0 WHERE {condition}"


@pytest.mark.parametrize(
    "template",
    ["(@)", "NOT @", "- @", "abs(@)", "@ + 1", "1 + (@)", "@ || 'a'", "CAST(@ AS int)", "CASE WHEN true THEN @ END", "(SELECT @)"]
    + ["true AND (false OR @)", "1 IN (@)", "EXISTS (SELECT @)", "@ AT TIME ZONE 'UTC'", "coalesce(1, @)"],
)
def test_a_deep_expression_is_refused(server, template):
    assert TOO_LARGE in server.run("SELECT " + nest(template, 30_000, "1")).error["message"]


@pytest.mark.parametrize(
    "template",
    ["(@)", "SELECT * FROM (@)", "WITH t AS (@) TABLE t", "VALUES 1 UNION ALL (@)", "@ EXCEPT SELECT 1", "@ CROSS JOIN nation", "@, nation", "EXPLAIN @"],
)
def test_a_deep_query_is_refused(server, template):
    error = server.run(nest(template, 30_000, "SELECT 1 FROM nation"), TINY).error
    assert TOO_LARGE in error["message"]


MANY = 100_000
# A name, a function that writes the query, and the first value of its answer.
LARGE = [
    ("and", lambda: count_where(each("nationkey <> {next}", MANY, " AND ")), 1),
    ("or", lambda: count_where(each("nationkey = {next}", MANY, " OR ")), 24),
    ("in", lambda: count_where(f"nationkey IN ({each('{next}', MANY)})"), 24),
    ("values", lambda: f"SELECT sum(x) FROM (VALUES {each('{i}', MANY)}) t(x)", sum(range(MANY))),
    ("case", lambda: f"SELECT sum(CASE nationkey * 1000 {each('WHEN {i} THEN {next}', MANY, ' ')} END) FROM nation", 300025),
    ("union all", lambda: f"SELECT sum(x) FROM ({each('SELECT {i} x', 20_000, ' UNION ALL ')})", sum(range(20_000))),
    ("select list", lambda: f"SELECT {each('sum(nationkey + {i})', 10_000)} FROM nation", 300),
    ("with", lambda: chain("SELECT x + 1 AS x FROM t{i}", 2000), 25),
    ("inner joins", lambda: "SELECT count(*) FROM nation n0 " + each("JOIN nation n{next} ON n{next}.name = n{i}.name", 200, " "), 25),
    ("outer joins", lambda: "SELECT count(*) FROM nation " + each("FULL JOIN (SELECT name FROM nation) USING (name)", 200, " "), 25),
    ("star join", lambda: f"SELECT count(*) FROM nation n0, {each('nation n{next}', 200)} WHERE {each('n{next}.name = n0.name', 200, ' AND ')}", 25),
    ("exists", lambda: count_where(each("EXISTS (SELECT 1 FROM region WHERE regionkey = n0.regionkey AND regionkey > -{next})", 200, " AND ")), 25),
    # Each step reads the one before twice, so copying would double the work.
    ("doubling union", lambda: chain("SELECT x FROM t{i} WHERE x < 5 UNION ALL SELECT x FROM t{i} WHERE x >= 5", 100), 25),
    ("doubling join", lambda: chain("SELECT a.x FROM t{i} a JOIN t{i} b ON a.x = b.x", 100), 25),
    ("doubling value", lambda: chain("SELECT x - x AS x FROM t{i}", 100), 25),
    ("doubling in", lambda: chain("SELECT x FROM t{i} WHERE x IN (SELECT x FROM t{i})", 100), 25),
    ("doubling correlation", lambda: chain("SELECT x FROM t{i} a WHERE x >= (SELECT min(x) FROM t{i} b WHERE b.x <= a.x)", 100), 25),
    ("nested in", lambda: count_where(nest("(@) IN (SELECT regionkey > 1 FROM region)", 100, "nationkey > 0")), 25),
    ("nested all", lambda: count_where(nest("(@) >= ALL (SELECT regionkey > 1 FROM region)", 100, "nationkey > 0")), 24),
]
LARGE_OR_REFUSED = [
    ("long with", lambda: chain("SELECT x + 1 AS x FROM t{i}", MANY), 25),
    ("nested nullif", lambda: count_where(nest("nullif(@, 1)", 100, "nationkey") + " > 0"), 23),
    ("nested between", lambda: count_where(nest("(@) BETWEEN false AND true", 100, "nationkey > 0")), 25),
    ("nested case", lambda: count_where(nest("CASE @ WHEN 1 THEN 2 WHEN 2 THEN 1 END", 100, "nationkey") + " > 0"), 2),
]


@pytest.mark.parametrize("case", LARGE + LARGE_OR_REFUSED, ids=lambda case: case[0])
def test_generated_sql_does_not_blow_up(start_server, case):
    _, write, expected = case
    result = start_server("--memory", "1GB", "--threads", 2).run(write(), TINY, "query_max_run_time=100s")
    if case in LARGE_OR_REFUSED and result.error:
        assert TOO_LARGE in result.error["message"]
    else:
        assert result.rows[0][0] == expected
