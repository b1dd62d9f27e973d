// base/names.h: the form in which names of tables and columns are compared, and guessing at misspelt ones.
#pragma once
#include "base/text.h"

// Lower case, one code point at a time. Bytes that are not UTF-8 become U+FFFD.
const char *name_lower(Arena *arena, Text name);

// The candidate that `name` most likely misspells, or NULL if none is near: within one edit for every three
// characters, where swapping two neighbours is one edit and case does not count. The first wins a tie. A
// candidate that is NULL, or is the name itself, is passed over.
const char *name_nearest(Text name, NameList candidates);
// Ends the message with ". Did you mean 'suggestion'?", unless that is NULL or does not fit. Returns false.
bool error_suggest(Error *err, const char *suggestion);
