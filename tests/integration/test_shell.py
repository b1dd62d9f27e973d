"""The interactive shell, on a pseudo-terminal: in its own process, and as a client."""

import os
import re
import signal
import stat
import termios

import pytest
from conftest import SMALL_PARQUET
from logins import HTTPS, PASSWORD, Nodes
from terminal import CTRL_C, CTRL_D, CTRL_R, DOWN, END, HOME, LEFT, PAGE_DOWN, PAGE_UP, UP, Terminal, pasted, plain

SLOW = "SELECT max(comment) FROM tpch.sf1000.lineitem;"


@pytest.fixture
def open_terminal(tmp_path):
    terminals = []

    def start(*arguments, **options):
        terminals.append(Terminal(tmp_path, *arguments, **options))
        return terminals[-1]

    yield start
    for terminal in terminals:
        terminal.close()


@pytest.fixture
def open_shell(open_terminal):
    """Starts shells, which must end cleanly after the test."""
    shells = []

    def start(*arguments, **options):
        shells.append(open_terminal(*arguments, **options))
        shells[-1].await_prompt()
        return shells[-1]

    yield start
    for shell in shells:
        if shell.process.returncode is None:
            shell.type(CTRL_D)
            assert shell.finish() == (0, "^D\n")


@pytest.fixture(params=["embedded", "client"])
def place(request, server):
    return ("--threads", 1) if request.param == "embedded" else (server.url,)


def test_a_statement_runs_once_it_is_ended(open_shell, place):
    shell = open_shell(*place)
    assert shell.run("SELECT ';\r' AS a, -- ;\r'日本' AS b\r;") == " a | b\n---+------\n ;+| 日本\n   | \n(1 row)\n"
    assert shell.run("SELECT 1 AS a, NULL AS bc\\G SELECT 2 AS d;") == "-[ RECORD 1 ]\na  | 1\nbc | NULL\n d\n---\n 2\n(1 row)\n"
    assert shell.run("SELECT\r  nope; SELECT 3;") == "COLUMN_NOT_FOUND: line 2:3: Column 'nope' cannot be resolved\n  nope; SELECT 3;\n  ^\n"


def test_the_prompt_shows_the_schema_and_a_transaction(open_shell, place):
    shell = open_shell(*place)
    assert (shell.prompt, shell.run("USE tpch.tiny;"), shell.prompt) == ("stretto> ", "USE\n", "stretto:tiny> ")
    assert (shell.run("START TRANSACTION;"), shell.prompt) == ("START TRANSACTION\n", "stretto:tiny*> ")
    shell.type("SELECT * FROM nowhere WHERE regexp_l\t")  # the look-up of its columns fails, outside the transaction
    shell.expect(r"ike\(")
    shell.type(CTRL_C)
    shell.await_prompt()
    assert (shell.run("COMMIT;"), shell.prompt) == ("COMMIT\n", "stretto:tiny> ")


def test_earlier_lines_can_be_edited(open_shell):
    shell = open_shell("--format", "csv")
    assert shell.run(f"SELECT 'é日' AS a\r, 2 AS b{UP}{END}x{DOWN}{END};") == "ax,b\né日,2\n"
    assert shell.run(f"{UP}{HOME}, 3 AS c\x1b\r") == "ax,c,b\né日,3,2\n"
    assert shell.run(f"SELECT 1 AS a;{LEFT * 6}7") == "a\n17\n"
    assert shell.run(f"{CTRL_R}AS c") == "ax,c,b\né日,3,2\n"


@pytest.mark.parametrize("setting", ["", "edit off"])
def test_a_terminal_that_cannot_edit(open_terminal, tmp_path, setting):
    (tmp_path / ".editrc").write_text(f"{setting}\n")
    shell = open_terminal(env={"TERM": "dumb", "NO_COLOR": ""})
    shell.expect("stretto> ")
    shell.type("SELECT 1\rAS a;\rexit\r")
    assert shell.finish()[0] == 0 and b" a\r\n---\r\n 1\r\n" in shell.unread and b"\x1b" not in shell.unread


def test_vi_keys(open_shell):
    assert open_shell("--editing-mode", "VI", "--format", "csv").run("xSELECT 1 AS a;\x1b0x") == "a\n1\n"


def test_a_paste_is_text_and_waits_for_enter(open_shell):
    shell = open_shell("--format", "json")
    assert shell.run(pasted("SELECT\r\n\t'a\tb\r\n\r\nc\x1b' AS x;\nSELECT 2 AS y;\n")) == '{"x":"a\\tb\\n\\nc"}\n{"y":2}\n'


def test_a_long_draft_outlasts_a_look_at_the_history(open_shell):
    shell = open_shell("--format", "csv")
    shell.run("SELECT 0;")
    assert shell.run(pasted("SELECT 0" + "\n + 1" * 300) + f"{PAGE_UP}{PAGE_DOWN} AS n;") == "n\n300\n"
    assert shell.run(UP) == "n\n300\n"


def test_an_entry_goes_through_the_users_editor(open_shell, tmp_path):
    shell = open_shell("--format", "csv", env={"VISUAL": "sed -i s/1/2/", "TMPDIR": str(tmp_path)})
    shell.type("SELECT 1 AS a;\x18\x05")
    shell.expect("SELECT 2")
    assert shell.run("") == "a\n2\n" and not list(tmp_path.glob("*.sql"))


def test_completion(open_shell, place):
    shell = open_shell(*place, "--format", "csv", "--no-progress")
    for keys, meant in [
        ("use tp\tti\t;", "use tpch.tiny;"),
        ("SEL\tnationk\t FRO\tnati\tLIMI\t0;", "SELECT nationkey FROM nation LIMIT 0;"),
        ("select approx_dis\tn.regi\t) from region r, sf1.nat\tn where false;", None),
        (f"select o. from orders o, nation limit 0;{HOME}\x1b[1;5C\x1b[C\x1b[C\x1b[Ccl\t", "select o.clerk from orders o, nation limit 0;"),
        ("select extract(year from shipd\t) from lineitem limit 0;", "select extract(year from shipdate) from lineitem limit 0;"),
        ("with recent as (select 1) select * from rec\t;", "with recent as (select 1) select * from recent ;"),
        ("set session spill_en\t= false;", "set session spill_enabled = false;"),
        ('create table memory.default."Odd one" as select 1 "order";', None),
        ("select * from memory.default.od\twhere \t= 0;", 'select * from memory.default."odd one" where "order"= 0;'),
    ]:
        assert not re.match("[A-Z_]+: line", shown := shell.run(keys)), shown
        assert not meant or shell.run("history").splitlines()[-2][7:] == meant
    assert re.search(r"\npart +partsupp\n", plain(shell.submit("select 1 from part\t limit 0;")))
    shell.await_prompt()


def test_files_are_completed(open_shell, tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs" / "it's.parquet").write_bytes(SMALL_PARQUET)
    (tmp_path / "report.sql").write_text("SELECT 1 AS a;\nSELECT 2 AS b")
    shell = open_shell("--format", "csv")
    assert shell.run("SELECT sum(n) AS n FROM 'lo\t\t;") == "n\n6\n"
    assert shell.run("source rep\t") == "a\n1\nb\n2\n"


def test_ctrl_c_cancels_only_the_query(open_shell, place):
    shell = open_shell(*place)
    shell.run("USE tpch.tiny;")
    shell.submit(f"{SLOW} USE tpch.sf1;")
    shell.expect(r"\[ +\] +0% +[\d.]+ s +[\d.]+[KM]? rows \([\d.]+[KM]? rows/s\)")
    shell.type(CTRL_C)
    assert plain(shell.await_prompt()).endswith("\rQuery was canceled\n\n") and shell.prompt == "stretto:tiny> "
    assert "USER_CANCELED" in shell.run("SELECT error_code FROM system.runtime.queries WHERE query LIKE 'SELECT max%';")
    shell.type("SELECT 'dropped\r")
    shell.expect("dropped")
    shell.type(CTRL_C)
    shell.await_prompt()
    assert shell.run("SELECT 1 AS a\\G") == "-[ RECORD 1 ]\na | 1\n"


def test_rows_that_trickle_in_are_shown(open_shell):
    shell = open_shell("--pager", "cat > paged", "--threads", 1)
    shell.submit("SELECT clerk FROM tpch.sf100000.orders WHERE orderkey + custkey * 0 = 1 OR comment = 'no such comment';")
    shell.expect("Clerk#")
    shell.type(CTRL_C)
    assert "Query was canceled" in shell.await_prompt()


def test_timing_tells_rows_and_bytes_and_the_caches_are_on(open_shell, command, tmp_path):
    command.output(f"COPY (SELECT orderkey FROM tpch.tiny.orders) TO '{tmp_path}/t.parquet'")
    shell, timings = open_shell("--no-progress"), []
    while not timings or "B/s" in timings[-1]:  # a file is not cached while it is new
        shell.submit("SELECT sum(orderkey) FROM 't.parquet';")
        timings.append(plain(shell.await_prompt()).splitlines()[-2])
        assert len(timings) < 10000
    assert re.fullmatch(r"[\d.]+ m?s, read 15.0K rows, [\d.]+kB \([\d.]+[KMB]? rows/s, [\d.]+[kMG]?B/s\)", timings[0])
    shell.run("timing off")
    shell.submit("USE tpch.tiny;")
    assert plain(shell.await_prompt()) == "USE\n\n"


def test_tables_fit_the_screen(open_shell):
    shell = open_shell(columns=32)
    assert shell.run("SELECT 1234 AS n, '日本語の text that is too long for one line' AS t;") == (
        "    n | t\n------+-------------------------\n 1234 | 日本語の text that is  +\n      | too long for one line\n(1 row)\n"
    )
    wide = "SELECT 1e0 / 3 AS a, 2e0 / 3 AS b;"
    assert shell.run(wide) == "-[ RECORD 1 ]---------\na | 0.3333333333333333\nb | 0.6666666666666666\n"
    shell.run("format aligned")
    assert " 0.3333333333333333 | 0.6666666666666666 \n" in shell.run(wide)
    shell.run("\\format table")
    shell.resize(60, 24)
    assert " 0.3333333333333333 | 0.6666666666666666\n" in shell.run(wide)


def test_styles_are_the_shells_and_never_the_datas(open_shell):
    shell = open_shell("--catalog", "tpch", "--schema", "\x1b]0;", env={"NO_COLOR": ""})
    assert shell.prompt == "stretto:\\x1b]0;> "
    shell.submit("SELECT U&'\\001B[2J' AS a, NULL AS b;")
    shown = shell.await_prompt()
    assert "\x1b[1ma\x1b[0m" in shown and "\x1b[2mNULL\x1b[0m" in shown and "\\x1b[2J" in shown and "\x1b[2J" not in shown


def test_the_pager_gets_what_overflows_the_screen(open_shell, place, tmp_path):
    shell = open_shell(*place, "--format", "csv", "--pager", "head -n 30 > paged", rows=10)
    assert shell.run("SELECT regionkey FROM tpch.tiny.region;") == "regionkey\n0\n1\n2\n3\n4\n" and not (tmp_path / "paged").exists()
    assert shell.run("SELECT nationkey FROM tpch.tiny.nation;") == ""
    assert (tmp_path / "paged").read_text().split() == ["nationkey", *map(str, range(25))]
    assert shell.run("SELECT orderkey FROM tpch.sf1000.orders;") == "Query was canceled\n"
    shell.run("pager off")
    assert shell.run("SELECT nationkey FROM tpch.tiny.nation;").count("\n") == 26


def test_history_is_private_shared_and_without_secrets(open_shell, tmp_path):
    file = tmp_path / "history"
    file.write_text("".join(f"1700000000000:SELECT {n}\\nAS n;\n" for n in range(20002)))
    file.chmod(0o644)
    first, second = open_shell("--format", "csv"), open_shell()
    assert first.run(UP) == "n\n20001\n"
    second.run("""CREATE CATALOG c USING nope WITH ("connection-password" = 'hunter2');""")
    first.run("""CREATE CATALGO c USING nope WITH ("connection-password" = 'hunter2');""")
    second.run("SELECT '\\',\r'ftp://ann:hunter2@host/';")
    lines = [line.split(":", 1)[1] for line in file.read_text().splitlines()]
    assert len(lines) == 10003 and stat.S_IMODE(file.stat().st_mode) == 0o600
    assert lines[-3:] == [
        "CREATE CATALOG c USING nope WITH ***",
        'CREATE CATALGO c USING nope WITH ("connection-password" = ***);',
        "SELECT '\\\\',\\n'ftp://***@host/';",
    ]
    assert "'hunter2'" in plain(first.submit(UP)) and first.await_prompt()  # this session can still correct it


def test_a_history_that_cannot_be_kept_is_named(open_terminal):
    shell = open_terminal("--history-file", "missing/history")
    assert "not kept in missing/history: No such file" in shell.await_prompt()
    shell.submit("exit")
    assert shell.finish() == (0, "")


def test_commands(open_shell):
    shell = open_shell()
    assert "Ctrl-R" in shell.run("HELP;") and shell.run("\\?") == shell.run(".help")
    assert shell.run("\\dt") == "There is no such command. Try help\n"
    assert shell.run("format xml").startswith("The format is table. It may be table, vertical")
    assert shell.run("format CSV") + shell.run("SELECT 1;") + shell.run("format csv") + shell.run("SELECT 1;") == '"1"\n_col0\n1\n'
    assert "missing.sql: No such file" in shell.run("source missing.sql")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_the_terminal_as_it_was(open_shell, number):
    shell = open_shell()
    assert not termios.tcgetattr(shell.near)[3] & termios.ECHO
    shell.process.send_signal(number)
    assert shell.finish()[0] == -number and termios.tcgetattr(shell.near)[3] & termios.ECHO


def test_a_closed_pipe_ends_the_shell_quietly(open_shell):
    reading, writing = os.pipe()
    shell = open_shell("--no-progress", stdout=writing)
    os.close(reading)
    os.close(writing)
    shell.submit("SELECT 1;")
    assert shell.finish() == (-signal.SIGPIPE, "")


def test_a_password_is_asked_for_unseen_and_tried_at_once(open_terminal, tmp_path):
    with Nodes(tmp_path) as nodes:
        node = nodes.start(HTTPS | PASSWORD)
        for password, status, shown in [("builder", 0, "a client of https://"), ("plumber", 1, "answered 401")]:
            shell = open_terminal(node.url, "--insecure", "--user", "bob", "--password")
            shell.expect("Password: ")
            shell.type(f"{password}\r")
            assert password not in shell.expect(shown)
            if status == 0:
                shell.await_prompt()
                assert shell.run("SELECT current_user AS u\\G").endswith("u | bob\n")
                shell.type(CTRL_D)
            assert shell.finish()[0] == status
