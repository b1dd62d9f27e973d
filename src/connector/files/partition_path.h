// connector/files/partition_path.h: partition values in the names of folders, as Hive spells them.
#pragma once
#include "type/value.h"

#define DEFAULT_PARTITION "__HIVE_DEFAULT_PARTITION__" // stands for null

// Appends `key=value`, with Hive's escapes. A null or an empty string is the default partition.
void partition_name_append(TextBuffer *out, const char *key, const Type *type, Value value);
const char *partition_escape(Arena *arena, Text text);
// Undoes the escapes of a key or a value.
Text partition_unescape(Arena *arena, Text escaped);
// From text without escapes. One that is no value of the type is HIVE_INVALID_PARTITION_VALUE.
MUST_USE bool partition_value_parse(Arena *arena, const char *key, const Type *type, Text text, Value *out,
                                    Error *err);
