// connector/iceberg/manifest_read.c: fields are found by the ids that the spec gives them, never by name.
#include "base/hash.h"
#include "connector/iceberg/manifest.h"
#include "connector/iceberg/values.h"
#include "format/avro/avro.h"

const MetricMap metric_maps[] = {
    {"column_sizes", 108, 117, 118},      {"value_counts", 109, 119, 120},
    {"null_value_counts", 110, 121, 122}, {"nan_value_counts", 137, 138, 139},
    {"lower_bounds", 125, 126, 127},      {"upper_bounds", 128, 129, 130},
};
const int32_t file_count_ids[] = {505, 504, 506}, row_count_ids[] = {513, 512, 514};

static bool is_integer(const AvroValue *value) {
    return value && value->type->kind >= AVRO_BOOLEAN && value->type->kind <= AVRO_LONG;
}

static bool is_text(const AvroValue *value) {
    return value && value->type->kind >= AVRO_BYTES && value->type->kind <= AVRO_FIXED;
}

static int64_t number_at(const AvroValue *record, int32_t id, int64_t otherwise) {
    const AvroValue *field = avro_field(record, id);
    return is_integer(field) ? field->integer : otherwise;
}

static Text text_at(const AvroValue *record, int32_t id, Arena *arena) {
    const AvroValue *field = avro_field(record, id);
    return is_text(field) ? (Text){text_to_string(arena, field->text), field->text.size} : (Text){0};
}

// Without parts unless it is an array.
static AvroValue array_at(const AvroValue *record, int32_t id) {
    const AvroValue *field = avro_field(record, id);
    return field && field->type->kind == AVRO_ARRAY ? *field : (AvroValue){.parts = {0}};
}

static Numbers numbers_at(const AvroValue *record, int32_t id, Arena *arena) {
    Numbers numbers = {0};
    FOR_EACH (item, array_at(record, id).parts)
        LIST_PUSH(arena, &numbers, is_integer(&item) ? item.integer : -1);
    return numbers;
}

static bool read_whole(const TableMetadata *metadata, const char *path, Arena *arena, Text *out, Error *err) {
    File *file = metadata->storage->open(metadata->storage, path, arena, err);
    return file && document_read(file, arena, out, err);
}

static bool decode_list(Text bytes, Arena *scratch, Arena *arena, Manifests *out, Error *err) {
    AvroReader *reader = avro_open(bytes, scratch, err);
    TRY(reader);
    for (const AvroValue *record;;) {
        TRY(avro_next(reader, &record, err) && budget_check(arena_budget(arena), err));
        if (!record)
            return true;
        Manifest manifest = {.path = text_at(record, 500, arena).data,
                             .size_bytes = number_at(record, 501, -1),
                             .spec_id = number_at(record, 502, -1),
                             .snapshot_id = number_at(record, 503, NO_SNAPSHOT),
                             .sequence = number_at(record, 515, 0),
                             .min_sequence = number_at(record, 516, 0),
                             .has_deletes = number_at(record, 517, 0) != 0};
        TRY((manifest.path && manifest.size_bytes > 0) ||
            fail_metadata(err, "a manifest lacks its path or size"));
        for (int status = 0; status <= STATUS_DELETED; status++) {
            manifest.file_counts[status] = number_at(record, file_count_ids[status], -1);
            manifest.row_counts[status] = number_at(record, row_count_ids[status], -1);
        }
        FOR_EACH (field, array_at(record, 507).parts)
            LIST_PUSH(arena, &manifest.partitions,
                      (PartitionSummary){number_at(&field, 509, true),
                                         number_at(&field, 518, true),
                                         {text_at(&field, 510, arena), text_at(&field, 511, arena)}});
        LIST_PUSH(arena, out, manifest);
    }
}

bool manifest_list_read(const TableMetadata *metadata, const json_t *snapshot, Arena *arena, Manifests *out,
                        Error *err) {
    *out = (Manifests){0};
    const char *path = json_text_or(snapshot, "manifest-list", NULL);
    if (!path)
        return !snapshot || fail_with(err, ERR_NOT_SUPPORTED, "A snapshot of '%s' has no manifest list",
                                      metadata->location);
    Arena *scratch = arena_create(arena_budget(arena));
    Text bytes;
    bool ok = read_whole(metadata, path, scratch, &bytes, err) &&
              (decode_list(bytes, scratch, arena, out, err) || blame_document(path, err));
    arena_destroy(scratch);
    return ok;
}

static bool partition_value(const PartitionField *field, const AvroValue *stored, Arena *arena, Value *out) {
    const Type *type = field->type;
    *out = (Value){.is_null = true};
    if (stored->type->kind == AVRO_NULL || field->transform == TRANSFORM_VOID)
        return true;
    if (type_is_float(type)) {
        *out = (Value){.number = stored->number};
        return stored->type->kind == AVRO_FLOAT || stored->type->kind == AVRO_DOUBLE;
    }
    if (type->layout == LAYOUT_STR || type->kind == TYPE_DECIMAL || type->kind == TYPE_UUID)
        return is_text(stored) &&
               value_from_bytes(type, (Text){text_to_string(arena, stored->text), stored->text.size}, out);
    *out = value_of_stored(type, stored->integer);
    return is_integer(stored) &&
           (type->layout != LAYOUT_I32 || stored->integer == (int32_t)stored->integer) &&
           (type->kind != TYPE_BOOLEAN || stored->type->kind == AVRO_BOOLEAN);
}

static bool decode_partition(const AvroValue *record, ContentFile *file, Arena *scratch, Arena *arena) {
    const PartitionSpec *spec = file->spec;
    Value *values = ARENA_RAW(arena, Value, spec->fields.count);
    TRY(!spec->fields.count ||
        (record && record->type->kind == AVRO_RECORD && record->parts.count == spec->fields.count));
    FOR_EACH (field, spec->fields)
        TRY(partition_value(&field, &record->parts.items[field_at], arena, &values[field_at]));
    file->partition = values;
    Text key = partition_key(spec, values, scratch);
    file->partition_key = (Text){arena_copy(arena, key.data, key.size), key.size};
    return true;
}

static void decode_metrics(const AvroValue *record, ContentFile *file, Arena *scratch, Arena *arena) {
    Map by_id = {.arena = scratch};
    LIST(ColumnMetrics *) found = {0};
    for (uint32_t i = 0; i < COUNT_OF(metric_maps); i++)
        FOR_EACH (entry, array_at(record, metric_maps[i].id).parts) {
            int32_t id = (int32_t)number_at(&entry, metric_maps[i].key_id, NO_FIELD_ID);
            ColumnMetrics *metrics = map_get(&by_id, (uint64_t)id);
            if (!metrics) {
                metrics = arena_copy(scratch, &(ColumnMetrics){.id = id, .counts = {-1, -1, -1, -1}},
                                     sizeof *metrics);
                map_put(&by_id, (uint64_t)id, metrics);
                LIST_PUSH(scratch, &found, metrics);
            }
            if (i < METRIC_COUNTS)
                metrics->counts[i] = number_at(&entry, metric_maps[i].value_id, -1);
            else
                metrics->bounds[i - METRIC_COUNTS] = text_at(&entry, metric_maps[i].value_id, arena);
        }
    file->columns.items = ARENA_RAW(arena, ColumnMetrics, file->columns.count = found.count);
    FOR_EACH (metrics, found)
        file->columns.items[metrics_at] = *metrics;
}

static bool decode_entry(const Manifest *manifest, const AvroValue *entry, ContentFile *file, Arena *scratch,
                         Arena *arena) {
    const AvroValue *record = avro_field(entry, 2);
    int64_t content = number_at(record, 134, CONTENT_DATA);
    TRY(content >= 0 && content <= CONTENT_EQUALITY_DELETES &&
        (content != CONTENT_DATA) == manifest->has_deletes);
    file->content = (FileContent)content;
    file->snapshot_id = number_at(entry, 1, manifest->snapshot_id);
    file->sequence = number_at(entry, 3, manifest->sequence);
    file->file_sequence = number_at(entry, 4, file->sequence);
    file->path = text_at(record, 100, arena).data;
    file->format = text_at(record, 101, arena).data;
    file->row_count = number_at(record, 103, -1);
    file->size_bytes = number_at(record, 104, -1);
    file->key_metadata = text_at(record, 131, arena);
    file->split_offsets = numbers_at(record, 132, arena);
    file->equality_ids = numbers_at(record, 135, arena);
    file->sort_order_id = number_at(record, 140, -1);
    decode_metrics(record, file, scratch, arena);
    const Text *paths = deleted_path_bounds(file);
    file->names_one_file = paths && text_equal(paths[LOWER], paths[UPPER]);
    return file->path && file->format && file->row_count >= 0 && file->size_bytes >= 0 &&
           (content != CONTENT_EQUALITY_DELETES || file->equality_ids.count) &&
           decode_partition(avro_field(record, 102), file, scratch, arena);
}

static bool decode(const TableMetadata *metadata, const Manifest *manifest, Text bytes, Arena *scratch,
                   Arena *arena, ContentFiles *out, Error *err) {
    const PartitionSpec *spec = metadata_spec(metadata, manifest->spec_id, err);
    AvroReader *reader = spec ? avro_open(bytes, scratch, err) : NULL;
    TRY(reader);
    scratch = arena_child(scratch);
    for (const AvroValue *entry;; arena_reset(scratch)) {
        TRY(avro_next(reader, &entry, err) && budget_check(arena_budget(arena), err));
        if (!entry)
            return true;
        int64_t status = number_at(entry, 0, -1);
        if (status == STATUS_DELETED)
            continue;
        ContentFile file = {.status = (EntryStatus)status, .spec = spec};
        TRY(((status == STATUS_EXISTING || status == STATUS_ADDED) &&
             decode_entry(manifest, entry, &file, scratch, arena)) ||
            fail_metadata(err, "an entry is malformed"));
        LIST_PUSH(arena, out, file);
    }
}

bool manifest_decode(const TableMetadata *metadata, const Manifest *manifest, Text bytes, Arena *arena,
                     ContentFiles *out, Error *err) {
    Arena *scratch = arena_create(arena_budget(arena));
    bool ok =
        decode(metadata, manifest, bytes, scratch, arena, out, err) || blame_document(manifest->path, err);
    arena_destroy(scratch);
    return ok;
}

bool manifest_read(const TableMetadata *metadata, const Manifest *manifest, Arena *arena, ContentFiles *out,
                   Error *err) {
    Arena *scratch = arena_create(arena_budget(arena));
    Text bytes;
    uint32_t before = out->count;
    bool ok = read_whole(metadata, manifest->path, scratch, &bytes, err) &&
              manifest_decode(metadata, manifest, bytes, arena, out, err);
    arena_destroy(scratch);
    // A container that is cut between two blocks is still well-formed.
    const int64_t *counts = manifest->file_counts;
    return ok && (out->count - before >= counts[STATUS_EXISTING] + counts[STATUS_ADDED] ||
                  fail_metadata(err, "Cannot read '%s': it has fewer entries than its manifest list says",
                                manifest->path));
}

const ColumnMetrics *file_metrics(const ContentFile *file, int32_t id) {
    for (const ColumnMetrics *metrics = file->columns.items;
         metrics < file->columns.items + file->columns.count; metrics++)
        if (metrics->id == id)
            return metrics;
    return NULL;
}

const Text *deleted_path_bounds(const ContentFile *deletes) {
    const ColumnMetrics *paths =
        deletes->content == CONTENT_POSITION_DELETES ? file_metrics(deletes, DELETED_PATH_ID) : NULL;
    return paths && paths->bounds[LOWER].data && paths->bounds[UPPER].data ? paths->bounds : NULL;
}
