// cli/secrets.c: finding the properties that hold secrets.
#include "cli/secrets.h"

#include "base/redact.h"
#include "base/scanner.h"
#include "sql/lexer.h"

static bool mentions_secret(Arena *arena, Text text, const char *ending) {
    static const char *const words[] = {"password", "secret", "secret-key", "credential", "token"};
    const char *string = text_to_string(arena, text);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasestr(string, string_format(arena, "%s%s", words[i], ending)))
            return true;
    return false;
}

// The value of the next "name" = 'value' whose name, or a parameter in it, is a secret's. Empty at the end.
static Text next_secret(Arena *arena, Lexer *lexer) {
    for (Token name = {0}, sign = {0}, value; (value = lexer_next(lexer)).kind != TOKEN_END;
         name = sign, sign = value) {
        if (name.kind != TOKEN_QUOTED_NAME || !text_equal(sign.text, text_of("=")) ||
            (value.kind != TOKEN_STRING && value.kind != TOKEN_UNCLOSED) ||
            memmem(value.text.data, value.text.size, "${ENV:", strlen("${ENV:")))
            continue;
        if (mentions_secret(arena, name.text, "\"") || mentions_secret(arena, value.text, "=") ||
            redact(arena, value.text, REDACT_SIGNED_URLS).size != value.text.size)
            return value.text;
    }
    return text_of("");
}

bool secrets_configure_catalog(Arena *arena, Text sql) {
    Lexer lexer = lexer_start(sql);
    return text_is_word(lexer_next(&lexer).text, "create") &&
           text_is_word(lexer_next(&lexer).text, "catalog") && next_secret(arena, &lexer).size;
}

Text secrets_hide(Arena *arena, Text sql) {
    sql = redact(arena, sql, REDACT_SIGNED_URLS);
    TextBuffer out = {.arena = arena};
    Lexer lexer = lexer_start(sql);
    const char *copied = sql.data;
    for (Text secret; (secret = next_secret(arena, &lexer)).size; copied = secret.data + secret.size) {
        buffer_append(&out, (Text){copied, (size_t)(secret.data - copied)});
        buffer_puts(&out, "***");
    }
    buffer_append(&out, (Text){copied, (size_t)(sql.data + sql.size - copied)});
    return buffer_text(&out);
}
