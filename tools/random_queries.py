"""Seeded random queries. Each has one right answer, raises no error, and is quick. Standard library only."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from random_expressions import Column, Scope
from random_kinds import BOOLEAN, DATE, INTEGER, NUMBERS, OTHER_KINDS, TEXT, Kind
from random_tables import PORTABLE_COLUMNS, SPREAD_COLUMNS
from random_windows import Windows

MOST_PAIRS = 300_000  # that a join without a selective key may form
MOST_RANGE_PAIRS = 7_000_000  # that a selective range may have to test, with the optimiser off
MOST_PATTERN_ROWS = 3000
MOST_ELEMENTS = 4  # about, in an array
MOST_STEPS = 3  # of a recursion


@dataclass(frozen=True)
class Relation:
    sql: str
    columns: list[Column]
    rows: int  # about the most that it has


@dataclass(frozen=True)
class Query:
    sql: str
    is_ordered: bool

    def for_duckdb(self) -> str:
        sql = self.sql.replace("TRY(", "(")  # its integer division by zero is null already
        return re.sub(r"ORDER BY ([^()]*?) FETCH FIRST (\d+) ROWS WITH TIES", r"QUALIFY rank() OVER (ORDER BY \1) <= \2", sql)


class Generator(Windows):
    def __init__(self, seed: int, tables: dict[str, int], portable: bool) -> None:
        """`tables` gives the rows for each FROM item. Portable queries mean the same to DuckDB."""
        super().__init__(seed, portable)
        columns = [Column(name, kind, name in SPREAD_COLUMNS) for name, kind in (PORTABLE_COLUMNS | OTHER_KINDS).items() if kind in self.all_kinds]
        self.stored = [Relation(sql, columns, rows) for sql, rows in tables.items()]
        self.tables = list(self.stored)

    def query(self) -> Query:
        top = Scope([], [], 1, self.random.choice([0, 1, 1, 1, 2, 2, 3]))
        named: list[str] = []
        is_recursive = self.chance(0.06)
        while self.chance(0.15) or (is_recursive and not named):
            name = self.name("w")
            body = self.recursion(name) if is_recursive and not named else self.body(replace(top, depth=1), self.kinds())
            named.append(f"{name}({', '.join(column.sql for column in body.columns)}) AS ({body.sql})")
            self.tables += [replace(body, sql=name)] * 12
        prefix = f"WITH {'RECURSIVE ' * is_recursive}{', '.join(named)} " if named else ""
        body = self.body(top, self.kinds())
        if body.rows > 3000:
            return Query(f"{prefix}SELECT {self.summary(body.columns)} FROM ({body.sql}) q", False)
        names = [column.sql for column in body.columns]
        shown = [column.kind.canonical(column.sql) for column in body.columns]
        outer = f"{prefix}SELECT {'*' if shown == names else ', '.join(shown)} FROM ({body.sql}) q"
        if self.chance(0.3):
            return Query(f"{outer} ORDER BY {self.order(body.columns)}", True)
        return Query(outer if named or shown != names else body.sql, False)

    def summary(self, columns: list[Column]) -> str:
        """Aggregates that stand for a result too large to fetch."""
        if not self.portable:
            text = " || ';' || ".join(f"coalesce({column.kind.text(column.sql)}, '?')" for column in columns)
            return f"count(*), {', '.join(f'count({column.sql})' for column in columns)}, sum(crc32(to_utf8({text})))"
        items = ["count(*)"]
        numbers = {TEXT: "length({0}) + strpos({0}, '1')", DATE: "day({0})", BOOLEAN: "CAST({0} AS integer)"}
        for column in columns:
            number = column.sql if column.kind in NUMBERS else numbers[column.kind].format(column.sql)
            items += [f"count({column.sql})", f"min({column.sql})", f"max({column.sql})", f"sum({number})"]
        return ", ".join(items)

    # A query's scope has no columns of its own, and its rows say how often it runs.

    def within(self, scope: Scope) -> Scope:
        rows = max(scope.rows, 1)
        if self.chance(0.25):
            return Scope([], [], 1 if rows < 100 else rows, scope.depth - 1)
        return Scope([], scope.columns + (scope.outer if self.chance(0.5) else []), rows, scope.depth - 1)

    def subquery(self, scope: Scope, kinds: list[Kind]) -> str:
        return self.body(self.within(scope), kinds).sql

    def single_row(self, scope: Scope, kinds: list[Kind]) -> str:
        inner = self.within(scope)
        if self.chance(0.25):
            body = self.body(inner, kinds)
            return f"SELECT * FROM ({body.sql}) {self.name('q')} ORDER BY {self.order(body.columns)} LIMIT 1"
        source, rows = self.filtered_source(inner)
        having = f" HAVING count(*) {self.comparison(INTEGER)} 1" if self.chance(0.1) else ""
        return f"SELECT {', '.join(self.aggregate(rows, kind) for kind in kinds)} FROM {source}{having}"

    def recursion(self, name: str) -> Relation:
        """The body of a recursive query, whose first column counts the steps."""
        kinds, table = self.kinds(), self.table(3000)
        columns = [Column(self.name("c"), kind) for kind in [INTEGER, *kinds]]
        step = self.aliased(Relation(name, columns, table.rows))
        count, rows = step.columns[0].sql, table.rows
        if self.chance(0.5):
            other = self.table(30 if rows < 10 else 5)
            step = Relation(f"{step.sql} JOIN {other.sql} ON {self.link(step.columns, other.columns)}", step.columns + other.columns, 0)
            rows *= max(other.rows // 3, 2) ** MOST_STEPS

        def values(source: Relation) -> str:
            return ", ".join(f"CAST({self.value(Scope(source.columns, [], rows, 0), kind, 1)} AS {kind.sql})" for kind in kinds)

        test = f" AND {self.condition(Scope(step.columns, [], rows, 0), 1)}" if self.chance(0.3) else ""
        first = f"SELECT CAST(0 AS bigint), {values(table)} FROM {table.sql}"
        rest = f"SELECT {count} + 1, {values(step)} FROM {step.sql} WHERE {count} < {MOST_STEPS}{test}"
        return Relation(f"{first} UNION{self.random.choice(['', ' ALL'])} {rest}", columns, rows * (MOST_STEPS + 1))

    def table(self, most_rows: int) -> Relation:
        fitting = [table for table in self.tables if table.rows <= most_rows]
        fitting = fitting or [min(self.tables, key=lambda table: table.rows)]
        return self.aliased(self.random.choices(fitting, [min(table.rows + 1, 8) for table in fitting])[0])

    def aliased(self, relation: Relation) -> Relation:
        alias = self.name("t")
        return Relation(f"{relation.sql} {alias}", [replace(c, sql=f"{alias}.{c.sql}") for c in relation.columns], relation.rows)

    def derived(self, scope: Scope) -> Relation:
        body = self.body(replace(scope, depth=scope.depth - 1), [INTEGER, *self.kinds()])
        return self.aliased(replace(body, sql=f"({body.sql})"))

    def item(self, scope: Scope) -> Relation:
        if scope.outer and self.chance(0.25) and (elements := self.unnest(Scope(scope.outer, [], scope.rows, 0))):
            return elements
        if not self.portable and self.chance(0.04):
            table = self.random.choice([t for t in self.stored if t.rows * scope.rows <= MOST_PATTERN_ROWS] or self.stored[:1])
            clause, columns = self.recognition(table.columns)
            return self.aliased(Relation(f"{table.sql} {clause}", columns, table.rows))
        return self.derived(scope) if scope.depth and self.chance(0.25) else self.table(MOST_PAIRS // scope.rows)

    def unnest(self, scope: Scope) -> Relation | None:
        wholes = [column.kind for column in scope.columns if column.kind.form in ("array", "map")]
        if not wholes:
            return None
        wholes = self.random.choices(wholes, k=self.random.choice([1, 1, 2]))
        if any(whole.form == "map" for whole in wholes):  # its entries have no order
            wholes, ordinality = wholes[:1], False
        else:
            ordinality = self.chance(0.4)
        kinds = [kind for whole in wholes for kind in (whole.parts[0].parts if whole.parts[0].form == "row" else whole.parts)]
        alias, names = self.name("t"), [Column(self.name("c"), kind) for kind in kinds + [INTEGER] * ordinality]
        sql = f"UNNEST({', '.join(self.value(scope, whole, 1) for whole in wholes)}){' WITH ORDINALITY' * ordinality}"
        sql += f" {alias}({', '.join(column.sql for column in names)})"
        return Relation(sql, [replace(column, sql=f"{alias}.{column.sql}") for column in names], MOST_ELEMENTS)

    def join(self, scope: Scope, left: Relation) -> Relation:
        kind = self.random.choice(["JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "CROSS JOIN"])
        each = replace(scope, rows=scope.rows * max(left.rows, 1))
        if kind in ("CROSS JOIN", "LEFT JOIN") and self.chance(0.5):
            right = self.unnest(Scope(left.columns, scope.outer, each.rows, 0)) if self.chance(0.7) and each.rows < MOST_PAIRS else None
            if not right and scope.depth:
                right = self.derived(replace(each, outer=left.columns + scope.outer))
                right = replace(right, sql=f"LATERAL {right.sql}")
            if right:
                sql = f"{left.sql} {kind} {right.sql}{' ON true' if kind == 'LEFT JOIN' else ''}"
                return Relation(sql, left.columns + right.columns, max(left.rows, 1) * max(right.rows, 1))
        right = self.item(scope)
        if right.sql.startswith("UNNEST"):  # which is joined on no condition
            kind = "CROSS JOIN"
        links, rows = [self.link(left.columns, right.columns)], (left.rows + 1) * (right.rows + 1)
        has_keys = all(any(column.is_spread for column in side.columns) for side in (left, right))
        if kind != "CROSS JOIN" and has_keys and (rows * scope.rows > MOST_PAIRS or self.chance(0.3)):
            is_range = rows * scope.rows < MOST_RANGE_PAIRS and self.chance(0.5)
            links = [self.selective_link(left.columns, right.columns, is_range), *links[: self.chance(0.3)]]
            rows = (4 if is_range else 2) * (left.rows + right.rows + 1)
        elif rows * scope.rows > MOST_PAIRS:
            return left
        elif self.chance(0.2):
            links.append(self.link(left.columns, right.columns))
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
            is_range = source.rows * scope.rows < MOST_RANGE_PAIRS and self.chance(0.4)
            conditions, rows = [self.selective_link(source.columns, scope.outer, is_range)], 4 if is_range else 2
        else:
            source = self.item(scope)
            while self.chance(0.2 if scope.outer else 0.45):
                source = self.join(scope, source)
            conditions, rows = [self.link(source.columns, scope.outer)] if scope.outer and self.chance(0.7) else [], max(source.rows, 1)
        inner = Scope(source.columns, scope.outer, max(scope.rows * rows, source.rows), scope.depth)
        while self.chance(0.35):
            conditions.append(self.condition(inner) if self.chance(0.6) else f"({self.condition(inner)} OR {self.condition(inner, 0)})")
        return source.sql + (f" WHERE {' AND '.join(conditions)}" if conditions else ""), inner

    def grouping(self, keys: list[Column]) -> tuple[str, int]:
        """What follows GROUP BY, which names every key, and the number of its sets."""
        names = [key.sql for key in keys]
        if self.chance(0.65):
            return ", ".join(names), 1
        if self.chance(0.5):
            plain = self.random.randrange(len(names))
            return ", ".join([*names[:plain], f"{self.random.choice(['CUBE', 'ROLLUP'])} ({', '.join(names[plain:])})"]), 2 ** len(names)
        sets = [self.random.sample(names, self.random.randint(0, len(names))) for _ in range(self.random.randint(1, 2))]
        sets.append([name for name in names if self.chance(0.5) or not any(name in names_of_set for names_of_set in sets)])
        distinct = "DISTINCT " if not self.portable and self.chance(0.2) else ""
        return f"{distinct}GROUPING SETS ({', '.join('(' + ', '.join(names_of_set) + ')' for names_of_set in sets)})", len(sets)

    def projection(self, kinds: list[Kind], values: list[str], source: list[Column]) -> tuple[str, list[Column]]:
        spread = {column.sql for column in source if column.is_spread}
        columns = [Column(self.name("c"), kind, value in spread) for kind, value in zip(kinds, values, strict=True)]
        return ", ".join(f"{value} AS {column.sql}" for value, column in zip(values, columns, strict=True)), columns

    def select(self, scope: Scope, kinds: list[Kind]) -> Relation:
        source, inner = self.filtered_source(scope)
        rows, clauses = max(inner.rows // scope.rows, 1), ""
        if self.chance(0.3):
            keys = self.some(inner.columns, 0, 2 + self.chance(0.2))
            groups = replace(inner, columns=keys)
            values = [self.value(groups, k) if any(key.kind == k for key in keys) and self.chance(0.7) else self.aggregate(inner, k) for k in kinds]
            sets, count = self.grouping(keys) if keys else ("", 0)
            clauses, rows = f" GROUP BY {sets}" if keys else "", max(rows * count, 1)
            if count > 1 and INTEGER in kinds and self.chance(0.5):
                values[kinds.index(INTEGER)] = f"grouping({', '.join(key.sql for key in self.some(keys, 1, 3))})"
            if self.chance(0.3):
                results = [Column(self.aggregate(inner, INTEGER), INTEGER)]
                test = self.condition(replace(groups, columns=keys + results, depth=0), 0) if self.chance(0.5) else self.condition(groups, 1)
                clauses += f" HAVING {test}" if keys else f" HAVING {results[0].sql} > 1"
        else:
            values = [self.value(inner, kind) for kind in kinds]
        items, columns = self.projection(kinds, values, inner.columns)
        return Relation(f"SELECT {'DISTINCT ' if self.chance(0.12) else ''}{items} FROM {source}{clauses}", columns, rows)

    def windowed(self, scope: Scope, kinds: list[Kind]) -> Relation:
        if self.chance(0.5):
            source = self.aliased(self.random.choice([t for t in self.stored if t.rows * scope.rows <= MOST_PAIRS] or self.stored[:1]))
            unique = source.columns[:1]
            if scope.outer or self.chance(0.3):
                test = self.link(source.columns, scope.outer) if scope.outer else self.condition(Scope(source.columns, [], source.rows, 0))
                source = replace(source, sql=f"{source.sql} WHERE {test}")
        else:
            body = self.select(replace(scope, depth=max(scope.depth - 1, 0)), [*kinds, self.kind()])
            source = self.aliased(replace(body, sql=f"(SELECT DISTINCT * FROM ({body.sql}) {self.name('q')})"))
            unique = source.columns
        inner = Scope(source.columns, [] if self.portable else scope.outer, source.rows * scope.rows, 0)
        windows, clause = [self.window(source.columns, unique) for _ in range(2)], ""
        if self.chance(0.25):
            name = self.name("v")
            clause, windows[0] = f" WINDOW {name} AS ({windows[0].sql})", replace(windows[0], sql=name)
        is_ranked = self.chance(0.3)
        share = 0.2 if is_ranked else 0.7
        values = [self.window_call(inner, k, self.random.choice(windows)) if self.chance(share) else self.leaf(inner, k) for k in kinds]
        items, columns = self.projection(kinds, values, source.columns)
        if not is_ranked:
            return Relation(f"SELECT {items} FROM {source.sql}{clause}", columns, source.rows)
        rank, test = self.name("c"), self.random.choice(["= 1", "= 2", "<= 1", "< 3", "<= 5", "< 1", "BETWEEN 2 AND 3", "> 2", "<= 2100"])
        sql = f"SELECT {items}, {self.rank(windows[0])} AS {rank} FROM {source.sql}{clause}"
        return Relation(f"SELECT {', '.join(c.sql for c in columns)} FROM ({sql}) {self.name('q')} WHERE {rank} {test}", columns, source.rows)

    def body(self, scope: Scope, kinds: list[Kind]) -> Relation:
        result = self.windowed(scope, kinds) if self.chance(0.17) else self.select(scope, kinds)
        if self.chance(0.15):
            other = self.body(scope, kinds)
            operator = self.random.choice(["UNION ALL", "UNION ALL", "UNION", "INTERSECT", "EXCEPT", "INTERSECT ALL", "EXCEPT ALL"])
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
            lead = f"({self.single_row(Scope(result.columns, [], result.rows * scope.rows, 1), [INTEGER])}), "
        return Relation(f"{sql}{lead}{self.order(result.columns)}{offset} LIMIT {count}", result.columns, min(count, result.rows))
