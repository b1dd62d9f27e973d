// function/text/hashes.c: MurmurHash3 and SpookyHash. Both read the input as little-endian words.
#include "function/text/hashes.h"

// Unrolled, a loop's indexes and rotations are constants, and its state stays in registers.
#define UNROLLED _Pragma("GCC unroll 12")

static ALWAYS_INLINE uint64_t rotate(uint64_t word, int bits) { return word << bits | word >> (64 - bits); }

// Fills `count` words from the front of the bytes, and with zeros once they end.
static ALWAYS_INLINE void take_words(Text *bytes, uint64_t *words, size_t count) {
    size_t size = count * sizeof *words;
    if (LIKELY(bytes->size >= size)) {
        memcpy(words, bytes->data, size);
    } else {
        memset(words, 0, size);
        size = bytes->size;
        memcpy(words, bytes->data, size);
    }
    *bytes = (Text){bytes->data + size, bytes->size - size};
}

static uint64_t murmur_finish(uint64_t word) {
    word = (word ^ word >> 33) * 0xFF51AFD7ED558CCD;
    word = (word ^ word >> 33) * 0xC4CEB9FE1A85EC53;
    return word ^ word >> 33;
}

void murmur3_128(Text bytes, uint64_t out[2]) {
    const uint64_t first_factor = 0x87C37B91114253D5, second_factor = 0x4CF5AD432745937F, size = bytes.size;
    uint64_t a = 0, b = 0, words[2];
    for (bool is_whole = true; is_whole;) {
        is_whole = bytes.size >= sizeof words;
        take_words(&bytes, words, 2);
        a ^= rotate(words[0] * first_factor, 31) * second_factor;
        a = is_whole ? (rotate(a, 27) + b) * 5 + 0x52DCE729 : a;
        b ^= rotate(words[1] * second_factor, 33) * first_factor;
        b = is_whole ? (rotate(b, 31) + a) * 5 + 0x38495AB5 : b;
    }
    a = (a ^ size) + (b ^ size);
    b = murmur_finish((b ^ size) + a);
    out[0] = murmur_finish(a) + b;
    out[1] = b + out[0];
}

#define SPOOKY_CONSTANT UINT64_C(0xDEADBEEFDEADBEEF)
enum { LANES = 12 };

static ALWAYS_INLINE void add_pair(uint64_t *lanes, Text *bytes) {
    uint64_t words[2];
    take_words(bytes, words, 2);
    lanes[0] += words[0];
    lanes[1] += words[1];
}

static uint64_t spooky_short(Text bytes) {
    static const uint8_t mixing[] = {50, 52, 30, 41, 54, 48, 38, 37, 62, 34, 5, 36};
    static const uint8_t ending[] = {15, 52, 26, 51, 28, 9, 47, 54, 32, 25, 63};
    uint64_t lanes[4] = {0, 0, SPOOKY_CONSTANT, SPOOKY_CONSTANT}, size = bytes.size;
    while (bytes.size >= 16) {
        add_pair(lanes + 2, &bytes);
        UNROLLED
        for (size_t i = 0; i < COUNT_OF(mixing); i++) {
            lanes[(i + 2) % 4] = rotate(lanes[(i + 2) % 4], mixing[i]) + lanes[(i + 3) % 4];
            lanes[i % 4] ^= lanes[(i + 2) % 4];
        }
        if (bytes.size >= 16)
            add_pair(lanes, &bytes);
    }
    lanes[2] += bytes.size ? 0 : SPOOKY_CONSTANT;
    lanes[3] += (bytes.size ? 0 : SPOOKY_CONSTANT) + (size << 56);
    add_pair(lanes + 2, &bytes);
    UNROLLED
    for (size_t i = 0; i < COUNT_OF(ending); i++) {
        uint64_t lane = lanes[(i + 2) % 4];
        lanes[(i + 2) % 4] = rotate(lane, ending[i]);
        lanes[(i + 3) % 4] = (lanes[(i + 3) % 4] ^ lane) + lanes[(i + 2) % 4];
    }
    return lanes[0];
}

uint64_t spooky_v2(Text bytes) {
    static const uint8_t mixing[LANES] = {11, 32, 43, 31, 17, 28, 39, 57, 55, 54, 22, 46};
    static const uint8_t ending[LANES] = {44, 15, 34, 21, 38, 33, 10, 13, 38, 53, 42, 54};
    uint64_t lanes[LANES], words[LANES];
    if (bytes.size < 2 * sizeof words)
        return spooky_short(bytes);
    for (size_t i = 0; i < LANES; i++)
        lanes[i] = i % 3 == 2 ? SPOOKY_CONSTANT : 0;
    while (bytes.size >= sizeof words) {
        take_words(&bytes, words, LANES);
        UNROLLED
        for (size_t i = 0; i < LANES; i++) {
            lanes[i] += words[i];
            lanes[(i + 2) % LANES] ^= lanes[(i + 10) % LANES];
            lanes[(i + 11) % LANES] = (lanes[(i + 11) % LANES] ^ lanes[i]) + lanes[(i + 1) % LANES];
            lanes[i] = rotate(lanes[i], mixing[i]);
        }
    }
    lanes[LANES - 1] += (uint64_t)bytes.size << 56;
    take_words(&bytes, words, LANES);
    for (size_t i = 0; i < LANES; i++)
        lanes[i] += words[i];
    for (int round = 0; round < 3; round++) {
        UNROLLED
        for (size_t i = 0; i < LANES; i++) {
            lanes[(i + 11) % LANES] += lanes[(i + 1) % LANES];
            lanes[(i + 2) % LANES] ^= lanes[(i + 11) % LANES];
            lanes[(i + 1) % LANES] = rotate(lanes[(i + 1) % LANES], ending[i]);
        }
    }
    return lanes[0];
}
