// protocol/prepared.h: the form in which a client keeps a prepared statement: its text or, as in Trino when
// that is long, "$zstd:" and the compressed text in base64.
#pragma once
#include "base/text.h"

MUST_USE const char *prepared_pack(Arena *arena, Text sql, Error *err);
// Refuses text that unpacks to more than `max_bytes`.
MUST_USE bool prepared_unpack(Arena *arena, const char *packed, size_t max_bytes, Text *out, Error *err);
