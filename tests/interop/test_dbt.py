"""dbt's runs on Iceberg tables, each again after its source has changed. $TRINO_URL checks the same on Trino."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest
from cluster_nodes import Cluster
from dbt_adapter import Dbt
from trino.exceptions import TrinoUserError

MONDAY, TUESDAY = datetime(2026, 3, 2, 8), datetime(2026, 3, 3, 8, 0, 0, 250000)
TYPES = {"id": "INTEGER", "shop": "VARCHAR", "status": "VARCHAR", "updated": "TIMESTAMP"}
FIRST = [[1, "north", "new", MONDAY], [2, "north", None, MONDAY], [3, "south", "it's ?", MONDAY]]
SECOND = [[1, "north", "new", MONDAY], [2, "north", "paid", TUESDAY], [4, "south", "new", TUESDAY]]
BY_SHOP = "WITH (format = 'PARQUET', partitioning = ARRAY['shop', 'day(updated)'])"


def contents(dbt, name, columns="*"):
    return sorted(dbt.run(f"select {columns} from {dbt.ref(name)}"), key=str)


class Runs:
    """The fixture `target` gives a server's URL and a catalog of Iceberg tables."""

    NOW = "current_timestamp"

    @pytest.fixture
    def dbt(self, target):
        dbt = Dbt(*target)
        dbt.create_schema()
        dbt.seed("orders", TYPES, FIRST)
        yield dbt
        assert not [name for name in dbt.relations() if "__dbt_" in name]
        dbt.drop_schema()
        assert dbt.schema not in dbt.schemas()

    def test_seed(self, dbt):
        types = {"n": "INTEGER", "x": "DOUBLE", "Full Name": "VARCHAR", "yes": "boolean", "day": "DATE", "at": "TIMESTAMP", "price": "decimal(9,2)"}
        rows = [[n, Decimal(n) / 4, f"né {n}", n % 2 == 0, date(2026, 1, 1 + n % 31), TUESDAY, Decimal(n) / 100] for n in range(1200)] + [[1200] + [None] * 6]
        for seeded in (rows[:3], rows):
            dbt.seed("many", types, seeded)
            assert dbt.run(f"select * from {dbt.ref('many')} order by n") == seeded
        assert list(dbt.columns("many")) == [name.lower() for name in types]

    @pytest.mark.parametrize("on_table_exists", ["rename", "drop", "replace"])
    def test_table(self, dbt, on_table_exists):
        model = f"-- one row a shop\nselect shop, max(updated) as updated, count(status) as n, 'x' as tag from {dbt.ref('orders')} group by 1 -- no more"
        dbt.table("shops", model, on_table_exists, f"comment 'Each shop''s' {BY_SHOP}")
        dbt.view("reader", f"select shop, n from {dbt.ref('shops')}")
        assert contents(dbt, "reader") == [["north", 1], ["south", 1]]
        dbt.seed("orders", TYPES, SECOND)
        dbt.table("shops", model, on_table_exists, f"comment 'Each shop''s' {BY_SHOP}")
        assert contents(dbt, "shops") == [["north", TUESDAY, 2, "x"], ["south", TUESDAY, 1, "x"]]
        assert contents(dbt, "reader") == [["north", 2], ["south", 1]]

    def test_a_contract(self, dbt):
        for _ in range(2):
            dbt.table_with_contract("checked", {"id": "integer not null", "status": "varchar"}, f"select * from {dbt.ref('orders')}")
            assert contents(dbt, "checked", "id") == [[1], [2], [3]]
        with pytest.raises(TrinoUserError, match="CONSTRAINT_VIOLATION"):
            dbt.table_with_contract("checked", {"status": "varchar not null"}, f"select * from {dbt.ref('orders')}")

    def test_view_and_a_model_that_changes_its_kind(self, dbt):
        model = f"with __dbt__cte__known as (select * from {dbt.ref('orders')} where status is not null) select id from __dbt__cte__known"
        dbt.view("known", model)
        assert contents(dbt, "known") == [[1], [3]]
        dbt.seed("orders", TYPES, SECOND)
        for build, kind in [(dbt.view, "view"), (dbt.table, "table"), (dbt.view, "view")]:
            build("known", model)
            assert (dbt.relations()["known"], contents(dbt, "known")) == (kind, [[1], [2], [4]])

    @pytest.mark.parametrize("clauses", ["", BY_SHOP], ids=["plain", "partitioned"])
    @pytest.mark.parametrize("strategy, keys", [("append", []), ("merge", ["id"]), ("merge", ["id", "shop"]), ("delete+insert", ["id"]), ("delete+insert", ["id", "shop"])], ids=str)
    def test_incremental(self, dbt, strategy, keys, clauses):
        def run():
            return dbt.incremental("facts", f"select * from {dbt.ref('orders')}", f"where updated > (select max(updated) from {dbt.ref('facts')})", strategy, keys, clauses)

        run()
        assert contents(dbt, "facts") == FIRST
        dbt.seed("orders", TYPES, SECOND)
        expected = sorted([row for row in FIRST if not keys or row[0] != 2] + SECOND[1:], key=str)
        assert (run(), contents(dbt, "facts")) == (2, expected)
        assert (run(), contents(dbt, "facts")) == (0, expected)

    def test_an_incremental_model_whose_columns_change(self, dbt):
        dbt.incremental("facts", f"select id, shop, status from {dbt.ref('orders')}", "", "merge", ["id"])
        dbt.seed("orders", TYPES, SECOND)
        for _ in range(2):
            dbt.incremental("facts", f"select cast(id as bigint) as id, status, updated from {dbt.ref('orders')}", "where id > 1", "merge", ["id"], sync=True)
            assert dbt.columns("facts") == {"status": "varchar", "updated": "timestamp(6)", "id": "bigint"}
            assert contents(dbt, "facts", "id, status, updated") == [[1, "new", None], [2, "paid", TUESDAY], [3, "it's ?", None], [4, "new", TUESDAY]]

    @pytest.mark.parametrize("strategy", [{"updated_at": "updated"}, {"check": ["shop", "status"]}], ids=["timestamp", "check"])
    def test_snapshot(self, dbt, strategy):
        def run(columns="*"):
            dbt.snapshot("history", f"select {columns} from {dbt.ref('orders')}", "id", self.NOW, **strategy)

        run()
        dbt.seed("orders", TYPES, SECOND)
        for _ in range(2):
            run("*, id * 10 as added")
            assert contents(dbt, "history", "id, status, added, dbt_valid_to is null") == [
                [1, "new", None, True],
                [2, "paid", 20, True],
                [2, None, None, False],
                [3, "it's ?", None, False],
                [4, "new", 40, True],
            ]
        [[ended], [began]] = dbt.run(f"select cast(coalesce(dbt_valid_to, dbt_valid_from) as timestamp(6)) from {dbt.ref('history')} where id = 2")
        assert ended == began and (began == TUESDAY) == ("updated_at" in strategy)
        assert dbt.test(f"select dbt_scd_id from {dbt.ref('history')} where dbt_scd_id is not null group by dbt_scd_id having count(*) > 1") == 0

    def test_documentation_and_freshness(self, dbt):
        dbt.view("ids", f"select id from {dbt.ref('orders')}")
        dbt.persist_docs("view", "ids", "Ann's\nview", id="The key")
        dbt.persist_docs("table", "orders", "All orders", id="First", shop="Soon gone")
        dbt.persist_docs("table", "orders", "All orders", shop="")
        assert sorted(dbt.documentation(), key=lambda row: (row[4], row[0]))[:3] == [
            ["ids", "VIEW", None, "id", 1, "integer", "The key", "Ann's\nview"],
            ["orders", "BASE TABLE", None, "id", 1, "integer", "First", "All orders"],
            ["orders", "BASE TABLE", None, "shop", 2, "varchar", None, "All orders"],
        ]
        [[loaded, now]] = dbt.run(f"select max(updated) as max_loaded_at, current_timestamp as snapshotted_at from {dbt.ref('orders')}")
        assert loaded == MONDAY and now.utcoffset() == timedelta(0)

    def test_threads(self, dbt):
        def build(number):
            own = Dbt(dbt.url, dbt.catalog, dbt.schema)
            for run in range(2):
                own.table(f"t{number}", f"select id * {number} + {run} as n from {dbt.ref('orders')}")
                own.view(f"v{number}", f"select sum(n) as total from {dbt.ref(f't{number}')}")
            return contents(own, f"v{number}")

        with ThreadPoolExecutor(4) as threads:
            assert list(threads.map(build, range(8))) == [[[6 * number + 3]] for number in range(8)]


@pytest.fixture(scope="module", params=[0, pytest.param(2, marks=pytest.mark.services)], ids=["alone", "on workers"])
def target(request, tmp_path_factory):
    data = ["--data", tmp_path_factory.mktemp("lake")]
    with closing(Cluster()) as nodes:
        yield (nodes.with_workers(request.param, *data)[0] if request.param else nodes.start("server", "--port", 0, *data)).url, "lake"


class TestInTheLake(Runs):
    def test_grants_and_materialized_views_are_refused(self, dbt):
        orders, where = dbt.ref("orders"), f"table_catalog = 'lake' and table_schema = '{dbt.schema}' and table_name = 'orders'"
        assert dbt.run(f"select grantee, lower(privilege_type) as privilege_type from information_schema.table_privileges where {where}") == []
        for sql in (
            f'grant select on {orders} to "bob"',
            f'revoke select on {orders} from "bob"',
            f"create materialized view {dbt.ref('kept')} as select * from {orders}",
            f"create or replace materialized view {dbt.ref('kept')} grace period interval '1' hour {BY_SHOP} as select * from {orders}",
        ):
            with pytest.raises(TrinoUserError, match="name=NOT_SUPPORTED"):
                dbt.run(sql)
        dbt.drop("materialized view", "kept")


@pytest.mark.services
@pytest.mark.skipif("TRINO_URL" not in os.environ, reason="needs $TRINO_URL")
class TestOnTrino(Runs):
    NOW = "current_timestamp(6)"  # as dbt-trino's manual advises for Iceberg

    @pytest.fixture
    def target(self):
        return os.environ["TRINO_URL"], "iceberg"
