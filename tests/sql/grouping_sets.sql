-- Rolled up from finer results: every aggregate that allows it, with FILTER, and with null keys.
SELECT orderstatus, p, grouping(orderstatus, p), count(*), sum(custkey), min(clerk), max(totalprice), count_if(custkey > 700), bool_or(custkey = 1), avg(custkey), avg(totalprice), avg(CAST(totalprice AS decimal(12, 2))) FILTER (WHERE custkey < 5) FROM (SELECT *, nullif(orderpriority, '2-HIGH') p FROM orders) GROUP BY CUBE (orderstatus, p);
-- Each row repeated for each set: aggregates that do not.
SELECT orderstatus, orderpriority, count(DISTINCT custkey), stddev(totalprice), max_by(orderkey, totalprice) FROM orders GROUP BY ROLLUP (orderstatus, orderpriority);
SELECT regionkey, name, sum(regionkey), grouping(name) FROM nation GROUP BY GROUPING SETS ((regionkey), (name));
-- An empty set gives a row with no input, once for each time that it is listed.
SELECT regionkey, count(*), sum(nationkey), avg(nationkey) FROM nation WHERE name = '' GROUP BY GROUPING SETS ((), (regionkey), ());
SELECT regionkey, count(DISTINCT name), array_agg(name), grouping(regionkey) FROM nation WHERE name = '' GROUP BY GROUPING SETS ((), (regionkey), ());
-- Products of elements, composite lists, DISTINCT, and an expression beside sets.
SELECT a, b, c, count(*) FROM (VALUES (1, 2, 3), (1, 2, 4)) t (a, b, c) GROUP BY a, ROLLUP (a, b), CUBE (c);
SELECT a, b, c, count(*) FROM (VALUES (1, 2, 3), (1, 2, 4)) t (a, b, c) GROUP BY DISTINCT ROLLUP ((a, b), c), ROLLUP (a);
SELECT a + 1, b, sum(a) FROM (VALUES (1, 2), (1, 3)) t (a, b) GROUP BY a + 1, ROLLUP (b) HAVING grouping(b) = 1 OR b = 3 ORDER BY grouping(t.b), 2;
SELECT x, count(*) FROM (VALUES ARRAY[0e0], ARRAY[0e0], ARRAY[nan()]) t (x) GROUP BY ROLLUP (x);
-- More sets than are rolled up, and more than are allowed.
SELECT count(*), sum(n), sum(g) FROM (SELECT count(*) n, grouping(a, b, c, d, e, f, h) g FROM (SELECT nationkey % 2 a, nationkey % 3 b, regionkey c, 1 d, name e, 2 f, 3 h FROM nation) GROUP BY CUBE (a, b, c, d, e, f, h));
SELECT 1 FROM (VALUES 1) t (a) GROUP BY CUBE (a, a, a, a, a, a), CUBE (a, a, a, a, a, a);
-- A filter outside must not reach the rows that a coarser set sums up.
SELECT * FROM (SELECT regionkey, count(*) n FROM nation GROUP BY ROLLUP (regionkey)) WHERE regionkey = 1 OR regionkey IS NULL;
SELECT grouping(name) FROM nation;
