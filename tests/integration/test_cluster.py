"""Coordinators and workers as real processes: joining, leaving, failing and the secret."""

# ruff: noqa: F811
import contextlib
import http.server
import os
import re
import signal
import socket
import struct
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from cluster_nodes import ENDLESS, GROUPS, GROUPS_ANSWER, SECRET, SLOW, WIDE, await_no_tasks, await_true, cluster, signature  # noqa: F401
from conftest import ENVIRONMENT, TIMEOUT


def start_on_all(coordinator, workers, sql):
    page = coordinator.post(sql).json
    await_true(lambda: all(worker.tasks() for worker in workers))
    return page


def test_workers_join_and_leave_at_any_time(cluster):
    port = cluster.port()
    early = cluster.worker(f"http://127.0.0.1:{port}")
    coordinator = cluster.coordinator("--no-local-worker", port=port)
    early.await_join()
    late = cluster.worker(coordinator.url + "/").await_join()
    assert coordinator.states() == {early.url: "active", late.url: "active"}
    assert [node["uri"] for node in coordinator.get("/v1/node")] == [early.url, late.url]
    assert coordinator.get("/v1/cluster")["activeWorkers"] == 2
    assert coordinator.get("/v1/status")["coordinator"] and not late.get("/v1/info")["coordinator"]
    for worker in (early, late):
        assert coordinator.run(GROUPS).rows == GROUPS_ANSWER
        worker.process.terminate()
        assert worker.process.wait(TIMEOUT) == 0
        assert worker.url not in coordinator.states()
    assert coordinator.run(GROUPS).error["errorName"] == "NO_NODES_AVAILABLE"


def test_a_silent_worker_is_inactive_until_it_is_heard_again(cluster):
    coordinator, (frozen, other) = cluster.with_workers(2)
    frozen.process.send_signal(signal.SIGSTOP)
    await_true(lambda: coordinator.states() == {frozen.url: "inactive", other.url: "active"})
    assert [node["uri"] for node in coordinator.get("/v1/node/failed")] == [frozen.url]
    assert coordinator.run(GROUPS).rows == GROUPS_ANSWER
    frozen.process.send_signal(signal.SIGCONT)
    await_true(lambda: coordinator.states()[frozen.url] == "active")


def test_a_worker_rejoins_a_restarted_coordinator_and_takes_its_catalogs(cluster, lake):
    first, (worker,) = cluster.with_workers(1)
    first.kill()
    second = cluster.coordinator("--no-local-worker", "--data", lake.name, port=first.port, cwd=lake.parent)
    worker.await_join()
    assert second.run("SELECT sum(n) FROM lake.default.small").rows == [[6]]
    assert second.run("SELECT sum(n) FROM 'small.parquet'").rows == [[6]]


def test_workers_read_partitions_of_text_with_their_options(cluster, tmp_path):
    for key, text in ("1", "a;1\nb;2\n"), ("2", "c;30\n"):
        (tmp_path / f"k={key}").mkdir()
        (tmp_path / f"k={key}" / "part").write_text(text)
    coordinator, _ = cluster.with_workers(1, "--data", tmp_path)
    for more in "", ", schema_files => 1":
        source = f"read_csv('*', columns => 's varchar, n integer', header => false, partition_types => 'k integer'{more})"
        assert coordinator.run(f'SELECT k, sum(n), max("$path") FROM {source} GROUP BY 1 ORDER BY 1').rows == [[1, 3, "k=1/part"], [2, 30, "k=2/part"]]


def test_a_worker_that_cannot_see_the_data_says_so(cluster, lake):
    coordinator = cluster.coordinator("--data", lake)
    lake.rename(lake.with_name("moved"))
    refusal = cluster.worker(coordinator.url).refusal()
    assert "must see the coordinator's --data" in refusal and str(lake) in refusal
    assert coordinator.states() == {}


@pytest.mark.parametrize("secret, reason", [("another secret, just as long", "not signed with"), ("", "accepts no worker")])
def test_a_worker_needs_the_coordinators_secret(cluster, secret, reason):
    coordinator = cluster.coordinator(secret=secret)
    assert reason in cluster.worker(coordinator.url).refusal()
    assert coordinator.states() == {}
    assert coordinator.run(GROUPS).rows == GROUPS_ANSWER


@pytest.mark.parametrize("secret, reason", [("", "needs STRETTO_SECRET"), ("short", "at least 16 characters")])
def test_a_missing_or_short_secret_stops_the_start(cluster, command, secret, reason):
    for arguments in (["worker", "--coordinator", f"http://127.0.0.1:{cluster.port()}"], ["server", "--no-local-worker"]):
        assert reason in command.error(*arguments, env={"STRETTO_SECRET": secret})


def test_internal_routes_take_only_what_was_signed(cluster):
    coordinator, (worker,) = cluster.with_workers(1)
    task, body = "/v1/task/none.0.0", b"body"
    for node, method, target in ((coordinator, "PUT", "/v1/announcement/0.0.0"), (coordinator, "POST", task), (worker, "POST", task)):
        for headers in (
            {},
            {"X-Stretto-Signature": "."},
            signature(method, target, body, secret="another secret"),
            signature("GET", target, body),
            signature(method, target + "?a=b", body),
            signature(method, target, b"another body"),
        ):
            assert node.request(method, target, body, headers).status == 401
        assert node.request(method, target, bytes(20 << 20)).status == 401
        for age in (-1000, 1000):
            assert node.request(method, target, body, signature(method, target, body, age=age)).status == 408
    assert worker.request("GET", "/v1/status").status == 401
    assert worker.request("GET", "/v1/status", None, signature("GET", "/v1/status") | {"Host": "worker.test"}).json["processors"] == 1


def test_another_version_or_a_malformed_announcement_is_refused(cluster):
    coordinator = cluster.coordinator()
    version = coordinator.get("/v1/info")["nodeVersion"]["version"]
    for announced, reason in (("0.0.0", f"has version {version}, not 0.0.0"), (version, "malformed")):
        target = f"/v1/announcement/{announced}"
        reply = coordinator.request("PUT", target, b"x", signature("PUT", target, b"x"))
        assert reply.status == 409 and reason in reply.body.decode()


def test_the_secret_is_not_sent_and_no_proxy_is_used(cluster, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setitem(ENVIRONMENT, "http_proxy", f"http://127.0.0.1:{cluster.port()}")
        monkeypatch.setitem(ENVIRONMENT, "no_proxy", "")
        cluster.worker(f"http://127.0.0.1:{listener.getsockname()[1]}")
        listener.settimeout(TIMEOUT)
        with listener.accept()[0] as connection:
            request = connection.recv(65536)
    assert request.startswith(b"PUT /v1/announcement/") and SECRET.encode() not in request


def test_a_leaving_worker_stays_until_its_output_is_read(cluster):
    coordinator, workers = cluster.with_workers(2)
    page = start_on_all(coordinator, workers, WIDE)
    workers[0].process.terminate()
    await_true(lambda: coordinator.states()[workers[0].url] == "shutting_down")
    assert workers[0].get("/v1/info/state") == "SHUTTING_DOWN"
    assert len(coordinator.follow(page).rows) == 15000
    assert workers[0].process.wait(TIMEOUT) == 0


def test_replacing_workers_under_load_loses_no_query(cluster):
    coordinator, workers = cluster.with_workers(2)

    def replace_workers():
        for _ in range(6):
            workers.append(cluster.worker(coordinator.url).await_join())
            leaving = workers.pop(0).process
            leaving.terminate()
            assert leaving.wait(TIMEOUT) == 0

    def query():
        while True:
            assert coordinator.run(GROUPS).rows == GROUPS_ANSWER
            if replacing.done():
                return

    with ThreadPoolExecutor(5) as pool:
        replacing = pool.submit(replace_workers)
        for job in [replacing] + [pool.submit(query) for _ in range(4)]:
            job.result()


def test_a_leaving_coordinator_finishes_its_queries(cluster):
    coordinator, workers = cluster.with_workers(2)
    page = start_on_all(coordinator, workers, WIDE)
    coordinator.process.terminate()
    await_true(lambda: coordinator.get("/v1/info/state") == "SHUTTING_DOWN")
    assert len(coordinator.follow(page).rows) == 15000
    assert coordinator.process.wait(TIMEOUT) == 0
    await_no_tasks(*workers)
    workers[0].process.terminate()
    assert workers[0].process.wait(TIMEOUT) == 0


@pytest.mark.parametrize("sql", [SLOW, "SELECT orderkey, partkey, suppkey, extendedprice FROM tpch.sf10.lineitem"])
@pytest.mark.parametrize("loss", ["killed", "interrupted", "frozen"])
def test_a_lost_worker_fails_its_queries_if_they_are_not_to_be_retried(cluster, loss, sql):
    coordinator, (lost, other) = cluster.with_workers(2, "--session", "retry_policy=NONE")
    page = start_on_all(coordinator, [lost, other], sql)
    if loss == "killed":
        lost.kill()
    else:
        lost.process.send_signal(signal.SIGSTOP if loss == "frozen" else signal.SIGINT)
    while "nextUri" in page:
        page = coordinator.get(page["nextUri"])
    assert page["stats"]["state"] == "FAILED" and lost.url in page["error"]["message"], page
    await_no_tasks(coordinator, other)
    await_true(lambda: coordinator.states()[lost.url] == "inactive")
    assert coordinator.run(GROUPS).rows == GROUPS_ANSWER
    if loss == "frozen":
        lost.process.send_signal(signal.SIGCONT)
        await_no_tasks(lost)


@pytest.mark.parametrize("sql", [SLOW, ENDLESS])
def test_a_killed_coordinator_leaves_no_task_behind(cluster, sql):
    coordinator, workers = cluster.with_workers(2)
    start_on_all(coordinator, workers, sql)
    coordinator.kill()
    await_no_tasks(*workers)


def test_a_cancel_and_a_satisfied_limit_stop_every_task(cluster):
    coordinator, workers = cluster.with_workers(3)
    page = start_on_all(coordinator, workers, SLOW)
    assert coordinator.request("DELETE", page["nextUri"]).status == 204
    await_no_tasks(coordinator, *workers)
    assert len(coordinator.run(f"{ENDLESS} LIMIT 5").rows) == 5
    assert coordinator.run(f"SELECT count(*) FROM ({ENDLESS} LIMIT 5)").rows == [[5]]
    await_no_tasks(coordinator, *workers)


def test_memory_tables_keep_their_rows_when_workers_are_lost(cluster):
    coordinator, workers = cluster.with_workers(2)
    assert coordinator.run("CREATE TABLE memory.default.t AS SELECT orderkey FROM tpch.tiny.lineitem").rows == [[60175]]
    assert coordinator.run("INSERT INTO memory.default.t SELECT orderkey FROM tpch.tiny.orders").rows == [[15000]]
    joined = "SELECT count(*) FROM memory.default.t JOIN tpch.tiny.orders USING (orderkey)"
    assert coordinator.run(joined).rows == [[75175]]
    for worker in workers:
        worker.kill()
    cluster.worker(coordinator.url).await_join()
    await_true(lambda: list(coordinator.states().values()).count("active") == 1)
    assert coordinator.run(joined).rows == [[75175]]


class Repeater(http.server.BaseHTTPRequestHandler):
    """Stands before a worker, sends it every request twice, and passes on only the second reply."""

    protocol_version = "HTTP/1.1"

    def repeat(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.add((self.command, "results" in self.path))
        with contextlib.suppress(OSError):  # the sender may have lost interest
            for _ in range(2):
                reply = self.server.worker.request(self.command, self.path, body, dict(self.headers))
            self.wfile.write(b"HTTP/1.1 %d X\r\nContent-Length: %d\r\n\r\n%s" % (reply.status, len(reply.body), reply.body))

    do_GET = do_POST = do_DELETE = repeat


def announce(coordinator, name, url):
    def text(string):
        return struct.pack("=I", len(string)) + string.encode()

    info = coordinator.get("/v1/info")
    body = b"\1" + text(name) + b"\1" + text(url) + struct.pack("=IQ", 1, 1 << 30) + text(info["nodeId"]) + bytes(6)
    target = "/v1/announcement/" + info["nodeVersion"]["version"]
    assert coordinator.request("PUT", target, body, signature("PUT", target, body)).status == 200


def test_repeated_requests_neither_lose_nor_double_a_row(cluster):
    coordinator, seen = cluster.coordinator("--no-local-worker"), set()
    proxies = [http.server.ThreadingHTTPServer(("127.0.0.1", 0), Repeater) for _ in range(2)]
    with contextlib.ExitStack() as stack:
        for proxy in proxies:
            proxy.worker, proxy.seen = cluster.worker(f"http://127.0.0.1:{cluster.port()}"), seen
            threading.Thread(target=stack.enter_context(proxy).serve_forever, args=[0.01]).start()
            stack.callback(proxy.shutdown)

        def rows(sql):
            for proxy in proxies:
                announce(coordinator, str(proxy.server_port), f"http://127.0.0.1:{proxy.server_port}")
            return coordinator.run(sql).rows

        assert rows(GROUPS) == GROUPS_ANSWER
        keys = rows("SELECT custkey, comment FROM tpch.sf1.customer")
        assert sorted(key for key, _ in keys) == list(range(1, 150001))
        await_no_tasks(*(proxy.worker for proxy in proxies))
    assert {("POST", False), ("GET", True)} <= seen


@pytest.fixture
def machines():
    """Command prefixes for three network namespaces on one bridge, at 10.77.0.1 to .3, with no way out."""
    holders = []

    def run(prefix, *commands):
        script = "\n".join(commands)
        subprocess.run([*prefix, "ip", "-batch", "-"], input=script, text=True, check=True, capture_output=True)

    try:
        try:
            for _ in range(3):
                command = ["unshare", "--net", "sh", "-c", "echo; read _"]
                holders.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
                if not holders[-1].stdout.readline():
                    raise PermissionError("unshare --net failed")
            prefixes = [["nsenter", f"--net=/proc/{holder.pid}/ns/net"] for holder in holders]
            run(prefixes[0], "link set lo up", "link add hub type bridge", "address add 10.77.0.1/24 dev hub", "link set hub up")
            for i in (1, 2):
                run(prefixes[0], f"link add port{i} type veth peer name wire netns {holders[i].pid}", f"link set port{i} master hub up")
                run(prefixes[i], "link set lo up", f"address add 10.77.0.{i + 1}/24 dev wire", "link set wire up")
        except (OSError, subprocess.CalledProcessError) as error:
            pytest.skip(f"cannot make network namespaces here: {error}")
        yield prefixes
    finally:
        for holder in holders:
            holder.communicate()


def ask_from(prefix, url, expression):
    """Evaluates `expression` in a namespace, with `server` as a client of `url`."""
    script = f"from conftest import Server; server = Server.__new__(Server); server.url = {url!r}; print({expression})"
    environment = ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.check_output([*prefix, sys.executable, "-c", script], env=environment, text=True, timeout=TIMEOUT).strip()


def test_nodes_in_separate_network_namespaces(machines, cluster):
    url, local = "http://10.77.0.1:8080", "http://127.0.0.1:8080"
    cluster.coordinator("--bind", "0.0.0.0", "--no-auth", port=8080, prefix=machines[0])
    for prefix in machines[1:]:
        cluster.worker(url, port=8081, prefix=prefix).await_join()
    uris = ask_from(machines[0], local, "[node['uri'] for node in server.get('/v1/node')]")
    assert uris == str(["http://10.77.0.2:8081", "http://10.77.0.3:8081"])
    assert ask_from(machines[0], local, f"server.run({GROUPS!r}).rows") == str(GROUPS_ANSWER)
    assert ask_from(machines[1], url, "server.run('SELECT 1').rows") == "[[1]]"
    assert "listens on loopback" in cluster.worker(url, "--bind", "127.0.0.1", prefix=machines[1]).refusal()


def test_a_worker_reads_from_each_coordinator_that_listens_everywhere(machines, cluster):
    urls = ["http://10.77.0.1:8080", "http://10.77.0.2:8080"]
    for prefix in machines[:2]:
        cluster.coordinator("--bind", "0.0.0.0", "--no-auth", port=8080, prefix=prefix)
    cluster.worker(",".join(urls), port=8081, prefix=machines[2]).await_join().await_join()
    for url, other in (urls, urls[::-1]):
        page = ask_from(machines[2], url, f"server.post({GROUPS!r}).json['nextUri']").removeprefix(url)
        assert ask_from(machines[2], other, f"server.follow({{'nextUri': {page!r}}}).rows") == str(GROUPS_ANSWER)


@pytest.mark.parametrize("join", ["JOIN", "LEFT JOIN"])
def test_a_hot_key_of_a_partitioned_join_is_spread(cluster, join):
    coordinator, _ = cluster.with_workers(3)
    table = "CREATE TABLE memory.default.t AS SELECT IF(orderkey % 10 < 8, 7, custkey) AS k FROM tpch.tiny.orders"
    assert coordinator.run(table).rows
    sql = f"SELECT count(*), sum(nationkey), count(DISTINCT k) FROM memory.default.t {join} tpch.tiny.customer ON k = custkey AND nationkey > 2"
    partitioned = "join_distribution_type=PARTITIONED,join_reordering_strategy=NONE"
    assert coordinator.run(sql, session=partitioned).rows == coordinator.run(sql, session="join_distribution_type=BROADCAST").rows
    [[plan]] = coordinator.run(f"EXPLAIN ANALYZE SELECT count(*) FROM memory.default.t {join} tpch.tiny.customer ON k = custkey", session=partitioned).rows
    [stage] = [part for part in plan.split("Fragment ") if "Join[" in part]
    assert float(re.search(r"skew: ([\d.]+) in input rows", stage)[1]) < 1.5


def test_workers_optimize_a_table_into_a_file_for_each_partition(cluster, tmp_path):
    coordinator, _ = cluster.with_workers(3, "--data", tmp_path, "--catalog", "lake", "--schema", "default")
    assert not coordinator.run("CREATE TABLE t (k bigint, p bigint) WITH (partitioning = ARRAY['bucket(p, 12)'])").error
    for _ in range(3):
        assert coordinator.run("INSERT INTO t SELECT orderkey, custkey FROM tpch.tiny.orders").rows == [[15000]]
    [[plan]] = coordinator.run("EXPLAIN ALTER TABLE t EXECUTE optimize").rows
    assert re.search(r"\[HASH\]\n +Send.*\n +TableWriter", plan), plan
    assert not coordinator.run("ALTER TABLE t EXECUTE optimize").error
    assert coordinator.run('SELECT count(*), sum(k), count(DISTINCT "$path") FROM t').rows == [[45000, 3 * 449872500, 12]]
