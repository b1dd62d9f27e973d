// format/compress.c: the codecs' libraries behind one call, for writing.
#include "format/compress.h"

#include <libdeflate.h>
#include <lz4.h>
#include <snappy-c.h>
#include <strings.h>
#include <zstd.h>

static const struct NamedCodec {
    const char *name;
    Compression codec;
    int usual_level, highest_level; // zero: it has no levels
} named_codecs[] = {
    {"none", CODEC_NONE, 0, 0},  {"uncompressed", CODEC_NONE, 0, 0}, {"snappy", CODEC_SNAPPY, 0, 0},
    {"gzip", CODEC_GZIP, 6, 12}, {"lz4", CODEC_LZ4, 0, 0},           {"lz4_raw", CODEC_LZ4, 0, 0},
    {"zstd", CODEC_ZSTD, 3, 22},
};

bool compression_choose(Options options, Arena *arena, CompressionChoice *choice, Error *err) {
    const char *name = NULL;
    TRY(option_string(options, "compression", arena, &name, ERR_INVALID_ARGUMENTS, err));
    for (const struct NamedCodec *it = named_codecs; it < named_codecs + COUNT_OF(named_codecs); it++) {
        if (name ? strcasecmp(name, it->name) != 0 : it->codec != choice->codec)
            continue;
        int64_t level = it->usual_level;
        TRY(option_integer(options, "compression_level", &level, ERR_INVALID_ARGUMENTS, err));
        if (option_find(options, "compression_level") && !it->highest_level)
            return fail_with(err, ERR_INVALID_ARGUMENTS, "Compression '%s' has no compression_level",
                             it->name);
        if (it->highest_level && (level < 1 || level > it->highest_level))
            return fail_with(err, ERR_INVALID_ARGUMENTS, "The compression_level of '%s' must be from 1 to %d",
                             it->name, it->highest_level);
        *choice = (CompressionChoice){it->codec, .level = (int)level};
        return true;
    }
    return fail_with(err, ERR_INVALID_ARGUMENTS,
                     "Unknown compression '%s': use 'snappy', 'zstd', 'gzip', 'lz4' or 'none'", name);
}

struct Compressor {
    CompressionChoice choice;
    Budget *budget;
    Block *output;
    ZSTD_CCtx *zstd;
    size_t zstd_bytes; // charged for it
    struct libdeflate_compressor *deflate;
};

static void compressor_release(void *object) {
    Compressor *compressor = object;
    ZSTD_freeCCtx(compressor->zstd);
    budget_release(compressor->budget, compressor->zstd_bytes);
    libdeflate_free_compressor(compressor->deflate);
}

Compressor *compressor_new(Arena *arena, CompressionChoice choice) {
    Compressor *compressor = ARENA_NEW(arena, Compressor);
    *compressor = (Compressor){.choice = choice, .budget = arena_budget(arena), .output = arena_block(arena)};
    arena_defer(arena, compressor_release, compressor);
    return compressor;
}

static size_t run_zstd(Compressor *compressor, Text in, char *out, size_t room) {
    TRY(compressor->zstd || (compressor->zstd = ZSTD_createCCtx()));
    ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_compressionLevel, compressor->choice.level);
    ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_checksumFlag, compressor->choice.has_checksum);
    size_t size = ZSTD_compress2(compressor->zstd, out, room, in.data, in.size);
    budget_release(compressor->budget, compressor->zstd_bytes);
    budget_overdraw(compressor->budget, compressor->zstd_bytes = ZSTD_sizeof_CCtx(compressor->zstd));
    return ZSTD_isError(size) ? 0 : size;
}

// Zero if it fails.
static size_t run(Compressor *compressor, Text in, char *out, size_t room) {
    switch (compressor->choice.codec) {
    case CODEC_SNAPPY: return snappy_compress(in.data, in.size, out, &room) == SNAPPY_OK ? room : 0;
    case CODEC_LZ4: return (size_t)LZ4_compress_default(in.data, out, (int)in.size, (int)room);
    case CODEC_ZSTD: return run_zstd(compressor, in, out, room);
    case CODEC_GZIP:
        TRY(compressor->deflate ||
            (compressor->deflate = libdeflate_alloc_compressor(compressor->choice.level)));
        return libdeflate_gzip_compress(compressor->deflate, in.data, in.size, out, room);
    default: UNREACHABLE();
    }
}

bool compressor_run(Compressor *compressor, Text in, Text *out, Error *err) {
    size_t room = snappy_max_compressed_length(in.size) + 256; // no other codec's bound is higher
    if (room > INT32_MAX)
        return fail_with(err, ERR_NOT_SUPPORTED, "A row with %zu bytes in one column is too large to write",
                         in.size);
    *out = in;
    if (compressor->choice.codec == CODEC_NONE)
        return true;
    TRY(block_reserve(compressor->output, compressor->budget, room, err));
    *out = (Text){compressor->output->data, run(compressor, in, compressor->output->data, room)};
    return out->size ||
           fail_with(err, ERR_EXCEEDED_LOCAL_MEMORY_LIMIT, "The system refused memory for a codec");
}
