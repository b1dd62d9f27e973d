"""The window functions and row patterns of random queries. Standard library only."""

from __future__ import annotations

from abc import ABC
from dataclasses import dataclass

from random_expressions import Choices, Column, Expressions, Scope
from random_kinds import DATE, DECIMAL, DOUBLE, INTEGER, TEXT, ZONED, Kind

DISTANCES = {
    INTEGER: ["0", "1", "3", "2000"],
    DECIMAL: ["0.0", "0.5", "1.5"],
    DOUBLE: ["0e0", "0.25e0", "1e0"],
    DATE: ["INTERVAL '0' DAY", "INTERVAL '2' DAY"],
    ZONED: ["INTERVAL '0' HOUR", "INTERVAL '1' HOUR", "INTERVAL '6' HOUR"],
}


@dataclass(frozen=True)
class Window:
    """A window without its frame. Only one with a total order may tell peers apart."""

    sql: str
    keys: list[Column]
    is_total: bool


class Windows(Expressions, ABC):
    def window(self, columns: list[Column], unique: list[Column]) -> Window:
        """No two rows agree on all of `unique`."""
        partition = ", ".join(column.sql for column in self.some(columns, 0, 2))
        keys, is_total = self.some(columns, self.chance(0.8), 1 + self.chance(0.3)), self.chance(0.5)
        keys += [column for column in unique if is_total and column not in keys]
        order = ", ".join(self.order([key]) for key in keys)
        return Window(" ".join([f"PARTITION BY {partition}"] * bool(partition) + [f"ORDER BY {order}"] * bool(order)), keys, is_total)

    def frame(self, scope: Scope, window: Window) -> str:
        if self.chance(0.25):
            return ""
        unit = self.random.choice(["RANGE"] + ["ROWS"] * 3 * window.is_total + ["GROUPS"] * bool(window.keys))
        if unit == "RANGE":
            # The first distance is zero, at which DuckDB leaves out peers.
            distances = DISTANCES.get(window.keys[0].kind, [])[self.portable :] if len(window.keys) == 1 else []
        else:
            distances = DISTANCES[INTEGER] + [f"coalesce(abs({self.pick(scope.columns, INTEGER).sql} % 4), 1)"]
        places = sorted(self.random.choices([0, 1, 1, 2, 3, 3, 4] if distances else [0, 2, 4], k=2))
        bounds = ["UNBOUNDED PRECEDING", "{} PRECEDING", "CURRENT ROW", "{} FOLLOWING", "UNBOUNDED FOLLOWING"]
        start, end = (bounds[place].format(self.random.choice(distances or [""])) for place in (places[0] % 4, places[1] or 4))
        return f" {unit} {start}" if end == "CURRENT ROW" and self.chance(0.5) else f" {unit} BETWEEN {start} AND {end}"

    def rank(self, window: Window) -> str:
        return f"{self.random.choice(['rank', 'dense_rank'] + ['row_number'] * 2 * window.is_total)}() OVER ({window.sql})"

    def window_call(self, scope: Scope, kind: Kind, window: Window) -> str:
        framed, bare = f" OVER ({window.sql}{self.frame(scope, window)})", f" OVER ({window.sql})"
        nulls = "" if self.portable else self.random.choice(["", " IGNORE NULLS", " IGNORE NULLS", " RESPECT NULLS"])
        value = self.value(scope, kind, 1)

        def count(least: int) -> str:
            return self.random.choice([str(least), "1", "2", "3", "2100", f"coalesce({least} + abs({self.pick(scope.columns, INTEGER).sql} % 3), 1)"])

        def shifted() -> str:
            rest = [count(0), f"CAST({self.leaf(scope, kind)} AS {kind.sql})"][: self.random.randint(0, 2)]
            return f"{self.random.choice(['lag', 'lead'])}({', '.join([f'CAST({value} AS {kind.sql})' if rest[1:] else value, *rest])}){nulls}{bare}"

        choices: Choices = [lambda: self.aggregate(scope, kind, framed)] * 3
        if window.is_total:
            choices += [shifted, shifted, lambda: f"{self.random.choice(['first', 'last'])}_value({value}){nulls}{framed}"]
            choices += [lambda: f"nth_value({value}, {count(1)}){nulls}{framed}"]
        if window.is_total and kind.form == "array" and scope.rows < 1000:
            choices += [lambda: f"slice(array_agg({self.part(scope, kind.parts[0], kind.holds_nulls, 1)}){framed}, 1, 4)"] * 2
        if kind == INTEGER:
            choices += [lambda: self.rank(window)] + [lambda: f"ntile({self.random.choice([1, 3, 7, 3000])}){bare}"] * window.is_total
        if kind == DOUBLE:
            choices += [lambda: f"floor(61 * {self.random.choice(['percent_rank', 'cume_dist'])}(){bare})"] * 2
        return self.either(*choices)

    def pattern(self, size: int) -> str:
        """Only single variables repeat without a bound, so that matching does not take exponential time."""
        if size == 0 or self.chance(0.25):
            return self.random.choice("ABC") + self.random.choice(["", "", "", "+", "*", "?", "+?", "*?", "{2}", "{1,3}", "??"])
        first, second = self.pattern(size - 1), self.pattern(size - 1)
        return self.random.choice([f"{first} {second}"] * 3 + [f"({first} | {second})", f"({first} {second})?", f"PERMUTE({first}, {second})"])

    def recognition(self, table: list[Column]) -> tuple[str, list[Column]]:
        """MATCH_RECOGNIZE over a table whose first column is unique, and its columns."""
        pattern = self.pattern(2)
        variables = [name for name in "ABC" if name in pattern]

        def reading(kind: Kind, is_measure: bool) -> str:
            column = self.pick(table, kind).sql if any(c.kind == kind for c in table) else None
            value = f"{self.random.choice(['', 'U.', *(f'{name}.' for name in variables)])}{column}"
            final = "FINAL " * (is_measure and self.chance(0.3))
            choices = [value, f"PREV({value})", f"NEXT({value}, 2)", f"{final}FIRST({value})", f"{final}LAST({value}, 1)", f"PREV(FIRST({value}, 1))"]
            choices += [f"{final}max({value})"] * kind.is_orderable + [f"{final}sum({value})", f"{final}count({value})", "MATCH_NUMBER()"] * (kind == INTEGER)
            return self.random.choice(choices + ["CLASSIFIER()"] * 3 * (kind == TEXT)) if column else self.constant(kind)

        def definition(name: str) -> str:
            kind = self.random.choice([INTEGER, INTEGER, TEXT, self.kind()])
            return f"{name} AS coalesce({self.pick(table, kind).sql} {self.comparison(kind)} {reading(kind, False)}, {self.chance(0.5)})"

        keys = self.some(table[1:], 1, 2)
        measures = [Column(self.name("c"), kind) for kind in [INTEGER, *self.kinds()]]
        rows = self.random.choice(["ONE ROW PER MATCH", "ALL ROWS PER MATCH", "ALL ROWS PER MATCH OMIT EMPTY MATCHES", "ALL ROWS PER MATCH WITH UNMATCHED ROWS"])
        clauses = [
            f"PARTITION BY {', '.join(key.sql for key in keys)} ORDER BY {table[0].sql}{self.direction()}",
            f"MEASURES {', '.join(f'{reading(measure.kind, True)} AS {measure.sql}' for measure in measures)}",
            f"{rows} AFTER MATCH SKIP {'TO NEXT ROW' if 'ONE' in rows and self.chance(0.5) else 'PAST LAST ROW'}",
            f"PATTERN ({pattern}) SUBSET U = ({', '.join(variables[:2])})",
            f"DEFINE {', '.join(definition(name) for name in variables[: self.random.randint(1, 3)])}",
        ]
        return f"MATCH_RECOGNIZE ({' '.join(clauses)})", measures + (keys if "ONE" in rows else table)
