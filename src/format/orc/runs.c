// format/orc/runs.c: decodes whole runs straight into the output, and keeps what is left over.
// Each decoder takes one run at `*at`, trusting ORC_RUN_BYTES, and returns its length; zero if it is not
// valid.
#include "format/orc/runs.h"
#include "base/cpu.h"

enum { SHORT_REPEAT, DIRECT, PATCHED_BASE, DELTA };
enum { LEAST_REPEAT = 3, RUN_OUTPUT_BYTES = ORC_RUN_VALUES * sizeof(int64_t) };

typedef uint64_t Four __attribute__((vector_size(32)));

OrcRuns orc_runs_of(OrcStream stream, RunCoding coding, bool is_signed, Arena *arena) {
    return (OrcRuns){stream,    coding,
                     is_signed, coding == RUNS_NONE ? NULL : arena_alloc_raw(arena, RUN_OUTPUT_BYTES),
                     0,         0};
}

static ALWAYS_INLINE uint32_t decode_bytes(const uint8_t **at, bool as_bits, uint8_t *out) {
    int8_t header = (int8_t) * (*at)++;
    uint32_t count = header < 0 ? (uint32_t)-header : (uint32_t)header + LEAST_REPEAT, step = header < 0;
    const uint8_t *bytes = *at;
    *at += step ? count : 1;
    if (!as_bits) {
        step ? memcpy(out, bytes, count) : memset(out, *bytes, count);
        return count;
    }
    for (size_t i = 0; i < count; i++) { // the highest bit comes first
        uint64_t bits = bytes[i * step] * 0x8040201008040201u >> 7 & 0x0101010101010101;
        memcpy(out + 8 * i, &bits, sizeof bits);
    }
    return 8 * count;
}

static ALWAYS_INLINE uint64_t read_number(const uint8_t **at, bool is_signed) {
    return is_signed ? (uint64_t)read_zigzag(at) : read_varint(at);
}

static ALWAYS_INLINE void fill_steps(uint64_t first, uint64_t step, uint32_t count, uint64_t *out) {
    Four values = {first, first + step, first + 2 * step, first + 3 * step};
    for (size_t i = 0; i < count; i += 4, values += 4 * step)
        memcpy(out + i, &values, sizeof values);
}

static ALWAYS_INLINE uint32_t decode_v1(const uint8_t **at, bool is_signed, uint64_t *out) {
    int8_t header = (int8_t) * (*at)++;
    if (header >= 0) {
        int8_t step = (int8_t) * (*at)++;
        fill_steps(read_number(at, is_signed), (uint64_t)step, (uint32_t)header + LEAST_REPEAT, out);
        return (uint32_t)header + LEAST_REPEAT;
    }
    for (int i = 0; i < -header; i++)
        out[i] = read_number(at, is_signed);
    return (uint32_t)-header;
}

static const uint8_t widths[32] = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                                   17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64};

// The bits from `bit` on, highest first.
static ALWAYS_INLINE uint64_t bits_from(const uint8_t *packed, size_t bit) {
    return __builtin_bswap64(load_u64(packed + bit / 8)) << bit % 8;
}

static ALWAYS_INLINE void store_four(uint64_t *out, const Four *aligned, uint32_t width, bool is_signed) {
    Four values = *aligned >> (64 - width);
    if (is_signed)
        values = values >> 1 ^ -(values & 1);
    memcpy(out, &values, sizeof values);
}

// With each of the `widths`, one word holds four values of up to 16 bits, or two of up to 32.
static ALWAYS_INLINE void unpack(const uint8_t **at, uint32_t width, uint32_t count, bool is_signed,
                                 uint64_t *out) {
    const uint8_t *packed = *at;
    size_t w = width;
    *at += (count * w + 7) / 8;
    if (width <= 16) {
        for (size_t i = 0; i < count; i += 8, packed += w) {
            Four shifts = {0, w, 2 * w, 3 * w}, low = (Four){0} + bits_from(packed, 0),
                 high = (Four){0} + bits_from(packed, 4 * w);
            low <<= shifts, high <<= shifts;
            store_four(out + i, &low, width, is_signed);
            store_four(out + i + 4, &high, width, is_signed);
        }
    } else if (width <= 32) {
        for (size_t i = 0; i < count; i += 4) {
            uint64_t low = bits_from(packed, i * w), high = bits_from(packed, (i + 2) * w);
            Four values = (Four){low, low, high, high} << (Four){0, w, 0, w};
            store_four(out + i, &values, width, is_signed);
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            uint64_t value = bits_from(packed, i * w) >> (64 - width);
            out[i] = is_signed ? unzigzag(value) : value;
        }
    }
}

static ALWAYS_INLINE uint64_t read_big_endian(const uint8_t **at, uint32_t size_bytes) {
    *at += size_bytes;
    return bits_from(*at - size_bytes, 0) >> (64 - 8 * size_bytes);
}

static ALWAYS_INLINE bool decode_patched(const uint8_t **at, uint32_t width, uint32_t count, uint64_t *out) {
    uint32_t header = (uint32_t)read_big_endian(at, 2), base_bytes = (header >> 13) + 1,
             patch_width = widths[header >> 8 & 31], entry_width = patch_width + (header >> 5 & 7) + 1,
             patch_count = header & 31, code = 0;
    TRY(entry_width <= 64 && width < 64);
    while (widths[code] < entry_width)
        code++;
    uint64_t base = read_big_endian(at, base_bytes), sign = 1ull << (8 * base_bytes - 1), patches[32],
             place = 0;
    base = base & sign ? -(base ^ sign) : base;
    unpack(at, width, count, false, out);
    unpack(at, widths[code], patch_count, false, patches);
    for (uint32_t i = 0; i < patch_count; i++) {
        TRY((place += patches[i] >> patch_width) < count);
        out[place] |= (patches[i] & ((1ull << patch_width) - 1)) << width;
    }
    for (size_t i = 0; i < count; i++)
        out[i] += base;
    return true;
}

static ALWAYS_INLINE void decode_delta(const uint8_t **at, uint32_t width, uint32_t count, bool is_signed,
                                       uint64_t *out) {
    uint64_t value = read_number(at, is_signed), step = read_number(at, true),
             down = (uint64_t)((int64_t)step >> 63);
    if (width == 1 || count <= 2) { // here the least code stands for no bits
        fill_steps(value, step, count, out);
        return;
    }
    unpack(at, width, count - 2, false, out + 2);
    out[0] = value;
    out[1] = value += step;
    for (size_t i = 2; i < count; i++)
        out[i] = value += (out[i] ^ down) - down;
}

static ALWAYS_INLINE uint32_t decode_v2(const uint8_t **at, bool is_signed, uint64_t *out) {
    uint32_t header = *(*at)++;
    if (header >> 6 == SHORT_REPEAT) {
        uint64_t value = read_big_endian(at, (header >> 3) + 1);
        fill_steps(is_signed ? unzigzag(value) : value, 0, 12, out);
        return (header & 7) + LEAST_REPEAT;
    }
    uint32_t width = widths[header >> 1 & 31], count = ((header & 1) << 8 | *(*at)++) + 1;
    if (header >> 6 == DIRECT)
        unpack(at, width, count, is_signed, out);
    else if (header >> 6 == DELTA)
        decode_delta(at, width, count, is_signed, out);
    else
        TRY(decode_patched(at, width, count, out));
    return count;
}

static ALWAYS_INLINE bool decode_as(RunCoding coding, bool is_signed, OrcStream *stream, size_t count,
                                    void *out, size_t *made, Error *err) {
    const uint8_t *at = stream->at, *end = stream->end;
    size_t done = *made;
    while (done < count) {
        if (UNLIKELY(end - at < ORC_RUN_BYTES)) {
            stream->at = at;
            TRY(orc_stream_refill(stream, ORC_RUN_BYTES, err));
            at = stream->at, end = stream->end;
        }
        uint32_t length = coding == RUNS_V2   ? decode_v2(&at, is_signed, (uint64_t *)out + done)
                          : coding == RUNS_V1 ? decode_v1(&at, is_signed, (uint64_t *)out + done)
                                              : decode_bytes(&at, coding == RUNS_BITS, (uint8_t *)out + done);
        if (UNLIKELY(at > end || !length))
            return at > end ? fail_stream_ended(err) : fail_damaged(err, "a run of integers is not valid");
        done += length;
    }
    stream->at = at;
    *made = done;
    return true;
}

// Appends runs to the `*made` values in `out` until it has at least `count`.
KERNEL static bool decode(OrcRuns *runs, size_t count, void *out, size_t *made, Error *err) {
    if (runs->coding != RUNS_V2)
        return decode_as(runs->coding == RUNS_V1     ? RUNS_V1
                         : runs->coding == RUNS_BITS ? RUNS_BITS
                                                     : RUNS_BYTES,
                         runs->is_signed, &runs->stream, count, out, made, err);
    return runs->is_signed ? decode_as(RUNS_V2, true, &runs->stream, count, out, made, err)
                           : decode_as(RUNS_V2, false, &runs->stream, count, out, made, err);
}

void *orc_runs_read(OrcRuns *runs, uint32_t count, Arena *arena, Error *err) {
    size_t size = runs->coding >= RUNS_V1 ? sizeof(int64_t) : 1,
           made = MIN(count, runs->spare_count - runs->spare_at);
    char *out = arena_try_alloc(arena, count * size + RUN_OUTPUT_BYTES, err);
    TRY(out);
    memcpy(out, (char *)runs->spare + runs->spare_at * size, made * size);
    runs->spare_at += (uint32_t)made;
    if (made == count)
        return out;
    TRY(decode(runs, count, out, &made, err));
    memcpy(runs->spare, out + count * size, (made - count) * size);
    runs->spare_at = 0;
    runs->spare_count = (uint32_t)(made - count);
    return out;
}

bool orc_runs_skip(OrcRuns *runs, uint64_t count, Error *err) {
    while (count > runs->spare_count - runs->spare_at) {
        count -= runs->spare_count - runs->spare_at;
        size_t made = 0;
        TRY(decode(runs, 1, runs->spare, &made, err));
        runs->spare_at = 0;
        runs->spare_count = (uint32_t)made;
    }
    runs->spare_at += (uint32_t)count;
    return true;
}

KERNEL static bool all_equal(const int64_t *values, size_t count, int64_t value) {
    int64_t difference = 0;
    for (size_t i = 0; i < count; i++)
        difference |= values[i] ^ value;
    return !difference;
}

bool orc_runs_pass_repeats(OrcRuns *runs, int64_t value, uint32_t count, uint32_t *passed, Error *err) {
    *passed = MIN(count, runs->spare_count - runs->spare_at);
    if (!all_equal((int64_t *)runs->spare + runs->spare_at, *passed, value)) {
        *passed = 0;
        return true;
    }
    runs->spare_at += *passed;
    while (*passed < count && runs->coding == RUNS_V2) {
        TRY(orc_stream_fill(&runs->stream, ORC_RUN_BYTES, err));
        const uint8_t *start = runs->stream.at, *at = start + 2;
        uint32_t length = ((start[0] & 1u) << 8 | start[1]) + 1, taken = MIN(length, count - *passed);
        if (start[0] >> 1 != DELTA << 5 || (int64_t)read_number(&at, runs->is_signed) != value || *at++ ||
            at > runs->stream.end)
            break;
        if (taken == length)
            runs->stream.at = at;
        else
            TRY(orc_runs_skip(runs, taken, err));
        *passed += taken;
    }
    return true;
}

bool orc_runs_seek(OrcRuns *runs, const uint64_t *place, Error *err) {
    TRY(orc_stream_seek(&runs->stream, place, err));
    place += orc_place_numbers(runs->stream.input->file);
    runs->spare_at = runs->spare_count = 0;
    return runs->coding == RUNS_NONE ||
           orc_runs_skip(runs, runs->coding == RUNS_BITS ? 8 * place[0] + place[1] : place[0], err);
}
