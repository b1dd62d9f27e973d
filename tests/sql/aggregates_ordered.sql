-- array_agg keeps nulls, and takes any type.
SELECT array_agg(x ORDER BY i), array_agg(x > 1 ORDER BY i), array_agg(x * 1e0 ORDER BY i), array_agg(CAST(x AS real) ORDER BY i), array_agg(x * 10000000000 ORDER BY i), array_agg(CAST(x AS decimal(30, 2)) * 1000000000000000000 ORDER BY i), array_agg(NULL), array_agg(ARRAY[x] ORDER BY i DESC), array_agg(lpad('x', x * 127, 'ab') ORDER BY i) FROM (VALUES (1, 2), (2, NULL), (3, 1), (4, 3)) t (i, x);
SELECT array_agg(name), array_agg(name ORDER BY name), multimap_agg(name, 1), listagg(name) WITHIN GROUP (ORDER BY name) FROM nation WHERE comment = '';
-- Several keys, both directions, and the places of nulls.
SELECT g, array_agg(i ORDER BY x DESC NULLS FIRST, i), array_agg(i ORDER BY x NULLS FIRST, i DESC), array_agg(x ORDER BY x DESC), array_agg(i ORDER BY i) FILTER (WHERE x > 1) FROM (VALUES ('a', 1, 2), ('a', 2, NULL), ('a', 3, 2), ('b', 4, 1), (NULL, 5, NULL), ('a', 6, 7)) t (g, i, x) GROUP BY g;
-- Keys whose order is not that of their bits.
SELECT array_agg(i ORDER BY a), array_agg(i ORDER BY z), array_agg(i ORDER BY d DESC), array_agg(i ORDER BY ROW(d, i)) FROM (VALUES (1, ARRAY[2], TIMESTAMP '2020-01-01 05:00 +05:00', nan()), (2, ARRAY[1, 9], TIMESTAMP '2020-01-01 01:00 UTC', -1e0), (3, ARRAY[-1], TIMESTAMP '2020-01-01 03:00 +09:00', 4e0)) t (i, a, z, d);
-- DISTINCT, also of values that are equal in other bits.
SELECT array_agg(DISTINCT regionkey + 1 ORDER BY regionkey + 1 DESC), array_agg(DISTINCT n.regionkey ORDER BY regionkey), count(*), sum(DISTINCT regionkey ORDER BY regionkey) FROM nation n;
SELECT g, array_agg(DISTINCT a ORDER BY a DESC), array_agg(DISTINCT z ORDER BY z), count(DISTINCT z) FROM (VALUES (1, ARRAY[1e0], TIMESTAMP '2020-01-01 05:00 +05:00'), (1, ARRAY[1e0], TIMESTAMP '2020-01-01 05:00 +05:00'), (1, ARRAY[2e0], NULL), (2, NULL, NULL), (2, NULL, TIMESTAMP '2020-01-01 00:00 UTC')) t (g, a, z) GROUP BY g;
SELECT returnflag, array_agg(DISTINCT shipmode ORDER BY shipmode), listagg(DISTINCT linestatus, '/') WITHIN GROUP (ORDER BY linestatus DESC) FROM lineitem GROUP BY 1;
-- Many groups, and large ones.
SELECT max(a), min(a), count(DISTINCT a), max(l), sum(length(l)) FROM (SELECT array_agg(partkey ORDER BY linenumber) a, listagg(shipmode, ', ') WITHIN GROUP (ORDER BY linenumber DESC) l FROM lineitem GROUP BY orderkey);
SELECT k, length(l), substr(l, 1, 60), substr(l, -60) FROM (SELECT orderstatus k, listagg(comment, '|') WITHIN GROUP (ORDER BY totalprice, orderkey) l FROM orders GROUP BY 1);
-- listagg skips nulls, and is cut at 1 MB.
SELECT g, listagg(s, '--') WITHIN GROUP (ORDER BY i), listagg(s) WITHIN GROUP (ORDER BY i) FILTER (WHERE i > 1) FROM (VALUES (1, 1, ''), (1, 2, NULL), (1, 3, 'b'), (2, 4, NULL), (3, 1, '')) t (g, i, s) GROUP BY g;
SELECT length(a), substr(a, -40), length(b), substr(b, -40) FROM (SELECT listagg(comment, ',' ON OVERFLOW TRUNCATE WITH COUNT) WITHIN GROUP (ORDER BY orderkey, linenumber) a, listagg(comment, '<>' ON OVERFLOW TRUNCATE 'etc' WITHOUT COUNT) WITHIN GROUP (ORDER BY comment) b FROM lineitem);
SELECT listagg(lpad(name, 1048577, 'x'), ',' ON OVERFLOW TRUNCATE 'all' WITH COUNT) WITHIN GROUP (ORDER BY name) FROM region;
SELECT listagg(comment, ',') WITHIN GROUP (ORDER BY orderkey) FROM lineitem;
SELECT listagg(regionkey) WITHIN GROUP (ORDER BY name) FROM region;
-- multimap_agg skips null keys only.
SELECT g, multimap_agg(k, v ORDER BY v DESC), multimap_agg(v, k ORDER BY k) FROM (VALUES (1, 'a', 1), (1, 'b', NULL), (1, 'a', 3), (1, NULL, 4), (2, NULL, 5), (3, 'a', 6)) t (g, k, v) GROUP BY g;
SELECT multimap_agg(regionkey, name ORDER BY name) FROM nation;
-- An order that cannot matter is still checked.
SELECT sum(regionkey ORDER BY name), count(name ORDER BY 1) FROM region;
SELECT sum(regionkey ORDER BY MAP(ARRAY[1], ARRAY[1])) FROM region;
SELECT sum(DISTINCT regionkey ORDER BY name) FROM region;
SELECT array_agg(DISTINCT regionkey + 1 ORDER BY regionkey) FROM region;
SELECT array_agg(name ORDER BY nothing) FROM region;
