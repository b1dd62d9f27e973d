// connector/iceberg/partition.c: partition specs as JSON, and as the property `partitioning`.
#include "connector/iceberg/partition.h"
#include "type/value_key.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum { FIRST_FIELD_ID = 1000 };

static const char *const transform_names[] = {"identity", "year", "month",  "day",
                                              "hour",     "void", "bucket", "truncate"};
static const char *const name_suffixes[] = {"",      "_year", "_month",  "_day",
                                            "_hour", "_null", "_bucket", "_trunc"};

static bool has_width(Transform transform) { return transform >= TRANSFORM_BUCKET; }

// Moves past the name of a transform that `*at` begins with.
static bool take_transform(const char **at, Transform *out) {
    for (*out = 0; *out < COUNT_OF(transform_names); ++*out) {
        size_t size = strlen(transform_names[*out]);
        if (strncasecmp(*at, transform_names[*out], size) == 0) {
            *at += size;
            return true;
        }
    }
    return false;
}

static bool take_width(const char **at, int32_t *out) {
    char *end;
    long long width = strtoll(*at, &end, 10);
    *at = end;
    *out = (int32_t)width;
    return width > 0 && width <= INT32_MAX;
}

static bool take_mark(const char **at, char mark) {
    *at += strspn(*at, " ");
    TRY(**at == mark);
    *at += mark != '\0';
    return true;
}

// NULL if the transform does not take the source's type.
static const Type *result_type(Transform transform, const Type *source) {
    TRY(source && !type_is_nested(source));
    bool is_timestamp = source->kind == TYPE_TIMESTAMP || source->kind == TYPE_TIMESTAMP_TZ;
    switch (transform) {
    case TRANSFORM_IDENTITY:
    case TRANSFORM_VOID: return source;
    case TRANSFORM_YEAR:
    case TRANSFORM_MONTH: return is_timestamp || source->kind == TYPE_DATE ? &type_integer : NULL;
    case TRANSFORM_DAY: return is_timestamp || source->kind == TYPE_DATE ? &type_date : NULL;
    case TRANSFORM_HOUR: return is_timestamp ? &type_integer : NULL;
    case TRANSFORM_BUCKET:
        return type_is_float(source) || source->kind == TYPE_BOOLEAN ? NULL : &type_integer;
    case TRANSFORM_TRUNCATE: return type_is_exact(source) || source->layout == LAYOUT_STR ? source : NULL;
    }
    UNREACHABLE();
}

PartitionSpec spec_parse(int32_t id, json_t *fields, Schemas schemas, Arena *arena) {
    PartitionSpec spec = {.id = id, .json = fields};
    JSON_EACH (json, fields) {
        PartitionField field = {
            .name = json_text_or(json, "name", ""),
            .id = (int32_t)json_number_or(json, "field-id", FIRST_FIELD_ID + (int64_t)json_at),
            .source_id = (int32_t)json_number_or(json, "source-id", NO_FIELD_ID)};
        const char *transform = json_text_or(json, "transform", ""), *at = transform;
        bool is_known = take_transform(&at, &field.transform) &&
                        (!has_width(field.transform) ||
                         (take_mark(&at, '[') && take_width(&at, &field.width) && take_mark(&at, ']'))) &&
                        !*at;
        for (uint32_t i = schemas.count; i-- && !field.source_type;) {
            const FileField *source = schema_find(&schemas.items[i].root, field.source_id, arena, NULL);
            field.source_type = source ? source->type : NULL;
        }
        if (field.transform == TRANSFORM_VOID && !field.source_type)
            field.source_type = &type_integer;
        field.type = is_known ? result_type(field.transform, field.source_type) : NULL;
        if (!field.type) {
            spec.fault =
                string_format(arena, "The partition field '%s' has an unknown source or transform: %s",
                              field.name, transform);
            continue;
        }
        spec.is_partitioned |= field.transform != TRANSFORM_VOID;
        LIST_PUSH(arena, &spec.fields, field);
    }
    return spec;
}

// A name, plain or in double quotes.
static const char *take_name(const char **at, Arena *arena) {
    TextBuffer name = {.arena = arena};
    if (!take_mark(at, '"')) {
        for (; isalnum((unsigned char)**at) || **at == '_'; ++*at)
            buffer_append(&name, (Text){*at, 1});
        return name.data;
    }
    for (; **at && (**at != '"' || *++*at == '"'); ++*at)
        buffer_append(&name, (Text){*at, 1});
    return (*at)[-1] == '"' ? name.data : NULL;
}

// A column, or with dots a field of a row.
static const FileField *find_source(const FileField *parent, const char *name, Arena *arena) {
    const FileField *found = schema_child(parent, name, arena);
    const char *dot = strchr(name, '.');
    if (found || !dot)
        return found;
    found = schema_child(parent, text_to_string(arena, (Text){name, (size_t)(dot - name)}), arena);
    return found && found->type && found->type->kind == TYPE_ROW ? find_source(found, dot + 1, arena) : NULL;
}

#define fail_partitioning(err, format, ...) \
    fail_with(err, ERR_INVALID_TABLE_PROPERTY, "Unable to parse partitioning value: " format, __VA_ARGS__)

static bool field_from_text(const char *text, const Schema *schema, Arena *arena, PartitionField *out,
                            Error *err) {
    const char *at = text;
    bool is_call = take_transform(&at, &out->transform) && take_mark(&at, '(');
    if (!is_call) {
        at = text;
        out->transform = TRANSFORM_IDENTITY;
    }
    const char *name = take_name(&at, arena);
    if (!name || (has_width(out->transform) && !(take_mark(&at, ',') && take_width(&at, &out->width))) ||
        (is_call && !take_mark(&at, ')')) || !take_mark(&at, '\0'))
        return fail_partitioning(err, "Invalid partition field declaration: %s", text);
    const FileField *source = find_source(&schema->root, name, arena);
    if (!source)
        return fail_partitioning(err, "Cannot find source column: %s", name);
    if (!result_type(out->transform, source->type))
        return fail_partitioning(err, "Invalid source type %s for transform: %s",
                                 source->type ? source->type->name : source->foreign_type,
                                 transform_names[out->transform]);
    FieldPath path = {0};
    TextBuffer own_name = {.arena = arena};
    schema_find(&schema->root, out->source_id = source->id, arena, &path);
    schema_append_name(&own_name, &schema->root, path);
    buffer_puts(&own_name, name_suffixes[out->transform]);
    out->name = own_name.data;
    return out->transform == TRANSFORM_IDENTITY || !schema_child(&schema->root, out->name, arena) ||
           fail_partitioning(err, "Cannot create partition from name that exists in schema: %s", out->name);
}

static const json_t *find_field(const json_t *specs, int32_t source_id, const char *transform,
                                const char *name) {
    JSON_EACH (spec, specs)
        JSON_EACH (field, json_object_get(spec, "fields"))
            if (name ? strcmp(json_text_or(field, "name", ""), name) == 0
                     : json_number_or(field, "source-id", -1) == source_id &&
                           strcmp(json_text_or(field, "transform", ""), transform) == 0)
                return field;
    return NULL;
}

static bool counts_time(Transform transform) {
    return transform >= TRANSFORM_YEAR && transform <= TRANSFORM_HOUR;
}

json_t *spec_from_texts(NameList texts, const Schema *schema, const json_t *specs, int32_t last_id,
                        Arena *arena, Error *err) {
    json_t *fields = json_kept(arena, json_array());
    PartitionField *parsed = ARENA_ARRAY(arena, PartitionField, texts.count);
    FOR_EACH (text, texts) {
        PartitionField *field = &parsed[text_at];
        TRY(field_from_text(text, schema, arena, field, err));
        for (const PartitionField *other = parsed; other < field; other++)
            TRY(other->source_id != field->source_id ||
                (other->transform != field->transform &&
                 !(counts_time(other->transform) && counts_time(field->transform))) ||
                fail_partitioning(err, "Cannot add redundant partition: %s", text));
        const char *transform = transform_names[field->transform];
        if (has_width(field->transform))
            transform = string_format(arena, "%s[%d]", transform, field->width);
        const json_t *known = find_field(specs, field->source_id, transform, NULL);
        int32_t id = known ? (int32_t)json_number_or(known, "field-id", 0) : ++last_id;
        if (has_width(field->transform) && find_field(specs, 0, "", field->name))
            field->name = string_format(arena, "%s_%d", field->name, field->width);
        json_array_append_new(fields, json_pack("{ss ss si si}", "name",
                                                json_text_or(known, "name", field->name), "transform",
                                                transform, "source-id", field->source_id, "field-id", id));
    }
    return fields;
}

static void append_quoted(TextBuffer *out, const char *name) {
    bool is_plain =
        !isdigit((unsigned char)*name) && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")];
    buffer_puts(out, is_plain ? "" : "\"");
    for (; *name; name++)
        buffer_append(out, *name == '"' ? text_of("\"\"") : (Text){name, 1});
    buffer_puts(out, is_plain ? "" : "\"");
}

NameList spec_to_texts(const PartitionSpec *spec, const Schema *schema, Arena *arena) {
    NameList texts = {0};
    FOR_EACH (field, spec->fields) {
        FieldPath path = {0};
        TextBuffer name = {.arena = arena}, text = {.arena = arena};
        if (!schema_find(&schema->root, field.source_id, arena, &path))
            continue;
        schema_append_name(&name, &schema->root, path);
        if (field.transform != TRANSFORM_IDENTITY)
            buffer_printf(&text, "%s(", transform_names[field.transform]);
        append_quoted(&text, buffer_string(&name));
        if (has_width(field.transform))
            buffer_printf(&text, ", %d", field.width);
        buffer_puts(&text, field.transform == TRANSFORM_IDENTITY ? "" : ")");
        LIST_PUSH(arena, &texts, text.data);
    }
    return texts;
}

Text partition_key(const PartitionSpec *spec, const Value *values, Arena *arena) {
    TextBuffer key = {.arena = arena};
    buffer_append(&key, (Text){(const char *)&spec->id, sizeof spec->id});
    FOR_EACH (field, spec->fields) {
        Value value = values[field_at];
        value_append_key(&key, field.type, value);
        if (type_is_float(field.type) && !value.is_null && value.number == 0) // these are two partitions
            buffer_puts(&key, signbit(value.number) ? "-" : "+");
    }
    return buffer_text(&key);
}
