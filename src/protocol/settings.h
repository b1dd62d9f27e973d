// protocol/settings.h: values in an operator's properties files that are more than a string.
#pragma once
#include "protocol/statement.h"

// Each leaves `*out` as it is unless the property is given.
MUST_USE bool properties_flag(Properties properties, const char *name, bool *out, Error *err);
// `words` has ", " between them. Sets `*out` to the place of the value among them, in any letter case.
MUST_USE bool properties_word(Properties properties, const char *name, const char *words, uint32_t *out,
                              Error *err);
MUST_USE bool properties_number(Properties properties, const char *name, int32_t least, int32_t most,
                                int32_t *out, Error *err);
// The items between commas, without the spaces around them. None is empty.
NameList setting_items(Arena *arena, const char *value);

// `patterns` have the shell's wildcards, and end with NULL.
bool setting_matches(const char *name, const char *const *patterns);
// Whether a setting of Trino's that nothing has taken would make anything safer.
bool setting_asks_for_protection(Property setting);
