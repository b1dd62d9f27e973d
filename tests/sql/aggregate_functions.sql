-- No rows, and only nulls.
SELECT count(*), count(regionkey), count_if(regionkey > 0), sum(regionkey), avg(regionkey), min(name), max(regionkey),
       any_value(name), bool_and(regionkey > 0), min_by(name, regionkey), variance(regionkey), bitwise_and_agg(regionkey)
FROM region WHERE regionkey % 7 = 6;
SELECT min(NULL), count(NULL), count_if(NULL), bool_or(NULL), bitwise_or_agg(NULL), any_value(NULL), min_by(NULL, NULL);
-- Result types.
SELECT sum(x), avg(x), variance(x), geometric_mean(x), corr(x, x), covar_pop(x, x), bitwise_or_agg(x) FROM (VALUES 1, 2, NULL) t(x);
SELECT sum(x), avg(x), variance(x), geometric_mean(x), regr_slope(x, x) FROM (VALUES 1.5, 2.0) t(x);
-- Reals are added as doubles.
SELECT sum(x), avg(x) FROM (VALUES REAL '16777216', REAL '1', REAL '1') t(x);
-- An average of decimals rounds halves away from zero, and one of intervals rounds them up.
SELECT avg(x), avg(-x) FROM (VALUES 0.1, 0.2) t(x);
SELECT sum(x), avg(x), avg(-x) FROM (VALUES INTERVAL '1' MONTH, INTERVAL '2' MONTH) t(x);
SELECT sum(x), avg(x), avg(-x) FROM (VALUES INTERVAL '0.001' SECOND, INTERVAL '0.002' SECOND) t(x);
-- A sum must fit its type; the sum inside an average need not.
SELECT sum(x) FROM (VALUES 9223372036854775807, 1) t(x);
SELECT avg(x) FROM (VALUES 9223372036854775807, 9223372036854775807) t(x);
SELECT avg(x), avg(-x) FROM (VALUES 99999999999999999999999999999999999999., 99999999999999999999999999999999999998.,
                                    99999999999999999999999999999999999999., 99999999999999999999999999999999999998.) t(x);
SELECT sum(x) FROM (VALUES 99999999999999999999999999999999999999., 99999999999999999999999999999999999999.,
                           -99999999999999999999999999999999999999., -5.) t(x);
-- NaN is the least or the greatest only when there is no number.
SELECT g, min(x), max(x), min_by(y, x), max_by(y, x)
FROM (VALUES (1, nan(), 1), (1, 1e0, 2), (1, infinity(), 3), (1, nan(), 4), (2, nan(), 5), (2, NULL, 6)) t(g, x, y) GROUP BY g ORDER BY g;
-- A null key is skipped, and a null value is kept.
SELECT min_by(y, x), max_by(y, x) FROM (VALUES (1, NULL), (2, 'a string of more than twelve bytes'), (NULL, 'c')) t(x, y);
-- A char compares with its padding, and a zoned timestamp by its instant.
SELECT min(x), max(x) FROM (VALUES CAST('a' AS char(3)), CAST('a' || chr(1) AS char(3))) t(x);
SELECT min(x), max(x) FROM (VALUES TIMESTAMP '2020-01-01 01:00 +02:00', TIMESTAMP '2020-01-01 00:00 UTC') t(x);
SELECT min(x), max(x), bool_and(x), every(x), bool_or(x), count_if(x) FROM (VALUES true, false, NULL) t(x);
-- Too few rows, or no spread, give null.
SELECT variance(x), var_pop(x), stddev(x), stddev_pop(x), covar_samp(x, x), covar_pop(x, x), corr(x, x), regr_intercept(x, x) FROM (VALUES 1e0) t(x);
SELECT corr(x, y), regr_slope(x, y), regr_slope(y, x), geometric_mean(x - 1), geometric_mean(-x) FROM (VALUES (1e0, 1e0), (1e0, 2e0)) t(x, y);
-- One group, very few, few and many.
SELECT count(*), sum(orderkey), sum(nullif(linenumber, 2)), avg(CAST(tax AS decimal(3,2))), min(shipdate), max(comment), max(extendedprice),
       stddev(quantity), corr(quantity, extendedprice), geometric_mean(partkey) FROM lineitem;
SELECT returnflag, linestatus, count(*), count(nullif(linenumber, 2)), sum(orderkey * partkey), avg(CAST(extendedprice AS decimal(15,2))),
       sum(quantity), min(partkey - suppkey), max(comment), var_pop(tax), regr_intercept(extendedprice, quantity)
FROM lineitem GROUP BY 1, 2 ORDER BY 1, 2;
SELECT suppkey % 11, count_if(tax > 0.04), sum(nullif(linenumber, 2) - 4), avg(partkey), bitwise_and_agg(orderkey * 4 + 1),
       min_by(comment, orderkey * 8 + linenumber) FROM lineitem GROUP BY 1 ORDER BY 1;
SELECT sum(n * n), sum(s * n), sum(a), sum(low), max(high), count(s)
FROM (SELECT count(*) n, sum(nullif(linenumber, 1)) s, avg(CAST(quantity AS decimal(25,2))) a, min(partkey) low, min(shipmode) high
      FROM lineitem GROUP BY orderkey);
