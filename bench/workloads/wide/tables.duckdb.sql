-- The tables of bench/wide, in DuckDB's dialect. Every value is a hash of its row's number, so the data never varies.
CREATE MACRO pick(i, salt, n) AS (hash(i * 1000003 + salt * 7919) % n::UBIGINT)::BIGINT;
CREATE MACRO unit(i, salt) AS pick(i, salt, 1000000007) / 1000000007;
CREATE MACRO syllable(n) AS ['ka', 'ri', 'ton', 'mel', 'su', 'bra', 'no', 'vi', 'est', 'lo', 'qua', 'dy', 'pe', 'zor', 'an', 'chi'][n % 16 + 1];
CREATE MACRO word(n) AS syllable(n) || syllable(n // 16) || if(n < 256, '', syllable(n // 256));
CREATE MACRO sentence(i, words) AS array_to_string([word(pick(i * 200 + w, 1, 4096)) FOR w IN range(words)], ' ');
CREATE MACRO person(n) AS upper(word(n % 512)[1]) || word(n % 512)[2:] || ' ' || word(n // 512) || '-' || n % 97;

CREATE TABLE facts AS SELECT
    i AS id, i // 7 AS run,
    pick(i, 1, 10)::INTEGER AS k10, pick(i, 2, 1000)::INTEGER AS k1k, pick(i, 3, 200000) AS k200k, pick(i, 4, 1000000) AS k1m,
    pick(k200k, 5, 1000000000000000) AS sparse,
    floor(pow(200000, pow(unit(i, 6), 3)))::BIGINT - 1 AS skewed,
    if(pick(i, 7, 2) = 0, NULL, k200k) AS holey,
    pick(i, 8, 3) = 0 AS flag, pick(i, 9, 100)::TINYINT AS tiny, pick(i, 10, 30000)::SMALLINT AS small,
    unit(i, 11) * 1000 AS x, unit(i, 12) AS y, unit(k200k, 13) AS double_key, (unit(k200k, 14) * 100)::FLOAT AS real_key,
    (pick(i, 15, 10000000) * 0.01)::DECIMAL(12, 2) AS price, (pick(i, 16, 30) * 0.01)::DECIMAL(4, 2) AS rate,
    (k200k * 0.01)::DECIMAL(12, 2) AS decimal_key, sparse::DECIMAL(20, 0) * 12345.6789::DECIMAL(10, 4) AS big,
    DATE '2015-01-01' + pick(i, 17, 3650)::INTEGER AS d,
    make_timestamp(1420070400000000 + pick(i, 18, 315360000000) * 1000) AS ts,
    make_timestamp(1420070400000000 + k200k * 1577000000) AS ts_key,
    word(pick(i, 19, 50)) AS tag, word(k200k % 4096) || k200k // 4096 AS code, person(k200k) AS name,
    if(pick(i, 20, 4) = 0, name, NULL) AS rare_name
FROM range(2000000) t(i);

CREATE TABLE dims AS SELECT
    i AS k, pick(i, 5, 1000000000000000) AS sparse, unit(i, 13) AS double_key, (i * 0.01)::DECIMAL(12, 2) AS decimal_key,
    sparse::DECIMAL(20, 0) * 12345.6789::DECIMAL(10, 4) AS big, make_timestamp(1420070400000000 + i * 1577000000) AS ts_key,
    word(i % 4096) || i // 4096 AS code, person(i) AS name, pick(i, 21, 100) AS weight, word(pick(i, 22, 25)) AS region,
    i // 4 AS parent, i * 5 AS low, i * 5 + pick(i, 23, 8) AS high
FROM range(200000) t(i) ORDER BY hash(i);

CREATE TABLE few AS SELECT i AS id, pick(i, 1, 1000) AS k, word(pick(i, 2, 50)) AS tag, unit(i, 3) * 1000 AS x FROM range(1000) t(i);

CREATE TABLE texts AS SELECT
    i AS id, pick(i, 1, 1000) AS k,
    sentence(i, 4 + pick(i, 2, 16)) AS line,
    ['https://www.', 'http://', 'https://'][pick(i, 3, 3) + 1] || word(pick(i, 4, 3000)) || ['.com/', '.org/', '.co.uk/'][pick(i, 5, 3) + 1]
        || word(pick(i, 6, 4096)) || '/' || pick(i, 7, 100000) || '?q=' || word(pick(i, 8, 4096)) || '&page=' || pick(i, 9, 50) AS url,
    replace(person(pick(i, 10, 2000000)), ' ', '.') || '@' || word(pick(i, 11, 300)) || '.com' AS email,
    replace(replace(replace(sentence(i, 5), 'e', 'é'), 'zor', 'Жук'), 'chi', '東京') AS accents,
    md5(i::VARCHAR)::UUID::VARCHAR AS guid, '  ' || person(i) || '   ' AS padded,
    pick(i, 12, 1000000000)::VARCHAR AS integer_text, (pick(i, 13, 100000000) * 0.001)::VARCHAR AS number_text,
    strftime(make_timestamp(1420070400000000 + pick(i, 14, 315360000) * 1000000), '%Y-%m-%d %H:%M:%S') AS time_text
FROM range(1000000) t(i);

CREATE TABLE essays AS SELECT i AS id, 'Dear reader of this very long text, ' || sentence(i % 25000, 150) AS body FROM range(50000) t(i);

CREATE TABLE documents AS SELECT i AS id, to_json({
    'id': i, 'kind': word(pick(i, 1, 20)), 'user': {'name': person(pick(i, 2, 50000)), 'age': pick(i, 3, 80), 'admin': pick(i, 4, 9) = 0},
    'note': sentence(i, 8), 'items': [{'sku': word(pick(i + n, 5, 4096)), 'count': pick(i + n, 6, 9)} FOR n IN range(1 + pick(i, 7, 4))],
    'total': pick(i, 8, 100000) / 100})::VARCHAR AS doc,
    to_json([pick(i * 20 + n, 9, 1000) FOR n IN range(pick(i, 10, 12))])::VARCHAR AS list
FROM range(300000) t(i);

CREATE TABLE nested AS SELECT
    i AS id, pick(i, 1, 1000) AS k,
    [pick(i * 20 + n, 2, 100) FOR n IN range(1 + pick(i, 3, 15))] AS numbers,
    [pick(i * 20 + n, 4, 100) FOR n IN range(1 + pick(i, 5, 7))] AS others,
    [word(pick(i * 20 + n, 6, 500)) FOR n IN range(1 + pick(i, 7, 7))] AS words,
    [pick(i, 8, 300), pick(i, 9, 300)] AS pair,
    map([word(n) FOR n IN range(1 + pick(i, 10, 6))], [pick(i + n, 11, 1000) FOR n IN range(1 + pick(i, 10, 6))]) AS counts,
    {'city': word(pick(i, 12, 300)), 'zip': pick(i, 13, 300)} AS place
FROM range(500000) t(i);

-- What each format and each other writer holds.
CREATE TABLE sample AS SELECT id, k10, k1k, k200k, holey, x, d, ts, tag, name FROM facts WHERE id < 1000000;
