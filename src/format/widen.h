// format/widen.h: giving a file's values the type of the table that they are read for.
#pragma once
#include "expr/range.h"
#include "vector/vector.h"

// For types without fields. True of all that format_widen() gives, and of what a metastore or Iceberg may
// declare over a file: any exact number as another (one that does not fit is an error), float as double,
// bytes as text and back, varchar(n) and char(n), 16 bytes as a uuid, a date as a timestamp, and times and
// timestamps of any precision, with or without a zone, which is UTC.
bool format_converts(const Type *from, const Type *to);
// A flat vector as one of type `to`, for which format_converts() holds. It may share memory with `from`.
// An error is HIVE_BAD_DATA, to which the caller adds the file's name.
MUST_USE Vector *format_convert(Arena *arena, const Vector *from, const Type *to, Error *err);
// Likewise for a range. It loses `may_contain` unless values stay the same, and its bounds unless their order
// does.
ValueRange format_convert_range(Arena *arena, ValueRange range, const Type *from, const Type *to);
