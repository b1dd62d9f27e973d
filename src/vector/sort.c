// vector/sort.c: radix sort on normalised key words.
// A key is a sequence of unsigned words that order as it does. Rows are sorted by one word, and each run of
// ties by the next, so a later word is made only for rows that need it.
#include "vector/sort.h"

#include "type/value_key.h"

enum { INSERTION_ROWS = 32, STRING_WORD_BYTES = 7 };

typedef struct Entry {
    uint64_t word;
    uint32_t row;
} Entry;

typedef struct Sorter {
    const Vector *keys;
    const SortOrder *orders;
    uint32_t key_count;
    Entry *spare;
} Sorter;

// Word -1 of a key says whether it is null.
typedef struct Position {
    uint32_t key;
    int32_t word;
} Position;

static void insertion_sort(Entry *entries, size_t count) {
    for (size_t i = 1; i < count; i++) {
        Entry entry = entries[i];
        size_t at = i;
        for (; at > 0 && entries[at - 1].word > entry.word; at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

// By the highest eight bits in which the words' distances from the least one differ, then each bucket.
static void radix_sort(Entry *entries, Entry *spare, size_t count) {
    if (count <= INSERTION_ROWS) {
        insertion_sort(entries, count);
        return;
    }
    uint64_t min = entries[0].word, max = min;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        sorted &= entries[i].word >= max;
        min = MIN(min, entries[i].word);
        max = MAX(max, entries[i].word);
    }
    if (sorted)
        return;
    uint32_t shift = MAX(bit_width(max - min), 8) - 8, starts[257] = {0};
    for (size_t i = 0; i < count; i++)
        starts[((entries[i].word - min) >> shift) + 1]++;
    for (size_t bucket = 1; bucket < 256; bucket++)
        starts[bucket] += starts[bucket - 1];
    for (size_t i = 0; i < count; i++)
        spare[starts[(entries[i].word - min) >> shift]++] = entries[i];
    memcpy(entries, spare, count * sizeof *entries);
    for (uint32_t bucket = 0, first = 0; shift && bucket < 256; first = starts[bucket++])
        radix_sort(entries + first, spare, starts[bucket] - first);
}

// Seven bytes, then how many of them the string has; eight if it goes on.
static uint64_t string_word(const Str *str, size_t offset) {
    Text text = str_text(str);
    size_t left = text.size - offset;
    uint64_t bytes = 0;
    if (left > STRING_WORD_BYTES)
        memcpy(&bytes, text.data + offset, 8);
    else
        memcpy(&bytes, text.data + offset, left);
    return (__builtin_bswap64(bytes) & ~0xFFull) | MIN(left, 8);
}

static uint64_t key_word(const Vector *key, uint32_t row, int32_t word) {
    const uint64_t sign = 1ull << 63;
    if (key->layout == LAYOUT_STR)
        return string_word((const Str *)key->values + row, (size_t)word * STRING_WORD_BYTES);
    if (key->layout == LAYOUT_I128) {
        uint128 value = ((const uint128 *)key->values)[row];
        return word == 0 ? (uint64_t)(value >> 64) ^ sign : (uint64_t)value;
    }
    if (layout_is_integer(key->layout))
        return (uint64_t)load_i64(key->layout, key->values, row) ^ sign;
    return number_key(load_double(key->layout, key->values, row), false);
}

uint64_t *vector_sort_words(Arena *arena, const Vector *key, SortOrder order) {
    key = vector_flatten(arena, key);
    uint64_t *words = ARENA_RAW(arena, uint64_t, key->count), flip = order.descending ? UINT64_MAX : 0;
    for (uint32_t i = 0; i < key->count; i++) {
        if (key->layout == LAYOUT_I128) {
            int128 value = ((const int128 *)key->values)[i];
            words[i] = ((uint64_t)MAX(MIN(value, INT64_MAX), INT64_MIN) ^ 1ull << 63) ^ flip;
        } else {
            words[i] = key_word(key, i, 0) ^ flip;
        }
    }
    for (uint32_t i = 0; key->nulls && i < key->count; i++)
        words[i] = !key->nulls[i] ? words[i] : order.nulls_first ? 0 : UINT64_MAX;
    return words;
}

static Position start_of_key(const Sorter *sorter, uint32_t key) {
    return (Position){key, key < sorter->key_count && sorter->keys[key].nulls ? -1 : 0};
}

// What decides between rows that tie with `row` at `at`.
static Position next_position(const Sorter *sorter, Position at, uint32_t row) {
    const Vector *key = &sorter->keys[at.key];
    bool goes_on = at.word < 0 ? !key->nulls[row]
                   : key->layout == LAYOUT_STR
                       ? ((const Str *)key->values)[row].size > (size_t)(at.word + 1) * STRING_WORD_BYTES
                       : key->layout == LAYOUT_I128 && at.word == 0;
    return goes_on ? (Position){at.key, at.word + 1} : start_of_key(sorter, at.key + 1);
}

static void sort_from(const Sorter *sorter, Entry *entries, size_t count, Position at) {
    while (count > 1 && at.key < sorter->key_count) {
        const Vector *key = &sorter->keys[at.key];
        SortOrder order = sorter->orders[at.key];
        uint64_t flip = order.descending ? UINT64_MAX : 0;
        for (size_t i = 0; i < count; i++)
            entries[i].word = at.word < 0 ? key->nulls[entries[i].row] != order.nulls_first
                                          : key_word(key, entries[i].row, at.word) ^ flip;
        radix_sort(entries, sorter->spare, count);
        // A run of more than half the rows is left to this loop, so the recursion is logarithmic.
        size_t large_first = 0, large_count = 0;
        for (size_t first = 0, end; first < count; first = end) {
            for (end = first + 1; end < count && entries[end].word == entries[first].word;)
                end++;
            if (end - first > count / 2) {
                large_first = first;
                large_count = end - first;
            } else if (end - first > 1) {
                sort_from(sorter, entries + first, end - first,
                          next_position(sorter, at, entries[first].row));
            }
        }
        entries += large_first;
        count = large_count;
        at = next_position(sorter, at, entries[0].row);
    }
}

uint32_t *vectors_sort(Arena *arena, const Vector *keys, const SortOrder *orders, uint32_t key_count,
                       uint32_t count, Error *err) {
    uint32_t *rows = arena_try_alloc(arena, count * sizeof *rows, err);
    Block block = {0};
    TRY(rows && block_reserve(&block, arena_budget(arena), 2 * sizeof(Entry) * count, err));
    Entry *entries = block.data;
    for (uint32_t i = 0; i < count; i++)
        entries[i].row = i;
    Sorter sorter = {keys, orders, key_count, entries + count};
    sort_from(&sorter, entries, count, start_of_key(&sorter, 0));
    for (uint32_t i = 0; i < count; i++)
        rows[i] = entries[i].row;
    block_free(&block);
    return rows;
}

// As the words do: by what is stored, so that instants in two zones differ.
static int compare_stored(const Type *type, Value a, Value b) {
    if (layout_is_integer(type->layout))
        return (a.integer > b.integer) - (a.integer < b.integer);
    return type->layout == LAYOUT_STR ? text_compare(a.text, b.text) : value_compare(type, a, b);
}

int rows_compare(const Vector *left, uint32_t left_row, const Vector *right, uint32_t right_row,
                 const SortOrder *orders, uint32_t key_count) {
    for (uint32_t i = 0; i < key_count; i++) {
        Value a = vector_get(&left[i], left_row), b = vector_get(&right[i], right_row);
        if (a.is_null != b.is_null)
            return a.is_null == orders[i].nulls_first ? -1 : 1;
        int order = a.is_null ? 0 : compare_stored(left[i].type, a, b);
        if (order)
            return (order < 0) != orders[i].descending ? -1 : 1;
    }
    return 0;
}

uint32_t rows_up_to(const Vector *keys, uint32_t count, const Vector *bound, uint32_t bound_row,
                    const SortOrder *orders, uint32_t key_count) {
    uint32_t low = 0;
    while (low < count) {
        uint32_t middle = low + (count - low) / 2;
        if (rows_compare(keys, middle, bound, bound_row, orders, key_count) <= 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
