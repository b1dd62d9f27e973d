// The driver as a C program calls it, so that the sanitizers see its threads and lifetimes. tests/library has
// the values, with Arrow's own reader and writer.
#include "adbc/stretto.h"
#include "vector/arrow_export.h"

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static struct AdbcDriver adbc;

typedef struct Client {
    struct AdbcDatabase database;
    struct AdbcConnection connection;
    struct AdbcStatement statement;
    struct AdbcError error;
} Client;

#define assert_ok(client, call) assert_string_equal((call) ? (client)->error.message : "", "")

static void assert_refused(Client *client, AdbcStatusCode status, AdbcStatusCode wanted,
                           const char *message) {
    assert_int_equal(status, wanted);
    assert_string_equal(strstr(client->error.message, message) ? message : client->error.message, message);
    client->error.release(&client->error);
}

static void open_client(Client *c) {
    *c = (Client){0};
    assert_ok(c, adbc.DatabaseNew(&c->database, &c->error));
    assert_ok(c, adbc.DatabaseSetOptionInt(&c->database, "threads", 3, &c->error));
    assert_ok(c, adbc.DatabaseSetOption(&c->database, "memory", "256MB", &c->error));
    assert_ok(c, adbc.DatabaseInit(&c->database, &c->error));
    assert_ok(c, adbc.ConnectionNew(&c->connection, &c->error));
    assert_ok(c, adbc.ConnectionSetOption(&c->connection, "catalog", "memory", &c->error));
    assert_ok(c, adbc.ConnectionSetOption(&c->connection, "schema", "default", &c->error));
    assert_ok(c, adbc.ConnectionInit(&c->connection, &c->database, &c->error));
    assert_ok(c, adbc.StatementNew(&c->connection, &c->statement, &c->error));
}

// In the order that ADBC forbids.
static void close_client(Client *c) {
    assert_ok(c, adbc.DatabaseRelease(&c->database, &c->error));
    assert_ok(c, adbc.ConnectionRelease(&c->connection, &c->error));
    assert_ok(c, adbc.StatementRelease(&c->statement, &c->error));
}

static ArrowArrayStream query(Client *c, const char *sql) {
    ArrowArrayStream stream;
    assert_ok(c, adbc.StatementSetSqlQuery(&c->statement, sql, &c->error));
    assert_ok(c, adbc.StatementExecuteQuery(&c->statement, &stream, NULL, &c->error));
    return stream;
}

static int64_t count_rows(ArrowArrayStream stream) {
    int64_t count = 0;
    ArrowSchema schema;
    assert_int_equal(stream.get_schema(&stream, &schema), 0);
    for (ArrowArray batch;; batch.release(&batch)) {
        assert_int_equal(stream.get_next(&stream, &batch), 0);
        if (!batch.release)
            break;
        assert_int_equal(batch.n_children, schema.n_children);
        count += batch.length;
    }
    schema.release(&schema);
    stream.release(&stream);
    return count;
}

static int64_t first_bigint(ArrowArrayStream stream) {
    ArrowArray batch;
    assert_int_equal(stream.get_next(&stream, &batch), 0);
    stream.release(&stream);
    int64_t value = *(const int64_t *)batch.children[0]->buffers[1];
    batch.release(&batch);
    return value;
}

#define MANY_TYPES                                                                                      \
    "SELECT n, IF(n % 7 > 0, n % 2 = 0) AS flag, CAST(n % 100 AS tinyint) AS tiny, n * 0.25 AS exact, " \
    "IF(n % 5 > 0, rpad('é', n % 50, 'x')) AS text, from_unixtime(n, 'UTC') AS instant, "              \
    "IF(n % 3 > 0, MAP(ARRAY[n, -n], ARRAY[ROW(ARRAY['a', NULL], n / 3e0), NULL])) AS nested "          \
    "FROM (SELECT row_number() OVER () AS n FROM tpch.tiny.lineitem, (VALUES 1, 2, 3, 4, 5, 6))"
#define CHECKSUM(rows) \
    "SELECT from_big_endian_64(checksum(ROW(n, flag, tiny, exact, text, instant, nested))) FROM (" rows ")"

static void one_databases_result_is_anothers_ingest(UNUSED void **state) {
    Client from, to;
    open_client(&from);
    open_client(&to);
    ArrowArrayStream stream = query(&from, MANY_TYPES);
    int64_t count;
    assert_ok(&to, adbc.StatementSetOption(&to.statement, ADBC_INGEST_OPTION_TARGET_TABLE, "t", &to.error));
    assert_ok(&to, adbc.StatementBindStream(&to.statement, &stream, &to.error));
    assert_ok(&to, adbc.StatementExecuteQuery(&to.statement, &stream, &count, &to.error));
    assert_int_equal(count, 6 * 60175);
    assert_int_equal(first_bigint(stream), count);
    assert_int_equal(first_bigint(query(&to, CHECKSUM("TABLE t"))),
                     first_bigint(query(&from, CHECKSUM(MANY_TYPES))));
    assert_int_equal(count_rows(query(&to, "TABLE t")), count);

    stream = query(&to, "SELECT n, nested FROM t WHERE n <= 9");
    assert_ok(&from,
              adbc.StatementSetSqlQuery(&from.statement,
                                        "SELECT 1 FROM UNNEST(sequence(1, ?)) WHERE ? IS NULL", &from.error));
    assert_ok(&from, adbc.StatementBindStream(&from.statement, &stream, &from.error));
    assert_ok(&from, adbc.StatementExecuteQuery(&from.statement, &stream, NULL, &from.error));
    close_client(&to);
    assert_int_equal(count_rows(stream), 3 + 6 + 9);
    close_client(&from);
}

static void streams_and_parts_of_batches_outlive_their_database(UNUSED void **state) {
    Client c;
    open_client(&c);
    ArrowArrayStream stream = query(&c, "SELECT name, regionkey FROM tpch.tiny.region ORDER BY 1");
    ArrowArrayStream endless = query(&c, "SELECT orderkey FROM tpch.sf10000.orders");
    close_client(&c);
    ArrowArray batch;
    assert_int_equal(stream.get_next(&stream, &batch), 0);
    stream.release(&stream);
    endless.release(&endless);
    ArrowArray names = *batch.children[0];
    batch.children[0]->release = NULL;
    batch.release(&batch);
    assert_memory_equal(names.buffers[2], "AFRICAAMERICA", 13);
    names.release(&names);
}

static void *cancel_once_it_runs(void *statement) {
    while (adbc.StatementCancel(statement, NULL) != ADBC_STATUS_OK)
        sched_yield();
    return NULL;
}

static void any_thread_cancels(UNUSED void **state) {
    Client c;
    open_client(&c);
    pthread_t thread;
    assert_ok(&c,
              adbc.StatementSetSqlQuery(&c.statement, "SELECT orderkey FROM tpch.sf10000.orders", &c.error));
    for (int i = 0; i < 20; i++) {
        pthread_create(&thread, NULL, cancel_once_it_runs, &c.statement);
        assert_refused(&c, adbc.StatementExecuteQuery(&c.statement, NULL, NULL, &c.error),
                       ADBC_STATUS_CANCELLED, "USER_CANCELED");
        pthread_join(thread, NULL);
    }
    ArrowArrayStream stream;
    AdbcStatusCode status;
    assert_ok(&c, adbc.StatementExecuteQuery(&c.statement, &stream, NULL, &c.error));
    assert_ok(&c, adbc.ConnectionCancel(&c.connection, &c.error));
    assert_int_equal(stream.get_next(&stream, &(ArrowArray){0}), ECANCELED);
    assert_string_equal(adbc.ErrorGetDetail(adbc.ErrorFromArrayStream(&stream, &status), 0).value,
                        "USER_CANCELED");
    assert_int_equal(status, ADBC_STATUS_CANCELLED);
    stream.release(&stream);
    close_client(&c);
}

// Each spoils a batch of a varchar and an array, with two rows.
static void lose_buffer(ArrowArray *batch) { batch->children[1]->n_buffers = 1; }
static void lengthen(ArrowArray *batch) { batch->length++; }
static void reverse_offsets(ArrowArray *batch) { ((int32_t *)batch->children[0]->buffers[1])[1] = 9; }
static void overrun_elements(ArrowArray *batch) { ((int32_t *)batch->children[1]->buffers[1])[2] = 9; }

static void damaged_batches_are_refused(UNUSED void **state) {
    void (*const damages[])(ArrowArray *) = {lose_buffer, lengthen, reverse_offsets, overrun_elements};
    Client c;
    open_client(&c);
    for (size_t i = 0; i < COUNT_OF(damages); i++) {
        ArrowArrayStream stream = query(&c, "VALUES ('a', ARRAY[1]), ('b', ARRAY[2])");
        ArrowSchema schema;
        ArrowArray batch;
        assert_int_equal(stream.get_schema(&stream, &schema) | stream.get_next(&stream, &batch), 0);
        stream.release(&stream);
        damages[i](&batch);
        assert_ok(&c, adbc.StatementSetOption(&c.statement, ADBC_INGEST_OPTION_TARGET_TABLE, "t", &c.error));
        AdbcStatusCode status = adbc.StatementBind(&c.statement, &batch, &schema, &c.error);
        assert_refused(&c, status ? status : adbc.StatementExecuteQuery(&c.statement, NULL, NULL, &c.error),
                       ADBC_STATUS_INVALID_ARGUMENT, "INVALID_ARGUMENTS: The Arrow");
    }
    close_client(&c);
}

static void metadata_streams(UNUSED void **state) {
    Client c;
    open_client(&c);
    ArrowArrayStream stream;
    assert_ok(&c, adbc.ConnectionGetInfo(&c.connection, NULL, 0, &stream, &c.error));
    assert_int_equal(count_rows(stream), 7);
    assert_ok(&c, adbc.ConnectionGetObjects(&c.connection, ADBC_OBJECT_DEPTH_ALL, NULL, "tiny", NULL,
                                            (const char *[]){"TABLE", NULL}, NULL, &stream, &c.error));
    ArrowArray batch;
    assert_int_equal(stream.get_next(&stream, &batch), 0);
    assert_int_equal(batch.children[1]->children[0]->children[1]->children[0]->length, 8);
    batch.release(&batch);
    stream.release(&stream);
    assert_ok(&c, adbc.ConnectionGetObjects(&c.connection, ADBC_OBJECT_DEPTH_TABLES, "tpch", "tiny", NULL,
                                            (const char *[]){"VIEW", NULL}, NULL, &stream, &c.error));
    assert_int_equal(stream.get_next(&stream, &batch), 0);
    assert_int_equal(batch.children[1]->children[0]->children[1]->children[0]->length, 0);
    batch.release(&batch);
    stream.release(&stream);
    close_client(&c);
}

static void calls_out_of_turn(UNUSED void **state) {
    Client c = {0};
    assert_ok(&c, adbc.DatabaseNew(&c.database, &c.error));
    assert_ok(&c, adbc.ConnectionNew(&c.connection, &c.error));
    assert_refused(&c, adbc.ConnectionInit(&c.connection, &c.database, &c.error), ADBC_STATUS_INVALID_STATE,
                   "that is open");
    assert_refused(&c, adbc.StatementNew(&c.connection, &c.statement, &c.error), ADBC_STATUS_INVALID_STATE,
                   "not open");
    assert_ok(&c, adbc.ConnectionRelease(&c.connection, &c.error));
    assert_ok(&c, adbc.DatabaseRelease(&c.database, &c.error));
    assert_refused(&c, adbc.DatabaseRelease(&c.database, &c.error), ADBC_STATUS_INVALID_STATE, "released");

    open_client(&c);
    assert_refused(&c, adbc.StatementExecuteQuery(&c.statement, NULL, NULL, &c.error),
                   ADBC_STATUS_INVALID_STATE, "no SQL");
    assert_ok(&c, adbc.StatementSetOption(&c.statement, ADBC_INGEST_OPTION_TARGET_TABLE, "t", &c.error));
    assert_refused(&c, adbc.StatementExecuteQuery(&c.statement, NULL, NULL, &c.error),
                   ADBC_STATUS_INVALID_STATE, "No data");
    char name[] = "...";
    size_t size = sizeof name;
    assert_ok(&c, adbc.ConnectionGetOption(&c.connection, "catalog", name, &size, &c.error));
    assert_int_equal(size, sizeof "memory");
    assert_string_equal(name, "...");
    close_client(&c);
}

static void the_table_is_full_and_version_1_0_has_smaller_structs(UNUSED void **state) {
    for (size_t at = offsetof(struct AdbcDriver, release); at < sizeof adbc; at += sizeof(void *))
        assert_memory_not_equal((char *)&adbc + at, &(void *){NULL}, sizeof(void *));
    struct AdbcDriver old = {0};
    assert_int_equal(AdbcStrettoInit(ADBC_VERSION_1_0_0, &old, NULL), ADBC_STATUS_OK);
    assert_true(old.StatementSetSubstraitPlan && !old.ErrorGetDetailCount);
    struct AdbcError error = {.private_data = &old};
    assert_int_equal(AdbcStrettoInit(2000000, &old, &error), ADBC_STATUS_NOT_IMPLEMENTED);
    assert_int_equal(error.vendor_code, error_number(ERR_NOT_SUPPORTED));
    error.release(&error);
    assert_ptr_equal(error.private_data, &old);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_databases_result_is_anothers_ingest),
        cmocka_unit_test(streams_and_parts_of_batches_outlive_their_database),
        cmocka_unit_test(any_thread_cancels),
        cmocka_unit_test(damaged_batches_are_refused),
        cmocka_unit_test(metadata_streams),
        cmocka_unit_test(calls_out_of_turn),
        cmocka_unit_test(the_table_is_full_and_version_1_0_has_smaller_structs),
    };
    return AdbcStrettoInit(ADBC_VERSION_1_1_0, &adbc, NULL) || cmocka_run_group_tests(tests, NULL, NULL);
}
