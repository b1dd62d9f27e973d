"""Resource groups, the etc/ folder, kill_query, and many clients at once."""

import json
import random
import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from cluster_nodes import cluster  # noqa: F401

HELD = "SELECT orderkey FROM tpch.sf1000.lineitem"  # runs until it is cancelled, paused for want of a reader
HEAVY = "SELECT * FROM tpch.tiny.lineitem ORDER BY comment"  # pauses likewise, and holds about 10 MB
MANAGER = "resource-groups.configuration-manager=file\nresource-groups.config-file=etc/groups.json\n"


def group(name, running=1, queued=100, **others):
    return {"name": name, "hardConcurrencyLimit": running, "maxQueued": queued} | others


def rules(*groups, selectors=None):
    return {"rootGroups": groups, "selectors": selectors or [{"group": groups[0]["name"]}]}


@pytest.fixture
def etc(tmp_path):
    """Fills a folder with the given files, and resource groups if there are any."""

    def write(groups=None, files=None):
        if groups:
            text = groups if isinstance(groups, str) else json.dumps(groups)
            files = {"resource-groups.properties": MANAGER, "groups.json": text} | (files or {})
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(tmp_path)

    return write


def headers(user="test", **others):
    return {"X-Trino-User": user} | {"X-Trino-" + name.replace("_", "-"): value for name, value in others.items()}


def submit(server, sql=HELD, **options):
    """The first page, once the query has been placed in a group or refused."""
    page = server.post(sql, headers(**options)).json
    server.await_query(page["id"], lambda info: info.get("resourceGroupId") or info["state"] == "FAILED")
    return page


def await_state(server, page, state):
    return server.await_query(page["id"], lambda info: info["state"] == state)


def state_of(server, page):
    return server.get(f"/v1/query/{page['id']}")["state"]


def cancel(server, page):
    server.request("DELETE", f"/v1/query/{page['id']}")


def order_of_starts(server, pages):
    """With room for one query: cancels each as it starts, and gives their places in `pages`."""
    ids, order = [page["id"] for page in pages], []
    while len(order) < len(pages):
        running = [query["queryId"] for query in server.get("/v1/query?state=RUNNING")]
        assert len(running) <= 1
        for query_id in running:
            order.append(ids.index(query_id))
            cancel(server, pages[order[-1]])
    return order


def test_queries_wait_their_turn_until_the_queue_is_full(start_server, etc):
    server = start_server("--etc", etc(rules(group("g", queued=2))))
    first, second, third = submit(server), submit(server, "SELECT 2"), submit(server, "SELECT 3")
    await_state(server, first, "RUNNING")
    second = server.get(second["nextUri"])
    assert (second["stats"]["state"], second["stats"]["queued"]) == ("QUEUED", True)
    error = server.run("SELECT 4").error
    assert (error["errorName"], error["message"]) == ("QUERY_QUEUE_FULL", 'Too many queued queries for "g"')
    assert server.run("SELEC").error["errorName"] == "SYNTAX_ERROR"  # without waiting
    assert [server.get("/v1/cluster")[name] for name in ("runningQueries", "queuedQueries")] == [1, 2]
    cancel(server, third)
    fifth = submit(server, "SELECT 5")
    cancel(server, first)
    result = server.follow(second)
    assert result.rows == [[2]] and result.pages[-1]["stats"]["queuedTimeMillis"] >= 1000
    assert server.follow(fifth).rows == [[5]]


def test_a_place_is_free_as_soon_as_its_query_has_ended(start_server, etc):
    server = start_server("--etc", etc(rules(group("g", queued=0))))
    server.post("CREATE TABLE memory.default.never AS SELECT 1 x")  # a write takes no place before its first GET
    for number in range(50):
        assert server.run(f"SELECT {number}").rows == [[number]]
        assert server.run("SELECT nothing").error["errorName"] == "COLUMN_NOT_FOUND"


def test_selectors_and_templates(start_server, etc):
    tools = group("bi-${tool}", subGroups=[group("${USER}")])
    leaves = [group(name) for name in ("ddl", "writes", "shows", "plans", "from_${SOURCE}")]
    selectors = [
        {"user": "bob|root", "group": "admin"},
        {"source": "jdbc#(?<tool>.*)", "clientTags": ["hipri", "bi"], "group": "global.bi-${tool}.${USER}"},
        {"queryType": "DATA_DEFINITION", "group": "global.ddl"},
        {"queryType": "insert", "group": "global.writes"},
        {"queryType": "DESCRIBE", "group": "global.shows"},
        {"queryType": "EXPLAIN", "group": "global.plans"},
        {"user": r"\w+", "queryType": "SELECT", "group": "global.from_${SOURCE}"},
    ]
    server = start_server("--etc", etc(rules(group("admin"), group("global", subGroups=[tools, *leaves]), selectors=selectors)))

    def group_of(sql="SELECT 1", **options):
        result = server.run(sql, headers(**options))
        assert not result.error
        return server.get(result.pages[-1]["infoUri"])["resourceGroupId"]

    assert group_of(user="bob") == ["admin"]
    assert group_of(user="bobby", source="cli") == ["global", "from_cli"]
    assert group_of(user="k.lee", source="jdbc#viz", client_tags="bi, fast,hipri") == ["global", "bi-viz", "k.lee"]
    assert group_of(source="jdbc#viz", client_tags="hipri") == ["global", "from_jdbc#viz"]
    assert group_of("EXPLAIN ANALYZE SELECT 1") == ["global", "from_"]
    statements = {
        "CREATE SCHEMA memory.s": "ddl",
        "SET SESSION query_priority = 2": "ddl",
        "CREATE TABLE memory.s.t AS SELECT 1 x": "writes",
        "SHOW CATALOGS": "shows",
        "EXPLAIN SELECT 1": "plans",
    }
    assert {sql: group_of(sql)[1] for sql in statements} == statements
    assert server.run("SELECT 1", headers("no-one")).error["errorName"] == "QUERY_REJECTED"


def test_a_pattern_that_backtracks_without_end_rejects(start_server, etc):
    server = start_server("--etc", etc(rules(group("g"), selectors=[{"user": "(a+)+", "group": "g"}])))
    assert server.run("SELECT 1", headers("a" * 100 + "!")).error["errorName"] == "QUERY_REJECTED"
    assert server.run("SELECT 1", headers("aaa")).rows == [[1]]


def test_users_take_turns(start_server, etc):
    server = start_server("--etc", etc(rules(group("g", subGroups=[group("${USER}")]), selectors=[{"group": "g.${USER}"}])))
    assert order_of_starts(server, [submit(server, user=user) for user in "aaaabbc"]) == [0, 1, 4, 6, 2, 5, 3]


def test_priority(start_server, etc):
    server = start_server("--etc", etc(rules(group("g", schedulingPolicy="query_priority"))))
    pages = [submit(server, session=f"query_priority={priority}") for priority in (1, 2, 9, 5, 9)]
    assert order_of_starts(server, pages) == [0, 2, 4, 3, 1]


@pytest.mark.parametrize("limit", ["2MB", "0.5%"])
def test_memory_holds_back_a_group_but_not_its_peers(start_server, etc, limit):
    groups = rules(group("${USER}", 10, softMemoryLimit=limit))
    server = start_server("--memory", "500MB", "--etc", etc(groups))
    heavy = submit(server, HEAVY)
    while "data" not in heavy:
        heavy = server.get(heavy["nextUri"])
    waiting = submit(server, "SELECT 1")
    assert server.run("SELECT 2", headers("peer")).rows == [[2]]
    assert state_of(server, waiting) == "QUEUED"
    cancel(server, heavy)
    assert server.follow(waiting).rows == [[1]]


def test_a_queued_query_runs_out_of_time_or_is_abandoned(start_server, etc):
    server = start_server("--etc", etc(rules(group("g", running=0)), {"config.properties": "query.client.timeout = 200ms"}))
    forgotten = submit(server, session="query_max_run_time=1h")
    assert server.run("SELECT 1", session="query_max_run_time=50ms").error["errorName"] == "EXCEEDED_TIME_LIMIT"
    assert await_state(server, forgotten, "FAILED")["errorCode"]["name"] == "ABANDONED_QUERY"
    assert server.get("/v1/cluster")["queuedQueries"] == 0


def test_execution_time_starts_when_a_query_leaves_its_queue(start_server, etc):
    server = start_server("--etc", etc(rules(group("g")), {"config.properties": "query.max-execution-time=200ms"}))
    first = submit(server, session="query_max_execution_time=1h,query_max_planning_time=1h")
    second = submit(server)
    assert server.run("SELECT 1", session="query_max_run_time=400ms").error["errorName"] == "EXCEEDED_TIME_LIMIT"
    assert (state_of(server, first), state_of(server, second)) == ("RUNNING", "QUEUED")
    cancel(server, first)
    assert await_state(server, second, "FAILED")["failureInfo"]["message"] == "Query exceeded the maximum execution time limit of 200.00ms"


def test_cpu_time_counts_on_workers_and_not_while_a_query_is_paused(cluster):  # noqa: F811
    server, _ = cluster.with_workers(2)
    paused = submit(server, "SELECT * FROM tpch.sf1000.orders", session="query_max_cpu_time=1m,query_max_planning_time=1m")
    busy = server.run("SELECT max(comment) FROM tpch.sf100000.lineitem", session="query_max_cpu_time=300ms")
    assert (busy.error["errorName"], busy.error["message"]) == ("EXCEEDED_CPU_LIMIT", "Exceeded CPU limit of 300.00ms")
    assert state_of(server, paused) == "RUNNING"
    cancel(server, paused)


def test_an_abandoned_query_gives_up_its_place(start_server, etc):
    server = start_server("--client-timeout", "200ms", "--etc", etc(rules(group("g"))))
    submit(server)
    assert server.run("SELECT 1").rows == [[1]]


def test_by_default_a_short_query_passes_clients_that_do_not_fetch(server):
    held = [submit(server) for _ in range(20)]
    assert server.run("SELECT count(*) FROM tpch.tiny.nation").rows == [[25]]
    for page in held:
        cancel(server, page)


def test_kill_query(start_server, etc):
    server = start_server("--etc", etc(rules(group("${USER}"))))
    running, queued = submit(server, user="victim"), submit(server, user="victim")
    call = "CALL system.runtime.kill_query(message => 'too ' || 'slow', query_id => '{}')"
    assert server.run(call.format(queued["id"])).pages[-1]["updateType"] == "CALL"
    error = server.follow(queued).error
    assert (error["errorName"], error["message"]) == ("ADMINISTRATIVELY_KILLED", "Query killed. Message: too slow")
    assert not server.run(f"CALL kill_query('{running['id']}')", headers(catalog="system", schema="runtime")).error
    assert server.follow(running).error["message"] == "Query killed. No message provided."
    assert server.run(call.format(running["id"])).error["message"] == f"Target query is not running: {running['id']}"


@pytest.mark.parametrize(
    "groups, message",
    [
        ('{"rootGroups": [,]}', "line 1, column 17"),
        ("[]", "the top level must be an object"),
        ({"rootGroups": []}, "selectors is missing"),
        (rules({"name": "g", "maxQueued": 1}), "group g: hardConcurrencyLimit is missing"),
        (rules(group("g", subGroups=[{}])), "group g.#1: name is missing"),
        (rules(group("a.b")), "name must not be empty, or have a dot"),
        (rules(group("g"), group("g")), "group g is defined twice"),
        (rules(group("g", queued=-1)), "maxQueued must be a whole number from 0"),
        (rules(group("g", softConcurrencyLimit=2)), "softConcurrencyLimit must not exceed"),
        (rules(group("g", softMemoryLimit="lots")), "softMemoryLimit must be a size"),
        (rules(group("g", schedulingPolicy="random")), "schedulingPolicy must be one of fair, weighted,"),
        (rules(group("g", schedulingPolicy="query_priority", subGroups=[group("h", schedulingPolicy="fair")])), "must be query_priority"),
        (rules(group("g", hardCpuLimit="1h")), "group g: hardCpuLimit is not supported"),
        (rules(group("g", maxqueued=1)), "maxqueued is not a known key"),
        (rules(group("g", subGroups=[group("h")])), "selector 1: group g has subgroups"),
        (rules(group("g"), selectors=[{"group": "g.h"}]), "there is no group 'g.h'"),
        (rules(group("g"), selectors=[{"group": "g", "user": "("}]), "selector 1: user: Invalid regular expression"),
        (rules(group("g"), selectors=[{"group": "g", "queryType": "READ"}]), "queryType must be one of SELECT,"),
        (rules(group("g"), selectors=[{"group": "g", "clientTags": [1]}]), "clientTags must hold strings"),
        (rules(group("${team}")), "${team} is not USER, SOURCE or a named group"),
        (rules(group("$USER")), "has a stray $"),
    ],
)
def test_bad_groups_stop_start_up(command, etc, groups, message):
    error = command.error("server", "--port", "0", "--etc", etc(groups))
    assert "groups.json: " in error and message in error


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("config.properties", "http-server.authentication.type=KERBEROS", "cannot honour KERBEROS"),
        ("config.properties", "spill-encryption-enabled=true", "is a security setting"),
        ("access-control.properties", "access-control.name=opa", "cannot honour"),
        ("config.properties", "node-scheduler.max-splits-per-node=many", "takes a number"),
        ("config.properties", "query.max-run-time=soon", "query.max-run-time: Invalid value [soon]"),
        ("config.properties", "query.client.timeout=${ENV:NOT_SET_HERE}", "NOT_SET_HERE, which is not set"),
        ("config.properties", r"a=\u12", "malformed"),
        ("config.properties", "a=b".encode("utf-16"), "save it as UTF-8"),
        ("resource-groups.properties", "resource-groups.configuration-manager=db", "must be 'file'"),
        ("resource-groups.properties", MANAGER, "groups.json"),
    ],
)
def test_bad_settings_stop_start_up(command, etc, name, content, message):
    error = command.error("--etc", etc(files={name: content}), "SELECT 1")
    assert message in error and "hush" not in error


def test_settings_in_javas_syntax_are_session_defaults(command, etc):
    text = (
        "\ufeff# a comment \\\r\n"
        "  query.max-run-time : ${ENV:MINUTES}m  \r\n"
        "! another\r\n\r\n"
        "join-distribution-\\\r\n    type \\u0042ROAD\\CAST\r\n"
        "spill-enabled=false\rquery.max-memory=1GB"
    )
    folder = etc(files={"config.properties": text})
    shown = command.rows("--etc", folder, "--session", "query_max_memory=2GB", "SHOW SESSION", env={"MINUTES": "7"})
    wanted = {"query_max_run_time": "7m", "join_distribution_type": "BROADCAST", "spill_enabled": "false", "query_max_memory": "2GB"}
    assert {row[0]: row[1] for row in shown}.items() >= wanted.items()


def test_what_has_no_effect_is_reported(command, etc):
    groups = rules(group("g", "5", jmxExport=True, schedulingWeight=2), selectors=[{"userGroup": "admin", "group": "g"}, {"group": "g"}])
    files = {
        "config.properties": "task.max-worker-threads=2\nspill-encryption-enabled=false\ntask.concurrency=4\ntask.concurrency=8",
        "jvm.config": "-Xmx1G\n-server",
        "catalog/hive.txt": "connector.name=hive",
    }
    done = command.run("--etc", etc(groups | {"cpuQuotaPeriod": "1h"}, files), "SELECT 1 x")
    assert (done.returncode, done.stdout.split()) == (0, ["x", "1"])
    notes = [
        "task.concurrency is set again",
        "jvm.config: Java's options have no effect",
        "task.max-worker-threads has no effect: use --threads",
        "spill-encryption-enabled has no effect",
        "task.concurrency has no effect",
        "cpuQuotaPeriod has no effect",
        "group g: jmxExport has no effect",
        "group g: schedulingWeight has no effect",
        "hive.txt: it is not read",
    ]
    for note, line in zip(notes, done.stderr.splitlines(), strict=True):
        assert note in line


def status_of(process, name):
    return int(re.search(rf"{name}:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


def crowd(server, processes):
    """Has 500 clients ask at once, checks the processes meanwhile and afterwards, and counts the outcomes."""
    clients, planners = 500, 16
    barrier = threading.Barrier(clients)
    threads = [status_of(process, "Threads") for process in processes]

    def ask(key):
        barrier.wait()
        sql = f"SELECT count(*) FROM (SELECT custkey FROM tpch.tiny.customer JOIN tpch.tiny.nation USING (nationkey) WHERE custkey <= {key} GROUP BY 1)"
        result = server.run(sql, headers(f"user{key}"))
        for process, before in zip(processes, threads, strict=True):
            assert status_of(process, "Threads") <= before + planners
        return result.error["errorName"] if result.error else result.rows == [[key]]

    with ThreadPoolExecutor(clients) as pool:
        outcomes = Counter(pool.map(ask, range(clients)))
    deadline = time.monotonic() + 30
    for process in processes:
        sanitized = re.search("lib[at]san", Path(f"/proc/{process.pid}/maps").read_text())
        while not sanitized and (resident_kb := status_of(process, "VmRSS")) > 48 << 10:
            assert time.monotonic() < deadline, resident_kb
            time.sleep(0.05)
    return outcomes


@pytest.mark.parametrize("memory", ["128MB", "2GB"])
def test_500_clients_all_get_an_answer(start_server, memory):
    server = start_server("--memory", memory)
    assert crowd(server, [server.process]) == {True: 500}


def test_500_clients_at_a_short_queue(start_server, etc):
    groups = rules(group("g", 4, 20, subGroups=[group("${USER}")]), selectors=[{"group": "g.${USER}"}])
    server = start_server("--etc", etc(groups))
    held = submit(server)
    outcomes = crowd(server, [server.process])
    assert outcomes.keys() <= {True, "QUERY_QUEUE_FULL"} and outcomes[True] >= 23
    assert state_of(server, held) == "RUNNING"


def test_500_clients_on_three_workers(cluster):  # noqa: F811
    coordinator, workers = cluster.with_workers(3)
    assert crowd(coordinator, [node.process for node in (coordinator, *workers)]) == {True: 500}


def test_memory_on_workers_counts(cluster, etc):  # noqa: F811
    coordinator, _ = cluster.with_workers(2, "--etc", etc(rules(group("g", 10, softMemoryLimit="20MB"))))
    heavy = submit(coordinator, "SELECT count(DISTINCT comment) FROM tpch.sf1000.customer")
    coordinator.await_query(heavy["id"], lambda info: re.fullmatch(r"([3-9]\d|\d{3})\.\d+MB", info["queryStats"]["userMemoryReservation"]))
    waiting = submit(coordinator, "SELECT 1")
    assert state_of(coordinator, waiting) == "QUEUED"
    cancel(coordinator, heavy)
    assert coordinator.follow(waiting).rows == [[1]]


def test_no_place_is_lost_however_queries_end(start_server, etc):
    users = group("${USER}", 2, 3, softMemoryLimit="1MB", schedulingPolicy="weighted")
    server = start_server("--etc", etc(rules(group("g", 3, 8, subGroups=[users]), selectors=[{"group": "g.${USER}"}])))

    def churn(seed):
        choice = random.Random(seed).choice
        sql = choice([HELD, "SELECT 1", "SELECT 1 / 0", "SHOW CATALOGS", f"CREATE TABLE memory.default.t{seed} AS SELECT 1 x"])
        page = server.post(sql, headers(choice("abcd"), session=f"query_max_run_time={choice([1, 5, 50])}ms")).json
        if choice([True, False]):
            cancel(server, page)
        server.follow(page)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(churn, range(300)))
    held = [submit(server, user=user) for user in "abc"]
    for page in held:
        await_state(server, page, "RUNNING")
    assert [server.get("/v1/cluster")[name] for name in ("runningQueries", "queuedQueries")] == [3, 0]
