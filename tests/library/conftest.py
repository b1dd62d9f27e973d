"""The fixture that the library's tests share."""

import pytest
from driver import connect


@pytest.fixture
def db():
    with connect() as connection:
        yield connection
