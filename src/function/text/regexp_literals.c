// function/text/regexp_literals.c: only what lies outside all groups and classes counts.
#include "function/text/regexp_literals.h"

#include "function/text/common.h"
#include "function/text/search.h"

enum { MOST_LOWERED_BYTES = 4096, TRIAL_TEXTS = 1000, LEAST_REFUSED_SHARE = 8 };
enum { NO_LITERAL = -1, UNKNOWN_SYNTAX = -2 };

static bool is_among(int byte, const char *bytes) { return byte > 0 && strchr(bytes, byte); }

static bool scan_through(Scanner *in, const char *allowed, char end) {
    while (scan_peek(in) != end && !scan_done(in) && (!allowed || is_among(scan_peek(in), allowed)))
        in->at++;
    return scan_char(in, end);
}

// After a backslash. The digits of a code, such as \x41, would pass for literals outside a class.
static int scan_escape(Scanner *in, bool in_class) {
    int byte = (uint8_t)*in->at++;
    if (is_among(byte, "pPx") && scan_char(in, '{'))
        return scan_through(in, NULL, '}') ? NO_LITERAL : UNKNOWN_SYNTAX;
    if (ascii_is_letter(byte) || ascii_is_digit(byte))
        return is_among(byte, "AbBhHnrRtXzZ") || (in_class && byte == 'x') ? NO_LITERAL : UNKNOWN_SYNTAX;
    return byte;
}

static int scan_class(Scanner *in) {
    while (!scan_char(in, ']'))
        if (scan_done(in) || (*in->at++ == '\\' && scan_escape(in, true) == UNKNOWN_SYNTAX))
            return UNKNOWN_SYNTAX;
    return NO_LITERAL;
}

// The byte that the next item stands for, or one of the two codes.
static int scan_item(Scanner *in, int *depth) {
    int byte = (uint8_t)*in->at++;
    switch (byte) {
    case '\\': return scan_escape(in, false);
    case '[': return scan_class(in);
    case '{': return scan_through(in, "0123456789,", '}') ? NO_LITERAL : UNKNOWN_SYNTAX;
    case '(':
        ++*depth;
        return !scan_char(in, '?') || is_among(scan_peek(in), ":=!<>") ? NO_LITERAL : UNKNOWN_SYNTAX;
    case ')': --*depth; return NO_LITERAL;
    case '|': return *depth ? NO_LITERAL : UNKNOWN_SYNTAX;
    default: return is_among(byte, ".^$*+?") ? NO_LITERAL : byte;
    }
}

Literals literals_of(Arena *arena, Text pattern) {
    Scanner in = scanner_of(pattern);
    Literals literals = {.ignores_case = scan_text(&in, text_of("(?i)"))};
    char *bytes = arena_alloc_raw(arena, pattern.size);
    bool follows_literal = false;
    for (int depth = 0; !scan_done(&in);) {
        literals.ends_text = follows_literal && *in.at == '$';
        int byte = scan_item(&in, &depth);
        if (byte == UNKNOWN_SYNTAX)
            return (Literals){0};
        bool is_required = byte >= 0 && byte < 0x80 && depth == 0 && !is_among(scan_peek(&in), "*?{");
        if (is_required && !follows_literal)
            LIST_PUSH(arena, &literals.parts, {bytes, 0});
        if (is_required) {
            *bytes++ = (char)(literals.ignores_case && ascii_is_letter(byte) ? byte | 0x20 : byte);
            literals.parts.items[literals.parts.count - 1].size++;
        }
        follows_literal = is_required;
    }
    literals.lowered = literals.ignores_case ? arena_alloc_raw(arena, MOST_LOWERED_BYTES) : NULL;
    return literals;
}

static bool has_all(const Literals *literals, Text text) {
    if (literals->ignores_case) {
        if (text.size > MOST_LOWERED_BYTES || !utf8_is_ascii(text)) // where the Kelvin sign is a k
            return true;
        for (size_t at = 0; at < text.size; at += MASK_RUN_BYTES)
            change_ascii_case(literals->lowered + at, text.data + at, false);
        text.data = literals->lowered;
    }
    Text last = literals->parts.items[literals->parts.count - 1];
    TRY(last.size <= text.size);
    if (literals->ends_text &&
        (int8_t)text.data[text.size - 1] >= ' ') // `$` also matches before a line break
        TRY(text_equal(text_between(text, text.size - last.size, text.size), last));
    size_t at = 0;
    FOR_EACH (part, literals->parts) {
        TRY((at = text_find(text, at, part)) != NOT_FOUND);
        at += part.size;
    }
    return true;
}

bool literals_allow(Literals *literals, Text text) {
    if (!literals->parts.count || literals->tried > TRIAL_TEXTS + LEAST_REFUSED_SHARE * literals->refused)
        return true;
    bool allowed = has_all(literals, text);
    literals->tried++;
    literals->refused += !allowed;
    return allowed;
}
