-- Trino's names for DuckDB's functions. A macro is expanded before planning, so it costs nothing for each row.
SET TimeZone = 'UTC';
CREATE MACRO regexp_like(s, p) AS regexp_matches(s, p);
CREATE MACRO json_extract_scalar(j, p) AS json_extract_string(j, p);
CREATE MACRO approx_distinct(v) AS approx_count_distinct(v);
CREATE MACRO approx_percentile(v, p) AS approx_quantile(v, p);
CREATE MACRO levenshtein_distance(a, b) AS levenshtein(a, b);
CREATE MACRO to_utf8(s) AS encode(s);
CREATE MACRO to_unixtime(t) AS epoch(t);
CREATE MACRO day_of_week(t) AS isodow(t);
CREATE MACRO day_of_year(t) AS dayofyear(t);
CREATE MACRO last_day_of_month(t) AS last_day(t);
CREATE MACRO bitwise_and(a, b) AS a & b;
CREATE MACRO bitwise_xor(a, b) AS xor(a, b);
CREATE MACRO array_join(a, s) AS array_to_string(a, s);
CREATE MACRO array_max(a) AS list_max(a);
CREATE MACRO array_min(a) AS list_min(a);
CREATE MACRO arrays_overlap(a, b) AS list_has_any(a, b);
