"""HTTP relays on loopback, which stand between a client and coordinators or between the nodes of a cluster."""

import contextlib
import http.client
import http.server
import itertools
import threading
from dataclasses import dataclass

from conftest import Server


@dataclass
class Request:
    method: str
    path: str
    body: bytes
    headers: dict

    def send_to(self, server):
        return server.request(self.method, self.path, self.body or None, self.headers)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(OSError):  # either side may have gone
            super().handle()

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            reply = self.server.relay.answer(Request(self.command, self.path, body, dict(self.headers)))
        except http.client.HTTPException:
            reply = None
        if reply is None:
            self.close_connection = True
            return
        kept = [f"{name}: {value}\r\n" for name, value in reply.headers.items() if name.lower() not in ("content-length", "connection")]
        self.wfile.write(f"HTTP/1.1 {reply.status} -\r\n{''.join(kept)}Content-Length: {len(reply.body)}\r\n\r\n".encode() + reply.body)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = relay


class Listener(http.server.ThreadingHTTPServer):
    request_queue_size = 1024


class Relay(Server):
    """answer() gives each request's reply, or None to close its connection without one."""

    def __init__(self):
        self.listener = Listener(("127.0.0.1", 0), Handler)
        self.listener.relay = self
        self.port = self.listener.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        self.closing = threading.Event()
        threading.Thread(target=self.listener.serve_forever, args=[0.02]).start()

    def close(self):
        self.closing.set()
        self.listener.shutdown()
        self.listener.server_close()


class Balancer(Relay):
    """Sends each request to the next of `servers`. It repeats none, so every failure reaches the client."""

    def __init__(self, servers):
        self.servers, self.turns = list(servers), itertools.count()
        super().__init__()

    def answer(self, request):
        servers = self.servers
        return request.send_to(servers[next(self.turns) % len(servers)])
