"""Stretto reads what pyarrow reads: files written here in every form, and Apache's public test files."""

import functools
import math
import random
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from arrow_tables import assert_reads, assert_reads_whole_and_in_part

PUBLIC = Path(__file__).resolve().parents[3] / "shared" / "formats" / "parquet"
ROWS = 5000


@functools.cache
def make_table(null_share):
    """Every flat type, with repeats, extremes, and nulls both scattered and in long runs. With None, no column is optional."""
    rng = random.Random(7)

    def between(low, high):
        return lambda: rng.choice((low, high)) if rng.random() < 0.01 else rng.randint(low, high)

    def decimal(precision, scale):
        draw = between(1 - 10**precision, 10**precision - 1)
        return pa.decimal128(precision, scale), lambda: Decimal(f"{draw()}e-{scale}")

    def number():
        special = (math.nan, math.inf, -math.inf, -0.0)
        return rng.choice(special) if rng.random() < 0.01 else rng.uniform(-1e4, 1e4)

    makers = {
        "flag": (pa.bool_(), lambda: rng.random() < 0.3),
        **{f"i{n}": (getattr(pa, f"int{n}")(), between(-(2 ** (n - 1)), 2 ** (n - 1) - 1)) for n in (8, 16, 32, 64)},
        **{f"u{n}": (getattr(pa, f"uint{n}")(), between(0, 2**n - 1)) for n in (8, 16, 32, 64)},
        "rarely_wide": (pa.int64(), lambda: 2**40 if rng.random() < 0.0005 else rng.randint(-9, 9)),
        "same": (pa.int32(), lambda: 42),
        "f32": (pa.float32(), number),
        "f64": (pa.float64(), number),
        "d4": decimal(4, 2),
        "d12": decimal(12, 2),
        "d18": decimal(18, 0),
        "d25": decimal(25, 5),
        "d38": decimal(38, 10),
        "word": (pa.string(), lambda: rng.choice(("", "a", "né", "twelve bytes", "thirteen byte"))),
        "line": (pa.string(), lambda: "shared prefix " * rng.randint(0, 3) + str(rng.random())),
        "blob": (pa.binary(), lambda: rng.randbytes(rng.randint(0, 20))),
        "fixed": (pa.binary(14), lambda: rng.randbytes(14)),
        "day": (pa.date32(), between(-100_000, 100_000)),
        "time_ms": (pa.time32("ms"), between(0, 86_400 * 10**3 - 1)),
        "time_us": (pa.time64("us"), between(0, 86_400 * 10**6 - 1)),
        "time_ns": (pa.time64("ns"), between(0, 86_400 * 10**9 - 1)),
        "stamp_ms": (pa.timestamp("ms"), between(-(10**12), 10**12)),
        "stamp_us": (pa.timestamp("us", "UTC"), between(-(10**15), 10**15)),
        "stamp_ns": (pa.timestamp("ns"), between(-(10**18), 10**18)),
    }

    def is_null(row):
        return null_share and (1200 <= row < 1900 or (row < 3000 and rng.random() < null_share))

    columns = {"id": pa.array(range(ROWS), pa.int64())}
    for name, (kind, make) in makers.items():
        columns[name] = pa.array([None if is_null(row) else make() for row in range(ROWS)], kind)
    table = pa.table(columns)
    if null_share is None:
        table = table.cast(pa.schema([field.with_nullable(False) for field in table.schema]))
    return table


def encoded(encoding, *columns):
    return {"use_dictionary": False, "column_encoding": dict.fromkeys(columns, encoding)}


INTEGERS = ("id", "i8", "i32", "i64", "u32", "u64", "rarely_wide", "same", "day", "stamp_ns")
FIXED = ("d4", "d12", "d38", "fixed")
FORMS = {
    "dictionary": {},
    "fallback": {"dictionary_pagesize_limit": 3000, "write_batch_size": 100, "data_page_size": 2000},
    "plain": {"use_dictionary": False},
    "tiny_pages": {"write_batch_size": 7, "data_page_size": 1},
    "tiny_plain_pages": {"write_batch_size": 7, "data_page_size": 1, "use_dictionary": False},
    "small_groups": {"row_group_size": 333},
    "delta": encoded("DELTA_BINARY_PACKED", *INTEGERS),
    "delta_length": encoded("DELTA_LENGTH_BYTE_ARRAY", "word", "line", "blob"),
    "delta_bytes": encoded("DELTA_BYTE_ARRAY", "word", "line", "blob", *FIXED),
    "byte_stream_split": encoded("BYTE_STREAM_SPLIT", "f32", "f64", *INTEGERS, *FIXED),
    "rle": encoded("RLE", "flag"),
    "integer_decimals": {"store_decimal_as_integer": True},
    "int96": {"use_deprecated_int96_timestamps": True},
    "checksums": {"write_page_checksum": True, "write_page_index": True},
    **{
        codec: {"compression": codec, "dictionary_pagesize_limit": 9000, "data_page_size": 9000}
        for codec in ("none", "gzip", "zstd", "lz4", "brotli")
    },
}
NULL_SHARES = (None, 0, 0.3)


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("null_share", NULL_SHARES)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_whole_and_in_part(command, tmp_path, form, null_share, version):
    path = tmp_path / "table.parquet"
    pq.write_table(make_table(null_share), path, data_page_version=version, **FORMS[form])
    assert_reads_whole_and_in_part(command, path, pq.read_table(path))


def test_types(command, tmp_path):
    pq.write_table(make_table(0), tmp_path / "t.parquet")
    types = dict(row[:2] for row in command.rows("--data", tmp_path, "DESCRIBE t"))
    names = ("i8", "u8", "u16", "u32", "u64", "d38", "fixed", "time_ms", "stamp_ms", "stamp_us", "stamp_ns")
    assert " ".join(types[name] for name in names) == (
        "tinyint smallint integer bigint decimal(20,0) decimal(38,10) varbinary time(3) timestamp(3) timestamp(6) timestamp(9)"
    )


@pytest.mark.skipif(not PUBLIC.is_dir(), reason="Apache's Parquet test files are not in ../shared/formats/parquet")
@pytest.mark.parametrize("path", sorted(PUBLIC.glob("*.parquet")) or [None], ids=lambda path: path and path.stem)
def test_public_files(command, path):
    if path.stem == "incorrect_map_schema":  # which pyarrow refuses
        assert command.rows(f"SELECT * FROM '{path}'") == [[{"parent": "another", "name": "report"}]]
        return
    table = pq.read_table(path)
    assert command.rows(f"SELECT count(*) FROM '{path}'") == [[table.num_rows]]
    assert_reads(command, path, table)
