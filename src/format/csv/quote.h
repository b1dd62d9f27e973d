// format/csv/quote.h: writing a field of CSV, for files and for the command's output.
#pragma once
#include "base/masks.h"

// The most that a text can become.
static inline size_t csv_field_room(Text text) { return 2 * text.size + 2 + MASK_RUN_BYTES; }

// Gives the field's end. An empty string is quoted, to tell it from null, and so are spaces at either end,
// which readers trim. The text must be readable past its end, as an arena's bytes are.
static inline char *csv_write_field(char *out, Text text, char separator) {
    bool is_special = text.size == 0 || text.data[0] == ' ' || text.data[text.size - 1] == ' ';
    for (size_t at = 0; at < text.size; at += MASK_RUN_BYTES) {
        ByteRun run = load_run(text.data + at);
        memcpy(out + at, &run, sizeof run);
        uint64_t found = mask_of_matches(
            (ByteRun)((run == (uint8_t)separator) | (run == '"') | (run == '\n') | (run == '\r')));
        is_special |= found && at + (size_t)__builtin_ctzll(found) < text.size;
    }
    if (!is_special)
        return out + text.size;
    *out++ = '"';
    for (size_t at = 0; at < text.size; at++) {
        *out = '"';
        out += text.data[at] == '"';
        *out++ = text.data[at];
    }
    *out++ = '"';
    return out;
}
