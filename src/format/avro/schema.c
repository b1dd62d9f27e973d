// format/avro/schema.c: an Avro schema from its JSON.
#include "base/hash.h"
#include "format/avro/avro.h"
#include "format/bytes.h"

#include <jansson.h>

enum { MAX_DEPTH = 64 };

typedef struct Parser {
    Arena *arena;
    Map named; // by the hash of the name, without its namespace
    Error *err;
} Parser;

static const AvroType *parse_type(Parser *parser, const json_t *json, uint32_t level);

static const AvroType *fail_schema(Parser *parser) {
    fail_damaged(parser->err, "its Avro schema is malformed, recursive or too deep");
    return NULL;
}

static uint64_t name_hash(const char *name) {
    const char *dot = strrchr(name, '.');
    return hash_text(text_of(dot ? dot + 1 : name));
}

static bool find_kind(const char *name, AvroKind *out) {
    static const char *const names[] = {"null",   "boolean", "int",  "long",   "float", "double", "bytes",
                                        "string", "fixed",   "enum", "record", "array", "map"};
    for (*out = 0; *out < COUNT_OF(names); ++*out)
        if (strcmp(names[*out], name) == 0)
            return true;
    return false;
}

static bool add_field(Parser *parser, AvroType *type, const json_t *json, const json_t *id, uint32_t level) {
    AvroField field = {parse_type(parser, json, level + 1),
                       json_is_integer(id) ? (int32_t)json_integer_value(id) : -1};
    TRY(field.type);
    type->depth = MAX(type->depth, field.type->depth + 1);
    LIST_PUSH(parser->arena, &type->fields, field);
    return type->depth <= MAX_DEPTH || fail_schema(parser);
}

static const AvroType *parse_type(Parser *parser, const json_t *json, uint32_t level) {
    static const AvroType map_key = {.kind = AVRO_STRING};
    if (level > MAX_DEPTH)
        return fail_schema(parser);
    AvroType *type = ARENA_NEW(parser->arena, AvroType);
    if (json_is_array(json)) {
        type->kind = AVRO_UNION;
        for (size_t i = 0; i < json_array_size(json); i++)
            TRY(add_field(parser, type, json_array_get(json, i), NULL, level));
        return type;
    }
    const char *name = json_string_value(json_is_object(json) ? json_object_get(json, "type") : json);
    if (!name)
        return fail_schema(parser);
    if (!find_kind(name, &type->kind)) {
        const AvroType *named = map_get(&parser->named, name_hash(name));
        return named ? named : fail_schema(parser);
    }
    const json_t *fields = type->kind == AVRO_RECORD ? json_object_get(json, "fields") : NULL;
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *field = json_array_get(fields, i);
        TRY(add_field(parser, type, json_object_get(field, "type"), json_object_get(field, "field-id"),
                      level));
    }
    if (type->kind == AVRO_MAP)
        LIST_PUSH(parser->arena, &type->fields, (AvroField){&map_key, -1});
    if (type->kind == AVRO_MAP || type->kind == AVRO_ARRAY)
        TRY(add_field(parser, type, json_object_get(json, type->kind == AVRO_MAP ? "values" : "items"), NULL,
                      level));
    type->size_bytes = (size_t)json_integer_value(json_object_get(json, "size"));
    const char *own_name = json_string_value(json_object_get(json, "name"));
    if (own_name)
        map_put(&parser->named, name_hash(own_name), type);
    return type;
}

const AvroType *avro_parse_schema(Arena *arena, Text text, Error *err) {
    json_t *json = json_loadb(text.data, text.size, JSON_DECODE_ANY, NULL);
    const AvroType *type = parse_type(&(Parser){arena, {.arena = arena}, err}, json, 0);
    json_decref(json);
    return type;
}

const AvroValue *avro_field(const AvroValue *record, int32_t id) {
    if (record && record->type->kind == AVRO_RECORD)
        FOR_EACH (field, record->type->fields)
            if (field.id == id)
                return record->parts.items[field_at].type->kind == AVRO_NULL ? NULL
                                                                             : &record->parts.items[field_at];
    return NULL;
}
