-- Common types.
SELECT typeof(coalesce(TINYINT '1', 0.5)), typeof(coalesce(BIGINT '1', REAL '1')), typeof(coalesce(1.5, 1E0)), typeof(coalesce(CAST(1 AS decimal(38,0)), 0.25));
SELECT typeof(coalesce(CHAR 'a', 'abc')), typeof(coalesce(VARCHAR 'b', CHAR 'a')), typeof(coalesce('a', NULL, 'abc'));
SELECT typeof(coalesce(DATE '2024-01-01', TIMESTAMP '2024-01-01 00:00:00.12')), typeof(coalesce(TIMESTAMP '2024-01-01 00:00 UTC', TIMESTAMP '2024-01-01 00:00:00.1234567'));
SELECT coalesce(TIME '01:00', TIMESTAMP '2024-01-01 00:00');
-- The most specific overload wins: an integer is a decimal before it is a float.
SELECT truncate(TINYINT '1'), truncate(12, -1), mod(7, 1.5), mod(1.5, REAL '1'), 1.5 * REAL '2', SMALLINT '1' + 1, random(TINYINT '0', SMALLINT '1');
SELECT concat('a', 'b'), concat(CHAR 'a', 'b'), lower('A'), lower(CHAR 'A');
SELECT truncate(1.5E0, 1);
SELECT strpos(CHAR 'ab', 'a');
SELECT no_such_function(1);
SELECT mod(true, 1);
SELECT true % 1;
-- A null takes the most specific type, unless that leaves overloads with different results.
SELECT abs(NULL), round(NULL), round(NULL, 1), truncate(NULL), mod(NULL, NULL), sqrt(NULL), random(NULL), greatest(NULL, NULL), typeof(NULL);
SELECT NULL * 1.5, 1 - NULL, NULL / BIGINT '2', NULL % NULL, NULL * INTERVAL '1' DAY, DATE '2024-01-01' + NULL;
SELECT length(NULL), lower(NULL), year(NULL);
SELECT NULL + INTERVAL '1' DAY;
SELECT date_trunc('day', NULL);
SELECT CAST(1 AS decimal(39));
SELECT CAST(1 AS integer(3));
SELECT CAST('a' AS char(65537));
