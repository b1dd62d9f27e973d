// cli/subshell.c: starting sh, and waiting for it.
#include "cli/subshell.h"

#include "cli/signals.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

// Ctrl-C reaches sh too, which must outlast its command.
bool subshell_start(Arena *arena, const char *command, const char *argument, int input, pid_t *out,
                    Error *err) {
    char *arguments[] = {"sh", "-c", string_format(arena, "trap : INT; %s", command), "sh", (char *)argument,
                         NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    int fault = posix_spawn(out, "/bin/sh", &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return !fault || fail_with(err, ERR_GENERIC_USER_ERROR, "Cannot start sh: %s", strerror(fault));
}

bool subshell_wait(pid_t process) {
    int status = -1;
    while (waitpid(process, &status, 0) < 0 && errno == EINTR && !signals_are_fatal())
        continue;
    return status == 0;
}
