// protocol/units.c: reading and writing a number with a unit.
#include "protocol/units.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct Unit {
    const char *name;
    double size;
} Unit;

static const Unit sizes[] = {{"B", 1},       {"kB", 0x1p10}, {"MB", 0x1p20}, {"GB", 0x1p30},
                             {"TB", 0x1p40}, {"PB", 0x1p50}, {NULL, 0}};
static const Unit durations[] = {{"ns", 1},   {"us", 1e3},   {"ms", 1e6},    {"s", 1e9},
                                 {"m", 60e9}, {"h", 3600e9}, {"d", 86400e9}, {NULL, 0}};

// Saturates well below the largest integer, so that the result can be added to a clock.
static bool parse(const char *text, const Unit *units, int64_t *out) {
    text += strspn(text, " ");
    char *end;
    double number = strtod(text, &end);
    if (end == text || end != text + strspn(text, "0123456789."))
        return false;
    end += strspn(end, " ");
    size_t length = strcspn(end, " ");
    for (const Unit *unit = units; unit->name && !end[length + strspn(end + length, " ")]; unit++) {
        if (strlen(unit->name) == length && strncasecmp(end, unit->name, length) == 0) {
            *out = (int64_t)MIN(number * unit->size, 0x1p62);
            return true;
        }
    }
    return false;
}

bool data_size_parse(const char *text, int64_t *size_bytes) { return parse(text, sizes, size_bytes); }
bool duration_parse(const char *text, int64_t *duration_ns) { return parse(text, durations, duration_ns); }

static const char *format(Arena *arena, double value, const Unit *unit) {
    while (unit[1].name && value >= unit[1].size)
        unit++;
    return string_format(arena, "%.2f%s", value / unit->size, unit->name);
}

const char *data_size_format(Arena *arena, uint64_t size_bytes) {
    return size_bytes < 1024 ? string_format(arena, "%" PRIu64 "B", size_bytes)
                             : format(arena, (double)size_bytes, sizes);
}

const char *duration_format(Arena *arena, int64_t duration_ns) {
    return format(arena, (double)duration_ns, durations);
}
