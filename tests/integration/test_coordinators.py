"""Several coordinators over the same workers and lake: finding each other, forwarding, draining and being lost."""

# ruff: noqa: F811
import contextlib
import itertools
import struct
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from cluster_nodes import GROUPS, GROUPS_ANSWER, SLOW, Cluster, active, await_acquaintance, await_no_tasks, await_true, cluster, signature  # noqa: F401
from conftest import TIMEOUT, Server
from relays import Balancer

PAGES = "SELECT orderkey, comment FROM tpch.tiny.lineitem"


def urls(*nodes):
    return ",".join(node.url for node in nodes)


def start(cluster, *arguments, workers=2):
    """Two coordinators that know of each other only through their workers."""
    coordinators = [cluster.coordinator("--no-local-worker", *arguments) for _ in range(2)]
    workers = [cluster.worker(urls(*coordinators)) for _ in range(workers)]
    await_acquaintance(coordinators, workers)
    return coordinators, workers


def path_of(page):
    return "/" + page["nextUri"].split("/", 3)[3]


def begin(coordinator):
    started = coordinator.run("START TRANSACTION", Server.HEADERS | {"X-Trino-Transaction-Id": "NONE"})
    return Server.HEADERS | {"X-Trino-Transaction-Id": started.headers["X-Trino-Started-Transaction-Id"]}


def drain(coordinator):
    coordinator.process.terminate()
    await_true(lambda: coordinator.get("/v1/info/state") == "SHUTTING_DOWN")


@pytest.fixture(scope="module")
def pair():
    with contextlib.closing(Cluster()) as nodes:
        yield start(nodes)[0]


def test_each_coordinator_lists_the_others_but_gives_them_no_work(pair):
    for coordinator in pair:
        assert coordinator.run(GROUPS).rows == GROUPS_ANSWER
        nodes = coordinator.run("SELECT coordinator, count(*) FROM system.runtime.nodes GROUP BY 1 ORDER BY 1")
        assert nodes.rows == [[False, 2], [True, 2]]
        assert coordinator.get("/v1/cluster")["activeWorkers"] == len(coordinator.get("/v1/node")) == 2


def test_pages_and_session_changes_pass_through_any_coordinator(pair):
    with contextlib.closing(Balancer(pair)) as balancer:
        result = balancer.run(PAGES)
        assert len(result.rows) == 60175 and len(result.pages) > 3
        assert all(page["nextUri"].startswith(balancer.url) for page in result.pages[:-1])
        assert balancer.run("SET SESSION query_priority = 3").headers["X-Trino-Set-Session"] == "query_priority=3"
        assert balancer.run("USE tpch.tiny", {"X-Presto-User": "test"}).headers["X-Presto-Set-Schema"] == "tiny"
        assert balancer.run("SELECT 1 / 0").error["errorName"] == "DIVISION_BY_ZERO"


@pytest.mark.parametrize("way", ["page", "query", "killed", "procedure"])
def test_a_query_is_seen_and_stopped_through_another_coordinator(pair, way):
    owner, other = pair
    page = owner.post(SLOW).json
    query, kill = f"/v1/query/{page['id']}", f"CALL system.runtime.kill_query('{page['id']}', 'enough')"
    assert other.get(query)["query"] == SLOW
    if way == "procedure":
        assert not other.run(kill).error
    else:
        request = {"page": ("DELETE", path_of(page)), "query": ("DELETE", query), "killed": ("PUT", query + "/killed", b"enough")}[way]
        assert other.request(*request).status in (202, 204)
    error = owner.follow(page).error
    assert error["message"] == ("Query was canceled" if way in ("page", "query") else "Query killed. Message: enough")
    assert other.request("PUT", query + "/killed").status == 410
    assert other.run(kill).error


def test_a_transaction_stays_with_its_coordinator(pair):
    owner, other = pair
    inside = begin(owner)
    assert other.run("SELECT count(*) FROM system.runtime.transactions", inside).rows == [[1]]
    assert other.run("SELECT 1 / 0", inside).error["errorName"] == "DIVISION_BY_ZERO"
    assert owner.run("SELECT 1", inside).error["errorName"] == "TRANSACTION_ALREADY_ABORTED"
    assert other.run("ROLLBACK", inside).headers["X-Trino-Clear-Transaction-Id"]
    assert other.run("SELECT 1", inside).error["errorName"] == "UNKNOWN_TRANSACTION"


def test_only_a_node_can_forward(pair):
    def text(string):
        return struct.pack("=I", len(string)) + string.encode()

    def string(value):
        return b"\1" + text(value)

    headers = struct.pack("=I", 1) + string("X-Trino-User") + string("ann")
    body = string("POST") + string("/v1/statement") + string("https://front.test") + b"\0" + headers + text("SELECT 1")

    def forward(body, headers):
        return pair[0].request("POST", "/v1/forward", body, headers)

    assert forward(body, signature("POST", "/v1/forward", body)).json["nextUri"].startswith("https://front.test/")
    assert forward(body, Server.HEADERS).status == 401
    assert forward(body, signature("POST", "/v1/forward", body, secret="another secret")).status == 401
    assert forward(body[:-3], signature("POST", "/v1/forward", body[:-3])).status == 400


def test_coordinators_without_workers_meet_by_option_if_their_lake_is_the_same(cluster, tmp_path):
    first = cluster.coordinator()
    later = [cluster.coordinator("--coordinator", first.url) for _ in range(2)]
    assert later[0].follow({"nextUri": path_of(later[1].post("SELECT 7").json)}).rows == [[7]]
    stranger = cluster.coordinator("--coordinator", first.url, "--data", tmp_path)
    assert "Its --data is not given" in stranger.process.stderr.readline()
    assert active(stranger) == {stranger.url} and stranger.url not in active(first)


def test_a_worker_serves_each_coordinator_with_its_own_lake(cluster, tmp_path):
    coordinators = []
    for number in range(2):
        (tmp_path / str(number)).mkdir()
        (tmp_path / str(number) / "t.csv").write_text(f"n\n{number}\n")
        coordinators.append(cluster.coordinator("--no-local-worker", "--data", tmp_path / str(number)))
    refusing = cluster.coordinator(secret="another secret, just as long")
    cluster.worker(urls(refusing, *coordinators))
    assert [coordinator.run("SELECT n FROM lake.default.t").rows for coordinator in coordinators] == [[[0]], [[1]]]


def test_losing_a_coordinator_ends_only_its_own_queries(cluster):
    (lost, other), workers = start(cluster)
    inside, doomed, spared = begin(lost), lost.post(PAGES).json, other.post(PAGES).json
    lost.kill()
    reply = other.request("GET", path_of(doomed))
    assert reply.status == 410 and b"coordinator of this query is gone" in reply.body
    assert other.request("DELETE", f"/v1/query/{doomed['id']}").status == 204
    assert other.run("SELECT 1", inside).error["errorName"] == "UNKNOWN_TRANSACTION"
    assert not other.run("ROLLBACK", inside).error
    assert len(other.follow(spared).rows) == 60175


def test_a_draining_coordinator_hands_over_statements_and_keeps_its_transactions(cluster):
    leaving = cluster.coordinator()
    other = cluster.coordinator("--coordinator", leaving.url)
    await_acquaintance([leaving, other])
    inside = begin(leaving)
    drain(leaving)
    assert leaving.request("HEAD", "/v1/statement").status == 200
    handed = leaving.run("SELECT current_user", {"Authorization": "Basic YW5uOg=="})
    assert handed.rows == [["ann"]]
    assert [query["queryId"] for query in other.get("/v1/query") if "current_user" in query["query"]] == [handed.pages[0]["id"]]
    assert other.run("SELECT 1", inside).rows == [[1]]
    drain(other)
    assert leaving.post("SELECT 1").status == 503
    assert not leaving.run("COMMIT", inside).error
    assert leaving.process.wait(TIMEOUT) == other.process.wait(TIMEOUT) == 0


def test_an_idle_coordinator_gives_the_balancer_time_to_notice(cluster):
    (leaving, _), _ = start(cluster)
    signalled = time.monotonic()
    leaving.process.terminate()
    assert leaving.process.wait(TIMEOUT) == 0
    assert time.monotonic() - signalled >= 1


def test_replacing_every_node_in_turn_under_load_fails_no_query(cluster, tmp_path):
    options = ["--data", tmp_path, "--catalog", "lake", "--schema", "default"]
    coordinators, workers = start(cluster, *options)
    done, batches = threading.Event(), itertools.count()

    def read():
        while not done.is_set():
            assert balancer.run(GROUPS).rows == GROUPS_ANSWER
            inside = begin(balancer)
            assert balancer.run("SELECT count(*) % 25 FROM t", inside).rows == [[0]]
            assert not balancer.run("COMMIT", inside).error

    def write():
        while not done.is_set():
            assert balancer.run(f"INSERT INTO t SELECT {next(batches)}, nationkey FROM tpch.tiny.nation").rows == [[25]]

    def replace_nodes():
        leaving = []
        for _ in range(2):
            old = coordinators.pop(0)
            coordinators.append(cluster.coordinator("--no-local-worker", "--coordinator", coordinators[0].url, *options))
            balancer.servers = [old, *coordinators]
            await_acquaintance(coordinators)
            drain(old)
            time.sleep(0.2)  # a balancer is slow to notice
            balancer.servers = list(coordinators)
            leaving.append(old)
        for _ in range(2):
            workers.append(cluster.worker(urls(*coordinators)))
            await_acquaintance(coordinators, workers)
            leaving.append(workers.pop(0))
            leaving[-1].process.terminate()
        assert [node.process.wait(TIMEOUT) for node in leaving] == [0] * 4

    with contextlib.closing(Balancer(coordinators)) as balancer, ThreadPoolExecutor() as pool:
        assert not balancer.run("CREATE TABLE t (batch bigint, n bigint)").error
        jobs = [pool.submit(load) for load in (read, read, write, write)]
        try:
            replace_nodes()
        finally:
            done.set()
        for job in jobs:
            job.result()
        expected = [[batch, 25] for batch in range(next(batches))]
        assert expected and balancer.run("SELECT batch, count(*) FROM t GROUP BY 1 ORDER BY 1").rows == expected
    await_no_tasks(*workers)
