"""Queries that are too large, for memory or as text, are answered or refused, and the server lives on."""

import base64
import gzip
import re
import resource
import time
from pathlib import Path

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


def filled(length, padding="a"):
    return f"lpad('', {length}, '{padding}')"


def booleans(ten_thousands):
    return f"flatten(transform(sequence(1, {ten_thousands}), y -> repeat(y > 1, 10000)))"


PAGE = "UNNEST(sequence(1, 2048)) t(x)"
BLANKS = "repeat(CAST('' AS char(65536)), 10000)"  # 40 KB as it is held, and 655 MB with its spaces
NUMBERS = f"'[' || {filled(200_000, '1,')} || '1]'"
NESTED_LAMBDAS = "any_match(sequence(1, 9999), x -> any_match(sequence(x, 9999), y -> any_match(sequence(y, 9999), z -> x + y + z < {})))"


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT {filled(2_000_000)} LIKE '%' || {filled(200_000, 'a_')} || 'b%'",
        f"SELECT strpos({filled(8_000_000)}, {filled(4_000_000)}, -1)",
        f"SELECT trim({filled(8_000_000)}, {filled(4_000_000, 'b')} || 'a')",
        f"SELECT format({filled(400_000, '%1$h')}, {filled(2_000_000)})",
        f"SELECT regexp_replace({filled(500_000)}, 'a()', {filled(1_000_000, '$1')})",
        f"SELECT count_if(regexp_like(rpad(CAST(x AS varchar), 60, 'aaaaaaaaaaaaaaaaaaaaaab'), '(a|a)+[0-9]')) FROM {PAGE}",
        f"SELECT json_exists({NUMBERS}, 'lax $?($[*] > $[*])')",
        f"SELECT json_exists({NUMBERS}, 'lax $[*]?(exists($[*]))')",
        f"SELECT {NESTED_LAMBDAS.format(0)}",  # in the planner
        f"SELECT {NESTED_LAMBDAS.format('-regionkey')} FROM region",
        f"SET SESSION spill_enabled = {NESTED_LAMBDAS.format(0)}",
        f"CALL system.runtime.kill_query(CAST({NESTED_LAMBDAS.format(0)} AS varchar))",
    ],
    ids=lambda sql: sql[:40],
)
def test_a_runaway_call_stops(server, sql):
    """Each would take minutes or more, and hold its memory meanwhile."""
    result = server.run(sql, TINY, "query_max_run_time=50ms")
    assert result.error["errorName"] == "EXCEEDED_TIME_LIMIT"
    await_release(server, result.pages[0]["id"])


def test_planning_has_a_limit_of_its_own(server):
    error = server.run(f"SELECT {NESTED_LAMBDAS.format(0)}", TINY, "query_max_planning_time=50ms").error
    assert (error["errorName"], error["message"]) == ("EXCEEDED_TIME_LIMIT", "Query exceeded the maximum planning time limit of 50.00ms")


def test_a_query_fails_alone_when_the_system_has_less_memory_than_stretto_was_given(start_server):
    server = start_server("--memory", "100GB", "--threads", 2)
    process = Path(f"/proc/{server.process.pid}")
    if "san.so" in (process / "maps").read_text():
        pytest.skip("a sanitizer ends the process when it cannot map memory")
    small = "SELECT count(DISTINCT comment) FROM nation"
    assert server.run(small, TINY).rows == [[25]]
    mapped_bytes = int(re.search(r"VmSize:\s*(\d+)", (process / "status").read_text())[1]) << 10
    resource.prlimit(server.process.pid, resource.RLIMIT_AS, (mapped_bytes + (200 << 20), resource.RLIM_INFINITY))
    for sql in (
        f"SELECT * FROM {HUGE} ORDER BY partkey",
        f"SELECT orderkey, array_agg(comment) FROM {HUGE} GROUP BY 1",
        f"SELECT count(*) FROM {HUGE} a JOIN {HUGE} b ON a.comment = b.comment",
        f"CREATE TABLE memory.default.huge AS SELECT * FROM {HUGE}",
    ):
        result = server.run(sql, TINY)
        assert result.error["errorName"] == NO_MEMORY, sql
        await_release(server, result.pages[0]["id"])
        assert server.run(small, TINY).rows == [[25]]


def test_a_runaway_property_stops(start_server, tmp_path):
    sql = f"CREATE SCHEMA lake.s WITH (location = CAST({NESTED_LAMBDAS.format(0)} AS varchar))"
    assert start_server("--data", tmp_path).run(sql, TINY, "query_max_run_time=50ms").error["errorName"] == "EXCEEDED_TIME_LIMIT"


def test_a_runaway_call_is_cancelled(server):
    page = server.post(f"SELECT {NESTED_LAMBDAS.format('-regionkey')} FROM region", TINY).json
    server.await_query(page["id"], lambda info: info["state"] == "RUNNING")
    time.sleep(0.02)
    assert server.request("DELETE", page["nextUri"]).status == 204
    assert await_release(server, page["id"])["errorCode"]["name"] == "USER_CANCELED"


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT max(lpad('', 1000000 + x, 'a')) FROM {PAGE}",
        f"SELECT max({filled(1_000_000)} || CAST(x AS varchar)) FROM {PAGE}",
        f"SELECT max(sequence(x, x + 9999)) FROM {PAGE}",
        f"SELECT max(repeat(lpad(CAST(x AS varchar), 90, 'a'), 10000)) FROM {PAGE}",
        f"SELECT filter({booleans(100)}, x -> x)",
        f"SELECT zip({booleans(100)}, ARRAY['a'])",
        f"SELECT CAST({booleans(100)} AS array(varchar))",
        f"SELECT DISTINCT ROW({BLANKS}, x * 1e0) FROM {PAGE}",
        f"SELECT array_distinct(ARRAY[ROW({BLANKS}, 1e0)])",
        f"SELECT approx_distinct(if(x > random(), CAST(sequence(1, 1000) AS array(double)))) FROM {PAGE}",
        f"SELECT normalize({filled(250_000, 'ﷺ')}, NFKD)",
        f"SELECT regexp_like({filled(400_000)}, '^(a|b)*$')",
        f"SELECT {each('x * {i}e0', 3000)} FROM {PAGE}",
        f"SELECT ROW(x, {each('{i}e0', 3000)}) FROM {PAGE}",
    ],
    ids=lambda sql: sql[:40],
)
def test_memory_that_values_decide_is_refused_before_it_is_taken(server, sql):
    result = server.run(sql, TINY, "query_max_memory=16MB")
    assert result.error["errorName"] == NO_MEMORY
    assert result.pages[-1]["stats"]["peakMemoryBytes"] < 1.15 * (16 << 20)


def test_a_large_value_is_cut_in_a_message_and_in_a_plan(server):
    assert "...) are not allowed" in server.run(f"SELECT map(ARRAY[{BLANKS}, {BLANKS}], ARRAY[1, 2])").error["message"]
    assert len(server.run(f"EXPLAIN SELECT {BLANKS}").rows[0][0]) < 100_000


def test_a_value_too_large_to_print_is_refused(command):
    assert "memory limit" in command.error("--memory", "64MB", f"SELECT {BLANKS}")


def test_a_long_text_is_searched_as_a_short_one_is(server):
    """Past 16 KB, or many steps, a search takes another form; and a third if the pattern is long too."""
    words = "|".join(f"w{i:05}" for i in range(2500))
    sql = f"""SELECT regexp_count(s, '\\d+'), length(regexp_replace(s, '(é)(b+)', '$2')), regexp_extract(s || 'w02499', '{words}'),
        regexp_like({filled(18)} || 'b', '(a|a)+$') FROM (SELECT {filled(30_000, '12ébb ')} s)"""
    assert server.run(sql).rows == [[5000, 25_000, "w02499", False]]


@pytest.mark.parametrize(
    ("sql", "name", "message"),
    [
        (f"SELECT regexp_like({filled(40_000)} || '!1', '[a-z]*[0-9]')", "GENERIC_INSUFFICIENT_RESOURCES", "too much work"),
        (f"SELECT regexp_like('', {filled(65537)})", "INVALID_FUNCTION_ARGUMENT", "64 KB"),
        (f"SELECT normalize('a' || {filled(101, chr(0x301))})", "INVALID_FUNCTION_ARGUMENT", "100 combining marks"),
        (f"SELECT levenshtein_distance({filled(1001)}, {filled(1001)})", "INVALID_FUNCTION_ARGUMENT", "too large"),
        ("SELECT lpad('', 2000000000, 'é')", "INVALID_FUNCTION_ARGUMENT", "longer than 2147483647"),
        ("SELECT sequence(0, 10000)", "INVALID_FUNCTION_ARGUMENT", "10000"),
        (f"SELECT repeat({filled(1000)}, 1000)", "INVALID_FUNCTION_ARGUMENT", "1000000 bytes"),
        ("SELECT combinations(sequence(1, 100), 3)", "INVALID_FUNCTION_ARGUMENT", "max size"),
        (f"SELECT date_format(now(), {filled(4097)})", "INVALID_FUNCTION_ARGUMENT", ""),
        (f"SELECT CAST(NULL AS {nest('array(@)', 1001, 'int')})", "SYNTAX_ERROR", "more than 1000 levels"),
        (f"SELECT 1 FROM (VALUES 1) t(x) GROUP BY CUBE ({each('x', 12)})", "TOO_MANY_GROUPING_SETS", "2048"),
        (f"SELECT {each('count(DISTINCT x + {i})', 1001)} FROM (VALUES 1) t(x)", "SYNTAX_ERROR", TOO_LARGE),
        (f"SELECT listagg({filled(1000)}) WITHIN GROUP (ORDER BY x) FROM {PAGE}", "EXCEEDED_FUNCTION_MEMORY_LIMIT", ""),
        (f"SELECT json_query('1', 'lax ${'.a' * 1001}')", "SYNTAX_ERROR", "1000 levels"),
        ("SELECT 1 --" + "-" * (8 << 20), "QUERY_TEXT_TOO_LARGE", "8388608"),
    ],
    ids=lambda value: value[:30],
)
def test_a_limit_is_named(server, sql, name, message):
    error = server.run(sql).error
    assert (error["errorName"], message in error["message"]) == (name, True), error["message"]


def test_views_count_towards_nesting(server):
    deep = nest("(@ + 1)", 800, "x")
    assert not server.run(f"CREATE VIEW memory.default.v1 AS SELECT {deep} x FROM (VALUES 0) t(x)").error
    assert not server.run(f"CREATE VIEW memory.default.v2 AS SELECT {deep} x FROM memory.default.v1").error
    assert server.run("TABLE memory.default.v2").rows == [[1600]]
    assert TOO_LARGE in server.run(f"CREATE VIEW memory.default.v3 AS SELECT {deep} x FROM memory.default.v2").error["message"]


def zstd_frame(window_bits, blocks):
    """Each block repeats one byte 128 K times, in four bytes. The frame does not give its size."""
    block = ((1 << 17) << 3 | 2).to_bytes(3, "little") + b"a"
    return b"\x28\xb5\x2f\xfd\0" + bytes([window_bits - 10 << 3]) + block * blocks + b"\1\0\0"


@pytest.mark.parametrize(
    ("name", "content"),
    [("row.csv.gz", gzip.compress(b"a" * (1 << 20)) * 100), ("row.json.gz", gzip.compress(b'"' + b"a" * (1 << 20)) + gzip.compress(b"a" * (1 << 20)) * 99)]
    + [("row.csv.zst", zstd_frame(17, 8000)), ("window.csv.zst", zstd_frame(27, 1))],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_small_file_expands_to_counts_as_memory(command, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert "memory limit" in command.error("--memory", "48MB", f"SELECT * FROM '{tmp_path / name}'")


def test_a_prepared_statement_is_not_expanded_past_the_limit(server):
    def execute(size):
        """The frame gives its size, and has one block of spaces and one of text."""
        frame = b"\x28\xb5\x2f\xfd\xa0" + size.to_bytes(4, "little") + (92 << 3 | 2).to_bytes(3, "little") + b" \x41\0\0VALUES 7"
        packed = "%24zstd%3A" + base64.urlsafe_b64encode(frame).decode().replace("=", "%3D")
        return server.run("EXECUTE p", TINY | {"X-Trino-Prepared-Statement": f"p={packed}"})

    assert execute(100).rows == [[7]]
    assert "is damaged" in execute((8 << 20) + 1).error["message"]


def deep_orc(depth):
    """It has no rows, and one column of lists within lists."""

    def field(number, content):
        return bytes([number << 3 | 2, len(content)]) + content

    def child(number):
        return field(2, bytes([number & 0x7F | 0x80, number >> 7]))

    types = [b"\x08\x0c" + child(1) + field(3, b"c"), *(b"\x08\x0a" + child(i + 2) for i in range(depth - 1)), b"\x08\x03"]
    footer = b"".join(field(4, kind) for kind in types)
    script = bytes([8, len(footer) & 0x7F | 0x80, len(footer) >> 7]) + b"\x82\xf4\x03\x03ORC"
    return b"ORC" + footer + script + bytes([len(script)])


def test_files_have_limits_of_depth_and_width(command, tmp_path):
    for name, content in [("200.orc", deep_orc(200)), ("201.orc", deep_orc(201)), ("10000.csv", b"1," * 9999 + b"1"), ("10001.csv", b"1," * 10000 + b"1")]:
        (tmp_path / name).write_bytes(content)
    assert command.rows(f"SELECT count(c) FROM '{tmp_path}/200.orc'") == [[0]]
    assert "more than 200 deep" in command.error(f"SELECT 1 FROM '{tmp_path}/201.orc'")
    assert command.rows(f"SELECT column9999 FROM '{tmp_path}/10000.csv'") == [[1]]
    assert "more than 10000 columns" in command.error(f"SELECT 1 FROM '{tmp_path}/10001.csv'")
    assert "nested 99 deep" in command.error("--data", tmp_path, f"CREATE TABLE lake.default.t (c {nest('array(@)', 100, 'int')})")
