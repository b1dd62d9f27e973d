// function/text/regexp_syntax.h: from Trino's syntax for regular expressions to PCRE2's.
#pragma once
#include "base/text.h"

// Finds the faults that PCRE2 would not, and leaves the rest to it.
MUST_USE bool regexp_translate(Text pattern, TextBuffer *out, Error *err);
