"""Seeded random Arrow tables, and comparing what Stretto reads with them."""

import base64
import datetime
import itertools
import json
import math
import random
import struct
import uuid
from decimal import Decimal

import pyarrow as pa

LEAVES = (
    *(pa.bool_(), pa.int8(), pa.uint16(), pa.int32(), pa.int64(), pa.uint64(), pa.float32(), pa.float64()),
    *(pa.decimal128(9, 2), pa.decimal128(30, 4), pa.string(), pa.string(), pa.binary(), pa.binary(5)),
    *(pa.date32(), pa.time64("us"), pa.timestamp("ms"), pa.timestamp("ns")),
)
KEYS = (pa.string(), pa.int32(), pa.int64(), pa.date32())


def random_type(rng, depth):
    def field(name):
        return pa.field(name, random_type(rng, depth - 1 - (rng.random() < 0.3)), nullable=rng.random() < 0.7)

    shape = rng.choice(("list", "list", "map", "struct")) if depth > 0 else None
    if shape == "list":
        return pa.list_(field("element"))
    if shape == "map":
        return pa.map_(rng.choice(KEYS), field("value"))
    return pa.struct([field(f"f{i}") for i in range(rng.randint(1, 3))]) if shape else rng.choice(LEAVES)


def random_value(rng, field):
    kind = field.type
    if field.nullable and rng.random() < 0.15:
        return None
    length = rng.choice((0, 1, 1, 2, 4))
    if pa.types.is_map(kind):
        return list({random_value(rng, kind.key_field): random_value(rng, kind.item_field) for _ in range(length)}.items())
    if pa.types.is_list(kind):
        return [random_value(rng, kind.value_field) for _ in range(length)]
    if pa.types.is_struct(kind):
        return {child.name: random_value(rng, child) for child in kind}
    if pa.types.is_boolean(kind):
        return length > 1
    if pa.types.is_integer(kind):
        return rng.getrandbits(rng.choice((3, kind.bit_width))) - (pa.types.is_signed_integer(kind) << kind.bit_width - 1)
    if pa.types.is_floating(kind):
        return rng.uniform(-9, 9) if length else rng.choice((math.nan, -math.inf, -0.0))
    if pa.types.is_decimal(kind):
        return Decimal(f"{rng.randint(1 - 10**kind.precision, 10**kind.precision - 1)}e-{kind.scale}")
    if pa.types.is_string(kind):
        return "né, and more " * (length // 2) + str(rng.randint(0, 300))
    if pa.types.is_temporal(kind):
        return rng.randint(0, 50_000 if pa.types.is_date(kind) else 8 * 10**10)
    return rng.randbytes(kind.byte_width if pa.types.is_fixed_size_binary(kind) else 5 * length)


def random_table(seed, rows, columns, depth=3):
    """`id` counts the rows, and the other columns are nested."""
    rng = random.Random(seed)
    fields = [pa.field(f"c{i}", random_type(rng, rng.randint(1, depth)), nullable=rng.random() < 0.8) for i in range(columns)]
    arrays = [pa.array([random_value(rng, field) for _ in range(rows)], field.type) for field in fields]
    return pa.table([pa.array(range(rows), pa.int64()), *arrays], schema=pa.schema([("id", pa.int64()), *fields]))


def time_text(ticks, kind):
    digits = {"ms": 3, "us": 6, "ns": 9}[kind.unit]
    seconds, fraction = divmod(ticks, 10**digits)
    eras, seconds = divmod(seconds, 146_097 * 86_400)  # of 400 years, since Python's years end at 9999
    moment = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=seconds)
    year = moment.year + 400 * eras
    text = f"{'+' * (year > 9999)}{year:04}{moment:-%m-%d %H:%M:%S}.{fraction:0{digits}}"
    return text if pa.types.is_timestamp(kind) else text.split()[1]


def nested_as_json(array):
    if pa.types.is_struct(array.type):
        values = map(list, zip(*(as_json(array.field(i)) for i in range(array.type.num_fields)), strict=True))
    else:
        items = as_json(array.values)
        values = (items[start:end] for start, end in itertools.pairwise(array.offsets.to_pylist()))
    if pa.types.is_map(array.type):
        values = ({key if isinstance(key, str) else json.dumps(key): value for key, value in pairs} for pairs in values)
    return [value if valid else None for value, valid in zip(values, array.is_valid().to_pylist(), strict=True)]


def as_json(column):
    """The values as `--format json` gives them, but for floats, which `comparable` sees to."""
    if isinstance(column, pa.ChunkedArray):
        return [value for chunk in column.chunks for value in as_json(chunk)]
    kind, show = column.type, lambda value: value
    if kind == pa.uuid():
        column, show = column.storage, lambda value: str(uuid.UUID(bytes=value))
    elif isinstance(kind, pa.BaseExtensionType):
        return as_json(column.storage)
    elif pa.types.is_nested(kind):
        return nested_as_json(column)
    elif pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        column, show = column.cast(pa.int32() if kind.bit_width == 32 else pa.int64()), lambda ticks: time_text(ticks, kind)
    elif pa.types.is_decimal(kind):
        show = "{:f}".format
    elif pa.types.is_date(kind) or kind == pa.uint64():
        show = str
    elif pa.types.is_binary(kind) or pa.types.is_fixed_size_binary(kind):
        show = lambda value: base64.b64encode(value).decode()  # noqa: E731
    elif pa.types.is_floating(kind):
        column = column.cast(pa.float64())
    return [None if value is None else show(value) for value in column.to_pylist()]


def comparable(values, kind):
    """Floats as their text, so that NaN equals itself and the zeros differ; maps with their order."""
    if "float" not in str(kind) and "double" not in str(kind) and "map<" not in str(kind):
        return list(values)

    def convert(value, kind):
        if value is None:
            return None
        if pa.types.is_map(kind):
            return [(key, convert(item, kind.item_type)) for key, item in value.items()]
        if pa.types.is_struct(kind):
            return [convert(item, field.type) for item, field in zip(value, kind, strict=True)]
        if pa.types.is_nested(kind):
            return [convert(item, kind.value_type) for item in value]
        form = "d" if kind == pa.float64() else "f"
        return repr(struct.unpack(form, struct.pack(form, float(value)))) if pa.types.is_floating(kind) else value

    return [convert(value, kind) for value in values]


def expected_columns(table):
    return {name: comparable(as_json(column), column.type) for name, column in zip(table.column_names, table.columns, strict=True)}


def assert_reads(command, path, table, where="true", keep=lambda row: True, expected=None):
    """One thread gives the rows in the file's order. `expected` saves finding expected_columns(table) again."""
    rows = command.rows("--threads", "1", f"SELECT * FROM '{path}' WHERE {where}")
    kept = list(filter(keep, range(table.num_rows)))
    assert len(rows) == len(kept)
    for i, (name, values) in enumerate((expected or expected_columns(table)).items()):
        assert comparable((row[i] for row in rows), table.schema[i].type) == [values[row] for row in kept], name


def assert_reads_whole_and_in_part(command, path, table, expected=None):
    """For a table whose `id` counts its rows: all of them, stretches with gaps, and a scattered few."""
    expected, half = expected or expected_columns(table), table.num_rows // 2
    assert_reads(command, path, table, expected=expected)
    where = f"id % 3 <> 1 AND id % {half} > {half * 4 // 5}"
    assert_reads(command, path, table, where, lambda row: row % 3 != 1 and row % half > half * 4 // 5, expected)
    where = f"id % 41 = 7 AND id > {half * 9 // 10}"
    assert_reads(command, path, table, where, lambda row: row % 41 == 7 and row > half * 9 // 10, expected)
