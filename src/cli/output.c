// cli/output.c: writing results, and running the pager.
#include "cli/output.h"

#include "cli/display.h"
#include "cli/signals.h"
#include "cli/subshell.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum { LINES_AROUND = 3 }; // of a result: its statement, its timing and the next prompt

const char default_pager[] = "if command -v less >/dev/null; then less; else cat; fi";

// Sets errno.
static bool write_all(int descriptor, Text text) {
    while (text.size) {
        ssize_t written = write(descriptor, text.data, text.size);
        if (written >= 0)
            text = (Text){text.data + written, text.size - (size_t)written};
        else if (errno == EAGAIN)
            poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, -1);
        else if (errno != EINTR)
            return false;
        errno = EINTR;
        TRY(!text.size || !is_interrupted);
    }
    return true;
}

static bool fail_write(Error *err) {
    return fail_with(err, ERR_GENERIC_USER_ERROR, "Cannot write the output: %s", strerror(errno));
}

bool output_write(Text text, Error *err) {
    if (write_all(STDOUT_FILENO, text))
        return true;
    if (errno == EPIPE)
        signals_doom(SIGPIPE);
    return fail_write(err);
}

static bool start_pager(Pager *pager, Error *err) {
    Arena *arena = pager->held.arena;
    const char *command = string_format(
        arena, "export LESS=\"-FRSX $LESS\" LESSCHARSET=\"${LESSCHARSET-utf-8}\"; %s", pager->command);
    int ends[2];
    pid_t process;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_write(err);
    bool ok = subshell_start(arena, command, NULL, ends[0], &process, err);
    close(ends[0]);
    if (!ok)
        close(ends[1]);
    pager->process = ok ? process : 0;
    pager->pipe = ends[1];
    return ok;
}

static bool still_fits(Pager *pager, Text text) {
    Screen screen = display_screen(STDOUT_FILENO);
    for (const char *at = text.data, *end; (end = memchr(at, '\n', (size_t)(text.data + text.size - at)));
         at = end + 1)
        TRY(++pager->held_lines + LINES_AROUND <= screen.height &&
            display_width((Text){at, (size_t)(end - at)}) <= screen.width);
    return true;
}

bool pager_write(Pager *pager, Text text, Error *err) {
    if (!pager->process) {
        buffer_append(&pager->held, text);
        if (still_fits(pager, text))
            return true;
        TRY(start_pager(pager, err));
        text = buffer_text(&pager->held);
    }
    struct pollfd reader = {pager->pipe, 0, 0};
    errno = EPIPE;
    if (poll(&reader, 1, 0) <= 0 && write_all(pager->pipe, text))
        return true;
    pager->has_quit = errno == EPIPE;
    return fail_write(err);
}

bool pager_hasten(Pager *pager, Error *err) {
    Text text = pager->process ? text_of("") : buffer_text(&pager->held);
    pager->held.size = 0;
    return output_write(text, err);
}

bool pager_end(Pager *pager, Error *err) {
    if (!pager->process)
        return pager_hasten(pager, err);
    close(pager->pipe);
    subshell_wait(pager->process);
    return true;
}
