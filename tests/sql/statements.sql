-- Listings.
SHOW SCHEMAS FROM tpch LIKE '%i%';
SHOW TABLES;
SHOW TABLES IN sf3 LIKE 'part_%';
SHOW TABLES FROM system.runtime LIKE 'nodes';
SHOW TABLES FROM information_schema LIKE '%mns';
SHOW COLUMNS FROM nation LIKE '%key';
DESCRIBE system.runtime.nodes;
DESCRIBE information_schema.columns;
SHOW CREATE TABLE region;
SHOW TABLES LIKE 'a' ESCAPE '';
SHOW TABLES FROM tpch.nowhere;
SHOW TABLES FROM nowhere.tiny;
SHOW TABLES FROM a.b.c;
SHOW SCHEMAS FROM nowhere;
DESCRIBE nowhere;
DESCRIBE nowhere.t;
DESCRIBE nowhere.s.t;
SELECT * FROM system.metadata.catalogs WHERE catalog_name IN ('tpch', 'system', 'memory');

-- Filters on names prune the listing, and lose no row.
SELECT * FROM information_schema.tables WHERE table_schema = 'tiny' AND table_name > 'p';
SELECT table_name, column_name, comment FROM information_schema.columns WHERE table_schema = 'tiny' AND table_name IN ('region', 'nation');
SELECT count(*) FROM information_schema.columns WHERE table_schema = 'tiny' AND (table_name = 'region' OR column_name = 'orderkey');
SELECT count(*) FROM information_schema.columns WHERE table_schema = 'tiny' AND table_name NOT LIKE 'p%' AND table_name <> 'orders';
SELECT count(*) FROM information_schema.tables WHERE table_catalog = 'other';
SELECT * FROM information_schema.views;

-- EXPLAIN.
EXPLAIN (TYPE VALIDATE) SELECT * FROM nation;
EXPLAIN (TYPE VALIDATE) SELECT nothing FROM nation;
-- shape
EXPLAIN ANALYZE SELECT count(*) FROM nation;
EXPLAIN ANALYZE SELECT 1 / (nationkey - 3) FROM nation;
EXPLAIN ANALYZE USE tpch.tiny;

-- Session properties.
SET SESSION query_max_run_time = '1' || '0m';
SET SESSION join_reordering_strategy = 'none';
SET SESSION enable_dynamic_filtering = false;
SELECT count(*) FROM nation JOIN region USING (regionkey);
RESET SESSION join_reordering_strategy;
RESET SESSION enable_dynamic_filtering;
SET SESSION spill_enabled = 'x';
SET SESSION spill_enabled = NULL;
SET SESSION query_max_memory = 'x';
SET SESSION query_max_run_time = '-1s';
SET SESSION query_max_run_time = 10;
SET SESSION nope = 1;
SET SESSION tpch.nope = 1;
SET SESSION nope.nope = 1;
RESET SESSION nope;

-- What cannot be changed.
CREATE SCHEMA tpch.x;
CREATE SCHEMA nowhere.x;
CREATE SCHEMA memory.information_schema;
CREATE TABLE t (a integer);
CREATE TABLE nowhere.s.t (a integer);
INSERT INTO nation SELECT * FROM nation;
INSERT INTO nowhere.s.t VALUES 1;
DROP TABLE nation;
DROP TABLE nowhere.s.t;
DROP TABLE IF EXISTS nowhere.s.t;
DROP TABLE memory.information_schema.tables;
DROP SCHEMA tiny;
DROP SCHEMA nowhere.s;
DROP SCHEMA IF EXISTS nowhere.s;
USE nowhere;
USE nowhere.tiny;

-- Names that need quotes.
DROP SCHEMA IF EXISTS memory."it's ""odd""" CASCADE;
CREATE SCHEMA memory."It's ""Odd""" WITH (x = 1);
CREATE SCHEMA memory."It's ""Odd""";
CREATE TABLE memory."it's ""odd"""."select" ("1st" integer COMMENT 'it''s first', "a b" date, "from" boolean) COMMENT 'a ''table''';
SHOW TABLES FROM memory."it's ""odd""" LIKE 's%';
SHOW CREATE TABLE memory."it's ""odd"""."select";
DESCRIBE memory."it's ""odd"""."select";
DROP SCHEMA memory."it's ""odd""";
DROP SCHEMA memory."it's ""odd""" CASCADE;

-- Assignment may narrow a type, but never cuts text.
DROP SCHEMA IF EXISTS memory.assignments CASCADE;
CREATE SCHEMA memory.assignments;
USE memory.assignments;
CREATE TABLE t (i smallint, v varchar(3), c char(2), d decimal(4, 1), day date) WITH (x = 1);
CREATE TABLE t (i smallint, v varchar(3), c char(2), d decimal(4, 1), day date);
INSERT INTO t VALUES (1, 'née', 'é', 1.25, TIMESTAMP '2020-01-01 10:00:00'), (2.5, 'a     ', 'bc  ', 2e0, NULL);
INSERT INTO t (d, i) SELECT regionkey, regionkey FROM tpch.tiny.region WHERE regionkey > 2;
INSERT INTO t (v, c) SELECT CAST(NULL AS varchar), NULL;
INSERT INTO t (v) VALUES 'four';
INSERT INTO t (c) VALUES 'abc';
INSERT INTO t (v) SELECT name FROM tpch.tiny.nation;
INSERT INTO t (i, v) SELECT 5, name FROM (VALUES (1, 'ok'), (2, 'too long')) AS u(k, name) WHERE k = 1;
INSERT INTO t (i) VALUES 40000;
INSERT INTO t (i) VALUES true;
INSERT INTO t (v) VALUES 1;
INSERT INTO t (i) VALUES (1, 2);
INSERT INTO t (i, I) VALUES (1, 2);
INSERT INTO t (nope) VALUES 1;
SELECT * FROM t;
CREATE TABLE twice AS SELECT name AS "A", name AS b FROM tpch.tiny.region WHERE regionkey = 0;
INSERT INTO twice SELECT a, a FROM twice;
SELECT * FROM twice;
CREATE TABLE IF NOT EXISTS twice AS SELECT 1 AS x;
CREATE TABLE hollow (x, y) AS SELECT 1 / 0, 'a' WITH NO DATA;
SELECT * FROM hollow;
CREATE TABLE broken AS SELECT 1 AS a, 2 AS "A";
CREATE TABLE broken (a unknown);
CREATE TABLE broken (a varchar(1, 2));
SHOW TABLES;
USE tpch.tiny;
DROP SCHEMA memory.assignments CASCADE;
