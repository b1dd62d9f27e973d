"""Faults that a relay before each worker injects into one stage of one query, and what must come of them."""

import contextlib
import itertools
import re
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from cluster_nodes import Cluster, signature
from conftest import Reply, Server
from relays import Relay

# Stage 0 is the coordinator's; "root" is the workers' last one, which holds the writers of an INSERT.
STAGES = {"leaf": 1, "middle": 2, "root": 3}
GROUPED = "SELECT total, count(*) FROM (SELECT count(*) total FROM tpch.tiny.orders GROUP BY custkey) GROUP BY total"
PLACES = list(itertools.product(STAGES, ["SELECT", "INSERT"]))
RESULT_HEADER_BYTES = 16


def fail(worker, request, reply):
    return Reply(500, {}, b"injected")


def lose(worker, request, reply):
    return None


def hang(worker, request, reply):
    worker.relay.closing.wait()


def damage(offset):
    def flip(worker, request, reply):
        body = bytearray(reply.body)
        body[offset] ^= 2
        return replace(reply, body=bytes(body))

    return flip


def drop_task(worker, request, reply):
    task = request.path.split("/results/")[0]
    worker.request("DELETE", task, None, signature("DELETE", task))


def kill(worker, request, reply):
    worker.kill()


def freeze(worker, request, reply):
    worker.process.send_signal(signal.SIGSTOP)
    worker.relay.closing.wait()


@dataclass(frozen=True)
class Fault:
    """Strikes a task's first control request, the worker's reply to that, or the first reply that brings pages from the task."""

    target: str  # "control", "control reply" or "page"
    act: Callable  # gives what the relay answers instead
    lasts: bool = False  # for every such request to that worker, in any attempt


class Injection:
    def __init__(self, fault, stage):
        self.fault, self.stage, self.victim, self.lock = fault, stage, None, threading.Lock()

    def strikes(self, worker, target, stage):
        with self.lock:
            if (target, stage) != (self.fault.target, self.stage):
                return False
            if self.victim:
                return self.fault.lasts and worker is self.victim
            self.victim = worker
            return True


class FaultyRelay(Relay):
    def __init__(self, bench):
        self.bench, self.worker, self.is_ready = bench, None, threading.Event()
        super().__init__()

    def answer(self, request):
        query, stage, rest = re.match(r"/v1/task/(\d+_\d+_\d+_[a-z0-9]{5})[^.]*\.(\d+)[^/]*(.*)", request.path).groups()
        for user, injection in list(self.bench.by_user.items()):
            if user.encode() in request.body:  # a task's first request holds its session
                self.bench.by_query[query] = injection
        self.is_ready.wait()
        is_control = not rest.startswith("/results")

        def strikes(target):
            injection = self.bench.by_query.get(query)  # a fetch can overtake the request that makes the query known
            return injection.fault if injection and injection.strikes(self.worker, target, int(stage)) else None

        if is_control and (fault := strikes("control")):
            return fault.act(self.worker, request, None)
        reply = request.send_to(self.worker)
        has_pages = reply.status == 200 and len(reply.body) > RESULT_HEADER_BYTES
        if fault := strikes("control reply" if is_control else "page" if has_pages else None):
            return fault.act(self.worker, request, reply)
        return reply


class Bench(Cluster):
    """A coordinator with a lake, and workers that every node reaches through a relay."""

    def __init__(self, folder, worker_count):
        super().__init__()
        self.folder, self.worker_count, self.numbers = folder, worker_count, itertools.count()
        self.by_user, self.by_query, self.relays = {}, {}, []

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            stack.callback(self.close)
            (self.folder / "lake").mkdir()
            self.server = self.coordinator("--no-local-worker", "--data", self.folder / "lake", "--catalog", "lake", "--schema", "default")
            self.workers = [self.add_worker() for _ in range(self.worker_count)]
            for worker in self.workers:
                worker.await_join()
            stack.pop_all()
        return self

    def __exit__(self, *_):
        self.close()

    def add_worker(self, *arguments):
        relay = FaultyRelay(self)
        self.relays.append(relay)
        relay.worker = self.worker(self.server.url, "--advertise", f"127.0.0.1:{relay.port}", *arguments)
        relay.worker.relay = relay
        relay.is_ready.set()
        return relay.worker

    def close(self):
        try:
            super().close()
        finally:
            with ThreadPoolExecutor() as pool:
                list(pool.map(Relay.close, self.relays))

    def attempts(self, result):
        return self.server.get(f"/v1/query/{result.pages[0]['id']}")["queryStats"]["attempts"]

    def inject(self, fault, stage, sql, session=None):
        """The result of `sql` under the fault."""
        user = f"injection_{next(self.numbers)}_"
        injection = self.by_user[user] = Injection(fault, stage)
        result = self.server.run(sql, Server.HEADERS | {"X-Trino-User": user}, session)
        assert injection.victim, f"the fault never struck; the error was {result.error}"
        return result

    def check(self, statement, query, run, expected):
        """Has `run` select the rows of `query`, or insert them. They must all be there, once. Gives the number of attempts."""
        if statement == "SELECT":
            result = run(f"{query} ORDER BY 1, 2")  # so that no row leaves before every task has sent some
            assert result.rows == expected
        else:
            table = f"t{next(self.numbers)}"
            assert not self.server.run(f"CREATE TABLE {table} (a bigint, b bigint)").error
            result = run(f"INSERT INTO {table} {query}")
            assert result.rows == [[len(expected)]]
            assert self.server.run(f"SELECT * FROM {table} ORDER BY 1, 2").rows == expected
        return self.attempts(result)

    def suffer(self, fault, stage, statement, expected):
        return self.check(statement, GROUPED, lambda sql: self.inject(fault, STAGES[stage], sql), expected)


def suffer_alone(folder, worker_count, *arguments):
    with Bench(folder, worker_count) as bench:
        return bench.suffer(*arguments)


def run_all(job, cases, width):
    """A future for each case. Most of their time is spent waiting, so they run side by side."""
    with ThreadPoolExecutor(width) as pool:
        return {case: pool.submit(job, *case) for case in cases}


def cases_of(faults):
    return [(name, *place) for name in faults for place in PLACES]


def assert_fails_after_rows(bench, blow):
    """Once the client has had rows, a lost worker gives an error that names it, and no row comes twice."""
    server, lost = bench.server, bench.workers[0]
    pages = [server.post("SELECT orderkey, linenumber FROM tpch.sf1000.lineitem WHERE orderkey % 4 = 1").json]
    while not pages[-1].get("data"):
        pages.append(server.get(pages[-1]["nextUri"]))
    blow(lost)
    result = server.follow(pages.pop())
    assert result.error["errorName"] == "REMOTE_HOST_GONE" and lost.relay.url in result.error["message"], result.error
    rows = [tuple(row) for page in result.pages for row in page.get("data", [])]
    assert len(set(rows)) == len(rows) and bench.attempts(result) == 1
