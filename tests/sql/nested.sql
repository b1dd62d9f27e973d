-- Nested values as keys of groups, joins, sorts and set operations, on columns.
SELECT ARRAY[regionkey % 2, NULL], count(*) FROM nation GROUP BY 1;
SELECT m, count(*) FROM (SELECT IF(nationkey % 2 = 0, MAP(ARRAY[1, 2], ARRAY['a', 'b']), MAP(ARRAY[2, 1], ARRAY['b', 'a'])) m FROM nation) GROUP BY m;
SELECT count(DISTINCT ARRAY[x]), count(DISTINCT ROW(x, 1)) FROM (VALUES 0e0, -0e0, nan(), nan(), NULL, 1) t (x);
SELECT count(DISTINCT ARRAY[x]) FROM (VALUES TIMESTAMP '2020-01-01 01:00 +01:00', TIMESTAMP '2020-01-01 00:00 UTC') t (x);
WITH t (x) AS (VALUES ARRAY[1e0], ARRAY[nan()], ARRAY[NULL], ARRAY[0e0], ARRAY[-0e0], ARRAY[], NULL) SELECT (SELECT count(*) FROM t a JOIN t b ON a.x = b.x), (SELECT count(*) FROM t a JOIN t b ON a.x IS NOT DISTINCT FROM b.x), (SELECT count(*) FROM t a JOIN t b USING (x));
SELECT count(*) FROM (SELECT ROW(orderstatus, ARRAY[custkey]) r FROM orders) a JOIN (SELECT ROW('F', ARRAY[custkey]) r FROM customer) b ON a.r = b.r;
SELECT x FROM (VALUES ARRAY['a', 'b'], ARRAY['a'], ARRAY['a' || chr(0)], ARRAY['', 'z'], ARRAY[], NULL, ARRAY['ab']) t (x) ORDER BY x DESC;
SELECT r FROM (SELECT ROW(regionkey - 2, ARRAY[-nationkey * 1.5e0], name) r FROM nation) ORDER BY r LIMIT 7;
SELECT ARRAY[regionkey] FROM nation EXCEPT SELECT ARRAY[regionkey] FROM region WHERE regionkey > 1;
-- Equality is unknown only where a null leaves it open.
SELECT a = b, a <> b, a IS DISTINCT FROM b FROM (VALUES (ARRAY[1, NULL], ARRAY[1, NULL]), (ARRAY[1, NULL], ARRAY[2, NULL]), (ARRAY[1], ARRAY[1, NULL]), (ARRAY[1], ARRAY[1]), (NULL, ARRAY[1])) t (a, b);
SELECT a = b FROM (VALUES (MAP(ARRAY[1, 2], ARRAY[3, NULL]), MAP(ARRAY[2, 1], ARRAY[NULL, 3])), (MAP(ARRAY[1, 2], ARRAY[3, NULL]), MAP(ARRAY[2, 1], ARRAY[NULL, 4])), (MAP(ARRAY[1], ARRAY[3]), MAP(ARRAY[2], ARRAY[NULL]))) t (a, b);
SELECT (a, b) IN ((1, 1), (2, NULL), (3, 3)), (a, b) IN ((1, 1), (3, 3)), (a, b) = (1, 1), (a, 1) < (2, 0) FROM (VALUES (1, 1), (2, 2), (1, NULL), (4, NULL), (5, 5)) t (a, b);
SELECT x < ARRAY[1, 2] FROM (VALUES ARRAY[1, NULL]) t (x);
SELECT name FROM nation WHERE (regionkey, nationkey) IN (SELECT regionkey, max(nationkey) FROM nation GROUP BY 1);
SELECT name FROM nation WHERE ROW(regionkey, nationkey) > ALL (SELECT regionkey, 20 FROM region);
SELECT (SELECT name, regionkey FROM region r WHERE r.regionkey = n.nationkey) FROM nation n WHERE nationkey IN (4, 5);
-- Fields, by name in any case and by number; a relation's name wins over a row's.
SELECT r.a, r."B c".d, R.A, r[2][1], t.r.a FROM (SELECT CAST(ROW(regionkey, ROW(name)) AS row(a integer, "B c" row(d varchar))) r FROM region) t;
SELECT t.r.*, IF(k = 1, r).* FROM (SELECT regionkey k, CAST(ROW(regionkey, name) AS row(a bigint, b varchar)) r FROM region) t;
SELECT * FROM (VALUES CAST(ROW(1, 'x') AS row(a integer, b varchar)), ROW(2.5, NULL));
SELECT typeof(ARRAY[CAST(ROW(1, 2) AS row(a integer, b integer)), CAST(ROW(1, 2) AS row(a bigint, c integer))]), CAST(NULL AS map<varchar, integer ARRAY>), CAST(ROW(1) AS row("select" integer));
-- Lambdas capture columns and each other's parameters, and fail only for the rows that reach them.
SELECT transform(ARRAY[1, 2], x -> transform(ARRAY[x, 10], y -> x * y + regionkey)) FROM region;
SELECT transform(ARRAY[1, 2], regionkey -> regionkey + 1), transform(ARRAY[regionkey], x -> x + 1), count(*) FROM nation GROUP BY regionkey;
SELECT transform(ARRAY[nationkey % 2], x -> x + 1), count(*) FROM nation GROUP BY transform(ARRAY[nationkey % 2], x -> x + 1);
SELECT try(transform(ARRAY[1, 2], x -> x / regionkey)), IF(regionkey > 0, transform(ARRAY[4], x -> x / regionkey)) FROM region;
SELECT transform(ARRAY[1], x -> x + nationkey) FROM nation GROUP BY regionkey;
-- Types without equality or order.
SELECT 1 FROM (VALUES MAP()) t (m) ORDER BY m;
SELECT DISTINCT approx_set(1);
SELECT approx_set(1) UNION SELECT approx_set(2);
SELECT JSON '1' < JSON '2';
SELECT "$field:9"(ROW(1));
