// format/orc/decimal.c: decimals are zigzag varints of any length, each with its own scale in a second
// stream.
#include "type/decimal.h"
#include "base/cpu.h"
#include "format/orc/column.h"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

enum { VARINT_MAX_BYTES = 19 };
static const uint64_t HIGH_BITS = 0x8080808080808080;

// A bit for each of 64 bytes that ends a varint.
static ALWAYS_INLINE uint64_t find_ends(const uint8_t *bytes) {
    uint64_t more = 0;
#ifdef __x86_64__
    for (int i = 0; i < 64; i += 16)
        more |= (uint64_t)_mm_movemask_epi8(_mm_loadu_si128((const void *)(bytes + i))) << i;
#else
    for (int i = 0; i < 64; i += 8)
        more |= (load_u64(bytes + i) & HIGH_BITS) * 0x0002040810204081 >> 56 << i;
#endif
    return ~more;
}

// Notes where each of `count` varints starts, and where the last ends; `starts` has room for 72 more. Finding
// all the ends first takes the wait for each length out of the decoding. False if there are fewer.
KERNEL static bool find_starts(const uint8_t *bytes, size_t size_bytes, size_t count, uint32_t *starts) {
    size_t found = 0;
    *starts++ = 0;
    for (uint32_t at = 0; found < count; at += 64) {
        TRY(at < size_bytes);
        uint64_t ends = find_ends(bytes + at);
        uint32_t *out = starts + found;
        found += (size_t)__builtin_popcountll(ends);
        if (ends == UINT64_MAX) {
            for (uint32_t i = 0; i < 64; i++)
                out[i] = at + i + 1;
            continue;
        }
        for (; ends; out += 8)
            for (int i = 0; i < 8; i++, ends &= ends - 1)
                out[i] = at + 1 + (uint32_t)__builtin_ctzll(ends | 1ull << 63);
    }
    return starts[(ptrdiff_t)count - 1] <= size_bytes;
}

// False unless each has at most 8 bytes, and the scale that is wanted.
KERNEL static bool decode_short(const uint8_t *bytes, const uint32_t *starts, const int64_t *scales,
                                int64_t scale, size_t count, uint64_t *restrict out) {
    uint64_t misfits = 0;
    for (size_t i = 0; i < count; i++)
        out[i] = load_u64(bytes + starts[i]);
    for (size_t i = 0; i < count; i++) {
        uint64_t ends = ~out[i] & HIGH_BITS, value = out[i] & (ends ^ (ends - 1));
        misfits |= (ends == 0) | (uint64_t)(scales[i] ^ scale);
        value = (value & 0x007F007F007F007F) | (value & 0x7F007F007F007F00) >> 1;
        value = (value & 0x00003FFF00003FFF) | (value & 0x3FFF00003FFF0000) >> 2;
        out[i] = unzigzag((value & 0x0FFFFFFF) | (value & 0x0FFFFFFF00000000) >> 4);
    }
    return !misfits;
}

static bool decode_any(const uint8_t *at, int128 *out) {
    uint128 value = 0;
    for (uint32_t shift = 0;; shift += 7, at++) {
        TRY(shift < 126 || *at < 4);
        value |= (uint128)(*at & 0x7F) << shift;
        if (*at < 0x80)
            break;
    }
    *out = (int128)(value >> 1 ^ -(value & 1));
    return true;
}

// Digits beyond the type's scale are rounded, as by Hive, unless the file never gave a scale.
static Vector *decode_general(const OrcColumn *column, const uint8_t *bytes, const uint32_t *starts,
                              const int64_t *scales, uint32_t count, Arena *arena, Error *err) {
    const Type *type = column->stored;
    bool must_be_exact = column->stripe->input->file->nodes[column->node].has_free_scale;
    Vector *out = vector_new(arena, type, type->layout, count);
    for (size_t i = 0; i < count; i++) {
        int128 stored = 0, value, back;
        int64_t shift = type->scale - (int64_t)(int32_t)scales[i];
        TRY(decode_any(bytes + starts[i], &stored) || fail_damaged(err, "a decimal has more than 128 bits"));
        bool fits = decimal_rescale(stored, shift, &value) && decimal_fits(value, type->precision);
        if (must_be_exact && !(fits && decimal_rescale(value, -shift, &back) && back == stored))
            return fail_null(err, ERR_NOT_SUPPORTED, "a decimal without a declared precision does not fit %s",
                             type->name);
        if (!fits)
            return fail_null(err, ERR_HIVE_BAD_DATA, "a value does not fit %s", type->name);
        store_integer(out->layout, out->values, i, value);
    }
    return out;
}

Vector *orc_decimals_read(OrcColumn *column, uint32_t count, Rows picks, Arena *arena, Error *err) {
    const Type *type = column->stored;
    OrcStream *stream = &column->values[0].stream;
    uint32_t *starts = ARENA_RAW(arena, uint32_t, (size_t)count + 80);
    // Most are short, and asking for more than they take would move more bytes at the end of each chunk.
    size_t most_bytes = MIN((size_t)count * VARINT_MAX_BYTES, INT32_MAX);
    for (size_t size_bytes = MIN((size_t)count * 4, most_bytes);; size_bytes = most_bytes) {
        TRY(orc_stream_fill(stream, size_bytes, err));
        if (find_starts(stream->at, (size_t)(stream->end - stream->at), count, starts))
            break;
        TRY(size_bytes < most_bytes || fail_stream_ended(err));
    }
    const uint8_t *bytes = stream->at;
    stream->at += starts[count];
    const int64_t *scales = keep_picked(orc_runs_read(&column->values[1], count, arena, err), picks);
    TRY(scales);
    for (size_t i = 0; picks.index && i < picks.count; i++)
        starts[i] = starts[picks.index[i]];
    int64_t *values = ARENA_RAW(arena, int64_t, picks.count),
            greatest = (int64_t)MIN(type_max_value(type), INT64_MAX);
    return decode_short(bytes, starts, scales, type->scale, picks.count, (uint64_t *)values)
               ? orc_integer_vector(arena, type, values, picks.count, (Bounds){-greatest, greatest}, err)
               : decode_general(column, bytes, starts, scales, picks.count, arena, err);
}
