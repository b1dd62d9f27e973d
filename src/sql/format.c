// sql/format.c: names, strings and queries as SQL text.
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
