-- Hashes, on lengths around each one's blocks.
SELECT n, murmur3(b), spooky_hash_v2_32(b), spooky_hash_v2_64(b), xxhash64(b), crc32(b), md5(b), sha1(b), from_base32(to_base32(b)) = b FROM (SELECT n, to_utf8(rpad('', n, 'a~9xyz-Q ')) b FROM (VALUES 0, 1, 2, 3, 4, 5, 8, 9, 15, 16, 17, 31, 32, 33, 48, 63, 191, 192, 193, 287, 288, 500, NULL) t(n));
SELECT sha256(b), sha512(b), hmac_md5(b, k), hmac_sha1(b, k), hmac_sha256(b, k), hmac_sha512(b, k) FROM (VALUES (X'', X'01'), (X'FF00', to_utf8(rpad('', 200, 'key')))) t(b, k);
-- Numbers as bytes.
SELECT to_big_endian_32(n), to_big_endian_64(n), from_big_endian_32(to_big_endian_32(n)), from_big_endian_64(to_big_endian_64(n)), to_ieee754_32(n), to_ieee754_64(n), from_ieee754_32(to_ieee754_32(n)), from_ieee754_64(to_ieee754_64(n)) FROM (VALUES 0, 1, -2, 2147483647, -2147483648, NULL) t(n);
SELECT to_ieee754_64(-nan()), to_ieee754_64(-0e0), to_ieee754_32(REAL 'NaN');
SELECT to_base32(X''), to_base32(X'01'), to_base32(X'0102030405FF');
SELECT from_base32('AE======'), from_base32('AE'), from_base32('AE='), from_base32('AF'), from_base32('========'), from_base32('AE===========');
SELECT from_base32('ae======');
SELECT from_base32('A');
SELECT from_base32('AEB');
SELECT from_base32('AEBAGB');
SELECT from_base32('A=E');
SELECT from_base32('AE======AE======');
SELECT from_big_endian_32(X'01');
SELECT from_big_endian_64(X'01');
SELECT from_ieee754_32(X'01');
SELECT from_ieee754_64(X'01');
