// connector/iceberg/manifest_write.c: each record's schema, and beside it the code that writes in its order.
#include "connector/iceberg/manifest.h"
#include "connector/iceberg/values.h"
#include "format/avro/avro.h"
#include "type/decimal.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

enum { OLD_BLOCK_BYTES = 64 << 20 }; // version 1 requires the field, and nobody reads it

static json_t *record_type(int32_t id) {
    return json_pack("{ss so s[]}", "type", "record", "name", json_sprintf("r%d", id), "fields");
}

static json_t *array_type(int32_t element_id, json_t *element) {
    return json_pack("{ss so si}", "type", "array", "items", element, "element-id", element_id);
}

// These take over `type`.
static void add_required(json_t *record, const char *name, int32_t id, json_t *type) {
    json_array_append_new(json_object_get(record, "fields"),
                          json_pack("{ss so si}", "name", name, "type", type, "field-id", id));
}

static void add_optional(json_t *record, const char *name, int32_t id, json_t *type) {
    json_array_append_new(
        json_object_get(record, "fields"),
        json_pack("{ss s[so] sn si}", "name", name, "type", "null", type, "default", "field-id", id));
}

// Writes the branch of an optional field, and returns `is_present`.
static bool put_presence(TextBuffer *out, bool is_present) {
    avro_put_long(out, is_present);
    return is_present;
}

static void put_boolean(TextBuffer *out, bool value) { buffer_append(out, (Text){value ? "\1" : "", 1}); }

static void put_optional_number(TextBuffer *out, int64_t number, bool is_present) {
    if (put_presence(out, is_present))
        avro_put_long(out, number);
}

static void put_optional_text(TextBuffer *out, Text text) {
    if (put_presence(out, text.data))
        avro_put_text(out, text);
}

static void put_optional_numbers(TextBuffer *out, Numbers numbers) {
    if (!put_presence(out, numbers.count))
        return;
    avro_put_long(out, numbers.count);
    FOR_EACH (number, numbers)
        avro_put_long(out, number);
    avro_put_long(out, 0);
}

static size_t fixed_bytes(const Type *type, Arena *arena) {
    return type->kind == TYPE_UUID
               ? 16
               : value_to_bytes(type, (Value){.integer = type_max_value(type)}, arena).size;
}

static json_t *partition_type(const PartitionField *field, Arena *arena) {
    const Type *type = field->type;
    TypeKind kind = type->kind;
    if (kind == TYPE_DECIMAL || kind == TYPE_UUID) {
        json_t *fixed =
            json_pack("{ss so si ss}", "type", "fixed", "name", json_sprintf("fixed_%d", field->id), "size",
                      (int)fixed_bytes(type, arena), "logicalType", kind == TYPE_UUID ? "uuid" : "decimal");
        if (kind == TYPE_DECIMAL)
            json_object_update_new(fixed,
                                   json_pack("{si si}", "precision", type->precision, "scale", type->scale));
        return fixed;
    }
    if (kind == TYPE_TIMESTAMP || kind == TYPE_TIMESTAMP_TZ)
        return json_pack("{ss ss sb}", "type", "long", "logicalType", "timestamp-micros", "adjust-to-utc",
                         kind == TYPE_TIMESTAMP_TZ);
    if (kind == TYPE_DATE || kind == TYPE_TIME)
        return json_pack("{ss ss}", "type", kind == TYPE_DATE ? "int" : "long", "logicalType",
                         kind == TYPE_DATE ? "date" : "time-micros");
    static const char *const names[] = {
        [TYPE_BOOLEAN] = "boolean", [TYPE_INTEGER] = "int",   [TYPE_BIGINT] = "long",
        [TYPE_REAL] = "float",      [TYPE_DOUBLE] = "double", [TYPE_VARCHAR] = "string",
        [TYPE_VARBINARY] = "bytes"};
    return json_string(names[kind]);
}

static void put_partition_value(TextBuffer *out, const Type *type, Value value) {
    if (!put_presence(out, !value.is_null))
        return;
    Text bytes = value_to_bytes(type, value, out->arena);
    if (type->kind == TYPE_DECIMAL)
        for (size_t size = fixed_bytes(type, out->arena); size > bytes.size; size--)
            buffer_append(out, (Text){value.integer < 0 ? "\xff" : "", 1});
    if (type->layout == LAYOUT_STR)
        avro_put_text(out, bytes);
    else if (type_is_float(type) || type->kind == TYPE_DECIMAL || type->kind == TYPE_UUID ||
             type->kind == TYPE_BOOLEAN)
        buffer_append(out, bytes);
    else
        avro_put_long(out, (int64_t)stored_integer(type, value));
}

// Avro's names have only letters, digits and underscores.
static const char *avro_name(const char *name, Arena *arena) {
    TextBuffer out = {.arena = arena};
    buffer_puts(&out, !*name || isdigit((unsigned char)*name) ? "_" : "");
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        buffer_printf(&out, *at < 128 && (isalnum(*at) || *at == '_') ? "%c" : "_x%X", *at);
    return out.data;
}

static json_t *file_type(const PartitionSpec *spec, bool is_first_version, Arena *arena) {
    json_t *file = record_type(2), *partition = record_type(102);
    FOR_EACH (field, spec->fields)
        add_optional(partition, avro_name(field.name, arena), field.id, partition_type(&field, arena));
    if (!is_first_version)
        add_required(file, "content", 134, json_string("int"));
    add_required(file, "file_path", 100, json_string("string"));
    add_required(file, "file_format", 101, json_string("string"));
    add_required(file, "partition", 102, partition);
    add_required(file, "record_count", 103, json_string("long"));
    add_required(file, "file_size_in_bytes", 104, json_string("long"));
    if (is_first_version)
        add_required(file, "block_size_in_bytes", 105, json_string("long"));
    for (uint32_t i = 0; i < COUNT_OF(metric_maps); i++) {
        const MetricMap *map = &metric_maps[i];
        json_t *entry = record_type(map->id);
        json_object_set_new(entry, "name", json_sprintf("k%d_v%d", map->key_id, map->value_id));
        add_required(entry, "key", map->key_id, json_string("int"));
        add_required(entry, "value", map->value_id, json_string(i < METRIC_COUNTS ? "long" : "bytes"));
        add_optional(file, map->name, map->id,
                     json_pack("{ss so ss}", "type", "array", "items", entry, "logicalType", "map"));
    }
    add_optional(file, "key_metadata", 131, json_string("bytes"));
    add_optional(file, "split_offsets", 132, array_type(133, json_string("long")));
    if (!is_first_version)
        add_optional(file, "equality_ids", 135, array_type(136, json_string("int")));
    add_optional(file, "sort_order_id", 140, json_string("int"));
    return file;
}

static bool has_metric(const ColumnMetrics *metrics, uint32_t which) {
    return which < METRIC_COUNTS ? metrics->counts[which] >= 0
                                 : metrics->bounds[which - METRIC_COUNTS].data != NULL;
}

static void put_metrics(TextBuffer *out, const ContentFile *file, uint32_t which) {
    int64_t count = 0;
    FOR_EACH (metrics, file->columns)
        count += has_metric(&metrics, which);
    put_presence(out, true);
    if (count)
        avro_put_long(out, count);
    FOR_EACH (metrics, file->columns) {
        if (!has_metric(&metrics, which))
            continue;
        avro_put_long(out, metrics.id);
        if (which < METRIC_COUNTS)
            avro_put_long(out, metrics.counts[which]);
        else
            avro_put_text(out, metrics.bounds[which - METRIC_COUNTS]);
    }
    avro_put_long(out, 0);
}

static void put_file(TextBuffer *out, const PartitionSpec *spec, const ContentFile *file,
                     bool is_first_version) {
    if (!is_first_version)
        avro_put_long(out, file->content);
    avro_put_text(out, text_of(file->path));
    avro_put_text(out, text_of(file->format));
    FOR_EACH (field, spec->fields)
        put_partition_value(out, field.type, file->partition[field_at]);
    avro_put_long(out, file->row_count);
    avro_put_long(out, file->size_bytes);
    if (is_first_version)
        avro_put_long(out, OLD_BLOCK_BYTES);
    for (uint32_t i = 0; i < COUNT_OF(metric_maps); i++)
        put_metrics(out, file, i);
    put_optional_text(out, file->key_metadata);
    put_optional_numbers(out, file->split_offsets);
    if (!is_first_version)
        put_optional_numbers(out, file->equality_ids);
    put_optional_number(out, file->sort_order_id, file->sort_order_id >= 0);
}

static PartitionSummary summarise(const Type *type, uint32_t position, ContentFiles files, Arena *arena) {
    PartitionSummary summary = {0};
    Value bounds[2] = {{.is_null = true}, {.is_null = true}};
    FOR_EACH (file, files) {
        Value value = file.partition[position];
        bool is_nan = !value.is_null && type_is_float(type) && isnan(value.number);
        summary.has_null |= value.is_null;
        summary.may_have_nan |= is_nan;
        for (int side = LOWER; side <= UPPER && !value.is_null && !is_nan; side++)
            if (bounds[side].is_null ||
                value_compare(type, value, bounds[side]) * (side == UPPER ? 1 : -1) > 0)
                bounds[side] = value;
    }
    for (int side = LOWER; side <= UPPER && !bounds[side].is_null; side++)
        summary.bounds[side] = type_is_float(type) ? value_to_bound(type, bounds[side], side, arena)
                                                   : value_to_bytes(type, bounds[side], arena);
    return summary;
}

static json_t *entry_type(const PartitionSpec *spec, bool is_first_version, Arena *arena) {
    json_t *entry = json_kept(arena, record_type(0));
    json_object_set_new(entry, "name", json_string("manifest_entry"));
    add_required(entry, "status", 0, json_string("int"));
    (is_first_version ? add_required : add_optional)(entry, "snapshot_id", 1, json_string("long"));
    if (!is_first_version) {
        add_optional(entry, "sequence_number", 3, json_string("long"));
        add_optional(entry, "file_sequence_number", 4, json_string("long"));
    }
    add_required(entry, "data_file", 2, file_type(spec, is_first_version, arena));
    return entry;
}

Text manifest_encode(const TableMetadata *metadata, const PartitionSpec *spec, ContentFiles files,
                     Arena *arena, Manifest *out) {
    bool is_first_version = metadata->format_version == 1;
    *out = (Manifest){.spec_id = spec->id,
                      .min_sequence = -1,
                      .has_deletes = files.count && files.items[0].content != CONTENT_DATA};
    // A spec's sources must be in the schema that is beside it. Writing JSON marks it, so threads copy it.
    const Schema *schema = metadata->schema;
    FOR_EACH (field, spec->fields)
        while (schema > metadata->schemas.items && field.transform != TRANSFORM_VOID &&
               !schema_find(&schema->root, field.source_id, arena, NULL))
            schema--;
    const char *header[] = {"schema",
                            json_to_string(arena, json_kept(arena, json_deep_copy(schema->json))),
                            "schema-id",
                            string_format(arena, "%d", schema->id),
                            "partition-spec",
                            json_to_string(arena, json_kept(arena, json_deep_copy(spec->json))),
                            "partition-spec-id",
                            string_format(arena, "%d", spec->id),
                            "format-version",
                            is_first_version ? "1" : "2",
                            "content",
                            out->has_deletes ? "deletes" : "data"};
    AvroWriter writer = avro_writer(arena, json_to_string(arena, entry_type(spec, is_first_version, arena)),
                                    (NameList){header, COUNT_OF(header), 0});
    FOR_EACH (file, files) {
        avro_put_long(&writer.block, file.status);
        if (!is_first_version)
            put_presence(&writer.block, true);
        avro_put_long(&writer.block, file.snapshot_id);
        if (!is_first_version) {
            put_optional_number(&writer.block, file.sequence, file.sequence >= 0);
            put_optional_number(&writer.block, file.file_sequence, file.file_sequence >= 0);
        }
        put_file(&writer.block, spec, &file, is_first_version);
        avro_end_record(&writer);
        out->file_counts[file.status]++;
        out->row_counts[file.status] += file.row_count;
        if (file.status != STATUS_DELETED && file.sequence >= 0 &&
            (out->min_sequence < 0 || file.sequence < out->min_sequence))
            out->min_sequence = file.sequence;
    }
    FOR_EACH (field, spec->fields)
        LIST_PUSH(arena, &out->partitions, summarise(field.type, field_at, files, arena));
    Text bytes = avro_finish(&writer);
    out->size_bytes = (int64_t)bytes.size;
    return bytes;
}

static const EntryStatus listed_statuses[] = {STATUS_ADDED, STATUS_EXISTING, STATUS_DELETED};

static json_t *list_type(bool is_first_version, Arena *arena) {
    static const char *const statuses[] = {"existing", "added", "deleted"};
    json_t *manifest = json_kept(arena, record_type(0)), *summary = record_type(508);
    json_object_set_new(manifest, "name", json_string("manifest_file"));
    add_required(manifest, "manifest_path", 500, json_string("string"));
    add_required(manifest, "manifest_length", 501, json_string("long"));
    add_required(manifest, "partition_spec_id", 502, json_string("int"));
    if (!is_first_version) {
        add_required(manifest, "content", 517, json_string("int"));
        add_required(manifest, "sequence_number", 515, json_string("long"));
        add_required(manifest, "min_sequence_number", 516, json_string("long"));
    }
    add_required(manifest, "added_snapshot_id", 503, json_string("long"));
    for (int i = 0; i < 6; i++) {
        EntryStatus status = listed_statuses[i % 3];
        add_required(manifest,
                     string_format(arena, "%s_%s_count", statuses[status], i < 3 ? "files" : "rows"),
                     (i < 3 ? file_count_ids : row_count_ids)[status], json_string(i < 3 ? "int" : "long"));
    }
    add_required(summary, "contains_null", 509, json_string("boolean"));
    add_optional(summary, "contains_nan", 518, json_string("boolean"));
    add_optional(summary, "lower_bound", 510, json_string("bytes"));
    add_optional(summary, "upper_bound", 511, json_string("bytes"));
    add_optional(manifest, "partitions", 507, array_type(508, summary));
    return manifest;
}

static void put_manifest(TextBuffer *out, const Manifest *manifest, bool is_first_version) {
    avro_put_text(out, text_of(manifest->path));
    avro_put_long(out, manifest->size_bytes);
    avro_put_long(out, manifest->spec_id);
    if (!is_first_version) {
        avro_put_long(out, manifest->has_deletes);
        avro_put_long(out, manifest->sequence);
        avro_put_long(out, manifest->min_sequence);
    }
    avro_put_long(out, manifest->snapshot_id);
    for (int i = 0; i < 6; i++)
        avro_put_long(out, (i < 3 ? manifest->file_counts : manifest->row_counts)[listed_statuses[i % 3]]);
    put_presence(out, true);
    if (manifest->partitions.count)
        avro_put_long(out, manifest->partitions.count);
    FOR_EACH (summary, manifest->partitions) {
        put_boolean(out, summary.has_null);
        put_presence(out, true);
        put_boolean(out, summary.may_have_nan);
        put_optional_text(out, summary.bounds[LOWER]);
        put_optional_text(out, summary.bounds[UPPER]);
    }
    avro_put_long(out, 0);
}

Text manifest_list_encode(const TableMetadata *metadata, const json_t *snapshot, Manifests manifests,
                          Arena *arena) {
    bool is_first_version = metadata->format_version == 1;
    int64_t parent = json_number_or(snapshot, "parent-snapshot-id", NO_SNAPSHOT);
    const char *header[] = {"format-version",
                            is_first_version ? "1" : "2",
                            "snapshot-id",
                            string_format(arena, "%" PRId64, snapshot_id_of(snapshot)),
                            "parent-snapshot-id",
                            parent == NO_SNAPSHOT ? "null" : string_format(arena, "%" PRId64, parent),
                            "sequence-number",
                            string_format(arena, "%" PRId64, json_number_or(snapshot, "sequence-number", 0))};
    AvroWriter writer = avro_writer(arena, json_to_string(arena, list_type(is_first_version, arena)),
                                    (NameList){header, COUNT_OF(header), 0});
    FOR_EACH (manifest, manifests) {
        put_manifest(&writer.block, &manifest, is_first_version);
        avro_end_record(&writer);
    }
    return avro_finish(&writer);
}
