"""Row patterns where Trino is no guide: limits, long runs, little memory, and what it refuses or misreads."""

import pytest

TINY = {"X-Trino-User": "test", "X-Trino-Catalog": "tpch", "X-Trino-Schema": "tiny"}
RUN = "(SELECT a * 1000 + b AS id FROM UNNEST(sequence(0, 199)) x (a), UNNEST(sequence(0, 999)) y (b))"
FALLS = """SELECT * FROM orders MATCH_RECOGNIZE (
    PARTITION BY custkey ORDER BY orderdate, orderkey MEASURES max(B.comment) AS top, classifier() AS label
    ALL ROWS PER MATCH PATTERN (A B+) DEFINE B AS totalprice < prev(totalprice) AND sum(totalprice) < 9 * A.totalprice)"""
SUMMARY = f"SELECT count(*), sum(orderkey), min(top), count_if(label = 'B') FROM ({FALLS})"


def lengths(pattern, definitions, source=RUN):
    clauses = f"ORDER BY id MEASURES count(*) AS n PATTERN ({pattern}) DEFINE {definitions}"
    return f"SELECT n FROM {source} MATCH_RECOGNIZE ({clauses})"


@pytest.mark.parametrize(
    ("pattern", "definitions", "expected"),
    [
        ("((A | B)*)* C", "C AS id < 0", []),
        ("S A+ C", "A AS id > S.id, C AS id < 0", []),
        ("(A | B)+ C", "A AS id < 0 OR id > 0, C AS id < last(id, 1)", []),
        ("^ A+ B", "B AS sum(A.id) < 50", [[11]]),
        ("A+", "A AS sum(id) >= 0", [[200000]]),
    ],
)
def test_a_long_run_is_searched_once(server, pattern, definitions, expected):
    """Each would take hours if it were searched again from every start, or every way."""
    assert server.run(lengths(pattern, definitions), TINY).rows == expected


@pytest.mark.parametrize(
    "pattern",
    ["A{2000000000}", "((A{1000}){1000}){1000}", f"PERMUTE({', '.join('A' * 30)})", " ".join(f"V{i}" for i in range(1000)) + " A"],
    ids=["count", "nested", "permute", "variables"],
)
def test_a_pattern_that_is_too_large_is_refused(server, pattern):
    error = server.run(lengths(pattern, "A AS true"), TINY).error
    assert error["errorName"] == "INVALID_ROW_PATTERN" and "too large" in error["message"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("PERMUTE(A, B, C, D, E, F, G, H)", [[8]]), ("(((){2000000000}){2000000000}) A{9}", [[9]]), ("PERMUTE(A{5})", [[5]])],
)
def test_large_and_odd_patterns_match(server, pattern, expected):
    assert server.run(lengths(pattern, "A AS id > 0", "UNNEST(sequence(1, 9)) t (id)"), TINY).rows == expected


def test_an_exponential_search_can_be_cancelled(server):
    page = server.get(server.post(lengths("(A | B)+ C", "C AS sum(A.id) < 0")).json["nextUri"])
    assert server.request("DELETE", page["nextUri"]).status == 204
    assert server.follow(page).error["errorName"] == "USER_CANCELED"
    server.await_query(page["id"], lambda info: info["queryStats"]["userMemoryReservation"] == "0B")


def test_any_memory_limit_gives_the_answer_or_the_error(server):
    expected, limit = server.run(SUMMARY, TINY).rows, 50_000
    assert server.run(SUMMARY, TINY, "spill_threshold=1B").rows == expected
    while (result := server.run(SUMMARY, TINY, f"query_max_memory={limit}B")).error:
        assert result.error["errorName"] == "EXCEEDED_LOCAL_MEMORY_LIMIT" and limit < 100_000_000
        limit += limit // 8
    assert result.rows == expected


def test_only_a_filter_on_the_partition_goes_below_the_matching(server):
    [[plan]] = server.run(f"EXPLAIN SELECT top FROM ({FALLS}) WHERE custkey = 7 AND orderkey > 5", TINY).rows
    above, below = plan.split("PatternRecognition[")
    assert "> 5" in above and "= 7" in below and "> 5" not in below
    assert "pattern A B+" in below and "clerk" not in plan


def test_an_aggregate_reads_only_the_rows_of_its_variable(server):
    sql = "SELECT * FROM (VALUES 0, 5, 2) t (v) MATCH_RECOGNIZE (MEASURES sum(10 / B.v) AS s PATTERN (A B+) DEFINE B AS true)"
    assert server.run(sql).rows == [[7]]


def test_a_field_of_a_row_can_be_read(server):
    sql = """SELECT * FROM (SELECT CAST(ROW(regionkey) AS ROW(k bigint)) AS r FROM region)
        MATCH_RECOGNIZE (ORDER BY r MEASURES A.r.k AS a, r.k AS b PATTERN (A B) DEFINE B AS r.k > A.r.k)"""
    assert server.run(sql, TINY).rows == [[0, 1], [2, 3]]


def test_the_input_may_be_correlated(server):
    sql = """SELECT (SELECT max(n) FROM (SELECT * FROM nation WHERE regionkey = r.regionkey) MATCH_RECOGNIZE (
            ORDER BY nationkey MEASURES count(*) AS n PATTERN (A B*) DEFINE B AS nationkey = prev(nationkey) + 1))
        FROM region r ORDER BY regionkey"""
    assert server.run(sql, TINY).rows == [[3], [3], [2], [2], [2]]
