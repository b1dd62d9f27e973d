// protocol/settings.h: values in an operator's properties files that are more than a string.
#pragma once
#include "protocol/statement.h"

// Leaves `*out` as it is unless the property is given.
MUST_USE bool properties_flag(Properties properties, const char *name, bool *out, Error *err);
// The items between commas, without the spaces around them. None is empty.
NameList setting_items(Arena *arena, const char *value);
