"""Coordinators and workers as real processes on loopback, and queries that keep them busy."""

import base64
import hashlib
import hmac
import signal
import socket
import subprocess
import time

import pytest
from conftest import BINARY, ENVIRONMENT, TIMEOUT, Server

SECRET = "a secret for these tests only"
ENDLESS = "SELECT orderkey FROM tpch.sf1000.lineitem"
SLOW = f"SELECT sum(orderkey) FROM ({ENDLESS})"
GROUPS = "SELECT count(*), sum(n) FROM (SELECT count(*) n FROM tpch.tiny.lineitem GROUP BY orderkey)"
GROUPS_ANSWER = [[15000, 60175]]
# 15,000 rows, from every worker, that are more than the output buffers hold.
WIDE = "SELECT rpad(CAST(orderkey AS varchar), 8000, '.') FROM (SELECT DISTINCT orderkey FROM tpch.tiny.lineitem)"
SPREAD = ["--session", "force_exchanges=true"]


def await_true(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def signature(method, target, body=b"", secret=SECRET, age=0):
    claim = b"%d.%s" % (time.time() - age, base64.urlsafe_b64encode(hashlib.sha256(body).digest()))
    mac = hmac.digest(secret.encode(), f"{method}\n{target}\n".encode() + claim, "sha256")
    return {"X-Stretto-Signature": claim + b"." + base64.urlsafe_b64encode(mac)}


class Node(Server):
    def __init__(self, *arguments, secret=SECRET, prefix=(), **options):
        command = [*prefix, BINARY, *map(str, arguments), "--threads", "1"]
        environment = ENVIRONMENT | {"STRETTO_SECRET": secret}
        self.process = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True, **options)
        greeting = self.process.stderr.readline()
        assert "is listening on" in greeting, greeting
        self.url = greeting.split()[-1]
        self.port = int(self.url.rsplit(":", 1)[1])
        self.expected_status = 0

    def await_join(self):
        while "Joined" not in (line := self.process.stderr.readline()):
            assert "Waiting for the coordinator" in line, line
        return self

    def tasks(self):
        return self.get("/v1/info")["tasks"]

    def states(self):
        sql = "SELECT http_uri, state FROM system.runtime.nodes WHERE NOT coordinator"
        return dict(self.run(sql, session="force_exchanges=false").rows)

    def kill(self):
        self.expected_status = -signal.SIGKILL
        self.process.kill()
        self.process.wait()

    def refusal(self):
        self.expected_status = 1
        assert self.process.wait(TIMEOUT) == 1
        return self.process.stderr.read()


class Cluster:
    def __init__(self):
        self.nodes, self.reserved = [], []

    def port(self):
        """A port that refuses connections until a node takes it, and that no other program gets during the test."""
        holder = socket.socket()
        self.reserved.append(holder)
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]

    def start(self, *arguments, **options):
        self.nodes.append(Node(*arguments, **options))
        return self.nodes[-1]

    def coordinator(self, *arguments, port=None, **options):
        return self.start("server", "--port", port or self.port(), *SPREAD, *arguments, **options)

    def worker(self, url, *arguments, port=None, **options):
        return self.start("worker", "--coordinator", url, "--port", port or self.port(), *arguments, **options)

    def with_workers(self, count, *arguments):
        coordinator = self.coordinator("--no-local-worker", *arguments)
        workers = [self.worker(coordinator.url) for _ in range(count)]
        return coordinator, [worker.await_join() for worker in workers]

    def close(self):
        """Fails unless every node ends as expected: a crash or a sanitizer's report must not pass unseen."""
        try:
            for node in self.nodes:
                node.process.send_signal(signal.SIGCONT)
                node.process.send_signal(signal.SIGINT)
            for node in self.nodes:
                _, log = node.process.communicate(timeout=TIMEOUT)
                assert node.process.returncode == node.expected_status, log
                assert SECRET not in log
        finally:
            for node in self.nodes:
                node.process.kill()
            for holder in self.reserved:
                holder.close()


@pytest.fixture
def cluster():
    nodes = Cluster()
    yield nodes
    nodes.close()


def await_no_tasks(*nodes):
    await_true(lambda: not any(node.tasks() for node in nodes))


def active(coordinator):
    sql = "SELECT http_uri FROM system.runtime.nodes WHERE state = 'active'"
    return {uri for [uri] in coordinator.run(sql, session="force_exchanges=false").rows}


def await_acquaintance(coordinators, workers=()):
    everyone = {node.url for node in [*coordinators, *workers]}
    await_true(lambda: all(everyone <= active(coordinator) for coordinator in coordinators))
