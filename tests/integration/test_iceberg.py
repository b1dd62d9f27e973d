"""Tables and views that are created in the lake, and other engines' Iceberg folders."""

import gzip
import json
import random
import resource
import shutil
import signal

import pytest
from iceberg_writers import kill_writers, race_writers

NATIONS = "CREATE TABLE t WITH (partitioning = ARRAY['regionkey']) AS SELECT * FROM tpch.tiny.nation"


class Lake:
    def __init__(self, command, path):
        self.command, self.path = command, path

    def __call__(self, *statements):
        return self.command.rows("--data", self.path, "; ".join(statements))

    def error(self, sql, **options):
        return self.command.error("--data", self.path, sql, **options).split(":")[0]

    def files(self):
        return sorted(path for path in self.path.glob("_stretto/*-*/**/*") if path.is_file())

    def folder(self, name="t"):
        [folder] = self.path.glob(f"_stretto/{name}-*")
        return folder


@pytest.fixture
def sql(command, lake):
    return Lake(command, lake)


def test_rows_are_deleted_updated_and_merged(sql):
    merge = """MERGE INTO t USING (VALUES (1, 'a'), (2, 'b'), (99, 'c')) s(k, v) ON k = nationkey
        WHEN MATCHED AND k = 1 THEN DELETE WHEN MATCHED THEN UPDATE SET name = v, regionkey = 9 WHEN NOT MATCHED THEN INSERT VALUES (k, v, NULL, NULL)"""
    sql(NATIONS, "DELETE FROM t WHERE regionkey = 0", "DELETE FROM t WHERE nationkey BETWEEN 5 AND 23", "UPDATE t SET name = lower(name) WHERE nationkey = 3", merge)
    expected = [[2, "b", 9], [3, "canada", 1], [4, "EGYPT", 4], [24, "UNITED STATES", 1], [99, "c", None]]
    read = "SELECT nationkey, name, regionkey FROM t ORDER BY 1"
    assert sql(read) == expected
    assert sql('SELECT content, count(*) FROM "t$files" GROUP BY 1 ORDER BY 1') == [[0, 5], [1, 4]]
    assert sql.error("MERGE INTO t USING (VALUES 2, 2) s(k) ON k = nationkey WHEN MATCHED THEN DELETE") == "MERGE_TARGET_ROW_MULTIPLE_MATCHES"
    [[first]] = sql('SELECT snapshot_id FROM "t$snapshots" WHERE parent_id IS NULL')
    assert sql(f"SELECT count(*) FROM t FOR VERSION AS OF {first}", "SELECT count(*) FROM t FOR TIMESTAMP AS OF now()") == [[25], [5]]
    assert sql("ALTER TABLE t EXECUTE optimize", "ALTER TABLE t EXECUTE expire_snapshots(retention_threshold => '0s')", read) == expected
    assert len([path for path in sql.files() if path.suffix == ".parquet"]) == 4
    assert sql.error(f"SELECT * FROM t FOR VERSION AS OF {first}") == "INVALID_ARGUMENTS"


def test_columns_evolve_without_new_data(sql):
    sql("CREATE TABLE t AS SELECT 1 a, 'old' b, CAST(ROW(1, 2) AS ROW(x int, y int)) r")
    changes = "DROP COLUMN b", "ADD COLUMN b varchar", "RENAME COLUMN a TO c", "ALTER COLUMN c SET DATA TYPE bigint", "DROP COLUMN r.x", "ADD COLUMN r.x real"
    assert sql(*(f"ALTER TABLE t {change}" for change in changes), "SELECT c, typeof(c), b, r.x, r.y FROM t") == [[1, "bigint", None, None, 2]]
    assert len([path for path in sql.files() if path.suffix == ".parquet"]) == 1
    assert sql.error("ALTER TABLE t ALTER COLUMN c SET DATA TYPE double") == "NOT_SUPPORTED"


def test_a_replaced_table_keeps_its_history(sql):
    define = "CREATE OR REPLACE TABLE t WITH (partitioning = ARRAY['a']) AS SELECT "
    [[first]] = sql(define + "1 a", 'SELECT snapshot_id FROM "t$snapshots"')
    assert sql(define + "'x' a", "SELECT * FROM t", f"SELECT * FROM t FOR VERSION AS OF {first} WHERE a = 1") == [["x"], [1]]
    assert sql("ALTER TABLE t EXECUTE expire_snapshots(retention_threshold => '0s')", "SELECT * FROM t") == [["x"]]
    assert len(list(sql.folder().glob("data/*/*"))) == 1


def test_transforms_give_the_values_of_the_specification_and_prune(sql):
    row = "34 i, 14.20 d, DATE '2017-11-16' day, TIMESTAMP '2017-11-16 22:31:08' ts, 'iceberg' s, UUID 'f79c3e09-677c-4bbd-a479-3f349cb785e7' u"
    hashes = [2017239379, -500754589, -653330422, -2047944441, 1210000089, 1488055340]
    fields = [f"'bucket({name}, 1000000)'" for name in "i d day ts s u".split()] + ["'truncate(i, 10)'", "'month(day)'", "'hour(ts)'", "'truncate(s, 3)'"]
    [partition] = sql(f"CREATE TABLE t WITH (partitioning = ARRAY[{', '.join(fields)}]) AS SELECT {row}", 'SELECT p.partition.* FROM "t$partitions" p')
    assert partition == [(value & 0x7FFFFFFF) % 1000000 for value in hashes] + [30, 574, 419686, "ice"]
    assert sql("SELECT count(*) FROM t WHERE i = 34 AND d = 14.20 AND s > 'icea' AND ts > TIMESTAMP '2017-11-16 22:31:00'") == [[1]]
    for path in sql.folder().glob("data/*/*"):
        path.unlink()
    conditions = "i = 35", "s LIKE 'x%'", "day < DATE '2017-11-01'", "ts IS NULL", "u = UUID 'f79c3e09-677c-4bbd-a479-3f349cb785e8'"
    assert sql(*(f"SELECT count(*) FROM t WHERE {condition}" for condition in conditions)) == [[0]] * len(conditions)


def test_a_swap_keeps_the_new_table_and_a_drop_keeps_the_users_files(sql):
    sql("CREATE TABLE t AS SELECT 1 x", "CREATE VIEW v COMMENT 'c' AS SELECT x, ARRAY[ROW(1.5, now())] a FROM t")
    mine = sql.folder() / "data" / "mine.parquet"
    mine.write_text("mine")
    sql("CREATE TABLE new AS SELECT 2 x", "ALTER TABLE t RENAME TO old", "ALTER TABLE new RENAME TO t", "DROP TABLE old")
    assert sql("SELECT x FROM v", "SHOW TABLES") == [[2], ["small"], ["t"], ["v"]]
    sql("CREATE SCHEMA s", "ALTER TABLE t RENAME TO s.u", "ALTER SCHEMA s RENAME TO z", "CREATE OR REPLACE TABLE z.u AS SELECT 'a' y")
    assert sql("SELECT * FROM z.u", "DROP TABLE z.u", "DROP SCHEMA z", "DROP VIEW v") == [["a"]]
    assert sql.files() == [mine]
    for statement in "INSERT INTO small VALUES (1, 'a')", "DROP TABLE small", "DELETE FROM small":
        assert sql.error(statement) == "NOT_SUPPORTED"


def test_a_failed_write_leaves_no_file(sql):
    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    sql("CREATE TABLE t (a bigint NOT NULL)", "INSERT INTO t VALUES 1")
    before = sql.files()
    assert sql.error("INSERT INTO t VALUES 2, NULL") == "CONSTRAINT_VIOLATION"
    assert sql.error("CREATE TABLE u AS SELECT 1 / (orderkey - 60000) a FROM tpch.tiny.orders") == "DIVISION_BY_ZERO"
    assert sql.error("INSERT INTO t VALUES 3", preexec_fn=fill_disk) != "TRANSACTION_CONFLICT"
    sql("EXPLAIN CREATE TABLE u AS SELECT 1 a")
    assert (sql.files(), sql("SELECT * FROM t"), len(list(sql.path.glob("_stretto/*")))) == (before, [[1]], 2)


def test_a_copy_of_the_lake_is_its_own(sql, command, tmp_path):
    command.output("--data", ".", f"{NATIONS}; DELETE FROM t WHERE nationkey = 1", cwd=sql.path)
    assert sql(f"""SELECT bool_and(starts_with(file_path, 'file://{sql.folder().resolve()}/')) FROM "t$files" """) == [[True]]
    before = sql.files()
    copy = Lake(command, shutil.copytree(sql.path, tmp_path / "copy"))
    assert copy("DELETE FROM t WHERE nationkey < 10", "SELECT count(*) FROM t", "DROP TABLE t") == [[15]]
    assert (copy.files(), sql.files()) == ([], before)


def test_another_engines_folder_is_read_unless_its_version_is_ambiguous(sql):
    sql(NATIONS, "DELETE FROM t WHERE nationkey = 1")
    found = shutil.copytree(sql.folder(), sql.path / "found")
    [latest] = found.glob("metadata/00001-*")
    latest.write_bytes(gzip.compress(latest.read_bytes()))
    assert sql("DROP TABLE t", "SELECT count(*) FROM found", 'SELECT count(*) FROM "found$snapshots"') == [[24], [2]]
    assert sql.error("DELETE FROM found") == "NOT_SUPPORTED"
    shutil.copy(latest, found / "metadata" / "00001-other.metadata.json")
    assert sql.error("SELECT * FROM found") == "ICEBERG_INVALID_METADATA"
    assert sql.error("DROP TABLE found") == "NOT_SUPPORTED"


def test_damaged_metadata_is_an_error_or_harmless(sql, start_server):
    sql(NATIONS, "DELETE FROM t WHERE nationkey = 1")
    chance, server = random.Random(1), start_server("--data", sql.path)
    for path in sorted(sql.folder().glob("metadata/*")):
        whole = path.read_bytes()
        for _ in range(10):
            at = chance.randrange(len(whole))
            path.write_bytes(whole[:at] + (bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :] if chance.random() < 0.8 else b""))
            error = server.run("SELECT max(name) FROM lake.default.t WHERE regionkey > 0").error
            assert not error or error["errorType"] != "INTERNAL_ERROR"
        path.write_bytes(whole)
    shutil.rmtree(sql.folder())
    assert sql.error("SELECT * FROM t") == "ICEBERG_INVALID_METADATA"
    assert sql("DROP TABLE t", "SHOW TABLES") == [["small"]]


def test_the_catalog_and_the_manifests_stay_few(sql):
    sql("CREATE TABLE t (a int)", *(f"INSERT INTO t VALUES {n}" for n in range(70)))
    assert sql("SELECT count(*), sum(a) FROM t") == [[70, 2415]]
    versions = sorted(sql.path.glob("_stretto/catalog/*"))
    assert len(versions) == 16
    sql("ALTER TABLE t EXECUTE expire_snapshots(retention_threshold => '0s')")
    assert len(list(sql.folder().glob("metadata/*-m0.avro"))) == 7
    assert sql("ALTER TABLE t EXECUTE optimize", 'SELECT count("$path"), count(DISTINCT "$path") FROM t') == [[70, 1]]
    versions[-1].with_stem(f"{999:020}").write_text(json.dumps({"format": 2}))
    assert sql.error("SELECT * FROM t") == "NOT_SUPPORTED"


def test_racing_writers_lose_nothing(command, lake):
    race_writers(command, lake, writers=8, rounds=1)


def test_killed_writers_leave_whole_tables(command, lake):
    kill_writers(command, lake, kills=8)


def test_pruning_changes_no_result(sql):
    chance = random.Random(2)
    columns = {
        "truncate(i, 10)": ["-2147483648", "-11", "-10", "-1", "0", "9", "2147483647"],
        "bucket(d, 3)": ["-1.28", "0.00", "1.27", "1.28"],
        "hour(t)": [f"TIMESTAMP '{text} UTC'" for text in ("1969-12-31 23:00:00", "1969-12-31 23:59:59.999999", "1970-01-01 00:00:00", "2024-02-29 12:30:00")],
        "month(m)": ["DATE '1969-11-30'", "DATE '1969-12-01'", "DATE '1970-01-31'", "DATE '1970-02-01'"],
        "truncate(s, 2)": ["''", "'a'", "'ab'", "'abé'", "'日本語'", "'0123456789abcdefg'", r"U&'0123456789abcde\+10FFFFz'"],
        "f": ["nan()", "-0e0", "0e0", "infinity()", "1e0"],
    }
    names = [field.split("(")[-1][0] for field in columns]
    rows = ", ".join(f"({', '.join(chance.choice([*values, 'NULL']) for values in columns.values())})" for _ in range(12))
    source = f"SELECT * FROM (VALUES {rows}) v({', '.join(names)})"
    sql(f"CREATE TABLE t WITH (partitioning = ARRAY{list(columns)}) AS {source}", f"CREATE TABLE u AS {source}")
    conditions = [f"{name} {sign} {value}" for name, values in zip(names, columns.values(), strict=True) for value in values for sign in ("=", "<", ">=", "<>")]
    conditions += [f"{name} IS {null}" for name in names for null in ("NULL", "NOT NULL")]
    [expected] = sql(f"SELECT {', '.join(f'count_if({condition}) c{at}' for at, condition in enumerate(conditions))} FROM ({source})")
    for table in "tu":
        counts = sql(*(f"SELECT count(*) FROM {table} WHERE {condition}" for condition in conditions))
        assert dict(zip(conditions, counts, strict=True)) == {condition: [count] for condition, count in zip(conditions, expected, strict=True)}


def test_partition_values_at_the_edges_of_their_types(sql):
    sql("CREATE TABLE t WITH (partitioning = ARRAY['truncate(i, 10)']) AS SELECT -2147483648 i", "ALTER TABLE t ALTER COLUMN i SET DATA TYPE bigint")
    assert sql("SELECT count(*) FROM t WHERE i < 0") == [[1]]
    assert sql.error("CREATE TABLE u WITH (partitioning = ARRAY['truncate(d, 1000)']) AS SELECT CAST(-1 AS decimal(2, 0)) d") == "NUMERIC_VALUE_OUT_OF_RANGE"
    zeros = "CREATE TABLE z WITH (partitioning = ARRAY['f']) AS SELECT * FROM (VALUES 0e0, -0e0) v(f)"
    assert sql(zeros, "SELECT CAST(f AS varchar) FROM z ORDER BY 1") == sql("SELECT CAST(f AS varchar) FROM (VALUES 0e0, -0e0) v(f) ORDER BY 1")
