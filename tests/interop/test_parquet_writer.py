"""pyarrow, DuckDB and Stretto read the same values from the Parquet that Stretto writes, and its statistics are true."""

import math
import random

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from arrow_tables import assert_reads_whole_and_in_part, expected_columns, random_table
from test_parquet import make_table

CODECS = ("snappy", "zstd", "gzip", "lz4", "none")


def copy(command, query, path, options="", threads=1):
    command.output("--threads", str(threads), f"COPY ({query}) TO '{path}'" + (f" WITH ({options})" if options else ""))
    return pq.ParquetFile(path, page_checksum_verification=True)


def rewrite(command, folder, table, options="", **source_options):
    pq.write_table(table, folder / "in.parquet", **source_options)
    return copy(command, f"SELECT * FROM '{folder}/in.parquet'", folder / "out.parquet", options)


def check(command, folder, table, options, **source_options):
    written, expected = rewrite(command, folder, table, options, **source_options).read(), expected_columns(table)
    assert expected_columns(written) == expected
    theirs = expected_columns(duckdb.read_parquet(str(folder / "out.parquet")).to_arrow_table().cast(written.schema, safe=False))
    assert theirs | {"time_ns": None} == expected | {"time_ns": None}  # which DuckDB cuts to microseconds
    assert_reads_whole_and_in_part(command, folder / "out.parquet", written, expected)


@pytest.mark.parametrize("null_share, rows, dictionaries", [(0, 333, False), (0.3, 5000, True)])
def test_flat_types(command, tmp_path, null_share, rows, dictionaries):
    check(command, tmp_path, make_table(null_share), f"row_group_size = {rows}", use_dictionary=dictionaries)


@pytest.mark.parametrize("seed", [*range(5), *(pytest.param(seed, marks=pytest.mark.services) for seed in range(5, 30))])
def test_nested_types(command, tmp_path, seed):
    check(command, tmp_path, random_table(seed, 2500, 2 if seed < 5 else 5), f"compression = '{CODECS[seed % 5]}', row_group_size = {(2500, 700)[seed % 2]}")


def test_annotations(command, tmp_path):
    values = {
        "TINYINT '-1'": "INT32 Int(bitWidth=8, isSigned=true)",
        "CAST(1 AS decimal(9, 1))": "INT32 Decimal(precision=9, scale=1)",
        "CAST(1 AS decimal(18))": "INT64 Decimal(precision=18, scale=0)",
        "CAST(-1 AS decimal(19))": "FIXED_LEN_BYTE_ARRAY Decimal(precision=19, scale=0)",
        "CHAR 'a'": "BYTE_ARRAY String",
        "JSON '[1]'": "BYTE_ARRAY JSON",
        "UUID 'f0000000-0000-0000-0000-000000000001'": "FIXED_LEN_BYTE_ARRAY UUID",
        "NULL": "INT32 Null",
        "TIME '01:02:03'": "INT32 Time(isAdjustedToUTC=false, timeUnit=milliseconds)",
        "TIMESTAMP '1969-01-02 03:04:05.6789'": "INT64 Timestamp(isAdjustedToUTC=false, timeUnit=microseconds",
        "TIMESTAMP '2020-01-02 03:04:05.1234567 +01:00'": "INT64 Timestamp(isAdjustedToUTC=true, timeUnit=nanoseconds",
    }
    file = copy(command, "SELECT " + ", ".join(f"{value} c{i}" for i, value in enumerate(values)), tmp_path / "t.parquet")
    for leaf, expected in zip(file.schema, values.values(), strict=True):
        assert f"{leaf.physical_type} {leaf.logical_type}".startswith(expected)
    assert file.schema.column(3).length == 9
    assert [values[0] for values in expected_columns(file.read()).values()] == [
        *(-1, "1.0", "1", "-1", "a", "[1]", "f0000000-0000-0000-0000-000000000001", None),
        *("01:02:03.000", "1969-01-02 03:04:05.678900", "2020-01-02 02:04:05.123456700"),
    ]


@pytest.mark.parametrize(
    "value, options, message",
    [
        ("ARRAY[INTERVAL '1' DAY]", "", "Parquet cannot hold interval day to second, in column 'c'"),
        ("TIME '01:02:03.0123456789'", "", "cannot hold time(10)"),
        ("TIMESTAMP '2300-01-01 00:00:00.123456789'", "", "only from 1677 to 2262"),
        ("CAST(ROW(1, 2) AS row(a int, A int))", "", "two fields named"),
        ("1", "WITH (compression = 'lzo')", "Unknown compression 'lzo'"),
        ("1", "WITH (compression_level = 3)", "'snappy' has no compression_level"),
        ("1", "WITH (compression = 'zstd', compression_level = 23)", "from 1 to 22"),
        ("1", "WITH (row_group_size = 0)", "row_group_size must be"),
    ],
)
def test_refusals_leave_no_file(command, tmp_path, value, options, message):
    assert message in command.error(f"COPY (SELECT {value} c) TO '{tmp_path}/t.parquet' {options}")
    assert not list(tmp_path.iterdir())


def test_what_is_too_deep_to_read_is_not_written(command, tmp_path):
    deepest = "ARRAY[" * 124 + "ROW(7)" + "]" * 124
    command.output(f"COPY (SELECT {deepest} c) TO '{tmp_path}/t.parquet'")
    assert command.rows(f"SELECT c = {deepest} FROM '{tmp_path}/t.parquet'") == [[True]]
    assert "more than 250 levels deep" in command.error(f"COPY (SELECT ROW({deepest}) c) TO '{tmp_path}/u.parquet'")


def test_no_rows(command, tmp_path):
    assert copy(command, "SELECT 1 n, ARRAY['a'] a WHERE false", tmp_path / "t.parquet").read().to_pydict() == {"n": [], "a": []}


def test_statistics_are_those_of_each_row_group(command, tmp_path):
    file = rewrite(command, tmp_path, make_table(0.3), "row_group_size = 600")
    for group in range(file.num_row_groups):
        for i, column in enumerate(file.read_row_group(group).columns):
            statistics = file.metadata.row_group(group).column(i).statistics
            has_nan = pa.types.is_floating(column.type) and pc.any(pc.is_nan(column)).as_py()
            assert (statistics.null_count, statistics.has_min_max) == (column.null_count, column.null_count < len(column) and not has_nan)
            if pa.types.is_temporal(column.type) and statistics.has_min_max:
                assert (statistics.min_raw, statistics.max_raw) == tuple(pc.min_max(column.cast(f"int{column.type.bit_width}")).as_py().values())
            elif statistics.has_min_max:
                assert (statistics.min, statistics.max) == tuple(pc.min_max(column).as_py().values())


def test_bounds_of_zeros_and_long_strings(command, tmp_path):
    table = pa.table({"zero": [0.0], "text": ["a" + "é" * 100], "last": ["a" * 100 + "\uffff" * 100], "bytes": [b"\xff" * 200]})
    group = rewrite(command, tmp_path, table).metadata.row_group(0)
    zero, text, last, unbounded = (group.column(i).statistics for i in range(4))
    assert (math.copysign(1, zero.min), math.copysign(1, zero.max)) == (-1, 1)
    assert (text.min, text.max, last.max) == ("a" + "é" * 63, "a" + "é" * 62 + "ê", "a" * 99 + "b")
    assert not unbounded.has_min_max


def test_dictionaries_and_page_indexes(command, tmp_path):
    """Values that repeat throughout, that stop repeating after some pages, and that never do; two threads write them."""
    rng, rows = random.Random(1), range(300_000)
    late = [row % 9 if row % 131072 < 70_000 else row for row in rows]
    table = pa.table({"id": rows, "few": [rng.choice((None, -0.0, 0.0, 1.5)) for _ in rows], "late": late, "runs": [row // 1000 for row in rows]})
    file = rewrite(command, tmp_path, table, use_dictionary=False)
    chunks = [file.metadata.row_group(0).column(i) for i in range(4)]
    assert [chunk.has_dictionary_page for chunk in chunks] == [False, True, False, True]
    assert all(chunk.has_column_index and chunk.has_offset_index for chunk in chunks)
    assert file.read().equals(table)
    assert command.rows(f"SELECT count(*), min(id), max(late) FROM '{tmp_path}/out.parquet' WHERE runs IN (32, 98)") == [[2000, 32000, 98999]]
    shared = copy(command, f"SELECT * FROM '{tmp_path}/out.parquet'", tmp_path / "shared.parquet", "row_group_size = 5000", threads=2)
    assert shared.read().sort_by("id").equals(table)


def test_large_values_are_written_in_little_memory(command, tmp_path):
    query = "SELECT n, rpad('', 300000, 'x') same, rpad('', IF(n % 100 = 0, 2000000, 1), CAST(n AS varchar)) rare FROM UNNEST(sequence(1, 2000)) t (n)"
    command.output("--memory", "400MB", f"COPY ({query}) TO '{tmp_path}/t.parquet'")
    assert command.rows(f"SELECT sum(length(same)), sum(length(rare)) FROM '{tmp_path}/t.parquet'") == [[600_000_000, 40_001_980]]


def test_threads_fill_the_row_groups_of_a_partition_together(command, tmp_path):
    query = 'SELECT orderkey, comment, orderkey % 3 k FROM tpch."sf0.1".lineitem'
    command.output("--threads", "8", f"COPY ({query}) TO 't' WITH (partition_by = 'k', row_group_size = 30000)", cwd=tmp_path)
    files = [pq.read_metadata(path) for path in tmp_path.glob("t/*/*.parquet")]
    assert len(files) == 3
    for file in files:
        assert [file.row_group(at).num_rows for at in range(file.num_row_groups - 1)] == [30000] * (file.num_rows // 30000)
