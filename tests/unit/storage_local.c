// A confined storage never opens what is outside, even while links are swapped under it.
#include "storage/storage.h"

#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static void write_file(const char *path, const char *content) {
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(content, file) >= 0 && fclose(file) == 0);
}

// Makes root/folder a link to the outside and back again.
static void *swap_until(void *stop) {
    while (!atomic_load((atomic_bool *)stop))
        renameat2(AT_FDCWD, "root/folder", AT_FDCWD, "root/link", RENAME_EXCHANGE);
    return NULL;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
                        UNUSED struct FTW *at) {
    return remove(path);
}

static void a_swapped_link_does_not_lead_outside(UNUSED void **state) {
    char top[] = "/tmp/stretto-XXXXXX";
    assert_true(mkdtemp(top) && chdir(top) == 0);
    assert_false(mkdir("root", 0700) || mkdir("root/folder", 0700) || mkdir("outside", 0700) ||
                 symlink("../outside", "root/link"));
    write_file("root/folder/file", "in");
    write_file("outside/file", "secret");
    Error err;
    Arena *arena = arena_create(NULL), *scratch = arena_child(arena);
    const Storage *storage = local_storage_confined(arena, "root", &err);
    assert_null(storage->open(storage, "link/file", scratch, &err));
    assert_int_equal(err.code, ERR_PERMISSION_DENIED);

    char bytes[3];
    File *file = storage->open(storage, "folder/file", scratch, &err);
    assert_true(file && file->read(file, 0, 2, bytes, &err) && memcmp(bytes, "in", 2) == 0);
    assert_false(file->read(file, 0, 3, bytes, &err));

    pthread_t swapper;
    atomic_bool stop = false;
    assert_int_equal(pthread_create(&swapper, NULL, swap_until, &stop), 0);
    for (int i = 0; i < 5000; i++) {
        arena_reset(scratch);
        file = storage->open(storage, "folder/file", scratch, &err);
        assert_true(!file || file->size_bytes == 2);
    }
    atomic_store(&stop, true);
    pthread_join(swapper, NULL);
    arena_destroy(arena);
    assert_int_equal(nftw(top, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_swapped_link_does_not_lead_outside)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
