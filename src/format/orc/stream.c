// format/orc/stream.c: compressed streams are chunks, each after three bytes: its size << 1 | "stored as it
// is".
#include "format/orc/stream.h"

#include "base/cancel.h"

enum { HEADER_BYTES = 3 };

OrcStream orc_stream_of(OrcInput *input, ByteRange range, Arena *arena) {
    static const uint8_t nothing[ORC_RUN_BYTES + OVERREAD_BYTES];
    return (OrcStream){.at = nothing,
                       .end = nothing,
                       .input = input,
                       .range = range,
                       .budget = arena_budget(arena),
                       .content = arena_block(arena),
                       .stored = arena_block(arena)};
}

static bool read_at(OrcStream *stream, uint64_t offset, size_t size_bytes, void *out, Error *err) {
    File *source = stream->input->source;
    stream->input->physical_bytes += size_bytes;
    return source->read(source, stream->range.offset + offset, size_bytes, out, err);
}

// Stored bytes from `next` on. The header after them is read too, so that a chunk takes one read.
static const uint8_t *fetch(OrcStream *stream, size_t size_bytes, Error *err) {
    ByteRange *held = &stream->held;
    uint64_t left = stream->range.size_bytes - stream->next;
    TRY(size_bytes <= left || fail_stream_ended(err));
    if (stream->next < held->offset || stream->next + size_bytes > held->offset + held->size_bytes) {
        size_t size = MIN(left, MAX(size_bytes + HEADER_BYTES, ORC_READ_BYTES / 8));
        *held = (ByteRange){0};
        TRY(block_grow(stream->stored, stream->budget, size, err) &&
            read_at(stream, stream->next, size, stream->stored->data, err));
        *held = (ByteRange){stream->next, size};
    }
    stream->next += size_bytes;
    return (const uint8_t *)stream->stored->data + (stream->next - size_bytes - held->offset);
}

// Moves what is ready to the front, and returns room for `size_bytes` after it.
static uint8_t *make_room(OrcStream *stream, size_t size_bytes, Error *err) {
    size_t ready = (size_t)(stream->end - stream->at);
    if (ready && stream->at != stream->content->data)
        memmove(stream->content->data, stream->at, ready);
    TRY(block_grow(stream->content, stream->budget, ready + size_bytes + ORC_RUN_BYTES, err));
    stream->at = stream->content->data;
    stream->end = stream->at + ready;
    return (uint8_t *)stream->content->data + ready;
}

static bool add_plain(OrcStream *stream, size_t wanted, Error *err) {
    size_t size = MIN(stream->range.size_bytes - stream->next, MAX(wanted, ORC_READ_BYTES));
    uint8_t *out = make_room(stream, size, err);
    TRY(out && read_at(stream, stream->next, size, out, err));
    stream->next += size;
    stream->end += size;
    return true;
}

static bool add_chunk(OrcStream *stream, Error *err) {
    const OrcFile *file = stream->input->file;
    stream->chunk = NULL;
    stream->chunk_offset = stream->next;
    const uint8_t *header = cancel_check(err) ? fetch(stream, HEADER_BYTES, err) : NULL;
    TRY(header);
    bool is_plain = *header & 1;
    size_t size = (load_u32(header) & 0xFFFFFF) >> 1;
    Text stored = {(const char *)fetch(stream, size, err), size};
    uint8_t *out = stored.data ? make_room(stream, is_plain ? size : file->block_bytes, err) : NULL;
    TRY(out);
    if (is_plain)
        memcpy(out, stored.data, size);
    else
        TRY(expand_within(stream->input->codecs, file->codec, stored, out, file->block_bytes, &size, err));
    stream->chunk = out;
    stream->end += size;
    return true;
}

bool orc_stream_refill(OrcStream *stream, size_t size_bytes, Error *err) {
    for (size_t ready; (ready = (size_t)(stream->end - stream->at)) < size_bytes &&
                       stream->next < stream->range.size_bytes;)
        TRY(stream->input->file->codec == CODEC_NONE ? add_plain(stream, size_bytes - ready, err)
                                                     : add_chunk(stream, err));
    return true;
}

const uint8_t *orc_stream_take(OrcStream *stream, size_t size_bytes, Error *err) {
    TRY(orc_stream_fill(stream, size_bytes, err));
    TRY(size_bytes <= (size_t)(stream->end - stream->at) || fail_stream_ended(err));
    stream->at += size_bytes;
    return stream->at - size_bytes;
}

bool orc_stream_skip(OrcStream *stream, uint64_t size_bytes, Error *err) {
    for (size_t ready; (ready = (size_t)(stream->end - stream->at)) < size_bytes;) {
        size_bytes -= ready;
        stream->at = stream->end;
        TRY(orc_stream_refill(stream, 1, err) && (stream->at < stream->end || fail_stream_ended(err)));
    }
    stream->at += size_bytes;
    return true;
}

bool orc_stream_seek(OrcStream *stream, const uint64_t *place, Error *err) {
    if (place[0] > stream->range.size_bytes)
        return fail_damaged(err, "a row index points outside its stream");
    if (stream->chunk && stream->chunk_offset == place[0]) {
        stream->at = stream->chunk;
    } else {
        stream->at = stream->end;
        stream->next = place[0];
        stream->chunk = NULL;
    }
    return stream->input->file->codec == CODEC_NONE || orc_stream_skip(stream, place[1], err);
}

bool orc_read_whole(OrcInput *input, ByteRange range, Arena *arena, Text *out, Error *err) {
    Arena *scratch = arena_create(arena_budget(arena));
    OrcStream stream = orc_stream_of(input, range, scratch);
    bool ok = input->file->codec == CODEC_NONE || !range.size_bytes ||
              fetch(&stream, range.size_bytes, err); // in one read
    stream.next = 0;
    ok = ok && orc_stream_refill(&stream, INT32_MAX, err);
    size_t size = (size_t)(stream.end - stream.at);
    ok = ok && (size < INT32_MAX || fail_damaged(err, "its metadata holds more than 2 GB"));
    char *copy = ok ? arena_try_alloc(arena, size + 1, err) : NULL;
    if (copy)
        *out = (Text){memcpy(copy, stream.at, size), size};
    arena_destroy(scratch);
    return copy;
}
