"""Trino's ORC reads in Stretto, and Stretto's Parquet in Trino, to the same values. It needs `tools/reference-trino`."""

import os
import sys
import urllib.request
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))
from trino_wire import Session

URL = f"http://127.0.0.1:{os.environ.get('TRINO_PORT', 18080)}"
LAKE = Path(os.environ.get("REFERENCE_HOME", Path.home() / ".cache" / "stretto-reference")) / "lake"
SCHEMA = f"formats_{os.getpid()}"
pytestmark = pytest.mark.services

# `r` is a seeded random number for each row. Each is a column, which is null in some rows.
COMMON = {
    "flag": "r % 2 = 0",
    "small": "CAST(r % 1000 AS integer)",
    "big": "IF(id % 97 = 0, r, r % 5000)",
    "single": "CAST(r % 1000 AS real) / 8",
    "number": "IF(id = 15000, nan(), CAST(id AS double) / 4)",
    "price": "CAST(CAST(r % 1000000 AS decimal(9)) * 0.01 AS decimal(12, 2))",
    "huge": "CAST(CAST(r AS decimal(19)) * 1234567.891 AS decimal(33, 3))",
    "word": "CAST('né ' || CAST(r % 50 AS varchar) AS varchar)",
    "line": "CAST(rpad(CAST(r AS varchar), CAST(id % 150 AS integer), 'é') AS varchar)",
    "blob": "to_utf8(CAST(r % 99999 AS varchar))",
    "day": "date_add('day', r % 200000, DATE '1970-01-01')",
    "list": "transform(repeat(r % 7, CAST(id % 4 AS integer)), x -> nullif(x, 3))",
    "pairs": "MAP(ARRAY[CAST('k' AS varchar), CAST(id AS varchar)], ARRAY[ARRAY[id], NULL])",
    "record": "CAST(ROW(nullif(id % 3, 0), ROW(CAST(id % 5 AS varchar))) AS row(a bigint, b row(c varchar)))",
}
HIVE = COMMON | {
    "tiny": "CAST(r % 128 AS tinyint)",
    "short": "CAST(r % 30000 AS smallint)",
    "bounded": "CAST(CAST(r % 999 AS varchar) AS varchar(4))",
    "padded": "CAST(CAST(r % 999 AS varchar) AS char(5))",
    "stamp": "date_add('second', r % 2000000000, date_add('millisecond', r % 1000, TIMESTAMP '1970-01-01 00:00:00.000'))",
}
MICROS = "date_add('second', r % 2000000000, IF(id % 2 = 0, TIMESTAMP '1970-01-01 00:00:00.000456', TIMESTAMP '1970-01-01 00:00:00.123456'))"
ICEBERG = COMMON | {
    "stamp": MICROS,
    "instant": f"with_timezone({MICROS}, 'UTC')",
    "clock": f"CAST({MICROS} AS time(6))",
    "token": "CAST(md5(to_big_endian_64(r)) AS uuid)",
}
FILTERS = ("id % 11 = 0", "id IN (9999, 10000, 24999)", "small = -17", "word = 'né 7' AND id < 12000", "number > 6240", "line = 'none'", "day IS NULL AND id > 24000")


def source(columns):
    values = ", ".join(f"IF((id + {i}) % 13 > 0, {value}) AS {name}" for i, (name, value) in enumerate(columns.items()))
    ids = "SELECT a * 5000 + b AS id FROM UNNEST(sequence(0, 4)) a (a), UNNEST(sequence(0, 4999)) b (b)"
    return f"SELECT id, {values} FROM (SELECT id, from_big_endian_64(xxhash64(to_big_endian_64(id))) AS r FROM ({ids}))"


@pytest.fixture
def trino():
    try:
        urllib.request.urlopen(f"{URL}/v1/info", timeout=10).close()
    except OSError:
        pytest.skip(f"No Trino answers at {URL}")
    session = Session(URL)

    def run(sql):
        result = session.run(sql)
        assert "error" not in result, result
        return result["rows"]

    for catalog in ("hive", "iceberg"):
        run(f"CREATE SCHEMA {catalog}.{SCHEMA}")
    yield run
    for catalog in ("hive", "iceberg"):
        run(f"DROP TABLE IF EXISTS {catalog}.{SCHEMA}.t")
        run(f"DROP SCHEMA {catalog}.{SCHEMA}")


def assert_same(trino, server, theirs, ours, columns):
    names = ", ".join("CAST(stamp AS timestamp(6))" if name == "stamp" else name for name in columns)
    for where in FILTERS:
        sql = f"SELECT id, {names} FROM {{}} WHERE {where} ORDER BY id"
        result = Session(server.url).run(sql.format(ours))
        assert result.get("rows", result) == trino(sql.format(theirs)), where


@pytest.mark.parametrize("codec", ["NONE", "SNAPPY", "LZ4", "ZSTD", "GZIP"])
def test_hive_orc(trino, start_server, codec):
    trino(f"SET SESSION hive.compression_codec = '{codec}'")
    trino(f"CREATE TABLE hive.{SCHEMA}.t WITH (format = 'ORC', orc_bloom_filter_columns = ARRAY['id', 'small', 'word', 'line']) AS {source(HIVE)}")
    assert_same(trino, start_server("--data", LAKE / "hive" / SCHEMA), f"hive.{SCHEMA}.t", "lake.default.t", HIVE)


def test_iceberg_orc(trino, start_server):
    trino(f"CREATE TABLE iceberg.{SCHEMA}.t WITH (format = 'ORC') AS {source(ICEBERG)}")
    (folder,) = (metadata.parent for metadata in (LAKE / "iceberg" / SCHEMA).glob("*/metadata"))
    # Not with the table: Trino reads its own instants before 1970 a second early if their fraction is under a millisecond.
    assert_same(trino, start_server("--data", folder.parent), f"({source(ICEBERG)})", f"'{folder.name}'", ICEBERG)


@pytest.mark.parametrize("codec", ["none", "snappy", "zstd", "gzip"])
def test_trino_reads_written_parquet(trino, command, server, tmp_path, codec):
    command.output(f"COPY ({source(HIVE)}) TO '{tmp_path}/t.parquet' WITH (compression = '{codec}', row_group_size = 9000)")
    columns = ", ".join(f"{name} {kind}" for name, _, _, _, kind, *_ in describe(trino, source(HIVE)))
    trino(f"CREATE TABLE hive.{SCHEMA}.t ({columns}) WITH (format = 'PARQUET', external_location = 'file://{tmp_path}')")
    assert_same(trino, server, f"hive.{SCHEMA}.t", f"({source(HIVE)})", HIVE)


def describe(trino, query):
    trino(f"PREPARE described FROM {query}")
    return trino("DESCRIBE OUTPUT described")
