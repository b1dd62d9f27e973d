// server/login/digests.c: a table in which each digest has a few places.
#include "server/login/digests.h"

#include "base/random.h"

#include <gnutls/crypto.h>

enum { PLACES = 8 };

Digests digests_create(Arena *arena, uint32_t capacity) {
    Digests digests = {.count = MAX(capacity, (uint32_t)PLACES)};
    digests.slots = ARENA_ARRAY(arena, Digest, digests.count);
    random_fill(digests.key, sizeof digests.key);
    return digests;
}

Digest digest_of(const Digests *digests, Arena *scratch, const Text *parts, uint32_t count) {
    TextBuffer message = {.arena = scratch};
    for (uint32_t i = 0; i < count; i++) {
        buffer_printf(&message, "%zu:", parts[i].size);
        buffer_append(&message, parts[i]);
    }
    Digest digest;
    if (gnutls_hmac_fast(GNUTLS_MAC_SHA256, digests->key, sizeof digests->key, message.data, message.size,
                         &digest) != 0)
        random_fill(&digest, sizeof digest);
    explicit_bzero(message.data, message.size);
    return digest;
}

static Digest *place_of(const Digests *digests, Digest digest, uint32_t place) {
    return &digests->slots[(digest.words[0] % digests->count + place) % digests->count];
}

bool digests_contain(const Digests *digests, Digest digest) {
    for (uint32_t place = 0; place < PLACES; place++)
        if (digest_equal(*place_of(digests, digest, place), digest))
            return true;
    return false;
}

void digests_add(Digests *digests, Digest digest) {
    uint32_t place = 0;
    while (place < PLACES && !digest_equal(*place_of(digests, digest, place), (Digest){0}))
        place++;
    *place_of(digests, digest, place < PLACES ? place : digests->turn++ % PLACES) = digest;
}
