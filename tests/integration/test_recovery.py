"""A query survives a fault at any of its stages with the right rows, or fails clearly. Faults that take a timeout to notice are in tests/interop."""

import shutil

import pytest
from cluster_nodes import SLOW, Node, await_no_tasks, await_true
from faults import GROUPED, STAGES, Bench, Fault, assert_fails_after_rows, cases_of, damage, drop_task, fail, kill, lose, run_all, suffer_alone

# A repeated request gets over these.
PASSING = {
    "failed control request": Fault("control", fail),
    "lost control reply": Fault("control reply", lose),
    "failed fetch": Fault("page", fail),
    "lost page": Fault("page", lose),
    "damaged token": Fault("page", damage(0)),
    "damaged end mark": Fault("page", damage(8)),
    "damaged page": Fault("page", damage(-1)),
}
LASTING = {
    "failing control requests": Fault("control", fail, lasts=True),
    "dropped task": Fault("page", drop_task),
    "kill": Fault("page", kill),
}


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    with Bench(tmp_path_factory.mktemp("bench"), 2) as started:
        yield started


@pytest.fixture
def own_bench(tmp_path):
    with Bench(tmp_path, 2) as started:
        yield started


@pytest.fixture(scope="module")
def expected(command):
    return command.rows(f"{GROUPED} ORDER BY 1, 2")


@pytest.fixture(scope="module")
def passing(bench, expected):
    return run_all(lambda name, *place: bench.suffer(PASSING[name], *place, expected), cases_of(PASSING), 14)


@pytest.fixture(scope="module")
def lasting(tmp_path_factory, expected):
    folders = {case: tmp_path_factory.mktemp("bench") for case in cases_of(LASTING)}
    return run_all(lambda *case: suffer_alone(folders[case], 2, LASTING[case[0]], *case[1:], expected), folders, 9)


@pytest.mark.parametrize("sql, top", [(f"{GROUPED} ORDER BY 1, 2", "Sort"), (f"CREATE TABLE t (a, b) AS {GROUPED}", "TableWriter")])
def test_the_query_has_the_stages_that_the_faults_aim_at(bench, sql, top):
    [[plan]] = bench.server.run(f"EXPLAIN (TYPE DISTRIBUTED) {sql}").rows
    stages = plan.split("Fragment ")[1:]
    assert len(stages) == 4 and "TableScan" in stages[STAGES["leaf"]] and top in stages[STAGES["root"]]


@pytest.mark.parametrize("case", cases_of(PASSING), ids=" ".join)
def test_a_passing_fault_costs_only_a_request(passing, case):
    assert passing[case].result() == 1


@pytest.mark.parametrize("case", cases_of(LASTING), ids=" ".join)
def test_a_lasting_fault_costs_one_more_attempt(lasting, case):
    assert lasting[case].result() == 2


@pytest.mark.parametrize("statement", ["SELECT", "INSERT"])
def test_a_task_that_cannot_spill_runs_elsewhere(tmp_path, expected, statement):
    with Bench(tmp_path, 1) as bench:
        bench.add_worker("--spill-dir", tmp_path / "spill").await_join()
        shutil.rmtree(tmp_path / "spill")
        assert bench.check(statement, GROUPED, lambda sql: bench.server.run(sql, session="spill_threshold=1B"), expected) == 2


@pytest.mark.parametrize("statement, query", [("SELECT", "SELECT a, b FROM numbers"), ("INSERT", "SELECT a, b FROM numbers"), ("INSERT", GROUPED)])
def test_a_task_that_cannot_see_the_lake_runs_elsewhere(tmp_path, expected, statement, query):
    with Bench(tmp_path, 1) as bench:
        lake = tmp_path / "lake"
        (lake / "numbers").mkdir()
        for number in range(40):
            (lake / "numbers" / f"{number}.csv").write_text(f"a,b\n{number},1\n")
        lake.rename(tmp_path / "real")
        lake.mkdir()  # the next worker keeps this one open, as it would a mount that has gone
        bench.add_worker().await_join()
        (tmp_path / "real").rename(lake)
        rows = expected if query == GROUPED else [[number, 1] for number in range(40)]
        assert bench.check(statement, query, bench.server.run, rows) == 2


@pytest.mark.parametrize("sql", [f"SELECT 1 / (total - total) FROM ({GROUPED})", "SELECT CAST(comment AS integer) FROM tpch.tiny.lineitem"])
def test_a_user_error_is_not_retried(bench, sql):
    result = bench.server.run(sql)
    assert result.error["errorType"] == "USER_ERROR" and bench.attempts(result) == 1


def test_a_write_that_is_not_retried_leaves_no_row(own_bench):
    server = own_bench.server
    assert not server.run("CREATE TABLE t (a bigint, b bigint)").error
    result = own_bench.inject(LASTING["kill"], STAGES["root"], f"INSERT INTO t {GROUPED}", "retry_policy=NONE")
    assert result.error["errorName"] == "REMOTE_HOST_GONE" and own_bench.attempts(result) == 1
    await_true(lambda: server.get("/v1/node/failed"))
    assert server.run("SELECT count(*) FROM t").rows == [[0]]


def test_a_coordinator_that_is_killed_before_its_commit_leaves_no_row(own_bench, command):
    server = own_bench.server
    assert not server.run("CREATE TABLE t (a bigint, b bigint)").error
    with pytest.raises(OSError):
        own_bench.inject(Fault("page", lambda *_: server.kill()), STAGES["root"], f"INSERT INTO t {GROUPED}")
    assert list((own_bench.folder / "lake").rglob("*.parquet"))
    assert command.rows("--data", own_bench.folder / "lake", "SELECT count(*) FROM t") == [[0]]


def test_losing_the_last_worker_is_a_clear_error(own_bench):
    page = own_bench.server.post(SLOW).json
    await_true(lambda: all(worker.tasks() for worker in own_bench.workers))
    for worker in own_bench.workers:
        worker.kill()
    assert own_bench.server.follow(page).error["errorName"] in ("REMOTE_HOST_GONE", "NO_NODES_AVAILABLE")
    await_no_tasks(own_bench.server)


def test_a_kill_after_rows_were_sent_is_a_clear_error(own_bench):
    assert_fails_after_rows(own_bench, Node.kill)
