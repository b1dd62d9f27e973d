// connector/database/pushdown.c: the work that a database takes over, as new selections.
#include "connector/database/selection.h"

// Within the limits of every kind: MySQL's on nesting and joins, PostgreSQL's on columns, Trino's on text.
enum { MOST_DEPTH = 30, MOST_TABLES = 30, MOST_COLUMNS = 1000, MOST_SQL_BYTES = 400000 };

static const Selection *selection_of(Scanned input) { return (const Selection *)input.table; }
static const DatabaseSettings *settings_of(Scanned input) { return &selection_of(input)->database->settings; }

static Selection *reopen(Scanned input, const char *alias, bool is_nested, Arena *arena) {
    return selection_reopen(selection_of(input), input.positions, input.columns.count, alias, is_nested,
                            arena);
}

static size_t sql_bytes(const Selection *self) {
    size_t size = strlen(self->from) + (self->tail ? strlen(self->tail) : 0);
    FOR_EACH (condition, self->conditions)
        size += strlen(condition);
    for (uint32_t i = 0; i < self->table.columns.count; i++)
        size += strlen(self->terms[i].sql);
    return size;
}

static Table *if_within_limits(Selection *self) {
    return self->depth <= MOST_DEPTH && self->table_count <= MOST_TABLES &&
                   sql_bytes(self) <= MOST_SQL_BYTES &&
                   (self->origin || self->table.columns.count <= MOST_COLUMNS)
               ? &self->table
               : NULL;
}

static Table *apply_filter(Scanned input, ExprList conjuncts, bool *is_taken, Arena *arena) {
    Selection *self = reopen(input, "t", false, arena);
    TermWriter writer = selection_writer(self, input.columns, arena);
    Map known = {.arena = arena};
    size_t size = sql_bytes(self);
    bool takes_any = false;
    FOR_EACH (condition, self->conditions)
        map_put(&known, hash_text(text_of(condition)), condition);
    FOR_EACH (conjunct, conjuncts) {
        const char *condition = term_condition(&writer, conjunct);
        if (!condition || size + strlen(condition) > MOST_SQL_BYTES)
            continue;
        takes_any = is_taken[conjunct_at] = true;
        const char *twin = map_get(&known, hash_text(text_of(condition))); // a hint has one
        if (twin && strcmp(twin, condition) == 0)
            continue;
        map_put(&known, hash_text(text_of(condition)), condition);
        LIST_PUSH(arena, &self->conditions, condition);
        size += strlen(condition);
    }
    return takes_any ? if_within_limits(self) : NULL;
}

// Where there are no nulls, their place is left unsaid, so that any index serves.
static void append_order(TextBuffer *out, const SqlDialect *dialect, const Term *key, SortOrder order) {
    if (!key->not_null && dialect->nulls_are_lowest && order.nulls_first == order.descending)
        buffer_printf(out, "(%s IS NULL)%s, ", key->sql, order.nulls_first ? " DESC" : "");
    buffer_printf(out, "%s%s", key->sql, order.descending ? " DESC" : "");
    if (!key->not_null && !dialect->nulls_are_lowest)
        buffer_puts(out, order.nulls_first ? " NULLS FIRST" : " NULLS LAST");
}

static Table *apply_top(Scanned input, ExprList keys, const SortOrder *orders, int64_t count, Arena *arena) {
    TRY((!keys.count || settings_of(input)->pushes_tops) && count <= INT32_MAX);
    Selection *self = reopen(input, "t", false, arena);
    TermWriter writer = selection_writer(self, input.columns, arena);
    TextBuffer tail = {.arena = arena};
    FOR_EACH (key, keys) {
        Term term;
        TRY(term_sort_key(&writer, key, &term));
        buffer_puts(&tail, key_at ? ", " : " ORDER BY ");
        append_order(&tail, writer.dialect, &term, orders[key_at]);
    }
    buffer_printf(&tail, " LIMIT %d", (int)count);
    self->tail = buffer_string(&tail);
    self->origin = NULL;
    return if_within_limits(self);
}

static Table *apply_aggregation(Scanned input, ExprList keys, ExprList aggregates, Arena *arena) {
    TRY(settings_of(input)->pushes_aggregations);
    Selection *self = reopen(input, "t", false, arena);
    TermWriter writer = selection_writer(self, input.columns, arena);
    Term *terms = ARENA_ARRAY(arena, Term, keys.count + aggregates.count);
    TextBuffer tail = {.arena = arena};
    self->table.columns = (ColumnDefs){0};
    FOR_EACH (expr, exprs_concat(arena, keys, aggregates)) {
        TRY((expr_at < keys.count ? term_group_key : term_aggregate)(&writer, expr, &terms[expr_at]));
        LIST_PUSH(arena, &self->table.columns, (ColumnDef){.name = "", .type = expr->type});
        if (expr_at < keys.count)
            buffer_printf(&tail, "%s%s", expr_at ? ", " : " GROUP BY ", terms[expr_at].sql);
    }
    self->terms = terms;
    self->tail = buffer_string(&tail);
    self->is_grouped = true;
    self->origin = NULL;
    return if_within_limits(self);
}

static Table *apply_join(DelegatedJoin kind, Scanned left, Scanned right, ExprList conjuncts, bool multiplies,
                         Arena *arena) {
    TRY(settings_of(left)->pushes_joins && (!multiplies || settings_of(left)->pushes_all_joins));
    Selection *self = reopen(left, "l", true, arena);
    const Selection *other = reopen(right, "r", true, arena);
    Term *terms = ARENA_ARRAY(arena, Term, left.columns.count + right.columns.count);
    memcpy(mempcpy(terms, self->terms, left.columns.count * sizeof *terms), other->terms,
           right.columns.count * sizeof *terms);
    self->terms = terms;
    TermWriter writer = selection_writer(self, exprs_concat(arena, left.columns, right.columns), arena);
    const char *condition = term_condition(&writer, expr_and(arena, conjuncts));
    TRY(condition);
    if (kind == DELEGATED_SEMI || kind == DELEGATED_ANTI) {
        LIST_PUSH(arena, &self->conditions,
                  string_format(arena, "%sEXISTS (SELECT 1 FROM %s WHERE %s)",
                                kind == DELEGATED_ANTI ? "NOT " : "", other->from, condition));
    } else {
        self->from = string_format(arena, "%s %sJOIN %s ON %s", self->from,
                                   kind == DELEGATED_LEFT ? "LEFT " : "", other->from, condition);
        FOR_EACH (column, other->table.columns)
            LIST_PUSH(arena, &self->table.columns, column);
    }
    self->table.joined.capacity = 0;
    LIST_PUSH(arena, &self->table.joined, other->table.name);
    FOR_EACH (name, other->table.joined)
        LIST_PUSH(arena, &self->table.joined, name);
    self->is_passed |= other->is_passed;
    self->depth = MAX(self->depth, other->depth) + 1;
    self->table_count += other->table_count;
    return if_within_limits(self);
}

static const char *describe(Scanned scan, Arena *arena) {
    return selection_sql(selection_of(scan), scan.positions, scan.columns.count, NULL, (ExprList){0},
                         (ExprList){0}, arena);
}

const Delegate database_delegate = {apply_filter,         apply_top, apply_aggregation,
                                    apply_join,           describe,  database_begin_scans,
                                    database_begin_delete};
