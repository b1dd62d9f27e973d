-- Positions and lengths count code points, on both sides of the 12 bytes that a vector holds inline.
SELECT length(s), reverse(s), upper(s), lower(s), substr(s, 2), substr(s, 2, 7), substr(s, 9, 12), substr(s, -3, 2), substr(s, -40) FROM (VALUES '', 'Q', 'Twelve Bytes', 'thirteen`{@[Z', 'abcdefgÿ and a Straße ΣΩ 🎻 in the middle', '🎻🎻🎻🎻', NULL) t(s);
SELECT substr(s, 1, 2), substr(s, 3, 5), substr(s, 7, 1) FROM (VALUES '', 'a', 'abcd', 'abcdefgh', 'abcdefgh and beyond é', NULL) t(s);
SELECT substr(s, 1, 2), substr(s, 3, 5) FROM (VALUES 'abcdefgh', 'aébcdefg', 'abcdefé') t(s);
SELECT substr('viola', p, n) FROM (VALUES (0, 2), (5, 9), (6, 1), (2, 0), (2, -1), (-5, 9223372036854775807), (-9223372036854775808, 1), (NULL, 1)) t(p, n);
SELECT length(b), reverse(b), substr(b, 2, 2), substr(b, -1), b || X'00' || b, lpad(b, 6, X'C3A9'), rpad(b, 2, X'80') FROM (VALUES X'C3A9FF', X'', NULL) t(b);
SELECT a || b, concat(a, ' and some more text ', b), concat_ws(a, b, NULL, '', b) FROM (VALUES ('-', 'é'), ('', ''), (NULL, 'x'), ('x', NULL)) t(a, b);
SELECT concat('alone');
SELECT concat_ws(',');
-- A char shows its padding to length, substr, concat and LIKE, but not to trim.
SELECT length(c), upper(c), substr(c, 2, 4), substr(c, -1), c || CAST('z' AS char(2)), c || 'y ', trim(c), rtrim(c, 'é'), c LIKE '%é', c LIKE '_a é_' FROM (VALUES CAST(' a é' AS char(5)), CAST('abcdé' AS char(5)), NULL) t(c);
-- Searching.
SELECT strpos(s, x), strpos(s, x, 2), strpos(s, x, -1), strpos(s, x, -3), starts_with(s, x), replace(s, x), replace(s, x, '<>'), split_part(s, x, 2) FROM (VALUES ('ababa', 'aba'), ('é, è, ê', ', '), ('añ', ''), ('', ''), ('', 'x'), ('a text that is longer than one block of 32 bytes, and longer still', 'longer'), ('abc', 'abc'), (NULL, 'x')) t(s, x);
SELECT strpos('a', 'a', 0);
SELECT split_part('a', 'a', 0);
SELECT translate(s, f, t) FROM (VALUES ('legato', 'lgl', 'LG!'), ('già così', 'àìc', 'a🎻'), ('none', 'xyz', ''), ('x', NULL, '')) t(s, f, t);
SELECT trim(s), ltrim(s), rtrim(s), trim(s, ' ·x'), ltrim(s, ''), rtrim(s, '·') FROM (VALUES ' ·x a longer text than twelve· ', U&'\2028\0009x\202F\205F', '··', '', NULL) t(s);
SELECT lpad(s, n, p), rpad(s, n, p) FROM (VALUES ('é', 8, 'a·c'), ('allegro', 3, '.'), ('', 20, '0'), ('x', 0, '.'), ('x', 2, 'abc')) t(s, n, p);
SELECT lpad('a', 2147483648, 'x');
SELECT rpad('a', 1, '');
-- Code points and encodings.
SELECT chr(n), codepoint(chr(n)) FROM (VALUES 1, 127, 128, 2047, 2048, 65535, 65536, 1114111, NULL) t(n);
SELECT chr(55296);
SELECT codepoint('');
SELECT from_utf8(b), from_utf8(b, ''), from_utf8(b, 63) FROM (VALUES X'41E282AC', X'E282', X'F4908080', X'C1BF41', X'41808042', X'F888808080', X'FE80', NULL) t(b);
SELECT from_utf8(X'41', 1114112);
SELECT to_utf8(normalize(s, NFD)), to_utf8(normalize(s)), normalize(s, NFKC), to_utf8(normalize(s, NFKD)) FROM (VALUES 'plain', U&'A\030A\FB03', U&'\1E69\00BD', NULL) t(s);
SELECT to_hex(b), from_hex(lower(to_hex(b))), to_base64(b), to_base64url(b), from_base64(to_base64(b)), from_base64url(rtrim(to_base64url(b), '=')) FROM (VALUES X'', X'FB', X'FBFF', X'FBFFBF', X'000102030405060708090A0B0CFF', NULL) t(b);
SELECT s, try(from_hex(s)), try(from_base64(s)) FROM (VALUES 'a', 'aG', 'aa=', 'aa==', 'a===', '====', 'aa==aa==', '-_') t(s);
SELECT levenshtein_distance(a, b), levenshtein_distance(b, a), try(hamming_distance(a, b)) FROM (VALUES ('stretto', 'street'), ('', 'é'), ('più', 'piu'), ('abc', 'cab'), (NULL, '')) t(a, b);
SELECT levenshtein_distance(lpad('', 2000, 'x'), lpad('', 2000, 'y'));
-- LIKE, with constant and changing patterns.
SELECT s LIKE 'pre%', s LIKE 'prelude a%', s LIKE '%gue', s LIKE '%and%fu%', s LIKE '%a_d%', s LIKE '_%_', s LIKE '%é__', s NOT LIKE 'prelude' FROM (VALUES 'prelude', 'prelude and fugue', 'fugue and prelude', 'é', 'é🎻a', 'a🎻d', '', NULL) t(s);
SELECT s LIKE p FROM (VALUES ('aba', 'ab%ba'), ('abab', '%ab%ab%'), ('aab', '%a_%b'), ('axbayc', '%a_c%'), ('', '%%'), ('', '%_%'), ('a\', 'a\'), ('é', '__')) t(s, p);
SELECT s LIKE '%§%§_§§' ESCAPE '§', s LIKE 'a%%__' ESCAPE '%' FROM (VALUES 'a%_§', 'a%x§', 'a%bc', NULL) t(s);
SELECT s LIKE 'a!' ESCAPE '!' FROM (VALUES 'a', 'b') t(s);
SELECT try(s LIKE p ESCAPE e) FROM (VALUES ('a', 'a', ''), ('a', 'a', '!!'), ('a', '!a', '!'), ('a', 'a', '!')) t(s, p, e);
SELECT lpad('', 5000, 'a') LIKE '%a%a%a%a%a%a%a%a%a%a%a%a%a%a%a%a%b%';
-- Regular expressions.
SELECT regexp_like(s, '^\w+$'), regexp_count(s, '\b'), regexp_extract(s, '(\d+)|(é)', 2), regexp_position(s, '\S', 2, 2), regexp_replace(s, '(?<v>[aeé])(x)?', '\$${v}$2$11'), regexp_replace(s, '\d*') FROM (VALUES 'op_27', 'étude 12 ex', '', NULL) t(s);
SELECT p, try(regexp_replace('aB-]^é٣ 7.&:', p, '*')) FROM (VALUES '[a-z&&[^a]]', '[\p{L}&&[^\p{Lu}]&&[^é]]', '[^a[B7]]', '[]-^]', '[\d\s-]', '[^\W\d]', '[\s\S]', '[[:digit:][:upper:]]', '[[:^alpha:]]', '\p{Lower}', '\P{Alnum}', '[:a:]', '[&^]', '\u00e9', '\Q]^\E', '(?i)b', '(?x) 7 # [ comment', '(?<=[a[B]])-', '\D\d', '(?P<n>a)', '(?U)a', '(*ANY)a', '[a', '(?1)(a)', 'a\') t(p);
SELECT regexp_like(lpad('', 20000, 'ab'), '^(a|b)*$');
SELECT regexp_extract('a', 'a', 1);
SELECT regexp_replace('a', 'a', '$x');
SELECT regexp_position('a', 'a', 1, 0);
-- Unicode's blocks, and Java's own classes.
SELECT regexp_replace(s, '\p{InBasicLatin}'), regexp_replace(s, '[\p{InGreek}\p{InLatin1Supplement}]'), regexp_replace(s, '\P{InCJKUnifiedIdeographs}'), regexp_replace(s, '\p{javaLowerCase}'), regexp_replace(s, '[^\p{javaWhitespace}\p{javaMirrored}]'), regexp_replace(s, '\p{javaLetterOrDigit}') FROM (VALUES U&'aB 1(\00E9\00A0\03B1\1F00\4E2D\2003') t(s);
SELECT regexp_like('a', '\p{InLatin}');
