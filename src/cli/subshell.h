// cli/subshell.h: the user's pager or editor, run by sh on the terminal.
#pragma once
#include "base/text.h"

#include <sys/types.h>

// `argument` is its $1, and may be NULL. `input` becomes its standard input.
MUST_USE bool subshell_start(Arena *arena, const char *command, const char *argument, int input, pid_t *out,
                             Error *err);
// Whether it succeeded. A fatal signal ends the wait.
bool subshell_wait(pid_t process);
