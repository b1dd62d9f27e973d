// format/parquet/write/dictionary.h: numbers the distinct values of one column chunk.
#pragma once
#include "vector/key_table.h"

enum { DICTIONARY_MAX_ENTRIES = UINT16_MAX - 1 }; // past this, its codes mean nothing

typedef struct ChunkDictionary {
    KeyTable *table;
    Budget *budget;
    // Spares most lookups. It holds the code plus one, or zero, for each entry of the incoming dictionary
    // `memo_id`, or else for each integer from `memo_base` on.
    Block *memo;
    uint64_t memo_id;
    int64_t memo_base;
    uint32_t memo_count;
} ChunkDictionary;

ChunkDictionary chunk_dictionary_new(const Type *const *type, Arena *arena);
void chunk_dictionary_clear(ChunkDictionary *dictionary);
// `values` are flat or a dictionary, and not null.
MUST_USE bool chunk_dictionary_encode(ChunkDictionary *dictionary, const Vector *values, uint16_t *codes,
                                      Arena *scratch, Error *err);
static inline const Vector *chunk_dictionary_entries(const ChunkDictionary *dictionary, Arena *scratch) {
    Vector *entries = vector_alias(scratch, &dictionary->table->keys->columns[0]);
    entries->count = dictionary->table->keys->row_count;
    return entries;
}
