"""Fixtures that run the command and start servers. $STRETTO names the binary."""

import base64
import http.client
import json
import os
import signal
import socket
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import pytest

BINARY = os.path.abspath(os.environ.get("STRETTO", Path(__file__).resolve().parents[1] / "build" / "stretto"))
# Neither the user's AWS account nor AWS itself is within a test's reach.
CLOSED = socket.socket()
CLOSED.bind(("127.0.0.1", 0))
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")} | {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ENDPOINT_URL": f"http://127.0.0.1:{CLOSED.getsockname()[1]}",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "TZ": "UTC",
}
TIMEOUT = 120
# Written by pyarrow: n bigint is 1, 2, 3; s varchar is "ok", the invalid UTF-8 "a\xffb", and null.
SMALL_PARQUET = base64.b64decode(
    "UEFSMRUAFTwVPCwVBhUAFQYVBhwAAAACAAAABgEBAAAAAAAAAAIAAAAAAAAAAwAAAAAAAAAVABUmFSYsFQYVABUGFQYcAAAAAgAAAAMDAgAAAG9rAwAAAGH/"
    "YhUEGTw1ABgGc2NoZW1hFQQAFQQlAhgBbgAVDCUCGAFzJQBMHAAAABYGGRwZLCYAHBUEGSUGABkYAW4VABYGFmIWYiYISRwVABUAFQIAPCkGGSYABgAAACYA"
    "HBUMGSUGABkYAXMVABYGFkwWTCZqSRwVABUAFQIAPBYKGQYZJgIEAAAAFq4BFgYmCBauAQAoIHBhcnF1ZXQtY3BwLWFycm93IHZlcnNpb24gMjUuMC4wGSwc"
    "AAAcAAAAuQAAAFBBUjE="
)


class Command:
    binary = BINARY

    def run(self, *arguments, input="", env=None, **options):
        """The finished process, with its output as text."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        done = subprocess.run([BINARY, *arguments], input=input.encode(), env=ENVIRONMENT | (env or {}), timeout=TIMEOUT, **options)
        done.stdout, done.stderr = ((stream or b"").decode(errors="surrogateescape") for stream in (done.stdout, done.stderr))
        return done

    def output(self, *arguments, **options):
        done = self.run(*arguments, **options)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def rows(self, *arguments, **options):
        return [list(json.loads(line).values()) for line in self.output("--format", "json", *arguments, **options).split("\n")[:-1]]

    def error(self, *arguments, status=1, **options):
        done = self.run(*arguments, **options)
        assert done.returncode == status, done.stderr
        return done.stderr

    def start(self, *arguments, env=None, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.Popen([BINARY, *arguments], env=ENVIRONMENT | (env or {}), **options)


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        assert self.status == 200, self.body
        return json.loads(self.body)


@dataclass
class Result:
    pages: list = field(default_factory=list)
    headers: http.client.HTTPMessage | None = None  # of the last page

    @property
    def rows(self):
        assert not self.error, self.error
        return [row for page in self.pages for row in page.get("data", [])]

    @property
    def error(self):
        return self.pages[-1].get("error")


class Server:
    HEADERS = {"X-Trino-User": "test", "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME"}

    def __init__(self, *options, env=None):
        self.process = Command().start("server", "--port", "0", *map(str, options), env=env, text=True)
        greeting = self.process.stderr.readline()
        assert "is listening on" in greeting, greeting
        self.url = greeting.split()[-1]
        self.port = urlsplit(self.url).port

    def request(self, method, target, body=None, headers=None):
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=TIMEOUT)
        try:
            connection.request(method, target.removeprefix(self.url), body, headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def post(self, sql, headers=HEADERS):
        return self.request("POST", "/v1/statement", sql.encode(), headers)

    def get(self, uri):
        return self.request("GET", uri).json

    def follow(self, page):
        result = Result([page])
        while "nextUri" in result.pages[-1]:
            reply = self.request("GET", result.pages[-1]["nextUri"])
            result.pages.append(reply.json)
            result.headers = reply.headers
        return result

    def run(self, sql, headers=HEADERS, session=None):
        return self.follow(self.post(sql, headers | ({"X-Trino-Session": session} if session else {})).json)

    def await_query(self, query_id, condition):
        """Polls /v1/query/ID until `condition` holds for it."""
        deadline = time.monotonic() + TIMEOUT
        while not condition(info := self.get(f"/v1/query/{query_id}")):
            assert time.monotonic() < deadline, info
            time.sleep(0.01)
        return info

    def stop(self):
        """Fails unless the server ends cleanly: a crash or a sanitizer's report must not pass unseen."""
        if self.process.stderr.closed:
            return
        self.process.send_signal(signal.SIGINT)
        try:
            _, log = self.process.communicate(timeout=TIMEOUT)
        finally:
            self.process.kill()
        assert (self.process.returncode, log) == (0, "")


@pytest.fixture(scope="session")
def command():
    return Command()


@pytest.fixture(scope="module")
def server():
    """One server without --data, for a whole file of tests."""
    started = Server()
    yield started
    started.stop()


@pytest.fixture(scope="module")
def lake_server(tmp_path_factory):
    """The same, with an empty lake."""
    started = Server("--data", tmp_path_factory.mktemp("lake"))
    yield started
    started.stop()


@pytest.fixture
def start_server():
    """Starts servers with the given options, and stops them after the test."""
    servers = []

    def start(*options, env=None):
        servers.append(Server(*options, env=env))
        return servers[-1]

    yield start
    for started in servers:
        started.stop()


@pytest.fixture
def lake(tmp_path):
    """A directory for --data with the table `small`; secret.parquet lies beside it."""
    (tmp_path / "lake").mkdir()
    (tmp_path / "lake" / "small.parquet").write_bytes(SMALL_PARQUET)
    (tmp_path / "secret.parquet").write_bytes(SMALL_PARQUET)
    return tmp_path / "lake"
