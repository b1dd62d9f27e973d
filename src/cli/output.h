// cli/output.h: standard output, and the pager that takes its place for a result that overflows the screen.
#pragma once
#include "base/text.h"

#include <sys/types.h>

// A closed pipe is a fatal signal: see cli/signals.h.
MUST_USE bool output_write(Text text, Error *err);

// For one result. Start with the first two.
typedef struct Pager {
    const char *command; // for sh
    TextBuffer held;     // while it may all fit
    uint32_t held_lines;
    pid_t process; // zero until it starts
    int pipe;
    bool has_quit;
} Pager;

extern const char default_pager[];

// Fails once the user has left the pager. `text` is whole lines.
MUST_USE bool pager_write(Pager *pager, Text text, Error *err);
// Writes what is held to the screen.
MUST_USE bool pager_hasten(Pager *pager, Error *err);
// Writes what is held, or waits for the user to leave the pager.
MUST_USE bool pager_end(Pager *pager, Error *err);
