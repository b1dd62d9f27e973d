// net/signature.c: making and checking signatures, with GnuTLS.
#include "net/signature.h"

#include "base/base64.h"
#include "base/cpu.h"
#include "base/random.h"

#include <gnutls/crypto.h>
#include <inttypes.h>
#include <stdlib.h>

enum { DIGEST_BYTES = 32, ENCODED_BYTES = (DIGEST_BYTES + 2) / 3 * 4 };
typedef char Encoded[ENCODED_BYTES + 1];

static bool encode(const char digest[DIGEST_BYTES], Encoded out) {
    *base64_encode(out, (Text){digest, DIGEST_BYTES}, BASE64_URL) = '\0';
    return true;
}

static bool digest_body(Text body, Encoded out) {
    char digest[DIGEST_BYTES];
    return gnutls_hash_fast(GNUTLS_DIG_SHA256, body.size ? body.data : "", body.size, digest) == 0 &&
           encode(digest, out);
}

// `claim` is "TIME.DIGEST".
static bool authenticate(Arena *arena, const char *secret, const char *method, const char *target, Text claim,
                         Encoded out) {
    const char *message = string_format(arena, "%s\n%s\n%.*s", method, target, (int)claim.size, claim.data);
    char mac[DIGEST_BYTES];
    return gnutls_hmac_fast(GNUTLS_MAC_SHA256, secret, strlen(secret), message, strlen(message), mac) == 0 &&
           encode(mac, out);
}

const char *signature_make(Arena *arena, const char *secret, const char *method, const char *target,
                           Text body) {
    Encoded digest, mac;
    TRY(digest_body(body, digest));
    const char *claim = string_format(arena, "%" PRId64 ".%s", clock_epoch_us() / 1000000, digest);
    TRY(authenticate(arena, secret, method, target, text_of(claim), mac));
    return string_format(arena, "%s.%s", claim, mac);
}

Verdict signature_check(Arena *arena, const char *secret, const char *method, const char *target,
                        const char *signature) {
    const char *dot = strrchr(signature, '.');
    Encoded mac;
    if (!dot || strlen(dot + 1) != ENCODED_BYTES ||
        !authenticate(arena, secret, method, target, (Text){signature, (size_t)(dot - signature)}, mac) ||
        gnutls_memcmp(mac, dot + 1, ENCODED_BYTES) != 0)
        return SIGNATURE_BAD;
    int64_t now = clock_epoch_us() / 1000000, made = strtoll(signature, NULL, 10);
    return made < now - SIGNATURE_WINDOW_SECONDS || made > now + SIGNATURE_WINDOW_SECONDS ? SIGNATURE_STALE
                                                                                          : SIGNATURE_GOOD;
}

bool signature_covers(const char *signature, Text body) {
    Encoded digest;
    return digest_body(body, digest) && strncmp(strchr(signature, '.') + 1, digest, ENCODED_BYTES) == 0;
}

// A sealed text is a random salt, and then AES-256-GCM under a key for that salt alone.
enum { SALT_BYTES = 16, NONCE_BYTES = 12, TAG_BYTES = 16 };

static bool run_cipher(const char *secret, const char *salt, bool encrypts, Text in, char *out, size_t size) {
    static const char nonce[NONCE_BYTES];
    unsigned char key[DIGEST_BYTES], purpose[sizeof "seal" + SALT_BYTES] = "seal";
    gnutls_aead_cipher_hd_t cipher;
    secret = secret ? secret : "";
    memcpy(purpose + sizeof "seal", salt, SALT_BYTES);
    TRY(gnutls_hmac_fast(GNUTLS_MAC_SHA256, secret, strlen(secret), purpose, sizeof purpose, key) == 0 &&
        gnutls_aead_cipher_init(&cipher, GNUTLS_CIPHER_AES_256_GCM, &(gnutls_datum_t){key, sizeof key}) == 0);
    int status = (encrypts ? gnutls_aead_cipher_encrypt : gnutls_aead_cipher_decrypt)(
        cipher, nonce, sizeof nonce, NULL, 0, TAG_BYTES, in.data, in.size, out, &size);
    gnutls_aead_cipher_deinit(cipher);
    return status == 0;
}

bool secret_seal(Arena *arena, const char *secret, Text plain, Text *out) {
    char *sealed = arena_alloc_raw(arena, SALT_BYTES + plain.size + TAG_BYTES);
    random_fill(sealed, SALT_BYTES);
    *out = (Text){sealed, SALT_BYTES + plain.size + TAG_BYTES};
    return run_cipher(secret, sealed, true, plain, sealed + SALT_BYTES, plain.size + TAG_BYTES);
}

bool secret_unseal(Arena *arena, const char *secret, Text sealed, Text *out) {
    TRY(sealed.size >= SALT_BYTES + TAG_BYTES);
    size_t size = sealed.size - SALT_BYTES - TAG_BYTES;
    char *plain = arena_alloc(arena, size + 1);
    *out = (Text){plain, size};
    return run_cipher(secret, sealed.data, false, (Text){sealed.data + SALT_BYTES, size + TAG_BYTES}, plain,
                      size);
}
