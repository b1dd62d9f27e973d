// query/recovery.c: running a query again when a node has failed it.
// An attempt is thrown away whole, and the next starts from the statement's text. So nothing of the first can
// reach the result: its tasks have other ids, and its write is another write, which is never committed.
#include "query/internal.h"

enum { MOST_RETRIES = 4 }; // as Trino's query-retry-attempts

static bool is_loss_of_node(ErrorCode code) {
    return code == ERR_REMOTE_HOST_GONE || code == ERR_REMOTE_TASK_MISMATCH ||
           code == ERR_REMOTE_TASK_ERROR || code == ERR_PAGE_TRANSPORT_ERROR || code == ERR_ABANDONED_TASK ||
           code == ERR_SERVER_SHUTTING_DOWN;
}

// Such as a broken disk or mount. What has failed on two nodes alike is the fault of neither.
static bool may_be_fault_of_node(const Query *query, ErrorCode code) {
    bool is_repeated = query->status.stats.retries && query->error.code == code;
    bool is_in_data = code == ERR_HIVE_BAD_DATA || code == ERR_HIVE_INVALID_PARTITION_VALUE ||
                      code == ERR_ICEBERG_INVALID_METADATA;
    return !is_repeated && !is_in_data &&
           (strcmp(error_type(code), "INTERNAL_ERROR") == 0 || strcmp(error_type(code), "EXTERNAL") == 0);
}

bool recovery_begin(Query *query, const Error *error) {
    TRY(query->status.state == QUERY_RUNNING && query->execution &&
        execution_fragments(query->execution)->count > 1);
    TRY(!query->values.no_retry && !query->has_delivered && query->status.stats.retries < MOST_RETRIES);
    TRY(is_loss_of_node(error->code) || may_be_fault_of_node(query, error->code));
    query->error = *error;
    query->status.stats.retries++;
    query->must_retry = true;
    query->readable = false;
    query->page = NULL;
    manager_schedule(query);
    return true;
}

void recovery_shun_culprit(Query *query) {
    const char *culprit = execution_culprit(query->execution);
    if (culprit)
        LIST_PUSH(query->arena, &query->shunned_nodes, text_to_string(query->arena, text_of(culprit)));
}

void recovery_discard_attempt(Query *query) {
    pthread_mutex_lock(&query->engine->lock);
    query_free_work(query);
    query->must_retry = false;
    pthread_mutex_unlock(&query->engine->lock);
}

const Error *recovery_cause(const Query *query, const Error *error) {
    return query->status.stats.retries && error->code == ERR_NO_NODES_AVAILABLE ? &query->error : error;
}

bool recovery_check_columns(Query *query, Error *err) {
    ResultColumns told = query->status.columns, now = query->statement->columns;
    bool are_same = told.count == now.count;
    for (uint32_t i = 0; are_same && i < told.count; i++)
        are_same = strcmp(told.items[i].name, now.items[i].name) == 0 &&
                   strcmp(told.items[i].type->name, now.items[i].type->name) == 0;
    return told.count == 0 || are_same ||
           fail_with(err, ERR_REMOTE_TASK_FAILED,
                     "A node failed the query, and its columns changed before it could run again");
}

const char *recovery_attempt_id(const Query *query, Arena *arena) {
    uint32_t retries = query->status.stats.retries;
    return retries ? string_format(arena, "%s_%u", query->status.id, retries) : query->status.id;
}
