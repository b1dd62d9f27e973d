// function/text/regexp_syntax.c: Trino's syntax is Java's, with Unicode meanings for the POSIX classes.
// Most of it is PCRE2's too. Classes nest and intersect, and PCRE2's own extensions are refused.
#include "function/text/regexp_syntax.h"

#include "base/scanner.h"
#include "function/text/unicode_blocks.h"

enum { MAX_PATTERN_BYTES = 1 << 16, MAX_CLASS_DEPTH = 16 };

#define ANY_CHARACTER "\\p{Any}"

static bool fail_syntax(Error *err, const char *fault) {
    return fail_with(err, ERR_INVALID_FUNCTION_ARGUMENT, "Invalid regular expression: %s", fault);
}

// What stands for the name between brackets, or NULL.
static const char *class_named(Arena *arena, Text name) {
    static const char *const classes[][2] = {
        {"alpha", "\\p{Alphabetic}"},
        {"alnum", "\\p{Alphabetic}\\p{Nd}"},
        {"digit", "\\p{Nd}"},
        {"upper", "\\p{Uppercase}"},
        {"lower", "\\p{Lowercase}"},
        {"punct", "\\p{P}"},
        {"space", "\\p{White_Space}"},
        {"blank", "\\p{Zs}\\t"},
        {"cntrl", "\\p{Cc}"},
        {"xdigit", "0-9a-fA-F"},
        {"ascii", "\\x00-\\x7F"},
        {"word", "\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}"},
        {"graph", "\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}\\p{Cf}\\p{Co}"},
        {"print", "\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}\\p{Cf}\\p{Co}\\p{Zs}"},
        {"LD", "\\p{L}\\p{Nd}"},
        {"javaLetterOrDigit", "\\p{L}\\p{Nd}"},
        {"javaLetter", "\\p{L}"},
        {"javaDigit", "\\p{Nd}"},
        {"javaAlphabetic", "\\p{Alphabetic}"},
        {"javaIdeographic", "\\p{Ideographic}"},
        {"javaLowerCase", "\\p{Lowercase}"},
        {"javaUpperCase", "\\p{Uppercase}"},
        {"javaTitleCase", "\\p{Lt}"},
        {"javaMirrored", "\\p{Bidi_Mirrored}"},
        {"javaISOControl", "\\p{Cc}"},
        {"javaSpaceChar", "\\p{Z}"},
        {"javaWhitespace",
         "\\t-\\r\\x1C-\\x20\\x{1680}\\x{2000}-\\x{2006}\\x{2008}-\\x{200A}\\x{205F}\\x{3000}\\p{Zl}\\p{Zp}"},
    };
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (text_is_word(name, classes[i][0]))
            return classes[i][1];
    Scanner in = scanner_of(name);
    const UnicodeBlock *block = scan_word(&in, "In") ? unicode_block_named(scan_rest(&in)) : NULL;
    return block ? string_format(arena, "\\x{%X}-\\x{%X}", block->first, block->last) : NULL;
}

// Reads \d, \D, \p{Alpha} or \P{Alpha}, and in a class also [:alpha:] or [:^alpha:]. Gives the members.
static const char *scan_named_class(Arena *arena, Scanner *in, bool in_class, bool *negated) {
    // These stay within ASCII, whereas \b knows every script's letters and so needs PCRE2_UCP.
    static const char *const shorthands[][2] = {
        {"\\d", "0-9"}, {"\\w", "0-9A-Za-z_"}, {"\\s", "\\t-\\r\\x20"}};
    for (size_t i = 0; i < COUNT_OF(shorthands); i++) {
        if (scan_word(in, shorthands[i][0])) {
            *negated = in->at[-1] < 'a';
            return shorthands[i][1];
        }
    }
    Scanner ahead = *in;
    bool bracketed = in_class && scan_text(&ahead, text_of("[:"));
    *negated = !bracketed && scan_text(&ahead, text_of("\\P{"));
    TRY(bracketed || *negated || scan_text(&ahead, text_of("\\p{")));
    *negated ^= scan_char(&ahead, '^');
    const char *name = ahead.at;
    while (ascii_is_letter(scan_peek(&ahead)) || ascii_is_digit(scan_peek(&ahead)))
        ahead.at++;
    const char *members = class_named(arena, (Text){name, (size_t)(ahead.at - name)});
    TRY(members && scan_text(&ahead, text_of(bracketed ? ":]" : "}")));
    *in = ahead;
    return members;
}

static void copy_bytes(Scanner *in, TextBuffer *out, size_t size) {
    size = MIN(size, scan_rest(in).size);
    buffer_append(out, (Text){in->at, size});
    in->at += size;
}

// Copies up to and including `end`, or else everything.
static void copy_through(Scanner *in, TextBuffer *out, const char *end) {
    const char *found = memmem(in->at, scan_rest(in).size, end, strlen(end));
    copy_bytes(in, out, found ? (size_t)(found - in->at) + strlen(end) : SIZE_MAX);
}

static bool next_is_one_of(const Scanner *in, const char *bytes) {
    return scan_peek(in) > 0 && strchr(bytes, scan_peek(in));
}

// After a backslash.
static bool translate_escape(Scanner *in, TextBuffer *out, Error *err) {
    if (scan_done(in) || next_is_one_of(in, "CKNgo"))
        return fail_syntax(err, "unknown escape");
    buffer_puts(out, "\\");
    if (scan_char(in, 'u')) {
        buffer_puts(out, "x{");
        copy_bytes(in, out, 4);
        buffer_puts(out, "}");
    } else if (scan_char(in, 'v')) {
        buffer_puts(out, "x0B");
    } else if (scan_peek(in) == 'Q') {
        copy_through(in, out, "\\E");
    } else if (next_is_one_of(in, "pP") && scan_rest(in).size > 1 && in->at[1] == '{') {
        copy_through(in, out, "}");
    } else {
        copy_bytes(in, out, scan_peek(in) == 'c' ? 2 : 1);
    }
    return true;
}

static bool next_is_set_escape(Scanner in) {
    return scan_char(&in, '\\') && next_is_one_of(&in, "dDsSwWhHpP");
}

static bool translate_class(Scanner *in, TextBuffer *out, int depth, Error *err);

// Reads up to `]` or `&&`. What brackets can hold goes to `members`, the rest to `others`, each after a `|`.
static bool translate_union(Scanner *in, TextBuffer *members, TextBuffer *others, int depth, Error *err) {
    for (bool after_set = true, negated;;) {
        Scanner ahead = *in;
        if (scan_done(in))
            return fail_syntax(err, "missing ]");
        if (scan_peek(in) == ']' || scan_text(&ahead, text_of("&&")))
            return true;
        bool is_set = scan_peek(in) == '[' || next_is_set_escape(*in);
        const char *named = scan_named_class(members->arena, in, true, &negated);
        if (named) {
            buffer_printf(negated ? others : members, negated ? "|[^%s]" : "%s", named);
        } else if (scan_char(in, '[')) {
            buffer_puts(others, "|");
            TRY(translate_class(in, others, depth + 1, err));
        } else if (scan_char(in, '\\')) {
            TRY(translate_escape(in, members, err));
        } else if (scan_char(in, '-')) { // beside a set, it makes no range
            buffer_puts(members, after_set || scan_peek(in) == '[' || next_is_set_escape(*in) ? "\\-" : "-");
        } else {
            if (next_is_one_of(in, "^:.=")) // these have a meaning when they come first
                buffer_puts(members, "\\");
            copy_bytes(in, members, 1);
        }
        after_set = is_set;
    }
}

// After a `[`. A class that brackets cannot say becomes lookaheads, one for each side of `&&`.
static bool translate_class(Scanner *in, TextBuffer *out, int depth, Error *err) {
    if (depth > MAX_CLASS_DEPTH)
        return fail_syntax(err, "classes are nested too deeply");
    bool negated = scan_char(in, '^');
    for (bool first = true;; first = false) {
        TextBuffer members = {.arena = out->arena}, others = {.arena = out->arena};
        if (first && scan_char(in, ']')) {
            buffer_puts(&members, "\\]");
            if (scan_char(in, '-'))
                buffer_puts(&members, "-");
        }
        TRY(translate_union(in, &members, &others, depth, err));
        bool last = scan_char(in, ']'), simple = first && last && others.size == 0;
        if (first && !simple)
            buffer_puts(out, negated ? "(?:(?!" : "(?:(?=");
        buffer_puts(out, simple ? (negated ? "[^" : "[") : members.size > 0 ? "(?=[" : "(?=(?!)");
        buffer_append(out, buffer_text(&members));
        buffer_puts(out, members.size > 0 ? "]" : "");
        if (simple)
            return true;
        buffer_append(out, buffer_text(&others));
        buffer_puts(out, last ? "))" ANY_CHARACTER ")" : ")");
        if (last)
            return true;
        in->at += strlen("&&");
    }
}

// After a `(`.
static bool translate_group(Scanner *in, TextBuffer *out, bool *extended, Error *err) {
    buffer_puts(out, "(");
    if (scan_peek(in) == '*')
        return fail_syntax(err, "nothing to repeat");
    if (!scan_char(in, '?'))
        return true;
    buffer_puts(out, "?");
    if (scan_peek(in) == '#') {
        copy_through(in, out, ")");
        return true;
    }
    if (next_is_one_of(in, "=!<>"))
        return true;
    for (bool on = true; next_is_one_of(in, "imsx-"); copy_bytes(in, out, 1)) {
        on &= scan_peek(in) != '-';
        if (scan_peek(in) == 'x')
            *extended = on;
    }
    return next_is_one_of(in, ":)") || fail_syntax(err, "undefined group option");
}

bool regexp_translate(Text pattern, TextBuffer *out, Error *err) {
    if (pattern.size > MAX_PATTERN_BYTES)
        return fail_syntax(err, "it is longer than 64 KB");
    bool extended = false, negated;
    for (Scanner in = scanner_of(pattern); !scan_done(&in);) {
        const char *named = scan_named_class(out->arena, &in, false, &negated);
        if (named)
            buffer_printf(out, "[%s%s]", negated ? "^" : "", named);
        else if (scan_char(&in, '\\'))
            TRY(translate_escape(&in, out, err));
        else if (scan_char(&in, '['))
            TRY(translate_class(&in, out, 0, err));
        else if (scan_char(&in, '('))
            TRY(translate_group(&in, out, &extended, err));
        else if (extended && scan_peek(&in) == '#')
            copy_through(&in, out, "\n");
        else
            copy_bytes(&in, out, 1);
    }
    return true;
}
