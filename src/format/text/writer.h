// format/text/writer.h: writing a text file from several threads. Each compresses blocks of whole rows by
// itself, as gzip members or zstd frames, and they reach the file in the order in which they are ready.
#pragma once
#include "format/format.h"

// One thread's block.
typedef struct TextRows {
    const void *settings; // the format's
    Arena *arena;
    Block *block;
    size_t size_bytes;
    TextBuffer scratch;
} TextRows;

// Appends rows of a flat page from `*row` on, and moves `*row`, until it or `limit_bytes` is used up.
typedef bool RowEncoder(TextRows *rows, const Page *page, uint32_t *row, size_t limit_bytes, Error *err);

// The codec is that of the option `compression`, or else of the path's extension.
MUST_USE FileWriter *text_writer_new(OutputFile *out, Options options, Text header, RowEncoder *encode,
                                     const void *settings, Arena *arena, Error *err);
