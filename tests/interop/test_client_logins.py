"""Python's `trino` and `prestodb` clients and Trino's Java client log in over TLS."""

import subprocess
from pathlib import Path

import prestodb
import pytest
import trino
from conftest import TIMEOUT
from installed_clients import JAVA, TRINO, needs
from logins import BOTH, HTTPS, Nodes, certificate, token

SQL = "SELECT current_user, count(*) FROM tpch.tiny.lineitem"


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with Nodes(tmp_path_factory.mktemp("guarded")) as nodes:
        server = nodes.start(HTTPS | BOTH)
        server.authority = nodes.folder / "authority.pem"
        server.authority.write_text(certificate())
        yield server


@pytest.fixture(autouse=True)
def trust(guarded, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(guarded.authority))


def fetch(client, server, sql=SQL, **options):
    cursor = client.dbapi.connect(host="localhost", port=server.port, http_scheme="https", **options).cursor()
    cursor.execute(sql)
    return cursor.fetchall()


@pytest.mark.parametrize("client", [trino, prestodb], ids=["trino", "prestodb"])
def test_a_password(client, guarded):
    right, wrong = client.auth.BasicAuthentication("ann", "ann's word"), client.auth.BasicAuthentication("ann", "guess")
    assert fetch(client, guarded, user="ann", auth=right) == [["ann", 60175]]
    assert len(fetch(client, guarded, "SELECT * FROM tpch.tiny.orders", user="ann", auth=right)) == 15000
    for auth in (wrong, None):
        with pytest.raises(client.exceptions.HttpError, match="401"):
            fetch(client, guarded, user="ann", auth=auth)


def test_a_token(guarded):
    assert fetch(trino, guarded, auth=trino.auth.JWTAuthentication(token({"sub": "bob"}))) == [["bob", 60175]]
    with pytest.raises(trino.exceptions.HttpError, match="expired"):
        fetch(trino, guarded, auth=trino.auth.JWTAuthentication(token({"sub": "bob", "exp": 1})))


def test_a_token_from_prestodb_which_has_no_class_for_one(guarded):
    class Token(prestodb.auth.BasicAuthentication):
        def set_http_session(self, session):
            session.headers["Authorization"] = f"Bearer {token({'sub': 'bob'})}"
            return session

    assert fetch(prestodb, guarded, user="bob", auth=Token("", "")) == [["bob", 60175]]


@needs(TRINO)
def test_the_java_client(guarded):
    logins = ["ann:ann's word", token({"sub": "bob"}), "ann:guess"]
    java = [*JAVA, Path(__file__).with_name("LoginClient.java")]
    lines = subprocess.check_output([*java, f"https://localhost:{guarded.port}", guarded.authority, SQL, *logins], text=True, timeout=TIMEOUT).splitlines()
    assert lines[:2] == ["[ann, 60175]", "[bob, 60175]"] and lines[2].startswith("Authentication failed")


@needs(TRINO)
def test_stores_that_keytool_made(tmp_path):
    def keytool(*arguments):
        subprocess.run([TRINO / "bin" / "keytool", *map(str, arguments), "-storepass", "changeit", "-noprompt"], check=True, capture_output=True)

    keys, trusted, exported = (tmp_path / name for name in ("keys.p12", "trusted.p12", "exported.pem"))
    keytool("-genkeypair", "-keyalg", "RSA", "-dname", "CN=node", "-ext", "san=ip:127.0.0.1", "-keystore", keys)
    keytool("-exportcert", "-rfc", "-keystore", keys, "-file", exported)
    keytool("-importcert", "-keystore", trusted, "-file", exported)
    stores = {"http-server.https.keystore": keys, "internal-communication.https.truststore": trusted}
    settings = HTTPS | {"internal-communication.https.required": "true", "internal-communication.shared-secret": "a secret for this test"}
    settings |= {f"{name}.path": path for name, path in stores.items()} | {f"{name}.key": "changeit" for name in stores}
    with Nodes(tmp_path) as nodes:
        coordinator = nodes.start(settings, "--no-local-worker")
        coordinator.trust(exported.read_text())
        nodes.start(settings, "--coordinator", coordinator.url, role="worker").await_log("Joined")
        assert coordinator.run(SQL).rows == [["test", 60175]]
