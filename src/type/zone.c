// type/zone.c: zone names and ids. Only a name that tzdata's own index lists ever becomes part of a path.
#include "type/zone.h"

#include "base/scanner.h"
#include "type/datetime.h"
#include "type/tzif.h"

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ZONE_DIRECTORY "/usr/share/zoneinfo/"

// Ids from 1 are the offsets in minutes, from the most western on.
enum { FIRST_NAMED_ZONE = 2 + 2 * ZONE_MAX_OFFSET_MINUTES, MAX_NAME_BYTES = 63, MAX_FILE_BYTES = 64 * 1024 };

typedef struct NamedZone {
    const char *name;
    _Atomic(const Tzif *) rules; // NULL until first used
} NamedZone;

// Lives as long as the process. The list is fixed once `listed`; `loading` then guards the arena.
static struct {
    pthread_once_t listed;
    pthread_mutex_t loading;
    Arena *arena;
    LIST(NamedZone) named;
} database = {.listed = PTHREAD_ONCE_INIT, .loading = PTHREAD_MUTEX_INITIALIZER};

static int compare_names(const void *a, const void *b) {
    return strcasecmp(((const NamedZone *)a)->name, ((const NamedZone *)b)->name);
}

// The index has a line "Z name ..." for each zone and "L target name" for each alias.
static void list_zones(void) {
    FILE *index = fopen(ZONE_DIRECTORY "tzdata.zi", "re");
    if (!index)
        return;
    database.arena = arena_create(NULL);
    char line[256], name[MAX_NAME_BYTES + 1];
    while (fgets(line, sizeof line, index))
        if ((line[0] == 'Z' && sscanf(line, "Z %63s", name) == 1) ||
            (line[0] == 'L' && sscanf(line, "L %*s %63s", name) == 1))
            LIST_PUSH(database.arena, &database.named,
                      {.name = text_to_string(database.arena, text_of(name))});
    fclose(index);
    if (database.named.count > 0)
        qsort(database.named.items, database.named.count, sizeof(NamedZone), compare_names);
}

static const Tzif *read_rules(const char *name) {
    FILE *file = fopen(string_format(database.arena, ZONE_DIRECTORY "%s", name), "re");
    TRY(file);
    char bytes[MAX_FILE_BYTES];
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    return tzif_parse(database.arena, (Text){bytes, size});
}

static const Tzif *rules_of(NamedZone *zone) {
    const Tzif *rules = zone->rules;
    if (LIKELY(rules))
        return rules;
    pthread_mutex_lock(&database.loading);
    if (!zone->rules)
        zone->rules = read_rules(zone->name);
    pthread_mutex_unlock(&database.loading);
    return zone->rules;
}

// NULL for UTC and the fixed offsets.
static NamedZone *named_zone(ZoneId zone) {
    TRY(zone >= FIRST_NAMED_ZONE);
    pthread_once(&database.listed, list_zones);
    uint32_t index = zone - (uint32_t)FIRST_NAMED_ZONE;
    return index < database.named.count ? &database.named.items[index] : NULL;
}

static const LocalTimeType *local_time_type(ZoneId zone, int64_t seconds) {
    NamedZone *named = named_zone(zone);
    const Tzif *rules = named ? rules_of(named) : NULL;
    return rules ? tzif_lookup(rules, seconds) : NULL;
}

bool zone_from_offset(int64_t minutes, ZoneId *out) {
    TRY(minutes >= -ZONE_MAX_OFFSET_MINUTES && minutes <= ZONE_MAX_OFFSET_MINUTES);
    *out = minutes == 0 ? ZONE_UTC : (ZoneId)(1 + ZONE_MAX_OFFSET_MINUTES + minutes);
    return true;
}

bool zone_scan_offset(Scanner *in, int64_t *minutes) {
    TRY(scan_peek(in) == '+' || scan_peek(in) == '-');
    int sign = scan_sign(in);
    int64_t hours, rest = 0;
    TRY(scan_digits(in, 1, 2, &hours));
    if (scan_char(in, ':') || ascii_is_digit(scan_peek(in)))
        TRY(scan_digits(in, 2, 2, &rest) && rest < 60);
    *minutes = sign * (hours * 60 + rest);
    return true;
}

static bool find_fixed(Text name, ZoneId *out) {
    static const char *const utc_names[] = {"UTC",  "Z",         "UT",        "UCT", "GMT",
                                            "GMT0", "Greenwich", "Universal", "Zulu"};
    Scanner in = scanner_of(name);
    bool is_etc = scan_word(&in, "Etc/");
    for (size_t i = 0; i < COUNT_OF(utc_names); i++)
        if (text_is_word(scan_rest(&in), utc_names[i]))
            return zone_from_offset(0, out);
    bool is_gmt = scan_word(&in, "GMT");
    TRY(is_gmt || scan_word(&in, "UTC") || scan_word(&in, "UT") || !is_etc);
    int64_t minutes;
    TRY(zone_scan_offset(&in, &minutes) && scan_done(&in));
    return zone_from_offset(is_etc && is_gmt ? -minutes : minutes, out); // Etc/GMT+5 lies to the west
}

bool zone_find(Text name, ZoneId *out) {
    if (find_fixed(name, out))
        return true;
    TRY(name.size <= MAX_NAME_BYTES && !memchr(name.data, 0, name.size));
    char string[MAX_NAME_BYTES + 1] = {0};
    memcpy(string, name.data, name.size);
    TRY(named_zone(FIRST_NAMED_ZONE));
    NamedZone *zone = bsearch(&(NamedZone){.name = string}, database.named.items, database.named.count,
                              sizeof(NamedZone), compare_names);
    TRY(zone && rules_of(zone));
    *out = (ZoneId)(FIRST_NAMED_ZONE + (zone - database.named.items));
    return true;
}

ZoneId zone_of_system(void) {
    char link[PATH_MAX] = {0};
    const char *name = getenv("TZ");
    if (!name)
        name = readlink("/etc/localtime", link, sizeof link - 1) > 0 ? link : "";
    const char *folder = strstr(name, "zoneinfo/");
    name = folder ? folder + strlen("zoneinfo/") : name + (name[0] == ':');
    // A name that is no file is a POSIX rule, whose offset counts westwards: "UTC+3" is not our UTC+3.
    ZoneId zone;
    if (!name[0] || !zone_find(text_of(name), &zone))
        return ZONE_UTC;
    if (zone < FIRST_NAMED_ZONE && !strchr(name, '/'))
        zone_from_offset(-zone_offset(zone, 0) / 60, &zone);
    return zone;
}

void zone_format_offset(TextBuffer *out, int32_t seconds, const char *separator) {
    int32_t minutes = abs(seconds) / 60, rest = abs(seconds) % 60;
    buffer_puts(out, seconds < 0 ? "-" : "+");
    digits_format(out, minutes / 60, 2);
    buffer_puts(out, separator);
    digits_format(out, minutes % 60, 2);
    if (rest) {
        buffer_puts(out, separator);
        digits_format(out, rest, 2);
    }
}

void zone_format(TextBuffer *out, ZoneId zone) {
    const NamedZone *named = named_zone(zone);
    if (named || zone == ZONE_UTC)
        buffer_puts(out, named ? named->name : "UTC");
    else
        zone_format_offset(out, zone_offset(zone, 0), ":");
}

int32_t zone_offset(ZoneId zone, int64_t seconds) {
    if (zone < FIRST_NAMED_ZONE)
        return zone == ZONE_UTC ? 0 : (zone - 1 - ZONE_MAX_OFFSET_MINUTES) * 60;
    const LocalTimeType *type = local_time_type(zone, seconds);
    return type ? type->offset : 0;
}

ZoneId zone_fixed_at(ZoneId zone, int64_t seconds) {
    int32_t minutes = zone_offset(zone, seconds) / 60;
    zone_from_offset(MAX(-ZONE_MAX_OFFSET_MINUTES, MIN(minutes, ZONE_MAX_OFFSET_MINUTES)), &zone);
    return zone;
}

const char *zone_abbreviation(ZoneId zone, int64_t seconds) {
    if (zone == ZONE_UTC)
        return "UTC";
    const LocalTimeType *type = local_time_type(zone, seconds);
    return type && ascii_is_letter(type->abbreviation[0]) ? type->abbreviation : NULL;
}

bool zone_to_instant(ZoneId zone, int64_t local, int64_t *seconds) {
    // No offset reaches a day, so this is the one in force before any change that matters.
    int32_t before = zone_offset(zone, local - SECONDS_PER_DAY), after = zone_offset(zone, local - before);
    bool exists = after == before || zone_offset(zone, local - after) == after;
    *seconds = local - (exists ? after : before);
    return exists;
}
