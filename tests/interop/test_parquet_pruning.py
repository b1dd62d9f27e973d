"""Statistics, page indexes and Bloom filters skip what they should, and change no result."""

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from arrow_tables import as_json
from test_parquet import make_table

NAMES = ("i8", "i64", "u32", "u64", "f32", "f64", "d4", "d38", "word", "line", "blob", "fixed", "day", "time_ms", "stamp_ms", "stamp_ns", "flag")


def literal(value, kind):
    text = str(value).replace("inf", "Infinity").replace("nan", "NaN")
    return f"from_base64('{text}')" if kind == "varbinary" else f"CAST('{text}' AS {kind})"


def answers(command, folder, file, tests):
    return command.rows("--data", folder, ";".join(f"SELECT count(*), sum(id) FROM {file} WHERE {test}" for test in tests))


@pytest.mark.parametrize("name", NAMES)
def test_pruning_changes_no_result(command, tmp_path, name):
    """The same sorted rows with each kind of index and with none, against bounds at and beside their edges."""
    table = make_table(0.3).select(["id", name]).sort_by(name)
    forms = {
        "whole": {"write_statistics": False},
        "groups": {"row_group_size": 300},
        "pages": {"write_page_index": True, "write_batch_size": 300, "data_page_size": 1},
        "bloom": {"row_group_size": 1000, "write_statistics": False, "bloom_filter_options": {name: {"ndv": 1000}} if name != "flag" else None},
    }
    for file, options in forms.items():
        pq.write_table(table, tmp_path / f"{file}.parquet", **options)
    kind = command.rows("--data", tmp_path, "DESCRIBE whole")[1][1]
    values = as_json(table[name])
    literals = [literal(values[row], kind) for row in (0, 299, 300, 1550, 4999 - table[name].null_count)]
    tests = [f"{name} IS NULL", f"{name} IS NOT NULL", f"{name} IN ({', '.join(literals)})", f"{name} < {literals[1]} OR {name} > {literals[3]}"]
    tests += [f"{name} {operator} {value}" for operator in ("=", "<>", "<", "<=", ">", ">=") for value in literals]
    whole, *others = (answers(command, tmp_path, file, tests) for file in forms)
    assert others == [whole] * 3 and whole[0][0] == table[name].null_count


def test_duckdb_bloom_filters_lose_no_value(command, tmp_path):
    makers = {kind: f"(k - 9)::{kind}" for kind in ("tinyint", "smallint", "int", "bigint", "real", "double", "decimal(4,1)", "decimal(30,1)", "varchar")}
    makers |= {kind: f"(k + {2**bits - 21})::{kind}" for kind, bits in (("utinyint", 8), ("uinteger", 32), ("ubigint", 64))}
    makers |= {kind: f"(DATE '1969-12-20' + k::int)::{kind}" for kind in ("date", "timestamp", "timestamp_ms", "timestamp_ns", "timestamp_s")}
    makers |= {"uuid": "md5(k::varchar)::uuid", "time": "TIME '01:00:00' + INTERVAL (k) SECOND", "zeros": "CASE WHEN k > 0 THEN k ELSE '-0.0'::double END"}
    columns = ", ".join(f"{maker} c{i}" for i, maker in enumerate(makers.values()))
    duckdb.sql(f"COPY (SELECT id, {columns} FROM (SELECT range id, id % 20 k FROM range(2000))) TO '{tmp_path}/t.parquet'")
    kinds = [row[1] for row in command.rows("--data", tmp_path, "DESCRIBE t")][1:]
    rows = command.rows("--data", tmp_path, "SELECT * FROM t WHERE id + 0 IN (0, 9, 19)")
    tests = [f"c{i} = {literal(row[i + 1], kind)}" for row in rows for i, kind in enumerate(kinds)] + [f"c{len(kinds) - 1} = 0e0"]
    assert [test for test, (count, _) in zip(tests, answers(command, tmp_path, "t", tests), strict=True) if count != 100] == []


def test_widened_columns_prune_in_their_new_type(command, tmp_path):
    (tmp_path / "t").mkdir()
    options = {"write_page_index": True, "write_batch_size": 500, "data_page_size": 1, "bloom_filter_options": {"v": {"ndv": 2000}}}
    pq.write_table(pa.table({"id": range(2000), "v": pa.array(range(2000), pa.int32())}), tmp_path / "t" / "1.parquet", **options)
    pq.write_table(pa.table({"id": [0], "v": [0.5]}), tmp_path / "t" / "2.parquet")
    assert answers(command, tmp_path, "t", ["v = 1700e0", "v > 1998.5e0", "v = 7.5e0"]) == [[1, 1700], [1, 1999], [0, None]]


@pytest.mark.parametrize(
    "options, spared, reached",
    [
        ({"row_group_size": 1000}, "id >= 3000", "id >= 1000"),
        ({"write_page_index": True, "write_batch_size": 1000, "data_page_size": 1}, "id >= 3000", "id >= 1000"),
        ({"row_group_size": 1000, "write_statistics": False, "bloom_filter_options": {"id": {"ndv": 9000}}}, "id IN (1, 3000)", "id = 2"),
    ],
    ids=["groups", "pages", "bloom"],
)
def test_what_is_pruned_is_not_read(command, tmp_path, options, spared, reached):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"v": [[row] for row in range(5000)], "id": range(0, 10000, 2)}), path, use_dictionary=False, **options)
    with path.open("r+b") as file:
        for column in range(2):
            file.seek(pq.read_metadata(path).row_group(0).column(column).data_page_offset)
            file.write(bytes(20))
    assert command.rows(f"SELECT min(v[1]) FROM '{path}' WHERE {spared}") == [[1500]]
    assert command.error(f"SELECT min(v[1]) FROM '{path}' WHERE {reached}").startswith("HIVE_BAD_DATA")


@pytest.mark.parametrize("indexed", [False, True])
def test_a_large_row_group_is_shared(command, tmp_path, indexed):
    path, count = tmp_path / "t.parquet", 2_200_000
    table = duckdb.sql(f"SELECT range id, nullif(id % 7, 3) n, CASE WHEN id % 5 > 0 THEN [id, 1] END v FROM range({count})").to_arrow_table()
    pq.write_table(table, path, row_group_size=count, write_page_index=indexed)
    for where in ("true", "id BETWEEN 500000 AND 1200000 AND n = 1"):
        sql = f"SELECT count(*), sum(id), sum(n), sum(v[1] * v[2]) FROM '{path}' WHERE {where}"
        for threads in ("1", "3"):
            assert command.rows("--threads", threads, sql) == [list(duckdb.sql(sql).fetchone())]
