// server/login/token_keys.h: the keys that sign JSON Web Tokens.
// A key's kind decides which algorithms it serves, so a token cannot choose how it is checked.
#pragma once
#include "base/text.h"

typedef struct TokenKey {
    const char *id;        // NULL if it stands for every id
    const char *algorithm; // the only one that it serves, or NULL
    Text bytes;            // of an HMAC key; else what tells it from every other
    void *public_key;      // a gnutls_pubkey_t, or NULL for an HMAC key
} TokenKey;

typedef struct TokenKeys {
    LIST(TokenKey) list;
    bool ids_are_file_names;
} TokenKeys;

// `source` is the URL of a JWKS, or the path of a PEM, HMAC or JWKS file, perhaps with ${KID} in it.
MUST_USE TokenKeys *token_keys_load(const char *source, Arena *arena, Error *err);
bool token_key_verifies(const TokenKey *key, const char *algorithm, Text message, Text signature);
// The bytes that base64url spells. `data` is NULL if it is malformed.
Text token_decode(Arena *arena, Text text);
