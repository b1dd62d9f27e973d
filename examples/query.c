// Runs a query with libstretto, and reads its Arrow batches.
//
//   cc query.c $(pkg-config --cflags --libs stretto) -o query && ./query
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <stretto.h>

static const char sql[] = "SELECT orderpriority, count(*) FROM orders GROUP BY 1 ORDER BY 1";

static struct AdbcError error;

static void check(AdbcStatusCode status) {
    if (status != ADBC_STATUS_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

// A column's first buffer has its nulls, of which these have none. A varchar then has offsets and bytes.
static void print_batch(const struct ArrowArray *batch) {
    const int32_t *offsets = batch->children[0]->buffers[1];
    const char *bytes = batch->children[0]->buffers[2];
    const int64_t *counts = batch->children[1]->buffers[1];
    for (int64_t row = 0; row < batch->length; row++)
        printf("%.*s: %" PRId64 "\n", offsets[row + 1] - offsets[row], bytes + offsets[row], counts[row]);
}

int main(void) {
    struct AdbcDriver adbc;
    struct AdbcDatabase database = {0};
    struct AdbcConnection connection = {0};
    struct AdbcStatement statement = {0};
    check(AdbcStrettoInit(ADBC_VERSION_1_1_0, &adbc, &error));

    check(adbc.DatabaseNew(&database, &error));
    check(adbc.DatabaseSetOption(&database, "catalog", "tpch", &error));
    check(adbc.DatabaseSetOption(&database, "schema", "tiny", &error));
    check(adbc.DatabaseInit(&database, &error));
    check(adbc.ConnectionNew(&connection, &error));
    check(adbc.ConnectionInit(&connection, &database, &error));

    struct ArrowArrayStream result;
    check(adbc.StatementNew(&connection, &statement, &error));
    check(adbc.StatementSetSqlQuery(&statement, sql, &error));
    check(adbc.StatementExecuteQuery(&statement, &result, NULL, &error));
    struct ArrowArray batch;
    int failure;
    while (!(failure = result.get_next(&result, &batch)) && batch.release) {
        print_batch(&batch);
        batch.release(&batch);
    }
    if (failure)
        fprintf(stderr, "%s\n", result.get_last_error(&result));
    result.release(&result);

    check(adbc.StatementRelease(&statement, &error));
    check(adbc.ConnectionRelease(&connection, &error));
    check(adbc.DatabaseRelease(&database, &error));
    return failure != 0;
}
