"""/metrics, as Prometheus's own parser and a real Prometheus read it."""

import json
import os
import re
import subprocess
from pathlib import Path
from urllib.request import urlopen

import pytest
from cluster_nodes import GROUPS, SECRET, await_true, cluster  # noqa: F401
from logins import HTTPS, PASSWORD, Nodes, certificate
from prometheus_client.parser import text_string_to_metric_families

MANUAL = (Path(__file__).parents[2] / "docs/running.md").read_text()
PREFIX = Path(os.environ.get("REFERENCE_HOME", Path.home() / ".cache/stretto-reference"), "prometheus")


def test_every_metric_parses_and_is_in_the_manual(cluster, tmp_path):  # noqa: F811
    coordinator, [worker] = cluster.with_workers(1, "--query-log", tmp_path / "queries.json")
    coordinator.run(GROUPS)
    names = set()
    for node in (coordinator, worker):
        for family in text_string_to_metric_families(node.request("GET", "/metrics").body.decode()):
            assert family.type in ("counter", "gauge", "histogram") and family.documentation and family.samples
            names.add(family.name + "_total" * (family.type == "counter"))
    assert names == set(re.findall(r"`((?:stretto|process)_[a-z_]+)[`{]", MANUAL))


@pytest.mark.services
def test_prometheus_scrapes_every_node_as_the_manual_says(cluster, tmp_path):  # noqa: F811
    if not PREFIX.exists():
        subprocess.run(["micromamba", "create", "-y", "-q", "-p", PREFIX, "-c", "conda-forge", "prometheus"], check=True)
    secret = {"internal-communication.shared-secret": SECRET, "internal-communication.https.required": "true"}
    with Nodes(tmp_path) as nodes:
        coordinator = nodes.start(HTTPS | PASSWORD | secret)
        nodes.start({"internal-communication.shared-secret": SECRET}, "--coordinator", coordinator.url, role="worker").await_log("Joined")
        [config] = re.findall(r"```yaml\n(scrape_configs.*?)```", MANUAL, re.DOTALL)
        config = config.replace("https://sql.example.com:8443", coordinator.url).replace("username: prometheus", "username: bob")
        (tmp_path / "prometheus.yml").write_text("global: {scrape_interval: 1s}\n" + config)
        (tmp_path / "password").write_text("builder")
        (tmp_path / "certificate.pem").write_text(certificate())
        address = f"127.0.0.1:{cluster.port()}"

        def roles():
            try:
                with urlopen(f"http://{address}/api/v1/query?query=stretto_node_info") as reply:
                    return sorted(series["metric"]["role"] for series in json.load(reply)["data"]["result"])
            except OSError:
                return None

        with subprocess.Popen([PREFIX / "bin/prometheus", f"--web.listen-address={address}"], cwd=tmp_path) as prometheus:
            try:
                await_true(lambda: prometheus.poll() is not None or roles() == ["coordinator", "worker"])
                assert prometheus.poll() is None
            finally:
                prometheus.kill()
