"""Correlated subqueries that Trino refuses, so that no recorded answer covers them."""

from contextlib import closing

from stretto_process import Nodes
from trino_wire import Session


def test_a_subquery_tells_the_zeros_apart(server):
    sql = "SELECT (SELECT CAST(x AS varchar) FROM tpch.tiny.region LIMIT 1) FROM (VALUES 0e0, -0e0) t(x) ORDER BY 1"
    assert server.run(sql).rows == [["-0E0"], ["0E0"]]


def test_subqueries_within_a_subquery_do_not_multiply_the_plan(server):
    tests = "".join(f" AND (SELECT count(*) FROM tpch.tiny.region x WHERE x.regionkey < n.nationkey + r.regionkey + {i}) > 1" for i in range(24))
    sql = f"SELECT (SELECT count(*) FROM tpch.tiny.nation n WHERE n.regionkey = r.regionkey{tests}) FROM tpch.tiny.region r ORDER BY regionkey"
    assert server.run(sql, session="query_max_memory=256MB").rows == [[4], [5], [5], [5], [5]]


def test_workers_keep_apart_outer_values_that_compare_as_equal():
    instants = ", ".join(f"TIMESTAMP '2020-03-01 {12 + hours}:00 +0{hours}:00'" for hours in range(4))
    inner = "SELECT max(hour(z)) OVER (PARTITION BY nationkey) + nationkey FROM tpch.tiny.nation ORDER BY 1 LIMIT 1"
    with closing(Nodes(workers=3)) as cluster:
        session = Session(cluster.url, properties={"force_exchanges": "true"})
        assert session.run(f"SELECT ({inner}) FROM (VALUES {instants}) t(z) ORDER BY 1")["rows"] == [[12], [13], [14], [15]]


def test_in_needs_no_order_of_arrays_that_hold_nulls(server):
    rows = "(VALUES (1, ARRAY[1, NULL]), (1, ARRAY[1, 2]), (2, ARRAY[3]))"
    sql = f"SELECT ARRAY[3] NOT IN (SELECT a FROM {rows} s(m, a) WHERE m = n) FROM (VALUES 1, 2) t(n) ORDER BY n"
    assert server.run(sql, session="disabled_optimizers=prune_columns").rows == [[True], [False]]
