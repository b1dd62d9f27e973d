// cli/shell/complete.h: what may be meant by the word before the cursor, in SQL that need not parse.
#pragma once
#include "cli/shell/editor.h"
#include "cli/shell/lookups.h"

// `commands` are words that may begin an entry, besides SQL's.
Completion complete(Lookups *lookups, NameList commands, Text entry, size_t cursor, Arena *arena);
