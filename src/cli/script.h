// cli/script.h: running the command's statements in this process.
#pragma once
#include "cli/options.h"

// Stops at the first failure, which it reports.
bool script_run(const CommandOptions *options);
