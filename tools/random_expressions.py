"""The expressions of random queries: values, conditions and aggregates. Standard library only."""

from __future__ import annotations

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from random_kinds import BOOLEAN, CHAR, DATE, DECIMAL, DOUBLE, INTEGER, JSON, NUMBERS, OTHER_KINDS, PORTABLE_KINDS, TEXT, UUID, ZONED, Kind

EQUALITIES = ["=", "=", "<>"]
INEQUALITIES = ["<", "<=", ">", ">="]
Choices = list[Callable[[], str]]


@dataclass(frozen=True)
class Column:
    sql: str
    kind: Kind
    is_spread: bool = False


@dataclass(frozen=True)
class Scope:
    """What an expression may read, for how many rows it runs, and how deep its subqueries may nest."""

    columns: list[Column]
    outer: list[Column]
    rows: int
    depth: int


class Expressions(ABC):
    def __init__(self, seed: int, portable: bool) -> None:
        """Portable expressions mean the same to DuckDB."""
        self.random = random.Random(seed)
        self.portable = portable
        self.names = 0
        # A query keeps to a few of the other kinds, so that its parts meet.
        others = [] if portable or self.chance(0.3) else self.random.sample(list(OTHER_KINDS.values()), 2)
        self.all_kinds = PORTABLE_KINDS + others * 5 + [part for kind in others for part in kind.parts]

    @abstractmethod
    def subquery(self, scope: Scope, kinds: list[Kind]) -> str:
        """A query that may read the scope."""

    @abstractmethod
    def single_row(self, scope: Scope, kinds: list[Kind]) -> str:
        """The same, with at most one row."""

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def either(self, *choices: Callable[[], str]) -> str:
        return self.random.choice(choices)()

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def kind(self) -> Kind:
        return self.random.choice(self.all_kinds)

    def kinds(self) -> list[Kind]:
        return self.random.choices(self.all_kinds, k=self.random.randint(1, 3))

    def some(self, columns: Sequence[Column], least: int, most: int) -> list[Column]:
        fitting = [column for column in columns if column.kind in self.all_kinds]
        return self.random.sample(fitting, min(len(fitting), self.random.randint(least, most)))

    def direction(self) -> str:
        return self.random.choice(["", "", " DESC", " NULLS FIRST", " DESC NULLS FIRST"])

    def order(self, columns: list[Column]) -> str:
        return ", ".join(key.kind.sort_key(key.sql) + self.direction() for key in self.random.sample(columns, len(columns)))

    # Values

    def constant(self, kind: Kind) -> str:
        if kind.parts:
            return self.construct(kind, lambda part, nullable: self.literal(part) if nullable else self.constant(part))
        return "nan()" if kind == DOUBLE and not self.portable and self.chance(0.1) else self.random.choice(kind.literals)

    def literal(self, kind: Kind) -> str:
        return f"CAST(NULL AS {'decimal(9, 2)' if kind == DECIMAL else kind.sql})" if self.chance(0.06) else self.constant(kind)

    def construct(self, kind: Kind, part: Callable[[Kind, bool], str]) -> str:
        if kind.form == "row":
            return f"ROW({', '.join(part(field, kind.holds_nulls) for field in kind.parts)})"
        count = self.random.choice([0, 1, 1, 1, 2, 2, 3])
        if count == 0:
            return f"CAST({'MAP()' if kind.form == 'map' else 'ARRAY[]'} AS {kind.sql})"
        items = f"ARRAY[{', '.join(part(kind.parts[-1], kind.holds_nulls) for _ in range(count))}]"
        return items if kind.form == "array" else f"MAP(ARRAY[{', '.join(self.random.sample(kind.parts[0].literals[:3], count))}], {items})"

    def pick(self, columns: Sequence[Column], kind: Kind) -> Column:
        fitting = [column for column in columns if column.kind == kind]
        return self.random.choice(fitting) if fitting else Column(self.literal(kind), kind)

    def leaf(self, scope: Scope, kind: Kind) -> str:
        return self.pick(scope.outer if scope.outer and self.chance(0.2) else scope.columns, kind).sql

    def part(self, scope: Scope, kind: Kind, nullable: bool, size: int) -> str:
        value = self.value(scope, kind, size)
        return value if nullable else f"coalesce({value}, {self.constant(kind)})"

    def function(self, scope: Scope, kinds: Sequence[Kind], body: Callable[[Scope], str]) -> str:
        """A lambda, whose body reads its arguments and captures columns."""
        arguments = [Column(self.name("x"), kind) for kind in kinds]
        inner = replace(scope, columns=scope.columns + arguments * 3, depth=0)
        return f"({', '.join(argument.sql for argument in arguments)}) -> {body(inner)}"

    def value(self, scope: Scope, kind: Kind, size: int = 2) -> str:
        if size == 0 or self.chance(0.55):
            return self.literal(kind) if self.chance(0.08) else self.leaf(scope, kind)
        if scope.depth and self.chance(0.3):
            return f"({self.single_row(scope, list(kind.parts) if kind.form == 'row' and kind.holds_nulls and self.chance(0.5) else [kind])})"
        if kind == BOOLEAN:
            return f"({self.condition(scope, size - 1)})"

        def same() -> str:
            return self.value(scope, kind, size - 1)

        general: Choices = [
            lambda: f"coalesce({same()}, {self.literal(kind) if self.chance(0.5) else same()})",
            lambda: f"nullif({same()}, {same()})",
            lambda: f"CASE WHEN {self.condition(scope, size - 1)} THEN {same()}{f' ELSE {same()}' if self.chance(0.7) else ''} END",
        ]
        particular = self.collections(scope, kind, size - 1) if kind.parts else self.scalars(scope, kind, size - 1)
        wholes = [whole for whole in dict.fromkeys(self.all_kinds) if whole.parts]
        return self.either(*general, *particular, *(choice for whole in wholes for choice in self.readings(scope, whole, kind, size - 1)))

    def scalars(self, scope: Scope, kind: Kind, size: int) -> Choices:
        def same() -> str:
            return self.value(scope, kind, size)

        def quotient() -> str:
            dividend, divisor = self.leaf(scope, kind), self.leaf(scope, kind)
            return self.random.choice([f"TRY({dividend} / {divisor} + 1)", f"CASE WHEN {divisor} <> 0 THEN {dividend} % {divisor} END"])

        def text() -> str:
            other = self.kind()
            return other.text(self.value(scope, other, size))

        sums: Choices = [lambda: f"({same()} {self.random.choice('+-')} {same()})"]
        choices: dict[Kind, Choices] = {
            INTEGER: [lambda: f"({same()} % {self.random.randint(2, 5)})", lambda: f"length({self.leaf(scope, TEXT)})", quotient, *sums],
            DECIMAL: sums,
            DOUBLE: sums,
            TEXT: [lambda: f"({same()} || {same()})", lambda: f"substr({same()}, 2)", lambda: f"upper({same()})", *[text] * (not self.portable)],
            CHAR: [lambda: f"CAST({self.value(scope, TEXT, size)} AS char({self.random.choice([1, 2, 14])}))"],
            ZONED: [lambda: f"({same()} AT TIME ZONE 'Asia/Tokyo')", lambda: f"({same()} + INTERVAL '1' HOUR)"],
            JSON: [lambda: f"json_extract({same()}, '$.b')", lambda: f"CAST({self.value(scope, INTEGER, size)} AS json)"],
            UUID: [lambda: f"CAST(CAST({same()} AS varchar) AS uuid)"],
        }
        return choices.get(kind, [])

    def collections(self, scope: Scope, kind: Kind, size: int) -> Choices:
        """Ways to make an array, a map or a row."""
        element = kind.parts[-1]

        def same() -> str:
            return self.value(scope, kind, size)

        def mapper(*kinds: Kind) -> str:
            return self.function(scope, kinds, lambda inner: self.part(inner, element, kind.holds_nulls, 1))

        def test() -> str:
            return self.function(scope, kind.parts, lambda inner: self.condition(inner, 0))

        choices: Choices = [lambda: self.construct(kind, lambda part, nullable: self.part(scope, part, nullable, size))] * 2
        choices.append(lambda: f"CAST({same()} AS {kind.sql})")
        if kind.form == "map":
            choices += [lambda: f"map_concat({same()}, {same()})", lambda: f"map_filter({same()}, {test()})"]
            choices += [lambda: f"transform_values({same()}, {mapper(*kind.parts)})"]
        if kind.form == "array":
            choices += [lambda: f"transform({same()}, {mapper(element)})", lambda: f"filter({same()}, {test()})"]
            choices += [lambda: f"zip_with({same()}, {same()}, {mapper(element, element)})", lambda: f"concat({same()}, {same()})"]
            choices += [lambda: f"{self.random.choice(['reverse', 'array_distinct'] + ['array_sort'] * element.is_orderable)}({same()})"]
        return choices

    def readings(self, scope: Scope, whole: Kind, kind: Kind, size: int) -> Choices:
        """Ways to get a value of `kind` from a collection."""

        def source() -> str:
            return self.value(scope, whole, size)

        def field() -> str:
            index = whole.parts.index(kind)
            return f"({source()})[{index + 1}]" if self.chance(0.5) else f"CAST({source()} AS {whole.sql}).{'xyz'[index]}"

        def fold() -> str:
            step = self.function(scope, [kind, *whole.parts], lambda inner: f"CAST({self.value(inner, kind, 1)} AS {kind.sql})")
            return f"reduce({source()}, CAST({self.leaf(scope, kind)} AS {kind.sql}), {step}, e -> e)"

        if whole.form == "row":
            return [field] * 2 * (kind in whole.parts)
        choices: Choices = [lambda: f"cardinality({source()})"] * (kind == INTEGER)
        if whole.parts[-1] == kind and whole.form == "map":
            choices += [lambda: f"element_at({source()}, {self.leaf(scope, whole.parts[0])})"] * 2
        elif whole.parts[-1] == kind:
            choices += [lambda: f"element_at({source()}, {self.random.choice([1, 2, -1])})", lambda: f"TRY(({source()})[2])", fold]
        return choices

    # Conditions

    def comparison(self, kind: Kind) -> str:
        return self.random.choice(EQUALITIES + INEQUALITIES * kind.is_orderable)

    def condition(self, scope: Scope, size: int = 2) -> str:
        if size and self.chance(0.3):
            first, second = self.condition(scope, size - 1), self.condition(scope, size - 1)
            return self.random.choice([f"({first} AND {second})", f"({first} OR {second})", f"({first} OR {second})", f"(NOT ({first}))"])
        kind, negation = self.kind(), self.random.choice(["", "NOT "])
        left = self.value(scope, kind, min(size, 1))

        def right() -> str:
            return self.literal(kind) if self.chance(0.5) else self.value(scope, kind, min(size, 1))

        if scope.depth and self.chance(0.35):
            if not self.portable and self.chance(0.15):
                kinds = [kind, self.kind()]
                test = f"{negation}IN ({self.subquery(scope, kinds)})" if self.chance(0.7) else f"= ({self.single_row(scope, kinds)})"
                return f"({left}, {self.leaf(scope, kinds[1])}) {test}"
            rows = self.subquery(scope, [kind])
            # Trino's = ALL and <> ANY of a null need not be null.
            ordered = ["< ANY", ">= ANY", "> ALL", "<= ALL"] + ([] if self.portable else ["= ALL", "<> ANY"])
            quantified = self.random.choice(["<> ALL"] + ordered * kind.is_orderable)
            return self.random.choice([f"{negation}EXISTS ({rows})", f"{left} {negation}IN ({rows})"] * 2 + [f"{left} {quantified} ({rows})"])
        choices: Choices = [
            *[lambda: f"{left} {self.comparison(kind)} {right()}"] * 4,
            lambda: f"{left} IS {negation}NULL",
            lambda: f"({left} IS {negation}DISTINCT FROM {right()})",
            lambda: f"{left} {negation}IN ({', '.join(self.literal(kind) for _ in range(self.random.choice([1, 2, 3, 3 if kind.parts else 20])))})",
            lambda: f"{self.leaf(scope, TEXT)} {negation}LIKE '{self.random.choice(['a%', '%1', '%ca%', '_b%'])}'",
        ]
        if kind.is_orderable:
            choices.append(lambda: f"{left} {negation}BETWEEN {right()} AND {right()}")
        if kind.form == "array" and size:
            match = self.random.choice(["any_match", "all_match", "none_match"])
            choices += [lambda: f"{match}({left}, {self.function(scope, kind.parts, lambda inner: self.condition(inner, 0))})"] * 2
        return self.either(*choices)

    # Aggregates

    def aggregate(self, scope: Scope, kind: Kind, over: str = "") -> str:
        """With `over`, a window function, which takes neither DISTINCT, FILTER nor ORDER BY."""
        # DuckDB gives an aggregate of outer columns alone to the outer query.
        own = replace(scope, outer=[], depth=0) if self.portable else scope
        distinct = "DISTINCT " if not over and self.chance(0.25) else ""
        suffix = over or (f" FILTER (WHERE {self.condition(own, 0)})" if self.chance(0.15) else "")
        value = self.value(own, kind, 1)

        def extreme() -> str:
            function = self.random.choice(["min", "max"])
            return f"{function}({distinct}{value}){suffix}" if kind.is_orderable else f"{function}_by({value}, {kind.text(value)}){suffix}"

        def listed(element: Kind, item: str) -> str:
            if distinct and element.is_orderable:  # the order must be that of the argument, and Trino cannot match lambdas or subqueries
                item = self.pick(own.columns, element).sql if "->" in item or "SELECT" in item else item
                return f"array_agg(DISTINCT {item} ORDER BY {item}{self.direction()}){suffix}"
            keys = [self.order([key]) for key in [*self.some(own.columns, 0, 1), Column(item, element)]]
            return f"array_agg({item} ORDER BY {', '.join(keys)}){suffix}"

        def collected() -> str:
            element = kind.parts[0]
            return f"slice({listed(element, self.part(replace(own, depth=0), element, kind.holds_nulls, 1))}, 1, 4)"

        choices: Choices = [extreme] * 2
        if kind in NUMBERS:
            choices += [lambda: f"sum({distinct}{value}){suffix}"] * 2
        if kind == INTEGER:
            choices += [lambda: f"count(*){suffix}", lambda: f"count({distinct}{self.value(own, self.kind(), 1)}){suffix}"] * 3
        if kind == BOOLEAN:
            choices += [lambda: f"bool_{self.random.choice(['and', 'or'])}({value}){suffix}"] * 2
        if kind == DOUBLE:
            choices.append(lambda: f"floor(4 * avg({distinct}{value}){suffix})")
        if not self.portable and not over:
            choices.append(lambda: f"element_at({listed(kind, self.leaf(own, kind))}, {self.random.choice([1, 2, -1])})")
            choices += [collected] * 4 * (kind.form == "array")
        if kind.parts == (TEXT, INTEGER) and not over:
            choices += [lambda: f"histogram(substr({self.leaf(own, TEXT)}, 1, 1)){suffix}"] * 2
        return self.either(*choices)

    # Links between two relations

    def link(self, left: Sequence[Column], right: Sequence[Column]) -> str:
        shared = {column.kind for column in left} & {column.kind for column in right}
        kind = self.random.choice([kind for kind in self.all_kinds if kind in shared] or self.all_kinds)
        a, b = self.pick(left, kind).sql, self.pick(right, kind).sql
        if not kind.is_orderable or self.chance(0.7):
            return f"({a} {self.random.choice(['='] * 7 + ['IS NOT DISTINCT FROM', '<>'])} {b})"
        widths = {INTEGER: "2", DECIMAL: "0.5", DOUBLE: "0.25e0", DATE: "INTERVAL '2' DAY", ZONED: "INTERVAL '6' HOUR"}

        def beyond(start: str, side: Sequence[Column]) -> str:
            if kind == TEXT and self.chance(0.7):
                return f"({start} || 'c')"
            return f"({start} + {widths[kind]})" if kind in widths and self.chance(0.7) else self.pick(side, kind).sql

        return f"({self.range_test(a, beyond(a, left), b, beyond(b, right))})" if self.chance(0.6) else f"({a} {self.random.choice(INEQUALITIES)} {b})"

    def range_test(self, a: str, a_end: str, b: str, b_end: str) -> str:
        """A point in a band, or two intervals that overlap."""
        less, greater = self.random.choice(["<", "<="]), self.random.choice([">", ">="])
        return self.random.choice(
            [f"{a} BETWEEN {b} AND {b_end}", f"{b} {greater} {a} AND {b} {less} {a_end}", f"{a} {less} {b_end} AND {a_end} {greater} {b}"]
        )

    def selective_link(self, left: Sequence[Column], right: Sequence[Column], is_range: bool) -> str:
        a, b = (self.random.choice([column.sql for column in side if column.is_spread]) for side in (left, right))
        if not is_range:
            return f"{a} = {b}"
        scales = ["{}", "{}", "({} * 0.5)", "({} + 100000000000000000000.0)", "({} * 0.25e0)", "lpad(CAST({} AS varchar), 14, '0')"]
        scale = self.random.choice(scales + ([] if self.portable else ["date_add('day', {} % 100003, DATE '1960-01-01')"]))
        return self.range_test(*(scale.format(end) for end in (a, f"({a} + 1)", b, f"({b} + 1)")))
