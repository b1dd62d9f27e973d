// format/parquet/write/dictionary.c: a key table, behind a memo for values that already have small numbers.
#include "format/parquet/write/dictionary.h"
#include "base/cpu.h"

// Clearing a memo must cost little beside the lookups that it may spare.
enum { MEMO_SLOTS_PER_VALUE = 64, MEMO_MAX_SLOTS = 1 << 17 };

ChunkDictionary chunk_dictionary_new(const Type *const *type, Arena *arena) {
    return (ChunkDictionary){.table = key_table_create(arena, (TypeList){(const Type **)type, 1, 1}),
                             .budget = arena_budget(arena),
                             .memo = arena_block(arena)};
}

void chunk_dictionary_clear(ChunkDictionary *dictionary) {
    key_table_clear(dictionary->table);
    dictionary->memo_id = dictionary->memo_count = 0;
}

static bool reset_memo(ChunkDictionary *dictionary, uint64_t id, int64_t base, uint32_t count, Error *err) {
    dictionary->memo_id = id;
    dictionary->memo_base = base;
    dictionary->memo_count = count;
    return block_reserve_zeroed(dictionary->memo, dictionary->budget, count * sizeof(uint16_t), err);
}

KERNEL static void offsets_from(uint32_t base, Layout layout, const void *values, uint32_t count,
                                uint32_t *restrict out) {
    if (layout == LAYOUT_I32)
        for (size_t i = 0; i < count; i++)
            out[i] = ((const uint32_t *)values)[i] - base;
    else
        for (size_t i = 0; i < count; i++)
            out[i] = (uint32_t)((const uint64_t *)values)[i] - base;
}

// Each value's place in the memo, or NULL.
static bool find_slots(ChunkDictionary *dictionary, const Vector *values, const uint32_t **slots,
                       Arena *scratch, Error *err) {
    uint64_t affordable = MIN((uint64_t)values->count * MEMO_SLOTS_PER_VALUE, MEMO_MAX_SLOTS);
    *slots = NULL;
    if (values->encoding == VECTOR_DICTIONARY) {
        if (values->dictionary_id != dictionary->memo_id && values->dictionary->count <= affordable)
            TRY(reset_memo(dictionary, values->dictionary_id, 0, values->dictionary->count, err));
        *slots = values->dictionary_id == dictionary->memo_id ? values->codes : NULL;
    } else if (values->layout == LAYOUT_I32 || values->layout == LAYOUT_I64) {
        Bounds bounds = vector_bounds(values);
        if (dictionary->memo_id || bounds.min < dictionary->memo_base ||
            (int128)bounds.max - dictionary->memo_base >= dictionary->memo_count) {
            uint64_t span = (uint64_t)bounds.max - (uint64_t)bounds.min, margin = span / 2 + 64;
            if (span >= affordable / 2 || bounds.min < INT64_MIN + (int64_t)margin)
                return true;
            TRY(reset_memo(dictionary, 0, bounds.min - (int64_t)margin, (uint32_t)(span + 2 * margin), err));
        }
        uint32_t *offsets = ARENA_RAW(scratch, uint32_t, values->count);
        offsets_from((uint32_t)dictionary->memo_base, values->layout, values->values, values->count, offsets);
        *slots = offsets;
    }
    return true;
}

// Whether the memo has them all; the others' codes are UINT16_MAX.
static bool recall(const uint16_t *memo, const uint32_t *slots, uint32_t count, uint16_t *restrict codes) {
    uint32_t missed = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t code = memo[slots[i]] - 1u;
        codes[i] = (uint16_t)code;
        missed |= code;
    }
    return missed <= UINT16_MAX;
}

bool chunk_dictionary_encode(ChunkDictionary *dictionary, const Vector *values, uint16_t *codes,
                             Arena *scratch, Error *err) {
    const uint32_t *slots;
    TRY(find_slots(dictionary, values, &slots, scratch, err));
    uint16_t *memo = dictionary->memo->data;
    if (slots && recall(memo, slots, values->count, codes))
        return true;
    Rows unknown = rows_all(values->count);
    if (slots) {
        uint32_t *index = ARENA_RAW(scratch, uint32_t, values->count + 1), count = 0;
        for (uint32_t i = 0; i < values->count; i++) {
            index[count] = i;
            if (codes[i] == UINT16_MAX && !memo[slots[i]])
                memo[slots[i]] = 1, count++; // so that it is looked up once
        }
        unknown = (Rows){index, count};
    }
    const Vector *keys = vector_flatten(scratch, vector_gather(scratch, values, unknown));
    const uint32_t *numbers = key_table_insert(dictionary->table, &keys, unknown.count, scratch, err);
    TRY(numbers);
    if (!slots) {
        for (uint32_t i = 0; i < unknown.count; i++)
            codes[i] = (uint16_t)numbers[i];
        return true;
    }
    for (uint32_t i = 0; i < unknown.count; i++)
        memo[slots[unknown.index[i]]] = (uint16_t)(numbers[i] + 1);
    recall(memo, slots, values->count, codes);
    return true;
}
