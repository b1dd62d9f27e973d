-- Each format read and written, and Parquet from other writers.

-- read_parquet
SELECT sum(id + k10 + k1k + k200k), sum(holey), sum(x), max(year(d)), count(ts), max(tag), max(name) FROM sample;
-- read_csv
SELECT sum(id + k10 + k1k + k200k), sum(holey), sum(x), max(year(d)), count(ts), max(tag), max(name) FROM sample_csv;
-- read_gzip
SELECT sum(id + k10 + k1k + k200k), sum(holey), sum(x), max(year(d)), count(ts), max(tag), max(name) FROM sample_gzip;
-- read_jsonl
SELECT sum(id + k10 + k1k + k200k), sum(holey), sum(x), max(year(d)), count(ts), max(tag), max(name) FROM sample_jsonl;
-- read_json
SELECT sum(id + k10 + k1k + k200k), sum(holey), sum(x), max(year(d)), count(ts), max(tag), max(name) FROM sample_json;
-- read_orc
SELECT sum(id + k10 + k1k + k200k), sum(holey), sum(x), max(year(d)), count(ts), max(tag), max(name) FROM sample_orc;
-- read_zstd
SELECT sum(id + k10 + k1k + k200k), sum(holey), sum(x), max(year(d)), count(ts), max(tag), max(name) FROM sample_zstd;
-- read_plain
SELECT sum(id + k10 + k1k + k200k), sum(holey), sum(x), max(year(d)), count(ts), max(tag), max(name) FROM sample_plain;
-- read_delta
SELECT sum(id + k10 + k1k + k200k), sum(holey), sum(x), max(year(d)), count(ts), max(tag), max(name) FROM sample_delta;
-- read_small_groups
SELECT sum(id + k10 + k1k + k200k), sum(holey), sum(x), max(year(d)), count(ts), max(tag), max(name) FROM sample_small_groups;
-- read_many_files
SELECT sum(id + k10 + k1k + k200k), sum(holey), sum(x), max(year(d)), count(ts), max(tag), max(name) FROM sample_many_files;

-- read_csv_text
SELECT sum(id), max(line), max(url), max(email), max(accents) FROM texts_csv;
-- read_csv_quoted
SELECT sum(id), max(doc) FROM documents_csv;
-- read_jsonl_escaped
SELECT sum(id), max(doc) FROM documents_jsonl;
-- read_jsonl_nested
SELECT sum(numbers[1]), max(words[1]), sum(place.zip) FROM nested_jsonl;
-- read_orc_text
SELECT sum(id), max(line), max(url), max(email), max(accents) FROM texts_orc;
-- read_orc_nested
SELECT sum(numbers[1]), max(words[1]), sum(place.zip) FROM nested_orc;
-- read_csv_count
SELECT count(*) FROM sample_csv;
-- read_jsonl_column
SELECT sum(x) FROM sample_jsonl;
-- read_shuffled_range
SELECT sum(x), max(name) FROM sample_zstd WHERE id BETWEEN 500000 AND 501000;
-- read_small_groups_range
SELECT sum(x), max(name) FROM sample_small_groups WHERE id BETWEEN 500000 AND 501000;
-- read_many_files_count
SELECT count(*) FROM sample_many_files;
-- read_long_text
SELECT max(body) FROM essays;

-- write_parquet: command
COPY (SELECT * FROM sample) TO '$out.parquet';
-- write_zstd: command
COPY (SELECT * FROM sample) TO '$out.parquet' <<WITH (compression = 'zstd') ~ (COMPRESSION zstd)>>;
-- write_text: command
COPY (SELECT id, url, line FROM texts) TO '$out.parquet';
-- write_nested: command
COPY (SELECT * FROM nested) TO '$out.parquet';
-- write_csv: command
COPY (SELECT * FROM sample) TO '$out.csv';
-- write_csv_quoted: command
COPY (SELECT id, doc FROM documents) TO '$out.csv';
-- write_jsonl: command
COPY (SELECT * FROM sample) TO '$out.jsonl';
