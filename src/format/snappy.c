// format/snappy.c: decoding Snappy.
//
// A stream is a series of elements, each a literal or a copy of earlier output. Columns compress to elements
// of a few bytes, so a decoder that takes them one by one spends its time waiting to learn where the next
// begins. With AVX2 the work is split: parse() finds all elements in a window of the input at once and
// without branches, and one of the run_*() loops then moves their bytes. decode_element() is the plain way;
// it takes the rare long forms, stretches of long literals and the end of the stream.
#include "format/snappy.h"
#include "base/cpu.h"
#include "format/bytes.h"

#ifdef __x86_64__
#include <x86intrin.h>
#endif

enum { LITERAL, COPY_1, COPY_2, COPY_4 }; // the low bits of a tag; the number is the bytes of the offset
enum { SHORT_LITERAL_BYTES = 60, MAX_COPY_BYTES = 64 };

bool snappy_start(Snappy *stream, const uint8_t *in, size_t in_bytes, uint8_t *out, size_t out_bytes) {
    *stream = (Snappy){in, in + in_bytes, out, out, out + out_bytes};
    return read_varint(&stream->in) == out_bytes && stream->in <= stream->in_end;
}

// Copies in order, so that an offset below the size repeats bytes. Writes up to 15 bytes too many.
static ALWAYS_INLINE void copy_forwards(uint8_t *out, const uint8_t *from, size_t size, size_t offset) {
    const uint8_t *end = out + size;
    for (; offset < 16 && out < end; out += offset, offset *= 2)
        memmove(out, from, 16);
    for (; out < end; out += 16, from += 16)
        memcpy(out, from, 16);
}

static ALWAYS_INLINE bool decode_element(Snappy *s) {
    TRY(s->in < s->in_end);
    uint32_t tag = *s->in++, kind = tag & 3;
    size_t size = (tag >> 2) + 1, room = (size_t)(s->out_end - s->out);
    if (kind != LITERAL) {
        size_t offset_bytes = kind + (kind == COPY_4),
               offset = load_u32(s->in) & ((1ull << 8 * offset_bytes) - 1);
        size_t is_copy_1 = -(size_t)(kind == COPY_1);
        offset |= tag >> 5 << 8 & is_copy_1;
        size -= ((tag >> 5 << 3) - (size_t)3) & is_copy_1;
        s->in += offset_bytes;
        TRY(s->in <= s->in_end && size <= room && offset - 1 < (size_t)(s->out - s->out_start));
        copy_forwards(s->out, s->out - offset, size, offset);
    } else if (size <= SHORT_LITERAL_BYTES) {
        TRY(size <= room && size <= (size_t)(s->in_end - s->in));
        memcpy(s->out, s->in, SNAPPY_SLACK_BYTES);
        s->in += size;
    } else {
        size_t size_bytes = size - SHORT_LITERAL_BYTES;
        size = (load_u32(s->in) & ((1ull << 8 * size_bytes) - 1)) + 1;
        TRY(size <= room && size_bytes + size <= (size_t)(s->in_end - s->in));
        memcpy(s->out, s->in + size_bytes, size);
        s->in += size_bytes + size;
    }
    s->out += size;
    return true;
}

// Takes elements one by one until the output reaches `target`.
static bool decode_until(Snappy *stream, const uint8_t *target) {
    Snappy s = *stream;
    while (s.out < target)
        TRY(decode_element(&s));
    *stream = s;
    return true;
}

#ifdef __x86_64__
enum {
    STEP_BYTES = 32, // of input: two lanes, in each of which at most 8 elements start
    WINDOW_BYTES = 1024,
    WINDOW_SLOTS = WINDOW_BYTES / 2 + 16,
    MAX_GROWTH = 24,   // from a step's input to its output, which is at most 11 long copies and a little
    SPARSE_BYTES = 10, // of input for each element
    FIRST_PLACE = 0x70,
};

enum {
    IS_SPECIAL = 0x100, // longer than 16 bytes or than its offset; run_special() takes any element
    IS_CLOSE = 0x200,   // a copy from 8 bytes back; only run_close() marks these
    IS_LITERAL = 0x8000,
};

// The elements that start in some steps of the input.
typedef struct Window {
    uint16_t sizes[WINDOW_SLOTS];   // in the low byte, under the flags
    uint16_t offsets[WINDOW_SLOTS]; // a literal's counts back from `literal_base`, and exceeds its size
    const uint8_t *literal_base;
    size_t count, close_count, special_count, max_size, max_offset;
} Window;

#define AVX2_INLINE TARGET_AVX2 static ALWAYS_INLINE
#define BYTES(value) _mm256_set1_epi8((char)(value))
#define SHORTS(value) _mm256_set1_epi16((short)(value))
#define BY_KIND(kinds, a, b, c, d) \
    _mm256_shuffle_epi8(_mm256_set1_epi32(a | b << 8 | c << 16 | d << 24), kinds)

AVX2_INLINE __m256i load_32(const void *at) { return _mm256_loadu_si256(at); }
AVX2_INLINE void store_32(void *at, __m256i bytes) { _mm256_storeu_si256(at, bytes); }

// A place in a lane is held as FIRST_PLACE + its index, so that one beyond the lane has its high bit set and
// looks up zero. Since elements only lead forwards, the maximum then leaves it where it is.
AVX2_INLINE __m256i follow(__m256i places, __m256i next, __m256i chosen) {
    return _mm256_max_epu8(places, _mm256_shuffle_epi8(next, places) & chosen);
}

AVX2_INLINE __m128i cross_lane(__m128i entry, __m128i exits) {
    return _mm_sub_epi8(_mm_max_epu8(entry, _mm_shuffle_epi8(exits, entry)), _mm_set1_epi8(16));
}

// The places of the elements that start in each lane, each in both bytes of a 16-bit slot. `spans` is how
// long an element would be if it began at each byte. `*entry` is where the first one does begin, and moves on
// by a step: that is all that one step must wait for from the step before.
AVX2_INLINE __m256i find_elements(__m256i spans, __m128i *entry) {
    const __m256i own = _mm256_broadcastsi128_si256(_mm_set_epi64x(0x7F7E7D7C7B7A7978, 0x7776757473727170));
    __m256i next_1 = _mm256_add_epi8(own, spans), all = BYTES(0xFF);
    __m256i next_2 = follow(next_1, next_1, all), next_4 = follow(next_2, next_2, all);
    __m256i next_8 = follow(next_4, next_4, all);
    __m128i low = *entry, high = cross_lane(low, _mm256_castsi256_si128(next_8));
    *entry = cross_lane(high, _mm256_extracti128_si256(next_8, 1));
    // Slot n goes on by n elements, a bit of n at a time.
    __m256i places = follow(_mm256_setr_m128i(low, high), next_1, _mm256_set1_epi32(-(1 << 16)));
    places = follow(places, next_2, _mm256_set1_epi64x(-(1ll << 32)));
    return follow(places, next_4, _mm256_setr_epi64x(0, -1, 0, -1));
}

// Finds the elements of the next steps, and moves past them. It stops early, and returns false, before a long
// literal or a COPY_4.
AVX2_INLINE bool locate(Snappy *s, size_t *step_count, __m256i *places) {
    const uint8_t *in = s->in;
    __m128i entry = _mm_set1_epi8(FIRST_PLACE);
    for (size_t step = 0; step < *step_count; step++, in += STEP_BYTES) {
        __m256i tags = load_32(in), kinds = tags & BYTES(3), fields = _mm256_srli_epi16(tags, 2);
        __m256i spans = _mm256_add_epi8(BY_KIND(kinds, 2, 2, 3, 63), fields & BY_KIND(kinds, 63, 0, 0, 0));
        places[step] = find_elements(spans, &entry);
        __m256i is_long = _mm256_cmpgt_epi8(spans, BYTES(1 + SHORT_LITERAL_BYTES));
        uint32_t stops = (uint32_t)_mm256_movemask_epi8(_mm256_shuffle_epi8(is_long, places[step]));
        if (UNLIKELY(stops)) {
            uint8_t *slots = (uint8_t *)&places[step];
            size_t stop = (size_t)__builtin_ctz(stops);
            s->in = in + (stop & 16) + slots[stop] - FIRST_PLACE;
            memset(slots + stop, FIRST_PLACE + 16, STEP_BYTES - stop);
            *step_count = step + 1;
            return false;
        }
    }
    s->in = in + (uint8_t)_mm_cvtsi128_si32(entry) - FIRST_PLACE;
    return true;
}

AVX2_INLINE size_t sum_of_bytes(__m256i bytes) {
    __m256i sums = _mm256_sad_epu8(bytes, _mm256_setzero_si256());
    return (size_t)(sums[0] + sums[1] + sums[2] + sums[3]);
}

AVX2_INLINE size_t max_of_shorts(__m256i shorts) {
    __m128i half = _mm_max_epu16(_mm256_castsi256_si128(shorts), _mm256_extracti128_si256(shorts, 1));
    return (uint16_t)~_mm_cvtsi128_si32(_mm_minpos_epu16(~half));
}

// Decodes the tags at `places`. An empty slot comes out as a literal of one byte, and is overwritten.
AVX2_INLINE void describe(const uint8_t *in, size_t step_count, const __m256i *places, Window *window) {
    short base = (short)(step_count * STEP_BYTES + MAX_COPY_BYTES);
    window->literal_base = in + base;
    // Less a place with its high byte set, this is the offset of the byte after it.
    __m256i literal_offsets = _mm256_add_epi16(SHORTS(base - 1 + 0xFF00 + FIRST_PLACE),
                                               _mm256_setr_m128i(_mm_setzero_si128(), _mm_set1_epi16(-16)));
    __m256i low_byte = SHORTS(0xFF), closes = {0}, specials = {0}, max_size = {0}, max_offset = {0};
    size_t count = 0;
    for (size_t step = 0; step < step_count; step++, in += STEP_BYTES) {
        __m256i to_low = places[step] | ~low_byte, to_high = places[step] | low_byte;
        __m256i tags = _mm256_shuffle_epi8(load_32(in), to_low), kinds = tags & SHORTS(3);
        __m256i fields = _mm256_srli_epi16(tags, 2) & BY_KIND(kinds, 63, 7, 63, 0);
        __m256i sizes = _mm256_add_epi8(fields, BY_KIND(kinds, 1, 4, 1, 1)) & low_byte;
        __m256i is_literal = _mm256_cmpeq_epi16(kinds, SHORTS(LITERAL)),
                is_copy_1 = _mm256_slli_epi16(tags, 15);
        __m256i offsets = _mm256_shuffle_epi8(load_32(in + 1), to_low) |
                          _mm256_blendv_epi8(_mm256_shuffle_epi8(load_32(in + 2), to_high),
                                             _mm256_slli_epi16(tags, 3) & SHORTS(0x700), is_copy_1);
        max_offset = _mm256_max_epu16(max_offset, offsets & ~is_literal);
        offsets = _mm256_blendv_epi8(offsets, _mm256_sub_epi16(literal_offsets, to_low), is_literal);
        literal_offsets = _mm256_sub_epi16(literal_offsets, SHORTS(STEP_BYTES));
        __m256i is_special = _mm256_cmpgt_epi16(sizes, _mm256_min_epu16(offsets, SHORTS(16)));
        specials = _mm256_sub_epi16(specials, is_special);
        closes = _mm256_sub_epi16(closes, _mm256_cmpeq_epi16(offsets, SHORTS(8)));
        max_size = _mm256_max_epu16(max_size, sizes);
        sizes |= (is_special & SHORTS(IS_SPECIAL)) | _mm256_slli_epi16(is_literal, 15);

        uint32_t found = ~(uint32_t)_mm256_movemask_epi8(to_low);
        size_t middle = count + (size_t)__builtin_popcount(found & 0xFFFF);
        _mm256_storeu2_m128i((__m128i *)(window->sizes + middle), (__m128i *)(window->sizes + count), sizes);
        _mm256_storeu2_m128i((__m128i *)(window->offsets + middle), (__m128i *)(window->offsets + count),
                             offsets);
        count += (size_t)__builtin_popcount(found);
    }
    window->count = count;
    window->close_count = sum_of_bytes(closes);
    window->special_count = sum_of_bytes(specials);
    window->max_size = max_of_shorts(max_size);
    window->max_offset = max_of_shorts(max_offset);
}

TARGET_AVX2 __attribute__((noinline)) static bool parse(Snappy *s, size_t step_count, Window *window) {
    __m256i places[WINDOW_BYTES / STEP_BYTES];
    const uint8_t *in = s->in;
    bool is_whole = locate(s, &step_count, places);
    describe(in, step_count, places, window);
    return is_whole;
}

// Whether no copy starts before the output, of which `made_bytes` precede the window.
static bool stays_in_output(const Window *window, size_t made_bytes) {
    bool ok = true;
    for (size_t i = 0; window->max_offset > made_bytes && i < window->count;
         made_bytes += (uint8_t)window->sizes[i++])
        ok &= (window->sizes[i] >= IS_LITERAL) | (window->offsets[i] <= made_bytes);
    return ok;
}

// `in` if any of the `flags` is set, else `out`. The compiler would make it a branch, which mispredicts.
static ALWAYS_INLINE const uint8_t *choose_base(uint32_t size, uint32_t flags, const uint8_t *in,
                                                const uint8_t *out) {
    __asm__("test %2, %1; cmovz %3, %0" : "+r"(in) : "r"(size), "ir"(flags), "r"(out) : "cc");
    return in;
}

// These return where the output now ends; NULL after an offset of zero.
TARGET_AVX2 __attribute__((noinline)) static uint8_t *run_special(const Window *window, size_t i,
                                                                  uint8_t *out) {
    size_t offset = window->offsets[i], size = (uint8_t)window->sizes[i];
    const uint8_t *from = choose_base(window->sizes[i], IS_LITERAL, window->literal_base, out) - offset;
    TRY(offset);
    copy_forwards(out, from, size, offset);
    return out + size;
}

// Moves `width` bytes for each element, whatever its size. Unless that is 16, none is longer.
AVX2_INLINE uint8_t *run_moves(const Window *window, uint8_t *out, size_t width) {
    const uint8_t *literal_base = window->literal_base;
#pragma GCC unroll 8
    for (size_t i = 0, count = window->count; i < count; i++) {
        size_t offset = window->offsets[i], size = (uint8_t)window->sizes[i];
        if (UNLIKELY(width == 16 ? window->sizes[i] & IS_SPECIAL : width > 16 && offset < size)) {
            TRY(out = run_special(window, i, out));
            continue;
        }
        const uint8_t *from = choose_base(window->sizes[i], IS_LITERAL, literal_base, out) - offset;
        __m256i second = width == 64 ? load_32(from + 32) : _mm256_setzero_si256();
        if (width >= 32)
            store_32(out, load_32(from));
        else
            memmove(out, from, width);
        if (width == 64)
            store_32(out + 32, second);
        out += size;
    }
    return out;
}

// For sorted 64-bit numbers, which mostly copy the one before. A load of bytes that several recent stores
// wrote stalls until those reach the cache. So the last 8 bytes stay in a register, which serves the close
// copies; and both loads and stores end where their element does, so that one store can serve a load of
// another copy. `with_runs`, each element first repeats those 8 bytes far enough for any close copy.
AVX2_INLINE uint8_t *run_close(Window *window, uint8_t *out, bool with_runs) {
    static const uint64_t last_bytes[] = {0,           ~0ull << 56, ~0ull << 48, ~0ull << 40, ~0ull << 32,
                                          ~0ull << 24, ~0ull << 16, ~0ull << 8,  ~0ull};
    uint16_t loaded[WINDOW_SLOTS]; // how many of an element's bytes come from memory
    size_t count = window->count;
    for (size_t i = 0; i < count; i += 16) {
        __m256i flagged = load_32(window->sizes + i), sizes = flagged & SHORTS(0xFF);
        __m256i is_close = _mm256_cmpeq_epi16(load_32(window->offsets + i), SHORTS(8));
        flagged |=
            (_mm256_cmpgt_epi16(sizes, SHORTS(8)) & SHORTS(IS_SPECIAL)) | (is_close & SHORTS(IS_CLOSE));
        store_32(window->sizes + i, flagged & ~(is_close & SHORTS(with_runs ? IS_SPECIAL : 0)));
        store_32(loaded + i, sizes & ~is_close);
    }
    const uint8_t *literal_base = window->literal_base;
    uint64_t recent = load_u64(out - 8);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        if (UNLIKELY(window->sizes[i] & IS_SPECIAL)) {
            TRY(out = run_special(window, i, out));
            recent = load_u64(out - 8);
            continue;
        }
        size_t size = (uint8_t)window->sizes[i], bytes = loaded[i];
        const uint8_t *base = choose_base(window->sizes[i], IS_LITERAL | IS_CLOSE, literal_base, out);
        uint64_t fresh = load_u64(base - window->offsets[i] + bytes - 8) & last_bytes[bytes];
        if (with_runs) {
            store_32(out - 8, _mm256_set1_epi64x((int64_t)recent));
            store_32(out + 24, _mm256_set1_epi64x((int64_t)recent));
        }
        recent = (__rorq(recent, (int)size * 8) & ~last_bytes[bytes]) | fresh;
        out += size;
        memcpy(out - 8, &recent, 8);
    }
    return out;
}

TARGET_AVX2 __attribute__((noinline)) static uint8_t *run(const Snappy *s, Window *window) {
    size_t made_bytes = (size_t)(s->out - s->out_start);
    TRY(stays_in_output(window, made_bytes));
    bool often_special = window->special_count * 16 > window->count;
    // run_close() reads up to 7 bytes before a source. Fewer bytes of input than that make less than 256.
    if (window->close_count * 8 > window->count && made_bytes >= MAX(window->max_offset + 8, 256))
        return often_special ? run_close(window, s->out, true) : run_close(window, s->out, false);
    if (often_special)
        return window->max_size <= 32 ? run_moves(window, s->out, 32) : run_moves(window, s->out, 64);
    return window->max_size <= 8 && !window->special_count ? run_moves(window, s->out, 8)
                                                           : run_moves(window, s->out, 16);
}

// Stops where too little of the input or the output is left for a step.
TARGET_AVX2 static bool advance_avx2(Snappy *s, const uint8_t *target) {
    Window window;
    while (s->out < target) {
        ptrdiff_t size = MIN(s->in_end - s->in - MAX_COPY_BYTES, (s->out_end - s->out) / MAX_GROWTH);
        if (size < STEP_BYTES)
            break;
        const uint8_t *start = s->in;
        bool is_whole = parse(s, MIN((size_t)size, WINDOW_BYTES) / STEP_BYTES, &window);
        TRY(s->out = run(s, &window));
        // Parsing costs by the byte, so it does not pay where literals are long.
        size_t plain_bytes =
            (size_t)(s->in - start) >= window.count * SPARSE_BYTES ? 16 * WINDOW_BYTES : !is_whole;
        TRY(decode_until(s, s->out + MIN(plain_bytes, (size_t)(s->out_end - s->out))));
    }
    return true;
}
#endif

bool snappy_advance(Snappy *stream, size_t size_bytes) {
    const uint8_t *target = stream->out_start + size_bytes;
#ifdef __x86_64__
    TRY(!cpu_has_avx2() || advance_avx2(stream, target));
#endif
    TRY(decode_until(stream, target));
    return stream->out < stream->out_end || stream->in == stream->in_end;
}
