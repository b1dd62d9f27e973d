// function/text/search.h: finding bytes in a vector's strings, which can be read past their end.
#pragma once
#include "vector/str.h"

#define NOT_FOUND SIZE_MAX

// Where `needle` first occurs at or after `from`, which is at most the size. Takes linear time.
size_t text_find(Text text, size_t from, Text needle);

// Drops from `rows` most of the strings that lack `needle`, and none that has it; returns how many are left.
// The needle is not empty, and no string is shorter than it.
uint32_t strings_keep_candidates(const Str *strings, uint32_t *rows, uint32_t count, Text needle);
