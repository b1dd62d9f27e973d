// cli/shell/keys.h: what is typed on the terminal that is standard input. Nothing is read ahead but the byte
// after an Escape, so that a pager gets the keys that are meant for it.
#pragma once
#include "base/text.h"

// A key is a code point or one of these.
enum {
    KEY_SIGNAL = -1, // none, since one of cli/signals.h came first
    KEY_CLOSED = -2,
    KEY_UNKNOWN = -3,
    KEY_UP = -4,
    KEY_DOWN = -5,
    KEY_LEFT = -6,
    KEY_RIGHT = -7,
    KEY_WORD_LEFT = -8,
    KEY_WORD_RIGHT = -9,
    KEY_HOME = -10,
    KEY_END = -11,
    KEY_DELETE = -12,
    KEY_PAGE_UP = -13,
    KEY_PAGE_DOWN = -14,
    KEY_ALT_ENTER = -15,
    KEY_PASTE = -16, // keys_read_paste() must follow
};

// These ask a terminal to mark what is pasted, and to stop that.
#define PASTE_MARKS_ON "\x1b[?2004h"
#define PASTE_MARKS_OFF "\x1b[?2004l"

// Start with zeros.
typedef struct Keys {
    bool has_next;
    uint8_t next;
} Keys;

int32_t keys_read(Keys *keys);
// With \n between lines, and no other control character than the tab.
const char *keys_read_paste(Keys *keys, Arena *arena);
