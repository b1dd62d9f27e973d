// function/text/hashes.h: the published hashes that no linked library has. Their seeds are zero.
#pragma once
#include "base/text.h"

// Appleby's MurmurHash3 in its x64 form of 128 bits.
void murmur3_128(Text bytes, uint64_t out[2]);
// The first 64 bits of Jenkins's SpookyHash, version 2.
uint64_t spooky_v2(Text bytes);
