// sql/literal.c: the leaves of the grammar: names and literals.
#include "base/utf8.h"
#include "sql/grammar.h"

static void set_text(Ast *node, Text text) {
    node->text = text.data;
    node->text_size = text.size;
}

// What is between the token's quotes, which follow `prefix_size` bytes. The result is terminated.
static Text unquote(Parser *p, const Token *token, size_t prefix_size) {
    char quote = token->text.data[prefix_size];
    Text inside = {token->text.data + prefix_size + 1, token->text.size - prefix_size - 2};
    if (!utf8_is_valid(inside))
        parser_fail(p, token->position, ERR_SYNTAX_ERROR, "the quoted text is not valid UTF-8");
    char *plain = arena_alloc(p->arena, inside.size + 1);
    size_t size = 0;
    for (size_t i = 0; i < inside.size; i += inside.data[i] == quote ? 2 : 1)
        plain[size++] = inside.data[i];
    return (Text){plain, size};
}

bool is_identifier(const Token *token) {
    return token->kind == TOKEN_WORD || token->kind == TOKEN_QUOTED_NAME ||
           token->kind == TOKEN_BACKQUOTED_NAME || token->kind == TOKEN_DIGIT_NAME;
}

const Ast *parse_identifier(Parser *p) {
    if (!is_identifier(p->next)) {
        note_expected(p, "<identifier>");
        fail_mismatch(p);
    }
    const Token *token = advance(p);
    Text text = token->kind == TOKEN_QUOTED_NAME
                    ? unquote(p, token, 0)
                    : (Text){text_to_string(p->arena, token->text), token->text.size};
    const char *fault = NULL;
    if (token->kind == TOKEN_BACKQUOTED_NAME)
        fault = "backquoted identifiers are not supported; use double quotes to quote identifiers";
    else if (token->kind == TOKEN_DIGIT_NAME)
        fault = "identifiers must not start with a digit; surround the identifier with double quotes";
    else if (text.size == 0)
        fault = "Zero-length delimited identifier not allowed";
    else if (strlen(text.data) < text.size)
        fault = "identifiers must not hold a zero byte";
    if (fault)
        parser_fail(p, token->position, ERR_SYNTAX_ERROR, "%s", fault);
    Ast *node = node_begin(p, AST_IDENTIFIER, token);
    set_text(node, text);
    node->name = name_lower(p->arena, text);
    return node_end(p, node);
}

// Also a reserved word, since files have options such as `skip`, `escape` and `null`.
const Ast *parse_option_name(Parser *p) {
    if (p->next->kind != TOKEN_RESERVED)
        return parse_identifier(p);
    Ast *node = node_begin(p, AST_IDENTIFIER, p->next);
    node->name = name_lower(p->arena, advance(p)->text);
    set_text(node, text_of(node->name));
    return node_end(p, node);
}

const Ast *parse_name(Parser *p) {
    Ast *name = node_begin(p, AST_NAME, p->next);
    node_add(p, name, parse_identifier(p));
    while (!looking_at(p, ". *") && accept_phrase(p, "."))
        node_add(p, name, parse_identifier(p));
    return node_end(p, name);
}

static char parse_escape_character(Parser *p, SourcePos at) {
    if (!accept_phrase(p, "UESCAPE"))
        return '\\';
    if (p->next->kind != TOKEN_STRING) {
        note_expected(p, "<string>");
        fail_mismatch(p);
        return '\\';
    }
    Text text = unquote(p, advance(p), 0);
    char escape = text.data[0];
    if (text.size != 1 || escape <= ' ' || escape > '~' || digit_value(escape) < 16 || strchr("\"'+", escape))
        parser_fail(p, at, ERR_SYNTAX_ERROR, "Invalid Unicode escape character: %s", text.data);
    return escape;
}

// Undoes \XXXX, \+XXXXXX and \\. `text` is terminated.
static Text unescape_unicode(Parser *p, SourcePos at, Text text, char escape) {
    TextBuffer plain = {.arena = p->arena};
    for (size_t i = 0; i < text.size && !p->failed;) {
        if (text.data[i] != escape || text.data[++i] == escape) {
            buffer_append(&plain, (Text){&text.data[i++], 1});
            continue;
        }
        bool wide = text.data[i] == '+';
        size_t start = i + wide, end = start + (wide ? 6 : 4);
        int32_t code_point = 0;
        for (i = start; i < end && digit_value(text.data[i]) < 16; i++)
            code_point = code_point * 16 + (int32_t)digit_value(text.data[i]);
        int size = (int)(i - start);
        if (i < end)
            parser_fail(p, at, ERR_SYNTAX_ERROR, "Incomplete escape sequence: %.*s", size, &text.data[start]);
        else if (!unicode_is_scalar(code_point))
            parser_fail(p, at, ERR_SYNTAX_ERROR, "Invalid escaped character: %.*s", size, &text.data[start]);
        else
            buffer_commit(&plain, utf8_encode(code_point, buffer_reserve(&plain, UTF8_MAX_BYTES)));
    }
    return buffer_text(&plain);
}

static Text parse_string_text(Parser *p) {
    if (!is_string(p->next)) {
        note_expected(p, "<string>");
        fail_mismatch(p);
        return text_of("");
    }
    const Token *token = advance(p);
    if (token->kind == TOKEN_STRING)
        return unquote(p, token, 0);
    Text escaped = unquote(p, token, strlen("U&"));
    return unescape_unicode(p, token->position, escaped, parse_escape_character(p, token->position));
}

const Ast *parse_string(Parser *p) {
    Ast *node = node_begin(p, AST_STRING, p->next);
    set_text(node, parse_string_text(p));
    return node_end(p, node);
}

const Ast *parse_binary(Parser *p) {
    Ast *node = node_begin(p, AST_BINARY, p->next);
    Text hex = unquote(p, advance(p), strlen("X"));
    uint8_t *bytes = arena_alloc(p->arena, hex.size / 2 + 1);
    size_t digits = 0;
    for (size_t i = 0; i < hex.size; i++) {
        char c = hex.data[i];
        if (digit_value(c) < 16) {
            bytes[digits / 2] = (uint8_t)(bytes[digits / 2] << 4 | digit_value(c));
            digits++;
        } else if (c != ' ' && c != '\t' && c != '\r' && c != '\n') {
            parser_fail(p, node->position, ERR_SYNTAX_ERROR,
                        "Binary literal can only contain hexadecimal digits");
        }
    }
    if (digits % 2)
        parser_fail(p, node->position, ERR_SYNTAX_ERROR,
                    "Binary literal must contain an even number of digits");
    set_text(node, (Text){(const char *)bytes, digits / 2});
    return node_end(p, node);
}

// False if it does not fit.
static bool integer_value(const char *digits, bool negative, int64_t *value) {
    uint32_t base = digits[0] == '0' ? base_of_prefix(digits[1]) : 10;
    for (digits += base == 10 ? 0 : 2; *digits; digits++) {
        int64_t digit = digit_value(*digits);
        if (__builtin_mul_overflow(*value, base, value) ||
            __builtin_add_overflow(*value, negative ? -digit : digit, value))
            return false;
    }
    return true;
}

const Ast *parse_number(Parser *p) {
    const Token *first = p->next;
    bool negative = !is_number(first) && accept_phrase(p, "-");
    const Token *token = advance(p);
    char *text = arena_alloc(p->arena, token->text.size + 2);
    size_t size = 0;
    if (negative)
        text[size++] = '-';
    for (size_t i = 0; i < token->text.size; i++)
        if (token->text.data[i] != '_')
            text[size++] = token->text.data[i];
    Ast *node = node_begin(p, AST_INTEGER, first);
    if (token->kind != TOKEN_INTEGER) {
        node->kind = token->kind == TOKEN_DECIMAL ? AST_DECIMAL : AST_DOUBLE;
        set_text(node, (Text){text, size});
    } else if (!integer_value(text + negative, negative, &node->value)) {
        parser_fail(p, node->position, ERR_SYNTAX_ERROR, "Invalid numeric literal: %s", text);
    }
    return node_end(p, node);
}

const Ast *parse_unsigned(Parser *p) {
    if (p->next->kind != TOKEN_INTEGER) {
        note_expected(p, "<integer>");
        fail_mismatch(p);
    }
    return parse_number(p);
}

const Ast *parse_typed_literal(Parser *p) {
    Ast *node = node_begin(p, AST_TYPED_LITERAL, p->next);
    if (looking_at(p, "X"))
        parser_fail(p, node->position, ERR_SYNTAX_ERROR,
                    "Spaces are not allowed between 'X' and the starting quote of a binary literal");
    node->name = parse_type_name(p);
    set_text(node, parse_string_text(p));
    return node_end(p, node);
}

static const char *const interval_fields[] = {"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND", NULL};

bool is_interval_field(const Token *token) {
    for (const char *const *field = interval_fields; *field; field++)
        if (starts_with(token, *field))
            return true;
    return false;
}

const char *parse_interval_fields(Parser *p) {
    const char *from = expect_one_of(p, interval_fields);
    if (!accept_phrase(p, "TO"))
        return from;
    return string_format(p->arena, "%s to %s", from, expect_one_of(p, interval_fields));
}

// Without its field, INTERVAL '1' is a typed literal and INTERVAL - '1' a subtraction.
bool at_interval(const Parser *p) {
    const Token *value = p->next + 1 + (looking_at(p, "INTERVAL -") || looking_at(p, "INTERVAL +"));
    return looking_at(p, "INTERVAL") && is_string(value) &&
           (is_interval_field(value + 1) || starts_with(value + 1, "UESCAPE"));
}

const Ast *parse_interval(Parser *p) {
    Ast *node = node_begin(p, AST_INTERVAL, p->next);
    expect(p, "INTERVAL");
    if (!accept_phrase(p, "+") && accept_phrase(p, "-"))
        node->flags = AST_NEGATIVE;
    set_text(node, parse_string_text(p));
    node->name = parse_interval_fields(p);
    return node_end(p, node);
}
