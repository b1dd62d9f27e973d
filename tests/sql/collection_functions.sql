-- Every function that takes arrays or maps of any type, over columns of each layout.
SELECT try(a[2]), element_at(a, -1), concat(a, b, a), a || e, e || a, contains(a, e), array_position(b, e),
    array_remove(a, e), reverse(a), slice(a, 2, 2), slice(a, -1, 5), try(trim_array(a, 1)), flatten(ARRAY[a, b]),
    repeat(e, 2), ngrams(a, 2), combinations(a, 2), zip(a, b), zip_with(a, b, (x, y) -> coalesce(y, x)), array_join(a, '|'), array_join(b, '', '?'),
    array_distinct(a), array_union(a, b), array_intersect(a, b), array_except(a, b), arrays_overlap(a, b),
    contains_sequence(a || b, b), array_sort(a || b), array_min(a), array_max(a), transform(a, x -> coalesce(x, e)),
    filter(a, x -> x IS DISTINCT FROM e), any_match(a, x -> x = e), all_match(a, x -> x <> e), none_match(b, x -> x = e),
    reduce(a, e, (s, x) -> coalesce(x, s), s -> ARRAY[s]), cardinality(array_histogram(a)),
    try(element_at(map(b, b), e)), try(map_entries(map(b, sequence(1, cardinality(b))))),
    try(map_entries(multimap_from_entries(zip(a, b))))
    FROM (SELECT CAST(a AS array(integer)) a, CAST(b AS array(integer)) b, CAST(e AS integer) e
    FROM (VALUES (ARRAY[1, 2, 3, 1], ARRAY[3, -5], 3),
        (ARRAY[-5, NULL, 2, NULL], ARRAY[NULL, 2, 1, 3, 2], 2),
        (ARRAY[], ARRAY[1], 1),
        (NULL, ARRAY[NULL], 1),
        (ARRAY[3], ARRAY[-5, 2, 1], NULL)) t(a, b, e));
SELECT try(a[2]), element_at(a, -1), concat(a, b, a), a || e, e || a, contains(a, e), array_position(b, e),
    array_remove(a, e), reverse(a), slice(a, 2, 2), slice(a, -1, 5), try(trim_array(a, 1)), flatten(ARRAY[a, b]),
    repeat(e, 2), ngrams(a, 2), combinations(a, 2), zip(a, b), zip_with(a, b, (x, y) -> coalesce(y, x)), array_join(a, '|'), array_join(b, '', '?'),
    array_distinct(a), array_union(a, b), array_intersect(a, b), array_except(a, b), arrays_overlap(a, b),
    contains_sequence(a || b, b), array_sort(a || b), array_min(a), array_max(a), transform(a, x -> coalesce(x, e)),
    filter(a, x -> x IS DISTINCT FROM e), any_match(a, x -> x = e), all_match(a, x -> x <> e), none_match(b, x -> x = e),
    reduce(a, e, (s, x) -> coalesce(x, s), s -> ARRAY[s]), cardinality(array_histogram(a)),
    try(element_at(map(b, b), e)), try(map_entries(map(b, sequence(1, cardinality(b))))),
    try(map_entries(multimap_from_entries(zip(a, b))))
    FROM (SELECT CAST(a AS array(bigint)) a, CAST(b AS array(bigint)) b, CAST(e AS bigint) e
    FROM (VALUES (ARRAY[BIGINT '0', 9000000000, 3, BIGINT '0'], ARRAY[3, -5], 3),
        (ARRAY[-5, NULL, 9000000000, NULL], ARRAY[NULL, 9000000000, BIGINT '0', 3, 9000000000], 9000000000),
        (ARRAY[], ARRAY[BIGINT '0'], BIGINT '0'),
        (NULL, ARRAY[NULL], BIGINT '0'),
        (ARRAY[3], ARRAY[-5, 9000000000, BIGINT '0'], NULL)) t(a, b, e));
SELECT try(a[2]), element_at(a, -1), concat(a, b, a), a || e, e || a, contains(a, e), array_position(b, e),
    array_remove(a, e), reverse(a), slice(a, 2, 2), slice(a, -1, 5), try(trim_array(a, 1)), flatten(ARRAY[a, b]),
    repeat(e, 2), ngrams(a, 2), combinations(a, 2), zip(a, b), zip_with(a, b, (x, y) -> coalesce(y, x)), array_join(a, '|'), array_join(b, '', '?'),
    array_distinct(a), array_union(a, b), array_intersect(a, b), array_except(a, b), arrays_overlap(a, b),
    contains_sequence(a || b, b), array_sort(a || b), array_min(a), array_max(a), transform(a, x -> coalesce(x, e)),
    filter(a, x -> x IS DISTINCT FROM e), any_match(a, x -> x = e), all_match(a, x -> x <> e), none_match(b, x -> x = e),
    reduce(a, e, (s, x) -> coalesce(x, s), s -> ARRAY[s]), cardinality(array_histogram(a)),
    try(element_at(map(b, b), e)), try(map_entries(map(b, sequence(1, cardinality(b))))),
    try(map_entries(multimap_from_entries(zip(a, b))))
    FROM (SELECT CAST(a AS array(boolean)) a, CAST(b AS array(boolean)) b, CAST(e AS boolean) e
    FROM (VALUES (ARRAY[true, false, true, true], ARRAY[true, false], true),
        (ARRAY[false, NULL, false, NULL], ARRAY[NULL, false, true, true, false], false),
        (ARRAY[], ARRAY[true], true),
        (NULL, ARRAY[NULL], true),
        (ARRAY[true], ARRAY[false, false, true], NULL)) t(a, b, e));
SELECT try(a[2]), element_at(a, -1), concat(a, b, a), a || e, e || a, contains(a, e), array_position(b, e),
    array_remove(a, e), reverse(a), slice(a, 2, 2), slice(a, -1, 5), try(trim_array(a, 1)), flatten(ARRAY[a, b]),
    repeat(e, 2), ngrams(a, 2), combinations(a, 2), zip(a, b), zip_with(a, b, (x, y) -> coalesce(y, x)), array_join(a, '|'), array_join(b, '', '?'),
    array_distinct(a), array_union(a, b), array_intersect(a, b), array_except(a, b), arrays_overlap(a, b),
    contains_sequence(a || b, b), array_sort(a || b), array_min(a), array_max(a), transform(a, x -> coalesce(x, e)),
    filter(a, x -> x IS DISTINCT FROM e), any_match(a, x -> x = e), all_match(a, x -> x <> e), none_match(b, x -> x = e),
    reduce(a, e, (s, x) -> coalesce(x, s), s -> ARRAY[s]), cardinality(array_histogram(a)),
    try(element_at(map(b, b), e)), try(map_entries(map(b, sequence(1, cardinality(b))))),
    try(map_entries(multimap_from_entries(zip(a, b))))
    FROM (SELECT CAST(a AS array(double)) a, CAST(b AS array(double)) b, CAST(e AS double) e
    FROM (VALUES (ARRAY[0E0, nan(), -1.5E0, 0E0], ARRAY[-1.5E0, infinity()], -1.5E0),
        (ARRAY[infinity(), NULL, nan(), NULL], ARRAY[NULL, nan(), 0E0, -1.5E0, nan()], nan()),
        (ARRAY[], ARRAY[0E0], 0E0),
        (NULL, ARRAY[NULL], 0E0),
        (ARRAY[-1.5E0], ARRAY[infinity(), nan(), 0E0], NULL)) t(a, b, e));
SELECT try(a[2]), element_at(a, -1), concat(a, b, a), a || e, e || a, contains(a, e), array_position(b, e),
    array_remove(a, e), reverse(a), slice(a, 2, 2), slice(a, -1, 5), try(trim_array(a, 1)), flatten(ARRAY[a, b]),
    repeat(e, 2), ngrams(a, 2), combinations(a, 2), zip(a, b), zip_with(a, b, (x, y) -> coalesce(y, x)), array_join(a, '|'), array_join(b, '', '?'),
    array_distinct(a), array_union(a, b), array_intersect(a, b), array_except(a, b), arrays_overlap(a, b),
    contains_sequence(a || b, b), array_sort(a || b), array_min(a), array_max(a), transform(a, x -> coalesce(x, e)),
    filter(a, x -> x IS DISTINCT FROM e), any_match(a, x -> x = e), all_match(a, x -> x <> e), none_match(b, x -> x = e),
    reduce(a, e, (s, x) -> coalesce(x, s), s -> ARRAY[s]), cardinality(array_histogram(a)),
    try(element_at(map(b, b), e)), try(map_entries(map(b, sequence(1, cardinality(b))))),
    try(map_entries(multimap_from_entries(zip(a, b))))
    FROM (SELECT CAST(a AS array(real)) a, CAST(b AS array(real)) b, CAST(e AS real) e
    FROM (VALUES (ARRAY[REAL '1.5', REAL 'NaN', REAL '-2', REAL '1.5'], ARRAY[REAL '-2', REAL '0'], REAL '-2'),
        (ARRAY[REAL '0', NULL, REAL 'NaN', NULL], ARRAY[NULL, REAL 'NaN', REAL '1.5', REAL '-2', REAL 'NaN'], REAL 'NaN'),
        (ARRAY[], ARRAY[REAL '1.5'], REAL '1.5'),
        (NULL, ARRAY[NULL], REAL '1.5'),
        (ARRAY[REAL '-2'], ARRAY[REAL '0', REAL 'NaN', REAL '1.5'], NULL)) t(a, b, e));
SELECT try(a[2]), element_at(a, -1), concat(a, b, a), a || e, e || a, contains(a, e), array_position(b, e),
    array_remove(a, e), reverse(a), slice(a, 2, 2), slice(a, -1, 5), try(trim_array(a, 1)), flatten(ARRAY[a, b]),
    repeat(e, 2), ngrams(a, 2), combinations(a, 2), zip(a, b), zip_with(a, b, (x, y) -> coalesce(y, x)), array_join(a, '|'), array_join(b, '', '?'),
    array_distinct(a), array_union(a, b), array_intersect(a, b), array_except(a, b), arrays_overlap(a, b),
    contains_sequence(a || b, b), array_sort(a || b), array_min(a), array_max(a), transform(a, x -> coalesce(x, e)),
    filter(a, x -> x IS DISTINCT FROM e), any_match(a, x -> x = e), all_match(a, x -> x <> e), none_match(b, x -> x = e),
    reduce(a, e, (s, x) -> coalesce(x, s), s -> ARRAY[s]), cardinality(array_histogram(a)),
    try(element_at(map(b, b), e)), try(map_entries(map(b, sequence(1, cardinality(b))))),
    try(map_entries(multimap_from_entries(zip(a, b))))
    FROM (SELECT CAST(a AS array(decimal(30,2))) a, CAST(b AS array(decimal(30,2))) b, CAST(e AS decimal(30,2)) e
    FROM (VALUES (ARRAY[1.25, 9999999999999999999999.99, -9999999999999999999999.99, 1.25], ARRAY[-9999999999999999999999.99, 9999999999999999999999.98], -9999999999999999999999.99),
        (ARRAY[9999999999999999999999.98, NULL, 9999999999999999999999.99, NULL], ARRAY[NULL, 9999999999999999999999.99, 1.25, -9999999999999999999999.99, 9999999999999999999999.99], 9999999999999999999999.99),
        (ARRAY[], ARRAY[1.25], 1.25),
        (NULL, ARRAY[NULL], 1.25),
        (ARRAY[-9999999999999999999999.99], ARRAY[9999999999999999999999.98, 9999999999999999999999.99, 1.25], NULL)) t(a, b, e));
SELECT try(a[2]), element_at(a, -1), concat(a, b, a), a || e, e || a, contains(a, e), array_position(b, e),
    array_remove(a, e), reverse(a), slice(a, 2, 2), slice(a, -1, 5), try(trim_array(a, 1)), flatten(ARRAY[a, b]),
    repeat(e, 2), ngrams(a, 2), combinations(a, 2), zip(a, b), zip_with(a, b, (x, y) -> coalesce(y, x)), array_join(a, '|'), array_join(b, '', '?'),
    array_distinct(a), array_union(a, b), array_intersect(a, b), array_except(a, b), arrays_overlap(a, b),
    contains_sequence(a || b, b), array_sort(a || b), array_min(a), array_max(a), transform(a, x -> coalesce(x, e)),
    filter(a, x -> x IS DISTINCT FROM e), any_match(a, x -> x = e), all_match(a, x -> x <> e), none_match(b, x -> x = e),
    reduce(a, e, (s, x) -> coalesce(x, s), s -> ARRAY[s]), cardinality(array_histogram(a)),
    try(element_at(map(b, b), e)), try(map_entries(map(b, sequence(1, cardinality(b))))),
    try(map_entries(multimap_from_entries(zip(a, b))))
    FROM (SELECT CAST(a AS array(varchar)) a, CAST(b AS array(varchar)) b, CAST(e AS varchar) e
    FROM (VALUES (ARRAY['', 'a long string that is not inline', 'a long string that differs', ''], ARRAY['a long string that differs', 'é'], 'a long string that differs'),
        (ARRAY['é', NULL, 'a long string that is not inline', NULL], ARRAY[NULL, 'a long string that is not inline', '', 'a long string that differs', 'a long string that is not inline'], 'a long string that is not inline'),
        (ARRAY[], ARRAY[''], ''),
        (NULL, ARRAY[NULL], ''),
        (ARRAY['a long string that differs'], ARRAY['é', 'a long string that is not inline', ''], NULL)) t(a, b, e));
SELECT try(a[2]), element_at(a, -1), concat(a, b, a), a || e, e || a, contains(a, e), array_position(b, e),
    array_remove(a, e), reverse(a), slice(a, 2, 2), slice(a, -1, 5), try(trim_array(a, 1)), flatten(ARRAY[a, b]),
    repeat(e, 2), ngrams(a, 2), combinations(a, 2), zip(a, b), zip_with(a, b, (x, y) -> coalesce(y, x)), array_join(a, '|'), array_join(b, '', '?'),
    array_distinct(a), array_union(a, b), array_intersect(a, b), array_except(a, b), arrays_overlap(a, b),
    contains_sequence(a || b, b), array_sort(a || b), array_min(a), array_max(a), transform(a, x -> coalesce(x, e)),
    filter(a, x -> x IS DISTINCT FROM e), any_match(a, x -> x = e), all_match(a, x -> x <> e), none_match(b, x -> x = e),
    reduce(a, e, (s, x) -> coalesce(x, s), s -> ARRAY[s]), cardinality(array_histogram(a)),
    try(element_at(map(b, b), e)), try(map_entries(map(b, sequence(1, cardinality(b))))),
    try(map_entries(multimap_from_entries(zip(a, b))))
    FROM (SELECT CAST(a AS array(char(3))) a, CAST(b AS array(char(3))) b, CAST(e AS char(3)) e
    FROM (VALUES (ARRAY['a', 'a b', 'b', 'a'], ARRAY['b', ''], 'b'),
        (ARRAY['', NULL, 'a b', NULL], ARRAY[NULL, 'a b', 'a', 'b', 'a b'], 'a b'),
        (ARRAY[], ARRAY['a'], 'a'),
        (NULL, ARRAY[NULL], 'a'),
        (ARRAY['b'], ARRAY['', 'a b', 'a'], NULL)) t(a, b, e));
SELECT try(a[2]), element_at(a, -1), concat(a, b, a), a || e, e || a, contains(a, e), array_position(b, e),
    array_remove(a, e), reverse(a), slice(a, 2, 2), slice(a, -1, 5), try(trim_array(a, 1)), flatten(ARRAY[a, b]),
    repeat(e, 2), ngrams(a, 2), combinations(a, 2), zip(a, b), zip_with(a, b, (x, y) -> coalesce(y, x)), array_join(a, '|'), array_join(b, '', '?'),
    array_distinct(a), array_union(a, b), array_intersect(a, b), array_except(a, b), arrays_overlap(a, b),
    contains_sequence(a || b, b), array_sort(a || b), array_min(a), array_max(a), transform(a, x -> coalesce(x, e)),
    filter(a, x -> x IS DISTINCT FROM e), any_match(a, x -> x = e), all_match(a, x -> x <> e), none_match(b, x -> x = e),
    reduce(a, e, (s, x) -> coalesce(x, s), s -> ARRAY[s]), cardinality(array_histogram(a)),
    try(element_at(map(b, b), e)), try(map_entries(map(b, sequence(1, cardinality(b))))),
    try(map_entries(multimap_from_entries(zip(a, b))))
    FROM (SELECT CAST(a AS array(timestamp(3) with time zone)) a, CAST(b AS array(timestamp(3) with time zone)) b, CAST(e AS timestamp(3) with time zone) e
    FROM (VALUES (ARRAY[TIMESTAMP '2024-01-01 01:00 +01:00', TIMESTAMP '2024-01-01 02:00 UTC', TIMESTAMP '2020-01-01 00:00 UTC', TIMESTAMP '2024-01-01 01:00 +01:00'], ARRAY[TIMESTAMP '2020-01-01 00:00 UTC', TIMESTAMP '2024-01-01 00:00 UTC'], TIMESTAMP '2020-01-01 00:00 UTC'),
        (ARRAY[TIMESTAMP '2024-01-01 00:00 UTC', NULL, TIMESTAMP '2024-01-01 02:00 UTC', NULL], ARRAY[NULL, TIMESTAMP '2024-01-01 02:00 UTC', TIMESTAMP '2024-01-01 01:00 +01:00', TIMESTAMP '2020-01-01 00:00 UTC', TIMESTAMP '2024-01-01 02:00 UTC'], TIMESTAMP '2024-01-01 02:00 UTC'),
        (ARRAY[], ARRAY[TIMESTAMP '2024-01-01 01:00 +01:00'], TIMESTAMP '2024-01-01 01:00 +01:00'),
        (NULL, ARRAY[NULL], TIMESTAMP '2024-01-01 01:00 +01:00'),
        (ARRAY[TIMESTAMP '2020-01-01 00:00 UTC'], ARRAY[TIMESTAMP '2024-01-01 00:00 UTC', TIMESTAMP '2024-01-01 02:00 UTC', TIMESTAMP '2024-01-01 01:00 +01:00'], NULL)) t(a, b, e));
SELECT try(a[2]), element_at(a, -1), concat(a, b, a), a || e, e || a, contains(a, e), array_position(b, e),
    array_remove(a, e), reverse(a), slice(a, 2, 2), slice(a, -1, 5), try(trim_array(a, 1)), flatten(ARRAY[a, b]),
    repeat(e, 2), ngrams(a, 2), combinations(a, 2), zip(a, b), zip_with(a, b, (x, y) -> coalesce(y, x)),
    array_distinct(a), array_union(a, b), array_intersect(a, b), array_except(a, b), arrays_overlap(a, b),
    contains_sequence(a || b, b), array_sort(a || b), array_min(a), array_max(a), transform(a, x -> coalesce(x, e)),
    filter(a, x -> x IS DISTINCT FROM e), any_match(a, x -> x = e), all_match(a, x -> x <> e), none_match(b, x -> x = e),
    reduce(a, e, (s, x) -> coalesce(x, s), s -> ARRAY[s]), cardinality(array_histogram(a)),
    try(element_at(map(b, b), e)), try(map_entries(map(b, sequence(1, cardinality(b))))),
    try(map_entries(multimap_from_entries(zip(a, b))))
    FROM (SELECT CAST(a AS array(array(double))) a, CAST(b AS array(array(double))) b, CAST(e AS array(double)) e
    FROM (VALUES (ARRAY[ARRAY[1E0], ARRAY[], ARRAY[1E0, 2E0], ARRAY[1E0]], ARRAY[ARRAY[1E0, 2E0], ARRAY[-1E0]], ARRAY[1E0, 2E0]),
        (ARRAY[ARRAY[-1E0], NULL, ARRAY[], NULL], ARRAY[NULL, ARRAY[], ARRAY[1E0], ARRAY[1E0, 2E0], ARRAY[]], ARRAY[]),
        (ARRAY[], ARRAY[ARRAY[1E0]], ARRAY[1E0]),
        (NULL, ARRAY[NULL], ARRAY[1E0]),
        (ARRAY[ARRAY[1E0, 2E0]], ARRAY[ARRAY[-1E0], ARRAY[], ARRAY[1E0]], NULL)) t(a, b, e));
SELECT try(a[2]), element_at(a, -1), concat(a, b, a), a || e, e || a, contains(a, e), array_position(b, e),
    array_remove(a, e), reverse(a), slice(a, 2, 2), slice(a, -1, 5), try(trim_array(a, 1)), flatten(ARRAY[a, b]),
    repeat(e, 2), ngrams(a, 2), combinations(a, 2), zip(a, b), zip_with(a, b, (x, y) -> coalesce(y, x)),
    array_distinct(a), array_union(a, b), array_intersect(a, b), array_except(a, b), arrays_overlap(a, b),
    contains_sequence(a || b, b), array_sort(a || b), array_min(a), array_max(a), transform(a, x -> coalesce(x, e)),
    filter(a, x -> x IS DISTINCT FROM e), any_match(a, x -> x = e), all_match(a, x -> x <> e), none_match(b, x -> x = e),
    reduce(a, e, (s, x) -> coalesce(x, s), s -> ARRAY[s]), cardinality(array_histogram(a)),
    try(element_at(map(b, b), e)), try(map_entries(map(b, sequence(1, cardinality(b))))),
    try(map_entries(multimap_from_entries(zip(a, b))))
    FROM (SELECT CAST(a AS array(row(n integer, s varchar))) a, CAST(b AS array(row(n integer, s varchar))) b, CAST(e AS row(n integer, s varchar)) e
    FROM (VALUES (ARRAY[(1, 'a'), (1, 'bb'), (0, ''), (1, 'a')], ARRAY[(0, ''), (2, 'a')], (0, '')),
        (ARRAY[(2, 'a'), NULL, (1, 'bb'), NULL], ARRAY[NULL, (1, 'bb'), (1, 'a'), (0, ''), (1, 'bb')], (1, 'bb')),
        (ARRAY[], ARRAY[(1, 'a')], (1, 'a')),
        (NULL, ARRAY[NULL], (1, 'a')),
        (ARRAY[(0, '')], ARRAY[(2, 'a'), (1, 'bb'), (1, 'a')], NULL)) t(a, b, e));
-- Maps.
SELECT cardinality(m), try(m['b']), map_keys(m), map_values(m), map_entries(map_concat(m, n, m)), map_entries(map_concat(m, n)),
    map_filter(m, (k, v) -> v > i), transform_values(m, (k, v) -> k || CAST(v + i AS varchar)),
    try(transform_keys(m, (k, v) -> v)), map_zip_with(m, n, (k, x, y) -> ARRAY[x, y, i, length(k)]),
    map_from_entries(map_entries(m)), cosine_similarity(m, n), CAST(m AS map(char(2), varchar))
    FROM (VALUES (MAP(ARRAY['a', 'b'], ARRAY[1, 2]), MAP(ARRAY['c', 'b'], ARRAY[3, 4]), 1), (MAP(), MAP(), 2),
        (MAP(ARRAY['z', 'a'], ARRAY[NULL, 7]), MAP(ARRAY['a'], ARRAY[0]), 3), (NULL, MAP(), 4),
        (MAP(ARRAY['x', 'y'], ARRAY[5, 5]), NULL, NULL)) t(m, n, i);
SELECT element_at(map(ARRAY[nan()], ARRAY[2]), nan()), element_at(map(ARRAY[0E0], ARRAY[2]), -0E0), map(ARRAY[1], ARRAY[1])[1.0];
SELECT map(ARRAY[nan(), nan()], ARRAY[1, 2]);
SELECT map(ARRAY[0E0, -0E0], ARRAY[1, 2]);
SELECT map(ARRAY[ARRAY[1, NULL]], ARRAY[2]);
SELECT map(ARRAY[ROW(1, 2)], ARRAY[1])[ROW(1, NULL)];
SELECT map(sequence(1, 100) || 77, sequence(0, 100));
SELECT map_from_entries(ARRAY[(1, 2), NULL]);
SELECT multimap_from_entries(ARRAY[(NULL, 2)]);
SELECT map_concat(map());
SELECT transform_keys(map(ARRAY[1], ARRAY[1]), (k, v) -> NULL);
-- Casts find keys that become the same, and try() loses only the rows that fail.
SELECT TRY_CAST(m AS map(integer, tinyint)), try(CAST(map_keys(m) AS array(integer))), try(CAST(ROW(m) AS row(map(integer, integer))))
    FROM (VALUES MAP(ARRAY['1', '01'], ARRAY[1, 2]), MAP(ARRAY['1', '2'], ARRAY[1, 2]), MAP(ARRAY['x'], ARRAY[1]), MAP(ARRAY['3'], ARRAY[300])) t(m);
SELECT CAST(MAP(ARRAY[9007199254740992, 9007199254740993], ARRAY[1, 2]) AS map(double, integer));
-- Nulls inside elements are an error only when they matter.
SELECT contains(ARRAY[ARRAY[1, NULL]], ARRAY[2, 2]), array_sort(ARRAY[ARRAY[2, NULL], ARRAY[1, NULL]]),
    arrays_overlap(ARRAY[ARRAY[1, NULL]], ARRAY[ARRAY[2, 2]]), greatest(ROW(1, NULL), ROW(2, 2)), least(ARRAY[1], ARRAY[1, NULL]),
    greatest(ARRAY[nan()], ARRAY[1E0]), least(ARRAY[nan()], ARRAY[1E0]), array_distinct(ARRAY[ARRAY[NULL, 0E0], ARRAY[NULL, -0E0]]),
    array_distinct(ARRAY[MAP(ARRAY[1, 2], ARRAY[3, 4]), MAP(ARRAY[2, 1], ARRAY[4, 3])]), array_sort(ARRAY[0E0, -0E0, 0E0]);
SELECT contains(ARRAY[ARRAY[1, NULL], ARRAY[1, 2]], ARRAY[1, 2]);
SELECT array_remove(ARRAY[ARRAY[1, NULL]], ARRAY[1, 2]);
SELECT arrays_overlap(ARRAY[ARRAY[1, NULL]], ARRAY[ARRAY[1, 2]]);
SELECT array_sort(ARRAY[ROW(1, NULL), ROW(1, 2)]);
SELECT array_max(ARRAY[ARRAY[1, NULL], ARRAY[1, 2]]);
SELECT greatest(ARRAY[1, NULL], ARRAY[1, 2]);
-- Arrays of nothing but nulls.
SELECT array_distinct(a), array_sort(a), array_max(a), array_join(a, ',', 'x'), zip(a, a), reverse(a), flatten(a), array_histogram(a),
    transform(a, x -> 1), reduce(a, 0, (s, x) -> s + 1, s -> s), contains(a, NULL) FROM (VALUES ARRAY[NULL, NULL], ARRAY[], NULL) t(a);
-- Overloads.
SELECT NULL || name, name || NULL, NULL || 1, ARRAY[1] || ARRAY[ARRAY[2]], ARRAY[] || ARRAY[], 1.5 || ARRAY[1], ARRAY[] || 1,
    element_at(NULL, 1), cardinality(NULL), flatten(NULL), map_from_entries(NULL), array_join(NULL, ',') FROM region WHERE regionkey = 0;
SELECT ARRAY[1] || NULL;
SELECT ARRAY[1] || ARRAY[];
SELECT ARRAY[NULL] || ARRAY[1];
SELECT concat(ARRAY[], NULL), concat(NULL, ARRAY[]);
SELECT NULL || NULL;
SELECT concat(ARRAY[1]);
SELECT array_join(ARRAY[ARRAY[1]], ',');
-- Sequences, and the limits of what is generated.
SELECT sequence(n, 2), try(sequence(1, 6, n)), sequence(DATE '2020-01-31', DATE '2020-05-01', INTERVAL '1' MONTH),
    sequence(DATE '2020-03-30', DATE '2020-02-29', INTERVAL '-1' MONTH), sequence(DATE '1969-12-30', DATE '1970-01-04', INTERVAL '2' DAY),
    sequence(TIMESTAMP '1969-01-31 01:00:00', TIMESTAMP '1969-03-31 00:00:00', INTERVAL '1' MONTH),
    sequence(TIMESTAMP '2020-01-31 00:00:02.123456789', TIMESTAMP '2020-01-31 00:00:00.5', INTERVAL '-0.7' SECOND),
    sequence(-9223372036854775807, 9223372036854775807, 9223372036854775807) FROM (VALUES 0, 2, 4, -1, NULL) t(n);
SELECT try(cardinality(sequence(1, 10000 + n))), try(cardinality(repeat(1, 10000 + n))), try(cardinality(repeat(lpad('', 996 + n, 'a'), 1000))),
    try(cardinality(combinations(sequence(1, 316 + n), 2))), combinations(ARRAY[1, 2, 3, 4, 5], 5 * n), try(ngrams(ARRAY[], n)) FROM (VALUES 0, 1) t(n);
SELECT sequence(DATE '2020-01-31', DATE '2020-02-01', INTERVAL '1' HOUR);
SELECT sequence(DATE '1000-01-01', DATE '2020-02-01', INTERVAL '1' MONTH);
-- Strings.
SELECT split(s, ','), split(s, ',', 2), try(split_to_map(s, ',', '=')), try(split_to_multimap(s, ',', '=')), regexp_split(s, ',|'),
    regexp_extract_all(s, '(a)?=', 1), regexp_replace(s, '(a)?=(\d)', g -> g[1] || g[2] || s), regexp_replace(s, '', g -> '-'),
    concat_ws('+', split(s, '=') || CAST(NULL AS varchar)) FROM (VALUES '', 'a=1,', 'a=1,b=2,a=3', 'é', '=', 'a=1=2', NULL) t(s);
SELECT n, split(s, ' ') = regexp_split(s, ' '), array_join(split(s, ' '), ' ') = s, cardinality(split(s, ' '))
    FROM (SELECT n, lpad(' ', n, 'a-word-of-more-than-16-bytes  b ') s FROM (VALUES 1, 63, 64, 65, 127, 128, 129, 1000) t(n));
SELECT width_bucket(x, ARRAY[1, 3, 3, 5]), try(width_bucket(x, ARRAY[2, 1])) FROM (VALUES 0, 3, 4, infinity(), NULL) t(x);
-- An element after the one that decides raises no error; one before it does.
SELECT try(any_match(a, x -> 1 / x = 1)), try(all_match(a, x -> 1 / x = 0)), try(transform(a, x -> 1 / x)), try(reduce(a, 1, (s, x) -> s / x, s -> s))
    FROM (VALUES ARRAY[1, 0], ARRAY[0, 1], ARRAY[2, 2, 2, 2, 2, 1, 0], ARRAY[2, NULL]) t(a);
SELECT array_sort(a, (x, y) -> IF(x % m < y % m, 1, -1)), array_sort(a, (x, y) -> -1), try(array_sort(a, (x, y) -> m))
    FROM (VALUES (ARRAY[3, 9, 4, 1, 8], 10), (ARRAY[5, 1, 3], 4), (ARRAY[1], 7), (ARRAY[], 1), (NULL, 1)) t(a, m);
SELECT array_sort(ARRAY[2, 1], (x, y) -> CAST(NULL AS integer));
SELECT array_sort(shuffle(sequence(1, 50))) = sequence(1, 50), shuffle(sequence(1, 50)) = sequence(1, 50);
-- Many rows: pages are cut into batches, captured columns stay with their rows, and shared arguments are indexed.
SELECT sum(reduce(transform(a, x -> x * custkey % 1000), BIGINT '0', (s, x) -> (s * 31 + x) % 1000003, s -> s + custkey)),
    sum(cardinality(filter(a, x -> (x + custkey) % 7 = 0))), count_if(any_match(a, x -> x * 5 = custkey)),
    sum(length(array_join(transform(a, x -> name || CAST(x AS varchar)), ''))), sum(element_at(zip_with(a, ARRAY[custkey], (x, y) -> x + coalesce(y, 0)), 1)),
    sum(element_at(array_sort(a, (x, y) -> CAST(sign(x * custkey % 101 - y * custkey % 101) AS integer)), 7)),
    sum(element_at(array_sort(transform(a, x -> x * custkey % 1009)), 40)), sum(cardinality(array_distinct(transform(a, x -> CAST(x * custkey % 97 AS varchar))))),
    max(element_at(array_sort(transform(a, x -> name || CAST(x * 37 % 100 AS varchar))), 20)),
    sum(element_at(map_zip_with(map(a, a), map(ARRAY[custkey], ARRAY[1]), (k, x, y) -> coalesce(x, 0) + coalesce(y, 0)), custkey)),
    sum(cardinality(reduce(a, CAST(ARRAY[] AS array(varchar)), (s, x) -> IF(x % 9 = 0, s || name, s), s -> s)))
    FROM (SELECT custkey, name, IF(custkey % 11 <> 0, sequence(1, custkey % 300 + 1)) a FROM customer);
SELECT count_if(contains(sequence(1, 900, 3), custkey)), sum(array_position(sequence(1, 900, 3) || sequence(1, 99), custkey)),
    sum(element_at(map(transform(sequence(1, 500), x -> 'k' || CAST(x AS varchar)), sequence(2, 501)), 'k' || CAST(custkey AS varchar))),
    count_if(arrays_overlap(ARRAY[custkey, nationkey], sequence(20, 90))), count_if(arrays_overlap(sequence(20, 90), ARRAY[custkey])),
    sum(element_at(array_intersect(ARRAY[nationkey, custkey, nationkey], sequence(900, 5, -1)), 1)),
    sum(cardinality(array_intersect(sequence(900, 5, -1), ARRAY[nationkey, custkey]))), sum(cardinality(array_except(ARRAY[custkey, nationkey], sequence(9, 900)))),
    count_if(contains(transform(sequence(1, 50), x -> IF(x = 1, nan(), x)), IF(custkey = 2, nan(), custkey))),
    count_if(contains(transform(sequence(1, 50), x -> ARRAY[x * 1E0]), ARRAY[custkey * 1E0])),
    count_if(contains_sequence(transform(sequence(1, 60), x -> x * x / custkey % 2), ARRAY[0, 1, 0, 1, 1])),
    sum(length(regexp_replace(lpad(comment, 600, name), '(\w)(\w+)', g -> g[1] || CAST(custkey AS varchar)))) FROM customer;
