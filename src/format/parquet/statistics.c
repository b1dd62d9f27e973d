// format/parquet/statistics.c: which of a chunk's statistics can be trusted.
#include "format/parquet/parquet.h"
#include "format/parquet/values.h"
#include "format/widen.h"

#include <math.h>

enum { DICTIONARY_HEADER_BYTES = 64 };

static bool decode_bound(const ParquetColumn *column, const Type *type, Text bound, Arena *arena,
                         Value *out) {
    TRY(bound.data);
    if (type->layout == LAYOUT_STR) { // a truncated bound is still a bound
        *out = (Value){.text = bound};
        return true;
    }
    const void *raw = bound.data;
    if (column->physical == PHYSICAL_BYTES) {
        Str string = str_borrow(bound);
        raw = arena_copy(arena, &string, sizeof string);
    } else {
        TRY(bound.size == (column->physical == PHYSICAL_BOOLEAN ? 1 : column->width));
    }
    Error ignored;
    const Vector *vector = convert_raw(column, type, raw, 1, arena, &ignored);
    TRY(vector);
    *out = vector_get(vector, 0);
    return !type_is_float(type) || !isnan(out->number);
}

ValueRange parquet_range(const ParquetFile *file, const ParquetColumn *column, const Type *type,
                         const ColumnChunk *chunk, bool as_estimate, Arena *arena) {
    if (!type_equal(column->type, type))
        return format_convert_range(
            arena, parquet_range(file, column, column->type, chunk, as_estimate, arena), column->type, type);
    const ChunkStatistics *statistics = &chunk->statistics;
    ValueRange range = {.may_have_null = column->optional && statistics->null_count != 0,
                        .may_have_value = !column->optional || statistics->null_count < 0 ||
                                          (uint64_t)statistics->null_count != chunk->value_count};
    // Writers once compared everything as signed, which is right for signed numbers alone. Only for them
    // are the legacy fields good, and the newer ones without a declared order.
    bool is_signed = column->physical < PHYSICAL_BYTES && !column->is_unsigned;
    bool is_misordered = file->misorders_decimals && column->type->kind == TYPE_DECIMAL && !is_signed;
    if (column->physical == PHYSICAL_INT96 || type->kind == TYPE_UNKNOWN || column->is_annotated_unknown ||
        is_misordered || (!is_signed && !column->has_type_order) ||
        (type_is_float(column->type) && statistics->nan_count != 0 && !as_estimate))
        return range;
    bool use_legacy = is_signed && !statistics->min.data;
    range.has_range = range.may_have_value &&
                      decode_bound(column, type, use_legacy ? statistics->legacy_min : statistics->min, arena,
                                   &range.min) &&
                      decode_bound(column, type, use_legacy ? statistics->legacy_max : statistics->max, arena,
                                   &range.max) &&
                      value_compare(type, range.min, range.max) <= 0;
    return range;
}

bool parquet_distinct_count(File *source, const ColumnChunk *chunk, double *count, Error *err) {
    *count = chunk->statistics.distinct_count > 0 ? (double)chunk->statistics.distinct_count : -1;
    if (*count > 0 || !chunk->only_dictionary)
        return true;
    uint8_t bytes[DICTIONARY_HEADER_BYTES + OVERREAD_BYTES] = {0};
    size_t size_bytes = MIN(chunk->end - chunk->start, DICTIONARY_HEADER_BYTES);
    TRY(source->read(source, chunk->start, size_bytes, bytes, err));
    PageHeader header;
    if (page_header_read(&(Thrift){bytes, bytes + size_bytes, false}, &header) &&
        header.kind == PAGE_DICTIONARY)
        *count = header.value_count;
    return true;
}
