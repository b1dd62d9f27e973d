// column/pack.c: choosing a form for each block, and writing it.
#include "base/cpu.h"
#include "column/packed_layout.h"
#include "vector/key_table.h"

#include <math.h>

enum { MOST_ENTRIES = 1 << 15 };

struct ColumnPacker {
    const Type *type;
    Arena *arena;
    LIST(PackedBlock) blocks;
    Block *data;
    size_t data_bytes;
    ColumnSummary summary; // without its range

    KeyTable *dictionary; // its keys from `entry_count` on are of no use
    uint32_t entry_count;
    size_t entry_bytes;
    bool strings_repeat;
};

ColumnPacker *packer_create(Arena *arena, const Type *type) {
    ColumnPacker *packer = ARENA_NEW(arena, ColumnPacker);
    *packer =
        (ColumnPacker){.type = type, .arena = arena, .data = arena_block(arena), .strings_repeat = true};
    if (type->layout == LAYOUT_STR)
        packer->dictionary = key_table_create(arena, (TypeList){&packer->type, 1, 1});
    return packer;
}

// Makes room for a block whose form is settled, writes its nulls, and returns where its values go.
static uint8_t *begin_block(ColumnPacker *packer, PackedBlock *block, const Vector *vector,
                            size_t values_bytes, Error *err) {
    size_t nulls_bytes = block_nulls_bytes(block),
           end = packer->data_bytes + nulls_bytes + padded_size(values_bytes);
    TRY(block_grow(packer->data, arena_budget(packer->arena), end, err));
    block->offset = packer->data_bytes;
    packer->data_bytes = end;
    uint8_t *bits = memset((uint8_t *)packer->data->data + block->offset, 0, nulls_bytes);
    for (uint32_t i = 0; nulls_bytes && i < vector->count; i++)
        bits[i / 8] |= (uint8_t)(vector->nulls[i] << i % 8);
    return bits + nulls_bytes;
}

static bool write_plain(ColumnPacker *packer, PackedBlock *block, const Vector *vector, Error *err) {
    block->form = FORM_PLAIN;
    uint8_t *out = begin_block(packer, block, vector, vector->count * layout_size(packer->type->layout), err);
    TRY(out);
    values_convert(packer->type->layout, out, vector->layout, vector->values, vector->count);
    return true;
}

KERNEL static Bounds measure(const int64_t *numbers, size_t count) {
    Bounds bounds = {numbers[0], numbers[0]};
    for (size_t i = 0; i < count; i++) {
        bounds.min = MIN(bounds.min, numbers[i]);
        bounds.max = MAX(bounds.max, numbers[i]);
    }
    return bounds;
}

static bool write_packed(ColumnPacker *packer, PackedBlock *block, const Vector *vector,
                         const int64_t *numbers, Bounds bounds, Error *err) {
    block->base = bounds.min;
    block->width = (uint8_t)bit_width((uint64_t)bounds.max - (uint64_t)bounds.min);
    uint8_t *out = begin_block(packer, block, vector, bitpack_size_bytes(vector->count, block->width), err);
    TRY(out);
    bitpack_pack((const uint64_t *)numbers, vector->count, (uint64_t)block->base, block->width, out);
    return true;
}

// A copy in which each null slot holds a value of another row, so that loops need not mind them.
static const Vector *fill_null_slots(const Vector *vector, Arena *scratch) {
    size_t size = layout_size(vector->layout);
    Vector *copy = vector_alias(scratch, vector);
    char *values = copy->values = arena_copy(scratch, vector->values, vector->count * size);
    size_t donor = (size_t)((const uint8_t *)memchr(vector->nulls, 0, vector->count) - vector->nulls);
    for (size_t i = 0; i < vector->count; i++)
        if (vector->nulls[i])
            memcpy(values + i * size, values + donor * size, size);
    return copy;
}

static bool pack_integers(ColumnPacker *packer, PackedBlock *block, const Vector *vector, Arena *scratch,
                          Error *err) {
    ValueRange *range = &block->range;
    range->has_range = true;
    if (vector->layout == LAYOUT_I128) {
        const int128 *values = vector->values;
        range->min.integer = range->max.integer = values[0];
        for (uint32_t i = 0; i < vector->count; i++) {
            range->min.integer = MIN(range->min.integer, values[i]);
            range->max.integer = MAX(range->max.integer, values[i]);
        }
        if (layout_for_bounds(range->min.integer, range->max.integer) == LAYOUT_I128)
            return write_plain(packer, block, vector, err);
    }
    int64_t *numbers = ARENA_RAW(scratch, int64_t, vector->count);
    values_convert(LAYOUT_I64, numbers, vector->layout, vector->values, vector->count);
    Bounds bounds = measure(numbers, vector->count);
    range->min.integer = bounds.min;
    range->max.integer = bounds.max;
    block->form = FORM_INTEGERS;
    return write_packed(packer, block, vector, numbers, bounds, err);
}

// Whether dividing the numbers by `factor` gives back every bit. The products must be within 32 bits.
KERNEL static bool scale_exactly(const double *values, size_t count, double factor,
                                 int64_t *restrict numbers) {
    uint64_t difference = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t number = (int32_t)(values[i] * factor + copysign(0.5, values[i]));
        union {
            double number;
            uint64_t bits;
        } original = {values[i]}, restored = {number / factor};
        difference |= original.bits ^ restored.bits;
        numbers[i] = number;
    }
    return difference == 0;
}

static bool pack_floats(ColumnPacker *packer, PackedBlock *block, const Vector *vector, Arena *scratch,
                        Error *err) {
    enum { TRIAL_ROWS = 16 };
    double min = INFINITY, max = -INFINITY;
    bool has_nan = false;
    for (uint32_t i = 0; i < vector->count; i++) {
        double value = load_double(vector->layout, vector->values, i);
        min = MIN(value, min);
        max = MAX(value, max);
        has_nan |= isnan(value);
    }
    block->range.has_range = !has_nan;
    block->range.min.number = min;
    block->range.max.number = max;
    int64_t *numbers = ARENA_RAW(scratch, int64_t, vector->count);
    for (uint8_t decimals = 0; vector->layout == LAYOUT_F64 && decimals < COUNT_OF(decimal_factors);
         decimals++) {
        double factor = decimal_factors[decimals];
        if (has_nan || MAX(-min, max) * factor >= INT32_MAX)
            break;
        if (scale_exactly(vector->values, MIN(vector->count, TRIAL_ROWS), factor, numbers) &&
            scale_exactly(vector->values, vector->count, factor, numbers)) {
            block->form = FORM_DECIMALS;
            block->decimals = decimals;
            return write_packed(packer, block, vector, numbers, measure(numbers, vector->count), err);
        }
    }
    return write_plain(packer, block, vector, err);
}

// Leaves `*codes` NULL, for this block and the rest of the column, once nearly all its strings are new.
static bool find_codes(ColumnPacker *packer, const Vector *vector, uint32_t value_count, Arena *scratch,
                       const uint32_t **codes, Error *err) {
    const uint32_t *found = key_table_insert(packer->dictionary, &vector, vector->count, scratch, err);
    TRY(found);
    const Vector *entries = packer->dictionary->keys->columns;
    uint32_t added = entries->count - packer->entry_count;
    packer->strings_repeat = entries->count <= MOST_ENTRIES && 16 * added <= 15 * value_count;
    if (packer->strings_repeat) {
        packer->entry_bytes += strings_long_bytes((const Str *)entries->values + packer->entry_count, added);
        packer->entry_count = entries->count;
        *codes = found;
    }
    return true;
}

static bool pack_strings(ColumnPacker *packer, PackedBlock *block, const Vector *vector, uint32_t value_count,
                         Arena *scratch, Error *err) {
    const Str *strings = vector->values;
    uint64_t *numbers = ARENA_RAW(scratch, uint64_t, vector->count + 1), text_bytes = 0;
    uint32_t min = UINT32_MAX, max = UINT32_MAX;
    for (uint32_t i = 0; i < vector->count; i++) {
        numbers[i] = text_bytes;
        if (vector_is_null(vector, i))
            continue;
        text_bytes += strings[i].size;
        if (min == UINT32_MAX)
            min = max = i;
        if (!str_equal(&strings[i], &strings[min]) && str_compare(&strings[i], &strings[min]) < 0)
            min = i;
        if (!str_equal(&strings[i], &strings[max]) && str_compare(&strings[i], &strings[max]) > 0)
            max = i;
    }
    numbers[vector->count] = text_bytes;
    packer->summary.text_bytes += text_bytes;
    block->min_row = (uint16_t)min;
    block->max_row = (uint16_t)max;
    // A char orders as if padded, and the order of a nested value is not that of its bytes.
    block->range.has_range = packer->type->kind == TYPE_VARCHAR || packer->type->kind == TYPE_VARBINARY;

    const uint32_t *codes = NULL;
    if (packer->strings_repeat)
        TRY(find_codes(packer, vector, value_count, scratch, &codes, err));
    if (codes) {
        block->form = FORM_DICTIONARY;
        values_convert(LAYOUT_I64, numbers, LAYOUT_I32, codes, vector->count);
        return write_packed(packer, block, vector, (int64_t *)numbers, (Bounds){0, packer->entry_count - 1},
                            err);
    }
    block->form = FORM_STRINGS;
    block->width = (uint8_t)bit_width(text_bytes);
    size_t offsets_bytes = padded_bits(vector->count + 1, block->width);
    uint8_t *out = begin_block(packer, block, vector, offsets_bytes + text_bytes, err);
    TRY(out);
    bitpack_pack(numbers, vector->count + 1, 0, block->width, out);
    for (uint32_t i = 0; i < vector->count; i++)
        memcpy(out + offsets_bytes + numbers[i], str_text(&strings[i]).data, numbers[i + 1] - numbers[i]);
    return true;
}

bool packer_add(ColumnPacker *packer, const Vector *vector, Arena *scratch, Error *err) {
    assert(vector->count > 0 && vector->count <= PAGE_ROWS);
    vector = vector_flatten(scratch, vector);
    uint32_t null_count = 0;
    for (uint32_t i = 0; vector->nulls && i < vector->count; i++)
        null_count += vector->nulls[i];
    PackedBlock block = {
        .range = {.may_have_null = null_count > 0, .may_have_value = null_count < vector->count},
        .row_count = (uint16_t)vector->count,
        .form = FORM_NULL};
    if (block.range.may_have_value && vector->layout == LAYOUT_STR) {
        TRY(pack_strings(packer, &block, vector, vector->count - null_count, scratch, err));
    } else if (block.range.may_have_value) {
        vector = null_count ? fill_null_slots(vector, scratch) : vector;
        TRY((layout_is_integer(vector->layout) ? pack_integers : pack_floats)(packer, &block, vector, scratch,
                                                                              err));
    }
    packer->summary.null_count += null_count;
    LIST_PUSH(packer->arena, &packer->blocks, block);
    return true;
}

size_t packer_size_bytes(const ColumnPacker *packer) {
    return sizeof(PackedColumn) + packer->blocks.count * sizeof(PackedBlock) + packer->data_bytes +
           packer->entry_count * sizeof(Str) + padded_size(packer->entry_count + packer->entry_bytes);
}

static Vector copy_entries(const ColumnPacker *packer, Str *strings) {
    const Vector *source = packer->dictionary->keys->columns;
    uint32_t count = packer->entry_count;
    uint8_t *nulls = mempcpy(strings, source->values, count * sizeof(Str));
    char *text = (char *)nulls + count;
    for (Str *string = strings; string < strings + count; string++) {
        if (string->size > STR_INLINE_BYTES) {
            string->pointer = memcpy(text, string->pointer, string->size);
            text += string->size;
        }
    }
    bool has_null = source->nulls && memchr(source->nulls, 1, count);
    return (Vector){.layout = LAYOUT_STR,
                    .count = count,
                    .values = strings,
                    .nulls = has_null ? memcpy(nulls, source->nulls, count) : NULL};
}

void value_range_merge(const Type *type, ValueRange *range, const ValueRange *other) {
    bool may_have_null = range->may_have_null || other->may_have_null;
    if (!range->may_have_value) {
        *range = *other;
    } else if (other->may_have_value) {
        range->has_range &= other->has_range;
        if (range->has_range && value_compare(type, other->min, range->min) < 0)
            range->min = other->min;
        if (range->has_range && value_compare(type, other->max, range->max) > 0)
            range->max = other->max;
    }
    range->may_have_null = may_have_null;
}

const PackedColumn *packer_finish(ColumnPacker *packer, void *memory) {
    PackedColumn *column = memory;
    uint8_t *data = (uint8_t *)(column->blocks + packer->blocks.count);
    *column = (PackedColumn){.summary = packer->summary, .data = data};
    if (packer->data_bytes)
        memcpy(data, packer->data->data, packer->data_bytes);
    if (packer->entry_count) {
        column->entries = copy_entries(packer, (Str *)(data + packer->data_bytes));
        column->dictionary_id = dictionary_id_new();
    }
    FOR_EACH (block, packer->blocks) {
        if (packer->dictionary && block.range.has_range) {
            block.range.min.text = block_text(column, &block, block.min_row);
            block.range.max.text = block_text(column, &block, block.max_row);
        }
        column->blocks[block_at] = block;
        value_range_merge(packer->type, &column->summary.range, &block.range);
    }

    if (packer->dictionary)
        key_table_clear(packer->dictionary);
    packer->summary = (ColumnSummary){0};
    packer->data_bytes = packer->entry_bytes = packer->entry_count = packer->blocks.count = 0;
    packer->strings_repeat = true;
    return column;
}
