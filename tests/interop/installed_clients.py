"""Where `tools/reference-clients install` puts what the tests of clients run."""

import os
from pathlib import Path

import pytest

HOME = Path(os.environ.get("REFERENCE_HOME", Path.home() / ".cache" / "stretto-reference"))
CLIENTS, TRINO = HOME / "clients", HOME / "trino"
JAVA = [TRINO / "bin" / "java", "-Xmx256m", "-XX:TieredStopAtLevel=1", "-cp", TRINO / "opt" / "trino-server" / "lib" / "*"]


def needs(folder):
    return pytest.mark.skipif(not folder.exists(), reason="needs tools/reference-clients install")
