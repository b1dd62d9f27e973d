-- Groups without rows, or with only null keys, give null.
SELECT histogram(name), map_agg(name, 1), map_union(MAP(ARRAY[name], ARRAY[1])), max(name, 2), min_by(name, name, 2), checksum(name), skewness(nationkey), reduce_agg(nationkey, 0, (a, b) -> a + b, (a, b) -> a + b), approx_most_frequent(2, name, 9) FROM nation WHERE comment = '';
SELECT max(NULL), max(NULL, 2), max(1, NULL), histogram(NULL), map_agg(NULL, NULL), checksum(NULL), multimap_agg(1, NULL), map_union(NULL), map_union(MAP());
-- Keys are the same when they are not distinct.
SELECT histogram(x)[0e0], cardinality(map_agg(x, 1)), cardinality(histogram(CAST(x AS real))), cardinality(histogram(ARRAY[x, NULL])), cardinality(histogram(ROW(x, 'a long string of text'))) FROM (VALUES 0e0, nan(), -nan(), -0e0, 1e0, NULL) t (x);
SELECT map_values(histogram(z)), map_values(histogram(CAST(z AS time with time zone))), map_values(histogram(m)) FROM (VALUES (TIMESTAMP '2020-01-01 05:00 +01:00', MAP(ARRAY[1, 2], ARRAY[3, 4])), (TIMESTAMP '2020-01-01 04:00 UTC', MAP(ARRAY[2, 1], ARRAY[4, 3]))) t (z, m);
SELECT map_agg(k, v), map_agg(v, k) FROM (VALUES (1, NULL), (1, NULL), (2, 'a value that is long'), (3, 'b'), (NULL, 'c')) t (k, v);
SELECT returnflag, histogram(shipinstruct), histogram(linenumber), histogram(CAST(tax AS decimal(30, 2))), map_union(MAP(ARRAY[shipmode], ARRAY[ARRAY[length(shipmode)]])), cardinality(histogram(comment)), approx_most_frequent(2, linenumber, 10) FROM lineitem GROUP BY 1;
SELECT checksum(h), checksum(m), checksum(u) FROM (SELECT histogram(shipinstruct) h, map_agg(linenumber, comment) m, map_union(MAP(ARRAY[linenumber, -linenumber], ARRAY[tax, NULL])) u FROM lineitem GROUP BY orderkey);
-- The n least and greatest: NaN loses both ways, and a null value is kept.
SELECT max(x, 3), min(x, 3), max_by(x, x, 9), min_by(v, x, 2), max(ARRAY[x]), min(ARRAY[x]), max(ROW(x, 1), 2) FROM (VALUES (1e0, NULL), (nan(), 'n'), (2e0, 'b')) t (x, v);
SELECT returnflag, max(comment, 3), min(extendedprice, 4), max_by(comment, orderkey * 10 + linenumber, 2), min_by(ARRAY[partkey], ROW(shipdate, orderkey, linenumber), 3), checksum(comment), cardinality(max(partkey, 10000)), max(partkey, 10000)[5000] FROM lineitem GROUP BY 1;
SELECT checksum(a), checksum(b) FROM (SELECT max(comment, 3) a, min_by(comment, -linenumber, 5) b FROM lineitem GROUP BY orderkey);
SELECT max(nationkey, 0) FROM nation;
SELECT max_by(name, nationkey, 10001) FROM nation;
-- Extremes go by value, not by bits.
SELECT min(a), max(a), min(r), max(r), min(u), max(u), min(t), max(t), min_by(m, a), max_by(j, u), any_value(ROW(m, 1)) IS NULL, min(t, 2) FROM (VALUES (ARRAY[256], ROW('b', 1), UUID 'f2151fd2-7586-11e9-8f9e-2a86e4085a59', TIME '05:00:00+04:00', MAP(ARRAY[1], ARRAY[2]), ARRAY['x']), (ARRAY[1, 9], ROW('ab', 2), UUID '12151fd2-7586-11e9-8f9e-2a86e4085a59', TIME '03:00:00+00:00', NULL, ARRAY['y'])) t (a, r, u, t, m, j);
SELECT max(x) FROM (VALUES ARRAY[1, NULL], ARRAY[1, 2]) t (x);
SELECT min(ROW(1, x), 2) FROM (VALUES NULL, 2) t (x);
SELECT max(MAP(ARRAY[1], ARRAY[1]));
SELECT min_by(1, MAP(ARRAY[1], ARRAY[1]));
-- Checksums have Trino's bytes.
SELECT checksum(nationkey), checksum(name), checksum(nationkey > 3), checksum(CAST(-nationkey AS tinyint)), checksum(nationkey * -1.5e0), checksum(CAST(-nationkey AS real)), checksum(nan()), checksum(CAST(-nationkey AS decimal(9, 2))), checksum(CAST(-nationkey AS decimal(30, 22))), checksum(CAST(name AS char(30))), checksum(to_utf8(name)), checksum(NULLIF(regionkey, 1)) FROM nation;
SELECT checksum(DATE '1960-01-02'), checksum(TIME '01:02:03.456'), checksum(TIMESTAMP '1960-01-02 03:04:05.678'), checksum(TIMESTAMP '1960-01-02 03:04:05.678901234'), checksum(TIMESTAMP '1960-01-02 03:04:05.678 +01:00'), checksum(TIMESTAMP '1960-01-02 03:04:05.678901 Asia/Tokyo'), checksum(TIME '01:02:03.456+05:00'), checksum(TIME '21:02:03.456789012345-05:00'), checksum(INTERVAL '-3' DAY), checksum(INTERVAL '-3' MONTH);
SELECT checksum(ARRAY[1, NULL, 2]), checksum(ROW(1, NULL, 'a')), checksum(MAP(ARRAY[1, 2], ARRAY[3, NULL])), checksum(UUID '12151fd2-7586-11e9-8f9e-2a86e4085a59'), checksum(IPADDRESS '10.0.0.1'), checksum(ARRAY[ROW(ARRAY['a'], 1e0)]);
SELECT checksum(ROW(-5)), checksum(ROW(BIGINT '-5')), checksum(ROW(TINYINT '-5')), checksum(ROW(SMALLINT '-5')), checksum(ROW(true)), checksum(ROW(false)), checksum(ROW(-5e0)), checksum(ROW(REAL '-5')), checksum(ROW(DECIMAL '-0.5')), checksum(ROW(CAST(-5 AS decimal(30,0)))), checksum(ROW('a')), checksum(ROW(CAST('a' AS char(3)))), checksum(ROW(DATE '1969-12-27')), checksum(ROW(TIME '00:00:00.000000000005')), checksum(ROW(TIMESTAMP '1969-12-31 23:59:59.999995')), checksum(ROW(TIMESTAMP '1970-01-01 00:00:00.000005000007')), checksum(ROW(TIMESTAMP '1970-01-01 00:00:00.005 UTC')), checksum(ROW(TIMESTAMP '1970-01-01 00:00:00.005000000007 UTC')), checksum(ROW(TIME '00:00:00.000000005+00:00')), checksum(ROW(TIME '00:00:00.000000000005+00:00')), checksum(ROW(INTERVAL '-5' MONTH)), checksum(ROW(INTERVAL '-0.005' SECOND)), checksum(ROW(UUID '05000000-0000-0000-0700-000000000000')), checksum(ROW(IPADDRESS '500::700:0:0:0')), checksum(ROW(ARRAY[5])), checksum(ROW(MAP(ARRAY[5],ARRAY[7])));
-- Shapes.
SELECT returnflag, skewness(extendedprice), kurtosis(extendedprice), skewness(linenumber), kurtosis(linenumber) FROM lineitem GROUP BY 1;
SELECT n, skewness(x), kurtosis(x) FROM (VALUES 1, 2, 4, 9, 20) t (x) JOIN (VALUES 2, 4, 9, 20) u (n) ON x <= n GROUP BY n;
-- reduce_agg skips nulls.
SELECT reduce_agg(x, 10, (a, b) -> a + b, (a, b) -> a + b - 10), reduce_agg(x, true, (a, b) -> a AND b < 2, (a, b) -> a AND b), reduce_agg(x, 0, (a, b) -> a + b, (a, b) -> a + b ORDER BY x DESC), reduce_agg(x, NULL, (a, b) -> a, (a, b) -> a) FROM (VALUES 1, NULL, 2) t (x);
SELECT returnflag, reduce_agg(partkey, BIGINT '0', (a, b) -> a + b, (a, b) -> a + b), reduce_agg(NULLIF(shipmode, 'AIR'), 0, (a, b) -> a + 1, (a, b) -> a + b) FROM lineitem GROUP BY 1;
SELECT checksum(r) FROM (SELECT reduce_agg(linenumber, 1, (a, b) -> a * b, (a, b) -> a * b) r FROM lineitem GROUP BY orderkey);
SELECT reduce_agg(nationkey, 1, (a, b) -> a / 0, (a, b) -> a) FROM nation;
-- Frequent values stand out from many rare ones.
-- approx
SELECT approx_most_frequent(2, IF(linenumber < 3, 'the frequent value ' || CAST(linenumber AS varchar), comment), 100), approx_most_frequent(2, IF(linenumber < 3, -linenumber, orderkey), 100) FROM lineitem;
SELECT approx_most_frequent(1, name, 10) FROM nation;
