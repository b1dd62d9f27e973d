// base/names.c: folding the letter case of names, and the edit distance between them.
#include "base/names.h"
#include "base/utf8.h"

#include <stdio.h>
#include <utf8proc.h>

const char *name_lower(Arena *arena, Text name) {
    TextBuffer lower = {.arena = arena};
    for (size_t at = 0; at < name.size;) {
        int32_t code_point = utf8_decode(name, &at);
        code_point = code_point == UTF8_INVALID ? UNICODE_REPLACEMENT : utf8proc_tolower(code_point);
        buffer_commit(&lower, utf8_encode(code_point, buffer_reserve(&lower, UTF8_MAX_BYTES)));
    }
    return buffer_string(&lower);
}

enum { LONGEST_SPELLING = 128, MOST_EDITS = 4 };

typedef struct Spelling {
    int32_t letters[LONGEST_SPELLING];
    uint32_t length;
} Spelling;

// False if it is too long to be a typing error.
static bool spell(Text name, Spelling *out) {
    out->length = 0;
    for (size_t at = 0; at < name.size;) {
        TRY(out->length < LONGEST_SPELLING);
        out->letters[out->length++] = utf8proc_tolower(utf8_decode(name, &at));
    }
    return true;
}

// The optimal string alignment distance. Row i of its table needs only the two rows before it.
static uint32_t edit_distance(const Spelling *a, const Spelling *b) {
    uint32_t rows[3][LONGEST_SPELLING + 1] = {0};
    for (uint32_t i = 0; i <= a->length; i++) {
        uint32_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (uint32_t j = 0; j <= b->length; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            const int32_t *x = &a->letters[i - 1], *y = &b->letters[j - 1];
            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + (*x != *y));
            if (i > 1 && j > 1 && x[0] == y[-1] && x[-1] == y[0])
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a->length % 3][b->length];
}

const char *name_nearest(Text name, NameList candidates) {
    Spelling given, known;
    TRY(spell(name, &given));
    const char *nearest = NULL;
    uint32_t too_far = MIN(given.length / 3, MOST_EDITS) + 1;
    FOR_EACH (candidate, candidates) {
        if (!candidate || text_equal(name, text_of(candidate)) || !spell(text_of(candidate), &known) ||
            MAX(given.length, known.length) - MIN(given.length, known.length) >= too_far)
            continue;
        uint32_t distance = edit_distance(&given, &known);
        if (distance < too_far) {
            nearest = candidate;
            too_far = distance;
        }
    }
    return nearest;
}

bool error_suggest(Error *err, const char *suggestion) {
    TRY(suggestion);
    size_t size = strlen(err->message), room = sizeof err->message - size;
    const char *stop = size && err->message[size - 1] == '.' ? "" : ".";
    if ((size_t)snprintf(err->message + size, room, "%s Did you mean '%s'?", stop, suggestion) >= room)
        err->message[size] = '\0';
    return false;
}
