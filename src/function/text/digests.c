// function/text/digests.c: the functions that hash bytes.
#include "function/text/common.h"
#include "function/text/hashes.h"

#include <gnutls/crypto.h>
#include <libdeflate.h>
#include <math.h>
#include <xxhash.h>

// An HMAC if there is a key.
static bool digest(Call *call, StrWriter *out, gnutls_digest_algorithm_t algorithm, size_t size, Text bytes,
                   const Text *key) {
    char *room = writer_reserve(out, size);
    TRY(room);
    int status = key ? gnutls_hmac_fast((gnutls_mac_algorithm_t)algorithm, key->data, key->size, bytes.data,
                                        bytes.size, room)
                     : gnutls_hash_fast(algorithm, bytes.data, bytes.size, room);
    out->size = size;
    return status >= 0 || fail_with(call->err, ERR_GENERIC_INTERNAL_ERROR, "Cannot compute %s: %s",
                                    call->function->name, gnutls_strerror(status));
}

#define DEFINE_DIGEST(name, algorithm, size)                                    \
    static bool name(Call *call, StrWriter *out, Text bytes) {                  \
        return digest(call, out, algorithm, size, bytes, NULL);                 \
    }                                                                           \
    static bool hmac_##name(Call *call, StrWriter *out, Text bytes, Text key) { \
        return digest(call, out, algorithm, size, bytes, &key);                 \
    }                                                                           \
    SCALAR_LOOP_1(name, text, text)                                             \
    SCALAR_LOOP_2(hmac_##name, text, text, text)
DEFINE_DIGEST(md5, GNUTLS_DIG_MD5, 16)
DEFINE_DIGEST(sha1, GNUTLS_DIG_SHA1, 20)
DEFINE_DIGEST(sha256, GNUTLS_DIG_SHA256, 32)
DEFINE_DIGEST(sha512, GNUTLS_DIG_SHA512, 64)

static bool crc32(Call *call UNUSED, int64_t *out, Text bytes) {
    *out = libdeflate_crc32(0, bytes.data, bytes.size);
    return true;
}
SCALAR_LOOP_1(crc32, i64, text)

static bool xxhash64(Call *call UNUSED, StrWriter *out, Text bytes) {
    return writer_append_big_endian(out, XXH64(bytes.data, bytes.size, 0), 8);
}
SCALAR_LOOP_1(xxhash64, text, text)

static bool murmur3(Call *call UNUSED, StrWriter *out, Text bytes) {
    uint64_t hash[2];
    murmur3_128(bytes, hash);
    return writer_append(out, (Text){(const char *)hash, sizeof hash});
}
SCALAR_LOOP_1(murmur3, text, text)

static bool spooky_32(Call *call UNUSED, StrWriter *out, Text bytes) {
    return writer_append_big_endian(out, spooky_v2(bytes), 4);
}
SCALAR_LOOP_1(spooky_32, text, text)

static bool spooky_64(Call *call UNUSED, StrWriter *out, Text bytes) {
    return writer_append_big_endian(out, spooky_v2(bytes), 8);
}
SCALAR_LOOP_1(spooky_64, text, text)

// The alternative form takes each byte in before it multiplies. As in Presto, 32 bits count as signed.
static ALWAYS_INLINE int64_t fnv(Text bytes, bool is_wide, bool is_alternative) {
    uint64_t hash = is_wide ? 0xCBF29CE484222325 : 0x811C9DC5, prime = is_wide ? 0x100000001B3 : 0x1000193;
    for (size_t at = 0; at < bytes.size; at++)
        hash = is_alternative ? (hash ^ (uint8_t)bytes.data[at]) * prime
                              : hash * prime ^ (uint8_t)bytes.data[at];
    return is_wide ? (int64_t)hash : (int32_t)hash;
}

#define DEFINE_FNV(name, is_wide, is_alternative)                   \
    static bool name(Call *call UNUSED, int64_t *out, Text bytes) { \
        *out = fnv(bytes, is_wide, is_alternative);                 \
        return true;                                                \
    }                                                               \
    SCALAR_LOOP_1(name, i64, text)
DEFINE_FNV(fnv1_32, false, false)
DEFINE_FNV(fnv1_64, true, false)
DEFINE_FNV(fnv1a_32, false, true)
DEFINE_FNV(fnv1a_64, true, true)

// Presto's definition reads the hash's bits as a double, so the results are far from evenly spread.
static bool key_sampling_percent(Call *call UNUSED, double *out, Text key) {
    uint64_t hash = XXH64(key.data, key.size, 0);
    memcpy(out, &hash, sizeof hash);
    *out = fmod(fabs(*out), 100) / 100;
    return true;
}
SCALAR_LOOP_1(key_sampling_percent, f64, text)

// clang-format off
#define DIGEST_ROWS(name, title)                                                       \
    {#name "(varbinary) -> varbinary", name##_loop, .about = "The " title " digest."}, \
    {"hmac_" #name "(varbinary, varbinary) -> varbinary", hmac_##name##_loop,          \
     .about = "The HMAC with " title " of the first argument, under the second as key."}
// clang-format on

const ScalarDef digest_functions[] = {
    DIGEST_ROWS(md5, "MD5"),
    DIGEST_ROWS(sha1, "SHA-1"),
    DIGEST_ROWS(sha256, "SHA-256"),
    DIGEST_ROWS(sha512, "SHA-512"),
    {"crc32(varbinary) -> bigint", crc32_loop, .about = "The CRC-32 checksum."},
    {"xxhash64(varbinary) -> varbinary", xxhash64_loop, .about = "The 64-bit xxHash."},
    {"murmur3(varbinary) -> varbinary", murmur3_loop, .about = "The 128-bit MurmurHash3."},
    {"spooky_hash_v2_32(varbinary) -> varbinary", spooky_32_loop, .about = "The 32-bit SpookyHash V2."},
    {"spooky_hash_v2_64(varbinary) -> varbinary", spooky_64_loop, .about = "The 64-bit SpookyHash V2."},
    {"fnv1_32(varbinary) -> bigint", fnv1_32_loop, .about = "The 32-bit FNV-1 hash, as a signed number."},
    {"fnv1_64(varbinary) -> bigint", fnv1_64_loop, .about = "The 64-bit FNV-1 hash."},
    {"fnv1a_32(varbinary) -> bigint", fnv1a_32_loop, .about = "The 32-bit FNV-1a hash, as a signed number."},
    {"fnv1a_64(varbinary) -> bigint", fnv1a_64_loop, .about = "The 64-bit FNV-1a hash."},
    {"key_sampling_percent(varchar) -> double", key_sampling_percent_loop,
     .about = "Presto's number from 0 to 1 for sampling by a key; not evenly spread, and rarely NaN."},
    {0},
};
