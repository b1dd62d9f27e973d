// New local files appear whole or not at all, and a confined storage keeps to its roots.
#include "net/background.h"
#include "storage/locations.h"

#include <ftw.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static char top[] = "/tmp/stretto-XXXXXX";
static Arena *arena;
static const Storage *storage;
static Error err;

static int set_up(UNUSED void **state) {
    assert_true(mkdtemp(top) && chdir(top) == 0);
    assert_false(mkdir("root", 0700) || mkdir("root2", 0700) || symlink("../root2", "root/link"));
    arena = arena_create(NULL);
    StorageOptions options = {.home = "root", .is_confined = true};
    LIST_PUSH(arena, &options.properties, (Property){"hive.s3.endpoint", "http://127.0.0.1:0"});
    LIST_PUSH(arena, &options.properties, (Property){"s3.aws-access-key", "key"});
    LIST_PUSH(arena, &options.properties, (Property){"s3.aws-secret-key", "secret"});
    LIST_PUSH(arena, &options.roots, "s3a://bucket/lake/");
    LIST_PUSH(arena, &options.roots, "https://127.0.0.1:0/data");
    return !(storage = storage_create(arena, &options, &err));
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
                        UNUSED struct FTW *at) {
    return remove(path);
}

static int tear_down(UNUSED void **state) {
    arena_destroy(arena);
    return nftw(top, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static OutputFile *draft(const char *path, CreateMode mode, const char *content, Arena *owner) {
    OutputFile *file = storage->create(storage, path, mode, owner, &err);
    assert_true(file && file->write(file, content, strlen(content), &err));
    return file;
}

static uint32_t count_entries(const char *folder) {
    Entries entries;
    assert_true(storage->list(storage, folder, arena, &entries, &err));
    return entries.count;
}

static uint64_t size_of(const char *path) {
    Entry entry;
    assert_true(storage->examine(storage, path, &entry, &err));
    return entry.size_bytes;
}

static void the_first_commit_takes_the_name(UNUSED void **state) {
    OutputFile *first = draft("a/b/file", CREATE_NEW, "1", arena),
               *second = draft("a//b/file", CREATE_NEW, "22", arena);
    bool was_taken;
    assert_true(first->commit(first, &was_taken, &err) && !was_taken);
    assert_true(second->commit(second, &was_taken, &err) && was_taken);
    assert_int_equal(size_of("a/b/file"), 1);
    OutputFile *third =
        draft(string_format(arena, "file:%s/root/a/b/file", top), CREATE_OR_REPLACE, "333", arena);
    assert_true(third->commit(third, NULL, &err));
    assert_int_equal(size_of("a/b/file"), 3);
    assert_true(storage->remove(storage, "a/b", &err) && count_entries("a/b") == 1);
    assert_true(storage->remove(storage, "a/b/file", &err) && storage->remove(storage, "a/b/", &err) &&
                storage->remove(storage, "a", &err) && storage->remove(storage, "a/b", &err));
    assert_int_equal(count_entries(""), 1);
}

static void a_failed_write_leaves_nothing(UNUSED void **state) {
    Arena *owner = arena_child(arena);
    OutputFile *file = draft("c/d/file", CREATE_NEW, "1", owner);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, before.rlim_max});
    bool is_written = file->write(file, "22", 2, &err);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_false(is_written);
    arena_reset(owner);
    assert_int_equal(count_entries(""), 1);
}

static void nothing_is_written_outside(UNUSED void **state) {
    const char *const paths[] = {"../root2/file", "link/file", "link/new/file", "new/../../root2/file",
                                 string_format(arena, "file://%s/root2/file", top)};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        assert_null(storage->create(storage, paths[i], CREATE_OR_REPLACE, arena, &err));
    assert_false(storage->remove(storage, "../root2", &err));
    assert_int_equal(rmdir("root2"), 0);
}

// The thread is cancelled, so a request that is allowed fails before it is sent.
static void remote_locations_keep_to_their_roots(UNUSED void **state) {
    static const struct {
        const char *location;
        ErrorCode outcome;
    } cases[] = {
        {"s3://bucket/lake/a", ERR_USER_CANCELED},
        {"S3N://bucket/lake/..a", ERR_USER_CANCELED},
        {"s3://bucket/lake2/a", ERR_PERMISSION_DENIED},
        {"s3://bucket2/lake/a", ERR_PERMISSION_DENIED},
        {"s3://bucket/lake/../a", ERR_INVALID_PATH},
        {"s3://bucket/lake/..\\a", ERR_INVALID_PATH},
        {"https://127.0.0.1:0/data/a%20b?x=/../", ERR_USER_CANCELED},
        {"https://127.0.0.1:0/data2/a", ERR_PERMISSION_DENIED},
        {"http://127.0.0.1:0/data/a", ERR_PERMISSION_DENIED},
        {"https://127.0.0.1:0/data/../a", ERR_PERMISSION_DENIED},
        {"https://127.0.0.1:0/data/%2E%2e/a", ERR_PERMISSION_DENIED},
        {"https://127.0.0.1:0/data/a%2f..%2f..%2fb", ERR_PERMISSION_DENIED},
        {"https://127.0.0.1:0/data/%252e%252e/a", ERR_PERMISSION_DENIED},
        {"gs://bucket/lake/a", ERR_NOT_SUPPORTED},
    };
    atomic_bool is_cancelled = true;
    cancel_watch(&is_cancelled);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(storage->open(storage, cases[i].location, arena, &err));
        assert_string_equal(error_name(err.code), error_name(cases[i].outcome));
    }
    cancel_watch(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_commit_takes_the_name), cmocka_unit_test(a_failed_write_leaves_nothing),
        cmocka_unit_test(nothing_is_written_outside), cmocka_unit_test(remote_locations_keep_to_their_roots)};
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
