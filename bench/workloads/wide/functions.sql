-- Each family of scalar functions.

-- math_integers
SELECT sum((k1m * 3 + k200k) % 1000 - abs(k1k - 500)), sum(<<k1m / 7 ~ k1m // 7>>) FROM facts;
-- math_doubles
SELECT sum(sqrt(x) * y + x / (y + 1)) FROM facts;
-- math_transcendental
SELECT sum(ln(x + 1) + exp(y) + sin(x) + power(x, y)) FROM facts;
-- math_rounding
SELECT sum(round(x, 2)), sum(floor(x)), sum(ceil(y * 10)) FROM facts;
-- math_bits
SELECT sum(bitwise_xor(bitwise_and(k1m, 4095), k200k)) FROM facts;
-- case_searched
SELECT sum(CASE WHEN k1k < 100 THEN x WHEN k1k < 500 THEN y WHEN flag THEN 1 ELSE 0 END) FROM facts;
-- case_text
SELECT max(CASE k10 WHEN 0 THEN 'none' WHEN 1 THEN 'one' WHEN 2 THEN tag ELSE 'many' END) FROM facts;
-- case_nulls
SELECT sum(coalesce(holey, nullif(k10, 3), 0)), sum(greatest(k1k, tiny, k10)) FROM facts;
-- decimal_multiply
SELECT sum(price * (1 - rate) * (1 + rate)) FROM facts;
-- decimal_divide: about
SELECT sum(price / (1 + rate)) FROM facts;
-- decimal_round
SELECT sum(round(price * rate, 1)), sum(floor(price)) FROM facts;
-- decimal_long
SELECT sum(big + price), max(big * 3) FROM facts;

-- cast_integer_text
SELECT max(CAST(sparse + id AS varchar)) FROM facts;
-- cast_double_text
SELECT count(nullif(CAST(x AS varchar), '')) FROM facts;
-- cast_decimal_text
SELECT max(CAST(price AS varchar)) FROM facts;
-- cast_timestamp_text
SELECT max(substr(CAST(ts AS varchar), 1, 19)) FROM facts;
-- cast_text_integer
SELECT sum(CAST(integer_text AS bigint)) FROM texts;
-- cast_text_double
SELECT sum(CAST(number_text AS double)) FROM texts;
-- cast_text_decimal
SELECT sum(CAST(number_text AS decimal(12, 3))) FROM texts;
-- cast_text_timestamp
SELECT sum(second(CAST(time_text AS timestamp))) FROM texts;
-- cast_text_uuid
SELECT count(DISTINCT CAST(guid AS uuid)) FROM texts;
-- cast_failing
SELECT count(try_cast(number_text || 'x' AS integer)) FROM texts;
-- cast_numbers
SELECT sum(CAST(x AS bigint)), sum(CAST(price AS double)), sum(CAST(x AS decimal(10, 2))) FROM facts;

-- like_prefix
SELECT count(*) FROM texts WHERE url LIKE 'https://www.ka%';
-- like_suffix
SELECT count(*) FROM texts WHERE url LIKE '%page=7';
-- like_contains
SELECT count(*) FROM texts WHERE line LIKE '%tonmel%';
-- like_parts
SELECT count(*) FROM texts WHERE line NOT LIKE '%zor%quady%est%';
-- like_underscore
SELECT count(*) FROM texts WHERE line LIKE '%k_ri_o%';
-- like_any_case
SELECT count(*) FROM texts WHERE lower(email) LIKE '%kari%';
-- like_long
SELECT count(*) FROM essays WHERE body LIKE '%zorzorzor ka%';
-- regexp_literal
SELECT count(*) FROM texts WHERE regexp_like(line, 'tonmel|quady');
-- regexp_classes
SELECT count(*) FROM texts WHERE regexp_like(email, '^[A-Z][a-z]+\.[a-z]+-\d{2}@[a-z]+\.com$');
-- regexp_wildcards
SELECT count(*) FROM texts WHERE regexp_like(line, '(?i)zor.*qua.*est$');
-- regexp_extract
SELECT max(regexp_extract(url, 'q=([a-z]+)', 1)) FROM texts;
-- regexp_extract_all
SELECT sum(<<cardinality ~ len>>(regexp_extract_all(url, '\d+'))) FROM texts;
-- regexp_replace_group
SELECT max(regexp_replace(url, '^https?://(?:www\.)?([^/]+)/.*$', <<'$1' ~ '\1'>>)) FROM texts;
-- regexp_replace_all
SELECT max(regexp_replace(email, '[^a-z]+', '_'<< ~ , 'g'>>)) FROM texts;

-- text_length
SELECT sum(length(line)), sum(length(accents)) FROM texts;
-- text_case
SELECT max(upper(line)), max(lower(email)) FROM texts;
-- text_case_accents
SELECT max(upper(accents)) FROM texts;
-- text_substr
SELECT max(substr(url, 9, 20)), max(substr(accents, 5, 10)) FROM texts;
-- text_concat
SELECT max(email || ' <' || guid || '>'), max(concat_ws('/', email, integer_text)) FROM texts;
-- text_replace
SELECT max(replace(line, 'ka', 'KAA')) FROM texts;
-- text_trim
SELECT max(trim(padded)), max(rtrim(integer_text, '0')) FROM texts;
-- text_pad
SELECT max(lpad(integer_text, 12, '0')) FROM texts;
-- text_position
SELECT sum(strpos(url, '?q=')), count_if(starts_with(url, 'http:')) FROM texts;
-- text_split_part
SELECT max(split_part(url, '/', 4)) FROM texts;
-- text_split
SELECT sum(<<cardinality ~ len>>(split(line, ' '))) FROM texts;
-- text_reverse
SELECT max(reverse(email)) FROM texts;
-- text_translate
SELECT max(translate(email, 'aeiou', 'AEIOU')) FROM texts;
-- text_distance
SELECT sum(levenshtein_distance(email, padded)) FROM texts WHERE id < 100000;
-- text_format
SELECT max(<<format ~ printf>>('%s: %05d', email, k)) FROM texts;
-- text_compare
SELECT count_if(email < padded), count_if(line >= accents) FROM texts;
-- binary_md5
SELECT max(<<to_hex(md5(to_utf8(email))) ~ upper(md5(email))>>) FROM texts;
-- binary_sha256
SELECT max(<<to_hex(sha256(to_utf8(email))) ~ upper(sha256(email))>>) FROM texts;
-- binary_base64
SELECT max(to_base64(to_utf8(url))) FROM texts;

-- json_first
SELECT max(json_extract_scalar(doc, '$.kind')) FROM documents;
-- json_last
SELECT sum(CAST(json_extract_scalar(doc, '$.total') AS double)) FROM documents;
-- json_several
SELECT max(json_extract_scalar(doc, '$.user.name')), max(json_extract_scalar(doc, '$.items[0].sku')), max(json_extract_scalar(doc, '$.user.age')) FROM documents;
-- json_subtree
SELECT sum(json_array_length(json_extract(doc, '$.items'))) FROM documents;
-- json_standard
SELECT max(<<json_value(doc, 'lax $.user.name') ~ json_extract_string(doc, '$.user.name')>>) FROM documents;
-- json_to_array
SELECT sum(array_max(<<CAST(json_parse(list) AS array(bigint)) ~ from_json(list, '["BIGINT"]')>>)) FROM documents;
-- json_from_array
SELECT sum(length(<<json_format(CAST(words AS json)) ~ to_json(words)>>)) FROM nested;

-- date_fields
SELECT sum(year(d) + month(d) + day(d) + day_of_week(d)) FROM facts;
-- date_timestamp_fields
SELECT sum(year(ts) + month(ts) + hour(ts) + minute(ts)) FROM facts;
-- date_weeks
SELECT sum(week(ts) + quarter(ts) + day_of_year(ts)) FROM facts;
-- date_trunc
SELECT count(DISTINCT date_trunc('month', ts)), count(DISTINCT date_trunc('hour', ts)) FROM facts;
-- date_add
SELECT count_if(ts + INTERVAL '3' MONTH > ts_key), count_if(ts + INTERVAL '36' HOUR > ts_key) FROM facts;
-- date_diff
SELECT sum(<<date_diff ~ date_sub>>('day', ts_key, ts)), sum(<<date_diff ~ date_sub>>('hour', ts_key, ts)) FROM facts;
-- date_of_timestamp
SELECT count_if(CAST(ts AS date) > d), sum(to_unixtime(ts)) FROM facts;
-- date_format
SELECT max(<<date_format(ts, '%Y-%m-%d %H:%i') ~ strftime(ts, '%Y-%m-%d %H:%M')>>) FROM facts;
-- date_parse
SELECT sum(second(<<date_parse(time_text, '%Y-%m-%d %H:%i:%s') ~ strptime(time_text, '%Y-%m-%d %H:%M:%S')>>)) FROM texts;
-- date_zone
SELECT sum(hour(<<from_unixtime ~ to_timestamp>>(k1m * 1500) AT TIME ZONE 'America/New_York')) FROM facts WHERE id < 500000;

-- array_subscript
SELECT sum(numbers[1] + <<cardinality ~ len>>(numbers)) FROM nested;
-- array_contains
SELECT count_if(contains(numbers, 42)), count_if(contains(words, 'kari')) FROM nested;
-- array_transform
SELECT sum(array_max(<<transform ~ list_transform>>(numbers, n -> n * 2 + k))) FROM nested;
-- array_filter
SELECT sum(<<cardinality ~ len>>(filter(numbers, n -> n % 3 = 0))) FROM nested;
-- array_reduce
SELECT sum(<<reduce(numbers, 0, (s, n) -> s + n, s -> s) ~ list_reduce(numbers, (s, n) -> s + n)>>) FROM nested;
-- array_sort
SELECT sum(array_sort(numbers)[1]) FROM nested;
-- array_distinct
SELECT sum(<<cardinality ~ len>>(array_distinct(numbers))) FROM nested;
-- array_intersect
SELECT sum(<<cardinality ~ len>>(array_intersect(numbers, others))), count_if(arrays_overlap(numbers, others)) FROM nested;
-- array_concat
SELECT sum(array_min(numbers || others)) FROM nested;
-- array_join
SELECT max(array_join(words, ',')) FROM nested;
-- array_construct
SELECT sum(array_max(ARRAY[k1m, k200k, id])) FROM facts;
-- map_lookup
SELECT sum(<<element_at(counts, 'tonka') ~ counts['tonka']>>) FROM nested;
-- map_values
SELECT sum(array_max(map_values(counts))), max(map_keys(counts)[1]) FROM nested;
-- row_field
SELECT sum(place.zip), max(place.city) FROM nested;
