"""Joins, aggregations, windows and sorts give the same rows when they spill, and leave no file behind."""

import os
import time
from contextlib import suppress
from pathlib import Path

import pytest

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
    "sort": "SELECT * FROM b ORDER BY k % 100 DESC NULLS FIRST, comment, id",
}


@pytest.fixture
def start_spilling(start_server, tmp_path):
    """Starts a server; after the test, it must have no spill file, named or only open."""
    servers = []

    def start(*options):
        servers.append(start_server("--spill-dir", tmp_path, "--threads", 3, *options))
        return servers[-1]

    yield start
    deadline = time.monotonic() + 60
    while any(open_files_in(tmp_path, server) for server in servers):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    assert not list(tmp_path.iterdir())


def open_files_in(directory, server):
    count = 0
    for descriptor in Path(f"/proc/{server.process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            count += os.readlink(descriptor).startswith(str(directory))
    return count


def spilled(result):
    return result.pages[-1]["stats"]["spilledBytes"]


@pytest.mark.parametrize("name", QUERIES)
def test_spilling_keeps_the_rows(start_spilling, name):
    server, sql = start_spilling(), SIDES + QUERIES[name]
    written = "join_reordering_strategy=NONE," if name in ("LEFT", "RIGHT", "one key", "semi", "anti") else ""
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
    ],
)
def test_a_query_larger_than_memory_finishes_only_by_spilling(start_spilling, sql, expected):
    server = start_spilling("--memory", "64MB")
    result = server.run(LARGE + sql, TINY)
    assert result.rows == [expected] and spilled(result)
    assert server.run(LARGE + sql, TINY, "spill_enabled=false").error["errorName"] == "EXCEEDED_LOCAL_MEMORY_LIMIT"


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
