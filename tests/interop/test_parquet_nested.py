"""Lists, maps, structs and the rarer logical types, as pyarrow, DuckDB and Spark write them."""

import functools
import os
import random
import subprocess
import uuid
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from arrow_tables import assert_reads, assert_reads_whole_and_in_part, expected_columns, random_table

SERVICES = Path(os.environ.get("REFERENCE_HOME", Path.home() / ".cache" / "stretto-reference")) / "services"
SMALL_PAGES = {"write_batch_size": 50, "data_page_size": 300}
FORMS = {
    "dictionary": {},
    "plain": {"use_dictionary": False, "compression": "zstd", **SMALL_PAGES},
    "fallback": {"dictionary_pagesize_limit": 500, "compression": "gzip", **SMALL_PAGES},
    "indexed": {"write_page_index": True, "compression": "lz4", "use_dictionary": False, **SMALL_PAGES},
    "indexed_dictionary": {"write_page_index": True, "compression": "none", "write_batch_size": 3, "data_page_size": 1},
    "small_groups": {"row_group_size": 333, "compression": "brotli", "use_compliant_nested_type": False},
    "delta": {"INT32": "DELTA_BINARY_PACKED", "INT64": "DELTA_BINARY_PACKED", "BYTE_ARRAY": "DELTA_BYTE_ARRAY", "BOOLEAN": "RLE"},
    "split": {"BYTE_ARRAY": "DELTA_LENGTH_BYTE_ARRAY"} | dict.fromkeys(("INT64", "FLOAT", "DOUBLE", "FIXED_LEN_BYTE_ARRAY"), "BYTE_STREAM_SPLIT"),
}


@functools.cache
def make_table(seed):
    table = random_table(seed, 2500, 5)
    return table, expected_columns(table)


def write(table, path, form, version):
    options = FORMS[form]
    if "BYTE_ARRAY" in options:  # encodings by physical type
        pq.write_table(table.slice(0, 1), path)
        encodings = {leaf.path: options.get(leaf.physical_type, "PLAIN") for leaf in pq.ParquetFile(path).schema}
        options = {"use_dictionary": False, "column_encoding": encodings, **SMALL_PAGES}
    pq.write_table(table, path, data_page_version=version, **options)


def check_pyarrow(command, path, seed, form, version):
    table, expected = make_table(seed)
    write(table, path, form, version)
    assert_reads_whole_and_in_part(command, path, table, expected)


def check_duckdb(command, path, seed, options):
    table = make_table(seed)[0]
    duckdb.from_arrow(table).query("source", f"COPY source TO '{path}' ({options})")
    # pyarrow refuses DuckDB's delta-encoded pages that have no values.
    assert_reads_whole_and_in_part(command, path, duckdb.read_parquet(str(path)).to_arrow_table().cast(pq.read_schema(path)))


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("form", FORMS)
def test_pyarrow(command, tmp_path, form, version):
    check_pyarrow(command, tmp_path / "t.parquet", list(FORMS).index(form) % 3, form, version)


@pytest.mark.parametrize("seed, options", enumerate(["COMPRESSION snappy", "COMPRESSION zstd, PARQUET_VERSION v2"]))
def test_duckdb(command, tmp_path, seed, options):
    check_duckdb(command, tmp_path / "t.parquet", seed, options)


@pytest.mark.services
@pytest.mark.parametrize("seed", range(3, 27))
def test_more_seeds(command, tmp_path, seed):
    for form in random.Random(seed).sample(list(FORMS), 4):
        check_pyarrow(command, tmp_path / "t.parquet", seed, form, ("1.0", "2.0")[seed % 2])
    codec = ("uncompressed", "snappy", "gzip", "zstd", "brotli", "lz4_raw")[seed // 2 % 6]
    check_duckdb(command, tmp_path / "t.parquet", seed, f"COMPRESSION {codec}, PARQUET_VERSION v{1 + seed % 2}")


SPARK = """
import sys
from pyspark.sql import SparkSession
spark = (SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").config("spark.driver.memory", "600m")
         .config("spark.driver.host", "127.0.0.1").config("spark.driver.bindAddress", "127.0.0.1").getOrCreate())
for i, codec in enumerate(sys.argv[1:]):
    spark.conf.set("spark.sql.parquet.writeLegacyFormat", i % 2 == 0)
    options = {"compression": codec, "parquet.writer.version": "v2" if i % 3 == 1 else "v1", "parquet.page.row.count.limit": 300,
               "parquet.enable.dictionary": i != 3, "parquet.bloom.filter.enabled": True}
    spark.read.parquet(f"in_{codec}.parquet").coalesce(1).write.options(**options).parquet(codec)
"""


@pytest.mark.services
@pytest.mark.skipif(not SERVICES.is_dir(), reason="Spark comes with `tools/reference-lake install`")
def test_spark(command, tmp_path):
    """Both forms of lists and maps, both page versions, INT96, and parquet-java's indexes."""
    codecs = ("none", "snappy", "gzip", "zstd", "lz4", "lz4_raw")
    for seed, codec in enumerate(codecs):
        table = random_table(100 + seed, 2500, 10)
        names = [field.name for field in table.schema if "time64" not in str(field.type) and "[ns]" not in str(field.type)]
        pq.write_table(table.select(names), tmp_path / f"in_{codec}.parquet")
    environment = os.environ | {"JAVA_HOME": str(SERVICES / "lib" / "jvm"), "SPARK_LOCAL_IP": "127.0.0.1"}
    environment["PATH"] = f"{SERVICES / 'bin'}:{environment['PATH']}"
    subprocess.run([SERVICES / "bin" / "python", "-c", SPARK, *codecs], cwd=tmp_path, env=environment, check=True, timeout=600)
    for codec in codecs:
        (path,) = (tmp_path / codec).glob("*.parquet")
        table = pq.read_table(path)
        assert_reads_whole_and_in_part(command, path, table)
        assert_reads(command, path, table, "id IN (7, 1500, 2499)", lambda row: row in (7, 1500, 2499))


@pytest.mark.parametrize("indexed", [False, True])
def test_rows_longer_than_a_batch_and_long_runs_of_nothing(command, tmp_path, indexed):
    lengths = {0: 5000, 1: 2048, 2047: 2049, 2048: 1, 4100: 9000, 5999: 3000}
    lists = [[f"a long enough text {i}" for i in range(lengths.get(row, 0))] if row % 1000 < 500 or row in lengths else None for row in range(6000)]
    table = pa.table({"id": range(6000), "v": lists, "nothing": pa.array([[None], None] * 3000, pa.list_(pa.null()))})
    path = tmp_path / "t.parquet"
    pq.write_table(table, path, use_dictionary=False, write_page_index=indexed, **SMALL_PAGES)
    assert_reads(command, path, table)
    assert_reads(command, path, table, "id IN (1, 2047, 5999)", lambda row: row in (1, 2047, 5999))


def test_depth(command, tmp_path):
    def write_nested(depth):
        array = pa.array([7, None])
        for _ in range(depth):
            array = pa.ListArray.from_arrays([0, 1, 2], array)
        pq.write_table(pa.table({"v": array}), tmp_path / "t.parquet", store_schema=False)

    write_nested(120)
    assert command.rows("--data", tmp_path, f"SELECT v{'[1]' * 120} FROM t") == [[7], [None]]
    write_nested(130)
    assert "more than 250 levels deep" in command.error("--data", tmp_path, "SELECT 1 FROM t")


@pytest.mark.parametrize("padding", [0, 40])
def test_a_repeated_key_keeps_its_last_value(command, tmp_path, padding):
    others = [(f"k{i}", i) for i in range(padding)]
    pq.write_table(pa.table({"m": pa.array([[("a", 1), *others, ("a", 2)], []], pa.map_(pa.string(), pa.int8()))}), tmp_path / "t.parquet")
    assert command.rows("--data", tmp_path, "SELECT cardinality(m), element_at(m, 'a') FROM t") == [[padding + 1, 2], [0, None]]


@pytest.mark.parametrize("use_dictionary", [True, False])
def test_one_repeated_key_is_found_among_many_maps(command, tmp_path, use_dictionary):
    maps = [[("a", 1), ("b", 2), ("a" if i == 77 else "c", 3)] for i in range(100)]
    pq.write_table(pa.table({"m": pa.array(maps, pa.map_(pa.string(), pa.int8()))}), tmp_path / "t.parquet", use_dictionary=use_dictionary)
    assert command.rows("--data", tmp_path, "SELECT sum(cardinality(m)), sum(m['a']) FROM t") == [[299, 102]]
    assert "Key not present in map: c" in command.error("--data", tmp_path, "SELECT m['c'] FROM t")


@pytest.mark.parametrize("sql", ["SELECT r, count(*), min(r.b), max(id) FROM t GROUP BY r", "SELECT DISTINCT id % 2, r, deep, r FROM t WHERE id > 3"])
def test_a_row_is_grouped_by_its_fields(command, tmp_path, sql):
    duckdb.sql(f"""COPY (SELECT id, r, {{'r': r, 'l': [id % 2]}} deep FROM (SELECT range id,
        CASE WHEN id % 7 > 0 THEN {{'a': nullif(id % 3, 0), 'b': 'b' || nullif(id % 5, 0)}} END r FROM range(3000))) TO '{tmp_path}/t.parquet'""")
    off = "SET SESSION disabled_optimizers = 'split_row_keys'"
    rows = command.rows("--data", tmp_path, sql)
    assert len(rows) > 15 and sorted(map(str, rows)) == sorted(map(str, command.rows("--data", tmp_path, f"{off}; {sql}")[-len(rows) :]))
    assert "IS NULL" in command.output("--data", tmp_path, f"EXPLAIN {sql}")


def test_fields_that_a_query_does_not_use_are_not_read(command, tmp_path):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"s": [{"unused": "x" * 100, "n": 1}, None, {"unused": "y", "n": None}]}), path)
    path.write_bytes(b"PAR1" + bytes(20) + path.read_bytes()[24:])
    assert command.rows(f"SELECT s.n FROM '{path}'") == [[1], [None], [None]]
    assert "is damaged in column s" in command.error(f"SELECT s FROM '{path}'")


def test_nested_types_widen_between_files(command, tmp_path):
    narrow = pa.list_(pa.struct([("a", pa.int8()), ("gone", pa.string())]))
    pq.write_table(pa.table({"id": [1], "v": pa.array([[{"a": 1, "gone": "x"}, None]], narrow)}), tmp_path / "1.parquet")
    pq.write_table(pa.table({"id": [2], "v": [[{"new": True, "A": 2.5}]]}), tmp_path / "2.parquet")
    assert command.rows(f"SELECT v FROM '{tmp_path}/*.parquet' ORDER BY id") == [[[[1.0, "x", None], None]], [[[2.5, None, True]]]]


def test_logical_types(command, tmp_path):
    key, path = uuid.UUID("f0e1d2c3-0000-4000-8000-0123456789ab"), tmp_path / "t.parquet"
    duckdb.sql(f"""COPY (SELECT UUID '{key}' u, [UUID '{key}', NULL] us, '{{"a": 1}}'::JSON j, 'b'::ENUM('a', 'b') e,
        INTERVAL '14 months 3 days 1.5 seconds' i, [NULL, INTERVAL 1 DAY] "is", TIMETZ '01:02:03+00' t,
        TIMESTAMPTZ '2020-01-02 03:04:05+00' z, TIMESTAMP '2020-01-02 03:04:05' l, 'abc'::BLOB b) TO '{path}'""")
    moment = "2020-01-02 03:04:05.000000"
    assert command.rows(f"SELECT * FROM '{path}'") == [
        [str(key), [str(key), None], '{"a": 1}', "b", [14, 3, 1500], [None, [0, 1, 0]], "01:02:03.000000", moment, moment, "YWJj"]
    ]
    assert command.rows(f"SELECT t, z, l, b FROM read_parquet('{path}', with_time_zone => true, binary_as_string => true)") == [
        ["01:02:03.000000+00:00", f"{moment} UTC", moment, "abc"]
    ]


def test_variant_and_geometry_are_their_storage(command, tmp_path):
    path = tmp_path / "t.parquet"
    duckdb.sql(f"COPY (SELECT {{'a': 1}}::VARIANT v, 'POINT(1 2)'::GEOMETRY g) TO '{path}'")
    assert_reads(command, path, pq.read_table(path))


def test_a_type_that_sql_lacks_is_refused_only_when_used(command, tmp_path):
    pq.write_table(pa.table({"n": [1], "v": pa.array([[1]], pa.list_(pa.decimal256(50, 0)))}), tmp_path / "t.parquet")
    assert command.rows("--data", tmp_path, "SELECT n FROM t") == [[1]]
    error = command.error("--data", tmp_path, "SELECT v FROM t")
    assert error.startswith("NOT_SUPPORTED") and "decimal(50,0)" in error


@pytest.mark.services
@pytest.mark.parametrize("seed", range(8))
def test_damage_is_an_error_or_other_values(command, tmp_path, seed):
    rng, path = random.Random(seed), tmp_path / "t.parquet"
    options = {"compression": "none", "write_page_index": True, "write_batch_size": 40, "data_page_size": 1, "store_schema": False}
    pq.write_table(random_table(seed, 400, 3), path, data_page_version=("1.0", "2.0")[seed % 2], bloom_filter_options={"id": {"ndv": 99}}, **options)
    whole = path.read_bytes()
    for _ in range(300):
        damaged = bytearray(whole)
        for _ in range(3):
            damaged[-rng.randint(1, rng.choice((len(whole), len(whole) // 5)))] = rng.choice((0, 1, 255, rng.getrandbits(8)))
        path.write_bytes(damaged)
        done = command.run("--memory", "200MB", f"SELECT * FROM '{path}' WHERE {rng.choice(('true', 'id IN (3, 390)', 'id % 7 = 0'))}")
        assert done.returncode in (0, 1) and "INTERNAL" not in done.stderr and "Sanitizer" not in done.stderr, done.stderr


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id, n, deep.k, o FROM t, UNNEST(s.items) WITH ORDINALITY x(n, deep, o) WHERE id % 5 <> 1",
        "SELECT id, w, words, s.k FROM t, UNNEST(words) u(w) WHERE id < 20 OR id % 97 = 0",
        "SELECT w, count(*), sum(cardinality(words)) FROM t, UNNEST(words) u(w) GROUP BY w",
        "SELECT id, n, deep.k FROM t, UNNEST(grid) g(line), UNNEST(line) c(n, deep) WHERE cardinality(line) <> 2",
        "SELECT id, w FROM t LEFT JOIN UNNEST(words) u(w) ON true WHERE s.k = 'k1'",
        "SELECT id, w, line FROM t, UNNEST(words, grid) u(w, line) WHERE id % 50 = 0",
        "SELECT upper(s.k), IF(id % 3 = 0, cardinality(s.items), length(s.k)), s IS NULL, s.items, s FROM t WHERE s.k <> 'k2' OR id % 2 = 0",
        "SELECT id, cardinality(m), map_keys(m), map_values(m), map_entries(m), m, map_entries(many) FROM t WHERE id % 5 <> 1",
        "SELECT id, element_at(m, 'k1'), element_at(m, 'no'), element_at(many, 18), element_at(map_entries(m), 2) FROM t",
        "SELECT id, element_at(words, 2), element_at(words, -1), element_at(grid, 3), element_at(s.items, 3).deep FROM t WHERE id < 2900",
        "SELECT id, IF(cardinality(words) > 1, words[2]), try(words[3] || 'x'), try(m['k2']), try(map_keys(m)[1]) FROM t",
        "SELECT id, m IS NULL, IF(id % 3 = 0, words IS NULL), s.items IS NOT NULL, map_keys(m) IS NULL FROM t WHERE s IS NULL OR id < 99",
        "SELECT id, words[1], m['k0'] FROM t WHERE id % 4 > 0 AND id % 6 > 0",
        "SELECT id, k, v, e FROM t, UNNEST(m) u(k, v), UNNEST(map_keys(many)) w(e) WHERE id % 40 = 3",
    ],
)
def test_parts_give_what_packed_values_do(command, tmp_path, sql):
    """A memory table holds packed values, where a file's reach UNNEST and the evaluator in their parts."""
    item = "CASE WHEN x <> 1 THEN {'n': x + id, 'deep': CASE WHEN x <> 2 THEN {'k': 'k' || x} END} END"
    duckdb.sql(f"""COPY (SELECT id, CASE WHEN id % 11 > 0 THEN ['w' || nullif(x % 9, 3) FOR x IN range(IF(id = 2910, 2100, id % 4))] END words,
        CASE WHEN id % 7 > 0 THEN {{'k': 'k' || nullif(id % 4, 3), 'items': [{item} FOR x IN range(id % 5)]}} END s,
        CASE WHEN id % 13 > 0 THEN map(['k' || x FOR x IN range(id % 6)], [{item} FOR x IN range(id % 6)]) END m,
        map([x + id % 3 FOR x IN range(id % 20)], [nullif(x, id % 30) FOR x IN range(id % 20)]) many,
        [[{item} FOR x IN range(y)] FOR y IN range(id % 4)] grid FROM (SELECT range id FROM range(3000))) TO '{tmp_path}/t.parquet'""")
    packed = "CREATE TABLE memory.default.t AS SELECT * FROM t; USE memory.default"
    rows = command.rows("--threads", "1", "--data", tmp_path, sql)
    assert len(rows) > 5 and sorted(map(str, rows)) == sorted(map(str, command.rows("--data", tmp_path, f"{packed}; {sql}")[-len(rows) :]))
