// adbc/operation.c: submitting a connection's queries, waiting for them and cancelling them.
#include "adbc/operation.h"

#include "base/thread.h"

#include <stdio.h>

void adbc_operation_begin(Operation *operation, Connection *connection, uint64_t owner) {
    *operation = (Operation){.connection = connection, .owner = owner};
    sem_init(&operation->news, 0, 0);
    connection->references++;
    pthread_mutex_lock(&connection->lock);
    LIST_INSERT_HEAD(&connection->operations, operation, link);
    pthread_mutex_unlock(&connection->lock);
}

void adbc_operation_close_query(Operation *operation) {
    pthread_mutex_lock(&operation->connection->lock);
    Query *query = operation->query;
    operation->query = NULL;
    pthread_mutex_unlock(&operation->connection->lock);
    if (query)
        query_close(query);
}

void adbc_operation_end(Operation *operation) {
    Connection *connection = operation->connection;
    adbc_operation_close_query(operation);
    pthread_mutex_lock(&connection->lock);
    LIST_REMOVE(operation, link);
    pthread_mutex_unlock(&connection->lock);
    sem_destroy(&operation->news);
    adbc_connection_unreference(connection);
}

static void post_news(void *news) { sem_post(news); }

// A signal may end it early, which only makes the caller look again.
void adbc_operation_wait(Operation *operation) { sem_wait(&operation->news); }

static bool submit(Operation *operation, Text sql, Attachments attachments, bool is_in_transaction,
                   Error *err) {
    Connection *connection = operation->connection;
    adbc_operation_close_query(operation);
    locale_t before = thread_use_c_locale();
    pthread_mutex_lock(&connection->lock);
    ClientSession session = connection->session;
    session.transaction = is_in_transaction ? session.transaction : NULL;
    attachments.is_read_only = connection->is_read_only;
    if (!operation->is_cancelled)
        operation->query = query_submit_with(connection->database->engine, &session, sql,
                                             (QueryListener){post_news, &operation->news}, &attachments);
    pthread_mutex_unlock(&connection->lock);
    uselocale(before);
    if (!operation->query)
        *err = query_canceled;
    return operation->query;
}

static bool begin_transaction(Operation *operation, Error *err) {
    Connection *connection = operation->connection;
    char sql[80] = "";
    pthread_mutex_lock(&connection->lock);
    if (connection->uses_transactions && !connection->session.transaction)
        snprintf(sql, sizeof sql, "START TRANSACTION READ ONLY, ISOLATION LEVEL %s",
                 connection->isolation->sql);
    pthread_mutex_unlock(&connection->lock);
    return !*sql || adbc_operation_run(operation, text_of(sql), err);
}

bool adbc_operation_submit(Operation *operation, Text sql, Attachments attachments, Error *err) {
    bool is_in_transaction = operation->owner != OWNER_CONNECTION;
    return (!is_in_transaction || begin_transaction(operation, err)) &&
           submit(operation, sql, attachments, is_in_transaction, err);
}

bool adbc_operation_settle(Operation *operation, QueryStatus *out, Error *err) {
    *out = query_status(operation->query);
    if (out->error)
        *err = *out->error;
    else if (out->update_type)
        adbc_connection_apply(operation->connection, &out->change);
    return !out->error;
}

bool adbc_discard_rows(UNUSED void *context, const Page *page, uint32_t *row, UNUSED Error *err) {
    *row = page->row_count;
    return true;
}

bool adbc_operation_run(Operation *operation, Text sql, Error *err) {
    TRY(submit(operation, sql, (Attachments){0}, true, err));
    while (query_read(operation->query, adbc_discard_rows, NULL) != READ_END)
        adbc_operation_wait(operation);
    return adbc_operation_settle(operation, &(QueryStatus){0}, err);
}

AdbcStatusCode adbc_cancel_operations(Connection *connection, uint64_t owner, AdbcError *error) {
    bool is_found = false;
    pthread_mutex_lock(&connection->lock);
    for (Operation *operation = LIST_FIRST(&connection->operations); operation;
         operation = LIST_NEXT(operation, link)) {
        if (owner != OWNER_CONNECTION && owner != operation->owner)
            continue;
        operation->is_cancelled = is_found = true;
        if (operation->query)
            query_cancel(operation->query, &query_canceled);
    }
    pthread_mutex_unlock(&connection->lock);
    return is_found ? ADBC_STATUS_OK : adbc_report_state(error, "There is nothing to cancel");
}
