// exec/join_table.h: the build rows of a join, ordered so that the candidates for a key are adjacent.
// One integer key in a dense range is found by its rank in a bitmap, with no hashing and no comparison.
// Other keys go through a directory of hashes with tags and no chains (Birler et al., 2024).
#pragma once
#include "exec/key_filter.h"

// How the collected rows are laid out: the columns that probes read, then any keys that are not among them.
typedef struct JoinLayout {
    TypeList types;
    uint32_t payload_count, key_count;
    uint32_t *key_channels;
    bool *wants_filter; // for each key
    bool tests_only;    // probes ask only whether a key is there
    bool tracks_matches;
} JoinLayout;

bool join_layout_is_dense(const JoinLayout *layout, KeySummary first_key);

typedef struct JoinTable {
    const JoinLayout *layout;
    Arena *arena;
    RowBuffers *parts; // none is empty
    RowBuffer *rows;
    uint8_t *matched;    // for each row, if tracked; written from any thread, with relaxed atomics
    KeyFilter **filters; // for each key, or NULL
    bool is_dense;       // every candidate then has the key that was asked for
    bool is_unique;      // a dense table with one row for each key
    uint32_t phase, slot_count, place_count;
    uint32_t *ranks;                 // dense: the keys before each word of the bitmap
    uint32_t *starts;                // each slot's first row; in a directory, its tags follow each
    Block *places;                   // for each part, while building: each row's place within its slot
    uint64_t *dictionary_ids;        // for each column
    const struct RangeIndex *ranges; // if so, candidates are positions in that
} JoinTable;

// Dies with `arena`, and with it the parts that the caller then adds.
JoinTable *join_table_create(Arena *arena, const JoinLayout *layout);
// For a layout that only tests, and whose keys are in an exact filter.
JoinTable *join_table_of_bitmap(Arena *arena, const JoinLayout *layout, KeyFilter *bitmap);
// Building goes in phases of jobs that may run at the same time; no jobs end it.
MUST_USE bool join_table_next_phase(JoinTable *table, uint32_t *job_count, Error *err);
void join_table_run_job(JoinTable *table, uint32_t job, Arena *scratch);

// The first row of a slot, or with slot_count the end. Not for a table without `starts`.
uint32_t join_table_start(const JoinTable *table, uint32_t slot);

// The probe rows that have candidates, and for each of them the build rows from `begin` to `end`.
typedef struct Candidates {
    Rows rows;
    uint32_t *begin, *end; // NULL for a dense table that only tests; `end` also for a unique one
} Candidates;

// `excluded` flags rows that must match nothing, and may be NULL.
Candidates join_table_find(const JoinTable *table, const Vector *const *keys, uint32_t count,
                           const uint8_t *excluded, Arena *scratch);
