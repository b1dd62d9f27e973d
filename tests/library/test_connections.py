"""Options, metadata, transactions, data frames, and the library as a guest in another's process."""

import datetime as dt
import json
import subprocess

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from adbc_driver_manager import dbapi
from driver import LIBRARY, connect, fails, ingest, rows, run_program, table
from polars.testing import assert_frame_equal

READ_ONLY = {"adbc.connection.readonly": "true"}


def test_options_of_the_database_and_the_connection(tmp_path, monkeypatch):
    (tmp_path / "lake").mkdir()
    (tmp_path / "lake" / "t.csv").write_text("n\n7\n")
    monkeypatch.chdir(tmp_path)
    options = {"data": "lake", "memory": "100MB", "threads": 1, "spill_dir": "spill", "user": "ann", "session.time_zone_id": "+01:00"}
    with connect({"session.time_zone_id": "+02:00"}, **options) as db:
        monkeypatch.chdir("/")
        assert rows(db, "SELECT n, current_user, current_timezone() FROM t") == [(7, "ann", "+02:00")]
        table(db, "RESET SESSION time_zone_id")
        assert (rows(db, "SELECT current_timezone()"), db.adbc_connection.get_option("session.time_zone_id")) == ([("+01:00",)], "+01:00")
        assert (db.adbc_database.get_option("memory"), db.adbc_database.get_option_int("threads")) == ("100MB", 1)
        assert (tmp_path / "spill").is_dir()
        with fails("IO", "EXCEEDED_LOCAL_MEMORY_LIMIT"):
            table(db, "CREATE TABLE memory.default.t AS SELECT rpad(CAST(n AS varchar), 100000, 'x') AS s FROM UNNEST(sequence(1, 5000)) AS t(n)")
        with fails("INVALID_STATE", "between its New and its Init"):
            db.adbc_database.set_options(threads="2")
        with fails("NOT_FOUND", "'etc' is not set"):
            db.adbc_database.get_option("etc")


@pytest.mark.parametrize("options, status, message", [
    ({"thread": 2}, "NOT_IMPLEMENTED", "Unknown option 'thread'. Did you mean 'threads'?"),
    ({"threads": 0}, "INVALID_ARGUMENT", "a number from 1 to 1024"),
    ({"memory": "lots"}, "INVALID_ARGUMENT", "a size such as"),
    ({"data": "/no/such/folder"}, "INVALID_ARGUMENT", "does not exist"),
    ({"session.spill_enabled": "perhaps"}, "INVALID_ARGUMENT", "INVALID_SESSION_PROPERTY"),
])
def test_bad_options(options, status, message):
    with fails(status, message):
        connect(**options)


def test_access_rules_hold_for_queries_listings_and_ingest(tmp_path):
    rules = {"schemas": [{"schema": "default", "owner": True}], "tables": [{"schema": "default", "table": "open", "privileges": ["SELECT", "INSERT", "OWNERSHIP"]}, {"schema": "jdbc", "privileges": ["SELECT"]}]}
    (tmp_path / "rules.json").write_text(json.dumps(rules))
    (tmp_path / "access-control.properties").write_text(f"access-control.name=file\nsecurity.config-file={tmp_path}/rules.json\n")
    with connect(etc=tmp_path) as db:
        assert ingest(db, "open", pa.table({"n": [1]})) == 1
        with fails("UNAUTHORIZED", "PERMISSION_DENIED"):
            ingest(db, "closed", pa.table({"n": [1]}))
        with fails("UNAUTHORIZED", "PERMISSION_DENIED"):
            db.adbc_get_table_schema("region", catalog_filter="tpch", db_schema_filter="tiny")
        assert "region" not in str(db.adbc_get_objects(depth="tables").read_all().to_pylist())


def test_info_and_table_types(db):
    info = db.adbc_get_info()
    assert (info["vendor_name"], info[3], info["driver_adbc_version"]) == ("Stretto", True, 1001000)
    handle = db.adbc_connection.get_info([100, 9999])
    some = pa.RecordBatchReader._import_from_c(handle.address).read_all()
    some.validate(full=True)
    assert some.to_pylist() == [{"info_name": 100, "info_value": "libstretto"}]
    assert some.schema.field(0) == pa.field("info_name", pa.uint32(), nullable=False)
    assert db.adbc_get_table_types() == ["TABLE", "VIEW"]


def test_objects_by_depth_and_filter(db):
    table(db, "CREATE TABLE t (id bigint NOT NULL COMMENT 'key', price decimal(9, 2))")
    table(db, "CREATE VIEW v AS SELECT 1 AS one")

    def objects(**options):
        result = db.adbc_get_objects(**options).read_all()
        result.validate(full=True)
        return result.to_pylist()

    def tables(**options):
        [catalog] = objects(catalog_filter="MEM%", db_schema_filter="d_fault", **options)
        [schema] = catalog["catalog_db_schemas"]
        return schema["db_schema_tables"]

    assert objects(depth="catalogs") == [{"catalog_name": name, "catalog_db_schemas": None} for name in ("memory", "system", "tpch")]
    assert objects(depth="db_schemas", catalog_filter="memory")[0]["catalog_db_schemas"] == [
        {"db_schema_name": name, "db_schema_tables": None} for name in ("default", "information_schema")]
    assert objects(catalog_filter="") == objects(catalog_filter="it's") == []
    assert [tuple(found.values()) for found in tables(depth="tables")] == [("t", "TABLE", None, None), ("v", "VIEW", None, None)]
    assert tables(table_name_filter="none") == []
    t, v = tables(column_name_filter="%i%")
    assert (v["table_columns"], t["table_constraints"]) == ([], [])
    parts = ["column_name", "ordinal_position", "remarks", "xdbc_type_name", "xdbc_decimal_digits", "xdbc_is_nullable"]
    assert [[column[part] for part in parts] for column in t["table_columns"]] == [["id", 1, "key", "bigint", None, "NO"], ["price", 2, None, "decimal(9,2)", 2, "YES"]]


def test_schemas_without_running(db):
    assert db.adbc_get_table_schema("region", catalog_filter="tpch", db_schema_filter="tiny") == table(db, "TABLE tpch.tiny.region").schema
    with fails("NOT_FOUND", "TABLE_NOT_FOUND"):
        db.adbc_get_table_schema("missing")
    with db.cursor() as cursor:
        assert cursor.adbc_execute_schema("SELECT ? AS a, fail('ran') AS b LIMIT ?", [1.5, 1]) == pa.schema({"a": pa.float64(), "b": pa.null()})
        assert cursor.adbc_execute_schema("CREATE TABLE t AS SELECT 1 AS n") == pa.schema({"rows": pa.int64()})
        assert cursor.adbc_execute_schema("CREATE SCHEMA s") == pa.schema({})
        assert cursor.adbc_execute_schema("SHOW TABLES") == pa.schema({"Table": pa.string()})
        assert cursor.adbc_prepare("SELECT ? FROM tpch.tiny.orders WHERE orderdate = ? LIMIT ?").types == [pa.null(), pa.date32(), pa.int64()]
    assert (rows(db, "SHOW TABLES"), rows(db, "SHOW SCHEMAS LIKE 's'")) == ([], [])


def test_autocommit_stays_on_where_writes_are_possible():
    with pytest.warns(Warning, match="Cannot disable autocommit"), dbapi.connect(driver=str(LIBRARY)) as db:
        assert rows(db, "CREATE TABLE memory.default.t AS SELECT 1 AS n") == [(1,)]
        with fails("INVALID_STATE", "autocommit is on"):
            db.adbc_connection.commit()


def test_a_read_only_connection_has_transactions():
    open_ones = "SELECT transaction_id, isolation_level, read_only FROM system.runtime.transactions"
    with dbapi.connect(driver=str(LIBRARY), conn_kwargs=READ_ONLY) as db:
        [first] = rows(db, open_ones)
        with fails("NOT_FOUND", "TABLE_NOT_FOUND"):
            db.adbc_get_table_schema("missing", catalog_filter="memory")
        with db.cursor() as cursor:
            cursor.execute("SELECT orderkey FROM tpch.sf10000.orders")
        assert rows(db, open_ones) == [first] and first[1:] == ("READ COMMITTED", True)
        db.commit()
        db.adbc_connection.set_options(**{"adbc.connection.transaction.isolation_level": "adbc.connection.transaction.isolation.serializable"})
        [second] = rows(db, open_ones)
        assert second[0] != first[0] and second[1] == "SERIALIZABLE"
        with fails("NOT_FOUND", "COLUMN_NOT_FOUND"):
            table(db, "SELECT missing")
        with fails("INVALID_STATE", "TRANSACTION_ALREADY_ABORTED"):
            db.commit()
        db.rollback()
        db.adbc_connection.set_autocommit(True)
        assert rows(db, open_ones) == []
        with fails("INVALID_STATE", "READ_ONLY_VIOLATION"):
            ingest(db, "t", pa.table({"n": [1]}), catalog_name="memory")


@pytest.mark.parametrize("in_lake", [False, True])
def test_pandas_and_polars_in_both_directions(tmp_path, in_lake):
    moment = dt.datetime(2024, 2, 29, 1, 2, 3, 4)
    frame = pd.DataFrame({"n": [1, 2], "x": [0.5, None], "s": ["a", None], "at": [moment, None], "kind": pd.Categorical(["u", "v"])})
    other = pl.DataFrame({"n": [1, None], "s": ["more than twelve bytes", None], "at": [moment, None], "list": [[1], None], "record": [{"a": "x"}, None]})
    with connect(**({"data": tmp_path} if in_lake else {})) as db:
        assert frame.to_sql("frame", db, index=False) == 2
        assert frame.to_sql("frame", db, index=False, if_exists="replace") == 2
        pd.testing.assert_frame_equal(pd.read_sql("frame", db).astype(frame.dtypes), frame)
        assert other.write_database("other", db, engine="adbc", if_table_exists="append") == 2
        assert_frame_equal(pl.read_database("SELECT * FROM other", db), other)
        assert ingest(db, "other", other, "replace") == 2  # as Polars itself lays it out
        assert_frame_equal(pl.read_database("SELECT * FROM other", db), other)


def test_it_exports_only_its_entry_points():
    symbols = subprocess.run(["nm", "-D", "--defined-only", LIBRARY], capture_output=True, text=True, check=True).stdout
    assert [line.split()[-1] for line in symbols.splitlines()] == ["AdbcDriverInit", "AdbcStrettoInit"]


def test_it_leaves_the_process_as_it_found_it(tmp_path):
    """Two databases, of which one has a setting that the command would remark on; a batch outlives both."""
    (tmp_path / "config.properties").write_text("task.concurrency=4\n")
    assert run_program(f"""
import resource, signal, time
import pyarrow as pa

def status(name, task=os.getpid()):
    return next(line.split()[1] for line in open(f"/proc/self/task/{{task}}/status") if line.startswith(name))

def state():
    return status("SigCgt"), status("SigIgn"), status("SigBlk"), resource.getrlimit(resource.RLIMIT_NOFILE), len(os.listdir("/proc/self/fd"))

data = pa.table({{"n": pa.arange(0, 1000000)}})
data.validate(full=True)
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
with connect() as db:
    table(db, "SELECT 1")
threads, before, resident_kb = set(os.listdir("/proc/self/task")), state(), int(status("VmRSS"))
with connect(etc="{tmp_path}") as first:
    assert "task.concurrency" in first.adbc_database.get_option("notes")
    with connect() as second:
        ingest(second, "t", data)
        table(second, "CREATE TABLE large AS SELECT rand() AS a, rand() AS b, rand() AS c FROM t, (VALUES 1, 2, 3)")
        assert rows(first, "SHOW TABLES") == []
        for task in set(os.listdir("/proc/self/task")) - threads:
            assert all(int(status("SigBlk", task), 16) >> (number - 1) & 1 for number in (signal.SIGPIPE, signal.SIGINT))
        assert int(status("VmRSS")) > resident_kb + 60000
    kept = table(first, "SELECT name FROM tpch.tiny.region ORDER BY 1")
while set(os.listdir("/proc/self/task")) - threads:
    time.sleep(0.001)
assert state() == before and int(status("VmRSS")) < resident_kb + 30000
print(kept["name"][0])
""") == "AFRICA\n"
