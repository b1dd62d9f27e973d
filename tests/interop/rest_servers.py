"""SeaweedFS's REST catalog, and a front for it that adds what it lacks or makes it fail. Both are on loopback."""

import http.client
import json
import os
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

KEYS = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_ACCESS_KEY_ID": "testuser", "AWS_SECRET_ACCESS_KEY": "testsecret"}
HANG_UP = 0, None


class Seaweed:
    """As `reference-lake rest` starts it, but on free ports."""

    def __init__(self, binary, folder):
        names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")] + ["s3.port.iceberg"]
        with ExitStack() as stack:
            ports = {name: stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for name in names}
        self.port, self.s3 = ports["s3.port.iceberg"], f"http://127.0.0.1:{ports['s3.port']}"
        self.url = f"http://127.0.0.1:{self.port}"
        options = ["-dir=.", "-ip=127.0.0.1", "-s3", "-volume.max=100", "-master.volumeSizeLimitMB=64", *(f"-{name}={port}" for name, port in ports.items())]
        self.process = subprocess.Popen([binary, "server", *options], cwd=folder, env=os.environ | KEYS, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            for _ in range(600):
                with suppress(OSError):
                    self.request("GET", "/v1/config")
                    break
                time.sleep(0.1)
            master = f"-master=127.0.0.1:{ports['master.port']}.{ports['master.port.grpc']}"
            subprocess.run([binary, "shell", master], input=b"s3tables.bucket -create -name warehouse -account admin", capture_output=True, timeout=60, check=True)
        except BaseException:
            self.close()
            raise

    def request(self, method, target, body=None):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, target, body)
            reply = connection.getresponse()
            return reply.status, json.loads(reply.read() or "null")

    def close(self):
        self.process.kill()
        self.process.wait()


@dataclass
class Request:
    method: str
    target: str
    headers: dict
    body: str

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return {name: value for name, [value] in parse_qs(urlsplit(self.target).query).items()}

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def is_commit(self):
        return self.method == "POST" and "/tables/" in self.path and "updates" in self.json


def refusal(status, kind, message=""):
    return status, {"error": {"code": status, "type": kind, "message": message}}


class Front:
    """`answer(request)` gives a status and a body, or None to pass the request on."""

    def __init__(self, behind):
        self.behind, self.requests, self.answer = behind, [], lambda request: None
        front = self

        class Handler(BaseHTTPRequestHandler):
            def serve(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                request = Request(self.command, self.path, {name.lower(): value for name, value in self.headers.items()}, body)
                front.requests.append(request)
                status, reply = front.answer(request) or front.forward(request)
                if status:
                    self.send_response(status)
                    self.end_headers()
                    self.wfile.write(b"" if reply is None else json.dumps(reply).encode())

            do_GET = do_POST = do_DELETE = serve

            def log_message(self, *arguments):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def forward(self, request):
        return self.behind.request(request.method, request.target, request.body.encode())

    def close(self):
        self.server.shutdown()
        self.server.server_close()


class Views:
    """The view endpoints of the OpenAPI specification, in memory."""

    def __init__(self):
        self.views = {}

    def __call__(self, request):
        if "/views" not in request.path:
            return None
        name = request.path.split("/")[-1]
        if name == "views" and request.method == "GET":
            return 200, {"identifiers": [{"namespace": [request.path.split("/")[-2]], "name": name} for name in self.views]}
        if name == "views":
            new = request.json
            name = new["name"]
            self.views[name] = {"view-uuid": name, "current-version-id": 1, "versions": [new["view-version"]], "schemas": [new["schema"]], "properties": new["properties"]}
        elif name == "rename":
            self.views[request.json["destination"]["name"]] = self.views.pop(request.json["source"]["name"])
            return 204, None
        elif name not in self.views:
            return refusal(404, "NoSuchViewException")
        elif request.method == "DELETE":
            del self.views[name]
            return 204, None
        elif request.method == "POST":
            self.replace(self.views[name], request.json)
        return 200, {"metadata-location": "unused", "metadata": self.views[name]}

    @staticmethod
    def replace(view, change):
        assert change["requirements"] == [{"type": "assert-view-uuid", "uuid": view["view-uuid"]}]
        for update in change["updates"]:
            match update:
                case {"action": "add-schema", "schema": schema}:
                    view["schemas"].append(schema | {"schema-id": len(view["schemas"])})
                case {"action": "add-view-version", "view-version": {"schema-id": -1} as version}:
                    view["versions"].append(version | {"schema-id": view["schemas"][-1]["schema-id"]})
                case {"action": "set-current-view-version", "view-version-id": -1}:
                    view["current-version-id"] = view["versions"][-1]["version-id"]
                case {"action": "set-properties", "updates": updates}:
                    view["properties"] |= updates
                case {"action": "remove-properties", "removals": removals}:
                    view["properties"] = {name: value for name, value in view["properties"].items() if name not in removals}
                case _:
                    raise AssertionError(update)
