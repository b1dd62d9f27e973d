"""What the server gives the web console: its files, who may ask for what, and the figures of operators and tasks."""

# ruff: noqa: F811
import json
import re
from pathlib import Path

import pytest
from cluster_nodes import GROUPS, await_acquaintance, await_true, cluster  # noqa: F401
from logins import BOTH, HTTPS, Nodes, basic

SOURCE = Path(__file__).resolve().parents[2] / "console" / "src"
ENDLESS = "SELECT max(orderkey) FROM tpch.sf100000.lineitem WHERE quantity > 1"
BROWSER = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
AS_ANN, AS_BOB = basic("ann", "ann's word"), basic("bob", "builder")
RULES = {"system_information": [{"user": "ann", "allow": ["read"]}]}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    files = {"access-control.properties": "access-control.name=file\nsecurity.config-file=etc/rules.json", "rules.json": json.dumps(RULES)}
    with Nodes(tmp_path_factory.mktemp("guarded")) as nodes:
        yield nodes.start(HTTPS | BOTH, "--allowed-host", "sql.example.test", files=files)


def own_path(server, headers=None):
    return "/ui/api/coordinator/" + server.request("GET", "/ui/api/session", None, headers).json["coordinators"][0]


def stages_of(info):
    def walk(stage):
        return [stage, *(below for sub_stage in stage["subStages"] for below in walk(sub_stage))]

    return walk(info["outputStage"]) if "outputStage" in info else []


def operators_of(info, name):
    return [operator for stage in stages_of(info) for operator in stage["operators"] if operator["name"] == name]


def settled(server, sql, **options):
    query_id = server.run(sql, **options).pages[0]["id"]
    return server.await_query(query_id, lambda info: all(task["taskStatus"]["state"] == "FINISHED" for stage in stages_of(info) for task in stage["tasks"]))


def test_files_are_built_in_and_come_with_a_strict_policy(server):
    for path in (path for path in SOURCE.rglob("*") if path.is_file()):
        reply = server.request("GET", f"/ui/{path.relative_to(SOURCE)}")
        assert (reply.status, reply.body) == (200, path.read_bytes())
        assert reply.headers["Content-Type"].split(";")[0] == {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}[path.suffix]
    page = server.request("GET", "/ui/")
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and not re.search(r"unsafe|\*|data:|http", policy)
    assert page.headers["X-Content-Type-Options"] == "nosniff"
    assert b"Marijn Haverbeke" in server.request("GET", "/ui/codemirror-licence.txt").body
    assert server.request("GET", "/ui/", None, {"If-None-Match": page.headers["ETag"]}).status == 304
    assert server.request("GET", "/ui/main.js", None, {"If-None-Match": page.headers["ETag"]}).status == 200


@pytest.mark.parametrize("path", ["/ui/nope", "/ui/../CMakeLists.txt", "/ui/%2e%2e/package.json", "/ui/base", "/ui/api/nope", "/ui/query/a%0d%0aSet-Cookie:b"])
def test_other_paths_are_not_found(server, path):
    assert server.request("GET", path, None, BROWSER).status == 404


def test_the_root_and_info_uris_lead_to_the_console(server):
    page = server.run("SELECT 1").pages[-1]
    for path, target in ("/", "ui/"), ("/ui", "ui/"), (page["infoUri"], f"../#/query/{page['id']}"):
        reply = server.request("GET", path, None, BROWSER)
        assert (reply.status, reply.headers["Location"]) == (302, target)
    assert server.get(page["infoUri"])["queryId"] == page["id"]


def test_only_the_files_are_open(guarded):
    query_id = guarded.post("SELECT 1", AS_ANN).json["id"]
    own = own_path(guarded, AS_ANN)
    for path in "/ui/api/session", f"{own}/queries", f"{own}/load", f"{own}/load/latest", f"/ui/query/{query_id}":
        refusals = [({}, 401), (basic("ann", "guess"), 401), (AS_ANN | {"Host": "other.test"}, 403), (AS_ANN | {"Origin": "https://other.test"}, 403)]
        for headers, status in [(AS_ANN, 200), *refusals]:
            assert guarded.request("GET", path, None, headers).status == status, (path, headers)
        assert guarded.request("GET", guarded.urls[0] + path, None, AS_ANN).status == 403
        assert [guarded.request(method, path, None, AS_ANN).status for method in ("POST", "PUT", "DELETE")] == [405] * 3
    for path in "/ui/api/session", f"{own}/queries", f"/v1/query/{query_id}":
        assert guarded.request("GET", path, None, BROWSER).status == 401
    for path in "/", "/ui", "/ui/", "/ui/main.js", f"/ui/query/{query_id}":
        reply = guarded.request("GET", path, None, BROWSER)
        assert reply.status in (200, 302) and b"SELECT 1" not in reply.body
        assert guarded.request("DELETE", path, None, BROWSER).status == 405
        assert guarded.request("POST", path, b"body", BROWSER).status == 413


def test_the_rules_hold(guarded):
    query_id, own = guarded.post("SELECT 2", AS_ANN).json["id"], own_path(guarded, AS_BOB)
    assert guarded.request("GET", "/ui/api/session", None, AS_BOB).json["user"] == "bob"
    assert query_id in guarded.request("GET", f"{own}/queries", None, AS_ANN).body.decode()
    for headers in AS_BOB, AS_BOB | {"X-Trino-User": "ann"}:
        assert guarded.request("GET", f"{own}/queries", None, headers).json == []
        for path in f"{own}/load", f"{own}/load/latest", f"/ui/query/{query_id}":
            assert guarded.request("GET", path, None, headers).status == 403


def test_a_page_is_not_challenged_with_a_dialog(guarded):
    def schemes(headers):
        return sorted(line.split()[0] for line in guarded.request("GET", "/ui/api/session", None, headers).headers.get_all("WWW-Authenticate"))

    assert (schemes({}), schemes({"X-Requested-With": "a page"})) == (["Basic", "Bearer"], ["Bearer", "Password"])


def test_operators_have_figures_while_they_run_and_afterwards(server):
    page = server.post(ENDLESS).json
    server.await_query(page["id"], lambda info: any(scan["rows"] > 0 and scan["busyNanos"] > 0 for scan in operators_of(info, "TableScan")))
    server.request("DELETE", page["nextUri"])

    info = settled(server, "SELECT orderkey, comment FROM tpch.tiny.lineitem WHERE linenumber = 1 ORDER BY 2", session="spill_threshold=1B")
    [stage], [scan], [sort] = stages_of(info), operators_of(info, "TableScan"), operators_of(info, "Sort")
    assert (scan["rows"], sort["rows"], stage["operators"][scan["parent"]]) == (15000, 15000, sort)
    assert re.fullmatch(r"tpch.tiny.lineitem\nwhere \(linenumber#\d+ = 1\)", scan["detail"])
    assert sort["spilledBytes"] > 0 == scan["spilledBytes"] and sort["peakMemoryBytes"] > 0
    times = stage["tasks"][0]["stats"]
    assert 0 < times["startMillis"] <= times["firstWorkMillis"] == scan["firstWorkMillis"] < scan["lastWorkMillis"] <= times["lastWorkMillis"]
    assert "operators" not in str(server.get("/v1/query"))


def test_a_shared_plan_is_listed_once(server):
    info = settled(server, "WITH t AS (SELECT orderkey k, count(*) n FROM tpch.tiny.lineitem GROUP BY 1) SELECT count(*) FROM t a JOIN t b ON a.k = b.n")
    assert len(operators_of(info, "SharedScan")) == 2 and [scan["rows"] for scan in operators_of(info, "TableScan")] == [60175]
    assert [operator.get("parent", -1) < place for place, operator in enumerate(info["outputStage"]["operators"])].count(False) == 0


def test_details_are_short_and_have_no_secret(server):
    info = settled(server, f"SELECT name FROM tpch.tiny.nation WHERE comment <> 'https://ann:hush@host/a?sig=hush' AND name <> '{'é' * 5000}'")
    [scan] = operators_of(info, "TableScan")
    assert "https://***@host/a?***" in scan["detail"] and len(scan["detail"]) == 303 and "hush" not in str(info)
    large = settled(server, " UNION ALL ".join(f"SELECT regionkey FROM tpch.tiny.region WHERE regionkey < {n}" for n in range(1, 1002)))
    assert large["outputStage"]["operators"] == []


def test_stages_sum_their_tasks(cluster):
    coordinator, _ = cluster.with_workers(2)
    page = coordinator.post(ENDLESS).json
    coordinator.await_query(page["id"], lambda info: any(scan["rows"] for scan in operators_of(info, "TableScan")))
    coordinator.request("DELETE", page["nextUri"])

    query_id = coordinator.run(f"EXPLAIN ANALYZE {GROUPS}").pages[0]["id"]  # which waits for every task's last report
    info = coordinator.get(f"/v1/query/{query_id}")
    assert [scan["rows"] for scan in operators_of(info, "TableScan")] == [60175]
    sent, received = ({operator["exchange"]: operator["rows"] for operator in operators_of(info, name)} for name in ("Send", "Receive"))
    assert sent.keys() == received.keys() and len(sent) == len(stages_of(info)) - 1 > 1 and all(received.values())
    assert all(0 < task["stats"]["startMillis"] <= task["stats"]["endMillis"] for stage in stages_of(info) for task in stage["tasks"])


def test_any_coordinator_leads_to_the_queries_and_load_of_each(cluster):
    first = cluster.coordinator()
    second = cluster.coordinator("--coordinator", first.url)
    await_acquaintance([first, second], [])
    query_id, path = first.post(ENDLESS).json["id"], own_path(first)
    assert sorted(first.get("/ui/api/session")["coordinators"]) == sorted(second.get("/ui/api/session")["coordinators"])
    assert query_id in str(second.get(f"{path}/queries")) and query_id not in str(second.get(f"{own_path(second)}/queries"))
    assert second.get(f"/ui/query/{query_id}")["queryId"] == query_id
    await_true(lambda: second.get(f"{path}/load/latest")["samples"][-1]["running"] == 1)
    assert [node["uri"] for node in second.get(f"{path}/load")["nodes"]] == [first.url, second.url]


def test_an_unknown_coordinator_is_gone(server):
    assert [server.request("GET", f"/ui/api/coordinator/{tag}/queries").status for tag in ("zzzzz", "z", "")] == [410] * 3
