// base/redact.h: taking secrets out of text that others will see. Such text may quote a URL, whose user,
// password and query can grant access, or be a CREATE CATALOG, whose properties can.
#pragma once
#include "base/text.h"

typedef enum Redaction {
    REDACT_URLS,
    // For text that should still mean the same if it can: only passwords, and queries with a signature or
    // token.
    REDACT_SIGNED_URLS,
} Redaction;

// Puts stars in their place. The text can only shrink; this gives its new size.
size_t redact_in_place(char *text, size_t size, Redaction redaction);
// The same text if it has neither, or else a terminated copy.
Text redact(Arena *arena, Text text, Redaction redaction);
// The error of a statement, for others than its author: one at a place in a CREATE CATALOG may quote a
// secret.
Error redact_error(const Error *error, Text sql);
