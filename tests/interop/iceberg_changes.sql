CREATE TABLE n WITH (partitioning = ARRAY['regionkey']) AS SELECT * FROM tpch.tiny.nation;
DELETE FROM n WHERE regionkey = 0;
DELETE FROM n WHERE nationkey IN (SELECT regionkey * 2 FROM tpch.tiny.region);
UPDATE n SET regionkey = regionkey + 1, name = (SELECT max(r.name) FROM tpch.tiny.region r) WHERE nationkey % 2 = 1;
MERGE INTO n USING (VALUES (1, 'a'), (3, 'b'), (10, 'c'), (99, 'd'), (98, NULL)) s(k, v) ON k = nationkey
WHEN MATCHED AND v = 'a' THEN DELETE WHEN MATCHED AND k < 5 THEN UPDATE SET name = v, regionkey = NULL
WHEN NOT MATCHED AND v IS NOT NULL THEN INSERT (nationkey, name) VALUES (k, v);
MERGE INTO n USING (VALUES 3, 3) s(k) ON k = nationkey WHEN MATCHED THEN DELETE;
UPDATE n SET nope = 1;
UPDATE n SET nationkey = 'a';
UPDATE n SET nationkey = 1 / (nationkey - 3);
DELETE FROM n WHERE nationkey;
DELETE FROM n WHERE false;
SELECT * FROM n;
ALTER TABLE n DROP COLUMN regionkey;
ALTER TABLE n SET PROPERTIES partitioning = ARRAY['truncate(name, 1)'];
INSERT INTO n VALUES (50, 'éa', 1, NULL), (51, '', 2, 'x');
DELETE FROM n WHERE nationkey IN (11, 51);
SELECT * FROM n WHERE name < 'B' OR name > 'z';
CREATE TABLE typed WITH (partitioning = ARRAY['b', 'd', 'day(tz)', 'ts', 'bucket(u, 4)', 't', 'f']) AS
SELECT k, k % 2 = 0 b, CAST(k - 2.5 AS decimal(20, 3)) d, TIMESTAMP '1969-12-31 23:00:00.123456 +01:00' + k * INTERVAL '1' HOUR tz,
TIMESTAMP '2020-01-01 01:02:03.456000' + k * INTERVAL '1' DAY ts, to_utf8(CAST(k AS varchar)) bin, TIME '01:02:03.456000' t, CAST(k / 4e0 AS real) f,
UUID 'f79c3e09-677c-4bbd-a479-3f349cb785e7' u, ARRAY[k, NULL] a, MAP(ARRAY['k'], ARRAY[ARRAY[k]]) m, CAST(ROW(k, 'x') AS ROW(x int, y varchar)) r,
if(k = 2, nan(), k) v FROM (VALUES 1, 2, 3, 4, NULL) t(k);
UPDATE typed SET a = a || 7 WHERE k = 3;
SELECT k FROM typed WHERE tz >= TIMESTAMP '1970-01-01 00:00:00 UTC' AND d < 1 AND v <> 3;
ALTER TABLE typed ADD COLUMN r.z bigint;
ALTER TABLE typed DROP COLUMN r.x;
ALTER TABLE typed RENAME COLUMN k TO key;
ALTER TABLE typed ALTER COLUMN key SET DATA TYPE bigint;
ALTER TABLE typed ADD COLUMN k date COMMENT 'new';
SELECT * FROM typed;
DESCRIBE typed;
CREATE TABLE strict (a int NOT NULL, b varchar) WITH (format_version = 1, partitioning = ARRAY['b']);
INSERT INTO strict VALUES (1, 'a'), (2, 'a'), (3, 'b');
INSERT INTO strict VALUES (NULL, 'a');
DELETE FROM strict WHERE b = 'b';
DELETE FROM strict WHERE a = 1;
SELECT partition, record_count, data FROM "strict$partitions";
CREATE TABLE old WITH (format_version = 1, partitioning = ARRAY['a']) AS SELECT 1 a, 2 b;
ALTER TABLE old SET PROPERTIES partitioning = ARRAY['b'];
INSERT INTO old VALUES (3, 4);
ALTER TABLE strict SET PROPERTIES format_version = 2;
UPDATE strict SET a = 5 WHERE a = 1;
CREATE TABLE replaced WITH (partitioning = ARRAY['a']) AS SELECT 1 a, 2 b;
CREATE OR REPLACE TABLE replaced AS SELECT 'x' a, a b FROM replaced;
CREATE TABLE big AS SELECT orderkey, custkey, comment FROM tpch.tiny.orders;
MERGE INTO big b USING (SELECT orderkey + 3 k, max(linenumber) n FROM tpch.tiny.lineitem GROUP BY 1) ON k = orderkey
WHEN MATCHED AND n > 4 THEN DELETE WHEN MATCHED THEN UPDATE SET custkey = b.custkey + n WHEN NOT MATCHED THEN INSERT VALUES (k, n, 'new');
DELETE FROM big WHERE orderkey > 2000;
SELECT count(*), sum(custkey) FROM big;
