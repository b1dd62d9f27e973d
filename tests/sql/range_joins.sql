-- One inequality, each way round, strict and not; a key's rows are many, so they are indexed.
SELECT count(*), sum(a.custkey - b.suppkey) FROM customer a JOIN supplier b ON a.acctbal < b.acctbal;
SELECT count(*), sum(a.custkey - b.suppkey) FROM customer a JOIN supplier b ON b.nationkey >= a.nationkey;
SELECT count(*), sum(a.custkey - b.suppkey) FROM customer a JOIN supplier b ON a.nationkey > b.nationkey;
-- A band, whose sides can fail, and intervals of very different lengths.
SELECT count(*), sum(a.orderkey + b.orderkey) FROM orders a JOIN (SELECT * FROM orders WHERE orderkey < 3000) b ON a.orderkey BETWEEN b.orderkey - 5 AND b.orderkey + 5;
SELECT count(*), sum(o.orderkey) FROM orders o JOIN customer c ON o.orderkey >= c.custkey * 30 AND o.orderkey < c.custkey * 30 + IF(c.custkey % 100 = 0, 40000, 3);
SELECT count(*) FROM orders a, (SELECT * FROM orders WHERE orderkey < 1000) b WHERE a.orderdate BETWEEN b.orderdate - INTERVAL '2' DAY AND b.orderdate;
-- Overlap, beside an equality.
SELECT count(*), sum(a.orderkey) FROM lineitem a JOIN (SELECT * FROM lineitem WHERE orderkey < 1500) b ON a.shipmode = b.shipmode AND a.shipdate < b.receiptdate AND b.shipdate < a.receiptdate;
-- Strings with a long common start, wide decimals, and fine timestamps.
SELECT count(*), min(a.name), max(b.name) FROM customer a JOIN customer b ON a.name > b.name AND a.name <= b.name || '9' OR false;
SELECT count(*), sum(a.custkey) FROM customer a JOIN customer b ON a.name >= b.name AND a.phone < b.phone;
SELECT count(*) FROM (SELECT CAST(acctbal AS decimal(12, 2)) * DECIMAL '100000000000000000000' x FROM customer) a JOIN (SELECT CAST(acctbal AS decimal(12, 2)) * DECIMAL '100000000000000000000' x FROM supplier) b ON a.x <= b.x;
SELECT count(*) FROM (SELECT CAST(orderdate AS timestamp(9)) t FROM orders WHERE orderkey < 2000) a JOIN (SELECT CAST(orderdate AS timestamp(9)) t FROM orders WHERE orderkey < 300) b ON a.t > b.t;
-- Nulls, NaN and zeros of both signs on either side.
WITH t AS (SELECT CASE custkey % 7 WHEN 0 THEN NULL WHEN 1 THEN nan() WHEN 2 THEN 0e0 WHEN 3 THEN -0e0 ELSE acctbal END x FROM customer WHERE custkey < 300)
SELECT (SELECT count(*) FROM t a JOIN t b ON a.x < b.x), (SELECT count(*) FROM t a JOIN t b ON a.x >= b.x), (SELECT count(*) FROM t a LEFT JOIN t b ON a.x > b.x);
-- Every kind of join.
SELECT count(*), count(a.custkey), count(b.suppkey) FROM customer a FULL JOIN supplier b ON a.acctbal > b.acctbal + 9000 AND a.nationkey <= b.nationkey;
SELECT count(*), count(a.custkey), count(b.suppkey) FROM supplier b LEFT JOIN customer a ON a.acctbal BETWEEN b.acctbal AND b.acctbal + 3;
SELECT count(*) FROM customer a WHERE EXISTS (SELECT 1 FROM customer b WHERE b.acctbal > a.acctbal AND b.custkey < a.custkey);
SELECT custkey FROM customer a WHERE NOT EXISTS (SELECT 1 FROM customer b WHERE b.acctbal > a.acctbal AND b.custkey < a.custkey);
SELECT count_if(EXISTS (SELECT 1 FROM orders o WHERE o.totalprice < c.acctbal AND o.orderkey % 3 = 0 AND o.clerk <> c.name)) FROM customer c;
SELECT count(*) FROM supplier s WHERE EXISTS (SELECT 1 FROM customer c WHERE c.nationkey = s.nationkey AND c.acctbal > s.acctbal + 8000);
-- A side that overflows for a pair that is tested is still an error.
SELECT count(*) FROM customer a JOIN supplier b ON a.custkey < b.suppkey * 4611686018427387904;
