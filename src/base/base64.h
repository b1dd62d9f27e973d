// base/base64.h: the two alphabets of RFC 4648.
#pragma once
#include "base/text.h"

typedef enum Base64Alphabet { BASE64_STANDARD, BASE64_URL } Base64Alphabet;

static inline size_t base64_size(size_t size) { return (size + 2) / 3 * 4; }
// Writes base64_size() bytes, padding included, and returns their end.
char *base64_encode(char *out, Text bytes, Base64Alphabet alphabet);
// Writes fewer bytes than the text has and returns their end, or NULL if it is malformed. Padding is
// optional.
char *base64_decode(char *out, Text text, Base64Alphabet alphabet);
