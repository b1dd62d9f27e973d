-- Each operator, on keys that are few, many, null and skewed.

-- filter_range
SELECT count(*), sum(x) FROM facts WHERE k1m BETWEEN 1000 AND 500000 AND y < 0.5;
-- filter_rare
SELECT count(*), max(name), sum(price) FROM facts WHERE k1m = 4242;
-- filter_or
SELECT count(*) FROM facts WHERE k10 = 3 OR k1k < 50 OR (flag AND tiny > 90);
-- filter_in
SELECT count(*) FROM facts WHERE k200k IN (5, 77, 1234, 9999, 15000, 42424, 77777, 100001, 150000, 180000, 190001, 199999);
-- filter_in_text
SELECT count(*) FROM facts WHERE code IN ('kaka0', 'riri3', 'tonmel7', 'suno12', 'vivi40', 'lolo9', 'pean1');
-- filter_nulls
SELECT count(holey), count(rare_name) FROM facts WHERE holey IS NULL OR rare_name IS NOT NULL;
-- filter_sorted
SELECT sum(x) FROM facts WHERE id BETWEEN 1000000 AND 1001000;

-- join_inner
SELECT sum(weight) FROM facts JOIN dims ON k200k = k;
-- join_selective
SELECT sum(x) FROM facts JOIN dims ON k200k = k WHERE weight = 7;
-- join_payload
SELECT region, count(*), max(dims.name) FROM facts JOIN dims ON k200k = k GROUP BY 1 ORDER BY 1;
-- join_left
SELECT count(*), sum(weight) FROM facts LEFT JOIN dims ON k1m = k;
-- join_right
SELECT count(*), sum(x) FROM facts RIGHT JOIN dims ON skewed = k;
-- join_full
SELECT count(id), count(k) FROM facts FULL JOIN dims ON k1m = low;
-- join_semi
SELECT count(*) FROM facts WHERE k1m IN (SELECT low FROM dims);
-- join_anti
SELECT count(*) FROM dims WHERE NOT EXISTS (SELECT 1 FROM facts WHERE k1m = low);
-- join_not_in
SELECT count(*) FROM facts WHERE holey NOT IN (SELECT low FROM dims);
-- join_mark
SELECT count(*) FROM facts WHERE k10 = 1 OR k1m IN (SELECT high FROM dims);
-- join_large
SELECT sum(a.x * b.y) FROM facts a JOIN facts b ON a.k1m = b.id;
-- join_many_to_many
SELECT sum(a.k1k + b.k1k) FROM facts a JOIN facts b ON a.k1m = b.k1m;
-- join_two_keys
SELECT count(*) FROM facts a JOIN facts b ON a.k200k = b.k1m AND a.k10 = b.k10;
-- join_residual
SELECT count(*) FROM facts JOIN dims ON k200k = k AND tiny < weight;
-- join_nulls
SELECT sum(weight) FROM facts JOIN dims ON holey = k;
-- join_null_safe
SELECT sum(weight) FROM facts JOIN dims ON holey IS NOT DISTINCT FROM nullif(k, 0);
-- join_skewed
SELECT sum(a.x * b.y) FROM facts a JOIN facts b ON a.skewed = b.id;
-- join_star
SELECT sum(a.weight + b.weight + c.weight) FROM facts JOIN dims a ON k200k = a.k JOIN dims b ON skewed = b.k JOIN dims c ON small = c.k;
-- join_range
SELECT count(*) FROM facts JOIN dims ON k1m BETWEEN low AND high WHERE id < 300000;
-- join_inequality
SELECT count(*) FROM few JOIN dims ON few.x < weight;
-- join_cross
SELECT sum(few.x * weight) FROM few CROSS JOIN dims WHERE dims.k < 30000;
-- join_correlated
SELECT count(*) FROM facts a WHERE x > (SELECT avg(x) FROM facts b WHERE b.k200k = a.k200k);

-- group_none
SELECT count(*), sum(k1m), avg(x), min(price), max(d) FROM facts;
-- group_few
SELECT k10, count(*), sum(price), avg(x) FROM facts GROUP BY 1 ORDER BY 1;
-- group_few_text
SELECT max(n), count(*) FROM (SELECT sum(x) n FROM facts GROUP BY tag, flag, k10);
-- group_many
SELECT max(n), count(*) FROM (SELECT sum(x) n FROM facts GROUP BY k1m);
-- group_unique
SELECT max(n), count(*) FROM (SELECT count(*) n FROM facts GROUP BY k1m, k200k, k1k);
-- group_runs
SELECT max(n), count(*) FROM (SELECT sum(x) n FROM facts GROUP BY run);
-- group_skewed
SELECT max(n), count(*) FROM (SELECT sum(x) n FROM facts GROUP BY skewed);
-- group_nulls
SELECT max(n), count(*) FROM (SELECT count(holey) n FROM facts GROUP BY rare_name);
-- group_top
SELECT name, count(*) FROM facts GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- group_filtered
SELECT k10, sum(x) FILTER (WHERE flag), count(*) FILTER (WHERE tiny > 50), max(y) FILTER (WHERE k1k < 9) FROM facts GROUP BY 1 ORDER BY 1;
-- group_rollup
SELECT max(n), count(*) FROM (SELECT sum(x) n FROM facts GROUP BY ROLLUP (k10, tag, k1k));
-- group_cube
SELECT max(n), count(*) FROM (SELECT sum(x) n FROM facts GROUP BY CUBE (k10, tag, flag, tiny));
-- group_sets
SELECT max(n), count(*) FROM (SELECT sum(x) n FROM facts GROUP BY GROUPING SETS ((k200k), (d), (tag, k10)));
-- distinct_rows
SELECT count(*) FROM (SELECT DISTINCT k1k, tag, k10 FROM facts);
-- distinct_count
SELECT count(DISTINCT k1m) FROM facts;
-- distinct_grouped
SELECT k10, count(DISTINCT name) FROM facts GROUP BY 1 ORDER BY 1;
-- distinct_several
SELECT k10, count(DISTINCT k200k), count(DISTINCT d), sum(x) FROM facts GROUP BY 1 ORDER BY 1;

-- sort_integer
SELECT k1m FROM facts ORDER BY k1m OFFSET 1999995;
-- sort_sorted
SELECT id, x FROM facts ORDER BY id OFFSET 1999995;
-- sort_keys
SELECT id FROM facts ORDER BY tag, d DESC, id OFFSET 1999995;
-- sort_payload
SELECT id, name, price, x, tag, d FROM facts ORDER BY k1m, id OFFSET 1999995;
-- sort_nulls
SELECT holey, id FROM facts ORDER BY holey NULLS FIRST, id OFFSET 1999995;
-- top_few
SELECT id, name, price FROM facts ORDER BY x DESC, id LIMIT 10;
-- top_many
SELECT sum(id) FROM (SELECT id FROM facts ORDER BY x, id LIMIT 100000);
-- top_text
SELECT url FROM texts ORDER BY url LIMIT 10;
-- top_against_order
SELECT id, x FROM facts ORDER BY id DESC LIMIT 10;

-- window_row_number
SELECT sum(n * k10) FROM (SELECT k10, row_number() OVER (PARTITION BY k1k ORDER BY x, id) n FROM facts);
-- window_rank_all
SELECT sum(n) FROM (SELECT rank() OVER (ORDER BY k1m) n FROM facts);
-- window_first_of_each
SELECT sum(id) FROM (SELECT id, row_number() OVER (PARTITION BY k200k ORDER BY ts DESC, id) n FROM facts) WHERE n = 1;
-- window_lag
SELECT sum(abs(n)) FROM (SELECT x - lag(x) OVER (PARTITION BY k200k ORDER BY id) n FROM facts);
-- window_running
SELECT max(n) FROM (SELECT sum(price) OVER (PARTITION BY tag ORDER BY id) n FROM facts);
-- window_sliding
SELECT sum(n) FROM (SELECT max(x) OVER (ORDER BY id ROWS BETWEEN 100 PRECEDING AND CURRENT ROW) n FROM facts);
-- window_range
SELECT sum(n) FROM (SELECT count(*) OVER (PARTITION BY k10 ORDER BY k1m RANGE BETWEEN 50 PRECEDING AND 50 FOLLOWING) n FROM facts);
-- window_whole
SELECT max(n) FROM (SELECT x / sum(x) OVER (PARTITION BY k1k) n FROM facts);
-- window_tiles
SELECT sum(n), sum(p) FROM (SELECT ntile(10) OVER w n, percent_rank() OVER w p FROM facts WINDOW w AS (PARTITION BY k10 ORDER BY x, id));
-- window_last_known
SELECT sum(n) FROM (SELECT <<last_value(holey) IGNORE NULLS ~ last_value(holey IGNORE NULLS)>> OVER (PARTITION BY k1k ORDER BY id) n FROM facts);
-- window_moving_average
SELECT sum(n) FROM (SELECT avg(x) OVER (PARTITION BY k1k ORDER BY id ROWS 6 PRECEDING) n FROM facts);

-- unnest_array
SELECT sum(n * k) FROM nested CROSS JOIN UNNEST(numbers) u(n);
-- unnest_grouped
SELECT w, count(*) FROM nested CROSS JOIN UNNEST(words) u(w) GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5;
-- set_union_all
SELECT sum(v) FROM (SELECT k1m v FROM facts UNION ALL SELECT k200k FROM facts UNION ALL SELECT k FROM dims);
-- set_union
SELECT count(*) FROM (SELECT k1m FROM facts UNION SELECT sparse FROM facts);
-- set_intersect
SELECT count(*) FROM (SELECT k1m FROM facts INTERSECT SELECT low FROM dims);
-- set_except
SELECT count(*) FROM (SELECT name FROM dims EXCEPT SELECT rare_name FROM facts);
-- set_except_all
SELECT count(*) FROM (SELECT k200k FROM facts EXCEPT ALL SELECT skewed FROM facts);
-- recursive_tree
WITH RECURSIVE r(k, depth) AS (SELECT k, 0 FROM dims WHERE k = 1 UNION ALL SELECT dims.k, depth + 1 FROM r JOIN dims ON parent = r.k) SELECT count(*), max(depth) FROM r;
-- shared_subquery
WITH s AS (SELECT k200k k, sum(x) v FROM facts GROUP BY 1) SELECT count(*) FROM s a JOIN s b ON a.k = b.k + 1 WHERE a.v > b.v;
