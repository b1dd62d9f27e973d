"""Reading and writing a real MinIO."""

import gzip
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))

from minio_process import BINARY, Minio
from stretto_process import Nodes
from trino_wire import Session

pytestmark = [pytest.mark.services, pytest.mark.skipif(not BINARY.exists(), reason="needs tools/reference-lake install")]
DIGEST = "SELECT count(*), checksum(ROW(orderkey, linenumber, comment)) FROM"
LINES = 'tpch."sf0.1".lineitem'


@pytest.fixture(scope="module")
def minio():
    with closing(Minio()) as server:
        server.request("PUT", "lake")
        yield server


@pytest.fixture(scope="module")
def digest(command):
    return command.rows(f"{DIGEST} {LINES}")


@pytest.mark.parametrize("name", ["lines.parquet", "lines.csv", "lines.csv.gz"])
def test_large_files_go_up_in_parts_and_come_back_in_little_memory(command, minio, digest, name):
    command.output(f"COPY (SELECT * FROM {LINES}) TO 's3://lake/large/{name}'", env=minio.environment)
    assert b"<Upload>" not in minio.request("GET", "lake?uploads=")
    for memory in "96MB", "2GB":
        assert command.rows("--memory", memory, f"{DIGEST} 's3://lake/large/{name}'", env=minio.environment) == digest
    if name.endswith(".gz"):
        assert gzip.decompress(minio.request("GET", f"lake/large/{name}")).count(b"\n") == digest[0][0] + 1


@pytest.mark.parametrize("name", ["a b", "a+b", "100%25", "é日本", "a=b&c;d", "a?b#c", "[x]*", "it''s <&>", "~!$(),:@", "a\tb"])
def test_odd_keys(command, minio, name):
    command.output(f"COPY (SELECT 7 x) TO 's3://lake/odd/{name}/{name}.parquet'", env=minio.environment)
    expected = [[7, f"s3://lake/odd/{name}/{name}.parquet".replace("''", "'")]]
    for path in name, f"{name}/{name}.parquet":
        assert command.rows(f"SELECT x, \"$path\" FROM 's3://lake/odd/{path}'", env=minio.environment) == expected


def test_more_keys_than_a_page_on_workers(command, minio, monkeypatch):
    query = "SELECT custkey, name FROM tpch.tiny.customer"
    command.output(f"COPY ({query}) TO 's3://lake/many/t' WITH (partition_by = ARRAY['custkey'])", env=minio.environment)
    for name, value in minio.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("STRETTO", command.binary)
    assert command.rows("SELECT count(DISTINCT custkey) FROM 's3://lake/many/t/custkey=*'", env=minio.environment) == [[1500]]
    with closing(Nodes(["--data", "s3://lake/many"], workers=2)) as nodes:
        session = Session(nodes.url, "lake", "default", properties={"force_exchanges": "true"})
        assert session.run("SELECT count(DISTINCT name), sum(cast(custkey AS bigint)) FROM t")["rows"] == [[1500, 1500 * 1501 // 2]]


def test_one_of_eight_writers_gets_the_name(command, minio):
    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(lambda n: command.run(f"COPY (SELECT {n} x) TO 's3://lake/race.parquet'", env=minio.environment), range(8)))
    winners = [[n] for n, outcome in enumerate(outcomes) if outcome.returncode == 0]
    assert command.rows("SELECT x FROM 's3://lake/race.parquet'", env=minio.environment) == winners
    assert sum("ALREADY_EXISTS" in outcome.stderr for outcome in outcomes) == 7


def test_an_assumed_role(command, minio, tmp_path):
    keys = f"aws_access_key_id = stretto\naws_secret_access_key = {minio.secret}\n"
    (tmp_path / "config").write_text(f"[default]\n{keys}role_arn = arn:aws:iam::123456789012:role/any\nsource_profile = default\n")
    settings = minio.environment | {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": "", "AWS_CONFIG_FILE": str(tmp_path / "config")}
    command.output("COPY (SELECT 1 x) TO 's3://lake/role.parquet'", env=settings)
    assert minio.request("GET", "lake/role.parquet").startswith(b"PAR1")


@pytest.mark.parametrize(
    "path, settings, wanted",
    [
        ("lake/none", {}, "no files at"),
        ("nowhere/x", {}, "NoSuchBucket"),
        ("lake/x", {"AWS_SECRET_ACCESS_KEY": "mistaken"}, "SignatureDoesNotMatch"),
        ("lake/x", {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "no AWS credentials were found"),
    ],
)
def test_errors_say_why(command, minio, path, settings, wanted):
    message = command.error(f"SELECT * FROM 's3://{path}'", env=minio.environment | settings)
    assert wanted in message and "mistaken" not in message and minio.secret not in message


def test_a_folder_is_replaced_whole_or_not_at_all(command, minio):
    def copy(query, options=""):
        return f"COPY ({query}) TO 's3://lake/swap/t' WITH (partition_by = 'k'{options})"

    def read(path="t"):
        return f"SELECT k, sum(n) FROM 's3://lake/swap/{path}' GROUP BY 1 ORDER BY 1"

    env, replacing = minio.environment, ", overwrite = true, target_file_bytes = 10000"
    command.output(copy("SELECT * FROM (VALUES (1, 'a'), (2, 'b')) t(n, k)"), env=env)
    assert command.error(copy("SELECT 3 n, 'c' k"), env=env).startswith("ALREADY_EXISTS")
    failing = 'SELECT orderkey / (orderkey - 599975) n, 1 k FROM tpch."sf0.1".lineitem'
    assert command.error("--memory", "64MB", copy(failing, replacing), env=env).startswith("DIVISION_BY_ZERO")
    assert command.rows(read(), env=env) == [["a", 1], ["b", 2]]
    with subprocess.Popen([command.binary, "--memory", "64MB", copy("SELECT orderkey n, 1 k FROM tpch.sf1000.orders", replacing)], env=os.environ | env) as process:
        while process.poll() is None and b"<Key>" not in minio.request("GET", "lake?prefix=swap%2Ft%2Fk%3D1"):
            time.sleep(0.01)
        process.kill()
    for path in "t", "t/*/*.parquet", "t/k=1":
        assert "was killed" in command.error(read(path), env=env)
    command.output(copy("SELECT 3 n, 'c' k", replacing), env=env)
    assert command.rows(read(), env=env) == [["c", 3]]
    assert minio.request("GET", "lake?prefix=swap").count(b"<Key>") == 1


def test_workers_read_and_write_a_location_that_the_operator_allows(command, minio, monkeypatch, tmp_path):
    (tmp_path / "config.properties").write_text("stretto.allowed-locations=s3://lake/allowed")
    for name, value in (minio.environment | {"STRETTO": command.binary}).items():
        monkeypatch.setenv(name, value)
    with closing(Nodes(["--etc", str(tmp_path), "--no-local-worker"], workers=1, worker_options=["--etc", str(tmp_path)])) as nodes:
        session = Session(nodes.url)
        assert session.run("COPY (SELECT * FROM tpch.tiny.nation) TO 's3://lake/allowed/a.parquet'")["rows"] == [[25]]
        assert session.run("SELECT count(DISTINCT name) FROM 's3://lake/allowed'")["rows"] == [[25]]
        assert "PERMISSION_DENIED" in str(session.run("SELECT * FROM 's3://lake/other'"))
