// cli/shell/text_editor.c: handing an entry to $VISUAL or $EDITOR, in a private file.
#include "cli/shell/text_editor.h"

#include "base/utf8.h"
#include "cli/script.h"
#include "cli/subshell.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static const char *edit_file(Arena *arena, const char *path, Error *err) {
    pid_t process;
    Text text;
    TRY(subshell_start(arena, "${VISUAL:-${EDITOR:-vi}} \"$1\"", path, STDIN_FILENO, &process, err));
    if (!subshell_wait(process))
        return fail_null(err, ERR_GENERIC_USER_ERROR, "The editor has failed, so the statement is as it was");
    TRY(script_read(arena, path, &text, err));
    if (!utf8_is_valid(text))
        return fail_null(err, ERR_GENERIC_USER_ERROR,
                         "The editor did not save UTF-8, so the statement is as it was");
    while (text.size && strchr("\r\n", text.data[text.size - 1]))
        text.size--;
    return text_to_string(arena, text);
}

const char *text_editor_run(Arena *arena, Text entry, Error *err) {
    const char *folder = getenv("TMPDIR");
    char *path = string_format(arena, "%s/stretto-XXXXXX.sql", folder && *folder ? folder : "/tmp");
    int file = mkostemps(path, strlen(".sql"), O_CLOEXEC);
    errno = file < 0 ? errno : ENOSPC;
    const char *edited =
        file >= 0 && write(file, entry.data, entry.size) == (ssize_t)entry.size
            ? edit_file(arena, path, err)
            : fail_null(err, ERR_GENERIC_USER_ERROR, "Cannot write %s: %s", path, strerror(errno));
    if (file >= 0) {
        close(file);
        unlink(path);
    }
    return edited;
}
