-- Each type as the key of a join, a grouping and a sort.

-- key_join_sparse
SELECT sum(weight) FROM facts JOIN dims USING (sparse);
-- key_join_double
SELECT sum(weight) FROM facts JOIN dims USING (double_key);
-- key_join_decimal
SELECT sum(weight) FROM facts JOIN dims USING (decimal_key);
-- key_join_long_decimal
SELECT sum(weight) FROM facts JOIN dims USING (big);
-- key_join_timestamp
SELECT sum(weight) FROM facts JOIN dims USING (ts_key);
-- key_join_short_text
SELECT sum(weight) FROM facts JOIN dims USING (code);
-- key_join_text
SELECT sum(weight) FROM facts JOIN dims USING (name);
-- key_join_long_text
SELECT sum(a.id - b.id * 2) FROM essays a JOIN essays b USING (body);
-- key_join_array
SELECT count(*) FROM nested a JOIN nested b USING (pair) WHERE b.k < 100;

-- key_group_sparse
SELECT max(n), count(*) FROM (SELECT count(*) n FROM facts GROUP BY sparse);
-- key_group_double
SELECT max(n), count(*) FROM (SELECT count(*) n FROM facts GROUP BY double_key);
-- key_group_decimal
SELECT max(n), count(*) FROM (SELECT count(*) n FROM facts GROUP BY decimal_key);
-- key_group_long_decimal
SELECT max(n), count(*) FROM (SELECT count(*) n FROM facts GROUP BY big);
-- key_group_timestamp
SELECT max(n), count(*) FROM (SELECT count(*) n FROM facts GROUP BY ts_key);
-- key_group_short_text
SELECT max(n), count(*) FROM (SELECT count(*) n FROM facts GROUP BY code);
-- key_group_text
SELECT max(n), count(*) FROM (SELECT count(*) n FROM facts GROUP BY name);
-- key_group_real
SELECT max(n), count(*) FROM (SELECT count(*) n FROM facts GROUP BY real_key);
-- key_group_narrow
SELECT max(n), count(*) FROM (SELECT count(*) n FROM facts GROUP BY flag, tiny, d);
-- key_group_url
SELECT max(n), count(*) FROM (SELECT count(*) n FROM texts GROUP BY url);
-- key_group_long_text
SELECT max(n), count(*) FROM (SELECT count(*) n FROM essays GROUP BY body);
-- key_group_array
SELECT max(n), count(*) FROM (SELECT count(*) n FROM nested GROUP BY pair);
-- key_group_row
SELECT max(n), count(*) FROM (SELECT count(*) n FROM nested GROUP BY place);

-- key_sort_double
SELECT id FROM facts ORDER BY x, id OFFSET 1999995;
-- key_sort_long_decimal
SELECT id FROM facts ORDER BY big, id OFFSET 1999995;
-- key_sort_timestamp
SELECT id FROM facts ORDER BY ts, id OFFSET 1999995;
-- key_sort_text
SELECT id FROM facts ORDER BY name, id OFFSET 1999995;
-- key_sort_url
SELECT id FROM texts ORDER BY url, id OFFSET 999995;
-- key_sort_long_text
SELECT id FROM essays ORDER BY body, id OFFSET 49995;
-- key_sort_array
SELECT id FROM nested ORDER BY numbers, id OFFSET 499995;
