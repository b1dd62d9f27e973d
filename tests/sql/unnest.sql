-- Arrays that span pages, beside shorter ones and a map.
SELECT count(*), sum(a), count(b), sum(b), count(k), sum(n * regionkey) FROM region CROSS JOIN UNNEST(sequence(1, 1500 * regionkey + 1), sequence(1, 2100), MAP(ARRAY[name], ARRAY[1])) WITH ORDINALITY t (a, b, k, v, n);
SELECT count(*), count(w), count(n), min(w) FROM orders LEFT JOIN UNNEST(IF(orderkey % 3 > 0, filter(split(comment, ' '), w -> length(w) > 10))) WITH ORDINALITY t (w, n) ON true;
SELECT k, a, b, n FROM (VALUES (1, ARRAY[CAST(ROW(1, 'x') AS row(a integer, b varchar)), NULL]), (2, ARRAY[]), (3, NULL)) t (k, r) LEFT JOIN UNNEST(r) WITH ORDINALITY u (a, b, n) ON true;
SELECT k, y FROM (VALUES (1, ARRAY[ARRAY[1, 2], NULL, ARRAY[3]])) t (k, a), UNNEST(a) u (x), UNNEST(x) v (y) WHERE k = 1 AND y > 1;
SELECT k, (SELECT sum(x) FROM UNNEST(a) u (x)), EXISTS (SELECT 1 FROM UNNEST(a) u (x)) FROM (VALUES (1, ARRAY[1, 2]), (2, ARRAY[]), (3, NULL), (4, ARRAY[1, 2])) t (k, a);
-- TABLESAMPLE at its ends.
SELECT count(*) FROM nation TABLESAMPLE BERNOULLI (100), region TABLESAMPLE SYSTEM (100);
SELECT count(*) FROM nation TABLESAMPLE BERNOULLI (0);
SELECT * FROM nation TABLESAMPLE BERNOULLI (101);
