// connector/database/write.c: CREATE TABLE, INSERT and DELETE. Each is one transaction on one link of the
// coordinator's, so it lands whole, or is rolled back when the statement's arena dies. Sinks encode rows side
// by side, and take turns to send them.
//
// Rows go through a temporary table where the load cannot give a column its type, and where a new table would
// be seen before its rows are in it.
#include "connector/database/selection.h"

#include "base/random.h"

enum { SENT_BYTES = 512 << 10 };

typedef struct Write {
    TableWrite write;
    Database *database;
    StoredTable table;
    NameList definitions; // of a new table's columns
    const char *deletion; // or NULL
    int64_t deleted_count;

    pthread_mutex_t lock; // guards the rest
    Arena *arena;
    Link *link; // from the first rows on
    Load load;
    const char *transfer; // from the temporary table, if there is one
    bool is_loading, has_failed;
    Error error;
} Write;

typedef struct Sink {
    PageSink sink;
    Write *write;
    TextBuffer rows;
    Arena *scratch;
} Sink;

// The engine's names of two columns may be the same, but not their addresses.
static StoredColumn stored_column(const Write *self, ColumnDef column) {
    const StoredColumn *stored = self->table.columns.items;
    while (stored->def.name != column.name)
        stored++;
    return *stored;
}

static bool fail_column(const Database *database, const StoredColumn *column, Error *err) {
    return fail_with(err, ERR_NOT_SUPPORTED,
                     "Unsupported column type: catalog '%s' cannot write %s to column '%s'",
                     database->catalog, column->def.type->name, column->def.name);
}

static const char *temporary_name(const Write *self) {
    const DatabaseKind *kind = self->database->kind;
    char suffix[17];
    random_hex(suffix, sizeof suffix);
    return string_format(self->arena, "%s.stretto_%s",
                         kind->temporary_schema ? kind->temporary_schema
                                                : sql_name(kind->dialect, self->arena, self->table.schema),
                         suffix);
}

static bool begin_load(Write *self, Error *err) {
    const DatabaseKind *kind = self->database->kind;
    const SqlDialect *dialect = kind->dialect;
    Arena *arena = self->arena;
    NameList names = {0}, staged = {0}, casts = {0};
    bool is_staged = self->definitions.count && !kind->has_transactional_ddl;
    FOR_EACH (def, self->write.columns) {
        StoredColumn column = stored_column(self, def);
        const char *name = sql_name(dialect, arena, column.name),
                   *type = dialect->wire_type ? dialect->wire_type(def.type, arena)
                                              : kind->store_column(&(StoredColumn){.def = def}, arena);
        TRY((type && !column.is_read_only) || fail_column(self->database, &column, err));
        LIST_PUSH(arena, &names, name);
        LIST_PUSH(arena, &staged, string_format(arena, "%s %s", name, type));
        LIST_PUSH(arena, &casts, string_format(arena, "%s%s", name, column.cast ? column.cast : ""));
        self->load.is_irregular |= column.is_irregular;
        is_staged |= column.cast != NULL;
    }
    self->load.table = is_staged ? temporary_name(self) : self->table.sql;
    self->load.columns = sql_list(names, arena);
    self->load.target = string_format(arena, "%s (%s)", self->load.table, self->load.columns);
    if (!is_staged)
        return true;
    self->link->is_spent = true;
    self->transfer = string_format(arena, "SELECT %s FROM %s", sql_list(casts, arena), self->load.table);
    return link_run(
        self->link,
        string_format(arena, "CREATE TEMPORARY TABLE %s (%s)", self->load.table, sql_list(staged, arena)),
        arena, NULL, err);
}

static bool begin(Write *self, Error *err) {
    const DatabaseKind *kind = self->database->kind;
    Arena *arena = self->arena;
    return (self->link = link_take(self->database, arena, err)) &&
           link_begin(self->link, kind->write_sql, arena, err) &&
           (!self->definitions.count || !kind->has_transactional_ddl ||
            link_run(self->link, kind->create_sql(&self->table, self->definitions, arena), arena, NULL, err));
}

static bool send_rows(Write *self, Text rows, Error *err) {
    TRY(self->link || (begin(self, err) && begin_load(self, err)));
    self->link->is_busy = self->is_loading = true;
    return self->database->kind->send(self->link, &self->load, rows, err);
}

static bool end_load(Write *self, UNUSED Text rows, Error *err) {
    const DatabaseKind *kind = self->database->kind;
    if (!self->is_loading)
        return true;
    TRY(!kind->end_load || kind->end_load(self->link, err));
    self->link->is_busy = self->is_loading = false;
    return true;
}

static bool delete_rows(Write *self, UNUSED Text rows, Error *err) {
    Answer answer;
    TRY(begin(self, err) && link_run(self->link, self->deletion, self->arena, &answer, err));
    self->deleted_count = answer.changed_rows;
    return true;
}

// Once one sink has failed, the link is of no use to the others.
static bool take_turn(Sink *sink, bool (*work)(Write *self, Text rows, Error *err), Error *err) {
    Write *self = sink->write;
    pthread_mutex_lock(&self->lock);
    bool ok = !self->has_failed && work(self, buffer_text(&sink->rows), &self->error);
    if (!ok) {
        self->has_failed = true;
        *err = self->error;
    }
    pthread_mutex_unlock(&self->lock);
    sink->rows.size = 0;
    return ok;
}

static bool append(PageSink *page_sink, const Page *page, Error *err) {
    Sink *sink = (Sink *)page_sink;
    const Database *database = sink->write->database;
    if (sink->write->deletion)
        return take_turn(sink, delete_rows, err);
    arena_reset(sink->scratch);
    const Vector **columns = ARENA_RAW(sink->scratch, const Vector *, page->column_count);
    for (uint32_t i = 0; i < page->column_count; i++)
        columns[i] = vector_flatten(sink->scratch, page->columns[i]);
    for (uint32_t row = 0; row < page->row_count; row++) {
        if (!database->kind->encode(&sink->rows, columns, page->column_count, row, err))
            return database_fail(database, err, "%s", err->message);
        TRY(sink->rows.size < SENT_BYTES || take_turn(sink, send_rows, err));
    }
    return true;
}

static bool seal(PageSink *sink, Error *err) {
    return !((Sink *)sink)->rows.size || take_turn((Sink *)sink, send_rows, err);
}

// The end of a load checks its constraints, which can take long, so it comes while the query can be
// cancelled.
static bool finish(PageSink *sink, Error *err) { return take_turn((Sink *)sink, end_load, err); }

static PageSink *open_sink(TableWrite *write, UNUSED const SinkPlace *place, Arena *arena,
                           UNUSED Error *err) {
    Sink sink = {{.append = append, .seal = seal, .finish = finish},
                 (Write *)write,
                 {.arena = arena},
                 arena_child(arena)};
    return arena_copy(arena, &sink, sizeof sink);
}

static bool commit(TableWrite *write, Error *err) {
    Write *self = (Write *)write;
    const DatabaseKind *kind = self->database->kind;
    Arena *arena = self->arena;
    if (!self->link && !self->definitions.count)
        return true;
    TRY(self->link || begin(self, err));
    const char *last = "COMMIT";
    if (self->definitions.count && !kind->has_transactional_ddl)
        last = string_format(arena, "%s %s", kind->create_sql(&self->table, self->definitions, arena),
                             self->transfer ? self->transfer : "");
    else if (self->transfer)
        TRY(link_run(self->link,
                     string_format(arena, "INSERT INTO %s (%s) %s", self->table.sql, self->load.columns,
                                   self->transfer),
                     arena, NULL, err));
    if (link_end(self->link, last, arena, err))
        return true;
    return self->link->was_refused
               ? false
               : fail_with(err, err->code, "%s. It is not known whether the write was committed",
                           err->message);
}

static Write *create_write(Database *database, const StoredTable *table, Arena *arena, Error *err) {
    if (!database->kind->send)
        return fail_null(err, ERR_NOT_SUPPORTED, "Catalog '%s' is read-only", database->catalog);
    if (!table->is_transactional && !database->settings.allows_partial_inserts)
        return fail_null(err, ERR_NOT_SUPPORTED,
                         "Table '%s.%s' of catalog '%s' has no transactions, so a write that fails would "
                         "leave some of its "
                         "rows. insert.non-transactional-insert.enabled=true allows that",
                         table->schema, table->name, database->catalog);
    Write *self = ARENA_NEW(arena, Write);
    *self = (Write){.write = {.open_sink = open_sink, .commit = commit, .is_remote = true},
                    .database = database,
                    .table = *table,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .arena = arena_child(arena)};
    return self;
}

bool database_check_name(const Database *database, const char *name, Error *err) {
    size_t most = database->kind->most_name_bytes;
    return !most || strlen(name) <= most ||
           fail_with(err, ERR_NOT_SUPPORTED,
                     "A name in catalog '%s' has at most %zu bytes, and '%s' has more", database->catalog,
                     most, name);
}

TableWrite *database_begin_create(Database *database, StoredTable table, ColumnDefs columns, Arena *arena,
                                  Error *err) {
    Write *self = create_write(database, &table, arena, err);
    TRY(self && database_check_name(database, table.name, err));
    FOR_EACH (def, columns) {
        StoredColumn column = {.name = def.name, .def = def};
        const char *type = database->kind->store_column(&column, arena);
        TRY(database_check_name(database, def.name, err) && (type || fail_column(database, &column, err)));
        LIST_PUSH(arena, &self->definitions,
                  string_format(arena, "%s %s%s", sql_name(database->kind->dialect, arena, def.name), type,
                                def.not_null ? " NOT NULL" : ""));
        LIST_PUSH(arena, &self->table.columns, column);
        LIST_PUSH(arena, &self->write.columns, column.def);
    }
    return &self->write;
}

TableWrite *database_begin_insert(Connector *connector, Table *table, Arena *arena, Error *err) {
    Write *self = create_write((Database *)connector, &((Selection *)table)->origin->stored, arena, err);
    TRY(self);
    self->write.has_defaults = true;
    FOR_EACH (column, table->columns) {
        column.not_null = false; // a default or a trigger may fill it
        if (!column.hidden)
            LIST_PUSH(arena, &self->write.columns, column);
    }
    return &self->write;
}

TableWrite *database_begin_delete(Table *table, Arena *arena, Error *err) {
    const Selection *selection = (const Selection *)table;
    if (!selection->origin)
        return fail_null(err, ERR_NOT_SUPPORTED, "Catalog '%s' does not delete rows by a subquery",
                         selection->database->catalog);
    Write *self = create_write(selection->database, &selection->origin->stored, arena, err);
    TRY(self);
    self->deletion =
        string_format(arena, "DELETE FROM %s%s", self->table.sql, selection_where(selection, arena));
    self->write.count = &self->deleted_count;
    return &self->write;
}
