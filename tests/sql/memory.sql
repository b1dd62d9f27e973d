-- Schemas.
DROP SCHEMA IF EXISTS memory.memory_cases CASCADE;
CREATE SCHEMA memory.memory_cases;
CREATE SCHEMA memory.memory_cases;
USE memory.memory_cases;
CREATE TABLE memory.memory_cases_missing.t (a integer);

-- Every layout comes back, at its extremes and as null.
CREATE TABLE kinds (id integer, b boolean, t tinyint, l bigint, r real, d double, small decimal(9,2), wide decimal(38,4),
    v varchar, c char(4), bytes varbinary, day date, moment timestamp(9));
SELECT count(*), max(v) FROM kinds;
INSERT INTO kinds VALUES
    (1, true, TINYINT '-128', -9223372036854775808, REAL '1.5', -0e0, -9999999.99, 9999999999999999999999999999999999.9999,
     '', 'a', X'00ff', DATE '1969-12-31', TIMESTAMP '2024-02-29 01:02:03.123456789'),
    (2, false, TINYINT '127', 9223372036854775807, REAL 'NaN', 0.1e0, 0.01, -0.0001,
     'longer than twelve bytes: né', 'abcd', X'', DATE '9999-12-31', TIMESTAMP '0001-01-01 00:00:00');
CREATE TABLE doubles AS SELECT * FROM (VALUES 0.1e0, -0e0, 1e0 / 3, infinity(), nan(), NULL) AS t(d);
INSERT INTO kinds (id) VALUES 3;
SELECT * FROM kinds ORDER BY id;
SELECT id FROM kinds WHERE v IS NULL OR wide < 0 ORDER BY id;
-- NaN lies in no range of values.
SELECT d FROM doubles WHERE d <> 0.1e0 ORDER BY d;
SELECT count(*) FROM doubles WHERE NOT (d <= infinity());

-- A copy has the same rows, and ranges skip none that match.
CREATE TABLE lines AS SELECT * FROM tpch.tiny.lineitem;
SELECT count(*) FROM (SELECT * FROM lines EXCEPT SELECT * FROM tpch.tiny.lineitem);
SELECT * FROM lines WHERE orderkey = 40000 ORDER BY linenumber;
SELECT shipmode, count(*), min(comment) FROM lines WHERE shipmode >= 'SHIP' AND discount = 0.1e0 GROUP BY 1 ORDER BY 1;
CREATE TABLE lines AS SELECT 1 AS a;
CREATE TABLE IF NOT EXISTS lines AS SELECT 1 AS a;

-- An insert reads the table as it was.
INSERT INTO lines SELECT * FROM lines;
SELECT count(*), count(DISTINCT orderkey) FROM lines;

-- A write that fails leaves nothing.
INSERT INTO doubles SELECT 1 / (orderkey - 3) FROM tpch.tiny.orders WHERE orderkey < 9;
SELECT count(*) FROM doubles;
SHOW TABLES;

-- A name is free again after DROP.
DROP TABLE lines;
SELECT * FROM lines;
DROP TABLE lines;
CREATE TABLE lines AS SELECT name FROM tpch.tiny.region WITH NO DATA;
SELECT * FROM lines;
DROP SCHEMA memory.memory_cases;
DROP SCHEMA memory.memory_cases CASCADE;
