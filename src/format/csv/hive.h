// format/csv/hive.h: what Hive's text formats have in common, its JSON too.
#pragma once
#include "format/text/file.h"

// Leaves out the parameters that could be taken for options of read_csv(), such as "columns".
Options hive_text_options(Options options, Arena *arena);
bool hive_is_on(Options options, const char *name);
// Sets the file's start and row count, and `*end` to where its footer starts.
MUST_USE bool hive_find_rows(Opening *opening, Options options, uint64_t *end, Error *err);
