// exec/key_filter.h: the values that one join key has among the build rows: an exact bitmap where their range
// allows, else a Bloom filter with one word for each key. A null passes if one is among
// them, and may otherwise.
#pragma once
#include "spi/connector.h"
#include "vector/row_buffer.h"

typedef struct KeyFilter {
    bool is_empty, is_exact, has_bounds, has_null;
    Bounds bounds;
    uint64_t span; // exact: bit i stands for bounds.min + i, and bit `span` is clear
    uint64_t *words, word_count;
    Block block;
    LIST(Value) few; // all the keys, if they are so few that each can be held against a range
} KeyFilter;

// What decides a filter's kind and size. Zeros stand for no keys.
typedef struct KeySummary {
    uint64_t count;
    bool lacks_bounds, has_null;
    Bounds bounds;
} KeySummary;

KeySummary key_summary_of(const Vector *keys); // a column of a RowBuffer
KeySummary key_summary_of_parts(RowBuffers parts, uint32_t channel);
void key_summary_add(KeySummary *summary, KeySummary more);
// The filter that such keys would get, without its words.
KeyFilter key_filter_plan(KeySummary keys);
// An empty filter of the right kind and size. `parts` has all the keys, or is empty if they are on disk.
MUST_USE KeyFilter *key_filter_create(Arena *arena, KeySummary keys, RowBuffers parts, uint32_t channel,
                                      Error *err);
// From any thread. The vector is flat.
void key_filter_add(KeyFilter *filter, const Vector *keys, Arena *scratch);
// A flag for each row that may be among the keys.
const uint8_t *key_filter_test(const KeyFilter *filter, const Vector *keys, Arena *scratch);
bool key_filter_may_match(const KeyFilter *filter, const Type *type, const ValueRange *range);
// A condition on `column` that all the keys meet: their list if it is short, or else their range. NULL if
// neither is known.
const Expr *key_filter_condition(const KeyFilter *filter, const Expr *column, Arena *arena);
// For an exact filter: each row's bit, or `span` for a null or a value out of range.
uint32_t *key_filter_bits(const KeyFilter *filter, const Vector *keys, Arena *scratch);
const uint8_t *key_filter_test_bits(const KeyFilter *filter, const uint32_t *bits, uint32_t count,
                                    Arena *scratch);
