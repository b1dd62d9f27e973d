// cli/runner.c: taking turns on the terminal between progress, rows, the pager and messages.
#include "cli/runner.h"

#include "base/cpu.h"
#include "cli/display.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/signals.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { LONGEST_HOLD_NS = 2 * NANOS_PER_SECOND };

// Of one statement.
typedef struct Showing {
    Receiver receiver;
    PrintTarget target;
    const Runner *runner;
    Arena *arena;
    Printer *printer; // NULL until there is something to print
    Pager pager;
    ProgressBar bar;
    bool has_bar;
    int64_t started_ns; // moves on while the pager holds the statement up
    int64_t held_ns;    // since when rows may have waited to be shown
} Showing;

static bool write_lines(PrintTarget *target, Text lines, Error *err) {
    Showing *showing = CONTAINER_OF(target, Showing, target);
    if (target->screen_width)
        progress_erase(&showing->bar);
    if (!showing->pager.command)
        return output_write(lines, err);
    int64_t before_ns = clock_monotonic_ns();
    bool ok = pager_write(&showing->pager, lines, err);
    showing->started_ns += clock_monotonic_ns() - before_ns;
    return ok;
}

static bool take(Receiver *receiver, ResultColumns columns, const Page *page, Error *err) {
    Showing *showing = CONTAINER_OF(receiver, Showing, receiver);
    if (!showing->printer) {
        showing->printer = printer_create(showing->arena, showing->runner->format, columns, &showing->target);
        showing->held_ns = clock_monotonic_ns();
    }
    return printer_add(showing->printer, page, err);
}

// Rows that trickle in are shown to a person as they come, though later ones may need wider columns.
static bool flush_rows(Showing *showing, Error *err) {
    if (!showing->target.screen_width || clock_monotonic_ns() - showing->held_ns < LONGEST_HOLD_NS)
        return printer_flush(showing->printer, err);
    showing->held_ns = clock_monotonic_ns();
    progress_erase(&showing->bar);
    return printer_hasten(showing->printer, err) && pager_hasten(&showing->pager, err);
}

static bool watch(Receiver *receiver, const Progress *progress, Error *err) {
    Showing *showing = CONTAINER_OF(receiver, Showing, receiver);
    TRY(!showing->printer || flush_rows(showing, err));
    TRY(!showing->pager.process || pager_write(&showing->pager, text_of(""), err));
    if (showing->has_bar && !showing->pager.process)
        progress_draw(&showing->bar, progress, clock_monotonic_ns() - showing->started_ns);
    return true;
}

// People are told of an update, and so is the standard error of a script that was written for Trino.
// Otherwise the output holds nothing but results.
static bool show_update(Showing *showing, const Outcome *outcome, Error *err) {
    const Format *format = showing->runner->format;
    TextBuffer line = {.arena = showing->arena};
    display_append(&line, text_of(outcome->update_type), "");
    if (outcome->update_count >= 0)
        buffer_printf(&line, ": %" PRId64 " row%s", outcome->update_count,
                      outcome->update_count == 1 ? "" : "s");
    buffer_puts(&line, "\n");
    if (showing->runner->is_shell || (!format->is_trinos && format->shape == SHAPE_TABLE))
        return output_write(buffer_text(&line), err);
    if (format->is_trinos)
        fputs(line.data, stderr);
    return true;
}

// Completes the output. After a failure, that comes first: the output's own is not reported.
static bool finish_output(Showing *showing, bool ok, Outcome *outcome) {
    Error err;
    bool is_written = !showing->printer || (ok ? printer_finish(showing->printer, &err)
                                               : is_interrupted || printer_flush(showing->printer, &err));
    if (showing->pager.command)
        is_written &= pager_end(&showing->pager, &err);
    if (ok && is_written && outcome->update_type)
        is_written = show_update(showing, outcome, &err);
    if (ok && !is_written)
        outcome->failure = (Failure){.message = text_to_string(showing->arena, text_of(err.message))};
    return ok && is_written;
}

static bool was_canceled(const Failure *failure) {
    return is_interrupted && (!failure->name || strcmp(failure->name, error_name(ERR_USER_CANCELED)) == 0);
}

bool runner_run_statement(const Runner *runner, Text script, const ScriptStatement *statement, bool several) {
    Connection *connection = runner->connection;
    Arena *arena = arena_create(arena_budget(connection->arena));
    bool on_screen = isatty(STDOUT_FILENO),
         is_styled = runner->is_shell && display_takes_styles(STDERR_FILENO);
    Showing showing = {.receiver = {take, watch},
                       .target = {write_lines, on_screen ? display_screen(STDOUT_FILENO).width : 0,
                                  runner->is_shell && display_takes_styles(STDOUT_FILENO)},
                       .runner = runner,
                       .arena = arena,
                       .pager = {.command = on_screen ? runner->pager : NULL, .held = {.arena = arena}},
                       .bar = {.is_styled = is_styled},
                       .has_bar = runner->shows_progress && display_is_capable(STDERR_FILENO),
                       .started_ns = clock_monotonic_ns()};
    Outcome outcome;
    bool ok = connection->run(connection, statement->sql, &showing.receiver, arena, &outcome);
    int64_t elapsed_ns = clock_monotonic_ns() - showing.started_ns;
    bool is_canceled = !ok && was_canceled(&outcome.failure);
    showing.bar.is_shown |=
        runner->is_shell && is_interrupted && display_is_capable(STDERR_FILENO); // the echoed ^C
    progress_erase(&showing.bar);
    bool has_finished = ok;
    ok = finish_output(&showing, ok, &outcome) || showing.pager.has_quit;
    const char *quiet = is_styled ? STYLE_DIM : NULL;
    FOR_EACH (warning, outcome.warnings)
        report_note(NULL, string_format(arena, "WARNING: %s", warning));
    if (!signals_are_fatal()) {
        if (!ok && !is_canceled)
            report_statement_failure(&outcome.failure, script, statement, several, is_styled);
        else if (!has_finished)
            report_note(quiet, outcome.is_unconfirmed ? outcome.failure.message : "Query was canceled");
        else if (runner->shows_timing)
            report_note(quiet, progress_summary(arena, &outcome, elapsed_ns, runner->is_detailed));
    }
    arena_destroy(arena);
    return ok;
}

bool runner_run_script(const Runner *runner, Text text) {
    Arena *arena = arena_create(arena_budget(runner->connection->arena));
    Script script = split_script(arena, text);
    bool ok = true;
    FOR_EACH (statement, script)
        ok &= (ok || runner->ignores_errors) && !is_interrupted &&
              runner_run_statement(runner, text, &statement, script.count > 1);
    arena_destroy(arena);
    return ok;
}
