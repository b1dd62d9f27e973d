-- Each family of aggregate functions.

-- aggregate_moments
SELECT k10, stddev(x), var_pop(y), covar_pop(x, x + y), regr_slope(x + y, x) FROM facts GROUP BY 1 ORDER BY 1;
-- aggregate_booleans
SELECT k10, bool_and(flag), bool_or(tiny > 98), count_if(flag) FROM facts GROUP BY 1 ORDER BY 1;
-- aggregate_decimals: about
SELECT sum(a), max(s) FROM (SELECT avg(price) a, sum(big) s FROM facts GROUP BY k1k);
-- aggregate_text_extremes
SELECT max(a), min(b) FROM (SELECT min(url) a, max(email) b FROM texts GROUP BY k);
-- aggregate_max_by
SELECT sum(a), max(b) FROM (SELECT max_by(id, x) a, min_by(name, y) b FROM facts GROUP BY k1k);
-- aggregate_max_by_many
SELECT max(a) FROM (SELECT max_by(tag, id) a FROM facts GROUP BY k200k);
-- aggregate_max_n
SELECT sum(a[3]) FROM (SELECT max(x, 3) a FROM facts GROUP BY k1k);
-- aggregate_any_value
SELECT max(a) FROM (SELECT any_value(name) a FROM facts GROUP BY k200k);
-- aggregate_approx_distinct: about
SELECT approx_distinct(k1m), approx_distinct(name) FROM facts;
-- aggregate_approx_distinct_groups: about
SELECT sum(a) FROM (SELECT approx_distinct(k1m) a FROM facts GROUP BY k1k);
-- aggregate_percentile: about
SELECT approx_percentile(x, 0.9) FROM facts;
-- aggregate_percentile_groups: about
SELECT sum(a) FROM (SELECT approx_percentile(k1m, 0.5) a FROM facts GROUP BY k1k);
-- aggregate_array
SELECT sum(array_max(a)) FROM (SELECT array_agg(k1m) a FROM facts GROUP BY k200k);
-- aggregate_array_ordered
SELECT max(a[1]) FROM (SELECT array_agg(tag ORDER BY id) a FROM facts GROUP BY k1k);
-- aggregate_array_distinct
SELECT sum(<<cardinality ~ len>>(a)) FROM (SELECT array_agg(DISTINCT tag) a FROM facts GROUP BY d);
-- aggregate_listagg
SELECT max(a) FROM (SELECT <<listagg(tag, ',') WITHIN GROUP (ORDER BY id) ~ string_agg(tag, ',' ORDER BY id)>> a FROM facts GROUP BY k200k);
-- aggregate_histogram
SELECT sum(cardinality(a)) FROM (SELECT histogram(tag) a FROM facts GROUP BY k1k);
-- aggregate_shape: about
SELECT k10, skewness(x * x), corr(x, x + y) FROM facts GROUP BY 1 ORDER BY 1;
-- aggregate_bits
SELECT k10, <<bitwise_or_agg ~ bit_or>>(k1m), geometric_mean(x + 1) FROM facts GROUP BY 1 ORDER BY 1;
-- aggregate_time_extremes
SELECT count_if(a < b) FROM (SELECT min(ts) a, max(ts) b FROM facts GROUP BY k200k);
-- aggregate_percentiles: about
SELECT sum(a[2]) FROM (SELECT approx_percentile(x, <<ARRAY[0.5, 0.99] ~ [0.5, 0.99]::FLOAT[]>>) a FROM facts GROUP BY k10);
-- aggregate_percentile_many: about
SELECT sum(a) FROM (SELECT approx_percentile(x, 0.5) a FROM facts WHERE id < 500000 GROUP BY small);
-- aggregate_approx_distinct_many: about
SELECT sum(a) FROM (SELECT approx_distinct(k1m) a FROM facts GROUP BY k200k);
-- aggregate_frequent
SELECT <<cardinality(approx_most_frequent(5, skewed, 100)) ~ len(approx_top_k(skewed, 5))>> FROM facts;
-- aggregate_min_by_n
SELECT sum(a[2]) FROM (SELECT min_by(id, x, 5) a FROM facts GROUP BY d);
-- aggregate_map
SELECT sum(cardinality(a)) FROM (SELECT <<map_agg(id, x) ~ map(list(id), list(x))>> a FROM facts GROUP BY k200k);
-- aggregate_array_text
SELECT max(array_max(a)) FROM (SELECT array_agg(email) a FROM texts GROUP BY k);
