// cli/shell/text_editor.h: editing an entry in the user's own editor.
#pragma once
#include "base/text.h"

// Gives what was saved, without the line break at its end. The editor has the terminal meanwhile.
MUST_USE const char *text_editor_run(Arena *arena, Text entry, Error *err);
