"""etc/ folders as Trino's manual, Docker image and Helm chart lay them out; and misspelt settings."""

import re
import subprocess
from pathlib import Path

import pytest
from cluster_nodes import SECRET, Node, await_true, cluster  # noqa: F401
from conftest import BINARY, ENVIRONMENT

JVM = "-server\n-Xmx256M\n-XX:+UseG1GC\n# a comment\n-Djdk.attach.allowAttachSelf=true\n-Djava.security.manager=allow\n"
COMMON = {
    "jvm.config": JVM,
    "node.properties": "node.environment=production\nnode.id=ffffffff-ffff\nnode.data-dir=/var/trino/data\nplugin.dir=/usr/lib/trino/plugin",
    "log.properties": "io.trino=INFO",
}
CATALOGS = {
    "catalog/jmx.properties": "connector.name=jmx",
    "catalog/memory.properties": "connector.name=memory\nmemory.max-data-per-node=128MB",
    "catalog/tpcds.properties": "connector.name=tpcds\ntpcds.splits-per-node=4",
    "catalog/tpch.properties": "connector.name=tpch\ntpch.splits-per-node=4",
}
HIVE = "connector.name=hive\nhive.metastore.uri=thrift://127.0.0.1:1\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def mount(folder, files):
    """As Kubernetes mounts a ConfigMap: links through ..data."""
    write(folder / "..2027_01_01", files)
    (folder / "..data").symlink_to("..2027_01_01")
    for name in {name.split("/")[0] for name in files}:
        (folder / name).symlink_to(f"..data/{name}")
    return folder


class Started(Node):
    """`stretto server --etc`, with what it reported before it listened."""

    def __init__(self, nodes, etc, env):
        command = [BINARY, "server", "--etc", etc, "--threads", "1"]
        self.process = subprocess.Popen(command, env=ENVIRONMENT | env, stderr=subprocess.PIPE, text=True)
        self.expected_status, self.reports = 0, ""
        nodes.nodes.append(self)
        while "is listening on" not in (line := self.process.stderr.readline()):
            assert line, self.reports
            self.reports += line
        self.url = line.split()[-1]


def test_the_docker_images_folder_starts_one_node(cluster, tmp_path):  # noqa: F811
    port = cluster.port()
    config = f"#single node\ncoordinator=true\nnode-scheduler.include-coordinator=true\nhttp-server.http.port={port}\n"
    config += f"discovery.uri=http://trino.example:{port}/\ncatalog.management=${{ENV:CATALOG_MANAGEMENT}}\nsql.default-catalog=tpch\nsql.default-schema=tiny"
    node = Started(cluster, write(tmp_path, COMMON | CATALOGS | {"config.properties": config}), {"CATALOG_MANAGEMENT": "static"})
    assert node.url == f"http://127.0.0.1:{port}"
    assert node.run("SELECT count(*) FROM nation").rows == [[25]]
    assert node.run("SHOW SCHEMAS FROM jmx").error["errorName"] == "CATALOG_UNAVAILABLE"
    assert node.get("/v1/info")["environment"] == "production"
    assert 128 << 20 < node.get("/v1/status")["memoryInfo"]["pool"]["maxBytes"] < 256 << 20
    assert [node.request("GET", "/v1/node", headers={"Host": host}).status for host in ("trino.example", "other.example")] == [200, 403]
    for report in ("Java's options have no effect", "node.id has no effect", "log.properties: it is not read", "tpch.splits-per-node has no"):
        assert report in node.reports


def test_the_helm_charts_folders_start_a_cluster(cluster, tmp_path):  # noqa: F811
    port = cluster.port()
    shared = f"query.max-memory=4GB\nquery.max-memory-per-node=100MB\ndiscovery.uri=http://localhost:{port}\nshutdown.grace-period=2m\n"
    files = COMMON | CATALOGS | {"exchange-manager.properties": "exchange-manager.name=filesystem"}
    first = f"coordinator=true\nnode-scheduler.include-coordinator=false\nhttp-server.http.port={port}\n"
    env = {"STRETTO_SECRET": SECRET}
    coordinator = Started(cluster, mount(tmp_path / "c", files | {"config.properties": first + shared}), env)
    second = f"coordinator=false\nhttp-server.http.port={cluster.port()}\n"
    worker = Started(cluster, mount(tmp_path / "w", files | {"config.properties": second + shared}), env).await_join()
    assert worker.get("/v1/info")["coordinator"] is False
    await_true(lambda: coordinator.states() == {worker.url: "active"})
    assert coordinator.run("SELECT count(*) FROM tpch.tiny.orders").rows == [[15000]]
    assert coordinator.get("/v1/cluster")["activeWorkers"] == 1
    assert coordinator.run("SHOW SESSION LIKE 'query_max_memory'").rows[0][1] == "100MB"


def test_the_console_can_be_turned_off(start_server, tmp_path):
    server = start_server("--etc", write(tmp_path, {"config.properties": "web-ui.enabled=false"}))
    assert {server.request("GET", path).status for path in ("/", "/ui", "/ui/", "/ui/api/session")} == {404}
    assert server.get(server.run("SELECT 1").pages[0]["infoUri"])["state"] == "FINISHED"


@pytest.mark.parametrize(
    "files, fault",
    [
        ({"config.properties": "coordinator=false"}, "A worker needs --coordinator URL, or discovery.uri"),
        ({"config.properties": "coordinator=no"}, "coordinator takes true or false"),
        ({"config.properties": "discovery.uri=localhost:8080"}, "discovery.uri takes a URL"),
        ({"config.properties": "node-scheduler.include-coordinator=false"}, "include-coordinator=false needs STRETTO_SECRET"),
        ({"config.properties": "catalog.disabled-catalogs=hive"}, "is a security setting"),
        ({"node.properties": "node.bind-ip=0.0.0.0"}, "Cannot bind to '0.0.0.0' with no authentication"),
        ({"node.properties": 'node.environment=a"b'}, "node.properties: node.environment takes letters"),
        ({"node.properties": "http-server.authentication.type=KERBEROS"}, "cannot honour KERBEROS"),
        ({"jvm.config": "-Dhttp-server.authentication.type=KERBEROS"}, "cannot honour KERBEROS"),
        ({"jvm.config": "-Xmxlots"}, "jvm.config: -Xmx takes a size"),
        ({"catalog/a.properties": HIVE + "hive.metastore.authentication.type=KERBEROS\nhive.auto-purge=true"}, "is a security setting"),
        ({"config.properties": "stretto.colour=red"}, "there is no setting stretto.colour"),
    ],
)
def test_faults_stop_start_up(command, tmp_path, files, fault):
    assert fault in command.error("server", "--port", "0", "--etc", write(tmp_path, files))


@pytest.mark.parametrize(
    "name, text, meant",
    [
        ("config.properties", "query.max-memroy=1GB", "query.max-memory"),
        ("config.properties", "query_max_run_time=1m", "query.max-run-time"),
        ("config.properties", "Coordinator=true", "coordinator"),
        ("config.properties", "task.concurency=4", "task.concurrency"),
        ("config.properties", "http-server.authentication.tpye=PASSWORD", "http-server.authentication.type"),
        ("node.properties", "node.enviroment=test", "node.environment"),
        ("access-control.properties", "access-control.name=file\nsecurity.configfile=x", "security.config-file"),
        ("resource-groups.properties", "resource-group.config-file=x", "resource-groups.config-file"),
        ("acces-control.properties", "access-control.name=read-only", "access-control.properties"),
        ("catalogs/a.properties", "connector.name=tpch", "catalog"),
        ("catalog/a.properties", "connector.name=hive\nhive.metastore.url=thrift://127.0.0.1:1", "hive.metastore.uri"),
        ("catalog/a.properties", HIVE + "s3.endpiont=http://127.0.0.1:1", "s3.endpoint"),
        ("catalog/a.properties", "connector.name=postgresql\nconnection-pasword=hush", "connection-password"),
    ],
)
def test_a_misspelling_names_the_nearest(command, tmp_path, name, text, meant):
    error = command.error("--etc", write(tmp_path, {name: text}), "SELECT 1")
    assert name.split("/")[0] in error and f"Did you mean '{meant}'?" in error and "hush" not in error


def test_a_misspelt_session_property_names_the_nearest(command):
    for arguments in (["--session", "spill_enable=true", "SELECT 1"], ["SET SESSION spill_enable = true"]):
        assert "Did you mean 'spill_enabled'?" in command.error(*arguments)


def test_trinos_near_names_and_choices_are_only_reported(command, tmp_path):
    settings = ["query.max-stage-count=10", "node.external-address=x", "retry-policy=TASK", "query.max-memory-per-node=30%", "a.later-setting=1"]
    files = {"config.properties": "\n".join(settings), "node.properties.bak": "", "catalog/a.properties": HIVE + "hive.metastore-cache-ttl=1m"}
    done = command.run("--etc", write(tmp_path, files), "SELECT 1")
    assert done.returncode == 0 and done.stderr.count("has no effect") == len(settings) + 2, done.stderr


@pytest.mark.parametrize(
    "text, fault",
    [
        ("connector.name=tpch\ntpch.column-naming=STANDARD", "does not support that value of tpch.column-naming"),
        (HIVE + "hive.config.resources=/etc/hadoop/core-site.xml", "does not support hive.config.resources"),
        ("connector.name=hive\nhive.metastore=glue\nhive.metastore.glue.aws-secret-key=hush", "hive.metastore must be thrift"),
        (HIVE + "fs.native-gcs.enabled=true", "does not support that value of fs.native-gcs.enabled"),
        ("connector.name=icberg", "Did you mean 'iceberg'?"),
    ],
)
def test_what_would_change_a_catalog_fails_only_that_catalog(command, tmp_path, text, fault):
    done = command.run("--etc", write(tmp_path, {"catalog/a.properties": text}), "SELECT 1 AS x; SHOW SCHEMAS FROM a")
    assert done.stdout == "x\n1\n" and fault in done.stderr.splitlines()[1] and "hush" not in done.stderr


def test_every_setting_that_is_read_is_known_by_name():
    """Otherwise it could be taken for a misspelling of another, and could not be suggested."""
    source = Path(__file__).parents[2] / "src/query"
    read = set(re.findall(r'^    \{"([a-z.-]+)", ', (source / "etc/settings.c").read_text(), re.MULTILINE))
    assert len(read) > 20 and read <= set(re.findall(r'"([a-z0-9.-]+)"', (source / "etc/names.c").read_text()))
