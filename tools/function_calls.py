"""Calls each deterministic function that SHOW FUNCTIONS lists on columns of awkward values, here and in Trino."""

from __future__ import annotations

import collections
import itertools
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

from edge_values import EdgeValues, split_list, split_type
from query_oracles import connect, difference
from trino_faults import excuse
from trino_wire import Answer, Session, row_difference

ROWS = 24  # for each signature
GROUP_ROWS = 4  # for an aggregate or a window function
MOST_PARTS = 4  # of the rows, when errors split them. Trino keeps each statement in memory for 15 minutes.
TOLERANCE = 1e-9
ANY_TYPES = ["bigint", "integer", "double", "real", "varchar", "varchar", "boolean", "decimal(5, 2)", "decimal(30, 10)", "date", "char(3)"]
ANY_TYPES += ["timestamp(6) with time zone", "varbinary", "array(double)", "row(bigint, varchar)"]
DECIMALS = ["decimal(1, 0)", "decimal(3, 3)", "decimal(9, 2)", "decimal(18, 0)", "decimal(19, 4)", "decimal(38, 0)", "decimal(38, 20)"]
# Their time or memory grows with a number, and Trino cannot be stopped within a call.
NUMBERS = ["tinyint", "smallint", "integer", "bigint", "real", "double", "decimal(p,s)", "decimal(p,s)"]
TEMPORALS = ["date", *(f"{name}(p){zone}" for name in ("time", "timestamp") for zone in ("", " with time zone"))]
TEMPORALS += ["interval day to second", "interval year to month"]
OTHERS = ["boolean", "varchar", "varchar(4)", "char(x)", "varbinary", "json", "uuid", "ipaddress", "array(A)", "map(varchar, B)", "row(C, D)"]
NEED_MODEST_NUMBERS = r"[lr]pad|repeat|sequence|.*_cdf|round|truncate|numeric_histogram|approx_.*|.*digest_agg|m(in|ax)(_by)?"
# Only the types and errors of these are compared.
NOT_REPEATABLE = r"current_.*|local.*|now|version|approx_.*|.*digest.*|empty_approx_set|merge|numeric_histogram|hash_counts|reduce_agg"
# Arguments of aggregates that must be the same for a whole group.
SETTINGS = r"approx_(distinct/1|most_frequent/[02]|percentile/[123])|m(in|ax)(/1|_by/2)|numeric_histogram/0|qdigest_agg/2|reduce_agg/1|ntile/0"
# These have a syntax of their own, or raise the error that they are given.
NOT_CALLED = r"fail|current_(catalog|schema|date|time|timestamp|user|path)|local.*|listagg|normalize"


@dataclass(frozen=True)
class Call:
    name: str
    sql: str  # which reads the columns a0, a1 and so on
    form: str  # scalar, aggregate or window
    groups: list[list[str]]  # of rows. Each group is answered by itself.
    columns: str

    def statement(self, groups: list[list[str]], catches: bool = True) -> str:
        source = f"(VALUES {', '.join(row for group in groups for row in group)}) t({self.columns})"
        if self.form == "aggregate":
            return f"SELECT g, {self.sql} FROM {source} GROUP BY g ORDER BY g"
        if self.form == "window":
            return f"SELECT g, {self.sql} OVER (PARTITION BY g ORDER BY n) FROM {source} ORDER BY g, n"
        return f"SELECT g, {f'TRY({self.sql}), TRY({self.sql} IS NULL)' if catches else self.sql} FROM {source} ORDER BY g"


def concrete_types(choose: random.Random, signature: str) -> list[str]:
    if signature.endswith("..."):
        signature = ", ".join([signature.removesuffix("...")] * 3).replace("any", "varchar", 1).replace("any", "A", 1).replace("any", "B")
    bound: dict[str, str] = collections.defaultdict(lambda: choose.choice(["bigint", "double"] if "qdigest" in signature else ANY_TYPES))
    signature = re.sub(r"\b[A-Z]\b", lambda found: bound[found[0]], signature)
    signature = re.sub(r"decimal\([a-z], ?[a-z]\)", lambda _: choose.choice(DECIMALS), signature)
    signature = re.sub(r"varchar\([a-z]\)", lambda _: choose.choice(["varchar", "varchar(99)"]), signature)
    signature = re.sub(r"\bchar\([a-z]\)", lambda _: f"char({choose.choice([1, 4, 20])})", signature)
    return split_list(re.sub(r"\(p\)", lambda _: f"({choose.choice([0, 1, 3, 3, 6, 9, 12])})", signature))


def function_argument(values: EdgeValues, types: list[str]) -> str:
    """A lambda from all but the last of `types` to the last."""
    names = [f"x{index}" for index in range(len(types) - 1)]
    fitting = [name for name, sql_type in zip(names, types, strict=False) if sql_type == types[-1]]
    result = values.choose.choice(fitting) if fitting else values.draw(types[-1])
    if types == [types[0], types[0], "integer"]:  # a comparator must be consistent
        return "(x0, x1) -> CAST(x0 IS NULL AS integer) - CAST(x1 IS NULL AS integer)"
    return f"({', '.join(names)}) -> if({names[-1]} IS DISTINCT FROM {values.draw(types[-2])}, {result}, {values.draw(types[-1], 0.3)})"


def make_call(seed: int, name: str, signature: str, form: str, template: str = "") -> Call:
    """An operator has a `template`, in which {0} is an argument; {type} takes the signature's last type."""
    choose = random.Random(f"{seed} {name}({signature})")
    types = concrete_types(choose, signature)
    target = types.pop() if "{type}" in template else ""
    is_modest = bool(re.fullmatch(NEED_MODEST_NUMBERS, name))
    values = [EdgeValues(choose, f"{name}/{target or place}", is_modest) for place in range(len(types))]
    columns = [place for place, sql_type in enumerate(types) if not sql_type.startswith("function")]
    arguments = [f"a{place}" if place in columns else function_argument(values[place], split_type(types[place])[1]) for place in range(len(types))]
    size, groups = 1 if form == "scalar" else GROUP_ROWS, []
    for group in range(ROWS // size if types else 1):
        settings = {place: values[place].draw(types[place]) for place in columns if re.fullmatch(SETTINGS, f"{name}/{place}")}
        rows = [[str(group), str(n), *(settings.get(place) or values[place].draw(types[place]) for place in columns)] for n in range(size)]
        groups.append([f"({', '.join(row)})" for row in rows])
    order = " ORDER BY n" if form == "aggregate" and types and len(columns) == len(types) else ""
    sql = template.format(*arguments, type=target) or f"{name}({', '.join(arguments)}{order})"
    return Call(name, sql, form, groups, ", ".join(["g", "n", *(f"a{place}" for place in columns)]))


def operators(seed: int) -> Iterator[tuple[str, str, str]]:
    """The name, signature and template of casts and operators. Of the many on two numbers, a seed takes some."""
    choose, everything = random.Random(seed), NUMBERS + TEMPORALS + OTHERS
    for first, second in itertools.product(everything, repeat=2):
        yield "cast", f"{first}, {second}", "CAST({0} AS {type})"
        if first == second or ({first, second} <= set(NUMBERS + TEMPORALS) and choose.random() < 0.3):
            yield "compare", f"{first}, {second}", "ARRAY[{0} = {1}, {0} IS DISTINCT FROM {1}, {0} IN ({1}, {1}), nullif({0}, {1}) IS NULL]"
            yield "order", f"{first}, {second}", "ARRAY[{0} < {1}, {0} >= {1}]"
    for first, second in itertools.product(NUMBERS + TEMPORALS, repeat=2):
        for name, symbol in {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "modulus": "%"}.items():
            if not {first, second} <= set(NUMBERS) or choose.random() < 0.3:
                yield name, f"{first}, {second}", f"({{0}} {symbol} {{1}})"


def calls(url: str, seed: int, pattern: str) -> Iterator[Call]:
    for name, _, signature, form, is_deterministic, _ in connect(url).run("SHOW FUNCTIONS")["rows"]:
        if is_deterministic and re.fullmatch(pattern, name) and not re.fullmatch(NOT_CALLED, name):
            yield make_call(seed, name, signature, form)
    for name, signature, template in operators(seed):
        if re.fullmatch(pattern, name):
            yield make_call(seed, name, signature, "scalar", template)


def is_refused(answer: Answer) -> bool:
    """Whether the statement failed whatever its rows."""
    return answer.get("error") in ("FUNCTION_NOT_FOUND", "TYPE_MISMATCH", "SYNTAX_ERROR", "CLIENT_FAILURE", "CLIENT_TIMEOUT", "COMPILER_ERROR")


def answers(sessions: list[Session], call: Call, groups: list[list[str]]) -> Iterator[tuple[list[list[str]], list[Answer]]]:
    """Each session's answer for parts of the groups, which are halved until an error belongs to one group."""
    results = [session.run(call.statement(groups)) for session in sessions]
    if len(groups) > 1 and any("error" in result for result in results) and not any(map(is_refused, results)):
        yield from answers(sessions, call, groups[: len(groups) // 2])
        yield from answers(sessions, call, groups[len(groups) // 2 :])
    else:
        yield groups, results


def functions_alone(url: str, seed: int, pattern: str) -> Iterator[str]:
    """Describes each call that ends in an internal error, or whose answer for a row depends on the rows beside it."""
    session = connect(url)
    for call in calls(url, seed, pattern):
        whole = session.run(call.statement(call.groups))
        if whole.get("error") in ("GENERIC_INTERNAL_ERROR", "SYNTAX_ERROR", "CLIENT_FAILURE", "CLIENT_TIMEOUT"):
            yield f"{whole}\n{call.statement(call.groups)}"
        elif "rows" in whole and not re.fullmatch(NOT_REPEATABLE, call.name):
            kept = [row for row in whole["rows"] if (len(call.groups) - 1 - row[0]) % 3 == 0]
            if fault := difference(whole | {"rows": kept}, session.run(call.statement(call.groups[::-3])), True, TOLERANCE):
                yield f"{fault}\n{call.statement(call.groups)}"


def differences(ours: Session, trino: Session, call: Call) -> Iterator[tuple[str, str]]:
    """What differs, and a statement that shows it."""
    caught = []
    for groups, (answer, expected) in itertools.islice(answers([ours, trino], call, call.groups), MOST_PARTS):
        if fault := difference(expected | {"rows": []}, answer | {"rows": []}, True):
            yield fault, call.statement(groups[:1], catches=False)
        elif "rows" in expected and not re.fullmatch(NOT_REPEATABLE, call.name):
            for got, wanted in zip(answer["rows"], expected["rows"], strict=True):
                if fault := row_difference([wanted[1:]], [got[1:]], True, 1e-5 if "real" in expected["types"][1] or "inverse" in call.name else TOLERANCE):
                    yield fault, call.statement([call.groups[got[0]]], catches=False)
                elif wanted[2:] == [None]:
                    caught.append(call.groups[got[0]])
    for group in caught[:1]:  # TRY hid the name of its error
        sql = call.statement([group], catches=False)
        if fault := difference(trino.run(sql), ours.run(sql), True):
            yield fault, sql


def functions_against_trino(url: str, trino_url: str, seed: int, pattern: str, excused: collections.Counter[str]) -> Iterator[str]:
    """Describes up to two differences for each signature, and counts those that are known."""
    ours, trino = connect(url), connect(trino_url)
    for call in calls(url, seed, pattern):
        faults = []
        for fault, sql in differences(ours, trino, call):
            if reason := excuse(fault, sql):
                excused[reason] += 1
            else:
                faults.append(f"{call.name}: {fault}\n{sql}")
        yield from faults[:2]
