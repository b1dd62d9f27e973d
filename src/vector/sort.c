// vector/sort.c: radix sort on normalised key words.
// A key is a sequence of unsigned words that order as it does; neighbouring integer keys share one word if
// their ranges allow. Rows are sorted by one word, and each run of ties by the next, so a later word is made
// only for rows that need it.
#include "vector/sort.h"

#include "base/cpu.h"
#include "type/value_key.h"

enum { INSERTION_ROWS = 24, MOST_DIGIT_BITS = 11, STRING_WORD_BYTES = 7, AHEAD = 8 };

typedef struct Entry {
    uint64_t word;
    uint32_t row;
} Entry;

// An integer key as its distance from `first`, the value that comes first, in `width` bits.
typedef struct Packing {
    uint32_t end; // the key after the last that shares the word which begins here; zero if it is not packed
    uint32_t width;
    uint64_t first, null_code;
} Packing;

typedef struct Sorter {
    const Vector *keys;
    const SortOrder *orders;
    const Packing *packings;
    uint32_t key_count;
    Entry *spare;
} Sorter;

// Within a key that is not packed, the `offset` counts bytes; at -1 the word says whether it is null.
typedef struct Position {
    uint32_t key;
    int32_t offset;
} Position;

static ALWAYS_INLINE void insertion_sort(Entry *entries, size_t count) {
    for (size_t i = 1; i < count; i++) {
        Entry entry = entries[i];
        size_t at = i;
        for (; at > 0 && entries[at - 1].word > entry.word; at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

// By two digits of the words' distances from `min`, of which the lower begins at `shift`.
KERNEL static void sort_by_digits(Entry *restrict entries, Entry *restrict spare, size_t count, uint64_t min,
                                  uint32_t shift, uint32_t digit_bits) {
    uint32_t lows[1 << MOST_DIGIT_BITS], highs[1 << MOST_DIGIT_BITS], size = 1u << digit_bits;
    memset(lows, 0, size * sizeof *lows);
    memset(highs, 0, size * sizeof *highs);
    for (size_t i = 0; i < count; i++) {
        uint64_t digits = (entries[i].word - min) >> shift;
        lows[digits & (size - 1)]++;
        highs[digits >> digit_bits]++;
    }
    for (uint32_t i = 0, low = 0, high = 0; i < size; i++) {
        uint32_t low_count = lows[i], high_count = highs[i];
        lows[i] = low;
        highs[i] = high;
        low += low_count;
        high += high_count;
    }
    for (size_t i = 0; i < count; i++)
        spare[lows[(entries[i].word - min) >> shift & (size - 1)]++] = entries[i];
    for (size_t i = 0; i < count; i++)
        entries[highs[(spare[i].word - min) >> shift >> digit_bits]++] = spare[i];
}

// Two passes sort by so many of the highest bits that few rows agree in them; those are then sorted alone.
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
    uint32_t bits = bit_width(max - min),
             digit_bits = MIN(MIN(bit_width(count) / 2 + 3, MOST_DIGIT_BITS), (bits + 1) / 2),
             shift = bits - MIN(bits, 2 * digit_bits);
    sort_by_digits(entries, spare, count, min, shift, digit_bits);
    for (size_t first = 0, end; shift && first < count; first = end) {
        uint64_t digits = (entries[first].word - min) >> shift;
        for (end = first + 1; end < count && (entries[end].word - min) >> shift == digits;)
            end++;
        if (end - first > 1)
            radix_sort(entries + first, spare, end - first);
    }
}

// Seven bytes, then how many of them the string has; eight if it goes on.
static ALWAYS_INLINE uint64_t string_word(const Str *str, size_t offset) {
    Text text = str_text(str);
    size_t left = text.size - offset;
    uint64_t bytes = 0;
    if (left > STRING_WORD_BYTES) {
        memcpy(&bytes, text.data + offset, 8);
    } else if (text.size > STR_INLINE_BYTES) {
        memcpy(&bytes, text.data + text.size - 8, 8);
        bytes = bytes >> 8 >> 8 * (STRING_WORD_BYTES - left);
    } else {
        bytes = (uint64_t)(((uint128)str->tail << 32 | str->head >> 32) >> 8 * offset);
    }
    return (__builtin_bswap64(bytes) & ~0xFFull) | MIN(left, 8);
}

static ALWAYS_INLINE uint64_t key_word(const Vector *key, uint32_t row, int32_t offset) {
    const uint64_t sign = 1ull << 63;
    if (key->layout == LAYOUT_STR)
        return string_word((const Str *)key->values + row, (size_t)offset);
    if (key->layout == LAYOUT_I128) {
        uint128 value = ((const uint128 *)key->values)[row];
        return offset == 0 ? (uint64_t)(value >> 64) ^ sign : (uint64_t)value;
    }
    if (layout_is_integer(key->layout))
        return (uint64_t)load_i64(key->layout, key->values, row) ^ sign;
    return number_key(load_double(key->layout, key->values, row), false);
}

static ALWAYS_INLINE uint64_t first_word(const Vector *key, uint32_t row) {
    if (key->layout != LAYOUT_I128)
        return key_word(key, row, 0);
    int128 value = ((const int128 *)key->values)[row];
    return (uint64_t)MAX(MIN(value, INT64_MAX), INT64_MIN) ^ 1ull << 63;
}

uint64_t value_sort_word(const Type *type, Value value, SortOrder order) {
    union {
        Str text;
        int128 integer;
    } slot;
    Vector key = {.type = type,
                  .layout = layout_is_integer(type->layout) ? LAYOUT_I128 : type->layout,
                  .count = 1,
                  .values = &slot};
    vector_set(NULL, &key, 0, value);
    return first_word(&key, 0) ^ (order.descending ? UINT64_MAX : 0);
}

uint64_t *vector_sort_words(Arena *arena, const Vector *key, SortOrder order) {
    key = vector_flatten(arena, key);
    uint64_t *words = ARENA_RAW(arena, uint64_t, key->count), flip = order.descending ? UINT64_MAX : 0;
    for (uint32_t i = 0; i < key->count; i++)
        words[i] = first_word(key, i) ^ flip;
    for (uint32_t i = 0; key->nulls && i < key->count; i++)
        words[i] = !key->nulls[i] ? words[i] : order.nulls_first ? 0 : UINT64_MAX;
    return words;
}

static const Packing *pack_keys(Arena *arena, const Vector *keys, const SortOrder *orders,
                                uint32_t key_count) {
    Packing *packings = ARENA_ARRAY(arena, Packing, key_count);
    for (uint32_t i = 0, start = 0, total = 0; i < key_count; i++) {
        Bounds bounds =
            keys[i].layout <= LAYOUT_I64 ? vector_bounds(&keys[i]) : (Bounds){INT64_MIN, INT64_MAX};
        uint64_t span = (uint64_t)bounds.max - (uint64_t)bounds.min;
        if (span >> 62) {
            total = UINT8_MAX;
            continue;
        }
        bool leads_null = keys[i].nulls && orders[i].nulls_first;
        packings[i] = (Packing){.width = bit_width(span + (keys[i].nulls != NULL)),
                                .first = orders[i].descending ? (uint64_t)bounds.max + leads_null
                                                              : (uint64_t)bounds.min - leads_null,
                                .null_code = leads_null ? 0 : span + 1};
        if ((total += packings[i].width) > 64) {
            start = i;
            total = packings[i].width;
        }
        packings[start].end = i + 1;
    }
    return packings;
}

static ALWAYS_INLINE void append_bits(Layout layout, const Vector *key, Packing packing, bool descending,
                                      bool is_first, Entry *restrict entries, size_t count) {
    const void *values = key->values;
    const uint8_t *nulls = key->nulls;
    uint64_t sign = descending ? UINT64_MAX : 0, kept = is_first ? 0 : UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        uint64_t code = (((uint64_t)load_i64(layout, values, entries[i].row) - packing.first) ^ sign) - sign;
        code = nulls && nulls[entries[i].row] ? packing.null_code : code;
        entries[i].word = (entries[i].word & kept) << packing.width | code;
    }
}

KERNEL static void make_words(const Sorter *sorter, Position at, Entry *entries, size_t count) {
    for (uint32_t i = at.key; i < sorter->packings[at.key].end; i++) {
        const Vector *key = &sorter->keys[i];
        bool descending = sorter->orders[i].descending;
        if (key->layout == LAYOUT_I32)
            append_bits(LAYOUT_I32, key, sorter->packings[i], descending, i == at.key, entries, count);
        else
            append_bits(key->layout, key, sorter->packings[i], descending, i == at.key, entries, count);
    }
    if (sorter->packings[at.key].end)
        return;
    const Vector key = sorter->keys[at.key];
    SortOrder order = sorter->orders[at.key];
    uint64_t flip = order.descending ? UINT64_MAX : 0;
    for (size_t i = 0; i < count; i++) {
        if (key.layout == LAYOUT_STR && i + AHEAD < count)
            __builtin_prefetch(str_text((const Str *)key.values + entries[i + AHEAD].row).data + at.offset);
        entries[i].word = at.offset < 0 ? key.nulls[entries[i].row] != order.nulls_first
                                        : key_word(&key, entries[i].row, at.offset) ^ flip;
    }
}

static Position start_of_key(const Sorter *sorter, uint32_t key) {
    return (Position){
        key, key < sorter->key_count && !sorter->packings[key].end && sorter->keys[key].nulls ? -1 : 0};
}

// How many bytes from `offset` on all the strings have in common.
static size_t common_bytes(const Str *strings, const Entry *entries, size_t count, size_t offset) {
    Text first = str_text(&strings[entries[0].row]);
    size_t end = first.size;
    for (size_t i = 1; i < count && end > offset; i++) {
        Text other = str_text(&strings[entries[i].row]);
        end = MIN(end, other.size);
        if (memcmp(first.data + offset, other.data + offset, end - offset) != 0)
            for (end = offset; first.data[end] == other.data[end];)
                end++;
    }
    return end - offset;
}

// What decides between rows that tie at `at`.
static Position next_position(const Sorter *sorter, Position at, const Entry *entries, size_t count) {
    const Vector *key = &sorter->keys[at.key];
    if (sorter->packings[at.key].end)
        return start_of_key(sorter, sorter->packings[at.key].end);
    if (at.offset < 0 ? !key->nulls[entries->row] : key->layout == LAYOUT_I128 && at.offset == 0)
        return (Position){at.key, at.offset + 1};
    size_t offset = (size_t)at.offset + STRING_WORD_BYTES;
    if (at.offset < 0 || key->layout != LAYOUT_STR || ((const Str *)key->values)[entries->row].size <= offset)
        return start_of_key(sorter, at.key + 1);
    return (Position){at.key, (int32_t)(offset + common_bytes(key->values, entries, count, offset))};
}

static void sort_from(const Sorter *sorter, Entry *entries, size_t count, Position at) {
    while (count > 1 && at.key < sorter->key_count) {
        make_words(sorter, at, entries, count);
        radix_sort(entries, sorter->spare, count);
        if (sorter->packings[at.key].end == sorter->key_count)
            return;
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
                          next_position(sorter, at, entries + first, end - first));
            }
        }
        entries += large_first;
        count = large_count;
        at = count > 1 ? next_position(sorter, at, entries, count) : at;
    }
}

uint32_t *vectors_sort(Arena *arena, const Vector *keys, const SortOrder *orders, uint32_t key_count,
                       uint32_t count, Error *err) {
    uint32_t *rows = arena_try_alloc(arena, count * sizeof *rows, err);
    Block block = {0};
    TRY(rows && block_reserve(&block, arena_budget(arena), 2 * sizeof(Entry) * count, err));
    Entry *entries = block.data;
    for (uint32_t i = 0; i < count; i++)
        entries[i] = (Entry){0, i};
    Sorter sorter = {keys, orders, pack_keys(arena, keys, orders, key_count), key_count, entries + count};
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
