-- Precedence, and a minus that is part of a number.
SELECT 2 + 3 * -4 % 5, 1 - -2 -3, -9223372036854775808, NOT 1 = 2 AND true OR false, 'a' || 'b' = 'ab';
-- Spellings of literals.
SELECT 1_000, 0xF_f, 0b11, 0o17, 1., .5, 1_0.2_5, 1.E-2, 'it''s', X'41 62', U&'\00e9\+01F600', U&'#0041' UESCAPE '#';
-- Keywords that are not reserved serve as names, and names ignore case even in quotes.
SELECT all, "Limit" offset, interval - 1 AS fetch FROM (VALUES (1, 2, 3)) window (all, limit, interval) LIMIT 1;
SELECT "É" FROM (VALUES 1) t ("é");
-- What a bracket holds.
SELECT ((SELECT 1) + 2), ((SELECT 1) UNION SELECT 1), 1 IN ((SELECT 1), 2), 2 IN ((SELECT 1) UNION SELECT 2);
SELECT 1 IN ((SELECT 1 UNION SELECT 2));
-- INTERSECT binds tighter than UNION and EXCEPT, which run from left to right.
VALUES 1, 1, 2, 5 UNION ALL VALUES 3 INTERSECT VALUES 3, 4 EXCEPT VALUES 1 UNION ALL VALUES 1, 2 EXCEPT VALUES 2;
-- The right side of a join runs up to its condition.
SELECT count(*) FROM region a LEFT JOIN region b JOIN region c ON b.regionkey = c.regionkey + 3 ON a.regionkey = b.regionkey;
SELECT regionkey, count(*) FROM nation GROUP BY DISTINCT (regionkey, regionkey), () ORDER BY 1 OFFSET 1 ROW FETCH NEXT 2 ROWS ONLY;
-- Calls with keywords inside.
SELECT POSITION('b' IN 'abc'), SUBSTRING('abcd' FROM 2 FOR 2), TRIM(LEADING 'x' FROM 'xax'), EXTRACT(DOW FROM DATE '2024-01-07');
-- Comparisons do not chain, and WITH cannot open an operand.
SELECT 1 = 1 = true;
(WITH a AS (VALUES 1) TABLE a);
SELECT X '00';
