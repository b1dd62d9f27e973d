// sql/format.c: names, strings and types as SQL text.
#include "sql/format.h"

#include "sql/lexer.h"

static void append_quoted(TextBuffer *out, const char *prefix, const char *text, char quote) {
    buffer_printf(out, "%s%c", prefix, quote);
    for (; *text; text++)
        buffer_append(out, (Text){(char[]){*text, *text}, *text == quote ? 2 : 1});
    buffer_printf(out, "%c", quote);
}

void format_string(TextBuffer *out, const char *prefix, const char *text) {
    append_quoted(out, prefix, text, '\'');
}

void format_identifier(TextBuffer *out, const char *prefix, const char *name) {
    Lexer lexer = lexer_start(text_of(name));
    Token token = lexer_next(&lexer);
    if (token.kind != TOKEN_WORD || token.text.size != strlen(name))
        append_quoted(out, prefix, name, '"');
    else
        buffer_printf(out, "%s%s", prefix, name);
}

void format_type(TextBuffer *out, const char *prefix, const Type *type) {
    buffer_puts(out, prefix);
    if (type->kind == TYPE_DECIMAL)
        buffer_printf(out, "decimal(%d, %d)", type->precision, type->scale);
    else if (type->kind == TYPE_INTERVAL_DAY || type->kind == TYPE_INTERVAL_YEAR)
        buffer_puts(out,
                    type->kind == TYPE_INTERVAL_DAY ? "INTERVAL DAY TO SECOND" : "INTERVAL YEAR TO MONTH");
    else
        buffer_puts(out, type->kind == TYPE_ROW ? "ROW"
                         : type->fields.count   ? kind_with_fields_name(type->kind)
                                                : type->name);
    for (uint32_t i = 0; i < type->fields.count; i++) {
        const TypeField *field = &type->fields.items[i];
        buffer_puts(out, i ? ", " : "(");
        if (field->name)
            format_identifier(out, "", field->name);
        format_type(out, field->name ? " " : "", field->type);
    }
    buffer_puts(out, type->fields.count ? ")" : "");
}
