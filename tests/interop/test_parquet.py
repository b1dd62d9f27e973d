"""Stretto reads what pyarrow reads: files written here in every form, and Apache's public test files."""

import base64
import datetime
import functools
import math
import random
import struct
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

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


def time_text(ticks, kind):
    digits = {"ms": 3, "us": 6, "ns": 9}[kind.unit]
    seconds, fraction = divmod(ticks, 10**digits)
    text = f"{datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=seconds)}.{fraction:0{digits}}"
    return text if pa.types.is_timestamp(kind) else text.split()[1]


def as_json(column):
    """The values as `--format json` gives them, but for floats, which `comparable` sees to."""
    kind, show = column.type, lambda value: value
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        column, show = column.cast(pa.int32() if kind.bit_width == 32 else pa.int64()), lambda ticks: time_text(ticks, kind)
    elif pa.types.is_decimal(kind):
        show = "{:f}".format
    elif pa.types.is_date(kind) or kind == pa.uint64():
        show = str
    elif pa.types.is_binary(kind) or pa.types.is_fixed_size_binary(kind):
        show = lambda value: base64.b64encode(value).decode()  # noqa: E731
    elif pa.types.is_floating(kind):
        column = column.cast(pa.float64())
    return [None if value is None else show(value) for value in column.to_pylist()]


def comparable(values, kind):
    if not pa.types.is_floating(kind):
        return list(values)
    form = "d" if kind == pa.float64() else "f"
    return [value if value is None else repr(struct.unpack(form, struct.pack(form, float(value)))) for value in values]


def assert_reads(command, path, table, where="true", keep=lambda row: True):
    """Compares the flat columns. One thread gives the rows in the file's order."""
    names = [field.name for field in table.schema if not pa.types.is_nested(field.type)]
    columns = ", ".join(f'"{name}"' for name in names)
    rows = command.rows("--threads", "1", f"SELECT {columns} FROM '{path}' WHERE {where}")
    table = table.select(names).take(pa.array(filter(keep, range(table.num_rows)), pa.int64()))
    assert len(rows) == table.num_rows
    for i, column in enumerate(table.columns):
        assert comparable((row[i] for row in rows), column.type) == comparable(as_json(column), column.type), names[i]


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("null_share", NULL_SHARES)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_whole_and_in_part(command, tmp_path, form, null_share, version):
    path = tmp_path / "table.parquet"
    pq.write_table(make_table(null_share), path, data_page_version=version, **FORMS[form])
    table = pq.read_table(path)
    assert_reads(command, path, table)
    assert_reads(command, path, table, "id % 3 <> 1 AND id % 2500 > 2000", lambda row: row % 3 != 1 and row % 2500 > 2000)
    assert_reads(command, path, table, "id % 41 = 7 AND id + 0 > 2100", lambda row: row % 41 == 7 and row > 2100)


def test_types(command, tmp_path):
    pq.write_table(make_table(0), tmp_path / "t.parquet")
    types = dict(row[:2] for row in command.rows("--data", tmp_path, "DESCRIBE t"))
    names = ("i8", "u8", "u16", "u32", "u64", "d38", "fixed", "time_ms", "stamp_ms", "stamp_us", "stamp_ns")
    assert " ".join(types[name] for name in names) == (
        "tinyint smallint integer bigint decimal(20,0) decimal(38,10) varbinary time(3) timestamp(3) timestamp(6) timestamp(9)"
    )


@pytest.mark.parametrize("name", ["i8", "i64", "u32", "u64", "f32", "f64", "d4", "d38", "word", "line", "blob", "day", "stamp_ms", "stamp_ns", "flag"])
def test_pruning_changes_no_result(command, tmp_path, name):
    """The same sorted rows, with and without statistics, against bounds at and beside the edges of row groups."""
    table = make_table(0.3).select(["id", name]).sort_by(name)
    for file, statistics in (("pruned", True), ("whole", False)):
        pq.write_table(table, tmp_path / f"{file}.parquet", row_group_size=100, write_statistics=statistics)
    kind = command.rows("--data", tmp_path, "DESCRIBE whole")[1][1]
    values = as_json(table[name])
    tests = [f"{name} IS NULL", f"{name} IS NOT NULL"]
    for value in (values[row] for row in (0, 99, 100, 1550, 2999, 3500)):
        text = str(value).replace("inf", "Infinity").replace("nan", "NaN")
        literal = f"from_base64('{text}')" if kind == "varbinary" else f"CAST('{text}' AS {kind})"
        tests += [f"{name} {operator} {literal}" for operator in ("=", "<>", "<", "<=", ">", ">=")] + [f"NOT {name} < {literal}"]
    pruned, whole = (
        command.rows("--data", tmp_path, ";".join(f"SELECT count(*), sum(id) FROM {file} WHERE {test}" for test in tests))
        for file in ("pruned", "whole")
    )
    assert pruned == whole and whole[0][0] == table[name].null_count


def test_pruned_row_groups_are_not_read(command, tmp_path):
    path = tmp_path / "t.parquet"
    pq.write_table(make_table(0).select(["id"]), path, row_group_size=1000)
    with path.open("r+b") as file:
        file.seek(4)
        file.write(bytes(100))
    assert command.rows(f"SELECT count(*) FROM '{path}' WHERE id >= 1500") == [[3500]]
    assert command.error(f"SELECT count(*) FROM '{path}' WHERE id >= 500").startswith("HIVE_BAD_DATA")


@pytest.mark.skipif(not PUBLIC.is_dir(), reason="Apache's Parquet test files are not in ../shared/formats/parquet")
@pytest.mark.parametrize("path", sorted(PUBLIC.glob("*.parquet")) or [None], ids=lambda path: path and path.stem)
def test_public_files(command, path):
    if path.stem == "incorrect_map_schema":  # which pyarrow refuses
        assert command.rows(f"SELECT count(*) FROM '{path}'") == [[1]]
        return
    table = pq.read_table(path)
    assert command.rows(f"SELECT count(*) FROM '{path}'") == [[table.num_rows]]
    if all(pa.types.is_nested(kind) for kind in table.schema.types):
        assert command.error(f"SELECT * FROM '{path}'").startswith("NOT_SUPPORTED")
    else:
        assert_reads(command, path, table)
