// adbc/result.c: the queue of batches between a query's drivers and the program that reads them.
#include "adbc/result.h"

// Each thread fills a batch while as many wait to be read. They are charged to no budget, so they keep to a
// share of the memory that is set aside.
enum { LEAST_BATCH_BYTES = 64 << 10, MOST_BATCH_BYTES = 16 << 20, BATCHES_IN_MEMORY = 64 };

typedef struct Ready {
    ArrowArray batch; // whose arena holds this
    STAILQ_ENTRY(Ready) link;
} Ready;

typedef struct Result {
    Arena *arena;
    Request request;
    Operation operation;
    Outlet outlet;
    size_t batch_bytes;
    uint32_t most_ready;

    pthread_mutex_t lock; // for `ready`
    STAILQ_HEAD(, Ready) ready;
    atomic_uint ready_count;
    atomic_bool is_large; // a driver has filled a batch

    bool keeps_rows, has_ended;
    const Type *row;      // of the columns; NULL until they are known
    ArrowBatcher *listed; // for the rows that the query gives to its reader
    int64_t changed_rows;
    AdbcStatusCode status;
    AdbcError error;
} Result;

static void enqueue(void *context, ArrowArray batch) {
    Result *result = context;
    if (result->request.adjust_batch)
        result->request.adjust_batch(&batch);
    Ready *ready = ARENA_NEW(batch.private_data, Ready);
    ready->batch = batch;
    pthread_mutex_lock(&result->lock);
    STAILQ_INSERT_TAIL(&result->ready, ready, link);
    result->ready_count++;
    pthread_mutex_unlock(&result->lock);
    sem_post(&result->operation.news);
}

// It holds nothing if none is ready.
static ArrowArray dequeue(Result *result) {
    pthread_mutex_lock(&result->lock);
    const Ready *ready = STAILQ_FIRST(&result->ready);
    if (ready) {
        STAILQ_REMOVE_HEAD(&result->ready, link);
        result->ready_count--;
    }
    pthread_mutex_unlock(&result->lock);
    return ready ? ready->batch : (ArrowArray){0};
}

typedef struct BatchSink {
    PageSink sink;
    Result *result;
    ArrowBatcher *batcher;
    bool is_finishing;
} BatchSink;

static void take_batch(void *context, ArrowArray batch) {
    const BatchSink *self = context;
    if (!self->is_finishing)
        self->result->is_large = true;
    enqueue(self->result, batch);
}

static bool append_page(PageSink *sink, const Page *page, Error *err) {
    return arrow_batcher_append(((BatchSink *)sink)->batcher, page, err);
}

static bool finish_sink(PageSink *sink, UNUSED Error *err) {
    BatchSink *self = (BatchSink *)sink;
    self->is_finishing = true;
    arrow_batcher_flush(self->batcher);
    return true;
}

static PageSink *open_sink(Outlet *outlet, TypeList types, Arena *arena) {
    Result *result = CONTAINER_OF(outlet, Result, outlet);
    BatchSink *self = ARENA_NEW(arena, BatchSink);
    *self = (BatchSink){.sink = {.append = append_page, .finish = finish_sink},
                        .result = result,
                        .batcher = arrow_batcher_create(arena, types, result->batch_bytes, take_batch, self)};
    return &self->sink;
}

static bool is_full(const Outlet *outlet) {
    const Result *result = CONTAINER_OF(outlet, const Result, outlet);
    return result->ready_count >= result->most_ready;
}

static Result *result_create(Request request) {
    Engine *engine = request.connection->database->engine;
    uint32_t thread_count = executor_thread_count(engine_executor(engine));
    size_t share_bytes = engine_budget(engine)->limit_bytes / BATCHES_IN_MEMORY / thread_count;
    Arena *arena = arena_create(NULL);
    Result *result = ARENA_NEW(arena, Result);
    request.sql.data = text_to_string(arena, request.sql);
    *result = (Result){.arena = arena,
                       .request = request,
                       .outlet = {open_sink, is_full},
                       .batch_bytes = MIN(MAX(share_bytes, LEAST_BATCH_BYTES), MOST_BATCH_BYTES),
                       .most_ready = thread_count + 1,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .ready = STAILQ_HEAD_INITIALIZER(result->ready),
                       .changed_rows = -1,
                       .error.vendor_code = ADBC_ERROR_VENDOR_CODE_PRIVATE_DATA};
    adbc_operation_begin(&result->operation, request.connection, request.owner);
    return result;
}

static void result_destroy(Result *result) {
    adbc_operation_close_query(&result->operation);
    for (ArrowArray batch; (batch = dequeue(result)).release;)
        batch.release(&batch);
    adbc_bound_destroy(result->request.bound);
    ARROW_RELEASE(&result->error);
    adbc_operation_end(&result->operation);
    arena_destroy(result->arena);
}

static void set_columns(Result *result, ResultColumns columns) {
    Arena *arena = result->arena;
    TypeList types = {0};
    NameList names = {0};
    FOR_EACH (column, columns) {
        LIST_PUSH(arena, &types, type_copy(arena, column.type));
        LIST_PUSH(arena, &names, text_to_string(arena, text_of(column.name)));
    }
    result->row = type_compound(arena, TYPE_ROW, types, names.items);
    result->listed = arrow_batcher_create(arena, types, result->batch_bytes, enqueue, result);
}

// A table may change between two rows of parameters. The length of a text does not show in Arrow.
static bool learn_columns(Result *result, ResultColumns columns, Error *err) {
    if (!result->row)
        set_columns(result, columns);
    bool are_same = columns.count == result->row->fields.count;
    for (uint32_t i = 0; are_same && i < columns.count; i++) {
        const Type *type = columns.items[i].type, *known = type_field(result->row, i);
        are_same = type_equal(type, known) || (type->kind == TYPE_VARCHAR && known->kind == TYPE_VARCHAR);
    }
    return are_same ||
           fail_with(err, ERR_TYPE_MISMATCH, "The result's columns changed between two rows of parameters");
}

static bool list_rows(void *context, const Page *page, uint32_t *row, Error *err) {
    Result *result = context;
    QueryStatus status = query_status(result->operation.query);
    *row = page->row_count;
    return status.update_type ||
           (learn_columns(result, status.columns, err) && arrow_batcher_append(result->listed, page, err));
}

static void end_rows(Result *result) {
    result->has_ended = true;
    if (result->changed_rows >= 0 && result->keeps_rows) {
        Vector *count =
            vector_constant(result->arena, &type_bigint, (Value){.integer = result->changed_rows}, 1);
        (void)!arrow_batcher_append(result->listed, &(Page){1, 1, &count},
                                    &(Error){0}); // so little is not refused
    }
    arrow_batcher_flush(result->listed);
}

// Without any row of parameters, the statement is only described.
static bool submit_next(Result *result, Error *err) {
    BoundData *bound = result->request.bound;
    Attachments attachments = {.outlet = result->keeps_rows ? &result->outlet : NULL};
    bool is_first = !result->operation.query, has_row = is_first;
    TRY(!bound || adbc_bound_next_row(bound, &attachments, &has_row, err));
    if (!has_row && !is_first) {
        end_rows(result);
        return true;
    }
    attachments.purpose = has_row ? PURPOSE_RUN : PURPOSE_DESCRIBE_OUTPUT;
    result->changed_rows = has_row || result->keeps_rows ? result->changed_rows : 0;
    return adbc_operation_submit(&result->operation, result->request.sql, attachments, err);
}

static bool end_query(Result *result, Error *err) {
    QueryStatus status;
    TRY(adbc_operation_settle(&result->operation, &status, err) &&
        learn_columns(result, status.columns, err));
    if (status.update_type && status.columns.count)
        result->changed_rows = MAX(result->changed_rows, 0) + status.update_count;
    return submit_next(result, err);
}

// Until a batch is ready or there are no more. Reading is also what lets paused drivers go on. A small result
// is followed to its end, or its query would keep a place among those that run for as long as it lies unread.
static bool advance(Result *result, Error *err) {
    Operation *operation = &result->operation;
    while (!result->has_ended) {
        if (query_read(operation->query, result->keeps_rows ? list_rows : adbc_discard_rows, result) ==
            READ_END) {
            TRY(end_query(result, err));
            continue;
        }
        // The columns are known only a moment after the drivers have started.
        bool has_batch = (result->ready_count && result->is_large) || is_full(&result->outlet);
        ResultColumns columns = has_batch ? query_status(operation->query).columns : (ResultColumns){0};
        if (columns.count)
            return learn_columns(result, columns, err);
        adbc_operation_wait(operation);
    }
    return true;
}

static int get_schema(ArrowArrayStream *stream, ArrowSchema *out) {
    const Result *result = stream->private_data;
    arrow_export_schema(result->row, out);
    if (result->request.adjust_schema)
        result->request.adjust_schema(out);
    return 0;
}

static int get_next(ArrowArrayStream *stream, ArrowArray *out) {
    Result *result = stream->private_data;
    Error err = query_canceled;
    bool is_moot = result->has_ended && (!result->ready_count || result->changed_rows >= 0); // a cancel is
    if (!result->status && ((result->operation.is_cancelled && !is_moot) || !advance(result, &err))) {
        result->status = adbc_report(&result->error, &err);
        adbc_operation_close_query(&result->operation);
    }
    *out = result->status ? (ArrowArray){0} : dequeue(result);
    return adbc_errno(result->status);
}

static const char *get_last_error(ArrowArrayStream *stream) {
    return ((Result *)stream->private_data)->error.message;
}

static void release_stream(ArrowArrayStream *stream) {
    result_destroy(stream->private_data);
    stream->release = NULL;
}

static ArrowArrayStream stream_of(Result *result) {
    return (ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, result};
}

const AdbcError *adbc_stream_error(ArrowArrayStream *stream, AdbcStatusCode *status) {
    Result *result = stream->release == release_stream ? stream->private_data : NULL;
    if (result && status)
        *status = result->status;
    return result ? &result->error : NULL;
}

bool adbc_execute(Request request, ArrowArrayStream *out, int64_t *changed_rows, Error *err) {
    Result *result = result_create(request);
    result->keeps_rows = out;
    bool ok = submit_next(result, err) && advance(result, err);
    *changed_rows = result->changed_rows;
    if (ok && out)
        *out = stream_of(result);
    else
        result_destroy(result);
    return ok;
}

bool adbc_describe(Request request, Purpose purpose, ArrowSchema *out, Error *err) {
    Attachments attachments = {.purpose = purpose};
    if (request.bound)
        adbc_bound_nulls(request.bound, &attachments);
    request.bound = NULL;
    Result *result = result_create(request);
    bool ok =
        adbc_operation_submit(&result->operation, request.sql, attachments, err) && advance(result, err);
    if (ok)
        arrow_export_schema(result->row, out);
    result_destroy(result);
    return ok;
}

void adbc_stream_count(Connection *connection, int64_t count, ArrowArrayStream *out) {
    Result *result = result_create((Request){.connection = connection, .sql = text_of("")});
    result->keeps_rows = true;
    result->changed_rows = count;
    set_columns(result, (ResultColumns){&(ResultColumn){"rows", &type_bigint}, 1, 0});
    end_rows(result);
    *out = stream_of(result);
}
