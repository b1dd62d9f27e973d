"""Node's `trino-client` and `presto-client`. The cases are in node/clients.test.js."""

import subprocess
from pathlib import Path

import pytest
from conftest import TIMEOUT
from installed_clients import CLIENTS, needs
from manual import examples

pytestmark = [pytest.mark.services, needs(CLIENTS / "node")]


def node(server, *arguments):
    environment = {"STRETTO_URL": server.url, "NODE_PATH": str(CLIENTS / "node" / "node_modules")}
    done = subprocess.run([CLIENTS / "bin" / "node", *arguments], env=environment, capture_output=True, text=True, timeout=TIMEOUT, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_clients(lake_server):
    assert "fail 0" in node(lake_server, Path(__file__).with_name("node") / "clients.test.js")


def test_the_examples_of_the_manual(lake_server):
    first, second = (node(lake_server, "--eval", example.on(lake_server)) for example in examples("js", page="clients.md"))
    assert "AFRICA" in first and second == "[ [ 1 ] ]\n"
