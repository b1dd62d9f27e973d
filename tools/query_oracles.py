"""Three judges of a random query's answer: Stretto under other settings, DuckDB and Trino."""

from __future__ import annotations

import collections
import datetime
import functools
import os
import random
import re
import secrets
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Context, Decimal
from pathlib import Path
from typing import Any

from query_reducer import reduce_query
from random_queries import MOST_STEPS, Generator, Query
from random_tables import GENERATED, GENERATED_NUMBERS, LARGE, SMALL, Table
from trino_faults import excuse
from trino_wire import Answer, Session, row_difference

OPTIMIZERS = """inline_shared prune_columns push_predicates order_joins place_join_filters simplify_expressions propagate_empty
merge_projects remove_identity_project flatten_unions limit_through_project limit_over_sort remove_unused_sort relax_single_join
limit_existence_test limit_ranks prune_fields split_row_keys remove_redundant_distinct""".split()
# Without these, a join of large tables may become a cross product.
NEEDED_WHEN_LARGE = {"push_predicates"}
DUCKDB_SECONDS = 2
TRINO_SECONDS = 10
TRINO_LONGEST_QUERY = 2500  # it refuses most that are longer, or plans them for seconds
Verdict = tuple[str, str] | None  # the sort of a difference, and its description


def connect(url: str, properties: dict[str, str] | None = None) -> Session:
    return Session(url, "memory", "default", timeout=float(os.environ.get("QUERY_SECONDS", 60)), properties=properties or {})


def must_run(session: Session, sql: str) -> None:
    if "error" in (answer := session.run(sql)):
        raise RuntimeError(answer)


def create_tables(session: Session, tables: Iterable[Table], portable: bool = False) -> None:
    for table in tables:
        must_run(session, f"CREATE TABLE {table.name} AS {table.query(portable=portable)}")


def comparable(answer: Answer) -> list[list[Any]]:
    decimals = [name.startswith("decimal") for name in answer["types"]]
    return [[plain(Decimal(value)) if decimal and value else value for value, decimal in zip(row, decimals, strict=True)] for row in answer["rows"]]


def plain(value: Any) -> Any:
    """A value of DuckDB's as the protocol has it, and a decimal without its trailing zeros."""
    if isinstance(value, Decimal):
        return f"{value.normalize(Context(prec=40)):f}"
    return value.isoformat() if isinstance(value, datetime.date) else value


def difference(expected: Answer, answer: Answer, is_ordered: bool, tolerance: float = 0) -> str | None:
    """In names, types, rows or the name of the error."""
    if "error" in expected or "error" in answer:
        got, wanted = (f"{one['error']}: {one['message'][:200]}" if "error" in one else "rows" for one in (answer, expected))
        return None if answer.get("error") == expected.get("error") else f"{got}, expected {wanted}"
    for part in ("names", "types"):
        if answer[part] != expected[part]:
            return f"{part} {answer[part]}, expected {expected[part]}"
    return row_difference(expected["rows"], answer["rows"], is_ordered, tolerance)


def verdict(expected: Answer, answer: Answer, is_ordered: bool) -> Verdict:
    fault = difference(expected, answer, is_ordered)
    sort = [f"{one.get('error')} {re.sub('[^A-Za-z]', '', one.get('message', ''))[:24]}" for one in (expected, answer)]
    return (f"{sort} {fault[:4] == 'type'}", fault) if fault else None


def report(seed: int, query: Query, judge: Callable[[Query], Verdict]) -> Iterator[str]:
    """Describes the query if the judge finds fault with it, once it is as short as $REDUCE_SECONDS allow."""
    if not (found := judge(query)):
        return
    sort, fault = found

    def fails(sql: str) -> bool:
        nonlocal fault
        again = judge(Query(sql, query.is_ordered and sql.endswith(query.sql.rpartition(" q ")[2])))
        if again and again[0] == sort:
            fault = again[1]
        return again is not None and again[0] == sort

    sql = query.sql if "CLIENT_" in sort else reduce_query(query.sql, fails, float(os.environ.get("REDUCE_SECONDS", 20)))
    yield f"seed {seed}: {fault}\n{sql}"


def sizes(tables: Iterable[Table]) -> dict[str, int]:
    return {table.name: table.rows for table in tables}


def is_large(seed: int) -> bool:
    return seed % 4 == 0


def query_of(seed: int, large: dict[str, int], portable: bool = False) -> Query:
    return Generator(seed, sizes(SMALL[2:]) | large if is_large(seed) else sizes(SMALL), portable).query()


def random_settings(seed: int) -> Iterator[dict[str, str]]:
    choose = random.Random(seed)
    optional = [name for name in OPTIMIZERS if not (is_large(seed) and name in NEEDED_WHEN_LARGE)]
    yield {"disabled_optimizers": "%2C".join(optional)}
    yield {
        "disabled_optimizers": "%2C".join(choose.sample(optional, choose.randint(0, 3))),
        "join_reordering_strategy": choose.choice(["AUTOMATIC", "AUTOMATIC", "NONE"]),
        "enable_dynamic_filtering": choose.choice(["true", "true", "false"]),
        "spill_threshold": choose.choice(["1B", "30kB", "1GB"]),
    }
    yield {
        "force_exchanges": choose.choice(["true", "true", "false"]),
        "join_distribution_type": choose.choice(["AUTOMATIC", "BROADCAST", "PARTITIONED"]),
        "spill_threshold": choose.choice(["30kB", "1GB", "1GB"]),
    }


def against_itself(urls: Sequence[str], seeds: Sequence[int]) -> Iterator[str]:
    """Describes each query whose answer depends on the settings, or on which of the new servers runs it; the last has workers."""
    for url in urls:
        create_tables(connect(url), SMALL + LARGE)
    large = sizes(LARGE) | {f"({GENERATED.query(GENERATED_NUMBERS)})": GENERATED.rows}

    def judge(seed: int, query: Query) -> Verdict:
        first = connect(urls[0]).run(query.sql)
        if "error" in first:
            return verdict({}, first, False)
        for number, settings in enumerate(random_settings(seed)):
            url = urls[-1] if "force_exchanges" in settings else urls[(seed // 4 + number) % len(urls)]
            if found := verdict(first, connect(url, settings).run(query.sql), query.is_ordered):
                return found[0], f"with {settings}: {found[1]}"
        return None

    for seed in seeds:
        yield from report(seed, query_of(seed, large), functools.partial(judge, seed))


def across_processors(urls: dict[str, str], seeds: Sequence[int], tables: Sequence[Table] = LARGE) -> Iterator[str]:
    """Describes each query that the new servers, named by their processor, answer differently. All read large tables."""
    for url in urls.values():
        create_tables(connect(url), [*SMALL[2:], *tables])

    def judge(query: Query) -> Verdict:
        answers = {name: connect(url).run(query.sql) for name, url in urls.items()}
        first = next(iter(answers.values()))
        for name, answer in answers.items():
            if found := verdict(first, answer, query.is_ordered):
                return found[0], f"on {name}: {found[1]}"
        return None

    for seed in seeds:
        yield from report(seed, Generator(seed, sizes([*SMALL[2:], *tables]), portable=False).query(), judge)


def against_trino(url: str, trino_url: str, seeds: Sequence[int], excused: collections.Counter[str]) -> Iterator[str]:
    """Describes each query that Trino answers differently, and counts those that it is known to refuse or get wrong."""
    # Its dynamic filters fail on keys that hold a null.
    properties = {"max_recursion_depth": str(MOST_STEPS + 1), "enable_dynamic_filtering": "false"}
    trino = Session(trino_url, "memory", f"fuzz_{secrets.token_hex(4)}", properties=properties)

    def judge(original: Query, query: Query) -> Verdict:
        answer = connect(url).run(query.sql)
        if query != original and "error" in answer and "error" not in connect(url).run(original.sql):
            return None  # most edits of the reducer end here
        expected = trino.run(query.sql)
        found = verdict(expected, answer, query.is_ordered)
        if found and (reason := excuse(found[1], query.sql)):
            excused[reason] += query == original
            return None
        return found

    large = LARGE[:3] if any(map(is_large, seeds)) else []
    create_tables(connect(url), SMALL + large)
    must_run(trino, f"CREATE SCHEMA {trino.schema}")
    try:
        create_tables(trino, SMALL + large)
        trino.timeout = TRINO_SECONDS
        for seed in seeds:
            query = query_of(seed, sizes(large))
            if len(query.sql) > TRINO_LONGEST_QUERY:
                excused["is not asked so long a query"] += 1
            else:
                yield from report(seed, query, functools.partial(judge, query))
    finally:
        must_run(trino, f"DROP SCHEMA {trino.schema} CASCADE")


def against_duckdb(url: str, lake: Path, seeds: Sequence[int]) -> Iterator[str]:
    """Describes each query that DuckDB answers differently. The new server has `lake` as its --data."""
    import duckdb

    duck = duckdb.connect(config={"threads": 1, "memory_limit": "2GB", "autoinstall_known_extensions": False})
    duck.execute("SET integer_division = true; ATTACH ':memory:' AS lake; CREATE SCHEMA lake.default")
    create_tables(connect(url), SMALL + LARGE, portable=True)
    for table in SMALL + LARGE:
        duck.execute(f'CREATE TABLE "{table.name}" AS {table.query(portable=True)}')
    large = sizes(LARGE)
    for table in LARGE:
        duck.execute(f"CREATE VIEW lake.default.{table.name} AS FROM memory.{table.name}")
        duck.execute(f"COPY (FROM {table.name} ORDER BY id) TO '{lake / table.name}.parquet' (ROW_GROUP_SIZE 6000)")
        large[f"lake.default.{table.name}"] = table.rows
    answered = set()

    def judge(seed: int, query: Query) -> Verdict:
        watchdog = threading.Timer(DUCKDB_SECONDS, duck.interrupt)
        watchdog.start()
        try:
            expected = [[plain(value) for value in row] for row in duck.execute(query.for_duckdb()).fetchall()]
        except duckdb.Error:  # it fails on some forms of correlation, and is slow on others
            return None
        finally:
            watchdog.cancel()
        answered.add(seed)
        answer = connect(url).run(query.sql)
        fault = answer.get("message") or row_difference(expected, comparable(answer), query.is_ordered, 0)
        return (answer.get("error", "rows"), fault) if fault else None

    for seed in seeds:
        yield from report(seed, query_of(seed, large, portable=True), functools.partial(judge, seed))
    if len(answered) < 0.8 * len(seeds):
        yield f"DuckDB answered only {len(answered)} of {len(seeds)} queries"
