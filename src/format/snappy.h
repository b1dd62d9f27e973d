// format/snappy.h: a Snappy decoder that stops and resumes, so that output is made just before it is used
// and not at all if nobody wants it.
#pragma once
#include "base/core.h"

// The input must be readable for OVERREAD_BYTES past its end, and the output writable for this many.
enum { SNAPPY_SLACK_BYTES = 64 };

typedef struct Snappy {
    const uint8_t *in, *in_end;
    uint8_t *out_start, *out, *out_end; // all before `out` is final
} Snappy;

// False unless the stream says that it holds `out_bytes`.
MUST_USE bool snappy_start(Snappy *stream, const uint8_t *in, size_t in_bytes, uint8_t *out,
                           size_t out_bytes);
// Goes on until at least `size_bytes` are final, which must be within the output. False if it is damaged.
MUST_USE bool snappy_advance(Snappy *stream, size_t size_bytes);
