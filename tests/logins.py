"""Certificates, passwords and tokens made for a test, and nodes that use them."""

import base64
import functools
import hashlib
import hmac
import http.client
import json
import signal
import ssl
import subprocess
import threading
from urllib.parse import urlsplit

from conftest import TIMEOUT, Command, Reply, Server

HMAC_KEY = b"the key that signs the tokens of these tests: it has over 64 bytes in it"
HTTPS = {"http-server.https.enabled": "true", "http-server.https.port": 0, "http-server.https.keystore.path": "etc/server.pem"}
PASSWORD = {"http-server.authentication.type": "PASSWORD"}
JWT = {"http-server.authentication.type": "JWT", "http-server.authentication.jwt.key-file": "etc/hmac.key"}
BOTH = JWT | {"http-server.authentication.type": "PASSWORD, jwt"}
# The password "ann's word", at cost 8.
ANN = "ann:$2y$08$fcTMf7y7VDmvv0ChsnVGyukHPEudr9OqQorLlAoNMZOfcLUQsLHFq"


def openssl(*arguments, input=None):
    return subprocess.run(["openssl", *map(str, arguments)], input=input, check=True, capture_output=True).stdout


def key_and_certificate(name="server"):
    return make_pair(name)


@functools.cache
def make_pair(name):
    """In one PEM text: a new pair for each `name`, good for localhost and 127.0.0.1."""
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "-"]
    return openssl("req", "-x509", *key, "-subj", f"/CN={name}", "-days", 2, "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1").decode()


def certificate(name="server"):
    pem = key_and_certificate(name)
    return pem[pem.index("-----BEGIN CERTIFICATE") :]


def pbkdf2(user, password, iterations=1000):
    return f"{user}:{iterations}:{b'salt'.hex()}:{hashlib.pbkdf2_hmac('sha1', password.encode(), b'salt', iterations).hex()}"


def basic(user, password, encoding="utf-8"):
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode(encoding)).decode()}


def base64url(data):
    return base64.urlsafe_b64encode(data if isinstance(data, bytes) else json.dumps(data).encode()).rstrip(b"=").decode()


def token(claims, key=HMAC_KEY, **header):
    message = f"{base64url({'alg': 'HS256'} | header)}.{base64url(claims)}"
    return f"{message}.{base64url(hmac.digest(key, message.encode(), 'sha256'))}"


def bearer(text):
    return {"Authorization": f"Bearer {text}"}


def write_etc(folder, settings, files=None):
    """An etc/ folder with `settings`, `files`, and the usual files that the settings need."""
    usual = {}
    if "etc/server.pem" in settings.values():
        usual["server.pem"] = key_and_certificate()
    if "etc/hmac.key" in settings.values():
        usual["hmac.key"] = base64.encodebytes(HMAC_KEY)
    if "PASSWORD" in settings.get("http-server.authentication.type", ""):
        usual["password-authenticator.properties"] = "password-authenticator.name=file\nfile.password-file=etc/password.db\nfile.refresh-period=20ms"
        usual["password.db"] = f"{ANN}\n{pbkdf2('bob', 'builder')}\n"
    config = "".join(f"{name}={value}\n" for name, value in settings.items())
    for name, content in (usual | {"config.properties": config} | (files or {})).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


class Node(Server):
    """`url` is its last origin, which is the secure one if it has two. `login` goes with every request that has no other."""

    def __init__(self, *arguments, env=None):
        self.process = Command().start(*map(str, arguments), "--port", "0", "--threads", "1", env=env, text=True)
        self.log = ""
        self.urls = self.await_log("is listening on").split()[5::2]
        self.url, self.port = self.urls[-1], urlsplit(self.urls[-1]).port
        self.login, self.status = {}, 0
        self.trust(certificate())

    def trust(self, pem):
        self.tls = ssl.create_default_context(cadata=pem)

    def await_log(self, text):
        """The first line that has `text`."""
        watchdog = threading.Timer(TIMEOUT, self.process.kill)
        watchdog.start()
        while text not in self.log and (line := self.process.stderr.readline()):
            self.log += line
        watchdog.cancel()
        assert text in self.log, self.log
        return next(line for line in self.log.splitlines() if text in line)

    def request(self, method, target, body=None, headers=None):
        url = urlsplit(target if "://" in target else self.url + target)
        secure = {"context": self.tls} if url.scheme == "https" else {}
        connection = (http.client.HTTPSConnection if secure else http.client.HTTPConnection)(url.netloc, timeout=TIMEOUT, **secure)
        try:
            connection.request(method, url.path, body, self.login | (headers or {}))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def user(self, headers):
        """Whom a statement with these headers runs as, or else the status and text of the refusal."""
        before, self.login = self.login, headers
        try:
            reply = self.post("SELECT current_user", {})
            return self.follow(reply.json).rows[0][0] if reply.status == 200 else f"{reply.status} {reply.body.decode()}"
        finally:
            self.login = before

    def stop(self):
        if not self.process.stderr.closed:
            self.process.send_signal(signal.SIGINT)
            with self.process.stderr, self.process.stdout:
                self.log += self.process.stderr.read()
            assert self.process.wait(TIMEOUT) == self.status, self.log


class Nodes:
    def __init__(self, folder):
        self.folder, self.started = folder, []

    def start(self, settings, *arguments, files=None, role="server", env=None):
        etc = write_etc(self.folder / f"etc{len(self.started)}", settings, files)
        self.started.append(Node(role, "--etc", etc, *arguments, env=env))
        self.started[-1].etc = etc
        return self.started[-1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            for node in reversed(self.started):
                node.stop()
        finally:
            for node in self.started:
                node.process.kill()
