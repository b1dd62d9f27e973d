// format/parquet/statistics.c: which of a writer's statistics can be trusted.
#include "format/parquet/statistics.h"
#include "format/parquet/values.h"
#include "format/widen.h"

#include <math.h>

static bool decode_bound(const ParquetColumn *column, Text bound, Arena *arena, Value *out) {
    const Type *type = column->type;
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

ValueRange statistics_range(const ParquetFile *file, const ParquetColumn *column,
                            const ChunkStatistics *statistics, uint64_t row_count, bool as_estimate,
                            Arena *arena) {
    const Type *type = column->type;
    ValueRange range = {.may_have_null = column->max_definition && statistics->null_count != 0,
                        .may_have_value =
                            !column->max_definition || (uint64_t)statistics->null_count != row_count};
    // Writers once compared everything as signed, which is right for signed numbers alone. Only for them
    // are the legacy fields good, and the newer ones without a declared order.
    bool is_signed = column->physical < PHYSICAL_BYTES && !column->is_unsigned;
    bool is_ordered = file->has_type_order && file->has_type_order[column->leaf] &&
                      !(file->misorders_decimals && type->kind == TYPE_DECIMAL);
    if (column->is_unordered || (!is_signed && !is_ordered) ||
        (type_is_float(type) && statistics->nan_count != 0 && !as_estimate))
        return range;
    bool use_legacy = is_signed && !statistics->min.data;
    range.has_range =
        range.may_have_value &&
        decode_bound(column, use_legacy ? statistics->legacy_min : statistics->min, arena, &range.min) &&
        decode_bound(column, use_legacy ? statistics->legacy_max : statistics->max, arena, &range.max) &&
        value_compare(type, range.min, range.max) <= 0;
    // Bounds that are equal promise one value, but these may stand for two that a function can tell apart.
    if (range.has_range && type_is_float(type) && range.min.number == 0 && range.max.number == 0)
        range.has_range = as_estimate;
    return range;
}

const ParquetColumn *parquet_flat_column(const ParquetFile *file, int32_t position, const Type *type) {
    TRY(position != NO_SOURCE && file->root.children.items[position].shape == TYPE_UNKNOWN);
    const ParquetColumn *column = file->root.children.items[position].column;
    return column->type && column->type->kind != TYPE_UNKNOWN && format_converts(column->type, type) ? column
                                                                                                     : NULL;
}
