// sql/lexer.h: from SQL text to tokens. Lexing cannot fail: what is not SQL becomes a token that no rule
// takes.
#pragma once
#include "base/reserved_words.h"
#include "base/text.h"

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_WORD,     // a name, or a keyword that may serve as one
    TOKEN_RESERVED, // a keyword that may not
    TOKEN_SYMBOL,   // an operator, punctuation, or any stray character
    TOKEN_QUOTED_NAME,
    TOKEN_BACKQUOTED_NAME,
    TOKEN_DIGIT_NAME, // 1st
    TOKEN_STRING,
    TOKEN_UNICODE_STRING, // U&'...'
    TOKEN_BINARY,         // X'...'
    TOKEN_INTEGER,
    TOKEN_DECIMAL,
    TOKEN_DOUBLE,
    TOKEN_UNCLOSED, // a quote or comment that runs to the end
} TokenKind;

typedef struct Token {
    Text text; // quotes included
    SourcePos position;
    TokenKind kind;
} Token;

typedef struct Lexer {
    const char *at, *end;
    SourcePos position;
} Lexer;

Lexer lexer_start(Text sql);
// Skips spaces and comments. At the end it gives TOKEN_END for ever.
Token lexer_next(Lexer *lexer);

// The value of a digit in any base up to 16; 16 for another character.
static inline uint32_t digit_value(char c) {
    c = ascii_upper(c);
    return (uint32_t)(c >= '0' && c <= '9' ? c - '0' : c >= 'A' && c <= 'F' ? c - 'A' + 10 : 16);
}
// The base that the letter of 0x, 0o or 0b names, or 10.
static inline uint32_t base_of_prefix(char letter) {
    letter = ascii_upper(letter);
    return letter == 'X' ? 16 : letter == 'O' ? 8 : letter == 'B' ? 2 : 10;
}
