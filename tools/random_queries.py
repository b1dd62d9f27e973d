"""Seeded random queries. Each has one right answer, raises no error, and is quick. Standard library only."""

from __future__ import annotations

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from random_tables import COLUMNS, SPREAD_COLUMNS, Kind

MOST_PAIRS = 300_000  # that a join without a selective key may form
KINDS: list[Kind] = ["integer", "integer", "integer", "integer", "decimal", "double", "text", "text", "date", "boolean"]
LITERALS: dict[Kind, list[str]] = {
    "integer": ["-1", "0", "1", "2", "3", "4", "5", "9", "11", "2047", "4100", "10000019", "5000000000"],
    "decimal": ["0.00", "1.50", "-0.5", "2.0", "3.0", "100000000000000000001.00"],
    "double": ["0e0", "0.25e0", "-0.5e0", "1e0"],
    "text": ["''", "'a'", "'ab'", "'bca'", "'c'", "'abcabcabcabc'", "'abcabcabcabcabc1'", "'abcabcabcabcabc3'"],
    "date": ["DATE '2020-02-26'", "DATE '2020-02-29'", "DATE '2020-03-02'"],
    "boolean": ["true", "false"],
}
SQL_TYPES = {"integer": "bigint", "decimal": "decimal(9, 2)", "text": "varchar"}
COMPARISONS = ["=", "=", "<>", "<", "<=", ">", ">="]


@dataclass(frozen=True)
class Column:
    sql: str
    kind: Kind
    is_spread: bool = False


@dataclass(frozen=True)
class Relation:
    sql: str
    columns: list[Column]
    rows: int  # about the most that it has


@dataclass(frozen=True)
class Scope:
    """What an expression may read, for how many rows it runs, and how deep its subqueries may nest."""

    columns: list[Column]
    outer: list[Column]
    rows: int
    depth: int


@dataclass(frozen=True)
class Query:
    sql: str
    is_ordered: bool

    def for_duckdb(self) -> str:
        sql = self.sql.replace("TRY(", "(")  # its integer division by zero is null already
        return re.sub(r"ORDER BY ([^()]*?) FETCH FIRST (\d+) ROWS WITH TIES", r"QUALIFY rank() OVER (ORDER BY \1) <= \2", sql)


class Generator:
    def __init__(self, seed: int, tables: dict[str, int], portable: bool) -> None:
        """`tables` gives the rows for each FROM item. Portable queries mean the same to DuckDB."""
        self.random = random.Random(seed)
        self.tables = [Relation(sql, [Column(*c, c[0] in SPREAD_COLUMNS) for c in COLUMNS.items()], rows) for sql, rows in tables.items()]
        self.portable = portable
        self.names = 0

    def query(self) -> Query:
        top = Scope([], [], 1, self.random.choice([1, 1, 2, 2, 3]))
        named = []
        while self.chance(0.15):
            body, name = self.body(replace(top, depth=1), self.kinds()), self.name("w")
            named.append(f"{name} AS ({body.sql})")
            self.tables += [replace(body, sql=name)] * 6
        prefix = f"WITH {', '.join(named)} " if named else ""
        body = self.body(top, self.kinds())
        if body.rows > 3000:
            return Query(f"{prefix}SELECT {self.summary(body.columns)} FROM ({body.sql}) q", False)
        if self.chance(0.3):
            return Query(f"{prefix}SELECT * FROM ({body.sql}) q ORDER BY {self.order(body.columns)}", True)
        return Query(f"{prefix}SELECT * FROM ({body.sql}) q" if named else body.sql, False)

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def either(self, *choices: Callable[[], str]) -> str:
        return self.random.choice(choices)()

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def kinds(self) -> list[Kind]:
        return self.random.choices(KINDS, k=self.random.randint(1, 3))

    def summary(self, columns: list[Column]) -> str:
        """Aggregates that stand for a result too large to fetch."""
        items = ["count(*)"]
        numbers = {"text": "length({0}) + strpos({0}, '1')", "date": "day({0})", "boolean": "CAST({0} AS integer)"}
        for column in columns:
            number = numbers.get(column.kind, "{0}").format(column.sql)
            items += [f"count({column.sql})", f"min({column.sql})", f"max({column.sql})", f"sum({number})"]
        return ", ".join(items)

    def order(self, columns: list[Column]) -> str:
        keys = self.random.sample(columns, len(columns))
        return ", ".join(key.sql + self.random.choice(["", "", " DESC", " NULLS FIRST", " DESC NULLS FIRST"]) for key in keys)

    # Expressions

    def literal(self, kind: Kind) -> str:
        return f"CAST(NULL AS {SQL_TYPES.get(kind, kind)})" if self.chance(0.06) else self.random.choice(LITERALS[kind])

    def pick(self, columns: Sequence[Column], kind: Kind) -> Column:
        fitting = [column for column in columns if column.kind == kind]
        return self.random.choice(fitting) if fitting else Column(self.literal(kind), kind)

    def leaf(self, scope: Scope, kind: Kind) -> str:
        return self.pick(scope.outer if scope.outer and self.chance(0.2) else scope.columns, kind).sql

    def value(self, scope: Scope, kind: Kind, size: int = 2) -> str:
        if size == 0 or self.chance(0.55):
            return self.literal(kind) if self.chance(0.08) else self.leaf(scope, kind)
        if scope.depth and self.chance(0.3):
            return f"({self.single_row(scope, kind)})"
        if kind == "boolean":
            return f"({self.condition(scope, size - 1)})"

        def part() -> str:
            return self.value(scope, kind, size - 1)

        def quotient() -> str:
            dividend, divisor = self.leaf(scope, kind), self.leaf(scope, kind)
            return self.random.choice([f"TRY({dividend} / {divisor} + 1)", f"CASE WHEN {divisor} <> 0 THEN {dividend} % {divisor} END"])

        general = [
            lambda: f"coalesce({part()}, {self.literal(kind) if self.chance(0.5) else part()})",
            lambda: f"nullif({part()}, {part()})",
            lambda: f"CASE WHEN {self.condition(scope, size - 1)} THEN {part()}{f' ELSE {part()}' if self.chance(0.7) else ''} END",
        ]
        sums = [lambda: f"({part()} {self.random.choice('+-')} {part()})"]
        particular: dict[Kind, list[Callable[[], str]]] = {
            "integer": [lambda: f"({part()} % {self.random.randint(2, 5)})", lambda: f"length({self.leaf(scope, 'text')})", quotient, *sums],
            "decimal": sums,
            "double": sums,
            "text": [lambda: f"({part()} || {part()})", lambda: f"substr({part()}, 2)", lambda: f"upper({part()})"],
        }
        return self.either(*general, *particular.get(kind, []))

    def condition(self, scope: Scope, size: int = 2) -> str:
        if size and self.chance(0.3):
            first, second = self.condition(scope, size - 1), self.condition(scope, size - 1)
            return self.random.choice([f"({first} AND {second})", f"({first} OR {second})", f"({first} OR {second})", f"(NOT ({first}))"])
        kind, negation = self.random.choice(KINDS), self.random.choice(["", "NOT "])
        left = self.value(scope, kind, min(size, 1))

        def right() -> str:
            return self.literal(kind) if self.chance(0.5) else self.value(scope, kind, min(size, 1))

        if scope.depth and self.chance(0.35):
            rows = self.body(self.within(scope), [kind]).sql
            # Trino's = ALL and <> ANY of a null need not be null.
            quantified = self.random.choice(["< ANY", ">= ANY", "> ALL", "<= ALL", "<> ALL"] + ([] if self.portable else ["= ALL", "<> ANY"]))
            return self.random.choice([f"{negation}EXISTS ({rows})", f"{left} {negation}IN ({rows})"] * 2 + [f"{left} {quantified} ({rows})"])
        return self.either(
            *[lambda: f"{left} {self.random.choice(COMPARISONS)} {right()}"] * 4,
            lambda: f"{left} IS {negation}NULL",
            lambda: f"({left} IS {negation}DISTINCT FROM {right()})",
            lambda: f"{left} {negation}BETWEEN {right()} AND {right()}",
            lambda: f"{left} {negation}IN ({', '.join(self.literal(kind) for _ in range(self.random.choice([1, 2, 3, 20])))})",
            lambda: f"{self.leaf(scope, 'text')} {negation}LIKE '{self.random.choice(['a%', '%1', '%ca%', '_b%'])}'",
        )

    def aggregate(self, scope: Scope, kind: Kind) -> str:
        # DuckDB gives an aggregate of outer columns alone to the outer query.
        own = replace(scope, outer=[], depth=0) if self.portable else scope
        distinct = "DISTINCT " if self.chance(0.25) else ""
        functions = ["min", "max"] + (["sum", "sum"] if kind in ("integer", "decimal", "double") else [])
        call = f"{self.random.choice(functions)}({distinct}{self.value(own, kind, 1)})"
        if kind == "integer" and self.chance(0.6):
            call = "count(*)" if self.chance(0.5) else f"count({distinct}{self.value(own, self.random.choice(KINDS), 1)})"
        return f"{call} FILTER (WHERE {self.condition(own, 0)})" if self.chance(0.15) else call

    def link(self, left: Sequence[Column], right: Sequence[Column]) -> str:
        kind = self.random.choice(KINDS)
        operator = self.random.choice(["="] * 7 + ["IS NOT DISTINCT FROM", "<", "<>"])
        return f"({self.pick(left, kind).sql} {operator} {self.pick(right, kind).sql})"

    def selective_link(self, left: Sequence[Column], right: Sequence[Column]) -> str:
        return " = ".join(self.random.choice([column.sql for column in side if column.is_spread]) for side in (left, right))

    # Queries. Their scope has no columns of its own, and its rows say how often they run.

    def within(self, scope: Scope) -> Scope:
        if self.chance(0.25):
            return Scope([], [], 1 if scope.rows < 100 else scope.rows, scope.depth - 1)
        return Scope([], scope.columns + (scope.outer if self.chance(0.5) else []), scope.rows, scope.depth - 1)

    def single_row(self, scope: Scope, kind: Kind) -> str:
        inner = self.within(scope)
        if self.chance(0.25):
            body = self.body(inner, [kind])
            return f"SELECT * FROM ({body.sql}) {self.name('q')} ORDER BY {self.order(body.columns)} LIMIT 1"
        source, rows = self.filtered_source(inner)
        having = f" HAVING count(*) {self.random.choice(COMPARISONS)} 1" if self.chance(0.1) else ""
        return f"SELECT {self.aggregate(rows, kind)} FROM {source}{having}"

    def table(self, most_rows: int) -> Relation:
        fitting = [table for table in self.tables if table.rows <= most_rows]
        return self.aliased(self.random.choice(fitting or [min(self.tables, key=lambda table: table.rows)]))

    def aliased(self, relation: Relation) -> Relation:
        alias = self.name("t")
        return Relation(f"{relation.sql} {alias}", [replace(c, sql=f"{alias}.{c.sql}") for c in relation.columns], relation.rows)

    def derived(self, scope: Scope) -> Relation:
        body = self.body(replace(scope, depth=scope.depth - 1), ["integer", *self.kinds()])
        return self.aliased(replace(body, sql=f"({body.sql})"))

    def item(self, scope: Scope) -> Relation:
        return self.derived(scope) if scope.depth and self.chance(0.25) else self.table(MOST_PAIRS // scope.rows)

    def join(self, scope: Scope, left: Relation) -> Relation:
        kind = self.random.choice(["JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "CROSS JOIN"])
        each = replace(scope, rows=scope.rows * max(left.rows, 1))
        if scope.depth and kind in ("CROSS JOIN", "LEFT JOIN") and self.chance(0.3):
            right = self.derived(replace(each, outer=left.columns + scope.outer))
            sql = f"{left.sql} {kind} LATERAL {right.sql}{' ON true' if kind == 'LEFT JOIN' else ''}"
            return Relation(sql, left.columns + right.columns, max(left.rows, 1) * max(right.rows, 1))
        right = self.item(scope)
        links, rows = [self.link(left.columns, right.columns)], (left.rows + 1) * (right.rows + 1)
        has_keys = all(any(column.is_spread for column in side.columns) for side in (left, right))
        if kind != "CROSS JOIN" and has_keys and (rows * scope.rows > MOST_PAIRS or self.chance(0.3)):
            links, rows = [self.selective_link(left.columns, right.columns), *links[: self.chance(0.3)]], 2 * (left.rows + right.rows + 1)
        elif rows * scope.rows > MOST_PAIRS:
            return left
        columns = left.columns + right.columns
        if self.chance(0.4):
            # DuckDB's outer joins take neither subqueries nor outer columns.
            plain = kind == "FULL JOIN" or (self.portable and kind != "JOIN")
            links.append(self.condition(Scope(columns, [] if plain else scope.outer, rows * scope.rows, 0 if plain else scope.depth), 1))
        if rows > 4 * (left.rows + right.rows):
            columns = [replace(column, is_spread=False) for column in columns]
        return Relation(f"{left.sql} {kind} {right.sql}" + ("" if kind == "CROSS JOIN" else f" ON {' AND '.join(links)}"), columns, rows)

    def filtered_source(self, scope: Scope) -> tuple[str, Scope]:
        """What follows FROM, up to GROUP BY, and the scope of its rows."""
        is_keyed = any(column.is_spread for column in scope.outer) and self.chance(0.4)
        if is_keyed:
            source = self.aliased(self.random.choice([table for table in self.tables if any(c.is_spread for c in table.columns)]))
            conditions, rows = [self.selective_link(source.columns, scope.outer)], 2
        else:
            source = self.item(scope)
            while self.chance(0.2 if scope.outer else 0.45):
                source = self.join(scope, source)
            conditions, rows = [self.link(source.columns, scope.outer)] if scope.outer and self.chance(0.7) else [], max(source.rows, 1)
        inner = Scope(source.columns, scope.outer, max(scope.rows * rows, source.rows), scope.depth)
        while self.chance(0.35):
            conditions.append(self.condition(inner))
        return source.sql + (f" WHERE {' AND '.join(conditions)}" if conditions else ""), inner

    def select(self, scope: Scope, kinds: list[Kind]) -> Relation:
        source, inner = self.filtered_source(scope)
        rows, clauses = max(inner.rows // scope.rows, 1), ""
        if self.chance(0.3):
            keys = self.random.sample(inner.columns, self.random.randint(0, min(2, len(inner.columns))))
            groups = replace(inner, columns=keys)
            values = [self.value(groups, k) if any(key.kind == k for key in keys) and self.chance(0.7) else self.aggregate(inner, k) for k in kinds]
            clauses = f" GROUP BY {', '.join(key.sql for key in keys)}" if keys else ""
            if self.chance(0.3):
                results = [Column(self.aggregate(inner, "integer"), "integer")]
                test = self.condition(replace(groups, columns=keys + results, depth=0)) if self.chance(0.5) else self.condition(groups, 1)
                clauses += f" HAVING {test}" if keys else f" HAVING {results[0].sql} > 1"
            rows = rows if keys else 1
        else:
            values = [self.value(inner, kind) for kind in kinds]
        spread = {column.sql for column in inner.columns if column.is_spread}
        columns = [Column(self.name("c"), kind, value in spread) for kind, value in zip(kinds, values, strict=True)]
        items = ", ".join(f"{value} AS {column.sql}" for value, column in zip(values, columns, strict=True))
        return Relation(f"SELECT {'DISTINCT ' if self.chance(0.12) else ''}{items} FROM {source}{clauses}", columns, rows)

    def body(self, scope: Scope, kinds: list[Kind]) -> Relation:
        result = self.select(scope, kinds)
        if self.chance(0.15):
            other, operator = self.body(scope, kinds), self.random.choice(["UNION ALL", "UNION ALL", "UNION", "INTERSECT", "EXCEPT"])
            columns = [replace(a, is_spread=a.is_spread and b.is_spread) for a, b in zip(result.columns, other.columns, strict=True)]
            sql = f"SELECT * FROM (({result.sql}) {operator} ({other.sql})) {self.name('q')}"
            result = Relation(sql, columns, result.rows + other.rows)
        if not self.chance(0.15):
            return result
        count = self.random.choice([1, 2, 3, 10] + [2500] * (result.rows > 2500))
        sql = f"SELECT * FROM ({result.sql}) {self.name('q')} ORDER BY "
        if self.chance(0.25):
            return replace(result, sql=f"{sql}{self.order(result.columns[:1])} FETCH FIRST {count} ROWS WITH TIES")
        offset = f" OFFSET {self.random.choice([1, 2, result.rows // 3])}" if self.chance(0.3) else ""
        lead = ""
        if scope.depth and self.chance(0.2):
            lead = f"({self.single_row(Scope(result.columns, [], result.rows * scope.rows, 1), 'integer')}), "
        return Relation(f"{sql}{lead}{self.order(result.columns)}{offset} LIMIT {count}", result.columns, min(count, result.rows))
