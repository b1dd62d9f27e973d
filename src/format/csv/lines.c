// format/csv/lines.c: text in RFC 4180's form is split 64 bytes at a time, and any other byte by byte.
#include "format/csv/lines.h"

#include "base/cpu.h"
#include "base/masks.h"
#include "base/scanner.h"

static inline bool is_line_break(char byte) { return byte == '\n' || byte == '\r'; }

// Past the closing quote; NULL without one.
static const char *pass_quoted(const CsvDialect *dialect, const char *at, const char *end) {
    for (;;) {
        const char *quote = at < end ? memchr(at, dialect->quote, (size_t)(end - at)) : NULL;
        TRY(quote && quote + 1 < end);
        const char *run = quote;
        while (dialect->escape && run > at && run[-1] == dialect->escape)
            run--;
        bool is_escaped = (quote - run) % 2;
        if (!is_escaped && quote[1] != dialect->quote)
            return quote + 1;
        at = quote + 2 - is_escaped;
    }
}

static const char *pass_spaces(const CsvDialect *dialect, const char *at, const char *end) {
    while (dialect->trims && at < end && *at == ' ')
        at++;
    return at;
}

// Adds the row's marks to `lines`, if given, after its `count` whole lines.
static RowEnd scan_row(const CsvDialect *dialect, const char **row, const char *end, bool is_quoted,
                       CsvLines *lines) {
    uint32_t mark = lines ? lines->ends[lines->count] : 0;
    char separator = dialect->separator;
    int escape = dialect->escape && !dialect->quote ? dialect->escape : INT8_MAX + 256;
    for (const char *at = *row;; at++, is_quoted = false) {
        if (!is_quoted && dialect->quote) {
            at = pass_spaces(dialect, at, end);
            is_quoted = at < end && *at == dialect->quote;
            at += is_quoted;
        }
        if (is_quoted && !(at = pass_quoted(dialect, at, end)))
            return ROW_CUT;
        at = is_quoted ? pass_spaces(dialect, at, end) : at;
        for (; at < end && *at != separator && !is_line_break(*at); at++) {
            if (is_quoted)
                return ROW_MALFORMED;
            at += *at == escape && at + 1 < end && !is_line_break(at[1]);
        }
        if (at + (at < end && *at == '\r') >= end)
            return ROW_CUT;
        at += at[0] == '\r' && at[1] == '\n';
        if (lines)
            lines->marks[++mark] = (uint32_t)(at - lines->text);
        if (is_line_break(*at)) {
            if (lines)
                lines->ends[++lines->count] = mark;
            *row = at + 1;
            return ROW_WHOLE;
        }
    }
}

RowEnd csv_pass_row(const CsvDialect *dialect, const char **at, const char *end, bool starts_quoted) {
    return scan_row(dialect, at, end, starts_quoted, NULL);
}

// Writes eight at a time, since a loop whose length varies is mispredicted.
static ALWAYS_INLINE void write_marks(uint32_t *out, uint32_t base, uint64_t bits) {
    do {
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++, bits &= bits - 1)
            *out++ = base + (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
    } while (bits);
}

// False, with nothing found, if a quote is not where RFC 4180 has them or there is an escape.
KERNEL static bool find_regular_lines(CsvDialect dialect, Text text, CsvLines *lines) {
    uint32_t *marks = lines->marks, *ends = lines->ends, mark_count = 0, count = 0;
    uint64_t after_border = 1, after_closing = 0, doubled = 0;
    bool is_inside = false;
    size_t size = text.size - (text.size && text.data[text.size - 1] == '\r'); // an LF may follow
    for (size_t at = 0; at < size && count < PAGE_ROWS; at += MASK_BYTES) {
        const char *block = text.data + at;
        uint64_t valid = size - at < MASK_BYTES ? (UINT64_C(1) << (size - at)) - 1 : UINT64_MAX;
        uint64_t feeds = mask_of_byte(block, '\n'), returns = mask_of_byte(block, '\r');
        uint64_t separators = mask_of_byte(block, dialect.separator), outside = valid;
        uint64_t quotes = dialect.quote ? mask_of_byte(block, dialect.quote) & valid : 0;
        uint64_t borders = separators | feeds | returns | quotes;
        TRY(!dialect.escape || !(mask_of_byte(block, dialect.escape) & valid));
        if (quotes | is_inside | after_closing) {
            uint64_t inside = mask_quoted(quotes, is_inside), closing = quotes & ~inside;
            uint64_t behind = closing << 1 | after_closing;
            TRY(!((quotes & inside & ~(borders << 1 | after_border)) | (behind & ~borders & valid)));
            doubled |= behind & quotes;
            after_closing = closing >> 63;
            is_inside = inside >> 63;
            outside &= ~inside;
        }
        after_border = borders >> 63;
        if (returns)
            feeds |= returns & ~(feeds >> 1 | (uint64_t)(block[MASK_BYTES] == '\n') << 63);
        feeds &= outside;
        uint64_t bits = (separators & outside) | feeds;
        write_marks(marks + 1 + mark_count, (uint32_t)at, bits);
        do { // the first is written even if there is none
            ends[count + 1] = mark_count + (uint32_t)__builtin_popcountll(bits & (feeds ^ (feeds - 1)));
            count += feeds != 0;
        } while (feeds &= feeds - 1);
        mark_count += (uint32_t)__builtin_popcountll(bits);
    }
    lines->count = MIN(count, PAGE_ROWS);
    lines->has_escapes = doubled;
    return true;
}

void csv_find_lines(const CsvDialect *dialect, Text text, CsvLines *lines) {
    lines->text = text.data;
    lines->marks[0] = UINT32_MAX;
    lines->ends[0] = lines->count = 0;
    lines->is_malformed = false;
    if (find_regular_lines(*dialect, text, lines))
        return;
    RowEnd end = ROW_WHOLE;
    for (const char *at = text.data; lines->count < PAGE_ROWS && end == ROW_WHOLE;)
        end = scan_row(dialect, &at, text.data + text.size, false, lines);
    lines->has_escapes = true;
    lines->is_malformed = end == ROW_MALFORMED;
}

bool csv_line_repeats(Text line, Text header) {
    Scanner in = scanner_of(line);
    scan_text(&in, text_of("\uFEFF"));
    return header.size && text_equal(scan_rest(&in), header);
}

Text csv_trim(Text text) {
    text = text_without_padding(text);
    while (text.size && text.data[0] == ' ')
        text = (Text){text.data + 1, text.size - 1};
    return text;
}

Text csv_bare_field(const CsvDialect *dialect, const CsvLines *lines, uint32_t line, uint32_t field) {
    Text text = csv_trim(csv_field(lines, line, field));
    bool is_quoted = text.size >= 2 && dialect->quote && text.data[0] == dialect->quote;
    return is_quoted ? csv_trim((Text){text.data + 1, text.size - 2}) : text;
}

bool csv_unquote(const CsvDialect *dialect, Text field, Arena *arena, Text *out, bool *was_quoted,
                 Error *err) {
    char quote = dialect->quote, escape = (char)(dialect->escape ? dialect->escape : quote);
    *out = field = dialect->trims ? csv_trim(field) : field;
    if (!(*was_quoted = quote && field.size >= 2 && field.data[0] == quote))
        return true;
    *out = field = (Text){field.data + 1, field.size - 2};
    if (!memchr(field.data, quote, field.size) &&
        (escape == quote || !memchr(field.data, escape, field.size)))
        return true;
    char *value = arena_try_alloc(arena, field.size, err);
    TRY(value);
    size_t size = 0;
    for (const char *at = field.data, *end = at + field.size; at < end;) {
        if (end - at >= MASK_RUN_BYTES) { // copies past the next mark too, since a fixed size is one move
            uint64_t marks = mask_of_run(at, quote) | mask_of_run(at, escape);
            size_t plain = (size_t)__builtin_ctzll(marks | UINT64_C(1) << MASK_RUN_BYTES);
            memcpy(value + size, at, MASK_RUN_BYTES);
            at += plain;
            size += plain;
            if (!marks)
                continue;
        }
        if (at + 1 < end && (*at == quote || (*at == escape && (at[1] == quote || at[1] == escape))))
            at++;
        value[size++] = *at++;
    }
    *out = (Text){value, size};
    return true;
}
