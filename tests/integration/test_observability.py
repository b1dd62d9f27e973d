"""Seeing a query: EXPLAIN in its formats, the system tables, and the progress that clients are told."""

import html
import json
import re
import shutil
import subprocess

import pytest
from cluster_nodes import Cluster

JOIN = """SELECT o.custkey, sum(l.quantity) q FROM tpch.tiny.lineitem l JOIN tpch.tiny.orders o ON l.orderkey = o.orderkey
    WHERE o.orderstatus = 'F' GROUP BY 1 ORDER BY q DESC LIMIT 5"""
SHARED = "WITH w AS (SELECT custkey k, count(*) n FROM tpch.tiny.orders GROUP BY 1) SELECT * FROM w a JOIN w b ON a.k = b.n"
GROUPED = "SELECT suppkey, avg(quantity) FROM tpch.tiny.lineitem GROUP BY 1"
SLOW = "SELECT sum(orderkey) FROM tpch.sf1000.lineitem"
AWKWARD = 'a"b\\N{c}|<d>&amp;\n\x1b[2J\0é\\'
AWKWARD_SHOWN = AWKWARD.replace("\n", "\\u000A").replace("\x1b", "\\u001B").replace("\0", "\\u0000")
AWKWARD_SQL = f"SELECT name FROM tpch.tiny.nation WHERE comment <> '{AWKWARD}'"
LINEITEM_ROWS = 60175


@pytest.fixture(scope="module")
def cluster():
    """A coordinator that works too, and two workers. Even small tables go through exchanges."""
    nodes = Cluster()
    coordinator = nodes.coordinator()
    for _ in range(2):
        nodes.worker(coordinator.url).await_join()
    coordinator.node_count = 3
    yield coordinator
    nodes.close()


@pytest.fixture(params=["server", "cluster"])
def engine(request, server):
    server.node_count = 1
    return request.getfixturevalue(request.param)


def explain(server, options, sql):
    [[text]] = server.run(f"EXPLAIN {options} {sql}").rows
    return text


def walk(node, key):
    yield node
    for child in node[key]:
        yield from walk(child, key)


def json_nodes(server, kind, sql):
    plan = json.loads(explain(server, f"(TYPE {kind}, FORMAT JSON)", sql))
    return [node for root in (plan.values() if kind == "DISTRIBUTED" else [plan]) for node in walk(root, "children")]


def draw(graph, form):
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not installed")
    done = subprocess.run(["dot", f"-T{form}"], input=graph, capture_output=True, text=True, check=True)
    assert not done.stderr
    return done.stdout


def tasks_have_ended(info):
    return all(stage["stageStats"]["completedTasks"] == len(stage["tasks"]) for stage in walk(info["outputStage"], "subStages"))


def finish(server, sql):
    """The last page's stats, and /v1/query/ID once every task has reported its end."""
    result = server.run(sql)
    assert not result.error
    return result.pages[-1]["stats"], server.await_query(result.pages[-1]["id"], tasks_have_ended)


@pytest.mark.parametrize("sql", [JOIN, SHARED], ids=["join", "shared"])
@pytest.mark.parametrize("kind", ["LOGICAL", "DISTRIBUTED"])
def test_the_formats_show_the_same_nodes(engine, kind, sql):
    nodes = json_nodes(engine, kind, sql)
    assert all(list(node) == ["id", "name", "descriptor", "outputs", "details", "estimates", "children"] for node in nodes)
    assert len({node["id"] for node in nodes}) == len(nodes)
    assert all(node["estimates"][0]["outputRowCount"] >= 1 for node in nodes)
    names = [node["name"] for node in nodes if node["name"] not in ("Fragment", "Output")]
    assert names.count("Shared") == (sql == SHARED)
    assert re.findall(r"^ *(\w+)\[", explain(engine, f"(TYPE {kind})", sql), re.M) == names
    graph = json.loads(draw(explain(engine, f"(TYPE {kind}, FORMAT GRAPHVIZ)", sql), "dot_json"))
    boxes = [box for box in graph["objects"] if box["name"].startswith("node_")]
    assert [box["label"].split("[")[0] for box in boxes] == names
    assert len({edge["head"] for edge in graph["edges"]}) == len(names) - 1  # all but the root have a reader


def test_a_scan_in_json(server):
    [scan] = [
        node for node in json_nodes(server, "LOGICAL", "SELECT name FROM tpch.tiny.nation WHERE nationkey < 5") if not node["children"]
    ]
    assert (scan["name"], scan["descriptor"]) == ("TableScan", {"table": "tpch.tiny.nation"})
    assert [(output["symbol"].split("#")[0], output["type"]) for output in scan["outputs"]] == [("name", "varchar(25)")]
    assert re.fullmatch(r"where \(nationkey#\d+ < 5\)", *scan["details"])


def test_text_stays_text_in_each_format(server):
    assert any(AWKWARD in detail for node in json_nodes(server, "DISTRIBUTED", AWKWARD_SQL) for detail in node["details"])
    assert AWKWARD_SHOWN in explain(server, "", AWKWARD_SQL)
    assert AWKWARD_SHOWN in html.unescape(draw(explain(server, "(FORMAT GRAPHVIZ)", AWKWARD_SQL), "svg"))


def test_a_long_literal_is_cut_in_a_graph(server):
    sql = f"SELECT name FROM tpch.tiny.nation WHERE comment || name <> '{'é' * 50_000}'"
    assert "éé..." in draw(explain(server, "(FORMAT GRAPHVIZ)", sql), "svg")


def test_a_lone_fragment_is_headed_only_on_request(server):
    assert explain(server, "", JOIN) == explain(server, "(TYPE LOGICAL)", JOIN)
    assert explain(server, "(TYPE DISTRIBUTED)", JOIN).startswith("Fragment 0 [COORDINATOR]\n")


def test_each_receive_has_its_send(cluster):
    plan = json.loads(explain(cluster, "(FORMAT JSON)", JOIN))
    assert list(plan) == [str(number) for number in range(len(plan))] and len(plan) >= 3
    nodes = [(number, node["name"], node["descriptor"]) for number, root in plan.items() for node in walk(root, "children")]
    sends = sorted((number, about["targetFragmentId"], about["type"]) for number, name, about in nodes if name == "Send")
    assert sends == sorted((about["sourceFragmentId"], number, about["type"]) for number, name, about in nodes if name == "Receive")


def test_the_steps_of_an_aggregation(cluster):
    text = explain(cluster, "", GROUPED)
    assert re.search(r"Aggregate\[final by suppkey#\d+\].*\n *\| avg#\d+ := avg\(", text)
    assert re.search(r"Aggregate\[partial by suppkey#\d+\].*\n *\| partial avg\(quantity#\d+\)", text)
    assert re.search(r"Send\[hash by suppkey#\d+ to fragment \d+\]", text)


def test_analyze_shows_each_stage(cluster):
    stages = explain(cluster, "ANALYZE", GROUPED).split("Fragment ")[1:]
    assert len(stages) == 3 and all(re.search(r"\| tasks: \d+, splits: \d+, CPU: ", stage) for stage in stages)
    inputs = [int(re.search(r"input: (\d+) rows", stage)[1]) for stage in stages]
    outputs = [int(re.search(r"output: (\d+) rows", stage)[1]) for stage in stages[1:]]
    assert (inputs[:2], outputs) == ([100, LINEITEM_ROWS], [inputs[2], 100])
    assert 1 <= float(re.search(r"skew: ([\d.]+) in input rows", stages[1])[1]) <= cluster.node_count


def test_progress_of_a_finished_query(engine):
    stats, info = finish(engine, GROUPED)
    stages = list(walk(stats["rootStage"], "subStages"))
    assert (stats["nodes"], stats["progressPercentage"]) == (engine.node_count, 100)
    assert stats["totalSplits"] > 0 and (stats["queuedSplits"], stats["runningSplits"]) == (0, 0)
    assert sorted(int(stage["stageId"]) for stage in stages) == list(range(len(stages)))
    assert all((stage["state"], stage["done"]) == ("FINISHED", True) for stage in stages)
    detailed, totals = list(walk(info["outputStage"], "subStages")), info["queryStats"]
    assert [stage["stageId"] for stage in detailed] == [f"{info['queryId']}.{stage['stageId']}" for stage in stages]
    tasks = [task["stats"] for stage in detailed for task in stage["tasks"]]
    assert totals["rawInputPositions"] == sum(task["physicalInputPositions"] for task in tasks) == LINEITEM_ROWS
    assert totals["totalDrivers"] == totals["completedDrivers"] == sum(task["completedDrivers"] for task in tasks)


def test_a_join_filter_between_stages_hides_none(cluster):
    session = "join_distribution_type=PARTITIONED"
    [[text]] = cluster.run(f"EXPLAIN {JOIN}", session=session).rows
    assert re.search(r"BuildFilter\[orderkey#\d+\].*\n *\| join filter \d+ from ", text)
    root = cluster.run(JOIN, session=session).pages[-1]["stats"]["rootStage"]
    assert sorted(stage["stageId"] for stage in walk(root, "subStages")) == re.findall(r"^Fragment (\d+)", text, re.M)


def test_progress_of_a_running_query(engine):
    page = engine.post(SLOW).json
    while not page["stats"]["completedSplits"]:
        page = engine.get(page["nextUri"])
    stats, where = page["stats"], f"WHERE query_id = '{page['id']}'"
    assert stats["totalSplits"] == stats["queuedSplits"] + stats["runningSplits"] + stats["completedSplits"]
    assert 0 <= stats["progressPercentage"] < 100 and stats["processedRows"] > 0 and not stats["rootStage"]["done"]
    assert engine.run(f"SELECT DISTINCT state FROM system.runtime.tasks {where}").rows == [["RUNNING"]]
    assert engine.request("DELETE", page["nextUri"]).status == 204
    engine.await_query(page["id"], tasks_have_ended)
    assert engine.run(f"SELECT sum(running_splits + queued_splits) FROM system.runtime.tasks {where}").rows == [[0]]


def test_inputs_and_output(engine):
    _, info = finish(engine, f"CREATE TABLE memory.default.seen AS {JOIN}")
    assert sorted(info["inputs"], key=str) == [{"catalogName": "tpch", "schema": "tiny", "table": name} for name in ("lineitem", "orders")]
    assert info["output"] == {"catalogName": "memory", "schema": "default", "table": "seen"}
    assert "output" not in finish(engine, JOIN)[1]


def test_resource_group_and_tags(server):
    page = server.run("SELECT 1", server.HEADERS | {"X-Trino-Client-Tags": 'etl, a"b'}).pages[-1]
    info = server.get(page["infoUri"])
    assert (info["resourceGroupId"], info["session"]["clientTags"]) == (["global"], ["etl", 'a"b'])
    assert server.run(f"SELECT resource_group_id FROM system.runtime.queries WHERE query_id = '{page['id']}'").rows == [[["global"]]]


def test_tasks_lie_on_the_listed_nodes(engine):
    _, info = finish(engine, GROUPED)
    rows = engine.run(f"""SELECT t.task_id, t.stage_id, n.http_uri, t.state
        FROM system.runtime.tasks t JOIN system.runtime.nodes n USING (node_id) WHERE query_id = '{info["queryId"]}'""").rows
    tasks = [task["taskStatus"] for stage in walk(info["outputStage"], "subStages") for task in stage["tasks"]]
    assert sorted(f"{uri}/v1/task/{task}" for task, _, uri, _ in rows) == sorted(task["self"] for task in tasks)
    assert all(task.startswith(f"{stage}.") and state == "FINISHED" for task, stage, _, state in rows)


def test_nodes(engine):
    rows = engine.run("SELECT coordinator, state FROM system.runtime.nodes ORDER BY 1 DESC").rows
    assert rows == [[True, "active"]] + [[False, "active"]] * (engine.node_count - 1)


def test_an_embedded_run_is_one_node(command):
    assert command.rows("SELECT http_uri, coordinator, state FROM system.runtime.nodes") == [[None, True, "active"]]


def test_files_are_inputs_too(lake):
    nodes = Cluster()
    try:
        coordinator, _ = nodes.with_workers(2, "--data", lake)
        for table, name in (("lake.default.small", "small"), ("'sm*.parquet'", "sm*.parquet")):
            sql = f"SELECT sum(n), count(s) FROM {table}"
            assert coordinator.run(sql).rows == [[6, 2]]
            assert [source["table"] for source in finish(coordinator, sql)[1]["inputs"]] == [name]
    finally:
        nodes.close()
