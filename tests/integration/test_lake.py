"""The lake catalog: which files make a table, how their columns merge, damage, and a server's confinement."""

import os
import resource
import shutil
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[1] / "data" / "parquet"


def put(root, *paths, fixture="people"):
    """people.parquet has two rows."""
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(DATA / f"{fixture}.parquet", root / path)


def count(command, root, source):
    return command.rows("--data", root, f"SELECT count(*) FROM {source}", cwd=root)[0][0]


def refusal(command, root, source, columns="*"):
    return command.error("--data", root, f"SELECT {columns} FROM {source}", cwd=root)


def test_files_and_folders_are_tables_in_any_letter_case(command, tmp_path):
    put(tmp_path, "One.PARQUET", "Été.snappy.parquet", "Two/a.parquet", "Two/deeper/000000_0", "Sales.db/Orders/a.parquet", "_tmp/a.parquet")
    for name in ("one.xlsx", "Two/_SUCCESS", "Two/.a.parquet.crc", "Two/README.md", "Two/_temporary/half.parquet"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("not data")
    assert command.rows("--data", tmp_path, "SHOW TABLES") == [["one"], ["two"], ["été"]]
    assert command.rows("--data", tmp_path, "SHOW SCHEMAS") == [["default"], ["information_schema"], ["sales"]]
    assert [count(command, tmp_path, name) for name in ("ONE", "two", '"ÉTÉ"', "sales.orders")] == [2, 4, 2, 2]


def test_files_and_queries_are_described_as_a_table_is(command, tmp_path):
    put(tmp_path, "t/day=1/a.parquet")
    table = [row[:2] for row in command.rows("--data", tmp_path, "DESCRIBE t")]
    assert table[-1] == ["day", "varchar"]
    for subject in ("'t'", "SELECT * FROM read_parquet('t')", "FROM t", "(TABLE t)", "WITH w AS (TABLE t) TABLE w"):
        assert command.rows("--data", tmp_path, f"DESCRIBE {subject}", cwd=tmp_path) == [[*column, "", ""] for column in table]
    assert command.rows("DESC VALUES (1 / 0, 'a')") == [["_col0", "integer", "", ""], ["_col1", "varchar(1)", "", ""]]
    assert "missing.csv" in command.error("DESCRIBE 'missing.csv'", cwd=tmp_path)


def test_two_tables_of_one_name_are_refused(command, tmp_path):
    put(tmp_path, "t.parquet", "T/a.parquet")
    message = refusal(command, tmp_path, "t")
    assert message.startswith("AMBIGUOUS_NAME") and "t.parquet" in message


def test_columns_match_by_name_and_widen(command, tmp_path):
    put(tmp_path, "t/a.parquet")
    put(tmp_path, "t/b.parquet", fixture="people_wider")
    described = [row[:2] for row in command.rows("--data", tmp_path, "DESCRIBE t")]
    assert described == [["id", "bigint"], ["name", "varchar"], ["pay", "decimal(5,2)"], ["extra", "boolean"]]
    assert command.rows("--data", tmp_path, "SELECT * FROM t ORDER BY id") == [[1, "ann", "1.50", None], [2, None, None, None], [2**40, "bo", "0.25", True]]
    assert [count(command, tmp_path, f"t WHERE {test}") for test in ("pay = 1.5", "pay < 0.3", "extra IS NULL", "extra")] == [1, 1, 2, 1]
    put(tmp_path, "t/c.parquet", fixture="people_clash")
    message = refusal(command, tmp_path, "t")
    assert message.startswith("TYPE_MISMATCH") and "b.parquet" in message and "c.parquet" in message


def test_nested_columns(command):
    assert command.rows("--data", DATA, "SELECT * FROM nested ORDER BY 1") == [[1, [1], [1, 2], "a"], [2, [], None, "b"]]


@pytest.mark.parametrize(
    "pattern, files",
    [("*.parquet", 2), ("a?/*.parquet", 2), ("**/*.parquet", 5), ("a1/**", 2), ("**/**/y.parquet", 2), ("a[2-9]/x.parquet", 1), ("a1", 2), ("[b].parquet", 1), ("_*/*", 1)],
)
def test_globs(command, tmp_path, pattern, files):
    put(tmp_path, "y.parquet", "[b].parquet", "a1/x.parquet", "a1/deep/y.parquet", "a2/x.parquet", "_hidden/x.parquet", ".x.parquet")
    (tmp_path / "a1" / "deep" / "circle").symlink_to("..")
    assert count(command, tmp_path, f"'{pattern}'") == count(command, tmp_path, f"'{tmp_path}/{pattern}'") == 2 * files


@pytest.mark.parametrize("pattern", ["*/../*", "**/**/**/a", "a" * 100_000], ids=["up", "recursive", "long"])
def test_a_costly_pattern_is_refused(command, tmp_path, pattern):
    assert refusal(command, tmp_path, f"'{pattern}'").startswith("INVALID_PATH")


@pytest.mark.parametrize("source", ["'missing.parquet'", "'*.orc'", "''", "empty"])
def test_no_files_is_an_error(command, tmp_path, source):
    (tmp_path / "empty").mkdir()
    assert refusal(command, tmp_path, source).startswith("TABLE_NOT_FOUND")


@pytest.mark.parametrize("other", ["_delta_log/0.json", ".hoodie/hoodie.properties", "_spark_metadata/0", "delta_1_1/bucket_0", "base_0000007/bucket_0"])
def test_a_table_with_a_log_is_refused(start_server, tmp_path, other):
    put(tmp_path, "t/k=1/a.parquet", "t/deep/b.parquet", f"t/{other}", "above/t/k=1/a.parquet", f"above/t/{other}")
    server = start_server("--data", tmp_path)
    inside = ["'t/*/bucket_0'"] if "bucket" in other else ["'t/k=1'", "'t/*/*.parquet'", "'t/deep/*'", "'**/b.parquet'"]
    for source in ("lake.default.t", "lake.default.above", "'t'", *inside):
        assert server.run(f"SELECT count(*) FROM {source}").error["errorName"] == "NOT_SUPPORTED", source
    assert server.run("SELECT count(*) FROM 't/deep/b.parquet'").rows == [[2]]


def test_an_iceberg_folder_is_never_plain_files(command, tmp_path):
    put(tmp_path, "above/t/data/a.parquet", "above/t/metadata/v1.metadata.json", "plain/metadata/a.parquet")
    for source in ("above", "'above/t/data'", "'above/*/data/*'", "read_parquet('above/t')"):
        assert "Iceberg" in refusal(command, tmp_path, source)
    assert "Iceberg" in refusal(command, tmp_path / "above" / "t", "data")
    assert "Iceberg" in refusal(command, tmp_path / "above" / "t" / "data", "'*.parquet'")
    assert count(command, tmp_path, "plain") == 2


def test_partitions_are_columns(command, tmp_path):
    put(tmp_path, "t/Year=2024/c=a%2Fb/x.parquet", "t/year=2025/c=__HIVE_DEFAULT_PARTITION__/x.parquet", "t/year=007/x.parquet")
    expected = [["007", None], ["2024", "a/b"], ["2025", None]]
    assert command.rows("--data", tmp_path, "SELECT year, c FROM t WHERE id = 1 ORDER BY 1") == expected
    typed = "read_parquet('t', partition_types => 'year integer')"
    assert command.rows(f"SELECT sum(year) FROM {typed} WHERE year < 2025", cwd=tmp_path) == [[2 * 2031]]
    listed = "read_parquet(ARRAY['t/year=007/x.parquet', 't/year=2025', 't/year=007/*'])"
    assert command.rows(f"SELECT year, count(*) FROM {listed} GROUP BY 1 ORDER BY 1", cwd=tmp_path) == [["007", 2], ["2025", 2]]
    assert refusal(command, tmp_path, "read_parquet('t', hive_partitioning => false)", "year").startswith("COLUMN_NOT_FOUND")
    assert refusal(command, tmp_path, "read_parquet('t', partition_types => 'c date')").startswith("HIVE_INVALID_PARTITION_VALUE")
    assert "partition_types" in refusal(command, tmp_path, "read_parquet('t', partition_type => 'c date')")


def test_a_partition_that_cannot_match_is_not_opened(command, tmp_path):
    put(tmp_path, "t/k=1/a.parquet", "t/k=2/a.parquet", "t/k=3/a.parquet")
    (tmp_path / "t" / "k=3" / "a.parquet").write_text("damaged")
    source = "read_parquet('t', schema_files => 1)"
    for test in ("k < '3'", "CAST(k AS integer) + 1 < 4", "\"$path\" NOT LIKE '%=3/%'"):
        assert count(command, tmp_path, f"{source} WHERE {test}") == 4
    assert refusal(command, tmp_path, source).startswith("HIVE_BAD_DATA")


def test_hidden_columns_describe_the_file(command, tmp_path):
    put(tmp_path, "t/a.parquet")
    (tmp_path / "t" / "000001_0").touch()
    os.utime(tmp_path / "t" / "a.parquet", (0, 86400))
    rows = command.rows('SELECT DISTINCT "$path", "$file_size", "$file_modified_time" FROM \'t\'', cwd=tmp_path)
    assert rows == [["t/a.parquet", (DATA / "people.parquet").stat().st_size, "1970-01-02 00:00:00.000 UTC"]]


def test_rows_match_their_fields_by_name(command, tmp_path):
    values = {"a": "CAST(ROW(1, ARRAY[ROW('x')]) AS ROW(n integer, items ARRAY(ROW(s varchar))))", "b": "CAST(ROW(ARRAY[ROW(true, 'y')], 5000000000) AS ROW(items ARRAY(ROW(more boolean, s varchar)), \"N\" bigint))"}
    copies = "".join(f"COPY (SELECT {value} AS r) TO 't/{name}.parquet';\n" for name, value in values.items())
    rows = command.rows(input=f"{copies}SELECT r.n, r.items[1].s, r.items[1].more FROM 't' ORDER BY 1;\nSELECT sum(r.n) FROM 't';", cwd=tmp_path)
    assert rows == [[1, "x", None], [5000000000, "y", True], [5000000001]]


def test_text_files_make_one_table(command, tmp_path):
    files = {"t/k=1/a.csv": "id,code\n1,7\n", "t/k=2/b.tsv": "CODE\tid\tmore\n007\t2\ttrue\n", "t/k=3/c.csv": "id,code\n", "t/k=3/d.csv": ""}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert command.rows("--data", tmp_path, "SELECT * FROM t ORDER BY id") == [[1, "7", None, "1"], [2, "007", True, "2"]]
    put(tmp_path, "t/k=1/e.parquet")
    message = refusal(command, tmp_path, "t")
    assert message.startswith("NOT_SUPPORTED") and "a.csv" in message and "e.parquet" in message


def test_other_formats_and_schemes_are_refused(command, tmp_path):
    (tmp_path / "log.xlsx").write_text("id\n3\n")
    for source in ("log", "'log.xlsx'", "'ftp://127.0.0.1:1/a.parquet'"):
        assert refusal(command, tmp_path, source).startswith("NOT_SUPPORTED")


@pytest.mark.parametrize(
    "fixture, damage",
    [
        ("people", lambda data: b""),
        ("people", lambda data: data[:-1]),
        ("people", lambda data: data[:4] + data[40:]),
        ("people", lambda data: data[:-8] + b"\xff\xff\xff\xffPAR1"),
        ("people", lambda data: data[:4] + b"\xff" * 30 + data[34:]),
        ("checksum", lambda data: data.replace(b"checked", b"chucked")),
        ("decimal_too_long", lambda data: data),
    ],
)
def test_damage_names_the_file(command, tmp_path, fixture, damage):
    (tmp_path / "hurt.parquet").write_bytes(damage((DATA / f"{fixture}.parquet").read_bytes()))
    message = refusal(command, tmp_path, "hurt")
    assert message.startswith("HIVE_BAD_DATA") and "hurt.parquet" in message


def test_a_fifo_or_a_broken_link_is_refused_and_not_skipped(command, tmp_path):
    put(tmp_path, "piped/a.parquet", "linked/a.parquet")
    os.mkfifo(tmp_path / "piped" / "b.parquet")
    (tmp_path / "linked" / "b.parquet").symlink_to("gone")
    assert "not a regular file" in refusal(command, tmp_path, "piped")
    assert refusal(command, tmp_path, "linked").startswith("HIVE_FILE_NOT_FOUND")


def test_many_files_need_few_descriptors(command, tmp_path):
    put(tmp_path, *(f"t/{n}.parquet" for n in range(300)))

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    assert command.rows("--data", tmp_path, "--threads", "2", "SELECT sum(id) FROM t", preexec_fn=limit) == [[900]]


def test_a_server_reads_only_under_its_directory(start_server, tmp_path):
    root = tmp_path / "lake"
    put(tmp_path, "lake/t/a.parquet", "lake2/a.parquet", "secret.parquet")
    links = {"near.parquet": "t/a.parquet", "absolute.parquet": root / "t" / "a.parquet", "same": "t", "out.parquet": "../secret.parquet", "away": "../lake2"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    server = start_server("--data", root)
    for path in ("near.parquet", "absolute.parquet", "same/*", "t/../t/a.parquet", root / "t" / "*.parquet"):
        assert server.run(f"SELECT sum(id) FROM '{path}'").rows == [[3]]
    outside = ("../secret.parquet", "../missing.parquet", "../*", "t/../../lake2", "out.parquet", "o*", "away/a.parquet", "away/missing", "away/*", tmp_path / "lake2", tmp_path / "*")
    for source in (*(f"'{path}'" for path in outside), "lake.default.out", "lake.default.away"):
        assert server.run(f"SELECT * FROM {source}").error["errorName"] == "PERMISSION_DENIED", source


def test_a_refused_cascade_drops_nothing(command, tmp_path):
    put(tmp_path, "sales.db/zoo.parquet")
    command.output("--data", tmp_path, "CREATE TABLE sales.made AS SELECT 1 x")
    assert command.error("--data", tmp_path, "DROP SCHEMA sales CASCADE").startswith("NOT_SUPPORTED")
    assert count(command, tmp_path, "sales.made") == 1


def test_footers_that_do_not_fit_are_read_again(command, tmp_path):
    columns = ", ".join(f"n + {at} c{at}" for at in range(100))
    command.output(f"COPY (SELECT {columns} FROM UNNEST(sequence(1, 4)) t(n)) TO 'one.parquet' WITH (row_group_size = 1)", cwd=tmp_path)
    (tmp_path / "t").mkdir()
    for at in range(1500):
        (tmp_path / "t" / f"{at:04}.parquet").hardlink_to(tmp_path / "one.parquet")
    command.output("COPY (SELECT 5 rare) TO 't/1497x.parquet'", cwd=tmp_path)
    assert command.rows("--memory", "80MB", "SELECT sum(c1), sum(rare) FROM 't'", cwd=tmp_path) == [[14 * 1500, 5]]
