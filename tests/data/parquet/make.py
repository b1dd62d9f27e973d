"""Writes the fixtures in this folder. Needs pyarrow; the tests that read them do not."""

import datetime
import math
import struct
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).parent


def write(name, columns, **options):
    pq.write_table(pa.table(columns), HERE / f"{name}.parquet", store_schema=False, **options)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def thrift(value):
    """The compact type and bytes of an integer, bytes, a short list, or a struct as {field id: value}."""
    if isinstance(value, tuple):  # (n,) is 64 bits wide
        return 6, varint(2 * value[0])
    if isinstance(value, int):
        return 5, varint(2 * value)
    if isinstance(value, bytes):
        return 8, varint(len(value)) + value
    if isinstance(value, list):
        return 9, bytes([len(value) << 4 | thrift(value[0])[0]]) + b"".join(thrift(item)[1] for item in value)
    out, last = b"", 0
    for field, item in sorted(value.items()):
        kind, body = thrift(item)
        out, last = out + bytes([field - last << 4 | kind]) + body, field
    return 12, out + b"\0"


def write_by_hand(name, element, rows, body, statistics=None, level_encoding=3):
    """One column `v` in one PLAIN page, in forms that pyarrow does not write."""
    page = thrift({1: 0, 2: len(body), 3: len(body), 5: {1: rows, 2: 0, 3: level_encoding, 4: 3}})[1] + body
    chunk = {1: element[1], 2: [0], 3: [b"v"], 4: 0, 5: (rows,), 6: (len(page),), 7: (len(page),), 9: (4,), 12: statistics or {}}
    group = {1: [{2: (4,), 3: chunk}], 2: (len(page),), 3: (rows,)}
    footer = thrift({1: 1, 2: [{4: b"schema", 5: 1}, {3: 0, 4: b"v", **element}], 3: (rows,), 4: [group]})[1]
    (HERE / f"{name}.parquet").write_bytes(b"PAR1" + page + footer + struct.pack("<I", len(footer)) + b"PAR1")


def int32(*numbers):
    return struct.pack(f"<{len(numbers)}i", *numbers)


write("people", {"id": pa.array([1, 2], pa.int32()), "Name": ["ann", None], "pay": pa.array([Decimal("1.5"), None], pa.decimal128(4, 1))})
write("people_wider", {"pay": pa.array([Decimal("0.25")], pa.decimal128(3, 2)), "NAME": ["bo"], "id": [2**40], "extra": [True]})
write("people_clash", {"id": ["three"]})
write("nested", {"before": [1, 2], "tags": [[1], []], "point": [{"x": 1, "y": 2}, None], "after": ["a", "b"]})
write("checksum", {"v": ["checked"]}, write_page_checksum=True, write_statistics=False, compression="none", use_dictionary=False)
write(
    "groups",
    {
        "id": list(range(6)),
        "unsigned": pa.array([1, 2**32 - 1, 2, 3, None, None], pa.uint32()),
        "number": [1.0, math.nan, 2.0, 3.0, 4.0, 5.0],
        "word": ["a", "é", "b", "c", "d", "d"],
    },
    row_group_size=2,
)

# The same rows in three forms, for tests that damage each byte in turn.
ROWS = range(40)
MIXED = {
    "id": [row // 3 for row in ROWS],
    "flag": [None if row % 7 == 0 else row % 2 == 0 for row in ROWS],
    "text": [None if row % 5 == 0 else f"a longer string {row % 11}" for row in ROWS],
    "price": pa.array([Decimal(row * 7 - 99) for row in ROWS], pa.decimal128(9, 2)),
    "stamp": pa.array([datetime.datetime(2024, 1, 1 + row % 4) for row in ROWS], pa.timestamp("ms")),
    "ratio": pa.array([row / 4 for row in ROWS], pa.float32()),
}
write("mixed_dictionary", MIXED, compression="none", dictionary_pagesize_limit=60, write_batch_size=20, data_page_size=1)
write("mixed_plain", MIXED, compression="snappy", use_dictionary=False, use_deprecated_int96_timestamps=True)
ENCODINGS = ["DELTA_BINARY_PACKED", "RLE", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY", "DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"]
write("mixed_delta", MIXED, compression="none", use_dictionary=False, data_page_version="2.0", column_encoding=dict(zip(MIXED, ENCODINGS, strict=True)))

write_by_hand("bit_packed_levels", {1: 1, 3: 1}, 10, bytes([0b11000001, 0b01000000]) + int32(1, 2, 3, 4), level_encoding=4)
write_by_hand("decimal_too_long", {1: 1, 6: 5, 7: 0, 8: 2}, 2, int32(99, 100))
# Old writers ordered everything as signed.
write_by_hand("legacy_signed", {1: 1}, 2, int32(-1, 1), {1: int32(1), 2: int32(-1)})
write_by_hand("legacy_unsigned", {1: 1, 6: 13}, 3, int32(-1, 1, 7), {1: int32(7), 2: int32(-1)})
write_by_hand("legacy_string", {1: 6, 6: 0}, 2, int32(1) + b"a" + int32(2) + "é".encode(), {1: b"a", 2: b"a"})


def write_indexed(name, rows, page_rows, **options):
    """`id` is twice the row's number. It has a Bloom filter, and all columns have page indexes."""
    items = pa.list_(pa.struct([("n", pa.int64()), ("m", pa.map_(pa.string(), pa.bool_()))]))
    lists = [None if row % 5 == 0 else [{"n": row, "m": [(f"k{row % 3}", True)] if i else None} for i in range(row % 3)] for row in range(rows)]
    options |= {"write_page_index": True, "max_rows_per_page": page_rows, "bloom_filter_options": {"id": {"ndv": rows}}}
    write(name, {"id": range(0, 2 * rows, 2), "items": pa.array(lists, items)}, compression="none", **options)


write_indexed("indexed", 4000, 500, use_dictionary=["items.list.element.m.key_value.key"])
write_indexed("indexed_small", 16, 8, data_page_version="2.0", use_dictionary=False)


def write_nested_by_hand(name, schema, entries, rows, body, level_encoding=3):
    """A column `v` whose only leaf is of 32-bit integers."""
    page = thrift({1: 0, 2: len(body), 3: len(body), 5: {1: entries, 2: 0, 3: level_encoding, 4: level_encoding}})[1] + body
    chunk = {1: 1, 2: [0], 3: [element[4] for element in schema], 4: 0, 5: (entries,), 6: (len(page),), 7: (len(page),), 9: (4,)}
    footer = thrift({1: 1, 2: [{4: b"schema", 5: 1}, *schema], 3: (rows,), 4: [{1: [{2: (4,), 3: chunk}], 2: (len(page),), 3: (rows,)}]})[1]
    (HERE / f"{name}.parquet").write_bytes(b"PAR1" + page + footer + struct.pack("<I", len(footer)) + b"PAR1")


# 1 and 2; none; null; 3. The repetition levels are 0 1 0 0 0, and the definition levels 2 2 1 0 2.
BIT_PACKED = bytes([0b01000000, 0b10100100, 0b10000000]) + int32(1, 2, 3)
LEAF = {1: 1, 3: 0, 4: b"n"}
write_nested_by_hand("legacy_tuple", [{3: 1, 4: b"v", 5: 1, 6: 3}, {3: 2, 4: b"v_tuple", 5: 1}, LEAF], 5, 4, BIT_PACKED, 4)
write_nested_by_hand("legacy_keys_only", [{3: 1, 4: b"v", 5: 1, 6: 2}, {3: 2, 4: b"map", 5: 1}, LEAF], 5, 4, BIT_PACKED, 4)
