"""Access rules: who may run what, and what filters, masks and views keep from whom."""

import json
import os
import re
import time
from pathlib import Path

import pytest
from conftest import SMALL_PARQUET, Server
from logins import HTTPS, JWT, Nodes, bearer, token
from test_queues import MANAGER, group

ROOT = Path(__file__).resolve().parents[2]
CONTROL = "access-control.name=file\nsecurity.config-file=etc/rules.json\n"
PROVIDER = "group-provider.name=file\nfile.group-file=etc/groups.txt\n"
EVERYTHING = ["SELECT", "GRANT_SELECT", "INSERT", "DELETE", "UPDATE", "OWNERSHIP"]
WRITES = ["SELECT", "INSERT", "DELETE", "UPDATE", "OWNERSHIP"]
STAFF = {"schema": "hr", "table": "staff|copy.*"}
LISTED = "region IN (SELECT region FROM regions WHERE reader = current_user)"
RULES = {
    "catalogs": [
        {"user": "admin", "allow": "owner"},
        {"user": "outsider", "allow": "none"},
        {"user": "reader", "catalog": "lake", "allow": "read-only"},
        {"catalog": "lake", "allow": True},
        {"user": "listed", "catalog": "tpch", "allow": "read-only"},
    ],
    "schemas": [{"user": "admin", "owner": True}, {"user": "filtered", "schema": "mine.*", "owner": True}],
    "tables": [
        {"user": "admin|reader", "privileges": EVERYTHING},
        {"user": "nobody", "privileges": []},
        {"catalog": "system", "user": "(?!nobody).*", "privileges": ["SELECT"]},
        {"user": "filtered", "privileges": EVERYTHING, "filter": "region = 'eu'"} | STAFF,
        {"user": "filtered", "schema": "mine", "privileges": EVERYTHING, "filter": "n > 1"},
        {"user": "listed", "privileges": WRITES, "filter": LISTED, "filter_environment": {"user": "admin"}} | STAFF,
        {"user": "listed", "table": "orders", "privileges": ["SELECT"], "filter": "orderkey IN (SELECT orderkey FROM lineitem WHERE orderkey % 7 <> 1)"},
        {"user": "listed", "catalog": "tpch", "privileges": ["SELECT"]},
        {"user": "unlisted", "privileges": ["SELECT"], "filter": LISTED} | STAFF,
        {
            "user": "masked",
            "privileges": WRITES,
            "columns": [
                {"name": "SSN", "mask": "'***' || substr(ssn, -2)"},
                {"name": "salary", "mask": "IF(id = (SELECT count(*) FROM regions) - 1, salary)", "mask_environment": {"user": "admin"}},
            ],
        }
        | STAFF,
        {"group": "interns", "privileges": ["SELECT"], "columns": [{"name": "salary", "allow": False}]} | STAFF,
        {"user": "editor", "privileges": WRITES, "columns": [{"name": "salary", "allow": False}]} | STAFF,
        {"user": "writer", "privileges": ["INSERT", "DELETE", "UPDATE"]} | STAFF,
        {"user": "plain", "privileges": ["SELECT"]} | STAFF,
        {"user": "broken", "table": "staff", "privileges": ["SELECT"], "filter": "salery > 0"},
        {"user": "broken", "table": "regions", "privileges": ["SELECT"], "filter": "EXISTS (SELECT 1 FROM regions)"},
        {"user": "broken", "table": "sites", "privileges": ["SELECT"], "columns": [{"name": "id", "mask": "'x'"}]},
        {"user": "viewer", "table": "narrowed", "privileges": ["SELECT"], "filter": "id = 1"},
        {"user": "viewer", "schema": "open", "privileges": ["SELECT"]},
        {"user": "(?!nobody).*", "table": r".*\$.*|sites", "schema": "hr", "privileges": ["SELECT"]},
        {"user": "(?!nobody).*", "schema": "open|mine2", "privileges": EVERYTHING},
    ],
    "procedures": [{"user": "(?!nobody).*", "catalog": "system", "privileges": ["EXECUTE"]}],
    "functions": [{"user": "admin", "privileges": ["EXECUTE", "OWNERSHIP"]}],
    "system_session_properties": [{"user": "nobody", "allow": False}, {"property": "query_priority", "allow": False}, {"allow": True}],
    "catalog_session_properties": [],
    "queries": [
        {"user": "banned", "allow": []},
        {"user": "admin", "allow": ["execute", "view", "kill"]},
        {"user": "auditor", "queryOwner": "plain", "allow": ["view"]},
        {"allow": ["execute"]},
    ],
    "impersonation": [
        {"original_user": "admin", "new_user": "reader", "allow": False},
        {"original_user": "admin", "new_user": ".*"},
        {"original_user": "team_(.*)", "new_user": "sandbox_$1"},
    ],
    "system_information": [{"user": "admin", "allow": ["read"]}],
    "locations": [
        {"user": "admin", "privileges": ["GRANT_READ", "WRITE"]},
        {"user": "plain", "prefix": "drop/", "privileges": ["READ", "WRITE"]},
        {"user": "viewer", "prefix": "drop", "privileges": ["READ"]},
    ],
}
SET_UP = """
    CREATE SCHEMA hr; CREATE SCHEMA open; CREATE SCHEMA mine; CREATE TABLE mine.t AS SELECT 1 n;
    CREATE TABLE hr.staff WITH (partitioning = ARRAY['region']) AS SELECT id, CAST(region AS varchar) region, CAST(ssn AS varchar) ssn, salary
        FROM (VALUES (1, 'eu', '111-11', 10), (2, 'eu', '222-22', 20), (3, 'us', 'hush-33', 7777)) t(id, region, ssn, salary);
    CREATE TABLE hr.regions AS SELECT * FROM (VALUES ('listed', 'eu'), ('viewer', 'eu')) t(reader, region);
    CREATE TABLE hr.sites AS SELECT 1 id;
    CREATE VIEW open.definer AS SELECT id, ssn, current_user who FROM hr.staff
        WHERE region IN (SELECT region FROM hr.regions WHERE reader = current_user);
    CREATE VIEW open.invoker SECURITY INVOKER AS SELECT id, ssn FROM hr.staff;
    CREATE VIEW open.narrowed AS SELECT id FROM hr.staff;
    CREATE VIEW open.lent_file AS SELECT n FROM 'small.parquet'"""


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / ".new").write_text(content if isinstance(content, str) else json.dumps(content))
        os.replace(folder / ".new", folder / name)
    return str(folder)


class Users:
    def __init__(self, server):
        self.server = server

    def headers(self, user, **more):
        given = {"User": user, "Catalog": "lake", "Schema": "hr", "Client-Capabilities": "PATH,SESSION_AUTHORIZATION", "Transaction-Id": "NONE"}
        return {f"X-Trino-{name.replace('_', '-')}": value for name, value in (given | more).items()}

    def run(self, user, sql, **more):
        return self.server.run(sql, self.headers(user, **more))

    def rows(self, user, sql, **more):
        return self.run(user, sql, **more).rows

    def column(self, user, sql, **more):
        return sorted(row[0] for row in self.rows(user, sql, **more))

    def error(self, user, sql, name="PERMISSION_DENIED", **more):
        error = self.run(user, sql, **more).error
        assert error and error["errorName"] == name, (sql, error)
        return error["message"]

    def copy(self, name):
        self.rows("admin", f"CREATE TABLE {name} AS SELECT * FROM staff")
        return name


@pytest.fixture(scope="module")
def users(tmp_path_factory):
    data, etc = tmp_path_factory.mktemp("data"), tmp_path_factory.mktemp("etc")
    (data / "drop").mkdir()
    for name in "small.parquet", "drop/in.parquet":
        (data / name).write_bytes(SMALL_PARQUET)
    files = {"rules.json": RULES, "groups.txt": "interns: ian , ida\r\n\r\nall:ian\n"}
    server = Server("--data", data, "--etc", write(etc, files | {"access-control.properties": CONTROL, "group-provider.properties": PROVIDER}))
    try:
        started = Users(server)
        for sql in SET_UP.split(";"):
            started.rows("admin", sql)
        yield started
    finally:
        server.stop()


# A statement of each kind that `nobody`, who may only run queries, is refused.
REFUSED = {
    "QUERY": "SELECT 1 FROM staff",
    "EXPLAIN": "EXPLAIN DELETE FROM staff",
    "SHOW_SCHEMAS": "SHOW SCHEMAS FROM memory",
    "SHOW_TABLES": "SHOW TABLES FROM memory.default",
    "SHOW_COLUMNS": "DESCRIBE staff",
    "DESCRIBE_QUERY": "DESCRIBE SELECT * FROM staff",
    "SHOW_FUNCTIONS": "SHOW FUNCTIONS FROM memory.default",
    "SHOW_STATS": "SHOW STATS FOR staff",
    "SHOW_CREATE_SCHEMA": "SHOW CREATE SCHEMA hr",
    "SHOW_CREATE_TABLE": "SHOW CREATE TABLE staff",
    "SHOW_CREATE_VIEW": "SHOW CREATE VIEW open.definer",
    "SHOW_CREATE_MATERIALIZED_VIEW": "SHOW CREATE MATERIALIZED VIEW m",
    "SHOW_GRANTS": "SHOW GRANTS ON staff",
    "SHOW_ROLES": "SHOW ROLES FROM memory",
    "SHOW_ROLE_GRANTS": "SHOW ROLE GRANTS FROM memory",
    "DESCRIBE_INPUT": "DESCRIBE INPUT p",
    "DESCRIBE_OUTPUT": "DESCRIBE OUTPUT p",
    "USE": "USE memory.default",
    "SET_SESSION": "SET SESSION spill_enabled = false",
    "RESET_SESSION": "RESET SESSION memory.anything",
    "SET_PATH": "SET PATH memory.default",
    "SET_ROLE": "SET ROLE ALL IN memory",
    "SET_AUTHORIZATION": "SET SESSION AUTHORIZATION admin",
    "EXECUTE": "EXECUTE p",
    "CREATE_SCHEMA": "CREATE SCHEMA s",
    "DROP_SCHEMA": "DROP SCHEMA hr CASCADE",
    "RENAME_SCHEMA": "ALTER SCHEMA hr RENAME TO s",
    "CREATE_TABLE": "CREATE TABLE t (n int)",
    "CREATE_TABLE_AS": "CREATE TABLE t AS SELECT 1 n",
    "CREATE_VIEW": "CREATE VIEW v AS SELECT 1 n",
    "DROP_TABLE": "DROP TABLE IF EXISTS staff",
    "DROP_VIEW": "DROP VIEW open.definer",
    "DROP_MATERIALIZED_VIEW": "DROP MATERIALIZED VIEW m",
    "RENAME_TABLE": "ALTER TABLE staff RENAME TO t",
    "RENAME_VIEW": "ALTER VIEW open.definer RENAME TO v",
    "RENAME_MATERIALIZED_VIEW": "ALTER MATERIALIZED VIEW m RENAME TO v",
    "COMMENT": "COMMENT ON COLUMN staff.ssn IS 'x'",
    "ADD_COLUMN": "ALTER TABLE staff ADD COLUMN x int",
    "DROP_COLUMN": "ALTER TABLE staff DROP COLUMN ssn",
    "RENAME_COLUMN": "ALTER TABLE staff RENAME COLUMN ssn TO x",
    "SET_COLUMN_TYPE": "ALTER TABLE staff ALTER COLUMN id SET DATA TYPE bigint",
    "INSERT": "INSERT INTO staff (id) VALUES 9",
    "COPY": "COPY (SELECT 1 n) TO 'out.csv'",
    "ANALYZE_TABLE": "ANALYZE staff",
    "CALL_PROCEDURE": "CALL system.runtime.kill_query('x')",
    "CREATE_CATALOG": "CREATE CATALOG c USING memory",
    "DROP_CATALOG": "DROP CATALOG lake",
    "CREATE_MATERIALIZED_VIEW": "CREATE MATERIALIZED VIEW m AS SELECT 1 n",
    "REFRESH_MATERIALIZED_VIEW": "REFRESH MATERIALIZED VIEW m",
    "SET_PROPERTIES": "ALTER TABLE staff SET PROPERTIES format_version = 2",
    "SET_OWNER": "ALTER TABLE staff SET AUTHORIZATION nobody",
    "TABLE_EXECUTE": "ALTER TABLE staff EXECUTE optimize",
    "DELETE": "DELETE FROM staff",
    "UPDATE": "UPDATE staff SET id = 0",
    "MERGE": "MERGE INTO staff USING (VALUES 1) s ON true WHEN MATCHED THEN DELETE",
    "TRUNCATE": "TRUNCATE TABLE staff",
    "GRANT": "GRANT SELECT ON staff TO nobody",
    "GRANT_ROLES": "GRANT r TO nobody",
    "CREATE_ROLE": "CREATE ROLE r",
    "DROP_ROLE": "DROP ROLE r",
}
# These need no more than the right to run queries.
HARMLESS = {
    "SHOW_CATALOGS": "SHOW CATALOGS",
    "SHOW_SESSION": "SHOW SESSION",
    "SET_TIME_ZONE": "SET TIME ZONE LOCAL",
    "RESET_AUTHORIZATION": "RESET SESSION AUTHORIZATION",
    "PREPARE": "PREPARE q FROM SELECT * FROM staff",
    "DEALLOCATE": "DEALLOCATE PREPARE p",
    "START_TRANSACTION": "START TRANSACTION",
    "COMMIT": "COMMIT",
    "ROLLBACK": "ROLLBACK",
}
PREPARED = {"Prepared-Statement": "p=SELECT+*+FROM+staff"}


def test_every_kind_of_statement_is_refused_to_the_unprivileged(users):
    kinds = re.findall(r"^ +\[AST_(\w+)\] =", (ROOT / "src/query/statement.c").read_text(), re.MULTILINE)
    assert sorted(kinds) == sorted(REFUSED | HARMLESS)
    for sql in REFUSED.values():
        assert "this kind" not in users.error("nobody", sql, **PREPARED)
    for sql in (REFUSED | HARMLESS).values():
        assert users.error("banned", sql, **PREPARED) == "Access Denied: Cannot execute query"
    for sql in HARMLESS.values():
        error = users.run("nobody", sql, **PREPARED).error
        assert not error or error["errorName"] == "NOT_IN_TRANSACTION"
    assert users.rows("admin", "SELECT count(*), count(salary) FROM staff") == [[3, 3]]


def test_passing_a_query_through_is_a_privilege(users, server):
    users.rows("admin", f"""CREATE CATALOG far USING remote WITH ("connection-url" = '{server.url}/tpch', "connection-user" = 'u')""")
    passed = "SELECT * FROM TABLE(far.system.query(query => 'SELECT count(*) n FROM tpch.tiny.region'))"
    assert users.rows("admin", passed) == [[5]]
    asked = len(server.get("/v1/query"))
    users.error("plain", passed)
    users.error("plain", f"EXPLAIN {passed}")
    users.error("plain", "DROP CATALOG far")
    assert len(server.get("/v1/query")) == asked
    users.rows("admin", "DROP CATALOG far")


def test_catalog_rules_bound_the_rules_within(users):
    assert users.column("reader", "SELECT id FROM staff") == [1, 2, 3]
    for kind in "INSERT", "DELETE", "UPDATE", "MERGE", "DROP_TABLE", "CREATE_VIEW", "TABLE_EXECUTE", "SHOW_CREATE_TABLE", "COPY":
        users.error("reader", REFUSED[kind])
    assert users.error("outsider", "SELECT * FROM sites") == "Access Denied: Cannot access catalog lake"
    assert users.error("outsider", "SELECT * FROM system.runtime.nodes") == "Access Denied: Cannot access catalog system"
    users.error("outsider", "SELECT * FROM information_schema.tables")
    users.error("filtered", "CREATE CATALOG c USING memory")
    assert users.column("admin", "CREATE CATALOG c USING memory") == users.column("admin", "DROP CATALOG c")


def test_a_table_is_checked_wherever_it_is_read(users):
    for sql in [
        "SELECT (SELECT max(reader) FROM regions)",
        "WITH unused AS (TABLE regions) SELECT 1",
        "SELECT * FROM regions FOR TIMESTAMP AS OF now()",
        'SELECT * FROM "regions$files"',
        "SELECT * FROM TABLE(exclude_columns(TABLE(regions), DESCRIPTOR(reader)))",
        "SHOW STATS FOR (TABLE regions)",
        "EXPLAIN (TYPE VALIDATE) TABLE regions",
        "EXPLAIN SHOW STATS FOR regions",
        "CREATE TABLE open.t (LIKE regions)",
        "CREATE TABLE open.t (LIKE staff INCLUDING PROPERTIES)",
        "CREATE TABLE open.t AS TABLE regions WITH NO DATA",
        "CREATE VIEW open.v AS TABLE regions",
        "COPY regions TO 'drop/out.csv'",
    ]:
        assert "regions" in users.error("plain", sql) or "staff" in sql
    # What is missing is refused alike.
    assert users.error("plain", "TABLE regionz") == "Access Denied: Cannot select from table lake.hr.regionz"


def test_listings_and_hints_leave_out_what_is_not_granted(users):
    assert users.rows("outsider", "SHOW CATALOGS") == []
    for sql in "SHOW CATALOGS", "SELECT * FROM system.jdbc.catalogs", "SELECT * FROM system.metadata.catalogs":
        assert users.column("ian", sql) == ["lake", "system"]
    for sql in "SHOW SCHEMAS", "SELECT schema_name FROM information_schema.schemata", "SELECT * FROM system.jdbc.schemas WHERE table_catalog <> 'system'":
        assert users.column("ian", sql) == ["hr", "information_schema", "open"]
    for sql in [
        "SHOW TABLES",
        "SELECT table_name FROM information_schema.tables WHERE table_schema = 'hr'",
        "SELECT table_name FROM system.jdbc.tables WHERE table_schem = 'hr'",
        "SELECT table_name FROM system.metadata.table_comments WHERE schema_name = 'hr'",
    ]:
        assert [name for name in users.column("ian", sql) if not name.startswith("copy")] == ["sites", "staff"]
    for sql in "DESCRIBE staff", *(f"SELECT column_name FROM {t}.columns WHERE table_name = 'staff'" for t in ("information_schema", "system.jdbc")):
        assert users.column("ian", sql) == ["id", "region", "ssn"]
        assert users.column("editor", sql) == ["id", "region", "salary", "ssn"]
    assert users.rows("nobody", "SELECT * FROM information_schema.views") == []
    assert "Did you mean 'region'" in users.error("ian", "SELECT regoin FROM staff", "COLUMN_NOT_FOUND")
    for sql in "SELECT salari FROM staff", "SELECT * EXCLUDE (salari) FROM staff":
        assert "salary" not in users.error("ian", sql, "COLUMN_NOT_FOUND")
    assert "Did you mean 'regions'" in users.error("admin", 'TABLE "region$"', "TABLE_NOT_FOUND")
    assert "regions" not in users.error("ian", 'TABLE "region$"', "TABLE_NOT_FOUND")


def test_a_denied_column_cannot_be_read_in_any_way(users):
    assert users.rows("ida", "SELECT * EXCLUDE (salary) FROM staff WHERE id = 1") == [[1, "eu", "111-11"]]
    assert users.rows("ida", "SELECT count(*) FROM staff") == [[3]]
    for sql in [
        "SELECT * FROM staff",
        "TABLE staff",
        "SELECT d FROM staff t(a, b, c, d)",
        "SELECT id FROM staff ORDER BY salary",
        "SELECT id FROM staff WHERE EXISTS (SELECT 1 WHERE salary > 5)",
        "SELECT id FROM staff JOIN (VALUES 10) v(salary) USING (salary)",
        "SELECT n FROM staff MATCH_RECOGNIZE (MEASURES count(*) AS n PATTERN (a) DEFINE a AS salary > 5)",
        "SELECT salary FROM staff MATCH_RECOGNIZE (ALL ROWS PER MATCH PATTERN (a) DEFINE a AS true)",
        "SELECT salary FROM staff FOR TIMESTAMP AS OF now()",
        "SHOW STATS FOR staff",
        "CREATE TABLE open.t (LIKE staff)",
    ]:
        assert users.error("ida", sql) == "Access Denied: Cannot select from columns [salary] in table or view lake.hr.staff"


@pytest.mark.parametrize("user", ["filtered", "masked", "ida"])
def test_hidden_tables_and_columns_of_a_restricted_table_are_refused(users, user):
    for suffix in "files", "partitions", "snapshots":
        assert "restricted table lake.hr.staff" in users.error(user, f'SELECT * FROM "staff${suffix}"')
        assert users.rows("plain", f'SELECT 1 FROM "staff${suffix}"')
    users.error(user, 'SHOW STATS FOR "staff$files"')
    users.error(user, 'SELECT "$path" FROM staff')


@pytest.mark.parametrize("user, source", [("filtered", "staff"), ("listed", "staff"), ("viewer", "open.definer")])
def test_nothing_tells_of_a_hidden_row(users, user, source):
    assert users.column(user, f"SELECT id FROM {source}") == [1, 2]
    assert users.rows(user, f"SELECT count(*), max(id) FROM {source}") == [[2, 2]]
    probe = "IF(ssn LIKE 'hush%', fail(ssn), id)"
    for settings in "", "disabled_optimizers=push_predicates", "join_reordering_strategy=NONE":
        for sql in [
            f"SELECT id FROM {source} WHERE {probe} > 0",
            f"SELECT id FROM {source} WHERE 1 / (id - 3) < 9 AND id > 0",
            f"SELECT id FROM {source} JOIN (VALUES 1, 2) v(n) ON n = {probe}",
            f"SELECT id FROM (VALUES 1) v(n) JOIN {source} ON n = {probe} UNION ALL SELECT 2",
            f"SELECT id FROM {source} WHERE {probe} IN (VALUES 1, 2)",
            f"SELECT n FROM (VALUES 1, 2) v(n) WHERE n = (SELECT max({probe}) FROM {source} WHERE id = n)",
            f"SELECT n FROM (VALUES 1, 2) v(n) LEFT JOIN {source} ON n = {probe}",
            f"WITH w AS (SELECT * FROM {source}) SELECT a.id FROM w a, (SELECT {probe} k FROM w) b WHERE a.id = k",
            f"SELECT id FROM {source} GROUP BY id, ssn HAVING {probe} > 0",
        ]:
            assert users.column(user, sql, **({"Session": settings} if settings else {})) == [1, 2], sql

    plan = users.rows(user, f"EXPLAIN SELECT id FROM {source} WHERE id > 0 AND lower(ssn) = 'x'")[0][0]
    assert re.search(r"fence.*lower.*TableScan.*id\S* > 0", plan, re.DOTALL) and plan.count("lower") == 1

    def estimates(bound):
        return re.findall(r"estimated rows: \d+", users.rows(user, f"EXPLAIN SELECT id FROM {source} WHERE id > {bound}")[0][0])

    assert estimates(2) == estimates(0) == estimates(3) != []
    for subject in source, f"(SELECT id FROM {source})":
        assert {cell for row in users.rows(user, f"SHOW STATS FOR {subject}") for cell in row[1:]} == {None}
    users.error(user, f"EXPLAIN ANALYZE SELECT id FROM {source}")
    last = users.run(user, f"SELECT id FROM {source}").pages[-1]
    info = users.server.request("GET", f"/v1/query/{last['id']}", headers=users.headers(user)).json
    assert (last["stats"]["processedRows"], last["stats"]["totalSplits"], info.get("outputStage")) == (0, 0, None)


def test_a_selective_join_is_not_moved_ahead_of_a_filter(users):
    join = "tpch.tiny.orders JOIN tpch.tiny.region ON regionkey = IF(orderkey = 1, fail('seen'), orderkey) AND name = 'ASIA'"
    assert users.rows("listed", f"SELECT orderkey FROM {join}") == [[2]]


def test_an_unrestricted_user_keeps_the_counts_and_estimates(users):
    assert users.run("plain", "SELECT id FROM staff").pages[-1]["stats"]["processedRows"] == 3
    assert users.rows("plain", "SHOW STATS FOR staff")[-1][4] == 3
    assert "rows: 3" in users.rows("plain", "EXPLAIN ANALYZE SELECT id FROM staff")[0][0]


def test_a_mask_stands_for_its_column_everywhere(users):
    assert users.rows("masked", "SELECT ssn, salary FROM staff ORDER BY id") == [["***11", 10], ["***22", None], ["***33", None]]
    assert users.rows("masked", "SELECT id FROM staff WHERE ssn = 'hush-33' OR salary > 10") == []
    assert users.rows("masked", "SELECT max(salary) FROM staff FOR TIMESTAMP AS OF now()") == [[10]]
    assert users.rows("masked", "SELECT id FROM staff JOIN (VALUES 7777) v(salary) USING (salary)") == []
    assert "***" in users.error("masked", "SELECT 1 FROM staff WHERE CAST(ssn AS integer) > 0", "INVALID_CAST_ARGUMENT")
    for subject in "staff", "(TABLE staff)":
        assert "7777" not in str(users.rows("masked", f"SHOW STATS FOR {subject}"))


def test_a_rule_that_cannot_be_applied_fails_the_query(users):
    assert "lake.hr.regions" in users.error("unlisted", "TABLE staff")
    message = users.error("broken", "TABLE staff", "INVALID_ROW_FILTER")
    assert "'salery' cannot be resolved" in message and "salary" not in message
    assert "recursive" in users.error("broken", "TABLE regions", "INVALID_ROW_FILTER")
    assert "must be of type integer" in users.error("broken", "TABLE sites", "INVALID_COLUMN_MASK")


def test_a_view_reads_with_its_owners_rights_or_its_readers(users):
    assert users.rows("viewer", "SELECT id, who FROM open.definer ORDER BY 1") == [[1, "viewer"], [2, "viewer"]]
    assert users.rows("viewer", "TABLE open.narrowed") == [[1]]
    assert "lake.hr.staff" in users.error("viewer", "TABLE open.invoker")
    assert users.column("masked", "SELECT ssn FROM open.invoker") == ["***11", "***22", "***33"]
    users.rows("plain", "CREATE VIEW open.unlent AS TABLE hr.staff")
    assert users.column("plain", "SELECT id FROM open.unlent") == [1, 2, 3]
    users.rows("admin", "COMMENT ON VIEW open.unlent IS 'keeps its owner'")
    assert "owner 'plain' may not let others" in users.error("viewer", "TABLE open.unlent")
    users.rows("filtered", "CREATE VIEW open.passed_on AS SELECT id FROM open.invoker")
    assert users.column("viewer", "TABLE open.passed_on") == [1, 2]


def test_writes_keep_to_filters_and_masks(users):
    table = users.copy("copy1")
    merge = f"MERGE INTO {table} USING (VALUES 3) s(n) ON id = n WHEN MATCHED THEN UPDATE SET ssn = 'x'"
    for user in "filtered", "listed":
        assert users.rows(user, f"INSERT INTO {table} (id, region) VALUES (4, 'eu')") == [[1]]
        for region in "'us'", "NULL":
            assert "row filter" in users.error(user, f"INSERT INTO {table} (id, region) VALUES (5, 'eu'), (6, {region})")
        assert users.rows(user, f"DELETE FROM {table} WHERE id > 2 AND 1 / (id - 3) > 0") == [[1]]
        for sql in f"UPDATE {table} SET id = 0", merge:
            users.error(user, sql, "NOT_SUPPORTED")
    for sql in f"INSERT INTO {table} (id) VALUES 5", f"DELETE FROM {table}", f"UPDATE {table} SET id = 0", merge:
        assert "column masks" in users.error("masked", sql, "NOT_SUPPORTED")
    users.rows("filtered", f"TRUNCATE TABLE {table}")
    assert users.rows("admin", f"SELECT id, ssn FROM {table}") == [[3, "hush-33"]]


def test_a_write_needs_select_only_for_the_columns_that_it_reads(users):
    table = users.copy("copy2")
    assert users.rows("editor", f"UPDATE {table} SET ssn = 'x' WHERE id = 3") == [[1]]
    assert users.rows("editor", f"MERGE INTO {table} t USING (VALUES 2) s(n) ON id = n WHEN MATCHED THEN UPDATE SET ssn = 'x'") == [[1]]
    assert users.rows("writer", f"UPDATE {table} SET region = 'x'") == [[3]]
    assert users.rows("writer", f"MERGE INTO {table} USING (VALUES 1) s ON false WHEN NOT MATCHED THEN INSERT (id) VALUES (4)") == [[1]]
    assert users.rows("admin", f"SELECT sum(salary), count_if(ssn = 'x') FROM {table}") == [[7807, 2]]
    for user, sql in [
        ("editor", f"UPDATE {table} SET id = salary"),
        ("editor", f"DELETE FROM {table} WHERE salary > 0"),
        ("editor", f"MERGE INTO {table} USING (VALUES 2) s(n) ON salary = n WHEN MATCHED THEN DELETE"),
        ("writer", f"DELETE FROM {table} WHERE id = 1"),
        ("writer", f"MERGE INTO {table} t USING {table} s ON true WHEN MATCHED THEN DELETE"),
    ]:
        assert "Cannot select" in users.error(user, sql)


def test_an_owner_cannot_slip_a_table_out_of_its_limits(users):
    table = users.copy("copy3")
    for user in "filtered", "masked", "editor":
        for change in "RENAME COLUMN salary TO pay", "RENAME TO open.t", "EXECUTE optimize", "DROP COLUMN region":
            users.error(user, f"ALTER TABLE {table} {change}")
    users.error("filtered", "ALTER SCHEMA mine RENAME TO mine2")
    users.rows("masked", f"ALTER TABLE {table} RENAME TO copy4")
    [[snapshot]] = users.rows("admin", 'SELECT snapshot_id FROM "copy4$snapshots"')
    for change in "salary TO pay", "id TO salary":
        users.rows("admin", f"ALTER TABLE copy4 RENAME COLUMN {change}")
    users.error("editor", f"SELECT id FROM copy4 FOR VERSION AS OF {snapshot}")


def test_files_and_locations_are_privileges(users):
    assert users.rows("plain", "COPY (SELECT 1 n) TO 'drop/out.csv'") == [[1]]
    assert users.rows("viewer", "SELECT count(*) FROM 'drop/*.parquet', read_csv('drop/out.csv')") == [[3]]
    users.error("viewer", "COPY (SELECT 1 n) TO 'drop/more.csv'")
    users.error("reader", "SELECT * FROM 'drop/in.parquet'")
    users.error("reader", "DESCRIBE 'drop/in.parquet'")
    for path in "small.parquet", "drop/../small.parquet", "dropped.csv", "dro*/in.parquet", "**/*.parquet", r"drop/\.\./small.parquet":
        for sql in f"SELECT * FROM '{path}'", f"SELECT * FROM read_parquet(ARRAY['drop/in.parquet', '{path}'])", f"COPY (SELECT 1) TO '{path}'":
            assert f"files at {path}" in users.error("plain", sql)
    for sql in "CREATE TABLE open.t (n int) WITH (location = '/x')", "CREATE TABLE open.t WITH (external_location = 'drop/..') AS SELECT 1 n":
        assert "Cannot read files at" in users.error("plain", sql)
    assert "Cannot read files at" in users.error("filtered", "CREATE SCHEMA mine3 WITH (location = 's3://b/')")
    assert users.column("viewer", "TABLE open.lent_file") == [1, 2, 3]
    users.rows("plain", "CREATE VIEW open.unlent_file AS SELECT n FROM 'drop/in.parquet'")
    users.error("filtered", "TABLE open.unlent_file")


def test_properties_and_impersonation_hold_for_headers_too(users):
    users.rows("plain", "SET SESSION spill_enabled = false")
    users.error("plain", "SET SESSION query_priority = 9")
    users.error("plain", "SELECT 1", Session="query_priority=9")
    for original, user, allowed in [
        ("admin", "plain", True),
        ("admin", "reader", False),
        ("plain", "admin", False),
        ("team_a", "sandbox_a", True),
        ("team_a", "sandbox_b", False),
        ("team_.*|admin", "admin", False),
    ]:
        for result in users.run(original, f"SET SESSION AUTHORIZATION '{user}'"), users.run(user, "SELECT 1", Original_User=original):
            assert (result.error or {}).get("message") == (None if allowed else f"Access Denied: User {original} cannot impersonate user {user}")
    assert users.rows("ian", "SELECT current_groups()") == [[["interns", "all"]]]
    assert users.rows("plain", "SELECT current_groups()") == [[[]]]


def test_queries_and_transactions_are_their_owners(users):
    server = users.server
    page = server.post("SELECT * FROM TABLE(sequence(1, 1000000000000))", users.headers("plain")).json
    path = f"/v1/query/{page['id']}"

    def status(user, method, target):
        return server.request(method, target, headers=users.headers(user)).status

    for user, sees in ("plain", True), ("admin", True), ("auditor", True), ("masked", False):
        assert status(user, "GET", path) == (200 if sees else 403)
        assert (page["id"] in server.request("GET", "/v1/query", headers=users.headers(user)).body.decode()) == sees
        assert (page["id"] in users.column(user, "SELECT query_id FROM system.runtime.queries")) == sees
    assert page["id"] in users.column("admin", "SELECT query_id FROM system.runtime.tasks")
    assert page["id"] not in users.column("masked", "SELECT query_id FROM system.runtime.tasks")
    assert (server.get("/v1/query"), server.request("GET", path).status) == ([], 403)
    for user in "auditor", "masked":
        assert status(user, "DELETE", path) == status(user, "PUT", path + "/killed") == 403
        users.error(user, f"CALL system.runtime.kill_query('{page['id']}')")
    assert status("admin", "PUT", path + "/killed") == 202
    for route in "/v1/status", "/v1/node", "/v1/node/failed", "/v1/cluster":
        assert (status("admin", "GET", route), status("plain", "GET", route)) == (200, 403)

    within = {"Transaction-Id": users.run("plain", "START TRANSACTION").headers["X-Trino-Started-Transaction-Id"]}
    for sql in "SELECT 1", "COMMIT":
        users.error("masked", sql, "UNKNOWN_TRANSACTION", **within)
    users.rows("masked", "ROLLBACK", **within)
    assert users.rows("masked", "TABLE system.runtime.transactions") == []
    assert users.column("plain", "TABLE system.runtime.transactions", **within) == list(within.values())
    users.rows("plain", "COMMIT", **within)


@pytest.mark.parametrize("may_impersonate", [False, True])
def test_who_has_logged_in_is_not_somebody_else(tmp_path, may_impersonate):
    """Without rules, and with the least that let ann be bob."""
    rules = {"impersonation": [{"original_user": "ann", "new_user": "bob"}]}
    files = {"access-control.properties": CONTROL, "rules.json": json.dumps(rules)} if may_impersonate else {}
    with Nodes(tmp_path) as nodes:
        server = nodes.start(HTTPS | JWT, files=files)
        users = Users(server)
        server.login = bearer(token({"sub": "bob"}))
        started = users.run("bob", "START TRANSACTION")
        path = f"/v1/query/{started.pages[0]['id']}"
        assert server.request("GET", path).status == 200

        server.login = bearer(token({"sub": "ann"}))
        for result in users.run("bob", "SELECT 1"), users.run("bob", "SELECT 1", Original_User="ann"), users.run("ann", "SET SESSION AUTHORIZATION bob"):
            assert (result.error or {}).get("errorName") == (None if may_impersonate else "PERMISSION_DENIED")
        users.error("cy", "SELECT 1", Original_User="cy")
        users.error("ann", "COMMIT", "UNKNOWN_TRANSACTION", Transaction_Id=started.headers["X-Trino-Started-Transaction-Id"])
        assert users.rows("ann", "SELECT 1 FROM system.runtime.queries WHERE query = 'START TRANSACTION'") == []
        assert started.pages[0]["id"] not in str(server.get("/v1/query"))
        for method, target in ("GET", path), ("DELETE", path), ("PUT", path + "/killed"):
            assert server.request(method, target).status == 403
            assert (server.request(method, target, None, {"X-Trino-User": "bob"}).status != 403) == may_impersonate
        assert server.request("GET", "/v1/node").status == (403 if may_impersonate else 200)


def test_rules_and_groups_are_read_again_and_a_broken_file_opens_nothing(start_server, tmp_path):
    files = {
        "access-control.properties": CONTROL + "security.refresh-period=1ms\nsecurity.json-pointer=/a~1b/0",
        "group-provider.properties": PROVIDER + "file.refresh-period=1ms",
        "rules.json": {"a/b": [{"catalogs": [{"group": "out", "allow": "none"}, {"allow": "all"}]}]},
        "groups.txt": "out:ann",
        "resource-groups.properties": MANAGER,
        "groups.json": {"rootGroups": [group("a"), group("b")], "selectors": [{"userGroup": "o.t", "group": "a"}, {"group": "b"}]},
    }
    server = start_server("--etc", write(tmp_path, files))
    users = Users(server)

    def allowed(changes):
        write(tmp_path, changes)
        time.sleep(0.002)
        return [user for user in ("ann", "bob") if not users.run(user, "TABLE tpch.tiny.region").error]

    assert allowed({}) == ["bob"]
    assert users.rows("bob", "SELECT DISTINCT resource_group_id FROM system.runtime.queries") == [[["b"]]]
    assert [query["resourceGroupId"] for query in server.request("GET", "/v1/query", headers=users.headers("ann")).json] == [["a"]]
    for name, text in ("rules.json", "{"), ("rules.json", {}), ("rules.json", {"a/b": [{"catalog": []}]}), ("groups.txt", ""), ("groups.txt", "out"):
        assert allowed({name: text}) == ["bob"]
        assert f"{name}: its last good contents stay in force" in server.process.stderr.readline()
    assert allowed({"groups.txt": "out:bob"}) == ["ann"]
    assert allowed({"rules.json": {"a/b": [{}]}}) == ["ann", "bob"]


@pytest.mark.parametrize(
    "name, refused",
    [("allow-all", []), ("default", ["SET SESSION AUTHORIZATION bob"]), ("read-only", ["SET SESSION AUTHORIZATION bob", "DROP TABLE IF EXISTS t"])],
)
def test_controls_without_a_file(command, tmp_path, name, refused):
    options = ["--etc", write(tmp_path, {"access-control.properties": f"access-control.name={name}"}), "--catalog", "memory", "--schema", "default"]
    for sql in "TABLE tpch.tiny.region", "SET SESSION AUTHORIZATION bob", "DROP TABLE IF EXISTS t":
        done = command.run(*options, sql)
        assert ("Access Denied" in done.stderr, done.returncode) == (sql in refused, sql in refused)


def test_a_catalog_can_be_read_only(command, tmp_path):
    files = {"catalog/h.properties": "connector.name=hive\nhive.metastore.uri=thrift://127.0.0.1:1\nhive.security=read-only"}
    assert "Cannot drop table h.s.t" in command.error("--etc", write(tmp_path, files), "CREATE TABLE memory.default.t (n int); DROP TABLE h.s.t")


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("rules.json", [], "the top level must be an object"),
        ("rules.json", {"table": []}, "table is not a known key"),
        ("rules.json", {"principals": []}, "principals is not supported"),
        ("rules.json", {"catalogs": [{"role": "admin", "allow": "all"}]}, "catalogs rule 1: role is not supported"),
        ("rules.json", {"catalogs": [{"allow": "some"}]}, "must be one of none, read-only"),
        ("rules.json", {"tables": [{"user": "(", "privileges": []}]}, "tables rule 1: user:"),
        ("rules.json", {"tables": [{"privileges": ["SELCT"]}]}, "must be one of SELECT"),
        ("rules.json", {"tables": [{"privileges": [], "filter": "a = 1) OR (true"}]}, "filter: line 1:6"),
        ("rules.json", {"tables": [{"privileges": [], "columns": [{"name": "a", "maks": "0"}]}]}, "column 1: maks is not a known key"),
        ("rules.json", {"tables": [{"privileges": [], "columns": [{"name": "a"}, {"name": "A"}]}]}, "a is named twice"),
        ("rules.json", {"queries": [{"queryOwner": "a", "allow": ["execute"]}]}, "cannot go with 'execute'"),
        ("rules.json", {"impersonation": [{"original_user": "a", "new_user": "$1"}]}, "has no group $1"),
        ("rules.json", {"locations": [{"prefix": "a/*", "privileges": ["READ"]}]}, "is no pattern"),
        ("access-control.properties", "access-control.name=file\nsecurity.config-file=http://127.0.0.1:1/r", "must be the path of a file"),
        ("access-control.properties", CONTROL + "security.refresh=1s", "security.refresh is a security setting"),
        ("group-provider.properties", "group-provider.name=ldap", "must be file"),
        ("catalog/h.properties", "connector.name=hive\nhive.security=sql-standard", "cannot honour 'sql-standard'"),
        ("catalog/i.properties", "connector.name=iceberg\niceberg.security=FILE", "cannot honour 'FILE'"),
    ],
)
def test_what_cannot_be_honoured_stops_start_up(command, tmp_path, name, content, message):
    files = {"access-control.properties": CONTROL, "rules.json": {}, name: content}
    assert message in command.error("--etc", write(tmp_path, files), "SELECT 1")
