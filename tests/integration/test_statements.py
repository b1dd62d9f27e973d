"""Statements where Trino is no reference: what its memory connector refuses, headers, messages and limits."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote_plus

import pytest

MEMORY = ("--catalog", "memory", "--schema", "default")
TINY = ("--catalog", "tpch", "--schema", "tiny")
HEADERS = {"X-Trino-User": "test", "X-Trino-Catalog": "memory", "X-Trino-Schema": "default", "X-Trino-Transaction-Id": "NONE"}


def test_a_script_keeps_its_session(command):
    script = """PREPARE p FROM SELECT ? + 1; EXECUTE p USING 1; PREPARE p FROM SELECT 'again'; EXECUTE p;
        SET TIME ZONE concat('Asia/', 'Tokyo'); SET PATH tpch.tiny, "a b"; SET SESSION AUTHORIZATION 'bob';
        SET SESSION AUTHORIZATION cy; SELECT current_timezone(), current_path, current_user;
        RESET SESSION AUTHORIZATION; START TRANSACTION READ ONLY;
        SELECT current_user, read_only FROM system.runtime.transactions; COMMIT; SELECT count(*) FROM system.runtime.transactions"""
    assert command.rows("--user", "ann", *MEMORY, script) == [[2], ["again"], ["Asia/Tokyo", 'tpch.tiny, "a b"', "cy"], ["ann", True], [0]]


def test_columns_are_added_dropped_renamed_and_retyped(command):
    script = """CREATE TABLE t (a integer NOT NULL COMMENT 'key', b varchar(1), c date) COMMENT 'kept';
        INSERT INTO t SELECT orderkey, orderstatus, orderdate FROM tpch.tiny.orders;
        ALTER TABLE t ADD COLUMN d array(bigint) COMMENT 'new'; ALTER TABLE t DROP COLUMN c; ALTER TABLE t RENAME COLUMN b TO e;
        ALTER TABLE t ALTER COLUMN a SET DATA TYPE bigint; INSERT INTO t VALUES (5000000000, 'X', ARRAY[1]);
        SELECT count(*), max(a), count(DISTINCT e), count(d) FROM t; SHOW CREATE TABLE t"""
    counts, [text] = command.rows(*MEMORY, script)
    assert counts == [15001, 5000000000, 4, 1]
    assert " ".join(text.split()) == (
        "CREATE TABLE memory.default.t ( a bigint NOT NULL COMMENT 'key', e varchar(1), d array(bigint) COMMENT 'new' ) COMMENT 'kept'"
    )


def test_fields_are_changed_and_null_rows_stay_null(command):
    script = """CREATE TABLE t (k integer, r row(x integer, s row(y integer, z varchar)));
        INSERT INTO t VALUES (1, ROW(1, ROW(2, 'a'))), (2, ROW(3, NULL)), (3, NULL);
        ALTER TABLE t ADD COLUMN r.s.w date; ALTER TABLE t DROP COLUMN r.s.y; ALTER TABLE t RENAME COLUMN r.x TO v;
        ALTER TABLE t ALTER COLUMN r.v SET DATA TYPE double; ALTER TABLE t DROP COLUMN IF EXISTS r.nothing;
        SELECT r.v, r.s.z, r IS NULL, r.s IS NULL FROM t ORDER BY k; SELECT DISTINCT typeof(r) FROM t"""
    *rows, [type_name] = command.rows(*MEMORY, script)
    assert rows == [[1.0, "a", False, False], [3.0, None, False, True], [None, None, True, True]]
    assert type_name == "row(v double, s row(z varchar, w date))"


def test_tables_are_replaced_and_schemas_renamed(command):
    script = """CREATE SCHEMA a; CREATE OR REPLACE TABLE a.t AS SELECT 1 n; CREATE OR REPLACE TABLE a.t AS SELECT n + 1 m FROM a.t;
        ALTER SCHEMA a RENAME TO b; ALTER TABLE b.t RENAME TO default.u; SELECT m FROM u; SHOW SCHEMAS; SHOW TABLES FROM b"""
    assert command.rows(*MEMORY, script) == [[2], ["b"], ["default"], ["information_schema"]]


@pytest.mark.parametrize(
    ("sql", "error"),
    [
        ("ALTER TABLE kept ADD COLUMN b integer NOT NULL", "CONSTRAINT_VIOLATION"),
        ("ALTER TABLE kept DROP COLUMN a", "NOT_SUPPORTED"),
        ("ALTER TABLE kept ALTER COLUMN a SET DATA TYPE integer", "NOT_SUPPORTED"),
        ("ALTER TABLE kept RENAME TO information_schema.kept", "NOT_SUPPORTED"),
        ("CREATE OR REPLACE TABLE kept AS SELECT a / (a - a) a FROM kept", "DIVISION_BY_ZERO"),
        ("EXECUTE IMMEDIATE 'CREATE VIEW v AS SELECT ? a' USING 1", "INVALID_PARAMETER_USAGE"),
    ],
)
def test_a_change_that_fails_leaves_the_table(server, sql, error):
    server.run("CREATE TABLE IF NOT EXISTS kept AS SELECT 1.5 a", HEADERS)
    assert server.run(sql, HEADERS).error["errorName"] == error
    assert server.run("SELECT * FROM kept", HEADERS).rows == [["1.5"]]


def test_changes_beside_inserts_lose_no_committed_row(server):
    assert not server.run("CREATE TABLE busy AS SELECT orderkey a FROM tpch.tiny.lineitem", HEADERS).error

    def work(step):
        sql = [
            "INSERT INTO busy (a) VALUES -1",
            f"ALTER TABLE busy ADD COLUMN c{step} bigint",
            f"COMMENT ON TABLE busy IS '{step}'",
            "SELECT count(*) FROM busy",
        ][step % 4]
        error = server.run(sql, HEADERS).error
        assert not error or (step % 4 < 3 and error["errorName"] in ("TRANSACTION_CONFLICT", "TABLE_NOT_FOUND")), error
        return step % 4 == 0 and not error

    with ThreadPoolExecutor(4) as pool:
        inserted = sum(pool.map(work, range(80)))
    assert server.run("SELECT count(*) FROM busy", HEADERS).rows == [[60175 + inserted]]


@pytest.mark.parametrize(
    ("sql", "ending"),
    [
        ("SELECT * FROM natoin", "Table 'tpch.tiny.natoin' does not exist. Did you mean 'nation'?"),
        ("SELECT * FROM tniy.nation", "Schema 'tniy' does not exist. Did you mean 'tiny'?"),
        ("SELECT * FROM tpc.tiny.nation", "Catalog 'tpc' does not exist. Did you mean 'tpch'?"),
        ("SELECT * FROM zebra", "Table 'tpch.tiny.zebra' does not exist"),
        ("DROP TABLE order_", "Did you mean 'orders'?"),
        ("ALTER TABLE nation DROP COLUMN nmae", "Did you mean 'name'?"),
        ("EXECUTE IMMEDIATE 'SELECT zebra'", "line 1:27: Column 'zebra' cannot be resolved"),
        ("PREPARE p FROM SELECT\n\n  zebra; EXECUTE p", "in the statement at line 3: line 3:3: Column 'zebra' cannot be resolved"),
        ("PREPARE p FROM DESCRIBE OUTPUT p; EXECUTE p", "nest at most 8 deep"),
        ("PREPARE p FROM EXECUTE IMMEDIATE 'EXECUTE p'; EXECUTE p", "cannot execute another"),
        ("START TRANSACTION ISOLATION LEVEL SERIALIZABLE; TABLE memory.default.t", "requested isolation level SERIALIZABLE"),
        ("SET SESSION AUTHORIZATION 'a\nb'", "a space at either end"),
    ],
)
def test_messages(command, sql, ending):
    assert command.error(*TINY, sql).split("\n")[0].endswith(ending)


@pytest.mark.parametrize("family", ["Trino", "Presto"])
def test_headers_of_the_session(server, family):
    def run(sql, **headers):
        sent = {"User": "ann", "Client-Capabilities": "PATH,SESSION_AUTHORIZATION", "Transaction-Id": "NONE"}
        sent |= {name.replace("_", "-"): value for name, value in headers.items()}
        result = server.run(sql, {f"X-{family}-{name}": value for name, value in sent.items()})
        prefix = f"X-{family}-"
        return result, {name.removeprefix(prefix): value for name, value in result.headers.items() if name.startswith(prefix)}

    assert run("PREPARE \"a,b\" FROM SELECT 'x,y', ?")[1] == {"Added-Prepare": "a%2Cb=SELECT+%27x%2Cy%27%2C+%3F"}
    assert run("DEALLOCATE PREPARE p", Prepared_Statement="p=SELECT+1")[1] == {"Deallocated-Prepare": "p"}
    assert run("SET TIME ZONE 'Asia/Tokyo'")[1] == {"Set-Session": "time_zone_id=Asia%2FTokyo"}
    assert run("SET PATH tpch.tiny")[1] == {"Set-Path": "tpch.tiny"}
    assert run("SELECT current_path", Path="tpch.tiny")[0].rows == [["tpch.tiny"]]
    assert run("SET ROLE NONE")[1] == {"Set-Role": "system=NONE"}
    assert run("SET SESSION AUTHORIZATION bob")[1] == {"Set-Authorization-User": "bob"}
    assert run("RESET SESSION AUTHORIZATION")[1] == {"Reset-Authorization-User": "true"}
    transaction = run("START TRANSACTION")[1]["Started-Transaction-Id"]
    assert run("COMMIT", Transaction_Id=transaction)[1] == {"Clear-Transaction-Id": "true"}
    assert run("SELECT 1", Transaction_Id=transaction)[0].error["errorName"] == "UNKNOWN_TRANSACTION"
    assert run("ROLLBACK", Transaction_Id=transaction)[1] == {"Clear-Transaction-Id": "true"}
    assert server.run("START TRANSACTION").error["errorName"] == "INCOMPATIBLE_CLIENT"


def test_long_prepared_statements(server):
    pair = server.run("PREPARE p FROM SELECT count(*) FROM (VALUES " + "1, " * 30000 + "?)").headers["X-Trino-Added-Prepare"]
    assert pair.startswith("p=" + quote_plus("$zstd:")) and len(pair) < 1000
    assert server.run("EXECUTE p USING 1", HEADERS | {"X-Trino-Prepared-Statement": pair}).rows == [[30001]]
    assert "damaged" in server.run("EXECUTE p", HEADERS | {"X-Trino-Prepared-Statement": pair[:41]}).error["message"]
    noise = random.Random(1).randbytes(100_000).hex()
    assert server.run(f"PREPARE p FROM SELECT '{noise}'").error["errorName"] == "QUERY_TEXT_TOO_LARGE"


def test_views_that_nest_or_double_without_end_are_refused(command):
    first = "CREATE VIEW v0 AS SELECT 1 a;"
    chain = "".join(f"CREATE VIEW v{i + 1} AS SELECT a FROM v{i};" for i in range(600))
    assert "views nest more than" in command.error(*MEMORY, input=first + chain)
    doubling = "".join(f"CREATE VIEW v{i + 1} AS TABLE v{i} UNION ALL TABLE v{i};" for i in range(40))
    assert command.error("--memory", "200MB", *MEMORY, input=first + doubling).startswith(("INVALID_VIEW", "EXCEEDED_LOCAL_MEMORY_LIMIT"))


def test_a_view_keeps_text_that_has_no_layout(command):
    query = "select name from tpch.tiny.region where name ilike 'as%'"
    assert command.rows(*MEMORY, f"CREATE VIEW v AS {query}; TABLE v; SELECT view_definition FROM information_schema.views") == [["ASIA"], [query]]


def test_show_stats(command):
    script = """CREATE TABLE t AS SELECT * FROM (VALUES (1, 'ab', ARRAY[1]), (7, NULL, ARRAY[2]), (7, 'cd', NULL), (3, NULL, NULL)) v (n, s, a);
        SHOW STATS FOR t; SHOW STATS FOR (SELECT n, rand() FROM t WHERE n > 2)"""
    n, s, a, total, filtered, unknown, estimated = command.rows(*MEMORY, script)
    assert n == ["n", None, 3, 0, None, "1", "7"] and s == ["s", 4, 2, 0.5, None, None, None]
    assert a[2:] == [2, 0.5, None, None, None] and total == [None, None, None, None, 4, None, None]
    assert filtered[-2:] == ["3", "7"] and unknown == ["_col1"] + [None] * 6 and 1 <= estimated[4] < 4


def test_explain_forms(command):
    script = """CREATE TABLE t (a bigint); PREPARE p FROM INSERT INTO t SELECT orderkey FROM tpch.tiny.orders
        WHERE orderkey > ? AND orderkey <= 90 AND orderstatus IN ('F', 'P');
        EXPLAIN (TYPE IO, FORMAT JSON) EXECUTE p USING 10; EXPLAIN SHOW TABLES; EXPLAIN EXPLAIN TABLE t; EXPLAIN ANALYZE VERBOSE TABLE t"""
    [io], [listing], [nested], [verbose] = command.rows(*MEMORY, script)
    plan = json.loads(io)
    [table] = plan["inputTableColumnInfos"]
    assert table["table"] == {"catalog": "tpch", "schemaTable": {"schema": "tiny", "table": "orders"}}
    keys, statuses = (column["domain"]["ranges"] for column in table["constraint"]["columnConstraints"])
    assert keys == [{"low": {"value": "10", "bound": "ABOVE"}, "high": {"value": "90", "bound": "EXACTLY"}}]
    assert [point["low"]["value"] for point in statuses] == ["F", "P"]
    assert plan["outputTable"]["schemaTable"]["table"] == "t" and plan["estimate"]["cpuCost"] > 0
    assert listing.startswith("Values") and nested.startswith("Values") and "\nTasks:\n   0.0 on " in verbose
