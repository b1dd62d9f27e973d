// connector/iceberg/splits.c: which manifests and files a scan needs, and what a split says of its file.
// A split's `part` is the file's number, and `first` its share of `count`.
#include "connector/iceberg/table.h"
#include "connector/iceberg/values.h"
#include "type/type_codec.h"

#include <math.h>

// Java once ordered uuids by signed halves, so their bounds are not to be trusted.
static void set_bounds(ValueRange *range, const Type *type, const Text *bounds) {
    range->has_range = type->kind != TYPE_UUID && bounds[LOWER].data && bounds[UPPER].data &&
                       value_from_bytes(type, bounds[LOWER], &range->min) &&
                       value_from_bytes(type, bounds[UPPER], &range->max) &&
                       value_compare(type, range->min, range->max) <= 0 &&
                       !(type_is_float(type) && isnan(range->max.number));
}

ValueRange file_column_range(const ContentFile *file, const FileField *column) {
    const ColumnMetrics *metrics = file_metrics(file, column->id);
    int64_t nulls = metrics ? metrics->counts[METRIC_NULLS] : -1;
    ValueRange range = {.may_have_null = nulls != 0, .may_have_value = nulls != file->row_count};
    if (metrics && range.may_have_value)
        set_bounds(&range, column->type, metrics->bounds);
    return range;
}

// NULL unless it is a flat column of the table that the scan filters.
static const FileField *filtered_column(const IcebergTable *table, const Scan *scan, uint32_t column) {
    FileFields fields = table->schema->root.children;
    TRY(scan->pruner->filtered[column] && scan->columns[column] < fields.count);
    const FileField *field = &fields.items[scan->columns[column]];
    return field->type && !type_is_nested(field->type) ? field : NULL;
}

static bool partition_may_match(const Scan *scan, uint32_t column, const PartitionField *field,
                                const ValueRange *values, Arena *scratch) {
    ValueRange range = partition_source_range(field, values, scratch);
    return scan->pruner->may_match(scan->pruner, column, &range);
}

static bool manifest_may_match(const IcebergTable *table, const Scan *scan, const Manifest *manifest,
                               Arena *scratch) {
    Error left_for_reading;
    const PartitionSpec *spec = metadata_spec(table->metadata, manifest->spec_id, &left_for_reading);
    if (!scan || !spec || spec->fields.count != manifest->partitions.count)
        return true;
    for (uint32_t i = 0; i < scan->column_count; i++) {
        const FileField *column = filtered_column(table, scan, i);
        FOR_EACH (field, spec->fields) {
            const PartitionSummary *summary = &manifest->partitions.items[field_at];
            ValueRange values = {.may_have_null = summary->has_null, .may_have_value = true};
            if (!column || field.source_id != column->id)
                continue;
            if (!type_is_float(field.type) || !summary->may_have_nan)
                set_bounds(&values, field.type, summary->bounds);
            TRY(partition_may_match(scan, i, &field, &values, scratch));
        }
    }
    return true;
}

bool file_may_match(const IcebergTable *table, const Scan *scan, const ContentFile *file, Arena *scratch) {
    for (uint32_t i = 0; scan && i < scan->column_count; i++) {
        const FileField *column = filtered_column(table, scan, i);
        if (!column)
            continue;
        FOR_EACH (field, file->spec->fields) {
            Value value = file->partition[field_at];
            bool has_range = !value.is_null && !(type_is_float(field.type) && isnan(value.number));
            ValueRange values = {.may_have_null = value.is_null,
                                 .may_have_value = !value.is_null,
                                 .has_range = has_range,
                                 .min = value,
                                 .max = value};
            TRY(field.source_id != column->id || partition_may_match(scan, i, &field, &values, scratch));
        }
        ValueRange range = file_column_range(file, column);
        range.has_range = range.has_range && (!type_is_float(column->type) ||
                                              file_metrics(file, column->id)->counts[METRIC_NANS] == 0);
        TRY(scan->pruner->may_match(scan->pruner, i, &range));
    }
    return scan_may_hold(scan, table->schema->root.children.count + HIDDEN_PATH,
                         (Value){.text = text_of(file->path)});
}

// What a reader needs of any file.
static void file_codec(Codec *codec, ContentFile *file) {
    codec_string(codec, &file->path);
    codec_string(codec, &file->format);
    CODEC_FIELD(codec, file->content);
    CODEC_FIELD(codec, file->size_bytes);
    CODEC_FIELD(codec, file->names_one_file);
    CODEC_LIST(codec, &file->equality_ids);
    for (uint32_t i = 0; i < file->equality_ids.count; i++)
        CODEC_FIELD(codec, file->equality_ids.items[i]);
    codec->failed |= !file->path || !file->format;
}

static Text describe_file(const Contents *contents, ContentFile file, Arena *scratch, Arena *arena) {
    Codec codec = codec_writer(scratch);
    file_codec(&codec, &file);
    int32_t spec_id = file.spec->id;
    CODEC_FIELD(&codec, spec_id);
    FOR_EACH (field, file.spec->fields) {
        Value value = file.partition[field_at];
        value_codec(&codec, field.type, &value);
    }
    FileRefs deletes = contents_deletes_of(contents, &file, scratch);
    codec_count(&codec, &deletes.count);
    FOR_EACH (each, deletes) {
        ContentFile copy = *each;
        file_codec(&codec, &copy);
    }
    return (Text){arena_copy(arena, codec.out.data, codec.out.size), codec.out.size};
}

typedef struct Splits {
    SplitSource source;
    const IcebergTable *table;
    Arena *arena, *scratch;
    bool *wanted; // for each manifest
    uint32_t manifest, entry;
    Split split; // the next share of a file, if there is one
} Splits;

static bool choose_manifests(SplitSource *source, Error *err) {
    Splits *splits = (Splits *)source;
    Contents *contents = splits->table->contents;
    TRY(contents_list(contents, err));
    bool *wanted = ARENA_ARRAY(splits->arena, bool, contents->manifests.count + 1);
    FOR_EACH (manifest, contents->manifests) {
        arena_reset(splits->scratch);
        wanted[manifest_at] = !manifest.has_deletes && manifest_may_match(splits->table, splits->source.scan,
                                                                          &manifest, splits->scratch);
    }
    TRY(contents_load(contents, wanted, err));
    splits->wanted = wanted;
    return true;
}

static bool next_file(Splits *splits) {
    const IcebergTable *table = splits->table;
    const Contents *contents = table->contents;
    for (; splits->manifest < contents->manifests.count; splits->manifest++, splits->entry = 0)
        while (splits->wanted[splits->manifest] && splits->entry < contents->files[splits->manifest].count) {
            uint64_t number = file_number(splits->manifest, splits->entry++);
            const ContentFile *file = contents_file(contents, number);
            arena_reset(splits->scratch);
            if ((table->chosen && !texts_get(table->chosen, text_of(file->path))) ||
                !file_may_match(table, splits->source.scan, file, splits->scratch))
                continue;
            splits->split =
                (Split){.location = file->path,
                        .part = number,
                        .count = file_share_count((uint64_t)file->size_bytes),
                        .details = describe_file(contents, *file, splits->scratch, splits->arena)};
            return true;
        }
    return false;
}

static bool next_split(SplitSource *source, Split *split, bool *found, Error *err) {
    Splits *splits = (Splits *)source;
    TRY(splits->wanted || choose_manifests(source, err));
    *found = splits->split.first < splits->split.count || next_file(splits);
    *split = splits->split;
    splits->split.first++;
    return true;
}

SplitSource *iceberg_splits(const Table *table, Arena *arena, UNUSED Error *err) {
    Splits *splits = ARENA_NEW(arena, Splits);
    *splits = (Splits){.source = {.next = next_split, .prepare = choose_manifests},
                       .table = (const IcebergTable *)table,
                       .arena = arena_child(arena),
                       .scratch = arena_child(arena)};
    return &splits->source;
}

// A column that partitions the file is not read: a file that came from a Hive table does not have it.
static ColumnOrigin origin_of(const FileField *column, const PartitionSpec *spec, const Value *partition) {
    FOR_EACH (field, spec->fields)
        if (field.source_id == column->id && field.transform == TRANSFORM_IDENTITY)
            return (ColumnOrigin){.kind = FROM_CONSTANT, .field = column, .value = partition[field_at]};
    return (ColumnOrigin){.field = column};
}

bool iceberg_resolve(const FileTable *base, const Scan *scan, const Split *split, Arena *arena,
                     SplitPlan *plan, Error *err) {
    const IcebergTable *table = (const IcebergTable *)base;
    Codec codec = codec_reader(arena, split->details);
    ContentFile file = {0};
    int32_t spec_id;
    file_codec(&codec, &file);
    CODEC_FIELD(&codec, spec_id);
    const PartitionSpec *spec = metadata_spec(table->metadata, spec_id, err);
    TRY(spec);
    Value *partition = ARENA_ARRAY(arena, Value, spec->fields.count);
    Text values = codec.in;
    FOR_EACH (field, spec->fields)
        value_codec(&codec, field.type, &partition[field_at]);
    values.size -= codec.in.size;
    FileRefs deletes = {0};
    CODEC_LIST(&codec, &deletes);
    for (uint32_t i = 0; i < deletes.count; i++) {
        ContentFile *each = ARENA_NEW(arena, ContentFile);
        file_codec(&codec, each);
        deletes.items[i] = each;
    }
    if (codec.failed)
        return fail_with(err, ERR_SERIALIZATION_ERROR, "A split of an Iceberg table is malformed");
    plan->share = (uint32_t)split->first;
    plan->share_count = (uint32_t)split->count;
    TRY(plan_content_file(&file, plan, err) && deletes_plan(table->deletes, deletes, arena, plan, err));
    FileFields fields = table->schema->root.children;
    const ColumnOrigin hidden[] = {
        [HIDDEN_PATH] = {.kind = FROM_CONSTANT, .value.text = text_of(plan->path)},
        [HIDDEN_FILE_NUMBER] = {.kind = FROM_CONSTANT, .value.integer = split->part},
        [HIDDEN_POSITION] = {.kind = FROM_POSITION},
        [HIDDEN_PARTITION_HASH] = {.kind = FROM_CONSTANT, .value.integer = (int64_t)hash_text(values)}};
    for (uint32_t i = 0; i < scan->column_count; i++)
        plan->columns[i] = scan->columns[i] < fields.count
                               ? origin_of(&fields.items[scan->columns[i]], spec, partition)
                               : hidden[scan->columns[i] - fields.count];
    for (uint32_t i = 0; i < plan->test.columns.count; i++)
        plan->test.columns.items[i] = origin_of(plan->test.columns.items[i].field, spec, partition);
    return true;
}
