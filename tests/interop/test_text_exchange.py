"""DuckDB reads the CSV and JSON that Stretto writes, and the reverse."""

import duckdb
import pytest

ROWS = """SELECT n, s, CAST(n AS double) / 7 d, CAST(n * 0.01 AS decimal(9, 2)) p, n > 3 b,
                 CAST(DATE '2024-01-01' + n * INTERVAL '1' DAY AS date) dt, TIMESTAMP '2024-02-29 10:00:00.123456' + n * INTERVAL '1' MINUTE ts
          FROM UNNEST({numbers}) a(n), (VALUES ('é"' || chr(13) || chr(10) || ',' || chr(9) || '\\'), ('x y'), (NULL)) v(s)"""
OURS, THEIRS = ROWS.format(numbers="sequence(1, 9000)"), ROWS.format(numbers="range(1, 9001)")
NAMES = ["t.csv", "t.tsv", "t.csv.gz", "t.csv.zst", "t.jsonl", "t.jsonl.gz"]


@pytest.mark.parametrize("name", NAMES)
def test_duckdb_reads_what_stretto_writes(command, tmp_path, name):
    command.output(f"COPY ({OURS}) TO '{tmp_path / name}'")
    read = f"SELECT * REPLACE (p::decimal(9, 2) AS p) FROM '{tmp_path / name}' ORDER BY 1, 2"
    assert duckdb.sql(read).fetchall() == duckdb.sql(f"{THEIRS} ORDER BY 1, 2").fetchall()


@pytest.mark.parametrize(("name", "options"), [("t.csv.zst", "FORMAT csv"), ("t.jsonl", "FORMAT json"), ("t.json", "FORMAT json, ARRAY")])
def test_stretto_reads_what_duckdb_writes(command, tmp_path, name, options):
    duckdb.sql(f"COPY ({THEIRS}) TO '{tmp_path / name}' ({options})")
    assert command.rows(f"SELECT * FROM '{tmp_path / name}' ORDER BY 1, 2") == command.rows(f"{OURS} ORDER BY 1, 2")
