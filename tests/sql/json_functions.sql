-- Canonical text: doubles, escapes, keys in the order of UTF-16, and the last of equal keys.
SELECT json_parse(s) FROM (VALUES '[1e400, -0.0, -0, 2e-3, 4.9e-324, 1.0E+2, 123456789012345678.0, 123456789012345678901]', '{"😀": 1, "\uffff": 2, "é": 3, "\ud800": "\udc00x\u007f\u2028\b\f\u0000\/"}', '{"b": 1, "a": {"y": 1, "x": 2, "y": 3}, "\u0062": 4}', '"0123456789abcde\"0123456789abcdef😀0123456789abcdefg\\"') t(s);
SELECT json_parse('{' || array_join(transform(sequence(1, 60), i -> '"k' || CAST(i * 7 % 50 AS varchar) || '":' || CAST(i AS varchar)), ',') || '}');
-- A path reads no further than its value, but checks all that it passes.
SELECT s, json_extract_scalar(s, '$.a'), json_extract(s, '$.a'), json_size(s, '$.a') FROM (VALUES '{"a":1x', '{"a":1', '{"a":truex}', '{"a":true', '{"a":1.}', '{"a":01}', '{"b":[1,],"a":1}', '{"b":"\q","a":1}', '{"b":tru,"a":1}', '{"a":[1,', '{"a":[1 2]}', '{"b":1 "a":2}', '{"\u0061":1}', '{"a":"\ud800"}', '{"a":"\ud83d\ude00 and more than twelve bytes"}', '{"a":-0}', '{"a":[-0,1e400,1.10]}', U&'\FEFF{"a":1}', U&'{"b":"\0009","a":1}', '{"a":{"x":1,"x":2}}', '{"a":nul}', '{"a":1}}', '{"a":null}', ' { "b" : { "a" : [ ] } , "a" : "" } ') t(s);
SELECT s, json_extract_scalar(s, '$'), json_extract(s, '$'), json_size(s, '$'), try(is_json_scalar(s)), json_array_length(s), json_array_get(s, 0), json_array_get(s, -1), json_array_contains(s, 1) FROM (VALUES '1 2', '1x', '1,', 'true,', '"a"x', '[1]x', '[1] 2', '[1', '[1,x]', '[1,2}', '{} {}', 'null', '[]', '["a\"b"]', '[1.50]', '[[1.50,{"b":1,"a":2,"b":"😀"}]]', '[{}]', '[null,1]') t(s);
SELECT p, try(json_extract('{"a":{"":1,"b\"c":2,"b\\c":3,"01":4,"_":5,"-1":6},"k":[7,8],"@":1,"a$":2}', p)) FROM (VALUES '$.a[""]', '$.a["b\"c"]', '$.a["b\\c"]', '$.a["b\c"]', '$.a[01]', '$.k[01]', '$.k["+1"]', '$.k["-1"]', '$.a["-1"]', '$.a[]', '$.a._', ' $.a', '$.a ', '$[ "a"]', '$a', '$.@', '$.a$', '$.k[99999999999]', '$.k[0]x', '$["k"].0', '$[a:b]', '$.k[0', '$["k', '$..') t(p);
SELECT json_extract(NULL, '$.a'), json_array_length(NULL), json_parse(NULL), json_format(NULL), is_json_scalar(NULL), json_size(NULL, NULL), json_array_contains('[1]', NULL);
SELECT json_array_contains('[99999999999999999999,1]', 1), json_array_contains('[1e400]', infinity()), json_array_contains('[1.5]', REAL '1.5'), json_array_contains('[-0.0]', 0e0), json_array_contains('x', nan()), json_array_contains('["\u00e9"]', 'é'), json_array_get('[1]', -9223372036854775808);
SELECT is_json_scalar('1 2');
-- Casts to json.
SELECT CAST(ARRAY[TIMESTAMP '2020-01-01 01:02:03.123456789'] AS json), CAST(0.00000001 AS json), CAST(ARRAY[0.000000010, 0.000000000, -0.000001000, -0.000000999] AS json), CAST(ROW(NULL) AS json), CAST(CAST(ROW(1) AS row("a""b" integer)) AS json);
SELECT CAST(MAP(ARRAY[0.00000001], ARRAY[1]) AS json), CAST(MAP(ARRAY[REAL '1.1', nan()], ARRAY[1, 2]) AS json), CAST(MAP(ARRAY[U&'\FFFF', '😀'], ARRAY[MAP(ARRAY[2, 10], ARRAY[true, NULL]), NULL]) AS json);
SELECT CAST(CAST('a' AS char(2)) AS json);
SELECT CAST(ARRAY[TIMESTAMP '2020-01-01 01:02:03 UTC'] AS json);
SELECT CAST(ARRAY[MAP(ARRAY[DATE '2020-01-01'], ARRAY[1])] AS json);
-- Casts from json.
SELECT j, TRY_CAST(j AS varchar), TRY_CAST(j AS bigint), TRY_CAST(j AS double), TRY_CAST(j AS real), TRY_CAST(j AS boolean), TRY_CAST(j AS decimal(38, 2)) FROM (VALUES JSON '1e30', JSON '0.0', JSON '" 1 "', JSON '"1e2"', JSON '"T"', JSON '"1"', JSON '1e400', JSON '""', JSON '16777217', JSON '1e300', JSON '9007199254740993', JSON '9223372036854775807.0') t(j);
SELECT CAST(JSON '{"1.5": 1}' AS map(decimal(3, 1), integer)), CAST(JSON '{"1.5": 1}' AS map(real, integer)), CAST(JSON '{"a": null}' AS row(a json, b json)), CAST(JSON '[{"É": "😀"}, [1]]' AS array(row("é" json)));
SELECT CAST(json_parse('[' || array_join(sequence(1, 200), ',') || ']') AS array(smallint));
SELECT CAST(JSON '{"1": 1, "01": 2}' AS map(integer, integer));
SELECT CAST(JSON '{"a": 1, "A": 2}' AS row(a integer));
SELECT CAST(JSON '{"a": 1}' AS row(integer));
SELECT CAST(JSON '[1]' AS row(a integer, b integer));
SELECT CAST(JSON '[]' AS row(a date));
SELECT CAST(JSON '{}' AS map(date, integer));
SELECT CAST(json_array_get('["a"]', 0) AS varchar);
-- From a column, json_parse is skipped: digits and the order of keys stay, and bad text is the cast's error.
SELECT CAST(json_parse(s) AS row(d decimal(38, 25), j json)) FROM (SELECT '{"j": {"z": 1, "a": 2.50}, "d": 0.1234567890123456789012}' || substr(name, 100) s FROM region);
SELECT CAST(json_parse('[1' || substr(name, 100)) AS array(integer)) FROM region;
SELECT CAST(json_parse('[1] 2' || substr(name, 100)) AS array(integer)) FROM region;
SELECT TRY_CAST(json_parse('[1' || substr(name, 100)) AS array(integer)) FROM region;
SELECT CAST(json_parse('{"a": 1, "a": 2}') AS map(varchar, integer));
-- Many pages, through text and back.
SELECT count(*), count_if(CAST(json_parse(t) AS row(k bigint, c varchar, p array(double))) = r), sum(length(json_extract_scalar(t, '$.c'))), sum(json_value(t, 'lax $.k * 2' RETURNING bigint)), count_if(json_value(t, 'strict $.c') = r.c) FROM (SELECT r, json_format(CAST(r AS json)) t FROM (SELECT CAST(ROW(orderkey, comment || '"', ARRAY[totalprice]) AS row(k bigint, c varchar, p array(double))) r FROM orders));
