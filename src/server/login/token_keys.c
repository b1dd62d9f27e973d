// server/login/token_keys.c: reading keys (RFC 7517), and the signature algorithms (RFC 7518 and 8037).
#include "server/login/token_keys.h"

#include "base/base64.h"
#include "net/web.h"
#include "query/etc/config_file.h"

#include <ctype.h>
#include <glob.h>
#include <gnutls/abstract.h>
#include <gnutls/crypto.h>
#include <jansson.h>

enum { LEAST_HMAC_BYTES = 32, LEAST_RSA_BITS = 2048, FETCH_TIMEOUT_MS = 3000 };
#define KEY_ID "${KID}"

static const struct Algorithm {
    const char *name;
    gnutls_pk_algorithm_t kind; // unknown for HMAC
    int method;                 // a gnutls_sign_algorithm_t, or for HMAC a gnutls_mac_algorithm_t
    unsigned size_bytes;        // of an HMAC, or of a number on the curve
} algorithms[] = {
    {"HS256", GNUTLS_PK_UNKNOWN, GNUTLS_MAC_SHA256, 32},
    {"HS384", GNUTLS_PK_UNKNOWN, GNUTLS_MAC_SHA384, 48},
    {"HS512", GNUTLS_PK_UNKNOWN, GNUTLS_MAC_SHA512, 64},
    {"RS256", GNUTLS_PK_RSA, GNUTLS_SIGN_RSA_SHA256, 0},
    {"RS384", GNUTLS_PK_RSA, GNUTLS_SIGN_RSA_SHA384, 0},
    {"RS512", GNUTLS_PK_RSA, GNUTLS_SIGN_RSA_SHA512, 0},
    {"PS256", GNUTLS_PK_RSA, GNUTLS_SIGN_RSA_PSS_RSAE_SHA256, 0},
    {"PS384", GNUTLS_PK_RSA, GNUTLS_SIGN_RSA_PSS_RSAE_SHA384, 0},
    {"PS512", GNUTLS_PK_RSA, GNUTLS_SIGN_RSA_PSS_RSAE_SHA512, 0},
    {"ES256", GNUTLS_PK_ECDSA, GNUTLS_SIGN_ECDSA_SHA256, 32},
    {"ES384", GNUTLS_PK_ECDSA, GNUTLS_SIGN_ECDSA_SHA384, 48},
    {"ES512", GNUTLS_PK_ECDSA, GNUTLS_SIGN_ECDSA_SHA512, 66},
    {"EdDSA", GNUTLS_PK_EDDSA_ED25519, GNUTLS_SIGN_EDDSA_ED25519, 0},
};

static gnutls_datum_t datum_of(Text text) { return (gnutls_datum_t){(void *)text.data, (unsigned)text.size}; }

// A key must be as long as the HMAC.
static bool hmac_verifies(Text key, const struct Algorithm *algorithm, Text message, Text signature) {
    char mac[64];
    return key.size >= algorithm->size_bytes && signature.size == algorithm->size_bytes &&
           gnutls_hmac_fast((gnutls_mac_algorithm_t)algorithm->method, key.data, key.size, message.data,
                            message.size, mac) == 0 &&
           gnutls_memcmp(mac, signature.data, signature.size) == 0;
}

static bool public_key_verifies(gnutls_pubkey_t key, const struct Algorithm *algorithm, Text message,
                                Text signature) {
    unsigned bits = 0, half = algorithm->size_bytes;
    gnutls_datum_t data = datum_of(message), proof = datum_of(signature);
    TRY(gnutls_pubkey_get_pk_algorithm(key, &bits) == (int)algorithm->kind);
    // A token has ECDSA's two numbers side by side, where the library wants DER.
    bool is_ecdsa = algorithm->kind == GNUTLS_PK_ECDSA;
    TRY(!is_ecdsa || ((bits + 7) / 8 == half && proof.size == 2 * half &&
                      gnutls_encode_rs_value(&proof, &(gnutls_datum_t){proof.data, half},
                                             &(gnutls_datum_t){proof.data + half, half}) == 0));
    int status =
        gnutls_pubkey_verify_data2(key, (gnutls_sign_algorithm_t)algorithm->method, 0, &data, &proof);
    if (is_ecdsa)
        gnutls_free(proof.data);
    return status >= 0;
}

bool token_key_verifies(const TokenKey *key, const char *name, Text message, Text signature) {
    const struct Algorithm *algorithm = algorithms;
    while (algorithm < algorithms + COUNT_OF(algorithms) && strcmp(algorithm->name, name) != 0)
        algorithm++;
    TRY(algorithm < algorithms + COUNT_OF(algorithms) &&
        (!key->algorithm || strcmp(key->algorithm, name) == 0));
    if (algorithm->kind == GNUTLS_PK_UNKNOWN)
        return !key->public_key && hmac_verifies(key->bytes, algorithm, message, signature);
    return key->public_key && public_key_verifies(key->public_key, algorithm, message, signature);
}

static Text decode(Arena *arena, Text text, Base64Alphabet alphabet) {
    char *bytes = arena_alloc(arena, text.size + 1), *end = base64_decode(bytes, text, alphabet);
    return end ? (Text){bytes, (size_t)(end - bytes)} : (Text){0};
}

Text token_decode(Arena *arena, Text text) { return decode(arena, text, BASE64_URL); }

static void free_public_key(void *key) { gnutls_pubkey_deinit(key); }
static void release_json(void *json) { json_decref(json); }

static gnutls_pubkey_t new_public_key(Arena *arena) {
    gnutls_pubkey_t key;
    TRY(gnutls_pubkey_init(&key) == 0);
    arena_defer(arena, free_public_key, key);
    return key;
}

static bool is_usable(gnutls_pubkey_t key) {
    unsigned bits = 0;
    int kind = gnutls_pubkey_get_pk_algorithm(key, &bits);
    return kind == GNUTLS_PK_ECDSA || kind == GNUTLS_PK_EDDSA_ED25519 ||
           (kind == GNUTLS_PK_RSA && bits >= LEAST_RSA_BITS);
}

static const char *string_at(const json_t *object, const char *name) {
    const char *value = json_string_value(json_object_get(object, name));
    return value ? value : "";
}

static gnutls_datum_t number_at(Arena *arena, const json_t *object, const char *name) {
    return datum_of(token_decode(arena, text_of(string_at(object, name))));
}

static bool import_member(Arena *arena, const json_t *member, gnutls_pubkey_t key) {
    static const struct {
        const char *name;
        gnutls_ecc_curve_t curve;
    } curves[] = {{"P-256", GNUTLS_ECC_CURVE_SECP256R1},
                  {"P-384", GNUTLS_ECC_CURVE_SECP384R1},
                  {"P-521", GNUTLS_ECC_CURVE_SECP521R1},
                  {"Ed25519", GNUTLS_ECC_CURVE_ED25519}};
    bool is_rsa = strcmp(string_at(member, "kty"), "RSA") == 0;
    gnutls_datum_t first = number_at(arena, member, is_rsa ? "n" : "x"),
                   second = number_at(arena, member, is_rsa ? "e" : "y");
    if (is_rsa)
        return first.size && second.size && gnutls_pubkey_import_rsa_raw(key, &first, &second) == 0;
    for (size_t i = 0; i < COUNT_OF(curves); i++)
        if (strcmp(string_at(member, "crv"), curves[i].name) == 0)
            return first.size && (second.size || curves[i].curve == GNUTLS_ECC_CURVE_ED25519) &&
                   gnutls_pubkey_import_ecc_raw(key, curves[i].curve, &first, &second) == 0;
    return false;
}

// Keys for encryption, of other kinds, or secret ones are passed over.
static bool add_set(const ConfigFile *file, Text text, TokenKeys *keys) {
    Arena *arena = file->arena;
    json_t *set = json_loadb(text.data, text.size, 0, NULL), *members = json_object_get(set, "keys");
    arena_defer(arena, release_json, set);
    for (size_t i = 0; i < json_array_size(members); i++) {
        const json_t *member = json_array_get(members, i);
        const char *id = string_at(member, "kid"), *use = string_at(member, "use"),
                   *algorithm = string_at(member, "alg");
        gnutls_pubkey_t key = new_public_key(arena);
        if (!key || (*use && strcmp(use, "sig") != 0) || !import_member(arena, member, key) ||
            !is_usable(key))
            continue;
        const char *numbers = string_format(arena, "%s %s %s %s %s %s", algorithm, string_at(member, "n"),
                                            string_at(member, "e"), string_at(member, "crv"),
                                            string_at(member, "x"), string_at(member, "y"));
        LIST_PUSH(arena, &keys->list,
                  (TokenKey){*id ? id : NULL, *algorithm ? algorithm : NULL, text_of(numbers), key});
    }
    // A set that has been emptied revokes its keys.
    return json_is_array(members) || config_fail(file, "it is not a JSON Web Key Set");
}

static bool read_pem(const ConfigFile *file, Text text, TokenKey *out) {
    gnutls_datum_t pem = datum_of(text);
    gnutls_pubkey_t key = out->public_key = new_public_key(file->arena);
    out->bytes = text;
    bool is_certificate = strstr(text.data, "-----BEGIN CERTIFICATE");
    int status = !key             ? -1
                 : is_certificate ? gnutls_pubkey_import_x509_raw(key, &pem, GNUTLS_X509_FMT_PEM, 0)
                                  : gnutls_pubkey_import(key, &pem, GNUTLS_X509_FMT_PEM);
    return (status == 0 && is_usable(key)) ||
           config_fail(file,
                       "it has no PUBLIC KEY or CERTIFICATE of RSA with %d bits or more, ECDSA or Ed25519",
                       LEAST_RSA_BITS);
}

// A public key that has lost its PEM lines must not pass for a secret.
static bool read_hmac(const ConfigFile *file, Text text, TokenKey *out) {
    TextBuffer digits = {.arena = file->arena};
    for (size_t i = 0; i < text.size; i++)
        if (!isspace((unsigned char)text.data[i]))
            buffer_append(&digits, (Text){text.data + i, 1});
    out->bytes = decode(file->arena, buffer_text(&digits), BASE64_STANDARD);
    if (out->bytes.size < LEAST_HMAC_BYTES)
        return config_fail(file,
                           "it is not PEM, a JSON Web Key Set, or an HMAC key of %d bytes or more in base64",
                           LEAST_HMAC_BYTES);
    gnutls_datum_t der = datum_of(out->bytes);
    gnutls_pubkey_t key = new_public_key(file->arena);
    return (key && gnutls_pubkey_import(key, &der, GNUTLS_X509_FMT_DER) != 0 &&
            gnutls_pubkey_import_x509_raw(key, &der, GNUTLS_X509_FMT_DER, 0) != 0) ||
           config_fail(file, "it is a public key without its -----BEGIN and -----END lines");
}

static bool add_file(const ConfigFile *file, const char *id, TokenKeys *keys) {
    Text text;
    TokenKey key = {.id = id};
    TRY(config_read_text(file, &text));
    if (!id && text.data[strspn(text.data, " \t\r\n")] == '{')
        return add_set(file, text, keys);
    TRY(strstr(text.data, "-----BEGIN ") ? read_pem(file, text, &key) : read_hmac(file, text, &key));
    LIST_PUSH(file->arena, &keys->list, key);
    return true;
}

static void append_literally(TextBuffer *pattern, Text text) {
    for (size_t i = 0; i < text.size; i++)
        buffer_printf(pattern, "%s%c", strchr("*?[\\", text.data[i]) ? "\\" : "", text.data[i]);
}

static void free_matches(void *matches) { globfree(matches); }

// The files are listed, so that no token chooses a path.
static bool add_files(const ConfigFile *pattern, TokenKeys *keys) {
    Arena *arena = pattern->arena;
    const char *variable = strstr(pattern->path, KEY_ID);
    Text before = {pattern->path, (size_t)(variable - pattern->path)},
         after = text_of(variable + strlen(KEY_ID));
    TextBuffer wildcard = {.arena = arena};
    append_literally(&wildcard, before);
    buffer_puts(&wildcard, "*");
    append_literally(&wildcard, after);
    glob_t *matches = ARENA_NEW(arena, glob_t);
    arena_defer(arena, free_matches, matches);
    keys->ids_are_file_names = true;
    if (glob(wildcard.data, 0, NULL, matches) != 0)
        return config_fail(pattern, "no file has such a name");
    for (size_t i = 0; i < matches->gl_pathc; i++) {
        const char *path = matches->gl_pathv[i];
        Text id = {path + before.size, strlen(path) - before.size - after.size};
        if (!memchr(id.data, '.', id.size)) // no id has one
            TRY(add_file(&(ConfigFile){arena, path, pattern->err}, text_to_string(arena, id), keys));
    }
    return true;
}

static bool fetch_set(const char *url, Arena *arena, TokenKeys *keys, Error *err) {
    const ConfigFile file = {arena, url_public(arena, url), err};
    WebRequest request = {.method = "GET",
                          .url = url,
                          .is_repeatable = true,
                          .attempts = 2,
                          .timeout_ms = FETCH_TIMEOUT_MS,
                          .avoids_proxy = strncmp(url, "http://", 7) == 0};
    WebReply reply;
    TRY(web_call(&request, arena, &reply, err));
    return reply.status == 200 ? add_set(&file, reply.body, keys)
                               : config_fail(&file, "it answered with HTTP %u", reply.status);
}

TokenKeys *token_keys_load(const char *source, Arena *arena, Error *err) {
    TokenKeys *keys = ARENA_NEW(arena, TokenKeys);
    const ConfigFile file = {arena, source, err};
    TRY(strstr(source, "://")    ? fetch_set(source, arena, keys, err)
        : strstr(source, KEY_ID) ? add_files(&file, keys)
                                 : add_file(&file, NULL, keys));
    return keys;
}
