// format/csv/quote.h: writing a field of CSV, for files and for the command's output.
#pragma once
#include "base/text.h"

// The most that a text can become.
static inline size_t csv_field_room(Text text) { return 2 * text.size + 2; }

// Gives the field's end. An empty string is quoted, to tell it from null, and so are spaces at either end,
// which readers trim.
static inline char *csv_write_field(char *out, Text text, char separator) {
    uint8_t is_special = text.size == 0 || text.data[0] == ' ' || text.data[text.size - 1] == ' ';
    for (size_t at = 0; at < text.size; at++) {
        char byte = out[at] = text.data[at];
        is_special |= (byte == separator) | (byte == '"') | (byte == '\n') | (byte == '\r');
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
