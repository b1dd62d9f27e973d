-- The tpch catalog's names and types.
SHOW SCHEMAS FROM tpch;
SHOW TABLES FROM tpch.sf3;
SELECT table_name, column_name, ordinal_position, data_type, is_nullable FROM information_schema.columns
WHERE table_schema = 'tiny' ORDER BY table_name, ordinal_position;
SELECT * FROM tpch.sf0.nation;
SELECT * FROM tpch.sfx.nation;
SELECT * FROM tpch.tiny.missing;
CREATE TABLE tpch.tiny.extra (a integer);
INSERT INTO region VALUES (5, 'ANTARCTICA', 'cold');
DROP TABLE region;

-- Rows from each table, among them those that a filter leaves sparse.
SELECT * FROM region ORDER BY regionkey;
SELECT *, row_number FROM nation ORDER BY nationkey;
SELECT * FROM supplier WHERE suppkey % 20 = 0 ORDER BY suppkey;
SELECT * FROM customer WHERE custkey % 250 = 0 ORDER BY custkey;
SELECT * FROM part WHERE partkey % 333 = 2 ORDER BY partkey;
SELECT *, row_number FROM partsupp WHERE partkey IN (1, 2000) ORDER BY partkey, suppkey;
SELECT *, row_number FROM orders WHERE orderkey % 9973 < 2 ORDER BY orderkey;
SELECT *, row_number FROM lineitem WHERE partkey = 77 AND linenumber > 3 ORDER BY orderkey, linenumber;

-- Whole columns.
SELECT returnflag, linestatus, count(*), sum(quantity), sum(partkey), sum(suppkey), min(shipdate), max(receiptdate),
    min(comment), max(comment) FROM lineitem GROUP BY 1, 2 ORDER BY 1, 2;
SELECT orderstatus, count(*), sum(custkey), max(totalprice), count(DISTINCT clerk), sum(length(comment))
FROM orders GROUP BY 1 ORDER BY 1;
SELECT count(DISTINCT type), count(DISTINCT container), count(DISTINCT brand), count(DISTINCT name) FROM part;

-- Other scales, over several splits. Ranges of keys skip the rest.
SELECT count(*), max(orderkey) FROM "sf0.05".lineitem;
SELECT suppkey, comment FROM sf1.supplier WHERE comment LIKE '%Customer%' ORDER BY suppkey;
SELECT * FROM sf1.orders WHERE orderkey BETWEEN 5999970 AND 7000000 ORDER BY orderkey;
SELECT count(*) FROM sf1.customer WHERE custkey > 16384 AND custkey <= 32769;
SELECT * FROM "sf0.000001".orders;
