// connector/mysql/wire.c: statements through MariaDB Connector/C. Its calls block, but it lets us do its
// waiting. Rows are read through prepared statements, whose protocol is binary, and are not buffered.
#include "connector/mysql/internal.h"

#include "base/library.h"
#include "vector/flat.h"

#include <errmsg.h>
#include <errno.h>
#include <fcntl.h>
#include <mysqld_error.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#define LIBRARY "libmariadb.so.3"
// clang-format off
#define FUNCTIONS(X) \
    X(server_init) X(init) X(optionsv) X(real_connect) X(close) X(errno) X(error) X(get_socket) X(get_ssl_cipher) \
    X(thread_id) X(real_query) X(store_result) X(free_result) X(field_count) X(fetch_row) X(affected_rows) \
    X(warning_count) X(set_local_infile_handler) X(stmt_init) X(stmt_prepare) X(stmt_execute) X(stmt_close) \
    X(stmt_errno) X(stmt_error) X(stmt_field_count) X(stmt_result_metadata) X(fetch_fields) X(stmt_bind_result) \
    X(stmt_fetch) X(stmt_fetch_column)
// clang-format on

static struct {
#define X(name) __typeof__(mysql_##name) *mysql_##name;
    FUNCTIONS(X)
#undef X
} library;

static void (*clear_tls_errors)(void); // NULL unless the library uses OpenSSL

enum { BOUND_TEXT_BYTES = 256, FOR_EVER_SECONDS = 1000000 };

// Strict, so that no value is cut to fit; and with nothing that changes what SQL means. MariaDB hashes a join
// only if it is told to.
static const char session_sql[] =
    "SET sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', time_zone = '+00:00', autocommit = 1,"
    " sql_notes = 0, sql_select_limit = 18446744073709551615, sql_safe_updates = 0, sql_auto_is_null = 0,"
    " max_sort_length = 2048, net_write_timeout = 86400, wait_timeout = 86400 /*M! , join_cache_level = 4 */";

// The library's callback for waiting has no argument for it.
static _Thread_local MysqlLink *calling;

static bool load_connector(Error *err) {
#define X(name) "mysql_" #name,
    static const char *const symbols[] = {FUNCTIONS(X) NULL};
#undef X
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool is_loaded;
    pthread_mutex_lock(&lock);
    if (!is_loaded && library_load(LIBRARY, symbols, &library, err)) {
        UNUSED bool has_openssl = library_load(LIBRARY, (const char *[]){"ERR_clear_error", NULL},
                                               (void *)&clear_tls_errors, &(Error){0});
        is_loaded = !library.mysql_server_init(0, NULL, NULL) ||
                    fail_with(err, ERR_CONFIGURATION_UNAVAILABLE, "Cannot start MariaDB Connector/C");
    }
    bool ok = is_loaded;
    pthread_mutex_unlock(&lock);
    return ok;
}

// The library leaves a broken connection's error in OpenSSL's queue, where it would fail the thread's next
// one.
static MysqlLink *enter(Link *link) {
    if (clear_tls_errors)
        clear_tls_errors();
    return calling = (MysqlLink *)link;
}

static int wait_for(my_socket descriptor, my_bool reads, UNUSED int timeout_ms) {
    MysqlLink *self = calling;
    self->has_given_up =
        self->has_given_up || !link_wait(&self->link, descriptor, reads ? POLLIN : POLLOUT, &self->cause);
    enter(&self->link); // a probe may have taken its place
    errno = self->has_given_up ? ETIMEDOUT : 0;
    return self->has_given_up ? -1 : 1;
}

static bool fail_call(MysqlLink *self, unsigned number, const char *message, Error *err) {
    if (self->has_given_up) {
        *err = self->cause;
        return false;
    }
    self->link.was_refused = (number < CR_MIN_ERROR || number > CR_MAX_ERROR) &&
                             number != ER_SERVER_SHUTDOWN && number != ER_CONNECTION_KILLED;
    return database_fail(self->link.database, err, "%s", message);
}

static bool fail_link(MysqlLink *self, Error *err) {
    return fail_call(self, library.mysql_errno(self->connection), library.mysql_error(self->connection), err);
}

static bool fail_statement(MysqlLink *self, Error *err) {
    return fail_call(self, library.mysql_stmt_errno(self->statement),
                     library.mysql_stmt_error(self->statement), err);
}

// Whatever file the server asks for, it gets only the rows of a load.
static int open_file(void **state, UNUSED const char *name, void *link) {
    *state = link;
    return !((MysqlLink *)link)->file.size;
}

static int read_file(void *link, char *out, unsigned room) {
    Text *file = &((MysqlLink *)link)->file;
    size_t size = MIN(file->size, room);
    memcpy(out, file->data, size);
    *file = (Text){file->data + size, file->size - size};
    return (int)size;
}

static void close_file(UNUSED void *link) {}

static int refuse_file(UNUSED void *link, char *message, unsigned room) {
    snprintf(message, room, "Stretto sends no files");
    return CR_UNKNOWN_ERROR;
}

static void set_options(MysqlLink *self, const Mysql *own) {
    MYSQL *connection = self->connection;
    __auto_type set = library.mysql_optionsv;
    set(connection, MARIADB_OPT_IO_WAIT, wait_for);
    set(connection, MYSQL_OPT_CONNECT_TIMEOUT, &(unsigned){FOR_EVER_SECONDS});
    set(connection, MYSQL_OPT_READ_TIMEOUT, &(unsigned){FOR_EVER_SECONDS});
    set(connection, MYSQL_OPT_WRITE_TIMEOUT, &(unsigned){FOR_EVER_SECONDS});
    set(connection, MYSQL_OPT_PROTOCOL, &(unsigned){MYSQL_PROTOCOL_TCP});
    set(connection, MYSQL_OPT_LOCAL_INFILE, &(unsigned){1});
    set(connection, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    set(connection, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "Stretto");
    set(connection, MYSQL_OPT_SSL_ENFORCE, &(my_bool){own->tls != TLS_DISABLED});
    set(connection, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){own->tls == TLS_VERIFIED});
    if (own->authority_file)
        set(connection, MYSQL_OPT_SSL_CA, own->authority_file);
    library.mysql_set_local_infile_handler(connection, open_file, read_file, close_file, refuse_file, self);
}

bool mysql_link_connect(Link *link, const char *host, const char *port, Error *err) {
    const DatabaseSettings *settings = &link->database->settings;
    const Mysql *own = link->database->own;
    if (!load_connector(err))
        return database_fail(link->database, err, "%s", err->message);
    MysqlLink *self = enter(link);
    self->statement_arena = arena_child(link->arena);
    if (!(self->connection = library.mysql_init(NULL)))
        return fail_with(err, ERR_GENERIC_INSUFFICIENT_RESOURCES, "Cannot start MariaDB Connector/C");
    set_options(self, own);
    if (!library.mysql_real_connect(self->connection, host, settings->user, settings->password,
                                    *settings->url.path ? settings->url.path : NULL,
                                    *port ? (unsigned)strtoul(port, NULL, 10) : MYSQL_PORT, NULL, 0))
        return fail_link(self, err);
    if (own->tls >= TLS_REQUIRED && !library.mysql_get_ssl_cipher(self->connection))
        return database_fail(link->database, err, "%s has no TLS, which connection-url requires",
                             settings->address);
    link->descriptor = library.mysql_get_socket(self->connection);
    fcntl(link->descriptor, F_SETFL,
          fcntl(link->descriptor, F_GETFL) | O_NONBLOCK); // or TLS would wait by itself
    Answer allowed = {0};
    TRY(mysql_link_run(link, session_sql, link->arena, &(Answer){0}, err) &&
        mysql_link_run(link, "SELECT 1 FROM DUAL WHERE @@local_infile", link->arena, &allowed, err));
    self->loads_files = allowed.cells.count;
    return true;
}

void mysql_link_interrupt(Link *link) {
    const char *sql =
        string_format(link->arena, "KILL %lu", library.mysql_thread_id(((MysqlLink *)link)->connection));
    UNUSED bool was_running = database_run(link->database, sql, link->arena, NULL, &(Error){0});
}

static void close_statement(MysqlLink *self) {
    arena_reset(self->statement_arena);
    if (self->statement)
        library.mysql_stmt_close(self->statement);
    self->statement = NULL;
}

void mysql_link_close(Link *link) {
    MysqlLink *self = enter(link);
    if (!self->connection)
        return;
    self->has_given_up = true;
    if (self->statement) // or closing would read the rest of its rows
        shutdown(link->descriptor, SHUT_RD);
    library.mysql_close(self->connection);
    close_statement(self);
}

static bool query(MysqlLink *self, Text sql, Error *err) {
    return !library.mysql_real_query(self->connection, sql.data, sql.size) || fail_link(self, err);
}

bool mysql_link_run(Link *link, const char *sql, Arena *arena, Answer *out, Error *err) {
    MysqlLink *self = enter(link);
    TRY(query(self, text_of(sql), err));
    out->column_count = library.mysql_field_count(self->connection);
    out->changed_rows = (int64_t)library.mysql_affected_rows(self->connection);
    if (!out->column_count)
        return true;
    MYSQL_RES *result = library.mysql_store_result(self->connection);
    TRY(result || fail_link(self, err));
    for (MYSQL_ROW row; (row = library.mysql_fetch_row(result));)
        for (uint32_t i = 0; i < out->column_count; i++)
            LIST_PUSH(arena, &out->cells, row[i] ? text_to_string(arena, text_of(row[i])) : NULL);
    library.mysql_free_result(result);
    return true;
}

static bool prepare(MysqlLink *self, const char *sql, Error *err) {
    TRY((self->statement = library.mysql_stmt_init(self->connection)) || fail_link(self, err));
    return !library.mysql_stmt_prepare(self->statement, sql, strlen(sql)) || fail_statement(self, err);
}

// They last as long as the statement.
static const MYSQL_FIELD *fields_of(MysqlLink *self) {
    MYSQL_RES *result = library.mysql_stmt_result_metadata(self->statement);
    self->field_count = result ? library.mysql_stmt_field_count(self->statement) : 0;
    TRY(result);
    const MYSQL_FIELD *fields = library.mysql_fetch_fields(result);
    library.mysql_free_result(result);
    return fields;
}

// It is parsed alone, so it is one statement, and its brackets match.
bool mysql_link_describe(Link *link, const char *sql, Arena *arena, StoredColumns *out, Error *err) {
    MysqlLink *self = enter(link);
    link->is_busy = true;
    TRY(prepare(self, sql, err));
    const MYSQL_FIELD *fields = fields_of(self);
    for (uint32_t i = 0; i < self->field_count; i++)
        mysql_add_field(link->database, &fields[i], arena, out);
    close_statement(self);
    link->is_busy = false;
    return true;
}

static enum enum_field_types bound_type(enum enum_field_types type) {
    switch (type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG: return MYSQL_TYPE_LONGLONG;
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_TIME:
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP: return type;
    default: return MYSQL_TYPE_BLOB;
    }
}

bool mysql_link_begin_read(Link *link, const char *select, Error *err) {
    MysqlLink *self = enter(link);
    Arena *arena = self->statement_arena;
    self->has_ended = false;
    TRY(prepare(self, select, err) &&
        (!library.mysql_stmt_execute(self->statement) || fail_statement(self, err)));
    const MYSQL_FIELD *fields = fields_of(self);
    self->binds = ARENA_ARRAY(arena, MYSQL_BIND, self->field_count);
    self->cells = ARENA_ARRAY(arena, Cell, self->field_count);
    for (uint32_t i = 0; i < self->field_count; i++) {
        bool is_text = bound_type(fields[i].type) == MYSQL_TYPE_BLOB;
        self->binds[i] =
            (MYSQL_BIND){.buffer_type = bound_type(fields[i].type),
                         .buffer = is_text ? arena_alloc(arena, BOUND_TEXT_BYTES) : (void *)&self->cells[i],
                         .buffer_length = is_text ? BOUND_TEXT_BYTES : sizeof(MYSQL_TIME),
                         .length = &self->cells[i].size_bytes,
                         .is_null = &self->cells[i].is_null,
                         .is_unsigned = (fields[i].flags & UNSIGNED_FLAG) != 0};
    }
    return !library.mysql_stmt_bind_result(self->statement, self->binds) || fail_statement(self, err);
}

// A long one is fetched again, or copied, to where it stays.
static bool take_text(MysqlLink *self, uint32_t column, Arena *arena, Text *out, Error *err) {
    MYSQL_BIND bind = self->binds[column];
    *out = (Text){bind.buffer, self->cells[column].size_bytes};
    if (out->size <= STR_INLINE_BYTES)
        return true;
    TRY(out->data = bind.buffer = arena_try_alloc(arena, bind.buffer_length = out->size, err));
    if (out->size <= BOUND_TEXT_BYTES)
        return memcpy(bind.buffer, self->binds[column].buffer, out->size);
    return !library.mysql_stmt_fetch_column(self->statement, &bind, column, 0) || fail_statement(self, err);
}

static bool take_row(MysqlLink *self, Page *page, Arena *arena, Error *err) {
    for (uint32_t i = 0; i < page->column_count; i++) {
        const Cell *cell = &self->cells[i];
        Value value = {.is_null = cell->is_null};
        Text text = {"", 0};
        if (!cell->is_null) {
            TRY(self->binds[i].buffer_type != MYSQL_TYPE_BLOB || take_text(self, i, arena, &text, err));
            TRY(mysql_decode(self->link.database, &self->binds[i], cell, text, page->columns[i]->type, &value,
                             err));
            self->link.received_bytes += text.size ? text.size : sizeof(int64_t);
        }
        flat_store(arena, page->columns[i], page->row_count, &value);
    }
    page->row_count++;
    return true;
}

bool mysql_link_read(Link *link, Page *page, Arena *arena, Error *err) {
    MysqlLink *self = enter(link);
    uint64_t last_byte = link->received_bytes + READ_PAGE_BYTES;
    if (self->field_count != MAX(page->column_count, 1))
        return database_fail(link->database, err, "it has sent other columns than were asked for");
    while (!self->has_ended && page->row_count < PAGE_ROWS && link->received_bytes < last_byte) {
        int status = library.mysql_stmt_fetch(self->statement);
        if ((self->has_ended = status == MYSQL_NO_DATA))
            close_statement(self);
        else
            TRY(status && status != MYSQL_DATA_TRUNCATED ? fail_statement(self, err)
                                                         : take_row(self, page, arena, err));
    }
    return true;
}

// LOAD DATA LOCAL goes on after a bad row, with a warning.
static bool load_file(MysqlLink *self, const Load *load, Text rows, Error *err) {
    Arena *arena = self->statement_arena;
    const char *sql =
        string_format(arena,
                      "LOAD DATA LOCAL INFILE 'rows' INTO TABLE %s CHARACTER SET utf8mb4 FIELDS TERMINATED"
                      " BY ',' OPTIONALLY ENCLOSED BY '''' LINES STARTING BY '(' TERMINATED BY '),' (%s)",
                      load->table, load->columns);
    Answer answer = {0};
    self->file = rows;
    bool ok = query(self, text_of(sql), err);
    self->file = (Text){0};
    if (!ok || !library.mysql_warning_count(self->connection))
        return ok;
    TRY(mysql_link_run(&self->link, "SHOW WARNINGS LIMIT 1", arena, &answer, err));
    return fail_call(
        self, 0, answer.cells.count == 3 ? answer.cells.items[2] : "it would not store a row as it is", err);
}

bool mysql_link_send(Link *link, const Load *load, Text rows, Error *err) {
    MysqlLink *self = enter(link);
    TextBuffer insert = {.arena = self->statement_arena};
    arena_reset(self->statement_arena);
    if (self->loads_files && !load->is_irregular)
        return load_file(self, load, rows, err);
    buffer_printf(&insert, "INSERT INTO %s VALUES ", load->target);
    buffer_append(&insert, (Text){rows.data, rows.size - strlen(",")});
    return query(self, buffer_text(&insert), err);
}
