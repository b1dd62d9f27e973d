// function/text/search.c: 32 positions are tested at once for the needle's first, middle and last bytes.
#include "function/text/search.h"

#include "base/cancel.h"
#include "base/cpu.h"

static size_t find_plain(Text text, size_t from, Text needle) {
    const char *found = memmem(text.data + from, text.size - from, needle.data, needle.size);
    return found ? (size_t)(found - text.data) : NOT_FOUND;
}

#ifdef __x86_64__
#include <immintrin.h>

enum { LANES = 32 };
static_assert((int)LANES <= (int)OVERREAD_BYTES, "a block that starts in a string can be loaded");

typedef struct Probe {
    __m256i first, middle, last;
    size_t middle_at, last_at;
} Probe;

TARGET_AVX2 static ALWAYS_INLINE Probe probe_of(Text needle) {
    size_t middle = needle.size / 2, last = needle.size - 1;
    return (Probe){_mm256_set1_epi8(needle.data[0]), _mm256_set1_epi8(needle.data[middle]),
                   _mm256_set1_epi8(needle.data[last]), middle, last};
}

TARGET_AVX2 static ALWAYS_INLINE __m256i equal_bytes(const char *at, __m256i bytes) {
    return _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)at), bytes);
}

// A bit for each of the positions from `at` on where the needle may start.
TARGET_AVX2 static ALWAYS_INLINE uint32_t probe_block(const Probe *probe, const char *at) {
    return (uint32_t)_mm256_movemask_epi8(equal_bytes(at, probe->first) &
                                          equal_bytes(at + probe->middle_at, probe->middle) &
                                          equal_bytes(at + probe->last_at, probe->last));
}

TARGET_AVX2 static size_t find_avx2(Text text, size_t from, Text needle) {
    enum { MAX_MISSES = 16 }; // then the text is repetitive, and only memmem() stays linear
    Probe probe = probe_of(needle);
    size_t starts = text.size - needle.size + 1, misses = 0;
    for (; from < starts; from += LANES) {
        uint32_t hits = _bzhi_u32(probe_block(&probe, text.data + from), (uint32_t)MIN(starts - from, LANES));
        for (; hits; hits &= hits - 1) {
            size_t at = from + _tzcnt_u32(hits);
            if (needle.size <= 3 || memcmp(text.data + at, needle.data, needle.size) == 0)
                return at;
            if (++misses == MAX_MISSES)
                return find_plain(text, at, needle);
        }
    }
    return NOT_FOUND;
}

// Sizes and hits are unpredictable, so up to 64 positions take no branch: two blocks, which may overlap.
TARGET_AVX2 static uint32_t keep_candidates_avx2(const Str *strings, uint32_t *rows, uint32_t count,
                                                 Text needle) {
    Probe probe = probe_of(needle);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = rows[i];
        const Str *string = &strings[row];
        const char *places[] = {string->bytes, string->pointer};
        const char *data = places[string->size > STR_INLINE_BYTES];
        uint32_t starts = string->size - (uint32_t)probe.last_at, in_first = MIN(starts, LANES);
        uint32_t last_block = starts - in_first;
        uint32_t hits =
            _bzhi_u32(probe_block(&probe, data) | probe_block(&probe, data + last_block), in_first);
        if (UNLIKELY(last_block > LANES) && !cancel_is_set()) // all rows may share one huge string
            for (uint32_t at = LANES; at < last_block; at += LANES)
                hits |= probe_block(&probe, data + at);
        rows[kept] = row;
        kept += hits != 0;
    }
    return kept;
}
#endif

size_t text_find(Text text, size_t from, Text needle) {
    if (needle.size > text.size - from)
        return NOT_FOUND;
#ifdef __x86_64__
    if (needle.size > 0 && cpu_has_avx2())
        return find_avx2(text, from, needle);
#endif
    return find_plain(text, from, needle);
}

uint32_t strings_keep_candidates(const Str *strings UNUSED, uint32_t *rows UNUSED, uint32_t count,
                                 Text needle UNUSED) {
#ifdef __x86_64__
    if (cpu_has_avx2())
        return keep_candidates_avx2(strings, rows, count, needle);
#endif
    return count;
}
