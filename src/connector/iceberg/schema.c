// connector/iceberg/schema.c: the mapping of types is Trino's.
#include "connector/iceberg/schema.h"
#include "base/names.h"
#include "vector/nested.h"

#include <stdio.h>

enum { MAX_DEPTH = 100, MICROS = 6 };

typedef struct Primitive {
    const char *name;
    TypeKind kind;
    const Type *type; // NULL for those that count microseconds
} Primitive;

// The first of a name is how it is read.
static const Primitive primitives[] = {
    {"boolean", TYPE_BOOLEAN, &type_boolean}, {"int", TYPE_INTEGER, &type_integer},
    {"int", TYPE_SMALLINT, &type_smallint},   {"int", TYPE_TINYINT, &type_tinyint},
    {"long", TYPE_BIGINT, &type_bigint},      {"float", TYPE_REAL, &type_real},
    {"double", TYPE_DOUBLE, &type_double},    {"date", TYPE_DATE, &type_date},
    {"string", TYPE_VARCHAR, &type_varchar},  {"binary", TYPE_VARBINARY, &type_varbinary},
    {"uuid", TYPE_UUID, &type_uuid},          {"time", TYPE_TIME, NULL},
    {"timestamp", TYPE_TIMESTAMP, NULL},      {"timestamptz", TYPE_TIMESTAMP_TZ, NULL},
};

static const Type *primitive_named(const char *name, Arena *arena) {
    for (const Primitive *known = primitives; known < primitives + COUNT_OF(primitives); known++)
        if (strcmp(known->name, name) == 0)
            return known->type ? known->type : type_sized(arena, known->kind, MICROS);
    int precision, scale;
    // NOLINTNEXTLINE(cert-err34-c): two digits cannot overflow
    if (sscanf(name, "decimal(%2d ,%2d", &precision, &scale) == 2 && precision > 0 &&
        precision <= DECIMAL_MAX_PRECISION && scale >= 0 && scale <= precision)
        return type_decimal(arena, precision, scale);
    return strncmp(name, "fixed[", 6) == 0 ? &type_varbinary : NULL;
}

static TypeKind kind_of(const json_t *type) {
    const char *name = json_text_or(type, "type", "");
    return strcmp(name, "struct") == 0 ? TYPE_ROW
           : strcmp(name, "list") == 0 ? TYPE_ARRAY
           : strcmp(name, "map") == 0  ? TYPE_MAP
                                       : TYPE_UNKNOWN;
}

json_t *type_json_part(const json_t *type, uint32_t index, bool *is_required) {
    TypeKind kind = kind_of(type);
    const json_t *holder = kind == TYPE_ROW ? json_array_get(json_object_get(type, "fields"), index) : type;
    const char *flag = kind == TYPE_ROW     ? "required"
                       : kind == TYPE_ARRAY ? "element-required"
                                            : "value-required";
    *is_required = (kind == TYPE_MAP && !index) || json_is_true(json_object_get(holder, flag));
    return json_object_get(holder, kind == TYPE_ROW     ? "type"
                                   : kind == TYPE_ARRAY ? "element"
                                   : index              ? "value"
                                                        : "key");
}

static bool parse_type(const json_t *json, uint32_t depth, Arena *arena, FileField *out, Error *err);

static bool parse_children(const json_t *json, uint32_t depth, Arena *arena, FileField *out, Error *err) {
    TypeKind kind = kind_of(json);
    const json_t *fields = json_object_get(json, "fields");
    if (kind == TYPE_UNKNOWN || depth > MAX_DEPTH)
        return fail_metadata(err, "a type is malformed or too deep");
    size_t count = kind == TYPE_ROW ? json_array_size(fields) : kind == TYPE_MAP ? 2 : 1;
    for (uint32_t i = 0; i < count; i++) {
        const json_t *field = json_array_get(fields, i);
        const char *name = kind == TYPE_ROW     ? json_text_or(field, "name", NULL)
                           : kind == TYPE_ARRAY ? "element"
                           : i                  ? "value"
                                                : "key";
        int64_t id = kind == TYPE_ROW ? json_number_or(field, "id", -1)
                                      : json_number_or(json, string_format(arena, "%s-id", name), -1);
        if (!name || id < 0 || id > INT32_MAX)
            return fail_metadata(err, "a field lacks its name or id");
        FileField child = {.name = name, .id = (int32_t)id};
        TRY(parse_type(type_json_part(json, i, &child.is_required), depth + 1, arena, &child, err));
        LIST_PUSH(arena, &out->children, child);
    }
    return true;
}

static bool parse_type(const json_t *json, uint32_t depth, Arena *arena, FileField *out, Error *err) {
    if (json_is_string(json)) {
        out->type = primitive_named(json_string_value(json), arena);
        out->foreign_type = out->type ? NULL : json_string_value(json);
        return true;
    }
    TRY(parse_children(json, depth, arena, out, err));
    TypeList types = {0};
    NameList names = {0};
    out->foreign_type = out->children.count ? NULL : "empty struct";
    FOR_EACH (child, out->children) {
        out->foreign_type = child.type ? out->foreign_type : child.foreign_type;
        LIST_PUSH(arena, &types, child.type);
        LIST_PUSH(arena, &names, child.name);
    }
    if (!out->foreign_type)
        out->type =
            type_compound(arena, kind_of(json), types, kind_of(json) == TYPE_ROW ? names.items : NULL);
    return true;
}

bool schema_parse(json_t *json, Arena *arena, Schema *out, Error *err) {
    *out =
        (Schema){.id = (int32_t)json_number_or(json, "schema-id", 0), .json = json, .root.id = NO_FIELD_ID};
    TRY(kind_of(json) == TYPE_ROW || fail_metadata(err, "a schema is not a struct"));
    return parse_children(json, 0, arena, &out->root, err);
}

ColumnDefs schema_columns(const Schema *schema, Arena *arena) {
    ColumnDefs columns = {0};
    FOR_EACH (field, schema->root.children) {
        const json_t *json = json_array_get(json_object_get(schema->json, "fields"), field_at);
        LIST_PUSH(arena, &columns,
                  (ColumnDef){.name = name_lower(arena, text_of(field.name)),
                              .type = field.type,
                              .foreign_type = field.foreign_type,
                              .comment = json_text_or(json, "doc", NULL),
                              .not_null = json_is_true(json_object_get(json, "required"))});
    }
    return columns;
}

const FileField *schema_find(const FileField *parent, int32_t id, Arena *arena, FieldPath *path) {
    FOR_EACH (child, parent->children) {
        if (path)
            LIST_PUSH(arena, path, child_at);
        const FileField *found = child.id == id ? &parent->children.items[child_at]
                                 : child.type && child.type->kind == TYPE_ROW
                                     ? schema_find(&child, id, arena, path)
                                     : NULL;
        if (found)
            return found;
        if (path)
            path->count--;
    }
    return NULL;
}

const FileField *schema_child(const FileField *parent, const char *name, Arena *arena) {
    FOR_EACH (child, parent->children)
        if (strcmp(child.name, name) == 0)
            return &parent->children.items[child_at];
    name = name_lower(arena, text_of(name));
    FOR_EACH (child, parent->children)
        if (strcmp(name_lower(arena, text_of(child.name)), name) == 0)
            return &parent->children.items[child_at];
    return NULL;
}

void schema_append_name(TextBuffer *out, const FileField *root, FieldPath path) {
    FOR_EACH (position, path) {
        root = &root->children.items[position];
        buffer_printf(out, "%s%s", position_at ? "." : "", root->name);
    }
}

const Vector *field_vector(const Vector *column, FieldPath path, Arena *arena) {
    for (uint32_t i = 1; i < path.count; i++)
        column = rows_field(arena, vector_flatten(arena, column), path.items[i]);
    return column;
}

static json_t *struct_to_json(const Type *type, int32_t *last_id, Arena *arena, Error *err) {
    json_t *json = json_kept(arena, json_pack("{ss s[]}", "type", "struct", "fields"));
    json_t *seen = json_kept(arena, json_object());
    int32_t first_id = *last_id + 1;
    *last_id += (int32_t)type->fields.count;
    FOR_EACH (field, type->fields) {
        if (!field.name)
            return fail_null(err, ERR_NOT_SUPPORTED, "Row type field does not have a name: %s", type->name);
        const char *lower = name_lower(arena, text_of(field.name));
        if (json_object_get(seen, lower))
            return fail_null(err, ERR_DUPLICATE_COLUMN_NAME, "Field name '%s' specified more than once",
                             lower);
        json_object_set(seen, lower, json_true());
        json_t *member = column_to_json(&(ColumnDef){.name = field.name, .type = field.type},
                                        first_id + (int32_t)field_at, last_id, arena, err);
        TRY(member);
        json_array_append(json_object_get(json, "fields"), member);
    }
    return json;
}

json_t *type_to_json(const Type *type, int32_t *last_id, Arena *arena, Error *err) {
    if (type->depth >= MAX_DEPTH)
        return fail_null(err, ERR_NOT_SUPPORTED, "Iceberg types may be nested %d deep", MAX_DEPTH - 1);
    TypeKind kind = type->kind == TYPE_CHAR ? TYPE_VARCHAR : type->kind;
    for (const Primitive *known = primitives; known < primitives + COUNT_OF(primitives); known++)
        if (known->kind == kind)
            return json_kept(arena, json_string(known->name));
    if (kind == TYPE_DECIMAL)
        return json_kept(arena, json_sprintf("decimal(%d, %d)", type->precision, type->scale));
    if (kind == TYPE_ROW)
        return struct_to_json(type, last_id, arena, err);
    if (!type_is_nested(type))
        return fail_null(err, ERR_NOT_SUPPORTED, "Type not supported for Iceberg: %s", type->name);
    int32_t ids[2];
    json_t *parts[2];
    FOR_EACH (field, type->fields) {
        ids[field_at] = ++*last_id;
        TRY(parts[field_at] = type_to_json(field.type, last_id, arena, err));
    }
    return json_kept(arena,
                     kind == TYPE_ARRAY
                         ? json_pack("{ss si sO sb}", "type", "list", "element-id", ids[0], "element",
                                     parts[0], "element-required", false)
                         : json_pack("{ss si sO si sO sb}", "type", "map", "key-id", ids[0], "key", parts[0],
                                     "value-id", ids[1], "value", parts[1], "value-required", false));
}

json_t *column_to_json(const ColumnDef *column, int32_t id, int32_t *last_id, Arena *arena, Error *err) {
    json_t *type = type_to_json(column->type, last_id, arena, err);
    TRY(type);
    json_t *json = json_pack("{si ss sb sO ss*}", "id", id, "name", column->name, "required",
                             column->not_null, "type", type, "doc", column->comment);
    return json ? json_kept(arena, json) : fail_null(err, ERR_NOT_SUPPORTED, "A column's name is not UTF-8");
}

static const json_t *mapping_of(const json_t *mapping, const char *name) {
    JSON_EACH (entry, mapping)
        JSON_EACH (known, json_object_get(entry, "names"))
            if (json_is_string(known) && strcasecmp(json_string_value(known), name) == 0)
                return entry;
    return NULL;
}

static FileFields identify(FileFields file, TypeKind parent, const json_t *mapping, const FileField *fields,
                           Arena *arena) {
    FileFields out = {0};
    FOR_EACH (field, file) {
        const char *name = parent == TYPE_ARRAY ? "element"
                           : parent != TYPE_MAP ? field.name
                           : field_at           ? "value"
                                                : "key";
        const json_t *entry = mapping_of(mapping, name);
        const FileField *like = fields ? schema_child(fields, name, arena) : NULL;
        field.id = like ? like->id : (int32_t)json_number_or(entry, "field-id", NO_FIELD_ID);
        field.children = identify(field.children, field.type ? field.type->kind : TYPE_ROW,
                                  json_object_get(entry, "fields"), like, arena);
        LIST_PUSH(arena, &out, field);
    }
    return out;
}

FileFields fields_identify(FileFields file, const json_t *mapping, const FileField *fields, Arena *arena) {
    FOR_EACH (field, file)
        if (field.id != NO_FIELD_ID)
            return file;
    return identify(file, TYPE_ROW, mapping, mapping ? NULL : fields, arena);
}
