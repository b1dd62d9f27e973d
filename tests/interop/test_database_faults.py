"""A database that is down, stops or freezes; cancelling; and the connections that are kept."""

import signal
import subprocess

import pytest
from cluster_nodes import await_true
from databases import KINDS, NO_PUSHDOWN, literal, mount

FOR_EVER = "SELECT orderkey, comment FROM tpch.sf1000.orders"


@pytest.fixture(scope="module", params=KINDS)
def db(request, tmp_path_factory):
    with mount(request.param(), tmp_path_factory.mktemp("etc")) as mounted:
        mounted.rows("CREATE TABLE digits AS SELECT * FROM UNNEST(sequence(0, 999)) t (n)")
        mounted.native("CREATE TABLE target (id bigint, note text)")
        mounted.native("CREATE VIEW endless AS SELECT a.n FROM digits a, digits b, digits c")
        yield mounted


def sessions(db, pattern="%"):
    if db.is_postgresql:
        sql = f"SELECT pid FROM pg_stat_activity WHERE application_name = 'Stretto' AND query LIKE '{pattern}'"
    else:
        sql = f"SELECT id FROM information_schema.processlist WHERE user = 'stretto' AND coalesce(info, '') LIKE '{pattern}'"
    return {number for [number] in db.native(sql)}


def begin(db, sql):
    """Returns once rows are flowing."""
    page = db.server.post(sql, db.headers() | {"X-Trino-Session": NO_PUSHDOWN}).json
    while page["stats"]["processedRows"] < 100000:
        page = db.server.get(page["nextUri"])
        assert "nextUri" in page, page.get("error")
    return page


STATEMENTS = {"read": "SELECT sum(n) FROM endless", "insert": f"INSERT INTO target {FOR_EVER}", "create": f"CREATE TABLE created AS {FOR_EVER}"}


def assert_nothing_was_written(db):
    assert db.rows("SELECT count(*) FROM target") == [[0]]
    assert db.column("SHOW TABLES") == ["digits", "endless", "target"]


@pytest.mark.parametrize("name", STATEMENTS)
def test_a_database_stops_in_the_middle(db, name):
    page = begin(db, STATEMENTS[name])
    db.database.stop()
    try:
        result = db.server.follow(page)
        assert result.error["errorName"] == "JDBC_ERROR" and "Catalog 'db'" in result.error["message"]
        assert not any(page.get("data") for page in result.pages)
        assert "Catalog 'db'" in db.error("SELECT * FROM digits", "JDBC_ERROR")
        assert db.rows("SELECT count(*) FROM tpch.tiny.region") == [[5]]
        assert "tpch" in db.column("SELECT table_catalog FROM system.jdbc.schemas")
    finally:
        db.database.start()
    assert_nothing_was_written(db)


@pytest.mark.services
@pytest.mark.parametrize("name", STATEMENTS)
def test_a_database_freezes_in_the_middle(db, name):
    page = begin(db, STATEMENTS[name])
    db.database.send_signal(signal.SIGSTOP)
    try:
        assert "Catalog 'db'" in (message := db.server.follow(page).error["message"]) and "does not answer" in message
        assert db.rows("SELECT count(*) FROM tpch.tiny.region") == [[5]]
    finally:
        db.database.send_signal(signal.SIGCONT)
    await_true(lambda: not db.run("SELECT * FROM digits").error)
    assert_nothing_was_written(db)


@pytest.mark.parametrize("name", STATEMENTS)
def test_cancel_in_the_middle(db, name):
    page = begin(db, STATEMENTS[name])
    db.server.request("DELETE", page["nextUri"])
    await_true(lambda: not any(sessions(db, pattern) for pattern in ("%endless%", "COPY%", "LOAD%", "INSERT%")))
    assert_nothing_was_written(db)


def check_cancel(db, catalog):
    query = literal(f"SELECT concat({'pg_' if db.is_postgresql else ''}sleep(600)) AS slept")
    page = db.server.post(f"SELECT * FROM TABLE({catalog}.system.query(query => {query}))").json
    await_true(lambda: sessions(db, "%sleep(600)%q%"))
    db.server.request("DELETE", page["nextUri"])
    await_true(lambda: not sessions(db, "%sleep(600)%q%"))


def test_cancel_reaches_a_statement_that_sends_nothing(db):
    check_cancel(db, "db")


def test_a_limit_stops_the_read(db):
    assert len(db.rows("SELECT n FROM endless LIMIT 5", session=NO_PUSHDOWN)) == 5
    await_true(lambda: not sessions(db, "%endless%"))


def test_connections_are_kept_and_replaced(db):
    db.rows("SELECT count(*) FROM digits")
    kept = sessions(db)
    for _ in range(5):
        db.rows("SELECT count(*) FROM digits")
    assert kept and len(sessions(db) - kept) <= 1
    db.native("".join(f"SELECT pg_terminate_backend({number});" if db.is_postgresql else f"KILL {number};" for number in sessions(db)))
    await_true(lambda: not sessions(db))
    assert db.rows("SELECT count(*) FROM digits") == [[1000]]


def test_a_wrong_password_is_named_but_not_shown(db):
    message = db.error("SHOW SCHEMAS", "JDBC_ERROR", catalog=db.variant({"connection-password": "not-this-one"}))
    assert "Catalog 'variant" in message and "password" in message and "not-this-one" not in message


def test_tls(db):
    folder, url = db.database.folder, db.database.catalog["connection-url"]
    required, verified = ("?sslmode=require", "?ssl=true") if db.is_postgresql else ("?sslMode=REQUIRED", "?sslMode=VERIFY_IDENTITY")
    if db.database.connector != "mysql":  # which makes a certificate of its own
        db.error("SHOW SCHEMAS", "JDBC_ERROR", catalog=db.variant({"connection-url": url + required}))
    subject = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key", "-out", "cert", *subject], cwd=folder, check=True, capture_output=True, **db.database.account)
    db.database.stop()
    postgresql = ["--ssl=on", f"--ssl_cert_file={folder}/cert", f"--ssl_key_file={folder}/key"]
    db.database.options += postgresql if db.is_postgresql else [f"--ssl-cert={folder}/cert", f"--ssl-key={folder}/key"]
    db.database.start()
    catalog = db.variant({"connection-url": url + required})
    assert db.rows("SELECT count(*), sum(n) FROM (SELECT n FROM endless LIMIT 300000) WHERE n < 0", session=NO_PUSHDOWN, catalog=catalog) == [[0, None]]
    check_cancel(db, catalog)
    assert "certificate" in db.error("SHOW SCHEMAS", "JDBC_ERROR", catalog=db.variant({"connection-url": url + verified}))
