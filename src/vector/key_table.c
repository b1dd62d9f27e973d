// vector/key_table.c: linear probing in batches. Rows first find a slot with their hash; the keys are then
// compared column by column, and the rare row that differs goes on from there.
#include "vector/key_table.h"

#include "vector/compare.h"
#include "vector/select.h"

enum { PREFETCH_DISTANCE = 16 };

static void release_table(void *object) {
    KeyTable *table = object;
    row_buffer_destroy(table->keys);
    block_free(&table->slots);
}

KeyTable *key_table_create(Arena *owner, TypeList types) {
    KeyTable *table = ARENA_NEW(owner, KeyTable);
    table->keys = row_buffer_create(arena_budget(owner), types);
    arena_defer(owner, release_table, table);
    return table;
}

void key_table_clear(KeyTable *table) {
    if (table->hashed_count)
        memset(table->slots.data, 0, ((size_t)table->mask + 1) * sizeof(uint64_t));
    table->hashed_count = 0;
    row_buffer_clear(table->keys);
}

void key_table_shrink(KeyTable *table) {
    RowBuffer *empty = row_buffer_create(arena_budget(table->keys->arena), table->keys->types);
    release_table(table);
    *table = (KeyTable){.keys = empty};
}

static ALWAYS_INLINE void place(uint64_t *slots, uint64_t mask, uint64_t slot) {
    uint64_t at = slot >> 32;
    while (slots[at & mask])
        at++;
    slots[at & mask] = slot;
}

static bool make_room(KeyTable *table, uint32_t more, Error *err) {
    uint64_t needed = 2 * ((uint64_t)table->keys->row_count + more);
    if (table->slots.data && needed <= (uint64_t)table->mask + 1)
        return true;
    uint64_t size = MIN(next_power_of_two(needed < 1 << 17 ? 2 * needed : needed), 1ull << 32);
    Block larger = {0};
    TRY(block_reserve_zeroed(&larger, arena_budget(table->keys->arena), size * sizeof(uint64_t), err));
    uint64_t *slots = larger.data;
    uint64_t *old = table->slots.data, used = 0;
    for (uint64_t i = 0; old && i <= table->mask; i++) { // without a branch that is taken at random
        uint64_t slot = old[used] = old[i];
        used += slot != 0;
    }
    for (uint64_t i = 0; i < used; i++)
        place(slots, size - 1, old[i]);
    block_free(&table->slots);
    table->slots = larger;
    table->mask = (uint32_t)(size - 1);
    return true;
}

static void hash_appended(KeyTable *table, Arena *scratch) {
    if (table->hashed_count == table->keys->row_count)
        return;
    for (Arena *arena = arena_child(scratch); table->hashed_count < table->keys->row_count;
         arena_reset(arena)) {
        const Page *page = row_buffer_page(arena, table->keys, table->hashed_count, PAGE_ROWS);
        const uint64_t *hashes =
            vectors_hash(arena, (const Vector *const *)page->columns, page->column_count, page->row_count);
        for (uint32_t i = 0; i < page->row_count; i++)
            place(table->slots.data, table->mask, hashes[i] << 32 | ++table->hashed_count);
    }
}

// Looks at each row's first slot, without a branch, so that many misses of the cache are under way at once.
// Gives the rows whose hash is not there.
static Rows probe_first(const KeyTable *table, const uint64_t *hashes, uint32_t count,
                        uint32_t *restrict resume, uint32_t *restrict numbers, Arena *scratch) {
    const uint64_t *slots = table->slots.data;
    uint32_t mask = table->mask, *restrict missed = ARENA_RAW(scratch, uint32_t, count), missed_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        __builtin_prefetch(&slots[hashes[MIN(i + PREFETCH_DISTANCE, count - 1)] & mask]);
        uint32_t tag = (uint32_t)hashes[i];
        uint64_t slot = slots[tag & mask];
        bool is_there = (slot >> 32 == tag) & (slot != 0);
        numbers[i] = (uint32_t)slot - 1;
        resume[i] = tag + is_there;
        missed[missed_count] = i;
        missed_count += !is_there;
    }
    return (Rows){missed, missed_count};
}

// Takes each pending row to the next slot that has its hash or is free. With `added`, a free slot is claimed.
static ALWAYS_INLINE uint32_t probe(const KeyTable *table, const uint64_t *hashes, Rows pending,
                                    uint32_t *resume, uint32_t *numbers, uint32_t *added) {
    uint64_t *slots = table->slots.data;
    uint32_t mask = table->mask, first_new = table->keys->row_count, added_count = 0;
    for (uint32_t i = 0; i < pending.count; i++) {
        uint32_t row = pending.index[i], tag = (uint32_t)hashes[row], at = resume[row];
        uint64_t slot;
        while ((slot = slots[at & mask]) >> 32 != tag && slot)
            at++;
        if (!slot && added) {
            slot = slots[at & mask] = (uint64_t)tag << 32 | (first_new + added_count + 1);
            added[added_count++] = row;
        }
        numbers[row] = (uint32_t)slot - 1;
        resume[row] = at + 1;
    }
    return added_count;
}

// Those of `rows` whose key is not the one that their number names.
static Rows mismatches(const KeyTable *table, const Vector *const *keys, Rows rows, const uint32_t *numbers,
                       Arena *scratch) {
    uint8_t *same = memset(arena_alloc_raw(scratch, rows.count), 1, rows.count);
    const uint32_t *candidates = rows_compose(scratch, (Rows){numbers, 0}, rows).index;
    for (uint32_t i = 0; i < table->keys->types.count && rows.count; i++)
        vector_match(scratch, vector_gather(scratch, keys[i], rows), &table->keys->columns[i], candidates,
                     same);
    Rows differing = rows_compose(scratch, rows, rows_where(scratch, same, rows.count, false));
    if (!differing.index) { // probe() needs one
        uint32_t *index = ARENA_RAW(scratch, uint32_t, differing.count);
        for (uint32_t i = 0; i < differing.count; i++)
            index[i] = i;
        differing.index = index;
    }
    return differing;
}

uint32_t *key_table_insert(KeyTable *table, const Vector *const *keys, uint32_t count, Arena *scratch,
                           Error *err) {
    TRY(make_room(table, count, err));
    hash_appended(table, scratch);
    const uint64_t *hashes = vectors_hash(scratch, keys, table->keys->types.count, count);
    uint32_t *numbers = ARENA_RAW(scratch, uint32_t, count), *resume = ARENA_RAW(scratch, uint32_t, count),
             *added = ARENA_RAW(scratch, uint32_t, count);
    Rows pending = probe_first(table, hashes, count, resume, numbers, scratch);
    for (Rows unchecked = rows_all(count); unchecked.count;
         pending = unchecked = mismatches(table, keys, unchecked, numbers, scratch)) {
        uint32_t added_count = probe(table, hashes, pending, resume, numbers, added);
        TRY(row_buffer_append(table->keys, keys, (Rows){added, added_count}, scratch, err));
        table->hashed_count += added_count;
        if (added_count == unchecked.count)
            break;
    }
    return numbers;
}

uint32_t *key_table_find(const KeyTable *table, const Vector *const *keys, uint32_t count, Arena *scratch) {
    uint32_t *numbers = ARENA_RAW(scratch, uint32_t, count), *resume = ARENA_RAW(scratch, uint32_t, count);
    if (table->keys->row_count == 0)
        return memset(numbers, 0xFF, count * sizeof *numbers);
    const uint64_t *hashes = vectors_hash(scratch, keys, table->keys->types.count, count);
    assert(table->hashed_count == table->keys->row_count);
    Rows missed = probe_first(table, hashes, count, resume, numbers, scratch);
    for (Rows pending = rows_all(count); pending.count; missed = pending) {
        probe(table, hashes, missed, resume, numbers, NULL);
        uint32_t *found = ARENA_RAW(scratch, uint32_t, pending.count), found_count = 0;
        for (uint32_t i = 0; i < pending.count; i++) {
            found[found_count] = rows_at(pending, i);
            found_count += numbers[found[found_count]] != KEY_ABSENT;
        }
        pending = mismatches(table, keys, (Rows){found, found_count}, numbers, scratch);
    }
    return numbers;
}
