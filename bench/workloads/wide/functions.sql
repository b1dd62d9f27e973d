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
-- math_remainder
SELECT sum(x % 7.5E0), sum(sign(x - 500) * abs(y - 0.5E0)) FROM facts;
-- math_signs
SELECT sum(abs(k1m - id) * sign(k1k - 500)), sum(<<bitwise_right_shift_arithmetic(sparse, 30) ~ sparse // 1073741824>>) FROM facts;
-- math_logarithms
SELECT sum(log10(x + 1) + log2(y + 1) + cbrt(x)) FROM facts;
-- math_angles
SELECT sum(atan2(y, x) + cos(radians(x))) FROM facts;
-- case_searched
SELECT sum(CASE WHEN k1k < 100 THEN x WHEN k1k < 500 THEN y WHEN flag THEN 1 ELSE 0 END) FROM facts;
-- case_text
SELECT max(CASE k10 WHEN 0 THEN 'none' WHEN 1 THEN 'one' WHEN 2 THEN tag ELSE 'many' END) FROM facts;
-- case_nulls
SELECT sum(coalesce(holey, nullif(k10, 3), 0)), sum(greatest(k1k, tiny, k10)) FROM facts;
-- case_extremes
SELECT max(greatest(email, padded)), sum(least(id, k * 1000)) FROM texts;
-- decimal_multiply
SELECT sum(price * (1 - rate) * (1 + rate)) FROM facts;
-- decimal_divide: about
SELECT sum(price / (1 + rate)) FROM facts;
-- decimal_round
SELECT sum(round(price * rate, 1)), sum(floor(price)) FROM facts;
-- decimal_long
SELECT sum(big + price), max(big * 3) FROM facts;
-- decimal_long_divide: about
SELECT sum(big / (price + 1)) FROM facts;
-- decimal_long_round
SELECT max(round(big, 2)), sum(CAST(big AS double)) FROM facts;
-- decimal_compare
SELECT count_if(price > big), count_if(price * rate > 100.5) FROM facts;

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
-- cast_date_text
SELECT max(CAST(CAST(ts AS date) AS varchar)) FROM facts;
-- cast_text_date
SELECT sum(year(CAST(substr(time_text, 1, 10) AS date))) FROM texts;
-- cast_long_decimal_text
SELECT max(CAST(big AS varchar)) FROM facts;
-- cast_uuid_text
SELECT max(CAST(CAST(guid AS uuid) AS varchar)) FROM texts;
-- cast_array
SELECT sum(array_max(CAST(numbers AS <<array(double) ~ double[]>>))) FROM nested;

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
-- like_column
SELECT count_if(url LIKE '%' || substr(integer_text, 1, 2) || '%') FROM texts;
-- like_any
SELECT count_if(line LIKE '%kari%' OR line LIKE '%tonsu%' OR line LIKE '%zordy%') FROM texts;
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
-- regexp_split
SELECT sum(<<cardinality(regexp_split ~ len(regexp_split_to_array>>(url, '[/?&]'))) FROM texts;
-- regexp_rare_word
SELECT count_if(regexp_like(line, '\w+zor \w+ly\b')) FROM texts;
-- regexp_accents
SELECT count_if(regexp_like(accents, '(?i)жук[a-z]+ \p{Han}')) FROM texts;
-- regexp_long
SELECT count_if(regexp_like(body, '(ka|ri)+ton (su|no)+zor')) FROM essays;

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
-- text_ends
SELECT max(substr(url, -8)), sum(<<codepoint(CAST(substr(email, 1, 1) AS varchar(1))) ~ unicode(email)>>) FROM texts;
-- text_normalize
SELECT max(<<normalize ~ nfc_normalize>>(accents)) FROM texts WHERE id < 300000;
-- text_hamming
SELECT sum(<<hamming_distance ~ hamming>>(guid, reverse(guid))) FROM texts;
-- text_split_subscript
SELECT max(split(email, '@')[2]) FROM texts;
-- text_format_float
SELECT max(<<format ~ printf>>('%.2f', x)) FROM facts WHERE id < 1000000;
-- text_radix
SELECT max(upper(to_base(sparse + id, 36))) FROM facts;
-- binary_md5
SELECT max(<<to_hex(md5(to_utf8(email))) ~ upper(md5(email))>>) FROM texts;
-- binary_sha256
SELECT max(<<to_hex(sha256(to_utf8(email))) ~ upper(sha256(email))>>) FROM texts;
-- binary_base64
SELECT max(to_base64(to_utf8(url))) FROM texts;
-- binary_hex
SELECT sum(<<length(from_hex ~ octet_length(unhex>>(to_hex(to_utf8(email))))) FROM texts;
-- binary_from_base64
SELECT sum(<<length ~ octet_length>>(from_base64(to_base64(to_utf8(email))))) FROM texts;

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
-- json_valid
SELECT count(<<try(json_parse(doc)) ~ try_cast(doc AS json)>>) FROM documents;
-- json_minified
SELECT sum(length(<<json_format(json_parse(doc)) ~ json(doc)>>)) FROM documents;
-- json_missing
SELECT count(json_extract_scalar(doc, '$.user.email')) FROM documents;
-- json_contains
SELECT count_if(<<json_array_contains(list, 42) ~ json_contains(list, '42')>>) FROM documents;
-- json_object
SELECT sum(length(json_object(<<'id': id, 'url': url ~ 'id', id, 'url', url>>))) FROM texts;
-- json_to_row
SELECT sum(<<CAST(json_parse(doc) AS row(id bigint, total double)) ~ from_json(doc, '{"id": "BIGINT", "total": "DOUBLE"}')>>.total) FROM documents;
-- json_from_map
SELECT sum(length(<<json_format(CAST(counts AS json)) ~ to_json(counts)>>)) FROM nested;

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
-- date_months_between
SELECT count_if(<<date_diff ~ date_sub>>('year', ts_key, ts) > 2) FROM facts;
-- date_add_column
SELECT sum(day(<<date_add('day', k1k, d) ~ d + k1k>>)), sum(day(last_day_of_month(CAST(ts AS date)))) FROM facts;
-- date_interval
SELECT count_if(ts - ts_key > INTERVAL '100' DAY) FROM facts;
-- date_names
SELECT max(<<format_datetime(ts, 'EEE, dd MMM yyyy') ~ strftime(ts, '%a, %d %b %Y')>>) FROM facts;
-- date_iso
SELECT sum(second(<<from_iso8601_timestamp(replace(time_text, ' ', 'T')) ~ CAST(replace(time_text, ' ', 'T') AS timestamp)>>)) FROM texts;
-- date_from_seconds
SELECT sum(year(<<from_unixtime(k1m * 1500) ~ make_timestamp(k1m * 1500000000)>>)) FROM facts;
-- date_zone_trunc
SELECT count(DISTINCT date_trunc('day', <<at_timezone(with_timezone(ts, 'UTC'), 'Europe/Paris') ~ ts AT TIME ZONE 'UTC' AT TIME ZONE 'Europe/Paris'>>)) FROM facts WHERE id < 500000;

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
-- array_slice
SELECT sum(array_max(<<slice(numbers, 1, 3) ~ numbers[1:3]>>)), sum(<<reverse ~ list_reverse>>(numbers)[1]) FROM nested;
-- array_match
SELECT count_if(<<any_match(numbers, n -> n > 97) ~ len(filter(numbers, n -> n > 97)) > 0>>) FROM nested;
-- array_sequence
SELECT sum(array_max(<<sequence ~ generate_series>>(1, k % 20 + 1))) FROM nested;
-- array_flatten
SELECT sum(array_max(flatten(ARRAY[numbers, others]))) FROM nested;
-- array_text_transform
SELECT max(array_max(<<transform ~ list_transform>>(words, w -> upper(w)))) FROM nested;
-- array_text_sort
SELECT max(array_sort(words)[1]) FROM nested;
-- array_compare
SELECT count_if(numbers = others), count_if(numbers < others) FROM nested;
-- map_lookup
SELECT sum(<<element_at(counts, 'tonka') ~ counts['tonka']>>) FROM nested;
-- map_values
SELECT sum(array_max(map_values(counts))), max(map_keys(counts)[1]) FROM nested;
-- map_construct
SELECT sum(map(ARRAY['a', 'b'], ARRAY[k1m, id])['b']) FROM facts;
-- map_entries
SELECT sum(<<cardinality ~ len>>(map_entries(counts))), sum(cardinality(counts)) FROM nested;
-- map_concat
SELECT sum(cardinality(map_concat(counts, map(ARRAY['z'], ARRAY[k])))) FROM nested;
-- row_field
SELECT sum(place.zip), max(place.city) FROM nested;
-- row_construct
SELECT count_if((k10, tag) = (3, 'kaka')), count(DISTINCT (k10, k1k)) FROM facts;

-- url_parts
SELECT max(<<url_extract_host(url) ~ split_part(url, '/', 3)>>), max(<<url_extract_parameter(url, 'q') ~ regexp_extract(url, '[?&]q=([^&]*)', 1)>>) FROM texts;
-- url_encode
SELECT sum(length(url_decode(url_encode(url)))) FROM texts;
