// sql/grammar.h: the parser's state and rules, private to this folder.
//
// The parser never backtracks. Where a bracket could open a query or something else, one pass over the tokens
// has already found out which.
//
// Only the first failure counts. It moves the parser to the end of the input, where nothing matches, so every
// rule finishes at once with a node that nobody will read. Rules therefore return no errors and never NULL,
// unless they are optional.
#pragma once
#include "base/names.h"
#include "sql/ast.h"
#include "sql/lexer.h"

typedef enum BracketContent {
    HOLDS_OTHER,
    HOLDS_QUERY,
    HOLDS_BRACKETED_QUERY, // ((SELECT 1)), which is also an expression or a relation in brackets
} BracketContent;

typedef struct Bracket {
    uint32_t width; // how many tokens further on it closes, or the input ends
    BracketContent content;
} Bracket;

enum { MAX_LOOKAHEAD = 4 };

typedef struct Parser {
    Arena *arena;
    Error *err;
    bool failed;
    const Token *tokens, *end; // `end` is a TOKEN_END, and MAX_LOOKAHEAD more follow it
    const Bracket *brackets;   // one for each token; zero for all but "("
    const Token *next;
    uint32_t nesting;
    struct Parameters *parameters;
    // The furthest token at which something did not match, and all that would have.
    const Token *furthest;
    const char *expected[96];
    uint32_t expected_count;
} Parser;

// cursor.c. A phrase is keywords in upper case and symbols, separated by single spaces: "ORDER BY", "ROW (".
void parser_start(Parser *p, Arena *arena, Text sql, SourcePos start, Error *err);
bool starts_with(const Token *token, const char *phrase);
static inline bool looking_at(const Parser *p, const char *phrase) { return starts_with(p->next, phrase); }
const Token *advance(Parser *p); // returns the token that it passes
// These note what they miss, for the message of a syntax error.
bool accept_phrase(Parser *p, const char *phrase);
void expect(Parser *p, const char *phrase);
void note_expected(Parser *p, const char *description); // such as "<identifier>"
// The first of the words, which end with NULL, that comes next, in lower case. NULL if none does.
const char *accept_one_of(Parser *p, const char *const *words);
const char *expect_one_of(Parser *p, const char *const *words);

void fail_mismatch(Parser *p);
PRINTF_LIKE(4, 5) void parser_fail(Parser *p, SourcePos at, ErrorCode code, const char *format, ...);
void unsupported(Parser *p, SourcePos at, const char *feature);
// Fails with NOT_SUPPORTED if the phrase comes next.
void refuse(Parser *p, const char *phrase, const char *feature);

static inline BracketContent bracket_content(const Parser *p, const Token *open) {
    return p->brackets[open - p->tokens].content;
}
// The token after the bracket that closes `token`, or just after it if it is no "(".
static inline const Token *skip_brackets(const Parser *p, const Token *token) {
    return token + p->brackets[token - p->tokens].width + 1;
}
// LIMIT, OFFSET and FETCH can be aliases too: the next token tells.
bool starts_row_limit(const Token *token);

typedef const Ast *Rule(Parser *p);
// Every cycle of rules passes through this, which bounds the stack.
const Ast *parse_nested(Parser *p, Rule *rule);
const Ast *parse_bracketed(Parser *p, Rule *rule);
// Items separated by commas.
void add_list(Parser *p, Ast *node, Rule *item);
const Ast *parse_list(Parser *p, Rule *item);
const Ast *parse_bracketed_list(Parser *p, Rule *item);
// The rule after the phrase, or NULL without the phrase.
const Ast *parse_after(Parser *p, const char *phrase, Rule *rule);

Ast *node_begin(Parser *p, AstKind kind, const Token *first);
void node_add(Parser *p, Ast *node, const Ast *child);
void node_set(Parser *p, Ast *node, uint32_t index, const Ast *child);
const Ast *node_end(Parser *p, Ast *node); // it ends with the last token passed
const Ast *node_around(Parser *p, AstKind kind, const Token *first, const Ast *child);

// literal.c
bool is_identifier(const Token *token);
static inline bool is_string(const Token *token) {
    return token->kind == TOKEN_STRING || token->kind == TOKEN_UNICODE_STRING;
}
static inline bool is_number(const Token *token) {
    return token->kind == TOKEN_INTEGER || token->kind == TOKEN_DECIMAL || token->kind == TOKEN_DOUBLE;
}
Rule parse_option_name;
Rule parse_identifier, parse_name, parse_string, parse_binary, parse_typed_literal, parse_interval;
Rule parse_number;   // perhaps after a minus; it must come next
Rule parse_unsigned; // an integer
bool at_interval(const Parser *p);
bool is_interval_field(const Token *token);
const char *parse_interval_fields(Parser *p);

// type.c
Rule parse_type;
const char *parse_type_name(Parser *p);

// expression.c
bool starts_expression(const Parser *p, const Token *token);
Rule parse_expression;
Rule parse_value; // an expression without predicates, NOT, AND or OR
// Whether DISTINCT comes next. It passes that, or ALL.
bool accept_distinct(Parser *p);

// call.c
Ast *call_begin(Parser *p, const char *name, const Token *first); // its arguments are to be added
Rule parse_special_form;                                          // optional
const Ast *parse_call(Parser *p, const Ast *name, const Token *first);

// json.c
void parse_json_function(Parser *p, Ast *node); // after its keyword, which is the node's name

// window.c
Rule parse_over, parse_window_clause; // both optional

// pattern.c
Rule parse_name_or_call;                  // or a measure with OVER, or a call after RUNNING or FINAL
Rule parse_measures, parse_variable_star; // both optional
const Ast *parse_frame_pattern(Parser *p, const Token *first, const Ast *measures); // optional
const Ast *parse_match_recognize(Parser *p, const Token *first, const Ast *input);  // after its keyword

// parameter.c
Rule parse_placeholder; // it must come next
// An integer, or a parameter's value as one, which must be `least` or more.
const Ast *parse_row_count(Parser *p, const char *clause, int64_t least);

// query.c
Rule parse_query, parse_order_by; // ORDER BY is optional

// relation.c
Rule parse_from;
Rule parse_path, parse_files; // a string
// Whether a word that is not reserved begins a clause here, and so is no alias or column.
bool starts_clause(const Parser *p, const Token *token);
Rule parse_alias, parse_column_aliases; // both optional
