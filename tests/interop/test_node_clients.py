"""Runs node/clients.test.js."""

import subprocess
from pathlib import Path

import pytest
from conftest import TIMEOUT
from installed_clients import CLIENTS, needs

pytestmark = [pytest.mark.services, needs(CLIENTS / "node")]


def test_node_clients(lake_server):
    environment = {"STRETTO_URL": lake_server.url, "NODE_PATH": str(CLIENTS / "node" / "node_modules")}
    subprocess.run([CLIENTS / "bin" / "node", Path(__file__).with_name("node") / "clients.test.js"], env=environment, timeout=TIMEOUT, check=True)
