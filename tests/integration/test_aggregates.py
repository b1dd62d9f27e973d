"""Presto's aggregates, which Trino lacks; the sketches' accuracy and bytes; and aggregates that spill."""

import base64
import random

import pytest

TINY = {"X-Trino-User": "test", "X-Trino-Catalog": "tpch", "X-Trino-Schema": "tiny"}
PAIRS = "(VALUES (1e0, 1e0), (3, 2), (4, 6), (NULL, 9), (9, NULL)) t (y, x)"
MAPS = "(VALUES MAP(ARRAY['a', 'b'], ARRAY[1, NULL]), NULL, MAP(ARRAY['a', 'c'], ARRAY[2, 5])) t (m)"
MILLION = "(SELECT a * 1000 + b AS x FROM UNNEST(sequence(0, 999)) t (a), UNNEST(sequence(0, 999)) u (b))"

ANSWERS = [
    ("set_agg(x ORDER BY x DESC) FROM (VALUES 1, NULL, 3, 1, NULL) t (x)", [[3, 1, None]]),
    ("set_agg(name), set_union(ARRAY[name]) FROM nation WHERE comment = ''", [None, None]),
    ("array_sort(set_union(a)) FROM (VALUES ARRAY[1, 2], NULL, ARRAY[2, NULL, 0]) t (a)", [[0, 1, 2, None]]),
    ("set_union(a) FROM (VALUES ARRAY[], NULL) t (a)", [[]]),
    ("cardinality(set_agg(clerk)), cardinality(set_agg(ARRAY[custkey * 1e0])) FROM orders", [1000, 1000]),
    (f"map_union_sum(m) FROM {MAPS}", [{"a": 3, "b": 0, "c": 5}]),
    (f"map_union_sum(CAST(m AS map(varchar, real))) FROM {MAPS}", [{"a": 3.0, "b": 0.0, "c": 5.0}]),
    ("map_union_sum(MAP(ARRAY[1], ARRAY[9.9])) FROM region", [{"1": "49.5"}]),
    ("bitwise_xor_agg(x), bitwise_xor_agg(NULLIF(x, x)) FROM (VALUES 5, 5, -1, 6, NULL) t (x)", [-7, None]),
    ("sum(x) FROM (SELECT bitwise_xor_agg(nationkey % 2) x FROM nation GROUP BY nationkey / 5)", [2]),
    ("entropy(c), entropy(c * 0), entropy(NULL) FROM (VALUES 1, 1, 2, 0, NULL) t (c)", [1.5, 0.0, 0.0]),
    (f"regr_count(y, x), regr_avgx(y, x), regr_sxx(y, x), regr_sxy(y, x) FROM {PAIRS}", [3.0, 3.0, 14.0, 7.0]),
    (f"regr_avgy(y, x), regr_syy(y, x), regr_r2(y, x) FROM {PAIRS}", [8 / 3, 14 / 3, 0.75]),
    (f"regr_r2(1, x), regr_r2(y, 1), regr_count(NULL, x) FROM {PAIRS}", [1, None, None]),
    # Trino ignores these orders, and refuses these states.
    ("any_value(name ORDER BY name DESC), max_by(name, 1 ORDER BY name DESC) FROM nation", ["VIETNAM"] * 2),
    ("map_agg(1, name ORDER BY name DESC), min_by(nationkey, 1, 2 ORDER BY name) FROM nation", [{"1": "VIETNAM"}, [0, 1]]),
    (
        "reduce_agg(name, '', (a, b) -> a || b, (a, b) -> a || b ORDER BY name DESC) FROM region",
        ["MIDDLE EASTEUROPEASIAAMERICAAFRICA"],
    ),
    (
        "reduce_agg(orderkey, ARRAY[], (a, b) -> a || b, (a, b) -> a || b ORDER BY totalprice)"
        " = array_agg(orderkey ORDER BY totalprice) FROM orders WHERE orderkey < 12000",
        [True],
    ),
    ("reduce_agg(regionkey, 0, (a, b) -> IF(b = 2, NULL, a + b), (a, b) -> a + b) FROM region", [None]),
]


@pytest.mark.parametrize("session", [None, "force_exchanges=true"])
@pytest.mark.parametrize(("select", "row"), ANSWERS)
def test_answers(server, select, row, session):
    expected = [pytest.approx(value) if isinstance(value, float) else value for value in row]
    assert server.run(f"SELECT {select}", TINY, session).rows == [expected]


@pytest.mark.parametrize(
    ("select", "name"),
    [
        ("entropy(-1)", "INVALID_FUNCTION_ARGUMENT"),
        ("map_union_sum(MAP(ARRAY[1], ARRAY[TINYINT '100'])) FROM region", "NUMERIC_VALUE_OUT_OF_RANGE"),
        ("map_union_sum(MAP(ARRAY[1], ARRAY['a']))", "FUNCTION_NOT_FOUND"),
        ("reduce_agg(1, 0, (a, b) -> a + regionkey, (a, b) -> a) FROM region", "NOT_SUPPORTED"),
        # Trino reports these as internal errors.
        ("approx_percentile(nan(), 0.5)", "INVALID_FUNCTION_ARGUMENT"),
        ("tdigest_agg(infinity())", "INVALID_FUNCTION_ARGUMENT"),
        ("approx_percentile(1, 1, 0.5, 1)", "INVALID_FUNCTION_ARGUMENT"),
        ("approx_most_frequent(2, 1, 0)", "INVALID_FUNCTION_ARGUMENT"),
        ("value_at_quantile(qdigest_agg(1), 1.5)", "INVALID_FUNCTION_ARGUMENT"),
        ("values_at_quantiles(tdigest_agg(1), ARRAY[0.5, NULL])", "INVALID_FUNCTION_ARGUMENT"),
        ("merge(q) FROM (SELECT qdigest_agg(1, 1, a) q FROM (VALUES 0.1, 0.2) t (a) GROUP BY a)", "INVALID_FUNCTION_ARGUMENT"),
        ("CAST(CAST(qdigest_agg(1) AS varbinary) AS qdigest(double))", "INVALID_CAST_ARGUMENT"),
        ("CAST(CAST(approx_set(1) AS varbinary) AS tdigest)", "INVALID_CAST_ARGUMENT"),
    ],
)
def test_errors(server, select, name):
    assert server.run(f"SELECT {select}", TINY).error["errorName"] == name


def test_distinct_counts_keep_their_standard_error(server):
    sql = f"SELECT sqrt(avg(pow(d * 1e0 / n - 1, 2))) FROM (SELECT count(*) n, approx_distinct(x) d FROM {MILLION} GROUP BY {{}})"
    for key in ("x / 1000", "x % 200", "x / 20000"):
        assert server.run(sql.format(key)).rows[0][0] < 0.03
    assert server.run(sql.format("x / 100")).rows[0][0] < 0.001


@pytest.mark.parametrize("parts", ["0", "x % 300", "x / 7000", "x / 50"])
def test_quantiles_keep_their_rank_through_merges(server, parts):
    fractions = [0, 0.001, 0.1, 0.37, 0.5, 0.9, 0.9999, 1]
    [[by_t, by_q, t_bytes, q_bytes]] = server.run(
        f"""SELECT values_at_quantiles(merge(t), ARRAY{fractions}), values_at_quantiles(merge(q), ARRAY{fractions}),
            length(CAST(merge(t) AS varbinary)), length(CAST(merge(q) AS varbinary))
        FROM (SELECT tdigest_agg(x * x) t, qdigest_agg(x * x, 1, 0.005) q FROM {MILLION} GROUP BY {parts} + 0 * x)"""
    ).rows
    # A t-digest promises no bound, and its error depends on the order in which threads merge: half a middle centroid.
    for values, error in ((by_t, 0.015), (by_q, 0.005)):
        assert [value**0.5 / 1e6 for value in values] == pytest.approx(fractions, abs=error)
        assert (values[0], values[-1]) == (0, 999999**2)
    assert t_bytes < 10_000 and q_bytes < 110_000


SKETCHES = {
    "hyperloglog": ("approx_set(orderkey)", "cardinality({})"),
    "tdigest": ("tdigest_agg(orderkey)", "value_at_quantile({}, 0.3)"),
    "qdigest(bigint)": ("qdigest_agg(orderkey, 1, 0.5)", "quantile_at_value({}, 3)"),
    "setdigest": ("make_set_digest(orderkey % 50)", "cardinality(hash_counts({}))"),
}


@pytest.mark.parametrize("most", [3, 60000])
@pytest.mark.parametrize("kind", SKETCHES)
def test_damaged_bytes_are_refused_or_usable(server, kind, most):
    make, use = SKETCHES[kind]
    [[encoded]] = server.run(f"SELECT CAST({make} AS varbinary) FROM orders WHERE orderkey <= {most}", TINY).rows
    whole, generator = base64.b64decode(encoded), random.Random(1)  # noqa: S311
    samples = [whole, b"", whole[:1], whole[:-1], whole + b"\0"]
    for _ in range(40):
        at = generator.randrange(min(len(whole), 64))
        samples.append(whole[:at] + bytes([generator.choice([0, 1, 127, 255])]) + whole[at + 1 :])
    sketch, values = f"TRY_CAST(b AS {kind})", ", ".join(f"({i}, x'{b.hex()}')" for i, b in enumerate(samples))
    rows = server.run(f"SELECT {sketch} IS NULL, {use.format(sketch)} FROM (VALUES {values}) t (i, b) ORDER BY i").rows
    assert [refused for refused, _ in rows[:5]] == [False, True, True, True, True]


def test_stored_sketches_keep_their_bytes(server):
    sketches = "approx_set(1)", "approx_set('a')", "tdigest_agg(1)", "tdigest_agg(1, 2)", "qdigest_agg(1)", "make_set_digest(1)"
    [row] = server.run("SELECT " + ", ".join(f"to_hex(CAST({s} AS varbinary))" for s in sketches)).rows
    assert row == [
        "680C3559BC2F",
        "680CB632C6E6",
        "74000000000000F03F",
        "54000000000000F03F000000000000F03F000000000000F03F0000000000000040",
        "717B14AE47E17A843F0100000000000000000000000000F03F00000000000000000000000000000000",
        "534AC405FBB70344000100",
    ]


@pytest.mark.parametrize("key", ["orderkey / 2", "linenumber"])
def test_spilling_keeps_the_results(start_server, tmp_path, key):
    server = start_server("--spill-dir", tmp_path, "--threads", 3)
    aggregates = [
        "array_agg(comment ORDER BY orderkey, linenumber)",
        "listagg(shipmode, ',') WITHIN GROUP (ORDER BY partkey, shipmode)",
        "histogram(shipinstruct)",
        "array_sort(set_agg(suppkey))",
        "multimap_agg(shipmode, partkey ORDER BY partkey)",
        "max(comment, 3)",
        "approx_distinct(comment)",
        "hash_counts(make_set_digest(partkey))",
        "approx_percentile(partkey, ARRAY[0, 1])",
        "numeric_histogram(9, linenumber)",
        "approx_most_frequent(9, shipmode, 9)",
        "reduce_agg(partkey, BIGINT '0', (a, b) -> a + b, (a, b) -> a + b)",
    ]
    sql = "SELECT {} FROM (SELECT {} FROM lineitem GROUP BY {})".format(
        ", ".join(f"checksum(c{i})" for i in range(len(aggregates))),
        ", ".join(f"{call} c{i}" for i, call in enumerate(aggregates)),
        key,
    )
    spilled = server.run(sql, TINY, "spill_threshold=1B")
    assert spilled.pages[-1]["stats"]["spilledBytes"]
    assert spilled.rows == server.run(sql, TINY).rows
