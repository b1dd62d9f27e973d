// connector/database/selection.c: selections as SQL, and as bytes for a worker.
// A column is always named with its table: in ORDER BY, a bare name would mean an item of the SELECT first.
#include "connector/database/selection.h"

#include "type/type_codec.h"

Selection *selection_create(Database *database, StoredColumns columns, const char *from,
                            const char *qualifier, Arena *arena) {
    Selection *self = ARENA_NEW(arena, Selection);
    Term *terms = ARENA_ARRAY(arena, Term, columns.count);
    *self = (Selection){.table = {.ops = &selection_ops, .delegate = &database->delegate},
                        .database = database,
                        .terms = terms,
                        .from = from,
                        .table_count = 1};
    FOR_EACH (column, columns) {
        LIST_PUSH(arena, &self->table.columns, column.def);
        if (!column.def.type)
            continue;
        terms[column_at] = term_of_column(
            string_format(arena, "%s.%s", qualifier, sql_name(database->kind->dialect, arena, column.name)),
            column.def.type, column.form);
        terms[column_at].not_null = column.def.not_null && strcmp(column.form.value, "@") == 0;
    }
    return self;
}

const char *selection_where(const Selection *selection, Arena *arena) {
    TextBuffer out = {.arena = arena};
    FOR_EACH (condition, selection->conditions)
        buffer_printf(&out, " %s %s", condition_at ? "AND" : "WHERE", condition);
    return buffer_string(&out);
}

// Without columns it must still give its rows.
static const char *select_items(const Selection *selection, NameList items, Arena *arena) {
    return string_format(arena, "SELECT %s FROM %s%s%s",
                         items.count             ? sql_list(items, arena)
                         : selection->is_grouped ? "count(*) AS c"
                                                 : "true AS c",
                         selection->from, selection_where(selection, arena),
                         selection->tail ? selection->tail : "");
}

Selection *selection_reopen(const Selection *selection, const uint32_t *positions, uint32_t count,
                            const char *alias, bool is_nested, Arena *arena) {
    Selection *self = arena_copy(arena, selection, sizeof *selection);
    Term *terms = ARENA_ARRAY(arena, Term, count);
    NameList items = {0};
    is_nested |= selection->tail != NULL;
    self->terms = terms;
    self->table.columns = (ColumnDefs){0};
    self->conditions.capacity = 0;
    for (uint32_t i = 0; i < count; i++) {
        LIST_PUSH(arena, &self->table.columns, selection->table.columns.items[positions[i]]);
        terms[i] = selection->terms[positions[i]];
        if (!is_nested)
            continue;
        LIST_PUSH(arena, &items, string_format(arena, "%s AS c%u", terms[i].sql, i));
        terms[i].sql = string_format(arena, "%s.c%u", alias, i);
        terms[i].not_null = false;
    }
    if (is_nested) {
        self->from = string_format(arena, "(%s) %s", select_items(selection, items, arena), alias);
        self->conditions = (NameList){0};
        self->tail = NULL;
        self->is_grouped = false;
        self->origin = NULL;
        self->depth++;
    }
    return self;
}

TermWriter selection_writer(const Selection *selection, ExprList columns, Arena *arena) {
    const Database *database = selection->database;
    TermWriter writer = {
        arena, database->kind->dialect, {.arena = arena}, !database->settings.pushes_expressions};
    FOR_EACH (column, columns)
        term_writer_add(&writer, column, selection->terms[column_at]);
    return writer;
}

const char *selection_sql(const Selection *selection, const uint32_t *positions, uint32_t count,
                          const char *range, ExprList columns, ExprList conjuncts, Arena *arena) {
    const SqlDialect *dialect = selection->database->kind->dialect;
    Selection *self =
        conjuncts.count || range ? selection_reopen(selection, positions, count, "t", false, arena) : NULL;
    if (self) {
        TermWriter writer = selection_writer(self, columns, arena);
        FOR_EACH (conjunct, conjuncts) {
            const char *condition = term_condition(&writer, conjunct);
            if (condition)
                LIST_PUSH(arena, &self->conditions, condition);
        }
        if (range)
            LIST_PUSH(arena, &self->conditions, range);
        selection = self;
    }
    NameList items = {0};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t position = self ? i : positions[i];
        const Term *term = &selection->terms[position];
        const char *value = template_fill(arena, term->form.value, term->sql),
                   *type = dialect->wire_type
                               ? dialect->wire_type(selection->table.columns.items[position].type, arena)
                               : NULL;
        LIST_PUSH(arena, &items, type ? string_format(arena, "%s::%s", value, type) : value);
    }
    return select_items(selection, items, arena);
}

static void code_names(Codec *codec, NameList *names) {
    CODEC_LIST(codec, names);
    for (uint32_t i = 0; i < names->count; i++) {
        codec_string(codec, &names->items[i]);
        codec_require(codec, names->items[i]);
    }
}

static void code_term(Codec *codec, Term *term) {
    Form *form = &term->form;
    const char **const strings[] = {&term->sql,  &form->value,  &form->equal,   &form->order,
                                    &form->like, &form->number, &form->indexed, &form->collation};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        codec_string(codec, strings[i]);
    CODEC_FIELD(codec, form->is_zoned);
    CODEC_FIELD(codec, form->is_ascii_only);
    CODEC_FIELD(codec, form->indexes_ascii_only);
    codec_require(codec, term->sql && form->value);
}

void selection_codec(Codec *codec, Selection *selection) {
    ColumnDefs *columns = &selection->table.columns;
    CODEC_LIST(codec, columns);
    Term *terms = codec->reading ? ARENA_ARRAY(codec->arena, Term, columns->count) : (Term *)selection->terms;
    selection->terms = terms;
    for (uint32_t i = 0; i < columns->count; i++) {
        bool has_type = columns->items[i].type;
        codec_string(codec, &columns->items[i].name);
        CODEC_FIELD(codec, has_type);
        if (!has_type)
            continue;
        type_codec(codec, &columns->items[i].type);
        code_term(codec, &terms[i]);
    }
    codec_string(codec, &selection->from);
    code_names(codec, &selection->conditions);
    codec_string(codec, &selection->tail);
    CODEC_FIELD(codec, selection->is_grouped);
    CODEC_FIELD(codec, selection->is_passed);
    codec_string(codec, &selection->snapshot);
    codec_require(codec, selection->from);
}
