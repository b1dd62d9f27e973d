"""Each rule and pass, seen through EXPLAIN: it fires, holds back where it must, and never changes the rows."""

import re

import pytest

TINY = {"X-Trino-User": "test", "X-Trino-Catalog": "tpch", "X-Trino-Schema": "tiny"}
UNION = "SELECT name FROM nation UNION ALL SELECT name FROM region"
WITH_READ_TWICE = "WITH t AS ({}) SELECT count(*) FROM t a JOIN t b ON a.k = b.k"


def explain(server, sql, session=None):
    [[plan]] = server.run(f"EXPLAIN {sql}", TINY, session).rows
    return plan


def shape(plan):
    """The plan on one line, as in `Limit(Join:left(nation, region))`. Projections are left out."""
    parents = [(-1, [])]
    for indent, kind, argument in re.findall(r"^( *)(\w+)\[(?:tpch\.tiny\.)?([a-z ]*?)(?: on |\]|[^a-z ])", plan, re.M):
        while parents[-1][0] >= len(indent):
            parents.pop()
        inputs = parents[-1][1]
        if kind != "Project":
            name = {"TableScan": argument, "Join": f"Join:{argument}"}.get(kind, kind)
            inputs.append((name, []))
            inputs = inputs[-1][1]
        parents.append((len(indent), inputs))

    def text(nodes):
        return ", ".join(f"{name}({text(inputs)})" if inputs else name for name, inputs in nodes)

    return text(parents[0][1])


# An optimiser, a query, and the shape that the query has only because of it.
RESHAPES = [
    ("flatten_unions", f"SELECT * FROM ({UNION}) UNION ALL SELECT name FROM customer", "Union(nation, region, customer)"),
    ("limit_over_sort", "SELECT name FROM nation ORDER BY name OFFSET 2 LIMIT 3", "Limit(TopN(nation))"),
    ("limit_through_project", "SELECT upper(name) FROM nation ORDER BY nationkey LIMIT 3", "TopN(nation)"),
    ("propagate_empty", "SELECT n.name FROM nation n, (SELECT * FROM region LIMIT 0) r", "Values"),
    ("simplify_expressions", "SELECT name FROM nation WHERE 1 + 1 = 3", "Values"),
    ("relax_single_join", "SELECT name, (SELECT max(name) FROM region) FROM nation", "Join:inner(nation, Aggregate(region))"),
    ("limit_existence_test", "SELECT name, EXISTS (SELECT 1 FROM region) FROM nation", "Join:mark(nation, Limit(region))"),
    ("remove_redundant_distinct", "SELECT DISTINCT regionkey, count(*) FROM nation GROUP BY 1", "Aggregate(nation)"),
    ("inline_shared", WITH_READ_TWICE.format("SELECT regionkey k FROM nation"), "Aggregate(Join:inner(nation, nation))"),
    ("push_predicates", f"SELECT * FROM ({UNION}) WHERE name < 'C'", "Union(nation, region)"),
    ("push_predicates", "SELECT regionkey, count(*) FROM nation GROUP BY 1 HAVING regionkey > 2", "Aggregate(nation)"),
    ("push_predicates", "SELECT n.name FROM nation n LEFT JOIN region r ON n.regionkey = r.regionkey WHERE r.name = 'ASIA'", "Join:inner(nation, region)"),
    ("order_joins", "SELECT c.name FROM nation n JOIN customer c ON c.nationkey = n.nationkey", "Join:inner(customer, nation)"),
    (
        "order_joins",
        "SELECT c.name FROM region r, customer c, nation n WHERE c.nationkey = n.nationkey AND n.regionkey = r.regionkey AND r.name = 'ASIA'",
        "Join:inner(customer, Join:inner(nation, region))",
    ),
    (
        "aggregate_early",
        "SELECT s.nationkey, count(*), avg(linenumber), min(l.comment) FROM lineitem l JOIN supplier s USING (suppkey) GROUP BY 1",
        "Aggregate(Aggregate(Join:inner(Aggregate(lineitem), supplier)))",
    ),
    (
        "window_as_join",
        "SELECT orderkey, sum(custkey) OVER (PARTITION BY NULLIF(orderstatus, 'P')), count(*) FILTER (WHERE custkey < 9) OVER (PARTITION BY "
        "NULLIF(orderstatus, 'P')) FROM orders",
        "Join:inner(orders, Aggregate(orders))",
    ),
    (
        "share_repeats",
        "SELECT count(*) FROM (SELECT max(regionkey) k FROM nation) a JOIN (SELECT max(regionkey) k FROM nation) b ON a.k = b.k",
        "Aggregate(Join:inner(SharedScan, SharedScan)), Shared(Aggregate(nation))",
    ),
]

# An optimiser, a query, and text that is in its plan only when the optimiser is off.
REMOVES = [
    ("merge_projects", "SELECT length(x) FROM (SELECT upper(name) AS x FROM nation)", r"(?s)Project.*Project"),
    ("remove_identity_project", "SELECT name FROM nation", "Project"),
    ("remove_unused_sort", "SELECT count(*) FROM (SELECT * FROM nation ORDER BY name)", "Sort"),
    ("simplify_expressions", "SELECT nationkey + (2 * 3) FROM nation", r"\*|multiply"),
    ("filter_conditional_aggregates", "SELECT sum(CASE WHEN name < 'C' THEN nationkey END), count(IF(name < 'A', 1)) FROM nation", r"if\("),
    ("prune_columns", "SELECT name FROM (SELECT * FROM nation)", "comment"),
]

# Queries that tempt an optimiser, and the shape that they must keep.
HOLDS_BACK = [
    ("SELECT name FROM nation ORDER BY regionkey FETCH FIRST 3 ROWS WITH TIES", "Limit(Sort(nation))"),
    ("SELECT name FROM nation ORDER BY name LIMIT 1000000", "Limit(Sort(nation))"),
    ("SELECT name FROM part UNION ALL (SELECT name FROM nation UNION SELECT name FROM region)", "Union(part, Aggregate(Union(nation, region)))"),
    ("SELECT count(*) FROM nation WHERE false", "Aggregate(Values)"),
    ("SELECT n.name FROM nation n LEFT JOIN (SELECT * FROM region LIMIT 0) r ON true", "Join:left(nation, Values)"),
    ("SELECT name, (SELECT name FROM region WHERE name = 'ASIA') FROM nation", "Join:inner(nation, Join:single(Values, region))"),
    ("SELECT DISTINCT count(*) FROM nation GROUP BY regionkey", "Aggregate(Aggregate(nation))"),
    ("SELECT sum(nationkey) FROM (SELECT * FROM nation ORDER BY name OFFSET 2)", "Aggregate(Limit(Sort(nation)))"),
    ("SELECT * FROM (SELECT name FROM nation ORDER BY name LIMIT 9) WHERE name > 'C'", "Filter(TopN(nation))"),
    ("SELECT regionkey FROM nation GROUP BY 1 HAVING count(*) > 2", "Filter(Aggregate(nation))"),
    ("SELECT regionkey FROM nation GROUP BY 1 HAVING random() < 2", "Filter(Aggregate(nation))"),
    ("SELECT n.name FROM nation n LEFT JOIN region r ON n.nationkey = r.regionkey WHERE r.name IS NULL", "Filter(Join:left(nation, region))"),
    (WITH_READ_TWICE.format("SELECT max(regionkey) k FROM nation"), "Aggregate(Join:inner(SharedScan, SharedScan)), Shared(Aggregate(nation))"),
    (WITH_READ_TWICE.format("SELECT random(1) k FROM nation"), "Aggregate(Join:inner(SharedScan, SharedScan)), Shared(nation)"),
]

HOLDS_BACK += [
    ("SELECT max(n) FROM (SELECT count(*) OVER (ROWS UNBOUNDED PRECEDING) n FROM orders)", "Aggregate(Window(orders))"),
    # The division would fail for rows that the join drops.
    ("SELECT sum(100 / (suppkey - 7)) FROM lineitem JOIN (SELECT suppkey FROM supplier WHERE name <> 'Supplier#000000007') USING (suppkey)",
     "Aggregate(Join:inner(lineitem, supplier))"),
    ("SELECT count(*) FROM (SELECT max(regionkey) k FROM nation) a JOIN (SELECT max(nationkey) k FROM nation) b ON a.k < b.k",
     "Aggregate(Join:inner(Aggregate(nation), Aggregate(nation)))"),
    ("SELECT count(*) FROM (SELECT max(random(1)) k FROM nation) a JOIN (SELECT max(random(1)) k FROM nation) b ON a.k = b.k",
     "Aggregate(Join:inner(Aggregate(nation), Aggregate(nation)))"),
]

# What cannot be turned off.
ALWAYS = [
    ("SELECT count(DISTINCT regionkey), sum(nationkey) FROM nation", "Aggregate(Union(Aggregate(Aggregate(nation)), Aggregate(nation)))"),
    ("SELECT count(DISTINCT regionkey) FROM nation", "Aggregate(Aggregate(nation))"),
    ("SELECT name FROM nation n WHERE EXISTS (SELECT 1 FROM region r WHERE r.regionkey = n.nationkey)", "Join:semi(nation, region)"),
    ("SELECT name FROM nation n WHERE NOT EXISTS (SELECT 1 FROM region r WHERE r.regionkey = n.nationkey)", "Join:anti(nation, region)"),
    ("SELECT (SELECT count(*) FROM nation n WHERE n.regionkey = c.custkey) FROM customer c", "Join:left(customer, Aggregate(nation))"),
]

OPTIMIZERS = sorted({name for name, _, _ in RESHAPES + REMOVES} | {"place_join_filters"})
QUERIES = [sql for *_, sql, _ in RESHAPES + REMOVES + HOLDS_BACK + ALWAYS]


@pytest.mark.parametrize(("name", "sql", "expected"), RESHAPES)
def test_an_optimizer_reshapes_the_plan(server, name, sql, expected):
    assert shape(explain(server, sql)) == expected
    assert shape(explain(server, sql, f"disabled_optimizers={name}")) != expected


@pytest.mark.parametrize(("name", "sql", "waste"), REMOVES)
def test_an_optimizer_removes_work(server, name, sql, waste):
    assert not re.search(waste, explain(server, sql))
    assert re.search(waste, explain(server, sql, f"disabled_optimizers={name}"))


@pytest.mark.parametrize(("sql", "expected"), HOLDS_BACK + ALWAYS)
def test_a_query_has_its_shape(server, sql, expected):
    assert shape(explain(server, sql)) == expected


@pytest.mark.parametrize("disabled", [*OPTIMIZERS, "%2C".join(OPTIMIZERS)])
def test_the_rows_do_not_depend_on_an_optimizer(server, disabled):
    for sql in QUERIES:
        rows = server.run(sql, TINY, f"disabled_optimizers={disabled}").rows
        assert sorted(rows) == sorted(server.run(sql, TINY).rows), sql


@pytest.mark.parametrize("compare", ["=", "<"])
def test_a_join_key_raises_no_error_for_a_row_that_an_earlier_join_drops(server, compare):
    kept = "(SELECT * FROM orders WHERE orderkey IN (SELECT orderkey FROM lineitem WHERE orderkey % 7 <> 1))"
    sql = f"SELECT count(*) FROM {kept} JOIN region ON regionkey {compare} {{}} AND name = 'ASIA'"
    assert server.run(sql.format("IF(orderkey = 1, fail('x'), custkey)"), TINY).rows == server.run(sql.format("custkey"), TINY).rows


def test_a_volatile_value_is_not_copied(server):
    assert explain(server, "SELECT x - x FROM (SELECT random() + nationkey AS x FROM nation) WHERE x > 1").count("random(") == 1


def test_a_constant_reaches_both_sides_of_a_join(server):
    plan = explain(server, "SELECT c.name FROM customer c JOIN nation n ON c.nationkey = n.nationkey WHERE n.nationkey = 7")
    assert len(re.findall(r"\| where .*nationkey#\d+ = 7", plan)) == 2


def test_a_join_filters_only_a_scan_whose_rows_it_may_drop(server):
    sql = "SELECT c.name FROM customer c {} JOIN nation n ON c.nationkey = n.nationkey AND n.name = 'PERU'"
    filtered = r"customer\].*\n *\| join filter \d+ on nationkey"
    assert re.search(filtered, explain(server, sql.format("INNER")))
    assert not re.search(filtered, explain(server, sql.format("LEFT")))
    for session in ("enable_dynamic_filtering=false", "disabled_optimizers=place_join_filters"):
        assert "join filter" not in explain(server, sql.format("INNER"), session)


def test_joins_can_keep_the_order_written(server):
    sql = "SELECT c.name FROM nation n JOIN customer c ON c.nationkey = n.nationkey"
    assert shape(explain(server, sql, "join_reordering_strategy=NONE")) == "Join:inner(nation, customer)"


def test_explain_estimates_and_names_its_tables_but_writes_nothing(server):
    plan = explain(server, f"CREATE TABLE memory.default.names AS {UNION} UNION ALL SELECT name FROM nation")
    assert "\nReads: tpch.tiny.nation, tpch.tiny.region\nWrites: memory.default.names" in plan
    assert re.search(r"Union.*estimated rows: 55\b", plan)
    assert server.run("SELECT * FROM memory.default.names").error["errorName"] == "TABLE_NOT_FOUND"


def test_explain_analyze_measures_every_operator(server):
    plan = explain(server, "ANALYZE SELECT custkey, count(*) FROM orders WHERE orderkey <= 32 GROUP BY 1 ORDER BY 1 LIMIT 3")
    measures = re.findall(r"\| rows: (\d+), time: [\d.]+ ms, memory: ([\d.]+) MB", plan)
    assert len(measures) == plan.count("estimated rows")
    assert [int(rows) for rows, _ in measures] == [3, 8, 8]
    assert any(float(memory) > 0 for _, memory in measures)


def test_a_scalar_subquery_joins_the_table_that_it_restricts(server):
    sql = "SELECT c.name FROM customer c JOIN nation USING (nationkey) WHERE regionkey = (SELECT regionkey FROM region WHERE name = 'ASIA')"
    assert shape(explain(server, sql)) == "Join:inner(customer, Join:inner(nation, Join:single(Values, region)))"


NUMBERS = "UNNEST(sequence(0, 599)) a(i), UNNEST(sequence(0, 999)) b(j)"


@pytest.mark.parametrize("order", ["k DESC, n", "k NULLS FIRST, n DESC", "n DESC", "k / 2, n"])
def test_a_top_n_of_wide_rows_reads_few_of_them(command, tmp_path, order):
    rows = f"SELECT i * 1000 + j AS n, NULLIF((i * 1000 + j) * 7919 % 100003, 5) AS k, lpad(CAST(j AS varchar), 99, 'x') AS text FROM {NUMBERS}"
    path = tmp_path / "t.parquet"
    command.output(f"COPY ({rows}) TO '{path}' WITH (row_group_size = 20000)")
    top = f"SELECT * FROM '{path}' ORDER BY {order} LIMIT 3"
    assert ("Join[semi" in command.output(f"EXPLAIN {top}")) == ("/" not in order)
    assert command.rows(top) == command.rows("--session", "disabled_optimizers=limit_over_sort", top)
    scanned = re.findall(r"TableScan.*?rows: (\d+), time", command.output("--threads", "1", f"EXPLAIN ANALYZE {top}"), re.S)
    assert order != "n DESC" or sum(map(int, scanned)) < 50000


@pytest.mark.parametrize("join", ["JOIN", "LEFT JOIN", "FULL JOIN"])
def test_a_join_whose_build_side_proves_far_larger_is_turned_round(server, join):
    seems_small = f"(SELECT i * 1000 + j AS k FROM {NUMBERS})"
    sql = f"SELECT count(*), sum(k), sum(orderkey) FROM orders {join} {seems_small} ON k = orderkey"
    assert re.search(r"Join:\w+\(orders,", shape(explain(server, sql)))
    assert re.search(r"Join:\w+\(Unnest", shape(explain(server, f"ANALYZE {sql}")))
    assert server.run(sql, TINY).rows == server.run(sql, TINY, "join_reordering_strategy=NONE").rows
    streamed = f"SELECT 0 UNION ALL SELECT k FROM orders JOIN {seems_small} ON k = orderkey"
    assert len(server.run(streamed, TINY).rows) == 15001


def test_a_join_that_is_turned_round_gives_back_what_it_had_built(start_server):
    server = start_server("--threads", "8")
    wide = f"(SELECT i * 1000 + j AS k, rpad(CAST(j AS varchar), 100, 'x') AS text FROM {NUMBERS})"
    page = server.post(f"SELECT text, n FROM orders JOIN {wide} ON k = orderkey, UNNEST(sequence(1, 1000 + k % 2)) t(n)", TINY).json
    while "data" not in page:
        page = server.get(page["nextUri"])

    def megabytes(info, name):
        number, unit = re.fullmatch(r"([\d.]+)(\w+)", info["queryStats"][name]).groups()
        return float(number) * 1024 ** (["B", "kB", "MB", "GB"].index(unit) - 2)

    info = server.await_query(page["id"], lambda info: 2 * megabytes(info, "userMemoryReservation") < megabytes(info, "peakUserMemoryReservation"))
    assert info["state"] == "RUNNING"


def test_a_key_with_a_certain_range_restricts_a_large_table(command):
    tables = (
        "CREATE TABLE memory.default.big AS SELECT i * 1000 + j AS k FROM UNNEST(sequence(0, 1099)) a(i), UNNEST(sequence(0, 999)) b(j);"
        "CREATE TABLE memory.default.small AS SELECT * FROM (VALUES BIGINT '5', 70, NULL) t(k); USE memory.default;"
    )
    joins = ["big JOIN small USING (k)", "small LEFT JOIN big USING (k)", "big LEFT JOIN small USING (k)"]
    rows = command.rows(tables + ";".join(f"EXPLAIN SELECT count(*) FROM {join}; SELECT count(*) FROM {join}" for join in joins))[-6:]
    assert ["<= 70" in plan for [plan] in rows[::2]] == [True, True, False]
    assert rows[1::2] == [[2], [3], [1100000]]


@pytest.mark.parametrize("form", ["k", "k * 1e0", "lpad(CAST(k AS varchar), 20, '0')"])
def test_a_few_scattered_keys_skip_the_row_groups_between_them(command, start_server, tmp_path, form):
    command.output(f"COPY (SELECT {form} AS k FROM (SELECT orderkey * 1000000 AS k FROM tpch.tiny.orders) ORDER BY 1) TO '{tmp_path}/t.parquet' WITH (row_group_size = 1000)")
    server = start_server("--data", tmp_path)
    result = server.run(f"SELECT count(*) FROM lake.default.t JOIN (SELECT {form} AS k FROM (VALUES 1000000, 60000000000, 5, NULL) v(k)) USING (k)")
    assert result.rows == [[2]] and result.pages[-1]["stats"]["processedRows"] < 5000


def test_a_null_safe_join_filters_its_scan_but_keeps_the_nulls(server):
    sql = "SELECT count(*) FROM (VALUES 1, NULL, 3) a(k) JOIN memory.default.holes b ON b.k IS NOT DISTINCT FROM a.k"
    assert server.run("CREATE TABLE memory.default.holes AS SELECT NULLIF(nationkey % 5, 2) AS k FROM nation", TINY).rows
    assert "join filter" in explain(server, sql)
    assert server.run(sql, TINY).rows == [[15]]


def test_explain_analyze_gives_the_critical_path(command):
    for threads, is_serial in [("1", True), ("8", False)]:
        text = command.output("--threads", threads, "EXPLAIN ANALYZE SELECT max(quantity) FROM tpch.tiny.lineitem")
        whole, path = map(float, re.search(r"CPU: ([\d.]+) ms, critical path: ([\d.]+) ms", text).groups())
        assert 0 < path <= whole and (path == whole or not is_serial)
