"""Run by PyIceberg's Python. `count METADATA` reads a table; `write FOLDER VERSION` makes some, and prints their rows."""

import json
import sys
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.avro.codecs.snappy_codec import SnappyCodec
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat, ManifestContent, ManifestWriterV2
from pyiceberg.table import StaticTable
from pyiceberg.typedef import Record
from pyiceberg.types import LongType


def snap(data):
    block = pa.compress(data, "snappy", asbytes=True) + zlib.crc32(data).to_bytes(4)
    return block, len(block)


def unsnap(block):
    size = 0
    for at, byte in enumerate(block):
        size |= (byte & 127) << 7 * at
        if byte < 128:
            break
    return pa.decompress(block[:-4], size, "snappy", asbytes=True)


# Its own codec needs a package that the environment lacks.
SnappyCodec.compress, SnappyCodec.decompress = snap, unsnap


def rows(ids, name="name", id_type="int32"):
    point = pa.struct([("x", pa.int32()), ("y", pa.int32())])
    schema = pa.schema([("id", id_type), (name, pa.string()), ("point", point)])
    return pa.Table.from_pylist([{"id": n, name: f"n{n % 3}" if n % 4 else None, "point": {"x": n, "y": -n}} for n in ids], schema)


def read(table):
    return sorted([row["id"], row["renamed"], row["point"]["y"]] for row in table.scan().to_arrow().to_pylist())


def delete_equal(table, column, values):
    """PyIceberg has no call for this, so its manifest writer is told that it writes deletes."""
    path = f"{table.location()}/data/without-{column}.parquet"
    schema = table.schema().select(column.split(".")[0])
    pq.write_table(pa.Table.from_pylist(values, schema_to_pyarrow(schema)), path.removeprefix("file://"))
    ids = [table.schema().find_field(column).field_id]
    size = len(table.io.new_input(path))
    file = DataFile.from_args(
        content=DataFileContent.EQUALITY_DELETES,
        file_path=path,
        file_format=FileFormat.PARQUET,
        partition=Record(),
        record_count=len(values),
        file_size_in_bytes=size,
        equality_ids=ids,
    )
    file.spec_id = 0
    content, ManifestWriterV2.content = ManifestWriterV2.content, lambda _: ManifestContent.DELETES
    with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
        append.append_data_file(file)
    ManifestWriterV2.content = content


def write(folder, version):
    catalog = SqlCatalog("c", uri=f"sqlite:///{folder}/catalog.db", warehouse=f"file://{folder}")
    catalog.create_namespace("n")
    expected = {}

    def create(name, codec):
        return catalog.create_table(f"n.{name}", rows([]).schema, f"file://{folder}/n/{name}", properties={"format-version": version, "write.avro.compression-codec": codec})

    table = create("evolved", "zstd")
    table.append(rows(range(5)))
    table.delete("id = 3")
    with table.update_schema() as update:
        update.rename_column("name", "renamed").update_column("id", LongType())
    with table.update_spec() as update:
        update.add_identity("renamed")
    table.append(rows(range(5, 12), "renamed", "int64"))
    expected["evolved"] = read(table)

    table = create("imported", "snappy")
    pq.write_table(rows(range(8)), f"{folder}/plain.parquet")
    table.add_files([f"file://{folder}/plain.parquet"])
    with table.update_schema() as update:
        update.rename_column("name", "renamed")
    expected["imported"] = read(table)

    if version == "2":
        table = create("equal", "gzip")
        with table.update_schema() as update:
            update.rename_column("name", "renamed")
        table.append(rows(range(12), "renamed"))
        kept = [row for row in read(table) if row[1] not in ("n1", None) and row[2] != -3]
        delete_equal(table, "renamed", [{"renamed": "n1"}, {"renamed": None}])
        delete_equal(table, "point.y", [{"point": {"x": 0, "y": -3}}])
        table.append(rows([13], "renamed"))
        expected["equal"] = [*kept, [13, "n1", -13]]
    return expected


print(json.dumps(write(*sys.argv[2:]) if sys.argv[1] == "write" else len(StaticTable.from_metadata(sys.argv[2]).scan().to_arrow())))
