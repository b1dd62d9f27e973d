"""How the threads and nodes of one write share its files."""

import pytest
from conftest import ENVIRONMENT
from stand_in import StandIn
from cluster_nodes import cluster  # noqa: F401

ROWS = "SELECT orderkey, linenumber, comment, {} AS k FROM tpch.tiny.lineitem"
DIGEST = "SELECT count(*), checksum((orderkey, linenumber, comment, CAST(k AS bigint))) FROM {}"
FILES = 'SELECT count(DISTINCT k), count(DISTINCT "$path") FROM {}'


@pytest.mark.parametrize(
    "key, count, share",
    [("orderkey % 3", 3, "0B"), ("orderkey % 3", 3, "200kB"), ("if(orderkey % 2 = 0, 0, orderkey % 140)", 71, "40kB")],
    ids=["in memory", "short row groups", "spilled and split"],
)
def test_a_partition_has_one_file(command, tmp_path, key, count, share):
    query = ROWS.format(key)
    statements = f"CREATE TABLE t WITH (partitioning = ARRAY['k']) AS {query}", FILES.format("t"), DIGEST.format("t"), DIGEST.format(f"({query})")
    files, written, expected = command.rows("--data", tmp_path, "--threads", "4", "--session", f"spill_threshold={share}", "; ".join(statements))
    assert (files, written) == ([count, count], expected)


@pytest.mark.parametrize("target", ["'t' WITH (partition_by = 'k'", "'t/' WITH (target_file_bytes = 50000"])
def test_every_csv_file_has_one_header(command, tmp_path, target):
    query = ROWS.format("orderkey % 2")
    written, expected = command.rows(
        "--threads", "4", f"COPY ({query}) TO {target}, format = 'csv', compression = 'gzip'); " + "; ".join(DIGEST.format(source) for source in ("'t'", f"({query})")), cwd=tmp_path
    )
    assert written == expected


def test_sorted_rows_keep_their_order_in_each_partition(command, tmp_path):
    query = "SELECT orderkey, comment, if(orderkey < 30000, orderkey % 40, orderkey % 2) AS k FROM tpch.tiny.orders ORDER BY 1"
    command.output("--threads", "4", "--session", "spill_threshold=100kB", f"COPY ({query}) TO 't' WITH (partition_by = 'k', format = 'csv')", cwd=tmp_path)
    files = [[int(line.split(",")[0]) for line in path.read_text().splitlines()[1:]] for path in tmp_path.glob("t/*/*.csv")]
    assert sum(map(len, files)) == 15000 and len(files) == 40
    assert all(keys == sorted(keys) for keys in files)


def test_workers_write_the_deletes(cluster, tmp_path):  # noqa: F811
    coordinator, _ = cluster.with_workers(2, "--data", tmp_path)

    def run(sql):
        result = coordinator.run(sql.replace("@", "lake.default."))
        assert not result.error, result.error
        return result.rows

    # The join spreads the rows of each file over both workers.
    merge = "MERGE INTO @t USING tpch.tiny.orders o ON o.orderkey = t.orderkey WHEN MATCHED AND {} THEN DELETE"
    run("CREATE TABLE @t WITH (partitioning = ARRAY['k']) AS SELECT orderkey, orderkey % 2 k FROM tpch.tiny.orders")
    assert run(merge.format("k = 0")) == [[7500]]
    assert run('SELECT DISTINCT content FROM @"t$files"') == [[0]]
    run(merge.format("t.orderkey > 100"))
    run("UPDATE @t SET orderkey = -orderkey WHERE orderkey < 10")
    assert run("SELECT sum(orderkey) FROM @t") == run("SELECT sum(if(orderkey < 10, -orderkey, orderkey)) FROM tpch.tiny.orders WHERE orderkey % 2 = 1 AND orderkey <= 100")
    run(merge.format("true"))
    assert run('SELECT content, sum(record_count) FROM @"t$files" GROUP BY 1') == [[0, 4]]


def test_workers_copy_to_a_folder_in_an_object_store(cluster, monkeypatch):  # noqa: F811
    s3 = StandIn()
    try:
        monkeypatch.setattr("cluster_nodes.ENVIRONMENT", ENVIRONMENT | s3.environment)
        coordinator, _ = cluster.with_workers(2, "--data", "s3://b/d")
        copy = "COPY (SELECT DISTINCT orderkey, {} k FROM tpch.tiny.orders) TO 't' WITH (partition_by = 'k', overwrite = true)"
        assert coordinator.run(copy.format("orderkey % 2")).rows == [[15000]]
        before = set(s3.objects)
        assert len(before) == 4
        assert coordinator.run(copy.format("1 / (orderkey - 60000)")).error["errorName"] == "DIVISION_BY_ZERO"
        assert coordinator.run("SELECT count(DISTINCT orderkey), count(*) FROM 't'").rows == [[15000, 15000]]
        assert set(s3.objects) == before
    finally:
        s3.close()
