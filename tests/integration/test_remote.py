"""The connector `remote`, on another Stretto. tests/interop/test_federation.py has Trino and Presto."""

import socket

import pytest
from cluster_nodes import await_true
from conftest import Server
from trino_wire import row_difference

NO_PUSHDOWN = "allow_pushdown_into_connectors=false"
VALUES = """true, TINYINT '-128', 9223372036854775807, REAL '0.1', nan(), -0e0, -1.50, CAST(1 AS decimal(38, 30)), CAST('é' AS char(3)),
    U&'"\\\\\\000a\\0000😀', X'00ff', DATE '-0001-01-01', TIME '01:02:03.123456789012', TIME '01:02:03 +05:45', TIMESTAMP '2024-10-27 02:30:00.123456789',
    TIMESTAMP '2024-01-01 00:00:00 Asia/Kathmandu', INTERVAL '-1' DAY, INTERVAL '14' MONTH, UUID '12151fd2-7586-11e9-8f9e-2a86e4085a59',
    IPADDRESS '::1', JSON '{"a":[1]}', ARRAY[ARRAY[1, NULL], NULL], MAP(ARRAY[1.5], ARRAY['x']), CAST(ROW(1, ROW('a')) AS row(a int, "b c" row(d varchar)))"""


def catalog(name, url):
    return f"""CREATE CATALOG {name} USING remote WITH ("connection-url" = '{url}', "connection-user" = 'guest')"""


@pytest.fixture(scope="module")
def near(server, tmp_path_factory):
    """Its catalogs `far` and `kept` are the `tpch` and `memory` of `server`."""
    started = Server("--etc", tmp_path_factory.mktemp("etc"))
    assert not started.run(catalog("far", f"{server.url}/tpch")).error
    assert not started.run(catalog("kept", f"{server.url}/memory")).error
    yield started
    started.stop()


def test_listings(near):
    for sql in "SHOW SCHEMAS FROM {}", "SHOW TABLES FROM {}.tiny", "DESCRIBE {}.tiny.orders":
        assert near.run(sql.format("far")).rows == near.run(sql.format("tpch")).rows
    assert near.run("SHOW STATS FOR far.tiny.orders").rows[-1][4] == 15000


def test_every_type_crosses(server, near):
    names = ", ".join(f"c{i}" for i in range(len(server.run(f"SELECT {VALUES}").rows[0])))
    server.run(f"CREATE TABLE memory.default.kinds ({names}) AS SELECT {VALUES}")
    assert server.run("INSERT INTO memory.default.kinds (c0) VALUES NULL").rows == [[1]]
    there, here = server.run("SELECT * FROM memory.default.kinds"), near.run("SELECT * FROM kept.default.kinds")
    assert here.pages[-1]["columns"] == there.pages[-1]["columns"]
    assert sorted(map(repr, here.rows)) == sorted(map(repr, there.rows))


@pytest.mark.parametrize(
    "sql, most_rows",
    [
        ("SELECT * FROM {0}.tiny.orders", 15000),
        ("SELECT name FROM {0}.tiny.nation WHERE name LIKE 'I%' AND comment <> 'it''s'", 4),
        ("SELECT orderkey FROM {0}.tiny.orders ORDER BY clerk DESC, orderkey LIMIT 3", 3),
        ("SELECT n.name, avg(custkey) FROM {0}.tiny.customer JOIN {0}.tiny.nation n USING (nationkey) GROUP BY 1", 25),
        ("SELECT orderkey FROM {0}.tiny.orders JOIN tpch.tiny.customer c USING (custkey) WHERE c.name LIKE '%00010_'", 1700),
    ],
)
def test_pushdown(near, sql, most_rows):
    expected, pushed = near.run(sql.format("tpch")).rows, near.run(sql.format("far"))
    assert not row_difference(expected, pushed.rows, False, 1e-9)
    assert not row_difference(expected, near.run(sql.format("far"), session=NO_PUSHDOWN).rows, False, 1e-9)
    assert pushed.pages[-1]["stats"]["processedRows"] <= most_rows


def test_a_sum_overflows_only_at_its_end(server, near):
    server.run("CREATE TABLE memory.default.large AS SELECT * FROM UNNEST(ARRAY[9223372036854775807, 5, -7]) t (n)")
    assert near.run("SELECT sum(n) FROM kept.default.large").rows == [[9223372036854775805]]
    assert near.run("SELECT sum(n) FROM kept.default.large WHERE n > 0").error["errorName"] == "NUMERIC_VALUE_OUT_OF_RANGE"


def test_pages_are_compressed_on_request(server):
    page = server.post("SELECT * FROM tpch.tiny.customer").json
    encodings = set()
    while not encodings - {None}:
        reply = server.request("GET", page["nextUri"], headers={"Accept-Encoding": "zstd, gzip, identity;q=0"})
        encodings.add(reply.headers["Content-Encoding"])
        page = page if reply.headers["Content-Encoding"] else reply.json
    assert encodings - {None} == {"zstd"} and reply.body.startswith(b"\x28\xb5\x2f\xfd")


def test_a_query_is_passed_through_and_cannot_write(server, near):
    passed = "SELECT * FROM TABLE(kept.system.query(query => '{}'))"
    assert near.run(passed.format("SELECT current_user AS who -- end")).rows == [["guest"]]
    assert near.run(passed.format("CREATE TABLE memory.default.sneaked AS SELECT 1 x")).error["errorName"] == "JDBC_ERROR"
    assert near.run("CREATE TABLE kept.default.sneaked AS SELECT 1 x").error["errorName"] == "NOT_SUPPORTED"
    assert ["sneaked"] not in server.run("SHOW TABLES FROM memory.default").rows
    assert "Catalog 'kept': Division by zero" in near.run(passed.format("SELECT 1 / (4 - regionkey) x FROM tpch.tiny.region")).error["message"]


def test_cancel_reaches_the_other_cluster(server, near):
    def running():
        return server.run("SELECT count(*) FROM system.runtime.queries WHERE user = 'guest' AND state = 'RUNNING' AND query LIKE '%sum(%'").rows == [[1]]

    page = near.post("SELECT sum(orderkey) FROM far.sf1000.lineitem").json
    await_true(running)
    near.request("DELETE", page["nextUri"])
    await_true(lambda: not running())


def test_a_cluster_that_is_down_fails_only_its_queries(near):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert not near.run(catalog("gone", f"http://127.0.0.1:{closed.getsockname()[1]}/tpch")).error
        assert "Catalog 'gone'" in near.run("SELECT * FROM gone.tiny.region").error["message"]
        assert ["far"] in near.run("SELECT DISTINCT table_catalog FROM system.jdbc.schemas").rows
