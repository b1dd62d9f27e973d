// server/login/digests.h: remembering which credentials were checked, without keeping them.
// A digest is an HMAC under a key that dies with the process. A full set forgets some as it learns others.
#pragma once
#include "base/text.h"

typedef struct Digest {
    uint64_t words[4];
} Digest;

typedef struct Digests {
    char key[32];
    Digest *slots;
    uint32_t count, turn;
} Digests;

Digests digests_create(Arena *arena, uint32_t capacity);
// Of the parts together. One that could not be made matches none.
Digest digest_of(const Digests *digests, Arena *scratch, const Text *parts, uint32_t count);
static inline bool digest_equal(Digest a, Digest b) { return memcmp(&a, &b, sizeof a) == 0; }
bool digests_contain(const Digests *digests, Digest digest);
void digests_add(Digests *digests, Digest digest);
