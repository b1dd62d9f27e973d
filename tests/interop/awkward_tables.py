"""Tables on which a database and the engine disagree most easily, and seeded queries over them that have one answer."""

import random
from dataclasses import dataclass

from databases import literal

TEXTS = ["", " ", "a", "A", "a ", "a  ", " a", "á", "Á", "a\u0301", "ä", "ae", "b", "B", "ß", "ss", "z", "Z", "_", "%", "a_b", "a%b", "a!b", "a\\b", "\\"]
TEXTS += ["it's", '"q"', "`", "@", "?", "$1", "a\tb", "a\t", "1", "01", "1.0", "10", "9", "ÿ", "NULL", "--", "x';--"]
WIDE_TEXTS = [*TEXTS, "😀", "😁", "\uffee", "ı", "İ", "ǆ", "中"]
LONG_TEXTS = [*WIDE_TEXTS[:12], *("x" * 1100 + end for end in "aAb ")]
INTEGERS = ["0", "1", "-1", "2", "3", "7", "10", "100", "-100", "32767", "-32768"]
BIGINTS = [*INTEGERS, "2147483647", "9007199254740992", "9007199254740993", "9223372036854775807", "-9223372036854775808"]
DECIMALS = ["0", "0.01", "-0.01", "1", "1.5", "2.5", "0.33", "10", "99999999.99", "-99999999.99"]
HUGE = ["0", "1", "0.0000000001", "1.5", "9007199254740993", "-9007199254740992.5", "99999999999999999999.9999999999"]
FLOATS = ["0", "1", "-1", "0.1", "0.5", "1.5", "16777217", "1e30", "-1e30", "1e-30", "9007199254740992"]
ODD_FLOATS = [*FLOATS, "-0.0", "NaN", "Infinity", "-Infinity"]
DATES = ["1970-01-01", "1969-12-31", "1582-10-10", "1000-01-01", "2000-02-29", "2024-03-31", "9999-12-31"]
MOMENTS = ["1970-01-02 00:00:00", "2000-02-29 00:00:00", "2000-02-29 00:00:00.000001", "2000-02-29 23:59:59.999999", "2024-03-31 01:30:00.5", "2024-10-27 00:30:00"]
TIMES = ["00:00:00", "00:00:00.000001", "12:00:00", "23:59:59.999999"]
BYTES = ["", "00", "0000", "20", "41", "61", "6120", "6100", "5c", "27", "ff", "c3a1"]

# For each family of types: constants as the engine spells them.
CONSTANTS = {
    "text": [literal(text) for text in [*WIDE_TEXTS, LONG_TEXTS[-2]]] + ["U&'a\\0000'", "CAST('a' AS char(3))"],
    "exact": [*BIGINTS, *DECIMALS, *HUGE, "0.005", "1.5e0", "9007199254740992e0"],
    "float": [f"{kind} '{value}'" for value in ODD_FLOATS for kind in ("DOUBLE", "REAL")] + ["1", "0.1"],
    "moment": [f"DATE '{day}'" for day in [*DATES, "0000-01-01", "-0001-01-01", "0001-01-01", "10000-01-01"]]
    + [f"TIMESTAMP '{moment}'" for moment in [*MOMENTS, "2000-02-29 00:00:00.0000005", "0000-01-01 00:00:00", "1900-01-01 00:00:00 UTC", "2100-01-01 00:00:00 UTC"]]
    + [f"TIMESTAMP '{moment} {zone}'" for moment in MOMENTS for zone in ("UTC", "Asia/Kathmandu")],
    "time": [f"TIME '{time}'" for time in [*TIMES, "00:00:00.0000005"]],
    "bytes": [f"X'{value}'" for value in BYTES],
    "flag": ["true", "false"],
}
PATTERNS = ["a%", "A%", "%a", "_", "__", "a_", "% ", "%\\%", "a\\b", "a!b", "%!%", "%'%", "á", "%", "", "ss", "😀", "x%b"]


@dataclass
class Column:
    name: str
    type: str
    family: str
    values: list


POSTGRESQL_SETUP = """
CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
CREATE TYPE mood AS ENUM ('z', 'a', 'B', 'a ');
"""
POSTGRESQL = [
    Column("Text", 'varchar(20) COLLATE "en-x-icu"', "text", WIDE_TEXTS),
    Column('bl"ind', "text COLLATE blind", "text", WIDE_TEXTS),
    Column("c0", "text", "text", LONG_TEXTS),
    Column("pad @ `ded", 'char(6) COLLATE "en-x-icu"', "text", WIDE_TEXTS),
    Column("mood", "mood", "text", ["z", "a", "B", "a "]),
    Column("select", "smallint", "exact", INTEGERS),
    Column("c1", "bigint", "exact", BIGINTS),
    Column("price %s", "numeric(10, 2)", "exact", DECIMALS),
    Column("huge", "numeric(30, 10)", "exact", HUGE),
    Column("free", "numeric", "exact", [*DECIMALS, "1.50", "1.000000000000000"]),
    Column("single", "real", "float", ODD_FLOATS),
    Column("größe", "float8", "float", ODD_FLOATS),
    Column("day", "date", "moment", [*DATES, "0001-01-01 BC", "0002-01-01 BC", "10000-01-01"]),
    Column("stamp", "timestamp", "moment", MOMENTS),
    Column("instant", "timestamptz(3)", "moment", [f"{moment}+00" for moment in MOMENTS]),
    Column("clock", "time", "time", [*TIMES, "24:00:00"]),
    Column("bytes", "bytea", "bytes", BYTES),
    Column("flag", "boolean", "flag", ["true", "false"]),
]
MYSQL = [
    Column("Text", "varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_unicode_ci", "text", WIDE_TEXTS),
    Column('bl"ind', "varchar(20) CHARACTER SET latin1", "text", [text for text in TEXTS if text != "a\u0301"]),
    Column("c0", "text CHARACTER SET utf8mb4 COLLATE utf8mb4_bin", "text", LONG_TEXTS),
    Column("pad @ `ded", "char(6) CHARACTER SET utf8mb4", "text", WIDE_TEXTS),
    Column("three", "varchar(9) CHARACTER SET utf8mb3", "text", TEXTS),
    Column("mood", "enum('z', 'a', 'B', '1', '9')", "text", ["z", "a", "B", "1", "9"]),
    Column("select", "smallint", "exact", INTEGERS),
    Column("c1", "bigint", "exact", BIGINTS),
    Column("positive", "bigint unsigned", "exact", ["0", "1", "2", "9223372036854775807", "9223372036854775808", "18446744073709551615"]),
    Column("little", "int unsigned", "exact", ["0", "1", "2", "4294967295"]),
    Column("price %s", "decimal(10, 2)", "exact", DECIMALS),
    Column("huge", "decimal(30, 10)", "exact", HUGE),
    Column("single", "float", "float", FLOATS),
    Column("größe", "double", "float", FLOATS),
    Column("day", "date", "moment", [*DATES, "0000-00-00"]),
    Column("year", "year", "moment", ["0000", "1970", "2000"]),
    Column("stamp", "datetime(6)", "moment", [*MOMENTS, "0000-00-00 00:00:00"]),
    Column("instant", "timestamp(3) NULL", "moment", [*MOMENTS, "0000-00-00 00:00:00"]),
    Column("clock", "time(6)", "time", TIMES),
    Column("bytes", "varbinary(4)", "bytes", BYTES),
    Column("flag", "bit(1)", "flag", ["1", "0"]),
]
TABLES = {"Left 'Side'": 150, 'ri"g`ht@': 40}


def quote(name, mark='"'):
    return mark + name.replace(mark, mark * 2) + mark


def native_value(column, value, is_postgresql):
    if value is None:
        return "NULL"
    if column.family == "bytes":
        return f"'\\x{value}'" if is_postgresql else f"X'{value}'"
    if is_postgresql:
        return literal(value)
    return value if column.family == "flag" else literal(value.replace("\\", "\\\\"))


def create_sql(is_postgresql):
    """Most columns have an index, since a database may compare in another way when it uses one."""
    rng, columns, mark = random.Random(1), *((POSTGRESQL, '"') if is_postgresql else (MYSQL, "`"))
    sql = POSTGRESQL_SETUP if is_postgresql else "SET sql_mode = '', time_zone = '+00:00';"
    for name, count in TABLES.items():
        table = quote(name, mark)
        rows = [[str(row), *(native_value(column, rng.choice([None, *column.values]), is_postgresql) for column in columns)] for row in range(count)]
        sql += f"CREATE TABLE {table} (id int PRIMARY KEY, {', '.join(f'{quote(column.name, mark)} {column.type}' for column in columns)});"
        sql += f"INSERT INTO {table} VALUES ({'), ('.join(map(', '.join, rows))});"
        sql += "".join(f"CREATE INDEX i{count}_{i} ON {table} ({quote(column.name, mark)});" for i, column in enumerate(columns) if column.name != "c0")
        sql += f"ANALYZE {'' if is_postgresql else 'TABLE'} {table};"
    return sql


class Queries:
    def __init__(self, columns, seed):
        self.columns, self.rng = columns, random.Random(seed)
        self.pick = self.rng.choice

    def column(self, aliases, family=None):
        column = self.pick([column for column in self.columns if family in (None, column.family)])
        return f"{self.pick(aliases)}.{quote(column.name)}", column.family

    def value(self, aliases, family=None):
        sql, family = self.column(aliases, family)
        if self.rng.random() < 0.75:
            return sql, family
        if family == "exact":
            other = self.pick([self.column(aliases, family)[0], self.pick(["2", "-3", "0.5", "100"])])
            forms = [f"({sql} {self.pick('+-*')} {other})", f"({sql} % {self.pick(['2', '-3', '0.7'])})", f"coalesce({sql}, {other})"]
            return self.pick([*forms, f"CASE WHEN {self.condition(aliases, 0)} THEN {sql} ELSE {other} END"]), family
        forms = {"moment": ["CAST(@ AS date)", "CAST(@ AS timestamp(6))", "CAST(@ AS timestamp(0))"], "text": ["CAST(@ AS varchar)", "lower(@)"], "float": ["CAST(@ AS double)"]}
        return self.pick(forms.get(family, ["@"])).replace("@", sql), family

    def comparison(self):
        return self.pick(["=", "=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"])

    def condition(self, aliases, depth=2):
        if depth and self.rng.random() < 0.35:
            return f"{self.pick(['', 'NOT '])}({self.condition(aliases, depth - 1)} {self.pick(['AND', 'OR', 'OR'])} {self.condition(aliases, depth - 1)})"
        sql, family = self.value(aliases) if depth else self.column(aliases)
        first, second, third = self.rng.choices([*CONSTANTS[family], "NULL"], k=3)
        no = self.pick(["", "", "NOT "])
        forms = [f"{sql} {self.comparison()} {first}"] * 3 + [f"{sql} {no}IN ({first}, {second}, {third})", f"{sql} {no}BETWEEN {first} AND {second}", f"{sql} IS {no}NULL"]
        forms += [f"{sql} {self.comparison()} {self.column(aliases, family)[0]}"]
        if family == "text":
            forms += [f"{sql} {no}LIKE {literal(self.pick(PATTERNS))}"] * 2 + [f"{sql} LIKE 'a#_b' ESCAPE '#'", f"{sql} LIKE '%!%%' ESCAPE '!'"]
        return self.pick(forms)

    def where(self, aliases):
        return f" WHERE {self.condition(aliases)}" if self.rng.random() < 0.5 else ""

    def aggregate(self, aliases):
        exact = self.value(aliases, "exact")[0]
        ordered = self.value(aliases, self.pick(["text", "exact", "moment", "time", "bytes"]))[0]
        call = self.pick(["count(*)", f"count({self.pick(['', 'DISTINCT '])}{self.value(aliases)[0]})", f"min({ordered})", f"max({ordered})", f"sum({exact})", f"avg({exact})"])
        return call + (f" FILTER (WHERE {self.condition(aliases, 1)})" if self.rng.random() < 0.15 else "")

    def match(self):
        left, family = self.column("a")
        extra = f" AND {self.condition('ab', 1)}" if self.rng.random() < 0.3 else ""
        return left, self.column("b", family)[0], extra

    def query(self):
        first, second = (quote(name) for name in self.rng.sample(list(TABLES), 2))
        left, right, extra = self.match()
        source, aliases, ids = f"{first} a", "a", "a.id"
        if self.rng.random() < 0.3:
            other = self.pick([second, f"(SELECT * FROM {second} ORDER BY id LIMIT 9)", f"(SELECT * FROM {second} WHERE abs(id) % 5 = 1)"])
            source, aliases, ids = f"{source} {self.pick(['', '', 'LEFT', 'RIGHT', 'FULL'])} JOIN {other} b ON {left} = {right}{extra}", "ab", "a.id, b.id"
        elif self.rng.random() < 0.2:
            test = self.pick([f"EXISTS (SELECT 1 FROM {second} b WHERE {left} = {right}{extra})", f"{left} IN (SELECT {right} FROM {second} b{self.where('b')})"])
            source = f"(SELECT * FROM {first} a WHERE {self.pick(['', 'NOT '])}{test}) a"
        values = ", ".join(self.value(aliases)[0] for _ in range(self.rng.randint(1, 2)))
        aggregates = ", ".join(self.aggregate(aliases) for _ in range(self.rng.randint(1, 3)))
        order = ", ".join(f"{self.value(aliases)[0]} {self.pick(['ASC', 'DESC'])} {self.pick(['', 'NULLS FIRST'])}" for _ in range(self.rng.randint(1, 2)))
        filtered = source + self.where(aliases)
        return self.pick(
            [
                f"SELECT {ids}, {values} FROM {source} WHERE {self.condition(aliases)}",
                f"SELECT {ids} FROM {source} WHERE {self.condition(aliases)}",
                f"SELECT {aggregates} FROM {filtered}",
                f"SELECT {values}, {aggregates} FROM {filtered} GROUP BY {values}{self.pick(['', ' HAVING count(*) > 2'])}",
                f"SELECT DISTINCT {values} FROM {filtered}",
                f"SELECT {ids} FROM {filtered} ORDER BY {order}, {ids} LIMIT {self.pick([1, 7, 30])}",
            ]
        )
