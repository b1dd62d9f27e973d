// cli/signals.h: signals that must not end the command at once, because it has a server's query to cancel, a
// terminal to restore, or a shell to return to.
#pragma once
#include "base/core.h"

#include <stdatomic.h>

// The statement at hand is to stop. The shell clears it before the next one.
extern atomic_bool is_interrupted;
// The terminal has another size, or the process was stopped. The line editor clears them.
extern atomic_bool was_resized, was_continued;

// In the shell, Ctrl-C only interrupts. Otherwise it is fatal, as SIGTERM and SIGHUP always are.
void signals_catch(bool is_shell);
// Interrupts, as if that fatal signal had come.
void signals_doom(int number);
bool signals_are_fatal(void);
// Waits until `descriptor` can be read, which it gives, or until a signal or the timeout.
bool signals_await(int descriptor, int timeout_ms);
// Ends the process by its fatal signal, if it has had one.
void signals_finish(void);
