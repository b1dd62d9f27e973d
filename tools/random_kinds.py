"""The kinds of value in random queries. A kind stands for the SQL types that mix freely, such as all integers."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    form: str  # a scalar's widest type, or array, map or row
    literals: tuple[str, ...] = ()
    parts: tuple[Kind, ...] = ()
    holds_nulls: bool = False  # among its parts, which makes it an error to order it

    @property
    def sql(self) -> str:
        names = [f"{name} " for name in "xyz"] if self.form == "row" else ["", ""]
        return f"{self.form}({', '.join(name + part.sql for name, part in zip(names, self.parts, strict=False))})" if self.parts else self.form

    @property
    def is_orderable(self) -> bool:
        return self.form not in ("json", "map") and not self.holds_nulls and all(part.is_orderable for part in self.parts)

    def text(self, value: str, level: int = 0) -> str:
        """SQL for a text that two values share just when they are not distinct."""
        name = f"e{level}"

        def part(index: int, sql: str) -> str:
            return f"coalesce({self.parts[index].text(sql, level + 1)}, '?')"

        if self.form == "array":
            return f"('[' || array_join(transform({value}, {name} -> {part(0, name)}), ',') || ']')"
        if self.form == "map":
            entries = f"transform(map_entries({value}), {name} -> {part(0, f'{name}[1]')} || ':' || {part(1, f'{name}[2]')})"
            return f"('{{' || array_join(array_sort({entries}), ',') || '}}')"
        if self.form == "row":
            fields = " || ';' || ".join(part(index, f"{value}[{index + 1}]") for index in range(len(self.parts)))
            return f"if({value} IS NOT NULL, {fields})"
        return f"json_format({value})" if self == JSON else f"CAST({self.canonical(value)} AS varchar)"

    def canonical(self, value: str) -> str:
        """One instant has many zones, and a group may show any of them."""
        if self == ZONED:
            return f"at_timezone({value}, 'UTC')"
        return self.text(value) if ZONED.form in self.sql else value

    def sort_key(self, value: str) -> str:
        return value if self.is_orderable else self.text(value)


def literals(template: str, *texts: str) -> tuple[str, ...]:
    return tuple(template.format(text) for text in texts)


INTEGER = Kind("bigint", ("1", "0", "2", "-1", "3", "4", "5", "9", "11", "2047", "4100", "10000019", "5000000000"))
DECIMAL = Kind("decimal(38, 2)", ("1.50", "0.00", "100000000000000000001.00", "-0.5", "2.0", "3.0"))
DOUBLE = Kind("double", ("0.25e0", "0e0", "-0.5e0", "1e0"))
TEXT = Kind("varchar", literals("'{}'", "a", "abcabcabcabcabc1", "", "ab", "bca", "c", "abcabcabcabc", "abcabcabcabcabc3"))
DATE = Kind("date", literals("DATE '{}'", "2020-02-26", "2020-02-29", "2020-03-02"))
BOOLEAN = Kind("boolean", ("true", "false"))
# A tab sorts before the spaces that pad a char.
CHAR = Kind("char(14)", (*literals("CHAR '{}'", "a", "a  ", "abcabcabcabcab", " ", "ab"), "CAST(U&'a\\0009' AS char(3))"))
ZONED = Kind(
    "timestamp(3) with time zone",
    literals("TIMESTAMP '{}'", "2020-03-01 12:00:00.000 UTC", "2020-03-01 13:00:00.000 Europe/Paris", "2020-03-01 12:30:00.500 +05:30", "2020-03-01 07:00:00.000 -05:00", "1960-01-01 00:00:00.000 UTC"),
)
REAL = Kind("real", literals("REAL '{}'", "0.1", "NaN", "-Infinity", "0", "-2.5", "Infinity"))
TIMESTAMP = Kind("timestamp(9)", literals("TIMESTAMP '{}'", "2020-03-01 12:00:00.000000001", "2020-03-01 12:00:00.000000000", "1960-01-01 00:00:00.999999999"))
JSON = Kind("json", literals("JSON '{}'", "1", '{"a": 1, "b": [2, null]}', '{"b": [2, null], "a": 1}', "null", '"a"', "[1, 2]"))
UUID = Kind("uuid", literals("UUID '{}-0000-4000-8000-0000000000ff'", "00000001", "f0000000", "01000000", "7fffffff"))


def array(element: Kind, holds_nulls: bool = False) -> Kind:
    return Kind("array", parts=(element,), holds_nulls=holds_nulls)


def row(*fields: Kind, holds_nulls: bool = False) -> Kind:
    return Kind("row", parts=fields, holds_nulls=holds_nulls)


def mapping(key: Kind, value: Kind) -> Kind:
    return Kind("map", parts=(key, value), holds_nulls=True)


NUMBERS = [INTEGER, DECIMAL, DOUBLE]
PORTABLE_KINDS = [INTEGER, INTEGER, INTEGER, INTEGER, DECIMAL, DOUBLE, TEXT, TEXT, DATE, BOOLEAN]
# By the name of their column. Every part of one is also a kind in its own right.
OTHER_KINDS = {
    "ch": CHAR,
    "z": ZONED,
    "r": REAL,
    "ts": TIMESTAMP,
    "js": JSON,
    "u": UUID,
    "ai": array(INTEGER, holds_nulls=True),
    "af": array(DOUBLE),
    "at": array(TEXT),
    "az": array(ZONED, holds_nulls=True),
    "aa": array(array(TEXT)),
    "ri": row(INTEGER, TEXT, holds_nulls=True),
    "rf": row(DOUBLE, CHAR, DECIMAL),
    "ar": array(row(INTEGER, TEXT, holds_nulls=True), holds_nulls=True),
    "mi": mapping(TEXT, INTEGER),
    "ma": mapping(INTEGER, array(DOUBLE)),
    "rm": row(mapping(TEXT, INTEGER), array(INTEGER, holds_nulls=True), holds_nulls=True),
}
