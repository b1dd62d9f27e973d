"""Seeds for the fuzz targets, from the project's own tests and writers."""

import ast
import gzip
import hashlib
import io
import json
import re
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
# They name the tables of targets/sql.c.
STATEMENTS = [
    "SELECT name, count(*) OVER (ORDER BY regionkey) FROM lake.default.t JOIN 'f.parquet' USING (name, regionkey)",
    "SELECT ARRAY[name], MAP(ARRAY[1], ARRAY[ROW(comment, 1.5)]), nullif(nationkey, 2), name > 'C' FROM nation",
    "INSERT INTO nation SELECT * FROM lake.default.t",
    "MERGE INTO lake.default.t t USING v ON t.name = v.name WHEN MATCHED THEN DELETE",
    "COPY (SELECT * FROM read_parquet('*.parquet')) TO 'out' WITH (partition_by = ARRAY['regionkey'])",
]
ROWS = """SELECT nationkey a, name b, nationkey * 1.25 c, DATE '2024-02-20' + nationkey * INTERVAL '1' DAY d,
    TIMESTAMP '2024-02-29 01:02:03.456' e, nullif(regionkey, 1) / 3e0 f, regionkey > 1 g, to_utf8(name) h{} FROM tpch.tiny.nation"""
NESTED = ", ARRAY[name, NULL] i, MAP(ARRAY['k'], ARRAY[regionkey]) j, CAST(ROW(1, ARRAY[2]) AS row(x int, y array(real))) k"
SKETCHES = """SELECT CAST(approx_set(partkey) AS varbinary), CAST(CAST(CAST(approx_set(partkey) AS P4HyperLogLog) AS HyperLogLog) AS varbinary),
    CAST(make_set_digest(partkey) AS varbinary), CAST(tdigest_agg(partkey) AS varbinary), CAST(qdigest_agg(partkey) AS varbinary)
    FROM tpch.tiny.part WHERE partkey < 20"""
CHOICES = 14  # no target has more for the first byte of its input to choose from
Seeds = Iterator[tuple[str, bytes]]


def statements() -> list[str]:
    paths = sorted([*TESTS.glob("sql/*.jsonl"), *TESTS.glob("conformance/*.jsonl")])
    found = {json.loads(line)["sql"] for path in paths for line in path.read_text().split("\n") if line}
    return sorted(sql for sql in found if len(sql) < 1500 and not re.search(r"\bsf\d", sql))


def texts_in(path: Path) -> Iterator[bytes]:
    """The constants of a Python test that have several lines."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
            text = node.value.encode(errors="replace") if isinstance(node.value, str) else node.value
            if b"\n" in text:
                yield text


def uncompressed_avro(file: bytes) -> bytes:
    """Of a file with one block. Deflate would hide the records from the fuzzer."""

    def after_number(at: int) -> int:
        return at + 1 if file[at] < 0x80 else after_number(at + 1)

    def number(value: int) -> bytes:
        return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + number(value >> 7)

    sync = file[-16:]
    size_at = after_number(file.index(sync) + 16)
    block = zlib.decompress(file[after_number(size_at) : -16], -15)
    return file[:size_at].replace(b"\x0edeflate", b"\x08null") + number(2 * len(block)) + block + sync


def written_files(stretto: Path) -> Seeds:
    flat, nested = ROWS.format(""), ROWS.format(NESTED)
    script = [f"COPY ({nested}) TO '{codec}.parquet' WITH (compression = '{codec}')" for codec in ("none", "snappy", "zstd")]
    script += [f"COPY ({flat} LIMIT 6) TO 'flat.{kind}'" for kind in ("csv", "csv.zst", "json")]
    script += [f"COPY ({nested} LIMIT 3) TO 'nested.json'", "CREATE TABLE lake.default.t AS SELECT 1 a, 'x' b", SKETCHES]
    with tempfile.TemporaryDirectory() as folder:
        printed = subprocess.check_output([stretto, "--data", folder, "--format", "csv", ";".join(script)], cwd=folder, text=True)
        for path in sorted(Path(folder).rglob("*.*")):
            kind = path.name.removesuffix(".zst").split(".")[-1]
            if kind == "avro":
                yield from (("avro", path.read_bytes()), ("avro", uncompressed_avro(path.read_bytes())))
            elif kind == "parquet":
                yield kind, path.read_bytes()
            elif path.parent == Path(folder) and kind in ("csv", "json"):
                yield from ((kind, bytes([choice]) + path.read_bytes()) for choice in range(8))
                yield kind, b"\0" + gzip.compress(path.read_bytes(), mtime=0)
    for sketch in printed.split("\n")[-2].split(","):
        yield from (("text_functions", bytes([choice, 0]) + bytes.fromhex(sketch)) for choice in range(CHOICES - 4, CHOICES))


def arrow_files() -> Seeds:
    """Each encoding that the tests have pyarrow write, a few columns at a time."""
    sys.path.insert(0, str(TESTS / "interop"))
    import arrow_tables
    import pyarrow.orc
    import pyarrow.parquet
    import test_orc
    import test_parquet

    flat = test_parquet.make_table(0.3).slice(0, 120)
    tables = [flat.select(flat.column_names[first::12]) for first in range(12)]
    tables += [arrow_tables.random_table(seed, 30, 2) for seed in range(8)]
    for at, table in enumerate(tables):
        for form in test_parquet.FORMS.values():
            options = {"compression": "none", "write_page_index": at % 3 == 0, "store_schema": False} | form
            pyarrow.parquet.write_table(table, out := io.BytesIO(), data_page_version=f"{at % 2 + 1}.0", **options)
            yield "parquet", out.getvalue()
        for form in test_orc.FORMS.values():
            for plain in ({}, {"compression": "uncompressed", "row_index_stride": 50, "bloom_filter_columns": [1]}):
                pyarrow.orc.write_table(test_orc.for_orc(table), out := io.BytesIO(), **form | plain)
                yield "orc", out.getvalue()


def function_arguments(sqls: Iterable[str]) -> Seeds:
    for sql in sqls:
        literals = [text.replace("''", "'").encode() for text in re.findall(r"'((?:[^']|'')*)'", sql)][:3]
        target = "json_functions" if "json" in sql.lower() else "text_functions"
        for a, b in zip(literals, literals[1:], strict=False):
            yield from ((target, bytes([choice]) + b + b"\0" + a) for choice in range(zlib.crc32(a) % 3, CHOICES, 3))


def all_seeds(stretto: Path, few: bool) -> Seeds:
    sqls = STATEMENTS + statements()[:: 100 if few else 1]
    yield from (("sql", sql.encode()) for sql in sqls)
    yield from function_arguments([*sqls[:: 4 if few else 1], """json_query('{"a": [1, "b"]}', 'lax $.a[0 to last]?(@ > 0)')"""])
    yield from written_files(stretto)
    yield from ((path.parent.name, path.read_bytes()) for kind in ("parquet", "orc") for path in sorted(TESTS.glob(f"data/{kind}/*.{kind}")))
    for at, text in enumerate(list(texts_in(TESTS / "integration/test_text_files.py"))[:: 20 if few else 1]):
        yield "json" if text.lstrip()[:1] in b"[{" else "csv", bytes([at % 2]) + text
    if not few:
        yield from arrow_files()


def write_seeds(build: Path, folder: Path, few: bool) -> None:
    """Into a folder for each target, which must exist. Only `few` can do without pyarrow."""
    statement_files = []
    for target, seed in all_seeds(build / "stretto", few):
        if len(seed) > 1 << 15:
            continue
        path = folder / target / hashlib.sha1(seed).hexdigest()
        path.write_bytes(seed)
        if target == "sql":
            statement_files.append(path)
        elif target == "parquet":
            (folder / "thrift_compact" / path.name).write_bytes(seed[-8 - int.from_bytes(seed[-8:-4], "little") : -8])
    subprocess.check_call([build / "fuzz_replay", "derive", folder, *statement_files[:5], *statement_files[5::4]])
