"""A stand-in on loopback for S3, web servers and AWS's credential services, which fails on request."""

import hashlib
import re
import socket
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote_plus, unquote, urlsplit

DROP = "drop"  # in place of a reply: the connection just closes


def error(status, code, **headers):
    return status, f"<Error><Code>{code}</Code><Message>as ordered</Message><Token-0>s3cret</Token-0></Error>".encode(), headers


def etag(data):
    return f'"{hashlib.md5(data).hexdigest()}"'


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes

    @property
    def scope(self):
        """The access key, day, region and service that signed it."""
        found = re.search(r"Credential=([^,]*)", self.headers.get("Authorization", ""))
        return found[1].split("/") if found else [None] * 4


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, unquote(url.path), dict(parse_qsl(url.query, True)), self.headers, body)
        self.server.requests.append(request)
        reply = self.server.intercept(request) or self.server.serve(request)
        if reply == DROP:
            self.close_connection = True
            return
        status, body, headers = reply
        headers = {"Content-Length": len(body)} | headers
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)
            self.close_connection = headers["Content-Length"] != len(body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = answer

    def log_message(self, *_):
        pass


class StandIn(ThreadingHTTPServer):
    """`objects` go by "/bucket/key". `intercept` may answer a request in place of `serve`."""

    request_queue_size = 256

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.objects, self.marks, self.uploads, self.requests = {}, {}, {}, []
        self.page_keys = 1000
        self.intercept = lambda request: None
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.environment = {"AWS_ENDPOINT_URL": self.url, "AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "s3cret"}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self):
        self.socket.shutdown(socket.SHUT_RDWR)  # ends the wait for a connection
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients hang up when they have had enough."""

    def fail(self, matches, *replies):
        """The next requests that match get these replies. A function among them makes one from the request."""
        left = list(replies)

        def intercept(request):
            reply = left.pop(0) if left and matches(request) else None
            return reply(request) if callable(reply) else reply

        self.intercept = intercept
        return left

    def serve(self, request):
        if "list-type" in request.query:
            return self.list(request.path + "/", request.query)
        if request.method in ("GET", "HEAD"):
            return self.read(request)
        if request.method == "DELETE":
            (self.uploads if request.query else self.objects).pop(request.query.get("uploadId", request.path), None)
            return 204, b"", {}
        if "uploads" in request.query:
            name = f"id {len(self.requests)}+"
            self.uploads[name] = {"mark": request.headers["x-amz-meta-stretto-write"]}
            return 200, f"<Result><UploadId>{name}</UploadId></Result>".encode(), {}
        upload = self.uploads.get(request.query.get("uploadId"))
        if request.query and not upload:
            return error(404, "NoSuchUpload")
        if "partNumber" in request.query:
            upload[request.query["partNumber"]] = request.body
            return 200, b"", {"ETag": etag(request.body)}
        if request.headers.get("If-None-Match") == "*" and request.path in self.objects:
            return error(412, "PreconditionFailed")
        parts = [upload[number] for number in re.findall(r"<PartNumber>(\d+)", request.body.decode())] if upload else [request.body]
        self.objects[request.path] = b"".join(parts)
        self.marks[request.path] = self.uploads.pop(request.query["uploadId"])["mark"] if upload else request.headers["x-amz-meta-stretto-write"]
        return 200, b"<Result><ETag>whole</ETag></Result>" if upload else b"", {}

    def read(self, request):
        data = self.objects.get(request.path)
        if data is None:
            return error(404, "NoSuchKey")
        headers = {"ETag": etag(data), "Last-Modified": "Fri, 02 Jan 2026 03:04:05 GMT", "x-amz-meta-stretto-write": self.marks.get(request.path, "")}
        if "Range" not in request.headers:
            return 200, data, headers
        first, last = request.headers["Range"].removeprefix("bytes=").split("-")
        start, end = (int(first), min(int(last) + 1, len(data))) if first else (max(len(data) - int(last), 0), len(data))
        if start >= end:
            return error(416, "InvalidRange")
        return 206, data[start:end], headers | {"Content-Range": f"bytes {start}-{end - 1}/{len(data)}"}

    def list(self, bucket, query):
        prefix, items = query["prefix"], {}
        for path, data in sorted(self.objects.items()):
            if not path.startswith(bucket + prefix):
                continue
            key = path.removeprefix(bucket)
            if "delimiter" in query and "/" in key[len(prefix) :]:
                key = key[: key.index("/", len(prefix)) + 1]
                items[key] = f"<CommonPrefixes><Prefix>{quote_plus(key)}</Prefix></CommonPrefixes>"
            else:
                facts = f"<Size>{len(data)}</Size><ETag>{etag(data)}</ETag><LastModified>2026-01-02T03:04:05.678Z</LastModified>"
                items[key] = f"<Contents><Key>{quote_plus(key)}</Key>{facts}</Contents>"
        start = int(query.get("continuation-token", "+0"))
        end = start + min(self.page_keys, int(query["max-keys"]))
        more = f"<IsTruncated>{str(end < len(items)).lower()}</IsTruncated><NextContinuationToken>+{end}</NextContinuationToken>"
        return 200, f"<Result>{more}{''.join([*items.values()][start:end])}<EncodingType>url</EncodingType></Result>".encode(), {}
