// format/orc/stream.h: a stream's bytes, read and decompressed a chunk at a time.
#pragma once
#include "format/orc/file.h"

// What the streams of one thread share.
typedef struct OrcInput {
    const OrcFile *file;
    File *source;
    Codecs *codecs;
    uint64_t physical_bytes; // read so far
} OrcInput;

// More than any run takes. This much is readable past a stream's `end`, so a decoder may take a whole run and
// then see whether it was there.
enum { ORC_RUN_BYTES = 5000 };
// A stream is read in pieces of at least this size, or of one compressed chunk.
enum { ORC_READ_BYTES = 32 << 10 };

typedef struct OrcStream {
    const uint8_t *at, *end; // what is ready
    OrcInput *input;
    ByteRange range;
    uint64_t next; // in the range: what follows `end`
    Budget *budget;
    Block *content, *stored;
    ByteRange held;        // the part of the range that is in `stored`
    uint64_t chunk_offset; // the last chunk lies whole in `content`, from `chunk` to `end`
    const uint8_t *chunk;  // NULL if there is none
} OrcStream;

OrcStream orc_stream_of(OrcInput *input, ByteRange range, Arena *arena);

// Makes `size_bytes` ready, or all that is left. It may move what was ready.
MUST_USE bool orc_stream_refill(OrcStream *stream, size_t size_bytes, Error *err);
MUST_USE static inline bool orc_stream_fill(OrcStream *stream, size_t size_bytes, Error *err) {
    return LIKELY((size_t)(stream->end - stream->at) >= size_bytes) ||
           orc_stream_refill(stream, size_bytes, err);
}
// The next bytes, which last until the stream is used again.
MUST_USE const uint8_t *orc_stream_take(OrcStream *stream, size_t size_bytes, Error *err);
MUST_USE bool orc_stream_skip(OrcStream *stream, uint64_t size_bytes, Error *err);

// How many numbers of a row index's entry give a place in a stream.
static inline uint32_t orc_place_numbers(const OrcFile *file) { return file->codec == CODEC_NONE ? 1 : 2; }
MUST_USE bool orc_stream_seek(OrcStream *stream, const uint64_t *place, Error *err);

static inline bool fail_stream_ended(Error *err) {
    return fail_damaged(err, "a stream ends before its values do");
}

MUST_USE bool orc_read_whole(OrcInput *input, ByteRange range, Arena *arena, Text *out, Error *err);
