// cli/shell/shell.h: the interactive shell.
#pragma once
#include "cli/connection.h"

// Before the process has a second thread.
void shell_prepare_process(void);
// Until the user leaves. It fails only if it cannot start, and reports that.
bool shell_run(Connection *connection, const CommandOptions *options);
