// adbc/ingest.c: the statements that stand for each mode of ingest. Only names go through SQL text.
#include "adbc/ingest.h"

#include "adbc/feed.h"
#include "base/random.h"
#include "sql/format.h"
#include "sql/lexer.h"

#define SELECT_FEED "SELECT * FROM " ATTACHED_CATALOG "." ATTACHED_SCHEMA "." ATTACHED_TABLE

typedef struct Ingest {
    Arena *arena;
    BoundData *bound;
    Operation operation;
    Feed *feed;
    int64_t *changed_rows;
    Error *err;
} Ingest;

static bool ingest_begin(Ingest *self, Request request, int64_t *changed_rows, Error *err) {
    *self = (Ingest){
        .arena = arena_create(NULL), .bound = request.bound, .changed_rows = changed_rows, .err = err};
    adbc_operation_begin(&self->operation, request.connection, request.owner);
    return (self->feed = adbc_feed_create(self->arena, self->bound, &self->operation, err));
}

static void ingest_end(Ingest *self) {
    arena_destroy(self->arena);
    adbc_bound_destroy(self->bound);
    adbc_operation_end(&self->operation);
}

const char *adbc_table_sql(Arena *arena, Connection *connection, TableName name) {
    TextBuffer sql = {.arena = arena};
    if (name.catalog) {
        format_identifier(&sql, "", name.catalog);
        pthread_mutex_lock(&connection->lock);
        const char *current = connection->session.schema;
        format_identifier(&sql, ".", name.schema ? name.schema : current ? current : "default");
        pthread_mutex_unlock(&connection->lock);
    } else if (name.schema) {
        format_identifier(&sql, "", name.schema);
    }
    format_identifier(&sql, sql.size ? "." : "", name.table);
    return sql.data;
}

static bool write_table(Ingest *self, const char *verb, TableName target) {
    TextBuffer sql = {.arena = self->arena};
    buffer_printf(&sql, "%s %s ", verb, adbc_table_sql(self->arena, self->operation.connection, target));
    FOR_EACH (field, self->bound->root->children)
        format_identifier(&sql, field_at ? ", " : "(", field.name);
    buffer_puts(&sql, strcmp(verb, "INSERT INTO") == 0 ? ") " SELECT_FEED : ") AS " SELECT_FEED);
    return adbc_feed_run(self->feed, buffer_text(&sql), self->changed_rows, self->err);
}

static bool has_failed_early(const Ingest *self, ErrorCode code) {
    return self->err->code == code && adbc_feed_is_whole(self->feed);
}

static bool drop_table(Ingest *self, const char *table, Error *err) {
    return adbc_operation_run(&self->operation, text_of(string_format(self->arena, "DROP TABLE %s", table)),
                              err);
}

// For a catalog that cannot replace a table in one step. The old one goes only when the new one is complete.
static bool replace_in_steps(Ingest *self, TableName target) {
    Arena *arena = self->arena;
    char suffix[17];
    random_hex(suffix, sizeof suffix);
    TableName staged = {target.catalog, target.schema, string_format(arena, "stretto_ingest_%s", suffix)};
    const char *old_sql = adbc_table_sql(arena, self->operation.connection, target),
               *staged_sql = adbc_table_sql(arena, self->operation.connection, staged);
    TRY(write_table(self, "CREATE TABLE", staged));
    bool has_dropped = drop_table(self, old_sql, self->err);
    if (has_dropped ? adbc_operation_run(
                          &self->operation,
                          text_of(string_format(arena, "ALTER TABLE %s RENAME TO %s", staged_sql, old_sql)),
                          self->err)
                    : drop_table(self, staged_sql, &(Error){0}))
        return has_dropped;
    Error cause = *self->err;
    return fail_with(self->err, cause.code, "The new rows are left in %s: %s", staged_sql, cause.message);
}

static bool check_names(const ArrowField *root, Error *err) {
    FOR_EACH (field, root->children)
        if (!*field.name)
            return fail_with(err, ERR_MISSING_COLUMN_NAME, "Column name not specified at position %u",
                             field_at + 1);
    return root->children.count || fail_with(err, ERR_TABLE_HAS_NO_COLUMNS, "The Arrow data has no columns");
}

static bool write_in_mode(Ingest *self, TableName target, IngestMode mode) {
    switch (mode) {
    case INGEST_CREATE: return write_table(self, "CREATE TABLE", target);
    case INGEST_APPEND: return write_table(self, "INSERT INTO", target);
    case INGEST_REPLACE:
        return write_table(self, "CREATE OR REPLACE TABLE", target) ||
               (has_failed_early(self, ERR_NOT_SUPPORTED) && strstr(self->err->message, "replacing tables") &&
                replace_in_steps(self, target));
    case INGEST_CREATE_APPEND:
        return write_table(self, "INSERT INTO", target) ||
               (has_failed_early(self, ERR_TABLE_NOT_FOUND) && write_table(self, "CREATE TABLE", target));
    }
    UNREACHABLE();
}

AdbcStatusCode adbc_ingest(Request request, TableName target, IngestMode mode, int64_t *changed_rows,
                           AdbcError *error) {
    Ingest self;
    Error err;
    bool ok = ingest_begin(&self, request, changed_rows, &err) && check_names(request.bound->root, &err) &&
              write_in_mode(&self, target, mode);
    ingest_end(&self);
    if (ok)
        return ADBC_STATUS_OK;
    err.position = (SourcePos){0};
    // This is what ADBC calls a table that is there with other columns.
    bool differs = err.code == ERR_TYPE_MISMATCH || err.code == ERR_COLUMN_NOT_FOUND;
    return differs ? adbc_report_as(ADBC_STATUS_ALREADY_EXISTS, error, &err) : adbc_report(error, &err);
}

static bool take(Lexer *lexer, const char *word) {
    Lexer after = *lexer;
    Text text = lexer_next(&after).text;
    TRY(text.size == strlen(word));
    for (size_t i = 0; i < text.size; i++)
        TRY(ascii_upper(text.data[i]) == word[i]);
    *lexer = after;
    return true;
}

static bool take_names(Lexer *lexer, const char *separator) {
    do {
        TokenKind kind = lexer_next(lexer).kind;
        TRY(kind == TOKEN_WORD || kind == TOKEN_QUOTED_NAME);
    } while (take(lexer, separator));
    return true;
}

// The text before VALUES; empty unless it is a plain insert.
static Text insert_head(const Request *request) {
    Lexer lexer = lexer_start(request->sql);
    bool is_plain = take(&lexer, "INSERT") && take(&lexer, "INTO") && take_names(&lexer, ".") &&
                    (!take(&lexer, "(") || (take_names(&lexer, ",") && take(&lexer, ")")));
    Text head = {request->sql.data, (size_t)(lexer.at - request->sql.data)};
    const ArrowField *root = request->bound->root;
    is_plain = is_plain && take(&lexer, "VALUES");
    for (uint32_t i = 0; i < root->children.count; i++)
        is_plain = is_plain && take(&lexer, i ? "," : "(") && take(&lexer, "?");
    // VALUES takes a row that stands alone for its fields.
    is_plain =
        is_plain && take(&lexer, ")") &&
        (root->children.count > 1 || (root->children.count && root->children.items->type->kind != TYPE_ROW));
    take(&lexer, ";");
    return is_plain && lexer_next(&lexer).kind == TOKEN_END ? head : text_of("");
}

bool adbc_is_plain_insert(const Request *request) { return request->bound && insert_head(request).size; }

bool adbc_insert_rows(Request request, int64_t *changed_rows, Error *err) {
    Ingest self;
    Text head = insert_head(&request);
    bool ok =
        ingest_begin(&self, request, changed_rows, err) &&
        adbc_feed_run(self.feed,
                      text_of(string_format(self.arena, "%.*s " SELECT_FEED, (int)head.size, head.data)),
                      changed_rows, err);
    ingest_end(&self);
    return ok;
}
