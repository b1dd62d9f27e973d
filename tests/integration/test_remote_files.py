"""S3 and https:// against a stand-in that fails on request. tests/interop/test_s3.py has the real server."""

import json
import ssl
import subprocess
import threading
from datetime import datetime, timedelta, timezone
from pathlib import Path
from urllib.parse import parse_qs

import pytest
from stand_in import DROP, StandIn, error

PEOPLE = (Path(__file__).resolve().parents[1] / "data" / "parquet" / "people.parquet").read_bytes()  # two rows
NO_KEYS = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}
COUNT = "SELECT count(id) FROM 's3://b/t/a.parquet'"
COPY = "COPY (SELECT 1 x) TO 's3://b/new.parquet'"
LARGE_COPY = "COPY (SELECT rpad(cast(orderkey AS varchar), 1200, 'x') s FROM tpch.tiny.orders) TO 's3://b/new.parquet' WITH (compression = 'none')"


@pytest.fixture
def s3():
    server = StandIn()
    server.objects["/b/t/a.parquet"] = PEOPLE
    yield server
    server.close()


@pytest.fixture(scope="module")
def orders(command, tmp_path_factory):
    """Larger than what one request for a footer brings."""
    path = tmp_path_factory.mktemp("orders") / "orders.parquet"
    command.output(f"COPY (SELECT * FROM tpch.tiny.orders) TO '{path}'")
    return path.read_bytes()


def is_read(request):
    return "Range" in request.headers


def is_commit(request):
    return request.method in ("PUT", "POST") and "partNumber" not in request.query and "uploads" not in request.query


def test_listings_are_paged_and_deep_folders_cost_no_more(command, s3):
    s3.page_keys = 7
    s3.objects = {f"/b/t/k={n % 5}/j={n}/a +%&é?#.parquet": PEOPLE for n in range(20)} | {"/b/t/": b"", "/b/t/_SUCCESS": b"", "/b/t2/a.parquet": PEOPLE}
    assert command.rows("--data", "s3://b", "SELECT count(id), count(DISTINCT j) FROM t", env=s3.environment) == [[40, 20]]
    assert sum(request.query.get("prefix", "").startswith("t/") for request in s3.requests) == 4
    assert command.rows("SELECT count(*) FROM 's3a://b/t/k=[12]/**/*.parquet'", env=s3.environment) == [[16]]


def test_a_key_with_two_slashes_is_not_lost(command, s3):
    s3.objects["/b/t//b.parquet"] = PEOPLE
    assert command.rows("SELECT count(id) FROM 's3://b/t'", env=s3.environment) == [[4]]


def test_passing_faults_are_retried(command, s3):
    def cut_short(request):
        status, body, headers = s3.serve(request)
        return status, body[:9], headers | {"Content-Length": len(body)}

    left = s3.fail(is_read, error(503, "SlowDown"), cut_short, error(400, "RequestTimeout"))
    assert command.rows(COUNT, env=s3.environment) == [[2]] and not left


def test_a_refusal_is_final_and_shows_no_secret(command, s3):
    left = s3.fail(is_read, *[error(403, "AccessDenied")] * 2)
    message = command.error(COUNT, env=s3.environment | {"AWS_SESSION_TOKEN": "s3cret"})
    assert "s3://b/t/a.parquet" in message and "403 AccessDenied" in message and "s3cret" not in message and len(left) == 1


@pytest.mark.parametrize("listing", [b"<html>", b"<R><IsTruncated>true</IsTruncated></R>", b"<!DOCTYPE R [<!ENTITY a 'b'>]><R><IsTruncated>false</IsTruncated></R>"])
def test_a_bad_listing_is_an_error(command, s3, listing):
    s3.intercept = lambda request: (200, listing, {})
    assert "not a listing" in command.error("--data", "s3://b", "SELECT * FROM t", env=s3.environment)


def test_the_region_is_learned_once(command, s3):
    s3.intercept = lambda request: request.scope[2] != "eu-west-3" and error(301, "PermanentRedirect", **{"x-amz-bucket-region": "eu-west-3"})
    assert command.rows("--data", "s3://b", "SELECT count(id) FROM t", env=s3.environment) == [[2]]
    assert [request.scope[2] for request in s3.requests].count("us-east-1") <= 2


def test_a_file_that_changes_is_not_read_in_halves(command, s3, orders):
    s3.objects["/b/o.parquet"] = orders
    s3.fail(is_read, None, lambda request: s3.objects.update({"/b/o.parquet": orders[:9] + b"?" + orders[10:]}))
    assert "changed while the query ran" in command.error("SELECT sum(orderkey) FROM 's3://b/o.parquet'", env=s3.environment)


def test_splits_travel_together_and_hold_no_thread(s3, orders, start_server):
    s3.objects = {f"/b/t/{n}.parquet": orders for n in range(8)}
    server = start_server("--data", "s3://b", "--threads", "1", env=s3.environment)
    together, release = threading.Barrier(9), threading.Event()

    def stall(request):
        if request.headers.get("Range", "").startswith("bytes=4-"):
            together.wait(60)
            release.wait(60)

    s3.intercept = stall
    page = server.post("SELECT sum(orderkey) FROM lake.default.t").json
    together.wait(60)
    assert server.run("SELECT count(*) FROM tpch.tiny.nation WHERE name < 'C'").rows == [[3]]
    server.request("DELETE", page["nextUri"])
    server.stop()  # which would wait for fetches that went on
    release.set()


def test_the_tables_of_a_query_are_opened_together(command, s3):
    s3.objects |= {"/b/u/a.parquet": PEOPLE, "/b/unused/a.parquet": PEOPLE}
    together = threading.Barrier(2)
    s3.fail(is_read, *[lambda request: together.wait(60) is None] * 2)
    assert command.rows("--data", "s3://b", "WITH unused AS (TABLE u) SELECT count(*) FROM t, unused", env=s3.environment) == [[4]]
    assert not together.broken and not any("unused" in request.path for request in s3.requests)


def test_a_limit_leaves_most_files_alone(command, s3, orders):
    s3.objects = {f"/b/t/{n}.parquet": orders for n in range(60)}
    assert len(command.rows("--threads", "2", "SELECT orderkey FROM 's3://b/t' LIMIT 1", env=s3.environment)) == 1
    assert sum(request.headers.get("Range", "").startswith("bytes=4-") for request in s3.requests) < 30


def test_a_server_keeps_to_its_prefix(s3, start_server):
    s3.objects |= {"/b/t2/a.parquet": PEOPLE, "/c/t/a.parquet": PEOPLE}
    server = start_server("--data", "s3://b/t", env=s3.environment)
    assert [server.run(f"SELECT count(*) FROM '{path}'").rows for path in ("a.parquet", "s3n://b/t/*")] == [[[2]]] * 2
    for path in ("s3://b/t2/a.parquet", "s3://b/t*", "s3://c/t/a.parquet", "../t2/a.parquet", "%2e%2e/t2/a.parquet", f"{s3.url}/b/t/a.parquet", __file__):
        assert server.run(f"SELECT * FROM '{path}'").error["errorName"] in ("PERMISSION_DENIED", "INVALID_PATH", "TABLE_NOT_FOUND")
    assert server.run("COPY (SELECT 1 x) TO 's3://b/x.parquet'").error["errorName"] == "PERMISSION_DENIED"
    assert all(f"{request.path}/{request.query.get('prefix', '')}".startswith("/b/t/") for request in s3.requests)


def test_an_operator_allows_a_server_more_locations(s3, start_server, tmp_path):
    s3.objects |= {"/c/open/a.parquet": PEOPLE, "/c/opener/a.parquet": PEOPLE}
    for name in "etc", "our files":
        (tmp_path / name).mkdir()
    (tmp_path / "etc/config.properties").write_text(f"stretto.allowed-locations=s3://c/open/ , {s3.url}/b/t,{tmp_path}/our files")
    s3.intercept = lambda request: request.path == "/b/t/moved.parquet" and (302, b"", {"Location": "/c/open/a.parquet"})
    server = start_server("--etc", tmp_path / "etc", env=s3.environment)
    assert server.run(f"COPY (SELECT * FROM 's3://c/open') TO '{tmp_path}/our files/a.parquet'").rows == [[2]]
    for folder in "s3://c/open", f"{s3.url}/b/t", f"{tmp_path}/our files":
        assert server.run(f"SELECT count(id) FROM '{folder}/a.parquet'").rows == [[2]]
    for path in "s3://c/opener/a", "s3://b/t/a", f"{s3.url}/c/open/a", f"{s3.url}/b/t/moved", f"{s3.url}/b/t/../../c/open/a", f"{tmp_path}/a", "a":
        assert server.run(f"SELECT * FROM '{path}.parquet'").error["errorName"] == "PERMISSION_DENIED"


@pytest.mark.parametrize("location", ["https://", "https://127.0.0.1/a?b", "hdfs://127.0.0.1/a"])
def test_a_location_that_would_allow_nothing_stops_start_up(command, tmp_path, location):
    (tmp_path / "config.properties").write_text(f"stretto.allowed-locations={location}")
    done = command.run("server", "--port", "0", "--etc", tmp_path)
    assert done.returncode and "stretto.allowed-locations" in done.stderr


@pytest.mark.parametrize("sql, count", [(COPY, 1), (LARGE_COPY, 15000)], ids=["whole", "parts"])
def test_a_commit_knows_its_own_work_when_the_answer_is_lost(command, s3, sql, count):
    left = s3.fail(is_commit, lambda request: s3.serve(request) and DROP)
    command.output(sql, env=s3.environment)
    assert command.rows("SELECT count(*) FROM 's3://b/new.parquet'", env=s3.environment) == [[count]]
    assert not left and not s3.uploads


def test_a_commit_yields_to_another_writer(command, s3):
    s3.fail(is_commit, error(409, "ConditionalRequestConflict"), lambda request: s3.objects.update({"/b/new.parquet": b"theirs"}))
    assert "ALREADY_EXISTS" in command.error(COPY, env=s3.environment)
    assert s3.objects["/b/new.parquet"] == b"theirs"


@pytest.mark.parametrize("matches, reply", [(lambda request: request.query.get("partNumber") == "2", error(403, "Denied")), (is_commit, error(200, "Denied"))])
def test_a_failed_upload_is_aborted(command, s3, matches, reply):
    s3.fail(matches, reply)
    assert "Denied" in command.error(LARGE_COPY, env=s3.environment)
    assert not s3.uploads and "/b/new.parquet" not in s3.objects


def grant(key, seconds=3600):
    expiry = (datetime.now(timezone.utc) + timedelta(seconds=seconds)).strftime("%Y-%m-%dT%H:%M:%SZ")
    return {"AccessKeyId": key, "SecretAccessKey": "s3cret", "Token": "t", "SessionToken": "t", "Expiration": expiry}


def as_json(value):
    return 200, json.dumps(value).encode(), {}


def as_xml(value):
    return 200, f"<R>{''.join(f'<{name}>{text}</{name}>' for name, text in value.items())}</R>".encode(), {}


def keys_used(command, s3, settings):
    s3.requests.clear()
    assert command.rows(COUNT, env=s3.environment | NO_KEYS | settings) == [[2]]
    return [request.scope[0] for request in s3.requests if request.path.startswith("/b")]


def test_profiles(command, s3, tmp_path):
    (tmp_path / "keys").write_text("[default]\naws_access_key_id=plain\naws_secret_access_key = s3cret\n")
    (tmp_path / "config").write_text(
        "[profile role]\nrole_arn = arn:r\nsource_profile = default\ns3 =\n  region = no\nregion = eu-north-1\n"
        f"[profile process]\ncredential_process = echo '{json.dumps(grant('made'))}'\n"
    )
    files = {"AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "keys"), "AWS_CONFIG_FILE": str(tmp_path / "config")}
    s3.intercept = lambda request: request.path == "/" and request.scope[:3:2] == ["plain", "eu-north-1"] and as_xml(grant("assumed"))
    for profile, key in ("", "plain"), ("role", "assumed"), ("process", "made"):
        assert set(keys_used(command, s3, files | {"AWS_PROFILE": profile})) == {key}
    assert "'other': there is none" in command.error(COUNT, env=s3.environment | NO_KEYS | files | {"AWS_PROFILE": "other"})
    assert set(keys_used(command, s3, {})) == {None}


def test_a_web_identity_is_renewed_when_s3_calls_it_expired(command, s3, tmp_path):
    (tmp_path / "token").write_text("first\n")

    def intercept(request):
        if request.path == "/":
            return as_xml(grant(parse_qs(request.body.decode())["WebIdentityToken"][0]))
        if is_read(request) and request.scope[0] == "first":
            (tmp_path / "token").write_text("second")
            return error(400, "ExpiredToken")

    s3.intercept = intercept
    keys = keys_used(command, s3, {"AWS_WEB_IDENTITY_TOKEN_FILE": str(tmp_path / "token"), "AWS_ROLE_ARN": "arn:r"})
    assert (keys[0], keys[-1]) == ("first", "second")


def test_a_container_is_asked_again_once_its_keys_run_out(command, s3):
    settings = {"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{s3.url}/keys", "AWS_CONTAINER_AUTHORIZATION_TOKEN": "proof"}
    s3.fail(lambda request: request.headers["Authorization"] == "proof", as_json(grant("old", 0)), as_json(grant("new")))
    keys = keys_used(command, s3, settings)
    assert keys.count("old") == 1 and keys[-1] == "new"
    elsewhere = {"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"http://other.localhost:{s3.server_port}/keys"}
    assert "must use HTTPS" in command.error(COUNT, env=s3.environment | NO_KEYS | elsewhere)


def test_an_instance_gives_keys_within_a_session(command, s3):
    roles = "/latest/meta-data/iam/security-credentials/"
    replies = {
        ("PUT", "/latest/api/token", None): (200, b"session", {}),
        ("GET", roles, "session"): (200, b"reader\n", {}),
        ("GET", roles + "reader", "session"): as_json(grant("instance")),
    }
    s3.intercept = lambda request: replies.get((request.method, request.path, request.headers["X-aws-ec2-metadata-token"]))
    stand_in = {"AWS_EC2_METADATA_SERVICE_ENDPOINT": s3.url}
    assert set(keys_used(command, s3, stand_in | {"AWS_EC2_METADATA_DISABLED": "false"})) == {"instance"}
    assert set(keys_used(command, s3, stand_in)) == {None}


def test_https_needs_a_trusted_certificate_and_stays_secure(command, s3, tmp_path):
    pem = tmp_path / "server.pem"
    options = "-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", "req", *options.split(), "-keyout", tmp_path / "key", "-out", pem], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem, tmp_path / "key")
    web, trusting = StandIn(tls), {"SSL_CERT_FILE": str(pem)}
    web.objects["/a b.parquet"] = PEOPLE
    moves = {"/moved": "a%20b.parquet", "/down": f"{s3.url}/b/t/a.parquet", "/circle": "/circle"}
    web.intercept = lambda request: request.path in moves and (302, b"", {"Location": moves[request.path]})
    assert command.rows(f"SELECT count(id) FROM '{web.url}/moved?key=*'", env=trusting) == [[2]]
    message = command.error(f"SELECT * FROM '{web.url}/a b.parquet?key=s3cret'").splitlines()[0]
    assert "certificate" in message and "s3cret" not in message
    assert "certificate" in command.error(f"SELECT * FROM 'https://localhost:{web.server_port}/moved'", env=trusting)
    assert "not secure" in command.error(f"SELECT * FROM '{web.url}/down'", env=trusting)
    assert "without end" in command.error(f"SELECT * FROM '{web.url}/circle'", env=trusting)
    web.close()


def test_a_server_that_ignores_ranges_is_asked_once(command, s3, orders):
    s3.intercept = lambda request: (200, orders, {})
    assert command.rows(f"SELECT count(comment) FROM '{s3.url}/orders.parquet'") == [[15000]]
    assert len(s3.requests) == 1
