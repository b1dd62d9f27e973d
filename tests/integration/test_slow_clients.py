"""Clients that send or read slowly, or are too many, keep out neither others nor the cluster's own traffic."""

import contextlib
import re
import resource
import select
import socket
import time
from pathlib import Path

import pytest
from conftest import TIMEOUT
from logins import HTTPS, Nodes

SECRET = {"internal-communication.shared-secret": "a secret for these tests only"}
SLOW = "SELECT sum(orderkey) FROM tpch.sf1000.lineitem"
SMALL = ["--memory", "128MB"]  # which has 1,024 seats, about 40 of them heavy, and 10 MB for bodies and responses
POST = b"POST /v1/statement HTTP/1.1\r\nHost: localhost\r\nX-Trino-User: slow\r\n"


@pytest.fixture
def nodes(tmp_path):
    with Nodes(tmp_path) as started:
        yield started


@pytest.fixture
def connect():
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with contextlib.ExitStack() as stack:

        def start(url, data=b""):
            connection = stack.enter_context(socket.socket())
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            connection.settimeout(TIMEOUT)
            connection.connect(("127.0.0.1", int(url.split("/")[2].split(":")[1])))
            with contextlib.suppress(ConnectionError):
                connection.sendall(data)
            return connection

        yield start


def get(uri):
    return f"GET {uri} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()


def closed_among(connections):
    poll = select.poll()
    for connection in connections:
        poll.register(connection, select.POLLRDHUP)
    return len(poll.poll(0))


def await_true(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def assert_small(server):
    process = Path(f"/proc/{server.process.pid}")
    if not re.search("lib[at]san", (process / "maps").read_text()):
        assert int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1]) < 128 << 10


def test_a_crowd_of_slow_clients_keeps_nobody_out(nodes, connect):
    server = nodes.start(HTTPS | SECRET, *SMALL, "--no-local-worker", "--session", "force_exchanges=true")
    plain = server.urls[0]
    kinds = [(server.url, b"\x16\x03"), (plain, POST + b"X-Long: " + b"x" * 100_000), (plain, POST + b"Content-Length: 99\r\n\r\nS"), (plain, get("/v1/info"))]
    crowd = [connect(*kind) for _ in range(400) for kind in kinds]
    nodes.start(SECRET, "--coordinator", plain, role="worker").await_log("Joined")
    assert server.run("SELECT count(DISTINCT orderkey) FROM tpch.tiny.lineitem").rows == [[15000]]
    await_true(lambda: closed_among(crowd) >= len(crowd) - 1024)
    assert_small(server)


def test_few_connections_are_kept_open(nodes, connect):
    server = nodes.start({}, *SMALL)
    idle = [connect(server.url, get("/v1/query")) for _ in range(600)]
    replies = [connection.recv(4096) for connection in idle]
    assert all(reply.startswith(b"HTTP/1.1 200") for reply in replies) and b"close" not in replies[0]
    await_true(lambda: closed_among(idle) > 550)
    assert_small(server)


def test_trickling_buys_no_time(nodes, connect):
    server = nodes.start({"http-server.net.max-idle-time": "200ms"})
    slow = [connect(server.url, start) for start in (POST + b"X-Long: ", POST + b"Content-Length: 99999\r\n\r\n", get("/v1/info") + POST + b"X-Long: ")]

    def trickle():
        for connection in slow:
            with contextlib.suppress(ConnectionError):
                connection.send(b"x")
        return closed_among(slow) == len(slow)

    await_true(trickle)


def test_unfinished_bodies_give_way(nodes, connect):
    server = nodes.start({}, *SMALL)
    stalled = [connect(server.url, POST + b"Content-Length: 8000000\r\n\r\n" + b" " * (4 << 20)) for _ in range(40)]
    assert server.run("SELECT 1").rows == [[1]]
    await_true(lambda: server.post("SELECT 1" + " " * (4 << 20)).status == 200)
    assert closed_among(stalled)
    assert_small(server)


def test_unread_responses_give_way(nodes, connect):
    server = nodes.start({}, *SMALL)
    deaf = []
    for _ in range(3):
        deaf.append(connect(server.url, get(server.post("SELECT " + ", ".join(["rpad('', 1000000, '.')"] * 8)).json["nextUri"])))
        assert deaf[-1].recv(12) == b"HTTP/1.1 200"
    await_true(lambda: closed_among(deaf))
    assert server.run("SELECT 1").rows == [[1]]


def test_waiting_clients_leave_seats_for_others(nodes, connect):
    server = nodes.start({}, *SMALL)
    page = server.post(SLOW).json
    waiting = [connect(server.url, get(page["nextUri"])) for _ in range(800)]
    assert waiting[-1].recv(12) == b"HTTP/1.1 503"
    assert server.request("DELETE", f"/v1/query/{page['id']}").status == 204


@pytest.mark.parametrize("headers", [b"Content-Length: 99999999999", b"Content-Length: 20000000\r\nExpect: 100-continue"])
def test_a_huge_body_is_refused_before_it_is_sent(server, connect, headers):
    assert connect(server.url, POST + headers + b"\r\n\r\n").recv(12) == b"HTTP/1.1 413"
