"""Iceberg against Trino, PyIceberg and MinIO. $TRINO_URL names a running `tools/reference-trino`."""

import json
import os
import subprocess
import sys
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from iceberg_writers import kill_writers, race_writers

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))

from minio_process import BINARY, Minio
from stretto_process import Nodes
from trino_wire import Session

pytestmark = [pytest.mark.services, pytest.mark.skipif(not BINARY.exists(), reason="needs tools/reference-lake install")]
HERE = Path(__file__).parent
STATEMENTS = [line for line in (HERE / "iceberg_changes.sql").read_text().split(";\n") if line.strip()]


def outcome(answer):
    return answer.get("error") or (answer["types"], sorted(answer["rows"], key=str))


def pyiceberg(*arguments):
    done = subprocess.run([BINARY.parent / "python", HERE / "pyiceberg_tables.py", *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def trino():
    if "TRINO_URL" not in os.environ:
        pytest.skip("needs $TRINO_URL")
    session = Session(os.environ["TRINO_URL"], catalog="iceberg", schema=f"s{uuid.uuid4().hex}")
    assert "error" not in session.run(f"CREATE SCHEMA {session.schema}")
    yield session
    for [name] in session.run("SHOW TABLES")["rows"]:
        session.run(f"CALL system.unregister_table('{session.schema}', '{name}')" if name.startswith("theirs") else f"DROP TABLE {name}")
    session.run(f"DROP SCHEMA {session.schema}")


@pytest.fixture(scope="module")
def trinos_answers(trino):
    return [outcome(trino.run(sql)) for sql in STATEMENTS]


def register(trino, folder):
    name = f"theirs{uuid.uuid4().hex}"
    assert "error" not in (answer := trino.run(f"CALL system.register_table('{trino.schema}', '{name}', 'file://{folder}')")), answer
    return name


@pytest.mark.parametrize("workers", [0, 3])
def test_statements_do_what_they_do_in_trino_and_each_reads_the_others_tables(trino, trinos_answers, tmp_path, workers):
    with closing(Nodes(["--data", str(tmp_path)], workers)) as nodes:
        ours = Session(nodes.url, catalog="lake", schema="default")
        answers = [outcome(ours.run(sql)) for sql in STATEMENTS]
        differences = [str(case) for case in zip(STATEMENTS, answers, trinos_answers, strict=True) if case[1] != case[2]]
        assert not differences, "\n".join(differences)
        for [name] in ours.run("SHOW TABLES")["rows"]:
            expected = outcome(ours.run(f"SELECT * FROM {name}"))
            [folder] = tmp_path.glob(f"_stretto/{name}-*")
            assert outcome(trino.run(f"SELECT * FROM {register(trino, folder)}")) == expected, name
            assert pyiceberg("count", max(folder.glob("metadata/*.json"))) == len(expected[1]), name
            if name == "replaced":  # Trino spreads it over two folders
                continue
            [[listed]] = trino.run(f'SELECT max(manifest_list) FROM "{name}$snapshots"')["rows"]
            subprocess.run(["cp", "-r", Path(listed.removeprefix("file://")).parents[1], tmp_path / f"found_{name}"], check=True)
            assert outcome(ours.run(f"SELECT * FROM found_{name}")) == expected, name


def test_trino_changes_and_prunes_what_stretto_wrote(command, trino, tmp_path):
    layout = "partitioning = ARRAY['bucket(clerk, 3)', 'year(orderdate)']"
    command.output("--data", tmp_path, f"CREATE TABLE t WITH ({layout}) AS SELECT * FROM tpch.tiny.orders; DELETE FROM t WHERE orderkey % 3 = 0")
    [folder] = tmp_path.glob("_stretto/t-*")
    name = register(trino, folder)
    assert "error" not in trino.run(f"UPDATE {name} SET custkey = -custkey WHERE clerk = 'Clerk#000000951' AND orderdate > DATE '1995-06-01'")
    query = "SELECT count(*), sum(custkey) FROM {} WHERE clerk IN ('Clerk#000000951', 'Clerk#000000880') AND comment > 'd'"
    model = "(SELECT clerk, comment, if(clerk = 'Clerk#000000951' AND orderdate > DATE '1995-06-01', -custkey, custkey) custkey FROM tpch.tiny.orders WHERE orderkey % 3 > 0)"
    assert command.rows(query.format(f"'{folder}'")) == trino.run(query.format(name))["rows"] == command.rows(query.format(model))


@pytest.mark.parametrize("version", ["1", "2"])
def test_tables_of_pyiceberg(command, tmp_path, version):
    for name, rows in pyiceberg("write", tmp_path, version).items():
        assert command.rows(f"SELECT id, renamed, point.y FROM '{tmp_path}/n/{name}' ORDER BY id") == rows, name
        assert command.rows(f"SELECT count(*) FROM '{tmp_path}/n/{name}' WHERE id > 4") == [[sum(row[0] > 4 for row in rows)]], name


def test_eight_writers_at_once(command, tmp_path):
    race_writers(command, tmp_path, writers=8, rounds=15)


def test_eight_writers_at_once_on_s3(command):
    with closing(Minio()) as minio:
        minio.request("PUT", "lake")
        race_writers(command, "s3://lake/data", writers=8, rounds=3, env=minio.environment)
        command.output("--data", "s3://lake/data", "ALTER TABLE t EXECUTE optimize; DROP TABLE t", env=minio.environment)
        assert b"_stretto/t-" not in minio.request("GET", "lake?list-type=2")


def test_two_hundred_kills(command, tmp_path):
    kill_writers(command, tmp_path, kills=200)


def test_orc_files_of_trino(trino, tmp_path):
    [create] = [sql for sql in STATEMENTS if "CREATE TABLE typed" in sql]
    rows = create[create.index("SELECT") :]
    for sql in f"CREATE TABLE orc WITH (format = 'ORC') AS {rows}", "DELETE FROM orc WHERE k = 2", "ALTER TABLE orc RENAME COLUMN b TO c":
        assert "error" not in trino.run(sql)
    [[path]] = trino.run('SELECT max("$path") FROM orc')["rows"]
    subprocess.run(["cp", "-r", Path(path.removeprefix("file://")).parents[1], tmp_path / "orc"], check=True)
    with closing(Nodes(["--data", str(tmp_path)])) as nodes:
        assert outcome(Session(nodes.url).run("SELECT * FROM lake.default.orc")) == outcome(trino.run("SELECT * FROM orc"))
