"""Stretto beside a real Trino 434 on the same databases, and with Trino and Presto as remote catalogs."""

import subprocess
from contextlib import ExitStack, closing

import awkward_tables
import pytest
from awkward_tables import Queries
from cluster_nodes import await_true
from database_process import Mariadb, Mysql, Postgresql, conda_environment, trino_over, write_catalogs
from databases import NO_PUSHDOWN, Mounted
from minio_process import Minio
from stretto_process import Nodes, free_port
from test_database_types import HSTORE, MYSQL, POSTGRESQL, POSTGRESQL_SETUP, create_table
from trino_wire import Session, row_difference

pytestmark = pytest.mark.services


def remote(url, catalog):
    return {"connector.name": "remote", "connection-url": f"{url}/{catalog}", "connection-user": "stretto"}


def rows(session, sql):
    answer = session.run(sql)
    assert "error" not in answer, (sql, answer)
    return answer["rows"]


@pytest.fixture(scope="module")
def databases():
    with ExitStack() as stack:
        started = {kind.connector: stack.enter_context(closing(kind())) for kind in (Postgresql, Mariadb, Mysql)}
        for database in started.values():
            database.run("CREATE SCHEMA s")
        yield started


@pytest.fixture(scope="module")
def catalogs(databases):
    files = {name: database.catalog for name, database in databases.items()}
    files["postgresql"]["postgresql.array-mapping"] = "AS_ARRAY"
    return files


@pytest.fixture(scope="module")
def trino(catalogs):
    with trino_over(catalogs, 3) as url:
        yield Session(url)


@pytest.fixture(scope="module")
def stretto(catalogs, trino, tmp_path_factory):
    """Three workers, with Trino's own catalog files, and the lake on MinIO."""
    etc = tmp_path_factory.mktemp("etc")
    write_catalogs(etc / "catalog", catalogs | {"far": remote(trino.url, "tpch"), "kept": remote(trino.url, "memory")})
    with closing(Minio()) as minio, pytest.MonkeyPatch.context() as patch:
        minio.request("PUT", "lake")
        for name, value in minio.environment.items():
            patch.setenv(name, value)
        with closing(Nodes(["--etc", str(etc), "--data", "s3://lake", "--session", "force_exchanges=true"], workers=3)) as nodes:
            yield Session(nodes.url)


def test_one_query_over_four_sources(stretto, trino):
    rows(stretto, "COPY (SELECT * FROM lineitem) TO 'lineitem' WITH (format = 'parquet', partition_by = ARRAY['shipmode'])")
    rows(stretto, "CREATE TABLE postgresql.s.orders AS SELECT * FROM orders")
    rows(stretto, "CREATE TABLE mariadb.s.customer AS SELECT * FROM customer")
    sql = """SELECT n.name, l.shipmode, count(*), sum(l.extendedprice * (1 - l.discount)), max(c.name), min(o.orderdate)
        FROM {}lineitem l JOIN {}orders o USING (orderkey) JOIN {}customer c USING (custkey) JOIN {}nation n USING (nationkey)
        WHERE o.orderdate >= DATE '1995-01-01' AND c.mktsegment = 'BUILDING' AND n.regionkey <> 2 GROUP BY 1, 2"""
    expected = rows(trino, sql.format("", "", "", ""))
    assert len(expected) > 100
    assert not row_difference(expected, rows(stretto, sql.format("lake.default.", "postgresql.s.", "mariadb.s.", "far.tiny.")), False, 1e-9)


@pytest.mark.parametrize("name", ["postgresql", "mariadb", "mysql"])
def test_types_are_read_as_trino_reads_them(databases, stretto, trino, name):
    db = Mounted(databases[name], None)
    if db.is_postgresql:
        db.native(POSTGRESQL_SETUP)
    own = {"postgresql": [HSTORE], "mariadb": [("timestamp(3)", "'2024-01-01 00:00:00.5'")], "mysql": [("timestamp(3)", "'2024-01-01 00:00:00.5'"), ("json", """'{"b": 1, "a": 2}'""")]}
    create_table(db, "kinds", (POSTGRESQL if db.is_postgresql else MYSQL) + own[name])
    ours, theirs = (engine.run(f"SELECT * FROM {name}.s.kinds ORDER BY id") for engine in (stretto, trino))
    assert ours == theirs and "rows" in ours


@pytest.mark.parametrize("name", ["postgresql", "mariadb", "mysql"])
def test_trino_reads_what_stretto_writes(stretto, trino, name):
    values = "SMALLINT '1' a, 2 b, REAL '0.5' c, 0.25e0 d, 1.50 e, CAST('é' AS char(2)) f, 'é😀' g, X'00' h, DATE '2024-02-29' i, TIME '01:02:03.456' j, TIMESTAMP '2024-01-01 01:02:03.123456' k"
    rows(stretto, f"CREATE TABLE {name}.s.written AS SELECT {values}")
    assert trino.run(f"SELECT * FROM {name}.s.written") == trino.run(f"SELECT {values}")


def test_generated_queries_on_a_remote_trino(databases, stretto, trino):
    """Its memory catalog holds the awkward tables."""
    Mounted(databases["postgresql"], None).native(awkward_tables.create_sql(True).replace("mood", "temper").replace('"temper"', '"mood"'))
    columns = [column for column in awkward_tables.POSTGRESQL if column.name != "free"]
    for table in map(awkward_tables.quote, awkward_tables.TABLES):
        names = ", ".join(awkward_tables.quote(column.name) for column in columns)
        rows(trino, f"CREATE TABLE memory.default.{table} AS SELECT * FROM TABLE(postgresql.system.query(query => {awkward_tables.literal(f'SELECT id, {names} FROM s.{table}')}))")
    pushed = Session(stretto.url, "kept", "default")
    plain = Session(stretto.url, "kept", "default", properties=dict([NO_PUSHDOWN.split("=")]))
    faults, answered = [], 0
    for seed in range(400):
        sql = Queries(columns, seed).query()
        if "rows" in (expected := plain.run(sql)):
            answered += 1
            answer = pushed.run(sql)
            if fault := answer.get("message") or row_difference(expected["rows"], answer["rows"], False, 1e-9):
                faults.append(f"{seed}: {sql}\n  {fault}")
    assert not faults, f"{len(faults)} differ:\n" + "\n".join(sorted(faults, key=len)[:12])
    assert answered > 300


@pytest.fixture
def presto(tmp_path):
    home, port = conda_environment("presto", "presto-server"), free_port()
    url, server = f"http://127.0.0.1:{port}", home / "opt/presto-server"
    write_catalogs(tmp_path / "etc/catalog", {"tpch": {"connector.name": "tpch"}})
    (tmp_path / "plugin").mkdir()
    (tmp_path / "plugin/tpch").symlink_to(server / "plugin/tpch")
    settings = {"coordinator": "true", "discovery-server.enabled": "true", "discovery.uri": url, "http-server.http.port": port, "http-server.log.enabled": "false"}
    settings |= {"node.environment": "test", "node.bind-ip": "127.0.0.1", "node.internal-address": "127.0.0.1", "plugin.dir": "plugin"}
    write_catalogs(tmp_path / "etc", {"config": settings})
    command = [home / "bin/java", "-Xmx2G", "-XX:+UseG1GC", "-Djdk.attach.allowAttachSelf=true", "-Dconfig=etc/config.properties", "-cp", f"{server}/lib/*", "com.facebook.presto.server.PrestoServer"]
    with open(tmp_path / "log", "w") as log, subprocess.Popen(command, cwd=tmp_path, stdout=log, stderr=log) as process:
        yield url
        process.kill()


def test_a_remote_presto(command, presto, tmp_path):
    write_catalogs(tmp_path / "ours/catalog", {"far": remote(presto, "tpch")})
    etc = ["--etc", str(tmp_path / "ours")]
    await_true(lambda: not command.run(*etc, "SELECT max(name) FROM far.tiny.nation").returncode)
    for sql in (
        "SELECT * FROM {0}.tiny.orders WHERE orderdate < DATE '1992-01-09' AND clerk LIKE '%1_' ORDER BY orderkey",
        "SELECT n.name, count(*), avg(custkey), max(phone) FROM {0}.tiny.customer JOIN {0}.tiny.nation n USING (nationkey) GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5",
        "SHOW TABLES FROM {0}.tiny",
    ):
        assert command.rows(*etc, sql.format("far")) == command.rows(sql.format("tpch"))
    values = "1.50 a, DATE '2024-02-29' b, TIMESTAMP '2024-01-01 01:02:03.456' c, ARRAY[1, NULL] d, MAP(ARRAY['k'], ARRAY[X'00']) e, CAST(ROW(1, 'a') AS row(x int, y varchar)) f, nan() g"
    assert command.rows(*etc, f"SELECT * FROM TABLE(far.system.query(query => {awkward_tables.literal(f'SELECT {values}')}))") == command.rows(f"SELECT {values}")
