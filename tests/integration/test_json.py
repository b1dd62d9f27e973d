"""JSON's limits, and where it differs from Trino on purpose."""

import json
import random

import pytest


def nested(depth):
    return f"rpad('', {depth}, '[') || rpad('', {depth}, ']')"


def error_of(server, sql):
    return server.run(sql).error["errorName"]


def test_a_document_at_the_limit_of_depth_is_read(server):
    sql = (
        "SELECT length(json_format(json_parse(s))), json_size(s, '$[0]'), length(json_query(s, 'lax $')),"
        f" json_exists(s, 'lax $..a') FROM (SELECT {nested(10000)} || substr(name, 99) s FROM tpch.tiny.region LIMIT 1)"
    )
    assert server.run(sql).rows == [[20000, 1, 20000, False]]


@pytest.mark.parametrize(
    ("call", "name"),
    [
        ("json_parse({})", "INVALID_FUNCTION_ARGUMENT"),
        ("json_extract({}, '$')", "INVALID_FUNCTION_ARGUMENT"),
        ("json_extract_scalar({}, '$[1]')", "INVALID_FUNCTION_ARGUMENT"),
        ("json_array_length({})", "INVALID_FUNCTION_ARGUMENT"),
        ("json_array_get({}, 0)", "INVALID_FUNCTION_ARGUMENT"),
        ("json_query({}, 'lax $' ERROR ON ERROR)", "JSON_INPUT_CONVERSION_ERROR"),
    ],
)
def test_a_deeper_document_is_refused(server, call, name):
    error = server.run("SELECT " + call.format(nested(10001))).error
    assert error["errorName"] == name
    assert "nests more than 10000 levels" in error["message"]


@pytest.mark.parametrize("path", ["(" * 50000 + "$", "$" + ".a" * 50000, "-" * 50000 + "$", "$" + "[$" * 50000])
def test_a_deep_path_is_refused(server, path):
    assert "nests more than 1000 levels" in server.run(f"SELECT json_query('1', 'lax {path}')").error["message"]


def test_a_filter_holds_the_memory_of_one_item(command):
    array = "json_format(CAST(sequence(1, 2000) AS json))"
    sql = f"SELECT json_query({array}, 'lax $[*] ? (@ == 2000 || exists($[*]) && @ < 2)' WITH WRAPPER ERROR ON ERROR)"
    assert command.rows("--memory", "128MB", sql) == [["[1,2000]"]]


def test_an_object_keeps_its_members_in_the_order_written(server):
    assert server.run("SELECT json_object('b': 1, 'a': 2, 'zeta': 3)").rows == [['{"b":1,"a":2,"zeta":3}']]


def test_a_quoted_field_matches_its_key(server):
    sql = """SELECT CAST(JSON '{"Ab": 1, "C": 2, "c": 3}' AS row("Ab" integer, c integer, "C" integer))"""
    assert server.run(sql).rows == [[[1, 3, 2]]]


def test_text_that_is_too_long_fails_its_cast(server):
    assert error_of(server, """SELECT CAST(JSON '["abcd"]' AS array(varchar(3)))""") == "INVALID_CAST_ARGUMENT"


def test_a_default_is_evaluated_only_where_it_is_needed(server):
    sql = (
        "SELECT json_value(s, 'lax $[0]' RETURNING integer DEFAULT 6 / n ON EMPTY)"
        " FROM (VALUES ('[1]', 0), ('[null]', 0), ('[]', 2)) t(s, n)"
    )
    assert server.run(sql).rows == [[1], [None], [3]]


def test_nested_calls_keep_their_encoding(server):
    sql = "SELECT json_value(json_array('é' RETURNING varbinary FORMAT JSON ENCODING UTF16), 'lax $[0]')"
    assert server.run(sql).rows == [["é"]]


@pytest.mark.parametrize("call", ['"$json_array"(1)', '"$field"(ROW(1))'])
def test_internal_functions_cannot_be_called(server, call):
    assert error_of(server, f"SELECT {call}") == "FUNCTION_NOT_FOUND"


def test_a_member_is_written_as_an_element_is(server):
    """Members that are canonical already are copied; elements never are."""
    values = """0 -0 7 01 1. .5 1e2 1E2 1.5e1 0.0 0.00 1.0 1.50 0.001 0.0009 0.000 9999999.5 10000000.5 0.12345678901234
        0.1234567890123456789 1234567.12345678 9.000000000000001 9.0000000000000001 1.5.3 12345678901234567890123 true truee nul null
        "" "a" "é" "\\u0041" "a\\"b" "a 1x""".split()
    sql = f"""SELECT v, try(json_format(json_parse('{{"k":' || gap || v || '}}'))), try(json_format(json_parse('[' || v || ']')))
        FROM UNNEST(ARRAY['{"', '".join(values)}']) a(v), UNNEST(ARRAY['', ' ', '  ']) b(gap)"""
    rows = server.run(sql).rows
    assert sum(element is None for _, _, element in rows) == 3 * 8
    for value, member, element in rows:
        assert member == (element and f'{{"k":{element[1:-1]}}}'), value


def test_a_file_gives_the_same_nested_values_with_any_spacing(command, tmp_path):
    numbers = [0, 7, 1234567, 12345678, 123456789, -5, None, 2**63 - 1]
    records = [{"a": numbers[i:], "w": ["", "é", 'a"b', None, "x" * 40], "r": {"s": str(n) + "x", "n": n}} for i, n in enumerate(numbers)]
    for comma in (",", " , "):
        (tmp_path / "t.jsonl").write_text("".join(json.dumps(record, separators=(comma, ":")) + "\n" for record in records))
        assert command.rows(f"SELECT * FROM '{tmp_path}/t.jsonl'") == [[r["a"], r["w"], list(r["r"].values())] for r in records]


def test_a_test_for_being_json_agrees_with_parsing(command):
    """Where only its being null matters, json_parse does not build its result."""
    whole = '{"b":[1,-0,2.5e3,true,null],"a":{"é":"\\u00e9\\n"},"b":""} '
    texts = [whole[:at] + edit + whole[at + cut :] for at in range(len(whole)) for edit in ("", " ", "0", ",", '"', "e", "\t") for cut in (0, 1, 99)]
    texts += ["[" * depth + "]" * depth for depth in (13, 10000, 10001)]
    source = f"""(VALUES NULL, {", ".join(f"'{text}'" for text in texts)}) t (x)"""
    tested, parsed = (command.rows("-f", "-", input=f"SELECT {item} FROM {source}") for item in ("try(json_parse(x)) IS NULL", "length(json_format(try(json_parse(x))))"))
    assert tested == [[size is None] for [size] in parsed] and [True] in tested and [False] in tested
    assert command.rows("-f", "-", input=f"SELECT count(try(json_parse(x))) FROM {source}") == [[tested.count([False])]]
    assert "Cannot convert value to JSON" in command.error("SELECT json_parse(name) IS NULL FROM tpch.tiny.region")


def test_escapes_at_every_place_in_a_block(command):
    dice, pieces = random.Random(1), ['\\"', '\\"', "\\\\", "\\n", "\\u00e9", "a", "bcd", "u", "é" * 9]
    strings = ['"' + "".join(dice.choices(pieces, k=dice.randrange(70))) + '"' for _ in range(1500)]
    broken = [string[:-1] + ending for string in strings[:300] for ending in ("", '\\"', '\\x"', '\\\\""')]
    rows = command.rows("-f", "-", input=f"""SELECT CAST(try(json_parse(x)) AS varchar) FROM (VALUES {", ".join(f"'{text}'" for text in strings + broken)}) t (x)""")
    assert rows == [[json.loads(string)] for string in strings] + [[None]] * len(broken)
