"""Run by PyIceberg's Python, with JSON on standard input and output."""

import json
import sys


def catalog(request):
    from pyiceberg.catalog.rest import RestCatalog

    return RestCatalog("ice", **request["settings"])


def count(request):
    tables = catalog(request)
    return {name: tables.load_table((request["schema"], name)).scan().to_arrow().num_rows for name in request["names"]}


def write(request):
    import pyarrow as pa

    rows = pa.table({"id": [1, 2, 3], "name": ["a", "b", None]})
    table = catalog(request).create_table((request["schema"], "theirs"), rows.schema)
    table.append(rows)
    table.delete("id = 2")


def sign(request):
    """What botocore makes of each request that Stretto signed."""
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    signer, signatures = SigV4Auth(Credentials(*request["keys"]), "glue", "eu-west-1"), []
    for method, url, headers, body in request["requests"]:
        sent = AWSRequest(method, url, {name: value for name, value in headers.items() if name != "x-amz-content-sha256"}, body.encode())
        sent.headers["X-Amz-Content-SHA256"] = signer.payload(sent)
        sent.context["timestamp"] = headers["x-amz-date"]
        signatures.append(signer.signature(signer.string_to_sign(sent, signer.canonical_request(sent)), sent))
    return signatures


print(json.dumps({"count": count, "write": write, "sign": sign}[sys.argv[1]](json.load(sys.stdin))))
