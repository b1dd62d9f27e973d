// function/text/like.c: LIKE. A pattern is segments between `%`s. The first and last are tied to the text's
// ends, and each of the others takes its leftmost match, which never has to be undone.
#include "function/text/common.h"
#include "function/text/search.h"

typedef struct Piece {
    size_t skip; // so many `_`s, and then:
    Text literal;
} Piece;

// It has at least one piece, and only the last can have an empty literal.
typedef struct Segment {
    Piece *pieces;
    size_t count;
} Segment;

typedef struct Pattern {
    Segment *segments;
    size_t count;
    size_t least_bytes;
} Pattern;

static void *compile(Call *call, Arena *arena, Text text, Text escape) {
    if (call->function->argument_count == 3 && utf8_length(escape) != 1)
        return fail_null(call->err, ERR_INVALID_FUNCTION_ARGUMENT,
                         "Escape string must be a single character");
    size_t most = 1;
    for (size_t at = 0; at < text.size; at++)
        most += text.data[at] == '%' || text.data[at] == '_';
    Segment *segments =
        arena_try_alloc(arena, most * (sizeof(Segment) + sizeof(Piece)) + text.size, call->err);
    TRY(segments);
    Segment *segment = segments;
    Piece *piece = (Piece *)(segments + most);
    char *bytes = (char *)(piece + most);
    *piece = (Piece){0, {bytes, 0}};
    *segment = (Segment){piece, 1};
    size_t least_bytes = 0;

    for (Scanner in = scanner_of(text); !scan_done(&in);) {
        const char *start = in.at;
        if (escape.size > 0 && scan_text(&in, escape)) {
            start = in.at;
            if (!scan_text(&in, escape) && !scan_char(&in, '%') && !scan_char(&in, '_'))
                return fail_null(
                    call->err, ERR_INVALID_FUNCTION_ARGUMENT,
                    "Escape character must be followed by '%%', '_' or the escape character itself");
        } else if (scan_char(&in, '%')) {
            *++piece = (Piece){0, {bytes, 0}};
            *++segment = (Segment){piece, 1};
            continue;
        } else if (scan_char(&in, '_')) {
            if (piece->literal.size > 0) {
                *++piece = (Piece){0, {bytes, 0}};
                segment->count++;
            }
            piece->skip++;
            least_bytes++;
            continue;
        } else {
            in.at++;
        }
        size_t size = (size_t)(in.at - start);
        bytes = mempcpy(bytes, start, size);
        piece->literal.size += size;
        least_bytes += size;
    }
    Pattern pattern = {segments, (size_t)(segment - segments) + 1, least_bytes};
    return arena_copy(arena, &pattern, sizeof pattern);
}

static ALWAYS_INLINE bool skip_forwards(Text text, size_t *at, size_t characters) {
    for (; characters > 0; characters--) {
        TRY(*at < text.size);
        *at = utf8_next(text, *at);
    }
    return true;
}

// Matches the pieces from `first` on at `*at`, which moves past them.
static ALWAYS_INLINE bool match_forwards(Segment segment, size_t first, Text text, size_t *at) {
    for (size_t i = first; i < segment.count; i++) {
        Text literal = segment.pieces[i].literal;
        TRY(skip_forwards(text, at, segment.pieces[i].skip) && literal.size <= text.size - *at);
        TRY(literal.size == 0 || memcmp(text.data + *at, literal.data, literal.size) == 0);
        *at += literal.size;
    }
    return true;
}

// Matches at the end of `text`, and cuts that off.
static ALWAYS_INLINE bool match_backwards(Segment segment, Text *text) {
    for (size_t i = segment.count; i-- > 0;) {
        Text literal = segment.pieces[i].literal;
        TRY(literal.size <= text->size);
        text->size -= literal.size;
        TRY(literal.size == 0 || memcmp(text->data + text->size, literal.data, literal.size) == 0);
        for (size_t left = segment.pieces[i].skip; left > 0; left--) {
            TRY(text->size > 0);
            text->size = utf8_previous(*text, text->size);
        }
    }
    return true;
}

static ALWAYS_INLINE bool match_leftmost(Segment segment, Text text, size_t *at) {
    Text literal = segment.pieces[0].literal;
    TRY(skip_forwards(text, at, segment.pieces[0].skip));
    for (size_t from = *at; (from = text_find(text, from, literal)) != NOT_FOUND; from++) {
        *at = from + literal.size;
        if (match_forwards(segment, 1, text, at))
            return true;
        TRY(!cancel_is_set());
    }
    return false;
}

static bool matches(const Pattern *pattern, Text text) {
    size_t at = 0, last = pattern->count - 1;
    TRY(match_forwards(pattern->segments[0], 0, text, &at));
    if (last == 0)
        return at == text.size;
    TRY(match_backwards(pattern->segments[last], &text) && at <= text.size);
    for (size_t i = 1; i < last; i++)
        TRY(match_leftmost(pattern->segments[i], text, &at));
    return true;
}

// Narrows the rows in passes that have no branch to mispredict, so that few reach matches().
static uint32_t find_candidates(const Pattern *pattern, const Str *strings, uint32_t *rows, uint32_t count) {
    const Piece *first = pattern->segments[0].pieces;
    size_t prefix_bytes = first->skip ? 0 : MIN(first->literal.size, 4), least_bytes = pattern->least_bytes;
    uint32_t prefix = 0, mask = (uint32_t)((UINT64_C(1) << 8 * prefix_bytes) - 1), kept = 0;
    memcpy(&prefix, first->literal.data, prefix_bytes);
    for (uint32_t row = 0; row < count; row++) {
        rows[kept] = row;
        kept += (strings[row].size >= least_bytes) & ((strings[row].head >> 32 & mask) == prefix);
    }

    Segment last = pattern->segments[pattern->count - 1];
    Text suffix = last.pieces[last.count - 1].literal;
    if (suffix.size > 0) {
        count = kept;
        kept = 0;
        for (uint32_t i = 0; i < count; i++) {
            Text text = str_text(&strings[rows[i]]);
            rows[kept] = rows[i];
            kept += (text.data[text.size - 1] == suffix.data[suffix.size - 1]) &
                    (text.data[text.size - suffix.size] == suffix.data[0]);
        }
    }

    enum { MAX_PASSES = 3 };
    for (size_t i = 1; i + 1 < pattern->count && i <= MAX_PASSES; i++)
        if (pattern->segments[i].pieces->literal.size > 0)
            kept = strings_keep_candidates(strings, rows, kept, pattern->segments[i].pieces->literal);
    return kept;
}

static bool like_row(Call *call, bool *out, Text text, Text pattern, Text escape) {
    const Pattern *compiled = call_compiled(call, compile, pattern, escape);
    TRY(compiled);
    *out = matches(compiled, text);
    return true;
}

static ALWAYS_INLINE Text read_escape(const Call *call, const Vector *const *args, uint32_t row) {
    return call->function->argument_count == 3 ? read_text(reader_of(args[2]), row) : NO_OPTION;
}
SCALAR_LOOP(like_row, flag, 2, READ(text, 0), READ(text, 1), read_escape(call, args, row))

static bool like_loop(Call *call, const Vector *const *args, Vector *out) {
    bool fixed = args[0]->encoding == VECTOR_FLAT;
    for (uint32_t i = 1; i < call->function->argument_count; i++)
        fixed &= args[i]->encoding == VECTOR_CONSTANT;
    const Pattern *pattern =
        fixed ? call_compiled(call, compile, read_text(reader_of(args[1]), 0), read_escape(call, args, 0))
              : NULL;
    if (!pattern) // a bad pattern is an error of each row that is not null
        return like_row_loop(call, args, out);

    const Str *strings = args[0]->values;
    uint32_t *rows = ARENA_RAW(call->arena, uint32_t, out->count);
    uint8_t *results = memset(out->values, 0, out->count);
    uint32_t count = find_candidates(pattern, strings, rows, out->count);
    for (uint32_t i = 0; i < count && !cancel_is_set(); i++)
        results[rows[i]] = matches(pattern, str_text(&strings[rows[i]]));
    return true;
}

const ScalarDef like_functions[] = {
    {"$like(varchar(x), varchar(y)) -> boolean", like_loop},
    {"$like(varchar(x), varchar(y), varchar(z)) -> boolean", like_loop, CAN_FAIL},
    {"$like(char(x), varchar(y)) -> boolean", like_loop, 0, bind_padded},
    {"$like(char(x), varchar(y), varchar(z)) -> boolean", like_loop, CAN_FAIL, bind_padded},
    {0},
};
