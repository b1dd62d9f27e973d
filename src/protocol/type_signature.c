// protocol/type_signature.c: types on the wire.
#include "protocol/type_signature.h"

#include "base/reserved_words.h"
#include "protocol/json.h"

// The name without what is in its brackets.
static const char *raw_name(Arena *arena, const Type *type) {
    if (type->fields.count)
        return kind_with_fields_name(type->kind);
    const char *open = strchrnul(type->name, '('), *close = *open ? strchr(open, ')') + 1 : open;
    return string_format(arena, "%.*s%s", (int)(open - type->name), type->name, close);
}

static bool hides_precision(const Type *type, Dialect dialect) {
    return type->kind >= TYPE_TIME && type->kind <= TYPE_TIMESTAMP_TZ && !dialect.parametric_datetime;
}

static bool needs_quotes(const char *name) {
    return (*name >= '0' && *name <= '9') || is_reserved_word(text_of(name)) ||
           name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")];
}

static void append_field_name(TextBuffer *out, const char *name) {
    const char *quote = needs_quotes(name) ? "\"" : "";
    buffer_puts(out, quote);
    for (; *name; name++)
        buffer_printf(out, *name == '"' ? "%c\"" : "%c", *name);
    buffer_printf(out, "%s ", quote);
}

static void append_name(TextBuffer *out, const Type *type, Dialect dialect) {
    if (type->fields.count) {
        buffer_printf(out, "%s(", raw_name(out->arena, type));
        FOR_EACH (field, type->fields) {
            buffer_puts(out, !field_at ? "" : dialect.presto ? "," : ", ");
            if (field.name)
                append_field_name(out, field.name);
            append_name(out, field.type, dialect);
        }
        buffer_puts(out, ")");
    } else if (type->kind == TYPE_DECIMAL && !dialect.presto) {
        buffer_printf(out, "decimal(%d, %d)", type->precision, type->scale);
    } else if ((type->kind == TYPE_INTERVAL_DAY || type->kind == TYPE_INTERVAL_YEAR) && !dialect.presto) {
        buffer_puts(out,
                    type->kind == TYPE_INTERVAL_DAY ? "INTERVAL DAY TO SECOND" : "INTERVAL YEAR TO MONTH");
    } else {
        buffer_puts(out, hides_precision(type, dialect) ? raw_name(out->arena, type) : type->name);
    }
}

static void append_quoted_name(TextBuffer *out, const Type *type, Dialect dialect) {
    TextBuffer name = {.arena = out->arena};
    append_name(&name, type, dialect);
    json_append_text(out, buffer_text(&name));
}

static void append_signature(TextBuffer *out, const Type *type, Dialect dialect);

static void append_row_field(TextBuffer *out, TypeField field, Dialect dialect) {
    buffer_printf(out, "{\"kind\":\"%s\",\"value\":{",
                  dialect.presto ? "NAMED_TYPE_SIGNATURE" : "NAMED_TYPE");
    json_append_field(out, "\"fieldName\":{\"name\":", field.name);
    if (field.name)
        buffer_printf(out, "%s},",
                      !dialect.presto            ? ""
                      : needs_quotes(field.name) ? ",\"delimited\":true"
                                                 : ",\"delimited\":false");
    buffer_puts(out, "\"typeSignature\":");
    (dialect.presto ? append_quoted_name : append_signature)(out, field.type, dialect);
    buffer_puts(out, "}}");
}

// Presto's clients read the fields from here.
static void append_older_arguments(TextBuffer *out, const Type *type, Dialect dialect) {
    buffer_puts(out, "\"typeArguments\":[");
    FOR_EACH (field, type->fields) {
        buffer_puts(out, field_at ? "," : "");
        append_signature(out, field.type, dialect);
    }
    buffer_puts(out, "],\"literalArguments\":[");
    for (uint32_t i = 0; type->kind == TYPE_ROW && i < type->fields.count; i++) {
        buffer_puts(out, i ? "," : "");
        json_append_string(out, type->fields.items[i].name);
    }
    buffer_puts(out, "],");
}

static void append_signature(TextBuffer *out, const Type *type, Dialect dialect) {
    buffer_printf(out, "{\"rawType\":\"%s\",", raw_name(out->arena, type));
    if (dialect.presto)
        append_older_arguments(out, type, dialect);
    buffer_puts(out, "\"arguments\":[");
    FOR_EACH (field, type->fields) {
        buffer_puts(out, field_at ? "," : "");
        if (type->kind == TYPE_ROW) {
            append_row_field(out, field, dialect);
            continue;
        }
        buffer_printf(out, "{\"kind\":\"%s\",\"value\":", dialect.presto ? "TYPE_SIGNATURE" : "TYPE");
        append_signature(out, field.type, dialect);
        buffer_puts(out, "}");
    }
    uint32_t count =
        type->kind == TYPE_DECIMAL ? 2 : kind_has_parameters(type->kind) && !hides_precision(type, dialect);
    for (uint32_t i = 0; i < count; i++)
        buffer_printf(out, "%s{\"kind\":\"%s\",\"value\":%d}", i ? "," : "",
                      dialect.presto ? "LONG_LITERAL" : "LONG", i ? type->scale : type->precision);
    buffer_puts(out, "]}");
}

void type_signature_append(TextBuffer *out, const Type *type, Dialect dialect) {
    buffer_puts(out, "\"type\":");
    append_quoted_name(out, type, dialect);
    buffer_puts(out, ",\"typeSignature\":");
    append_signature(out, type, dialect);
}
