-- Literals take their precision and zone from their text.
SELECT DATE '1999-3-7', DATE '-0400-02-29', DATE '+12345-06-07', DATE '5881580-07-11', TIME '7:8', TIME '23:59:59.000000000001';
SELECT TIMESTAMP '1999-03-07', TIMESTAMP '1901-12-13 20:45:51.25', TIMESTAMP '0001-01-01 00:00:00.000000001', TIMESTAMP '200000-01-01 01:02';
SELECT TIMESTAMP '1999-03-07 04:05 Asia/Tehran', TIMESTAMP '1999-03-07 04:05:06.7-0130', TIMESTAMP '1999-03-07 GMT-7', TIMESTAMP '1999-03-07 Etc/GMT-14', TIMESTAMP '1999-03-07 Etc/UTC';
SELECT DATE '1900-02-29';
SELECT DATE '5881580-07-12';
SELECT TIME '12:60';
SELECT TIME '01:02:03.';
SELECT TIME '01:02:03.1234567890123';
SELECT TIMESTAMP '1999-03-07 04';
SELECT TIMESTAMP '300000-01-01';
SELECT TIMESTAMP '1999-03-07 04:05 ../../etc/passwd';
SELECT TIMESTAMP '1999-03-07 04:05 -14:01';
SELECT TIMESTAMP '2021-03-28 02:15 Europe/Oslo';
SELECT INTERVAL '3' DAY TO SECOND, INTERVAL '3 25:61' DAY TO MINUTE, INTERVAL '.25' SECOND, INTERVAL -'-1:2.0039' MINUTE TO SECOND, INTERVAL '-2-14' YEAR TO MONTH;
SELECT INTERVAL '1 2' DAY;
SELECT INTERVAL '1' YEAR TO DAY;
SELECT INTERVAL '1' SECOND TO HOUR;
SELECT INTERVAL '2000000000' YEAR;
-- Fields, around the ends of years, centuries and the epoch.
SELECT year(d), quarter(d), month(d), day(d), week(d), yow(d), dow(d), doy(d), last_day_of_month(d) FROM (VALUES DATE '1969-12-31', DATE '2000-02-29', DATE '2100-03-01', DATE '2016-01-03', DATE '2018-12-31', DATE '-0001-12-31', DATE '5000000-07-04', DATE '-5000000-10-01', NULL) t(d);
SELECT year(x), day(x), dow(x), hour(x), minute(x), second(x), millisecond(x), date(x), last_day_of_month(x) FROM (VALUES TIMESTAMP '1969-12-31 23:59:59.999999', TIMESTAMP '2038-01-19 03:14:08.000500', NULL) t(x);
SELECT year(x), day(x), hour(x), minute(x), millisecond(x), date(x), timezone_hour(x), timezone_minute(x) FROM (VALUES TIMESTAMP '1969-12-31 23:59:59.999999999 America/St_Johns', TIMESTAMP '2300-01-01 00:10:00 Pacific/Chatham', TIMESTAMP '9999-07-01 00:00:00 Europe/Dublin', NULL) t(x);
SELECT hour(x), minute(x), second(x), millisecond(x) FROM (VALUES TIME '00:00', TIME '23:58:57.9969', NULL) t(x);
SELECT day(i), hour(i), minute(i), second(i), millisecond(i), to_milliseconds(i), year(m), month(m) FROM (VALUES (INTERVAL '-33 23:58:57.996' DAY TO SECOND, INTERVAL '-35' MONTH), (INTERVAL '49' HOUR, INTERVAL '1' YEAR), (NULL, NULL)) t(i, m);
SELECT hour(DATE '2020-01-01'), year(NULL), date(NULL), DATE '2020-01-01' - NULL;
-- Casts round halves up, also before 1970.
SELECT CAST(x AS timestamp(0)), CAST(x AS timestamp(6)), CAST(x AS timestamp(11)), CAST(x + INTERVAL '100' YEAR AS time(2)), CAST(x AS date), CAST(x AS timestamp(4) with time zone), CAST(x AS varchar) FROM (VALUES TIMESTAMP '1969-12-31 23:59:59.999999500', TIMESTAMP '1950-05-05 05:05:05.494949494', NULL) t(x);
SELECT CAST(x AS timestamp(0)), CAST(x AS time(1)), CAST(x AS date), CAST(x AS timestamp(1) with time zone), CAST(x AS varchar) FROM (VALUES TIMESTAMP '2021-03-28 01:10:59.96 Europe/Oslo', TIMESTAMP '1960-01-01 00:00:00.04 +13:45', NULL) t(x);
SELECT CAST(d AS timestamp(0)), CAST(d AS timestamp(7)), CAST(d AS timestamp with time zone), CAST(d AS varchar) FROM (VALUES DATE '1600-02-29', DATE '12345-01-01', NULL) t(d);
SELECT CAST(CAST(TIME '23:01:02.5' AS timestamp) AS date) = current_date, CAST(TIME '23:59:59.5' AS time(0)), CAST(INTERVAL '-1' SECOND AS varchar), CAST(INTERVAL '-13' MONTH AS varchar);
SELECT s, TRY_CAST(s AS date), TRY_CAST(s AS timestamp(1)), TRY_CAST(s AS timestamp(0) with time zone), TRY_CAST(s AS time(1)) FROM (VALUES ' 1999-3-7 ', '1999-03-07 4:5:6.75', '2021-10-31 02:15 Europe/Oslo', '1999-03-07 04:05 Nowhere', '04:05:06.75', '1999-02-29', '-', '', NULL) t(s);
SELECT CAST('1999-03-07T04:05' AS timestamp);
SELECT CAST(DATE '1999-03-07' AS varchar(9));
SELECT CAST(DATE '1999-03-07' AS time);
SELECT CAST(TIME '01:02' AS date);
-- Operators: months stop at a shorter month's end, and a day-to-second interval is elapsed time.
SELECT d + INTERVAL '1' MONTH, INTERVAL '-13' MONTH + d, d - INTERVAL '90' DAY, d - DATE '1970-01-01' FROM (VALUES DATE '2000-01-31', DATE '1901-03-30', NULL) t(d);
SELECT x + INTERVAL '1' DAY, x - INTERVAL '0.001' SECOND, x + INTERVAL '7' MONTH, x - TIMESTAMP '2021-01-01 UTC' FROM (VALUES TIMESTAMP '2021-03-27 12:00 Europe/Oslo', TIMESTAMP '2020-08-28 02:30 Europe/Oslo', NULL) t(x);
SELECT x + INTERVAL '36' HOUR, x - INTERVAL '1' YEAR, x - TIMESTAMP '1970-01-01' FROM (VALUES TIMESTAMP '1968-02-29 23:00:00.0015000', TIMESTAMP '1970-01-01 00:00:00.0015000', NULL) t(x);
SELECT TIME '00:30' - INTERVAL '49' HOUR, TIME '00:00:00.0000' - TIME '00:00:00.0015', TIMESTAMP '2024-01-01 00:00:00.0000 UTC' - TIMESTAMP '2024-01-01 00:00:00.0015 UTC';
SELECT i * 3, 2.5 * i, i / 7, -i, i + i, m * 3, m * 0.4E0, m / -2, m - INTERVAL '1' YEAR FROM (VALUES (INTERVAL '1' HOUR, INTERVAL '7' MONTH), (NULL, NULL)) t(i, m);
SELECT DATE '2000-01-01' + INTERVAL '25' HOUR;
SELECT INTERVAL '1' MONTH / 0;
SELECT INTERVAL '1' DAY * nan();
SELECT TIME '01:00' + INTERVAL '1' MONTH;
-- Units.
SELECT u, date_trunc(u, DATE '1961-11-30'), date_add(u, -5, DATE '2000-02-29'), date_diff(u, DATE '2004-02-29', DATE '1999-02-28') FROM (VALUES 'day', 'Week', 'month', 'quarter', 'YEAR', NULL) t(u);
SELECT u, date_trunc(u, x), date_add(u, 1001, x), date_diff(u, x, TIMESTAMP '2001-05-31 22:58:57.5') FROM (VALUES 'millisecond', 'second', 'minute', 'hour', 'day', 'week', 'month', 'quarter', 'year') t(u), (VALUES TIMESTAMP '1961-05-31 22:58:57.654321') v(x);
SELECT u, to_iso8601(date_trunc(u, TIMESTAMP '2021-04-04 01:45:10.5 Australia/Adelaide')), to_iso8601(date_add(u, 1, TIMESTAMP '2021-04-04 02:30 Australia/Adelaide')), date_diff(u, TIMESTAMP '2021-03-04 12:00 Australia/Adelaide', TIMESTAMP '2021-04-04 02:00 UTC') FROM (VALUES 'second', 'hour', 'day', 'week', 'month', 'year') t(u);
SELECT u, date_trunc(u, TIME '22:58:57.6543'), date_add(u, -100000, TIME '22:58:57'), date_diff(u, TIME '22:58:57.6543', TIME '01:00') FROM (VALUES 'millisecond', 'second', 'minute', 'hour') t(u);
SELECT date_trunc('minute', DATE '2000-01-01');
SELECT date_add('day', 1, TIME '01:00');
SELECT date_diff('fortnight', TIMESTAMP '2000-01-01', TIMESTAMP '2000-01-01');
SELECT date_add('year', 1000000, TIMESTAMP '2000-01-01');
-- Zones, beyond their listed changes too.
SELECT z, at_timezone(TIMESTAMP '1985-01-15 12:00 UTC', z), at_timezone(TIMESTAMP '2222-01-15 12:00 UTC', z), at_timezone(TIMESTAMP '2222-07-15 12:00 UTC', z) FROM (VALUES 'America/Santiago', 'Europe/Dublin', 'Australia/Lord_Howe', 'Asia/Kolkata', 'US/Alaska', '-09:30', NULL) t(z);
SELECT to_iso8601(with_timezone(x, 'Europe/Oslo')) FROM (VALUES TIMESTAMP '2021-03-28 02:15', TIMESTAMP '2021-10-31 02:15', TIMESTAMP '2021-10-31 03:00', TIMESTAMP '2121-03-30 02:15', TIMESTAMP '2121-10-26 02:15') t(x);
SELECT TIMESTAMP '2000-01-01 UTC' AT TIME ZONE INTERVAL '-90' MINUTE, TIMESTAMP '2000-01-01' AT TIME ZONE 'Asia/Tokyo', current_timezone(), localtimestamp = CAST(now() AS timestamp), current_date = date(current_timestamp);
SELECT at_timezone(TIMESTAMP '2000-01-01 UTC', 'Europe');
SELECT TIMESTAMP '2000-01-01 UTC' AT TIME ZONE INTERVAL '1' SECOND;
SELECT from_unixtime(x), from_unixtime(x, 'Asia/Tehran'), from_unixtime(x, -2, -15), to_unixtime(from_unixtime(x)) FROM (VALUES -0.0015E0, 1234567890.1235E0, 4E9, NULL) t(x);
SELECT from_unixtime(0, 14, 1);
SELECT from_unixtime(0, 'Nowhere');
-- ISO 8601.
SELECT to_iso8601(DATE '0012-03-04'), to_iso8601(TIMESTAMP '1969-03-04 05:06:07.80'), to_iso8601(TIMESTAMP '1999-03-04 05:06:07.123456789 -00:30');
SELECT s, try(from_iso8601_date(s)), try(from_iso8601_timestamp(s)) FROM (VALUES '1999', '1999-3', '1999-365', '1999-366', '1998-W53-5', '1999-W53', '1999-03-07T', '1999-03-07T04.25', '1999-03-07T04:05,5-02', '1999-03-07T04:05:06.7899Z', '1999-03-07T24:00', '1999-03-07 04:05', 'T04:05', '', NULL) t(s);
-- Patterns.
SELECT date_format(x, '%a %b %c %d %e %f %H %h %I %i %j %k %l %M %m %p %r %S %s %T %v %W %x %Y %y %% %z é') FROM (VALUES TIMESTAMP '2005-01-02 00:04:05.067891', TIMESTAMP '0476-09-04 12:00:00', NULL) t(x);
SELECT format_datetime(x, 'G C Y y yy yyyyy x xx w ww e E EEEE D DDD M MM MMM MMMM d dd a K h H k m s S SS SSS SSSS ''at'' '''' z Z ZZ ZZZ') FROM (VALUES TIMESTAMP '2005-01-02 00:04:05.067 America/Denver', TIMESTAMP '1999-07-31 12:30:00 -03:30', TIMESTAMP '2010-10-10 23:00:00 UTC', NULL) t(x);
SELECT s, f, try(date_parse(s, f)) FROM (VALUES ('19990307040506', '%Y%m%d%H%i%s'), ('7 MARCH 69', '%e %b %y'), ('03/07', '%m/%d'), ('02-29', '%m-%d'), ('12:05 am', '%l:%i %p'), ('1998 53 fri', '%x %v %a'), ('1999 366', '%Y %j'), ('1999-03-07t1', '%Y-%m-%dT%H'), ('6.987654321', '%s.%f'), ('0:00', '%h:%i'), ('1999-03', '%Y-%m-%d'), ('1999x', '%Y'), ('13 PM', '%H %p'), ('03 PM', '%H %p'), ('Mon 1999-03-07', '%a %Y-%m-%d'), ('7', '%d'), ('99 1', '%y %c'), ('1999 1', '%y %c')) t(s, f);
SELECT s, f, try(parse_datetime(s, f)) FROM (VALUES ('990307', 'yyMMdd'), ('1999-3-7', 'yy-M-d'), ('12345-03-07', 'yyyy-MM-dd'), ('1999-03-07 24', 'yyyy-MM-dd kk'), ('1999-03-07 4 -02', 'y-M-d H Z'), ('1999-07-07 America/Lima!', 'y-M-d ZZZ!'), ('1999-01-07 PST', 'y-M-d z'), ('6.78', 's.SSS'), ('44 BC', 'Y G'), ('2021-03-28 02:15 Europe/Oslo', 'y-M-d H:m ZZZ'), ('02/29', 'MM/dd'), ('1999', 'q')) t(s, f);
SELECT date_format(TIMESTAMP '2000-01-01', '%X');
SELECT format_datetime(TIMESTAMP '2000-01-01', 'ZZ');
-- An offset's seconds are not shown; NULL is a timestamp(3); a pattern cannot be empty.
SELECT format_datetime(TIMESTAMP '1800-01-01 00:00 America/New_York', 'Z ZZ'), with_timezone(NULL, 'UTC'), at_timezone(NULL, 'UTC');
SELECT date_format(TIMESTAMP '2020-01-01 00:00', '');
-- Half a millisecond between zoned timestamps.
SELECT a - b, b - a FROM (VALUES (TIMESTAMP '2020-01-02 00:00:00.9990 UTC', TIMESTAMP '2020-01-01 00:00:00.9995 UTC'), (TIMESTAMP '2020-01-02 00:00:00.0007 UTC', TIMESTAMP '1960-01-01 00:00:00.0002 +01:00')) t(a, b);
