"""Python's `trino` and `prestodb` clients, unchanged, against a real server."""

import datetime
import math
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal
from zoneinfo import ZoneInfo

import prestodb
import pytest
import trino
from cluster_nodes import Cluster, await_acquaintance
from relays import Balancer


@pytest.fixture(params=[trino, prestodb], ids=["trino", "prestodb"])
def client(request):
    return request.param


def connect(client, server, **options):
    return client.dbapi.connect(host="127.0.0.1", port=server.port, user="ann", catalog="tpch", schema="tiny", **options)


def fetch(connection, sql):
    cursor = connection.cursor()
    cursor.execute(sql)
    return cursor.fetchall()


def test_rows_and_description(client, server):
    cursor = connect(client, server).cursor()
    cursor.execute("SELECT name, count(*) AS n FROM region GROUP BY 1 ORDER BY 1 LIMIT 2")
    assert cursor.fetchall() == [["AFRICA", 1], ["AMERICA", 1]]
    assert [column[:2] for column in cursor.description] == [("name", "varchar(25)"), ("n", "bigint")]


def test_a_result_of_many_pages(client, server):
    rows = fetch(connect(client, server), "SELECT orderkey, linenumber, comment FROM lineitem ORDER BY 1, 2")
    assert len(rows) == 60175 and rows == sorted(rows)


def test_a_balancer_before_two_coordinators(client):
    with closing(Cluster()) as nodes:
        first = nodes.coordinator()
        coordinators = [first, nodes.coordinator("--coordinator", first.url)]
        await_acquaintance(coordinators)
        with closing(Balancer(coordinators)) as balancer:
            connection = connect(client, balancer, isolation_level=client.transaction.IsolationLevel.READ_UNCOMMITTED)
            for _ in range(3):
                assert len(fetch(connection, "SELECT orderkey, comment FROM lineitem")) == 60175
                assert fetch(connection, "SELECT count(*) FROM system.runtime.transactions") == [[1]]
                connection.commit()


def test_errors(client, server):
    error = trino.exceptions.TrinoUserError if client is trino else prestodb.exceptions.PrestoUserError
    with pytest.raises(error, match="line 1:8: Column 'nope' cannot be resolved"):
        fetch(connect(client, server), "SELECT nope")


def test_session_properties(client, server):
    connection = connect(client, server, session_properties={"spill_enabled": "false"})
    assert fetch(connection, "SHOW SESSION LIKE 'spill_enabled'")[0][1] == "false"


def test_writes(client, server):
    connection, table = connect(client, server), f"memory.default.by_{client.__name__}"
    assert fetch(connection, f"CREATE TABLE {table} AS SELECT name FROM region") == [[5]]
    assert fetch(connection, f"INSERT INTO {table} VALUES 'ANTARCTICA'") == [[1]]
    assert fetch(connection, f"SELECT count(*) FROM {table}") == [[6]]
    fetch(connection, f"DROP TABLE {table}")
    assert fetch(connection, "SHOW TABLES FROM memory.default") == []


def test_cancel(client, server):
    cursor = connect(client, server).cursor()
    with ThreadPoolExecutor(1) as pool:  # execute() returns only with rows
        execution = pool.submit(cursor.execute, "SELECT sum(orderkey) FROM sf1000.lineitem")
        while not (cursor.stats or {}).get("scheduled"):
            assert not execution.done()
            time.sleep(0.01)
        cursor.cancel()
    assert server.get(f"/v1/query/{cursor.stats['queryId']}")["errorCode"]["name"] == "USER_CANCELED"


def test_trino_follows_use_and_set_session(server):
    connection = connect(trino, server)
    fetch(connection, "USE system.runtime")
    fetch(connection, "SET SESSION query_max_run_time = '1 h'")
    assert fetch(connection, "SELECT count(*) FROM nodes") == [[1]]
    assert fetch(connection, "SHOW SESSION LIKE 'query_max_run_time'")[0][1] == "1 h"


def test_trino_maps_values_to_python(server):
    sql = """SELECT 1.50, infinity(), X'00FF', DATE '2024-02-29', TIME '01:02:03.5', TIMESTAMP '2024-01-02 03:04:05.000006',
        TIMESTAMP '2024-01-02 03:04:05 Europe/Paris', INTERVAL '36' HOUR, NULL"""
    assert fetch(connect(trino, server), sql) == [
        [
            Decimal("1.50"),
            math.inf,
            b"\0\xff",
            datetime.date(2024, 2, 29),
            datetime.time(1, 2, 3, 500000),
            datetime.datetime(2024, 1, 2, 3, 4, 5, 6),
            datetime.datetime(2024, 1, 2, 3, 4, 5, tzinfo=ZoneInfo("Europe/Paris")),
            datetime.timedelta(hours=36),
            None,
        ]
    ]


@pytest.mark.parametrize("legacy", [False, True], ids=["immediate", "prepared"])
def test_parameters(server, legacy):
    cursor = connect(trino, server, legacy_prepared_statements=legacy).cursor()
    values = ["it's ?", None, Decimal("1.50"), datetime.date(2024, 2, 29), [1, None]]
    cursor.execute("SELECT ?, ?, ?, ?, ?, name FROM region ORDER BY name OFFSET ? LIMIT ?", [*values, 1, 1])
    assert cursor.fetchall() == [[*values, "AMERICA"]]
    assert [column.name for column in cursor.describe("SELECT name, 1 one FROM region")] == ["name", "one"]


def test_prestodb_parameters(server):
    cursor = connect(prestodb, server).cursor()
    cursor.execute("SELECT ?, ?, ?, ?, name FROM region WHERE regionkey = ?", ["it's ?", None, 1.5, datetime.date(2024, 2, 29), 1])
    assert cursor.fetchall() == [["it's ?", None, 1.5, "2024-02-29", "AMERICA"]]


def test_prestodb_lists_and_reads_nested_values(server):
    connection = connect(prestodb, server)
    assert fetch(connection, 'SHOW COLUMNS FROM "region"')[0] == ["regionkey", "bigint", "", ""]
    assert fetch(connection, "SELECT ARRAY[1, NULL], TIMESTAMP '2024-01-02 03:04:05.678901'") == [[[1, None], "2024-01-02 03:04:05.679"]]


def test_a_transaction(client, server):
    connection = connect(client, server, isolation_level=client.transaction.IsolationLevel.READ_UNCOMMITTED)
    assert fetch(connection, "SELECT count(*) FROM region") == [[5]]
    with pytest.raises(Exception, match="AUTOCOMMIT_WRITE_CONFLICT"):
        fetch(connection, "CREATE TABLE memory.default.in_transaction (a bigint)")
    connection.rollback()
    assert fetch(connection, "SELECT 1") == [[1]]
    connection.commit()
