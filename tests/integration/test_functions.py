"""Every signature of Trino's resolves, and the scalar functions that Trino cannot vouch for give the right values."""

import hmac
import re
import uuid
from pathlib import Path

import pytest

SIGNATURES = Path(__file__).resolve().parents[1] / "conformance" / "functions.tsv"
NOT_BUILT = {"bar", "color", "render", "rgb", "word_stem"}
# An example for each variable and each internal type. They differ, so that a result cannot take the wrong one.
EXAMPLES = {
    **dict.fromkeys(["t", "e", "t1", "k", "k1"], "smallint"),
    **dict.fromkeys(["u", "v", "v1", "t2"], "date"),
    **dict.fromkeys(["r", "v2", "k2", "t3"], "real"),
    **dict.fromkeys(["s", "v3", "t4"], "double"),
    "t5": "boolean",
    **dict.fromkeys(["joniregexp", "jsonpath", "codepoints"], "varchar"),
}
SIZES = {"x": "5", "y": "6", "z": "7", "p": "9", "s": "2", "a_precision": "9", "a_scale": "2", "b_precision": "7", "b_scale": "3"}
CALLS = {
    "current_date": "current_date",
    "listagg": "listagg(a0, ',') WITHIN GROUP (ORDER BY a0)",
    "normalize": "normalize(a0, NFD)",
    **{name: f"{name}(a0, a0)" for name in ["concat", "greatest", "least", "map_concat"]},
}


def split(types):
    """At the commas outside brackets."""
    parts, depth = [""], 0
    for character in types:
        depth += (character == "(") - (character == ")")
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part]


def example(spelling, sizes):
    """The type with examples for its variables; `?` for a size that `sizes` lacks."""
    name, inner, rest = re.fullmatch(r"([^(]*)(?:\((.*)\)(.*))?", spelling).groups()
    if inner is None:
        return EXAMPLES.get(name, name)
    if name in ("array", "map", "row", "qdigest"):
        return f"{name}({','.join(example(part, sizes) for part in split(inner))})"
    return f"{name}({','.join(size if size.isdigit() else sizes.get(size, '?') for size in split(inner))}){rest}"


def statement(name, types, kind):
    arguments, columns = [], ["1 AS one"]
    for at, spelling in enumerate(types):
        if spelling.startswith("function("):
            *parameters, result = split(spelling[len("function(") : -1])
            arguments.append(f"({', '.join(f'p{i}' for i in range(len(parameters)))}) -> CAST(NULL AS {example(result, SIZES)})")
        else:
            arguments.append(f"a{at}")
            columns.append(f"NULL AS a{at}" if spelling == "unknown" else f"CAST(NULL AS {example(spelling, SIZES)}) AS a{at}")
    call = CALLS[name] if name in CALLS and (name != "concat" or len(types) == 1) else f"{name}({', '.join(arguments)})"
    return f"SELECT {call}{' OVER (ORDER BY one)' if kind == 'window' else ''} FROM (SELECT {', '.join(columns)}) LIMIT 0"


def test_every_signature_of_trino_resolves_to_its_type(server):
    lines = [line.split("\t") for line in SIGNATURES.read_text().lower().splitlines()[1:]]
    assert len(lines) > 600
    wrong = []
    for name, result, types, kind in lines:
        if name in NOT_BUILT:
            assert server.run(f"SELECT {name}(1)").error["errorName"] == "NOT_SUPPORTED"
            continue
        answer = server.run(statement(name, split(types), kind))
        found = answer.error["message"] if answer.error else answer.pages[-1]["columns"][0]["type"].lower()
        sizes = {size: value for size, value in SIZES.items() if re.search(rf"[(,]{size}[,)]", types)}
        if not re.fullmatch(re.escape(example(result, sizes)).replace(r"\?", r"\d+"), found.replace(", ", ",")):
            wrong.append(f"{name}({types}) -> {result}: {found}")
    assert not wrong, "\n".join(wrong)


def test_show_functions_describes_each_one(server):
    rows = server.run("SHOW FUNCTIONS").rows
    assert {row[3] for row in rows} == {"scalar", "aggregate", "window"}
    assert sorted({row[0] for row in rows if not row[5]}) == []


@pytest.mark.parametrize(("typed", "meant"), [("lenght", "length"), ("aray_agg", "array_agg"), ("colaesce", "coalesce"), ("zzzzzz", None)])
def test_an_unknown_function_gets_the_nearest_name(server, typed, meant):
    error = server.run(f"SELECT {typed}(1)").error
    assert error["errorName"] == "FUNCTION_NOT_FOUND"
    assert error["message"] == f"line 1:8: Function '{typed}' not registered" + (f". Did you mean '{meant}'?" if meant else "")


@pytest.mark.parametrize(
    ("expressions", "values"),
    [
        ("ends_with('añb', 'ñb'), ends_with('b', 'ab'), ends_with('a', ''), ends_with('ab', 'a')", [True, False, True, False]),
        ("trail('añb', 2), trail('añb', 9), trail('añb', 0), trail('añb', -1)", ["ñb", "añb", "", ""]),
        ("replace_first('a-b-c', '-', 'é'), replace_first('ab', '', 'x'), replace_first('ab', 'z', 'x')", ["aéb-c", "xab", "ab"]),
        ("bit_length('añ'), bit_length('')", [24, 0]),
        ("strrpos('ñaña', 'a'), strrpos('ñaña', 'a', 2), strrpos('ñaña', 'a', 3), strrpos('a', 'z')", [4, 2, 0, 0]),
        ("longest_common_prefix('añé', 'añè'), longest_common_prefix('ab', 'abc'), longest_common_prefix('é', 'è')", ["añ", "ab", ""]),
        # The published values for "a".
        ("fnv1_32(X'61'), fnv1a_32(X'61')", [0x050C5D7E, 0xE40C292C - 2**32]),
        ("fnv1_64(X'61'), fnv1a_64(X'61')", [0xAF63BD4C8601B7BE - 2**64, 0xAF63DC4C8601EC8C - 2**64]),
        ("key_sampling_percent('abc')", [0.56]),
        (
            "transform(ARRAY['10.1.2.3', '172.31.255.255', '172.32.0.0', '::1', 'fd00::1', '2400::1'], s -> is_private_ip(CAST(s AS ipaddress)))",
            [[True, True, False, True, True, False]],
        ),
        # Trino fails on an empty key, and keeps a real NaN's bits.
        ("lower(to_hex(hmac_sha1(X'01', X'')))", [hmac.digest(b"", b"\1", "sha1").hex()]),
        ("to_hex(to_ieee754_32(from_ieee754_32(X'FFC00001')))", ["7FC00000"]),
        ("format('%.0f %tZ', 1e23, TIMESTAMP '2020-01-02 03:04 Asia/Dubai')", ["100000000000000000000000 +04:00"]),
        # Trino takes what Java's parsers of numbers let through.
        ("TRY_CAST('+2151fd2-7586-11e9-8f9e-2a86e4085a59' AS uuid), try(url_decode('%+1'))", [None, None]),
    ],
)
def test_values(server, expressions, values):
    assert server.run(f"SELECT {expressions}").rows == [values]


@pytest.mark.parametrize(
    "expression",
    ["strrpos('a', 'a', 0)", "secure_random(1, 1)", "secure_random(0e0, infinity())", "contains('10.0.0.0/x', IPADDRESS '10.0.0.1')"],
)
def test_bad_arguments(server, expression):
    assert server.run(f"SELECT {expression}").error["errorName"] == "INVALID_FUNCTION_ARGUMENT"


def test_random_values_differ_and_stay_in_range(server):
    rows = server.run("SELECT uuid(), secure_random(), secure_rand(-1, 2), secure_random(2e0, 3e0) FROM tpch.tiny.customer").rows
    ids, fractions, integers, doubles = map(set, zip(*rows, strict=True))
    assert len(ids) == len(fractions) == len(doubles) == 1500
    assert {(uuid.UUID(text).version, uuid.UUID(text).variant) for text in ids} == {(4, uuid.RFC_4122)}
    assert integers == {-1, 0, 1}
    assert 0 <= min(fractions) < max(fractions) < 1 and 2 <= min(doubles) < max(doubles) < 3


def test_a_zoned_time_is_rounded_for_a_client_without_precisions(server):
    answer = server.run("SELECT TIME '23:59:59.9996+05:30', ARRAY[TIME '01:02-08:00']", headers={"X-Trino-User": "test"})
    assert answer.rows == [["00:00:00.000+05:30", ["01:02:00.000-08:00"]]]
    assert answer.pages[-1]["columns"][0]["type"] == "time with time zone"


def test_a_time_takes_the_present_offset_of_the_session(server):
    zoned = server.HEADERS | {"X-Trino-Time-Zone": "America/New_York"}
    casts = ["TIME '01:02'", "'01:02'", "TIMESTAMP '2020-01-01 01:02'", "TIMESTAMP '2020-07-01 01:02'"]
    selected = ", ".join(f"CAST({value} AS time(0) with time zone)" for value in casts)
    [[hours, is_now, *times]] = server.run(f"SELECT timezone_hour(now()), current_time = localtime, {selected}", zoned).rows
    assert is_now and times == [f"01:02:00{hours:03}:00"] * 4
