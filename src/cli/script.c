// cli/script.c: reading a script, and running its statements in one session.
#include "cli/script.h"

#include "cli/report.h"
#include "query/local_session.h"
#include "query/query.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <semaphore.h>
#include <unistd.h>

typedef struct Runner {
    Arena *arena;
    Engine *engine;
    ClientSession session;
    Format format;
    sem_t news;
    // Of the statement at hand:
    Arena *scratch;
    Query *query;
    Printer *printer; // NULL until there is something to print
    bool output_failed;
} Runner;

static bool read_all(int descriptor, const char *name, Arena *arena, Text *out, Error *err) {
    enum { READ_BYTES = 64 << 10 };
    Block *block = arena_block(arena);
    for (size_t size = 0;;) {
        if (!block_grow(block, arena_budget(arena), size + READ_BYTES, err))
            return fail_with(err, err->code, "The script in %s does not fit in memory", name);
        ssize_t count = descriptor < 0 ? -1 : read(descriptor, (char *)block->data + size, READ_BYTES);
        if (count < 0)
            return fail_with(err, ERR_GENERIC_USER_ERROR, "Cannot read %s: %s", name, strerror(errno));
        *out = (Text){block->data, size += (size_t)count};
        if (count == 0)
            return true;
    }
}

static bool read_script(Arena *arena, const CommandOptions *options, Text *out, Error *err) {
    if (options->sql) {
        *out = text_of(options->sql);
        return true;
    }
    bool from_file = options->file && strcmp(options->file, "-") != 0;
    const char *name = from_file ? options->file : "standard input";
    int descriptor = from_file ? open(name, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    bool ok = read_all(descriptor, name, arena, out, err);
    if (from_file && descriptor >= 0)
        close(descriptor);
    TRY(ok);
    if (out->size >= 2 && (memcmp(out->data, "\xFF\xFE", 2) == 0 || memcmp(out->data, "\xFE\xFF", 2) == 0))
        return fail_with(err, ERR_GENERIC_USER_ERROR, "The script in %s is UTF-16: save it as UTF-8", name);
    if (out->size >= 3 && memcmp(out->data, "\xEF\xBB\xBF", 3) == 0)
        *out = (Text){out->data + 3, out->size - 3};
    return true;
}

static void post_news(void *news) { sem_post(news); }

// NULL for an update, which has no rows to show.
static Printer *open_printer(Runner *runner) {
    if (!runner->printer) {
        QueryStatus status = query_status(runner->query);
        if (!status.update_type)
            runner->printer = printer_create(runner->scratch, runner->format, status.columns);
    }
    return runner->printer;
}

static bool print_rows(void *context, const Page *page, uint32_t *row, Error *err) {
    Runner *runner = context;
    *row = page->row_count;
    runner->output_failed = open_printer(runner) && !printer_add(runner->printer, page, err);
    return !runner->output_failed;
}

// Only people are told of an update: in the other formats, the output holds nothing but results.
static bool print_outcome(Runner *runner, const QueryStatus *status, Error *err) {
    if (open_printer(runner))
        return printer_finish(runner->printer, err);
    TextBuffer line = {.arena = runner->scratch};
    buffer_puts(&line, status->update_type);
    if (status->columns.count)
        buffer_printf(&line, ": %" PRId64 " row%s", status->update_count,
                      status->update_count == 1 ? "" : "s");
    buffer_puts(&line, "\n");
    return runner->format != FORMAT_TABLE || output_write(buffer_text(&line), err);
}

static bool follow_query(Runner *runner, Error *err) {
    while (query_read(runner->query, print_rows, runner) != READ_END) {
        runner->output_failed = runner->printer && !printer_flush(runner->printer, err);
        TRY(!runner->output_failed);
        sem_wait(&runner->news);
    }
    QueryStatus status = query_status(runner->query);
    if (status.error) {
        if (runner->printer && !runner->output_failed)
            (void)!printer_flush(runner->printer, err); // the query's error comes first
        *err = *status.error;
        return false;
    }
    client_session_apply(runner->arena, &runner->session, &status.change);
    runner->output_failed = !print_outcome(runner, &status, err);
    return !runner->output_failed;
}

static bool run_statement(Runner *runner, Text sql, Error *err) {
    runner->printer = NULL;
    runner->query =
        query_submit(runner->engine, &runner->session, sql, (QueryListener){post_news, &runner->news});
    bool ok = follow_query(runner, err);
    query_release(runner->query);
    arena_reset(runner->scratch);
    return ok;
}

static bool run_statements(Runner *runner, const CommandOptions *options) {
    Error err;
    Text text;
    if (!read_script(runner->arena, options, &text, &err)) {
        report_failure(&err);
        return false;
    }
    Script script = split_script(runner->arena, text);
    FOR_EACH (statement, script) {
        if (run_statement(runner, statement.sql, &err))
            continue;
        if (runner->output_failed)
            report_failure(&err);
        else
            report_statement_failure(&err, text, &statement, script.count > 1);
        return false;
    }
    return true;
}

bool script_run(const CommandOptions *options) {
    Error err;
    Runner runner = {.engine = engine_create(&options->engine, &err), .format = options->format};
    if (!runner.engine) {
        report_failure(&err);
        return false;
    }
    runner.arena = arena_create(engine_budget(runner.engine));
    runner.scratch = arena_child(runner.arena);
    runner.session = local_session(runner.arena, &options->session);
    sem_init(&runner.news, 0, 0);
    bool ok = run_statements(&runner, options);
    arena_destroy(runner.arena);
    engine_destroy(runner.engine);
    sem_destroy(&runner.news);
    return ok;
}
