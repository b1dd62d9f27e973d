"""Two judges of a random query's answer: Stretto under other settings, and DuckDB."""

from __future__ import annotations

import datetime
import os
import random
import threading
from collections.abc import Iterable, Iterator, Sequence
from decimal import Context, Decimal
from pathlib import Path
from typing import Any

from random_queries import Generator, Query
from random_tables import GENERATED, GENERATED_NUMBERS, LARGE, SMALL, Table
from trino_wire import Answer, Session, row_difference

OPTIMIZERS = """inline_shared prune_columns push_predicates order_joins place_join_filters simplify_expressions propagate_empty
merge_projects remove_identity_project flatten_unions limit_through_project limit_over_sort remove_unused_sort relax_single_join
limit_existence_test remove_redundant_distinct""".split()
# Without these, a join of large tables may become a cross product.
NEEDED_WHEN_LARGE = {"push_predicates"}
DUCKDB_SECONDS = 2


def connect(url: str, properties: dict[str, str] | None = None) -> Session:
    return Session(url, "memory", "default", timeout=float(os.environ.get("QUERY_SECONDS", 60)), properties=properties or {})


def create_tables(url: str, with_nan: bool) -> None:
    for table in SMALL + LARGE:
        answer = connect(url).run(f"CREATE TABLE {table.name} AS {table.query(with_nan=with_nan)}")
        if "error" in answer:
            raise RuntimeError(answer)


def comparable(answer: Answer) -> list[list[Any]]:
    decimals = [name.startswith("decimal") for name in answer["types"]]
    return [[plain(Decimal(value)) if decimal and value else value for value, decimal in zip(row, decimals, strict=True)] for row in answer["rows"]]


def plain(value: Any) -> Any:
    """A value of DuckDB's as the protocol has it, and a decimal without its trailing zeros."""
    if isinstance(value, Decimal):
        return f"{value.normalize(Context(prec=40)):f}"
    return value.isoformat() if isinstance(value, datetime.date) else value


def difference(query: Query, expected: list[list[Any]], answer: Answer) -> str | None:
    if "error" in answer:
        return f"{answer['error']}: {answer['message']}"
    return row_difference(expected, comparable(answer), query.is_ordered, 0)


def sizes(tables: Iterable[Table]) -> dict[str, int]:
    return {table.name: table.rows for table in tables}


def is_large(seed: int) -> bool:
    return seed % 4 == 0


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
        create_tables(url, with_nan=True)
    large = sizes(SMALL[2:] + LARGE) | {f"({GENERATED.query(GENERATED_NUMBERS)})": GENERATED.rows}
    for seed in seeds:
        query = Generator(seed, large if is_large(seed) else sizes(SMALL), portable=False).query()
        first = connect(urls[0]).run(query.sql)
        if "error" in first:
            yield f"seed {seed}: {first['error']}: {first['message']}\n{query.sql}"
            continue
        for number, settings in enumerate(random_settings(seed)):
            url = urls[-1] if "force_exchanges" in settings else urls[(seed // 4 + number) % len(urls)]
            if fault := difference(query, comparable(first), connect(url, settings).run(query.sql)):
                yield f"seed {seed}: with {settings}: {fault}\n{query.sql}"
                break


def against_duckdb(url: str, lake: Path, seeds: Sequence[int]) -> Iterator[str]:
    """Describes each query that DuckDB answers differently. The new server has `lake` as its --data."""
    import duckdb

    duck = duckdb.connect(config={"threads": 1, "memory_limit": "2GB", "autoinstall_known_extensions": False})
    duck.execute("SET integer_division = true; ATTACH ':memory:' AS lake; CREATE SCHEMA lake.default")
    create_tables(url, with_nan=False)
    for table in SMALL + LARGE:
        duck.execute(f'CREATE TABLE "{table.name}" AS {table.query()}')
    large = sizes(SMALL[2:] + LARGE)
    for table in LARGE:
        duck.execute(f"CREATE VIEW lake.default.{table.name} AS FROM memory.{table.name}")
        duck.execute(f"COPY (FROM {table.name} ORDER BY id) TO '{lake / table.name}.parquet' (ROW_GROUP_SIZE 6000)")
        large[f"lake.default.{table.name}"] = table.rows
    compared = 0
    for seed in seeds:
        query = Generator(seed, large if is_large(seed) else sizes(SMALL), portable=True).query()
        watchdog = threading.Timer(DUCKDB_SECONDS, duck.interrupt)
        watchdog.start()
        try:
            expected = [[plain(value) for value in row] for row in duck.execute(query.for_duckdb()).fetchall()]
        except duckdb.Error:  # it fails on some forms of correlation, and is slow on others
            continue
        finally:
            watchdog.cancel()
        compared += 1
        if fault := difference(query, expected, connect(url).run(query.sql)):
            yield f"seed {seed}: {fault}\n{query.sql}"
    if compared < 0.8 * len(seeds):
        yield f"DuckDB answered only {compared} of {len(seeds)} queries"
