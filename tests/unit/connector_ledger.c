// The lake's ledger, with a writer that others overtake between its read and its write.
#include "connector/iceberg/documents.h"
#include "connector/lake/ledger.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

typedef struct SlowWriter {
    Ledger *others;
    int *overtakers; // those that are yet to come
} SlowWriter;

static CommitOutcome count_up(json_t *document, const void *name, UNUSED Error *err) {
    json_t *counts = json_object_at(document, "schemas");
    json_object_set_new(counts, name, json_integer(json_number_or(counts, name, 0) + 1));
    return COMMIT_DONE;
}

static CommitOutcome count_slowly(json_t *document, const void *context, Error *err) {
    const SlowWriter *writer = context;
    for (; *writer->overtakers; --*writer->overtakers)
        assert_int_equal(ledger_update(writer->others, count_up, "fast", err), COMMIT_DONE);
    return count_up(document, "slow", err);
}

static void overtake(int count) {
    char folder[] = "/tmp/stretto-ledger-XXXXXX";
    assert_non_null(mkdtemp(folder));
    Arena *arena = arena_create(NULL);
    const Storage *storage = local_storage(arena);
    Ledger *ledger = ledger_new(storage, folder, arena);
    Error err;
    SlowWriter writer = {ledger_new(storage, folder, arena), &(int){count}};
    assert_int_equal(ledger_update(ledger, count_slowly, &writer, &err), COMMIT_DONE);
    const json_t *counts = json_object_get(ledger_read(writer.others, arena, &err), "schemas");
    assert_int_equal(json_number_or(counts, "slow", 0), 1);
    assert_int_equal(json_number_or(counts, "fast", 0), count);
    Entries files;
    assert_true(storage->list(storage, folder, arena, &files, &err));
    assert_int_equal(files.count, MIN(count + 1, 16));
    FOR_EACH (file, files)
        document_discard(storage, path_join(arena, folder, file.name));
    document_discard(storage, folder);
    arena_destroy(arena);
}

static void test_a_number_that_is_taken_is_tried_again(UNUSED void **state) { overtake(1); }
static void test_a_number_that_is_free_again_is_no_success(UNUSED void **state) { overtake(20); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_number_that_is_taken_is_tried_again),
        cmocka_unit_test(test_a_number_that_is_free_again_is_no_success),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
