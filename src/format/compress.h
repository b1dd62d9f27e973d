// format/compress.h: compression of whole blocks.
#pragma once
#include "format/codec.h"
#include "spi/option.h"

typedef struct CompressionChoice {
    Compression codec; // none, Snappy, gzip, bare LZ4 or Zstandard
    int level;
    bool has_checksum; // in a Zstandard frame; gzip always has one
} CompressionChoice;

// From the options `compression` and `compression_level`. Without the first, the codec stays as it is.
MUST_USE bool compression_choose(Options options, Arena *arena, CompressionChoice *choice, Error *err);

// One thread's working state.
typedef struct Compressor Compressor;
Compressor *compressor_new(Arena *arena, CompressionChoice choice);
// `*out` lasts until the next call, and may be `in` itself.
MUST_USE bool compressor_run(Compressor *compressor, Text in, Text *out, Error *err);
