// adbc/connection.c: a connection's options, session and transactions.
#include "adbc/connection.h"

#include "adbc/operation.h"
#include "adbc/options.h"
#include "query/local_session.h"

static const Isolation isolations[] = {
    {ADBC_OPTION_ISOLATION_LEVEL_DEFAULT, "READ COMMITTED"},
    {ADBC_OPTION_ISOLATION_LEVEL_READ_UNCOMMITTED, "READ UNCOMMITTED"},
    {ADBC_OPTION_ISOLATION_LEVEL_READ_COMMITTED, "READ COMMITTED"},
    {ADBC_OPTION_ISOLATION_LEVEL_REPEATABLE_READ, "REPEATABLE READ"},
    {ADBC_OPTION_ISOLATION_LEVEL_SERIALIZABLE, "SERIALIZABLE"},
};

static const char *const own_keys[] = {ADBC_CONNECTION_OPTION_AUTOCOMMIT, ADBC_CONNECTION_OPTION_READ_ONLY,
                                       ADBC_CONNECTION_OPTION_ISOLATION_LEVEL, NULL};

static AdbcStatusCode connection_new(struct AdbcConnection *handle, UNUSED AdbcError *error) {
    Arena *arena = arena_create(NULL);
    Connection *connection = handle->private_data = ARENA_NEW(arena, Connection);
    *connection = (Connection){.arena = arena,
                               .references = 1,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .session_arena = arena_create(NULL),
                               .isolation = isolations};
    return ADBC_STATUS_OK;
}

Connection *adbc_connection_of(const struct AdbcConnection *handle, AdbcError *error) {
    Connection *connection = handle->private_data;
    if (connection && connection->database)
        return connection;
    adbc_report_state(error, "The connection is not open");
    return NULL;
}

void adbc_connection_unreference(Connection *connection) {
    if (--connection->references)
        return;
    Database *database = connection->database;
    arena_destroy(connection->session_arena);
    arena_destroy(connection->arena);
    if (database)
        adbc_database_unreference(database);
}

// So that a connection that lives long does not keep all that its session has ever held. Needs the lock.
static void compact_session(Connection *connection) {
    Arena *before = connection->session_arena;
    connection->session_arena = arena_create(NULL);
    connection->session = client_session_copy(connection->session_arena, &connection->session);
    arena_destroy(before);
}

void adbc_connection_apply(Connection *connection, const SessionChange *change) {
    pthread_mutex_lock(&connection->lock);
    client_session_apply(connection->session_arena, &connection->session, change);
    compact_session(connection);
    pthread_mutex_unlock(&connection->lock);
}

static bool end_transaction(Connection *connection, const char *sql, Error *err) {
    pthread_mutex_lock(&connection->lock);
    bool is_open = connection->session.transaction;
    pthread_mutex_unlock(&connection->lock);
    if (!is_open)
        return true;
    Operation operation;
    adbc_operation_begin(&operation, connection, OWNER_CONNECTION);
    bool ok = adbc_operation_run(&operation, text_of(sql), err);
    adbc_operation_end(&operation);
    return ok;
}

// Refusing lets a program know that its writes commit at once; accepting would fail each of them.
static bool check_modes(bool uses_transactions, bool is_read_only, Error *err) {
    return !uses_transactions || is_read_only ||
           fail_with(err, ERR_NOT_SUPPORTED,
                     "No catalog can undo a write, so autocommit can be off only "
                     "while " ADBC_CONNECTION_OPTION_READ_ONLY " is true");
}

// Options may come in any order before Init, which checks them.
static bool set_mode(Connection *connection, const char *key, const char *value, Error *err) {
    bool flag, uses_transactions = connection->uses_transactions, is_read_only = connection->is_read_only;
    TRY(adbc_read_flag(key, value, &flag, err));
    if (strcmp(key, ADBC_CONNECTION_OPTION_AUTOCOMMIT) == 0)
        uses_transactions = !flag;
    else
        is_read_only = flag;
    TRY(!connection->database || check_modes(uses_transactions, is_read_only, err));
    TRY(uses_transactions || !connection->uses_transactions || end_transaction(connection, "COMMIT", err));
    pthread_mutex_lock(&connection->lock);
    connection->uses_transactions = uses_transactions;
    connection->is_read_only = is_read_only;
    pthread_mutex_unlock(&connection->lock);
    return true;
}

// This and the next need the lock.
static bool set_isolation(Connection *connection, const char *value, Error *err) {
    const Isolation *isolation = isolations;
    while (value && isolation < isolations + COUNT_OF(isolations) && strcmp(isolation->option, value) != 0)
        isolation++;
    if (isolation == isolations + COUNT_OF(isolations))
        return fail_with(err, ERR_UNSUPPORTED_ISOLATION_LEVEL, "There is no isolation level '%s'", value);
    connection->isolation = isolation;
    return true;
}

static bool set_in_session(Connection *connection, const char *key, const char *value, Error *err) {
    bool ok =
        adbc_set_session_option(connection->session_arena, &connection->session, key, value, own_keys, err);
    local_session_choose_schema(&connection->session, false);
    compact_session(connection);
    return ok;
}

static AdbcStatusCode set_option(struct AdbcConnection *handle, const char *key, const char *value,
                                 AdbcError *error) {
    Connection *connection = handle->private_data;
    Error err;
    if (!connection)
        return adbc_report_state(error, "The connection has been released");
    bool is_isolation = strcmp(key, ADBC_CONNECTION_OPTION_ISOLATION_LEVEL) == 0;
    if (names_have(own_keys, key) && !is_isolation)
        return adbc_outcome(set_mode(connection, key, value, &err), error, &err);
    pthread_mutex_lock(&connection->lock);
    bool ok =
        is_isolation ? set_isolation(connection, value, &err) : set_in_session(connection, key, value, &err);
    pthread_mutex_unlock(&connection->lock);
    return adbc_outcome(ok, error, &err);
}

static const char *option_value(const Connection *connection, const char *key) {
    if (strcmp(key, ADBC_CONNECTION_OPTION_AUTOCOMMIT) == 0)
        return adbc_flag_text(!connection->uses_transactions);
    if (strcmp(key, ADBC_CONNECTION_OPTION_READ_ONLY) == 0)
        return adbc_flag_text(connection->is_read_only);
    if (strcmp(key, ADBC_CONNECTION_OPTION_ISOLATION_LEVEL) == 0)
        return connection->isolation->option;
    const char *value = adbc_get_session_option(&connection->session, key);
    return value || !connection->database
               ? value
               : adbc_get_session_option(
                     &(ClientSession){.properties = connection->database->session.properties}, key);
}

static AdbcStatusCode get_option(struct AdbcConnection *handle, const char *key, char *out, size_t *size,
                                 AdbcError *error) {
    Connection *connection = handle->private_data;
    if (!connection)
        return adbc_report_state(error, "The connection has been released");
    pthread_mutex_lock(&connection->lock);
    AdbcStatusCode status = adbc_give_option(key, option_value(connection, key), out, size, error);
    pthread_mutex_unlock(&connection->lock);
    return status;
}

// The database's session properties are its engine's defaults, so RESET SESSION goes back to them.
static ClientSession inherit_session(ClientSession own, ClientSession session) {
    session.user = own.user ? own.user : session.user;
    session.schema = own.schema || own.catalog ? own.schema : session.schema;
    session.catalog = own.catalog ? own.catalog : session.catalog;
    session.properties = own.properties;
    return session;
}

static AdbcStatusCode connection_init(struct AdbcConnection *handle, struct AdbcDatabase *database_handle,
                                      AdbcError *error) {
    Connection *connection = handle->private_data;
    Database *database = database_handle ? database_handle->private_data : NULL;
    Error err;
    if (!connection || connection->database || !database || !database->engine)
        return adbc_report_state(error,
                                 "A connection is opened once, after its New, on a database that is open");
    if (!check_modes(connection->uses_transactions, connection->is_read_only, &err))
        return adbc_report(error, &err);
    database->references++;
    pthread_mutex_lock(&connection->lock);
    connection->database = database;
    connection->session = inherit_session(connection->session, database->session);
    compact_session(connection);
    pthread_mutex_unlock(&connection->lock);
    return ADBC_STATUS_OK;
}

static AdbcStatusCode commit_or_roll_back(struct AdbcConnection *handle, const char *sql, AdbcError *error) {
    Connection *connection = adbc_connection_of(handle, error);
    Error err;
    return !connection ? ADBC_STATUS_INVALID_STATE
           : !connection->uses_transactions
               ? adbc_report_state(error, "There is no transaction, since autocommit is on")
               : adbc_outcome(end_transaction(connection, sql, &err), error, &err);
}

static AdbcStatusCode commit(struct AdbcConnection *handle, AdbcError *error) {
    return commit_or_roll_back(handle, "COMMIT", error);
}
static AdbcStatusCode roll_back(struct AdbcConnection *handle, AdbcError *error) {
    return commit_or_roll_back(handle, "ROLLBACK", error);
}

static AdbcStatusCode cancel(struct AdbcConnection *handle, AdbcError *error) {
    Connection *connection = adbc_connection_of(handle, error);
    return connection ? adbc_cancel_operations(connection, OWNER_CONNECTION, error)
                      : ADBC_STATUS_INVALID_STATE;
}

static AdbcStatusCode connection_release(struct AdbcConnection *handle, AdbcError *error) {
    Connection *connection = handle->private_data;
    if (!connection)
        return adbc_report_state(error, "The connection has been released");
    end_transaction(connection, "ROLLBACK", &(Error){0}); // if that fails, the transaction expires
    adbc_connection_unreference(connection);
    handle->private_data = NULL;
    return ADBC_STATUS_OK;
}

void adbc_connection_fill(struct AdbcDriver *driver) {
    driver->ConnectionNew = connection_new;
    driver->ConnectionSetOption = set_option;
    driver->ConnectionGetOption = get_option;
    driver->ConnectionInit = connection_init;
    driver->ConnectionCommit = commit;
    driver->ConnectionRollback = roll_back;
    driver->ConnectionCancel = cancel;
    driver->ConnectionRelease = connection_release;
}
