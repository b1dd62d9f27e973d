// base/random.h: names that cannot be guessed, and cheap random bits.
#pragma once
#include "base/hash.h"

#include <sys/random.h>

static inline void random_fill(void *out, size_t size) {
    while (getrandom(out, size, 0) != (ssize_t)size) // it can only be interrupted, while the system boots
        continue;
}

// Fills `out` with hexadecimal digits and a terminator. `size` is at most 256.
static inline void random_hex(char *out, size_t size) {
    random_fill(out, size);
    for (size_t i = 0; i < size; i++)
        out[i] = "0123456789abcdef"[out[i] & 15];
    out[size - 1] = '\0';
}

// Cheap bits that are no secret: a mixed counter, which seeds itself if it starts at zero.
static inline uint64_t random_next(uint64_t *state) {
    if (UNLIKELY(!*state))
        random_fill(state, sizeof *state);
    return hash_mix(*state += 0x9e3779b97f4a7c15);
}
