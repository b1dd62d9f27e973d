"""Runs the manual's `sql` blocks, and the `stretto` commands of its `sh` blocks, each block in a copy of SAMPLE.

What names a URL, an absolute path, a shell variable or another node is only parsed. So is all of a block that is
opened by "```sql external" or "```sh external". One that is opened by "```sql outline" or "```sh outline" is passed over.
"""

import os
import re
import shlex
import shutil

import pytest
from conftest import Server
from manual import examples

EVENTS = """SELECT orderkey AS id, custkey AS user_id, CAST(orderdate AS timestamp(6)) AS at, orderstatus AS kind,
    ARRAY['FR', 'JP'][custkey % 2 + 1] AS country FROM tpch.tiny.orders WHERE orderkey < 8"""
LOGS = """SELECT 1 AS id, 'b' AS tag, '{"id": 1, "screen": {"width": 800}, "tags": ["a"], "items": [{"sku": "tea", "n": 2, "price": 1.5}]}' AS line"""
# The command starts here, and SQL runs in lake.default of --data warehouse. Each file is a query's result or, in bytes, itself.
SAMPLE = {
    **{f"warehouse/{name}.parquet": f"TABLE tpch.tiny.{name}" for name in ("customer", "nation", "orders", "region")},
    "warehouse/fixes.parquet": "SELECT 1 AS id, 'refund' AS kind",
    "warehouse/logs.parquet": LOGS,
    "events.parquet": EVENTS,
    "logs/2026-01.parquet": EVENTS,
    "logs/2026-01.jsonl.gz": EVENTS,
    "sales.csv": b"day,amount\n2026-01-31,1.50\n",
    "a.txt": b"n;s\n1;a\n",
    "more/b.txt": b"n;s\n2;b\n",
    "exports/shops.txt": b"zip;opened\n01234;31/01/2026\n",
    "report.sql": b"SELECT count(*) FROM tpch.tiny.nation;\n",
    "etc/config.properties": b"",
}

STATEMENT = re.compile(r"""(?:'[^']*'|"[^"]*"|--.*|[^;])+""")
COMMAND = re.compile(r"""^(?:\$ )?((?:\w+=\S+ )*)(?:build/)?stretto(?= |$)((?:'[^']*'|"(?:\\.|[^"\\])*"|\\\n|[^\n'"#|>;&])*)""", re.MULTILINE)
OUTSIDE = re.compile(r"""://|(?:^|[\s'"=])[/~]\w|--bind|--server|--coordinator""")


@pytest.fixture(scope="module")
def sample(command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    for name, content in SAMPLE.items():
        (folder / name).parent.mkdir(exist_ok=True)
        if isinstance(content, bytes):
            (folder / name).write_bytes(content)
    command.output(";".join(f"COPY ({query}) TO '{name}'" for name, query in SAMPLE.items() if isinstance(query, str)), cwd=folder)
    return folder


@pytest.fixture(scope="module")
def server(sample):
    """What an example finds at 127.0.0.1:8080."""
    started = Server("--data", sample / "warehouse")
    yield started
    started.stop()


@pytest.fixture
def in_sample(sample, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(sample, tmp_path / "sample"))


def check_run(command, *arguments, **options):
    done = command.run(*arguments, **options)
    assert done.returncode == 0, done.stderr


def check_sql(command, text, is_external):
    statements = [sql for sql in STATEMENT.findall(text) if re.sub("--.*", "", sql).strip()]
    script = "\n;".join(f"PREPARE only_parsed FROM {sql}" if is_external or OUTSIDE.search(sql) else sql for sql in statements)
    check_run(command, "--data", "warehouse", input=script)


def check_commands(command, server, text, is_external):
    for variables, line in COMMAND.findall(text):
        arguments, script = shlex.split(line.replace("\\\n", " ")), ""
        environment = dict(word.split("=", 1) for word in shlex.split(variables)) | {"HOME": os.getcwd()}
        if "<" in arguments:
            *arguments, _, script = arguments
        rest = variables + re.sub(rf"(--server[ =])?(http://)?127.0.0.1:{server.port}", "", line)
        if is_external or arguments[:1] == ["worker"] or OUTSIDE.search(rest) or "$" in re.sub("'[^']*'", "", rest):
            check_run(command, *arguments, "--help")  # which first reads the other options
            for sql in (argument for argument in arguments if re.match("[A-Z]+ ", argument)):
                check_sql(command, sql, is_external=True)
        elif arguments[:1] == ["server"]:
            Server(*shlex.split(re.sub(r"--port \d+", "", shlex.join(arguments[1:]))), env=environment).stop()
        else:
            with open(script or os.devnull) as source:
                check_run(command, *arguments, input=source.read(), env=environment)


def cases(found):
    assert found
    for example in found:
        assert example.mark in ("", "external", "outline"), example.place
    return pytest.mark.parametrize("example", [pytest.param(example, id=example.place) for example in found if example.mark != "outline"])


@cases(examples("sql"))
def test_sql(command, in_sample, example):
    check_sql(command, example.text, example.mark == "external")


@cases([example for example in examples("sh", "console") if COMMAND.search(example.text)])
def test_commands(command, server, in_sample, example):
    check_commands(command, server, example.on(server), example.mark == "external")


@pytest.mark.parametrize("is_external", [False, True])
@pytest.mark.parametrize("wrong", ["stretto --dta warehouse", "stretto server --bind 0.0.0.0 --prot 1", "stretto \"SELECT * FORM 's3://a/b'\"", "stretto 'SELECT 1 1 1'"])
def test_a_wrong_example_is_noticed(command, server, in_sample, wrong, is_external):
    with pytest.raises(AssertionError):
        check_commands(command, server, wrong, is_external)
