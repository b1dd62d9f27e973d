"""The command as a user runs it: its inputs, options, formats, errors and signals."""

import csv
import io
import os
import pty
import signal

import pytest

ENDLESS = "SELECT orderkey FROM tpch.sf1000.lineitem"
AWKWARD = """SELECT 'a,b' AS "x,y", 'say "hi"' AS q, U&'one\\000Atwo\\0009\\005C' AS lines, '' AS empty, NULL AS nothing, 1.50 AS n"""


def on_terminal(command, *arguments):
    """What a terminal receives from standard output and standard error."""
    near, far = pty.openpty()
    with command.start(*arguments, stdin=far, stdout=far, stderr=far) as process:
        os.close(far)
        shown = b""
        try:
            while part := os.read(near, 4096):
                shown += part
        except OSError:  # the far end has closed
            pass
    os.close(near)
    return process.returncode, shown.decode().replace("\r\n", "\n")


def test_sql_comes_from_an_argument_a_file_or_standard_input(command, tmp_path):
    script = "-- two results\nSELECT 1 AS a;\n\nSELECT ';' AS b; /* ; */\n"
    (tmp_path / "plain.sql").write_text(script)
    (tmp_path / "windows.sql").write_bytes(b"\xef\xbb\xbf" + script.replace("\n", "\r\n").encode())
    expected = "a\n1\nb\n;\n"
    assert command.output(script) == expected
    assert command.output("-f", tmp_path / "plain.sql") == expected
    assert command.output("--file", tmp_path / "windows.sql") == expected
    assert command.output(input=script) == expected
    assert command.output("-f", "-", input=script) == expected
    assert command.output(input="-- nothing\n") == ""


def test_unreadable_scripts_are_named(command, tmp_path):
    (tmp_path / "wide.sql").write_text("SELECT 1", encoding="utf-16")
    assert "missing.sql: No such file" in command.error("-f", tmp_path / "missing.sql")
    assert "Is a directory" in command.error("-f", tmp_path)
    assert "UTF-16" in command.error("-f", tmp_path / "wide.sql")


def test_csv_reads_back_and_tells_null_from_empty(command):
    text = command.output(AWKWARD)
    assert list(csv.reader(io.StringIO(text))) == [
        ["x,y", "q", "lines", "empty", "nothing", "n"],
        ["a,b", 'say "hi"', "one\ntwo\t\\", "", "", "1.50"],
    ]
    assert text.endswith(',"",,1.50\n')


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("tsv", 'x,y\tq\tlines\tempty\tnothing\tn\na,b\tsay "hi"\tone\\ntwo\\t\\\\\t\t\\N\t1.50\n'),
        ("json", '{"x,y":"a,b","q":"say \\"hi\\"","lines":"one\\ntwo\\t\\\\","empty":"","nothing":null,"n":"1.50"}\n'),
        (
            "table",
            " x,y | q        | lines  | empty | nothing |    n\n"
            "-----+----------+--------+-------+---------+------\n"
            ' a,b | say "hi" | one   +|       | NULL    | 1.50\n'
            "     |          | two\\t\\ |       |         |     \n"
            "(1 row)\n",
        ),
    ],
)
def test_formats(command, name, expected):
    assert command.output("--format", name, AWKWARD) == expected


def test_markdown_keeps_text_as_text(command):
    sql = "SELECT U&'a|b\\000A<i>*[x]*' AS t, 1 AS n"
    assert command.output("--format=markdown", sql) == "| t | n |\n| --- | ---: |\n| a\\|b<br>&lt;i&gt;\\*\\[x\\]\\* | 1 |\n"


def test_json_keeps_columns_of_one_name(command):
    assert command.output("--format=json", "SELECT 1 AS a, 2 AS a, 3") == '{"a":1,"a_1":2,"_col2":3}\n'


def test_a_table_aligns_wide_characters(command):
    assert command.output("--format=table", "SELECT * FROM (VALUES ('日本', 1), ('abc', 22)) AS t(s, n)") == (
        " s    |  n\n------+----\n 日本 |  1\n abc  | 22\n(2 rows)\n"
    )


@pytest.mark.parametrize(("name", "other_lines"), [("csv", 1), ("tsv", 1), ("json", 0), ("markdown", 2), ("table", 3)])
@pytest.mark.parametrize("count", [0, 15000])
def test_every_row_is_printed(command, name, other_lines, count):
    text = command.output("--format", name, f"SELECT * FROM tpch.tiny.orders WHERE {count} > 0")
    assert text.count("\n") == count + other_lines


@pytest.mark.parametrize("options", [(), ("--format=csv",), ("--format=json",)])
def test_data_cannot_control_a_terminal(command, options):
    status, shown = on_terminal(command, *options, """SELECT U&'\\001B[2J\\009B\\202E\\000D' AS "\x1b]0;x\x07" """)
    assert status == 0 and "[2J" in shown
    assert not set(shown) & set("\x1b\x07\x9b\u202e\r")
    assert ("(1 row)" in shown) == (not options)


def test_an_error_cannot_control_a_terminal(command):
    message = command.error('SELECT "\x1b[2J"')
    assert "\x1b" not in message and message.count("\\x1b[2") == 2


def test_an_error_points_at_its_place_in_the_script(command):
    done = command.run(input="SELECT 1 AS a;\nSELECT 2 AS b; SELECT '日本',\tnope;\nSELECT 3;")
    assert (done.returncode, done.stdout) == (1, "a\n1\nb\n2\n")
    assert done.stderr == (
        "COLUMN_NOT_FOUND: line 2:29: Column 'nope' cannot be resolved\nSELECT 2 AS b; SELECT '日本', nope;\n" + " " * 30 + "^\n"
    )


def test_an_error_quotes_no_password(command):
    _, line, caret = command.error("CREATE CATALOG c USING mysql WITH (\n\"connection-password\" = 'hunter2' nope)").splitlines()
    assert line == '"connection-password" = *** nope)' and caret.index("^") == line.index("nope")


def test_a_long_line_is_cut_around_the_caret(command):
    _, line, caret = command.error("SELECT " + "1, " * 500 + "nope" + ", 1" * 500).splitlines()
    assert len(line) < 140 and line[caret.index("^") :].startswith("nope")


def test_an_error_without_a_place_names_its_statement(command):
    assert command.error("SELECT 1;\nSELECT 1 / 0") == "DIVISION_BY_ZERO: in the statement at line 2: Division by zero\n"


def test_deep_nesting_is_an_error(command):
    assert "statement is too large" in command.error(input="SELECT " + "(" * 100000 + "1" + ")" * 100000)


def test_session_state_carries_between_statements(command):
    script = """USE tpch.tiny; SELECT count(*) FROM nation;
        SET SESSION spill_enabled = false; SHOW SESSION LIKE 'spill_enabled';
        RESET SESSION spill_enabled; SHOW SESSION LIKE 'spill_enabled';
        CREATE TABLE memory.default.t AS SELECT * FROM region; SELECT count(*) FROM memory.default.t"""
    assert [row[:2] for row in command.rows(script)] == [[25], ["spill_enabled", "false"], ["spill_enabled", "true"], [5]]


def test_updates_are_reported_in_the_table_format(command):
    script = "USE memory.default; CREATE TABLE t AS SELECT 1 AS a; INSERT INTO t VALUES 2, 3"
    assert command.output("--format=table", script) == "USE\nCREATE TABLE: 1 row\nINSERT: 2 rows\n"


def test_options_set_the_session(command):
    sql = "SELECT current_catalog, current_schema, current_user, current_timezone()"
    options = ("--catalog", "TPCH", "--schema=tiny", "--user", "ann", "--threads", "1")
    assert command.rows(*options, sql, env={"TZ": "Asia/Tokyo"}) == [["tpch", "tiny", "ann", "Asia/Tokyo"]]
    assert command.error("--session", "query_max_run_time=50ms", f"SELECT sum(orderkey) FROM ({ENDLESS})").startswith("EXCEEDED_TIME_LIMIT")


def test_data_mounts_the_lake(command, lake):
    assert command.rows("--data", lake, "SELECT sum(n) FROM small; SHOW CATALOGS") == [[6], ["lake"], ["memory"], ["system"], ["tpch"]]
    assert command.rows("SELECT sum(n) FROM 'lake/*.parquet'", cwd=lake.parent) == [[6]]
    assert command.error("SELECT * FROM lake.default.small").startswith("CATALOG_NOT_FOUND")
    assert command.error("--data", lake, "DROP TABLE small").startswith("NOT_SUPPORTED")


def test_a_damaged_file_hides_no_other_table(command, lake):
    (lake / "broken.parquet").write_bytes(b"PAR1 nothing PAR1")
    sql = "SHOW TABLES; SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'default' ORDER BY 2"
    assert command.rows("--data", lake, sql) == [["broken"], ["small"], ["small", "n"], ["small", "s"]]
    assert "broken.parquet" in command.error("--data", lake, "DESCRIBE broken")


def test_explain_changes_nothing_unless_it_analyzes(command):
    script = """CREATE TABLE memory.default.t (a bigint);
        EXPLAIN INSERT INTO memory.default.t SELECT nationkey FROM tpch.tiny.nation; SELECT count(*) FROM memory.default.t;
        EXPLAIN ANALYZE INSERT INTO memory.default.t SELECT nationkey FROM tpch.tiny.nation; SELECT count(*) FROM memory.default.t"""
    [plan], before, [analyzed], after = command.rows(script)
    assert (before, after) == ([0], [25])
    assert "tpch.tiny.nation" in plan and "memory.default.t" in plan and len(analyzed) > len(plan)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--nope"], 2, "Unknown option --nope"),
        (["--memory", "lots", "SELECT 1"], 2, "--memory takes a size"),
        (["--threads", "0", "SELECT 1"], 2, "--threads takes a number"),
        (["--format", "xml", "SELECT 1"], 2, "--format takes table"),
        (["SELECT 1", "--data"], 2, "--data needs a value"),
        (["SELECT", "1"], 2, "quote the SQL"),
        (["-f", "a.sql", "SELECT 1"], 2, "not both"),
        (["--schema", "tiny", "SELECT 1"], 2, "--schema needs --catalog"),
        (["--port", "1", "SELECT 1"], 2, "only for stretto server"),
        (["server", "--format", "csv"], 2, "not for stretto server"),
        (["worker", "--coordinator", "x"], 2, "takes a URL"),
        (["worker"], 2, "needs --coordinator"),
        (["worker", "--data", "x"], 2, "not for stretto worker"),
        (["--coordinator", "x"], 2, "only for stretto server"),
        (["server", "--no-local-worker=no"], 2, "takes no value"),
        (["--catalgo", "x"], 2, "Did you mean '--catalog'?"),
        (["--output-format", "table", "SELECT 1"], 2, "--output-format takes ALIGNED"),
        (["--timezone", "Mars", "SELECT 1"], 2, "--timezone takes a zone"),
        (["--execute", "SELECT 1", "SELECT 2"], 2, "Unexpected argument"),
        (["--krb5-principal", "x"], 2, "--krb5-principal is not supported"),
        (["--password", "SELECT 1"], 2, "--password needs --server"),
        (["--server", "localhost:1", "--data", "x"], 2, "not for --server"),
        (["--server", "ftp://localhost:1"], 2, "--server takes HOST:PORT"),
        (["--server", "localhost:1", "http://localhost:1"], 2, "given twice"),
        (["http://localhost:1/a", "--catalog", "b"], 2, "--catalog is given twice"),
        (["http://localhost:1/a/b/c"], 2, "at most /CATALOG/SCHEMA"),
        (["http://localhost:1?nope=1"], 2, "nope of the server's URL"),
        (["http://ann:word@localhost:1"], 2, "cannot hold a user or password"),
        (["--memory", "1MB", "SELECT 1"], 1, "at least 32MB"),
        (["--session", "nope=1", "SELECT 1"], 1, "Session property 'nope' does not exist"),
        (["--data", "/dev/null/data", "SELECT 1"], 1, "/dev/null/data"),
        (["--spill-dir", "/dev/null", "SELECT 1"], 1, "Cannot spill to '/dev/null'"),
    ],
)
def test_bad_options(command, arguments, status, message):
    assert message in command.error(*arguments, status=status)


def test_help_and_version(command):
    assert command.output("--help").startswith("Usage: stretto")
    assert command.output("--version").startswith("stretto 0.")


def test_rows_stream_and_a_closed_pipe_ends_quietly(command):
    with command.start(ENDLESS) as process:
        assert process.stdout.readline() == b"orderkey\n"
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (-signal.SIGPIPE, b"")


def test_ctrl_c_ends_the_command(command):
    with command.start(ENDLESS, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT


@pytest.mark.parametrize("sql", ["SELECT 1", ENDLESS])
def test_a_failed_write_is_an_error(command, sql):
    with open("/dev/full", "wb") as full:
        assert command.error(sql, stdout=full) == "stretto: Cannot write the output: No space left on device\n"
