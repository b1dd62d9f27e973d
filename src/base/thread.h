// base/thread.h: the engine's own threads, which may live in another's program.
// They take no signal, so a write to a closed socket only fails, and they use the C locale.
#pragma once
#include "base/core.h"

#include <locale.h>
#include <pthread.h>

// As pthread_create(): zero, or the number of the error. Without `stack_bytes` it has the usual stack.
int thread_start(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *argument);
// Gives the calling thread the C locale. Returns the one before, for uselocale().
locale_t thread_use_c_locale(void);
