// column/packed_layout.h: what pack.c writes and unpack.c reads.
//
//   column:  | PackedColumn | a PackedBlock each | blocks' data | dictionary: Str each, nulls, long strings |
//   block:   | a bit for each row that is null, if any is | values |
//
// Each part is padded to 16 bytes.
#pragma once
#include "column/bitpack.h"
#include "column/packed.h"

typedef enum BlockForm {
    FORM_NULL,       // no data
    FORM_PLAIN,      // numbers in the type's layout
    FORM_INTEGERS,   // bit-packed, less `base`
    FORM_DECIMALS,   // the same, for doubles times ten to the power `decimals`
    FORM_DICTIONARY, // bit-packed codes; null is an entry, and has no bit
    FORM_STRINGS,    // bit-packed offsets, one more than rows, then the bytes
} BlockForm;

typedef struct PackedBlock {
    ValueRange range;
    size_t offset; // in the column's data
    int64_t base;
    uint16_t row_count;
    uint16_t min_row, max_row; // of strings, whose range can point to them only once they stop moving
    uint8_t form, width, decimals;
} PackedBlock;

struct PackedColumn {
    ColumnSummary summary;
    Vector entries; // without a type
    uint64_t dictionary_id;
    const uint8_t *data;
    PackedBlock blocks[];
};

static const double decimal_factors[] = {1, 10, 100, 1000, 10000};

static inline size_t padded_size(size_t size_bytes) { return round_up(size_bytes, 16); }
static inline size_t padded_bits(size_t count, uint32_t width) {
    return padded_size(bitpack_size_bytes(count, width));
}

static inline size_t block_nulls_bytes(const PackedBlock *block) {
    return block->range.may_have_null && block->form != FORM_DICTIONARY ? padded_bits(block->row_count, 1)
                                                                        : 0;
}

static inline const uint8_t *block_values(const PackedColumn *column, const PackedBlock *block) {
    return column->data + block->offset + block_nulls_bytes(block);
}

// One row of a block of either form of strings.
static ALWAYS_INLINE Text block_text(const PackedColumn *column, const PackedBlock *block, uint32_t row) {
    const uint8_t *values = block_values(column, block);
    uint64_t number = bitpack_get(values, block->width, row);
    if (block->form == FORM_DICTIONARY)
        return str_text((const Str *)column->entries.values + number);
    return (Text){(const char *)values + padded_bits(block->row_count + 1u, block->width) + number,
                  bitpack_get(values, block->width, row + 1) - number};
}
