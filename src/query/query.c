// query/query.c: a query's state machine: its steps on a planning thread, and its reader's.
#include "query/internal.h"

#include "analyze/guard.h"
#include "base/cpu.h"
#include "base/hash.h"
#include "base/names.h"
#include "base/utf8.h"
#include "net/background.h"

const Error query_canceled = {.code = ERR_USER_CANCELED, .message = "Query was canceled"};

static void lock(const Query *query) { pthread_mutex_lock(&query->engine->lock); }
static void unlock(const Query *query) { pthread_mutex_unlock(&query->engine->lock); }
static bool is_done(const Query *query) { return query_state_is_done(query->status.state); }

static void notify_listener(const Query *query) {
    if (query->listener.notify)
        query->listener.notify(query->listener.context);
}

void query_end(Query *query, const Error *error) {
    if (is_done(query))
        return;
    query->status.state = error ? QUERY_FAILED : QUERY_FINISHED;
    query->status.stats.ended_us = clock_epoch_us();
    query->ended_ns = clock_monotonic_ns();
    if (error) {
        query->error = *error;
        query->has_failed = true;
        query->status.error = &query->error;
        if (query->execution)
            execution_cancel(query->execution, error);
    }
    if (query->in_transaction)
        transaction_leave(&query->engine->transactions, query->client.transaction, error);
    notify_listener(query);
    admission_leave(query);
    manager_review(query);
}

void query_interrupt(Query *query, const Error *reason) {
    if (query->status.state != QUERY_FINISHING) {
        query_end(query, reason);
    } else if (query->readable) { // EXPLAIN ANALYZE of a write that has committed
        query_end(query, NULL);
    } else {
        query->error = *reason;
        query->is_interrupted = true;
    }
}

static bool open_session(Query *query, Error *err) {
    const ClientSession *client = &query->client;
    if (client->time_zone && !zone_find(text_of(client->time_zone), &query->values.zone))
        return fail_with(err, ERR_NOT_SUPPORTED, "Time zone not supported: %s", client->time_zone);
    TRY(properties_apply(&query->values, query->engine->options.properties, err));
    TRY(properties_apply(&query->values, client->properties, err));
    query->budget.limit_bytes = query->values.max_memory_bytes;
    return true;
}

Query *query_submit(Engine *engine, const ClientSession *client, Text sql, QueryListener listener) {
    return query_submit_with(engine, client, sql, listener, &(Attachments){0});
}

Query *query_submit_with(Engine *engine, const ClientSession *client, Text sql, QueryListener listener,
                         const Attachments *attachments) {
    enum { REFUSED_SQL_CHARACTERS = 1000 };
    Arena *arena = arena_create(&engine->budget);
    Query *query = ARENA_NEW(arena, Query);
    *query = (Query){.engine = engine,
                     .arena = arena,
                     .budget = {.parent = &engine->budget},
                     .client = client_session_copy(arena, client),
                     .attachments = *attachments,
                     .status = {.client = &query->client},
                     .listener = listener,
                     .created_ns = clock_monotonic_ns(),
                     .references = 2};
    query->status.stats.created_us = query->status.stats.heartbeat_us = clock_epoch_us();
    Error err;
    bool admitted = statement_check_size(&engine->budget, sql.size, &err);
    sql = admitted ? sql : utf8_prefix(sql, REFUSED_SQL_CHARACTERS);
    query->status.sql = (Text){text_to_string(arena, sql), sql.size};
    admitted = admitted && open_session(query, &err);

    lock(query);
    manager_enlist(query);
    if (admission_arrive(query, &err) && admitted)
        manager_schedule(query);
    else
        query_end(query, &err);
    manager_watch(query);
    unlock(query);
    return query;
}

static Statement *create_statement(Query *query) {
    Arena *arena = arena_create(&query->budget);
    const ClientSession *client = &query->client;
    Statement *statement = ARENA_NEW(arena, Statement);
    statement->arena = arena;
    statement->engine = query->engine;
    statement->cluster = query->engine->options.cluster;
    statement->shunned_nodes = query->shunned_nodes;
    statement->catalogs = catalogs_for(query->engine, client, arena);
    statement->default_properties = query->engine->options.properties;
    statement->client = client;
    statement->attachments = &query->attachments;
    statement->session.path = client->path ? client->path : "";
    statement->session.settings = query->values.settings;
    statement->session.environment =
        (Environment){.zone = query->values.zone,
                      .start_us = query->status.stats.created_us,
                      .user = client->user,
                      .catalog = client->catalog ? name_lower(arena, text_of(client->catalog)) : NULL,
                      .schema = client->schema ? name_lower(arena, text_of(client->schema)) : NULL};
    return statement;
}

// False when the query is done, so that its work stops.
static bool enter_state(Query *query, QueryState state, int64_t *mark_ns) {
    lock(query);
    bool alive = !is_done(query);
    if (alive) {
        query->status.state = state;
        if (mark_ns)
            *mark_ns = clock_monotonic_ns();
    }
    unlock(query);
    return alive;
}

// A statement that does not parse aborts nothing, as in Trino. COMMIT and ROLLBACK judge for themselves.
static bool join_transaction(Query *query) {
    Statement *statement = query->statement;
    const char *id = query->client.transaction;
    if (!id || statement->ast->kind == AST_COMMIT || statement->ast->kind == AST_ROLLBACK)
        return true;
    lock(query);
    bool joined = is_done(query) || query->in_transaction ||
                  (query->in_transaction =
                       transaction_enter(&query->engine->transactions, id, statement->catalogs->access,
                                         &query->transaction, &statement->error));
    statement->transaction = query->transaction;
    unlock(query);
    return joined;
}

// `*begins` is false if the query must wait: for its client, or for its turn.
static bool begin_planning(Query *query, int64_t started_ns, bool *begins) {
    Statement *statement = query->statement;
    lock(query);
    bool enters =
        !is_done(query) && !query->ticket.group && (query->demanded || !statement_writes(statement));
    bool ok = !enters || admission_enter(query, &statement->error);
    if ((*begins = query->ticket.running)) {
        query->status.state = QUERY_PLANNING;
        query->started_ns = query->started_ns ? query->started_ns : started_ns;
        manager_watch(query);
        manager_await_freed_memory(query->engine);
    }
    unlock(query);
    return ok;
}

// Opens the result to the reader. An update is complete by now.
static void publish_result(Query *query) {
    static const ColumnDef count_columns[] = {{.name = "rows", .type = &type_bigint}};
    const Statement *statement = query->statement;
    Arena *arena = query->arena;
    ResultColumns columns = {0};
    FOR_EACH (column, statement->columns)
        LIST_PUSH(arena, &columns,
                  (ResultColumn){text_to_string(arena, text_of(column.name)), type_copy(arena, column.type)});
    lock(query);
    if (!is_done(query)) {
        query->status.columns = columns;
        query->status.update_type = statement->update_type;
        query->status.update_count = statement->update_count;
        query->status.change = session_change_copy(arena, &statement->change);
        query->readable = true;
        if (statement->update_type && columns.count) {
            RowSet count = ROW_SET(arena, count_columns);
            row_set_add_integer(&count, statement->update_count);
            query->count_page = row_set_page(&count, 0);
        }
        if (statement->update_type)
            query_end(query, NULL);
        notify_listener(query);
    }
    unlock(query);
}

static void on_task_news(void *context) {
    Query *query = context;
    lock(query);
    bool is_heeded = !is_done(query) && !query->must_retry;
    if (is_heeded && query->statement->streams && !execution_has_given_up(query->statement->execution))
        notify_listener(query);
    else if (is_heeded)
        manager_schedule(query);
    unlock(query);
}

static TableName copy_table_name(Arena *arena, TableName name) {
    const char **const parts[] = {&name.catalog, &name.schema, &name.table};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        *parts[i] = *parts[i] ? text_to_string(arena, text_of(*parts[i])) : NULL;
    return name;
}

static void publish_tables(Query *query) {
    const Statement *statement = query->statement;
    TableNames inputs = {0};
    FOR_EACH (name, statement->inputs)
        LIST_PUSH(query->arena, &inputs, copy_table_name(query->arena, name));
    TableName *output = statement->write ? ARENA_NEW(query->arena, TableName) : NULL;
    if (output)
        *output = copy_table_name(query->arena, statement->write->name);
    lock(query);
    query->hides_counts = session_conceals_rows(&statement->session);
    query->status.stats.table_rows = query->hides_counts ? 0 : statement->table_rows;
    query->status.inputs = inputs;
    query->status.output = output;
    unlock(query);
}

static bool start_execution(Query *query) {
    Statement *statement = query->statement;
    TaskOptions *options = ARENA_NEW(statement->arena, TaskOptions);
    *options = (TaskOptions){.executor = query->engine->executor,
                             .session = &statement->session,
                             .budget = &query->budget,
                             .spill = query->engine->spill,
                             .outlet = statement->streams ? query->attachments.outlet : NULL,
                             .time_operators = statement->cluster || statement->explains == EXPLAINS_RUN,
                             .is_analyzed = statement->explains == EXPLAINS_RUN,
                             .may_give_up = !statement->write,
                             .notify = on_task_news,
                             .context = query};
    TRY(execution_start(statement->execution, recovery_attempt_id(query, statement->arena), options,
                        &statement->error));
    lock(query);
    query->execution = statement->execution;
    unlock(query);
    return true;
}

static bool finish(Query *query) {
    if (statement_writes(query->statement) && !enter_state(query, QUERY_FINISHING, NULL))
        return true;
    query->statement->is_interrupted = &query->is_interrupted;
    TRY(statement_finish(query->statement));
    publish_result(query);
    return true;
}

// Takes what an execution that does not stream has produced so far.
static bool drain(Query *query) {
    Statement *statement = query->statement;
    const Page *page;
    TaskPoll poll;
    while ((poll = execution_poll(query->execution, &page, &statement->error)) == TASK_PAGE)
        statement_absorb(statement, page);
    return poll == TASK_PENDING || (poll == TASK_FINISHED && finish(query));
}

// Goes as far as it can without waiting. False means that the statement has an error.
static bool advance(Query *query) {
    lock(query);
    bool must_retry = query->must_retry, is_readable = query->readable;
    unlock(query);
    if (must_retry)
        recovery_discard_attempt(query);
    if (query->execution && execution_has_given_up(query->execution))
        return execution_restart(query->execution, &query->statement->planner);
    if (is_readable)
        return true;
    if (query->execution)
        return drain(query);
    int64_t started_ns = clock_monotonic_ns();
    if (!query->statement) {
        query->statement = create_statement(query);
        TRY(statement_parse(query->statement, query->status.sql) && join_transaction(query));
        TRY(admission_select(query, &query->statement->error));
    }
    Statement *statement = query->statement;
    bool begins;
    TRY(begin_planning(query, started_ns, &begins));
    if (!begins)
        return true;
    TRY(statement_analyze(statement) && recovery_check_columns(query, &statement->error));
    if (!enter_state(query, QUERY_PLANNING, &query->analyzed_ns))
        return true;
    TRY(statement_optimize(statement));
    publish_tables(query);
    if (!enter_state(query, QUERY_RUNNING, &query->planned_ns))
        return true;
    if (!statement->execution)
        return finish(query);
    TRY(start_execution(query));
    if (!statement->streams)
        return drain(query);
    publish_result(query);
    return true;
}

void query_work(Query *query) {
    cancel_watch(&query->has_failed);
    bool ok = advance(query);
    cancel_watch(NULL);
    if (ok)
        return;
    lock(query);
    const Error *error = statement_failure(query->statement);
    if (query->is_interrupted && error->code == ERR_USER_CANCELED)
        query_end(query, &query->error);
    else if (!recovery_begin(query, error))
        query_end(query, recovery_cause(query, error));
    unlock(query);
}

static TaskPoll next_page(Query *query, Error *err) {
    const RowSet *rows = &query->statement->rows;
    query->page = NULL;
    query->row = 0;
    if (query->statement->streams) {
        const Page *page;
        TaskPoll poll = execution_poll(query->execution, &page, err);
        query->page = poll == TASK_PAGE ? page : NULL;
        return poll;
    }
    if (query->rows_paged == row_set_count(rows))
        return TASK_FINISHED;
    query->page = row_set_page(rows, query->rows_paged);
    query->rows_paged += query->page->row_count;
    return TASK_PAGE;
}

// TASK_PAGE means that the reader has paused.
static TaskPoll read_pages(Query *query, RowReader *reader, void *context, Error *err) {
    TaskPoll poll = TASK_PAGE;
    for (; poll == TASK_PAGE; poll = next_page(query, err)) {
        if (!query->page)
            continue;
        if (!reader(context, query->page, &query->row, err))
            return TASK_FAILED;
        if (query->row < query->page->row_count)
            break;
    }
    return poll;
}

QueryRead query_read(Query *query, RowReader *reader, void *context) {
    lock(query);
    query->status.stats.heartbeat_us = clock_epoch_us();
    if (!query->demanded && !query->ticket.group && !is_done(query))
        manager_schedule(query);
    query->demanded = true;
    bool done = is_done(query), reading = query->readable && !done;
    query->reading = reading;
    unlock(query);

    Error err;
    // The write has happened, and the status has its count, so a reader's failure cannot fail it.
    if (done && query->count_page && query->row == 0)
        reader(context, query->count_page, &query->row, &err);
    if (!reading)
        return done ? READ_END : READ_WAIT;
    TaskPoll poll = read_pages(query, reader, context, &err);

    lock(query);
    query->reading = false;
    bool retries = poll == TASK_FAILED && recovery_begin(query, &err);
    if (!retries && (poll == TASK_FAILED || poll == TASK_FINISHED))
        query_end(query, poll == TASK_FAILED ? &err : NULL);
    done = is_done(query);
    manager_review(query);
    unlock(query);
    return done ? READ_END : retries ? READ_AGAIN : poll == TASK_PAGE ? READ_PAUSED : READ_WAIT;
}

void query_mark_delivered(Query *query) {
    lock(query);
    query->has_delivered = true;
    unlock(query);
}

static StageInfos current_stages(const Query *query, Arena *arena) {
    if (query->hides_counts)
        return (StageInfos){0};
    return query->execution ? execution_stages(query->execution, arena) : query->stages;
}

QueryStatus query_snapshot(Query *query, Arena *arena) {
    if (query->execution)
        query->progress = execution_progress(query->execution);
    QueryStatus status = query->status;
    if (arena)
        status.stages = current_stages(query, arena);
    QueryStats *stats = &status.stats;
    int64_t end_ns = query->ended_ns ? query->ended_ns : clock_monotonic_ns();
    int64_t planned_ns = query->planned_ns ? query->planned_ns : end_ns;
    int64_t analyzed_ns = query->analyzed_ns ? query->analyzed_ns : end_ns;
    int64_t started_ns = query->started_ns ? query->started_ns : end_ns;
    stats->queued_ns = started_ns - query->created_ns;
    stats->analysis_ns = analyzed_ns - started_ns;
    stats->planning_ns = planned_ns - analyzed_ns;
    stats->running_ns = end_ns - planned_ns;
    stats->elapsed_ns = end_ns - query->created_ns;
    stats->cpu_ns = query->progress.cpu_ns;
    stats->spilled_bytes = query->progress.spilled_bytes;
    if (!query->hides_counts) {
        stats->processed_rows = query->progress.processed_rows;
        stats->physical_bytes = query->progress.physical_bytes;
        stats->total_splits = query->progress.total_splits;
        stats->started_splits = query->progress.started_splits;
        stats->completed_splits = query->progress.completed_splits;
    }
    // The budget has the plan but no other node's tasks; the progress has the tasks alone.
    uint64_t used_bytes = atomic_load(&query->budget.used_bytes),
             peak_bytes = atomic_load(&query->budget.peak_bytes);
    stats->memory_bytes = MAX(used_bytes, query->progress.memory_bytes);
    stats->peak_memory_bytes = MAX(peak_bytes, query->progress.peak_memory_bytes);
    return status;
}

QueryStatus query_status(Query *query) {
    lock(query);
    QueryStatus status = query_snapshot(query, NULL);
    unlock(query);
    return status;
}

StageInfos query_stages(Query *query, Arena *arena) {
    lock(query);
    StageInfos stages = current_stages(query, arena);
    unlock(query);
    return stages;
}

static const char *intern(Map *strings, Arena *arena, const char *string) {
    TRY(string);
    uint64_t hash = hash_text(text_of(string));
    const char *kept = map_get(strings, hash);
    if (!kept || strcmp(kept, string) != 0)
        map_put(strings, hash, kept = text_to_string(arena, text_of(string)));
    return kept;
}

// For the history: with no room to spare in the lists, and each node's name once.
static StageInfos keep_stages(Execution *execution, Arena *arena, Arena *scratch) {
    Map strings = {.arena = scratch};
    StageInfos stages = execution_stages(execution, scratch);
    execution_add_operators(execution, stages, arena);
    StageInfos kept = {ARENA_RAW(arena, StageInfo, stages.count), 0, stages.count};
    FOR_EACH (stage, stages) {
        TaskInfo *tasks = ARENA_RAW(arena, TaskInfo, stage.tasks.count);
        FOR_EACH (task, stage.tasks) {
            task.id = text_to_string(arena, text_of(task.id));
            task.node_id = intern(&strings, arena, task.node_id);
            task.node_uri = intern(&strings, arena, task.node_uri);
            task.progress.memory_bytes = 0;
            tasks[task_at] = task;
        }
        FOR_EACH (info, stage.operators)
            stage.operators.items[info_at].detail = text_to_string(arena, text_of(info.detail));
        stage.tasks.items = tasks;
        stage.tasks.capacity = stage.tasks.count;
        kept.items[kept.count++] = stage;
    }
    return kept;
}

void query_free_work(Query *query) {
    Statement *statement = query->statement;
    Execution *execution = query->execution;
    if (!statement)
        return;
    query->statement = NULL;
    unlock(query);
    if (execution) {
        execution_destroy(execution);
        StageInfos stages = keep_stages(execution, query->arena, statement->arena);
        lock(query);
        if (query->must_retry)
            recovery_shun_culprit(query);
        query->stages = stages;
        query->progress = execution_progress(execution);
        query->progress.memory_bytes = 0;
        query->execution = NULL;
        unlock(query);
    }
    arena_destroy(statement->arena);
    lock(query);
}

void query_cancel(Query *query, const Error *reason) {
    lock(query);
    query_interrupt(query, reason);
    unlock(query);
}

void query_unreference(Query *query) {
    if (--query->references == 0)
        arena_destroy(query->arena);
}

void query_release(Query *query) {
    Engine *engine = query->engine;
    pthread_mutex_lock(&engine->lock);
    query->listener.notify = NULL;
    query_interrupt(query, &query_canceled);
    query_unreference(query);
    pthread_mutex_unlock(&engine->lock);
}

void query_close(Query *query) {
    lock(query);
    if (query->in_transaction && !is_done(query))
        transaction_leave(&query->engine->transactions, query->client.transaction, false);
    query->in_transaction = false;
    query_interrupt(query, &query_canceled);
    while (!query->retired)
        pthread_cond_wait(&query->engine->memory_freed, &query->engine->lock);
    unlock(query);
    query_release(query);
}
