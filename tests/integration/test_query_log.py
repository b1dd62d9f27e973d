"""The JSON log of queries that have ended."""

import json
import os
import resource
import signal

from cluster_nodes import await_true
from conftest import TIMEOUT, Server
from test_metrics import figures

LONG = "SELECT 1 -- " + "é" * 150_000


def records(path, count):
    await_true(lambda: path.exists() and path.read_bytes().count(b"\n") >= count)
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_each_query_has_a_line_that_sql_reads(command, start_server, tmp_path):
    path = tmp_path / "queries.json"
    server = start_server("--query-log", path)
    headers = Server.HEADERS | {"X-Trino-Source": "nightly", "X-Trino-Client-Tags": "a,b"}
    copied = server.run("CREATE TABLE memory.default.t AS\nSELECT * FROM tpch.tiny.nation", headers)
    for sql in ('SELECT "no\n\x1b" FROM memory.default.t', LONG):
        server.run(sql)
    server.stop()
    first, failed, long = sorted(records(path, 3), key=lambda record: record["query_id"])
    wanted = {"query_id": copied.pages[0]["id"], "state": "FINISHED", "user": "test", "source": "nightly", "client_tags": ["a", "b"]}
    wanted |= {"inputs": ["tpch.tiny.nation"], "output": "memory.default.t", "update_count": 25, "input_rows": 25, "error_name": None}
    assert first.items() >= wanted.items() and first["elapsed_seconds"] > 0 and first["created"] <= first["ended"]
    assert (failed["state"], failed["error_name"], failed["query"]) == ("FAILED", "COLUMN_NOT_FOUND", 'SELECT "no\n\x1b" FROM memory.default.t')
    assert (long["query"], long["query_is_cut"]) == (LONG[:100_000], True)
    assert command.rows(f"SELECT state, count(*) FROM '{path}' GROUP BY 1 ORDER BY 1") == [["FAILED", 1], ["FINISHED", 2]]
    assert not path.stat().st_mode & 0o007


def test_it_has_no_secret(start_server, tmp_path):
    path = tmp_path / "queries.json"
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc/config.properties").write_text(f"stretto.query-log={path}")
    server = start_server("--etc", tmp_path / "etc")
    statements = [
        "SELECT CAST('https://me:hush@127.0.0.1:1/a?sig=hush' AS integer)",
        "SELECT * FROM 'https://me:hush@127.0.0.1:1/a.csv?sig=hush'",
        """CREATE CATALOG a USING postgresql WITH ("connection-url" = 'jdbc:postgresql://127.0.0.1:1/a', "connection-password" = 'hush')""",
        """CREATE CATALOG b USING postgresql WITH ("connection-password" 'hush')""",
        """CREATE CATALOG b USING postgresql WITH ("connection-password" = hush)""",
    ]
    for sql in statements:
        result = server.run(sql, Server.HEADERS | {"X-Trino-Extra-Credential": "key=hush"})
        assert b"hush" not in server.request("GET", f"/v1/query/{result.pages[0]['id']}").body
    assert len(records(path, len(statements))) == len(statements) and "hush" not in path.read_text()


def test_it_follows_rotation(start_server, tmp_path):
    path = tmp_path / "queries.json"
    server = start_server("--query-log", path)
    rotations = [lambda: path.rename(tmp_path / "queries.json.1"), lambda: os.truncate(path, 0), path.unlink, path.stat]
    for number, rotate in enumerate(rotations):
        server.run(f"SELECT {number}")
        assert [record["query"] for record in records(path, 1)] == [f"SELECT {number}"]
        rotate()


def test_a_reader_that_stalls_delays_nothing(start_server):
    server = start_server("--query-log", "-")
    await_true(lambda: server.run(LONG).rows == [[1]] and figures(server)["stretto_query_log_dropped_total"])
    server.process.send_signal(signal.SIGTERM)
    assert server.process.wait(TIMEOUT) == 0
    with server.process.stdout, server.process.stderr:
        assert server.process.stdout.buffer.read().startswith(b'{"query_id"')
        assert server.process.stderr.read().count("Cannot write the query log") == 1


def test_a_full_disk_leaves_whole_lines(start_server, tmp_path):
    path = tmp_path / "queries.json"
    server = start_server("--query-log", path)
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (5000, limits[1]))
    assert server.run(LONG).rows == [[1]]
    assert "Cannot write the query log" in server.process.stderr.readline()
    await_true(lambda: figures(server)["stretto_query_log_dropped_total"] == 1)
    server.run("SELECT 2")
    assert [record["query"] for record in records(path, 1)] == ["SELECT 2"]


def test_a_log_that_cannot_be_opened_stops_start_up(command, tmp_path):
    assert "Cannot write the query log" in command.error("server", "--port", "0", "--query-log", str(tmp_path / "no/folder"))
