// format/orc/calendar.h: days as Java's older calendar counts them, which is Julian before 15 October 1582.
#pragma once
#include "type/datetime.h"

enum { FIRST_GREGORIAN_DAY = -141427 };

// The day that has the same year, month and day in SQL's calendar. A 29 February that it lacks is 1 March.
static inline int64_t days_from_julian(int64_t days) {
    if (days >= FIRST_GREGORIAN_DAY)
        return days;
    // Both count years from 1 March. SQL's lacks the leap day of three centuries in four.
    int64_t year = floor_divide(4 * (days + DAYS_FROM_YEAR_ZERO + 2) + 3, 1461);
    return days + 2 - floor_divide(year, 100) + floor_divide(year, 400);
}
