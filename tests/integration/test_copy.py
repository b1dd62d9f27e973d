"""COPY (query) TO: what it writes, what it may replace, and what a failure leaves."""

import os
import resource
import time

import pytest

NUMBERS = "(SELECT n, n % 3 AS k FROM UNNEST(sequence(1, 9000)) t(n))"
FAILING = "(SELECT orderkey, 1 / (orderkey - 59975) AS x, orderkey % 3 AS k FROM tpch.tiny.orders)"


def tree(root):
    return sorted(str(path.relative_to(root)) for path in root.rglob("*"))


def script(command, root, *statements, options=()):
    return command.rows(*options, input=";\n".join(statements) + ";", cwd=root)


@pytest.mark.parametrize("name", ["a.parquet", "new/folder/a", "a.csv", "a.tsv.gz", "a.jsonl.zst"])
def test_one_file_keeps_the_order(command, tmp_path, name):
    query = "SELECT orderkey, comment, orderdate FROM tpch.tiny.orders"
    command.output("--threads", "4", f"COPY ({query} ORDER BY 1 DESC) TO '{name}'", cwd=tmp_path)
    assert command.rows("--threads", "1", f"SELECT * FROM '{name}'", cwd=tmp_path) == command.rows(f"{query} ORDER BY 1 DESC")
    assert [path for path in tree(tmp_path) if (tmp_path / path).is_file()] == [name]


def test_no_rows_still_tell_their_columns(command, tmp_path):
    statements = (f"{verb} '{path}'" for path in ("a.parquet", "b/") for verb in ("COPY (SELECT 1 AS a WHERE false) TO", "SELECT count(a) FROM"))
    assert script(command, tmp_path, *statements) == [[0]] * 2


def test_partition_values_come_back(command, tmp_path):
    values = "(VALUES (1, 'a/b=c', DATE '2026-01-02'), (2, NULL, NULL), (3, '', NULL), (4, '../%41 é', NULL), (5, 'a/b=c', DATE '2026-01-03')) t(n, _s, d)"
    rows = script(
        command,
        tmp_path,
        f"COPY (SELECT _s, n, d FROM {values}) TO 't' WITH (partition_by = ARRAY['_s', 'D'])",
        "SELECT * FROM read_parquet('t', partition_types => 'd date') ORDER BY n",
    )
    assert rows == command.rows(f"SELECT * FROM {values}")
    assert (tmp_path / "t" / "_s=a%2Fb%3Dc" / "d=2026-01-02").is_dir()
    assert (tmp_path / "t" / "_s=__HIVE_DEFAULT_PARTITION__").is_dir()
    assert os.listdir(tmp_path) == ["t"]


def test_many_partitions_need_little_memory_and_few_descriptors(command, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24))

    query = "SELECT *, orderkey % 23 AS k FROM tpch.tiny.lineitem"
    copy = f"COPY ({query}) TO 't' WITH (partition_by = 'k', format = 'csv', compression = 'zstd')"
    command.output("--memory", "64MB", "--threads", "1", copy, cwd=tmp_path, preexec_fn=limit)
    assert 23 <= len(list(tmp_path.glob("t/k=*/part-*.csv.zst"))) <= 23 * 8
    totals = "SELECT CAST(k AS bigint), count(*), sum(partkey), max(comment) FROM {} GROUP BY 1 ORDER BY 1"
    assert command.rows(totals.format("'t'"), cwd=tmp_path) == command.rows(totals.format(f"({query})"))


def test_files_end_at_their_target_size(command, tmp_path):
    rows = script(command, tmp_path, f"COPY {NUMBERS} TO 't' WITH (target_file_bytes = 1000)", "SELECT sum(n), count(DISTINCT \"$path\") > 2 FROM 't'")
    assert rows == [[9000 * 9001 // 2, True]]


@pytest.mark.parametrize("target", ["'t.parquet' WITH (compression = 'zstd'", "'t' WITH (partition_by = 'k'", "'t/' WITH (format = 'parquet'"])
def test_it_overwrites_only_when_told_to_and_only_if_it_succeeds(command, tmp_path, target):
    assert command.error(f"COPY {FAILING} TO {target})", cwd=tmp_path).startswith("DIVISION_BY_ZERO")
    assert tree(tmp_path) == []
    command.output(f"COPY {NUMBERS} TO {target})", cwd=tmp_path)
    before = tree(tmp_path)
    assert command.error(f"COPY {NUMBERS} TO {target})", cwd=tmp_path).startswith("ALREADY_EXISTS")
    assert command.error(f"COPY {FAILING} TO {target}, overwrite = true)", cwd=tmp_path).startswith("DIVISION_BY_ZERO")
    assert tree(tmp_path) == before
    source = target.split()[0]
    rows = script(command, tmp_path, f"COPY (SELECT * FROM {source} WHERE n < 3) TO {target}, overwrite = true)", f"SELECT sum(n) FROM {source}")
    assert rows == [[3]] and len(os.listdir(tmp_path)) == 1


@pytest.mark.parametrize("other", ["notes.txt", "a.parquet", "other=1/a.parquet", "k=1/notes.txt", "k=1/deeper/a.parquet", "_delta_log/0.json"])
def test_a_folder_with_other_things_is_never_replaced(command, tmp_path, other):
    (tmp_path / "t" / other).parent.mkdir(parents=True)
    (tmp_path / "t" / other).write_text("mine")
    before = tree(tmp_path)
    assert command.error(f"COPY {NUMBERS} TO 't' WITH (partition_by = 'k', overwrite = true)", cwd=tmp_path).startswith("ALREADY_EXISTS")
    assert tree(tmp_path) == before


def test_a_kill_leaves_no_data(command, tmp_path):
    copy = "COPY (SELECT orderkey FROM tpch.sf1000.orders) TO 't' WITH (target_file_bytes = 10000)"
    with command.start(copy, cwd=tmp_path) as process:
        while process.poll() is None and not any(tmp_path.glob(".*/part-*")):
            time.sleep(0.01)
        process.kill()
    assert command.rows("--data", tmp_path, "SHOW TABLES") == []
    assert command.error("SELECT * FROM '**/*.parquet'", cwd=tmp_path).startswith("TABLE_NOT_FOUND")


def test_bad_requests_write_nothing(start_server, tmp_path):
    root = tmp_path / "lake"
    (root / "_stretto" / "t").mkdir(parents=True)
    (root / "delta" / "_delta_log").mkdir(parents=True)
    (root / "inward").symlink_to("_stretto/t")
    (root / "outward").symlink_to("..")
    before = tree(tmp_path)
    server = start_server("--data", root)
    refusals = {
        "PERMISSION_DENIED": ["'../a.parquet'", f"'{tmp_path}/a.parquet'", "'outward/a.parquet'", "'../t/'", "'_stretto/a.parquet'", "'inward/new/a.parquet'", "'s3://bucket/a.parquet'"],
        "INVALID_PATH": ["''", "'./'", "'t/..'"],
        "NOT_SUPPORTED": ["'delta/a.parquet'", "'a.parquet' WITH (format = 'xml')"],
        "INVALID_TABLE_PROPERTY": ["'a.xlsx'", "'a.parquet' WITH (overwrit = true)", "'t' WITH (partition_by = ARRAY['n', 'k'])", "'t' WITH (partition_by = ARRAY['k', 'k'])"],
        "COLUMN_NOT_FOUND": ["'t' WITH (partition_by = 'x')"],
        "ALREADY_EXISTS": ["'delta' WITH (overwrite = true)"],
    }
    for name, targets in refusals.items():
        for target in targets:
            assert server.run(f"COPY {NUMBERS} TO {target}").error["errorName"] == name, target
    assert server.run("COPY (SELECT 1 AS a, 2 AS A) TO 'a.parquet'").error["errorName"] == "DUPLICATE_COLUMN_NAME"
    assert tree(tmp_path) == before
    assert server.run(f"COPY {NUMBERS} TO 'numbers' WITH (partition_by = 'k')").rows == [[9000]]
    assert server.run("SELECT count(*) FROM lake.default.numbers WHERE k = '1'").rows == [[3000]]
