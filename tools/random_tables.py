"""The tables that random queries read, as SQL that Stretto and DuckDB both run. Standard library only."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Kind = Literal["integer", "decimal", "double", "text", "date", "boolean"]

COLUMNS: dict[str, Kind] = {
    "id": "integer",  # unique
    "j": "integer",  # each value about twice, and in some tables far apart
    "k": "integer",  # few values, one of them frequent
    "m": "decimal",
    "w": "decimal",  # beyond 64 bits
    "f": "double",  # quarters, so that a sum does not depend on its order
    "s": "text",
    "t": "text",  # long, with a common start
    "d": "date",
    "b": "boolean",
}
SPREAD_COLUMNS = ("id", "j")  # an equality on these matches few rows
DIGITS = "(VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9))"


@dataclass(frozen=True)
class Table:
    name: str
    rows: int
    has_nulls: bool = True
    key_step: int = 1

    def query(self, numbers: str | None = None, with_nan: bool = False) -> str:
        """The table's rows, one for each n of `numbers`. DuckDB takes NaN to equal NaN."""

        def draw(prime: int, count: int) -> str:
            return f"((n + {self.rows}) * (n + 7) * {prime} % 1000003 % {count})"

        def column(name: str, prime: int, value: str) -> str:
            return f"CASE WHEN {draw(prime, 6)} > 0 THEN {value} END AS {name}" if self.has_nulls else f"{value} AS {name}"

        quarters = f"CAST({draw(313, 9)} - 4 AS double) * 0.25e0"
        columns = [
            "n AS id",
            column("j", 8191, f"{draw(7919, self.rows // 2 + 3)} * {self.key_step}"),
            column("k", 6007, f"CAST(greatest({draw(104729, 11)} - 5, -1) AS integer)"),
            column("m", 5003, f"CAST(({draw(911, 13)} - 4) * 0.5 AS decimal(9, 2))"),
            column("w", 4001, f"CAST(CASE WHEN {draw(577, 4)} = 0 THEN 100000000000000000000.0 ELSE 0 END + {draw(419, 5)} AS decimal(30, 2))"),
            column("f", 3001, f"CASE WHEN {draw(211, 7)} = 0 THEN nan() ELSE {quarters} END" if with_nan else quarters),
            column("s", 2003, f"substr('abcabcabcabcabcabc', {draw(173, 3)} + 1, {draw(733, 4)} * {draw(97, 6)})"),
            column("t", 1009, f"'abcabcabcabcabc' || CAST({draw(3571, self.rows // 3 + 2)} AS varchar)"),
            column("d", 9001, f"CAST(DATE '2020-02-26' + INTERVAL '1' DAY * CAST({draw(641, 9)} AS integer) AS date)"),
            column("b", 7001, f"{draw(257, 3)} = 0"),
        ]
        places = range(len(str(self.rows)))
        number = " + ".join(f"d{place}.n * {10**place}" for place in places)
        digits = ", ".join(f"{DIGITS} d{place}(n)" for place in places)
        numbers = numbers or f"SELECT CAST({number} AS bigint) AS n FROM {digits} WHERE {number} < {self.rows}"
        return f"SELECT {', '.join(columns)} FROM ({numbers}) numbers"


SMALL = [Table("empty", 0), Table("one", 1), Table("few", 5), Table("full7", 7, has_nulls=False), Table("twelve", 12), Table("thirty", 30)]
LARGE = [Table("paged", 5000), Table("sparse", 9000, key_step=10_000_019), Table("dense", 20000, has_nulls=False), Table("large", 70000)]
# Not stored: its numbers come from the TPC-H generator as a query runs.
GENERATED = Table("generated", 1500)
GENERATED_NUMBERS = "SELECT custkey AS n FROM tpch.tiny.customer"
