// connector/lake/statistics.c: the planner's estimates, from footers and a few dictionary headers.
#include "connector/lake/table.h"

enum {
    SAMPLED_GROUPS = 3,
    // A chunk whose values repeat this often has probably met most of those in its range.
    SATURATING_REPEATS = 5,
};

// What the row groups of one column add up to.
typedef struct Summary {
    double rows, nulls, bytes;
    uint32_t group_count;
    bool nulls_unknown, range_unknown, has_range;
    Value min, max;
    Value highest_min, lowest_max; // these cross when the groups hold different stretches of the range
} Summary;

bool lake_row_count(Table *table, double *count, UNUSED Error *err) {
    *count = 0;
    FOR_EACH (file, ((LakeTable *)table)->files)
        *count += (double)file.parquet->row_count;
    return true;
}

static void keep_extreme(const Type *type, Value *kept, Value value, int direction, bool is_first) {
    if (is_first || value_compare(type, value, *kept) * direction > 0)
        *kept = value;
}

static bool add_group(Summary *sum, const ParquetFile *file, uint32_t group, const ParquetColumn *column,
                      const Type *type, Arena *scratch, Error *err) {
    ColumnChunk chunk;
    TRY(parquet_chunk(file, group, column, &chunk, err));
    ValueRange range = parquet_range(file, column, type, &chunk, true, scratch);
    sum->group_count++;
    sum->nulls_unknown |= column->optional && chunk.statistics.null_count < 0;
    sum->nulls += column->optional ? (double)chunk.statistics.null_count : 0;
    // Codes say nothing of a string's length, but its bounds are two samples.
    double bound_bytes = (double)(chunk.statistics.min.size + chunk.statistics.max.size) / 2;
    double rows = (double)chunk.value_count;
    sum->bytes +=
        MAX((double)chunk.uncompressed_bytes - 4 * rows, chunk.only_dictionary ? bound_bytes * rows : 0);
    sum->range_unknown |= range.may_have_value && !range.has_range;
    if (range.has_range) {
        keep_extreme(type, &sum->min, range.min, -1, !sum->has_range);
        keep_extreme(type, &sum->max, range.max, 1, !sum->has_range);
        keep_extreme(type, &sum->highest_min, range.min, 1, !sum->has_range);
        keep_extreme(type, &sum->lowest_max, range.max, -1, !sum->has_range);
        sum->has_range = true;
    }
    return true;
}

// The most distinct values in a few row groups from all over the table; negative if one does not tell.
static bool sample_distinct(const LakeTable *table, uint32_t position, uint32_t group_count, Arena *scratch,
                            double *most, Error *err) {
    uint32_t stride = (group_count + SAMPLED_GROUPS - 1) / SAMPLED_GROUPS, group = 0;
    *most = -1;
    FOR_EACH (file, table->files) {
        const ParquetColumn *column = table_file_column(&file, position);
        if (!column)
            continue;
        for (; group < file.parquet->group_count; group += stride) {
            ColumnChunk chunk;
            double count;
            arena_reset(scratch);
            File *source = lake_table_reopen(table, &file, scratch, err);
            TRY(source && parquet_chunk(file.parquet, group, column, &chunk, err));
            TRY(parquet_distinct_count(source, &chunk, &count, err));
            bool tells =
                count >= 0 && (group_count == 1 || count * SATURATING_REPEATS <= (double)chunk.value_count);
            if (!tells && (double)chunk.value_count >= *most * SATURATING_REPEATS) { // not just a short group
                *most = -1;
                return true;
            }
            *most = MAX(*most, count);
        }
        group -= file.parquet->group_count;
    }
    return true;
}

static bool estimate(const LakeTable *table, uint32_t position, Arena *scratch, ColumnStatistics *out,
                     Error *err) {
    const Type *type = table->table.columns.items[position].type;
    Summary sum = {0};
    FOR_EACH (file, table->files) {
        const ParquetColumn *column = table_file_column(&file, position);
        sum.rows += (double)file.parquet->row_count;
        sum.nulls += column ? 0 : (double)file.parquet->row_count;
        for (uint32_t group = 0; column && group < file.parquet->group_count; group++) {
            arena_reset(scratch);
            TRY(add_group(&sum, file.parquet, group, column, type, scratch, err));
        }
    }
    if (!sum.rows)
        return true;
    out->null_fraction = sum.nulls_unknown ? -1 : MIN(sum.nulls / sum.rows, 1);
    out->average_bytes =
        type->layout == LAYOUT_STR ? MAX(sum.bytes / sum.rows, 1) : (double)layout_size(type->layout);
    out->has_range = sum.has_range && !sum.range_unknown;
    out->min = sum.min;
    out->max = sum.max;
    TRY(sample_distinct(table, position, sum.group_count, scratch, &out->distinct_count, err));
    if (out->distinct_count > 0 && out->has_range &&
        value_compare(type, sum.highest_min, sum.lowest_max) > 0) {
        out->distinct_count *= sum.group_count;
        if (layout_is_integer(type->layout))
            out->distinct_count =
                MIN(out->distinct_count, (double)sum.max.integer - (double)sum.min.integer + 1);
    }
    out->distinct_count = MIN(out->distinct_count, sum.rows);
    return true;
}

bool lake_column_statistics(Table *base, uint32_t column, ColumnStatistics *out, Error *err) {
    LakeTable *table = (LakeTable *)base;
    if (!table->statistics[column] && base->columns.items[column].type) {
        Arena *scratch = arena_create(arena_budget(table->arena));
        bool ok = estimate(table, column, scratch, out, err);
        arena_destroy(scratch);
        TRY(ok);
        table->statistics[column] = arena_copy(table->arena, out, sizeof *out);
    }
    if (table->statistics[column])
        *out = *table->statistics[column];
    return true;
}
