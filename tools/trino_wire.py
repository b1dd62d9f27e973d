"""A minimal client for the Trino statement protocol, and a comparison of its results. Standard library only."""

from __future__ import annotations

import http.client
import json
import math
import time
import urllib.parse
from dataclasses import dataclass, field
from typing import Any

Answer = dict[str, Any]  # {"names", "types", "rows"[, "update"]} or {"error", "message"}


@dataclass
class Session:
    """One client session: catalog, schema, properties and prepared statements follow the response headers."""

    url: str
    catalog: str = "tpch"
    schema: str = "tiny"
    timeout: float = 60
    properties: dict[str, str] = field(default_factory=dict)
    prepared: dict[str, str] = field(default_factory=dict)
    transaction: str = "NONE"
    zone: str = "UTC"
    kept: http.client.HTTPConnection | None = None  # otherwise each statement has a connection of its own

    def keep_connection(self) -> Session:
        self.kept = http.client.HTTPConnection(urllib.parse.urlsplit(self.url).netloc, timeout=self.timeout)
        self.kept.connect()
        return self

    def run(self, sql: str) -> Answer:
        deadline = time.monotonic() + self.timeout
        connection = self.kept or http.client.HTTPConnection(urllib.parse.urlsplit(self.url).netloc, timeout=self.timeout)
        answer: Answer = {"names": [], "types": [], "rows": []}
        try:
            page = self._request(connection, "POST", "/v1/statement", sql.encode())
            while True:
                if "error" in page:
                    return {"error": page["error"]["errorName"], "message": page["error"].get("message", "")}
                if page.get("columns"):
                    answer["names"] = [column["name"] for column in page["columns"]]
                    answer["types"] = [column["type"] for column in page["columns"]]
                answer["rows"] += page.get("data") or []
                if page.get("updateType"):
                    answer["update"] = page["updateType"]
                if "nextUri" not in page:
                    return answer
                path = urllib.parse.urlsplit(page["nextUri"])._replace(scheme="", netloc="").geturl()
                if time.monotonic() > deadline:
                    connection.request("DELETE", path, headers=self._headers())
                    return {"error": "CLIENT_TIMEOUT", "message": f"no result in {self.timeout} s"}
                page = self._request(connection, "GET", path, None)
        except (OSError, http.client.HTTPException, ValueError) as failure:
            return {"error": "CLIENT_FAILURE", "message": repr(failure)}
        finally:
            if not self.kept:
                connection.close()

    def _headers(self) -> dict[str, str]:
        headers = {
            "X-Trino-User": "test",
            "X-Trino-Catalog": self.catalog,
            "X-Trino-Schema": self.schema,
            "X-Trino-Time-Zone": self.zone,
            "X-Trino-Transaction-Id": self.transaction,
            "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME",
        }
        for name, pairs in (("X-Trino-Session", self.properties), ("X-Trino-Prepared-Statement", self.prepared)):
            if pairs:
                headers[name] = ",".join(f"{key}={value}" for key, value in pairs.items())
        return headers

    def _request(self, connection: http.client.HTTPConnection, method: str, path: str, body: bytes | None) -> Any:
        connection.request(method, path, body, self._headers())
        response = connection.getresponse()
        text = response.read()
        if response.status != 200:
            raise ValueError(f"HTTP {response.status}: {text[:200]!r}")
        for name, value in response.getheaders():
            key, _, setting = value.partition("=")
            match name.lower().removeprefix("x-trino-"):
                case "set-catalog":
                    self.catalog = value
                case "set-schema":
                    self.schema = value
                case "set-session":
                    self.properties[key] = setting
                case "clear-session":
                    self.properties.pop(value, None)
                case "added-prepare":
                    self.prepared[key] = setting
                case "deallocated-prepare":
                    self.prepared.pop(value, None)
                case "started-transaction-id":
                    self.transaction = value
                case "clear-transaction-id":
                    self.transaction = "NONE"
        return json.loads(text)


def same_value(left: Any, right: Any, tolerance: float) -> bool:
    """Exact, except that floating-point numbers may differ by a relative tolerance."""
    if isinstance(left, bool) or isinstance(right, bool):
        return left is right
    if isinstance(left, (int, float)) and isinstance(right, (int, float)):
        if isinstance(left, int) and isinstance(right, int) and tolerance < 1e-3:
            return left == right
        return math.isclose(left, right, rel_tol=tolerance, abs_tol=1e-14)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(same_value(a, b, tolerance) for a, b in zip(left, right, strict=True))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same_value(left[key], right[key], tolerance) for key in left)
    return bool(left == right)


def _sort_key(value: Any) -> str:
    if isinstance(value, list):
        return "[" + ",".join(map(_sort_key, value)) + "]"
    if isinstance(value, dict):
        return _sort_key([[key, value[key]] for key in sorted(value)])
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        return f"{value + 0.0:.6e}" if isinstance(value, float) else f"{value:.6e}{value}"
    return json.dumps(value)


def row_difference(expected: list[Any], actual: list[Any], ordered: bool, tolerance: float) -> str | None:
    """The first way in which two row lists differ, or None."""
    if len(expected) != len(actual):
        return f"{len(actual)} rows, expected {len(expected)}"
    if not ordered:
        expected, actual = sorted(expected, key=_sort_key), sorted(actual, key=_sort_key)
    for want, got in zip(expected, actual, strict=True):
        if not same_value(want, got, tolerance):
            return f"row {json.dumps(got)[:300]}, expected {json.dumps(want)[:300]}"
    return None
