"""Awkward values of each SQL type, as SQL. Standard library only."""

from __future__ import annotations

import random
import re

SMALL_INTEGERS = ["0", "1", "-1", "2", "3", "-2", "5", "10", "16", "36", "37", "64", "-20", "127"]
MODEST_FLOATS = ["0", "1", "-1", "0.5", "0.25", "2.5", "-2.5", "0.999", "10", "37.125"]
EXTREME_FLOATS = ["-0.0", "NaN", "Infinity", "-Infinity", "1e-7", "0.49999999999999994", "1e15", "4503599627370497", "-9.3e18", "1e300", "5e-324"]
TEXTS = ["", " ", "a", "b", "ab", "abcabc", " a b\t", "a,b,,c=d", "Añß İ", "😀é😀", "12", "-7f", "%_\\'", "the text of more than twelve bytes"]
BYTES = ["", "00", "61", "ff", "61ff62", "f09f9880", "e282", "7fc00000", "80000000", "8000000000000000", "59513d3d", "000102030405060708090a0b0c0d0e0f10"]
DAYS = ["1970-01-01", "1969-12-31", "2020-02-29", "2021-01-03", "2021-01-31", "2021-03-28", "2021-10-31", "1582-10-10", "0001-01-01", "9999-12-31"]
TIMES = ["00:00:00", "23:59:59.999999999999", "02:30:00.5", "12:34:56.123456789012", "01:00:00.000499"]
OFFSETS = ["+00:00", "+05:45", "-14:00", "+14:00", "-00:30"]
ZONES = ["UTC", "Europe/Paris", "America/St_Johns", "Australia/Lord_Howe", "+05:45", "-14:00"]
JSONS = ["null", "1", "-0.0", "1e3", "true", '"a"', '"\\u00e9\\n"', "[]", "{}", '[1, 2.5, "a", null, true, [0]]', '{"b": {"a": 1}, "a": [1, {"b": null}]}', "[12345678901234567890, 1.0]"]
LITERALS = {
    "boolean": ["true", "false"],
    "uuid": [f"UUID '{digit * 8}-0000-4000-8000-00000000000{digit}'" for digit in "07f"],
    "ipaddress": [f"IPADDRESS '{text}'" for text in ("10.0.0.1", "255.255.255.255", "::", "2001:db8::1", "::ffff:10.1.2.3")],
    "interval day to second": [f"INTERVAL '{text}' DAY TO SECOND" for text in ("0 00:00:00", "1 00:00:00", "-1 00:00:00", "0 05:30:00", "-0 00:00:00.001", "400 23:59:59.999")],
    "interval year to month": [f"INTERVAL '{months}' MONTH" for months in (0, 1, -1, 13, -25, 1200)],
    "json": [f"JSON '{text}'" for text in JSONS],
    "varbinary": [f"X'{text}'" for text in BYTES],
    "date": [f"DATE '{day}'" for day in DAYS],
    "hyperloglog": ["empty_approx_set()", "(SELECT approx_set(x) FROM (VALUES 1, 2) t(x))"],
    "setdigest": [f"(SELECT make_set_digest(x) FROM (VALUES {rows}) t(x))" for rows in ("1", "1, 2, 2")],
    "tdigest": ["(SELECT tdigest_agg(x) FROM (VALUES 3) t(x))"],
}
# The texts that a function reads as a language, by a pattern in its name and the argument's place.
LANGUAGES = {
    r"date_(add|diff|trunc)/0": ["millisecond", "second", "minute", "hour", "day", "week", "month", "quarter", "YEAR", "era"],
    r"(at_timezone|with_timezone|from_unixtime)/1": [*ZONES, "utc", "+1", "+14:01", "Mars"],
    r"date_(format|parse)/1": ["%Y-%m-%d", "%Y-%m-%d %H:%i:%s.%f", "%a %b %c %e %j", "%h %I %k %l %p %r", "%M %T %v %W %x %y %%", "%D", "%"],
    r"(format|parse)_datetime/1": ["yyyy-MM-dd", "yyyy-MM-dd HH:mm:ss.SSS", "xxxx ww e EEE MMMM", "G C Y D K h k a", "Z ZZ ZZZ", "'a''b' yy", "q"],
    r"(date|date_parse|parse_datetime|from_iso8601_.*)/0": ["2020-02-29", "2021-02-29", " 2020-1-2", "2020-02-29 23:59:59.999", "2020-W10-1", "2020-060", "2020-02-29T01:02:03.123456789+05:45", "2020-02-29T24:00Z", "2020", "-0001-01-01", ""],
    r"regexp_.*/1": ["", "a", "a*", "(a)|(b)", "(?i)A.", "^", "$", "\\b", "\\s+", "(?<x>.)(b)?", ".", "[^a]", "\\p{L}+", "(", "(?=b)"],
    r"regexp_replace/2": ["", "x", "$0$0", "$1", "$2", "${x}", "\\$", "$", "\\"],
    r"(json_.*|is_json_scalar)/0": [*JSONS, "", "[1,", "1 2", "{a}", " [1] "],
    r"json_(extract.*|size)/1": ["$", "$.a", "$.b.a", "$[0]", "$[5][0]", "$.a[1].b", '$["a"]', "$.a[-1]", "$.0", "a", "$."],
    r"url_.*/0": ["", "http://u:p@example.com:80/a%20b/?a=1&b=%C3%A9+&a=2&ab#f%21", "mailto:a@b", "//h", "/p?a", "http://[::1]:/", "a b", "%", "%zz", "http://a_b/é", "*~-_.!"],
    r"parse_duration/0": ["1ns", "1.5 ms", "0.0005s", "2d", "-1s", "1e3s", "1", "99999999999999d"],
    r"parse_.*data_size/0": ["1B", "1.5kB", "0.5B", "2.3 MB", "1YB", "1KB", "-1B", ""],
    r"from_(base.*|hex)/0": ["", "61", "YQ==", "YQ", "ME======", "_-8=", "/+8=", "zz", "-10", "+1", "7fffffffffffffff", "8000000000000000", "é"],
    r"contains/0": ["10.0.0.0/8", "0.0.0.0/0", "10.0.0.1/32", "10.0.0.1/8", "2001:db8::/32", "::/0", "::ffff:10.0.0.0/104", "10.0.0.0/33", "a"],
    r"format/0": ["%s", "%d %s", "%5.2f", "%,d", "%-6s|", "%x", "%b", "%2$s %1$s", "%e", "%tF", "%"],
    r"cast/(tinyint|smallint|integer|bigint|real|double|decimal.*|boolean)": ["0", "-1", " 12 ", "+7", "128", "1.5", "-.5", "1.", "1e2", "1e400", "NaN", "-Infinity", "inf", "0x10", "1d", "1_0", "9223372036854775808", "t", "TRUE", ""],
    r"cast/(date|time.*)": ["2020-02-29", " 2020-2-9 ", "2021-02-29", "2020-02-29 23:59:59.9999", "2021-03-28 02:30 Europe/Paris", "2020-02-29T01:02", "1969-12-31 23:59:59.5 +05:45", "+12020-01-01", "23:59:59.9999", "1:2", "12:00+05:45", "24:00", ""],
    r"cast/(uuid|ipaddress)": ["10.0.0.1", "010.0.0.1", "1.2.3", "::1", "::FFFF:1.2.3.4", "1::2::3", "F0000000-0000-4000-8000-0000000000ff", "1-1-1-1-1", ""],
    r"luhn_check/0": ["79927398713", "79927398710", "0", "", "a"],
}


def split_list(text: str) -> list[str]:
    """Splits at the commas outside parentheses."""
    items, depth = [""], 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if character == "," and depth == 0:
            items.append("")
        else:
            items[-1] += character
    return [item.strip() for item in items if item]


def split_type(sql_type: str) -> tuple[str, list[str]]:
    """A type's name without its parameters, and those."""
    found = re.fullmatch(r"(\w+)\((.*)\)(.*)", sql_type)
    return (found[1] + found[3], split_list(found[2])) if found else (sql_type, [])


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


class EdgeValues:
    def __init__(self, choose: random.Random, place: str, is_modest: bool) -> None:
        """For the argument at `place`, such as substr/1. Modest numbers are small and finite."""
        self.choose, self.is_modest = choose, is_modest
        self.texts = next((texts for pattern, texts in LANGUAGES.items() if re.fullmatch(pattern, place)), TEXTS)

    def draw(self, sql_type: str, null_share: float = 0.06) -> str:
        if sql_type == "unknown":
            return "NULL"
        return f"CAST({'NULL' if self.choose.random() < null_share else self.value(sql_type)} AS {sql_type})"

    def value(self, sql_type: str) -> str:
        name, parts = split_type(sql_type)
        pick = self.choose.choice
        if name == "array":
            items = [self.draw(parts[0], 0.12) for _ in range(3)]
            return f"ARRAY[{', '.join(self.choose.choices(items, k=pick([0, 1, 2, 3, 5])))}]"
        if name == "map":
            entries = [f"MAP(ARRAY[{self.draw(parts[0], 0)}], ARRAY[{self.draw(parts[1], 0.2)}])" for _ in range(pick([0, 1, 2, 3]))]
            return f"map_concat({', '.join(entries)})" if entries[1:] else "".join(entries) or "MAP()"
        if name == "row":
            return f"ROW({', '.join(self.draw(part, 0.12) for part in parts)})"
        if name == "qdigest":
            return f"(SELECT qdigest_agg(CAST(x AS {parts[0]})) FROM (VALUES 3) t(x))"
        if bits := {"tinyint": 7, "smallint": 15, "integer": 31, "bigint": 63}.get(name):
            extremes = [str(number) for number in (2**bits - 1, -(2**bits), 2 ** (bits // 2 + 1), -(2 ** (bits // 2)) - 1, 2**bits // 9)]
            return quoted(pick(SMALL_INTEGERS + extremes * (not self.is_modest)))
        if name in ("double", "real"):
            return f"DOUBLE '{pick(MODEST_FLOATS + EXTREME_FLOATS * (not self.is_modest))}'"
        if name == "decimal":
            whole, scale = int(parts[0]) - int(parts[1]), int(parts[1])
            digits = pick(["0", "1", "2", "15", "9" * 38, "5" + "0" * 37])[:whole] or "0"
            return quoted(f"{pick(['', '-'])}{digits}.{pick(['0', '5', '45', '9' * 38, '0' * (scale - 1) + '1'])[:scale]}")
        if name in ("varchar", "char"):
            return quoted(pick(self.texts))
        if name.startswith("timestamp"):
            return f"TIMESTAMP '{pick(DAYS)} {pick(TIMES)}{f' {pick(ZONES)}' if 'zone' in name else ''}'"
        if name.startswith("time"):
            return f"TIME '{pick(TIMES)}{pick(OFFSETS) if 'zone' in name else ''}'"
        return pick(LITERALS[name])
