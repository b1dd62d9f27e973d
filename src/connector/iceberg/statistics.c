// connector/iceberg/statistics.c: the planner's estimates, from manifests and one data file.
#include "connector/iceberg/table.h"

#include <stdlib.h>

// Past either, a plan does without columns' statistics, and a scan reads only the manifests that it needs.
enum { MOST_MANIFESTS = 256, MOST_MANIFEST_BYTES = 8 << 20 };
// A file whose values repeat this often has probably met most of those in its range.
enum { SATURATING_REPEATS = 5 };

static bool load_if_small(Contents *contents, bool *is_small, Error *err) {
    TRY(contents_list(contents, err));
    double size_bytes = 0;
    FOR_EACH (manifest, contents->manifests)
        size_bytes += (double)manifest.size_bytes;
    *is_small = contents->manifests.count <= MOST_MANIFESTS && size_bytes <= MOST_MANIFEST_BYTES;
    return !*is_small || contents_load(contents, NULL, err);
}

bool iceberg_row_count(Table *table, double *count, Error *err) {
    Contents *contents = ((IcebergTable *)table)->contents;
    TRY(load_if_small(contents, &(bool){false}, err));
    double rows[2] = {0};
    bool is_known = true;
    FOR_EACH (manifest, contents->manifests) {
        is_known &= manifest.row_counts[STATUS_ADDED] >= 0 && manifest.row_counts[STATUS_EXISTING] >= 0;
        rows[manifest.has_deletes] +=
            (double)manifest.row_counts[STATUS_ADDED] + (double)manifest.row_counts[STATUS_EXISTING];
    }
    // Deletes may name rows that are long gone.
    *count = is_known ? MAX(rows[0] - rows[1], rows[0] / 10) : -1;
    return true;
}

// What ANALYZE in another engine last found; or negative.
static double stored_distinct_count(const TableMetadata *metadata, int32_t id) {
    double count = -1;
    JSON_EACH (file, json_object_get(metadata->json, "statistics"))
        JSON_EACH (blob, json_object_get(file, "blob-metadata")) {
            const json_t *fields = json_object_get(blob, "fields");
            if (json_array_size(fields) == 1 && json_integer_value(json_array_get(fields, 0)) == id)
                count =
                    (double)strtoll(json_text_or(json_object_get(blob, "properties"), "ndv", "-1"), NULL, 10);
        }
    return count;
}

// A file that cannot be read is left for the scan to refuse.
static ColumnStatistics sample(const IcebergTable *table, const ContentFile *file, int32_t id,
                               Arena *scratch) {
    ColumnStatistics found = {.distinct_count = -1, .null_fraction = -1, .average_bytes = -1};
    SplitPlan plan = {0};
    Error ignored;
    if (!plan_content_file(file, &plan, &ignored) || !plan.format->column_statistics)
        return found;
    File *source = storage_open_known(
        table->base.storage, &(Entry){.name = file->path, .kind = ENTRY_FILE, .size_bytes = plan.size_bytes},
        scratch, &ignored);
    const DataFile *data =
        source ? data_file_open(plan.format, source, (Options){0}, (FileFields){0}, scratch, &ignored) : NULL;
    for (uint32_t i = 0; data && i < data->columns.count; i++)
        if (data->columns.items[i].id == id && data->columns.items[i].type)
            plan.format->column_statistics(data, source, i, &found, &ignored);
    return found;
}

static void keep_extreme(const Type *type, Value *kept, Value value, int direction, bool is_first) {
    if (is_first || value_compare(type, value, *kept) * direction > 0)
        *kept = value;
}

static void estimate(const IcebergTable *table, const FileField *column, Arena *scratch,
                     ColumnStatistics *out) {
    const Type *type = column->type;
    const ContentFile *largest = NULL;
    double rows = 0, nulls = 0, file_count = 0;
    bool is_bounded = true;
    Value highest_min = {0},
          lowest_max = {0}; // these cross when the files hold different stretches of the range
    FOR_EACH (file, contents_all(table->contents, scratch)) {
        if (file->content != CONTENT_DATA)
            continue;
        const ColumnMetrics *metrics = file_metrics(file, column->id);
        ValueRange range = file_column_range(file, column);
        largest = largest && largest->row_count >= file->row_count ? largest : file;
        rows += (double)file->row_count;
        nulls += metrics ? (double)MAX(metrics->counts[METRIC_NULLS], 0) : 0;
        file_count++;
        is_bounded &= range.has_range || !range.may_have_value;
        if (!range.has_range)
            continue;
        keep_extreme(type, &out->min, range.min, -1, !out->has_range);
        keep_extreme(type, &out->max, range.max, 1, !out->has_range);
        keep_extreme(type, &highest_min, range.min, 1, !out->has_range);
        keep_extreme(type, &lowest_max, range.max, -1, !out->has_range);
        out->has_range = true;
    }
    out->has_range &= is_bounded;
    if (!rows)
        return;
    out->null_fraction = MIN(nulls / rows, 1);
    ColumnStatistics sampled = sample(table, largest, column->id, scratch);
    out->average_bytes = sampled.average_bytes;
    double distinct = stored_distinct_count(table->metadata, column->id);
    if (distinct < 0 && out->has_range && value_compare(type, highest_min, lowest_max) > 0)
        distinct = sampled.distinct_count * file_count;
    else if (distinct < 0 &&
             (file_count == 1 || sampled.distinct_count * SATURATING_REPEATS <= (double)largest->row_count))
        distinct = sampled.distinct_count;
    if (out->has_range && layout_is_integer(type->layout))
        distinct = MIN(distinct, (double)out->max.integer - (double)out->min.integer + 1);
    out->distinct_count = distinct < 0 ? -1 : MIN(distinct, rows);
}

bool iceberg_column_statistics(Table *base, uint32_t column, ColumnStatistics *out, Error *err) {
    IcebergTable *table = (IcebergTable *)base;
    FileFields fields = table->schema->root.children;
    bool is_small;
    TRY(load_if_small(table->contents, &is_small, err));
    if (!is_small || column >= fields.count || !fields.items[column].type ||
        type_is_nested(fields.items[column].type))
        return true;
    if (!table->statistics[column]) {
        Arena *scratch = arena_create(arena_budget(table->arena));
        estimate(table, &fields.items[column], scratch, out);
        arena_destroy(scratch);
        table->statistics[column] = arena_copy(table->arena, out, sizeof *out);
    }
    *out = *table->statistics[column];
    return true;
}
