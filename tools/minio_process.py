"""Starts a MinIO of its own on loopback, which `reference-lake install` has installed. Needs curl."""

from __future__ import annotations

import os
import secrets
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from stretto_process import free_port

BINARY = Path(os.environ.get("REFERENCE_HOME", Path.home() / ".cache/stretto-reference")) / "services/bin/minio"
METHODS = (b"GET /", b"HEAD /", b"PUT /", b"POST /", b"DELETE /")


class Minio:
    def __init__(self) -> None:
        self.port, self.secret = int(free_port()), secrets.token_hex(16)
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ENDPOINT_URL_S3": self.url,
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "stretto",
            "AWS_SECRET_ACCESS_KEY": self.secret,
            "AWS_SESSION_TOKEN": "",
        }
        self.folder = tempfile.TemporaryDirectory()
        settings = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_ROOT_USER": "stretto", "MINIO_ROOT_PASSWORD": self.secret, "MINIO_DOMAIN": "s3.localhost"}
        command = [str(BINARY), "server", self.folder.name, "--quiet", "--address", f"127.0.0.1:{self.port}"]
        self.process = subprocess.Popen(command, env={**os.environ, **self.environment, **settings}, stdout=subprocess.DEVNULL)
        try:
            self.request("GET", "", "--retry", "60", "--retry-delay", "1", "--retry-all-errors", "--no-show-error")
        except BaseException:
            self.close()
            raise

    def request(self, method: str, target: str, *options: str) -> bytes:
        signing = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"stretto:{self.secret}", "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
        return subprocess.check_output(["curl", "-fsS", "--noproxy", "*", "-X", method, *signing, *options, f"{self.url}/{target}"])

    def upload(self, folder: Path, bucket: str) -> None:
        self.request("PUT", bucket)
        for path in folder.rglob("*"):
            if path.is_file():
                self.request("PUT", quote(f"{bucket}/{path.relative_to(folder)}"), "--globoff", "--upload-file", str(path))

    def delayed(self, seconds: float) -> str:
        """The URL of a proxy that holds back each request. It lasts as long as this process."""
        listener = socket.create_server(("127.0.0.1", 0), backlog=1024)

        def send_requests(client: socket.socket, server: socket.socket) -> None:
            with suppress(OSError):
                while data := client.recv(1 << 18):
                    if data.startswith(METHODS):
                        time.sleep(seconds)
                    server.sendall(data)
            with suppress(OSError):
                server.shutdown(socket.SHUT_RDWR)

        def relay(client: socket.socket) -> None:
            with client, socket.create_connection(("127.0.0.1", self.port)) as server, suppress(OSError):
                for end in client, server:
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=send_requests, args=(client, server), daemon=True).start()
                buffer = memoryview(bytearray(1 << 18))
                while size := server.recv_into(buffer):
                    client.sendall(buffer[:size])

        def accept() -> None:
            while True:
                threading.Thread(target=relay, args=(listener.accept()[0],), daemon=True).start()

        threading.Thread(target=accept, daemon=True).start()
        return f"http://127.0.0.1:{listener.getsockname()[1]}"

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self.folder.cleanup()
