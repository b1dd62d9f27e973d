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

KERNEL static bool are_single_bytes(const uint8_t *bytes, size_t count) {
    uint8_t all = 0;
    for (size_t i = 0; i < count; i++)
        all |= bytes[i];
    return all < 0x80;
}

// Into `out`, with its bounds. False unless each has at most 4 bytes. Without `starts`, each has one.
KERNEL static bool decode_narrow(const uint8_t *restrict bytes, const uint32_t *restrict starts, Rows picks,
                                 Vector *out) {
    uint32_t *words = out->values, too_long = 0;
    size_t count = picks.count;
    if (!starts && !picks.index)
        for (size_t i = 0; i < count; i++)
            words[i] = bytes[i];
    else if (!starts || !picks.index)
        for (const uint32_t *at = starts ? starts : picks.index, *end = at + count; at < end; at++)
            *words++ = load_u32(bytes + *at);
    else
        for (size_t i = 0; i < count; i++)
            words[i] = load_u32(bytes + starts[picks.index[i]]);
    words = out->values;
    int32_t min = INT32_MAX, max = INT32_MIN;
    for (size_t i = 0; i < count; i++) {
        uint32_t ends = ~words[i] & (uint32_t)HIGH_BITS, bits = words[i] & (ends ^ (ends - 1));
        too_long |= ends == 0;
        bits = (bits & 0x007F007F) | (bits & 0x7F007F00) >> 1;
        bits = (bits & 0x3FFF) | (bits & 0x3FFF0000) >> 2;
        int32_t value = (int32_t)(words[i] = bits >> 1 ^ -(bits & 1));
        min = MIN(min, value);
        max = MAX(max, value);
    }
    out->has_bounds = true;
    out->bounds = count ? (Bounds){min, max} : (Bounds){0, 0};
    return !too_long;
}

// False unless each has at most 8 bytes.
KERNEL static bool decode_wide(const uint8_t *bytes, const uint32_t *starts, Rows picks,
                               uint64_t *restrict out) {
    uint64_t too_long = 0;
    for (uint32_t i = 0; i < picks.count; i++)
        out[i] = load_u64(bytes + (starts ? starts[rows_at(picks, i)] : rows_at(picks, i)));
    for (size_t i = 0; i < picks.count; i++) {
        uint64_t ends = ~out[i] & HIGH_BITS, bits = out[i] & (ends ^ (ends - 1));
        too_long |= ends == 0;
        bits = (bits & 0x007F007F007F007F) | (bits & 0x7F007F007F007F00) >> 1;
        bits = (bits & 0x00003FFF00003FFF) | (bits & 0x3FFF00003FFF0000) >> 2;
        out[i] = unzigzag((bits & 0x0FFFFFFF) | (bits & 0x0FFFFFFF00000000) >> 4);
    }
    return !too_long;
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

// The next values of both streams.
typedef struct Decimals {
    const uint8_t *bytes;
    size_t size_bytes;
    uint32_t *starts;      // NULL if each is one byte
    uint32_t usual_count;  // the first so many have the type's scale
    const int64_t *scales; // of the rest; NULL if those have it too
} Decimals;

static bool take_digits(OrcStream *stream, uint32_t count, Decimals *out, Arena *arena, Error *err) {
    // Most are short, and asking for more than they take would move more bytes at the end of each chunk.
    size_t most_bytes = MIN((size_t)count * VARINT_MAX_BYTES, INT32_MAX);
    for (size_t wanted = MIN((size_t)count * 4, most_bytes);; wanted = most_bytes) {
        TRY(orc_stream_fill(stream, wanted, err));
        size_t ready = (size_t)(stream->end - stream->at);
        if (ready >= count && are_single_bytes(stream->at, count))
            break;
        if (find_starts(stream->at, ready, count, out->starts = ARENA_RAW(arena, uint32_t, count + 80)))
            break;
        TRY(wanted < most_bytes || fail_stream_ended(err));
    }
    out->bytes = stream->at;
    stream->at += out->size_bytes = out->starts ? out->starts[count] : count;
    return true;
}

static bool take_scales(OrcRuns *runs, int32_t usual, uint32_t count, Decimals *out, Arena *arena,
                        Error *err) {
    TRY(orc_runs_pass_repeats(runs, usual, count, &out->usual_count, err));
    const int64_t *scales = orc_runs_read(runs, count - out->usual_count, arena, err);
    TRY(scales);
    for (size_t i = 0; i < count - out->usual_count && !out->scales; i++)
        out->scales = scales[i] == usual ? NULL : scales;
    return true;
}

static ALWAYS_INLINE int64_t scale_at(const Decimals *decimals, const Type *type, uint32_t at) {
    return decimals->scales && at >= decimals->usual_count
               ? (int32_t)decimals->scales[at - decimals->usual_count]
               : type->scale;
}

// Hive's writers cut trailing zeros, so that scales vary. False unless all stay within 64 bits.
static bool restore_zeros(const Decimals *decimals, const Type *type, Rows picks, int64_t *values) {
    for (uint32_t i = 0; decimals->scales && i < picks.count; i++) {
        uint64_t shift = (uint64_t)(type->scale - scale_at(decimals, type, rows_at(picks, i)));
        TRY(shift <= 18 && !__builtin_mul_overflow(values[i], (int64_t)powers_of_ten[shift], &values[i]));
    }
    return true;
}

// Digits beyond the type's scale are rounded, as by Hive, unless the file never gave a scale.
static Vector *decode_general(const OrcColumn *column, const Decimals *decimals, Rows picks, Arena *arena,
                              Error *err) {
    const Type *type = column->stored;
    bool must_be_exact = column->stripe->input->file->nodes[column->node].has_free_scale;
    Vector *out = vector_new(arena, type, type->layout, picks.count);
    for (uint32_t i = 0; i < picks.count; i++) {
        uint32_t at = rows_at(picks, i);
        int128 stored = 0, value, back;
        int64_t shift = type->scale - scale_at(decimals, type, at);
        TRY(decode_any(decimals->bytes + (decimals->starts ? decimals->starts[at] : at), &stored) ||
            fail_damaged(err, "a decimal has more than 128 bits"));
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
    Decimals decimals = {0};
    TRY(take_digits(&column->values[0].stream, count, &decimals, arena, err));
    TRY(take_scales(&column->values[1], type->scale, count, &decimals, arena, err));
    int64_t greatest = (int64_t)MIN(type_max_value(type), INT64_MAX);
    Vector *narrow = vector_new(arena, type, LAYOUT_I32, picks.count);
    if (!decimals.scales && decimals.size_bytes <= (size_t)count * 4 &&
        decode_narrow(decimals.bytes, decimals.starts, picks, narrow) && narrow->bounds.min >= -greatest &&
        narrow->bounds.max <= greatest)
        return narrow;
    int64_t *values = ARENA_RAW(arena, int64_t, picks.count);
    if (decode_wide(decimals.bytes, decimals.starts, picks, (uint64_t *)values) &&
        restore_zeros(&decimals, type, picks, values))
        return orc_integer_vector(arena, type, values, picks.count, (Bounds){-greatest, greatest}, err);
    return decode_general(column, &decimals, picks, arena, err);
}
