// connector/files/partition_path.c: Hive's escapes, and the text of partition values.
#include "connector/files/partition_path.h"
#include "function/function.h"
#include "type/zone.h"

#include <ctype.h>
#include <stdlib.h>

static void append_escaped(TextBuffer *out, Text text) {
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        if (byte < ' ' || strchr("\"#%'*/:=?\\\x7f{[]^", byte))
            buffer_printf(out, "%%%02X", byte);
        else
            buffer_append(out, (Text){text.data + i, 1});
    }
}

const char *partition_escape(Arena *arena, Text text) {
    TextBuffer out = {.arena = arena};
    append_escaped(&out, text);
    return buffer_string(&out);
}

void partition_name_append(TextBuffer *out, const char *key, const Type *type, Value value) {
    TextBuffer text = {.arena = out->arena};
    if (!value.is_null)
        value_format(&text, type, value);
    append_escaped(out, text_of(key));
    buffer_puts(out, "=");
    append_escaped(out, text.size ? buffer_text(&text) : text_of(DEFAULT_PARTITION));
}

Text partition_unescape(Arena *arena, Text escaped) {
    char *text = text_to_string(arena, escaped), *out = text;
    for (const char *at = text; at < text + escaped.size; at++) {
        bool is_escape = *at == '%' && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2]);
        *out++ = is_escape ? (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at;
        at += is_escape ? 2 : 0;
    }
    *out = '\0';
    return (Text){text, (size_t)(out - text)};
}

bool partition_value_parse(Arena *arena, const char *key, const Type *type, Text text, Value *out,
                           Error *err) {
    static const Environment in_utc = {.zone = ZONE_UTC, .user = ""};
    *out = (Value){.is_null = text_equal(text, text_of(DEFAULT_PARTITION)), .text = text};
    if (out->is_null || type_equal(type, &type_varchar) || type->kind == TYPE_VARBINARY)
        return true;
    Error cause;
    Call call = {.environment = &in_utc, .arena = arena, .lasting = arena, .err = &cause};
    const Vector *given = vector_constant(arena, &type_varchar, *out, 1), *parsed = NULL;
    if ((call.function = function_resolve_cast(arena, &type_varchar, type, &cause)) &&
        (parsed = function_call(&call, &given, 1)))
        *out = vector_get(parsed, 0);
    // A cast cuts text that is too long.
    if (!parsed || (type->kind == TYPE_VARCHAR && out->text.size != text.size))
        return fail_with(err, ERR_HIVE_INVALID_PARTITION_VALUE,
                         "Invalid partition value '%.*s' for %s partition key: %s", (int)MIN(text.size, 200),
                         text.data, type->name, key);
    return true;
}
