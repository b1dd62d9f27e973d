// format/parquet/estimate.c: what a whole file says of a column, from its footer and a few dictionary
// headers.
#include "format/parquet/reader.h"
#include "format/parquet/statistics.h"
#include "format/widen.h"

enum {
    SAMPLED_GROUPS = 3,
    DICTIONARY_HEADER_BYTES = 64,
    // A chunk whose values repeat this often has probably met most of those in its range.
    SATURATING_REPEATS = 5,
};

// What the ranges of a column's row groups add up to.
typedef struct Extent {
    ValueRange range;
    Value highest_min, lowest_max; // these cross when the groups hold different stretches of the range
} Extent;

static void keep_extreme(const Type *type, Value *kept, Value value, int direction, bool is_first) {
    if (is_first || value_compare(type, value, *kept) * direction > 0)
        *kept = value;
}

static bool measure_extent(const ParquetFile *file, const ParquetColumn *column, bool as_estimate,
                           Arena *arena, Extent *out, Error *err) {
    *out = (Extent){0};
    const Type *type = column->type;
    ValueRange *all = &out->range;
    bool is_unbounded = false;
    for (uint32_t group = 0; group < file->group_count; group++) {
        ColumnChunk chunk;
        TRY(parquet_chunk(file, group, column, &chunk, err));
        ValueRange range =
            statistics_range(file, column, &chunk.statistics, chunk.value_count, as_estimate, arena);
        all->may_have_null |= range.may_have_null;
        all->may_have_value |= range.may_have_value;
        is_unbounded |= range.may_have_value && !range.has_range;
        if (range.has_range) {
            keep_extreme(type, &all->min, range.min, -1, !all->has_range);
            keep_extreme(type, &all->max, range.max, 1, !all->has_range);
            keep_extreme(type, &out->highest_min, range.min, 1, !all->has_range);
            keep_extreme(type, &out->lowest_max, range.max, -1, !all->has_range);
            all->has_range = true;
        }
    }
    all->has_range &= !is_unbounded;
    return true;
}

bool parquet_column_range(const DataFile *base, const Projection *wanted, bool as_estimate, Arena *arena,
                          ValueRange *out, Error *err) {
    const ParquetFile *file = (const ParquetFile *)base;
    const ParquetColumn *column = parquet_flat_column(file, wanted->source, wanted->type);
    Extent extent = {.range = {.may_have_null = true, .may_have_value = true}};
    TRY(!column || measure_extent(file, column, as_estimate, arena, &extent, err));
    *out = column ? format_convert_range(arena, extent.range, column->type, wanted->type) : extent.range;
    return true;
}

static bool measure_sizes(const ParquetFile *file, const ParquetColumn *column, ColumnStatistics *out,
                          Error *err) {
    double nulls = 0, bytes = 0;
    bool counts_nulls = true;
    for (uint32_t group = 0; group < file->group_count; group++) {
        ColumnChunk chunk;
        TRY(parquet_chunk(file, group, column, &chunk, err));
        counts_nulls &= !column->max_definition || chunk.statistics.null_count >= 0;
        nulls += column->max_definition ? (double)chunk.statistics.null_count : 0;
        // Codes say nothing of a string's length, but its bounds are two samples.
        double bound_bytes = (double)(chunk.statistics.min.size + chunk.statistics.max.size) / 2;
        double rows = (double)chunk.value_count;
        bytes +=
            MAX((double)chunk.uncompressed_bytes - 4 * rows, chunk.only_dictionary ? bound_bytes * rows : 0);
    }
    Layout layout = column->type->layout;
    out->null_fraction = counts_nulls ? MIN(nulls / file->base.row_count, 1) : -1;
    out->average_bytes =
        layout == LAYOUT_STR ? MAX(bytes / file->base.row_count, 1) : (double)layout_size(layout);
    return true;
}

// From a chunk's statistics or dictionary; negative if neither tells. It is not worth a round trip.
static bool count_distinct(const ParquetFile *file, File *source, const ColumnChunk *chunk, double *count,
                           Error *err) {
    *count = chunk->statistics.distinct_count > 0 ? (double)chunk->statistics.distinct_count : -1;
    if (*count > 0 || !chunk->only_dictionary || file->is_remote)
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

// The most distinct values in a few row groups from all over the file; negative if one does not tell.
static bool sample_distinct(const ParquetFile *file, File *source, const ParquetColumn *column, double *most,
                            Error *err) {
    uint32_t stride = (file->group_count + SAMPLED_GROUPS - 1) / SAMPLED_GROUPS;
    *most = -1;
    for (uint32_t group = 0; group < file->group_count; group += stride) {
        ColumnChunk chunk;
        double count;
        TRY(parquet_chunk(file, group, column, &chunk, err));
        TRY(count_distinct(file, source, &chunk, &count, err));
        bool tells =
            count >= 0 && (file->group_count == 1 || count * SATURATING_REPEATS <= (double)chunk.value_count);
        if (!tells && (double)chunk.value_count >= *most * SATURATING_REPEATS) { // not just a short group
            *most = -1;
            return true;
        }
        *most = MAX(*most, count);
    }
    return true;
}

// Groups that hold different stretches of the range have different values.
static bool scale_distinct(const ParquetFile *file, const ParquetColumn *column, double *count, Error *err) {
    Arena *scratch = arena_create(NULL);
    Extent extent;
    bool ok = measure_extent(file, column, true, scratch, &extent, err);
    if (ok && extent.range.has_range &&
        value_compare(column->type, extent.highest_min, extent.lowest_max) > 0) {
        *count *= file->group_count;
        if (layout_is_integer(column->type->layout))
            *count = MIN(*count, (double)extent.range.max.integer - (double)extent.range.min.integer + 1);
    }
    arena_destroy(scratch);
    return ok;
}

bool parquet_column_statistics(const DataFile *base, File *source, uint32_t position, ColumnStatistics *out,
                               Error *err) {
    const ParquetFile *file = (const ParquetFile *)base;
    const Type *type = base->columns.items[position].type;
    const ParquetColumn *column = type ? parquet_flat_column(file, (int32_t)position, type) : NULL;
    if (!column || !file->row_count)
        return true;
    TRY(measure_sizes(file, column, out, err));
    TRY(sample_distinct(file, source, column, &out->distinct_count, err));
    TRY(out->distinct_count <= 0 || scale_distinct(file, column, &out->distinct_count, err));
    out->distinct_count = MIN(out->distinct_count, base->row_count);
    return true;
}
