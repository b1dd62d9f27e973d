"""Queries through ADBC: every type, batches, errors and cancelling."""

import datetime as dt
import threading
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from driver import ENDLESS, connect, fails, rows, table

UTC = dt.timezone.utc
TYPES = [
    ("NULL", pa.null(), None),
    ("true", pa.bool_(), True),
    ("TINYINT '-128'", pa.int8(), -128),
    ("SMALLINT '-32768'", pa.int16(), -32768),
    ("-2147483647", pa.int32(), -2147483647),
    ("BIGINT '-7'", pa.int64(), -7),
    ("9223372036854775807", pa.int64(), 2**63 - 1),
    ("REAL '1.5'", pa.float32(), 1.5),
    ("-1e300", pa.float64(), -1e300),
    ("-1.25", pa.decimal128(3, 2), Decimal("-1.25")),
    ("-12345678901234.5", pa.decimal128(15, 1), Decimal("-12345678901234.5")),
    (f"DECIMAL '-{'9' * 38}'", pa.decimal128(38, 0), Decimal("-" + "9" * 38)),
    ("''", pa.string(), ""),
    ("'né 東京 🎼'", pa.string(), "né 東京 🎼"),
    (f"'{'long' * 20}'", pa.string(), "long" * 20),
    ("CAST('é' AS char(3))", pa.string(), "é  "),
    ("X'00ff'", pa.binary(), b"\0\xff"),
    ("DATE '1969-12-31'", pa.date32(), dt.date(1969, 12, 31)),
    ("TIME '23:59:59'", pa.time32("ms"), dt.time(23, 59, 59)),
    ("TIME '01:02:03.000004'", pa.time64("us"), dt.time(1, 2, 3, 4)),
    ("TIME '01:02:03.000000004'", pa.time64("ns"), 3723_000_000_004),
    ("TIME '01:02:03.000000000004'", pa.string(), "01:02:03.000000000004"),
    ("TIME '01:02:03+05:30'", pa.string(), "01:02:03+05:30"),
    ("TIMESTAMP '1969-12-31 23:59:59.999'", pa.timestamp("ms"), -1),
    ("TIMESTAMP '1970-01-01 00:00:00.000001'", pa.timestamp("us"), 1),
    ("TIMESTAMP '1969-12-31 23:59:59.9999999'", pa.timestamp("ns"), -100),
    ("TIMESTAMP '2020-01-01 00:00:00.0123456789'", pa.string(), "2020-01-01 00:00:00.0123456789"),
    ("TIMESTAMP '2020-06-01 12:00:00 Europe/Paris'", pa.timestamp("ms", "UTC"), dt.datetime(2020, 6, 1, 10, tzinfo=UTC)),
    ("TIMESTAMP '0100-01-01 00:00:00.000001 UTC'", pa.timestamp("us", "UTC"), dt.datetime(100, 1, 1, 0, 0, 0, 1, tzinfo=UTC)),
    ("INTERVAL '-1.5' SECOND", pa.duration("ms"), -1500),
    ("INTERVAL '-14' MONTH", pa.month_day_nano_interval(), (-14, 0, 0)),
    ("JSON '{\"a\": [1]}'", pa.json_(), '{"a":[1]}'),
    ("UUID 'f79c3e09-677c-4bbd-a479-3f349cb785e7'", pa.uuid(), uuid.UUID("f79c3e09-677c-4bbd-a479-3f349cb785e7").bytes),
    ("IPADDRESS '10.0.0.1'", pa.string(), "10.0.0.1"),
    ("ARRAY[ARRAY[1, NULL], NULL, ARRAY[]]", pa.list_(pa.list_(pa.int32())), [[1, None], None, []]),
    ("MAP(ARRAY['a', 'b'], ARRAY[1.5, NULL])", pa.map_(pa.string(), pa.decimal128(2, 1)), [("a", Decimal("1.5")), ("b", None)]),
    ("ROW(1, 'x')", pa.struct({"field0": pa.int32(), "field1": pa.string()}), (1, "x")),
    ("CAST(ROW(ARRAY[true], NULL) AS ROW(a array(boolean), b date))", pa.struct({"a": pa.list_(pa.bool_()), "b": pa.date32()}), ([True], None)),
]


@pytest.mark.parametrize("sql, arrow_type, value", TYPES, ids=[case[0][:40] for case in TYPES])
def test_each_type_alone_among_nulls_and_nested(db, sql, arrow_type, value):
    result = table(db, f"SELECT {sql} AS c, v, ARRAY[v, v] AS a, ROW(v) AS r FROM (SELECT n, IF(n % 3 > 0, {sql}) AS v FROM UNNEST(sequence(1, 20)) AS t(n))")
    sparse = pa.array([value if n % 3 else None for n in range(1, 21)], arrow_type)
    assert result["c"].combine_chunks() == pa.array([value] * 20, arrow_type)
    assert result["v"].combine_chunks() == sparse
    assert result["a"].combine_chunks().values == sparse.take([n // 2 for n in range(40)])
    assert result["r"].combine_chunks().field(0) == sparse


def test_sketches_are_their_bytes_and_empty_collections_have_no_type(db):
    [(sketch, cast, empty_array, empty_map)] = rows(db, "SELECT approx_set(1), CAST(approx_set(1) AS varbinary), ARRAY[], MAP()")
    assert (sketch, empty_array, empty_map) == (cast, [], [])


def test_a_timestamp_beyond_nanoseconds_range_is_an_error(db):
    with fails("INVALID_DATA", "NUMERIC_VALUE_OUT_OF_RANGE: .*1677 to 2262"):
        table(db, "SELECT TIMESTAMP '2300-01-01 00:00:00.000000001'")


def test_text_that_is_not_utf8_is_mended(db, tmp_path):
    texts = [b"ok", b"a\xffb", None, b"\xc3", b"\xa9", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xe0\x80\x80", "é€🎼".encode()]
    for some in (texts, texts[3:5]):  # the last two make a character only together
        pq.write_table(pa.table({"s": pa.array(some, pa.binary()).view(pa.string())}), path := tmp_path / f"{len(some)}.parquet")
        assert rows(db, f"SELECT s FROM '{path}'") == rows(db, f"SELECT from_utf8(to_utf8(s)) FROM '{path}'")


def test_a_large_file_comes_back_as_it_was_written_in_large_batches(db, tmp_path):
    count = 300_000
    ids = pa.array(range(count))
    nulled = lambda values, every: pc.if_else(pc.equal(pc.bit_wise_and(ids, every), 1), None, values)  # noqa: E731
    texts = pc.binary_repeat(ids.cast(pa.string()), pc.bit_wise_and(ids, 7))
    lists = pa.ListArray.from_arrays(pa.array(range(0, 2 * count + 1, 2), pa.int32()), pa.concat_arrays([nulled(texts, 3)] * 2))
    written = pa.table({
        "id": ids,
        "flag": nulled(pc.greater(pc.bit_wise_and(ids, 5), 1), 15),
        "late_null": pc.if_else(pc.equal(ids, 9001), None, ids),
        "text": nulled(texts, 31),
        "few": pc.bit_wise_and(ids, 3).cast(pa.string()),
        "lists": nulled(lists, 7),
        "record": nulled(pa.StructArray.from_arrays([ids, lists], ["a", "b"]), 63),
    })
    pq.write_table(written, tmp_path / "t.parquet", row_group_size=70_001)
    whole = table(db, f"SELECT * FROM '{tmp_path}/t.parquet'")
    assert whole.sort_by("id") == written and whole["id"].num_chunks <= 6
    assert table(db, f"SELECT * FROM '{tmp_path}/t.parquet' WHERE id % 7 = 3 ORDER BY id") == written.take(list(range(3, count, 7)))
    assert table(db, f"SELECT * FROM '{tmp_path}/t.parquet' WHERE id % 7 = 3").sort_by("id") == written.take(list(range(3, count, 7)))


@pytest.mark.services
def test_a_page_with_more_than_two_gigabytes_of_text_is_divided(db):
    with db.cursor() as cursor:
        cursor.execute("SELECT n, IF(n % 5 > 0, n) AS m, rpad('', 1100000, 'x') AS s FROM UNNEST(sequence(1, 2048)) AS t(n)")
        seen = []
        for batch in cursor.fetch_record_batch():
            batch.validate(full=True)
            assert pc.min(pc.binary_length(batch["s"])).as_py() == 1100000
            seen += batch["m"].to_pylist()
    assert seen == [n if n % 5 else None for n in range(1, 2049)]


def test_no_rows_still_have_a_schema_and_names_may_repeat(db):
    assert table(db, "SELECT 1 AS a, 'x' AS a, 2 WHERE false").schema == pa.schema([("a", pa.int32()), ("a", pa.string()), ("_col2", pa.int32())])


def test_listings_writes_and_sessions(db):
    assert ("tpch",) in rows(db, "SHOW CATALOGS")
    assert "Scan" in rows(db, "EXPLAIN ANALYZE SELECT max(name) FROM tpch.tiny.region")[0][0]
    with db.cursor() as cursor:
        cursor.execute("CREATE TABLE t AS SELECT * FROM tpch.tiny.nation")
        assert (cursor.rowcount, cursor.fetchall()) == (25, [(25,)])
        cursor.execute("USE tpch.tiny")
        assert (cursor.rowcount, cursor.description, cursor.fetchall()) == (-1, [], [])
        cursor.executescript("SET TIME ZONE 'Asia/Tokyo'")
        cursor.executescript("SELECT * FROM nation")
    assert rows(db, "SELECT count(*), current_timezone() FROM region;") == [(5, "Asia/Tokyo")]
    assert (db.adbc_current_catalog, db.adbc_current_db_schema) == ("tpch", "tiny")


@pytest.mark.parametrize("sql, status, message", [
    ("SELEC 1", "INVALID_ARGUMENT", "SYNTAX_ERROR: line 1:1: "),
    ("SELECT 1; SELECT 2", "INVALID_ARGUMENT", "SYNTAX_ERROR: line 1:11: "),
    ("SELECT * FROM missing", "NOT_FOUND", "TABLE_NOT_FOUND: line 1:15: Table 'memory.default.missing' does not exist"),
    ("CREATE SCHEMA default", "ALREADY_EXISTS", "SCHEMA_ALREADY_EXISTS"),
    ("SELECT 1 / regionkey FROM tpch.tiny.region", "INVALID_DATA", "DIVISION_BY_ZERO"),
    ("DROP TABLE tpch.tiny.region", "NOT_IMPLEMENTED", "NOT_SUPPORTED"),
    (f"SELECT x{'é' * 400}", "INVALID_ARGUMENT", "SYNTAX_ERROR"),
    (f"SELECT \"x{'é' * 400}\"", "NOT_FOUND", "COLUMN_NOT_FOUND"),
], ids=lambda value: value[:20])
def test_errors_have_trinos_name_and_a_status(db, sql, status, message):
    with fails(status, message) as caught:
        table(db, sql)
    assert dict(caught.value.details)[b"error_name"] == message.split(":")[0].encode()
    assert rows(db, "SELECT 1") == [(1,)]


def test_an_error_after_the_first_batch_ends_the_stream():
    with connect(threads=1) as db, db.cursor() as cursor:
        cursor.execute("SELECT 1 / (orderkey - 5999975) FROM tpch.sf1.orders")
        with fails("INVALID_DATA", "DIVISION_BY_ZERO"):
            cursor.fetch_arrow_table()


def test_a_time_limit():
    with connect(**{"session.query_max_run_time": "10ms"}) as db, fails("TIMEOUT", "EXCEEDED_TIME_LIMIT"):
        table(db, ENDLESS)


@pytest.mark.parametrize("by_connection", [False, True])
@pytest.mark.filterwarnings("ignore:Cannot disable autocommit")
def test_cancel_from_another_thread(db, by_connection):
    with db.cursor() as cursor, db.adbc_clone() as watcher:
        def cancel():
            while not rows(watcher, "SELECT 1 FROM system.runtime.queries WHERE state = 'RUNNING' AND query = ?", [ENDLESS]):
                pass
            (db if by_connection else cursor).adbc_cancel()

        with fails("INVALID_STATE", "nothing to cancel"):
            cursor.adbc_cancel()
        (thread := threading.Thread(target=cancel)).start()
        with fails("CANCELLED", "USER_CANCELED"):
            cursor.execute(ENDLESS)
        thread.join()
        cursor.execute("SELECT 1")
        assert cursor.fetchall() == [(1,)]


def test_an_unread_result_pauses_its_query_and_can_be_cancelled_or_dropped(db):
    with db.cursor() as first, db.cursor() as second:
        for cursor in (first, second):
            cursor.execute("SELECT orderkey FROM tpch.sf10000.orders")
        first.adbc_cancel()
        with fails("CANCELLED", "USER_CANCELED"):
            first.fetch_arrow_table()
        assert len(second.fetchmany(3)) == 3
    assert rows(db, "SELECT state, error_code FROM system.runtime.queries WHERE query LIKE 'SELECT orderkey%'") == [("FAILED", "USER_CANCELED")] * 2


def test_small_results_that_lie_unread_do_not_hold_up_other_queries():
    with connect(memory="64MB") as db:
        cursors = [db.cursor() for _ in range(100)]
        for number, cursor in enumerate(cursors):
            cursor.execute("SELECT regionkey + ? FROM tpch.tiny.region WHERE name = 'AFRICA'", [number])
        for number, cursor in enumerate(cursors):
            with cursor:
                assert cursor.fetchone() == (number,)
