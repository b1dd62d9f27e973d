// column/unpack.c: from a packed block to a vector.
#include "base/cpu.h"
#include "column/packed_layout.h"

const ColumnSummary *packed_summary(const PackedColumn *column) { return &column->summary; }
uint32_t packed_block_rows(const PackedColumn *column, uint32_t block) {
    return column->blocks[block].row_count;
}
const ValueRange *packed_block_range(const PackedColumn *column, uint32_t block) {
    return &column->blocks[block].range;
}

static uint32_t *unpack32(const uint8_t *packed, uint32_t width, int64_t base, Rows rows, Arena *arena) {
    uint32_t *out = ARENA_RAW(arena, uint32_t, rows.count);
    bitpack_select32(packed, width, 0, rows, (uint32_t)base, out);
    return out;
}

KERNEL static uint8_t *unpack_flags(const uint8_t *packed, uint32_t width, int64_t base, Rows rows,
                                    Arena *arena) {
    uint8_t *flags = arena_alloc_raw(arena, rows.count);
    const uint32_t *numbers = unpack32(packed, width, base, rows, arena);
    for (size_t i = 0; i < rows.count; i++)
        flags[i] = (uint8_t)numbers[i];
    return flags;
}

static void load_integers(const PackedBlock *block, const uint8_t *values, Rows rows, Arena *arena,
                          Vector *out) {
    if (out->layout == LAYOUT_I8) {
        out->values = unpack_flags(values, block->width, block->base, rows, arena);
        return;
    }
    out->has_bounds = true;
    out->bounds = (Bounds){(int64_t)block->range.min.integer, (int64_t)block->range.max.integer};
    out->layout = layout_for_bounds(out->bounds.min, out->bounds.max);
    if (out->layout == LAYOUT_I32) {
        out->values = unpack32(values, block->width, block->base, rows, arena);
    } else {
        out->values = ARENA_RAW(arena, int64_t, rows.count);
        bitpack_select64(values, block->width, 0, rows, (uint64_t)block->base, out->values);
    }
}

KERNEL static double *load_decimals(const PackedBlock *block, const uint8_t *values, Rows rows,
                                    Arena *arena) {
    const uint32_t *numbers = unpack32(values, block->width, block->base, rows, arena);
    double *out = ARENA_RAW(arena, double, rows.count), factor = decimal_factors[block->decimals];
    for (size_t i = 0; i < rows.count; i++)
        out[i] = factor == 1 ? (int32_t)numbers[i] : (int32_t)numbers[i] / factor;
    return out;
}

static Str *load_strings(const PackedColumn *column, const PackedBlock *block, Rows rows, Arena *arena) {
    Str *out = ARENA_RAW(arena, Str, rows.count);
    PackedColumn header = *column; // copies, which the stores to `out` cannot be taken to change
    PackedBlock shape = *block;
    for (uint32_t i = 0; i < rows.count; i++) {
        Text text = block_text(&header, &shape, rows_at(rows, i));
        out[i] = str_borrow_padded(text.data, (uint32_t)text.size);
    }
    return out;
}

Vector *packed_load(const PackedColumn *column, const Type *type, uint32_t index, Rows rows, Arena *arena) {
    const PackedBlock *block = &column->blocks[index];
    __builtin_prefetch(&block[1].offset); // a scan goes on to it
    if (block->form == FORM_NULL)
        return vector_constant(arena, type, (Value){.is_null = true}, rows.count);
    bool is_packed_number = block->form == FORM_INTEGERS || block->form == FORM_DECIMALS;
    if (is_packed_number && block->width == 0 && !block->range.may_have_null)
        return vector_constant(arena, type, block->range.min, rows.count);

    const uint8_t *values = block_values(column, block);
    Vector *out = ARENA_RAW(arena, Vector, 1);
    *out = (Vector){.type = type, .layout = type->layout, .count = rows.count};
    switch ((BlockForm)block->form) {
    case FORM_NULL: UNREACHABLE();
    case FORM_PLAIN:
        out->values = (void *)values;
        out->count = block->row_count;
        out = vector_gather(arena, out, rows);
        break;
    case FORM_INTEGERS: load_integers(block, values, rows, arena, out); break;
    case FORM_DECIMALS: out->values = load_decimals(block, values, rows, arena); break;
    case FORM_STRINGS: out->values = load_strings(column, block, rows, arena); break;
    case FORM_DICTIONARY:
        *out = column->entries;
        out->type = type;
        return vector_dictionary(arena, out, column->dictionary_id,
                                 unpack32(values, block->width, 0, rows, arena), rows.count);
    }
    if (block->range.may_have_null)
        out->nulls = unpack_flags(column->data + block->offset, 1, 0, rows, arena);
    return out;
}
