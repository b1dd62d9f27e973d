// vector/arrow_schema.c: the Arrow schema of an SQL type.
#include "vector/arrow_export.h"

bool arrow_takes_text_of(const Type *type) {
    bool has_fraction = type->kind >= TYPE_TIME && type->kind <= TYPE_TIMESTAMP_TZ;
    return type->kind == TYPE_TIME_TZ || type->kind == TYPE_IPADDRESS || type->kind == TYPE_CHAR ||
           (has_fraction && type->precision > 9);
}

static char unit_letter(const Type *type) { return "smun"[arrow_fraction_digits(type) / 3]; }

static const char *format_of(Arena *arena, const Type *type) {
    switch (arrow_takes_text_of(type) ? TYPE_VARCHAR : type->kind) {
    case TYPE_UNKNOWN: return "n";
    case TYPE_BOOLEAN: return "b";
    case TYPE_TINYINT: return "c";
    case TYPE_SMALLINT: return "s";
    case TYPE_INTEGER: return "i";
    case TYPE_BIGINT: return "l";
    case TYPE_REAL: return "f";
    case TYPE_DOUBLE: return "g";
    case TYPE_DECIMAL: return string_format(arena, "d:%d,%d", type->precision, type->scale);
    case TYPE_VARCHAR:
    case TYPE_JSON: return "u";
    case TYPE_DATE: return "tdD";
    case TYPE_TIME: return string_format(arena, "tt%c", unit_letter(type));
    case TYPE_TIMESTAMP: return string_format(arena, "ts%c:", unit_letter(type));
    case TYPE_TIMESTAMP_TZ: return string_format(arena, "ts%c:UTC", unit_letter(type));
    case TYPE_INTERVAL_DAY: return "tDm";
    case TYPE_INTERVAL_YEAR: return "tin"; // pyarrow cannot show the interval that has only months
    case TYPE_UUID: return "w:16";
    case TYPE_ARRAY: return "+l";
    case TYPE_MAP: return "+m";
    case TYPE_ROW: return "+s";
    default: return "z";
    }
}

// The number of pairs, and then each key and value after its size.
static const char *extension_metadata(Arena *arena, const char *name) {
    const char *const parts[] = {"ARROW:extension:name", name, "ARROW:extension:metadata", ""};
    TextBuffer out = {.arena = arena};
    buffer_append(&out, (Text){(char *)&(int32_t){COUNT_OF(parts) / 2}, sizeof(int32_t)});
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        buffer_append(&out, (Text){(char *)&(int32_t){(int32_t)strlen(parts[i])}, sizeof(int32_t)});
        buffer_puts(&out, parts[i]);
    }
    return out.data;
}

static void release_schema(ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++)
        ARROW_RELEASE(schema->children[i]);
    schema->release = NULL;
    arena_destroy(schema->private_data);
}

// Each node has its own arena, since its holder may move a child out and release the rest.
static void export_field(const Type *type, const char *name, ArrowSchema *out) {
    Arena *arena = arena_create(NULL);
    uint32_t count = type->kind == TYPE_ROW ? type->fields.count : type_is_nested(type);
    *out = (ArrowSchema){.format = format_of(arena, type),
                         .name = text_to_string(arena, text_of(name)),
                         .metadata = type->kind == TYPE_UUID   ? extension_metadata(arena, "arrow.uuid")
                                     : type->kind == TYPE_JSON ? extension_metadata(arena, "arrow.json")
                                                               : NULL,
                         .flags = ARROW_FLAG_NULLABLE,
                         .n_children = count,
                         .children = ARENA_ARRAY(arena, ArrowSchema *, count),
                         .release = release_schema,
                         .private_data = arena};
    for (uint32_t i = 0; i < count; i++)
        out->children[i] = ARENA_NEW(arena, ArrowSchema);
    if (type->kind == TYPE_ARRAY) {
        export_field(type_field(type, 0), "item", out->children[0]);
    } else if (type->kind == TYPE_MAP) {
        const TypeField parts[] = {{type_field(type, 0), "key", 0}, {type_field(type, 1), "value", 0}};
        export_field(&(Type){.kind = TYPE_ROW, .fields = {parts, 2, 0}}, "entries", out->children[0]);
        out->children[0]->flags = out->children[0]->children[0]->flags = 0;
    } else {
        for (uint32_t i = 0; i < count; i++) {
            TypeField field = type->fields.items[i];
            export_field(field.type, field.name ? field.name : string_format(arena, "field%u", i),
                         out->children[i]);
        }
    }
}

void arrow_export_schema(const Type *row, ArrowSchema *out) {
    export_field(row, "", out);
    out->flags = 0;
}
