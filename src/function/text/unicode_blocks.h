// function/text/unicode_blocks.h: Unicode's named ranges of code points, which PCRE2 does not know.
#pragma once
#include "base/text.h"

typedef struct UnicodeBlock {
    const char *name; // without spaces and hyphens
    uint32_t first, last;
} UnicodeBlock;

// By its name in any letter case; NULL if there is none.
const UnicodeBlock *unicode_block_named(Text name);
