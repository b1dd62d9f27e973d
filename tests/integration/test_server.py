"""The server on the wire: paging, both header families, cancelling, limits and safety."""

import base64
import json
import re
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

TRINO = {"X-Trino-User": "test"}
PRESTO = {"X-Presto-User": "test"}
ENDLESS = "SELECT orderkey FROM tpch.sf1000.lineitem"
SLOW = f"SELECT sum(orderkey) FROM ({ENDLESS})"


def in_state(state):
    return lambda info: info["state"] == state


def holds_no_memory(info):
    return info["queryStats"]["userMemoryReservation"] == "0B"


def with_data(server, page):
    while "data" not in page:
        page = server.get(page["nextUri"])
    return page


def test_a_short_query_takes_two_requests(server):
    first = server.post("SELECT 1, 'a' AS \"MiXed\";").json
    assert re.fullmatch(r"\d{8}_\d{6}_\d{5}_\w{5}", first["id"]) and not {"columns", "data"} & first.keys()
    server.await_query(first["id"], in_state("RUNNING"))  # a read starts at the POST
    last = with_data(server, first)
    assert "nextUri" not in last and last["data"] == [[1, "a"]] and last["stats"]["state"] == "FINISHED"
    assert [column["name"] for column in last["columns"]] == ["_col0", "MiXed"]


def test_pages_are_bounded_and_only_the_latest_repeats(server):
    first = server.post("SELECT * FROM tpch.tiny.lineitem").json
    second = server.request("GET", first["nextUri"])
    assert server.request("GET", first["nextUri"]).body == second.body
    result = server.follow(second.json)
    assert len(result.rows) == len({(row[0], row[3]) for row in result.rows}) == 60175
    assert all(len(json.dumps(page, separators=(",", ":"))) < 1_100_000 for page in result.pages)
    assert server.get(result.pages[-2]["nextUri"]) == result.pages[-1]
    assert server.request("GET", first["nextUri"]).status == 410


def test_the_slug_is_the_secret(server):
    uri = server.post("SELECT 1").json["nextUri"]
    start, slug, token = uri.rsplit("/", 2)
    for wrong in (f"{start}/{'0' * len(slug)}/{token}", f"{start}/{slug}/2", f"{start}/{slug}/x", f"{start}/{slug[1:]}/1", f"{uri}/more"):
        assert (server.request("GET", wrong).status, server.request("DELETE", wrong).status) == (404, 404)
    assert server.follow({"nextUri": uri}).rows == [[1]]


def test_a_client_that_stops_reading_pauses_its_query(server):
    page = with_data(server, server.post(ENDLESS).json)
    counts = [-2, -1]
    while counts[-1] != counts[-2]:
        time.sleep(0.3)
        counts.append(server.get(page["infoUri"])["queryStats"]["rawInputPositions"])
        assert counts[-1] < 20_000_000
    assert with_data(server, {"nextUri": page["nextUri"]})["stats"]["state"] == "RUNNING"
    assert server.request("DELETE", f"/v1/query/{page['id']}").status == 204


def test_values(server):
    sql = """SELECT true, -9223372036854775808, REAL '1.1', 1e7, nan(), -infinity(), -0.050, CAST('é' AS char(3)), X'00FF', X'010203',
        DATE '2024-02-29', TIMESTAMP '2024-01-02 03:04:05.678 Europe/Paris', INTERVAL '14' MONTH, NULL,
        U&'long enough to fill words: "\\005C\\0000\\001F\\007F\\+01F600'"""
    assert server.run(sql).rows == [
        [True, -(2**63), 1.1, 1e7, "NaN", "-Infinity", "-0.050", "é  ", "AP8=", "AQID", "2024-02-29"]
        + ["2024-01-02 03:04:05.678 Europe/Paris", "1-2", None, 'long enough to fill words: "\\\0\x1f\x7f😀']
    ]


def test_invalid_utf8_is_replaced(start_server, lake):
    assert start_server("--data", lake).run("SELECT s FROM lake.default.small ORDER BY n").rows == [["ok"], ["a\ufffdb"], [None]]


def test_types_in_each_family(server):
    sql = "SELECT 1.50, CAST('a' AS varchar), INTERVAL '1' DAY, TIMESTAMP '2024-12-31 23:59:59.9995', TIME '01:02:03'"
    precise, legacy, presto = (with_data(server, server.post(sql, headers).json) for headers in (server.HEADERS, TRINO, PRESTO))
    assert [column["type"] for column in precise["columns"]] == ["decimal(3, 2)", "varchar", "INTERVAL DAY TO SECOND", "timestamp(4)", "time(0)"]
    assert [column["type"] for column in presto["columns"]] == ["decimal(3,2)", "varchar", "interval day to second", "timestamp", "time"]
    assert precise["columns"][1]["typeSignature"] == {"rawType": "varchar", "arguments": [{"kind": "LONG", "value": 2**31 - 1}]}
    assert legacy["columns"][3]["typeSignature"] == {"rawType": "timestamp", "arguments": []}
    assert presto["columns"][0]["typeSignature"] == {
        "rawType": "decimal",
        "typeArguments": [],
        "literalArguments": [],
        "arguments": [{"kind": "LONG_LITERAL", "value": 3}, {"kind": "LONG_LITERAL", "value": 2}],
    }
    assert precise["data"][0][3:] == ["2024-12-31 23:59:59.9995", "01:02:03"]
    assert legacy["data"][0][3:] == presto["data"][0][3:] == ["2025-01-01 00:00:00.000", "01:02:03.000"]


def test_errors_have_trinos_form(server):
    result = server.run("SELECT nope")
    error = result.error
    assert result.pages[-1]["stats"]["state"] == "FAILED"
    assert (error["errorName"], error["errorCode"], error["errorType"]) == ("COLUMN_NOT_FOUND", 47, "USER_ERROR")
    assert error["message"] == "line 1:8: Column 'nope' cannot be resolved"
    assert error["errorLocation"] == {"lineNumber": 1, "columnNumber": 8}
    assert {"type", "stack", "suppressed"} <= error["failureInfo"].keys()


@pytest.mark.parametrize(("table", "name"), [("a.b.c", "MISSING_CATALOG"), ("tpch.b.c", "MISSING_SCHEMA"), ("tpch.tiny.c", "MISSING_TABLE")])
def test_presto_errors_carry_semantic_names(server, table, name):
    error = server.run(f"SELECT * FROM {table}", PRESTO).error
    assert (error["errorName"], error["semanticErrorName"]) == ("SYNTAX_ERROR", name)


@pytest.mark.parametrize(("family", "rows"), [("Trino", []), ("Presto", [[True]])])
def test_session_changes_come_in_headers(server, family, rows):
    def changes(sql):
        result = server.run(sql, {f"x-{family.lower()}-user": "test", f"X-{family}-Catalog": "tpch"})
        assert result.rows == rows
        return {name.removeprefix(f"X-{family}-"): value for name, value in result.headers.items() if family in name}

    assert changes("USE memory.default") == {"Set-Catalog": "memory", "Set-Schema": "default"}
    assert changes("USE tiny") == {"Set-Schema": "tiny"}
    assert changes("SET SESSION query_max_run_time = '1 h'") == {"Set-Session": "query_max_run_time=1+h"}
    assert changes("RESET SESSION query_max_run_time") == {"Clear-Session": "query_max_run_time"}


def test_the_session_comes_from_headers(server):
    headers = TRINO | {"X-Trino-Catalog": "tpch", "X-Trino-Schema": "tiny", "X-Trino-Time-Zone": "GMT+08:00"}
    assert server.run("SELECT current_user, current_timezone(), count(*) FROM region", headers).rows == [["test", "+08:00", 5]]
    listed = server.run("SHOW SESSION LIKE 'query_max%'", session="query_max_run_time=1+h, query_max_memory=1%20GB").rows
    assert [row[:2] for row in listed if row[1]] == [["query_max_memory", "1 GB"], ["query_max_run_time", "1 h"]]
    assert server.run("SELECT current_user", {"Authorization": "Basic " + base64.b64encode(b"ann:").decode()}).rows == [["ann"]]


@pytest.mark.parametrize(
    ("header", "value", "name"),
    [
        ("Session", "nope=1", "INVALID_SESSION_PROPERTY"),
        ("Session", "spill_enabled=maybe", "INVALID_SESSION_PROPERTY"),
        ("Session", "disabled_optimizers=nope", "INVALID_SESSION_PROPERTY"),
        ("Time-Zone", "Mars/Olympus", "NOT_SUPPORTED"),
        ("Transaction-Id", "52d28425-0d37-4041-8396-4a0435ead42f", "UNKNOWN_TRANSACTION"),
    ],
)
def test_a_bad_session_fails_the_query(server, header, value, name):
    assert server.run("SELECT 1", TRINO | {f"X-Trino-{header}": value}).error["errorName"] == name


def test_options_give_every_session_its_defaults(start_server):
    server = start_server("--catalog", "tpch", "--schema", "tiny", "--user", "ann", "--session", "spill_enabled=false")
    assert server.run("SELECT current_user, count(*) FROM region", {}).rows == [["ann", 5]]
    assert server.run("SHOW SESSION LIKE 'spill_enabled'", session="spill_enabled=true").rows[0][1:3] == ["true", "false"]


@pytest.mark.parametrize(
    ("sql", "headers", "status", "message"),
    [
        ("", TRINO, 400, "SQL statement is empty"),
        ("SELECT 1", {}, 401, "must name the user"),
        ("SELECT 1", TRINO | PRESTO, 400, "Both"),
        ("SELECT 1", TRINO | {"X-Trino-Schema": "tiny"}, 400, "Schema is set but catalog is not"),
        ("SELECT 1", TRINO | {"X-Trino-Session": "a=1,2"}, 400, "Invalid X-Trino-Session header"),
        ("SELECT 1", TRINO | {"X-Trino-Session": "a=%0"}, 400, "Invalid X-Trino-Session header"),
        ("SELECT 1", {"Authorization": "Basic " + base64.b64encode(b"ann:word").decode()}, 401, "cannot check a password"),
        ("SELECT 1", TRINO | {"Host": "example.test"}, 403, "Host"),
        ("SELECT 1", TRINO | {"Host": "localhost.example.test:80"}, 403, "Host"),
        ("SELECT 1", TRINO | {"Host": 'localhost:80"'}, 403, "Host"),
        ("SELECT 1", TRINO | {"Origin": "http://example.test"}, 403, "Origin"),
        ("SELECT 1", TRINO | {"Origin": "null"}, 403, "Origin"),
    ],
)
def test_bad_requests(server, sql, headers, status, message):
    reply = server.post(sql, headers)
    assert reply.status == status and message in reply.body.decode()


def test_uris_follow_the_host(server):
    page = server.post("SELECT 1", TRINO | {"Host": "localhost:99", "Origin": "http://localhost:99"}).json
    assert page["nextUri"].startswith("http://localhost:99/v1/statement/")


def test_chunked_bodies_and_absolute_targets(server):
    reply = server.request("POST", f"http://localhost:{server.port}/v1/statement", iter([b"SELECT", b" 42"]), TRINO)
    assert server.follow({"nextUri": "/" + reply.json["nextUri"].split("/", 3)[3]}).rows == [[42]]


def test_sizes_are_limited(server):
    assert server.run("SELECT 1" + " " * (9 << 20)).error["errorName"] == "QUERY_TEXT_TOO_LARGE"
    assert server.post(" " * (17 << 20)).status == 413
    assert server.request("POST", "/v1/statement", (b" " * (1 << 20) for _ in range(17)), TRINO).status == 413
    assert server.run("SELECT 1", TRINO | {"X-Trino-Client-Info": "x" * 100_000}).rows == [[1]]
    try:
        assert server.post("SELECT 1", TRINO | {"X-Trino-Client-Info": "x" * 300_000}).status == 431
    except ConnectionError:  # closed while the client was still sending
        pass
    assert "statement is too large" in server.run("SELECT " + "(" * 50000 + "1" + ")" * 50000).error["message"]


def test_names_never_reach_a_header(server):
    name = 'memory."a\r\nx-injected: 1"'
    assert server.run(f"CREATE SCHEMA {name}").rows == []
    result = server.run(f"USE {name}")
    assert result.error["errorName"] == "NOT_SUPPORTED" and "x-injected" not in result.headers


def test_a_write_starts_at_its_first_get(server):
    server.run("CREATE TABLE memory.default.once (a integer)")
    lost, repeated = (server.post("INSERT INTO memory.default.once VALUES 1, 2").json for _ in range(2))
    result = server.follow(repeated)
    assert (result.rows, result.pages[-1]["updateType"], result.pages[-1]["updateCount"]) == ([[2]], "INSERT", 2)
    assert server.request("DELETE", result.pages[-2]["nextUri"]).status == 204  # as SQLAlchemy closes a cursor
    assert server.get(lost["infoUri"])["state"] == "QUEUED"
    assert server.request("DELETE", lost["nextUri"]).status == 204
    assert server.follow(lost).error["errorName"] == "USER_CANCELED"
    assert server.run("SELECT count(*) FROM memory.default.once").rows == [[2]]


def test_a_failed_write_leaves_nothing(server):
    sql = "CREATE TABLE memory.default.partial AS SELECT 1 / (60000 - orderkey) AS a FROM tpch.tiny.orders"
    assert server.run(sql).error["errorName"] == "DIVISION_BY_ZERO"
    assert server.run("SHOW TABLES FROM memory.default LIKE 'partial'").rows == []


@pytest.mark.parametrize("sql", [SLOW, ENDLESS, f"EXPLAIN ANALYZE {ENDLESS}"])
def test_cancelling_frees_a_query(server, sql):
    page = server.get(server.post(sql).json["nextUri"])
    assert [server.request("DELETE", page["nextUri"]).status for _ in range(2)] == [204, 204]
    assert server.follow(page).error["errorName"] == "USER_CANCELED"
    assert server.await_query(page["id"], holds_no_memory)["errorCode"]["name"] == "USER_CANCELED"


def test_an_abandoned_query_expires(start_server):
    server = start_server("--client-timeout", "1s")
    page = server.post(ENDLESS).json
    assert server.await_query(page["id"], in_state("FAILED"))["errorCode"]["name"] == "ABANDONED_QUERY"
    server.await_query(page["id"], holds_no_memory)


def test_session_limits_are_enforced(server):
    assert server.run(SLOW, session="query_max_run_time=100ms").error["errorName"] == "EXCEEDED_TIME_LIMIT"
    result = server.run(f"{ENDLESS} ORDER BY 1", session="query_max_memory=8MB,spill_enabled=false")
    assert result.error["errorName"] == "EXCEEDED_LOCAL_MEMORY_LIMIT"


def test_the_server_outlives_a_query_that_does_not_fit(start_server):
    server = start_server("--memory", "64MB")
    assert server.run(f"{ENDLESS} ORDER BY 1", session="spill_enabled=false").error["errorName"] == "EXCEEDED_LOCAL_MEMORY_LIMIT"
    assert server.run("SELECT count(DISTINCT orderkey) FROM tpch.tiny.lineitem").rows == [[15000]]


def test_an_idle_server_is_small(start_server):
    server = start_server()
    process = Path(f"/proc/{server.process.pid}")
    if re.search("lib[at]san", (process / "maps").read_text()):
        pytest.skip("a sanitizer keeps memory of its own")
    assert len(server.run("SELECT * FROM tpch.tiny.lineitem ORDER BY comment").rows) == 60175
    assert server.run("SELECT " + "abs(" * 600 + "1" + ")" * 600).rows == [[1]]
    deadline = time.monotonic() + 30
    while (resident := int(re.search(r"VmRSS:\s*(\d+)", (process / "status").read_text())[1])) > 30 << 10:
        assert time.monotonic() < deadline, resident
        time.sleep(0.05)


def test_many_clients_at_once(server):
    def count(key):
        return server.run(f"SELECT count(*) FROM tpch.tiny.customer WHERE custkey <= {key}").rows

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(count, range(200))) == [[[key]] for key in range(200)]


def test_queries_are_listed_with_their_times(server):
    page = server.run("SELECT 'listed' AS x", TRINO | {"X-Trino-Source": "a test"}).pages[-1]
    info = server.get(page["infoUri"])
    assert (info["state"], info["query"], info["fieldNames"]) == ("FINISHED", "SELECT 'listed' AS x", ["x"])
    for name in ("queuedTime", "analysisTime", "planningTime", "executionTime", "elapsedTime"):
        assert re.fullmatch(r"\d+\.\d\d(ns|us|ms|s)", info["queryStats"][name])
    assert page["id"] in [query["queryId"] for query in server.get("/v1/query?state=FINISHED")]
    assert page["id"] not in [query["queryId"] for query in server.get("/v1/query?state=FAILED")]
    sql = f"""SELECT state, user, source, created <= "end", error_code FROM system.runtime.queries WHERE query_id = '{page["id"]}'"""
    assert server.run(sql).rows == [["FINISHED", "test", "a test", True, None]]
    assert server.run("SELECT http_uri, coordinator FROM system.runtime.nodes").rows == [[server.url, True]]


def test_history_is_bounded(server):
    first = server.run("SELECT 1").pages[-1]
    for _ in range(8):
        last = server.run("SELECT 1" + " " * (1 << 20)).pages[-1]
    server.await_query(last["id"], holds_no_memory)
    assert server.request("GET", first["infoUri"]).status == 410


def test_other_routes(server):
    info = server.get("/v1/info")
    assert info["coordinator"] and not info["starting"] and info["nodeVersion"]["version"]
    assert (server.get("/v1/info/state"), server.get("/v1/node")) == ("ACTIVE", [])
    requests = [("HEAD", "/v1/statement"), ("GET", "/v1/statement"), ("GET", "/v1/nope"), ("GET", "/v1/query/x"), ("DELETE", "/v1/query/x")]
    assert [server.request(*request).status for request in requests] == [200, 405, 404, 410, 204]


def test_files_outside_the_data_directory_are_refused(server, start_server, lake):
    secret = lake.parent / "secret.parquet"
    (lake / "link.parquet").symlink_to(secret)
    confined = start_server("--data", lake)
    assert confined.run("SELECT count(*) FROM 'small.parquet'").rows == [[3]]
    for source in (f"'{secret}'", "'../secret.parquet'", "'link.parquet'", "lake.default.link"):
        assert confined.run(f"SELECT * FROM {source}").error["errorName"] in ("PERMISSION_DENIED", "TABLE_NOT_FOUND")
    assert server.run(f"SELECT * FROM '{secret}'").error["errorName"] == "PERMISSION_DENIED"


def test_only_a_free_loopback_port_is_bound(command, server):
    assert "with no authentication" in command.error("server", "--bind", "0.0.0.0", "--port", "0")
    assert "Address already in use" in command.error("server", "--port", str(server.port))


@pytest.mark.parametrize("numbers", [[signal.SIGTERM, signal.SIGTERM], [signal.SIGINT]])
def test_a_signal_stops_a_busy_server_cleanly(start_server, numbers):
    server = start_server()
    uri = server.get(server.post(SLOW).json["nextUri"])["nextUri"]
    server.post(ENDLESS)
    with socket.create_connection(("127.0.0.1", server.port)) as waiting:
        waiting.sendall(f"GET {uri} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        server.get("/v1/info")
        for number in numbers[:-1]:
            server.process.send_signal(number)
            while server.get("/v1/info/state") != "SHUTTING_DOWN":
                time.sleep(0.01)
        server.process.send_signal(numbers[-1])
        assert server.process.wait(60) == 0


def test_sigterm_lets_clients_read_their_queries_to_the_end(start_server):
    server = start_server()
    first = server.post("SELECT comment FROM tpch.tiny.lineitem").json
    server.process.terminate()
    while server.get("/v1/info/state") != "SHUTTING_DOWN":
        time.sleep(0.01)
    assert server.post("SELECT 1").status == server.request("HEAD", "/v1/statement").status == 503
    assert len(server.follow(first).rows) == 60175
    assert server.process.wait(60) == 0


def test_a_query_can_be_killed_with_a_message(server):
    page = server.post(SLOW).json
    assert server.request("PUT", f"/v1/query/{page['id']}/killed", b"too slow").status == 202
    error = server.follow(page).error
    assert (error["errorName"], error["message"]) == ("ADMINISTRATIVELY_KILLED", "Query killed. Message: too slow")
    assert server.request("PUT", f"/v1/query/{page['id']}/killed", b"again").status == 410


def test_clients_that_go_while_they_wait_do_no_harm(server):
    page = server.post(SLOW).json
    request = f"GET {page['nextUri']} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
    waiting = [socket.create_connection(("127.0.0.1", server.port)) for _ in range(700)]
    for connection in waiting:
        connection.sendall(request)
    server.get("/v1/info")
    for connection in waiting[1:]:
        connection.close()
    assert server.request("DELETE", f"/v1/query/{page['id']}").status == 204
    with waiting[0] as last:
        assert last.recv(12) == b"HTTP/1.1 200"
    assert server.run("SELECT 1").rows == [[1]]
