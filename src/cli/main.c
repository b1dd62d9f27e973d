// cli/main.c: the stretto command.
#include "cli/report.h"
#include "cli/script.h"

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

static int run(const CommandOptions *options) {
    Error err;
    bool ok = false;
    allow_many_descriptors();
    switch (options->command) {
    case COMMAND_RUN:
        // Ctrl-C and a closed pipe end the process at once, in silence: neither a spill file nor an
        // unfinished write outlives it.
        signal(SIGPIPE, SIG_DFL);
        return script_run(options) ? EXIT_OK : EXIT_FAILED;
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
