// base/reserved_words.h: the words of SQL that are names only in quotes.
#pragma once

#include "base/text.h"

static inline char ascii_upper(char c) { return c >= 'a' && c <= 'z' ? (char)(c - 'a' + 'A') : c; }

// In any letter case.
bool is_reserved_word(Text word);
