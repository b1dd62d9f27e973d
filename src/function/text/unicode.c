// function/text/unicode.c: functions that look at each code point. Bytes that are not UTF-8 pass through.
#include "function/collections/workspace.h"
#include "function/text/common.h"

#include <stdlib.h>
#include <utf8proc.h>

// The characters beyond ASCII that a call has met, by a hash of their bytes, with what they become.
enum { KNOWN_CASE_BITS = 9 };
typedef struct KnownCase {
    uint32_t from, size;
    char to[UTF8_MAX_BYTES];
} KnownCase;

// Writes the character at `*at`, which is not ASCII and moves past it; gives the size written.
static ALWAYS_INLINE size_t change_character(KnownCase *cases, Text text, size_t *at, bool to_upper,
                                             char *out) {
    uint32_t bytes;
    memcpy(&bytes, text.data + *at, sizeof bytes);
    size_t start = *at, size = 2 + ((uint8_t)bytes >= 0xE0) + ((uint8_t)bytes >= 0xF0);
    bytes &= UINT32_MAX >> 8 * (sizeof bytes - size);
    KnownCase *known = &cases[bytes * 0x9E3779B1 >> (32 - KNOWN_CASE_BITS)];
    if (UNLIKELY(known->from != bytes || size > text.size - start)) {
        int32_t code = utf8_decode(text, at);
        if (code == UTF8_INVALID)
            return (size_t)((char *)mempcpy(out, text.data + start, *at - start) - out);
        code = code == SHARP_S ? code : to_upper ? utf8proc_toupper(code) : utf8proc_tolower(code);
        known->from = bytes;
        known->size = (uint32_t)utf8_encode(code, known->to);
    }
    *at = start + size;
    memcpy(out, known->to, sizeof known->to);
    return known->size;
}

static ALWAYS_INLINE bool change_case(Call *call, StrWriter *out, Text text, bool to_upper) {
    for (size_t at = 0; at < text.size;) {
        char *room = writer_reserve(out, 2 * MASK_RUN_BYTES);
        TRY(room);
        change_ascii_case(room, text.data + at, to_upper);
        uint64_t wide = mask_of_matches((ByteRun)(load_run(text.data + at) >= 0x80));
        size_t size = MIN(text.size - at, wide ? (size_t)__builtin_ctzll(wide) : MASK_RUN_BYTES);
        at += size;
        if (wide && at < text.size) {
            if (!call->state)
                call->state = ARENA_ARRAY(call->lasting, KnownCase, 1 << KNOWN_CASE_BITS);
            size += change_character(call->state, text, &at, to_upper, room + size);
        }
        out->size += size;
    }
    return true;
}

static bool lower(Call *call, StrWriter *out, Text text) { return change_case(call, out, text, false); }
SCALAR_LOOP_1(lower, text, text)

static bool upper(Call *call, StrWriter *out, Text text) { return change_case(call, out, text, true); }
SCALAR_LOOP_1(upper, text, text)

static bool check_code_point(Call *call, int64_t code) {
    return unicode_is_scalar(code) || fail_argument(call, "Not a valid Unicode code point: %" PRId64, code);
}

static bool chr(Call *call, StrWriter *out, int64_t code) {
    return check_code_point(call, code) && writer_append_code_point(out, (int32_t)code);
}
SCALAR_LOOP_1(chr, text, i64)

static bool codepoint(Call *call, int64_t *out, Text text) {
    size_t at = 0;
    *out = text.size > 0 ? utf8_decode(text, &at) : UTF8_INVALID;
    return (*out != UTF8_INVALID && at == text.size) ||
           fail_argument(call, "Input string must be a single character string");
}
SCALAR_LOOP_1(codepoint, i64, text)

typedef struct Mapping {
    int32_t from;
    uint32_t order;
    Text to;
} Mapping;

typedef struct Translation {
    Mapping *mappings; // by `from`, each once
    size_t count;
    const Mapping *ascii[128];
} Translation;

static int compare_code_points(const void *a, const void *b) {
    return ((const Mapping *)a)->from - ((const Mapping *)b)->from;
}

static void *compile_translation(Call *call, Arena *arena, Text from, Text to) {
    Mapping *mappings = arena_try_alloc(arena, from.size * sizeof(Mapping), call->err);
    TRY(mappings);
    uint32_t count = 0;
    for (size_t at = 0, to_at = 0; at < from.size; count++) {
        size_t start = to_at;
        to_at = to_at < to.size ? utf8_next(to, to_at) : to_at;
        mappings[count] = (Mapping){utf8_decode(from, &at), count, text_between(to, start, to_at)};
    }
    qsort(mappings, count, sizeof(Mapping), compare_code_points);
    Translation *result = ARENA_NEW(arena, Translation);
    result->mappings = mappings;
    for (uint32_t i = 0; i < count; i++) {
        Mapping mapping = mappings[i];
        if (mapping.from == UTF8_INVALID)
            continue;
        if (result->count == 0 || mappings[result->count - 1].from != mapping.from)
            mappings[result->count++] = mapping;
        else if (mapping.order < mappings[result->count - 1].order) // the first mention wins
            mappings[result->count - 1] = mapping;
        if (mapping.from < 128)
            result->ascii[mapping.from] = &mappings[result->count - 1];
    }
    return result;
}

static bool translate(Call *call, StrWriter *out, Text text, Text from, Text to) {
    const Translation *table = call_compiled(call, compile_translation, from, to);
    TRY(table);
    size_t done = 0;
    for (size_t at = 0, start = 0; at < text.size; start = at) {
        const Mapping *mapping = (uint8_t)text.data[at] < 128
                                     ? table->ascii[(uint8_t)text.data[at++]]
                                     : bsearch(&(Mapping){utf8_decode(text, &at)}, table->mappings,
                                               table->count, sizeof(Mapping), compare_code_points);
        if (mapping) {
            TRY(writer_append(out, text_between(text, done, start)) && writer_append(out, mapping->to));
            done = at;
        }
    }
    return done == 0 ? writer_share(out, text) : writer_append(out, text_between(text, done, text.size));
}
SCALAR_LOOP_3(translate, text, text, text, text)

// How many code points the text comes to. utf8proc orders each run of combining marks in quadratic time.
static bool measure_decomposed(Call *call, Text text, utf8proc_option_t options, size_t *count) {
    enum { MOST_MARKS = 100, LONGEST_DECOMPOSITION = 18 }; // Unicode's stream-safe form allows 30 marks
    *count = 0;
    for (size_t at = 0, marks = 0; at < text.size;) {
        int32_t code = utf8_decode(text, &at), codes[LONGEST_DECOMPOSITION];
        TRY(cancel_check(call->err));
        if (code == UTF8_INVALID)
            return fail_argument(call, "Cannot normalize the string: it is not UTF-8");
        size_t length = (size_t)utf8proc_decompose_char(code, codes, COUNT_OF(codes), options, NULL);
        *count += length;
        for (size_t i = 0; i < MIN(length, COUNT_OF(codes)); i++)
            marks = utf8proc_get_property(codes[i])->combining_class ? marks + 1 : 0;
        if (marks > MOST_MARKS)
            return fail_argument(call, "Cannot normalize more than %d combining marks in a row", MOST_MARKS);
    }
    return true;
}

static bool normalize(Call *call, StrWriter *out, Text text, Text form) {
    Scanner in = scanner_of(form);
    bool known = scan_word(&in, "NF"), compatible = scan_word(&in, "K"), composed = scan_word(&in, "C");
    if (!known || !(composed || scan_word(&in, "D")) || !scan_done(&in))
        return fail_argument(call, "Normalization form must be one of [NFD, NFC, NFKD, NFKC]");
    if (utf8_is_ascii(text))
        return writer_share(out, text);
    utf8proc_option_t options = UTF8PROC_STABLE | (compatible ? UTF8PROC_COMPAT : 0) |
                                (composed ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE);
    size_t count;
    TRY(measure_decomposed(call, text, options, &count));
    int32_t *codes = WORKSPACE_ARRAY(call, 0, int32_t, count + 1); // which become bytes in place
    TRY(codes);
    utf8proc_ssize_t length = utf8proc_decompose((const uint8_t *)text.data, (utf8proc_ssize_t)text.size,
                                                 codes, (utf8proc_ssize_t)count, options);
    assert(length == (utf8proc_ssize_t)count);
    return writer_append(out, (Text){(const char *)codes, (size_t)utf8proc_reencode(codes, length, options)});
}
SCALAR_LOOP_2(normalize, text, text, text)

static bool normalize_composed(Call *call, StrWriter *out, Text text) {
    return normalize(call, out, text, text_of("NFC"));
}
SCALAR_LOOP_1(normalize_composed, text, text)

static bool from_utf8_with_text(Call *call, StrWriter *out, Text bytes, Text replacement) {
    if (utf8_length(replacement) > 1 || !utf8_is_valid(replacement))
        return fail_argument(call, "Replacement character string must be empty or a single character");
    if (utf8_is_valid(bytes))
        return writer_share(out, bytes);
    for (size_t at = 0, start = 0; at < bytes.size; start = at) {
        bool valid = utf8_decode(bytes, &at) != UTF8_INVALID;
        TRY(writer_append(out, valid ? text_between(bytes, start, at) : replacement));
    }
    return true;
}
SCALAR_LOOP_2(from_utf8_with_text, text, text, text)

static bool from_utf8_with_code(Call *call, StrWriter *out, Text bytes, int64_t code) {
    char replacement[UTF8_MAX_BYTES];
    return check_code_point(call, code) &&
           from_utf8_with_text(call, out, bytes,
                               (Text){replacement, utf8_encode((int32_t)code, replacement)});
}
SCALAR_LOOP_2(from_utf8_with_code, text, text, i64)

static bool from_utf8(Call *call, StrWriter *out, Text bytes) {
    return from_utf8_with_code(call, out, bytes, UNICODE_REPLACEMENT);
}
SCALAR_LOOP_1(from_utf8, text, text)

static bool hamming_distance(Call *call, int64_t *out, Text a, Text b) {
    if (a.size == b.size && utf8_is_ascii(a) && utf8_is_ascii(b)) {
        uint32_t differing = 0;
        for (size_t at = 0; at < a.size; at++)
            differing += a.data[at] != b.data[at];
        *out = differing;
        return true;
    }
    size_t a_at = 0, b_at = 0;
    for (*out = 0; a_at < a.size && b_at < b.size;)
        *out += utf8_decode(a, &a_at) != utf8_decode(b, &b_at);
    return (a_at == a.size && b_at == b.size) ||
           fail_argument(call, "The input strings to hamming_distance function must have the same length");
}
SCALAR_LOOP_2(hamming_distance, i64, text, text)

// Myers's method, for ASCII: a column of the table is the bits where it rises and falls. `shorter` has from 1
// to 64 bytes.
static int64_t distance_in_bits(Text shorter, Text longer) {
    uint64_t places[128], rises = UINT64_MAX, falls = 0;
    for (size_t at = 0; at < longer.size; at++)
        places[(uint8_t)longer.data[at]] = 0;
    for (size_t at = 0; at < shorter.size; at++)
        places[(uint8_t)shorter.data[at]] = 0;
    for (size_t at = 0; at < shorter.size; at++)
        places[(uint8_t)shorter.data[at]] |= UINT64_C(1) << at;
    for (size_t at = 0; at < longer.size; at++) {
        uint64_t equal = places[(uint8_t)longer.data[at]];
        uint64_t level = (((equal & rises) + rises) ^ rises) | equal | falls; // along the diagonal
        uint64_t grows = (falls | ~(level | rises)) << 1 | 1, shrinks = (rises & level) << 1;
        rises = shrinks | ~(level | grows);
        falls = grows & level;
    }
    uint64_t used = UINT64_MAX >> (64 - shorter.size);
    return (int64_t)longer.size + __builtin_popcountll(rises & used) - __builtin_popcountll(falls & used);
}

static bool levenshtein_distance(Call *call, int64_t *out, Text a, Text b) {
    enum { MAX_CELLS = 1000000, MAX_SHORTER = 1000 }; // Trino's limit, and what follows from it
    if (!utf8_is_valid(a) || !utf8_is_valid(b))
        return fail_argument(call, "Invalid UTF-8 encoding in the input of levenshtein_distance");
    size_t a_length = utf8_length(a), b_length = utf8_length(b), width = MIN(a_length, b_length);
    if (width > 0 && MAX(a_length, b_length) * (width - 1) > MAX_CELLS)
        return fail_argument(call, "The combined inputs for Levenshtein distance are too large");
    Text shorter = a_length < b_length ? a : b, longer = a_length < b_length ? b : a;
    if (width > 0 && width <= 64 && a_length == a.size && b_length == b.size) {
        *out = distance_in_bits(shorter, longer);
        return true;
    }
    int32_t codes[MAX_SHORTER], costs[MAX_SHORTER + 1]; // costs[i]: between what is read and i of `codes`
    costs[0] = 0;
    for (size_t i = 0, at = 0; i < width; i++) {
        codes[i] = utf8_decode(shorter, &at);
        costs[i + 1] = (int32_t)i + 1;
    }
    for (size_t at = 0; at < longer.size;) {
        int32_t code = utf8_decode(longer, &at), diagonal = costs[0]++;
        for (size_t i = 0; i < width; i++) {
            int32_t substituted = diagonal + (code != codes[i]);
            diagonal = costs[i + 1];
            costs[i + 1] = MIN(substituted, MIN(costs[i], diagonal) + 1);
        }
    }
    *out = costs[width];
    return true;
}
SCALAR_LOOP_2(levenshtein_distance, i64, text, text)

// American Soundex. What is not a letter is passed over.
static bool soundex(Call *call, StrWriter *out, Text text) {
    static const char digits[] =
        "0123012-02245501262301-202"; // from A to Z; H and W do not part equal digits
    char *room = writer_reserve(out, 4), last = 0;
    TRY(room);
    for (size_t at = 0; at < text.size && out->size < 4;) {
        int32_t code = utf8_decode(text, &at);
        utf8proc_category_t category = utf8proc_category(code);
        if (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_LO)
            continue;
        code = code == SHARP_S ? 'S' : utf8proc_toupper(code);
        if (code > 'Z')
            return fail_argument(call, "Soundex has no code for the letter U+%04X", code);
        char digit = digits[code - 'A'];
        if (out->size == 0)
            room[out->size++] = (char)code;
        else if (digit > '0' && digit != last)
            room[out->size++] = digit;
        if (digit != '-')
            last = digit;
    }
    while (out->size % 4)
        room[out->size++] = '0';
    return true;
}
SCALAR_LOOP_1(soundex, text, text)

static bool luhn_check(Call *call, bool *out, Text text) {
    uint64_t sum = 0;
    for (size_t at = 0; at < text.size; at++) {
        if (!ascii_is_digit(text.data[at]))
            return fail_argument(call, "luhn_check takes only digits");
        uint32_t digit = (uint32_t)(text.data[at] - '0') << ((text.size - at) % 2 == 0);
        sum += digit > 9 ? digit - 9 : digit;
    }
    *out = text.size > 0 && sum % 10 == 0;
    return true;
}
SCALAR_LOOP_1(luhn_check, flag, text)

const ScalarDef unicode_functions[] = {
    {"lower(varchar(x)) -> varchar(x)", lower_loop, .about = "The string in lower case."},
    {"lower(char(x)) -> char(x)", lower_loop},
    {"upper(varchar(x)) -> varchar(x)", upper_loop, .about = "The string in upper case."},
    {"upper(char(x)) -> char(x)", upper_loop},
    {"chr(bigint) -> varchar(1)", chr_loop, CAN_FAIL, .about = "The character with a code point."},
    {"codepoint(varchar(1)) -> integer", codepoint_loop, CAN_FAIL,
     .about = "The code point of a single character."},
    {"translate(varchar(x), varchar(y), varchar(z)) -> varchar", translate_loop,
     .about = "Replaces each character found in the second string with the one at its place in the third."},
    {"normalize(varchar(x)) -> varchar", normalize_composed_loop, CAN_FAIL,
     .about = "The string in a Unicode normal form: NFC, unless NFD, NFKC or NFKD is named."},
    {"normalize(varchar(x), varchar(y)) -> varchar", normalize_loop, CAN_FAIL},
    {"to_utf8(varchar(x)) -> varbinary", share_values_loop, OWN_VALUES, .about = "The bytes of a string."},
    {"from_utf8(varbinary) -> varchar", from_utf8_loop,
     .about = "Reads bytes as UTF-8; what is invalid becomes U+FFFD, or the given character."},
    {"from_utf8(varbinary, varchar(x)) -> varchar", from_utf8_with_text_loop, CAN_FAIL},
    {"from_utf8(varbinary, bigint) -> varchar", from_utf8_with_code_loop, CAN_FAIL},
    {"hamming_distance(varchar(x), varchar(y)) -> bigint", hamming_distance_loop, CAN_FAIL,
     .about = "At how many places two strings of one length differ."},
    {"levenshtein_distance(varchar(x), varchar(y)) -> bigint", levenshtein_distance_loop, CAN_FAIL,
     .about = "How many characters must be inserted, deleted or replaced to make one string the other."},
    {"soundex(varchar) -> varchar(4)", soundex_loop, CAN_FAIL,
     .about = "A letter and three digits that are the same for English names that sound alike."},
    {"luhn_check(varchar) -> boolean", luhn_check_loop, CAN_FAIL,
     .about = "Whether a string of digits ends in its Luhn check digit."},
    {0},
};
