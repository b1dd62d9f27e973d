// format/parquet/hybrid.c: decoding runs densely with SIMD, or picking single values out of them.
#include "format/parquet/hybrid.h"
#include "base/cpu.h"
#include "column/bitpack.h"
#include "format/bytes.h"
#include "vector/page.h"

#ifdef __x86_64__
#include "column/bitpack_avx2.h"
#endif

// With fewer than one value in this many wanted, extracting each beats unpacking all.
enum { SPARSE_RATIO = 6 };

static ALWAYS_INLINE bool next_run(Hybrid *runs) {
    uint64_t header = runs->at < runs->end ? read_varint(&runs->at) : UINT64_MAX;
    if (header > UINT32_MAX || runs->at > runs->end)
        return false;
    uint64_t count = header >> 1, left_bytes = (uint64_t)(runs->end - runs->at);
    if (header & 1) {
        uint64_t size_bytes = count * runs->width;
        // Some writers leave out the padding of the last run.
        count = LIKELY(size_bytes <= left_bytes) ? count * 8 : left_bytes * 8 / runs->width;
        runs->packed = runs->at;
        runs->at += MIN(size_bytes, left_bytes);
    } else {
        uint32_t size_bytes = (runs->width + 7) / 8;
        runs->packed = NULL;
        runs->value = load_u32(runs->at) & (uint32_t)((1ull << 8 * size_bytes) - 1);
        runs->at += size_bytes;
        if (size_bytes > left_bytes || (uint64_t)runs->value >> runs->width)
            return false;
    }
    runs->run_start = runs->run_end;
    runs->run_end = (uint32_t)MIN(runs->run_end + count, UINT32_MAX);
    return true;
}

static ALWAYS_INLINE bool seek(Hybrid *runs, uint32_t position) {
    while (position >= runs->run_end)
        TRY(next_run(runs));
    return true;
}

bool hybrid_starts_with(Hybrid runs, uint32_t value, uint32_t count) {
    return next_run(&runs) && !runs.packed && runs.value == value && runs.run_end >= count;
}

static ALWAYS_INLINE uint32_t extract(const Hybrid *runs, uint32_t position) {
    if (runs->width > 32)
        __builtin_unreachable();
    return (uint32_t)bitpack_get(runs->packed, runs->width, position - runs->run_start);
}

// Writes `count` values of the current run, and perhaps some more.
typedef void RunReader(const Hybrid *runs, uint32_t position, uint32_t count, uint32_t *out);

static ALWAYS_INLINE bool read_runs(Hybrid *state, uint32_t position, uint32_t end, uint32_t *out,
                                    RunReader *read_run) {
    Hybrid runs = *state;
    for (uint32_t count; position < end; position += count, out += count) {
        TRY(seek(&runs, position));
        count = MIN(end, runs.run_end) - position;
        read_run(&runs, position, count, out);
    }
    *state = runs;
    return true;
}

static ALWAYS_INLINE void read_run_plain(const Hybrid *runs, uint32_t position, uint32_t count,
                                         uint32_t *out) {
    for (uint32_t i = 0; i < count; i++)
        out[i] = runs->packed ? extract(runs, position + i) : runs->value;
}

#ifdef __x86_64__
TARGET_AVX2 static ALWAYS_INLINE void read_run_avx2(const Hybrid *runs, uint32_t position, uint32_t count,
                                                    uint32_t *out) {
    if (runs->packed) {
        bitpack_unpack_sixteens(runs->packed, runs->width, position - runs->run_start, count, 0, out);
        return;
    }
    __m256i value = _mm256_set1_epi32((int)runs->value);
    for (__m256i *to = (__m256i *)out, *end = (__m256i *)(out + count); to < end; to += 2) {
        _mm256_storeu_si256(to, value);
        _mm256_storeu_si256(to + 1, value);
    }
}

TARGET_AVX2 static bool read_dense_avx2(Hybrid *runs, uint32_t position, uint32_t end, uint32_t *out) {
    return read_runs(runs, position, end, out, read_run_avx2);
}
#endif

static bool read_dense(Hybrid *runs, uint32_t position, uint32_t end, uint32_t *out) {
#ifdef __x86_64__
    if (cpu_has_avx2())
        return read_dense_avx2(runs, position, end, out);
#endif
    return read_runs(runs, position, end, out, read_run_plain);
}

KERNEL static bool read_sparse(Hybrid *state, Picks picks, uint32_t *restrict out) {
    Hybrid runs = *state;
    for (uint32_t i = 0; i < picks.rows.count; i++) {
        uint32_t position = picks.first + picks.rows.index[i];
        TRY(seek(&runs, position));
        out[i] = runs.packed ? extract(&runs, position) : runs.value;
    }
    *state = runs;
    return true;
}

static bool read_and_select(Hybrid *runs, Picks picks, uint32_t *restrict out) {
    _Alignas(32) uint32_t all[PAGE_ROWS + HYBRID_SLACK];
    TRY(read_dense(runs, picks_at(picks, 0), picks_end(picks), all));
    const uint32_t *index = picks.rows.index;
    size_t first = index[0];
#pragma GCC unroll 4
    for (size_t i = 0; i < picks.rows.count; i++)
        out[i] = all[index[i] - first];
    return true;
}

static bool fail_runs(Error *err) { return fail_damaged(err, "run-length data is cut short or not valid"); }

KERNEL bool hybrid_read_bits(Hybrid *state, uint32_t position, uint32_t count, uint64_t *bits, Error *err) {
    enum { MOST_BITS = 56 }; // that one load holds at any offset
    Hybrid runs = *state;
    runs.width = 1;
    uint64_t word = 0;
    for (uint32_t done = 0, size; done < count; done += size) {
        TRY(seek(&runs, position + done) || fail_runs(err));
        size = MIN(MIN(count - done, runs.run_end - position - done), MOST_BITS);
        uint32_t offset = position + done - runs.run_start, filled = done % 64;
        uint64_t more =
            runs.packed ? load_u64(runs.packed + offset / 8) >> offset % 8 : -(uint64_t)runs.value;
        more &= (1ull << size) - 1;
        bits[done / 64] = word |= more << filled;
        word = filled + size >= 64 ? more >> 1 >> (63 - filled) : word;
    }
    bits[count / 64] = word;
    *state = runs;
    return true;
}

bool hybrid_pick(Hybrid *runs, Picks picks, uint32_t *out, Error *err) {
    uint32_t start = picks_at(picks, 0), end = picks_end(picks);
    bool ok = end - start == picks.rows.count                 ? read_dense(runs, start, end, out)
              : end - start > picks.rows.count * SPARSE_RATIO ? read_sparse(runs, picks, out)
                                                              : read_and_select(runs, picks, out);
    return ok || fail_runs(err);
}
