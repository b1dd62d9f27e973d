// net/signature.h: how a node proves to another that it knows the cluster's secret, without sending it.
// A signature is "TIME.DIGEST.MAC": seconds since 1970, the SHA-256 of the body, and an HMAC-SHA256 of those
// two, the method and the request's target. So it can be checked before any of the body has been read.
#pragma once
#include "base/text.h"

#define SIGNATURE_HEADER "X-Stretto-Signature"
enum { SECRET_MIN_BYTES = 16, SIGNATURE_WINDOW_SECONDS = 300 };

typedef enum Verdict { SIGNATURE_GOOD, SIGNATURE_BAD, SIGNATURE_STALE } Verdict;

// NULL if the cryptographic library fails.
const char *signature_make(Arena *arena, const char *secret, const char *method, const char *target,
                           Text body);
Verdict signature_check(Arena *arena, const char *secret, const char *method, const char *target,
                        const char *signature);
// Encrypts and authenticates for the nodes that know `secret`, which may be NULL. Each is false if it fails.
MUST_USE bool secret_seal(Arena *arena, const char *secret, Text plain, Text *out);
MUST_USE bool secret_unseal(Arena *arena, const char *secret, Text sealed, Text *out);
// Whether a good signature was made for this body.
bool signature_covers(const char *signature, Text body);
