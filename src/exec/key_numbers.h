// exec/key_numbers.h: numbers the values of one key that comes in dictionaries, so that it can be grouped as
// a small integer. An entry is looked up when a row first uses it, and the numbers outlast the dictionary.
#pragma once
#include "vector/key_table.h"

typedef struct KeyNumbers {
    KeyTable *values;
    uint64_t dictionary_id;
    Block *by_code;  // the number plus one, or zero
    uint64_t credit; // rows seen, which pay for clearing that
} KeyNumbers;

KeyNumbers *key_numbers_create(Arena *arena, TypeList type);
void key_numbers_clear(KeyNumbers *numbers, bool shrink);
size_t key_numbers_size_bytes(const KeyNumbers *numbers);
// A flat vector of integers, for a key in any encoding but lazy.
MUST_USE const Vector *key_numbers_find(KeyNumbers *numbers, const Vector *key, Arena *scratch, Error *err);
