// format/text/input.c: bytes pass from the file through zlib or zstd, then through iconv, into the window.
#include "format/text/input.h"

#include "base/cancel.h"
#include "base/cpu.h"
#include "base/utf8.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <zlib.h>
#include <zstd.h>

enum { STAGE_BYTES = 256 << 10, LEAST_READ_BYTES = 16 << 10, GZIP_WINDOW_BITS = 15 + 16 };

// Bytes between two steps.
typedef struct Stage {
    char *data;
    size_t at, size;
} Stage;

typedef struct Decoder {
    uint64_t file_offset;
    Stage compressed, encoded;
    bool is_mid_frame;
    const char *fault; // met after the text that is in the window, so that its line can be named
    z_stream gzip;
    bool has_gzip;
    ZSTD_DCtx *zstd;
    Budget *budget;
    size_t zstd_bytes; // that are charged
    iconv_t converter;
} Decoder;

static void decoder_release(void *object) {
    Decoder *decoder = object;
    if (decoder->has_gzip)
        inflateEnd(&decoder->gzip);
    ZSTD_freeDCtx(decoder->zstd);
    budget_release(decoder->budget, decoder->zstd_bytes);
    if (decoder->converter)
        iconv_close(decoder->converter);
}

TextInput text_input_new(Arena *arena) {
    TextInput in = {.arena = arena, .window = arena_block(arena), .decoder = ARENA_NEW(arena, Decoder)};
    arena_defer(arena, decoder_release, in.decoder);
    return in;
}

static bool stage_start(Stage *stage, Arena *arena, Error *err) {
    stage->at = stage->size = 0;
    return stage->data || (stage->data = arena_try_alloc(arena, STAGE_BYTES, err));
}

static bool decoder_start(TextInput *in, Error *err) {
    Decoder *decoder = in->decoder;
    decoder_release(decoder);
    *decoder = (Decoder){.compressed.data = decoder->compressed.data,
                         .encoded.data = decoder->encoded.data,
                         .budget = arena_budget(in->arena)};
    if (in->coding.codec) {
        TRY(stage_start(&decoder->compressed, in->arena, err));
        if (in->coding.codec == CODEC_GZIP)
            decoder->has_gzip = inflateInit2(&decoder->gzip, GZIP_WINDOW_BITS) == Z_OK;
        else
            decoder->zstd = ZSTD_createDCtx();
        if (!decoder->has_gzip && !decoder->zstd)
            return fail_with(err, ERR_EXCEEDED_LOCAL_MEMORY_LIMIT, "The system refused memory for a codec");
    }
    if (!in->coding.encoding)
        return true;
    iconv_t converter = iconv_open("UTF-8", in->coding.encoding);
    if ((intptr_t)converter == -1)
        return fail_with(err, ERR_INVALID_FUNCTION_ARGUMENT, "Unknown encoding '%s'", in->coding.encoding);
    decoder->converter = converter;
    return stage_start(&decoder->encoded, in->arena, err);
}

// Each of the three steps adds to `out`, up to `capacity`. To add nothing is to end.
static bool read_file(TextInput *in, Stage *out, size_t capacity, Error *err) {
    uint64_t offset = in->decoder->file_offset;
    size_t size = MIN(capacity - out->size, in->file->size_bytes - offset);
    TRY(!size || in->file->read(in->file, offset, size, out->data + out->size, err));
    in->decoder->file_offset += size;
    in->physical_bytes += size;
    out->size += size;
    return true;
}

static bool inflate_some(Decoder *decoder, Stage *out, size_t capacity) {
    Stage *from = &decoder->compressed;
    z_stream *stream = &decoder->gzip;
    while (!decoder->is_mid_frame && from->at < from->size && !from->data[from->at])
        from->at++; // gzip allows zeros after a member
    if (!decoder->is_mid_frame && from->at == from->size)
        return true;
    stream->next_in = (Bytef *)from->data + from->at;
    stream->avail_in = (uInt)(from->size - from->at);
    stream->next_out = (Bytef *)out->data + out->size;
    stream->avail_out = (uInt)(capacity - out->size);
    int status = inflate(stream, Z_NO_FLUSH);
    from->at = from->size - stream->avail_in;
    out->size = capacity - stream->avail_out;
    decoder->is_mid_frame = status != Z_STREAM_END;
    return status == Z_STREAM_END ? inflateReset(stream) == Z_OK : status == Z_OK || status == Z_BUF_ERROR;
}

static bool unzstd_some(Decoder *decoder, Stage *out, size_t capacity) {
    ZSTD_inBuffer from = {decoder->compressed.data, decoder->compressed.size, decoder->compressed.at};
    ZSTD_outBuffer to = {out->data, capacity, out->size};
    size_t status = ZSTD_decompressStream(decoder->zstd, &to, &from);
    decoder->compressed.at = from.pos;
    out->size = to.pos;
    decoder->is_mid_frame = status != 0;
    return !ZSTD_isError(status);
}

// A frame may ask for a window of 128 MB. The library has allocated it by now, but not yet touched it.
static bool charge_window(Decoder *decoder, Error *err) {
    size_t size_bytes = ZSTD_sizeof_DCtx(decoder->zstd);
    if (size_bytes <= decoder->zstd_bytes)
        return true;
    TRY(budget_charge(decoder->budget, size_bytes - decoder->zstd_bytes, err));
    decoder->zstd_bytes = size_bytes;
    return true;
}

static bool read_decompressed(TextInput *in, Stage *out, size_t capacity, Error *err) {
    if (!in->coding.codec)
        return read_file(in, out, capacity, err);
    Decoder *decoder = in->decoder;
    Stage *from = &decoder->compressed;
    while (out->size < capacity && !decoder->fault) {
        if (from->at == from->size) {
            from->at = from->size = 0;
            TRY(read_file(in, from, STAGE_BYTES, err));
        }
        if (!from->size && !decoder->is_mid_frame)
            break;
        size_t before = out->size;
        if (!(decoder->zstd ? unzstd_some : inflate_some)(decoder, out, capacity))
            decoder->fault = "the compressed data is damaged";
        else if (!from->size && out->size == before && decoder->is_mid_frame)
            decoder->fault = "the compressed data is cut short";
        TRY(charge_window(decoder, err));
    }
    return true;
}

static bool read_converted(TextInput *in, Stage *out, size_t capacity, Error *err) {
    if (!in->coding.encoding)
        return read_decompressed(in, out, capacity, err);
    Decoder *decoder = in->decoder;
    Stage *from = &decoder->encoded;
    for (;;) {
        char *source = from->data + from->at, *target = out->data + out->size;
        size_t left = from->size - from->at, room = capacity - out->size;
        int status = iconv(decoder->converter, &source, &left, &target, &room) == (size_t)-1 ? errno : 0;
        from->at = from->size - left;
        out->size = capacity - room;
        if (status == E2BIG)
            return true;
        if (status != EILSEQ) {
            *from = (Stage){memmove(from->data, source, left), 0, left};
            TRY(read_decompressed(in, from, STAGE_BYTES, err));
            if (from->size > left)
                continue;
        }
        if (left && !decoder->fault)
            decoder->fault = "these bytes are not text in the file's encoding. Set encoding to the right one";
        return true;
    }
}

bool text_input_fill(TextInput *in, Error *err) {
    TRY(cancel_check(err)); // a small file may hold gigabytes of blank lines
    size_t kept = text_input_rest(in).size;
    if (kept > TEXT_MAX_ROW_BYTES)
        return text_input_fail(in, in->at, err,
                               "a row is longer than %d MB; is a quote or bracket left open?",
                               TEXT_MAX_ROW_BYTES >> 20);
    uint64_t wanted = in->wanted_end - MIN(in->wanted_end, in->end_offset);
    size_t more = MAX(kept, MIN(wanted, TEXT_WINDOW_BYTES - LEAST_READ_BYTES) + LEAST_READ_BYTES);
    if (coding_is_plain(in->coding))
        more = MIN(more, in->file->size_bytes - in->decoder->file_offset);
    if (kept)
        memmove(in->window->data, in->at, kept);
    TRY(block_grow(in->window, arena_budget(in->arena), kept + more + 1, err));
    Stage window = {in->window->data, 0, kept};
    TRY(read_converted(in, &window, kept + more, err));
    in->has_ended = coding_is_plain(in->coding) ? in->decoder->file_offset == in->file->size_bytes
                                                : window.size == kept && !in->decoder->fault;
    if (window.size > kept)
        in->ends_in_line_feed = window.data[window.size - 1] == '\n';
    if (in->has_ended && !in->ends_in_line_feed)
        window.data[window.size++] = '\n';
    in->at = window.data;
    in->end = window.data + window.size;
    in->end_offset += window.size - kept;
    return window.size > kept || in->has_ended || text_input_fail(in, in->end, err, "%s", in->decoder->fault);
}

bool text_input_need(TextInput *in, size_t size_bytes, Error *err) {
    while (text_input_rest(in).size < size_bytes && !in->has_ended)
        TRY(text_input_fill(in, err));
    return true;
}

bool text_input_open(TextInput *in, File *file, TextCoding coding, uint64_t offset, uint64_t wanted_end,
                     Error *err) {
    in->file = file;
    in->coding = coding;
    in->wanted_end = wanted_end;
    in->at = in->end = "";
    in->has_ended = false;
    in->ends_in_line_feed = true;
    TRY(decoder_start(in, err));
    in->end_offset = in->decoder->file_offset = coding_is_plain(coding) ? MIN(offset, file->size_bytes) : 0;
    while (in->end_offset < offset && !in->has_ended) {
        in->at = in->end;
        TRY(text_input_fill(in, err));
    }
    in->at = in->end - (in->end_offset - MIN(offset, in->end_offset));
    return true;
}

double text_input_estimate_bytes(const TextInput *in) {
    const Decoder *decoder = in->decoder;
    uint64_t used = decoder->file_offset - (decoder->compressed.size - decoder->compressed.at);
    return (double)in->file->size_bytes * (double)in->end_offset / (double)MAX(used, 1);
}

// Reads no further than `offset`, and so never meets the fault that is being reported.
static bool count_lines(TextInput *in, uint64_t offset, uint64_t *line, Error *err) {
    char previous = 0;
    while (in->end_offset < offset && !in->has_ended) {
        TRY(text_input_fill(in, err));
        const char *end = in->end - (in->end_offset - MIN(offset, in->end_offset));
        for (const char *at = in->at; at < end; previous = *at++)
            *line += *at == '\r' || (*at == '\n' && previous != '\r');
        in->at = in->end;
    }
    return true;
}

bool text_input_fail(const TextInput *in, const char *at, Error *err, const char *format, ...) {
    char what[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    Arena *arena = arena_create(arena_budget(in->arena));
    TextInput again = text_input_new(arena);
    uint64_t line = 1, offset = text_input_offset(in, at);
    bool is_counted = text_input_open(&again, in->file, in->coding, 0, offset, err) &&
                      count_lines(&again, offset, &line, err);
    arena_destroy(arena);
    TRY(is_counted);
    return fail_with(err, ERR_HIVE_BAD_DATA, "Cannot read %s, line %" PRIu64 ": %s", in->file->path, line,
                     what);
}

// Whether each byte from `at` on may follow the three before it. It has no branch, so that it vectorises.
static ALWAYS_INLINE bool continues_utf8(const uint8_t *at, ptrdiff_t size) {
    uint8_t is_wrong = 0;
    for (ptrdiff_t i = 0; i < size; i++) {
        uint8_t byte = at[i], last = at[i - 1];
        is_wrong |= (((last >= 0xC0) | (at[i - 2] >= 0xE0) | (at[i - 3] >= 0xF0)) ^ ((byte & 0xC0) == 0x80)) |
                    ((byte & 0xFE) == 0xC0) | (byte > 0xF4) | ((last == 0xE0) & (byte < 0xA0)) |
                    ((last == 0xED) & (byte > 0x9F)) | ((last == 0xF0) & (byte < 0x90)) |
                    ((last == 0xF4) & (byte > 0x8F));
    }
    return !is_wrong;
}

// How far the text is surely UTF-8, given that its first `at` bytes are. That may be within a character.
KERNEL static size_t pass_utf8(Text text, size_t at) {
    enum { RUN_BYTES = 256 };
    for (; at + RUN_BYTES <= text.size; at += RUN_BYTES) {
        const uint8_t *run = (const uint8_t *)text.data + at;
        uint8_t bits = run[-1];
        for (size_t i = 0; i < RUN_BYTES; i++)
            bits |= run[i];
        if (bits >= 0x80 && !continues_utf8(run, RUN_BYTES))
            break;
    }
    return at;
}

// Decodes from `*at` until `end` is passed or a character is invalid.
static bool decode_utf8(Text text, size_t *at, size_t end) {
    for (size_t next = *at; next < end; *at = next)
        TRY((uint8_t)text.data[next] < 0x80 ? ++next : utf8_decode(text, &next) != UTF8_INVALID);
    return true;
}

bool text_input_check_utf8(const TextInput *in, Text text, Error *err) {
    size_t at = 0;
    if (decode_utf8(text, &at, MIN(text.size, UTF8_MAX_BYTES)) && at < text.size)
        at = utf8_previous(text, pass_utf8(text, at));
    return decode_utf8(text, &at, text.size) ||
           text_input_fail(in, text.data + at, err,
                           "byte 0x%02X is not UTF-8. Set encoding, such as encoding => 'windows-1252'",
                           (uint8_t)text.data[at]);
}
