// connector/iceberg/values.h: single values as Iceberg's metadata holds them. None is null or nested.
#pragma once
#include "type/value.h"

// A value of an integer layout in Iceberg's unit, which for all times is the microsecond; and back.
int128 stored_integer(const Type *type, Value value);
Value value_of_stored(const Type *type, int128 stored);

// The spec's "binary single-value serialization".
Text value_to_bytes(const Type *type, Value value, Arena *arena);
// Also from the bytes of a type that was promoted to this one. False if they are no value. Text is borrowed.
bool value_from_bytes(const Type *type, Text bytes, Value *out);
// A bound of a column, with long text cut short. Its `data` is NULL if there can be none.
Text value_to_bound(const Type *type, Value value, bool is_upper, Arena *arena);
