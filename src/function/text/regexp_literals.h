// function/text/regexp_literals.h: the literals that every match of a pattern has, in order. Looking for them
// takes linear time, so most texts that cannot match are spared the backtracking.
#pragma once
#include "base/text.h"

typedef struct Literals {
    LIST(Text) parts;
    bool ignores_case; // the parts are then in lower case
    bool ends_text;    // the last part comes right before a `$`
    char *lowered;
    uint64_t tried, refused;
} Literals;

// Of a valid pattern from regexp_translate(). Syntax that it does not follow gives no parts.
Literals literals_of(Arena *arena, Text pattern);
// False only if the pattern cannot match. The text can be read past its end. It stops looking if few fail.
bool literals_allow(Literals *literals, Text text);
