-- WITH RECURSIVE: a join that is built once, repeats dropped, an aggregate in the step, and nesting.
SET SESSION max_recursion_depth = 4;
WITH RECURSIVE t (k, depth) AS (SELECT BIGINT '1', 0 UNION ALL SELECT custkey, depth + 1 FROM t JOIN customer ON custkey / 12 = k) SELECT depth, count(*), sum(k) FROM t GROUP BY 1;
WITH RECURSIVE t (k) AS (SELECT regionkey FROM nation UNION SELECT (k * 2) % 7 FROM t WHERE k < 4 AND k > 0) SELECT * FROM t;
WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT max(n) + 1 FROM t HAVING max(n) < 4) SELECT * FROM t;
WITH RECURSIVE a (n) AS (VALUES 1 UNION ALL SELECT n + 1 FROM a WHERE n < 3), b (n, m) AS (SELECT 0, 0 UNION ALL SELECT b.n + 1, a.n FROM a RIGHT JOIN b ON a.n = b.n WHERE b.n < 4) SELECT * FROM b;
WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT n + 1 FROM t WHERE n < 3) SELECT * FROM t;
WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT n + 1.5 FROM t WHERE n < 3) SELECT * FROM t;
WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT t.n FROM t, t u) SELECT * FROM t;
WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT n FROM nation LEFT JOIN t ON false) SELECT * FROM t;
WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT 1 WHERE EXISTS (SELECT * FROM t)) SELECT * FROM t;
WITH RECURSIVE t AS (SELECT 1) SELECT * FROM t;
-- Readers' filters reach a WITH that is computed once only if every reader has one.
WITH t AS (SELECT orderstatus s, year(orderdate) y, count(*) n FROM orders GROUP BY 1, 2) SELECT a.n, b.n, (SELECT sum(n) FROM t WHERE s = 'O') FROM t a, t b WHERE a.s = 'F' AND b.s = 'F' AND a.y = 1992 AND b.y = 1993;
