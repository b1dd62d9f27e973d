// cli/display.h: text that is safe to show on a terminal, and how wide it is there.
#pragma once
#include "base/text.h"

// Appends `text` with escapes such as \x1b and \u202e in place of control characters, of those that reorder
// text, and of bytes that are not UTF-8. The ASCII characters in `kept` stay as they are.
void display_append(TextBuffer *out, Text text, const char *kept);
// In a terminal's columns, of one line that display_append() has made.
size_t display_width(Text line);
