"""Real databases, and a Stretto server with catalogs on them."""

import json
import re
from contextlib import contextmanager

import pytest
from conftest import Server
from database_process import Mariadb, Mysql, Postgresql, write_catalogs

KINDS = [Postgresql, Mariadb, pytest.param(Mysql, marks=pytest.mark.services)]
NO_PUSHDOWN = "allow_pushdown_into_connectors=false"


def literal(text):
    return "'" + text.replace("'", "''") + "'"


class Mounted:
    """The schema `s` of a database, as the catalog `db`."""

    def __init__(self, database, server):
        self.database, self.server, self.catalog_count = database, server, 0
        self.is_postgresql = isinstance(database, Postgresql)

    def native(self, sql):
        return self.database.run(("SET search_path = s;" if self.is_postgresql else "USE s;") + sql)

    def headers(self, catalog="db"):
        return Server.HEADERS | {"X-Trino-Catalog": catalog, "X-Trino-Schema": "s", "X-Trino-Time-Zone": "UTC"}

    def run(self, sql, session=None, catalog="db"):
        return self.server.run(sql, self.headers(catalog), session)

    def rows(self, sql, **options):
        return self.run(sql, **options).rows

    def column(self, sql, **options):
        return [value for [value] in self.rows(sql, **options)]

    def error(self, sql, name, **options):
        error = self.run(sql, **options).error
        assert error and error["errorName"] == name, (sql, error)
        return error["message"]

    def types(self, table, **options):
        return {row[0]: row[1] for row in self.rows(f"DESCRIBE {table}", **options)}

    def sent(self, sql, **options):
        """The SQL that EXPLAIN says the database gets."""
        return "\n".join(re.findall("sends (SELECT .*)", self.column(f"EXPLAIN {sql}", **options)[0]))

    def variant(self, properties):
        """Another catalog on the same database."""
        self.catalog_count += 1
        name, properties = f"variant{self.catalog_count}", self.database.catalog | properties
        connector = properties.pop("connector.name")
        self.rows(f"CREATE CATALOG {name} USING {connector} WITH ({', '.join(f'{json.dumps(key)} = {literal(value)}' for key, value in properties.items())})")
        return name


@contextmanager
def mount(database, folder):
    try:
        database.run("CREATE SCHEMA s")
        write_catalogs(folder / "catalog", {"db": database.catalog})
        server = Server("--etc", folder, "--threads", 4)
        try:
            yield Mounted(database, server)
        finally:
            server.stop()
    finally:
        database.close()
