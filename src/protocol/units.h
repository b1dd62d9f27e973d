// protocol/units.h: data sizes and durations as Trino spells them: "512MB", "1.5 GB", "30s", "10.00m".
#pragma once
#include "base/text.h"

// Units are in any letter case, and sizes go by powers of 1,024. False if `text` is no such quantity.
MUST_USE bool data_size_parse(const char *text, int64_t *size_bytes);
MUST_USE bool duration_parse(const char *text, int64_t *duration_ns);

const char *data_size_format(Arena *arena, uint64_t size_bytes);
const char *duration_format(Arena *arena, int64_t duration_ns);
