// format/text/input.h: a window that moves through a file's text, decompressed and in UTF-8.
// Offsets count the bytes of that text. Its last line always has a line feed, which is added if need be.
#pragma once
#include "format/codec.h"
#include "storage/storage.h"

enum { TEXT_WINDOW_BYTES = 256 << 10, TEXT_MAX_ROW_BYTES = 256 << 20 };

// How a file's bytes become text.
typedef struct TextCoding {
    Compression codec;    // none, gzip or zstd
    const char *encoding; // iconv's name; NULL for UTF-8
} TextCoding;

// Only such a file can be read from the middle.
static inline bool coding_is_plain(TextCoding coding) { return !coding.codec && !coding.encoding; }

typedef struct TextInput {
    const char *at, *end; // the window, which is padded like a block; the reader moves `at`
    uint64_t end_offset;
    bool has_ended; // nothing follows the window
    uint64_t physical_bytes;

    File *file;
    TextCoding coding;
    uint64_t wanted_end; // little is read past it
    bool ends_in_line_feed;
    Arena *arena;
    Block *window;
    struct Decoder *decoder;
} TextInput;

TextInput text_input_new(Arena *arena);
// The window then starts at `offset`, and may be empty.
MUST_USE bool text_input_open(TextInput *in, File *file, TextCoding coding, uint64_t offset,
                              uint64_t wanted_end, Error *err);
// Adds to the window, which may move. It must not have ended.
MUST_USE bool text_input_fill(TextInput *in, Error *err);
// Until the window has that much, or has ended.
MUST_USE bool text_input_need(TextInput *in, size_t size_bytes, Error *err);
// The text's size: exact for a plain file or at the end, and else judged by what has been read.
double text_input_estimate_bytes(const TextInput *in);

static inline Text text_input_rest(const TextInput *in) { return (Text){in->at, (size_t)(in->end - in->at)}; }
static inline uint64_t text_input_offset(const TextInput *in, const char *at) {
    return in->end_offset - (uint64_t)(in->end - at);
}

// Fails with HIVE_BAD_DATA, naming the file and the line of `at`, which it finds by reading the file again.
PRINTF_LIKE(4, 5)
bool text_input_fail(const TextInput *in, const char *at, Error *err, const char *format, ...);
// Of a piece of the window.
MUST_USE bool text_input_check_utf8(const TextInput *in, Text text, Error *err);
