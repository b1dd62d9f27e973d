// format/orc/stripe.h: where a stripe's streams lie, how they are encoded, and its row indexes.
#pragma once
#include "format/orc/runs.h"
#include "type/zone.h"

typedef enum StreamKind {
    STREAM_PRESENT,
    STREAM_DATA,
    STREAM_LENGTH,
    STREAM_DICTIONARY,
    STREAM_SECONDARY = 5,
    STREAM_ROW_INDEX,
    STREAM_BLOOM,
    STREAM_BLOOM_UTF8,
    STREAM_KIND_COUNT
} StreamKind;

// A stream that is read along with the rows.
typedef struct RowStream {
    StreamKind kind;
    RunCoding coding;
    bool is_signed;
    uint32_t first_number; // of its place, in an entry of the row index
} RowStream;

// A node's entries for each group of rows.
typedef struct RowIndex {
    uint64_t *places; // `place_numbers` for each; NULL if the index cannot be used
    Text *statistics; // likewise
} RowIndex;

typedef struct StripeColumn {
    ByteRange streams[STREAM_KIND_COUNT]; // zeros if absent
    bool has_nulls, has_dictionary;
    RunCoding integers;
    uint32_t dictionary_count;
    RowStream row_streams[3]; // in the order of the index, which is PRESENT first if it `has_nulls`
    uint32_t row_stream_count, place_numbers;
    RowIndex *index; // NULL until it is read
    Text *blooms;    // likewise: a BloomFilter message for each group, which may be empty
} StripeColumn;

typedef struct StripeLayout {
    OrcInput *input;
    Arena *arena;
    uint64_t row_count, group_rows, group_count; // without indexes, it is one group
    const char *unknown_zone;                    // the writer's, unless it is `zone`
    ZoneId zone;
    StripeColumn *columns; // for each node
} StripeLayout;

MUST_USE StripeLayout *orc_stripe_open(OrcInput *input, const OrcStripe *stripe, Arena *arena, Error *err);
MUST_USE const RowIndex *orc_row_index(StripeLayout *stripe, uint32_t node, Error *err);
// An index stream's message for each group; `*out` is NULL unless it has one for each.
MUST_USE bool orc_group_messages(StripeLayout *stripe, ByteRange stream, Text **out, Error *err);
// Appends the bytes that a node's own streams need for the groups from `first` to before `end`.
MUST_USE bool orc_node_ranges(StripeLayout *stripe, uint32_t node, uint64_t first, uint64_t end, Arena *arena,
                              ByteRanges *out, Error *err);
