// format/codec.c: the codecs' libraries behind one call.
#include "format/codec.h"
#include "format/bytes.h"

#include <brotli/decode.h>
#include <libdeflate.h>
#include <lz4.h>
#include <zstd.h>
#include <zstd_errors.h>

static const char undecodable[] = "compressed data cannot be decoded";

struct Codecs {
    Budget *budget;
    ZSTD_DCtx *zstd;
    struct libdeflate_decompressor *deflate;
};

static void codecs_release(void *object) {
    Codecs *codecs = object;
    ZSTD_freeDCtx(codecs->zstd);
    libdeflate_free_decompressor(codecs->deflate);
}

Codecs *codecs_new(Arena *arena) {
    Codecs *codecs = ARENA_NEW(arena, Codecs);
    codecs->budget = arena_budget(arena);
    arena_defer(arena, codecs_release, codecs);
    return codecs;
}

static bool make_context(Codecs *codecs, Compression codec, Error *err) {
    if ((codec == CODEC_ZSTD && !codecs->zstd && !(codecs->zstd = ZSTD_createDCtx())) ||
        (codec == CODEC_GZIP && !codecs->deflate && !(codecs->deflate = libdeflate_alloc_decompressor())))
        return fail_with(err, ERR_EXCEEDED_LOCAL_MEMORY_LIMIT, "The system refused memory for a codec");
    return true;
}

static bool gunzip_members(Codecs *codecs, const uint8_t *in, size_t in_bytes, uint8_t *out,
                           size_t out_bytes) {
    for (size_t read, made; in_bytes && out_bytes;
         in += read, in_bytes -= read, out += made, out_bytes -= made)
        TRY(libdeflate_gzip_decompress_ex(codecs->deflate, in, in_bytes, out, out_bytes, &read, &made) ==
            LIBDEFLATE_SUCCESS);
    return !out_bytes;
}

static int lz4_block(const uint8_t *in, size_t in_bytes, uint8_t *out, size_t out_bytes) {
    return LZ4_decompress_safe((const char *)in, (char *)out, (int)in_bytes, (int)out_bytes);
}

// Hadoop's frame is its size, then blocks that each follow their compressed size; all are big-endian.
static bool lz4_frames(const uint8_t *in, size_t in_bytes, uint8_t *out, size_t out_bytes) {
    for (size_t frame_left = 0; in_bytes >= 4;) {
        size_t size = __builtin_bswap32(load_u32(in));
        in += 4, in_bytes -= 4;
        TRY(size <= (frame_left ? in_bytes : out_bytes));
        if (!frame_left) {
            frame_left = size;
            continue;
        }
        int made = lz4_block(in, size, out, frame_left);
        TRY(made >= 0);
        in += size, in_bytes -= size;
        out += made, out_bytes -= (size_t)made, frame_left -= (size_t)made;
    }
    return !in_bytes && !out_bytes;
}

static bool decompress(Content *content, Codecs *codecs, Compression codec, const uint8_t *in,
                       size_t in_bytes, uint8_t *out) {
    size_t size = content->size_bytes;
    switch (codec) {
    case CODEC_NONE: break;
    case CODEC_SNAPPY:
        content->ready_bytes = 0;
        return snappy_start(&content->snappy, in, in_bytes, out, size);
    case CODEC_GZIP: return gunzip_members(codecs, in, in_bytes, out, size);
    case CODEC_BROTLI:
        return BrotliDecoderDecompress(in_bytes, in, &size, out) == BROTLI_DECODER_RESULT_SUCCESS &&
               size == content->size_bytes;
    case CODEC_LZ4_HADOOP: // older Arrow wrote bare blocks under the same name
        return lz4_frames(in, in_bytes, out, size) || lz4_block(in, in_bytes, out, size) == (int)size;
    case CODEC_LZ4: return lz4_block(in, in_bytes, out, size) == (int)size;
    case CODEC_ZSTD: return ZSTD_decompressDCtx(codecs->zstd, out, size, in, in_bytes) == size;
    }
    UNREACHABLE();
}

bool content_open(Content *out, Codecs *codecs, Compression codec, const uint8_t *in, size_t in_bytes,
                  Block *buffer, size_t out_bytes, Error *err) {
    // No stream of the codec grows more than this, so a larger claim is refused before memory is taken.
    static const uint32_t greatest_ratio[] = {
        [CODEC_NONE] = 1,         [CODEC_SNAPPY] = 22, [CODEC_GZIP] = 1032,   [CODEC_BROTLI] = 1 << 23,
        [CODEC_LZ4_HADOOP] = 255, [CODEC_LZ4] = 255,   [CODEC_ZSTD] = 1 << 15};
    if (out_bytes > INT32_MAX || in_bytes > INT32_MAX ||
        out_bytes > (uint64_t)in_bytes * greatest_ratio[codec])
        return fail_damaged(err, "compressed data claims an impossible size");
    *out = content_of(in, out_bytes);
    if (codec == CODEC_NONE || !out_bytes)
        return true;
    TRY(make_context(codecs, codec, err));
    TRY(block_reserve(buffer, codecs->budget, out_bytes + SNAPPY_SLACK_BYTES, err));
    out->data = buffer->data;
    return decompress(out, codecs, codec, in, in_bytes, buffer->data) || fail_damaged(err, undecodable);
}

bool content_need(Content *content, uint64_t size_bytes, Error *err) {
    if (size_bytes <= content->ready_bytes)
        return true;
    if (size_bytes > content->size_bytes)
        return fail_damaged(err, "a page ends before its values do");
    if (!snappy_advance(&content->snappy, size_bytes))
        return fail_damaged(err, undecodable);
    content->ready_bytes = (size_t)(content->snappy.out - content->data);
    return true;
}

bool expand_whole(Codecs *codecs, WholeCodec codec, Text in, Block *buffer, Text *out, Error *err) {
    TRY(make_context(codecs, codec == WHOLE_ZSTD ? CODEC_ZSTD : CODEC_GZIP, err));
    for (size_t room = in.size * 8 + 1024; room <= INT32_MAX; room = buffer->size_bytes * 2) {
        TRY(block_reserve(buffer, codecs->budget, room, err));
        out->data = buffer->data;
        if (codec == WHOLE_ZSTD) {
            out->size = ZSTD_decompressDCtx(codecs->zstd, buffer->data, buffer->size_bytes, in.data, in.size);
            if (ZSTD_getErrorCode(out->size) != ZSTD_error_dstSize_tooSmall)
                return !ZSTD_isError(out->size) || fail_damaged(err, undecodable);
            continue;
        }
        enum libdeflate_result result =
            (codec == WHOLE_GZIP ? libdeflate_gzip_decompress : libdeflate_deflate_decompress)(
                codecs->deflate, in.data, in.size, buffer->data, buffer->size_bytes, &out->size);
        if (result != LIBDEFLATE_INSUFFICIENT_SPACE)
            return result == LIBDEFLATE_SUCCESS || fail_damaged(err, undecodable);
    }
    return fail_damaged(err, "compressed data holds more than 2 GB");
}

bool expand_within(Codecs *codecs, Compression codec, Text in, uint8_t *out, size_t room, size_t *made,
                   Error *err) {
    TRY(make_context(codecs, codec, err));
    const uint8_t *bytes = (const uint8_t *)in.data;
    bool ok = true;
    if (codec == CODEC_SNAPPY) {
        Snappy stream;
        *made = read_varint(&(const uint8_t *){bytes});
        ok = *made <= room && snappy_start(&stream, bytes, in.size, out, *made) &&
             snappy_advance(&stream, *made);
    } else if (codec == CODEC_GZIP) {
        ok = libdeflate_deflate_decompress(codecs->deflate, bytes, in.size, out, room, made) ==
             LIBDEFLATE_SUCCESS;
    } else { // both report an error as a size beyond any room
        *made = codec == CODEC_ZSTD ? ZSTD_decompressDCtx(codecs->zstd, out, room, bytes, in.size)
                                    : (size_t)lz4_block(bytes, in.size, out, room);
    }
    return (ok && *made <= room) || fail_damaged(err, undecodable);
}
