"""Arrow data on its way in: parameters and bulk ingest."""

import datetime as dt
import threading
import uuid
from decimal import Decimal

import pyarrow as pa
import pytest
from driver import connect, fails, ingest, rows, table

LONG = "more than twelve bytes"
# An Arrow type, three values, and the SQL type.
TYPES = [
    (pa.bool_(), [True, False, True], "boolean"),
    (pa.int8(), [-128, 0, 127], "tinyint"),
    (pa.int16(), [-32768, 0, 32767], "smallint"),
    (pa.int32(), [-(2**31), 0, 2**31 - 1], "integer"),
    (pa.int64(), [-(2**63), 0, 2**63 - 1], "bigint"),
    (pa.uint8(), [0, 1, 255], "smallint"),
    (pa.uint16(), [0, 1, 65535], "integer"),
    (pa.uint32(), [0, 1, 2**32 - 1], "bigint"),
    (pa.uint64(), [0, 1, 2**64 - 1], "decimal(20,0)"),
    (pa.float16(), [-1.5, 0.0, 65504.0], "real"),
    (pa.float32(), [-1.5, 0.0, float("inf")], "real"),
    (pa.float64(), [-1e300, 0.0, 0.1], "double"),
    *((kind(9, 2), [Decimal("-9999999.99"), Decimal(0), Decimal("0.01")], "decimal(9,2)") for kind in (pa.decimal32, pa.decimal64, pa.decimal128)),
    (pa.decimal256(38, 0), [Decimal("-" + "9" * 38), Decimal(0), Decimal("9" * 38)], "decimal(38,0)"),
    *((kind, ["", "né'", LONG], "varchar") for kind in (pa.string(), pa.large_string(), pa.string_view())),
    *((kind, [b"", b"\0\xff", LONG.encode()], "varbinary") for kind in (pa.binary(), pa.large_binary(), pa.binary_view())),
    (pa.binary(16), [b"a" * 16, b"\0" * 16, b"\xff" * 16], "varbinary"),
    *((kind, [dt.date(1, 1, 1), dt.date(1969, 12, 31), dt.date(2024, 2, 29)], "date") for kind in (pa.date32(), pa.date64())),
    *((kind, [dt.time(0), dt.time(1, 2, 3), dt.time(23, 59, 59)], f"time({3 * at})")
      for at, kind in enumerate([pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns")])),
    *((pa.timestamp(unit), [-1, 0, 2**32], f"timestamp({3 * at})") for at, unit in enumerate(["s", "ms", "us", "ns"])),
    (pa.timestamp("ns", "Asia/Tokyo"), [-1, 0, 2**62], "timestamp(9) with time zone"),
    (pa.duration("s"), [-1, 0, 2**32], "interval day to second"),
    (pa.duration("ns"), [-(10**6), 0, 10**15], "interval day to second"),
    (pa.month_day_nano_interval(), [(-1, 0, 0), (0, 0, 0), (14, 0, 0)], "interval year to month"),
    (pa.uuid(), [uuid.UUID(int=n).bytes for n in (0, 1, 2**128 - 2)], "uuid"),
    (pa.dictionary(pa.int8(), pa.string()), ["a", LONG, "a"], "varchar"),
    (pa.dictionary(pa.uint64(), pa.int64()), [5, 2**40, 5], "bigint"),
    (pa.run_end_encoded(pa.int16(), pa.string()), [LONG, LONG, "b"], "varchar"),
    *((kind(pa.string()), [[], [None, LONG], ["x"]], "array(varchar)") for kind in (pa.list_, pa.large_list, pa.list_view, pa.large_list_view)),
    (pa.list_(pa.int16(), 2), [[1, 2], [None, 4], [5, 6]], "array(smallint)"),
    (pa.list_(pa.dictionary(pa.int32(), pa.string())), [["a"], [None, "b", "a"], []], "array(varchar)"),
    (pa.map_(pa.string(), pa.list_(pa.bool_())), [[], [("a", [True]), (LONG, None)], [("a", [])]], "map(varchar, array(boolean))"),
    (pa.struct({"a": pa.int8(), "b": pa.struct({"c": pa.string()})}), [(1, (LONG,)), (None, None), (3, (None,))], "row(a tinyint, b row(c varchar))"),
]


@pytest.mark.parametrize("arrow_type, values, sql_type", TYPES, ids=[str(case[0]) for case in TYPES])
def test_each_type_is_ingested_from_a_slice_and_bound_as_a_parameter(db, arrow_type, values, sql_type):
    column = pa.array((values + [None]) * 700, arrow_type)[13:2500]
    assert ingest(db, "t", pa.record_batch({"v": column})[1:]) == len(column) - 1
    assert rows(db, "SELECT DISTINCT typeof(v) FROM t") == [(sql_type,)]
    assert table(db, "SELECT v FROM t")["v"].to_pylist() == column[1:].to_pylist()
    assert table(db, "SELECT ? AS v", pa.record_batch({"v": column[:5]}))["v"].to_pylist() == column[:5].to_pylist()


def test_elements_that_lie_apart_and_entries_that_are_null_or_nested(db):
    views = pa.ListViewArray.from_arrays([3, 0, 1, 0], [2, 2, 3, 0], pa.array(["x", "a", None, LONG, "c", "d"])[1:])
    entries = pa.DictionaryArray.from_arrays([2, None, 0, 1], pa.array([[9], [1, 2], None, [3]])[1:])
    no_entries = pa.DictionaryArray.from_arrays(pa.nulls(4, pa.int8()), pa.array([], pa.string()))
    data = pa.table({"views": views, "entries": entries, "no_entries": no_entries})
    ingest(db, "t", data)
    assert table(db, "SELECT * FROM t").to_pylist() == data.to_pylist()


def test_an_instant_keeps_its_zone(db):
    instant = pa.record_batch({"t": pa.array([0], pa.timestamp("s", "+05:30"))})
    assert rows(db, "SELECT CAST(? AS varchar)", instant) == [("1970-01-01 05:30:00 +05:30",)]


@pytest.mark.parametrize("column, status, message", [
    (pa.array([1], pa.duration("us")), "INVALID_DATA", "'v' does not fit interval day to second, which counts whole milliseconds"),
    (pa.array([(1, 1, 0)], pa.month_day_nano_interval()), "INVALID_DATA", "has no days"),
    (pa.array([2**62], pa.timestamp("s")), "INVALID_DATA", r"does not fit timestamp\(0\)"),
    (pa.array([86400], pa.time32("s")), "INVALID_DATA", r"does not fit time\(0\)"),
    (pa.array([1000], pa.int32()).view(pa.decimal32(3, 0)), "INVALID_DATA", r"does not fit decimal\(3,0\)"),
    (pa.array([[("a", 1), ("a", 2)]], pa.map_(pa.string(), pa.int8())), "INVALID_ARGUMENT", "repeated key"),
    (pa.DictionaryArray.from_arrays([1], ["a"], safe=False), "INVALID_ARGUMENT", "an index out of range"),
    (pa.array([1], pa.decimal256(39, 0)), "NOT_IMPLEMENTED", "No SQL type holds the Arrow field 'v'"),
    (pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])]), "NOT_IMPLEMENTED", r"format is '\+us:0'"),
    (pa.array([0], pa.timestamp("s", "Mars/Olympus")), "NOT_IMPLEMENTED", "Mars/Olympus"),
    (pa.nulls(1), "INVALID_ARGUMENT", "COLUMN_TYPE_UNKNOWN"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_what_sql_cannot_hold_is_refused_and_leaves_no_table(db, column, status, message):
    with fails(status, message):
        ingest(db, "t", pa.table({"v": column}))
    assert rows(db, "SHOW TABLES") == []


@pytest.mark.parametrize("in_lake", [False, True])
def test_the_four_modes(tmp_path, in_lake):
    one, swapped = pa.table({"Id": [1], 'the "name"': ["a"]}), pa.table({'the "name"': ["b"], "id": pa.array([2], pa.int8())})
    name, select = "my; table", 'SELECT * FROM "my; table" ORDER BY 1'
    with connect(**({"data": tmp_path} if in_lake else {})) as db:
        with fails("NOT_FOUND", "TABLE_NOT_FOUND: Table"):
            ingest(db, name, one, "append")
        assert ingest(db, name, one, "create_append") == 1
        with fails("ALREADY_EXISTS", "TABLE_ALREADY_EXISTS"):
            ingest(db, name, one, "create")
        for other, message in ((pa.table({"other": [1]}), "COLUMN_NOT_FOUND"), (pa.table({"id": ["x"]}), "TYPE_MISMATCH")):
            with fails("ALREADY_EXISTS", message):
                ingest(db, name, other, "append")
        assert [ingest(db, name, swapped, "append"), ingest(db, name, pa.table({"id": [3]}), "create_append"), ingest(db, name, one[:0], "append")] == [1, 1, 0]
        assert rows(db, select) == [(1, "a"), (2, "b"), (3, None)]
        ingest(db, name, pa.table({"x": [1.5]}), "replace")
        ingest(db, "new", one, "replace")
        assert (rows(db, select), rows(db, "TABLE new")) == ([(1.5,)], [(1, "a")])


def test_a_target_elsewhere(db):
    table(db, "CREATE SCHEMA other")
    ingest(db, "t", pa.table({"n": [1]}), db_schema_name="other")
    db.adbc_current_catalog = "tpch"
    ingest(db, "t", pa.table({"n": [2]}), catalog_name="memory")
    assert rows(db, "SELECT * FROM memory.other.t, memory.default.t") == [(1, 2)]
    with fails("NOT_IMPLEMENTED", "no temporary tables"):
        ingest(db, "t", pa.table({"n": [1]}), temporary=True)


def stream(batch_count, batch_rows, at_end=lambda: None):
    def batches():
        for at in range(batch_count):
            assert threading.current_thread() is threading.main_thread()
            yield pa.record_batch({"n": pa.arange(at * batch_rows, (at + 1) * batch_rows)})
        at_end()

    return pa.RecordBatchReader.from_batches(pa.schema({"n": pa.int64()}), batches())


@pytest.mark.parametrize("batch_count, batch_rows", [(3000, 3), (9, 100_001), (1, 700_000)])
def test_a_long_stream_is_read_on_the_callers_thread(db, batch_count, batch_rows):
    count = batch_count * batch_rows
    assert ingest(db, "t", stream(batch_count, batch_rows), "create_append") == count
    assert rows(db, "SELECT count(DISTINCT n), max(n) FROM t") == [(count, count - 1)]


@pytest.mark.parametrize("batch_count", [0, 500])
def test_a_stream_that_fails_or_is_cancelled_changes_nothing(tmp_path, batch_count):
    with connect(data=tmp_path) as db, db.cursor() as cursor:
        ingest(db, "t", pa.table({"n": [-1]}))
        with fails("INVALID_ARGUMENT", "The bound Arrow stream failed: .*division by zero"):
            ingest(db, "t", stream(batch_count, 100, lambda: 1 / 0), "replace")
        with fails("CANCELLED", "USER_CANCELED"):
            cursor.adbc_ingest("t", stream(batch_count, 100, cursor.adbc_cancel), "append")
        assert rows(db, "TABLE t") == [(-1,)]


def test_parameters_are_values_and_never_text(db):
    text = "'); DROP TABLE t; -- ? \0"
    assert rows(db, "SELECT ?, '?', ? + 1, ? IS NULL /* ? */", [text, 41, None]) == [(text, "?", 42, True)]
    assert rows(db, "SELECT regionkey % ?, count(*) FROM tpch.tiny.nation GROUP BY regionkey % ? ORDER BY 1 LIMIT ?", [2, 2, 1]) == [(0, 15)]
    table(db, "PREPARE twice FROM SELECT ? * 2")
    assert rows(db, "EXECUTE twice USING ?", [4]) == [(8,)]
    for sql, parameters in (("SELECT ?, ?", [1]), ("SELECT ?", None), ("SELECT 1", [1]), ("CREATE VIEW v AS SELECT ? AS a", [1])):
        with fails("INVALID_ARGUMENT", "INVALID_PARAMETER_USAGE"):
            table(db, sql, parameters)


def test_a_query_runs_for_each_row_of_parameters(db):
    keys = pa.Table.from_batches([pa.record_batch({"k": pa.array(some, pa.int64())}) for some in ([4, 99], [], [0])])
    sql = "SELECT name FROM tpch.tiny.region WHERE regionkey = ?"
    assert rows(db, sql, keys) == [("MIDDLE EAST",), ("AFRICA",)]
    assert table(db, sql, keys[:0]) == pa.table({"name": pa.array([], pa.string())})


def test_many_rows_of_a_plain_insert_are_one_commit(tmp_path):
    with connect(data=tmp_path) as db, db.cursor() as cursor:
        cursor.execute("CREATE TABLE t (n integer, s varchar)")
        cursor.executemany('insert into "t" (s, n) -- all\n values (?, ?);', [(str(n), n) for n in range(1000)])
        assert cursor.rowcount == 1000
        with fails("INVALID_DATA", "NUMERIC_VALUE_OUT_OF_RANGE"):
            cursor.executemany("INSERT INTO t VALUES (?, ?)", [(1, "a"), (2**40, "b")])
        cursor.executemany("INSERT INTO t VALUES (?, ?)", [])
        assert cursor.rowcount == 0
        assert rows(db, 'SELECT count(*), (SELECT count(*) FROM "t$files") FROM t WHERE s = CAST(n AS varchar)') == [(1000, 1)]
        cursor.execute("INSERT INTO t VALUES (?, ?)", [-1, None])
        assert (cursor.rowcount, cursor.fetchall()) == (1, [(1,)])
        cursor.executemany("DELETE FROM t WHERE n BETWEEN ? AND ?", [(0, 9), (5, 19)])
        assert cursor.rowcount == 20
        assert rows(db, "INSERT INTO t VALUES (? + 1, 'x')", pa.table({"n": [1, 2, 3]})) == [(3,)]


def test_a_slow_batch_does_not_stall_the_many_small_ones_behind_it(db):
    """One driver is still at the first while the others use up all that may be held."""
    slow = pa.record_batch({"s": [[str(n) * 9] * 8 for n in range(60_000)]})
    assert ingest(db, "t", pa.Table.from_batches([slow] + [slow[:1]] * 300)) == 60_300
