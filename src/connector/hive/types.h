// connector/hive/types.h: the types of columns, as a metastore spells them.
#pragma once
#include "type/type.h"

// NULL if Stretto has no such type. Hive's timestamps have no precision of their own.
const Type *hive_type_parse(Arena *arena, const char *spelling, int32_t timestamp_precision);
// The nearest type that Hive has, which hive_type_parse() may not turn back into the same.
const char *hive_type_spell(Arena *arena, const Type *type);
