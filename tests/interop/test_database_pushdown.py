"""What is sent to a database gives the engine's own answer. $PUSHDOWN_SEEDS says how many queries to generate."""

import os

import awkward_tables
import pytest
from awkward_tables import Queries
from database_process import Postgresql
from databases import KINDS, NO_PUSHDOWN, mount
from trino_wire import row_difference

SEEDS = int(os.environ.get("PUSHDOWN_SEEDS", 400))


@pytest.fixture(scope="module", params=KINDS)
def db(request, tmp_path_factory):
    """The server's own time zone is not UTC."""
    options = ["-c", "timezone=Asia/Kathmandu", "-c", "datestyle=German"] if request.param is Postgresql else ["--default-time-zone=+05:45"]
    with mount(request.param(options), tmp_path_factory.mktemp("etc")) as mounted:
        mounted.native(awkward_tables.create_sql(mounted.is_postgresql))
        yield mounted


def test_generated_queries_give_the_same_rows(db):
    """A rewrite may remove an error, but adds none."""
    columns = awkward_tables.POSTGRESQL if db.is_postgresql else awkward_tables.MYSQL
    catalogs, faults, answered = ["db", db.variant({"join-pushdown.strategy": "EAGER"})], [], 0
    for seed in range(SEEDS):
        sql = Queries(columns, seed).query()
        plain = db.run(sql, NO_PUSHDOWN)
        if plain.error:
            assert plain.error["errorType"] == "USER_ERROR", (sql, plain.error)
            continue
        answered += 1
        pushed = db.run(sql, catalog=catalogs[seed % 2])
        if fault := pushed.error["message"] if pushed.error else row_difference(plain.rows, pushed.rows, " LIMIT" in sql[-9:], 1e-9):
            faults.append(f"{seed}: {sql}\n  {fault}")
    assert not faults, f"{len(faults)} differ:\n" + "\n".join(sorted(faults, key=len)[:12])
    assert answered > SEEDS * 0.8


@pytest.fixture(scope="module")
def shop(db):
    for table in "nation", "customer", "orders":
        db.rows(f"CREATE TABLE {table} AS SELECT * FROM tpch.tiny.{table}")
        db.native(f"ANALYZE {'' if db.is_postgresql else 'TABLE'} {table}")
    return db


def rows_read(db, sql, session=None, **options):
    result = db.run(sql, session, **options)
    expected = db.server.run(sql, db.headers("tpch") | {"X-Trino-Schema": "tiny"}).rows
    assert not row_difference(expected, result.rows, False, 1e-9)
    return result.pages[-1]["stats"]["processedRows"]


@pytest.mark.parametrize(
    "sql, most_rows, sent",
    [
        ("SELECT orderkey FROM orders WHERE orderdate = DATE '1995-03-01' AND orderstatus <> 'P'", 20, "WHERE"),
        ("SELECT name FROM customer WHERE name LIKE '%0001_'", 10, "LIKE"),
        ("SELECT count(*) FROM (SELECT * FROM orders LIMIT 7)", 7, "LIMIT 7"),
        ("SELECT orderkey FROM orders ORDER BY clerk DESC, orderkey LIMIT 3", 3, "ORDER BY"),
        ("SELECT orderstatus, count(*), max(clerk), avg(custkey) FROM orders GROUP BY 1", 3, "GROUP BY"),
        ("SELECT n.name, count(*) FROM customer c JOIN nation n USING (nationkey) GROUP BY 1", 25, "JOIN"),
        ("SELECT count(*) FROM nation n WHERE NOT EXISTS (SELECT 1 FROM customer c WHERE c.nationkey = n.nationkey AND custkey < 9)", 1, "NOT EXISTS"),
    ],
)
def test_the_database_does_the_work(shop, sql, most_rows, sent):
    assert rows_read(shop, sql) <= most_rows
    assert sent in shop.sent(sql)
    assert sent not in shop.sent(sql, session=NO_PUSHDOWN)


def test_only_the_columns_that_are_used_are_read(shop):
    assert "comment" not in shop.sent("SELECT name FROM nation")


def test_a_join_filter_reaches_the_database(shop):
    sql = "SELECT o.orderkey FROM orders o JOIN tpch.tiny.customer c USING (custkey) WHERE c.name LIKE '%00010_'"
    assert rows_read(shop, sql) < 1500 + 200
    assert rows_read(shop, sql, NO_PUSHDOWN) >= 15000
    assert rows_read(shop, sql, catalog=shop.variant({"dynamic-filtering.enabled": "false"})) >= 15000


@pytest.mark.parametrize(
    "switch, sql, sent",
    [
        ("aggregation-pushdown.enabled", "SELECT count(*) FROM nation GROUP BY regionkey", "GROUP BY"),
        ("topn-pushdown.enabled", "SELECT name FROM nation ORDER BY nationkey LIMIT 2", "ORDER BY"),
        ("join-pushdown.enabled", "SELECT c.name, n.name FROM customer c JOIN nation n USING (nationkey)", "JOIN"),
        ("complex-expression-pushdown.enabled", "SELECT name FROM nation WHERE nationkey % 2 = 1", "WHERE"),
    ],
)
def test_a_catalog_turns_pushdown_off(shop, switch, sql, sent):
    assert sent in shop.sent(sql)
    assert sent not in shop.sent(sql, catalog=shop.variant({switch: "false"}))


def test_a_constant_is_not_rounded_to_its_column(db):
    db.native("CREATE TABLE prices (id int PRIMARY KEY, price decimal(10, 2), f float); CREATE INDEX by_price ON prices (price); INSERT INTO prices VALUES (1, 0, 1), (2, 0, 2), (3, 1, 3), (4, 2, 4), (5, 3, 5)")
    assert db.rows("SELECT id FROM prices WHERE price = 0.0000000001 ORDER BY f DESC NULLS FIRST, id LIMIT 1") == []


def test_a_query_is_passed_through(shop):
    passed = "TABLE(db.system.query(query => 'SELECT name AS \"Name\", nationkey FROM s.nation WHERE regionkey = 0; '))"
    sql = f"SELECT name FROM {passed} WHERE nationkey > 14 ORDER BY 1"
    assert shop.column(sql) == ["MOROCCO", "MOZAMBIQUE"]
    assert "regionkey = 0" in shop.sent(sql)
    assert "Catalog 'db'" in shop.error("SELECT * FROM TABLE(db.system.query(query => 'SELECT * FROM s.missing'))", "JDBC_ERROR")


def test_a_passed_query_cannot_write(shop):
    if shop.is_postgresql:
        shop.native("CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM s.nation; SELECT 1'")
    else:
        shop.native("SET GLOBAL log_bin_trust_function_creators = 1;\nDELIMITER //\nCREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM s.nation; RETURN 1; END //")
    attempts = ["DELETE FROM s.nation", "DELETE FROM s.nation RETURNING name", "SELECT s.wipe() AS x", "SELECT 1 AS x; DELETE FROM s.nation", "DROP TABLE s.nation"]
    attempts += ["SELECT 1 AS x) q; COMMIT; DELETE FROM s.nation; SELECT * FROM (SELECT 1 AS x", "WITH d AS (DELETE FROM s.nation RETURNING name) SELECT * FROM d"]
    for query in attempts:
        assert shop.run(f"SELECT * FROM TABLE(db.system.query(query => '{query}'))").error["errorName"] in ("JDBC_ERROR", "NOT_SUPPORTED"), query
    assert shop.native("SELECT count(*) FROM nation") == [["25"]]
