"""The hive and iceberg connectors on a real metastore, with Spark on the other side.

The metastore listens on every address, so the first test runs the others in a network that has only loopback.
"""

import os
import random
import re
import resource
import signal
import socket
import struct
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))

from installed_clients import CLIENTS, needs
from minio_process import BINARY, Minio
from stretto_process import Nodes
from superset_api import Superset
from test_dbt import Runs
from trino_wire import Session

TOOLS = Path(__file__).resolve().parents[2] / "tools"
SERVICES = BINARY.parent
FOLDER = os.environ.get("ISOLATED_METASTORE")  # its state
URI = "thrift://127.0.0.1:9083"
pytestmark = [pytest.mark.services, pytest.mark.skipif(not BINARY.exists(), reason="needs tools/reference-lake install")]
isolated = pytest.mark.skipif(not FOLDER, reason="test_in_a_network_of_its_own runs it")


@pytest.mark.skipif(bool(FOLDER), reason="this is that network")
def test_in_a_network_of_its_own(tmp_path):
    inside = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, "-m", "pytest", "-q", __file__]
    subprocess.run(inside, env=os.environ | {"ISOLATED_METASTORE": str(tmp_path)}, check=True)


def is_listening():
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", 9083)) == 0


def services_python(*arguments):
    settings = {"JAVA_HOME": str(SERVICES.parent / "lib/jvm"), "SPARK_LOCAL_IP": "127.0.0.1", "AWS_EC2_METADATA_DISABLED": "true"}
    environment = os.environ | settings | {"PATH": f"{SERVICES}:{os.environ['PATH']}"}
    return subprocess.check_output([SERVICES / "python", *arguments], env=environment, cwd=FOLDER, text=True).splitlines()


def spark(*statements):
    return services_python(Path(__file__).with_name("hive_spark_tables.py"), f"{FOLDER}/warehouse", *statements)


@pytest.fixture(scope="module")
def metastore():
    if is_listening():
        yield
        return
    process = subprocess.Popen([TOOLS / "reference-lake", "metastore", FOLDER])
    try:
        while not is_listening():
            assert process.poll() is None
            time.sleep(0.5)
        spark()
        yield
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def etc(metastore, tmp_path_factory):
    folder = tmp_path_factory.mktemp("etc")
    (folder / "catalog").mkdir()
    common = f"hive.metastore.uri={URI}\nhive.metastore-timeout=2m\nstretto.allowed-locations={FOLDER}\n"
    (folder / "catalog/hive.properties").write_text(f"connector.name=hive\n{common}")
    (folder / "catalog/ice.properties").write_text(f"connector.name=iceberg\n{common}")
    (folder / "catalog/unlocked.properties").write_text(f"connector.name=iceberg\niceberg.hive-catalog.locking-enabled=false\n{common}")
    return str(folder)


class Schema:
    """A new one, which is the session's."""

    def __init__(self, command, etc, bucket=None):
        self.name = f"s{uuid.uuid4().hex[:12]}"
        self.folder = Path(FOLDER, "warehouse", f"{self.name}.db")
        self.command, self.options = command, ["--etc", etc, "--catalog", "hive", "--schema", self.name]
        self.run(f"CREATE SCHEMA {self.name}" + (f" WITH (location = 's3a://{bucket}/{self.name}')" if bucket else ""))

    def run(self, *statements):
        done = self.command.run(*self.options, ";".join(statements))
        assert done.returncode == 0, done.stderr

    def rows(self, query):
        return self.command.rows(*self.options, query)

    def error(self, statement):
        return self.command.error(*self.options, statement)

    def start(self, statement):
        return self.command.start(*self.options, statement)

    def run_for(self, seconds, statement):
        """Whether it succeeded before it was killed."""
        with self.start(statement) as process:
            with suppress(subprocess.TimeoutExpired):
                process.wait(seconds)
            process.kill()
            assert process.wait() in (0, -signal.SIGKILL), process.stderr.read()
            return process.returncode == 0

    def age_records(self, seconds):
        for path in self.folder.glob("*/_stretto_writes/*"):
            os.utime(path, (time.time() - seconds,) * 2)

    def files(self):
        return {path for path in self.folder.rglob("*") if path.is_file()}


@pytest.fixture
def schema(command, etc):
    return Schema(command, etc)


@pytest.fixture(scope="module")
def minio():
    with closing(Minio()) as server:
        server.request("PUT", "lake")
        yield server


@pytest.fixture
def s3_schema(command, metastore, minio, tmp_path):
    keys = f"hive.s3.endpoint={minio.url}\nhive.s3.aws-access-key=stretto\nhive.s3.aws-secret-key={minio.secret}\nhive.s3.region=us-east-1"
    (tmp_path / "catalog").mkdir()
    (tmp_path / "catalog/hive.properties").write_text(f"connector.name=hive\nhive.metastore.uri={URI}\nhive.metastore-timeout=2m\n{keys}")
    return Schema(command, str(tmp_path), "lake")


@isolated
@pytest.mark.parametrize("table", ["test", "flat", "in_orc", "in_text"])
def test_reads_what_spark_wrote(schema, table):
    assert schema.rows(f"SELECT count(*) FROM hive.sxy.{table} WHERE salary > 400") == [[59]]
    query = f"SELECT name, CAST(bonus AS varchar), tags[2], point.x, point.y, day, team FROM sxy.{table} WHERE id BETWEEN 3 AND 5 ORDER BY id"
    assert schema.rows(query) == [
        ["n3", "0.75", 4, 3, "why", "2024-01-02", "a/b"],
        ["n4", "1.00", 5, 4, "why", "2024-01-01", "Plain"],
        ["n5", "1.25", 6, 5, "why", "2024-01-02", None],
    ]
    assert schema.rows(f"SELECT count(*) FROM sxy.{table} a JOIN sxy.{table} b ON a.id + 1 = b.id WHERE a.team = 'Plain' AND b.team IS NULL") == [[33]]
    assert 90 <= schema.rows(f"SHOW STATS FOR sxy.{table}")[-1][4] <= 110


@isolated
def test_refuses_what_it_would_misread(schema):
    schema.run(f"CREATE TABLE ice.{schema.name}.t AS SELECT 1 x")
    assert "transactional" in schema.error("SELECT * FROM sxy.acid")
    assert "SequenceFile" in schema.error("SELECT * FROM sxy.in_csv")
    assert "dialect" in schema.error("SELECT * FROM sxy.spark_view")
    assert "Iceberg table" in schema.error("SELECT * FROM t")
    assert "Not an Iceberg table" in schema.error("SELECT * FROM ice.sxy.test")
    assert "Bucketed" in schema.error("INSERT INTO sxy.bucketed VALUES 1")
    assert "Only Parquet" in schema.error("INSERT INTO sxy.in_orc SELECT * FROM sxy.in_orc")
    assert "Only Spark" in schema.error("ALTER TABLE sxy.flat RENAME TO sxy.moved")
    assert "cannot keep" in schema.error("CREATE TABLE u WITH (partitioned_by = ARRAY['k']) AS SELECT 1 x, 'a' || chr(0) k")
    assert "cast it to timestamp(3)" in schema.error("CREATE TABLE u (t timestamp(6))")
    assert "Access Denied" in schema.error("CREATE TABLE u (t varchar) WITH (external_location = '/elsewhere')")
    assert "'..'" in schema.error(f"CREATE TABLE u (t varchar) WITH (external_location = '{FOLDER}/missing/../../elsewhere')")
    assert "'..'" in schema.error(f"CREATE SCHEMA u WITH (location = '{FOLDER}/missing/../../elsewhere')")
    (schema.folder / "delta/_delta_log").mkdir(parents=True)
    schema.run(f"CREATE TABLE delta (x bigint) WITH (external_location = '{schema.folder}/delta')")
    assert "Delta Lake" in schema.error("SELECT * FROM delta")
    assert schema.rows("SELECT count(*) FROM information_schema.columns WHERE table_schema = 'sxy' AND table_name LIKE 'in_t%'") == [[8]]


@isolated
def test_a_pruned_partition_is_not_even_listed(schema):
    schema.run("CREATE TABLE t WITH (partitioned_by = ARRAY['k']) AS SELECT custkey, custkey % 120 k FROM tpch.tiny.customer")
    assert schema.rows("SELECT count(*), count(DISTINCT k) FROM t") == [[1500, 120]]
    (folder,) = schema.folder.glob("t-*/k=7")
    folder.rename(folder.with_name("gone"))
    assert schema.rows("SELECT count(*) FROM t WHERE k % 2 = 0") == [[750]]
    assert "Partition location does not exist" in schema.error("SELECT count(*) FROM t")


@isolated
def test_partitions_are_listed_as_a_table(schema):
    schema.run("CREATE TABLE t (x integer, day date, team varchar) WITH (partitioned_by = ARRAY['day', 'team'])", "CREATE TABLE plain (x integer)", "CREATE VIEW v AS TABLE t")
    assert schema.rows('TABLE "t$partitions"') == []
    schema.run("INSERT INTO t VALUES (1, DATE '2024-02-29', 'a/b'), (2, DATE '2024-02-29', 'a/b'), (3, DATE '2024-03-01', NULL)")
    assert schema.rows('SELECT * FROM "t$partitions" ORDER BY day DESC') == [["2024-03-01", None], ["2024-02-29", "a/b"]]
    assert schema.rows('SELECT x FROM t WHERE day = (SELECT max(day) FROM "t$partitions")') == [[3]]
    assert [row[2] for row in schema.rows("DESCRIBE t")] == ["", "partition key", "partition key"]
    marked = f"SELECT column_name FROM information_schema.columns WHERE table_schema = '{schema.name}' AND extra_info = 'partition key'"
    assert schema.rows(marked) == [["day"], ["team"]]
    for name in ("plain", "v", "nope"):
        assert schema.error(f'TABLE "{name}$partitions"').startswith("TABLE_NOT_FOUND")
    for statement in ("INSERT INTO {} VALUES (NULL, 'a')", "DROP TABLE {}", "ALTER TABLE {} RENAME TO u", "COMMENT ON TABLE {} IS 'a'"):
        assert "is read-only" in schema.error(statement.format('"t$partitions"'))


@isolated
@needs(CLIENTS)
def test_superset_finds_the_latest_partition(schema, etc, start_server, tmp_path):
    schema.run("CREATE TABLE t WITH (partitioned_by = ARRAY['day']) AS SELECT * FROM (VALUES (1, '2024-02-29'), (2, '2024-03-01')) t (x, day)")
    with closing(Superset(tmp_path)) as superset:
        database = superset.add_database(f"trino://ann@127.0.0.1:{start_server('--etc', etc).port}/hive")
        preview = superset.get(f"database/{database}/table_metadata/", schema=schema.name, name="t")["selectStar"]
        for sql in (preview, f"SELECT * FROM t WHERE day = '{{{{ trino.latest_partition('{schema.name}.t') }}}}'"):
            result = superset.sql_lab(database, sql, schema=schema.name)
            assert result.get("data") == [{"x": 2, "day": "2024-03-01"}], result


@isolated
class TestDbtOnIceberg(Runs):
    @pytest.fixture
    def target(self, etc, start_server):
        return start_server("--etc", etc).url, "ice"


@isolated
def test_a_failed_write_leaves_nothing(schema):
    schema.run("CREATE TABLE t WITH (partitioned_by = ARRAY['k']) AS SELECT 1 x, 'a' k")
    files = schema.files()
    failing = "SELECT CAST(10 / (60000 - orderkey) AS integer) x, CAST(linestatus AS varchar(1)) k FROM tpch.tiny.lineitem"
    assert "Division by zero" in schema.error(f"INSERT INTO t {failing}")
    assert "Division by zero" in schema.error(f"CREATE TABLE u AS {failing}")

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    large = "INSERT INTO t SELECT CAST(partkey AS integer), IF(orderkey = 1, 'a', 'b') FROM tpch.tiny.lineitem"
    assert "too large" in schema.command.error(*schema.options, large, preexec_fn=fill_disk, restore_signals=False)
    assert (schema.files(), schema.rows("SHOW TABLES")) == (files, [["t"]])


@isolated
def test_drop_deletes_only_what_the_table_owns(schema):
    (schema.folder / "mine").mkdir()
    (schema.folder / "mine/rows.txt").write_text("h|h\n1|one\n")
    properties = f"external_location = '{schema.folder}/mine', format = 'TEXTFILE', textfile_field_separator = '|', skip_header_line_count = 1"
    schema.run(f"CREATE TABLE e (a integer, b varchar) WITH ({properties})", "CREATE TABLE t AS SELECT 0 a", "CREATE TABLE t_new AS SELECT a FROM e")
    schema.run("ALTER TABLE t RENAME TO t_old", "ALTER TABLE t_new RENAME TO t", "DROP TABLE t_old", "COMMENT ON TABLE t IS 'kept'")
    assert schema.rows("SELECT * FROM t") == [[1]]
    assert "COMMENT 'kept'" in schema.rows("SHOW CREATE TABLE t")[0][0]
    assert "non-empty" in schema.error(f"DROP SCHEMA {schema.name}")
    schema.run("DROP TABLE t", "DROP TABLE e", f"DROP SCHEMA {schema.name}")
    assert schema.files() == {schema.folder / "mine/rows.txt"}


@isolated
def test_drop_deletes_nothing_outside_the_allowed_locations(schema, s3_schema):
    schema.run("CREATE TABLE t AS SELECT 1 x")
    with open(Path(s3_schema.options[1], "catalog/hive.properties"), "a") as settings:
        settings.write("\nstretto.allowed-locations=s3://lake")
    assert "Access Denied" in s3_schema.error(f"DROP TABLE {schema.name}.t")
    assert schema.rows("SELECT * FROM t") == [[1]]


@isolated
def test_views(schema):
    schema.run("CREATE VIEW v AS SELECT 1 x")
    schema.run("CREATE OR REPLACE VIEW v AS SELECT CAST(ROW(id, name) AS row(\"a b\" integer, c varchar)) r, ROW(1, now()) n FROM sxy.test")
    assert schema.rows('SELECT max(r."a b") FROM v') == [[99]]
    assert schema.rows(f"SELECT table_name FROM information_schema.views WHERE table_schema = '{schema.name}'") == [["v"]]
    schema.run("ALTER VIEW v RENAME TO w", "DROP VIEW w")
    assert schema.rows("SHOW TABLES") == []


@isolated
def test_a_table_has_one_name_for_access_rules_to_match(schema):
    schema.run("CREATE TABLE t AS SELECT 1 x")
    for name in '"t "', f'" {schema.name}".t', f'"@hive#{schema.name}".t':
        assert "does not exist" in schema.error(f"SELECT x FROM {name}")


@isolated
def test_workers_write_what_spark_reads(schema, etc, command, monkeypatch):
    monkeypatch.setenv("STRETTO", command.binary)
    name, orders = f"{schema.name}.t", "SELECT orderkey, ARRAY[comment] c, orderstatus FROM tpch.tiny.orders"
    with closing(Nodes(["--etc", etc], workers=2, worker_options=["--etc", etc])) as nodes:
        session = Session(nodes.url)
        for statement, count in [
            (f"CREATE TABLE hive.{name} WITH (partitioned_by = ARRAY['orderstatus']) AS {orders} WHERE orderstatus <> 'P'", 14637),
            (f"INSERT INTO hive.{name} {orders}", 15000),
            (f"SELECT count(c[1]) FROM hive.{name}", 29637),
            ("SELECT count(*) FROM hive.sxy.in_text WHERE salary > 400", 59),
            (f"CREATE TABLE ice.{name}2 AS SELECT * FROM hive.sxy.test", 100),
            (f"SELECT count(name) FROM ice.{name}2", 100),
        ]:
            answer = session.run(statement)
            assert answer.get("rows") == [[count]], answer
    schema.run("CREATE TABLE kinds AS SELECT TIMESTAMP '2024-02-29 01:02:03.004' t, 1.5 d, CAST('a' AS char(2)) c, MAP(ARRAY[1], ARRAY[true]) m")
    assert spark(f"SELECT orderstatus, count(c[0]) FROM {name} GROUP BY 1 ORDER BY 1", f"SELECT string(d), c, m, year(t) FROM {schema.name}.kinds") == [
        "[('F', 14608), ('O', 14666), ('P', 363)]",
        "[('1.5', 'a ', {1: True}, 2024)]",
    ]


@isolated
@pytest.mark.parametrize("catalog", ["hive", "ice", "unlocked"])
def test_writers_at_once_all_land(schema, catalog):
    table = f"{catalog}.{schema.name}.t"
    schema.run(f"CREATE TABLE {table} (x integer, k integer) WITH ({'partitioned_by' if catalog == 'hive' else 'partitioning'} = ARRAY['k'])")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda x: schema.run(f"INSERT INTO {table} VALUES ({x}, {x // 8})"), range(16)))
    assert schema.rows(f"SELECT x FROM {table} ORDER BY x") == [[x] for x in range(16)]


@isolated
def test_iceberg_tables_change(schema):
    table = f"ice.{schema.name}.t"
    schema.run(f"CREATE TABLE {table}0 AS SELECT 'gone' s, nationkey, name FROM tpch.tiny.nation", f"ALTER TABLE {table}0 RENAME TO {table}")
    schema.run(f"ALTER TABLE {table} DROP COLUMN s", f"DELETE FROM {table} WHERE nationkey > 1")
    assert schema.rows(f"SELECT * FROM {table} ORDER BY 1") == [[0, "ALGERIA"], [1, "ARGENTINA"]]
    schema.run(f"DROP TABLE {table}")
    assert (schema.files(), schema.rows("SHOW TABLES")) == (set(), [])


def batch(number):
    return f"SELECT {number} batch, nationkey, nationkey % 5 + {number % 4} k FROM tpch.tiny.nation"


def timed(action, *arguments):
    began = time.monotonic()
    action(*arguments)
    return time.monotonic() - began


@isolated
@pytest.mark.parametrize("place", ["schema", "s3_schema"])
def test_eight_writers_that_are_killed_at_random_show_all_their_rows_or_none(request, place):
    schema, chance = request.getfixturevalue(place), random.Random(1)
    schema.run(f"CREATE TABLE t WITH (partitioned_by = ARRAY['k']) AS {batch(0)}")

    def look():
        counts = dict(schema.rows("SELECT batch, count(*) FROM t GROUP BY 1"))
        assert set(counts.values()) == {25}
        return set(counts)

    with ThreadPoolExecutor(8) as pool:
        usual = sorted(pool.map(lambda n: timed(schema.run, f"INSERT INTO t {batch(n)}"), range(1, 25)))[12]
        writes = {n: pool.submit(schema.run_for, chance.uniform(0, 1.5 * usual), f"INSERT INTO t {batch(n)}") for n in range(25, 325)}
        seen = set(range(25))
        while not all(write.done() for write in writes.values()):
            due = seen | {n for n, write in writes.items() if write.done() and write.result()}
            assert due <= (seen := look())
    seen = look()
    assert {n for n, write in writes.items() if write.result()} <= seen
    print(f"{sum(not write.result() for write in writes.values())} were killed, and {len(seen)} have landed")
    if place == "schema":
        schema.age_records(7200)
        schema.run(f"INSERT INTO t {batch(-4)}")
        assert look() == seen | {-4}
        rows = {path.removeprefix("file:") for [path] in schema.rows('SELECT DISTINCT "$path" FROM t')}
        assert {str(path) for path in schema.files() if path.parent.name != "_stretto_writes"} == rows
        assert len([*schema.folder.glob("*/_stretto_writes/*.begun")]) == 1


@isolated
def test_what_a_killed_writer_left_in_s3_is_hidden_and_then_removed(s3_schema, minio):
    def keys(ending):
        return re.findall(f"<Key>([^<]*){ending}</Key>", minio.request("GET", f"lake?prefix={s3_schema.name}").decode())

    s3_schema.run("CREATE TABLE t (x bigint, k bigint) WITH (partitioned_by = ARRAY['k'])", "INSERT INTO t VALUES (0, 0)")
    with s3_schema.start("INSERT INTO t SELECT custkey, custkey FROM tpch.tiny.customer") as writer:
        while len(keys(".parquet")) < 3:
            assert writer.poll() is None
        writer.kill()
    assert s3_schema.rows("SELECT x FROM t") == [[0]]
    (dead,) = set(keys(".begun")) - set(keys(".ended"))
    minio.request("PUT", f"lake/{dead}.ended", "--data", "as another writer would after ten minutes")
    s3_schema.run("INSERT INTO t VALUES (1, 1)")
    assert (s3_schema.rows("SELECT x FROM t ORDER BY 1"), len(keys(".parquet")), dead in keys(".begun")) == ([[0], [1]], 2, False)


@isolated
def test_a_table_whose_creator_is_killed_is_whole_or_missing(schema):
    def create(name):
        return f"CREATE TABLE {name} WITH (partitioned_by = ARRAY['k']) AS {batch(0)}"

    chance, usual = random.Random(1), min(timed(schema.run, create(name)) for name in "ab")
    done = {f"t{n}" for n in range(40) if schema.run_for(chance.uniform(0, 1.5 * usual), create(f"t{n}"))}
    names = {name for [name] in schema.rows("SHOW TABLES LIKE 't%'")}
    assert done <= names
    assert [schema.rows(f"SELECT count(*) FROM {name}") for name in names] == [[[25]]] * len(names)
    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(lambda _: schema.command.run(*schema.options, create("same")), range(8)))
    assert sorted(outcome.stderr.split(":")[0] for outcome in outcomes if outcome.returncode) == ["TABLE_ALREADY_EXISTS"] * 7
    assert (schema.rows("SELECT count(*) FROM same"), len([*schema.folder.glob("same*")])) == ([[25]], 1)


@isolated
def test_a_writer_that_was_taken_for_dead_cannot_commit(schema):
    schema.run("CREATE TABLE t (x bigint, k bigint) WITH (partitioned_by = ARRAY['k'])")
    with schema.start("INSERT INTO t SELECT custkey, custkey % 200 FROM tpch.tiny.customer") as stalled:
        try:
            while not [*schema.folder.glob("*/_stretto_writes/*.begun")]:
                assert stalled.poll() is None
            stalled.send_signal(signal.SIGSTOP)
            schema.age_records(900)
            schema.run("INSERT INTO t VALUES (0, -1)")
        finally:
            stalled.send_signal(signal.SIGCONT)
        assert stalled.wait() == 1
    assert schema.rows("SELECT x FROM t") == [[0]]
    assert len([path for path in schema.files() if path.parent.name != "_stretto_writes"]) == 1


def rewrite_table(schema, table, strings):
    """Replaces strings in the metastore's object, as no statement of Spark's may."""

    def string(text):
        return struct.pack(">i", len(text)) + text.encode()

    def call(method, more=b""):
        with socket.create_connection(("127.0.0.1", 9083)) as connection:
            names = b"\x0b\0\1" + string(schema.name) + b"\x0b\0\2" + string(table)
            connection.sendall(b"\x80\1\0\1" + string(method) + bytes(4) + names + more + b"\0")
            connection.shutdown(socket.SHUT_WR)
            return connection.makefile("rb").read()[12 + len(method) :]

    stored = call("get_table")[3:-1]
    for old, new in strings.items():
        assert string(old) in stored
        stored = stored.replace(string(old), string(new))
    assert call("alter_table", b"\x0c\0\3" + stored) == b"\0"


@isolated
@pytest.mark.parametrize(
    "strings, kind",
    [
        ({"comment": "spark.sql.sources.provider", "value": "DELTA"}, "Delta Lake"),
        ({"comment": "table_type", "value": "delta"}, "Delta Lake"),
        ({"comment": "storage_handler", "value": "io.delta.hive.DeltaStorageHandler"}, "Delta Lake"),
        ({"comment": "spark.sql.sources.provider", "value": "hudi"}, "Hudi"),
        ({"org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat": "org.apache.hudi.hadoop.HoodieParquetInputFormat"}, "Hudi"),
    ],
)
def test_the_metastore_gives_away_a_table_with_a_log(schema, strings, kind):
    schema.run("CREATE TABLE t COMMENT 'value' AS SELECT 1 x")
    rewrite_table(schema, "t", strings)
    for statement in "SELECT * FROM t", "INSERT INTO t VALUES 2", "DROP TABLE t":
        assert f"is a {kind} table" in schema.error(statement)


@isolated
def test_an_unfinished_table_is_dropped_after_a_day(schema):
    for name, key, age in ("old", "stretto.unfinished-since", 90000), ("young", "stretto.unfinished-since", 80000), ("mine", "comment", 90000):
        schema.run(f"CREATE TABLE stretto_unfinished_{name} COMMENT '{int(time.time()) - age}' AS SELECT 1 x")
        rewrite_table(schema, f"stretto_unfinished_{name}", {"comment": key})
    schema.run(f"CREATE TABLE t WITH (partitioned_by = ARRAY['k']) AS {batch(0)}")
    assert schema.rows("SHOW TABLES") == [["stretto_unfinished_mine"], ["stretto_unfinished_young"], ["t"]]
    assert not [*schema.folder.glob("*_old-*")]


@isolated
def test_rows_go_into_an_external_folder_when_that_is_allowed(schema, etc, tmp_path):
    create = f"CREATE TABLE t WITH (partitioned_by = ARRAY['k'], external_location = '{schema.folder}/mine') AS {batch(0)}"
    assert "non-managed-table-writes-enabled" in schema.error(create)
    (tmp_path / "catalog").mkdir()
    (tmp_path / "catalog/hive.properties").write_text(Path(etc, "catalog/hive.properties").read_text() + "hive.non-managed-table-writes-enabled=true")
    schema.options[1] = str(tmp_path)
    schema.run(create, f"INSERT INTO t {batch(1)}")
    assert schema.rows("SELECT count(*), count(DISTINCT k) FROM t") == [[50, 6]]


@isolated
def test_tables_in_s3(s3_schema, minio):
    schema, failing = s3_schema, "SELECT 10 / (60000 - orderkey) x FROM tpch.tiny.lineitem"
    schema.run("CREATE TABLE t (x bigint)", f"CREATE TABLE p WITH (partitioned_by = ARRAY['k']) AS {batch(0)}")
    assert schema.rows("SELECT count(*) FROM t") == [[0]]
    schema.run("INSERT INTO t SELECT orderkey FROM tpch.tiny.lineitem")
    keys = minio.request("GET", f"lake?prefix={schema.name}").count(b".parquet</Key>")
    assert "Division by zero" in schema.error(f"INSERT INTO t {failing}")
    assert "Division by zero" in schema.error(f"CREATE TABLE u AS {failing}")
    assert minio.request("GET", f"lake?prefix={schema.name}").count(b".parquet</Key>") == keys
    assert schema.rows(f"SELECT count(*), max(x), bool_and(\"$path\" LIKE 's3a://lake/{schema.name}/t-%') FROM t") == [[60175, 60000, True]]
    assert schema.rows("SELECT count(*) FROM p WHERE k = 1") == [[5]]


@isolated
def test_the_bucket_can_be_part_of_the_host(s3_schema, minio, tmp_path):
    """libcurl takes every name below localhost for loopback, and MinIO's domain is s3.localhost."""
    settings = tmp_path / "catalog/hive.properties"
    by_path = settings.read_text()
    by_host = by_path.replace(minio.url, f"http://s3.localhost:{minio.port}") + "\nhive.s3.path-style-access=false"
    settings.write_text(by_host)
    s3_schema.run("CREATE TABLE t (x integer, k varchar) WITH (partitioned_by = ARRAY['k'])", "INSERT INTO t VALUES (1, 'a b+/é')")
    for text in by_host, by_path:
        settings.write_text(text)
        assert s3_schema.rows("SELECT * FROM t") == [[1, "a b+/é"]]
    settings.write_text(by_host.replace(f":{minio.port}", ":1") + "\nhive.s3.max-error-retries=0")
    assert "GET http://lake.s3.localhost:1/ failed" in s3_schema.error("SELECT * FROM t")
