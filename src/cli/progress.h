// cli/progress.h: how far a statement has come and what it took, on standard error.
#pragma once
#include "cli/connection.h"

// One line that is drawn over and over. Start with `is_styled`.
typedef struct ProgressBar {
    bool is_styled, is_shown;
    int64_t drawn_at_ns; // of the statement's time
} ProgressBar;

// Draws ten times a second at most, and never for a statement that is quick.
void progress_draw(ProgressBar *bar, const Progress *progress, int64_t elapsed_ns);
void progress_erase(ProgressBar *bar);
// The time, and how much was read how fast. `is_detailed` adds CPU time and memory.
const char *progress_summary(Arena *arena, const Outcome *outcome, int64_t elapsed_ns, bool is_detailed);
