"""The iceberg connector on SeaweedFS's REST catalog, with PyIceberg as its other client."""

import json
import subprocess
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.parse import parse_qs

import pytest
from rest_servers import HANG_UP, KEYS, Front, Seaweed, Views, refusal

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))

from minio_process import BINARY
from trino_wire import Session

pytestmark = [pytest.mark.services, pytest.mark.skipif(not BINARY.exists(), reason="needs tools/reference-lake install")]
HERE = Path(__file__).parent
SECRET = "s3cr:t&+/x"
CREDENTIAL = {"security": "OAUTH2", "oauth2.credential": f"me:{SECRET}"}


@pytest.fixture(scope="module")
def seaweed(tmp_path_factory):
    with closing(Seaweed(BINARY.parent / "weed", tmp_path_factory.mktemp("seaweed"))) as server:
        yield server


@pytest.fixture
def front(seaweed):
    with closing(Front(seaweed)) as server:
        yield server


class Catalog:
    """The catalog `ice`, with a new schema."""

    def __init__(self, command, seaweed, folder):
        self.command, self.seaweed, self.folder, self.schema = command, seaweed, folder, f"s{uuid.uuid4().hex}"
        self.options = ["--etc", folder, "--catalog", "ice", "--schema", self.schema]
        (folder / "catalog").mkdir(parents=True)
        self.configure(seaweed)
        self.rows(f"CREATE SCHEMA {self.schema}")

    def configure(self, server, settings=None):
        rest = "".join(f"iceberg.rest-catalog.{name}={value}\n" for name, value in ({"uri": server.url, "prefix": "warehouse"} | (settings or {})).items())
        s3 = f"s3.endpoint={self.seaweed.s3}\ns3.region=eu-west-1\ns3.aws-access-key=testuser\ns3.aws-secret-key=testsecret\n"
        (self.folder / "catalog/ice.properties").write_text(f"connector.name=iceberg\niceberg.catalog.type=rest\n{rest}{s3}")

    def run(self, sql):
        return self.command.run(*self.options, sql)

    def rows(self, sql):
        return self.command.rows(*self.options, sql)

    def error(self, sql):
        done = self.run(sql)
        assert done.returncode in (1, 2), done.stderr
        return done.stderr

    def files(self):
        signing = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", "testuser:testsecret", "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
        listing = subprocess.check_output(["curl", "-fsS", "--noproxy", "*", *signing, f"{self.seaweed.s3}/warehouse?list-type=2&prefix={self.schema}"], text=True)
        return listing.count(".parquet</Key>")

    def pyiceberg(self, action, **request):
        settings = {"uri": self.seaweed.url, "prefix": "warehouse", "s3.endpoint": self.seaweed.s3, "s3.region": "us-east-1", "s3.access-key-id": "testuser", "s3.secret-access-key": "testsecret"}
        env = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": self.seaweed.s3, "HOME": str(self.folder)}
        text = json.dumps({"settings": settings, "schema": self.schema} | request)
        done = subprocess.run([BINARY.parent / "python", HERE / "pyiceberg_rest.py", action], input=text, env=env, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)


@pytest.fixture
def ice(command, seaweed, tmp_path):
    return Catalog(command, seaweed, tmp_path / "etc")


def test_statements_do_what_they_do_in_the_lake_and_pyiceberg_reads_the_tables(command, ice, tmp_path):
    def outcome(done):
        return done.returncode, done.stderr.split(":")[0], sorted(done.stdout.splitlines())

    (tmp_path / "lake").mkdir()
    for sql in (HERE / "iceberg_changes.sql").read_text().split(";\n")[:-1]:
        ours = ice.run(sql)
        assert outcome(ours) == outcome(command.run("--data", tmp_path / "lake", sql)), f"{sql}\n{ours.stderr}"
    counts = {name: ice.rows(f"SELECT count(*) FROM {name}")[0][0] for [name] in ice.rows("SHOW TABLES")}
    assert len(counts) > 3
    assert ice.pyiceberg("count", names=list(counts)) == counts
    assert "SCHEMA_NOT_EMPTY" in ice.error(f"DROP SCHEMA {ice.schema}")
    assert ice.files()
    ice.rows("".join(f"DROP TABLE {name};" for name in counts) + f"DROP SCHEMA {ice.schema}")
    assert not ice.files()
    assert [ice.schema] not in ice.rows("SHOW SCHEMAS")


def test_a_table_of_pyiceberg_is_read_changed_and_maintained(ice):
    ice.pyiceberg("write")
    assert ice.rows("SELECT * FROM theirs ORDER BY 1") == [[1, "a"], [3, None]]
    ice.rows("INSERT INTO theirs VALUES (4, 'd'), (5, 'e'); DELETE FROM theirs WHERE id = 1; ALTER TABLE theirs EXECUTE optimize")
    ice.rows("ALTER TABLE theirs EXECUTE expire_snapshots(retention_threshold => '0s')")
    assert ice.rows('SELECT count(*) FROM "theirs$snapshots"') == [[1]]
    assert ice.pyiceberg("count", names=["theirs"]) == {"theirs": 3}


def test_fields_that_the_server_would_number_otherwise(ice):
    query = "SELECT CAST(ROW(1, 2) AS ROW(a int, b int)) r, ARRAY[3] l, 4 z"
    ice.rows(f"CREATE TABLE t AS {query}")
    [[snapshot]] = ice.rows('SELECT snapshot_id FROM "t$snapshots"')
    assert ice.rows("SELECT * FROM t") == ice.rows(f"SELECT * FROM t FOR VERSION AS OF {snapshot}") == ice.rows(query)
    assert "create the table first" in ice.error(f"CREATE TABLE u WITH (partitioning = ARRAY['z']) AS {query}")
    ice.rows(f"CREATE TABLE u (r ROW(a int, b int), l array(int), z int) WITH (partitioning = ARRAY['z']); INSERT INTO u {query}")
    assert ice.rows("SELECT * FROM u WHERE z = 4") == ice.rows(query)
    assert ice.pyiceberg("count", names=["t", "u"]) == {"t": 1, "u": 1}


def test_eight_writers_at_once(ice, front):
    """SeaweedFS 4.18 accepts several commits on one base if they overlap, so the front passes on one at a time."""
    lock = threading.Lock()

    def answer(request):
        with lock:
            return front.forward(request)

    ice.rows("CREATE TABLE t (n int)")
    ice.configure(front)
    front.answer = answer
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: ice.rows(f"INSERT INTO t VALUES {n}"), range(32)))
    assert ice.rows("SELECT n FROM t ORDER BY 1") == [[n] for n in range(32)]


def test_a_worker_reads_and_writes(command, ice, start_server):
    env = {"STRETTO_SECRET": uuid.uuid4().hex * 2}
    server = start_server("--etc", ice.folder, "--no-local-worker", env=env)
    session = Session(server.url, "ice", ice.schema)
    with command.start("worker", "--etc", ice.folder, "--coordinator", server.url, "--port", "0", env=env) as worker:
        try:
            while session.run("SELECT count(*) FROM system.runtime.nodes WHERE state = 'active'")["rows"] != [[2]]:
                assert worker.poll() is None
            assert session.run("CREATE TABLE t WITH (partitioning = ARRAY['orderstatus']) AS SELECT * FROM tpch.tiny.orders")["rows"] == [[15000]]
            assert session.run("DELETE FROM t WHERE orderkey < 8")["rows"] == [[7]]
            assert session.run("SELECT count(DISTINCT orderkey) FROM t")["rows"] == [[14993]]
            server.stop()
        finally:
            worker.kill()


def test_a_writer_that_comes_second_tries_again_or_reports_the_conflict(command, ice, front, tmp_path):
    other = Catalog(command, ice.seaweed, tmp_path / "other")
    ice.rows("CREATE TABLE t AS SELECT * FROM (VALUES 1, 2) t(n)")
    ice.configure(front)
    first = []

    def interfere(request):
        if request.is_commit and first:
            other.rows(first.pop().format(ice.schema))

    front.answer = interfere
    first.append("INSERT INTO {}.t VALUES 3")
    ice.rows("INSERT INTO t VALUES 4")
    first.append("UPDATE {}.t SET n = 10 WHERE n = 1")
    assert ice.error("UPDATE t SET n = 20 WHERE n = 1").startswith("TRANSACTION_CONFLICT")
    first.append("CREATE TABLE {}.u AS SELECT 1 n")
    assert ice.error("CREATE TABLE u AS SELECT 2 n").startswith("TABLE_ALREADY_EXISTS")
    assert ice.rows("SELECT n FROM t UNION ALL SELECT n FROM u ORDER BY 1") == [[1], [2], [3], [4], [10]]


@pytest.mark.parametrize("failure", [HANG_UP, refusal(500, "CommitStateUnknownException"), (503, None), (504, None)])
def test_a_commit_whose_answer_is_lost_is_sent_once_and_keeps_its_files(ice, front, failure):
    ice.rows("CREATE TABLE t (n int)")
    ice.configure(front)
    front.answer = lambda request: request.is_commit and front.forward(request) and failure
    ice.rows("INSERT INTO t VALUES 1")
    front.answer = lambda request: request.is_commit and failure
    assert ice.error("INSERT INTO t VALUES 2").startswith("ICEBERG_COMMIT_ERROR")
    _, late = [request for request in front.requests if request.is_commit]
    assert front.forward(late)[0] == 200
    assert ice.rows("SELECT n FROM t ORDER BY 1") == [[1], [2]]


def test_a_commit_that_is_refused_leaves_no_files(ice, front):
    ice.configure(front)
    front.answer = lambda request: request.is_commit and refusal(403, "ForbiddenException", "not yours")
    assert ice.error("CREATE TABLE t AS SELECT 1 n") == "PERMISSION_DENIED: The REST catalog could not commit: HTTP 403 ForbiddenException: not yours\n"
    assert (ice.files(), ice.rows("SHOW TABLES")) == (0, [])


def test_configuration_and_pages(ice, front):
    def answer(request):
        if request.path == "/v1/config":
            assert request.query == {"warehouse": "a b&c"}
            return 200, {"defaults": {"prefix": "wrong"}, "overrides": {"prefix": "warehouse"}, "endpoints": ["GET /v1/{prefix}/namespaces"]}
        for key in "namespaces", "identifiers":
            if key in (whole := front.behind.request("GET", request.path)[1]):
                at = int(request.query.get("pageToken", "&=0")[2:])
                whole[key].sort(key=str)  # SeaweedFS has no order
                return 200, {key: whole[key][at : at + 1], "next-page-token": f"&={at + 1}" if at < len(whole[key]) else None}
        return None

    ice.rows("CREATE TABLE a (n int); CREATE TABLE b (n int); CREATE TABLE c (n int)")
    schemas = ice.rows("SHOW SCHEMAS")
    ice.configure(front, {"prefix": "mine", "warehouse": "a b&c"})
    front.answer = answer
    assert (ice.rows("SHOW SCHEMAS"), ice.rows("SHOW TABLES")) == (schemas, [["a"], ["b"], ["c"]])
    assert not [request for request in front.requests if "views" in request.path]
    front.answer = lambda request: (200, {"namespaces": [], "next-page-token": "again"})
    assert "its pages do not end" in ice.error("SHOW SCHEMAS")


def test_nested_namespaces_and_names_in_another_case(ice, front):
    ice.configure(front, {"nested-namespace-enabled": "true", "case-insensitive-name-matching": "true"})
    inner = f"{ice.schema}.inner"
    ice.rows(f'CREATE SCHEMA "{inner}"; CREATE TABLE "{inner}".mixed AS SELECT 1 n')

    def answer(request):
        if request.path.endswith("/mixed"):
            return refusal(404, "NoSuchTableException")
        status, reply = front.behind.request(request.method, request.target.replace("Mixed", "mixed"), request.body.encode())
        return status, json.loads(json.dumps(reply).replace('"name": "mixed"', '"name": "Mixed"'))

    front.answer = answer
    assert [inner] in ice.rows("SHOW SCHEMAS")
    assert ice.rows(f'SELECT * FROM "{inner}".mixed') == [[1]]
    front.requests.clear()
    assert "TABLE_NOT_FOUND" in ice.error('DROP TABLE ".."')
    assert not [request for request in front.requests if ".." in request.target]


def test_views_and_renaming(ice, front):
    ice.rows("CREATE TABLE t AS SELECT 1 n")
    assert ice.error("CREATE VIEW v AS SELECT * FROM t").startswith("NOT_SUPPORTED")
    assert ice.error("ALTER TABLE t RENAME TO u").startswith("NOT_SUPPORTED")
    ice.configure(front)
    front.answer = store = Views()
    ice.rows("CREATE VIEW v COMMENT 'first' AS SELECT n, 'a' s, TIMESTAMP '2020-01-01 00:00:00' t FROM t")
    assert ice.rows("SELECT n, s FROM v") == [[1, "a"]]
    store.views["v"]["properties"]["trino.run-as-owner"] = "ann"
    ice.rows("COMMENT ON VIEW v IS NULL")
    assert store.views["v"]["properties"] == {"trino.run-as-owner": "ann"}
    ice.rows("CREATE OR REPLACE VIEW v SECURITY INVOKER AS SELECT n + 1 m FROM t; ALTER VIEW v RENAME TO w")
    assert store.views["w"]["properties"] == {}
    assert (ice.rows("SELECT m FROM w"), ice.rows("SHOW TABLES")) == ([[2]], [["t"], ["w"]])
    ice.rows("DROP VIEW w")
    assert not store.views
    front.answer = lambda request: request.path == "/v1/warehouse/tables/rename" and (204, None)
    ice.rows("ALTER TABLE t RENAME TO u")
    assert front.requests[-1].json == {"source": {"namespace": [ice.schema], "name": "t"}, "destination": {"namespace": [ice.schema], "name": "u"}}


@pytest.mark.parametrize(("life", "uses"), [(3600, 1000), (3600, 3), (0, 1)])
def test_oauth2_tokens_are_kept_and_renewed(ice, front, life, uses):
    left, refused, lock = {}, [], threading.Lock()

    def answer(request):
        with lock:
            if request.path == "/v1/oauth/tokens":
                assert parse_qs(request.body) == {"grant_type": ["client_credentials"], "scope": ["catalog"], "client_id": ["me"], "client_secret": [SECRET]}
                left[f"Bearer t{len(left)}"] = uses
                return 200, {"access_token": f"t{len(left) - 1}", "token_type": "bearer", "expires_in": life}
            left[request.headers["authorization"]] -= 1
            if left[request.headers["authorization"]] >= 0:
                return None
            refused.append(request)
            return refusal(419, "AuthenticationTimeoutException")

    ice.configure(front, CREDENTIAL)
    front.answer = answer
    assert ice.rows("CREATE TABLE t AS SELECT 1 n; INSERT INTO t VALUES 2; SELECT sum(n) FROM t")[-1] == [3]
    assert (len(left) == 1, bool(refused)) == (uses == 1000, uses == 3)


def test_errors_show_no_secret(ice, front):
    ice.configure(front, CREDENTIAL | {"oauth2.server-uri": f"{front.url}/idp", "oauth2.scope": "all"})
    front.answer = lambda request: (401, {"error": "invalid_client", "error_description": f"{request.path} {SECRET} {request.body}"})
    assert ice.error("SHOW SCHEMAS").endswith("HTTP 401 invalid_client: /idp *** grant_type=client_credentials&scope=all&client_secret=***&client_id=me\n")
    ice.configure(front, {"security": "OAUTH2", "oauth2.token": SECRET})
    front.answer = lambda request: refusal(401, "NotAuthorizedException", request.headers["authorization"])
    assert ice.error("SHOW SCHEMAS").endswith("NotAuthorizedException: Bearer ***\n")
    ice.configure(front, {"security": "SIGV4"})
    settings = ice.folder / "catalog/ice.properties"
    settings.write_text(settings.read_text().partition("s3.aws-access-key")[0])
    front.answer = lambda request: (403, {"message": f"should have been\n{request.headers['x-amz-security-token']}"})
    assert ice.command.error(*ice.options, "SHOW SCHEMAS", env=KEYS | {"AWS_SESSION_TOKEN": SECRET}).endswith("HTTP 403: should have been ***\n")
    for wrong in {"oauth2.token": SECRET}, {"security": "OAUTH2"}, {"uri": "http://me:s3cr@127.0.0.1"}, {"vended-credentials-enabled": "true"}:
        ice.configure(front, wrong)
        message = ice.error("SELECT 1")
        assert "iceberg.rest-catalog." in message and "s3cr" not in message


def test_sigv4_and_no_staging_as_with_glue(ice, front):
    prefix, refuses, properties = "catalogs/123:s3tablescatalog%2Fb", False, {}

    def answer(request):
        if request.path == "/v1/config":
            return 200, {"defaults": {"prefix": "unused"}, "overrides": {"prefix": prefix}}
        if request.method == "POST" and (request.json.get("stage-create") or (refuses and request.is_commit)):
            return refusal(400, "InvalidInputException", "Stage create is not supported")
        if request.path.endswith(ice.schema):
            return 200, {"namespace": [ice.schema], "properties": properties}
        if "/views" in request.path:
            return refusal(406, "UnsupportedOperationException")
        return front.behind.request(request.method, request.target.replace(prefix, "warehouse"), request.body.encode())

    ice.configure(front, {"security": "SIGV4", "signing-name": "glue", "warehouse": "123:s3tablescatalog/b"})
    front.answer = answer
    assert "has no location" in ice.error("CREATE TABLE t (n int)")
    properties["location"] = f"s3://warehouse/{ice.schema}"
    create = "CREATE TABLE {} WITH (partitioning = ARRAY['n']) AS SELECT 1 n"
    assert ice.rows(create.format("t") + "; INSERT INTO t VALUES 2; SELECT sum(n) FROM t")[-1] == [3]
    refuses = True
    assert "HTTP 400" in ice.error(create.format("u"))
    assert (ice.rows("SHOW TABLES"), ice.files()) == ([["t"]], 2)
    requests, signatures = [], []
    for request in front.requests:
        parts = dict(part.split("=") for part in request.headers["authorization"].removeprefix("AWS4-HMAC-SHA256 ").split(", "))
        requests.append([request.method, front.url + request.target, {name: request.headers[name] for name in parts["SignedHeaders"].split(";")}, request.body])
        signatures.append(parts["Signature"])
    assert ice.pyiceberg("sign", keys=["testuser", "testsecret"], requests=requests) == signatures
