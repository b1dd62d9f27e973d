// cli/shell/history.c: reading, trimming and appending to the file.
#include "cli/shell/history.h"

#include "base/cpu.h"
#include "cli/report.h"
#include "cli/script.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static void give_up(HistoryFile *history, const char *cause) {
    report_note(NULL,
                string_format(history->arena, "The history is not kept in %s: %s", history->path, cause));
    history->path = NULL;
}

// Private and locked; or negative. What is no file, such as /dev/null, asks for no history.
static int open_file(HistoryFile *history) {
    struct stat status;
    int file = open(history->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, S_IRUSR | S_IWUSR);
    if (file >= 0 && fstat(file, &status) == 0 && !S_ISREG(status.st_mode))
        history->path = NULL;
    else if (file < 0 || fchmod(file, S_IRUSR | S_IWUSR) < 0)
        give_up(history, strerror(errno));
    else
        flock(file, LOCK_EX);
    if (!history->path && file >= 0)
        close(file);
    return history->path ? file : -1;
}

static void append(HistoryFile *history, int file, Text lines) {
    errno = ENOSPC;
    if (write(file, lines.data, lines.size) != (ssize_t)lines.size)
        give_up(history, strerror(errno));
}

static const char *decode(Arena *arena, Text line) {
    const char *at = line.data, *end = at + line.size, *colon = memchr(at, ':', line.size);
    char *entry = arena_alloc(arena, line.size + 1), *out = entry;
    for (at = colon && strspn(at, "0123456789") == (size_t)(colon - at) ? colon + 1 : at; at < end; at++) {
        bool is_escape = *at == '\\' && at + 1 < end;
        at += is_escape;
        *out++ = (char)(is_escape && *at == 'n' ? '\n' : is_escape && *at == 'r' ? '\r' : *at);
    }
    return entry;
}

// The file is cut back once it is twice as long as what is kept.
static void load(HistoryFile *history, int file, Text text, Arena *scratch) {
    LIST(Text) lines = {0};
    const char *end = text.data + text.size;
    for (const char *at = text.data, *stop; (stop = memchr(at, '\n', (size_t)(end - at))); at = stop + 1)
        LIST_PUSH(scratch, &lines, (Text){at, (size_t)(stop - at)});
    uint32_t first = lines.count - MIN(lines.count, HISTORY_ENTRIES);
    for (uint32_t i = first; i < lines.count; i++)
        LIST_PUSH(history->arena, &history->entries, decode(history->arena, lines.items[i]));
    if (first > HISTORY_ENTRIES && ftruncate(file, 0) == 0)
        append(history, file, (Text){lines.items[first].data, (size_t)(end - lines.items[first].data)});
}

void history_open(HistoryFile *history, Arena *arena, const char *path) {
    const char *home = getenv("HOME");
    path = path ? path : getenv("STRETTO_HISTORY_FILE");
    path = path || !home ? path : string_format(arena, "%s/.stretto_history", home);
    *history = (HistoryFile){.arena = arena, .path = path && *path ? path : NULL};
    int file = history->path ? open_file(history) : -1;
    if (file < 0)
        return;
    Arena *scratch = arena_create(NULL);
    Text text;
    Error err;
    if (script_read(scratch, string_format(scratch, "%s%s", *path == '-' ? "./" : "", path), &text, &err))
        load(history, file, text, scratch);
    else
        give_up(history, err.message);
    arena_destroy(scratch);
    close(file);
}

void history_add(HistoryFile *history, Text entry) {
    NameList *entries = &history->entries;
    if (entries->count && text_equal(entry, text_of(entries->items[entries->count - 1])))
        return;
    LIST_PUSH(history->arena, entries, text_to_string(history->arena, entry));
    int file = history->path ? open_file(history) : -1;
    if (file < 0)
        return;
    TextBuffer line = {.arena = arena_create(NULL)};
    buffer_printf(&line, "%" PRId64 ":", clock_epoch_us() / 1000);
    for (const char *at = entry.data; at < entry.data + entry.size; at++) {
        const char *escape = *at == '\n' ? "\\n" : *at == '\r' ? "\\r" : *at == '\\' ? "\\\\" : NULL;
        buffer_append(&line, escape ? text_of(escape) : (Text){at, 1});
    }
    buffer_puts(&line, "\n");
    append(history, file, buffer_text(&line));
    arena_destroy(line.arena);
    close(file);
}
