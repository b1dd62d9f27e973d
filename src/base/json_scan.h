// base/json_scan.h: reads JSON (RFC 8259) token by token, straight from its bytes, and allocates nothing.
// The bytes must be readable for JSON_BLOCK_BYTES past their end, as those of a block or an arena are.
//
//   JsonToken object = json_scan_token(&in), key;
//   while (object.kind == JSON_KIND_OBJECT && json_scan_member(&in, &key))
//       json_skip_value(&in);
//   if (in.fault) ...
//
// A fault moves the scanner to the end, where every loop stops, so it needs checking only once.
#pragma once
#include "base/digits.h"
#include "base/masks.h"
#include "base/scanner.h"
#include "base/utf8.h"

// Code may recurse over a document, since the scanner refuses a deeper one.
enum { JSON_MAX_DEPTH = 10000 };
enum { JSON_BLOCK_BYTES = MASK_RUN_BYTES };

typedef enum JsonKind {
    JSON_KIND_NONE, // there was a fault
    JSON_KIND_NULL,
    JSON_KIND_BOOLEAN,
    JSON_KIND_INTEGER, // a number without a point or an exponent, of any size
    JSON_KIND_FLOAT,
    JSON_KIND_STRING,
    JSON_KIND_ARRAY,
    JSON_KIND_OBJECT,
} JsonKind;

// A scalar, or the bracket that opens an array or object.
typedef struct JsonToken {
    Text text; // as written; a string's is without its quotes
    JsonKind kind;
    bool has_escapes; // if not, a string's text is its value
} JsonToken;

typedef enum JsonFault { JSON_NO_FAULT, JSON_MALFORMED, JSON_TOO_DEEP } JsonFault;

typedef struct JsonScanner {
    const char *at, *end;
    uint32_t depth;
    bool just_opened;
    JsonFault fault;
} JsonScanner;

static inline JsonScanner json_scanner_of(Text text) {
    return (JsonScanner){.at = text.data, .end = text.data + text.size};
}
static inline bool json_is_container(JsonToken token) { return token.kind >= JSON_KIND_ARRAY; }
// Any text as a string.
static inline JsonToken json_token_of(Text value) { return (JsonToken){value, JSON_KIND_STRING, false}; }

// Returns false. The first fault stays.
static inline bool json_scan_fail(JsonScanner *in, JsonFault fault) {
    in->fault = in->fault ? in->fault : fault;
    in->at = in->end;
    return false;
}

static ALWAYS_INLINE bool json_is_space(char byte) {
    return (uint8_t)byte <= ' ' && (byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r');
}

// Passes white space, and gives the next byte, or -1 at the end.
static ALWAYS_INLINE int json_scan_peek(JsonScanner *in) {
    for (; LIKELY(in->at < in->end); in->at++)
        if (LIKELY(!json_is_space(*in->at)))
            return (uint8_t)*in->at;
    return -1;
}

// The quotes, backslashes and control characters of a block and, if asked, its bytes beyond ASCII.
static ALWAYS_INLINE uint64_t json_special_mask(const char *at, bool or_wide) {
    ByteRun bytes = load_run(at), found = (ByteRun)((bytes == '"') | (bytes == '\\') | (bytes < ' '));
    return mask_of_matches(or_wide ? found | (ByteRun)(bytes >= 0x80) : found);
}

// The first of those. Without one, `end`.
static ALWAYS_INLINE const char *json_find_special(const char *at, const char *end, bool or_wide) {
    for (; at < end; at += JSON_BLOCK_BYTES) {
        uint64_t found = json_special_mask(at, or_wide);
        if (found) {
            at += __builtin_ctzll(found);
            break;
        }
    }
    return MIN(at, end);
}

// The slow parts of what follows. Each gives where its token ends, or NULL if that is malformed.
const char *json_pass_escapes(const char *at, const char *end); // up to the closing quote
const char *json_pass_fraction(const char *at, const char *end);
const char *json_pass_word(const char *at, const char *end);

static ALWAYS_INLINE JsonToken json_scan_no_token(JsonScanner *in, JsonFault fault) {
    json_scan_fail(in, fault);
    return (JsonToken){{in->end, 0}, JSON_KIND_NONE, false};
}

// At its opening quote.
static ALWAYS_INLINE JsonToken json_scan_string(JsonScanner *in) {
    const char *start = in->at + 1, *stop = json_find_special(start, in->end, false);
    bool is_plain = stop < in->end && *stop == '"';
    if (UNLIKELY(!is_plain && !(stop = json_pass_escapes(stop, in->end))))
        return json_scan_no_token(in, JSON_MALFORMED);
    in->at = stop + 1;
    return (JsonToken){{start, (size_t)(stop - start)}, JSON_KIND_STRING, !is_plain};
}

static ALWAYS_INLINE const char *json_pass_digits(const char *at, const char *end) {
    for (; at < end; at += sizeof(uint64_t)) {
        uint64_t others = non_digits(load_digits(at));
        if (others) {
            at += __builtin_ctzll(others) / 8;
            break;
        }
    }
    return MIN(at, end);
}

static ALWAYS_INLINE JsonToken json_scan_number(JsonScanner *in) {
    const char *start = in->at, *digits = start + (*start == '-'), *stop = json_pass_digits(digits, in->end);
    if (UNLIKELY(stop == digits || (*digits == '0' && stop > digits + 1)))
        return json_scan_no_token(in, JSON_MALFORMED);
    bool is_float = stop < in->end && (*stop == '.' || (*stop | 0x20) == 'e');
    if (UNLIKELY((is_float && !(stop = json_pass_fraction(stop, in->end))) ||
                 (in->depth == 0 && stop < in->end && !json_is_space(*stop))))
        return json_scan_no_token(in, JSON_MALFORMED);
    in->at = stop;
    return (JsonToken){
        {start, (size_t)(stop - start)}, is_float ? JSON_KIND_FLOAT : JSON_KIND_INTEGER, false};
}

// The first token of the next value.
static ALWAYS_INLINE JsonToken json_scan_token(JsonScanner *in) {
    int first = json_scan_peek(in);
    const char *start = in->at;
    if (first == '"')
        return json_scan_string(in);
    if (ascii_is_digit(first) || first == '-')
        return json_scan_number(in);
    if (first == '{' || first == '[') {
        if (UNLIKELY(++in->depth > JSON_MAX_DEPTH))
            return json_scan_no_token(in, JSON_TOO_DEEP);
        in->just_opened = true;
        return (JsonToken){{in->at++, 1}, first == '{' ? JSON_KIND_OBJECT : JSON_KIND_ARRAY, false};
    }
    const char *stop = json_pass_word(start, in->end);
    if (UNLIKELY(!stop))
        return json_scan_no_token(in, JSON_MALFORMED);
    in->at = stop;
    return (JsonToken){
        {start, (size_t)(stop - start)}, first == 'n' ? JSON_KIND_NULL : JSON_KIND_BOOLEAN, false};
}

static ALWAYS_INLINE bool json_scan_separator(JsonScanner *in, char closing) {
    int next = json_scan_peek(in);
    bool is_first = in->just_opened;
    in->just_opened = false;
    if (next == closing) {
        in->at++;
        in->depth--;
        return false;
    }
    if (is_first)
        return true;
    if (UNLIKELY(next != ','))
        return json_scan_fail(in, JSON_MALFORMED);
    in->at++;
    return true;
}

// With its colon. False after a fault.
static ALWAYS_INLINE bool json_scan_key(JsonScanner *in, JsonToken *key) {
    if (UNLIKELY(json_scan_peek(in) != '"'))
        return json_scan_fail(in, JSON_MALFORMED);
    *key = json_scan_string(in);
    if (UNLIKELY(json_scan_peek(in) != ':'))
        return json_scan_fail(in, JSON_MALFORMED);
    in->at++;
    return true;
}

// These tell whether another value follows in the innermost array or object. The caller must read or skip it.
static ALWAYS_INLINE bool json_scan_element(JsonScanner *in) { return json_scan_separator(in, ']'); }

static ALWAYS_INLINE bool json_scan_member(JsonScanner *in, JsonToken *key) {
    return json_scan_separator(in, '}') && json_scan_key(in, key);
}

// In a container of either kind. An array leaves `key` alone.
static ALWAYS_INLINE bool json_scan_child(JsonScanner *in, JsonKind container, JsonToken *key) {
    return container == JSON_KIND_OBJECT ? json_scan_member(in, key) : json_scan_element(in);
}

// Checks and passes what is left of the innermost array or object, and gives how many values that was.
size_t json_skip_children(JsonScanner *in, JsonKind container);

// Gives the value's first token.
static ALWAYS_INLINE JsonToken json_skip_value(JsonScanner *in) {
    JsonToken token = json_scan_token(in);
    if (json_is_container(token)) {
        JsonScanner inner = *in; // so that the caller's can stay in registers
        json_skip_children(&inner, token.kind);
        *in = inner;
    }
    return token;
}

// Whether there was no fault, and only white space is left.
static inline bool json_scan_end(JsonScanner *in) {
    return json_scan_peek(in) < 0 ? !in->fault : json_scan_fail(in, JSON_MALFORMED);
}

// The character of a string at `*at`, which moves past it: U+FFFD for bytes that are not UTF-8, and a
// surrogate for an escape that lacks its other half.
int32_t json_token_character(JsonToken string, size_t *at);
// Writes a string's value, which is no longer than its text, and gives its size. A lone surrogate is '?'.
size_t json_token_unescape(JsonToken string, char *out);
// Orders strings by their UTF-16 units, as Java does.
int json_token_compare(JsonToken a, JsonToken b);

static ALWAYS_INLINE bool json_token_equal(JsonToken a, JsonToken b) {
    return UNLIKELY(a.has_escapes || b.has_escapes) ? json_token_compare(a, b) == 0
                                                    : text_equal(a.text, b.text);
}
