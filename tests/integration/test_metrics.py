"""Who may read /metrics, and that its figures follow the work. tests/interop has Prometheus read them."""

import json

from cluster_nodes import GROUPS, SECRET, SLOW, await_true, cluster  # noqa: F401
from logins import HTTPS, PASSWORD, Nodes, basic


def figures(node, path="/metrics", headers=None):
    reply = node.request("GET", path, headers=headers)
    assert (reply.status, reply.headers["Content-Type"]) == (200, "text/plain; version=0.0.4; charset=utf-8"), reply.body
    return {line.split()[0]: float(line.split()[1]) for line in reply.body.decode().splitlines() if line[0] != "#"}


def rules(*readers):
    allowed = {"system_information": [{"user": reader, "allow": ["read"]} for reader in readers]}
    return {"access-control.properties": "access-control.name=file\nsecurity.config-file=etc/rules.json", "rules.json": json.dumps(allowed)}


def test_figures_follow_the_work(cluster):  # noqa: F811
    coordinator, [worker] = cluster.with_workers(1)
    assert coordinator.run(GROUPS).rows and coordinator.run("SELECT nope").error
    page = coordinator.post(SLOW).json
    await_true(lambda: figures(worker)["stretto_tasks"] > 0 and figures(coordinator)["stretto_queries_running"] == 1)
    coordinator.request("DELETE", page["nextUri"])
    await_true(lambda: figures(coordinator)['stretto_queries_failed_total{type="USER_ERROR"}'] == 2)
    await_true(lambda: figures(coordinator)["stretto_queries_finished_total"] == 1)
    shown = figures(coordinator)
    assert shown["stretto_query_duration_seconds_count"] == shown['stretto_query_duration_seconds_bucket{le="+Inf"}'] == 3
    assert shown["stretto_query_input_rows_total"] >= 60175 and shown["stretto_queries_running"] == 0
    assert shown['stretto_nodes{role="worker",state="active"}'] == shown['stretto_nodes{role="coordinator",state="active"}'] == 1
    assert figures(worker)["process_resident_memory_bytes"] > 1 << 20 and "stretto_queries_running" not in figures(worker)
    assert worker.request("GET", "/metrics", headers={"Host": "page.example"}).status == 403


def test_a_worker_without_a_coordinator_shows_nothing(cluster):  # noqa: F811
    assert cluster.worker(f"http://127.0.0.1:{cluster.port()}").request("GET", "/metrics").status == 403


def test_a_lost_worker_is_a_failed_scrape(cluster):  # noqa: F811
    coordinator, [worker] = cluster.with_workers(1)
    path = coordinator.get("/metrics/nodes")[1]["labels"]["__metrics_path__"]
    worker.kill()
    assert [coordinator.request("GET", target).status for target in (path, "/metrics/nodes/none")] == [502, 404]


def start_pair(nodes, settings):
    secret = {"internal-communication.shared-secret": SECRET}
    coordinator = nodes.start(settings | secret, files=rules("ann"))
    worker = nodes.start(secret, "--coordinator", coordinator.urls[0], role="worker")
    worker.await_log("Joined")
    return coordinator, worker


def test_log_ins_hold_for_every_node(tmp_path):
    ann, bob = basic("ann", "ann's word"), basic("bob", "builder")
    with Nodes(tmp_path) as nodes:
        coordinator, worker = start_pair(nodes, HTTPS | PASSWORD)
        targets = coordinator.request("GET", "/metrics/nodes", headers=ann).json
        assert [target["labels"]["instance"] for target in targets] == [url.split("//")[1] for url in (coordinator.urls[0], worker.url)]
        paths = [target["labels"]["__metrics_path__"] for target in targets]
        assert ["stretto_queries_running" in figures(coordinator, path, ann) for path in paths] == [True, False]
        for path in ["/metrics", "/metrics/nodes", *paths]:
            assert [coordinator.request("GET", path, headers=login).status for login in ({}, bob)] == [401, 403]
        for node, path in [(worker, "/metrics"), (worker, "/metrics/"), (worker, "/v1/metrics"), (coordinator, "/v1/metrics"), (coordinator, "/v1/metrics/")]:
            assert node.request("GET", path, headers=ann).status in (401, 403)


def test_rules_hold_without_log_ins(tmp_path):
    with Nodes(tmp_path) as nodes:
        coordinator, worker = start_pair(nodes, {})
        assert [node.request("GET", "/metrics").status for node in (coordinator, worker)] == [403, 403]
        assert figures(coordinator, headers={"X-Trino-User": "ann"})["stretto_threads"] == 1
