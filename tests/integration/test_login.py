"""TLS, passwords and tokens: who gets in, as whom, and what stops a server from starting."""

import base64
import json
import re
import socket
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jwt
import pytest
from conftest import TIMEOUT
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from logins import ANN, BOTH, HMAC_KEY, HTTPS, JWT, PASSWORD, Nodes, base64url, basic, bearer, certificate, key_and_certificate, openssl, pbkdf2, token, write_etc
from stand_in import StandIn

SOURCE = Path(__file__).resolve().parents[2] / "src"
AS_ANN, AS_BOB = basic("ann", "ann's word"), basic("bob", "builder")
WRONG_PASSWORD = "401 Access Denied: Invalid credentials"
SECRET = {"internal-communication.shared-secret": "a secret for these tests only"}
INTERNAL = SECRET | {"internal-communication.https.required": "true"}
KEY_FILE = "http-server.authentication.jwt.key-file"
GROUPS = "SELECT count(*), sum(n) FROM (SELECT count(*) n FROM tpch.tiny.lineitem GROUP BY orderkey)"
SPREAD = ["--no-local-worker", "--session", "force_exchanges=true"]


@pytest.fixture
def nodes(tmp_path):
    with Nodes(tmp_path) as started:
        yield started


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with Nodes(tmp_path_factory.mktemp("guarded")) as started:
        required = {"http-server.authentication.jwt.required-issuer": "us", "http-server.authentication.jwt.required-audience": "stretto"}
        yield started.start(HTTPS | BOTH | SECRET | required, files={"password.db": f"# users\r\n{ANN}\r\n\r\n {pbkdf2('bob', 'builder')}\n{pbkdf2('zoë', 'pä:ss')}"})


def claims(**changes):
    return {name: value for name, value in ({"sub": "ann", "iss": "us", "aud": "stretto"} | changes).items() if value is not None}


def await_true(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def routes_in(name):
    """Every row of the file's table, so that a new route is tested from the day that it is added."""
    macros = dict(re.findall(r'#define (\w+_PATH) "([^"]*)"', "".join(path.read_text() for path in SOURCE.rglob("*.h"))))
    [table] = re.findall(r"Route routes\[\] = \{(.*?)\{0\}", (SOURCE / "server" / name).read_text(), re.DOTALL)
    rows = re.findall(r'\{(?:NULL|"(\w+)"), (\w*) ?(?:"([^"]*)")?, \w+\}', table)
    assert len(rows) == table.count("{")
    return [(method or "GET", (macros[macro] if macro else "") + rest.replace("*", "x")) for method, macro, rest in rows], set(macros.values())


def test_every_route_refuses_a_stranger(guarded, nodes):
    assert {path.name for path in SOURCE.rglob("*.c") if re.search(r"Route \w+\[\]", path.read_text())} == {"server.c", "worker_role.c"}
    worker = nodes.start(SECRET, "--coordinator", guarded.urls[0], role="worker")
    strangers = [{"X-Trino-User": "ann"}, basic("ann", "guess"), bearer(token(claims(), b"x" * 64))]
    probes = {("GET", "/v1/info"): 200, ("GET", "/v1/info/state"): 200}
    console = {("GET", "/"): 302, ("GET", "/ui"): 302, ("GET", "/ui/x"): 404, ("POST", "/ui/"): 405}  # its files hold no data
    for node, name in ((guarded, "server.c"), (worker, "worker_role.c")):
        routes, paths = routes_in(name)
        for method, path in [*routes, *(("POST", path) for path in paths), ("GET", "/"), ("GET", "/v1/info/../query")]:
            statuses = {node.request(method, url + path, None, headers).status for url in node.urls for headers in strangers}
            public = probes | (console if node is guarded else {})
            assert statuses == {public[method, path]} if (method, path) in public else statuses <= {401, 403}, (method, path)
    assert guarded.request("PUT", guarded.urls[0] + "/v1/announcement/x", None, AS_ANN).status == 401


def test_passwords(guarded):
    assert [guarded.user(headers) for headers in (AS_ANN, AS_BOB, AS_ANN | {"X-Trino-User": "ann"})] == ["ann", "bob", "ann"]
    assert [guarded.user(basic("zoë", "pä:ss", encoding)) for encoding in ("utf-8", "latin-1")] == ["zoë", "zoë"]
    for user, password in (("ann", "builder"), ("Ann", "ann's word"), ("ann", "ann's word "), ("nobody", "ann's word"), ("bob", ""), ("ann", "x" * 900)):
        assert guarded.user(basic(user, password)) == WRONG_PASSWORD
    for malformed in ("Basic", "Basic !", "Basic YW5u", "Negotiate abc", "Basic " + "YTpi" * 2000, basic("bob", "builder\0x")["Authorization"]):
        assert guarded.user({"Authorization": malformed}).startswith("401 Unauthorized")
    assert guarded.post("SELECT 1").headers.get_all("WWW-Authenticate") == ['Basic realm="Stretto"', 'Bearer realm="Stretto", token_type="JWT"']


def test_the_plain_port_neither_takes_nor_asks_for_a_password(guarded):
    for headers in (AS_ANN, AS_ANN | {"X-Forwarded-Proto": "https"}, bearer(token(claims())), {}):
        reply = guarded.request("POST", guarded.urls[0] + "/v1/statement", b"SELECT 1", headers)
        assert reply.status == 403 and b"use https://" in reply.body and "WWW-Authenticate" not in reply.headers


def test_a_next_uri_serves_only_its_user(guarded):
    uri = guarded.post("SELECT 1", AS_ANN).json["nextUri"]
    assert uri.startswith(guarded.url)
    assert [guarded.request(method, uri, None, headers).status for headers in ({}, AS_BOB) for method in ("GET", "DELETE")] == [401, 401, 404, 404]
    assert guarded.request("GET", uri, None, AS_ANN).json["data"] == [[1]]
    assert guarded.request("GET", uri, None, AS_BOB).status == 404
    assert guarded.request("GET", uri, None, bearer(token(claims(exp=1)))).json["data"] == [[1]]  # a query outlasts its token


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        (token(claims(exp=2**33, nbf=1.5, aud=["other", "stretto"])), "ann"),
        (jwt.encode(claims(), HMAC_KEY, "HS512"), "ann"),
        (token(claims(exp=1)), "expired"),
        (token(claims(exp="never")), "malformed"),
        (token(claims(nbf=2**33)), "not valid yet"),
        (token(claims(iss="them")), "issuer"),
        (token(claims(iss=None)), "issuer"),
        (token(claims(aud=["other"])), "audience"),
        (token(claims(aud=None)), "audience"),
        (token(claims(sub=None)), "names no user"),
        (token(claims(sub="ann\0")), "malformed"),
        (token(claims(sub="ann\r\nX: y")), "control characters"),
        (token(b'{"sub": "ann", "sub": "bob", "iss": "us", "aud": "stretto"}'), "malformed"),
        (token(claims(), b"x" * 64), "signature is wrong"),
        (token(claims())[:-3], "signature is wrong"),
        (token(claims(), alg="none"), "signature is wrong"),
        (token(claims(), alg="RS256"), "signature is wrong"),
        (token(claims(), crit=["b64"]), "not a signed JWT"),
        (f"{base64url({'alg': 'none'})}.{base64url(claims())}.", "not a signed JWT"),
        ("..", "not a signed JWT"),
    ],
    ids=lambda value: "" if "." in value else value,
)
def test_tokens(guarded, text, outcome):
    user = guarded.user(bearer(text))
    assert user == "ann" if outcome == "ann" else user.startswith("401 ") and outcome in user


@pytest.fixture(scope="module")
def signers():
    by_rsa = rsa.generate_private_key(65537, 2048)
    curves = {"ES256": ec.SECP256R1, "ES384": ec.SECP384R1, "ES512": ec.SECP521R1}
    keys = {name: ec.generate_private_key(curve()) for name, curve in curves.items()} | {"EdDSA": ed25519.Ed25519PrivateKey.generate()}
    return keys | {kind + size: by_rsa for kind in ("RS", "PS") for size in ("256", "384", "512")}


def public_pem(key):
    return key.public_key().public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)


def test_a_file_for_each_key_id(nodes, signers):
    files = {f"keys/{name}.pem": public_pem(key) for name, key in signers.items()} | {"keys/default-key.pem": certificate()}
    server = nodes.start(HTTPS | JWT | {KEY_FILE: "etc/keys/${KID}.pem", "http-server.authentication.jwt.principal-field": "email"}, files=files)
    who = {"sub": "7", "email": "ann@example.test"}
    for name, key in signers.items():
        assert server.user(bearer(jwt.encode(who, key, name, {"kid": name}))) == who["email"]
        # A public key is no secret, so it must not serve as an HMAC's.
        assert "signature is wrong" in server.user(bearer(token(who, public_pem(key), kid=name)))
    assert server.user(bearer(jwt.encode(who, key_and_certificate().split("-----BEGIN CERT")[0], "ES256"))) == who["email"]
    assert "signature is wrong" in server.user(bearer(jwt.encode(who, signers["ES384"], "ES384", {"kid": "ES256"})))
    assert "unknown key" in server.user(bearer(jwt.encode(who, signers["ES256"], "ES256", {"kid": "../keys/ES256"})))


def test_keys_come_from_a_key_set_and_follow_it(nodes, signers):
    def member(name, **more):
        return json.loads(jwt.get_algorithm_by_name(name).to_jwk(signers[name].public_key())) | {"kid": name} | more

    def user(name, kid=None):
        return server.user(bearer(jwt.encode({"sub": "ann"}, signers[name], name, {"kid": kid or name})))

    issuer = StandIn()
    try:
        keys = [member("RS256", alg="RS256"), member("ES512"), member("EdDSA"), member("PS256", use="enc"), {"kty": "oct", "kid": "s", "k": base64url(HMAC_KEY)}]
        issuer.intercept = lambda request: (200, json.dumps({"keys": keys}).encode(), {})
        server = nodes.start(HTTPS | JWT | {KEY_FILE: f"{issuer.url}/jwks"})
        assert [user(name) for name in ("RS256", "ES512", "EdDSA")] == ["ann"] * 3
        assert "signature is wrong" in user("PS256", "RS256") and "unknown key" in user("PS256")
        assert "unknown key" in server.user(bearer(token({"sub": "ann"}, kid="s")))
        keys = [member("ES256")]
        await_true(lambda: user("ES256") == "ann")
        assert "unknown key" in user("RS256")
    finally:
        issuer.close()


def test_a_server_starts_while_its_issuer_is_down(nodes):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = nodes.start(HTTPS | BOTH | {KEY_FILE: f"https://me:hush@127.0.0.1:{closed.getsockname()[1]}/jwks?key=hush"})
        assert server.user(bearer(token({"sub": "ann"}))) == "503 The server cannot load the keys that sign tokens"
        assert server.user(AS_ANN) == "ann"
    assert "hush" not in server.await_log("nobody can log in this way")


def replace(path, text):
    path.with_name(".new").write_text(text)
    path.with_name(".new").replace(path)


def test_a_changed_password_file_takes_effect(nodes):
    server = nodes.start(HTTPS | PASSWORD)
    assert [server.user(headers) for headers in (AS_ANN, AS_BOB, basic("bob", "new"))] == ["ann", "bob", WRONG_PASSWORD]
    replace(server.etc / "password.db", pbkdf2("bob", "new"))
    await_true(lambda: server.user(basic("bob", "new")) == "bob")
    assert server.user(AS_ANN) == server.user(AS_BOB) == WRONG_PASSWORD
    replace(server.etc / "password.db", "bob:hush")
    assert "hush" not in server.await_log("line 1 is not USER:HASH")
    assert server.user(basic("bob", "new")) == WRONG_PASSWORD
    replace(server.etc / "password.db", ANN)
    await_true(lambda: server.user(AS_ANN) == "ann")


def test_a_slow_hash_holds_up_no_one_who_has_logged_in(nodes):
    server = nodes.start(HTTPS | PASSWORD, files={"password.db": f"{ANN}\nslow:999999999:00:{'0' * 40}"})
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(server.user, [AS_ANN] * 4)) == ["ann"] * 4
    with server.tls.wrap_socket(socket.create_connection(("127.0.0.1", server.port)), server_hostname="localhost") as waiting:
        waiting.sendall(f"GET /v1/query HTTP/1.1\r\nHost: localhost\r\nAuthorization: {basic('slow', 'x')['Authorization']}\r\n\r\n".encode())
        assert [server.user(AS_ANN) for _ in range(3)] == ["ann"] * 3
    server.status = -9
    server.process.kill()


def test_user_mapping(nodes):
    rules = [{"pattern": "root@.*", "allow": False}, {"pattern": "(?<name>.+)@(.+)\\.test", "user": "${name}_$2", "case": "upper"}]
    mapping = {"http-server.authentication.password.user-mapping.pattern": "(.*)@example\\\\.test", "http-server.authentication.jwt.user-mapping.file": "map.json"}
    files = {"map.json": json.dumps({"rules": rules}), "password.db": f"{ANN}\n{pbkdf2('bob@example.test', 'x')}"}
    server = nodes.start(HTTPS | BOTH | mapping, files=files)
    assert server.user(basic("bob@example.test", "x") | {"X-Trino-User": "bob@example.test", "X-Trino-Original-User": "bob@example.test"}) == "bob"
    assert server.user(AS_ANN) == "401 No user mapping patterns match the principal"
    assert [server.user(bearer(token({"sub": name}))) for name in ("zoë@uk.test", "root@uk.test")] == ["ZOË_UK", "401 Principal is not allowed"]


def test_behind_a_proxy(nodes):
    def origin(headers):
        reply = server.post("SELECT 1", AS_ANN | headers)
        return reply.json["nextUri"].split("/v1/")[0] if reply.status == 200 else reply.status

    server = nodes.start(PASSWORD | {"http-server.process-forwarded": "true", "http-server.allowed-hosts": "*.example.test"}, "--allowed-host", "inner")
    secure = {"X-Forwarded-Proto": "https"}
    assert origin(secure | {"Host": "sql.example.test", "X-Forwarded-Port": "443", "Origin": "https://sql.example.test"}) == "https://sql.example.test"
    assert origin(secure | {"Host": "inner:1", "X-Forwarded-Host": "a.example.test, inner", "X-Forwarded-Port": "8443"}) == "https://a.example.test:8443"
    assert origin({"Forwarded": 'for=192.0.2.1;Proto=https;host="b.example.test:9", proto=http'}) == "https://b.example.test:9"
    for headers in ({}, {"X-Forwarded-Proto": "http, https"}, secure | {"X-Forwarded-Host": "other.test"}, secure | {"Host": "inner", "X-Forwarded-Port": '1"'}, secure | {"Origin": "https://other.test"}):
        assert origin(headers) == 403


def test_any_host_name_will_do_with_a_log_in(guarded):
    assert guarded.post("SELECT 1", AS_ANN | {"Host": "sql.example.test"}).json["nextUri"].startswith("https://sql.example.test/")


def pkcs12(tmp_path, *arguments):
    (tmp_path / "in.pem").write_text(key_and_certificate())
    return openssl("pkcs12", "-export", "-in", tmp_path / "in.pem", "-passout", "pass:hush", *arguments)


def test_kinds_of_key_store(nodes, tmp_path):
    encrypted = certificate().encode() + openssl("pkcs8", "-topk8", "-passout", "pass:hush", input=key_and_certificate().encode())
    for store in (pkcs12(tmp_path), encrypted):
        server = nodes.start(HTTPS | {"http-server.https.keystore.key": "hush", "http-server.http.enabled": "false"}, files={"server.pem": store})
        assert len(server.urls) == 1 and server.url.startswith("https://")
        assert len(server.run("SELECT * FROM tpch.tiny.orders").rows) == 15000


def test_a_renewed_certificate_is_served(nodes):
    def is_served(name):
        return ssl.get_server_certificate(("127.0.0.1", server.port)) == certificate(name)

    server = nodes.start(HTTPS | {"http-server.https.ssl-context.refresh-time": "20ms"})
    replace(server.etc / "server.pem", "half")
    server.await_log("what was read before stays in use")
    assert is_served("server")
    replace(server.etc / "server.pem", key_and_certificate("renewed"))
    await_true(lambda: is_served("renewed"))


def test_only_current_tls_is_spoken(guarded):
    def version(most):
        context = ssl.create_default_context(cadata=certificate())
        context.minimum_version, context.maximum_version = ssl.TLSVersion.MINIMUM_SUPPORTED, most
        context.set_ciphers("ALL:@SECLEVEL=0")
        with context.wrap_socket(socket.create_connection(("127.0.0.1", guarded.port)), server_hostname="localhost") as connection:
            return connection.version()

    assert [version(most) for most in (ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3)] == ["TLSv1.2", "TLSv1.3"]
    with pytest.warns(DeprecationWarning), pytest.raises(OSError):
        version(ssl.TLSVersion.TLSv1_1)


def test_the_secret_alone_gives_nodes_tls(nodes):
    coordinator = nodes.start(HTTPS | PASSWORD | INTERNAL, *SPREAD)
    coordinator.login = AS_ANN
    by_environment = {"STRETTO_SECRET": SECRET["internal-communication.shared-secret"]}
    workers = [
        nodes.start(INTERNAL, "--coordinator", coordinator.url, role="worker"),
        nodes.start({}, "--coordinator", coordinator.url, "--advertise", "localhost", role="worker", env=by_environment),
    ]
    stranger = nodes.start({}, "--coordinator", coordinator.url, role="worker", env={"STRETTO_SECRET": "another secret, just as long"})
    trusting_another = HTTPS | INTERNAL | {"internal-communication.https.truststore.path": "trusted"}
    doubter = nodes.start(trusting_another, "--coordinator", coordinator.url, role="worker", files={"trusted": certificate("renewed")})
    in_clear = nodes.start(SECRET, "--coordinator", coordinator.urls[0], role="worker")
    for worker in workers:
        worker.await_log("Joined")
    assert coordinator.run(GROUPS, {}).rows == [[15000, 60175]]
    in_clear.await_log("must use this node's https:// URL")
    in_clear.status = in_clear.process.wait(TIMEOUT)
    stranger.await_log("Its certificate is not the one of this node's secret")
    assert "certificate" in doubter.await_log("Waiting for the coordinator")
    listed = coordinator.run("SELECT http_uri FROM system.runtime.nodes WHERE NOT coordinator ORDER BY 1", {}).rows
    assert listed == [[f"https://127.0.0.1:{workers[0].port}"], [f"https://localhost:{workers[1].port}"]]


def test_nodes_with_certificates_and_a_trust_store(nodes, tmp_path):
    settings = HTTPS | INTERNAL | {"internal-communication.https.truststore.path": "etc/trusted"}
    coordinator = nodes.start(settings, *SPREAD, files={"trusted": certificate()})
    url, password = f"https://localhost:{coordinator.port}", {"internal-communication.https.truststore.key": "hush"}
    nodes.start(settings | password, "--coordinator", url, role="worker", files={"trusted": pkcs12(tmp_path, "-nokeys")}).await_log("Joined")
    assert coordinator.run(GROUPS).rows == [[15000, 60175]]


def test_coordinators_pass_on_who_logged_in(nodes):
    first = nodes.start(HTTPS | PASSWORD | INTERNAL)
    second = nodes.start(HTTPS | PASSWORD | INTERNAL, "--coordinator", first.url)
    second.await_log("Joined")
    page = first.post("SELECT current_user", AS_ANN).json
    for path in (page["nextUri"].removeprefix(first.url), f"/v1/query/{page['id']}"):
        assert second.request("GET", path, None, AS_BOB).status in (403, 404)
        assert second.request("GET", path, None, AS_ANN).status == 200
    unguarded = nodes.start(HTTPS | INTERNAL, "--coordinator", first.url)
    assert unguarded.request("GET", f"/v1/query/{page['id']}", None, {"X-Trino-User": "ann"}).status == 403


@pytest.mark.parametrize(
    ("settings", "files", "arguments", "message"),
    [
        ({}, {}, ["--bind", "0.0.0.0"], "give --no-auth"),
        (HTTPS | SECRET, {}, ["--bind", "::"], "give --no-auth"),
        (HTTPS | PASSWORD, {}, ["--no-auth"], "contradicts"),
        (PASSWORD, {}, [], "must not travel in clear"),
        (HTTPS | PASSWORD | {"http-server.authentication.allow-insecure-over-http": "true"}, {}, [], "would let anyone in"),
        (HTTPS | {"http-server.authentication.type": "PASSWORD,INSECURE"}, {}, [], "cannot honour INSECURE"),
        (HTTPS | {"http-server.authentication.type": "oauth2"}, {}, [], "cannot honour oauth2"),
        (HTTPS | {KEY_FILE: "etc/hmac.key"}, {}, [], "would have no effect without http-server.authentication.type=JWT"),
        (HTTPS, {"password-authenticator.properties": "password-authenticator.name=file"}, [], "would have no effect"),
        (HTTPS | PASSWORD, {"password-authenticator.properties": "password-authenticator.name=ldap"}, [], "must be 'file'"),
        (HTTPS | PASSWORD, {"password.db": f"{ANN}\nbob:hush"}, [], "line 2 is not USER:HASH"),
        (HTTPS | PASSWORD, {"password.db": ANN.replace("$08$", "$05$")}, [], "cost under 8"),
        (HTTPS | PASSWORD, {"password.db": pbkdf2("bob", "x", 999)}, [], "fewer than 1000"),
        (HTTPS | PASSWORD, {"password.db": f"{ANN}\n{ANN}"}, [], "ann is listed twice"),
        (HTTPS | PASSWORD | {"http-server.authentication.password.user-mapping.pattern": ".*"}, {}, [], "needs a group"),
        (HTTPS | JWT, {"hmac.key": base64.b64encode(b"hush")}, [], "32 bytes or more"),
        (HTTPS | JWT, {"hmac.key": "\n".join(certificate().split("\n")[1:-2])}, [], "a public key without"),
        (HTTPS | JWT | {KEY_FILE: "http://192.0.2.1/jwks?hush"}, {}, [], "must begin with https://"),
        (HTTPS | {"http-server.https.included-cipher": "TLS_AES_128_GCM_SHA256"}, {}, [], "cannot honour"),
        (HTTPS | {"http-server.https.enabled": "false"}, {}, [], "would have no effect without http-server.https.enabled=true"),
        ({"http-server.https.enabled": "true"}, {}, [], "keystore.path is missing"),
        (HTTPS, {"server.pem": certificate()}, [], "both a private key and its certificate"),
        (HTTPS, {"server.pem": key_and_certificate().replace(certificate(), certificate("renewed"))}, [], "do not match"),
        (HTTPS, {"server.pem": b"\xfe\xed\xfe\xed\0\0\0\2"}, [], "JKS"),
        (HTTPS | {"http-server.https.keystore.key": "hush"}, {"server.pem": b"0\x82"}, [], "nor PKCS #12"),
        ({"internal-communication.https.required": "true"}, {}, [], "needs STRETTO_SECRET"),
        ({"internal-communication.shared-secret": "hush"}, {}, [], "at least 16 characters"),
        ({"internal-communication.shared-secret": "a key pasted with its\nLine+Breaks/hush=="}, {}, [], "after internal-communication.shared-secret is not NAME=VALUE"),
        (INTERNAL, {}, ["--coordinator", "http://127.0.0.1:1"], "must begin with https://"),
        ({}, {}, ["--advertise", "http://a"], "must be HOST or HOST:PORT"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_unsafe_or_cannot_be_honoured_stops_the_start(command, tmp_path, settings, files, arguments, message):
    error = command.error("server", "--port", "0", "--etc", write_etc(tmp_path, settings, files), *arguments)
    assert message in error and "hush" not in error


def test_two_secrets_must_agree(command, tmp_path):
    assert "differ" in command.error("server", "--port", "0", "--etc", write_etc(tmp_path, SECRET), env={"STRETTO_SECRET": "another secret, just as long"})
