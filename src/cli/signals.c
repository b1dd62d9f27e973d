// cli/signals.c: the handlers. They may run on any thread.
#include "cli/signals.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>

atomic_bool is_interrupted, was_resized, was_continued;
static atomic_int fatal_signal;
static int bell = -1;

static void note(int number) {
    int saved = errno;
    if (number != SIGPIPE) {
        *(number == SIGWINCH ? &was_resized : number == SIGCONT ? &was_continued : &is_interrupted) = true;
        eventfd_write(bell, 1);
    }
    errno = saved;
}

void signals_doom(int number) {
    fatal_signal = number;
    note(SIGINT);
}

// One that is ignored, as under nohup, stays so.
static void handle(int number, void (*handler)(int), int flags) {
    struct sigaction before;
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
}

void signals_catch(bool is_shell) {
    bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    handle(SIGINT, is_shell ? note : signals_doom, is_shell ? 0 : SA_RESETHAND);
    handle(SIGTERM, signals_doom, SA_RESETHAND);
    handle(SIGHUP, signals_doom, 0);
    handle(SIGPIPE, note, SA_RESTART); // not ignored, since a pager would inherit that
    if (is_shell) {
        handle(SIGWINCH, note, SA_RESTART);
        handle(SIGCONT, note, SA_RESTART);
    }
}

bool signals_are_fatal(void) { return fatal_signal; }

bool signals_await(int descriptor, int timeout_ms) {
    struct pollfd watched[] = {{descriptor, POLLIN, 0}, {bell, POLLIN, 0}};
    return poll(watched, COUNT_OF(watched), timeout_ms) > 0 && eventfd_read(bell, &(eventfd_t){0}) < 0 &&
           watched[0].revents;
}

void signals_finish(void) {
    if (fatal_signal) {
        signal(fatal_signal, SIG_DFL);
        raise(fatal_signal);
    }
}
