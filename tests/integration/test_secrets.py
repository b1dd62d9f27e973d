"""Every secret here has "hush" in it, which nothing that Stretto shows may have."""

import json

import pytest
from logins import BOTH, HTTPS, Nodes, basic, bearer, pbkdf2, token
from stand_in import StandIn, error


@pytest.fixture
def web():
    started = StandIn()
    started.objects |= {"/b/good file.tsv": b"a\tb\n1,5\t2\n", "/b/bad.parquet": b"PAR1 and no more", "/b/bad.json": b'{"a": 1}\n{'}
    yield started
    started.close()


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("https://me:hush@host/a?sig=hush#hush", "https://***@host/a?***"),
        ("HTTP://hush@host", "HTTP://***@host"),
        ("https://me:it''s@hush@host/a b?hush hush", "https://***@host/a b?***"),
        (f"https://me:{'hush' * 200}@host/a", "https://***..."),
        ("postgresql://me:hush@host/db, s3://bucket/a?.csv, abfs://box@account/a", "postgresql://***@host/db, s3://bucket/a?.csv, abfs://box@account/a"),
        ("http://a/b@c", "http://a/b@c"),
    ],
    ids=range(6),
)
def test_a_url_in_an_error(command, text, shown):
    message = command.error(f"SELECT CAST('{text}' AS integer)")
    assert f"'{shown}'" in message and "hush" not in message


def test_the_command_does_not_echo_a_signed_url(command):
    _, line, caret = command.error("SELECT 'https://me:hush@host/a?sig=hush', nope").splitlines()
    assert line == "SELECT 'https://***@host/a?***', nope" and caret.index("^") == line.index("nope")


def test_a_server_shows_no_secret(web, tmp_path):
    signed = web.url.replace("//", "//me:hush@") + "/b/{}?X-Amz-Signature=hush/hush=hush/hush"
    rest = "connector.name=iceberg\niceberg.catalog.type=rest\niceberg.rest-catalog.security=OAUTH2\n"
    files = {
        "password.db": pbkdf2("ann", "hush"),
        "catalog/rest.properties": f"{rest}iceberg.rest-catalog.uri={web.url}/rest\niceberg.rest-catalog.oauth2.credential=me:hush\n"
        f"s3.endpoint={web.url}\ns3.aws-access-key=key\ns3.aws-secret-key=hush",
    }
    web.intercept = lambda request: (401, json.dumps({"error": request.body.decode()}).encode(), {}) if "/rest" in request.path else error(403, "No") if "denied" in request.path else None
    settings = HTTPS | BOTH | {"internal-communication.shared-secret": "hush" * 8, "stretto.allowed-locations": signed.split("/b/")[0]}
    good = f"'{signed.format('good file.tsv')}'"
    with Nodes(tmp_path) as nodes:
        server = nodes.start(settings, files=files)
        server.login = basic("ann", "hush") | {"X-Trino-Extra-Credential": "key=hush"}
        assert server.run(f"SELECT b FROM {good}", {}).rows == [[2]]
        assert server.run(f"CREATE VIEW memory.default.v AS SELECT *, 'https://host/?page=1' AS link, {good} AS source FROM {good}", {}).rows == []
        assert server.run("SELECT link FROM memory.default.v", {}).rows == [["https://host/?page=1"]]
        failing = [f"SELECT * FROM '{signed.format(name)}'" for name in ("bad.parquet", "bad.json", "missing.csv", "denied.csv", "*.csv")]
        failing += [f"COPY (SELECT 1 a) TO {good}", f"SELECT 1 {good} {good}", "SELECT * FROM 'https://me:hush@elsewhere.test/a.csv?hush'", "SHOW SCHEMAS FROM rest"]
        results = [server.run(sql, {}) for sql in failing]
        assert all(result.error for result in results)
        showing = [f"EXPLAIN {kind} SELECT * FROM {source}" for source in (good, "memory.default.v") for kind in ("", "ANALYZE VERBOSE", "(TYPE IO)", "(FORMAT JSON)")]
        showing += ["SHOW CREATE VIEW memory.default.v", "SELECT * FROM memory.information_schema.views", "SHOW SESSION"]
        showing += [f"SELECT * FROM system.{table}" for table in ("runtime.queries", "runtime.nodes", "metadata.catalogs")]
        shown = {sql: server.run(sql, {}).rows for sql in showing}
        assert "https://host/?page=1" in shown["SHOW CREATE VIEW memory.default.v"][0][0]
        queries = server.get("/v1/query")
        refusals = [server.user(headers) for headers in (basic("ann", "hush!"), bearer("hush"), bearer(token({"sub": "hush"}, b"x" * 32, kid="hush")))]
        for seen in (*results, *shown.values(), queries, *(server.get(query["self"]) for query in queries), refusals):
            assert "hush" not in str(seen)
    assert "hush" not in server.log
