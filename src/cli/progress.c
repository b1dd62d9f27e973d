// cli/progress.c: the progress bar, and the line that follows a result.
#include "cli/progress.h"

#include "base/cpu.h"
#include "base/names.h"
#include "cli/display.h"
#include "protocol/units.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

enum { FIRST_DRAW_NS = 200 * NANOS_PER_MILLI, REDRAW_NS = 100 * NANOS_PER_MILLI };
enum { WIDEST_BAR = 20, NARROWEST_BAR = 5, WORDS_WIDTH = 64 };

// With three digits.
static void append_count(TextBuffer *out, double count) {
    static const char *const units[] = {"", "K", "M", "B", "T"};
    size_t unit = 0;
    for (; count >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        count /= 1000;
    buffer_printf(out, "%.*f%s", !unit || count >= 99.95 ? 0 : count >= 9.995 ? 1 : 2, count, units[unit]);
}

static void append_time(TextBuffer *out, int64_t duration_ns) {
    double seconds = (double)duration_ns / 1e9;
    if (seconds < 1)
        buffer_printf(out, "%.*f ms", seconds < 0.01, seconds * 1000);
    else if (seconds < 60)
        buffer_printf(out, "%.2f s", seconds);
    else
        buffer_printf(out, "%d min %02d s", (int)seconds / 60, (int)seconds % 60);
}

// Generated and cached rows have no bytes to read.
static void append_amount(TextBuffer *out, const Progress *progress, double seconds, const char *per) {
    append_count(out, (double)progress->rows / seconds);
    buffer_printf(out, " row%s%s", progress->rows == 1 && !*per ? "" : "s", per);
    if (progress->bytes)
        buffer_printf(out, ", %s%s",
                      data_size_format(out->arena, (uint64_t)((double)progress->bytes / seconds)), per);
}

static void append_reading(TextBuffer *out, const Progress *progress, int64_t elapsed_ns, bool has_rates) {
    append_amount(out, progress, 1, "");
    if (has_rates) {
        buffer_puts(out, " (");
        append_amount(out, progress, (double)elapsed_ns / 1e9, "/s");
        buffer_puts(out, ")");
    }
}

static void append_bar(TextBuffer *out, size_t width, double fraction, bool is_styled) {
    size_t done = (size_t)(fraction * (double)width);
    buffer_puts(out, is_styled ? STYLE_ACCENT : "[");
    display_repeat(out, is_styled ? "━" : "=", done);
    buffer_puts(out, is_styled ? STYLE_NONE STYLE_DIM : "");
    display_repeat(out, is_styled ? "─" : " ", width - done);
    buffer_puts(out, is_styled ? STYLE_NONE " " : "] ");
}

void progress_draw(ProgressBar *bar, const Progress *progress, int64_t elapsed_ns) {
    if (elapsed_ns < FIRST_DRAW_NS || elapsed_ns - bar->drawn_at_ns < REDRAW_NS)
        return;
    Arena *arena = arena_create(NULL);
    TextBuffer line = {.arena = arena}, words = {.arena = arena};
    size_t room = display_screen(STDERR_FILENO).width - 1;
    double fraction = fmin(fmax(progress->fraction, 0), 0.99);
    if (room >= WORDS_WIDTH + NARROWEST_BAR)
        append_bar(&line, MIN(room - WORDS_WIDTH, WIDEST_BAR), fraction, bar->is_styled);
    if (strcmp(progress->state, query_state_name(QUERY_RUNNING)) == 0)
        buffer_printf(&words, "%2d%%", (int)(fraction * 100));
    else
        display_append(&words, text_of(name_lower(arena, text_of(progress->state))), "");
    buffer_printf(&words, "  %.1f s  ", (double)elapsed_ns / 1e9);
    if (progress->rows)
        append_reading(&words, progress, elapsed_ns, true);
    buffer_append(&line, display_prefix(buffer_text(&words), room - display_width(buffer_text(&line))));
    fprintf(stderr, "\r%s\x1b[K", line.data);
    arena_destroy(arena);
    bar->drawn_at_ns = elapsed_ns;
    bar->is_shown = true;
}

void progress_erase(ProgressBar *bar) {
    if (bar->is_shown)
        fputs("\r\x1b[K", stderr);
    bar->is_shown = false;
}

const char *progress_summary(Arena *arena, const Outcome *outcome, int64_t elapsed_ns, bool is_detailed) {
    enum { LEAST_ROWS_FOR_RATES = 10000 };
    const Progress *progress = &outcome->progress;
    TextBuffer out = {.arena = arena};
    append_time(&out, elapsed_ns);
    if (progress->rows) {
        buffer_puts(&out, ", read ");
        append_reading(&out, progress, elapsed_ns, progress->rows >= LEAST_ROWS_FOR_RATES);
    }
    if (progress->spilled_bytes)
        buffer_printf(&out, ", spilled %s", data_size_format(arena, progress->spilled_bytes));
    if (is_detailed) {
        buffer_puts(&out, ", CPU ");
        append_time(&out, (int64_t)progress->cpu_ns);
        buffer_printf(&out, ", memory %s", data_size_format(arena, progress->peak_memory_bytes));
    }
    if (outcome->id)
        buffer_printf(&out, ", query %s", outcome->id);
    return out.data;
}
