-- A char is ordered as if it were padded with spaces.
SELECT x, x < CAST('a' AS char(2)), x BETWEEN CAST('a' AS char(1)) AND 'b', least(x, CAST('a' AS char(3))), x >= ALL (VALUES CAST('a' AS char(3))) FROM (VALUES CAST('a' AS char(3)), 'a!', 'a' || chr(9), NULL) v(y), LATERAL (SELECT CAST(y AS char(3))) t(x) ORDER BY x;
-- EXTRACT and AT TIME ZONE do not coerce their operand.
SELECT extract(HOUR FROM DATE '2020-01-01');
SELECT extract(TIMEZONE_HOUR FROM TIMESTAMP '2020-01-01 00:00');
SELECT extract(DAY FROM NULL);
SELECT DATE '2020-01-01' AT TIME ZONE 'UTC';
SELECT hour(DATE '2020-01-01'), extract(DAY FROM DATE '2020-01-02'), extract(HOUR FROM INTERVAL '3' HOUR);
-- A volatile operand is computed once for each row.
SELECT count(*) < 500 FROM orders WHERE random() BETWEEN 0.5 AND 0.5001;
SELECT count(*) FROM orders WHERE random(2) IN (SELECT 0 UNION ALL SELECT 1);
SELECT count(*) FROM (SELECT custkey FROM orders GROUP BY custkey HAVING random(2) + custkey * 0 IN (VALUES 0, 1));
-- CASE guards a subquery that is only an expression.
SELECT x, CASE WHEN x <> 0 THEN (SELECT 4 / x) END FROM (VALUES 0, 1) t(x);
-- What is remembered for a dictionary outlasts the page that brought it.
CREATE TABLE memory.default.planner_modes AS SELECT shipmode, shipinstruct FROM lineitem;
SELECT count(nullif(coalesce(shipmode, 'none'), shipinstruct)), max(coalesce(shipmode, 'none')) FROM memory.default.planner_modes;
DROP TABLE memory.default.planner_modes;
-- ANY and ALL compare with the extremes of the rows, not with each row.
SELECT count_if(orderkey > ALL (SELECT partkey FROM lineitem)), count_if(totalprice < ANY (SELECT extendedprice FROM lineitem)) FROM orders;
SELECT x, x < ALL (VALUES 2, NULL), x >= ANY (VALUES 2, NULL), x = ALL (VALUES 1, 1), x = ALL (VALUES 1, 2), x <> ANY (VALUES 1, NULL), x > ALL (SELECT 1 WHERE false), x > ANY (SELECT 1 WHERE false), x <= ALL (SELECT NULL) FROM (VALUES 1, 2, 3, NULL) t(x);
SELECT x, x > ALL (VALUES 0e0, nan()), x < ANY (VALUES 2e0, nan()), x = ALL (VALUES 1e0, nan()) FROM (VALUES 1e0, nan()) t(x);
-- A correlated NOT IN does not search each pair of rows for a null.
SELECT count(*) FROM orders o WHERE o.orderkey NOT IN (SELECT nullif(partkey, CASE linestatus WHEN 'F' THEN 7 END) FROM lineitem l WHERE l.linestatus = o.orderstatus AND l.linenumber = 7);
-- A join filter keeps the nulls that EXCEPT matches.
CREATE TABLE memory.default.planner_null AS SELECT CAST(NULL AS bigint) y;
SELECT x FROM (VALUES BIGINT '99', NULL, 100, 101, 102, 103) b(x) WHERE NOT EXISTS (SELECT 1 FROM orders WHERE custkey = x) EXCEPT SELECT y FROM memory.default.planner_null;
DROP TABLE memory.default.planner_null;
-- The result of a subquery as a join key.
SELECT count(*) FROM (SELECT nationkey IN (SELECT orderkey FROM orders) m FROM nation) a FULL JOIN (SELECT regionkey > 1 b FROM region) r ON m = b;
-- A scalar subquery that reads no outer column gives one value, or null, or fails whatever the outer rows.
SELECT n.name, count(*) FROM nation n JOIN supplier USING (nationkey) WHERE regionkey = (SELECT regionkey FROM region WHERE name = 'ASIA') GROUP BY 1;
SELECT count(*), count((SELECT regionkey FROM region WHERE name = 'none')) FROM nation WHERE regionkey IS DISTINCT FROM (SELECT regionkey FROM region WHERE name = 'none');
SELECT if(nationkey > 100, (SELECT regionkey FROM region)) FROM nation;
