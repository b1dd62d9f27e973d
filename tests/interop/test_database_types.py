"""Each database's own types. Those that Trino 434 reads are held to a real Trino by test_federation.py."""

import pytest
from database_process import Mariadb, Mysql, Postgresql
from databases import mount

POSTGRESQL_SETUP = "CREATE EXTENSION hstore SCHEMA public; CREATE TYPE mood AS ENUM ('sad'); CREATE DOMAIN code AS varchar(3); CREATE TYPE pair AS (a int, b text);"
# The database's type and value, then ours.
POSTGRESQL = [
    ("boolean", "true", "boolean", True),
    ("bit(1)", "B'1'", "boolean", True),
    ("smallint", "-2", "smallint", -2),
    ("oid", "4000000000", "bigint", 4000000000),
    ("real", "'NaN'", "real", "NaN"),
    ("float8", "'-Infinity'", "double", "-Infinity"),
    ("numeric(38, 38)", "-0.5", "decimal(38,38)", "-0.5" + "0" * 37),
    ("numeric(9)", "100000000", "decimal(9,0)", "100000000"),
    ("char(3)", "'é'", "char(3)", "é  "),
    ("varchar(3)", "'é '", "varchar(3)", "é "),
    ("text", "''", "varchar", ""),
    ("mood", "'sad'", "varchar", "sad"),
    ("money", "1234.5", "varchar", "$1,234.50"),
    ("bytea", "'\\x00ff'", "varbinary", "AP8="),
    ("date", "'1582-10-10'", "date", "1582-10-10"),
    ("time(2)", "'01:02:03.45'", "time(2)", "01:02:03.45"),
    ("timestamp", "'1969-12-31 23:59:59.999999'", "timestamp(6)", "1969-12-31 23:59:59.999999"),
    ("timestamptz(3)", "'2024-01-01 05:45:00.5+05:45'", "timestamp(3) with time zone", "2024-01-01 00:00:00.500 UTC"),
    ("timestamptz", "'1900-01-01 00:00:00.000001Z'", "timestamp(6) with time zone", "1900-01-01 00:00:00.000001 UTC"),
    ("uuid", "'12151fd2-7586-11e9-8f9e-2a86e4085a59'", "uuid", "12151fd2-7586-11e9-8f9e-2a86e4085a59"),
    ("json", """'{"b": 1, "a": [ true ]}'""", "json", '{"a":[true],"b":1}'),
    ("jsonb", """'{"bb": "é", "c": null}'""", "json", '{"bb":"é","c":null}'),
    ("int[]", "'{1,NULL}'", "array(integer)", [1, None]),
    ("text[][]", "'{{a,b},{c,NULL}}'", "array(array(varchar))", [["a", "b"], ["c", None]]),
    ("numeric(4, 2)[]", "'{}'", "array(decimal(4,2))", []),
    ("jsonb[]", """ARRAY['{"b": 1,  "a": 2}'::jsonb]""", "array(json)", ['{"a":2,"b":1}']),
]
HSTORE = ("public.hstore", "'a=>1, b=>NULL'", "map(varchar, varchar)", {"a": "1", "b": None})
# Trino hides these, or fails on them.
POSTGRESQL_BEYOND = [
    ("numeric", "1.25", "decimal(38,12)", "1.250000000000"),
    ("numeric(50, 2)", "-7.5", "decimal(38,2)", "-7.50"),
    ("numeric(2, -3)", "12000", "decimal(5,0)", "12000"),
    ("date", "'0044-03-15 BC'", "date", "-0043-03-15"),
    ("time", "'24:00:00'", "time(6)", "00:00:00.000000"),
    ("code", "'abc'", "varchar(3)", "abc"),
    ("inet", "'10.0.0.1'", "varchar", "10.0.0.1"),
    ("interval", "'1 day 02:00'", "varchar", "1 day 02:00:00"),
    ("pair", "ROW(NULL, NULL)", "varchar", "(,)"),
    ("mood[]", "'{sad}'", "array(varchar)", ["sad"]),
]
MYSQL = [
    ("tinyint", "-128", "tinyint", -128),
    ("tinyint unsigned", "255", "smallint", 255),
    ("smallint unsigned", "65535", "integer", 65535),
    ("mediumint", "-8388608", "integer", -8388608),
    ("int unsigned", "4294967295", "bigint", 4294967295),
    ("bigint unsigned", "18446744073709551615", "decimal(20,0)", "18446744073709551615"),
    ("float", "0.5", "real", 0.5),
    ("double", "0.1", "double", 0.1),
    ("decimal(5, 2)", "-0.05", "decimal(5,2)", "-0.05"),
    ("char(3) CHARACTER SET latin1", "'é'", "char(3)", "é  "),
    ("varchar(3) CHARACTER SET utf8mb4", "'😀 '", "varchar(3)", "😀 "),
    ("tinytext CHARACTER SET latin1", "'a'", "varchar(255)", "a"),
    ("longtext", "''", "varchar", ""),
    ("blob", "X'00ff'", "varbinary", "AP8="),
    ("date", "'2024-02-29'", "date", "2024-02-29"),
    ("time(3)", "'00:00:00'", "time(3)", "00:00:00.000"),
    ("datetime(6)", "'1969-12-31 23:59:59.999999'", "timestamp(6)", "1969-12-31 23:59:59.999999"),
]
MYSQL_BEYOND = [
    ("bit(1)", "1", "boolean", True),
    ("bit(64)", "18446744073709551615", "decimal(20,0)", "18446744073709551615"),
    ("decimal(65, 3)", "1.5", "decimal(38,3)", "1.500"),
    ("enum('no', 'yes')", "'yes'", "varchar(3)", "yes"),
    ("set('a', 'b')", "'b,a'", "varchar(3)", "a,b"),
    ("date", "'0000-00-00'", "date", None),
    ("datetime", "'0000-00-00 00:00:00'", "timestamp(0)", None),
]


def create_table(db, table, columns):
    """Its second row is all nulls."""
    definitions = ", ".join(f"c{i} {column[0]} NULL" for i, column in enumerate(columns))
    sql = f"CREATE TABLE {table} (id int, {definitions}); INSERT INTO {table} VALUES (1, {', '.join(column[1] for column in columns)}); INSERT INTO {table} (id) VALUES (2)"
    db.native(sql if db.is_postgresql else f"SET sql_mode = '', time_zone = '+00:00'; {sql}")


def check_table(db, table, columns):
    create_table(db, table, columns)
    expected = [[1, *(column[3] for column in columns)], [2, *[None] * len(columns)]]
    assert list(db.types(table).values()) == ["integer", *(column[2] for column in columns)]
    assert db.rows(f"SELECT * FROM {table} ORDER BY id") == expected
    assert db.rows(f"SELECT * FROM TABLE(db.system.query(query => 'SELECT * FROM s.{table}')) WHERE id = 2") == expected[1:]
    db.rows(f"INSERT INTO {table} SELECT * FROM {table}")
    assert db.rows(f"SELECT * FROM {table} ORDER BY id") == [row for row in expected for _ in range(2)]


@pytest.fixture(scope="module")
def postgresql(tmp_path_factory):
    with mount(Postgresql(["-c", "timezone=America/New_York"]), tmp_path_factory.mktemp("etc")) as mounted:
        mounted.native(POSTGRESQL_SETUP)
        yield mounted


@pytest.fixture(scope="module", params=[Mariadb, pytest.param(Mysql, marks=pytest.mark.services)])
def mysql(request, tmp_path_factory):
    with mount(request.param(["--default-time-zone=-05:00"]), tmp_path_factory.mktemp("etc")) as mounted:
        yield mounted


def test_postgresql_types(postgresql):
    check_table(postgresql, "kinds", POSTGRESQL + POSTGRESQL_BEYOND)


def test_hstore_is_only_read(postgresql):
    create_table(postgresql, "pairs", [HSTORE])
    assert postgresql.column("SELECT c0 FROM pairs ORDER BY id") == [HSTORE[3], None]
    postgresql.error("INSERT INTO pairs SELECT * FROM pairs", "NOT_SUPPORTED")


def test_mysql_types(mysql):
    check_table(mysql, "kinds", MYSQL + MYSQL_BEYOND)


def test_a_number_is_rounded_only_on_request(postgresql):
    postgresql.native("CREATE TABLE fine (n numeric); INSERT INTO fine VALUES (1 / 3.0), (2.5), (-3.5); CREATE TABLE odd (n numeric); INSERT INTO odd VALUES ('NaN')")
    assert "decimal-rounding-mode" in postgresql.error("SELECT * FROM fine", "NUMERIC_VALUE_OUT_OF_RANGE")
    assert "NaN" in postgresql.error("SELECT * FROM odd", "NUMERIC_VALUE_OUT_OF_RANGE")
    for mode, rounded in {"HALF_EVEN": ["-4", "0", "2"], "HALF_DOWN": ["-3", "0", "2"], "CEILING": ["-3", "1", "3"]}.items():
        catalog = postgresql.variant({"decimal-mapping": "allow_overflow", "decimal-rounding-mode": mode})
        assert postgresql.column("SELECT n FROM fine ORDER BY n", catalog=catalog) == rounded
        assert postgresql.column(f"SELECT n FROM fine WHERE n = {rounded[2]}", catalog=catalog) == rounded[2:]
    assert postgresql.column("SELECT n FROM odd", catalog=postgresql.variant({"jdbc-types-mapped-to-varchar": "numeric"})) == ["NaN"]


def test_trinos_settings_hide_types(postgresql):
    postgresql.native("CREATE TABLE foreign_types (id int, address inet, list int[], n numeric); INSERT INTO foreign_types VALUES (1, '::1', '{{1},{2}}', 1)")
    assert postgresql.rows("SELECT * FROM foreign_types", catalog=postgresql.variant({"unsupported-type-handling": "IGNORE"})) == [[1]]
    assert postgresql.column("SELECT list FROM foreign_types", catalog=postgresql.variant({"postgresql.array-mapping": "AS_JSON"})) == ["[[1],[2]]"]
    assert "AS_JSON" in postgresql.error("SELECT list FROM foreign_types", "JDBC_ERROR")


def test_infinite_dates_lie_beyond_all_others(postgresql):
    postgresql.native("CREATE TABLE ends (d date, t timestamp, z timestamptz); INSERT INTO ends VALUES ('infinity', 'infinity', 'infinity'), ('-infinity', '-infinity', '-infinity')")
    signs = "SELECT sign(year(d)), sign(year(t)), sign(year(z)) FROM ends"
    assert postgresql.rows(f"{signs} WHERE d > DATE '9999-01-01' AND t > DATE '9999-01-01'") == [[1, 1, 1]]
    postgresql.rows("INSERT INTO ends SELECT * FROM ends")
    assert postgresql.native("SELECT *, count(*) FROM ends GROUP BY 1, 2, 3 ORDER BY 1") == [[*["-infinity"] * 3, "2"], [*["infinity"] * 3, "2"]]


def test_postgresql_in_another_encoding(postgresql):
    postgresql.database.run("CREATE DATABASE western TEMPLATE template0 ENCODING 'WIN1252' LOCALE 'C'")
    catalog = postgresql.variant({"connection-url": postgresql.database.catalog["connection-url"].replace("/postgres", "/western")})
    postgresql.rows("CREATE TABLE public.t AS SELECT * FROM (VALUES '€', 'é', 'z') t (x)", catalog=catalog)
    assert postgresql.rows("SELECT min(x), max(x), count(*) FILTER (WHERE x = '中') FROM public.t", catalog=catalog) == [["z", "€", 0]]
    postgresql.error("INSERT INTO public.t VALUES '中'", "JDBC_ERROR", catalog=catalog)


def test_mysql_instants(mysql):
    mysql.native("CREATE TABLE instants (t timestamp(3) NULL, y year); INSERT INTO instants VALUES ('2024-01-01 00:00:00', 2024)")
    zoned, plain = (mysql.variant({"connector.name": name}) for name in ("mysql", "mariadb"))
    assert mysql.rows("SELECT * FROM instants", catalog=zoned) == [["2024-01-01 05:00:00.000 UTC", "2024-01-01"]]
    assert mysql.column("SELECT t FROM instants", catalog=plain) == ["2024-01-01 05:00:00.000"]
    mysql.rows("INSERT INTO instants (t) VALUES TIMESTAMP '2024-01-01 10:45:00 Asia/Kathmandu'", catalog=zoned)
    assert mysql.native("SELECT DISTINCT t FROM instants") == [["2024-01-01 00:00:00.000"]]


def test_mysql_values_that_have_no_equal(mysql):
    mysql.native("SET sql_mode = ''; CREATE TABLE odd (d date, t time, x double, w varchar(9) CHARACTER SET latin1); INSERT INTO odd (d, t) VALUES ('2024-00-00', '-100:00:00')")
    assert "2024-00-00 is no date" in mysql.error("SELECT d FROM odd", "JDBC_ERROR")
    assert "-100:00:00 is no time of day" in mysql.error("SELECT t FROM odd", "JDBC_ERROR")
    assert mysql.rows("SELECT d, t FROM odd", catalog=mysql.variant({"jdbc-types-mapped-to-varchar": "date,time"})) == [["2024-00-00", "-100:00:00"]]
    for column, value in {"x": "nan()", "w": "'中'", "d": "DATE '10000-01-01'"}.items():
        mysql.error(f"INSERT INTO odd ({column}) VALUES {value}", "JDBC_ERROR")
    assert mysql.native("SELECT count(*) FROM odd") == [["1"]]


def test_a_table_without_transactions_is_written_only_on_request(mysql):
    mysql.native("CREATE TABLE flat (x int) ENGINE = MyISAM")
    assert "has no transactions" in mysql.error("INSERT INTO flat VALUES 1", "NOT_SUPPORTED")
    assert mysql.rows("INSERT INTO flat VALUES 1", catalog=mysql.variant({"insert.non-transactional-insert.enabled": "true"})) == [[1]]
