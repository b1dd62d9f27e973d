// type/tzif.h: one zone's history of offsets, from a TZif file (RFC 9636).
#pragma once
#include "base/text.h"

typedef struct LocalTimeType {
    int32_t offset; // seconds east of UTC
    const char *abbreviation;
} LocalTimeType;

typedef struct Tzif Tzif;

// NULL if the bytes are not a TZif file of version 2 or later. They are not kept.
const Tzif *tzif_parse(Arena *arena, Text file);
const LocalTimeType *tzif_lookup(const Tzif *zone, int64_t seconds);
