// function/aggregates/entry_table.c: growing, comparing and packing a group's entries.
#include "function/aggregates/entry_table.h"

#include "type/value_key.h"
#include "vector/compare.h"

enum { MOST_ENTRIES = 1 << 29 };

const uint64_t *entry_hashes(Accumulator *accumulator, const Vector *keys) {
    TRY(keys = vector_key_form(accumulator->scratch, keys, accumulator->err));
    return vectors_hash(accumulator->scratch, &keys, 1, keys->count);
}

void entry_table_reindex(EntryTable *table) {
    uint32_t *slots = entry_slots(table), mask = entry_mask(table);
    memset(slots, 0, ((size_t)mask + 1) * sizeof *slots);
    for (uint32_t i = 0; i < table->count; i++) {
        uint32_t at = table->entries[i].hash;
        while (slots[at & mask])
            at++;
        slots[at & mask] = i + 1;
    }
}

bool entry_table_grow(Accumulator *accumulator, EntryTable *table) {
    if (table->capacity == MOST_ENTRIES)
        return fail_with(accumulator->err, ERR_EXCEEDED_FUNCTION_MEMORY_LIMIT,
                         "%s cannot keep more than %d keys for one group", accumulator->aggregate->name,
                         MOST_ENTRIES);
    uint32_t capacity = table->capacity < 4 ? 1 + 3 * table->capacity : 2 * table->capacity;
    Entry *entries = arena_try_alloc(
        accumulator->heap, capacity * (sizeof(Entry) + SLOTS_PER_ENTRY * sizeof(uint32_t)), accumulator->err);
    TRY(entries);
    if (table->count)
        memcpy(entries, table->entries, table->count * sizeof *entries);
    *table = (EntryTable){entries, table->count, capacity};
    entry_table_reindex(table);
    return true;
}

bool entry_keys_same(Accumulator *accumulator, const Type *type, const Cell *a, const Cell *b) {
    Value left = cell_value(type, a), right = cell_value(type, b);
    if (type->layout != LAYOUT_STR)
        return value_compare(type, left, right) == 0;
    bool same = text_equal(left.text, right.text);
    if (same || !type_has_key_form(type))
        return same;
    TextBuffer first = {.arena = accumulator->scratch}, second = first;
    value_append_key(&first, type, left);
    value_append_key(&second, type, right);
    return text_equal(buffer_text(&first), buffer_text(&second));
}

bool entries_pack(Accumulator *accumulator, const Type *type, const Entry *entries, uint32_t count,
                  ValueRoom *room, Text *out) {
    Value *keys = value_room(accumulator, room, (size_t)count * type->fields.count);
    TRY(keys);
    for (uint32_t i = 0; i < count; i++) {
        keys[i] = cell_value(type_field(type, 0), &entries[i].key);
        keys[i].is_null = entries[i].key_is_null;
    }
    if (type->kind == TYPE_ARRAY)
        return pack_array(accumulator->scratch, type, keys, count, out, accumulator->err);
    Value *values = keys + count;
    for (uint32_t i = 0; i < count; i++) {
        values[i] = cell_value(type_field(type, 1), &entries[i].value);
        values[i].is_null = entries[i].value_is_null;
    }
    return pack_map(accumulator->scratch, type, keys, values, count, out, accumulator->err);
}
