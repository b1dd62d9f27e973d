// query/etc/name_pattern.h: the regular expressions of configuration files: in Java's syntax, for whole
// names. A pattern is immutable, and safe on any thread. Clients choose the names, so a match has limits.
#pragma once
#include "base/error.h"
#include "base/text.h"

typedef struct Pattern Pattern;
// The whole name, and then each capturing group; one that took no part is empty. None if there is no match.
typedef LIST(Text) Captures;

MUST_USE const Pattern *pattern_compile(Arena *arena, const char *text, Error *err);
// Fails with QUERY_REJECTED at a limit, or for a name that is not UTF-8.
MUST_USE bool pattern_match(const Pattern *pattern, const char *name, bool *matches, Error *err);
MUST_USE bool pattern_match_any(const Pattern *pattern, NameList names, bool *matches, Error *err);
MUST_USE bool pattern_capture(const Pattern *pattern, const char *name, Arena *arena, Captures *out,
                              Error *err);
uint32_t pattern_group_count(const Pattern *pattern);
int32_t pattern_group_number(const Pattern *pattern, const char *group); // negative if it has none so named
