-- Nothing but nulls gives null, and a count of zero.
SELECT approx_distinct(x), approx_distinct(x, 5), approx_set(x), make_set_digest(x), qdigest_agg(x), tdigest_agg(x), numeric_histogram(2, x), approx_percentile(x, 1.5), approx_percentile(x, 1, 0.5, 0.1), approx_percentile(1, CAST(NULL AS double)), approx_distinct(1, NULL) FROM (VALUES CAST(NULL AS integer)) t (x);
SELECT merge(CAST(NULL AS hyperloglog)), merge(CAST(NULL AS tdigest)), merge(CAST(NULL AS qdigest(bigint))), merge_set_digest(CAST(NULL AS setdigest));
-- Few distinct values are counted exactly, whatever their type.
SELECT approx_distinct(name), approx_distinct(regionkey, 0.05), approx_distinct(regionkey > 2, 5), approx_distinct(NULL), approx_distinct(ARRAY[regionkey * 1e0]), approx_distinct(CAST(nationkey AS decimal(30, 2))), approx_distinct(DISTINCT regionkey), cardinality(approx_set(name)), cardinality(approx_set(regionkey * 0.5e0)) FROM nation;
SELECT approx_distinct(z) FROM (VALUES TIMESTAMP '2020-01-01 05:00 +01:00', TIMESTAMP '2020-01-01 04:00 UTC') t (z);
SELECT sum(d), sum(cardinality(s)), sum(cardinality(m)), sum(p), sum(a[1]), sum(value_at_quantile(q, 0.5)), sum(value_at_quantile(t, 0.75)), sum(cardinality(h)) FROM (SELECT approx_distinct(shipmode) d, approx_set(linenumber) s, make_set_digest(shipmode) m, approx_percentile(partkey, 0.5) p, approx_percentile(partkey, ARRAY[0.3]) a, qdigest_agg(linenumber) q, tdigest_agg(partkey) t, numeric_histogram(3, partkey) h FROM lineitem GROUP BY orderkey);
-- approx
SELECT returnflag, approx_distinct(comment), approx_distinct(partkey), approx_distinct(suppkey), approx_distinct(orderkey, 0.0040625), cardinality(approx_set(comment)), cardinality(make_set_digest(comment)) FROM lineitem GROUP BY 1 ORDER BY 1;
SELECT approx_distinct(nationkey, 0.004) FROM nation;
-- Sketches merge, and survive a trip through bytes.
SELECT cardinality(merge(CAST(CAST(h AS varbinary) AS hyperloglog))), cardinality(merge(CAST(h AS p4hyperloglog))), cardinality(merge_set_digest(CAST(CAST(s AS varbinary) AS setdigest))), value_at_quantile(merge(CAST(CAST(t AS varbinary) AS tdigest)), 0.5), value_at_quantile(merge(CAST(CAST(q AS varbinary) AS qdigest(double))), 0.5) FROM (SELECT approx_set(nationkey % 7) h, make_set_digest(name) s, tdigest_agg(nationkey) t, qdigest_agg(nationkey * -1e0) q FROM nation GROUP BY regionkey);
-- approx
SELECT cardinality(merge(h)), cardinality(merge_set_digest(s)), values_at_quantiles(merge(t), ARRAY[0.1, 0.5, 0.99]), values_at_quantiles(merge(q), ARRAY[0.3, 0.5, 0.99]) FROM (SELECT approx_set(orderkey) h, make_set_digest(orderkey) s, tdigest_agg(extendedprice) t, qdigest_agg(orderkey) q FROM lineitem GROUP BY shipmode);
SELECT cardinality(empty_approx_set()), cardinality(merge(empty_approx_set())), cardinality(CAST(empty_approx_set() AS p4hyperloglog));
SELECT CAST(CAST(empty_approx_set() AS p4hyperloglog) AS varbinary);
SELECT CAST(x'00' AS qdigest(varchar));
-- Percentiles of few values are among them; weights are interpolated.
SELECT approx_percentile(nationkey, ARRAY[0.9, 0, 0.04, 0.039, 0.5, 0.96, 1]), approx_percentile(CAST(nationkey AS real), 0.3), approx_percentile(nationkey * 0.5e0, 0.77), approx_percentile(nationkey, CAST(ARRAY[] AS array(double))), approx_percentile(9223372036854775807, 0.5) FROM nation;
SELECT approx_percentile(x * 1e0, x, p), approx_percentile(-x, x, p), approx_percentile(x * 1e0, 2.5, p), approx_percentile(x * 1e0, 10 - x, p), values_at_quantiles(tdigest_agg(x, 3), ARRAY[0.1, 0.5, 0.9]) FROM (VALUES 1, 2, 4, 9) t (x), (VALUES ARRAY[0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1]) u (p);
SELECT approx_percentile(x, 1, 0.5, 0.01), approx_percentile(x * 1e0, 2.7, 0.5, 0.01), approx_percentile(CAST(x AS real), 0.7, 0.25, 0.01) FROM (VALUES 1, 2, 3, 4) t (x);
-- approx
SELECT returnflag, approx_percentile(extendedprice, ARRAY[0.01, 0.5, 0.999]), approx_percentile(orderkey, quantity, 0.4), approx_percentile(orderkey, quantity, 0.4, 0.001) FROM lineitem GROUP BY 1 ORDER BY 1;
SELECT approx_percentile(nationkey, 0, 0.5) FROM nation;
SELECT approx_percentile(nationkey, ARRAY[0.5, NULL]) FROM nation;
SELECT approx_percentile(nationkey, nan()) FROM nation;
SELECT approx_percentile(9007199254740993, 0.5);
SELECT values_at_quantiles(tdigest_agg(1), ARRAY[0.5, 0.25]);
-- Quantile digests.
SELECT values_at_quantiles(q, ARRAY[0, 0.25, 0.3, 0.5, 0.75, 1]), quantile_at_value(q, 3), quantile_at_value(q, 1), quantile_at_value(q, 9), quantile_at_value(q, 10), quantile_at_value(q, 0), value_at_quantile(w, 0.3), quantile_at_value(w, REAL '-2') FROM (SELECT qdigest_agg(x) q, qdigest_agg(CAST(-x AS real), x, 0.001) w FROM (VALUES 1, 2, 4, 9) t (x));
SELECT values_at_quantiles(qdigest_agg(x), ARRAY[0, 0.3, 0.6, 1]), value_at_quantile(qdigest_agg(9007199254740993), 0.5) FROM (VALUES nan(), -1e0, -infinity(), 2e0) t (x);
SELECT qdigest_agg(1, 0);
SELECT qdigest_agg(1, 1, 1);
-- Set digests.
SELECT hash_counts(make_set_digest(x)), hash_counts(make_set_digest(CAST(x AS varchar))), hash_counts(make_set_digest(DATE '1970-01-02')), hash_counts(make_set_digest(CAST(x AS real))) FROM (VALUES 1, 1, -2) t (x);
SELECT hash_counts(make_set_digest(1)) FROM lineitem;
SELECT jaccard_index(a, b), intersection_cardinality(a, b), jaccard_index(a, a) FROM (SELECT make_set_digest(nationkey) a, make_set_digest(nationkey * 3) b FROM nation);
-- approx
SELECT jaccard_index(a, b), intersection_cardinality(a, b), cardinality(a) FROM (SELECT make_set_digest(orderkey) a, make_set_digest(orderkey + 32000) b FROM orders);
SELECT make_set_digest(1e0);
-- Numeric histograms.
SELECT numeric_histogram(3, x), numeric_histogram(2, x, x), numeric_histogram(4, CAST(x AS real)), numeric_histogram(9, x, 0) FROM (VALUES 1e0, 2e0, 4e0, 9e0, 10.5e0, 30e0, 2e0) t (x);
SELECT numeric_histogram(3, nationkey), numeric_histogram(7, nationkey * nationkey * 1e0) FROM nation;
SELECT numeric_histogram(10, linenumber), cardinality(numeric_histogram(200, extendedprice)), reduce(map_values(numeric_histogram(5, extendedprice)), 0e0, (a, b) -> a + b, a -> a) FROM lineitem;
SELECT numeric_histogram(1, 1e0);
