-- Small queries, large results, and the ways in other than one server.

-- small_constant
SELECT 1 + 1;
-- small_group
SELECT tag, count(*), sum(x) FROM few GROUP BY 1 ORDER BY 1 LIMIT 3;
-- small_join
SELECT count(*) FROM few a JOIN few b ON a.k = b.id WHERE a.x < b.x;
-- small_limit
SELECT count(name) FROM (SELECT name FROM facts LIMIT 10);

-- command_group: command
SELECT tag, count(*), sum(price) FROM facts GROUP BY 1 ORDER BY 1;
-- command_join: command
SELECT region, sum(x) FROM facts JOIN dims ON k200k = k GROUP BY 1 ORDER BY 1;
-- print_csv: csv
SELECT * FROM sample;
-- print_csv_text: csv
SELECT id, url, line FROM texts;
-- print_json: json
SELECT * FROM sample;
-- print_json_nested: json
SELECT id, numbers, words, counts FROM nested;

-- cluster_group: cluster
SELECT max(n), count(*) FROM (SELECT sum(x) n FROM facts GROUP BY name);
-- cluster_join: cluster
SELECT sum(a.x * b.y) FROM facts a JOIN facts b ON a.k1m = b.id;
-- cluster_skewed: cluster
SELECT sum(a.x * b.y) FROM facts a JOIN facts b ON a.skewed = b.id;
-- cluster_sort: cluster
SELECT id FROM facts ORDER BY x, id OFFSET 1999995;
-- cluster_window: cluster
SELECT sum(n * k10) FROM (SELECT k10, row_number() OVER (PARTITION BY k1k ORDER BY x, id) n FROM facts);
