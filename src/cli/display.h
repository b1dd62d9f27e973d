// cli/display.h: text that is safe to show on a terminal, and how wide it is there.
#pragma once
#include "base/text.h"

// Appends `text` with escapes such as \x1b and \u202e in place of control characters, of those that reorder
// text, and of bytes that are not UTF-8. The ASCII characters in `kept` stay as they are.
void display_append(TextBuffer *out, Text text, const char *kept);
// In a terminal's columns, of one line that display_append() has made. It may have styles too.
size_t display_width(Text line);
// As much of a line without styles as fits in `width` columns, and at least one character.
Text display_prefix(Text line, size_t width);

#define STYLE_BOLD "\x1b[1m"
#define STYLE_DIM "\x1b[2m"
#define STYLE_ERROR "\x1b[1;31m"
#define STYLE_ACCENT "\x1b[36m"
#define STYLE_NONE "\x1b[0m"

// Whether that is a terminal that moves its cursor; and one whose user does not object to colours.
bool display_is_capable(int descriptor);
bool display_takes_styles(int descriptor);
// `style` may be NULL.
void display_append_styled(TextBuffer *out, const char *style, Text text);
void display_repeat(TextBuffer *out, const char *piece, size_t count);

typedef struct Screen {
    uint32_t width, height;
} Screen;

// 80 by 24 if it is unknown.
Screen display_screen(int descriptor);
