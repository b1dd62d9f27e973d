// format/orc/runs.h: ORC's run-length encodings of bytes, booleans and integers.
#pragma once
#include "format/orc/stream.h"

typedef enum RunCoding { RUNS_NONE, RUNS_BITS, RUNS_BYTES, RUNS_V1, RUNS_V2 } RunCoding;

enum { ORC_RUN_VALUES = 512 + 8 }; // the longest run, and what decoding may scribble after it

typedef struct OrcRuns {
    OrcStream stream;
    RunCoding coding; // with RUNS_NONE, only the stream is of use
    bool is_signed;
    void *spare; // what is left of the last run: an int64_t for an integer, a byte for a bit or a byte
    uint32_t spare_at, spare_count;
} OrcRuns;

OrcRuns orc_runs_of(OrcStream stream, RunCoding coding, bool is_signed, Arena *arena);
// The next values: bytes, bytes that are 0 or 1, or int64_t. They are the caller's to change.
MUST_USE void *orc_runs_read(OrcRuns *runs, uint32_t count, Arena *arena, Error *err);
MUST_USE bool orc_runs_skip(OrcRuns *runs, uint64_t count, Error *err);
// Passes up to `count` integers that equal `value`, mostly by their runs' headers alone. It may stop early.
MUST_USE bool orc_runs_pass_repeats(OrcRuns *runs, int64_t value, uint32_t count, uint32_t *passed,
                                    Error *err);

// How many numbers of a row index's entry give a place among runs.
static inline uint32_t orc_runs_place_numbers(const OrcFile *file, RunCoding coding) {
    return orc_place_numbers(file) + (coding != RUNS_NONE) + (coding == RUNS_BITS);
}
MUST_USE bool orc_runs_seek(OrcRuns *runs, const uint64_t *place, Error *err);
