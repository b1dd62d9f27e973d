// connector/lake/statistics.c: the planner's estimates, from the ranges of all files and the counts of a few.
#include "connector/files/binding.h"
#include "connector/lake/table.h"

enum {
    SAMPLED_FILES = 3,
    // A file whose values repeat this often has probably met most of those in its range.
    SATURATING_REPEATS = 5,
};

typedef struct Holder {
    const TableFile *file;
    uint32_t column; // in the file
} Holder;

// What the files say of one column.
typedef struct Summary {
    const Type *type;
    Arena *arena, *scratch;
    double rows, null_rows; // the latter are those of files without a value
    LIST(Holder) holders;   // the files that have it
    Map constants;          // by their hashes
    double constant_bytes;
    bool range_unknown, range_guessed, has_range;
    Value min, max;
    Value highest_min, lowest_max; // these cross when the files hold different stretches of the range
} Summary;

// Files that were not opened are taken to have rows of the same size as the others.
static double rows_per_byte(const LakeTable *table) {
    double rows = 0, bytes = 1;
    FOR_EACH (file, table->files) {
        rows += file.data ? file.data->row_count : 0;
        bytes += file.data ? (double)file.listed.entry.size_bytes : 0;
    }
    return rows / bytes;
}

static double file_rows(const TableFile *file, double density) {
    return file->data ? file->data->row_count : density * (double)file->listed.entry.size_bytes;
}

bool lake_row_count(Table *base, double *count, UNUSED Error *err) {
    const LakeTable *table = (const LakeTable *)base;
    double density = rows_per_byte(table);
    *count = 0;
    FOR_EACH (file, table->files)
        *count += file_rows(&file, density);
    return true;
}

static void keep_extreme(const Summary *sum, Value *kept, Value value, int direction) {
    if (!sum->has_range || value_compare(sum->type, value, *kept) * direction > 0)
        *kept = value_copy(sum->arena, sum->type, value);
}

static void add_range(Summary *sum, Value min, Value max) {
    keep_extreme(sum, &sum->min, min, -1);
    keep_extreme(sum, &sum->max, max, 1);
    keep_extreme(sum, &sum->highest_min, min, 1);
    keep_extreme(sum, &sum->lowest_max, max, -1);
    sum->has_range = true;
}

static void add_constant(Summary *sum, Value value, double rows) {
    sum->rows += rows;
    if (value.is_null) {
        sum->null_rows += rows;
        return;
    }
    TextBuffer text = {.arena = sum->scratch};
    value_format(&text, sum->type, value);
    uint64_t hash = hash_text(buffer_text(&text));
    sum->constant_bytes += rows * (double)text.size;
    if (!map_get(&sum->constants, hash))
        map_put(&sum->constants, hash, sum);
    add_range(sum, value, value);
}

// A column that cannot be read is left for the scan to refuse.
static bool add_file(Summary *sum, const TableFile *file, const FileField *wanted, uint32_t position,
                     Error *err) {
    const DataFile *data = file->data;
    Binder binder = {
        .file = data, .only_widens = true, .arena = sum->scratch, .columns.fields = data->columns};
    Projection projection;
    Error ignored;
    if (!bind_column(&binder, wanted, position, NULL, &projection, &ignored) ||
        projection.source == NO_SOURCE) {
        add_constant(sum, (Value){.is_null = true}, data->row_count);
        return true;
    }
    ValueRange range = {.may_have_value = true};
    bool has_ranges = data->format->column_range && !type_is_nested(sum->type);
    TRY(!has_ranges || !layout_is_integer(sum->type->layout) ||
        data->format->column_range(data, &projection, false, sum->scratch, &range, err));
    sum->range_guessed |= range.may_have_value && !range.has_range;
    TRY(!has_ranges || range.has_range ||
        data->format->column_range(data, &projection, true, sum->scratch, &range, err));
    sum->rows += data->row_count;
    sum->range_unknown |= range.may_have_value && !range.has_range;
    if (range.has_range)
        add_range(sum, range.min, range.max);
    LIST_PUSH(sum->arena, &sum->holders, (Holder){file, (uint32_t)projection.source});
    return true;
}

static bool sample_file(const LakeTable *table, Holder holder, Arena *scratch, ColumnStatistics *out,
                        Error *err) {
    const DataFile *data = holder.file->data;
    *out = (ColumnStatistics){.distinct_count = -1, .null_fraction = -1, .average_bytes = -1};
    if (!data->format->column_statistics)
        return true;
    arena_reset(scratch);
    File *source = storage_open_known(table->base.storage, &holder.file->listed.entry, scratch, err);
    TRY(source &&
        (source->version == holder.file->listed.entry.version || fail_file_changed(source->path, err)));
    return data->format->column_statistics(data, source, holder.column, out, err);
}

// From files all over the table. The distinct count is the greatest of theirs, unless one does not tell.
static bool sample_files(const LakeTable *table, const Summary *sum, ColumnStatistics *out, Error *err) {
    uint32_t stride = (sum->holders.count + SAMPLED_FILES - 1) / SAMPLED_FILES;
    double rows = 0, nulls = 0, bytes = 0, most = -1, held_share = 1 - sum->null_rows / sum->rows;
    bool tells_nulls = true, tells_bytes = true, tells_distinct = true;
    for (uint32_t i = 0; i < sum->holders.count; i += stride) {
        ColumnStatistics sample;
        double file_rows = sum->holders.items[i].file->data->row_count;
        TRY(sample_file(table, sum->holders.items[i], sum->scratch, &sample, err));
        rows += file_rows;
        nulls += file_rows * sample.null_fraction;
        bytes += file_rows * sample.average_bytes;
        tells_nulls &= sample.null_fraction >= 0;
        tells_bytes &= sample.average_bytes >= 0;
        bool tells = sample.distinct_count >= 0 &&
                     (sum->holders.count == 1 || sample.distinct_count * SATURATING_REPEATS <= file_rows);
        tells_distinct &= tells || file_rows < most * SATURATING_REPEATS; // just a short file
        most = MAX(most, sample.distinct_count);
    }
    out->null_fraction = tells_nulls ? 1 - held_share + held_share * nulls / rows : -1;
    out->average_bytes = tells_bytes ? MAX(held_share * bytes / rows, 1) : -1;
    out->distinct_count = tells_distinct ? most : -1;
    if (out->distinct_count > 0 && out->has_range &&
        value_compare(sum->type, sum->highest_min, sum->lowest_max) > 0) {
        out->distinct_count *= sum->holders.count;
        if (layout_is_integer(sum->type->layout))
            out->distinct_count =
                MIN(out->distinct_count, (double)sum->max.integer - (double)sum->min.integer + 1);
    }
    return true;
}

static bool estimate(const LakeTable *table, uint32_t position, Arena *arena, ColumnStatistics *out,
                     Error *err) {
    const ColumnDef *def = &table->base.table.columns.items[position];
    FileField wanted = file_field_of(arena, def->name, def->type);
    Summary sum = {def->type, arena, arena_child(arena), .constants.arena = arena};
    double density = rows_per_byte(table);
    for (const TableFile *file = table->files.items; file < table->files.items + table->files.count; file++) {
        ColumnOrigin origin;
        Error shown_when_scanned;
        arena_reset(sum.scratch);
        if (!lake_column_origin(table, &file->listed, position, sum.scratch, &origin, &shown_when_scanned))
            return true;
        if (origin.kind == FROM_CONSTANT)
            add_constant(&sum, origin.value, file_rows(file, density));
        else if (!file->data)
            sum.range_unknown |= file->listed.entry.size_bytes > 0;
        else if (file->data->row_count > 0)
            TRY(add_file(&sum, file, &wanted, position, err));
    }
    if (!sum.rows)
        return true;
    if ((out->has_range = sum.has_range && !sum.range_unknown)) {
        out->range_is_certain = !sum.range_guessed;
        out->min = value_copy(table->arena, sum.type, sum.min);
        out->max = value_copy(table->arena, sum.type, sum.max);
    }
    out->distinct_count = sum.constants.count;
    out->null_fraction = sum.null_rows / sum.rows;
    out->average_bytes = MAX(sum.constant_bytes / sum.rows, 1);
    TRY(!sum.holders.count || sample_files(table, &sum, out, err));
    if (sum.type->layout != LAYOUT_STR)
        out->average_bytes = (double)layout_size(sum.type->layout);
    out->distinct_count = MIN(out->distinct_count, sum.rows);
    return true;
}

bool lake_column_statistics(Table *base, uint32_t column, ColumnStatistics *out, Error *err) {
    LakeTable *table = (LakeTable *)base;
    if (!table->statistics[column] && base->columns.items[column].type) {
        Arena *arena = arena_create(arena_budget(table->arena));
        bool ok = estimate(table, column, arena, out, err);
        arena_destroy(arena);
        TRY(ok);
        table->statistics[column] = arena_copy(table->arena, out, sizeof *out);
    }
    if (table->statistics[column])
        *out = *table->statistics[column];
    return true;
}
