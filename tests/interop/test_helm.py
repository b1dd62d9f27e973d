"""The Helm chart: linted, rendered, and its pods run as processes with their own arguments, files and probes."""

import base64
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from cluster_nodes import GROUPS, GROUPS_ANSWER, WIDE, Cluster, await_true
from conftest import BINARY, ENVIRONMENT, Command
from logins import HMAC_KEY, JWT, Node, basic, bearer, certificate, token

CHART = Path(__file__).parents[2] / "packaging/helm/stretto"
HELM = Path(sys.executable).with_name("helm")
TUNED = {
    "data": {"existingClaim": "warehouse"},
    "config": {"query.max-run-time": "${ENV:LONGEST}", "max-recursion-depth": 2000000},
    "env": [{"name": "LONGEST", "value": "1h"}],
    "catalogs": {"bench": "connector.name=tpch\n"},
}
BEHIND_A_PROXY = {"auth": "custom", "config": JWT | {"http-server.process-forwarded": True}, "files": {"hmac.key": base64.b64encode(HMAC_KEY).decode()}}


def helm(tmp_path, values, *arguments):
    (tmp_path / "values.yaml").write_text(yaml.safe_dump(values))
    return subprocess.run([HELM, *arguments, CHART, "--values", tmp_path / "values.yaml"], capture_output=True, text=True, env={"HOME": tmp_path})


def render(tmp_path, values):
    for arguments in (["lint", "--strict"], ["template", "--namespace", "sql", "main"]):
        done = helm(tmp_path, values, *arguments)
        assert done.returncode == 0, done.stdout + done.stderr
    return {(item["kind"], item["metadata"]["name"]): item for item in yaml.safe_load_all(done.stdout) if item}


def secret(items, name):
    item = items["Secret", name]
    return item.get("stringData") or {key: base64.b64decode(value).decode() for key, value in item["data"].items()}


class Pod(Node):
    """Stands in for the kubelet. A volume becomes a folder, and the pod's own address a loopback one."""

    def __init__(self, items, role, folder, address):
        pod = items["Deployment", f"main-stretto-{role}"]["spec"]["template"]
        [self.container] = pod["spec"]["containers"]
        volumes = {volume["name"]: volume for volume in pod["spec"]["volumes"]}
        mounts = {mount["mountPath"]: volumes[mount["name"]] for mount in self.container["volumeMounts"]}
        places = {path: str(folder / ("" if "persistentVolumeClaim" in volume else address) / volume["name"]) for path, volume in mounts.items()}
        places |= {"0.0.0.0": address, "main-stretto-coordinators": "localhost"}

        def here(text):
            return re.sub("|".join(map(re.escape, sorted(places, key=len, reverse=True))), lambda found: places[found[0]], text)

        for path, volume in mounts.items():
            Path(places[path]).mkdir(parents=True, exist_ok=True)
            for item in volume.get("secret", {}).get("items", []):
                file = Path(places[path], item["path"])
                file.parent.mkdir(exist_ok=True)
                file.write_text(here(secret(items, volume["secret"]["secretName"])[item["key"]]))
        environment = dict(ENVIRONMENT)
        for variable in self.container["env"]:
            source = variable.get("valueFrom", {}).get("secretKeyRef")
            environment[variable["name"]] = secret(items, source["name"])[source["key"]] if source else variable["value"]
        command = [BINARY, *map(here, self.container["args"])]
        self.process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.log, self.login, self.status = "", {}, 0

    def await_probes(self):
        self.url = self.await_log("is listening on").split()[-1]
        assert "no effect" not in self.log
        self.trust(certificate())
        self.tls.check_hostname, self.tls.verify_mode = False, 0  # as the kubelet does
        ports = {port["name"]: port["containerPort"] for port in self.container["ports"]}
        for probe in (self.container[name]["httpGet"] for name in ("readinessProbe", "livenessProbe")):
            assert self.url.startswith(probe["scheme"].lower() + ":") and self.url.endswith(f":{ports[probe['port']]}")
            assert self.request("GET", probe["path"]).status == 200


@pytest.fixture
def install(tmp_path):
    """Gives the rendered objects and the running pods, coordinators first."""
    ports, pods = Cluster(), []

    def start(values):
        items = render(tmp_path, values | {"service": {"port": ports.port()}})
        for role in ("coordinator", "worker"):
            for _ in range(items.get(("Deployment", f"main-stretto-{role}"), {"spec": {"replicas": 0}})["spec"]["replicas"]):
                pods.append(Pod(items, role, tmp_path, f"127.0.0.{len(pods) + 1}"))
                pods[-1].await_probes()
        for pod in pods[1:]:
            pod.await_log("Joined")
        return items, pods

    yield start
    try:
        for pod in reversed(pods):
            pod.stop()
    finally:
        for pod in pods:
            pod.process.kill()
        ports.close()


def test_the_default_has_a_log_in_and_workers_that_drain(install):
    items, [coordinator, second, leaving, staying] = install(TUNED | {"coordinators": {"replicas": 2}})
    keys = secret(items, "main-stretto")
    coordinator.trust(keys["certificate.pem"])
    assert coordinator.user({"X-Trino-User": "admin"}).startswith("401")
    coordinator.login = basic("admin", keys["password"])

    def run(sql):
        return coordinator.run(sql, {}, "force_exchanges=true").rows

    await_true(lambda: run("SELECT count(*) FROM system.runtime.nodes WHERE state = 'active'") == [[4]])
    assert run("CREATE TABLE lake.default.t AS SELECT * FROM bench.tiny.orders") == run("SELECT count(*) FROM lake.default.t") == [[15000]]
    assert {row[0]: row[1] for row in run("SHOW SESSION")}.items() >= {"query_max_run_time": "1h", "max_recursion_depth": "2000000"}.items()
    assert '"user":"admin"' in coordinator.process.stdout.readline()

    page = coordinator.post(WIDE.replace("8000", "2000"), {"X-Trino-Session": "force_exchanges=true,retry_policy=NONE"}).json
    while "data" not in page:
        page = coordinator.get(page["nextUri"])
    leaving.process.send_signal(signal.SIGTERM)
    assert len(coordinator.follow(page).rows) == 15000
    assert leaving.process.wait() == 0 and run(GROUPS) == GROUPS_ANSWER


def test_without_log_ins_or_workers(install):
    _, [coordinator] = install({"auth": "none", "workers": {"replicas": 0}})
    assert "--no-auth" in coordinator.container["args"] and coordinator.run(GROUPS).rows == GROUPS_ANSWER
    hosts = ("main-stretto", "main-stretto.sql.svc.cluster.local", "other.example")
    assert [coordinator.request("GET", "/metrics", headers={"Host": host}).status for host in hosts] == [200, 200, 403]


def test_log_ins_of_ones_own(install):
    _, [coordinator, _] = install(BEHIND_A_PROXY | {"workers": {"replicas": 1}})
    assert "--no-auth" not in coordinator.container["args"]
    assert [coordinator.request("GET", "/metrics", headers={"X-Forwarded-Proto": "https"} | login).status for login in ({}, bearer(token({"sub": "ann"})))] == [401, 200]


def test_objects_refer_to_each_other(tmp_path):
    scaled = {"autoscaling": {"enabled": True}, "spill": {"hostPath": {"path": "/scratch"}}}
    items = render(tmp_path, {"workers": scaled, "existingSecret": "mine", "data": {"location": "s3://bucket/lake"}})
    coordinator, worker = (items["Deployment", f"main-stretto-{role}"]["spec"] for role in ("coordinator", "worker"))
    assert items["HorizontalPodAutoscaler", "main-stretto-worker"]["spec"]["scaleTargetRef"]["name"] == "main-stretto-worker"
    assert "replicas" not in worker and ("Secret", "main-stretto") not in items
    assert {"name": "spill", "hostPath": {"path": "/scratch"}} in worker["template"]["spec"]["volumes"]
    for name in ("main-stretto", "main-stretto-coordinators"):
        assert items["Service", name]["spec"]["selector"] == coordinator["template"]["metadata"]["labels"] != worker["template"]["metadata"]["labels"]
    [container] = coordinator["template"]["spec"]["containers"]
    assert "--data=s3://bucket/lake" in container["args"] and container["env"][0]["valueFrom"]["secretKeyRef"]["name"] == "mine"
    assert container["image"] == Command().output("--version").strip().replace(" ", ":")


@pytest.mark.parametrize(
    "values, fault",
    [({"auth": "off"}, "auth"), ({"workers": {"replica": 3}}, "replica"), ({"data": {"location": "s3://b", "existingClaim": "c"}}, "not both")],
)
def test_wrong_values_are_refused(tmp_path, values, fault):
    done = helm(tmp_path, values, "template", "main")
    assert done.returncode and fault in done.stderr
