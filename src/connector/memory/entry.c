// connector/memory/entry.c: keeping and changing the definitions of tables and views.
#include "connector/memory/entry.h"

static const char *copy_string(Arena *arena, const char *string) {
    return string ? text_to_string(arena, text_of(string)) : NULL;
}

static const ViewDef *copy_view(Arena *arena, const ViewDef *view) {
    ViewDef *copy = arena_copy(arena, view, sizeof *view);
    copy->sql.data = text_to_string(arena, view->sql);
    copy->catalog = copy_string(arena, view->catalog);
    copy->schema = copy_string(arena, view->schema);
    copy->owner = copy_string(arena, view->owner);
    return copy;
}

Entry *entry_create(Budget *budget, const char *name, const Table *definition, StoredTable *rows) {
    Arena *arena = arena_create(budget);
    Entry *entry = ARENA_NEW(arena, Entry);
    *entry = (Entry){.name = copy_string(arena, name),
                     .definition = {.comment = copy_string(arena, definition->comment),
                                    .view = definition->view ? copy_view(arena, definition->view) : NULL},
                     .rows = rows,
                     .arena = arena,
                     .references = 1};
    FOR_EACH (column, definition->columns) {
        column.name = copy_string(arena, column.name);
        column.comment = copy_string(arena, column.comment);
        column.type = type_copy(arena, column.type);
        LIST_PUSH(arena, &entry->definition.columns, column);
    }
    if (rows)
        arena_defer(arena, stored_table_release, stored_table_retain(rows));
    return entry;
}

static ColumnDef *find_column(ColumnDefs columns, const char *name) {
    FOR_EACH (column, columns)
        if (strcmp(column.name, name) == 0)
            return &columns.items[column_at];
    return NULL;
}

// The engine has checked the names, but against a snapshot.
static bool change_column(Entry *entry, const TableChange *change, const char *value, Error *err) {
    ColumnDef *column = find_column(entry->definition.columns, change->column);
    if (!column)
        return fail_with(err, ERR_COLUMN_NOT_FOUND, "Column '%s' does not exist", change->column);
    if (change->kind == CHANGE_COLUMN_NAME && find_column(entry->definition.columns, value))
        return fail_with(err, ERR_COLUMN_ALREADY_EXISTS, "Column '%s' already exists", value);
    *(change->kind == CHANGE_COLUMN_NAME ? &column->name : &column->comment) = value;
    return true;
}

Entry *entry_change(const Entry *entry, const TableChange *change, Error *err) {
    Entry *changed = entry_create(arena_budget(entry->arena), entry->name, &entry->definition, entry->rows);
    const char *value = copy_string(changed->arena, change->value);
    if (change->kind == CHANGE_NAME) {
        changed->name = value;
    } else if (change->kind == CHANGE_COMMENT) {
        changed->definition.comment = value;
    } else if (!change_column(changed, change, value, err)) {
        entry_release(changed);
        return NULL;
    }
    return changed;
}

Entry *entry_retain(Entry *entry) {
    atomic_fetch_add(&entry->references, 1);
    return entry;
}

void entry_release(void *object) {
    Entry *entry = object;
    if (atomic_fetch_sub(&entry->references, 1) == 1)
        arena_destroy(entry->arena);
}
