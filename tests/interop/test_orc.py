"""Stretto reads ORC as pyarrow does, prunes it without changing a result, and survives its damage."""

import functools
import random
import sys
from contextlib import closing
from decimal import ROUND_DOWN, Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from arrow_tables import as_json, assert_reads, assert_reads_whole_and_in_part, comparable, expected_columns, random_table
from pyarrow import orc
from test_parquet import make_table
from test_parquet_pruning import answers, literal

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))

from minio_process import BINARY as MINIO
from minio_process import Minio

PUBLIC = Path(__file__).resolve().parents[3] / "shared" / "formats" / "orc"
needs_public = pytest.mark.skipif(not PUBLIC.is_dir(), reason="Apache's ORC examples are not in ../shared/formats/orc")
FORMS = {
    "plain": {"compression": "uncompressed", "row_index_stride": 1000},
    "dictionary": {"compression": "snappy", "dictionary_key_size_threshold": 1, "row_index_stride": 777},
    "first_version": {"compression": "zlib", "file_version": "0.11", "dictionary_key_size_threshold": 0.5, "row_index_stride": 100},
    "narrow_stripes": {"compression": "zstd", "compression_strategy": "compression", "stripe_size": 1, "batch_size": 900},
    "one_group": {"compression": "lz4", "dictionary_key_size_threshold": 1},
}


def orc_type(kind):
    """The nearest type that ORC has."""
    if pa.types.is_map(kind):
        return pa.map_(kind.key_type, orc_type(kind.item_type))
    if pa.types.is_list(kind):
        return pa.list_(orc_type(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, orc_type(field.type)) for field in kind])
    if pa.types.is_unsigned_integer(kind) or pa.types.is_time(kind):
        return pa.int32() if kind == pa.time32("ms") else pa.int64()
    return pa.timestamp("ns") if pa.types.is_timestamp(kind) else kind


def for_orc(table):
    return pa.table({name: column.cast(orc_type(column.type), safe=False) for name, column in zip(table.column_names, table.columns, strict=True)})


@functools.cache
def sample(name):
    """What pyarrow reads back is expected, since its writer misplaces the fields of a struct within a null struct."""
    table = for_orc(random_table(name[1], 3000, 4) if isinstance(name, tuple) else make_table(name))
    orc.write_table(table, written := pa.BufferOutputStream())
    return table, expected_columns(orc.read_table(pa.BufferReader(written.getvalue())).cast(table.schema))


def check(command, path, name, form):
    table, expected = sample(name)
    orc.write_table(table, path, **FORMS[form])
    assert_reads_whole_and_in_part(command, path, table, expected)


@pytest.mark.parametrize("name", [pytest.param(0, marks=pytest.mark.services), 0.3, ("nested", 1)], ids=str)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_whole_and_in_part(command, tmp_path, form, name):
    check(command, tmp_path / "t.orc", name, form)


@pytest.mark.services
@pytest.mark.parametrize("seed", range(2, 22))
def test_more_seeds(command, tmp_path, seed):
    for form in FORMS:
        check(command, tmp_path / "t.orc", ("nested", seed), form)


@pytest.mark.parametrize("strategy", ["speed", "compression"])
def test_each_kind_of_run_at_each_width(command, tmp_path, strategy):
    rng = random.Random(3)
    values = []
    for width in range(1, 64):
        small = [rng.getrandbits(width) - 2 ** (width - 1) for _ in range(512)]
        values += small + sorted(small) + sorted(small, reverse=True)
        values += [value + (rng.getrandbits(min(width + 20, 62)) if i in (3, 400) else 0) for i, value in enumerate(small)]
        values += small[:1] * rng.randint(3, 12) + list(range(small[1], small[1] + 7 * width, 7))
    orc.write_table(pa.table({"v": values}), tmp_path / "t.orc", compression_strategy=strategy, compression="snappy")
    assert command.output("--threads", "1", f"SELECT * FROM '{tmp_path}/t.orc'").split()[1:] == list(map(str, values))


@pytest.mark.parametrize("compression", [pytest.param("uncompressed", marks=pytest.mark.services), "zstd"])
def test_threads_share_a_stripe(command, tmp_path, compression):
    command.output(f"""COPY (SELECT a * 1000 + b AS id, nullif(b, 7) AS n, 'word ' || CAST(b AS varchar) AS word, CAST(a AS decimal(9, 2)) AS d,
                       CAST(a * 7919 + b * 104729 AS varchar) AS line, repeat(b % 2 = 0, CAST(a % 3 AS integer)) AS flags
                       FROM UNNEST(sequence(0, 599)) a (a), UNNEST(sequence(0, 999)) b (b)) TO '{tmp_path}/p.parquet'""")
    table = pq.read_table(tmp_path / "p.parquet")
    orc.write_table(table, tmp_path / "o.orc", compression=compression, dictionary_key_size_threshold=0.1)
    for where in ("true", "id % 45001 = 3", "id BETWEEN 299990 AND 300010 OR id = 599999"):
        sql = f"SELECT count(*), checksum((id, n, word, d, line, flags)) FROM {{}} WHERE {where}"
        ours, theirs = command.rows("--threads", "2", "--data", tmp_path, f"{sql.format('o')}; {sql.format('p')}")
        assert ours == theirs


@pytest.mark.services
@pytest.mark.skipif(not MINIO.exists(), reason="needs tools/reference-lake install")
def test_on_s3(command, tmp_path):
    command.output(f"COPY (SELECT *, ARRAY[partkey] keys FROM tpch.\"sf0.1\".lineitem) TO '{tmp_path}/t.parquet'")
    orc.write_table(pq.read_table(tmp_path / "t.parquet"), tmp_path / "t.orc", compression="zlib", dictionary_key_size_threshold=0.5, bloom_filter_columns=[2])
    with closing(Minio()) as minio:
        minio.request("PUT", "lake")
        minio.request("PUT", "lake/t.orc", "-T", str(tmp_path / "t.orc"))
        for where in ("true", "orderkey BETWEEN 290000 AND 310000", "partkey = 77", "orderkey < 0"):
            sql = f"SELECT count(*), checksum((orderkey, tax, shipmode, comment, keys)) FROM '{{}}' WHERE {where}"
            assert command.rows(sql.format("s3://lake/t.orc"), env=minio.environment) == command.rows(sql.format(tmp_path / "t.parquet"))


def test_types_and_fields(command, tmp_path):
    row = pa.array([{"a": 1, "b": {"c": "x", "d": 2.5}}, None])
    orc.write_table(pa.table({"r": row, "at": pa.array([1, -1], pa.timestamp("ms", "UTC"))}), tmp_path / "t.orc")
    assert [row[1] for row in command.rows("--data", tmp_path, "DESCRIBE t")] == ["row(a bigint, b row(c varchar, d double))", "timestamp(9) with time zone"]
    assert command.rows("--data", tmp_path, 'SELECT r.b.d, r IS NULL, "at" FROM t') == [
        [2.5, False, "1970-01-01 00:00:00.001000000 UTC"],
        [None, True, "1969-12-31 23:59:59.999000000 UTC"],
    ]


def test_transactional_files_are_refused(command, tmp_path):
    names = ("operation", "originalTransaction", "bucket", "rowId", "currentTransaction")
    orc.write_table(pa.table({name: [0] for name in names} | {"row": [{"a": 1}]}), tmp_path / "t.orc")
    assert "transactional Hive table" in command.error(f"SELECT * FROM '{tmp_path}/t.orc'")


def with_footer_field(path, field):
    """Appends to the footer of a small uncompressed file, whose postscript starts with the footer's size in one byte."""
    data = path.read_bytes()
    start = len(data) - 1 - data[-1]
    assert data[start] == 8 and data[start + 1] + len(field) < 128
    path.write_bytes(data[:start] + field + bytes((8, data[start + 1] + len(field))) + data[start + 2 :])


def test_julian_days_keep_their_names(command, tmp_path):
    path = tmp_path / "t.orc"
    orc.write_table(pa.table({"d": pa.array([-719164, -171597, -171595, -141428, -141427], pa.date32())}), path)
    assert command.rows(f"SELECT min(d) FROM '{path}'") == [["0000-12-30"]]
    with_footer_field(path, bytes((11 << 3, 1)))
    assert command.rows(f"SELECT * FROM '{path}'") == [["0001-01-01"], ["1500-02-28"], ["1500-03-01"], ["1582-10-04"], ["1582-10-15"]]


def test_encryption_is_refused(command, tmp_path):
    orc.write_table(pa.table({"n": [1]}), tmp_path / "t.orc")
    with_footer_field(tmp_path / "t.orc", bytes((10 << 3 | 2, 0)))
    assert "encryption is not supported" in command.error(f"SELECT * FROM '{tmp_path}/t.orc'")


@pytest.mark.parametrize("name", ["flag", "i8", "i64", "f32", "f64", "d4", "d38", "word", "line", "blob", "day", "stamp_ns"])
def test_pruning_changes_no_result(command, tmp_path, name):
    """Sorted rows with indexes and Bloom filters, against the same rows as Parquet without any."""
    table = sample(0.3)[0].select(["id", name]).sort_by(name)
    pq.write_table(table, tmp_path / "whole.parquet", write_statistics=False)
    orc.write_table(table, tmp_path / "groups.orc", row_index_stride=300, bloom_filter_columns=[1, 2])
    orc.write_table(table, tmp_path / "stripes.orc", stripe_size=1, batch_size=300)
    kind = command.rows("--data", tmp_path, "DESCRIBE whole")[1][1]
    values = as_json(table[name])
    literals = [literal(values[row], kind) for row in (0, 299, 300, 1550, 4999 - table[name].null_count)]
    tests = [f"{name} IS NULL", f"{name} IS NOT NULL", f"{name} IN ({', '.join(literals)})"]
    tests += [f"{name} {operator} {value}" for operator in ("=", "<>", "<", "<=", ">", ">=") for value in literals]
    whole, *others = (answers(command, tmp_path, file, tests) for file in ("whole", "groups", "stripes"))
    assert others == [whole] * 2 and whole[0][0] == table[name].null_count


@pytest.mark.parametrize("values", [[0.0, -0.0], [-0.0, 0.0], [1.0, float("nan")], [float("nan"), 1.0], [float("inf"), float("-inf")]], ids=str)
def test_bounds_hide_no_float(command, tmp_path, values):
    table = pa.table({"id": [1, 2], "v": values})
    orc.write_table(table, tmp_path / "o.orc", bloom_filter_columns=[2])
    pq.write_table(table, tmp_path / "p.parquet")
    pq.write_table(table, tmp_path / "whole.parquet", write_statistics=False)
    tests = ["1 / v < 0", "1 / v > 0", "is_nan(v)", "v <> 1", "NOT (v <= 1)", "v = 0", "CAST(v AS varchar) LIKE '-%'"]
    assert answers(command, tmp_path, "o", tests) == answers(command, tmp_path, "p", tests) == answers(command, tmp_path, "whole", tests)


@pytest.mark.parametrize(
    "options, spared, reached",
    [
        ({"stripe_size": 1, "batch_size": 5000}, "id >= 10000", "id >= 9998"),
        ({"row_index_stride": 5000}, "id >= 10000", "id >= 9998"),
        ({"row_index_stride": 5000, "bloom_filter_columns": [1], "bloom_filter_fpp": 0.001}, "id IN (1, 10000)", "id = 2"),
        ({"row_index_stride": 5000, "bloom_filter_columns": [2], "bloom_filter_fpp": 0.001}, "word IN ('number 1', 'number 10000')", "word = 'number 2'"),
    ],
    ids=["stripes", "groups", "bloom", "text_bloom"],
)
def test_what_is_pruned_is_not_read(command, tmp_path, options, spared, reached):
    """The first half of `v` is damaged."""
    path, ids = tmp_path / "t.orc", range(0, 20000, 2)
    values = [Decimal(64 if row >= 10000 else 0x12345678) for row in ids]
    orc.write_table(pa.table({"id": ids, "word": [f"number {row}" for row in ids], "v": pa.array(values, pa.decimal128(9))}), path, **options)
    path.write_bytes(path.read_bytes().replace(b"\xf0\xd9\xa2\xa3\x02", b"\xf0\xd9\xa2\xa3\x7f"))
    sql = f"SELECT max(v) FROM '{path}' WHERE v + 0 > 0 AND ({{}})"
    assert command.rows(sql.format(spared)) == [["64"]]
    assert "is damaged in column v: a value does not fit decimal(9,0)" in command.error(sql.format(reached))


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.services) for seed in range(2, 40))])
def test_damage_is_an_error_or_goes_unseen(start_server, tmp_path, seed):
    rng, path = random.Random(seed), tmp_path / "t.orc"
    table = sample(0.3 if seed % 2 else ("nested", seed))[0].slice(1000, 1200)
    orc.write_table(table, path, **FORMS[list(FORMS)[seed % 5 if seed % 3 == 2 else 0]] | {"row_index_stride": 100, "dictionary_key_size_threshold": 0.5})
    whole, served, failures = path.read_bytes(), start_server("--data", tmp_path, "--memory", "1GB"), 0
    for attempt in range(100):
        data = bytearray(whole[: rng.randrange(len(whole))] if attempt < 3 else whole)
        for _ in range(rng.choice((1, 3, 30))):
            data[rng.choice((rng.randrange(len(data)), rng.randrange(len(data)) % 9000, -1 - rng.randrange(len(data)) % 4000))] = rng.randrange(256)
        path.write_bytes(data)
        error = served.run(f"SELECT checksum(({', '.join(table.column_names)})) FROM 't.orc' WHERE {rng.choice(('true', 'id > 2150', 'id % 7 = 1'))}").error
        assert not error or error["errorType"] != "INTERNAL_ERROR", error
        failures += bool(error and "t.orc" in error["message"])
    assert failures > 10


@needs_public
@pytest.mark.parametrize("path", sorted(PUBLIC.glob("*.orc")) or [None], ids=lambda path: path and path.stem)
def test_public_files(command, path):
    if path.stem.endswith("testLzo"):
        assert "LZO compression is not supported" in command.error(f"SELECT * FROM '{path}'")
        return
    if path.stem.endswith("testTimestamp"):  # whose root is no struct, so that pyarrow refuses it
        rows = command.rows(f"SELECT * FROM '{path}'")
        assert (len(rows), rows[0], rows[1]) == (12, ["2037-01-01 00:00:00.000999000"], ["2003-01-01 00:00:00.000000222"])
        return
    table = orc.read_table(path)
    assert command.rows(f"SELECT count(*) FROM '{path}'") == [[table.num_rows]]
    if table.num_rows > 100_000:
        rows = command.rows("--threads", "1", f"SELECT * FROM (SELECT *, row_number() OVER () n FROM '{path}') WHERE n % 101 = 1 ORDER BY n")
        assert [row[:-1] for row in rows] == [list(row) for row in zip(*expected_columns(table.take(list(range(0, table.num_rows, 101)))).values(), strict=True)]
        return
    special = [field.name for field in table.schema if pa.types.is_union(field.type) or field.type == pa.decimal128(38, 6)]
    if not special:
        assert_reads(command, path, table)
        return
    rows = command.rows("--threads", "1", f"SELECT * FROM '{path}'")
    plain = expected_columns(table.drop_columns(special))
    for field, ours in zip(table.schema, zip(*rows, strict=True), strict=True):
        if field.name in plain:
            assert comparable(ours, field.type) == plain[field.name]
        elif pa.types.is_union(field.type):
            assert [row and row[1 + row[0]] for row in ours] == table[field.name].to_pylist()
        else:  # pyarrow cuts a decimal that has no declared precision to six places
            assert [value and Decimal(value).quantize(Decimal("1e-6"), ROUND_DOWN) for value in ours] == table[field.name].to_pylist()
