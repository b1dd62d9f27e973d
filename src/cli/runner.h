// cli/runner.h: running statements and showing all that comes of them, for scripts and for the shell.
#pragma once
#include "cli/connection.h"
#include "sql/parser.h"

typedef struct Runner {
    Connection *connection;
    const Format *format;
    const char *pager; // NULL for none
    bool is_shell, shows_progress, shows_timing, is_detailed, ignores_errors;
} Runner;

// `script` holds the statement and, if `several`, others. It reports a failure.
bool runner_run_statement(const Runner *runner, Text script, const ScriptStatement *statement, bool several);
// Stops at an interrupt and, unless it ignores errors, at a failure.
bool runner_run_script(const Runner *runner, Text script);
