// type/zone.h: time zones as 16-bit ids: UTC, then the fixed offsets, then the system's named zones in the
// order of their names, so that processes with the same tzdata agree. Any thread may call any of these.
#pragma once
#include "base/scanner.h"

typedef uint16_t ZoneId;

enum { ZONE_UTC = 0, ZONE_MAX_OFFSET_MINUTES = 14 * 60 };

// By Trino's spellings: "UTC", "Z", "+05:30", "-0800", "UTC+3", "Europe/Paris". False if there is none.
bool zone_find(Text name, ZoneId *out);
// False beyond ZONE_MAX_OFFSET_MINUTES.
bool zone_from_offset(int64_t minutes, ZoneId *out);
// The machine's, from TZ or /etc/localtime; UTC when they name none.
ZoneId zone_of_system(void);
void zone_format(TextBuffer *out, ZoneId zone);

// "+5", "+05", "+0530" or "+05:30", of any size.
bool zone_scan_offset(Scanner *in, int64_t *minutes);
// "+05:30" with the separator ":", and the seconds too if there are any.
void zone_format_offset(TextBuffer *out, int32_t seconds, const char *separator);

// Seconds east of UTC at an instant, given in seconds since 1970.
int32_t zone_offset(ZoneId zone, int64_t seconds);
// The zone of fixed offset that is nearest to that: it has whole minutes, and is within the limit.
ZoneId zone_fixed_at(ZoneId zone, int64_t seconds);
// The abbreviation then in use, such as "CEST"; NULL when there is only an offset.
const char *zone_abbreviation(ZoneId zone, int64_t seconds);
// The instant at which the zone's clocks show `local`; the earlier one if they show it twice. When they
// skip it the result is false, and `*seconds` is as if they had not yet changed.
bool zone_to_instant(ZoneId zone, int64_t local, int64_t *seconds);
