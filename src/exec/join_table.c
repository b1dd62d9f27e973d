// exec/join_table.c: building and searching a join table.
// Both kinds give each key a slot. Rows are counted by slot, and then copied to their slots' places.
#include "exec/join_table.h"

#include "base/cpu.h"
#include "vector/compare.h"
#include "vector/select.h"

enum { PHASE_NEW, PHASE_FILTER, PHASE_COUNT, PHASE_PLACE, PHASE_DONE };
enum { AHEAD = 16 };

static void release_table(void *object) {
    JoinTable *table = object;
    row_buffer_destroy(table->rows);
    for (uint32_t i = 0; table->places && i < table->place_count; i++)
        block_free(&table->places[i]);
}

JoinTable *join_table_create(Arena *arena, const JoinLayout *layout) {
    JoinTable *table = ARENA_NEW(arena, JoinTable);
    *table = (JoinTable){.layout = layout,
                         .arena = arena,
                         .parts = row_buffers_in(arena),
                         .filters = ARENA_ARRAY(arena, KeyFilter *, layout->key_count),
                         .dictionary_ids = ARENA_RAW(arena, uint64_t, layout->payload_count)};
    for (uint32_t i = 0; i < layout->payload_count; i++)
        table->dictionary_ids[i] = dictionary_id_new();
    arena_defer(arena, release_table, table);
    return table;
}

JoinTable *join_table_of_bitmap(Arena *arena, const JoinLayout *layout, KeyFilter *bitmap) {
    JoinTable *table = join_table_create(arena, layout);
    table->filters[0] = bitmap;
    table->is_dense = true;
    table->phase = PHASE_DONE;
    return table;
}

static void *allocate_zeroed(JoinTable *table, size_t size_bytes, Error *err) {
    Block *block = arena_block(table->arena);
    return block_reserve_zeroed(block, arena_budget(table->arena), size_bytes, err) ? block->data : NULL;
}

static uint32_t stride_of(const JoinTable *table) { return table->is_dense ? 1 : 2; }
uint32_t join_table_start(const JoinTable *table, uint32_t slot) {
    return table->starts[(size_t)slot * stride_of(table)];
}
static ALWAYS_INLINE uint32_t tag_of(uint64_t hash) {
    return 1u << (hash >> 32 & 31) | 1u << (hash >> 37 & 31);
}

bool join_layout_is_dense(const JoinLayout *layout, KeySummary first_key) {
    return layout->key_count == 1 && !first_key.has_null && key_filter_plan(first_key).is_exact;
}

static bool create_filters(JoinTable *table, Error *err) {
    const JoinLayout *layout = table->layout;
    for (uint32_t i = 0; i < layout->key_count; i++) {
        KeySummary keys = key_summary_of_parts(*table->parts, layout->key_channels[i]);
        table->is_dense = join_layout_is_dense(layout, keys);
        if (table->is_dense || layout->wants_filter[i])
            TRY(table->filters[i] =
                    key_filter_create(table->arena, keys, *table->parts, layout->key_channels[i], err));
    }
    return true;
}

KERNEL static uint32_t count_ranks(uint32_t *ranks, const uint64_t *words, size_t count) {
    uint32_t rank = 0;
    for (size_t i = 0; i < count; i++) {
        ranks[i] = rank;
        rank += (uint32_t)__builtin_popcountll(words[i]);
    }
    return rank;
}

static bool create_slots(JoinTable *table, Error *err) {
    const JoinLayout *layout = table->layout;
    TypeList types = {layout->types.items, table->is_dense ? layout->payload_count : layout->types.count, 0};
    TRY(table->rows = row_buffer_plan_merge(arena_budget(table->arena), types, *table->parts, err));
    TRY(!layout->tracks_matches || (table->matched = allocate_zeroed(table, table->rows->row_count, err)));
    if (table->is_dense) {
        const KeyFilter *bitmap = table->filters[0];
        TRY(table->ranks = allocate_zeroed(table, bitmap->word_count * sizeof(uint32_t), err));
        table->slot_count = count_ranks(table->ranks, bitmap->words, bitmap->word_count);
        table->is_unique = table->slot_count == table->rows->row_count;
    } else {
        table->slot_count = layout->key_count ? (uint32_t)next_power_of_two(table->rows->row_count) : 1;
    }
    if (table->is_unique)
        return true;
    table->places = ARENA_ARRAY(table->arena, Block, table->place_count = table->parts->count);
    FOR_EACH (part, *table->parts)
        TRY(block_reserve(&table->places[part_at], arena_budget(table->arena),
                          part->row_count * sizeof(uint32_t), err));
    return (table->starts = allocate_zeroed(
                table, ((size_t)table->slot_count + 1) * stride_of(table) * sizeof(uint32_t), err));
}

// From each slot's count to its start.
static void sum_counts(JoinTable *table) {
    size_t stride = stride_of(table);
    uint32_t *starts = table->starts, sum = 0;
    for (size_t slot = 0, end = (size_t)table->slot_count + 1; slot < end; slot++) {
        uint32_t count = starts[slot * stride];
        starts[slot * stride] = sum;
        sum += count;
    }
}

bool join_table_next_phase(JoinTable *table, uint32_t *job_count, Error *err) {
    *job_count = 0;
    while (*job_count == 0 && table->phase != PHASE_DONE) {
        bool has_work = false;
        if (++table->phase == PHASE_FILTER) {
            TRY(create_filters(table, err));
            for (uint32_t i = 0; i < table->layout->key_count; i++)
                has_work |= table->filters[i] != NULL;
        } else if (table->phase == PHASE_COUNT && table->is_dense && table->layout->tests_only) {
            row_buffers_destroy(table->parts);
            table->phase = PHASE_DONE;
        } else if (table->phase == PHASE_COUNT) {
            TRY(create_slots(table, err));
            has_work = !table->is_unique;
        } else if (table->phase == PHASE_PLACE) {
            if (!table->is_unique)
                sum_counts(table);
            has_work = true;
        }
        *job_count = has_work ? table->parts->count : 0;
    }
    return true;
}

KERNEL static void find_ranks(uint32_t *restrict out, const JoinTable *table, const uint32_t *bits,
                              size_t count) {
    const uint64_t *words = table->filters[0]->words;
    const uint32_t *ranks = table->ranks;
    if (table->slot_count == table->filters[0]->span) { // no gaps
        memcpy(out, bits, count * sizeof *out);
        return;
    }
    for (size_t i = 0; i < count; i++)
        out[i] = ranks[bits[i] / 64] +
                 (uint32_t)__builtin_popcountll(words[bits[i] / 64] & ((1ull << bits[i] % 64) - 1));
}

// Each build row's slot. `*hashes` is NULL for a dense table.
static uint32_t *find_slots(JoinTable *table, const Vector *const *keys, uint32_t count,
                            const uint64_t **hashes, Arena *scratch) {
    uint32_t *slots = ARENA_RAW(scratch, uint32_t, count);
    *hashes = table->is_dense ? NULL : vectors_hash(scratch, keys, table->layout->key_count, count);
    if (table->is_dense)
        find_ranks(slots, table, key_filter_bits(table->filters[0], keys[0], scratch), count);
    for (uint32_t i = 0; *hashes && i < count; i++)
        slots[i] = (uint32_t)(*hashes)[i] & (table->slot_count - 1);
    return slots;
}

// A directory's count and tags share a word, so that one atomic write serves both. Gives the count before.
static ALWAYS_INLINE uint32_t add_to_directory(uint32_t *entry, uint32_t count, uint32_t tags) {
    uint64_t *word = (uint64_t *)entry, old = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(word, &old, (old + count) | (uint64_t)tags << 32, true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    return (uint32_t)old;
}

// Adds the rows to their slots' counts, and notes how many came before each.
static void count_rows(JoinTable *table, const uint32_t *slots, const uint64_t *hashes, uint32_t count,
                       uint32_t *restrict places) {
    size_t stride = stride_of(table);
    uint32_t *starts = table->starts;
    for (uint32_t first = 0, end; first < count; first = end) {
        __builtin_prefetch(&starts[slots[MIN(first + 2 * AHEAD, count - 1)] * stride], 1);
        uint32_t tags = 0, *entry = &starts[slots[first] * stride];
        for (end = first; end < count && slots[end] == slots[first]; end++)
            tags |= hashes ? tag_of(hashes[end]) : 0;
        uint32_t place = hashes ? add_to_directory(entry, end - first, tags)
                                : __atomic_fetch_add(entry, end - first, __ATOMIC_RELAXED);
        for (uint32_t i = first; i < end; i++)
            places[i] = place++;
    }
}

static void build_page(JoinTable *table, const Page *page, uint32_t *places, Arena *scratch) {
    const JoinLayout *layout = table->layout;
    const Vector **keys = ARENA_RAW(scratch, const Vector *, layout->key_count);
    for (uint32_t i = 0; i < layout->key_count; i++) {
        keys[i] = page->columns[layout->key_channels[i]];
        if (table->phase == PHASE_FILTER && table->filters[i])
            key_filter_add(table->filters[i], keys[i], scratch);
    }
    if (table->phase == PHASE_FILTER)
        return;
    const uint64_t *hashes;
    uint32_t *slots = find_slots(table, keys, page->row_count, &hashes, scratch), count = page->row_count;
    if (table->phase == PHASE_COUNT) {
        count_rows(table, slots, hashes, count, places);
        return;
    }
    const uint32_t *starts = table->starts;
    for (size_t i = 0, stride = stride_of(table); places && i < count; i++)
        slots[i] = starts[slots[i] * stride] + places[i];
    row_buffer_place(table->rows, page, slots, scratch);
}

void join_table_run_job(JoinTable *table, uint32_t job, Arena *scratch) {
    RowBuffer *part = table->parts->items[job];
    uint32_t *places = table->places ? table->places[job].data : NULL;
    for (uint32_t first = 0; first < part->row_count; first += PAGE_ROWS) {
        arena_reset(scratch);
        build_page(table, row_buffer_page(scratch, part, first, PAGE_ROWS), places ? places + first : NULL,
                   scratch);
    }
    if (table->phase == PHASE_PLACE)
        row_buffer_keep_only_strings(part);
    if (table->phase == PHASE_PLACE && places)
        block_free(&table->places[job]);
}

static Candidates find_dense(const JoinTable *table, const Vector *key, Arena *scratch) {
    const KeyFilter *bitmap = table->filters[0];
    const uint32_t *bits = key_filter_bits(bitmap, key, scratch);
    Candidates found = {.rows = rows_where(scratch, key_filter_test_bits(bitmap, bits, key->count, scratch),
                                           key->count, true)};
    uint32_t count = found.rows.count;
    if (table->layout->tests_only)
        return found;
    found.begin = ARENA_RAW(scratch, uint32_t, count);
    find_ranks(found.begin, table, rows_compose(scratch, (Rows){bits, 0}, found.rows).index, count);
    if (table->is_unique)
        return found;
    found.end = ARENA_RAW(scratch, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        found.end[i] = table->starts[found.begin[i] + 1];
        found.begin[i] = table->starts[found.begin[i]];
    }
    return found;
}

Candidates join_table_find(const JoinTable *table, const Vector *const *keys, uint32_t count,
                           const uint8_t *excluded, Arena *scratch) {
    if (table->is_dense)
        return find_dense(table, keys[0], scratch);
    const uint64_t *hashes = vectors_hash(scratch, keys, table->layout->key_count, count);
    uint32_t *rows = ARENA_RAW(scratch, uint32_t, count), *begin = ARENA_RAW(scratch, uint32_t, count),
             *end = ARENA_RAW(scratch, uint32_t, count), found = 0;
    uint64_t mask = table->slot_count - 1;
    for (uint32_t i = 0; i < count; i++) { // no branch, so many misses are under way at once
        const uint32_t *entry = &table->starts[2 * (hashes[i] & mask)];
        __builtin_prefetch(&table->starts[2 * (hashes[MIN(i + AHEAD, count - 1)] & mask)]);
        rows[found] = i;
        begin[found] = entry[0];
        end[found] = entry[2];
        found += ((tag_of(hashes[i]) & ~entry[1]) == 0) & !(excluded && excluded[i]);
    }
    return (Candidates){{rows, found}, begin, end};
}
