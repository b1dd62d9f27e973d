"""Presto's array and map functions, which Trino lacks, and what Stretto does differently with collections."""

import pytest

TINY = {"X-Trino-User": "test", "X-Trino-Catalog": "tpch", "X-Trino-Schema": "tiny"}
M = "MAP(ARRAY['a', 'b', 'c', 'd'], ARRAY[2, NULL, 5, 2])"
BY_LAST_DIGIT = "(x, y) -> CAST(sign(x % 10 - y % 10) AS integer)"

ANSWERS = [
    ("array_sum(ARRAY[2147483647, 1, NULL])", 2147483648),
    ("array_sum(ARRAY[9223372036854775807, 1, -2])", 9223372036854775806),
    ("array_sum(ARRAY[])", 0),
    ("array_sum(ARRAY[1.5, 2])", 3.5),
    ("array_sum(ARRAY[REAL '1.5', NULL])", 1.5),
    ("array_average(ARRAY[1, NULL, 2])", 1.5),
    ("array_average(ARRAY[NULL])", None),
    ("array_cum_sum(ARRAY[1, 2, NULL, 3])", [1, 3, None, None]),
    ("array_cum_sum(ARRAY[5.5, 6.5])", ["5.5", "12.0"]),
    ("array_cum_sum(ARRAY[0.5E0, 1])", [0.5, 1.5]),
    ("typeof(array_cum_sum(ARRAY[1]))", "array(integer)"),
    ("array_normalize(ARRAY[3E0, -4], 2)", [0.6, -0.8]),
    ("array_normalize(ARRAY[0E0], 2)", [0.0]),
    ("array_normalize(ARRAY[3E0, NULL], 1)", None),
    ("array_frequency(ARRAY['a', NULL, 'b', 'a'])", {"a": 2, "b": 1}),
    ("array_duplicates(ARRAY[5, 2, 5, 1, 1, 5, NULL, NULL])", [None, 5, 1]),
    ("array_has_duplicates(ARRAY[NULL, 1, NULL])", True),
    ("array_has_duplicates(sequence(1, 100))", False),
    ("array_least_frequent(ARRAY[1, 0, 5])", [0]),
    ("array_least_frequent(ARRAY[NULL, 6, 6, 2, 2, 3, 1, 1], 3)", [3, 1, 2]),
    ("array_least_frequent(ARRAY[NULL])", None),
    ("array_intersect(ARRAY[ARRAY[1, 2, 3, 2, NULL], ARRAY[NULL, 2, 1], ARRAY[3, 2, NULL]])", [2, None]),
    ("array_sort_desc(ARRAY[NULL, 'a', 'zz', 'z'])", ["zz", "z", "a", None]),
    ("array_top_n(ARRAY[1, NULL, 100, 2], 2)", [100, 2]),
    (f"array_top_n(ARRAY[19, 21, 35], 2, {BY_LAST_DIGIT})", [19, 35]),
    ("array_max_by(ARRAY['a', 'bb', 'cc', 'd'], x -> length(x))", "cc"),
    ("array_min_by(ARRAY['a', 'bb', 'cc', 'd'], x -> length(x))", "a"),
    ("array_min_by(ARRAY['a', NULL], x -> length(x))", None),
    ("array_split_into_chunks(ARRAY['a', NULL, 'c'], 2)", [["a", None], ["c"]]),
    ("array_split_into_chunks(ARRAY[], 2)", []),
    ("remove_nulls(ARRAY[NULL, 1, NULL]) = ARRAY[1]", True),
    ("find_first(ARRAY[3, NULL, 5, 6], x -> x > 3)", 5),
    ("find_first(ARRAY[3, 4, 5, 6], -2, x -> x > 0)", 5),
    ("find_first(ARRAY[3, 4, 5, 6], 2, x -> x < 4)", None),
    ("find_first_index(ARRAY[3, 4, 5, 6], x -> x > 3)", 2),
    ("find_first_index(ARRAY[0, 1, 5, 6], -1, x -> 1 / x = 1)", 2),
    ("find_first_index(ARRAY[3], -5, x -> true)", None),
    (f"map_subset({M}, ARRAY['b', 'x', NULL, 'a'])", {"a": 2, "b": None}),
    (f"map_remove_null_values({M})", {"a": 2, "c": 5, "d": 2}),
    ("map_normalize(MAP(ARRAY['a', 'b', 'c'], ARRAY[1, NULL, 3]))", {"a": 0.25, "b": None, "c": 0.75}),
    (f"map_top_n({M}, 2)", {"c": 5, "d": 2}),
    (f"map_top_n_keys({M}, 2)", ["d", "c"]),
    (f"map_top_n_keys({M}, 1, (x, y) -> IF(x < y, 1, -1))", ["a"]),
    (f"map_top_n_values({M}, 9)", [5, 2, 2, None]),
    (f"map_top_n_values({M}, 9, {BY_LAST_DIGIT})", [5, 2, 2, None]),
    (f"ARRAY[map_key_exists({M}, 'b'), map_key_exists({M}, 'x')]", [True, False]),
    (f"ARRAY[all_keys_match({M}, k -> k < 'e'), any_keys_match({M}, k -> k = 'e')]", [True, False]),
    (f"ARRAY[no_keys_match({M}, k -> k = 'e'), no_values_match({M}, v -> v = 5)]", [True, False]),
    (f"ARRAY[any_values_match({M}, v -> v = 5), any_values_match({M}, v -> v = 6)]", [True, None]),
    # Trino's answers to these go against its manual, or cannot be sent.
    ("array_except(ARRAY[1, 1], ARRAY[])", [1]),
    ("slice(ARRAY[1, 2, 3], 2, 9223372036854775807)", [2, 3]),
    ("cardinality(map_zip_with(MAP(ARRAY[nan()], ARRAY[1]), MAP(ARRAY[nan()], ARRAY[2]), (k, x, y) -> x))", 1),
    (
        "sequence(TIMESTAMP '2020-01-01 00:00:00', TIMESTAMP '2020-01-01 00:00:02', INTERVAL '0.7' SECOND)[2]",
        "2020-01-01 00:00:01",
    ),
]


@pytest.mark.parametrize(("expression", "expected"), ANSWERS)
def test_answers(server, expression, expected):
    result = server.run(f"SELECT {expression}", {**TINY, "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME"})
    assert (result.error, result.rows) == (None, [[expected]])


@pytest.mark.parametrize(
    ("expression", "error"),
    [
        ("array_sum(ARRAY[9223372036854775807, 1])", "NUMERIC_VALUE_OUT_OF_RANGE"),
        ("array_cum_sum(ARRAY[TINYINT '127', TINYINT '1'])", "NUMERIC_VALUE_OUT_OF_RANGE"),
        ("array_sum(ARRAY[DATE '2020-01-01'])", "FUNCTION_NOT_FOUND"),
        ("array_normalize(ARRAY[1E0], -1)", "INVALID_FUNCTION_ARGUMENT"),
        ("array_top_n(ARRAY[1], -1)", "INVALID_FUNCTION_ARGUMENT"),
        ("array_split_into_chunks(ARRAY[1], 0)", "INVALID_FUNCTION_ARGUMENT"),
        ("find_first(ARRAY[NULL], x -> true)", "INVALID_FUNCTION_ARGUMENT"),
        ("find_first_index(ARRAY[1], 0, x -> true)", "INVALID_FUNCTION_ARGUMENT"),
    ],
)
def test_errors(server, expression, error):
    assert server.run(f"SELECT {expression}", TINY).error["errorName"] == error


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("cardinality(filter(sequence(1, 10000), x -> x = custkey))", 1500),
        ("reduce(sequence(1, 10000), 0, (s, x) -> IF(x = custkey, 1, s), s -> s)", 1500),
        ("IF(any_match(sequence(1, 10000), x -> x = custkey + 9000), 1, 0)", 1000),
        ("array_max_by(sequence(1, 10000), x -> -abs(x - custkey)) - custkey", 0),
    ],
)
def test_a_large_array_in_every_row_of_a_page_needs_little_memory(server, expression, expected):
    """Unpacked all at once, the elements would take 120 MB."""
    result = server.run(f"SELECT sum({expression}) FROM customer", TINY, "query_max_memory=16MB")
    assert (result.error, result.rows) == (None, [[expected]])
