// SQL, through the whole engine. A query runs for a moment; any other statement is explained, so that no
// input changes what the next one sees.
#include "target.h"

#include "sql/parser.h"

#include <ftw.h>
#include <semaphore.h>

static struct {
    Engine *engine;
    char folder[4096];
    ClientSession client;
} process = {
    .client = {.user = "fuzz", .catalog = "memory", .schema = "default", .time_zone = "Europe/Paris"}};

static void post_news(void *news) { sem_post(news); }

static bool run_query(Text sql, RowReader *reader, void *context) {
    sem_t news;
    sem_init(&news, 0, 0);
    Query *query = query_submit(process.engine, &process.client, sql, (QueryListener){post_news, &news});
    while (query_read(query, reader, context) == READ_WAIT)
        sem_wait(&news);
    QueryStatus status = query_status(query);
    if (status.error)
        fuzz_refused(status.error);
    query_release(query);
    sem_destroy(&news);
    return status.state == QUERY_FINISHED;
}

// Pauses, and so ends the query, after a few pages.
static bool use_rows(void *page_count, const Page *page, uint32_t *row, Error *err) {
    enum { MOST_PAGES = 4 };
    Arena *arena = arena_create(engine_budget(process.engine));
    bool ok = true;
    for (uint32_t i = 0; ok && i < page->column_count; i++)
        ok = fuzz_use_vector(arena, page->columns[i], err);
    arena_destroy(arena);
    *row = ++*(uint32_t *)page_count < MOST_PAGES ? page->row_count : 0;
    return ok;
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int kind UNUSED,
                        struct FTW *walk UNUSED) {
    return remove(path);
}

static void stop_engine(void) {
    engine_destroy(process.engine);
    nftw(process.folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

// The tests' statements read TPC-H's tables, of which a few rows are enough.
static void create_tables(void) {
    static const char *const tables[] = {"region", "nation",   "supplier", "customer",
                                         "part",   "partsupp", "orders",   "lineitem"};
    static const char *const others[] = {
        "CREATE VIEW v AS SELECT name, regionkey FROM nation WHERE nationkey > 2",
        "CREATE TABLE lake.default.t AS SELECT * FROM nation", "COPY (SELECT * FROM nation) TO 'f.parquet'"};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        char sql[128];
        snprintf(sql, sizeof sql, "CREATE TABLE %s AS SELECT * FROM tpch.tiny.%s LIMIT 25", tables[i],
                 tables[i]);
        EXPECT(run_query(text_of(sql), use_rows, &(uint32_t){0}));
    }
    for (size_t i = 0; i < COUNT_OF(others); i++)
        EXPECT(run_query(text_of(others[i]), use_rows, &(uint32_t){0}));
}

Engine *fuzz_engine(void) {
    static Property time_limit = {"query_max_run_time", "1s"};
    if (process.engine)
        return process.engine;
    snprintf(process.folder, sizeof process.folder, "%s/stretto-fuzz-XXXXXX",
             getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    EXPECT(mkdtemp(process.folder));
    // A server's engine is confined to its data directory.
    EngineOptions options = {.data_directory = process.folder,
                             .spill_directory = process.folder,
                             .memory_bytes = 256 << 20,
                             .thread_count = 1,
                             .is_server = true};
    EXPECT(process.engine = engine_create(&options, &(Error){0}));
    atexit(stop_engine);
    create_tables();
    process.client.properties = (Properties){&time_limit, 1, 0};
    return process.engine;
}

bool fuzz_query(Text sql, RowReader *reader, void *context) {
    fuzz_engine();
    return run_query(sql, reader, context);
}

static bool run(Arena *arena, Text sql) {
    Error err = {0};
    split_script(arena, sql);
    const Ast *ast = parse_statement(arena, sql, &err);
    if (!ast)
        return fuzz_refused(&err);
    TextBuffer explained = {.arena = arena};
    buffer_puts(&explained, "EXPLAIN ");
    buffer_append(&explained, sql);
    bool is_harmless = ast->kind == AST_QUERY || (ast->kind == AST_EXPLAIN && !(ast->flags & AST_ANALYZE));
    return fuzz_query(is_harmless ? sql : buffer_text(&explained), use_rows, &(uint32_t){0});
}

const FuzzTarget fuzz_sql = {"sql", .run = run};
