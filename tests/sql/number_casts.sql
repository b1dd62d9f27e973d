-- Rescaling rounds halves away from zero, in each width.
SELECT CAST(x AS decimal(9,1)), CAST(x AS decimal(18,9)), CAST(x AS decimal(38,25)), CAST(x AS integer) FROM (VALUES 0.050, -0.050, 0.049, 999999.950, -2.500, NULL) t(x);
SELECT CAST(x AS decimal(38,19)), CAST(x AS decimal(20,1)), TRY_CAST(x AS decimal(18,0)) FROM (VALUES 9223372036854775807, -9223372036854775807, 1, NULL) t(x);
SELECT CAST(x AS decimal(1,0)), CAST(x AS tinyint), CAST(x AS decimal(20,19)) FROM (VALUES DECIMAL '0.49999999999999999999999999999999999999', -0.5, NULL) t(x);
-- One value out of range leaves the others alone.
SELECT TRY_CAST(x AS tinyint), TRY_CAST(x AS smallint), TRY_CAST(x AS decimal(4,1)) FROM (VALUES -129, -128, 127, 128, 999, 1000, 32768, NULL) t(x);
SELECT CAST(x AS tinyint) FROM (VALUES 1, 128) t(x);
SELECT CAST(x AS tinyint) FROM (VALUES 1.0, 127.5) t(x);
SELECT CAST(x AS decimal(2,1)) FROM (VALUES 1.00, 9.95) t(x);
SELECT CAST(b AS decimal(38,37)), CAST(b AS tinyint), CAST(b AS real), CAST(b AS varchar(5)) FROM (VALUES true, false, NULL) t(b);
-- A float becomes a decimal by its shortest digits, and an integer by its value.
SELECT TRY_CAST(x AS decimal(5,2)), TRY_CAST(x AS decimal(38,2)), TRY_CAST(x AS bigint), TRY_CAST(x AS smallint) FROM (VALUES 1.005E0, -2.675E0, 999.995E0, 0.49999999999999994E0, -32768.4E0, 1E30, nan(), NULL) t(x);
SELECT CAST(x AS decimal(20,10)), CAST(x AS integer), CAST(x AS double) FROM (VALUES REAL '0.1', REAL '-2.5', REAL '16777216', NULL) t(x);
SELECT CAST(9223372036854775807E0 AS bigint);
SELECT CAST(-2147483648.5E0 AS integer);
SELECT CAST(infinity() AS tinyint);
SELECT CAST(nan() AS tinyint);
SELECT CAST(CAST(x AS double) AS varchar), CAST(CAST(x AS real) AS varchar), CAST(x AS boolean) FROM (VALUES 0.07, 0.00, -90071992547409.93, NULL) t(x);
SELECT CAST(CAST(x AS double) AS varchar) FROM (VALUES 0.1000000000000000055511151231257827, 1234.5678901234567890123456789, NULL) t(x);
-- As text, a double keeps its shortest digits and a real keeps seven.
SELECT CAST(x AS varchar) FROM (VALUES 0E0, -0E0, 1E2, 0.1E0 + 0.2E0, 4.9E-324, -1.7976931348623157E308, nan(), -infinity(), NULL) t(x);
SELECT CAST(x AS varchar) FROM (VALUES REAL '1.2345675', REAL '1.0000025', REAL '1.0000035', REAL '9.9999995E-5', REAL '10000005', REAL '3.4028235E38', REAL '1.4E-45', REAL '0.12345678') t(x);
SELECT TRY_CAST(x AS varchar(4)), CAST(x AS varchar) FROM (VALUES 0.05, -0.05, 12.50, NULL) t(x);
SELECT CAST(-100 AS varchar(3));
-- From text.
SELECT TRY_CAST(s AS bigint), TRY_CAST(s AS tinyint), TRY_CAST(s AS boolean) FROM (VALUES '1', '+0', '-128', '-9223372036854775808', '9223372036854775808', '18446744073709551617', '--1', '1a', '+', 'T', '') t(s);
SELECT TRY_CAST(s AS decimal(5,2)), TRY_CAST(s AS double), TRY_CAST(s AS real) FROM (VALUES '1.005', '-.5e1', '5.e-3', '0e99', '1e-99', '999.995', '1e', '1e+', '.e1', '1..2', '1e1.5', ' 1', '1f', '0x1.8p1', '0x10', '-NaN', '1.5E-38', '0.000000000000000000000000000000000000000000012e45') t(s);
SELECT CAST(s AS decimal(38,0)) FROM (VALUES '12345678901234567890123456789012345678.5', '-12345678901234567890123456789012345678.49') t(s);
SELECT CAST('99999999999999999999999999999999999999.5' AS decimal(38,0));
-- Lengths count code points, and a char is padded.
SELECT CAST(s AS varchar(2)), CAST(s AS char(3)), CAST(CAST(s AS char(20)) AS varchar(16)), CAST(s AS varbinary) FROM (VALUES 'é', 'a  b', 'ñandúes y más aves', '', NULL) t(s);
SELECT CAST(CHAR '1' AS integer);
SELECT CAST(X'61' AS varchar);
SELECT CAST(x AS varchar), CAST(x AS decimal(30,2)), CAST(x AS date) FROM (VALUES NULL, NULL) t(x);
