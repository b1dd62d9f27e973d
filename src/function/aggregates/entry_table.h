// function/aggregates/entry_table.h: one group's entries by key, in the order of their arrival.
// Zeros are an empty table, and a small one takes one small allocation: its entries, then its slots.
#pragma once
#include "function/aggregates/cell.h"
#include "function/aggregates/elements.h"

enum { SLOTS_PER_ENTRY = 4 };

typedef struct Entry {
    Cell key, value;
    uint32_t hash;
    bool key_is_null, value_is_null;
} Entry;

typedef struct EntryTable {
    Entry *entries;
    uint32_t count, capacity; // a power of two
} EntryTable;

// The hash of each row of flat `keys`.
MUST_USE const uint64_t *entry_hashes(Accumulator *accumulator, const Vector *keys);
MUST_USE bool entry_table_grow(Accumulator *accumulator, EntryTable *table);
// After the entries were changed.
void entry_table_reindex(EntryTable *table);
// For keys whose bits differ.
bool entry_keys_same(Accumulator *accumulator, const Type *type, const Cell *a, const Cell *b);

// Each holds an entry's number plus one, or zero.
static ALWAYS_INLINE uint32_t *entry_slots(const EntryTable *table) {
    return (uint32_t *)(table->entries + table->capacity);
}
static ALWAYS_INLINE uint32_t entry_mask(const EntryTable *table) {
    return SLOTS_PER_ENTRY * table->capacity - 1;
}

// The entry for a row of flat `keys`. A new one has a value of zeros, and borrows a long key.
static ALWAYS_INLINE MUST_USE Entry *entry_find(Accumulator *accumulator, EntryTable *table,
                                                const Vector *keys, uint32_t row, uint32_t hash,
                                                bool *is_new) {
    bool is_null = keys->nulls && keys->nulls[row];
    Cell key = is_null ? (Cell){0} : cell_load(keys->layout, keys->values, row);
    TRY(LIKELY(table->capacity) || entry_table_grow(accumulator, table));
    for (uint32_t at = hash;; at++) {
        uint32_t *slot = &entry_slots(table)[at & entry_mask(table)];
        if (*slot) {
            Entry *entry = &table->entries[*slot - 1];
            *is_new = false;
            if (LIKELY(entry->hash == hash && entry->key_is_null == is_null) &&
                (LIKELY(entry->key.integer == key.integer) ||
                 entry_keys_same(accumulator, keys->type, &entry->key, &(Cell){key.integer})))
                return entry;
        } else if (table->count < table->capacity) {
            *is_new = true;
            *slot = ++table->count;
            table->entries[*slot - 1] = (Entry){.key = key, .hash = hash, .key_is_null = is_null};
            return &table->entries[*slot - 1];
        } else {
            TRY(entry_table_grow(accumulator, table));
            at = hash - 1;
        }
    }
}

// An array of the keys, or a map, as `type` is.
MUST_USE bool entries_pack(Accumulator *accumulator, const Type *type, const Entry *entries, uint32_t count,
                           ValueRoom *room, Text *out);
