// connector/iceberg/schema.h: Iceberg's schemas and types, to and from the engine's.
#pragma once
#include "connector/iceberg/documents.h"
#include "format/format.h"

// A schema is a struct, and its `root` a row whose children are the columns.
typedef struct Schema {
    int32_t id;
    json_t *json;
    FileField root; // it has no type
} Schema;

// Positions among children, outermost first.
typedef LIST(uint32_t) FieldPath;

MUST_USE bool schema_parse(json_t *json, Arena *arena, Schema *out, Error *err);
// The table's visible columns.
ColumnDefs schema_columns(const Schema *schema, Arena *arena);
// The field with this id that is reached through rows alone; or NULL. `path` may be NULL.
const FileField *schema_find(const FileField *parent, int32_t id, Arena *arena, FieldPath *path);
// In any letter case, unless one is spelled alike; or NULL.
const FileField *schema_child(const FileField *parent, const char *name, Arena *arena);
// Appends the names that lead to a field, with dots between them.
void schema_append_name(TextBuffer *out, const FileField *root, FieldPath path);
// The vector of the field at `path` within its column's.
const Vector *field_vector(const Vector *column, FieldPath path, Arena *arena);
// The JSON of a child's type: of a struct's field, a list's element, or a map's key or value.
json_t *type_json_part(const json_t *type, uint32_t index, bool *is_required);

// These take fresh ids from `*last_id`, and give the nearest type that Iceberg has.
MUST_USE json_t *type_to_json(const Type *type, int32_t *last_id, Arena *arena, Error *err);
MUST_USE json_t *column_to_json(const ColumnDef *column, int32_t id, int32_t *last_id, Arena *arena,
                                Error *err);

// A file's fields with the ids that a name mapping gives them; without a mapping, those of like-named
// `fields`.
FileFields fields_identify(FileFields file, const json_t *mapping, const FileField *fields, Arena *arena);
