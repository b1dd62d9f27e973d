// The calendar and the zones agree with the C library, and no name or file can mislead them.
#include "type/datetime.h"
#include "type/tzif.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <cmocka.h>

static void check_day(int32_t days) {
    struct tm expected;
    assert_non_null(gmtime_r(&(time_t){days * SECONDS_PER_DAY}, &expected));
    CivilDate date = civil_from_date(days), far = civil_from_days(days);
    assert_memory_equal(&date, &far, sizeof date);
    assert_int_equal(date.year, expected.tm_year + 1900);
    assert_int_equal(date.month, expected.tm_mon + 1);
    assert_int_equal(date.day, expected.tm_mday);
    assert_int_equal(day_of_week(days) % 7, expected.tm_wday);
    assert_int_equal(day_of_year(days), expected.tm_yday + 1);
    assert_int_equal(days_from_civil(date.year, date.month, date.day), days);
    assert_int_equal(date.day == days_in_month(date.year, date.month), civil_from_days(days + 1ll).day == 1);

    char week[8];
    strftime(week, sizeof week, "%V", &expected);
    IsoWeek iso = iso_week_from_days(days);
    assert_int_equal(iso.week, strtol(week, NULL, 10));
    assert_int_equal(days_from_iso_week(iso.year, iso.week, day_of_week(days)), days);
}

static void calendar_agrees_with_libc(void **state UNUSED) {
    for (int32_t days = -DAYS_PER_ERA / 2; days <= DAYS_PER_ERA / 2; days++)
        check_day(days);
    for (int64_t days = INT32_MIN; days <= INT32_MAX; days += 100003)
        check_day((int32_t)days);
    check_day(INT32_MAX);
}

static void zones_agree_with_libc(void **state UNUSED) {
    static const char *const names[] = {
        "America/New_York", "Europe/Dublin",     "Australia/Lord_Howe", "America/Nuuk", "Asia/Jerusalem",
        "America/Santiago", "Africa/Casablanca", "Pacific/Apia",        "Asia/Tokyo",   "Antarctica/Troll"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        ZoneId zone;
        assert_true(zone_find(text_of(names[i]), &zone));
        setenv("TZ", names[i], 1);
        tzset();
        assert_int_equal(zone_of_system(), zone);
        for (int64_t seconds = -4000000000; seconds < 6000000000; seconds += 250007) {
            struct tm expected;
            localtime_r(&(time_t){seconds}, &expected);
            assert_int_equal(zone_offset(zone, seconds), expected.tm_gmtoff);
            int64_t local = seconds + expected.tm_gmtoff, back;
            assert_true(zone_to_instant(zone, local, &back));
            assert_true(back <= seconds && back + zone_offset(zone, back) == local);
        }
    }
}

static void names_are_normalised(void **state UNUSED) {
    static const char *const cases[][2] = {
        {"Etc/UTC", "UTC"},
        {"Z", "UTC"},
        {"-00:00", "UTC"},
        {"GMT+08:00", "+08:00"},
        {"Etc/GMT+5", "-05:00"},
        {"-1400", "-14:00"},
        {"europe/paris", "Europe/Paris"},
        {"US/Pacific", "US/Pacific"},
    };
    Arena *arena = arena_create(NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ZoneId zone;
        TextBuffer name = {.arena = arena};
        assert_true(zone_find(text_of(cases[i][0]), &zone));
        zone_format(&name, zone);
        assert_string_equal(name.data, cases[i][1]);
    }
    arena_destroy(arena);
}

static void only_listed_zones_are_found(void **state UNUSED) {
    static const char *const names[] = {"",
                                        "Europe",
                                        "Europe/../Asia/Tokyo",
                                        "./Asia/Tokyo",
                                        "localtime",
                                        "right/UTC",
                                        "tzdata.zi",
                                        "+14:01",
                                        "+01:60",
                                        "Etc/+1"};
    ZoneId zone;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_false(zone_find(text_of(names[i]), &zone));
    assert_false(zone_find((Text){"Asia/Tokyo\0x", 12}, &zone));
}

static void *find_offset(void *offset) {
    ZoneId zone;
    if (zone_find(text_of("Asia/Kathmandu"), &zone))
        *(int32_t *)offset = zone_offset(zone, 1700000000);
    return NULL;
}

static void threads_load_a_zone_at_once(void **state UNUSED) {
    pthread_t threads[4];
    int32_t offsets[4] = {0};
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, find_offset, &offsets[i]), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(offsets[i], 5 * 3600 + 45 * 60);
    }
}

static void a_cut_file_is_refused(void **state UNUSED) {
    static char bytes[8192];
    FILE *file = fopen("/usr/share/zoneinfo/Europe/Paris", "re");
    assert_non_null(file);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    Arena *arena = arena_create(NULL);
    assert_non_null(tzif_parse(arena, (Text){bytes, size}));
    while (size--)
        assert_null(tzif_parse(arena, (Text){bytes, size}));
    arena_destroy(arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_load_a_zone_at_once), cmocka_unit_test(calendar_agrees_with_libc),
        cmocka_unit_test(zones_agree_with_libc),       cmocka_unit_test(names_are_normalised),
        cmocka_unit_test(only_listed_zones_are_found), cmocka_unit_test(a_cut_file_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
