"""The tables that random queries read, as SQL. Standard library only."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

from random_kinds import BOOLEAN, DATE, DECIMAL, DOUBLE, INTEGER, OTHER_KINDS, TEXT, Kind

PORTABLE_COLUMNS = {
    "id": INTEGER,  # unique
    "j": INTEGER,  # each value about twice, and in some tables far apart
    "k": INTEGER,  # few values, one of them frequent
    "m": DECIMAL,
    "w": DECIMAL,  # beyond 64 bits
    "f": DOUBLE,  # quarters, so that a sum does not depend on its order
    "s": TEXT,
    "t": TEXT,  # long, with a common start
    "d": DATE,
    "b": BOOLEAN,
}
SPREAD_COLUMNS = ("id", "j")  # an equality on these matches few rows
DIGITS = "(VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9))"


@dataclass(frozen=True)
class Table:
    name: str
    rows: int
    has_nulls: bool = True
    key_step: int = 1

    def query(self, numbers: str | None = None, portable: bool = False) -> str:
        """The table's rows, one for each n of `numbers`. DuckDB runs the portable form, which has no NaN: it takes NaN to equal NaN."""
        factors = itertools.count(10007, 7906)

        def draw(prime: int, count: int) -> str:
            return f"((n + {self.rows}) * (n + 7) * {prime} % 1000003 % {count})"

        def column(name: str, prime: int, value: str) -> str:
            return f"CASE WHEN {draw(prime, 6)} > 0 THEN {value} END AS {name}" if self.has_nulls else f"{value} AS {name}"

        def stored(kind: Kind, nullable: bool) -> str:
            """One of a few values, so that many are equal."""
            has_nulls = nullable and self.has_nulls
            if kind.form == "row":
                fields = ", ".join(stored(part, kind.holds_nulls) for part in kind.parts)
                return f"if({draw(next(factors), 5)} >= {int(has_nulls)}, CAST(ROW({fields}) AS {kind.sql}))"
            if kind.parts:
                items = f"ARRAY[{', '.join(stored(kind.parts[-1], kind.holds_nulls) for _ in range(3))}]"
                count = f"nullif({draw(next(factors), 4 + has_nulls)}, 4)"
                if kind.form == "array":
                    return f"slice({items}, 1, {count})"
                a, b, c = kind.parts[0].literals[:3]
                keys = f"CAST(if({draw(next(factors), 2)} = 0, ARRAY[{a}, {b}, {c}], ARRAY[{b}, {a}, {c}]) AS array({kind.parts[0].sql}))"
                return f"map(slice({keys}, 1, {count}), slice({items}, 1, {count}))"
            choices = ("0.25e0", "1e0", "nan()") if kind == DOUBLE else kind.literals[: 6 if kind in OTHER_KINDS.values() else 2]
            return f"element_at(CAST(ARRAY[{', '.join(choices)}] AS array({kind.sql})), 1 + {draw(next(factors), len(choices) + has_nulls)})"

        quarters = f"CAST({draw(313, 9)} - 4 AS double) * 0.25e0"
        columns = [
            "n AS id",
            column("j", 8191, f"{draw(7919, self.rows // 2 + 3)} * {self.key_step}"),
            column("k", 6007, f"CAST(greatest({draw(104729, 11)} - 5, -1) AS integer)"),
            column("m", 5003, f"CAST(({draw(911, 13)} - 4) * 0.5 AS decimal(9, 2))"),
            column("w", 4001, f"CAST(CASE WHEN {draw(577, 4)} = 0 THEN 100000000000000000000.0 ELSE 0 END + {draw(419, 5)} AS decimal(30, 2))"),
            column("f", 3001, quarters if portable else f"CASE WHEN {draw(211, 7)} = 0 THEN nan() ELSE {quarters} END"),
            column("s", 2003, f"substr('abcabcabcabcabcabc', {draw(173, 3)} + 1, {draw(733, 4)} * {draw(97, 6)})"),
            column("t", 1009, f"'abcabcabcabcabc' || CAST({draw(3571, self.rows // 3 + 2)} AS varchar)"),
            column("d", 9001, f"CAST(DATE '2020-02-26' + INTERVAL '1' DAY * CAST({draw(641, 9)} AS integer) AS date)"),
            column("b", 7001, f"{draw(257, 3)} = 0"),
        ]
        columns += [] if portable else [f"{stored(kind, True)} AS {name}" for name, kind in OTHER_KINDS.items()]
        places = range(len(str(self.rows)))
        number = " + ".join(f"d{place}.n * {10**place}" for place in places)
        digits = ", ".join(f"{DIGITS} d{place}(n)" for place in places)
        numbers = numbers or f"SELECT CAST({number} AS bigint) AS n FROM {digits} WHERE {number} < {self.rows}"
        return f"SELECT {', '.join(columns)} FROM ({numbers}) numbers"


SMALL = [Table("empty", 0), Table("one", 1), Table("few", 5), Table("full7", 7, has_nulls=False), Table("twelve", 12), Table("thirty", 30)]
LARGE = [Table("paged", 2500), Table("sparse", 9000, key_step=10_000_019), Table("dense", 20000, has_nulls=False), Table("large", 70000)]
# Not stored: its numbers come from the TPC-H generator as a query runs.
GENERATED = Table("generated", 1500)
GENERATED_NUMBERS = "SELECT custkey AS n FROM tpch.tiny.customer"
