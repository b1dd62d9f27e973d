"""Writes the ORC files here, for the tests that run without pyarrow."""

import datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
from pyarrow import orc

ROWS = range(40)
TABLE = pa.table(
    {
        "n": [None if i % 7 == 3 else i * i for i in ROWS],
        "word": [("ant", "bee", "a caterpillar, too long to lie inline")[i % 3] for i in ROWS],
        "price": [Decimal(i) / 4 for i in ROWS],
        "at": [datetime.datetime(2024, 2, 29, 1, 2, i) for i in ROWS],
        "list": [[i / 2] * (i % 3) for i in ROWS],
        "pair": [{"flag": i % 2 == 0, "text": str(i)} for i in ROWS],
    }
)
orc.write_table(TABLE, Path(__file__).with_name("plain.orc"), compression="uncompressed", row_index_stride=25)
orc.write_table(TABLE, Path(__file__).with_name("zlib.orc"), compression="zlib", dictionary_key_size_threshold=1)
