-- Reduced from queries of tools/fuzz-queries.
-- A correlated IN needs no order of its values.
SELECT n, j IN (SELECT x FROM (VALUES (1, JSON '1'), (2, NULL), (3, JSON '2')) s(m, x) WHERE m = n) FROM (VALUES (1, JSON '1'), (2, JSON '1'), (3, JSON '1'), (4, NULL)) t(n, j) ORDER BY n;
SELECT n, a NOT IN (SELECT x FROM (VALUES (1, MAP(ARRAY[1], ARRAY[2])), (2, MAP(ARRAY[1], ARRAY[3]))) s(m, x) WHERE m = n) FROM (VALUES (1, MAP(ARRAY[1], ARRAY[2])), (2, MAP(ARRAY[1], ARRAY[2]))) t(n, a) ORDER BY n;
-- NULLS FIRST makes NaN the least number, in a sort, a top-n, a window and an aggregate, and inside arrays and rows.
SELECT x FROM (VALUES 1e0, nan(), NULL, -infinity(), 2e0) t(x) ORDER BY x NULLS FIRST;
SELECT x FROM (VALUES REAL '1', REAL 'NaN', NULL, REAL '-1', REAL '2') t(x) ORDER BY x DESC NULLS FIRST LIMIT 3;
SELECT array_agg(x ORDER BY x), array_agg(x ORDER BY x DESC), array_agg(x ORDER BY x NULLS FIRST), array_agg(DISTINCT x ORDER BY x DESC NULLS FIRST), array_agg(x ORDER BY ARRAY[coalesce(x, 0)] NULLS FIRST), array_agg(x ORDER BY ROW(1, coalesce(x, 0)) DESC NULLS FIRST) FROM (VALUES 1e0, nan(), NULL, -1e0, 2e0) t(x);
SELECT x, rank() OVER (ORDER BY x NULLS FIRST), rank() OVER (ORDER BY x DESC NULLS FIRST) FROM (VALUES 1e0, nan(), NULL, -1e0, 2e0, nan()) t(x) ORDER BY x;
-- A time that the named zone skips moves on, even in a timestamp without a zone.
SELECT CAST(x AS timestamp) FROM (VALUES '2021-03-28 02:30 Europe/Paris', '2021-10-31 02:30 Europe/Paris', '2021-03-28 02:30') t(x) ORDER BY 1;
-- A RANGE finds its bounds in the order that NULLS FIRST gives.
SELECT x, count(*) OVER (ORDER BY x NULLS FIRST RANGE 1 PRECEDING), count(*) OVER (ORDER BY x DESC NULLS FIRST RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING) FROM (VALUES 1e0, NULL, -1e0, 2e0, -0e0, -2.5e0) t(x) ORDER BY x;
-- A row pattern sorts NaN in the same way.
SELECT x, n FROM (VALUES 1e0, nan(), -1e0) t(x) MATCH_RECOGNIZE (ORDER BY x NULLS FIRST MEASURES count(*) AS n ALL ROWS PER MATCH PATTERN (A+) DEFINE A AS true) ORDER BY n;
