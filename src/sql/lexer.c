// sql/lexer.c: from SQL text to tokens. As in Trino, the longest match wins.
#include "sql/lexer.h"

// The helpers below take and return offsets from the token's start.
static char char_at(const Lexer *lexer, size_t offset) {
    return offset < (size_t)(lexer->end - lexer->at) ? ascii_upper(lexer->at[offset]) : '\0';
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_word_char(char c) { return (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_'; }
static bool is_continuation_byte(char c) { return (c & 0xC0) == 0x80; }

static size_t skip_word(const Lexer *lexer) {
    size_t end = 0;
    while (is_word_char(char_at(lexer, end)))
        end++;
    return end;
}

// Digits, each perhaps after one underscore.
static size_t skip_digits(const Lexer *lexer, size_t end, uint32_t base) {
    for (;;) {
        size_t digit = end + (char_at(lexer, end) == '_');
        if (digit_value(char_at(lexer, digit)) >= base)
            return end;
        end = digit + 1;
    }
}

static size_t skip_plain_digits(const Lexer *lexer, size_t end) {
    while (is_digit(char_at(lexer, end)))
        end++;
    return end;
}

static TokenKind scan_number(const Lexer *lexer, size_t *size) {
    uint32_t base = char_at(lexer, 0) == '0' ? base_of_prefix(char_at(lexer, 1)) : 10;
    TokenKind kind = TOKEN_INTEGER;
    size_t end = skip_digits(lexer, base == 10 ? 0 : 2, base);
    if (base != 10 && end == 2)
        end = 1;
    if (base == 10 && char_at(lexer, end) == '.') {
        kind = TOKEN_DECIMAL;
        end = is_digit(char_at(lexer, end + 1)) ? skip_digits(lexer, end + 1, 10) : end + 1;
    }
    if (base == 10 && char_at(lexer, end) == 'E' && !memchr(lexer->at, '_', end)) {
        size_t digits = end + 1 + (char_at(lexer, end + 1) == '+' || char_at(lexer, end + 1) == '-');
        if (is_digit(char_at(lexer, digits))) {
            kind = TOKEN_DOUBLE;
            end = skip_plain_digits(lexer, digits);
        }
    }
    *size = MAX(end, skip_word(lexer));
    return *size > end ? TOKEN_DIGIT_NAME : kind;
}

static TokenKind scan_quoted(const Lexer *lexer, TokenKind kind, size_t opening, size_t *size) {
    char quote = lexer->at[opening];
    for (const char *at = lexer->at + opening + 1; (at = memchr(at, quote, (size_t)(lexer->end - at)));
         at += 2) {
        *size = (size_t)(at + 1 - lexer->at);
        if (kind == TOKEN_BINARY || char_at(lexer, *size) != quote) // a doubled quote stands for one
            return kind;
    }
    *size = (size_t)(lexer->end - lexer->at);
    return TOKEN_UNCLOSED;
}

static size_t scan_symbol(const Lexer *lexer) {
    static const char pairs[][3] = {"<>", "!=", "<=", ">=", "||", "->", "=>"};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (char_at(lexer, 0) == pairs[i][0] && char_at(lexer, 1) == pairs[i][1])
            return 2;
    size_t size = 1;
    while (is_continuation_byte(char_at(lexer, size)))
        size++;
    return size;
}

static TokenKind scan_token(const Lexer *lexer, size_t *size) {
    char first = char_at(lexer, 0), second = char_at(lexer, 1);
    if (first == '\'')
        return scan_quoted(lexer, TOKEN_STRING, 0, size);
    if (first == '"')
        return scan_quoted(lexer, TOKEN_QUOTED_NAME, 0, size);
    if (first == '`')
        return scan_quoted(lexer, TOKEN_BACKQUOTED_NAME, 0, size);
    if (first == 'X' && second == '\'')
        return scan_quoted(lexer, TOKEN_BINARY, 1, size);
    if (first == 'U' && second == '&' && char_at(lexer, 2) == '\'')
        return scan_quoted(lexer, TOKEN_UNICODE_STRING, 2, size);
    if (is_digit(first) || (first == '.' && is_digit(second)))
        return scan_number(lexer, size);
    if (is_word_char(first)) {
        Text word = {lexer->at, *size = skip_word(lexer)};
        return is_reserved_word(word) ? TOKEN_RESERVED : TOKEN_WORD;
    }
    if (first == '/' && second == '*') { // a closed comment would have been skipped
        *size = (size_t)(lexer->end - lexer->at);
        return TOKEN_UNCLOSED;
    }
    *size = scan_symbol(lexer);
    return TOKEN_SYMBOL;
}

// The size of the space or comment that comes next, if any.
static size_t scan_blank(const Lexer *lexer) {
    char first = char_at(lexer, 0), second = char_at(lexer, 1);
    size_t left = (size_t)(lexer->end - lexer->at);
    if (first == '-' && second == '-') {
        size_t size = 2;
        while (size < left && lexer->at[size] != '\n' && lexer->at[size] != '\r')
            size++;
        return size;
    }
    if (first == '/' && second == '*') {
        for (size_t size = 4; size <= left; size++)
            if (lexer->at[size - 2] == '*' && lexer->at[size - 1] == '/')
                return size;
    }
    return first == ' ' || first == '\t' || first == '\n' || first == '\r';
}

static void move_on(Lexer *lexer, size_t size) {
    for (const char *end = lexer->at + size; lexer->at < end; lexer->at++) {
        if (*lexer->at == '\n')
            lexer->position = (SourcePos){lexer->position.line + 1, 1};
        else
            lexer->position.column += !is_continuation_byte(*lexer->at);
    }
}

Lexer lexer_start(Text sql) {
    bool marked = sql.size >= 3 && memcmp(sql.data, "\xEF\xBB\xBF", 3) == 0; // some editors' byte order mark
    return (Lexer){sql.data + (marked ? 3 : 0), sql.data + sql.size, {1, 1}};
}

Token lexer_next(Lexer *lexer) {
    for (size_t blank; (blank = scan_blank(lexer));)
        move_on(lexer, blank);
    Token token = {{lexer->at, 0}, lexer->position, TOKEN_END};
    if (lexer->at < lexer->end)
        token.kind = scan_token(lexer, &token.text.size);
    move_on(lexer, token.text.size);
    return token;
}
