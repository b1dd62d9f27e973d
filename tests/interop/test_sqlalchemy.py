"""SQLAlchemy and pandas, through the dialect in Python's `trino` client."""

import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pandas as pd
import pytest
import sqlalchemy as sa
from manual import examples
from sqlalchemy import orm
from trino.sqlalchemy import datatype

# The dialect takes the columns of any "t$partitions" for an index of t, which Iceberg's are not.
pytestmark = pytest.mark.filterwarnings("ignore:index key .* was not located")


def connect(server, path):
    return sa.create_engine(f"trino://ann@127.0.0.1:{server.port}/{path}", pool_pre_ping=True)


def run(engine, *statements):
    with engine.begin() as connection:
        for sql in statements:
            connection.exec_driver_sql(sql)


def in_new_schema(server, catalog):
    schema = f"s{uuid.uuid4().hex}"
    engine = connect(server, f"{catalog}/{schema}")
    run(engine, f"CREATE SCHEMA {schema}")
    return engine


@pytest.fixture(params=["memory", "lake"])
def engine(request, lake_server):
    return in_new_schema(lake_server, request.param)


@pytest.fixture
def lake(lake_server):
    return in_new_schema(lake_server, "lake")


def test_inspection(engine):
    run(engine, "CREATE TABLE t (id bigint NOT NULL, name varchar) COMMENT 'Ann''s'", "CREATE VIEW v AS SELECT id FROM t")
    inspector = sa.inspect(engine)
    assert inspector.default_schema_name in inspector.get_schema_names()
    assert (inspector.get_table_names(), inspector.get_view_names()) == (["t"], ["v"])
    assert inspector.has_table("t") and inspector.has_table("v") and not inspector.has_table("nope")
    assert [(column["name"], column["nullable"]) for column in inspector.get_columns("t")] == [("id", False), ("name", True)]
    assert inspector.get_table_comment("t") == {"text": "Ann's"}
    assert inspector.get_view_definition("v").split() == ["SELECT", "id", "FROM", "t"]
    assert inspector.get_indexes("v") == []
    with pytest.raises(sa.exc.NoSuchTableError):
        inspector.get_columns("nope")
    with engine.connect() as connection:
        assert engine.dialect.get_catalog_names(connection) == ["lake", "memory", "system", "tpch"]


@pytest.mark.filterwarnings("error")
def test_every_type_is_reflected(lake_server):
    types = {
        "boolean": "BOOLEAN", "tinyint": "SMALLINT", "smallint": "SMALLINT", "integer": "INTEGER", "bigint": "BIGINT", "real": "REAL", "double": "DOUBLE",
        "decimal(12,2)": "DECIMAL(12, 2)", "varchar": "VARCHAR", "varchar(5)": "VARCHAR(5)", "char(2)": "CHAR(2)", "varbinary": "VARBINARY", "json": "JSON",
        "date": "DATE", "time(6)": "TIME(6)", "timestamp": "TIMESTAMP(3)", "timestamp(9) with time zone": "TIMESTAMP(9) WITH TIME ZONE",
        "array(integer)": "ARRAY(INTEGER)", "map(varchar, array(double))": "MAP(VARCHAR, ARRAY(DOUBLE))",
    }  # fmt: skip
    engine = in_new_schema(lake_server, "memory")
    run(engine, f"""CREATE TABLE t ({", ".join(f"c{i} {type}" for i, type in enumerate(types))}, point row(x double, y decimal(3,1)))""")
    *columns, point = sa.Table("t", sa.MetaData(), autoload_with=engine).columns
    assert [column.type.compile(engine.dialect) for column in columns] == list(types.values())
    assert isinstance(point.type, datatype.ROW) and [name for name, _ in point.type.attr_types] == ["x", "y"]


def test_a_whole_schema_is_reflected_and_queried(lake_server):
    engine, tables = connect(lake_server, "tpch"), sa.MetaData(schema="tiny")
    tables.reflect(engine)
    assert len(tables.tables) == 8
    nation, region = tables.tables["tiny.nation"], tables.tables["tiny.region"]
    joined = nation.join(region, nation.c.regionkey == region.c.regionkey)
    query = sa.select(region.c.name, sa.func.count().label("N")).select_from(joined).where(nation.c.name.ilike("%a"), nation.c.nationkey.not_in([0, 1]))
    with engine.connect() as connection:
        assert connection.execute(query.group_by(region.c.name).order_by(region.c.name).offset(1).limit(2)).all() == [("AMERICA", 1), ("ASIA", 3)]


def test_objects(lake):
    class Base(orm.DeclarativeBase):
        pass

    class Item(Base):
        __tablename__ = "items"
        __mapper_args__ = {"primary_key": ["id"]}  # the dialect has no PRIMARY KEY
        id: orm.Mapped[int] = orm.mapped_column(sa.Integer)
        name: orm.Mapped[str | None] = orm.mapped_column(sa.String(20))
        price: orm.Mapped[Decimal] = orm.mapped_column(sa.Numeric(9, 2))

    Base.metadata.create_all(lake)
    with orm.Session(lake) as session:
        session.add_all(Item(id=n, name=f"item {n}", price=Decimal(n) / 4) for n in range(3))
        session.commit()
        session.get(Item, 1).name = None
        session.delete(session.get(Item, 2))
        session.commit()
        assert session.execute(sa.select(Item.id, Item.name, Item.price).order_by(Item.id)).all() == [(0, "item 0", 0), (1, None, Decimal("0.25"))]
        assert session.execute(sa.update(Item).values(price=Item.price + 1)).rowcount == 2
    Base.metadata.drop_all(lake)
    assert sa.inspect(lake).get_table_names() == []


@pytest.mark.parametrize("method", [None, "multi"])
def test_a_frame_goes_there_and_back(engine, method):
    frame = pd.DataFrame(
        {
            "id": [1, 2, 2**62],
            "x": [1.5, None, -1e300],
            "two words": ["it's ?", None, "né %s :a"],
            "yes": [True, False, True],
            "at": pd.to_datetime([datetime(2024, 2, 29, 1, 2, 3, 4000), None, datetime(1969, 12, 31)]),
            "zoned": pd.to_datetime([datetime(2024, 2, 29, 1, tzinfo=UTC)] * 3),
            "day": [date(2024, 2, 29), date(1, 1, 1), None],
            "clock": [time(1, 2, 3), None, time(23, 59)],
        }
    )
    for if_exists in ("fail", "replace", "append"):
        frame.to_sql("frame", engine, index=False, if_exists=if_exists, method=method, chunksize=2)
    with pytest.raises(ValueError, match="already exists"):
        frame.to_sql("frame", engine)
    back = pd.read_sql_query("SELECT * FROM frame ORDER BY id", engine)
    back["zoned"] = pd.to_datetime(back["zoned"], utc=True)
    pd.testing.assert_frame_equal(back, pd.concat([frame, frame]).sort_values("id", ignore_index=True), check_dtype=False)
    assert pd.read_sql_table("frame", engine).shape == (6, 8)


def test_a_large_frame(lake):
    frame = pd.DataFrame({"n": range(5000), "x": [n / 7 for n in range(5000)], "s": [f"row {n}" for n in range(5000)]})
    assert frame.to_sql("frame", lake, index=False, method="multi") == 5000
    chunks = list(pd.read_sql(sa.text("SELECT * FROM frame WHERE n >= :least ORDER BY n"), lake, params={"least": 0}, chunksize=2000))
    pd.testing.assert_frame_equal(pd.concat(chunks, ignore_index=True), frame)


def test_the_examples_of_the_manual(lake_server, capsys):
    for example in examples("python", page="clients.md"):
        exec(example.on(lake_server), {})
    assert "CANADA" in capsys.readouterr().out
    assert lake_server.run("SELECT count(*) FROM lake.default.customers").rows == [[1500]]
