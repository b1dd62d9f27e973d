"""Opens libstretto, from beside $STRETTO, through ADBC's driver manager."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import adbc_driver_manager
import pytest
from adbc_driver_manager import dbapi
from tests.conftest import BINARY, ENVIRONMENT, TIMEOUT

LIBRARY = Path(BINARY).with_name("libstretto.so")
ENDLESS = "SELECT count(*) FROM tpch.sf10000.lineitem WHERE comment LIKE '%x%y%z%'"
os.environ.clear()
os.environ.update(ENVIRONMENT)


def connect(connection_options=None, **options):
    """In memory.default, unless it has a lake."""
    options = ({} if "data" in options else {"catalog": "memory", "schema": "default"}) | {"threads": 3} | options
    return dbapi.connect(driver=str(LIBRARY), db_kwargs={key: str(value) for key, value in options.items()}, conn_kwargs=connection_options, autocommit=True)


def table(connection, sql, parameters=None):
    """The result, which must be sound to Arrow's strictest check."""
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        result = cursor.fetch_arrow_table()
    result.validate(full=True)
    return result


def rows(connection, sql, parameters=None):
    return list(zip(*(column.to_pylist() for column in table(connection, sql, parameters).columns), strict=True))


def ingest(connection, name, data, mode="create", **options):
    with connection.cursor() as cursor:
        return cursor.adbc_ingest(name, data, mode, **options)


@contextlib.contextmanager
def fails(status, message):
    with pytest.raises(adbc_driver_manager.Error, match=message) as caught:
        yield caught
    assert caught.value.status_code.name == status


def run_program(source, **environment):
    """What a Python program prints, which has this module's names. It must end well, with nothing on standard error."""
    here = Path(__file__).resolve().parent
    done = subprocess.run([sys.executable, "-c", "from driver import *\n" + source], capture_output=True, text=True, timeout=TIMEOUT,
                          env=ENVIRONMENT | {"PYTHONPATH": f"{here}:{here.parents[1]}"} | environment)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout
