"""The metadata and data caches: answers from them are those from the files, and never stale."""

import os
import time

import pytest
from cluster_nodes import Cluster

SETTLING_S = 0.06  # a file that changed more recently is not cached
ROWS = """SELECT orderkey, CAST(quantity AS integer) AS small, extendedprice, extendedprice / 7 AS long_double,
    CAST(extendedprice AS decimal(30, 4)) * 100000000000000000 AS wide, shipdate, NULLIF(shipmode, 'AIR') AS mode, comment,
    linenumber = 1 AS flag, NULLIF(linenumber, 3) AS sometimes, ARRAY[linenumber, 1] AS list
FROM tpch.tiny.lineitem WHERE orderkey < 12000 ORDER BY orderkey, linenumber"""
FLAT = "orderkey, small, extendedprice, long_double, wide, shipdate, mode, comment, flag, sometimes"


def run(server, sql, session=None):
    """The rows, and the bytes that were read from files."""
    result = server.run(sql, session=session)
    return result.rows, result.pages[-1]["stats"]["physicalInputBytes"]


@pytest.mark.parametrize(("name", "options"), [("t.parquet", "WITH (row_group_size = 5000)"), ("t.csv", ""), ("t.json", "")])
def test_cached_columns_give_the_same_answers(command, start_server, tmp_path, name, options):
    columns = "*" if name.endswith("parquet") else FLAT
    command.output(f"COPY (SELECT {columns} FROM ({ROWS})) TO '{tmp_path / name}' {options}")
    time.sleep(SETTLING_S)
    server = start_server("--data", tmp_path, "--catalog", "lake", "--schema", "default")
    flat = [
        "SELECT count(*), sum(small) FROM t WHERE orderkey BETWEEN 3000 AND 7000",
        "SELECT mode, count(*), max(comment) FROM t WHERE orderkey > 2500 AND small > 48 GROUP BY 1 ORDER BY 1",
        f"SELECT checksum(ROW({FLAT})) FROM t",
        f"SELECT {FLAT} FROM t WHERE orderkey IN (1, 5120, 11999) OR comment IS NULL ORDER BY orderkey, comment",
        "SELECT count(*) FROM t WHERE orderkey < 0",
    ]
    mixed = ["SELECT checksum(list), sum(small) FROM t WHERE orderkey > 4100 AND flag"] if columns == "*" else []
    for sql in flat + mixed:
        expected, _ = run(server, sql, "data_cache_enabled=false")
        runs = [run(server, sql) for _ in range(3)]
        assert [rows for rows, _ in runs] == [expected] * 3
        assert (runs[-1][1] == 0) == (sql in flat), sql
    assert run(server, flat[2], "data_cache_enabled=false")[1] > 0


def test_one_query_does_not_fill_the_cache(command, start_server, tmp_path):
    command.output(f"COPY (SELECT orderkey FROM tpch.tiny.orders) TO '{tmp_path}/t.parquet'")
    time.sleep(SETTLING_S)
    server = start_server("--data", tmp_path, "--catalog", "lake", "--schema", "default")
    for sql in ["SELECT count(*) FROM t a JOIN t b USING (orderkey)", "SELECT sum(orderkey) FROM t"]:
        assert run(server, sql)[1] > 0, sql


@pytest.mark.parametrize("settles", [False, True])
def test_a_file_rewritten_in_place_with_its_size_and_time_is_read_anew(start_server, tmp_path, settles):
    path = tmp_path / "t.csv"
    server = start_server("--data", tmp_path, "--catalog", "lake", "--schema", "default")
    path.touch()
    for name, value in [("a", 1), ("a", 2), ("b", 3)]:
        with path.open("r+") as file:
            file.write(f"{name}\n{value}\n")
        os.utime(path, (1e9, 1e9))
        time.sleep(SETTLING_S * settles)
        assert [server.run(f"SELECT {name} FROM t").rows for _ in range(3)] == [[[value]]] * 3


def test_the_same_file_read_in_two_ways_is_cached_twice(start_server, tmp_path):
    (tmp_path / "t.csv").write_text("a\n1\n2\n")
    time.sleep(SETTLING_S)
    server = start_server("--data", tmp_path)
    for _ in range(3):
        assert server.run("SELECT * FROM read_csv('t.csv')").rows == [[1], [2]]
        assert server.run("SELECT * FROM read_csv('t.csv', header => false)").rows == [["a"], ["1"], ["2"]]


def test_cached_files_lose_their_deleted_rows(start_server, tmp_path):
    server = start_server("--data", tmp_path, "--catalog", "lake", "--schema", "default")
    assert server.run("CREATE TABLE t AS SELECT orderkey AS k FROM tpch.tiny.orders").rows
    time.sleep(SETTLING_S)
    for divisor, count in [(100000, 15000), (2, 7500), (3, 5000)]:
        assert not server.run(f"DELETE FROM t WHERE k % {divisor} = 0").error
        assert [server.run("SELECT count(k) FROM t").rows for _ in range(3)] == [[[count]]] * 3


def test_a_split_goes_to_the_worker_that_holds_it(command, tmp_path):
    def share_read_again(table):
        command.output(f"COPY (SELECT orderkey, custkey % 100 AS p FROM tpch.tiny.orders) TO '{tmp_path}/{table}' WITH (partition_by = ARRAY['p'])")
        time.sleep(SETTLING_S)
        runs = [run(coordinator, f"SELECT sum(orderkey) FROM lake.default.{table}") for _ in range(4)]
        assert all(rows == [[449872500]] for rows, _ in runs)
        return min(read for _, read in runs[2:]) / runs[0][1]

    nodes = Cluster()
    try:
        coordinator = nodes.coordinator("--no-local-worker", "--data", tmp_path)
        for _ in range(3):
            nodes.worker(coordinator.url).await_join()
        # Dealt at random, over half would be read each time. On a busy machine, idle workers take a slow one's splits.
        assert any(share_read_again(f"t{attempt}") < 0.35 for attempt in range(40))
    finally:
        nodes.close()
