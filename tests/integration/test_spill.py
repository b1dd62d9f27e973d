"""Operators give the same rows when they spill, stay within the memory, and leave no file behind."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from cluster_nodes import await_true

TINY = {"X-Trino-User": "test", "X-Trino-Catalog": "tpch", "X-Trino-Schema": "tiny"}
# Keys repeat and are sometimes null, and each side has keys that the other lacks.
SIDES = """WITH a AS (SELECT nullif(orderkey / 3, 11) k, orderkey id, clerk FROM orders WHERE orderkey % 7 > 0),
    b AS (SELECT nullif(orderkey / 2, 16) k, orderkey id, comment FROM orders WHERE orderkey % 5 > 0) """
QUERIES = {
    **{kind: f"SELECT * FROM a {kind} JOIN b ON a.k = b.k" for kind in ("INNER", "LEFT", "RIGHT", "FULL")},
    "residual": "SELECT * FROM a FULL JOIN b ON a.k = b.k AND a.id % 3 < b.id % 4",
    "string keys": "SELECT a.id, b.id FROM a JOIN b ON 'a long key ' || CAST(a.k AS varchar) = 'a long key ' || CAST(b.k AS varchar)",
    "nulls match": "SELECT a.id, b.id FROM a JOIN b ON a.k IS NOT DISTINCT FROM b.k",
    "one key": "SELECT count(*), sum(b.id) FROM (SELECT * FROM a WHERE id < 9) a LEFT JOIN b ON a.id % 2 = sign(b.id)",
    "semi": "SELECT id FROM a WHERE k IN (SELECT k FROM b)",
    "anti": "SELECT id FROM a WHERE NOT EXISTS (SELECT 1 FROM b WHERE b.k = a.k AND b.id % 2 <> a.id % 2)",
    "right semi": "SELECT id FROM a WHERE id IN (SELECT partkey FROM lineitem)",
    "right anti": "SELECT id FROM a WHERE NOT EXISTS (SELECT 1 FROM lineitem WHERE partkey = id)",
    "mark": "SELECT id, EXISTS (SELECT 1 FROM b WHERE b.k = a.k) FROM a",
    "mark in": "SELECT id, k IN (SELECT k FROM b), k NOT IN (SELECT id FROM b) FROM a",
    "single": "SELECT id, (SELECT comment FROM b WHERE b.id = a.k) FROM a",
    "aggregation": "SELECT k, count(*), avg(id), sum(CAST(id AS decimal(30, 2))), min(comment), max_by(comment, id) FROM b GROUP BY k",
    "distinct": "SELECT id % 10, count(DISTINCT comment), count(DISTINCT k) FROM b GROUP BY 1",
    "shared": "SELECT * FROM (WITH c AS (SELECT id, comment FROM b LIMIT 99999) TABLE c UNION ALL TABLE c)",
    "except": "SELECT k FROM a EXCEPT SELECT k FROM b",
    "window": "SELECT id, rank() OVER (PARTITION BY k % 500 ORDER BY comment), lag(comment) OVER (PARTITION BY k ORDER BY id) FROM b",
    "grouping sets": "SELECT k, comment, count(*), array_agg(id ORDER BY id) FILTER (WHERE id < 99) FROM b GROUP BY CUBE (k, comment)",
    "range": "SELECT a.id, count(b.id) FROM (SELECT * FROM a WHERE id < 99) a LEFT JOIN b ON a.k > b.k GROUP BY 1",
    "filtered by a spilled join": "SELECT a.id, c.id FROM a JOIN (SELECT * FROM b WHERE comment LIKE '%e%') c ON a.id = c.id",
    "one partition": "SELECT id, rank() OVER w, lag(comment, 5000) OVER w, sum(id) OVER (PARTITION BY id % 2) FROM b WINDOW w AS (PARTITION BY id > 99 ORDER BY k, id)",
    "no partition": "SELECT id, dense_rank() OVER (ORDER BY k % 1000), count(*) OVER () FROM b",
    "pattern": "SELECT * FROM b MATCH_RECOGNIZE (ORDER BY id MEASURES first(id) AS f, count(*) AS n PATTERN (up+) DEFINE up AS comment > prev(comment))",
    "top-n": "SELECT * FROM (SELECT * FROM b ORDER BY comment, id LIMIT 5000)",
    "sort": "SELECT * FROM b ORDER BY k % 100 DESC NULLS FIRST, comment, id",
}


@pytest.fixture
def start_spilling(start_server, tmp_path):
    """Starts a server; after the test, it must have no spill file, named or only open."""
    servers = []

    def start(*options):
        servers.append(start_server("--spill-dir", tmp_path, "--threads", 4, *options))
        return servers[-1]

    yield start
    await_true(lambda: not any(open_files_in(tmp_path, server) for server in servers))
    assert not list(tmp_path.iterdir())


def open_files_in(directory, server):
    count = 0
    for descriptor in Path(f"/proc/{server.process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            count += os.readlink(descriptor).startswith(str(directory))
    return count


def peak_bytes(server):
    """Zero under a sanitizer, whose own memory would count."""
    process = Path(f"/proc/{server.process.pid}")
    if "san.so" in (process / "maps").read_text():
        return 0
    return int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1]) << 10


def spilled(result):
    return result.pages[-1]["stats"]["spilledBytes"]


@pytest.mark.parametrize("name", QUERIES)
def test_spilling_keeps_the_rows(start_spilling, name):
    server, sql = start_spilling(), SIDES + QUERIES[name]
    written = "join_reordering_strategy=NONE," if name in ("LEFT", "RIGHT", "one key", "semi", "anti", "range") else ""
    arrange = list if name == "sort" else lambda rows: sorted(map(repr, rows))
    expected = server.run(sql, TINY)
    assert expected.rows and not spilled(expected)
    for threshold in ("1B", "32kB"):
        result = server.run(sql, TINY, f"{written}spill_threshold={threshold}")
        assert arrange(result.rows) == arrange(expected.rows)
        assert spilled(result) or threshold != "1B"


# Half a million distinct keys of over 100 bytes each.
LARGE = "WITH t AS (SELECT k, lpad(CAST(k AS varchar), 120, '0') s FROM (SELECT custkey * 1000 + partkey - 1001 AS k FROM customer, part WHERE custkey <= 500 AND partkey <= 1000)) "


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT count(*), sum(b.k) FROM t a JOIN t b ON a.s = b.s", [500_000, sum(range(500_000))]),
        ("SELECT count(*), sum(k) FROM (SELECT s, max(k) k FROM t GROUP BY s)", [500_000, sum(range(500_000))]),
        ("SELECT k FROM t ORDER BY s DESC OFFSET 499990 LIMIT 1", [9]),
        # One key has all the rows.
        ("SELECT count(*), max(s) > '' FROM nation LEFT JOIN t ON nationkey = sign(k + 1)", [500_024, True]),
        # No equality; one partition.
        ("SELECT count(*), max(s) > '' FROM region LEFT JOIN t ON regionkey * length(s) = 120", [500_004, True]),
        ("SELECT count(*) FROM (SELECT s, lag(s) OVER (PARTITION BY k < 0 ORDER BY k DESC) p FROM t) WHERE p > s", [499_999]),
        ("SELECT count(*) FROM (SELECT s, lead(s, 400000) OVER (ORDER BY s) p FROM t) WHERE p > s", [100_000]),
    ],
)
def test_a_query_larger_than_memory_finishes_only_by_spilling(start_spilling, sql, expected):
    server = start_spilling("--memory", "64MB")
    written = "join_reordering_strategy=NONE"
    result = server.run(LARGE + sql, TINY, written)
    assert result.rows == [expected] and spilled(result)
    assert peak_bytes(server) < 1.15 * (64 << 20)
    assert server.run(LARGE + sql, TINY, written + ",spill_enabled=false").error["errorName"] == "EXCEEDED_LOCAL_MEMORY_LIMIT"


@pytest.mark.parametrize("session", ["spill_enabled=false", "spill_threshold=1MB"])
def test_a_sort_that_others_merge_ahead_of_is_read_whole_or_left_early(start_server, session):
    server = start_server("--threads", 4)
    rows = "WITH t AS (SELECT (custkey * 2000 + partkey) * 7919 % 600000 AS k FROM customer, part WHERE custkey <= 300) "
    ranked = rows + "SELECT * FROM (SELECT k, row_number() OVER (ORDER BY k) r FROM t) "
    assert server.run(ranked + "WHERE r <> k + 1 OR r = 600000", TINY, session).rows == [[599_999, 600_000]]
    assert server.run(rows + "SELECT k FROM t ORDER BY k OFFSET 599997", TINY, session).rows == [[599_997], [599_998], [599_999]]
    assert server.run(rows + "SELECT count(*) FROM (FROM (SELECT k FROM t ORDER BY k OFFSET 1) WHERE k % 7 = 0 LIMIT 5)", TINY, session).rows == [[5]]
    assert server.run(rows + "SELECT count(*) FROM (SELECT k FROM t ORDER BY k OFFSET 1) JOIN region ON k = regionkey AND name = comment", TINY, session).rows == [[0]]


def test_queries_that_each_outgrow_memory_finish_side_by_side(start_spilling):
    server = start_spilling("--memory", "96MB")
    queries = [
        "SELECT count(*) FROM t a JOIN t b ON a.s = b.s",
        "SELECT count(DISTINCT s) FROM t",
        "SELECT max(r) FROM (SELECT row_number() OVER (ORDER BY s) r FROM t)",
    ]
    with ThreadPoolExecutor(6) as pool:
        assert [result.rows for result in pool.map(lambda sql: server.run(LARGE + sql, TINY), 2 * queries)] == 6 * [[[500_000]]]
    assert peak_bytes(server) < 1.15 * (96 << 20)


def test_spill_is_capped_for_a_query_and_for_the_node(start_spilling, tmp_path, tmp_path_factory):
    etc = tmp_path_factory.mktemp("etc")
    (etc / "config.properties").write_text("max-spill-per-node=2MB\n")
    server, forced = start_spilling("--etc", etc), "spill_threshold=1B"
    for sql in ("SELECT * FROM lineitem ORDER BY comment", "SELECT max(n) FROM (SELECT last_value(l) OVER () n FROM (SELECT repeat(comment, 3) l FROM lineitem))"):
        error = server.run(sql, TINY, forced).error
        assert (error["errorName"], error["message"]) == ("EXCEEDED_SPILL_LIMIT", "Query exceeded the node's spill limit of 2MB")
        await_true(lambda: not open_files_in(tmp_path, server))
    assert server.run(SIDES + QUERIES["sort"], TINY, forced + ",query_max_spill=128kB").error["message"] == "Query exceeded its spill limit of 0.125MB"
    assert len(server.run(SIDES + QUERIES["sort"], TINY, forced).rows) == 12000


def test_a_cancelled_query_closes_its_spill_files(start_spilling, tmp_path):
    server = start_spilling()
    page = server.post("SELECT orderkey FROM tpch.sf1000.orders ORDER BY custkey", TINY | {"X-Trino-Session": "spill_threshold=1MB"}).json
    server.await_query(page["id"], lambda _: open_files_in(tmp_path, server))
    assert server.request("DELETE", page["nextUri"]).status == 204


def test_a_lost_spill_directory_fails_only_the_query(start_server, tmp_path):
    server = start_server("--spill-dir", tmp_path / "spill")
    (tmp_path / "spill").rmdir()
    sql = SIDES + QUERIES["sort"]
    assert f"Cannot create a spill file in {tmp_path}" in server.run(sql, TINY, "spill_threshold=1B").error["message"]
    assert len(server.run(sql, TINY).rows) == 12000
