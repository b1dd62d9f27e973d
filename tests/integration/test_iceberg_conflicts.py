"""A statement whose rivals commit after it has read the table, and before it writes its first file."""

import pytest
from stand_in import StandIn

CREATE = "CREATE TABLE t WITH (partitioning = ARRAY['p'], format_version = {}) AS SELECT * FROM (VALUES (1, 1), (2, 1), (3, 2)) v(k, p)"
UPSERT = "MERGE INTO t USING (VALUES ({}, {})) s(k, p) ON s.k = t.k WHEN NOT MATCHED THEN INSERT VALUES (s.k, s.p)"
NINE = UPSERT.format(9, 1)
OPTIMIZE = "ALTER TABLE t EXECUTE optimize"
EXPIRE = "ALTER TABLE t EXECUTE expire_snapshots(retention_threshold => '0s')"


@pytest.mark.parametrize(
    "version, statement, rivals, lands, keys",
    [
        (2, NINE, [NINE], False, [1, 2, 3, 9]),
        (1, NINE, [NINE], False, [1, 2, 3, 9]),
        (2, NINE, [NINE, OPTIMIZE], False, [1, 2, 3, 9]),
        (2, NINE, [NINE, OPTIMIZE, EXPIRE], False, [1, 2, 3, 9]),
        (2, NINE, ["ALTER TABLE t SET PROPERTIES partitioning = ARRAY['k']", NINE], False, [1, 2, 3, 9]),
        (2, NINE, ["CREATE OR REPLACE TABLE t AS SELECT 9 k, 1 p"], False, [9]),
        (2, NINE, [UPSERT.format(8, 2), "INSERT INTO t VALUES (7, 1)"], True, [1, 2, 3, 7, 8, 9]),
        (2, NINE, ["INSERT INTO t VALUES (7, 1)", OPTIMIZE], True, [1, 2, 3, 7, 9]),
        (2, "DELETE FROM t WHERE k = 1", ["DELETE FROM t WHERE k = 2"], False, [1, 3]),
        (2, "DELETE FROM t WHERE k = 1", ["INSERT INTO t VALUES (7, 1)", OPTIMIZE], False, [1, 2, 3, 7]),
        (2, "DELETE FROM t WHERE k = 1", ["DELETE FROM t WHERE k = 3", EXPIRE], True, [2]),
    ],
)
def test_rivals(command, version, statement, rivals, lands, keys):
    s3 = StandIn()

    def run(*statements):
        return command.rows("--data", "s3://b/d", "; ".join(statements), env=s3.environment)

    def interfere(_):
        run(*rivals)

    try:
        run(CREATE.format(version))
        left = s3.fail(lambda request: request.method == "PUT", interfere)
        done = command.run("--data", "s3://b/d", statement, env=s3.environment)
        assert not left and (done.returncode == 0 if lands else done.stderr.startswith("TRANSACTION_CONFLICT")), done.stderr
        assert run("SELECT k FROM t ORDER BY 1") == [[key] for key in keys]
    finally:
        s3.close()
