"""The command as a client of a server, and with the options and formats of Trino's command line."""

import json
import os
import signal
import socket
import subprocess
from urllib.parse import unquote_plus

import pytest
from conftest import ENVIRONMENT, TIMEOUT
from logins import BOTH, HTTPS, Nodes, certificate, token
from stand_in import StandIn

ENDLESS = "SELECT orderkey FROM tpch.sf1000.lineitem"
TYPES = """SELECT true a, TINYINT '1' b, 1.50 c, 1e7 d, REAL '1.1' e, nan() f, CAST('a' AS char(3)) g, X'00ff' h, DATE '2024-01-02' i,
    TIME '01:02:03.4+05:30' j, TIMESTAMP '2024-01-02 03:04:05.123456789 Europe/Paris' k, INTERVAL '1' DAY l, JSON '{"a":[1]}' m,
    IPADDRESS '::1' n, NULL o, ARRAY[1, NULL] p, MAP(ARRAY[X'01'], ARRAY[ARRAY[X'02']]) q, MAP(ARRAY[ARRAY[1, 2]], ARRAY[1.5e0]) r,
    CAST(ROW(1, 'a') AS row(x int, "Y z" varchar)) s, ROW(INTERVAL '1' DAY, TIMESTAMP '2020-01-01 00:00:00 UTC') t, approx_set(1) u"""
AWKWARD = """SELECT * FROM (VALUES (U&'say "hi",\\000A\\0009(日)', 1.50, X'6869'), (NULL, -10, NULL)) AS t(the_text, n, bytes)"""


@pytest.fixture(params=["embedded", "client"])
def place(request, server):
    return () if request.param == "embedded" else ("--server", server.url)


@pytest.fixture
def stand_in():
    started = StandIn()
    yield started
    started.close()


def answer(stand_in, *replies):
    """Each is a status or a page. All pages but the last lead on."""
    left = list(replies)

    def intercept(_):
        reply = left.pop(0)
        if isinstance(reply, tuple):
            return reply
        return 200, json.dumps({"id": "q"} | ({"nextUri": f"{stand_in.url}/next"} if left else {}) | reply).encode(), {}

    stand_in.intercept = intercept


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("CSV", '"say ""hi"",\n\t(日)","1.50","68 69"\n"","-10.00",""\n'),
        ("CSV_HEADER", '"the_text","n","bytes"\n"say ""hi"",\n\t(日)","1.50","68 69"\n"","-10.00",""\n'),
        ("CSV_UNQUOTED", 'say ""hi"",\n\t(日),1.50,68 69\n,-10.00,\n'),
        ("CSV_HEADER_UNQUOTED", 'the_text,n,bytes\nsay ""hi"",\n\t(日),1.50,68 69\n,-10.00,\n'),
        ("TSV", 'say "hi",\\n\\t(日)\t1.50\t68 69\n\t-10.00\t\n'),
        ("TSV_HEADER", 'the_text\tn\tbytes\nsay "hi",\\n\\t(日)\t1.50\t68 69\n\t-10.00\t\n'),
        ("JSON", '{"the_text":"say \\"hi\\",\\n\\t(日)","n":"1.50","bytes":"68 69"}\n{"the_text":null,"n":"-10.00","bytes":null}\n'),
        (
            "ALIGNED",
            " the_text  |   n    | bytes \n"
            "-----------+--------+-------\n"
            ' say "hi",+|   1.50 | 68 69 \n'
            " \t(日)      |        |       \n"
            " NULL      | -10.00 | NULL  \n"
            "(2 rows)\n",
        ),
        (
            "VERTICAL",
            '-[ RECORD 1 ]-------\nthe_text | say "hi",\n         | \t(日)\nn        | 1.50\nbytes    | 68 69\n'
            "-[ RECORD 2 ]-------\nthe_text | NULL\nn        | -10.00\nbytes    | NULL\n",
        ),
        (
            "MARKDOWN",
            "| the\\_text           |      n | bytes |\n"
            "| ------------------- | ------:| ----- |\n"
            '| say "hi",<br>\t\\(日\\) |   1.50 | 68 69 |\n'
            "| NULL                | -10.00 | NULL  |\n",
        ),
        ("NULL", ""),
    ],
)
def test_trinos_formats(command, name, expected):
    assert command.output("--output-format", name, "--execute", AWKWARD) == expected


def test_trinos_formats_without_rows_and_with_long_bytes(command, place):
    none = "SELECT 1 AS a WHERE false"
    shown = [command.output(*place, f"--output-format={name}", "--execute", none) for name in ("csv", "csv_header", "auto", "vertical")]
    assert shown == ["", '"a"\n', " a \n---\n(0 rows)\n", "(no rows)\n"]
    line, zeros = "00 " * 15 + "00", "X'" + "00" * 17 + "'"
    assert command.output(*place, "--execute", f"SELECT {zeros}, ARRAY[{zeros}]") == f'"{line} 00","[{line}\n00]"\n'


@pytest.mark.parametrize("option", ["--format=table", "--format=csv", "--format=json", "--output-format=JSON", "--output-format=VERTICAL"])
def test_a_server_gives_what_this_process_does(command, server, option):
    script = f"{TYPES}; SELECT * FROM tpch.tiny.part ORDER BY 1; SELECT 1 WHERE false"
    assert command.output("--server", server.url, option, script) == command.output(option, script)


def test_a_command_line_of_trinos_prints_its_csv(command, server, tmp_path):
    (tmp_path / "one.sql").write_text("SELECT 1 AS a;")
    assert command.output("--execute", "SELECT 1 AS a") == '"1"\n'
    assert command.output("--server", server.url, "-f", tmp_path / "one.sql") == '"1"\n'
    assert command.output(f"localhost:{server.port}", input="SELECT 1 AS a") == '"1"\n'
    assert command.output("--server", server.url, "SELECT 1 AS a") == "a\n1\n"


def test_a_link_named_trino_has_its_defaults(command, server, tmp_path):
    (tmp_path / "trino").symlink_to(command.binary)
    (tmp_path / ".trino_config").write_text(f"server={server.url}/tpch\ncatalog=memory\nschema=tiny\nuser=ann\noutput-format=TSV\n")
    sql, home = "SELECT current_catalog, current_schema, current_user", {"HOME": str(tmp_path), "TRINO_CONFIG": ""}
    done = subprocess.run([tmp_path / "trino", "--user=bob", "--execute", sql], capture_output=True, env=ENVIRONMENT | home)
    assert (done.stdout, done.stderr) == (b"tpch\ttiny\tbob\n", b"")
    assert command.output("--user=bob", "--execute", sql, env=home) == '"","","bob"\n'


def test_the_session_is_kept(command, place):
    script = """USE tpch.tiny; SET TIME ZONE 'Asia/Tokyo'; SET PATH tpch.sf1; PREPARE "a b" FROM SELECT name, 'é,+%' FROM nation WHERE nationkey = ?;
        START TRANSACTION; EXECUTE "a b" USING 3; COMMIT; SET SESSION AUTHORIZATION bob; SELECT current_user, current_timezone(), current_path;
        RESET SESSION AUTHORIZATION; SET TIME ZONE LOCAL; SELECT current_user, current_timezone(); DEALLOCATE PREPARE "a b"; EXECUTE "a b" """
    done = command.run(*place, "--user", "ann", "--timezone", "Europe/Paris", "--execute", script)
    assert done.stdout == '"CANADA","é,+%"\n"bob","Asia/Tokyo","tpch.sf1"\n"ann","Europe/Paris"\n'
    assert done.stderr.startswith("USE\nSET TIME ZONE\n") and "\nDEALLOCATE\nNOT_FOUND: " in done.stderr


def test_errors_can_be_passed_over(command, place):
    script = "CREATE TABLE memory.default.kept AS SELECT 1 AS a;\nSELECT nope;\nSELECT * FROM memory.default.kept"
    done = command.run(*place, "--ignore-errors", "--execute", script)
    assert (done.returncode, done.stdout) == (1, '"1"\n')
    assert done.stderr == "CREATE TABLE: 1 row\nCOLUMN_NOT_FOUND: line 2:8: Column 'nope' cannot be resolved\nSELECT nope;\n       ^\n"


def test_progress_leaves_the_output_alone(command, place):
    done = command.run(*place, "--progress", "--debug", "--execute", "SELECT max(orderkey) FROM tpch.tiny.orders")
    assert done.stdout == '"60000"\n' and ", read 15.0K rows" in done.stderr and ", CPU " in done.stderr and "\x1b" not in done.stderr


def test_options_and_the_url_reach_the_server(command, stand_in):
    answer(stand_in, {})
    url = f"trino://127.0.0.1:{stand_in.server_port}/c/s?user=ann&sessionProperties=a:1;b:2&clientTags=x,%20y"
    options = ["--session", "c=3 h,", "--session-user", "bob", "--source", "etl", "--client-info", "i", "--trace-token", "t"]
    command.output(url, *options, "--extra-credential", "k=v", "--resource-estimate", "CPU_TIME=1m", "--execute", "CALL x()")
    headers = stand_in.requests[0].headers
    sent = {name[8:]: [unquote_plus(value) for value in headers.get_all(name)] for name in headers if name.startswith("X-Trino-")}
    assert sent == {
        "User": ["bob"],
        "Source": ["etl"],
        "Catalog": ["c"],
        "Schema": ["s"],
        "Time-Zone": ["UTC"],
        "Client-Capabilities": ["PATH,PARAMETRIC_DATETIME,SESSION_AUTHORIZATION"],
        "Transaction-Id": ["NONE"],
        "Client-Tags": ["x,y"],
        "Session": ["c=3 h,", "a=1", "b=2"],
        "Client-Info": ["i"],
        "Trace-Token": ["t"],
        "Extra-Credential": ["k=v"],
        "Resource-Estimate": ["CPU_TIME=1m"],
    }


def test_a_busy_server_is_asked_again(command, stand_in):
    busy = (503, b"", {})
    answer(stand_in, *[busy] * 5, {}, busy, {"columns": [{"name": "a", "type": "bigint"}], "data": [[7]]})
    assert command.rows(stand_in.url, "SELECT 7") == [[7]]


def test_presto_and_types_that_only_the_server_knows(command, stand_in):
    columns = [{"name": name, "type": type} for name, type in [("a", "array(integer)"), ("t", "BingTile"), ("z", "time with time zone")]]
    rows = {"columns": columns, "data": [["[ 1, 2 ]", {"x": 1}, "01:02:03.000 Mars/Olympus"]], "warnings": [{"message": "\x1b[2J"}]}
    done = {"id": "q", "updateType": "SET ROLE", "columns": [{"name": "result", "type": "boolean"}], "data": [[True]]}
    answer(stand_in, (400, b"User must be set", {}), (200, json.dumps(done).encode(), {"x-presto-set-role": "hive=ROLE%7Ba%7D"}), rows)
    done = command.run(stand_in.url, "--execute", "SET ROLE a; SELECT 1")
    assert (done.stdout, done.stderr) == ('"[1, 2]","{""x"": 1}","01:02:03.000 Mars/Olympus"\n', "SET ROLE\nWARNING: \\x1b[2J\n")
    assert stand_in.requests[-1].headers["X-Presto-Role"] == "hive=ROLE%7Ba%7D"


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((404, b"<html>", {}), "answered 404\n"),
        ((200, b"<html>", {}), "does not speak the statement protocol\n"),
        ({"columns": [{"name": "a", "type": "bigint"}], "data": [[1, 2]]}, "A row has other columns than were asked for\n"),
        ({"error": {"errorName": "\x1bX", "message": "m", "errorLocation": {"lineNumber": 9, "columnNumber": 99}}}, "\\x1bX: line 9:99: m\n"),
    ],
)
def test_odd_replies_are_errors(command, stand_in, reply, message):
    answer(stand_in, reply)
    assert message in command.error(stand_in.url, "SELECT 1")


def test_a_server_that_is_not_there(command):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "connect to server" in command.error(f"127.0.0.1:{closed.getsockname()[1]}", "SELECT 1")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGPIPE])
def test_the_servers_query_ends_with_the_command(command, server, number):
    sql = f"{ENDLESS} WHERE {number} > 0"
    with command.start(server.url, sql, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        assert process.stdout.readline() == b"orderkey\n"
        if number == signal.SIGPIPE:
            process.stdout.close()
        else:
            process.send_signal(number)
        assert (process.wait(TIMEOUT), process.stderr.read()) == (-number, b"")
    assert server.run(f"SELECT error_code FROM system.runtime.queries WHERE query = '{sql}'").rows == [["USER_CANCELED"]]


def test_logging_in(command, tmp_path):
    (tmp_path / "trusted.pem").write_text(certificate())
    (tmp_path / "other.pem").write_text(certificate("other"))
    sql, word = "SELECT current_user", {"TRINO_PASSWORD": "builder"}
    with Nodes(tmp_path) as nodes:
        url = nodes.start(HTTPS | BOTH).url
        bob = (url, "--user", "bob", "--password", sql)
        assert command.rows(*bob, "--truststore-path", tmp_path / "trusted.pem", env=word) == [["bob"]]
        assert command.rows(f"{url}?SSLVerification=NONE&user=eve", "--access-token", token({"sub": "eve"}), sql) == [["eve"]]
        assert "answered 401" in command.error(*bob, "--insecure", env={"TRINO_PASSWORD": "plumber"})
        assert "certificate" in command.error(*bob, env=word)
        assert "certificate" in command.error(*bob, "--truststore-path", tmp_path / "other.pem", env=word)
        assert os.devnull in command.error(*bob, "--truststore-path", os.devnull, env=word)


def test_no_secret_leaves_the_machine_in_clear(command, stand_in):
    url, proxy = stand_in.url, ("--http-proxy", f"127.0.0.1:{stand_in.server_port}")
    for option in ["--password", "--access-token=t", "--extra-credential=k=v"]:
        assert "in clear" in command.error(url, *proxy, option, "SELECT 1", status=2)
        assert "in clear" in command.error(f"http://0.0.0.0:{stand_in.server_port}", option, "SELECT 1", status=2)  # no loopback by name
    create = 'CREATE CATALOG c USING mysql WITH ("connection-password" = \'{}\')'
    assert "in clear" in command.error(url, *proxy, create.format("word"))
    assert not stand_in.requests
    answer(stand_in, {})
    command.output(url, *proxy, create.format("${ENV:WORD}"))
    assert len(stand_in.requests) == 1


def test_a_password_goes_only_to_its_server(command, stand_in):
    other = StandIn()
    try:
        answer(other, {})
        answer(stand_in, {"nextUri": f"{other.url}/next"})
        command.output(stand_in.url, "--password", "CALL x()", env={"TRINO_PASSWORD": "word", "http_proxy": other.url})
        assert ["Authorization" in request.headers for request in stand_in.requests + other.requests] == [True, False]
    finally:
        other.close()
