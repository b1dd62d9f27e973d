"""Correlated subqueries that Trino refuses, so that no recorded answer covers them."""


def test_a_subquery_tells_the_zeros_apart(server):
    sql = "SELECT (SELECT CAST(x AS varchar) FROM tpch.tiny.region LIMIT 1) FROM (VALUES 0e0, -0e0) t(x) ORDER BY 1"
    assert server.run(sql).rows == [["-0E0"], ["0E0"]]


def test_subqueries_within_a_subquery_do_not_multiply_the_plan(server):
    tests = "".join(f" AND (SELECT count(*) FROM tpch.tiny.region x WHERE x.regionkey < n.nationkey + r.regionkey + {i}) > 1" for i in range(24))
    sql = f"SELECT (SELECT count(*) FROM tpch.tiny.nation n WHERE n.regionkey = r.regionkey{tests}) FROM tpch.tiny.region r ORDER BY regionkey"
    assert server.run(sql, session="query_max_memory=256MB").rows == [[4], [5], [5], [5], [5]]
