-- Partitions of many pages, by each way of computing a frame: sliding, through the tree, and whole.
SELECT sum(a), sum(b), sum(c), sum(d), sum(e) FROM (SELECT sum(custkey) OVER w a, count(IF(custkey % 3 = 0, 1)) OVER w b, min(custkey) OVER w c, max(totalprice) OVER w d, avg(CAST(totalprice AS decimal(12, 2))) OVER w e FROM orders WINDOW w AS (PARTITION BY orderstatus ORDER BY orderkey ROWS BETWEEN 300 PRECEDING AND 17 FOLLOWING));
SELECT sum(a), sum(b), checksum(c), sum(d) FROM (SELECT sum(totalprice) OVER w a, stddev(custkey) OVER w b, max(clerk) OVER w c, bitwise_or_agg(custkey) OVER w d FROM orders WINDOW w AS (ORDER BY orderkey ROWS BETWEEN 700 PRECEDING AND 3 PRECEDING));
SELECT sum(a), sum(b) FROM (SELECT sum(custkey) OVER w a, min(custkey) OVER w b FROM orders WINDOW w AS (ORDER BY orderkey ROWS BETWEEN custkey PRECEDING AND custkey % 50 FOLLOWING));
SELECT checksum(a) FROM (SELECT array_agg(orderkey) OVER (ORDER BY orderkey ROWS BETWEEN orderkey % 200 PRECEDING AND CURRENT ROW) a FROM orders WHERE orderkey < 12000);
SELECT orderstatus, min(a), max(a), min(b), sum(c) FROM (SELECT orderstatus, max(comment) OVER (PARTITION BY orderstatus) a, stddev(totalprice) OVER () b, sum(totalprice) OVER (PARTITION BY orderstatus ORDER BY orderdate) c FROM orders) GROUP BY 1;
SELECT sum(a), sum(b), sum(c) FROM (SELECT count(*) OVER (ORDER BY orderdate RANGE BETWEEN INTERVAL '1' MONTH PRECEDING AND INTERVAL '3' DAY FOLLOWING) a, sum(custkey) OVER (ORDER BY totalprice DESC RANGE BETWEEN 500 PRECEDING AND 100.5 PRECEDING) b, sum(custkey) OVER (PARTITION BY orderpriority ORDER BY orderdate GROUPS BETWEEN 2 FOLLOWING AND 9 FOLLOWING) c FROM orders);
SELECT sum(a), sum(b), sum(c), sum(d), sum(e), sum(f) FROM (SELECT lag(x, 3) IGNORE NULLS OVER w a, lead(x, 2, -1) OVER w b, nth_value(x, 2500) IGNORE NULLS OVER w c, last_value(x) IGNORE NULLS OVER w d, ntile(7) OVER w * x e, cume_dist() OVER w f FROM (SELECT orderkey, IF(custkey % 4 > 0, custkey) x FROM orders) WINDOW w AS (ORDER BY orderkey));
-- Nulls and NaN in a RANGE, and sums too wide for 64 bits.
SELECT x, count(*) OVER (ORDER BY x RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING), count(*) OVER (ORDER BY x DESC RANGE BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING), max(x) OVER (ORDER BY x DESC RANGE CURRENT ROW), min(x) OVER (ORDER BY x DESC) FROM (VALUES 1, 2, NULL, nan(), nan(), infinity()) t (x);
SELECT sum(x) OVER (ORDER BY k ROWS 1 PRECEDING), avg(x) OVER (ORDER BY k) FROM (VALUES (1, DECIMAL '40000000000000000000000000000000000000'), (2, 1), (3, NULL), (4, -2)) t (k, x);
SELECT count(*) OVER (ORDER BY x ROWS DECIMAL '10000000000000000000000' PRECEDING) FROM (VALUES 1, 2) t (x);
-- A filter on a rank lets rows be dropped early; ties, nulls and long strings must survive that.
SELECT count(*), sum(orderkey), sum(r) FROM (SELECT orderkey, rank() OVER (PARTITION BY orderstatus ORDER BY orderdate) r FROM orders) WHERE r <= 20;
SELECT count(*), sum(orderkey), sum(d) FROM (SELECT orderkey, row_number() OVER w r, dense_rank() OVER w d FROM orders WINDOW w AS (PARTITION BY custkey ORDER BY nullif(clerk, 'Clerk#000000001') DESC NULLS FIRST, orderkey)) WHERE r < 3;
SELECT orderkey FROM (SELECT orderkey, row_number() OVER (ORDER BY totalprice DESC) r FROM orders) WHERE r = 5;
SELECT count(*) FROM (SELECT dense_rank() OVER (PARTITION BY orderstatus ORDER BY orderdate) r FROM orders) WHERE r <= 3;
-- A window may read aggregates, subqueries and, in ORDER BY, other windows; and may be inside a correlated subquery.
SELECT regionkey, rank() OVER (ORDER BY sum(nationkey) DESC) r, sum(sum(nationkey) + (SELECT max(regionkey) FROM region)) OVER (ORDER BY regionkey) FROM nation GROUP BY regionkey ORDER BY sum(r) OVER (ORDER BY r DESC), 1;
SELECT name, row_number() OVER (ORDER BY name) IN (SELECT regionkey FROM region WHERE regionkey > 2) FROM region;
SELECT sum(x) OVER (w ORDER BY x) FROM (VALUES 1) t (x) WINDOW w AS (ORDER BY x);
SELECT 1 FROM (VALUES 1) t (x) WINDOW w AS (), W AS ();
SELECT rank() FROM nation;
-- INTERSECT ALL and EXCEPT ALL count copies.
SELECT count(*), sum(k) FROM (SELECT custkey k FROM orders EXCEPT ALL SELECT partkey FROM partsupp EXCEPT ALL SELECT custkey FROM customer);
SELECT count(*), sum(k) FROM (SELECT nullif(custkey, 1) k FROM orders INTERSECT ALL SELECT nullif(partkey, 1) FROM partsupp);
