-- sequence: by name or position, with any step, far past the limit of the array function, and at the ends of bigint.
SELECT * FROM TABLE(sequence(start => 1, stop => 10, step => 3));
SELECT * FROM TABLE(sequence(5, -5, -4)) t ("N");
SELECT * FROM TABLE(system.builtin.sequence(stop => 2));
SELECT count(*), sum(sequential_number), min(sequential_number), max(sequential_number) FROM TABLE(sequence(-7, 100000, 3));
SELECT * FROM TABLE(sequence(3, 3));
SELECT * FROM TABLE(sequence(-9223372036854775808, 9223372036854775807, 4611686018427387904));
SELECT count(*) FROM (SELECT * FROM TABLE(sequence(0, 9223372036854775807)) LIMIT 5);
SELECT * FROM TABLE(sequence(1, 0));
SELECT * FROM TABLE(sequence(1, NULL));
SELECT * FROM TABLE(sequence(start => 1));
SELECT * FROM TABLE(sequence(1, stop => 2));
SELECT * FROM TABLE(sequence(1, 'a'));
SELECT * FROM TABLE(sequence(stop => 1, size => 2));
SELECT * FROM TABLE(no_such_function(1));
-- exclude_columns
SELECT * FROM TABLE(exclude_columns(input => TABLE(region), columns => DESCRIPTOR(comment)));
SELECT t.b FROM TABLE(exclude_columns(TABLE(SELECT 1 a, 2 b, 3 c), DESCRIPTOR(a, C))) t;
SELECT * FROM TABLE(exclude_columns(input => TABLE(region), columns => DESCRIPTOR(nothing)));
SELECT * FROM TABLE(exclude_columns(input => TABLE(SELECT 1 a), columns => DESCRIPTOR(a)));
SELECT * FROM region FOR VERSION AS OF 1;
