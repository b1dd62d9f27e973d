// exec/key_numbers.c: a table of values, and what it said of the dictionary at hand.
#include "exec/key_numbers.h"
#include "exec/code_array.h"

KeyNumbers *key_numbers_create(Arena *arena, TypeList type) {
    KeyNumbers *numbers = ARENA_NEW(arena, KeyNumbers);
    *numbers = (KeyNumbers){.values = key_table_create(arena, type), .by_code = arena_block(arena)};
    return numbers;
}

void key_numbers_clear(KeyNumbers *numbers, bool shrink) {
    if (shrink) {
        key_table_shrink(numbers->values);
        block_free(numbers->by_code);
    }
    key_table_clear(numbers->values);
    numbers->dictionary_id = 0;
}

size_t key_numbers_size_bytes(const KeyNumbers *numbers) {
    return row_buffer_size_bytes(numbers->values->keys) + numbers->values->slots.size_bytes;
}

static uint32_t *find_by_codes(KeyNumbers *numbers, const Vector *key, Arena *scratch, Error *err) {
    uint32_t *known = numbers->by_code->data, *found = ARENA_RAW(scratch, uint32_t, key->count);
    if (code_array_find(known, key->dictionary->count, key->codes, key->count, found))
        return found;
    Rows fresh = code_array_fill(known, key->codes, key->count, 0, found, scratch);
    const Vector *entries = vector_gather(scratch, key, fresh);
    const uint32_t *added = key_table_insert(numbers->values, &entries, fresh.count, scratch, err);
    TRY(added);
    for (uint32_t i = 0; i < fresh.count; i++)
        known[entries->codes[i]] = added[i] + 1;
    code_array_find(known, key->dictionary->count, key->codes, key->count, found);
    return found;
}

const Vector *key_numbers_find(KeyNumbers *numbers, const Vector *key, Arena *scratch, Error *err) {
    bool is_coded = key->encoding == VECTOR_DICTIONARY;
    numbers->credit += key->count;
    if (is_coded && key->dictionary_id != numbers->dictionary_id) {
        Budget *budget = arena_budget(scratch);
        is_coded = code_array_pays(key->dictionary->count, &numbers->credit, budget);
        TRY(!is_coded ||
            block_reserve_zeroed(numbers->by_code, budget, key->dictionary->count * sizeof(uint32_t), err));
        numbers->dictionary_id = is_coded ? key->dictionary_id : numbers->dictionary_id;
    }
    const Vector *values = key->encoding == VECTOR_CONSTANT ? vector_slice(scratch, key, 0, 1) : key;
    uint32_t *found = is_coded ? find_by_codes(numbers, key, scratch, err)
                               : key_table_insert(numbers->values, &values, values->count, scratch, err);
    TRY(found);
    Vector vector = {.type = &type_integer,
                     .encoding = key->encoding == VECTOR_CONSTANT ? VECTOR_CONSTANT : VECTOR_FLAT,
                     .layout = LAYOUT_I32,
                     .count = key->count,
                     .has_bounds = true,
                     .bounds = {0, (int64_t)MAX(numbers->values->keys->row_count, 1) - 1},
                     .values = found};
    return vector_flatten(scratch, arena_copy(scratch, &vector, sizeof vector));
}
