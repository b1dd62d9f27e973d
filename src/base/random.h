// base/random.h: names that cannot be guessed.
#pragma once
#include "base/core.h"

#include <sys/random.h>

// Fills `out` with hexadecimal digits and a terminator. `size` is at most 256.
static inline void random_hex(char *out, size_t size) {
    while (getrandom(out, size, 0) != (ssize_t)size) // it can only be interrupted, while the system boots
        continue;
    for (size_t i = 0; i < size; i++)
        out[i] = "0123456789abcdef"[out[i] & 15];
    out[size - 1] = '\0';
}
