"""Starts a PostgreSQL, MariaDB or MySQL server of its own on loopback. The first two are Debian's. Standard library only."""

from __future__ import annotations

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from stretto_process import free_port

REFERENCE_HOME = Path(os.environ.get("REFERENCE_HOME", Path.home() / ".cache/stretto-reference"))
START_SECONDS = 120


def conda_environment(name: str, package: str) -> Path:
    """Installs it on first use."""
    folder = REFERENCE_HOME / name
    if not folder.exists():
        subprocess.run(["micromamba", "create", "-y", "-q", "-p", folder, "-c", "conda-forge", package], check=True)
    return folder


def write_catalogs(folder: Path, catalogs: dict[str, dict[str, str]]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, properties in catalogs.items():
        (folder / f"{name}.properties").write_text("".join(f"{key}={value}\n" for key, value in properties.items()))


@contextmanager
def trino_over(catalogs: dict[str, dict[str, str]], heap_gb: int) -> Iterator[str]:
    """The URL of a Trino of its own, which has these catalogs too."""
    script, port = Path(__file__).with_name("reference-trino"), free_port()
    with tempfile.TemporaryDirectory() as folder:
        write_catalogs(Path(folder), catalogs)
        environment = os.environ | {"TRINO_PORT": port, "TRINO_HEAP_GB": str(heap_gb), "TRINO_CATALOGS": folder}
        try:
            yield subprocess.check_output([script, "start"], env=environment, text=True).split()[-1]
        finally:
            subprocess.run([script, "stop"], env=environment)
            shutil.rmtree(REFERENCE_HOME / f"trino-{port}")


class DatabaseServer:
    """`catalog` has the properties by which the user `stretto`, who may do anything, reaches it."""

    connector: str
    path = ""
    stop_signal: signal.Signals

    def __init__(self, options: Sequence[str] = ()) -> None:
        self.port, self.password, self.options = free_port(), secrets.token_hex(12), list(options)
        self.folder = Path(tempfile.mkdtemp())
        self.data = self.folder / "data"
        # Neither server runs as root.
        self.account: dict[str, Any] = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}
        if self.account:
            shutil.chown(self.folder, "nobody")
        self.create()
        self.start()

    @property
    def catalog(self) -> dict[str, str]:
        url = f"jdbc:{self.connector}://127.0.0.1:{self.port}{self.path}"
        return {"connector.name": self.connector, "connection-url": url, "connection-user": "stretto", "connection-password": self.password}

    def create(self) -> None:
        raise NotImplementedError

    def server_command(self) -> list[str]:
        raise NotImplementedError

    def client_command(self) -> list[str]:
        raise NotImplementedError

    def call(self, *command: str | Path) -> None:
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True, **self.account)

    def start(self) -> None:
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen([*self.server_command(), *self.options], cwd=self.folder, stdout=log, stderr=log, **self.account)
        deadline = time.monotonic() + START_SECONDS
        while subprocess.run(self.client_command(), input=b"SELECT 1", capture_output=True).returncode:
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{self.connector} did not start: {(self.folder / 'log').read_text()[-2000:]}")
            time.sleep(0.05)

    def run(self, sql: str) -> list[list[str]]:
        """Through the database's own client. Its cells are text."""
        done = subprocess.run(self.client_command(), input=sql.encode(), capture_output=True)
        if done.returncode:
            raise RuntimeError(done.stderr.decode())
        return [line.split("\t") for line in done.stdout.decode().split("\n")[:-1]]

    def send_signal(self, number: signal.Signals) -> None:
        """To each of its processes."""
        self.process.send_signal(number)
        for child in Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text().split():
            os.kill(int(child), number)

    def stop(self) -> None:
        """At once, as a crash would."""
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def close(self) -> None:
        self.stop()
        shutil.rmtree(self.folder)


class Postgresql(DatabaseServer):
    connector, path, stop_signal = "postgresql", "/postgres", signal.SIGQUIT

    def program(self, name: str) -> str:
        return str(max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda path: int(path.parts[-3])))

    def create(self) -> None:
        (self.folder / "password").write_text(self.password)
        login = ["--username=stretto", "--pwfile=password", "--auth-host=scram-sha-256", "--auth-local=trust"]
        self.call(self.program("initdb"), "--no-sync", "--encoding=UTF8", "--locale=C.UTF-8", *login, self.data)

    def server_command(self) -> list[str]:
        return [self.program("postgres"), "-D", str(self.data), "-h", "127.0.0.1", "-p", self.port, "-k", str(self.folder)]

    def client_command(self) -> list[str]:
        output = ["--quiet", "--no-align", "--tuples-only", "--field-separator=\t", "--pset=null=NULL"]
        return [self.program("psql"), "-X", *output, "-v", "ON_ERROR_STOP=1", f"host={self.folder} port={self.port} user=stretto dbname=postgres client_encoding=UTF8"]


class Mariadb(DatabaseServer):
    connector, stop_signal, server = "mariadb", signal.SIGKILL, "/usr/sbin/mariadbd"

    def initialise(self) -> None:
        self.call("mariadb-install-db", "--no-defaults", f"--datadir={self.data}", "--skip-test-db", "--auth-root-authentication-method=normal", "--innodb-log-file-size=16M")

    def create(self) -> None:
        self.initialise()
        user = "stretto@'127.0.0.1'"
        (self.folder / "first.sql").write_text(f"CREATE USER IF NOT EXISTS {user} IDENTIFIED BY '{self.password}';\nGRANT ALL ON *.* TO {user};\n")

    def server_command(self) -> list[str]:
        places = [f"--datadir={self.data}", f"--socket={self.folder}/socket", f"--init-file={self.folder}/first.sql"]
        return [self.server, "--no-defaults", *places, "--bind-address=127.0.0.1", f"--port={self.port}", "--skip-name-resolve"]

    def client_command(self) -> list[str]:
        return ["mariadb", "--no-defaults", f"--socket={self.folder}/socket", "--user=root", "--batch", "--raw", "--skip-column-names", "--binary-mode", "--default-character-set=utf8mb4"]


class Mysql(Mariadb):
    """conda-forge's. It does run as root, whose files others cannot read."""

    connector = "mysql"

    def initialise(self) -> None:
        self.server = str(conda_environment("mysql", "mysql-server") / "bin/mysqld")
        self.options += ["--mysqlx=OFF", *(["--user=root"] if self.account else [])]
        self.account = {}
        self.call(self.server, "--no-defaults", "--initialize-insecure", f"--datadir={self.data}", *self.options)
