// base/names.h: the form in which names of tables and columns are compared.
#pragma once
#include "base/text.h"

// Lower case, one code point at a time. Bytes that are not UTF-8 become U+FFFD.
const char *name_lower(Arena *arena, Text name);
