// base/thread.c: starting a thread apart from its program's signals and locale.
#include "base/thread.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

typedef struct Start {
    void *(*run)(void *);
    void *argument;
} Start;

// The C library has one such object, which is never freed.
locale_t thread_use_c_locale(void) { return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0)); }

static void *begin(void *object) {
    Start start = *(Start *)object;
    free(object);
    thread_use_c_locale();
    return start.run(start.argument);
}

int thread_start(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *argument) {
    Start *start = malloc(sizeof *start);
    if (!start)
        return ENOMEM;
    *start = (Start){run, argument};
    pthread_attr_t attributes;
    sigset_t all_signals;
    sigfillset(&all_signals);
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all_signals);
    if (stack_bytes)
        pthread_attr_setstacksize(&attributes, stack_bytes);
    int status = pthread_create(thread, &attributes, begin, start);
    pthread_attr_destroy(&attributes);
    if (status)
        free(start);
    return status;
}
