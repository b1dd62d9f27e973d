// sql/cursor.c: what the parser's rules are made of: matching tokens, failing, and building nodes.
#include "sql/grammar.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

// Where the rest of the phrase begins, or NULL if the token is not its first word. No quoted token can match,
// as its text has its quotes.
static const char *match_word(const Token *token, const char *phrase) {
    size_t size = token->text.size;
    for (size_t i = 0; i < size; i++)
        if (phrase[i] == '\0' || ascii_upper(token->text.data[i]) != phrase[i])
            return NULL;
    return phrase[size] == ' ' ? phrase + size + 1 : phrase[size] == '\0' ? phrase + size : NULL;
}

// Moves both past the words that match.
static bool match_phrase(const Token **token, const char **phrase) {
    for (const char *rest; **phrase && (rest = match_word(*token, *phrase)); ++*token)
        *phrase = rest;
    return **phrase == '\0';
}

bool starts_with(const Token *token, const char *phrase) { return match_phrase(&token, &phrase); }

bool starts_row_limit(const Token *token) {
    bool counted = token[1].kind == TOKEN_INTEGER || starts_with(token + 1, "?");
    return (counted && (starts_with(token, "LIMIT") || starts_with(token, "OFFSET"))) ||
           starts_with(token, "LIMIT ALL") || starts_with(token, "FETCH FIRST") ||
           starts_with(token, "FETCH NEXT");
}

// The brackets inside `open` are already classified.
static BracketContent classify_bracket(const Parser *p, const Token *open) {
    const Token *first = open + 1;
    if (starts_with(first, "SELECT") || starts_with(first, "WITH") || starts_with(first, "VALUES") ||
        starts_with(first, "FROM") || (starts_with(first, "TABLE") && !starts_with(first, "TABLE (")))
        return HOLDS_QUERY;
    if (bracket_content(p, first) == HOLDS_OTHER)
        return HOLDS_OTHER;
    const Token *after = skip_brackets(p, first);
    if (starts_with(after, "UNION") || starts_with(after, "INTERSECT") || starts_with(after, "EXCEPT") ||
        starts_with(after, "ORDER") || starts_row_limit(after))
        return HOLDS_QUERY;
    return starts_with(after, ")") || after->kind == TOKEN_END ? HOLDS_BRACKETED_QUERY : HOLDS_OTHER;
}

static void find_brackets(Parser *p) {
    uint32_t count = (uint32_t)(p->end - p->tokens);
    Bracket *brackets = ARENA_ARRAY(p->arena, Bracket, count + 1 + MAX_LOOKAHEAD);
    p->brackets = brackets;
    LIST(uint32_t) closers = {0};
    for (uint32_t i = count; i-- > 0;) {
        if (starts_with(&p->tokens[i], ")")) {
            LIST_PUSH(p->arena, &closers, i);
        } else if (starts_with(&p->tokens[i], "(")) {
            brackets[i].width = (closers.count ? closers.items[--closers.count] : count) - i;
            brackets[i].content = classify_bracket(p, &p->tokens[i]);
        }
    }
}

void parser_start(Parser *p, Arena *arena, Text sql, SourcePos start, Error *err) {
    LIST(Token) tokens = {0};
    Lexer lexer = lexer_start(sql);
    lexer.position = start;
    for (uint32_t ends = 0; ends <= MAX_LOOKAHEAD; ends += tokens.items[tokens.count - 1].kind == TOKEN_END)
        LIST_PUSH(arena, &tokens, lexer_next(&lexer));
    *p = (Parser){.arena = arena, .err = err, .end = &tokens.items[tokens.count - 1 - MAX_LOOKAHEAD]};
    p->tokens = p->next = p->furthest = tokens.items;
    find_brackets(p);
}

const Token *advance(Parser *p) { return p->next < p->end ? p->next++ : p->next; }

static void note_miss(Parser *p, const Token *token, const char *expected) {
    if (token > p->furthest) {
        p->furthest = token;
        p->expected_count = 0;
    }
    if (token == p->furthest && p->expected_count < COUNT_OF(p->expected))
        p->expected[p->expected_count++] = expected;
}

void note_expected(Parser *p, const char *description) { note_miss(p, p->next, description); }

bool accept_phrase(Parser *p, const char *phrase) {
    const Token *token = p->next;
    bool matches = match_phrase(&token, &phrase);
    if (matches)
        p->next = token;
    else
        note_miss(p, token, phrase);
    return matches;
}

void expect(Parser *p, const char *phrase) {
    if (!accept_phrase(p, phrase))
        fail_mismatch(p);
}

const char *accept_one_of(Parser *p, const char *const *words) {
    for (; *words; words++)
        if (accept_phrase(p, *words))
            return name_lower(p->arena, text_of(*words));
    return NULL;
}

const char *expect_one_of(Parser *p, const char *const *words) {
    const char *word = accept_one_of(p, words);
    if (!word)
        fail_mismatch(p);
    return word ? word : "";
}

void parser_fail(Parser *p, SourcePos at, ErrorCode code, const char *format, ...) {
    if (p->failed)
        return;
    char message[2 * sizeof p->err->message]; // fail_at() cuts it neatly
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    fail_at(p->err, at, code, "%s", message);
    p->failed = true;
    p->next = p->end;
}

static int compare_strings(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const char *describe_expected(Parser *p) {
    const char **choices = p->expected;
    for (uint32_t i = 0; i < p->expected_count; i++)
        if (choices[i][0] != '<')
            choices[i] = string_format(p->arena, "'%.*s'", (int)strcspn(choices[i], " "), choices[i]);
    qsort(choices, p->expected_count, sizeof *choices, compare_strings);
    TextBuffer list = {.arena = p->arena};
    for (uint32_t i = 0; i < p->expected_count; i++)
        if (i == 0 || strcmp(choices[i], choices[i - 1]) != 0)
            buffer_printf(&list, "%s%s", i ? ", " : "", choices[i]);
    return buffer_string(&list);
}

void fail_mismatch(Parser *p) {
    enum { MAX_SHOWN_BYTES = 80 };
    if (p->failed)
        return;
    const Token *token = p->furthest;
    if (token->kind == TOKEN_UNCLOSED) {
        parser_fail(p, token->position, ERR_SYNTAX_ERROR, "this %s is never closed",
                    token->text.data[0] == '/' ? "comment" : "quote");
        return;
    }
    Text input = token->kind == TOKEN_END ? text_of("<EOF>") : token->text;
    size_t shown = MIN(input.size, MAX_SHOWN_BYTES);
    while (shown > 0 && shown < input.size && (input.data[shown] & 0xC0) == 0x80)
        shown--;
    parser_fail(p, token->position, ERR_SYNTAX_ERROR, "mismatched input '%.*s%s'. Expecting: %s", (int)shown,
                input.data, shown < input.size ? "..." : "", describe_expected(p));
}

void unsupported(Parser *p, SourcePos at, const char *feature) {
    parser_fail(p, at, ERR_NOT_SUPPORTED, "Stretto does not support %s", feature);
}

void refuse(Parser *p, const char *phrase, const char *feature) {
    if (looking_at(p, phrase))
        unsupported(p, p->next->position, feature);
}

static void check_depth(Parser *p, SourcePos at, uint32_t depth) {
    if (depth > AST_MAX_DEPTH)
        parser_fail(p, at, ERR_SYNTAX_ERROR, "statement is too large: it nests more than %d levels deep",
                    AST_MAX_DEPTH);
}

const Ast *parse_nested(Parser *p, Rule *rule) {
    check_depth(p, p->next->position, ++p->nesting);
    const Ast *result = rule(p);
    p->nesting--;
    return result;
}

const Ast *parse_bracketed(Parser *p, Rule *rule) {
    expect(p, "(");
    const Ast *result = rule(p);
    expect(p, ")");
    return result;
}

void add_list(Parser *p, Ast *node, Rule *item) {
    do
        node_add(p, node, item(p));
    while (accept_phrase(p, ","));
}

const Ast *parse_list(Parser *p, Rule *item) {
    Ast *list = node_begin(p, AST_LIST, p->next);
    add_list(p, list, item);
    return node_end(p, list);
}

const Ast *parse_bracketed_list(Parser *p, Rule *item) {
    expect(p, "(");
    const Ast *list = parse_list(p, item);
    expect(p, ")");
    return list;
}

const Ast *parse_after(Parser *p, const char *phrase, Rule *rule) {
    return accept_phrase(p, phrase) ? rule(p) : NULL;
}

Ast *node_begin(Parser *p, AstKind kind, const Token *first) {
    Ast *node = ARENA_NEW(p->arena, Ast);
    node->kind = kind;
    node->position = first->position;
    node->source.data = first->text.data;
    return node;
}

void node_set(Parser *p UNUSED, Ast *node, uint32_t index, const Ast *child) {
    node->children.items[index] = child;
}

void node_add(Parser *p, Ast *node, const Ast *child) {
    LIST_PUSH(p->arena, &node->children, NULL);
    node_set(p, node, node->children.count - 1, child);
}

const Ast *node_end(Parser *p, Ast *node) {
    if (p->failed)
        return node;
    Text last = p->next[-1].text;
    node->source.size = (size_t)(last.data + last.size - node->source.data);
    ast_seal(node);
    check_depth(p, node->position, node->depth);
    return node;
}

const Ast *node_around(Parser *p, AstKind kind, const Token *first, const Ast *child) {
    Ast *node = node_begin(p, kind, first);
    node_add(p, node, child);
    return node_end(p, node);
}
