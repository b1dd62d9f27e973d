// type/value_key.c: equality and key bytes, through arrays, maps and rows.
#include "type/value_key.h"

#include "type/nested.h"

#include <stdlib.h>

enum { MARK_END, MARK_VALUE, MARK_NULL };

static void append_byte(TextBuffer *out, char byte) { buffer_append(out, (Text){&byte, 1}); }

static void append_big_endian(TextBuffer *out, uint128 bits, size_t size) {
    char *at = buffer_reserve(out, size);
    for (size_t i = 0; i < size; i++)
        at[i] = (char)(bits >> 8 * (size - 1 - i));
    buffer_commit(out, size);
}

// A zero byte is followed by a one, and two zeros end the text.
static void append_text(TextBuffer *out, Text text, size_t padding) {
    char *start = buffer_reserve(out, 2 * text.size + padding + 2), *at = start;
    for (size_t i = 0; i < text.size; i++)
        if (!(*at++ = text.data[i]))
            *at++ = 1;
    memset(at, ' ', padding);
    memset(at + padding, 0, 2);
    buffer_commit(out, (size_t)(at - start) + padding + 2);
}

typedef struct SortedEntry {
    Text key;
    uint32_t index;
} SortedEntry;

static int compare_entries(const void *a, const void *b) {
    return text_compare(((const SortedEntry *)a)->key, ((const SortedEntry *)b)->key);
}

// A map's entries in the order of their keys' bytes.
static SortedEntry *sort_entries(Arena *arena, const ArrayView *keys) {
    SortedEntry *entries = ARENA_RAW(arena, SortedEntry, keys->count);
    TextBuffer bytes = {.arena = arena};
    for (uint32_t i = 0; i < keys->count; i++) {
        size_t start = bytes.size;
        value_append_key(&bytes, keys->type, array_get(keys, i));
        entries[i] = (SortedEntry){{NULL, bytes.size - start}, i};
    }
    for (size_t i = 0, start = 0; i < keys->count; start += entries[i++].key.size)
        entries[i].key.data = bytes.data + start;
    qsort(entries, keys->count, sizeof *entries, compare_entries);
    return entries;
}

static void append_nested(TextBuffer *out, const Type *type, Text packed, bool nan_first) {
    Parts parts = parts_of(type, packed);
    if (type->kind == TYPE_MAP) {
        const SortedEntry *entries = sort_entries(out->arena, &parts.view.keys);
        for (uint32_t i = 0; i < parts.view.keys.count; i++) {
            buffer_append(out, entries[i].key);
            value_append_key(out, parts.view.values.type, array_get(&parts.view.values, entries[i].index));
        }
    } else {
        for (uint32_t i = 0; i < parts.count; i++)
            value_append_sort_key(out, parts_type(&parts, i), parts_get(&parts, i), nan_first);
    }
    append_byte(out, MARK_END);
}

void value_append_sort_key(TextBuffer *out, const Type *type, Value value, bool nan_first) {
    append_byte(out, value.is_null ? MARK_NULL : MARK_VALUE);
    if (value.is_null)
        return;
    size_t size = layout_size(type->layout);
    if (type_is_nested(type))
        append_nested(out, type, value.text, nan_first);
    else if (type->layout == LAYOUT_STR)
        append_text(out, value.text,
                    type->kind == TYPE_CHAR ? spaces_to_fill(value.text, type->precision) : 0);
    else if (type_is_float(type))
        append_big_endian(out, number_key(value.number, nan_first), sizeof(uint64_t));
    else
        append_big_endian(out, (uint128)value_ordinal(type, value) ^ (uint128)1 << (8 * size - 1), size);
}

void value_append_key(TextBuffer *out, const Type *type, Value value) {
    value_append_sort_key(out, type, value, false);
}

static bool has_chars(const Type *type) {
    FOR_EACH (field, type->fields)
        if (has_chars(field.type))
            return true;
    return type->kind == TYPE_CHAR;
}

// The most bytes of its key, with the entries by which its maps are sorted.
static size_t key_room(const Type *type, Value value) {
    size_t room = 3; // its mark and its end
    if (value.is_null || type->layout != LAYOUT_STR)
        return 1 + (type_is_float(type) ? sizeof(uint64_t) : layout_size(type->layout));
    if (!type_is_nested(type))
        return room + value.text.size + (type->kind == TYPE_CHAR ? (size_t)type->precision : 0);
    Parts parts = parts_of(type, value.text);
    for (uint32_t i = 0; i < parts.count; i++)
        room += key_room(parts_type(&parts, i), parts_get(&parts, i)) +
                (type->kind == TYPE_MAP ? sizeof(SortedEntry) : 0);
    return room;
}

bool value_check_key_room(const Arena *arena, const Type *type, Value value, Error *err) {
    enum { SMALL_BYTES = 16 << 10, GROWTH = 4 }; // a buffer that doubles in an arena leaves its past behind
    return value.is_null || !type_is_nested(type) || (value.text.size < SMALL_BYTES && !has_chars(type)) ||
           arena_check_room(arena, GROWTH * key_room(type, value), err);
}

static Truth nested_equals(Arena *scratch, const Parts *a, const Parts *b) {
    if (a->count != b->count)
        return TRUTH_FALSE;
    bool is_map = a->type->kind == TYPE_MAP;
    const SortedEntry *left = is_map ? sort_entries(scratch, &a->view.keys) : NULL,
                      *right = is_map ? sort_entries(scratch, &b->view.keys) : NULL;
    Truth all = TRUTH_TRUE;
    for (uint32_t i = 0, half = a->count / 2; i < a->count; i++) {
        uint32_t first = is_map && i >= half ? half : 0;
        Truth one =
            value_equals(scratch, parts_type(a, i), parts_get(a, is_map ? first + left[i - first].index : i),
                         parts_get(b, is_map ? first + right[i - first].index : i));
        if (one == TRUTH_FALSE)
            return TRUTH_FALSE;
        all = MAX(all, one);
    }
    return all;
}

Truth value_equals(Arena *scratch, const Type *type, Value a, Value b) {
    if (a.is_null || b.is_null)
        return TRUTH_UNKNOWN;
    if (type_is_nested(type)) {
        Parts left = parts_of(type, a.text), right = parts_of(type, b.text);
        return nested_equals(scratch, &left, &right);
    }
    return type->layout == LAYOUT_STR ? text_equal(a.text, b.text)
           : type_is_float(type)      ? a.number == b.number
                                      : value_ordinal(type, a) == value_ordinal(type, b);
}

bool value_is_indeterminate(const Type *type, Value value) {
    if (value.is_null || !type_is_nested(type))
        return value.is_null;
    Parts parts = parts_of(type, value.text);
    if (type->kind != TYPE_ROW && type->depth == 1)
        return parts.view.keys.nulls || parts.view.values.nulls;
    for (uint32_t i = 0; i < parts.count; i++)
        if (value_is_indeterminate(parts_type(&parts, i), parts_get(&parts, i)))
            return true;
    return false;
}
