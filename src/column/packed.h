// column/packed.h: the compact in-memory form of a column: a run of blocks of at most PAGE_ROWS rows.
// Integers, and doubles with few decimals, are bit-packed above their block's least value. Strings that
// repeat share one dictionary. A packed column is immutable, so any thread may read it.
#pragma once
#include "spi/connector.h"

typedef struct PackedColumn PackedColumn;

typedef struct ColumnSummary {
    ValueRange range;
    uint64_t null_count, text_bytes;
} ColumnSummary;

const ColumnSummary *packed_summary(const PackedColumn *column);
uint32_t packed_block_rows(const PackedColumn *column, uint32_t block);
const ValueRange *packed_block_range(const PackedColumn *column, uint32_t block);
// Unpacks only `rows` of a block, which ascend. The vector may borrow from the column.
Vector *packed_load(const PackedColumn *column, const Type *type, uint32_t block, Rows rows, Arena *arena);

// Widens `range` to cover `other`. A range of zeros covers nothing.
void value_range_merge(const Type *type, ValueRange *range, const ValueRange *other);

// Builds column after column of one type, in memory that dies with its arena.
typedef struct ColumnPacker ColumnPacker;

ColumnPacker *packer_create(Arena *arena, const Type *type);
// Adds a vector that is neither empty nor lazy as the next block.
MUST_USE bool packer_add(ColumnPacker *packer, const Vector *vector, Arena *scratch, Error *err);
// What packer_finish() will need: a multiple of 16.
size_t packer_size_bytes(const ColumnPacker *packer);
// Moves the column to `memory`, which is aligned to 16 and readable for OVERREAD_BYTES past that size.
const PackedColumn *packer_finish(ColumnPacker *packer, void *memory);
