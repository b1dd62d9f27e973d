"""Names, listings, writes and ranges, which every kind of database shares."""

import threading

import pytest
from databases import KINDS, NO_PUSHDOWN, literal, mount

# Each type that every kind stores, with a plain value and two at its edges.
VALUES = {
    "smallint": ["1", "-32768", "32767"],
    "integer": ["1", "-2147483648", "2147483647"],
    "bigint": ["1", "-9223372036854775808", "9223372036854775807"],
    "real": ["0.1", "-3.4e38", "1.2e-38"],
    "double": ["0.1", "-1.7976931348623157e308", "4.9e-324"],
    "decimal(3,1)": ["1.5", "-99.9", "0"],
    "decimal(38,10)": ["10000.0001", "-9999999999999999999999999999.9999999999", "0.0000000001"],
    "char(4)": ["'a'", "''", "'é😀\\'"],
    "varchar(8)": ["'NULL'", "'''),(\\N'", "U&'\\000a\\0009\\000d\" '"],
    "varchar": ["'\\.'", "''", "rpad('é', 70000, '\\''x')"],
    "date": ["'2024-02-29'", "'0001-01-01'", "'9999-12-31'"],
    "time(6)": ["'12:00:00'", "'00:00:00'", "'23:59:59.999999'"],
    "timestamp(3)": ["'2024-03-31 02:30:00'", "'1582-10-10 00:00:00.001'", "'9999-12-31 23:59:59.999'"],
}


@pytest.fixture(scope="module", params=KINDS)
def db(request, tmp_path_factory):
    with mount(request.param(), tmp_path_factory.mktemp("etc")) as mounted:
        yield mounted


@pytest.mark.parametrize("extra", [{}, {"varbinary": ["X'00'", "X''", "X'5c27ff0a'"]}], ids=["text", "bytes"])
def test_values_come_back_as_they_were_written(db, extra):
    columns, table = VALUES | extra, f"round_trip{len(extra)}"
    rows = [", ".join(f"CAST({[*values, 'NULL'][row]} AS {kind})" for kind, values in columns.items()) for row in range(4)]
    source = f"SELECT * FROM (VALUES {', '.join(f'({id}, {row})' for id, row in enumerate(rows))}) t (id, {', '.join(f'c{i}' for i in range(len(columns)))})"
    assert db.rows(f"CREATE TABLE {table} AS {source}") == db.rows(f"INSERT INTO {table} {source}") == [[4]]
    assert list(db.types(table).values()) == ["integer", *columns]
    assert db.rows(f"SELECT * FROM {table} ORDER BY id") == [row for row in db.rows(source) for _ in range(2)]


def test_names_in_any_letter_case(db):
    sql = """CREATE SCHEMA "Mixed Ü"; CREATE TABLE "Mixed Ü"."Órder ""x"" `y`;" ("Id" int, "a.b -- c" int); CREATE VIEW "Mixed Ü"."V" AS SELECT 7 AS "Seven";
        CREATE TABLE "Twin" (x int); CREATE TABLE "TWIN" (x int); CREATE TABLE "Pair" (x int); CREATE TABLE pair (y int);"""
    db.native(sql if db.is_postgresql else f"SET sql_mode = 'ANSI_QUOTES'; {sql}")
    table = '"mixed ü"."órder ""x"" `y`;"'
    assert "mixed ü" in db.column("SHOW SCHEMAS")
    assert db.column('SHOW TABLES FROM "mixed ü"') == ["v", 'órder "x" `y`;']
    assert db.rows(f'INSERT INTO {table} ("A.B -- C", ID) VALUES (2, 1)') == [[1]]
    assert db.rows(f'SELECT id, "a.b -- c", seven FROM {table}, "MIXED Ü".v') == [[1, 2, 7]]
    assert "differ only in letter case" in db.error("SELECT * FROM twin", "AMBIGUOUS_NAME")
    assert db.types("pair") == {"y": "integer"}
    db.error("SELECT * FROM pair", "AMBIGUOUS_NAME", catalog=db.variant({"case-insensitive-name-matching": "true"}))
    assert db.column("SELECT column_name FROM information_schema.columns WHERE table_schema = 'mixed ü' ORDER BY 1") == ["a.b -- c", "id", "seven"]
    db.error("SELECT * FROM missing", "TABLE_NOT_FOUND")


def test_definitions(db):
    comment = "it's \\ \"so\"; --"
    db.rows("CREATE SCHEMA fresh")
    db.rows(f"CREATE TABLE fresh.t (id bigint NOT NULL COMMENT {literal(comment)}, note varchar(9)) COMMENT {literal(comment)}")
    assert db.rows("DESCRIBE fresh.t") == [["id", "bigint", "", comment], ["note", "varchar(9)", "", ""]]
    assert f"COMMENT {literal(comment)}" in db.column("SHOW CREATE TABLE fresh.t")[0].splitlines()[-1]
    db.error("CREATE TABLE fresh.t (x int)", "TABLE_ALREADY_EXISTS")
    db.error("CREATE TABLE fresh.r (x row(a int))", "NOT_SUPPORTED")
    db.rows("ALTER TABLE fresh.t RENAME COLUMN note TO remark")
    db.rows("ALTER TABLE fresh.t RENAME TO fresh.u")
    assert list(db.types("fresh.u")) == ["id", "remark"]
    db.error("UPDATE fresh.u SET id = 1", "NOT_SUPPORTED")
    db.error("DROP SCHEMA fresh", "SCHEMA_NOT_EMPTY")
    db.rows("DROP TABLE fresh.u")
    db.rows("DROP SCHEMA fresh")
    assert "fresh" not in db.column("SHOW SCHEMAS")


def test_columns_that_are_left_out_get_their_defaults(db):
    db.native("CREATE TABLE filled (id serial, n int NOT NULL DEFAULT 7, given int)")
    db.rows("INSERT INTO filled (given) VALUES 5")
    assert db.native("SELECT * FROM filled") == [["1", "7", "5"]]


def test_delete(db):
    db.rows("CREATE TABLE letters AS SELECT * FROM (VALUES 'a', 'A', 'a ', 'b', NULL) t (x)")
    assert db.rows("DELETE FROM letters WHERE x = 'a'") == [[1]]
    db.error("DELETE FROM letters WHERE reverse(x) = 'b'", "NOT_SUPPORTED")
    db.error("DELETE FROM letters WHERE x IN (SELECT name FROM tpch.tiny.nation)", "NOT_SUPPORTED")
    assert db.rows("DELETE FROM letters WHERE false") == [[0]]
    assert db.column("SELECT x FROM letters ORDER BY x") == ["A", "a ", "b", None]
    assert db.rows("DELETE FROM letters WHERE x IS NULL", session=NO_PUSHDOWN) == [[1]]
    assert db.rows("DELETE FROM letters") == [[3]]


def test_a_write_lands_whole_or_not_at_all(db):
    db.native("CREATE TABLE whole (id bigint PRIMARY KEY, note varchar(99) NOT NULL); INSERT INTO whole VALUES (60000, 'first')")
    rows = "SELECT orderkey * 10 + linenumber, {} FROM tpch.tiny.lineitem"
    assert "Catalog 'db'" in db.error("INSERT INTO whole SELECT orderkey, comment FROM tpch.tiny.orders", "JDBC_ERROR")
    db.error("INSERT INTO whole " + rows.format("IF(orderkey < 60000, comment)"), "JDBC_ERROR")
    db.error("INSERT INTO whole " + rows.format("CAST(1 / (60000 - orderkey) AS varchar(9))"), "DIVISION_BY_ZERO")
    db.error("CREATE TABLE never (a, b) AS " + rows.format("1 / (60000 - orderkey)"), "DIVISION_BY_ZERO")
    assert db.native("SELECT * FROM whole") == [["60000", "first"]]
    assert "never" not in db.column("SHOW TABLES")
    assert db.rows("INSERT INTO whole " + rows.format("comment")) == [[60175]]
    assert db.rows("INSERT INTO whole SELECT -id, note FROM whole") == [[60176]]


def test_a_write_in_a_transaction_is_refused(db):
    db.native("CREATE TABLE single (x int)")
    started = db.server.run("START TRANSACTION", db.headers() | {"X-Trino-Transaction-Id": "NONE"}).headers["X-Trino-Started-Transaction-Id"]
    assert db.server.run("INSERT INTO single VALUES 1", db.headers() | {"X-Trino-Transaction-Id": started}).error["errorName"] == "AUTOCOMMIT_WRITE_CONFLICT"


@pytest.fixture(scope="module")
def large(db):
    db.native("CREATE TABLE large (id bigint PRIMARY KEY, balance bigint, filler varchar(99))")
    db.rows("INSERT INTO large SELECT a * 1000 + b - 7, 0, rpad('', 50, 'x') FROM UNNEST(sequence(0, 299)) a (a), UNNEST(sequence(0, 999)) b (b)")
    db.native(f"ANALYZE {'' if db.is_postgresql else 'TABLE'} large")
    return db


def test_statistics(large):
    statistics = {row[0]: row for row in large.rows("SHOW STATS FOR large")}
    assert statistics[None][4] == pytest.approx(300000, rel=0.2)
    assert statistics["id"][2] == pytest.approx(300000, rel=0.2)
    assert large.rows("SHOW STATS FOR large", catalog=large.variant({"statistics.enabled": "false"}))[-1][4] is None


def test_a_large_table_is_read_in_ranges(large):
    sql = "SELECT count(*), count(DISTINCT id), min(id), max(id) FROM large"
    ranged, single = (large.run(sql.replace("id", "id / 1"), NO_PUSHDOWN, catalog) for catalog in ("db", large.variant({"parallel-reads": "1"})))
    assert ranged.rows == single.rows == [[300000, 300000, -7, 299992]]
    assert ranged.pages[-1]["stats"]["totalSplits"] > single.pages[-1]["stats"]["totalSplits"]


def test_postgresql_gives_all_scans_one_snapshot(large):
    if not large.is_postgresql:
        pytest.skip("only PostgreSQL shares a snapshot")
    is_done = threading.Event()

    def transfer():
        while not is_done.is_set():
            large.native("".join(f"UPDATE large SET balance = balance + CASE id WHEN {i} THEN 1 ELSE -1 END WHERE id IN ({i}, {299000 - i});" for i in range(200)))

    writer = threading.Thread(target=transfer)
    writer.start()
    try:
        for _ in range(5):
            assert large.rows("SELECT count(*), sum(balance) FROM large", session=NO_PUSHDOWN) == [[300000, 0]]
            assert large.rows("SELECT (SELECT sum(balance) FROM large WHERE id < 1000) + (SELECT sum(balance) FROM large WHERE id >= 1000)") == [[0]]
    finally:
        is_done.set()
        writer.join()
