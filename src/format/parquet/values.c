// format/parquet/values.c: picking raw values out of each encoding.
#include "format/parquet/values.h"
#include "base/cpu.h"
#include "vector/page.h"

// Decompressing a little ahead of a walk over strings keeps the calls few and the bytes in cache.
enum { STRING_AHEAD_BYTES = 32 << 10 };

static bool suits(PageEncoding encoding, Physical physical) {
    switch (encoding) {
    case ENCODING_PLAIN: return true;
    case ENCODING_RLE: return physical == PHYSICAL_BOOLEAN;
    case ENCODING_DELTA: return physical == PHYSICAL_INT32 || physical == PHYSICAL_INT64;
    case ENCODING_DELTA_LENGTH: return physical == PHYSICAL_BYTES;
    case ENCODING_DELTA_BYTES: return physical >= PHYSICAL_BYTES;
    case ENCODING_BYTE_STREAM_SPLIT: return physical != PHYSICAL_BOOLEAN && physical != PHYSICAL_BYTES;
    default: return false; // a file can hold any number
    }
}

bool values_start(ValueDecoder *decoder, const ParquetColumn *column, PageEncoding encoding, Content *content,
                  size_t offset, Error *err) {
    if (!suits(encoding, column->physical))
        return fail_with(err, ERR_HIVE_BAD_DATA, "encoding %u is unknown or not for its type", encoding);
    *decoder = (ValueDecoder){column, encoding, content, offset, .previous = decoder->previous};
    if (encoding == ENCODING_PLAIN && column->physical != PHYSICAL_BOOLEAN)
        return true;
    TRY(content_need(content, MAX(content->size_bytes, offset + (encoding == ENCODING_RLE ? 4 : 0)), err));
    const uint8_t *at = content->data + offset, *end = content->data + content->size_bytes;
    size_t size_bytes = content->size_bytes - offset;
    if (column->physical == PHYSICAL_BOOLEAN) {
        decoder->booleans =
            encoding == ENCODING_RLE ? hybrid_of(at + 4, size_bytes - 4, 1) : hybrid_of_bits(at, size_bytes);
        return true;
    }
    if (encoding == ENCODING_BYTE_STREAM_SPLIT)
        return size_bytes % column->width == 0 || fail_damaged(err, "byte streams differ in length");
    if (encoding == ENCODING_DELTA_BYTES)
        TRY(delta_start(&decoder->prefixes, at, end, err) && (at = delta_end(decoder->prefixes, err)));
    TRY(delta_start(&decoder->numbers, at, end, err));
    if (encoding != ENCODING_DELTA) {
        TRY(at = delta_end(decoder->numbers, err));
        decoder->offset = (size_t)(at - content->data);
    }
    return true;
}

static ALWAYS_INLINE void gather(const uint8_t *values, size_t width, Picks picks, uint8_t *restrict out) {
#pragma GCC unroll 4
    for (size_t i = 0; i < picks.rows.count; i++)
        memcpy(out + i * width, values + picks_at(picks, (uint32_t)i) * width, width);
}

static const uint8_t *pick_fixed(ValueDecoder *decoder, Picks picks, Arena *arena, Error *err) {
    size_t width = decoder->column->width;
    TRY(content_need(decoder->content, decoder->offset + picks_end(picks) * width, err));
    const uint8_t *values = decoder->content->data + decoder->offset;
    if (!picks.rows.index)
        return values + picks.first * width;
    uint8_t *out = arena_try_alloc(arena, picks.rows.count * width + sizeof(uint64_t), err);
    TRY(out);
    if (width > sizeof(uint64_t)) {
        gather(values, width, picks, out);
        return out;
    }
    // Whole words; each overwrites what the one before it had too much.
#pragma GCC unroll 4
    for (size_t i = 0; i < picks.rows.count; i++)
        memcpy(out + i * width, values + (picks.first + picks.rows.index[i]) * width, sizeof(uint64_t));
    return out;
}

// Makes all of the string whose length is at `offset` ready.
static bool need_string(Content *content, size_t offset, Error *err) {
    TRY(content_need(content, offset + 4, err));
    size_t end = offset + 4 + load_u32(content->data + offset);
    return content_need(content, MAX(end, MIN(offset + STRING_AHEAD_BYTES, content->size_bytes)), err);
}

// Passes `count` strings, each after its length, and keeps them unless `out` is NULL.
static ALWAYS_INLINE bool walk_strings(Content *content, const uint8_t **cursor, uint32_t count, Str *out,
                                       Error *err) {
    const uint8_t *at = *cursor, *ready = content->data + content->ready_bytes;
    for (uint32_t i = 0; i < count; i++) {
        size_t size = load_u32(at);
        if (UNLIKELY(size + 4 > (size_t)(ready - at))) {
            TRY(need_string(content, (size_t)(at - content->data), err));
            ready = content->data + content->ready_bytes;
            size = load_u32(at);
        }
        if (out)
            out[i] = str_borrow_padded((const char *)at + 4, (uint32_t)size);
        at += 4 + size;
    }
    *cursor = at;
    return true;
}

KERNEL static bool pick_strings(ValueDecoder *decoder, Picks picks, Str *restrict out, Error *err) {
    Content *content = decoder->content;
    const uint8_t *at = content->data + decoder->offset;
    uint32_t start = picks_at(picks, 0), count = picks_end(picks) - start;
    TRY(walk_strings(content, &at, start - decoder->position, NULL, err));
    if (!picks.rows.index) {
        TRY(walk_strings(content, &at, count, out, err));
    } else { // noting where each starts costs less than a misprediction for each that is wanted
        const uint8_t *starts[PAGE_ROWS];
        for (uint32_t i = 0; i < count; i++) {
            starts[i] = at;
            TRY(walk_strings(content, &at, 1, NULL, err));
        }
        for (uint32_t i = 0; i < picks.rows.count; i++) {
            const uint8_t *string = starts[picks_at(picks, i) - start];
            out[i] = str_borrow_padded((const char *)string + 4, load_u32(string));
        }
    }
    decoder->offset = (size_t)(at - content->data);
    decoder->position = start + count;
    return true;
}

static ALWAYS_INLINE void join_streams(const uint8_t *streams, size_t stride, size_t width, Picks picks,
                                       uint8_t *restrict out) {
    if (!picks.rows.index) {
        for (size_t i = 0; i < picks.rows.count; i++)
            for (size_t byte = 0; byte < width; byte++)
                out[i * width + byte] = streams[byte * stride + picks.first + i];
        return;
    }
    for (uint32_t i = 0; i < picks.rows.count; i++)
        for (size_t byte = 0; byte < width; byte++)
            out[i * width + byte] = streams[byte * stride + picks_at(picks, i)];
}

KERNEL static void pick_split(const ValueDecoder *decoder, Picks picks, uint8_t *out) {
    size_t width = decoder->column->width, stride = (decoder->content->size_bytes - decoder->offset) / width;
    const uint8_t *streams = decoder->content->data + decoder->offset;
    if (width == 4)
        join_streams(streams, stride, 4, picks, out);
    else if (width == 8)
        join_streams(streams, stride, 8, picks, out);
    else
        join_streams(streams, stride, width, picks, out);
}

// Takes the next `count` values of a delta encoding, and appends those that are `wanted` to `out`.
// A wanted row is counted from the first of the `count`, after `wanted.first` is added.
static bool take_numbers(ValueDecoder *decoder, uint32_t count, Picks wanted, uint8_t *out, Error *err) {
    uint64_t numbers[PAGE_ROWS];
    TRY(delta_read(&decoder->numbers, count, numbers, err));
    if (decoder->column->width == 8)
        gather((const uint8_t *)numbers, 8, wanted, out);
    else
        for (uint32_t i = 0; i < wanted.rows.count; i++)
            ((uint32_t *)out)[i] = (uint32_t)numbers[picks_at(wanted, i)];
    return true;
}

// Makes the previous value into its first `prefix` bytes and then `suffix`.
static bool extend_previous(ValueDecoder *decoder, uint32_t prefix, Text suffix, Budget *budget, Error *err) {
    if (prefix > decoder->previous_bytes)
        return fail_damaged(err, "a prefix is longer than the value before it");
    decoder->previous_bytes = prefix + suffix.size;
    TRY(block_grow(decoder->previous, budget, decoder->previous_bytes, err));
    memcpy((char *)decoder->previous->data + prefix, suffix.data, suffix.size);
    return true;
}

static bool take_strings(ValueDecoder *decoder, uint32_t count, Picks wanted, uint8_t *out, Arena *arena,
                         Error *err) {
    uint64_t lengths[PAGE_ROWS], prefixes[PAGE_ROWS];
    bool shares_prefixes = decoder->encoding == ENCODING_DELTA_BYTES;
    TRY(delta_read(&decoder->numbers, count, lengths, err));
    TRY(!shares_prefixes || delta_read(&decoder->prefixes, count, prefixes, err));
    for (uint32_t i = 0, kept = 0; i < count; i++) {
        Text value = {(const char *)decoder->content->data + decoder->offset, (uint32_t)lengths[i]};
        decoder->offset += value.size;
        if (decoder->offset > decoder->content->size_bytes)
            return fail_damaged(err, "a string goes past the end of its page");
        if (shares_prefixes) {
            TRY(extend_previous(decoder, (uint32_t)prefixes[i], value, arena_budget(arena), err));
            value = (Text){decoder->previous->data, decoder->previous_bytes};
        }
        if (kept == wanted.rows.count || picks_at(wanted, kept) != i)
            continue;
        if (decoder->column->physical == PHYSICAL_FIXED) {
            if (value.size != decoder->column->width)
                return fail_damaged(err, "a value does not have its column's fixed length");
            memcpy(out + kept++ * value.size, value.data, value.size);
            continue;
        }
        Str *string = (Str *)out + kept++;
        *string = str_borrow_padded(value.data, (uint32_t)value.size);
        TRY(!shares_prefixes || strings_retain(arena, string, 1, err));
    }
    return true;
}

static bool pick_deltas(ValueDecoder *decoder, Picks picks, uint8_t *out, Arena *arena, Error *err) {
    uint32_t start = picks_at(picks, 0), end = picks_end(picks);
    for (uint32_t count; decoder->position < end; decoder->position += count) {
        bool skipping = decoder->position < start;
        count = skipping ? MIN(start - decoder->position, PAGE_ROWS) : end - start;
        Picks wanted = skipping ? (Picks){0} : (Picks){picks.first - start, picks.rows};
        TRY(decoder->encoding == ENCODING_DELTA ? take_numbers(decoder, count, wanted, out, err)
                                                : take_strings(decoder, count, wanted, out, arena, err));
    }
    return true;
}

const uint8_t *values_pick(ValueDecoder *decoder, Picks picks, Arena *arena, Error *err) {
    const ParquetColumn *column = decoder->column;
    bool is_plain = decoder->encoding == ENCODING_PLAIN, is_boolean = column->physical == PHYSICAL_BOOLEAN;
    if (is_plain && !is_boolean && column->physical != PHYSICAL_BYTES)
        return pick_fixed(decoder, picks, arena, err);
    if (decoder->encoding == ENCODING_BYTE_STREAM_SPLIT)
        TRY(content_need(decoder->content, decoder->offset + (uint64_t)picks_end(picks) * column->width,
                         err));
    else if (column->physical == PHYSICAL_FIXED) // the first value is stored whole
        TRY(content_need(decoder->content, column->width, err));
    void *out = arena_try_alloc(
        arena, (size_t)picks.rows.count * column->width + HYBRID_SLACK * sizeof(uint32_t), err);
    TRY(out);
    if (is_boolean)
        TRY(hybrid_pick(&decoder->booleans, picks, out, err));
    else if (is_plain)
        TRY(pick_strings(decoder, picks, out, err));
    else if (decoder->encoding == ENCODING_BYTE_STREAM_SPLIT)
        pick_split(decoder, picks, out);
    else
        TRY(pick_deltas(decoder, picks, out, arena, err));
    return out;
}
