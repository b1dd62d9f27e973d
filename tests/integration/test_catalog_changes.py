"""CREATE CATALOG and DROP CATALOG."""

import socket
import threading

import pytest
from cluster_nodes import GROUPS, GROUPS_ANSWER, cluster  # noqa: F401
from conftest import Server

SECRET = "p@ss \\ wörd\n#=:"


def test_a_catalog_lasts_across_restarts(command, start_server, tmp_path):
    first = start_server("--etc", tmp_path)
    assert not first.run('CREATE CATALOG "Bench" USING tpch').error
    assert first.run("CREATE CATALOG bench USING memory").error["errorName"] == "ALREADY_EXISTS"
    assert not first.run("CREATE CATALOG IF NOT EXISTS bench USING memory").error
    first.stop()
    assert command.rows("--etc", tmp_path, "SELECT count(*) FROM bench.tiny.region; DROP CATALOG bench; DROP CATALOG IF EXISTS bench") == [[5]]
    assert command.error("--etc", tmp_path, "DROP CATALOG bench").startswith("CATALOG_NOT_FOUND")
    assert not list((tmp_path / "catalog").iterdir())


def test_without_a_folder(command, server):
    assert command.rows("CREATE CATALOG c USING tpch; SELECT count(*) FROM c.tiny.region") == [[5]]
    assert "--etc" in server.run("CREATE CATALOG c USING tpch").error["message"]


@pytest.mark.parametrize(
    "sql, name",
    [
        ("CREATE CATALOG c USING kudu", "NOT_SUPPORTED"),
        ("CREATE CATALOG c USING postgresql", "INVALID_CATALOG_PROPERTY"),
        ("CREATE CATALOG c USING tpch WITH (other = 'x')", "INVALID_CATALOG_PROPERTY"),
        ("CREATE CATALOG c USING tpch WITH (other = 1)", "INVALID_CATALOG_PROPERTY"),
        ('CREATE CATALOG "../c" USING tpch', "NOT_SUPPORTED"),
        ("CREATE CATALOG system USING tpch", "ALREADY_EXISTS"),
        ("DROP CATALOG system", "NOT_SUPPORTED"),
        ("""CREATE CATALOG c USING remote WITH ("connection-url" = 'http://127.0.0.1:1/c', "connection-user" = '${ENV:HOME}')""", "INVALID_CATALOG_PROPERTY"),
        ("""CREATE CATALOG c USING postgresql WITH ("connection-url" = 'jdbc:postgresql://127.0.0.1:1/c?sslkey=key')""", "PERMISSION_DENIED"),
        ("""CREATE CATALOG c USING hive WITH ("hive.metastore.uri" = 'thrift://127.0.0.1:1')""", "PERMISSION_DENIED"),
    ],
)
def test_what_is_refused_leaves_nothing(start_server, tmp_path, sql, name):
    assert start_server("--etc", tmp_path).run(sql).error["errorName"] == name
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_password_is_private(start_server, tmp_path):
    server = start_server("--etc", tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"jdbc:postgresql://127.0.0.1:{silent.getsockname()[1]}/d?password=hidden"
        assert not server.run(f"""CREATE CATALOG c USING postgresql WITH ("connection-url" = '{url}', "connection-password" = '{SECRET}')""").error
        assert (tmp_path / "catalog" / "c.properties").stat().st_mode & 0o777 == 0o600
        shown = str(server.run("SELECT query FROM system.runtime.queries").rows) + str(server.get("/v1/query"))
        assert "CREATE CATALOG c" in shown and "p@ss" not in shown and "hidden" not in shown
        assert ["c"] in start_server("--etc", tmp_path).run("SHOW CATALOGS").rows  # a source that says nothing delays no start


def test_every_node_sees_a_change(cluster, tmp_path):  # noqa: F811
    first, _ = cluster.with_workers(2, "--etc", tmp_path)
    second = cluster.coordinator("--etc", tmp_path)
    sql = GROUPS.replace("tpch.", "c.")
    assert not second.run("CREATE CATALOG c USING tpch").error
    assert first.run(sql).rows == GROUPS_ANSWER
    assert not first.run("DROP CATALOG c").error
    assert second.run(sql).error["errorName"] == "CATALOG_NOT_FOUND"
    far = Server()
    try:
        assert not second.run(f"""CREATE CATALOG c USING remote WITH ("connection-url" = '{far.url}/tpch', "connection-user" = 'u')""").error
        assert first.run(sql).rows == GROUPS_ANSWER
        assert far.get("/v1/query")
    finally:
        far.stop()


def test_a_query_outlives_its_catalog(cluster, tmp_path):  # noqa: F811
    coordinator, _ = cluster.with_workers(1, "--etc", tmp_path)
    is_done, outcomes = threading.Event(), []

    def read():
        while not is_done.is_set():
            result = coordinator.run("SELECT count(DISTINCT name) FROM c.tiny.nation")
            outcomes.append(result.error["errorName"] if result.error else result.rows[0][0])

    coordinator.run("CREATE CATALOG c USING tpch")
    page = coordinator.post("SELECT orderkey FROM c.tiny.lineitem").json
    coordinator.await_query(page["id"], lambda info: info["state"] not in ("QUEUED", "PLANNING"))
    reader = threading.Thread(target=read)
    reader.start()
    try:
        for _ in range(20):
            assert not coordinator.run("DROP CATALOG c").error
            assert not coordinator.run("CREATE CATALOG c USING tpch").error
    finally:
        is_done.set()
        reader.join()
    assert set(outcomes) <= {25, "CATALOG_NOT_FOUND"}
    assert len(coordinator.follow(page).rows) == 60175
