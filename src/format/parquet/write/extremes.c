// format/parquet/write/extremes.c: measuring, merging and spelling statistics.
#include "format/parquet/write/extremes.h"
#include "base/cpu.h"
#include "base/utf8.h"

enum { BOUND_MAX_BYTES = 128 };

Extremes extremes_new(Arena *arena) {
    return (Extremes){.min_text = arena_block(arena), .max_text = arena_block(arena)};
}

// Between a float's bits and an integer with its order, in either direction.
static ALWAYS_INLINE int64_t float_order(Layout layout, int64_t bits) {
    return bits ^ (bits >> 63 & (layout == LAYOUT_I32 ? INT32_MAX : INT64_MAX));
}

static ALWAYS_INLINE void measure_numbers(Layout layout, bool is_float, const void *values, size_t count,
                                          Extremes *out) {
    int64_t min = INT64_MAX, max = INT64_MIN, magnitude = layout == LAYOUT_I32 ? INT32_MAX : INT64_MAX,
            infinity = layout == LAYOUT_I32 ? 0x7F800000 : 0x7FF0000000000000;
    uint64_t nan_count = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t value = load_i64(layout, values, i);
        int64_t nan = -(int64_t)(is_float && (value & magnitude) > infinity);
        value = is_float ? float_order(layout, value) : value;
        int64_t low = (value & ~nan) | (INT64_MAX & nan), high = (value & ~nan) | (INT64_MIN & nan);
        min = MIN(min, low);
        max = MAX(max, high);
        nan_count -= (uint64_t)nan;
    }
    out->nan_count = nan_count;
    out->min.integer = is_float ? float_order(layout, min) : min;
    out->max.integer = is_float ? float_order(layout, max) : max;
}

KERNEL static void measure_narrow(Physical physical, const void *values, size_t count, Extremes *out) {
    switch (physical) {
    case PHYSICAL_BOOLEAN: measure_numbers(LAYOUT_I8, false, values, count, out); break;
    case PHYSICAL_INT32: measure_numbers(LAYOUT_I32, false, values, count, out); break;
    case PHYSICAL_FLOAT: measure_numbers(LAYOUT_I32, true, values, count, out); break;
    case PHYSICAL_DOUBLE: measure_numbers(LAYOUT_I64, true, values, count, out); break;
    default: measure_numbers(LAYOUT_I64, false, values, count, out); break;
    }
}

static void measure_wide(const int128 *values, size_t count, Extremes *out) {
    int128 min = INT128_MAX, max = INT128_MIN;
    for (size_t i = 0; i < count; i++) {
        min = MIN(min, values[i]);
        max = MAX(max, values[i]);
    }
    out->min.integer = min;
    out->max.integer = max;
}

// The first 8 bytes of a padded string, as a number with their order.
static ALWAYS_INLINE uint64_t prefix_of(Text text) {
    uint64_t prefix = __builtin_bswap64(load_u64((const uint8_t *)text.data));
    return prefix & ~(UINT64_MAX >> 4 * MIN(text.size, 8) >> 4 * MIN(text.size, 8));
}

static void measure_strings(const uint8_t *at, size_t count, Extremes *out) {
    Text min = {(const char *)at + 4, load_u32(at)}, max = min;
    uint64_t min_prefix = prefix_of(min), max_prefix = min_prefix;
    for (size_t i = 0; i < count; i++) {
        Text text = {(const char *)at + 4, load_u32(at)};
        at += 4 + text.size;
        uint64_t prefix = prefix_of(text);
        if (prefix <= min_prefix && text_compare(text, min) < 0)
            min = text, min_prefix = prefix;
        else if (prefix >= max_prefix && text_compare(text, max) > 0)
            max = text, max_prefix = prefix;
    }
    out->min.text = min;
    out->max.text = max;
}

Extremes extremes_measure(const StoredLeaf *leaf, const uint8_t *values, size_t count) {
    Extremes out = {.entry_count = count};
    if (leaf->physical == PHYSICAL_FIXED)
        measure_wide((const int128 *)values, count, &out);
    else if (leaf->physical != PHYSICAL_BYTES)
        measure_narrow(leaf->physical, values, count, &out);
    else if (count)
        measure_strings(values, count, &out);
    out.has_range = count > out.nan_count;
    return out;
}

static bool is_less(const StoredLeaf *leaf, Value a, Value b) {
    Layout layout = leaf->stored->layout;
    if (type_is_float(leaf->field->type))
        return float_order(layout, (int64_t)a.integer) < float_order(layout, (int64_t)b.integer);
    return layout == LAYOUT_STR ? text_compare(a.text, b.text) < 0 : a.integer < b.integer;
}

static bool keep(const StoredLeaf *leaf, Value value, Value *kept, Block *room, Budget *budget, Error *err) {
    *kept = value;
    if (leaf->physical != PHYSICAL_BYTES)
        return true;
    TRY(block_reserve(room, budget, value.text.size + 1, err));
    kept->text.data = memcpy(room->data, value.text.data, value.text.size);
    return true;
}

bool extremes_add(Extremes *total, const StoredLeaf *leaf, const Extremes *part, Budget *budget, Error *err) {
    total->entry_count += part->entry_count;
    total->null_count += part->null_count;
    total->nan_count += part->nan_count;
    if (!part->has_range)
        return true;
    if (!total->has_range || is_less(leaf, part->min, total->min))
        TRY(keep(leaf, part->min, &total->min, total->min_text, budget, err));
    if (!total->has_range || is_less(leaf, total->max, part->max))
        TRY(keep(leaf, part->max, &total->max, total->max_text, budget, err));
    total->has_range = true;
    return true;
}

// A short copy that is no greater, or with `raise` no less. Text stays UTF-8. False if there is none.
static bool shorten(Text text, bool is_text, bool raise, Arena *arena, Text *out) {
    size_t size = MIN(text.size, BOUND_MAX_BYTES);
    bool is_cut = size < text.size;
    for (; is_cut && size; size--) {
        uint8_t last = (uint8_t)text.data[size - 1];
        bool can_rise = is_text ? last < 0x7F || (last >= 0x80 && last < 0xBF) : last < 0xFF;
        if (!(is_text && utf8_is_continuation(text.data[size])) && (!raise || can_rise))
            break;
    }
    char *copy = text_to_string(arena, (Text){text.data, size});
    *out = (Text){copy, size};
    if (is_cut && raise && size)
        copy[size - 1]++;
    return !(is_cut && raise && !size);
}

static Text spell_number(const StoredLeaf *leaf, int128 stored, bool is_min, Arena *arena) {
    int64_t sign = leaf->physical == PHYSICAL_FLOAT ? INT32_MIN : INT64_MIN;
    if (type_is_float(leaf->field->type) && !(stored & ~sign))
        stored = is_min ? sign : 0;
    uint8_t *bytes = arena_alloc_raw(arena, sizeof stored);
    return (Text){(const char *)bytes, leaf_spell(leaf, stored, bytes)};
}

SpelledBounds extremes_spell(const StoredLeaf *leaf, const Extremes *extremes, Arena *arena) {
    SpelledBounds out = {extremes->has_range && !extremes->nan_count, text_of(""), text_of(""), true, true};
    if (out.is_known && leaf->physical == PHYSICAL_BYTES) {
        bool is_text = leaf->field->type->kind != TYPE_VARBINARY;
        out.is_known = shorten(extremes->min.text, is_text, false, arena, &out.min) &&
                       shorten(extremes->max.text, is_text, true, arena, &out.max);
        out.min_is_exact = out.min.size == extremes->min.text.size;
        out.max_is_exact = out.max.size == extremes->max.text.size;
    } else if (out.is_known) {
        out.min = spell_number(leaf, extremes->min.integer, true, arena);
        out.max = spell_number(leaf, extremes->max.integer, false, arena);
    }
    return out;
}

void extremes_put(ThriftOut *out, const StoredLeaf *leaf, const Extremes *extremes, uint32_t distinct_count,
                  Arena *arena) {
    SpelledBounds bounds = extremes_spell(leaf, extremes, arena);
    thrift_put_i64(out, 3, (int64_t)extremes->null_count);
    if (distinct_count)
        thrift_put_i64(out, 4, distinct_count);
    if (bounds.is_known) {
        thrift_put_binary(out, 5, bounds.max);
        thrift_put_binary(out, 6, bounds.min);
        thrift_put_bool(out, 7, bounds.max_is_exact);
        thrift_put_bool(out, 8, bounds.min_is_exact);
    }
    if (type_is_float(leaf->field->type))
        thrift_put_i64(out, 9, (int64_t)extremes->nan_count);
    thrift_end(out);
}
