// connector/files/binding.c: from the columns that a table wants to the projections that a reader takes.
#include "connector/files/binding.h"
#include "base/names.h"
#include "format/widen.h"

static uint64_t folded_hash(Arena *arena, const char *name) {
    return hash_text(text_of(name_lower(arena, text_of(name))));
}

// Of names that differ only in case, the one that is spelled alike.
static int32_t find_by_name(FieldIndex *index, const char *name, uint32_t likely, Arena *arena) {
    const FileField *fields = index->fields.items, *found = NULL;
    if (likely < index->fields.count && strcmp(fields[likely].name, name) == 0)
        return (int32_t)likely;
    if (!index->by_name.arena) {
        index->by_name.arena = arena;
        FOR_EACH (field, index->fields)
            map_put(&index->by_name, folded_hash(arena, field.name), &fields[field_at]);
    }
    const char *folded = name_lower(arena, text_of(name));
    uint32_t cursor = 0;
    for (const FileField *field; (field = map_next(&index->by_name, hash_text(text_of(folded)), &cursor));)
        if (strcmp(field->name, name) == 0 ||
            (!found && strcmp(name_lower(arena, text_of(field->name)), folded) == 0))
            found = field;
    return found ? (int32_t)(found - fields) : NO_SOURCE;
}

static int32_t find_by_id(FileFields fields, int32_t id, uint32_t likely) {
    for (uint32_t i = 0; id != NO_FIELD_ID && i < fields.count; i++)
        if (fields.items[(likely + i) % fields.count].id == id)
            return (int32_t)((likely + i) % fields.count);
    return NO_SOURCE;
}

static int32_t find_field(FieldIndex *index, ColumnMatch match, const FileField *wanted, uint32_t position,
                          Arena *arena) {
    switch (match) {
    case MATCH_NAME: return find_by_name(index, wanted->name, position, arena);
    case MATCH_ID: return find_by_id(index->fields, wanted->id, position);
    case MATCH_POSITION: return position < index->fields.count ? (int32_t)position : NO_SOURCE;
    }
    UNREACHABLE();
}

static Projection project_nulls(Arena *arena, const Type *type) {
    uint32_t count = type_is_nested(type) ? type->fields.count : 0;
    Projection *children = count ? ARENA_ARRAY(arena, Projection, count) : NULL;
    for (uint32_t i = 0; i < count; i++)
        children[i] = project_nulls(arena, type_field(type, i));
    return (Projection){NO_SOURCE, type, children};
}

static bool project(const Binder *binder, const FileField *wanted, FileFields siblings, int32_t source,
                    const FieldUse *use, const char *column, Projection *out, Error *err);

static bool project_parts(const Binder *binder, const FileField *wanted, const FileField *found,
                          const FieldUse *use, const char *column, Projection *out, Error *err) {
    bool is_row = wanted->type->kind == TYPE_ROW, is_partial = is_row && use && use->fields;
    FieldIndex index = {.fields = found->children};
    Projection *children = ARENA_ARRAY(binder->arena, Projection, wanted->children.count);
    FOR_EACH (child, wanted->children) {
        const FieldUse *child_use = is_partial ? use->fields[child_at] : NULL;
        int32_t source = is_partial && !child_use
                             ? NO_SOURCE
                             : find_field(&index, is_row ? binder->field_match : MATCH_POSITION, &child,
                                          child_at, binder->arena);
        TRY(project(binder, &child, found->children, source, child_use, column, &children[child_at], err));
    }
    out->children = children;
    return true;
}

static bool project(const Binder *binder, const FileField *wanted, FileFields siblings, int32_t source,
                    const FieldUse *use, const char *column, Projection *out, Error *err) {
    const FileField *found = source == NO_SOURCE ? NULL : &siblings.items[source];
    const Type *to = wanted->type;
    if (!found || (found->type && found->type->kind == TYPE_UNKNOWN)) {
        *out = project_nulls(binder->arena, to);
        out->source = source; // a sample's nulls may be followed by values
        return true;
    }
    const Type *from = found->type;
    if (!from)
        return fail_with(err, ERR_NOT_SUPPORTED, "Column %s of '%s' holds %s, which is not supported", column,
                         binder->file->path, found->foreign_type);
    *out = (Projection){source, to, NULL};
    if (type_is_nested(to) && from->kind == to->kind)
        return project_parts(binder, wanted, found, use, column, out, err);
    if (!type_is_nested(to) && (type_equal(from, to) || !binder->file->format->counts_rows))
        return true;
    if (!type_is_nested(to) && !type_is_nested(from)) {
        const Type *wider = format_widen(binder->arena, from, to);
        if (binder->only_widens ? wider && type_equal(wider, to) : format_converts(from, to))
            return true;
    }
    return fail_with(err, ERR_TYPE_MISMATCH, "Column %s holds %s in '%s', where its table has %s", column,
                     from->name, binder->file->path, to->name);
}

bool bind_column(Binder *binder, const FileField *wanted, uint32_t position, const FieldUse *use,
                 Projection *out, Error *err) {
    int32_t source = find_field(&binder->columns, binder->column_match, wanted, position, binder->arena);
    return project(binder, wanted, binder->columns.fields, source, use, wanted->name, out, err);
}
