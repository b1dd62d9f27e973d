// server/query_log.c: the lines that wait, and the thread that writes them.
#include "server/query_log.h"

#include "base/cpu.h"
#include "base/thread.h"
#include "server/query_record.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_WAITING_BYTES = 4 << 20, POLL_MS = 100, CLOSING_SECONDS = 2 };

struct QueryLog {
    Arena *arena;
    const char *path; // NULL for standard output
    pthread_t writer;
    atomic_uint_fast64_t dropped_count;
    _Atomic int64_t give_up_ns; // INT64_MAX until it is closed

    pthread_mutex_t lock;
    pthread_cond_t has_news;
    TextBuffer waiting; // in an arena of its own, which the writer takes with it

    // The writer's:
    int descriptor;
    bool is_failing, has_torn_line;
};

static bool is_same_file(const QueryLog *log) {
    struct stat named, open;
    return stat(log->path, &named) == 0 && fstat(log->descriptor, &open) == 0 &&
           named.st_dev == open.st_dev && named.st_ino == open.st_ino;
}

// A pipe without a reader must not make it wait.
static bool open_file(QueryLog *log) {
    int descriptor = open(log->path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC, 0640);
    TRY(descriptor >= 0);
    if (log->descriptor >= 0)
        close(log->descriptor);
    log->descriptor = descriptor;
    log->has_torn_line = false;
    return true;
}

// Leaves in `*rest` what it could not write, and the cause in errno. A pipe that polls as ready takes
// PIPE_BUF without waiting.
static bool write_all(QueryLog *log, Text *rest) {
    while (rest->size) {
        if (poll(&(struct pollfd){log->descriptor, POLLOUT, 0}, 1, POLL_MS) <= 0) {
            errno = ETIMEDOUT;
            TRY(clock_monotonic_ns() < log->give_up_ns);
            continue;
        }
        ssize_t count =
            write(log->descriptor, rest->data, log->path ? rest->size : MIN(rest->size, PIPE_BUF));
        TRY(count >= 0 || errno == EAGAIN || errno == EINTR);
        if (count > 0) {
            log->has_torn_line = rest->data[count - 1] != '\n';
            *rest = (Text){rest->data + count, rest->size - (size_t)count};
        }
    }
    return true;
}

// A full disk may have left the start of a line. Cutting it off keeps the file JSON.
static void remove_torn_line(QueryLog *log, Text written) {
    const char *end = memrchr(written.data, '\n', written.size);
    off_t torn_bytes = written.data + written.size - (end ? end + 1 : written.data);
    struct stat status;
    if (log->path && torn_bytes && fstat(log->descriptor, &status) == 0 && status.st_size >= torn_bytes)
        log->has_torn_line = ftruncate(log->descriptor, status.st_size - torn_bytes) != 0;
}

// Until a rotated file can be made anew, the old one serves.
static void write_lines(QueryLog *log, Text lines) {
    Text rest = lines;
    if (log->path && !is_same_file(log))
        open_file(log);
    bool ok = (!log->has_torn_line || write_all(log, &(Text){"\n", 1})) && write_all(log, &rest);
    if (!ok && !log->is_failing)
        fprintf(stderr, "stretto: Cannot write the query log, so lines are lost: %m\n");
    log->is_failing = !ok;
    remove_torn_line(log, (Text){lines.data, lines.size - rest.size});
    for (size_t i = 0; i < rest.size; i++)
        log->dropped_count += rest.data[i] == '\n';
}

static void *run_writer(void *context) {
    QueryLog *log = context;
    pthread_mutex_lock(&log->lock);
    while (log->waiting.size || log->give_up_ns == INT64_MAX) {
        if (!log->waiting.size) {
            pthread_cond_wait(&log->has_news, &log->lock);
            continue;
        }
        TextBuffer taken = log->waiting;
        log->waiting = (TextBuffer){0};
        pthread_mutex_unlock(&log->lock);
        write_lines(log, buffer_text(&taken));
        arena_destroy(taken.arena);
        pthread_mutex_lock(&log->lock);
    }
    pthread_mutex_unlock(&log->lock);
    return NULL;
}

static void destroy(QueryLog *log) {
    if (log->path && log->descriptor >= 0)
        close(log->descriptor);
    arena_destroy(log->arena);
}

QueryLog *query_log_open(const char *path, Error *err) {
    Arena *arena = arena_create(NULL);
    QueryLog *log = ARENA_NEW(arena, QueryLog);
    bool is_file = strcmp(path, "-") != 0;
    *log = (QueryLog){.arena = arena,
                      .path = is_file ? text_to_string(arena, text_of(path)) : NULL,
                      .give_up_ns = INT64_MAX,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .has_news = PTHREAD_COND_INITIALIZER,
                      .descriptor = is_file ? -1 : STDOUT_FILENO};
    int fault = is_file && !open_file(log) ? errno : thread_start(&log->writer, 0, run_writer, log);
    if (!fault)
        return log;
    destroy(log);
    return fail_null(err, ERR_CONFIGURATION_INVALID, "Cannot write the query log '%s': %s", path,
                     strerror(fault));
}

void query_log_add(QueryLog *log, const QueryStatus *status) {
    Arena *scratch = arena_create(NULL);
    Text line = query_record_format(scratch, status);
    pthread_mutex_lock(&log->lock);
    if (log->waiting.size + line.size > MOST_WAITING_BYTES) {
        log->dropped_count++;
    } else {
        log->waiting.arena = log->waiting.arena ? log->waiting.arena : arena_create(NULL);
        buffer_append(&log->waiting, line);
        pthread_cond_signal(&log->has_news);
    }
    pthread_mutex_unlock(&log->lock);
    arena_destroy(scratch);
}

uint64_t query_log_dropped_count(QueryLog *log) { return log->dropped_count; }

void query_log_close(QueryLog *log) {
    if (!log)
        return;
    pthread_mutex_lock(&log->lock);
    log->give_up_ns = clock_monotonic_ns() + CLOSING_SECONDS * NANOS_PER_SECOND;
    pthread_cond_signal(&log->has_news);
    pthread_mutex_unlock(&log->lock);
    pthread_join(log->writer, NULL);
    destroy(log);
}
