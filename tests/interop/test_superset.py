"""Superset with its Trino engine: the connection, SQL Lab, charts and uploads."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from functools import partial

import pytest
from cluster_nodes import SLOW, await_true
from installed_clients import CLIENTS, needs
from superset_api import Superset

pytestmark = [pytest.mark.services, needs(CLIENTS)]


@pytest.fixture(scope="module")
def superset(tmp_path_factory):
    with closing(Superset(tmp_path_factory.mktemp("superset"))) as started:
        yield started


@pytest.fixture(scope="module")
def database(superset, lake_server):
    for sql in (
        "CREATE TABLE lake.default.orders COMMENT 'Sold' WITH (partitioning = ARRAY['year(orderdate)']) AS SELECT * FROM tpch.tiny.orders",
        "CREATE TABLE memory.default.places AS SELECT 'a' name, CAST(ROW(1, ROW(2)) AS row(x bigint, deep row(y double))) point",
        "CREATE VIEW lake.default.open AS SELECT orderkey FROM lake.default.orders WHERE orderstatus = 'O'",
    ):
        assert not lake_server.run(sql).error
    return superset.add_database(f"trino://ann@127.0.0.1:{lake_server.port}/lake")


@pytest.fixture
def sql_lab(superset, database):
    return partial(superset.sql_lab, database, catalog="lake", schema="default")


def test_the_connection_is_tested(superset, lake_server):
    assert superset.post("database/test_connection/", sqlalchemy_uri=f"trino://ann@127.0.0.1:{lake_server.port}/lake") == {"message": "OK"}


def test_browsing(superset, database):
    assert sorted(superset.get(f"database/{database}/catalogs/")["result"]) == ["lake", "memory", "system", "tpch"]
    assert "tiny" in superset.get(f"database/{database}/schemas/", q="(catalog:tpch)")["result"]
    tables = {table["value"]: table["type"] for table in superset.get(f"database/{database}/tables/", q="(schema_name:default)")["result"]}
    assert tables.items() >= {"orders": "table", "open": "view"}.items()
    assert "date_trunc" in superset.get(f"database/{database}/function_names/")["function_names"]


@pytest.mark.parametrize("catalog, schema, name, columns", [("lake", "default", "orders", 9), ("lake", "default", "open", 1), ("memory", "default", "places", 5), ("tpch", "tiny", "region", 3)])
def test_a_table_is_described_and_previewed(superset, database, sql_lab, catalog, schema, name, columns):
    table = {"catalog": catalog, "schema": schema, "name": name}
    metadata = superset.get(f"database/{database}/table_metadata/", **table)
    assert (len(metadata["columns"]), metadata["comment"]) == (columns, "Sold" if name == "orders" else None)
    assert ("view" in superset.get(f"database/{database}/table_metadata/extra/", **table)) == (name == "open")
    if name != "orders":  # this Superset filters an Iceberg table by the columns of its "$partitions", and so fails, on Trino too
        assert sql_lab(metadata["selectStar"], catalog=catalog, schema=schema)["data"]


def test_sql_lab(sql_lab, lake_server):
    result = sql_lab("SELECT 1;\nSELECT orderkey, orderdate, ARRAY[totalprice] prices FROM orders ORDER BY 1;", queryLimit=2)
    assert result["data"] == [{"orderkey": 1, "orderdate": "1996-01-02", "prices": "[172799.49]"}, {"orderkey": 2, "orderdate": "1996-12-01", "prices": "[38426.09]"}]
    assert result["query"]["trackingUrl"].startswith(lake_server.url)
    assert sql_lab("SELECT name FROM tpch.tiny.region", select_as_cta=True, ctas_method="TABLE", tmp_table_name="saved")["status"] == "success"
    assert sql_lab("SELECT count(*) n FROM saved")["data"] == [{"n": 5}]
    assert "Column 'nope' cannot be resolved" in sql_lab("SELECT nope")["errors"][0]["message"]


def test_the_cost_of_a_query(superset, database):
    [cost] = superset.post("sqllab/estimate/", database_id=database, schema="default", sql="SELECT * FROM orders")["result"]
    assert cost.keys() == {"Output count", "Output size", "CPU cost", "Max memory", "Network cost"} and cost["Output count"] == "15 K rows"


def test_a_query_is_stopped(superset, sql_lab, lake_server):
    def has_its_id():
        return any("cancel_query" in query["extra"] for query in superset.get("query/updated_since", q="(last_updated_ms:0)")["result"] if query["id"] == "slow")

    with ThreadPoolExecutor(1) as pool:
        pool.submit(sql_lab, SLOW, client_id="slow")
        await_true(has_its_id)
        superset.post("query/stop", client_id="slow")
    assert [query["errorCode"]["name"] for query in lake_server.get("/v1/query?state=FAILED") if "sf1000" in query["query"]] == ["ADMINISTRATIVELY_KILLED"]


def chart(superset, dataset, **query):
    return superset.post("chart/data", datasource={"id": dataset, "type": "table"}, queries=[query])["result"][0]["data"]


def test_charts_by_each_grain_of_time(superset, database):
    sql = "SELECT TIMESTAMP '2024-05-15 13:47:38.123' AS at, orderstatus, totalprice FROM orders"
    dataset = superset.post("dataset/", database=database, schema="default", table_name="virtual", sql=sql)["id"]
    starts = {}
    for grain, _ in superset.get(f"dataset/{dataset}")["result"]["time_grain_sqla"]:
        axis = {"columnType": "BASE_AXIS", "sqlExpression": "at", "label": "at", "timeGrain": grain}
        [row] = chart(superset, dataset, columns=[axis], metrics=["count"], filters=[{"col": "at", "op": "TEMPORAL_RANGE", "val": "2024-05-15 : 2024-05-16"}])
        assert row["count"] == 15000
        starts[grain] = f"{datetime.fromtimestamp(row['at'] / 1000, UTC):%m-%d %H:%M:%S}"
    assert starts.items() >= {"PT1S": "05-15 13:47:38", "PT1H": "05-15 13:00:00", "P1W": "05-13 00:00:00", "P3M": "04-01 00:00:00"}.items()


def test_a_chart_of_the_largest_series(superset, database):
    dataset = superset.post("dataset/", database=database, schema="default", table_name="orders")["id"]
    axis = {"columnType": "BASE_AXIS", "sqlExpression": "orderdate", "label": "orderdate", "timeGrain": "P1Y"}
    filters = [{"col": "orderdate", "op": "TEMPORAL_RANGE", "val": "1992-01-01 : 1994-01-01"}, {"col": "clerk", "op": "ILIKE", "val": "clerk%"}]
    rows = chart(superset, dataset, columns=[axis, "orderstatus"], series_columns=["orderstatus"], series_limit=1, metrics=["count"], filters=filters, orderby=[["count", False]])
    assert [(row["orderstatus"], row["count"]) for row in rows] == [("F", 2307), ("F", 2256)]
    assert sorted(superset.get(f"datasource/table/{dataset}/column/orderstatus/values/")["result"]) == ["F", "O", "P"]


def test_a_file_is_uploaded(superset, database, sql_lab):
    for already_exists in ("fail", "replace", "append"):
        form = {"table_name": "uploaded", "schema": "default", "already_exists": already_exists, "column_dates": "day"}
        superset.call("POST", f"database/{database}/csv_upload/", data=form, files={"file": ("a.csv", "n,x,Full Name,day\n1,1.5,it's,2024-02-29\n2,,,\n")})
    assert sql_lab('SELECT sum(n) n, sum(x) x, max("full name") s, max(day) d FROM uploaded')["data"] == [{"n": 6, "x": 3, "s": "it's", "d": "2024-02-29T00:00:00"}]
