// vector/key_table.h: numbers distinct rows of keys, from 0 on. Null is a key like any other.
#pragma once
#include "vector/row_buffer.h"

typedef struct KeyTable {
    RowBuffer *keys; // row n is the key with number n
    Block slots;     // the low half of the hash above the number plus one; zero is free
    uint32_t mask;
    uint32_t
        hashed_count; // a caller may append keys that it knows to be new; they get slots at the next insert
} KeyTable;

#define KEY_ABSENT UINT32_MAX

KeyTable *key_table_create(Arena *owner, TypeList types);
void key_table_clear(KeyTable *table);
// Clears it and gives its memory back.
void key_table_shrink(KeyTable *table);
// The number of each row of `keys`, which are not lazy.
MUST_USE uint32_t *key_table_insert(KeyTable *table, const Vector *const *keys, uint32_t count,
                                    Arena *scratch, Error *err);
uint32_t *key_table_find(const KeyTable *table, const Vector *const *keys, uint32_t count, Arena *scratch);
