// format/codec.h: decompression of whole blocks whose size is known.
#pragma once
#include "base/text.h"
#include "format/snappy.h"

typedef enum Compression {
    CODEC_NONE,
    CODEC_SNAPPY,
    CODEC_GZIP,
    CODEC_BROTLI,
    CODEC_LZ4_HADOOP,
    CODEC_LZ4,
    CODEC_ZSTD
} Compression;

// One thread's working state for the codecs' libraries.
typedef struct Codecs Codecs;
Codecs *codecs_new(Arena *arena);

// Bytes that may still be coming: only the first `ready_bytes` can be used until content_need() makes more.
// They do not move, and are padded like a block.
typedef struct Content {
    const uint8_t *data;
    size_t size_bytes, ready_bytes;
    Snappy snappy;
} Content;

static inline Content content_of(const uint8_t *data, size_t size_bytes) {
    return (Content){.data = data, .size_bytes = size_bytes, .ready_bytes = size_bytes};
}

// Decompresses padded `in`, which must outlast `out`, using `buffer`. It must come to exactly `out_bytes`.
MUST_USE bool content_open(Content *out, Codecs *codecs, Compression codec, const uint8_t *in,
                           size_t in_bytes, Block *buffer, size_t out_bytes, Error *err);
// To ask for more than there is means that the file is damaged.
MUST_USE bool content_need(Content *content, uint64_t size_bytes, Error *err);

// For streams that do not tell their size, and are wanted whole. `*out` is in `buffer`.
typedef enum WholeCodec { WHOLE_DEFLATE, WHOLE_GZIP, WHOLE_ZSTD } WholeCodec;
MUST_USE bool expand_whole(Codecs *codecs, WholeCodec codec, Text in, Block *buffer, Text *out, Error *err);
// The same into `out`, which has SNAPPY_SLACK_BYTES past its `room`, for a padded block of Snappy, bare LZ4,
// Zstandard or, as CODEC_GZIP, bare deflate.
MUST_USE bool expand_within(Codecs *codecs, Compression codec, Text in, uint8_t *out, size_t room,
                            size_t *made, Error *err);
