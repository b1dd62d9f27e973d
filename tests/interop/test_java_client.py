"""Trino's Java client, and through it the statements of the JDBC driver, which no registry that the tests use has."""

import json
import subprocess
from pathlib import Path

import pytest
from cluster_nodes import ENDLESS, SLOW
from conftest import TIMEOUT
from installed_clients import JAVA, TRINO, needs

pytestmark = [pytest.mark.services, needs(TRINO)]


class Connection:
    def __init__(self, process):
        self.process = process

    def send(self, sql, **options):
        print(json.dumps({"sql": sql} | options), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def query(self, sql, **options):
        answer = self.send(sql, **options)
        assert (answer.get("exception"), answer["update"]) == (None, None)
        return answer["rows"]

    def update(self, sql):
        answer = self.send(sql)
        assert answer.get("exception") is None and answer["update"] and answer["columns"] is not None
        return answer["count"]


@pytest.fixture(scope="module")
def java(lake_server):
    with subprocess.Popen([*JAVA, Path(__file__).with_name("SessionClient.java"), lake_server.url], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield process
        process.stdin.close()
        assert process.wait(TIMEOUT) == 0


@pytest.fixture
def jdbc(java):
    connection = Connection(java)
    connection.query("SELECT 1", reconnect=True)
    return connection


def test_the_product_and_the_user(jdbc, lake_server):
    [[version, user, zone]] = jdbc.query("SELECT version(), current_user, current_timezone()")
    assert (version, user, zone) == (lake_server.get("/v1/info")["nodeVersion"]["version"], "ann", "Asia/Tokyo")
    assert lake_server.request("HEAD", "/v1/statement").status == 200  # validateConnection


def test_a_result_of_many_pages(jdbc):
    rows = jdbc.query("SELECT orderkey, linenumber, comment FROM lineitem ORDER BY 1, 2")
    assert len(rows) == 60175 and rows == sorted(rows)


VALUES = {
    # As PreparedStatement writes its parameters.
    "BOOLEAN 'true'": "Boolean true",
    "TINYINT '-128'": "Byte -128",
    "SMALLINT '2'": "Short 2",
    "INTEGER '3'": "Integer 3",
    "BIGINT '9007199254740993'": "Long 9007199254740993",
    "REAL '1.1'": "Float 1.1",
    "REAL '-Infinity'": "Float -Infinity",
    "DOUBLE '1.0E-5'": "Double 1.0E-5",
    "DOUBLE 'NaN'": "Double NaN",
    "DECIMAL '-0.050'": "String -0.050",
    "'it''s né 🎵'": "String it's né 🎵",
    "X'00FF'": "byte[] 00ff",
    "DATE '2024-02-29'": "String 2024-02-29",
    "TIME '01:02:03.000'": "String 01:02:03.000",
    "TIME '01:02:03.5+05:30'": "String 01:02:03.5+05:30",
    "TIMESTAMP '2024-01-02 03:04'": "String 2024-01-02 03:04:00",
    "TIMESTAMP '2024-01-02 03:04:05.123456789 Europe/Paris'": "String 2024-01-02 03:04:05.123456789 Europe/Paris",
    **{f"CAST(NULL AS {type})": None for type in "BOOLEAN TINYINT SMALLINT INTEGER BIGINT REAL DOUBLE DECIMAL CHAR VARCHAR VARBINARY DATE TIME TIMESTAMP".split()},
    "NULL": None,
    # The types that only results have.
    "CAST('a' AS char(2))": "String a ",
    "INTERVAL '14' MONTH": "String 1-2",
    "INTERVAL '36' HOUR": "String 1 12:00:00.000",
    "JSON '[1]'": "String [1]",
    "UUID '00000000-0000-0000-0000-000000000001'": "String 00000000-0000-0000-0000-000000000001",
    "IPADDRESS '10.0.0.1'": "String 10.0.0.1",
    "ARRAY[ARRAY[1.5e0, NULL], ARRAY[]]": "List [[1.5, null], []]",
    "MAP(ARRAY[2], ARRAY[true])": "Map {2=true}",
    "MAP(ARRAY[nan()], ARRAY[ROW(1)])": "Map {NaN={1}}",
    'CAST(ROW(1, ROW(NULL)) AS row(x bigint, "Y z" row(w date)))': "Row {x=1, Y z={w=null}}",
}


def test_values(jdbc):
    jdbc.update("PREPARE statement1 FROM SELECT " + ", ".join("?" * len(VALUES)))
    [row] = jdbc.query("EXECUTE statement1 USING " + ", ".join(VALUES), classes=True)
    assert dict(zip(VALUES, row, strict=True)) == VALUES


def test_a_prepared_statement_is_described_and_closed(jdbc):
    jdbc.update("PREPARE statement1 FROM SELECT name, nationkey + 1 AS next FROM nation WHERE regionkey = ? AND name LIKE ? ORDER BY 1")
    assert jdbc.query("DESCRIBE INPUT statement1") == [[0, "bigint"], [1, "varchar"]]
    assert jdbc.query("DESCRIBE OUTPUT statement1") == [["name", "tpch", "tiny", "nation", "varchar(25)", 0, False], ["next", "", "", "", "bigint", 8, True]]
    assert jdbc.query("EXECUTE statement1 USING INTEGER '1', '%DA'") == [["CANADA", 4]]
    jdbc.update("DEALLOCATE PREPARE statement1")
    assert jdbc.send("EXECUTE statement1 USING 1, 'a'")["error"] == "NOT_FOUND"


def test_updates_and_a_batch(jdbc):
    jdbc.update("USE lake.default")
    assert jdbc.update("CREATE TABLE batch (n bigint, s varchar, b varbinary)") is None
    jdbc.update("PREPARE statement1 FROM INSERT INTO batch VALUES (?, ?, ?)")
    assert jdbc.query("DESCRIBE OUTPUT statement1")[0][0] == "rows"
    assert [jdbc.update(f"EXECUTE statement1 USING INTEGER '{n}', CAST(NULL AS VARCHAR), X'01'") for n in range(3)] == [1, 1, 1]
    jdbc.update("PREPARE statement2 FROM UPDATE batch SET s = ? WHERE n > ?")
    assert jdbc.update("EXECUTE statement2 USING 'set', BIGINT '0'") == 2
    assert jdbc.update("EXECUTE IMMEDIATE 'DELETE FROM batch WHERE n = ?' USING INTEGER '2'") == 1
    assert jdbc.update("DELETE FROM batch WHERE false") == 0
    assert jdbc.query("SELECT n, s FROM batch ORDER BY n") == [[0, None], [1, "set"]]
    jdbc.update("DROP TABLE batch")


def test_the_session_follows_its_statements(jdbc):
    for sql in ("USE system.runtime", "SET SESSION query_max_run_time = '1 h'", "SET TIME ZONE '+05:30'", "SET PATH tpch.tiny", "SET ROLE NONE"):
        jdbc.update(sql)
    assert jdbc.query("SELECT current_schema, current_timezone(), current_path FROM nodes") == [["runtime", "+05:30", "tpch.tiny"]]
    assert jdbc.query("SHOW SESSION LIKE 'query_max_run_time'")[0][1] == "1 h"
    jdbc.update("SET TIME ZONE LOCAL")
    assert jdbc.query("SELECT current_timezone()") == [["Asia/Tokyo"]]


def test_without_auto_commit(jdbc):
    for end, failing in (("COMMIT", []), ("ROLLBACK", ["SELECT nope"])):
        jdbc.update("START TRANSACTION ISOLATION LEVEL READ UNCOMMITTED, READ WRITE")
        jdbc.update("PREPARE statement1 FROM SELECT count(*) FROM system.runtime.transactions")
        assert jdbc.query("EXECUTE statement1") == [[1]]
        for sql in failing:
            assert jdbc.send(sql)["exception"] == "line 1:8: Column 'nope' cannot be resolved"
        jdbc.update(end)
    assert jdbc.send("COMMIT")["error"] == "NOT_IN_TRANSACTION"


def test_a_timeout_and_a_result_that_is_closed_early(jdbc, lake_server):
    assert jdbc.send(SLOW, timeout=1)["error"] == "EXCEEDED_TIME_LIMIT"
    info = lake_server.await_query(jdbc.send(ENDLESS, abandon=True)["id"], lambda info: info["state"] == "FAILED")
    assert info["errorCode"]["name"] == "USER_CANCELED"


def test_database_metadata(jdbc):
    def like(column, pattern):
        return f"{column} LIKE '{pattern}' ESCAPE '\\'"

    for sql in ("SCHEMA lake.my_shop", "SCHEMA lake.myxshop", "TABLE lake.myxshop.t (a integer)", "VIEW lake.my_shop.v AS SELECT 1 one"):
        jdbc.update(f"CREATE {sql}")
    jdbc.update("CREATE TABLE lake.my_shop.t (id bigint NOT NULL COMMENT 'The key', price decimal(9,2), tags array(varchar)) COMMENT 'Goods'")
    assert jdbc.query("SELECT TABLE_CAT FROM system.jdbc.catalogs ORDER BY TABLE_CAT") == [["lake"], ["memory"], ["system"], ["tpch"]]
    assert jdbc.query("SELECT TABLE_TYPE FROM system.jdbc.table_types ORDER BY TABLE_TYPE") == [["TABLE"], ["VIEW"]]
    schemas = f"SELECT TABLE_SCHEM, TABLE_CATALOG FROM system.jdbc.schemas WHERE TABLE_CATALOG = 'lake' AND {like('TABLE_SCHEM', 'my_shop')} ORDER BY TABLE_CATALOG, TABLE_SCHEM"
    assert jdbc.query(schemas) == [["my_shop", "lake"], ["myxshop", "lake"]]
    here = "TABLE_CAT = 'lake' AND " + like("TABLE_SCHEM", "my\\_shop")
    tables = "SELECT TABLE_NAME, TABLE_TYPE, TYPE_CAT, TYPE_SCHEM, TYPE_NAME, SELF_REFERENCING_COL_NAME, REF_GENERATION, REMARKS FROM system.jdbc.tables WHERE {} ORDER BY TABLE_TYPE, TABLE_CAT, TABLE_SCHEM, TABLE_NAME"
    assert [row[:2] for row in jdbc.query(tables.format(f"{here} AND TABLE_TYPE IN ('TABLE', 'VIEW')"))] == [["t", "TABLE"], ["v", "VIEW"]]
    assert jdbc.query(tables.format("TABLE_CAT IS NULL")) == jdbc.query(tables.format(f"{here} AND false")) == []
    columns = f"""SELECT COLUMN_NAME, DATA_TYPE, TYPE_NAME, COLUMN_SIZE, DECIMAL_DIGITS, NULLABLE, REMARKS, ORDINAL_POSITION, IS_NULLABLE FROM system.jdbc.columns
        WHERE {here} AND {like("TABLE_NAME", "t")} AND {like("COLUMN_NAME", "%")} ORDER BY TABLE_CAT, TABLE_SCHEM, TABLE_NAME, ORDINAL_POSITION"""
    assert jdbc.query(columns) == [
        ["id", -5, "bigint", 19, None, 0, "The key", 1, "NO"],
        ["price", 3, "decimal(9,2)", 9, 2, 1, None, 2, "YES"],
        ["tags", 2003, "array(varchar)", None, None, 1, None, 3, "YES"],
    ]
    assert ["varchar", 12] in jdbc.query("SELECT TYPE_NAME, DATA_TYPE FROM system.jdbc.types ORDER BY DATA_TYPE")


# The columns that java.sql.DatabaseMetaData prescribes.
EMPTY_LISTINGS = {
    "procedures": "PROCEDURE_CAT PROCEDURE_SCHEM PROCEDURE_NAME null null null REMARKS PROCEDURE_TYPE SPECIFIC_NAME",
    "procedure_columns": """PROCEDURE_CAT PROCEDURE_SCHEM PROCEDURE_NAME COLUMN_NAME COLUMN_TYPE DATA_TYPE TYPE_NAME PRECISION LENGTH SCALE RADIX NULLABLE
        REMARKS COLUMN_DEF SQL_DATA_TYPE SQL_DATETIME_SUB CHAR_OCTET_LENGTH ORDINAL_POSITION IS_NULLABLE SPECIFIC_NAME""",
    "udts": "TYPE_CAT TYPE_SCHEM TYPE_NAME CLASS_NAME DATA_TYPE REMARKS BASE_TYPE",
    "super_types": "TYPE_CAT TYPE_SCHEM TYPE_NAME SUPERTYPE_CAT SUPERTYPE_SCHEM SUPERTYPE_NAME",
    "super_tables": "TABLE_CAT TABLE_SCHEM TABLE_NAME SUPERTABLE_NAME",
    "attributes": """TYPE_CAT TYPE_SCHEM TYPE_NAME ATTR_NAME DATA_TYPE ATTR_TYPE_NAME ATTR_SIZE DECIMAL_DIGITS NUM_PREC_RADIX NULLABLE REMARKS ATTR_DEF
        SQL_DATA_TYPE SQL_DATETIME_SUB CHAR_OCTET_LENGTH ORDINAL_POSITION IS_NULLABLE SCOPE_CATALOG SCOPE_SCHEMA SCOPE_TABLE SOURCE_DATA_TYPE""",
    "pseudo_columns": "TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME DATA_TYPE COLUMN_SIZE DECIMAL_DIGITS NUM_PREC_RADIX COLUMN_USAGE REMARKS CHAR_OCTET_LENGTH IS_NULLABLE",
}


def test_listings_without_rows_have_their_columns(jdbc):
    statements = {f"SELECT {', '.join(names.split())} FROM system.jdbc.{table} ORDER BY 1, 2, 3 LIMIT 0": names.split() for table, names in EMPTY_LISTINGS.items()}
    statements["SELECT CAST(NULL AS varchar) TABLE_CAT, CAST(NULL AS smallint) KEY_SEQ WHERE false"] = ["TABLE_CAT", "KEY_SEQ"]
    for sql, names in statements.items():
        answer = jdbc.send(sql)
        assert (answer.get("exception"), answer["rows"]) == (None, [])
        assert answer["columns"] == [f"_col{i}" if name == "null" else name for i, name in enumerate(names)]
