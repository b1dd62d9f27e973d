// The Nth allocation or I/O call of a statement fails, for every N. The statement then fails with that error
// or, where it can do without, gives its answer; it keeps no memory or descriptor, and writes all or nothing.
// The linker sends the engine's calls through the __wrap_ functions here: see CMakeLists.txt.
#include "base/hash.h"
#include "query/query.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <semaphore.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

typedef enum Fault {
    FAULT_REFUSAL,   // of one allocation that can be refused
    FAULT_OVERDRAFT, // one that is granted leaves the budget overdrawn from then on
    FAULT_IO,
    FAULT_NONE,
} Fault;

static const size_t overdraft_bytes = (size_t)1 << 40;

static struct {
    _Atomic Fault fault;
    atomic_int calls_left;
    atomic_bool has_struck, has_renamed; // the latter before the former
    uint64_t files;                      // in the lake, before a write
    Engine *engine;
    char folder[64];
} fixture = {FAULT_NONE, .folder = "/dev/shm/stretto-faults-XXXXXX"}; // a disk would be slow

static bool strikes(Fault fault) {
    TRY(fixture.fault == fault && atomic_fetch_sub(&fixture.calls_left, 1) == 1);
    fixture.has_struck = true;
    return true;
}

// Memory that is charged to nobody is never refused.
static bool grants(const Budget *budget, Error *err) {
    return !budget || !strikes(FAULT_REFUSAL) ||
           fail_with(err, ERR_EXCEEDED_LOCAL_MEMORY_LIMIT, "Refused by the test");
}

static bool io_fails(void) {
    TRY(strikes(FAULT_IO));
    errno = EIO;
    return true;
}

static int note_rename(int result) {
    if (result == 0 && !fixture.has_struck)
        fixture.has_renamed = true;
    return result;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
#define WRAP(result, name, ...)        \
    result __real_##name(__VA_ARGS__); \
    result __wrap_##name(__VA_ARGS__); \
    result __wrap_##name(__VA_ARGS__)
#define WRAP_BLOCK(name)                                                                           \
    WRAP(bool, name, Block *block, Budget *budget, size_t size_bytes, Error *err) {                \
        bool is_there = block->data && block->size_bytes >= size_bytes;                            \
        return (is_there || grants(budget, err)) && __real_##name(block, budget, size_bytes, err); \
    }
#define WRAP_IO(result, name, parameters, arguments)           \
    result __real_##name parameters, __wrap_##name parameters; \
    result __wrap_##name parameters { return io_fails() ? -1 : __real_##name arguments; }

WRAP_BLOCK(block_reserve)
WRAP_BLOCK(block_reserve_zeroed)
WRAP_BLOCK(block_grow)
WRAP(bool, budget_charge, Budget *budget, size_t size_bytes, Error *err) {
    return grants(budget, err) && __real_budget_charge(budget, size_bytes, err);
}
WRAP(void *, arena_try_alloc, Arena *arena, size_t size_bytes, Error *err) {
    return grants(arena_budget(arena), err) ? __real_arena_try_alloc(arena, size_bytes, err) : NULL;
}
WRAP(bool, arena_check_room, const Arena *arena, size_t size_bytes, Error *err) {
    return grants(arena_budget(arena), err) && __real_arena_check_room(arena, size_bytes, err);
}
WRAP(Block, block_overdraw, Budget *budget, size_t size_bytes) {
    if (budget && strikes(FAULT_OVERDRAFT))
        budget_overdraw(engine_budget(fixture.engine), overdraft_bytes);
    return __real_block_overdraw(budget, size_bytes);
}

// A mode that the caller left out is passed on unread.
WRAP_IO(int, open, (const char *path, int flags, mode_t mode), (path, flags, mode))
WRAP_IO(int, openat, (int folder, const char *path, int flags, mode_t mode), (folder, path, flags, mode))
WRAP_IO(int, mkostemp, (char *path, int flags), (path, flags))
WRAP_IO(int, fstat, (int file, struct stat *status), (file, status))
WRAP_IO(int, fstatat, (int folder, const char *path, struct stat *status, int flags),
        (folder, path, status, flags))
WRAP_IO(ssize_t, pread, (int file, void *out, size_t size, off_t at), (file, out, size, at))
WRAP_IO(ssize_t, pwrite, (int file, const void *data, size_t size, off_t at), (file, data, size, at))
WRAP_IO(ssize_t, write, (int file, const void *data, size_t size), (file, data, size))
WRAP_IO(int, mkdirat, (int folder, const char *path, mode_t mode), (folder, path, mode))
WRAP_IO(int, unlinkat, (int folder, const char *path, int flags), (folder, path, flags))
WRAP(DIR *, fdopendir, int folder) { return io_fails() ? NULL : __real_fdopendir(folder); }
WRAP(struct dirent *, readdir, DIR *folder) { return io_fails() ? NULL : __real_readdir(folder); }
WRAP(int, fsync, int file UNUSED) { return io_fails() ? -1 : 0; } // the real one would take most of the time
WRAP(int, renameat, int from, const char *old, int to, const char *new) {
    return io_fails() ? -1 : note_rename(__real_renameat(from, old, to, new));
}
WRAP(int, renameat2, int from, const char *old, int to, const char *new, unsigned flags) {
    return io_fails() ? -1 : note_rename(__real_renameat2(from, old, to, new, flags));
}
// NOLINTEND(bugprone-reserved-identifier)

typedef struct Outcome {
    bool has_failed;
    Error error;
    uint64_t checksum; // of the rows, in any order
    uint64_t spilled_bytes;
} Outcome;

static void post_news(void *news) { sem_post(news); }

static bool add_rows(void *checksum, const Page *page, uint32_t *row, Error *err UNUSED) {
    Arena *arena = arena_create(NULL);
    for (; *row < page->row_count; ++*row) {
        TextBuffer line = {.arena = arena};
        for (uint32_t i = 0; i < page->column_count; i++) {
            Value value = vector_get(page->columns[i], *row);
            value_format(&line, value.is_null ? &type_unknown : page->columns[i]->type, value);
        }
        *(uint64_t *)checksum += hash_text(buffer_text(&line));
    }
    arena_destroy(arena);
    return true;
}

// Returns once the statement has given all its memory back, and so has also removed what it abandoned.
static Outcome run_with(const char *sql, Property property, Fault fault, int nth) {
    ClientSession client = {.user = "test",
                            .catalog = "lake",
                            .schema = "default",
                            .properties = {&property, property.name != NULL, 0}};
    Outcome outcome = {0};
    sem_t news;
    sem_init(&news, 0, 0);
    fixture.calls_left = nth;
    fixture.has_struck = fixture.has_renamed = false;
    fixture.fault = fault;
    Query *query = query_submit(fixture.engine, &client, text_of(sql), (QueryListener){post_news, &news});
    while (query_read(query, add_rows, &outcome.checksum) != READ_END)
        sem_wait(&news);
    QueryStatus status;
    for (int waits = 0; (status = query_status(query)).stats.memory_bytes; waits++) {
        if (waits > 1000000)
            fail_msg("Memory is kept after fault %d of kind %d in: %s", nth, fault, sql);
        usleep(20);
    }
    fixture.fault = FAULT_NONE;
    if (fault == FAULT_OVERDRAFT && fixture.has_struck)
        budget_release(engine_budget(fixture.engine), overdraft_bytes);
    if ((outcome.has_failed = status.error))
        outcome.error = *status.error;
    outcome.spilled_bytes = status.stats.spilled_bytes;
    query_release(query);
    sem_destroy(&news);
    return outcome;
}

static Outcome run(const char *sql) { return run_with(sql, (Property){0}, FAULT_NONE, 0); }

static void run_well(const char *sql) {
    Outcome outcome = run(sql);
    if (outcome.has_failed)
        fail_msg("%s: %s", sql, outcome.error.message);
}

static uint64_t names_hash;

static int hash_name(const char *path, const struct stat *status UNUSED, int kind, struct FTW *walk UNUSED) {
    names_hash += kind == FTW_D ? 0 : hash_text(text_of(path));
    return 0;
}

// Of the names of all files below. Zero if there are none.
static uint64_t hash_files(const char *folder) {
    names_hash = 0;
    nftw(folder, hash_name, 8, FTW_PHYS);
    return names_hash;
}

// The pager keeps one of /proc open, from its first use on.
static int count_descriptors(void) {
    int count = 0;
    for (int descriptor = 0; descriptor < 256; descriptor++) {
        char path[32], target[8] = "";
        snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
        count += readlink(path, target, strlen("/proc/")) > 0 && strcmp(target, "/proc/") != 0;
    }
    return count;
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int kind UNUSED,
                        struct FTW *walk UNUSED) {
    return remove(path);
}

static void remove_all(const char *path) { nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

typedef struct Case {
    const char *sql;
    Property property;
    // For a write, which goes to the folder lake/w:
    const char *setup; // or NULL
    const char *check; // reads what was written
} Case;

static void reset_target(const Case *test) {
    run("DROP TABLE IF EXISTS w");
    glob_t found = {0}; // with what a write could not remove, when that was the call to fail
    glob("lake/{w,.stretto-*,_stretto/w-*}", GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        remove_all(found.gl_pathv[i]);
    globfree(&found);
    if (test->setup)
        run_well(test->setup);
    fixture.files = hash_files("lake");
}

static bool is_same(Outcome a, Outcome b) {
    return a.has_failed == b.has_failed && (a.has_failed || a.checksum == b.checksum);
}

static bool blames(const Error *error, Fault fault) {
    return fault == FAULT_IO ? strstr(error->message, strerror(EIO)) != NULL
                             : error->code == ERR_EXCEEDED_LOCAL_MEMORY_LIMIT;
}

// What is wrong with the files after a write, or NULL.
static const char *judge_write(const Case *test, Outcome outcome, Fault fault, Outcome before,
                               Outcome after) {
    if (outcome.has_failed && hash_files("lake") == fixture.files)
        return NULL;
    // A folder that cannot be synced after a rename leaves the write in doubt: it fails, but may be whole.
    bool is_in_doubt = fault == FAULT_IO && fixture.has_renamed;
    Outcome now = run(test->check);
    reset_target(test);
    if (!outcome.has_failed)
        return is_same(now, after) ? NULL : "it has not written its rows";
    return is_in_doubt && (is_same(now, before) || is_same(now, after)) ? NULL : "it has left something";
}

static void survives_every_fault(void **state) {
    const Case *test = *state;
    Outcome before = {0}, after = {0};
    if (test->check) {
        reset_target(test);
        before = run(test->check);
    }
    Outcome expected = run_with(test->sql, test->property, FAULT_NONE, 0);
    assert_string_equal(expected.error.message, "");
    assert_true(!test->property.name || strcmp(test->property.name, "spill_threshold") != 0 ||
                expected.spilled_bytes);
    if (test->check) {
        after = run(test->check);
        assert_false(after.has_failed || is_same(before, after));
        reset_target(test);
    }
    int descriptors = count_descriptors();
    for (Fault fault = 0; fault < FAULT_NONE; fault++) {
        int failures = 0;
        for (int nth = 1, has_struck = true; has_struck; nth++) {
            Outcome outcome = run_with(test->sql, test->property, fault, nth);
            has_struck = fixture.has_struck;
            failures += outcome.has_failed;
            const char *wrong = outcome.has_failed && !(has_struck && blames(&outcome.error, fault))
                                    ? "it gives another error"
                                : !outcome.has_failed && outcome.checksum != expected.checksum
                                    ? "its answer is wrong"
                                : test->check ? judge_write(test, outcome, fault, before, after)
                                              : NULL;
            if (wrong)
                fail_msg("After fault %d of kind %d, %s: %s", nth, fault, wrong, outcome.error.message);
        }
        assert_true(failures > 0);
    }
    assert_int_equal(count_descriptors(), descriptors);
    assert_int_equal(hash_files("spill"), 0);
}

static int start_engine(void **state UNUSED) {
    static const char *const inputs[] = {
        ("COPY (SELECT nationkey k, regionkey r, comment c, ARRAY[name] a FROM tpch.tiny.nation) TO "
         "'lake/n.parquet'"),
        "COPY (SELECT k, c FROM n) TO 'n.csv.gz'", "COPY (SELECT k, a FROM n) TO 'n.json.zst'",
        "CREATE TABLE changed AS SELECT k, c FROM n", "DELETE FROM changed WHERE k = 3"};
    char *orc = realpath("tests/data/orc/zlib.orc", NULL);
    assert_true(orc && mkdtemp(fixture.folder) && chdir(fixture.folder) == 0 && mkdir("lake", 0700) == 0 &&
                symlink(orc, "n.orc") == 0);
    free(orc);
    EngineOptions options = {
        .data_directory = "lake", .spill_directory = "spill", .memory_bytes = 1 << 30, .thread_count = 1};
    assert_non_null(fixture.engine = engine_create(&options, &(Error){0}));
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        run_well(inputs[i]);
    return 0;
}

static int stop_engine(void **state UNUSED) {
    engine_destroy(fixture.engine);
    remove_all(fixture.folder);
    return 0;
}

#define NO_CACHE .property = {"data_cache_enabled", "false"}
#define SPILLS .property = {"spill_threshold", "1B"}
#define JOIN "SELECT a.c, b.k FROM n a FULL JOIN n b ON a.k = b.r WHERE coalesce(a.k, 0) < 7"
#define AGGREGATION "SELECT r, count(DISTINCT c), max(c), array_agg(k ORDER BY k) FROM n GROUP BY r"
#define SORT "SELECT c, a FROM n ORDER BY c DESC"
#define WINDOW "SELECT max(c) OVER (PARTITION BY r ORDER BY k ROWS 2 PRECEDING) FROM n"
#define CASE(name, ...)                                                             \
    {                                                                               \
        name, survives_every_fault, .initial_state = &(Case) { .sql = __VA_ARGS__ } \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE("parquet", "SELECT * FROM n WHERE k > 2", NO_CACHE),
        CASE("orc", "SELECT * FROM 'n.orc' WHERE n > 2", NO_CACHE),
        CASE("csv", "SELECT * FROM 'n.csv.gz'", NO_CACHE),
        CASE("json", "SELECT * FROM 'n.json.zst'", NO_CACHE),
        CASE("iceberg", "SELECT * FROM changed", NO_CACHE),
        CASE("functions", "SELECT transform(a, x -> regexp_replace(x, 'A', c)), json_extract(CAST(MAP(a, a) "
                          "AS json), '$.PERU') FROM n WHERE k < 3"),
        CASE("join", JOIN),
        CASE("aggregation", AGGREGATION),
        CASE("sort", SORT),
        CASE("window", WINDOW),
        CASE("join that spills", JOIN, SPILLS),
        CASE("aggregation that spills", AGGREGATION, SPILLS),
        CASE("sort that spills", SORT, SPILLS),
        CASE("window that spills", WINDOW, SPILLS),
        CASE("create", "CREATE TABLE w AS SELECT k, c FROM n", .check = "TABLE w"),
        CASE("insert", "INSERT INTO w SELECT k % 2, c FROM n", .check = "TABLE w",
             .setup = "CREATE TABLE w (k bigint, c varchar) WITH (partitioning = ARRAY['k'])"),
        CASE("copy", "COPY (TABLE n) TO 'lake/w/n.csv.gz'", .check = "SELECT * FROM 'lake/w/n.csv.gz'"),
        CASE("copy over a folder",
             "COPY (SELECT c, k % 2 p FROM n) TO 'lake/w' WITH (partition_by = ARRAY['p'], overwrite = true)",
             .setup = "COPY (SELECT 'old' c, 7 p) TO 'lake/w' WITH (partition_by = ARRAY['p'])",
             .check = "SELECT * FROM 'lake/w'"),
    };
    return cmocka_run_group_tests(tests, start_engine, stop_engine);
}
