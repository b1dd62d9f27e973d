// adbc/statement.c: a statement's options and bound data, and what executing it comes to.
#include "adbc/statement.h"

#include "adbc/ingest.h"
#include "adbc/options.h"

typedef enum Setting {
    SET_TABLE,
    SET_SCHEMA,
    SET_CATALOG,
    SET_MODE,
    SET_TEMPORARY,
    SET_SQL,
    SETTING_COUNT
} Setting;

static const char *const keys[SET_SQL] = {
    ADBC_INGEST_OPTION_TARGET_TABLE, ADBC_INGEST_OPTION_TARGET_DB_SCHEMA, ADBC_INGEST_OPTION_TARGET_CATALOG,
    ADBC_INGEST_OPTION_MODE, ADBC_INGEST_OPTION_TEMPORARY};
static const char *const modes[] = {[INGEST_CREATE] = ADBC_INGEST_OPTION_MODE_CREATE,
                                    [INGEST_APPEND] = ADBC_INGEST_OPTION_MODE_APPEND,
                                    [INGEST_REPLACE] = ADBC_INGEST_OPTION_MODE_REPLACE,
                                    [INGEST_CREATE_APPEND] = ADBC_INGEST_OPTION_MODE_CREATE_APPEND};

typedef struct Prepared {
    Arena *arena;
    Connection *connection;
    uint64_t number;
    // Under the connection's lock, where they change. It has SQL or a table, never both.
    const char *settings[SETTING_COUNT];
    Arena *setting_arenas[SETTING_COUNT];
    BoundData *bound; // until it is executed
} Prepared;

static AdbcStatusCode report_released(AdbcError *error) {
    return adbc_report_state(error, "The statement has been released");
}

static AdbcStatusCode statement_new(struct AdbcConnection *connection_handle, struct AdbcStatement *handle,
                                    AdbcError *error) {
    Connection *connection = adbc_connection_of(connection_handle, error);
    if (!connection)
        return ADBC_STATUS_INVALID_STATE;
    Arena *arena = arena_create(NULL);
    Prepared *self = handle->private_data = ARENA_NEW(arena, Prepared);
    *self = (Prepared){.arena = arena, .connection = connection, .number = ++connection->statement_count};
    for (size_t i = 0; i < SETTING_COUNT; i++)
        self->setting_arenas[i] = arena_child(arena);
    connection->references++;
    return ADBC_STATUS_OK;
}

static void replace_bound(Prepared *self, BoundData *bound) {
    adbc_bound_destroy(self->bound);
    self->bound = bound;
}

static AdbcStatusCode statement_release(struct AdbcStatement *handle, AdbcError *error) {
    Prepared *self = handle->private_data;
    if (!self)
        return report_released(error);
    replace_bound(self, NULL);
    adbc_connection_unreference(self->connection);
    arena_destroy(self->arena);
    handle->private_data = NULL;
    return ADBC_STATUS_OK;
}

static void set(Prepared *self, Setting setting, const char *value) {
    pthread_mutex_lock(&self->connection->lock);
    arena_empty(self->setting_arenas[setting]);
    self->settings[setting] = value ? text_to_string(self->setting_arenas[setting], text_of(value)) : NULL;
    pthread_mutex_unlock(&self->connection->lock);
}

// Data that was bound for other text, and only described, must not be taken for this one's.
static AdbcStatusCode set_sql(struct AdbcStatement *handle, const char *sql, AdbcError *error) {
    Prepared *self = handle->private_data;
    if (!self)
        return report_released(error);
    if (self->settings[SET_SQL] || self->settings[SET_TABLE])
        replace_bound(self, NULL);
    set(self, SET_TABLE, NULL);
    set(self, SET_SQL, sql);
    return ADBC_STATUS_OK;
}

// `count` if it is none of them.
static size_t position_of(const char *const *names, size_t count, const char *name) {
    size_t at = 0;
    while (at < count && strcmp(names[at], name) != 0)
        at++;
    return at;
}

static bool check_option(Setting setting, const char *key, const char *value, Error *err) {
    bool is_temporary = false;
    if (setting == COUNT_OF(keys))
        return adbc_fail_unknown_option(key, (NameList){(const char **)keys, COUNT_OF(keys), 0}, err);
    if (setting == SET_MODE && value && position_of(modes, COUNT_OF(modes), value) == COUNT_OF(modes))
        return adbc_fail_option_value(key, value, "one of ADBC's four modes", err);
    TRY(setting != SET_TEMPORARY || !value || adbc_read_flag(key, value, &is_temporary, err));
    return !is_temporary ||
           fail_with(err, ERR_NOT_SUPPORTED,
                     "There are no temporary tables, but those of the catalog memory end with the database");
}

static AdbcStatusCode set_option(struct AdbcStatement *handle, const char *key, const char *value,
                                 AdbcError *error) {
    Prepared *self = handle->private_data;
    Setting setting = (Setting)position_of(keys, COUNT_OF(keys), key);
    Error err;
    if (!self)
        return report_released(error);
    if (!check_option(setting, key, value, &err))
        return adbc_report(error, &err);
    set(self, setting, value && *value ? value : NULL);
    if (setting == SET_TABLE && self->settings[SET_TABLE])
        set(self, SET_SQL, NULL);
    return ADBC_STATUS_OK;
}

static AdbcStatusCode get_option(struct AdbcStatement *handle, const char *key, char *out, size_t *size,
                                 AdbcError *error) {
    const Prepared *self = handle->private_data;
    size_t setting = position_of(keys, COUNT_OF(keys), key);
    if (!self)
        return report_released(error);
    pthread_mutex_lock(&self->connection->lock);
    AdbcStatusCode status =
        adbc_give_option(key, setting < COUNT_OF(keys) ? self->settings[setting] : NULL, out, size, error);
    pthread_mutex_unlock(&self->connection->lock);
    return status;
}

static AdbcStatusCode bind_batch(struct AdbcStatement *handle, ArrowArray *batch, ArrowSchema *schema,
                                 AdbcError *error) {
    Prepared *self = handle->private_data;
    Error err;
    if (!self)
        return report_released(error);
    replace_bound(self, adbc_bind_batch(batch, schema, &err));
    return adbc_outcome(self->bound, error, &err);
}

static AdbcStatusCode bind_stream(struct AdbcStatement *handle, ArrowArrayStream *stream, AdbcError *error) {
    Prepared *self = handle->private_data;
    Error err;
    if (!self)
        return report_released(error);
    replace_bound(self, adbc_bind_stream(stream, &err));
    return adbc_outcome(self->bound, error, &err);
}

// Each execution is planned with its own values, so there is nothing to do ahead.
static AdbcStatusCode prepare(struct AdbcStatement *handle, AdbcError *error) {
    const Prepared *self = handle->private_data;
    return !self                     ? report_released(error)
           : self->settings[SET_SQL] ? ADBC_STATUS_OK
                                     : adbc_report_state(error, "The statement has no SQL");
}

static Request request_of(const Prepared *self) {
    const char *sql = self->settings[SET_SQL];
    return (Request){.connection = self->connection,
                     .owner = self->number,
                     .sql = text_of(sql ? sql : ""),
                     .bound = self->bound};
}

static AdbcStatusCode describe(struct AdbcStatement *handle, Purpose purpose, ArrowSchema *out,
                               AdbcError *error) {
    AdbcStatusCode status = prepare(handle, error);
    if (status)
        return status;
    Request request = request_of(handle->private_data);
    request.bound = purpose == PURPOSE_DESCRIBE_OUTPUT ? request.bound : NULL;
    Error err;
    return adbc_outcome(adbc_describe(request, purpose, out, &err), error, &err);
}

static AdbcStatusCode execute_schema(struct AdbcStatement *handle, ArrowSchema *out, AdbcError *error) {
    return describe(handle, PURPOSE_DESCRIBE_OUTPUT, out, error);
}

static AdbcStatusCode get_parameter_schema(struct AdbcStatement *handle, ArrowSchema *out, AdbcError *error) {
    return describe(handle, PURPOSE_DESCRIBE_INPUT, out, error);
}

static AdbcStatusCode write_bound(const Prepared *self, Request request, int64_t *changed_rows,
                                  AdbcError *error) {
    const char *const *settings = self->settings;
    Error err;
    if (settings[SET_SQL])
        return adbc_outcome(adbc_insert_rows(request, changed_rows, &err), error, &err);
    IngestMode mode = settings[SET_MODE] ? (IngestMode)position_of(modes, COUNT_OF(modes), settings[SET_MODE])
                                         : INGEST_CREATE;
    return adbc_ingest(request, (TableName){settings[SET_CATALOG], settings[SET_SCHEMA], settings[SET_TABLE]},
                       mode, changed_rows, error);
}

static AdbcStatusCode execute(struct AdbcStatement *handle, ArrowArrayStream *out, int64_t *changed_rows,
                              AdbcError *error) {
    Prepared *self = handle->private_data;
    bool ingests = self && self->settings[SET_TABLE];
    AdbcStatusCode status = !ingests      ? prepare(handle, error)
                            : self->bound ? ADBC_STATUS_OK
                                          : adbc_report_state(error, "No data is bound to be ingested");
    if (status)
        return status;
    Request request = request_of(self);
    self->bound = NULL;
    int64_t unwanted;
    Error err;
    changed_rows = changed_rows ? changed_rows : &unwanted;
    if (!ingests && !adbc_is_plain_insert(&request))
        return adbc_outcome(adbc_execute(request, out, changed_rows, &err), error, &err);
    if ((status = write_bound(self, request, changed_rows, error)) == ADBC_STATUS_OK && out)
        adbc_stream_count(self->connection, *changed_rows, out);
    return status;
}

static AdbcStatusCode cancel(struct AdbcStatement *handle, AdbcError *error) {
    const Prepared *self = handle->private_data;
    return self ? adbc_cancel_operations(self->connection, self->number, error) : report_released(error);
}

void adbc_statement_fill(struct AdbcDriver *driver) {
    driver->StatementNew = statement_new;
    driver->StatementSetSqlQuery = set_sql;
    driver->StatementSetOption = set_option;
    driver->StatementGetOption = get_option;
    driver->StatementBind = bind_batch;
    driver->StatementBindStream = bind_stream;
    driver->StatementPrepare = prepare;
    driver->StatementGetParameterSchema = get_parameter_schema;
    driver->StatementExecuteSchema = execute_schema;
    driver->StatementExecuteQuery = execute;
    driver->StatementCancel = cancel;
    driver->StatementRelease = statement_release;
}
