// base/json_scan.c: the rarer tokens of JSON, skipping, and the escapes in strings.
#include "base/json_scan.h"

#include "base/utf8.h"

enum { UNIT_ESCAPE_BYTES = 6 };

// What a backslash and a letter stand for; zero for no such escape.
static const char escaped_bytes[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                        ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};

// The UTF-16 unit of a \uXXXX, or -1 if there is none.
static int32_t escaped_unit(const char *at, const char *end) {
    if (end - at < UNIT_ESCAPE_BYTES || at[0] != '\\' || at[1] != 'u')
        return -1;
    int32_t unit = 0;
    for (int i = 2; i < UNIT_ESCAPE_BYTES; i++) {
        int letter = (at[i] | 0x20) - 'a';
        if (!ascii_is_digit(at[i]) && (letter < 0 || letter > 5))
            return -1;
        unit = unit << 4 | (ascii_is_digit(at[i]) ? at[i] - '0' : letter + 10);
    }
    return unit;
}

const char *json_pass_escapes(const char *at, const char *end) {
    for (uint64_t escaped = 0; at < end; at += JSON_BLOCK_BYTES) {
        uint64_t found = json_special_mask(at, false) & ~(escaped >> JSON_BLOCK_BYTES);
        // Most escapes are of quotes, and those go all at once unless a backslash comes before them.
        uint64_t backslashes = mask_of_run(at, '\\'),
                 pairs = found & backslashes & ~(backslashes << 1) & mask_of_run(at, '"') >> 1;
        found &= ~(pairs | pairs << 1);
        for (escaped = 0; found; found &= (found - 1) & ~escaped) {
            const char *special = at + __builtin_ctzll(found);
            if (end - special < 2 || *special != '\\')
                return special < end && *special == '"' ? special : NULL;
            TRY(escaped_bytes[(uint8_t)special[1]] || escaped_unit(special, end) >= 0);
            escaped = (found & -found) << 1;
        }
    }
    return NULL;
}

const char *json_pass_fraction(const char *at, const char *end) {
    if (*at == '.') {
        const char *digits = at + 1;
        TRY((at = json_pass_digits(digits, end)) > digits);
    }
    if (at < end && (*at | 0x20) == 'e') {
        const char *digits = at + 1 + (end - at > 1 && (at[1] == '+' || at[1] == '-'));
        TRY((at = json_pass_digits(digits, end)) > digits);
    }
    return at;
}

const char *json_pass_word(const char *at, const char *end) {
    Scanner in = {at, end};
    TRY(scan_text(&in, text_of("null")) || scan_text(&in, text_of("true")) ||
        scan_text(&in, text_of("false")));
    int next = scan_peek(&in);
    return ascii_is_letter(next) || ascii_is_digit(next) || next == '_' ? NULL : in.at;
}

size_t json_skip_children(JsonScanner *in, JsonKind container) {
    JsonScanner local = *in;
    size_t count = 0;
    for (JsonToken key; json_scan_child(&local, container, &key); count++)
        json_skip_value(&local);
    *in = local;
    return count;
}

int32_t json_token_character(JsonToken string, size_t *at) {
    const char *next = string.text.data + *at, *end = string.text.data + string.text.size;
    if (*next != '\\' || !string.has_escapes) {
        int32_t code = utf8_decode(string.text, at);
        return code == UTF8_INVALID ? UNICODE_REPLACEMENT : code;
    }
    if (next[1] != 'u') {
        *at += 2;
        return escaped_bytes[(uint8_t)next[1]];
    }
    int32_t unit = escaped_unit(next, end),
            pair = utf16_join(unit, escaped_unit(next + UNIT_ESCAPE_BYTES, end));
    *at += pair < 0 ? UNIT_ESCAPE_BYTES : 2 * UNIT_ESCAPE_BYTES;
    return pair < 0 ? unit : pair;
}

// Undoes the escapes that start in a block, up to any \u. Gives how many bytes it has read. It may read and
// write two blocks and a byte, since moves of a fixed size are quick.
static ALWAYS_INLINE size_t unescape_block(const char *from, char **out) {
    size_t done = 0;
    for (uint64_t found = mask_of_run(from, '\\'); found; found &= UINT64_MAX << done) {
        size_t at = (size_t)__builtin_ctzll(found);
        memcpy(*out, from + done, JSON_BLOCK_BYTES);
        *out += at - done;
        if (from[at + 1] == 'u')
            return at;
        *(*out)++ = escaped_bytes[(uint8_t)from[at + 1]];
        done = at + 2;
    }
    memcpy(*out, from + done, JSON_BLOCK_BYTES);
    *out += JSON_BLOCK_BYTES - MIN(done, JSON_BLOCK_BYTES);
    return MAX(done, JSON_BLOCK_BYTES);
}

static bool is_unit_escape(const char *at) { return at[0] == '\\' && at[1] == 'u'; }

// The same for a string's last two blocks at most, through copies that have the room.
static size_t unescape_tail(Text tail, char **out) {
    char from[4 * JSON_BLOCK_BYTES + 1] = {0}, to[sizeof from], *end = to;
    size_t done = 0;
    memcpy(from, tail.data, tail.size);
    while (done < tail.size && !is_unit_escape(from + done))
        done += unescape_block(from + done, &end);
    size_t beyond = done - MIN(done, tail.size);
    *out = mempcpy(*out, to, (size_t)(end - to) - beyond);
    return done - beyond;
}

size_t json_token_unescape(JsonToken string, char *out) {
    Text text = string.text;
    char *start = out;
    if (!string.has_escapes)
        return (size_t)((char *)mempcpy(out, text.data, text.size) - start);
    for (size_t at = 0; at < text.size;) {
        if (is_unit_escape(text.data + at)) {
            int32_t code = json_token_character(string, &at);
            char bytes[UTF8_MAX_BYTES];
            out = mempcpy(out, bytes, utf8_encode(unicode_is_scalar(code) ? code : '?', bytes));
        } else if (text.size - at > 2 * JSON_BLOCK_BYTES) {
            at += unescape_block(text.data + at, &out);
        } else {
            at += unescape_tail((Text){text.data + at, text.size - at}, &out);
        }
    }
    return (size_t)(out - start);
}

// The character's first unit above its second.
static uint32_t next_units(JsonToken string, size_t *at) {
    uint8_t byte = (uint8_t)string.text.data[*at];
    int32_t code = byte < 0x80 && byte != '\\' ? (++*at, byte) : json_token_character(string, at);
    return code <= 0xFFFF ? (uint32_t)code << 16
                          : (uint32_t)utf16_high(code) << 16 | (uint32_t)utf16_low(code);
}

int json_token_compare(JsonToken a, JsonToken b) {
    size_t in_a = 0, in_b = 0;
    while (in_a < a.text.size && in_b < b.text.size) {
        uint32_t first = next_units(a, &in_a), second = next_units(b, &in_b);
        if (first != second)
            return first < second ? -1 : 1;
    }
    return (in_a < a.text.size) - (in_b < b.text.size);
}
