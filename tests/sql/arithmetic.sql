-- Result types: integers widen to each other, and become the decimal that holds them.
SELECT TINYINT '1' + SMALLINT '1', 1 - 1.50, BIGINT '2' * 1.5, REAL '1' + 1, REAL '1' + 1.5, 1e0 * 1.5, -(1.5), 1 + NULL, NULL * 1.5;
SELECT CAST(1 AS decimal(12,2)) + CAST(1 AS decimal(20,5)), CAST(1 AS decimal(38,2)) - CAST(2 AS decimal(38,20)),
       CAST(3 AS decimal(30,10)) * CAST(0.5 AS decimal(30,10)), CAST(1 AS decimal(12,2)) / CAST(3 AS decimal(10,5)),
       CAST(2 AS decimal(12,5)) / CAST(3 AS decimal(10,2)), CAST(7 AS decimal(12,2)) % CAST(3 AS decimal(10,5));
SELECT CAST(1 AS decimal(38,20)) * CAST(1 AS decimal(38,20));
-- Integer quotients are cut towards zero, and a remainder has the dividend's sign.
SELECT a, b, a / b, a % b, mod(a, b) FROM (VALUES (7, 2), (-7, 2), (7, -2), (-7, -2), (0, 5), (NULL, 0), (1, NULL)) t(a, b);
SELECT a / 7, a % 7, a / -1000000007, a % -1 FROM (VALUES 9223372036854775807, -9223372036854775807 - 1, 13) t(a);
-- Decimal quotients round halves away from zero.
SELECT a / 4, a / -4., 1 / a, a % 0.4, mod(a, 2) FROM (VALUES 0.2, -0.2, 0.1, 2.5, -9.9, NULL) t(a);
-- Intermediates of more than 128 bits.
SELECT CAST(a AS decimal(38,10)) / CAST(3 AS decimal(38,18)), CAST(a AS decimal(38,0)) % CAST(0.7 AS decimal(38,37))
FROM (VALUES 1, -2, 999999999999) t(a);
SELECT 99999999999999999999999999999999999999. % 0.7, 0.7 % 99999999999999999999999999999999999999.;
-- A column's products pass from 32 bits to 64 and to 128.
SELECT a * a, a * a * a, a * a * a * a - a, 1 - a, a + 0.001 FROM (VALUES 463.40, -463.41, 3037000.50, NULL) t(a);
SELECT sum(CAST(extendedprice AS decimal(15,2)) * (1 - CAST(discount AS decimal(15,2))) * (1 + CAST(tax AS decimal(15,2)))) FROM lineitem;
-- Bounds that allow an overflow are no error when no row has one.
SELECT a + b, a * (b % 2) FROM (VALUES (2147483647, -1), (-1, 2147483647)) t(a, b);
-- Overflow is an error at each type's own limit.
SELECT a + a FROM (VALUES TINYINT '1', TINYINT '64') t(a);
SELECT a * a FROM (VALUES SMALLINT '1', SMALLINT '182') t(a);
SELECT -2 - a FROM (VALUES 1, 2147483647) t(a);
SELECT a * a FROM (VALUES 1, 3037000500) t(a);
SELECT -a FROM (VALUES 1, -9223372036854775807 - 1) t(a);
SELECT a / -1 FROM (VALUES 1, -9223372036854775807 - 1) t(a);
SELECT a + 1 FROM (VALUES 1., 99999999999999999999999999999999999999.) t(a);
SELECT a * 2 FROM (VALUES 1., 50000000000000000000000000000000000000.) t(a);
SELECT a / 0.1 FROM (VALUES 1., 99999999999999999999999999999999999999.) t(a);
-- So is division by zero, except of floats.
SELECT 1 / regionkey FROM region;
SELECT 1 % regionkey FROM region;
SELECT 1.0 / regionkey FROM region;
SELECT 1.0 % regionkey FROM region;
SELECT a / 0, a % 0, a % 2, -a, CAST(a AS real) / REAL '3' FROM (VALUES 5.5e0, -5e0, 0e0, nan(), NULL) t(a);
-- try() makes only the failing rows null, and a row that is filtered out raises nothing.
SELECT try(12 / (regionkey - 2)), try(regionkey * 4611686018427387904), try(1.0 % regionkey) FROM region ORDER BY regionkey;
SELECT 12 / regionkey FROM region WHERE regionkey <> 0 ORDER BY regionkey;
