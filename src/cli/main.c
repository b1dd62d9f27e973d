// cli/main.c: the stretto command.
#include "cli/output.h"
#include "cli/report.h"
#include "cli/runner.h"
#include "cli/script.h"
#include "cli/shell/shell.h"
#include "cli/signals.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

enum { EXIT_OK, EXIT_FAILED, EXIT_USAGE };

// Each connection and each spill file takes a descriptor, and the usual soft limit is 1,024.
static void allow_many_descriptors(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

// Ctrl-C and a closed pipe end a script in silence. In this process they do so at once, since neither a spill
// file nor an unfinished write outlives it; a server must first be told.
static bool run_script(Connection *connection, const CommandOptions *options) {
    Runner runner = {.connection = connection,
                     .format = options->format,
                     .shows_progress = options->shows_progress,
                     .shows_timing = options->shows_progress || options->is_detailed,
                     .is_detailed = options->is_detailed,
                     .ignores_errors = options->ignores_errors};
    Text script = text_of(options->sql ? options->sql : "");
    Error err;
    if (!options->sql && !script_read(connection->arena, options->file, &script, &err)) {
        report_failure(&err);
        return false;
    }
    if (connection->url)
        signals_catch(false);
    return runner_run_script(&runner, script);
}

static bool run_statements(const CommandOptions *options) {
    Arena *arena = arena_create(NULL);
    Error err;
    signal(SIGPIPE, SIG_DFL);
    if (options->is_shell)
        shell_prepare_process();
    Connection *connection = (options->remote.target.url ? remote_open : embedded_open)(arena, options, &err);
    if (!connection)
        report_failure(&err);
    bool ok = connection && (options->is_shell ? shell_run : run_script)(connection, options);
    signals_finish();
    arena_destroy(arena);
    return ok;
}

static int run(const CommandOptions *options) {
    Error err;
    bool ok = false;
    allow_many_descriptors();
    switch (options->command) {
    case COMMAND_RUN: return run_statements(options) ? EXIT_OK : EXIT_FAILED;
    case COMMAND_SERVER: ok = server_run(&options->server, options->engine, &err); break;
    case COMMAND_WORKER: ok = server_run_worker(&options->server, options->engine, &err); break;
    case COMMAND_HELP: ok = output_write(text_of(usage), &err); break;
    case COMMAND_VERSION: ok = output_write(text_of("stretto " STRETTO_VERSION "\n"), &err); break;
    }
    if (!ok)
        report_failure(&err);
    return ok ? EXIT_OK : EXIT_FAILED;
}

int main(int argc, char **argv) {
    Arena *arena = arena_create(NULL);
    CommandOptions options;
    Error err;
    int status = EXIT_USAGE;
    if (options_parse(arena, argc, argv, &options, &err)) {
        status = run(&options);
    } else {
        report_failure(&err);
        fputs("Try 'stretto --help'.\n", stderr);
    }
    arena_destroy(arena);
    return status;
}
