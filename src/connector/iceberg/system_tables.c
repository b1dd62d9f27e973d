// connector/iceberg/system_tables.c: "table$snapshots" and its kin, with Trino's columns.
#include "base/names.h"
#include "connector/iceberg/table.h"
#include "connector/iceberg/values.h"
#include "spi/row_table.h"
#include "type/nested.h"

typedef LIST(Value) Values;

typedef struct SystemTable {
    RowTable base;
    Arena *arena;
    const IcebergTable *subject;
    Error *err;
    bool failed; // to pack a value
} SystemTable;

static const Value null = {.is_null = true};

static const Type *add_column(SystemTable *table, const char *name, const Type *type) {
    row_table_add_column(&table->base, (ColumnDef){.name = name, .type = type});
    return type;
}

static void put(SystemTable *table, Value value) { LIST_PUSH(table->arena, &table->base.rows.cells, value); }
static Value number_or_null(int64_t number) { return number < 0 ? null : (Value){.integer = number}; }
static Value string_or_null(const char *string) { return string ? (Value){.text = text_of(string)} : null; }

static void put_snapshot(SystemTable *table, int64_t id) {
    put(table, id == NO_SNAPSHOT ? null : (Value){.integer = id});
}

// `keys` are only for a map.
static Value packed(SystemTable *table, const Type *type, Values keys, Values values) {
    Value out = {0};
    table->failed |= !(type->kind == TYPE_MAP ? pack_map(table->arena, type, keys.items, values.items,
                                                         values.count, &out.text, table->err)
                       : type->kind == TYPE_ARRAY
                           ? pack_array(table->arena, type, values.items, values.count, &out.text, table->err)
                           : pack_row(table->arena, type, values.items, &out.text, table->err));
    return table->failed ? null : out;
}

static const Type *add_times(SystemTable *table, const char *time_name) {
    const Type *time = add_column(table, time_name, type_sized(table->arena, TYPE_TIMESTAMP_TZ, 3));
    add_column(table, "snapshot_id", &type_bigint);
    add_column(table, "parent_id", &type_bigint);
    return time;
}

static void put_times(SystemTable *table, const Type *time, const json_t *entry, const json_t *snapshot) {
    put(table, value_of_stored(time, (int128)json_number_or(entry, "timestamp-ms", 0) * 1000));
    put_snapshot(table, snapshot_id_of(entry));
    put_snapshot(table, json_number_or(snapshot, "parent-snapshot-id", NO_SNAPSHOT));
}

static bool fill_snapshots(SystemTable *table) {
    const Type *time = add_times(table, "committed_at");
    add_column(table, "operation", &type_varchar);
    add_column(table, "manifest_list", &type_varchar);
    const Type *map = add_column(table, "summary", type_map(table->arena, &type_varchar, &type_varchar));
    JSON_EACH (snapshot, json_object_get(table->subject->metadata->json, "snapshots")) {
        json_t *summary = json_object_get(snapshot, "summary"), *value;
        Values keys = {0}, values = {0};
        const char *key;
        json_object_foreach (summary, key, value) {
            if (strcmp(key, "operation") == 0)
                continue;
            LIST_PUSH(table->arena, &keys, string_or_null(key));
            LIST_PUSH(table->arena, &values, string_or_null(json_string_value(value)));
        }
        put_times(table, time, snapshot, snapshot);
        put(table, string_or_null(json_text_or(summary, "operation", NULL)));
        put(table, string_or_null(json_text_or(snapshot, "manifest-list", NULL)));
        put(table, packed(table, map, keys, values));
    }
    return true;
}

static bool fill_history(SystemTable *table) {
    const TableMetadata *metadata = table->subject->metadata;
    const Type *time = add_times(table, "made_current_at");
    add_column(table, "is_current_ancestor", &type_boolean);
    Map by_id = {.arena = table->arena}, ancestors = {.arena = table->arena};
    JSON_EACH (snapshot, json_object_get(metadata->json, "snapshots"))
        map_put(&by_id, (uint64_t)snapshot_id_of(snapshot), snapshot);
    for (const json_t *snapshot = metadata_current_snapshot(metadata);
         snapshot && !map_get(&ancestors, (uint64_t)snapshot_id_of(snapshot));
         snapshot = map_get(&by_id, (uint64_t)json_number_or(snapshot, "parent-snapshot-id", NO_SNAPSHOT)))
        map_put(&ancestors, (uint64_t)snapshot_id_of(snapshot), snapshot);
    JSON_EACH (entry, json_object_get(metadata->json, "snapshot-log")) {
        put_times(table, time, entry, map_get(&by_id, (uint64_t)snapshot_id_of(entry)));
        put(table, (Value){.integer = map_get(&ancestors, (uint64_t)snapshot_id_of(entry)) != NULL});
    }
    return true;
}

static bool fill_properties(SystemTable *table) {
    add_column(table, "key", &type_varchar);
    add_column(table, "value", &type_varchar);
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(table->subject->metadata->json, "properties"), key, value) {
        put(table, string_or_null(key));
        put(table, string_or_null(json_string_value(value)));
    }
    return true;
}

static bool fill_refs(SystemTable *table) {
    add_column(table, "name", &type_varchar);
    add_column(table, "type", &type_varchar);
    add_column(table, "snapshot_id", &type_bigint);
    add_column(table, "max_reference_age_in_ms", &type_bigint);
    add_column(table, "min_snapshots_to_keep", &type_integer);
    add_column(table, "max_snapshot_age_in_ms", &type_bigint);
    const char *name;
    json_t *ref;
    json_object_foreach (json_object_get(table->subject->metadata->json, "refs"), name, ref) {
        put(table, string_or_null(name));
        put(table, string_or_null(strcmp(json_text_or(ref, "type", ""), "tag") == 0 ? "TAG" : "BRANCH"));
        put_snapshot(table, snapshot_id_of(ref));
        put(table, number_or_null(json_number_or(ref, "max-ref-age-ms", -1)));
        put(table, number_or_null((int32_t)json_number_or(ref, "min-snapshots-to-keep", -1)));
        put(table, number_or_null(json_number_or(ref, "max-snapshot-age-ms", -1)));
    }
    return true;
}

static Value bound_text(SystemTable *table, int32_t id, Text bytes) {
    const FileField *field = schema_find(&table->subject->schema->root, id, table->arena, NULL);
    TextBuffer text = {.arena = table->arena};
    Value value;
    if (!bytes.data || !field || !field->type || !value_from_bytes(field->type, bytes, &value))
        return null;
    value_format(&text, field->type, value);
    return (Value){.text = buffer_text(&text)};
}

static Value metric_map(SystemTable *table, const Type *type, const ContentFile *file, uint32_t which) {
    Values keys = {0}, values = {0};
    FOR_EACH (metrics, file->columns) {
        Value value = which < METRIC_COUNTS
                          ? number_or_null(metrics.counts[which])
                          : bound_text(table, metrics.id, metrics.bounds[which - METRIC_COUNTS]);
        if (value.is_null)
            continue;
        LIST_PUSH(table->arena, &keys, (Value){.integer = metrics.id});
        LIST_PUSH(table->arena, &values, value);
    }
    return packed(table, type, keys, values);
}

static Value number_array(SystemTable *table, const Type *type, Numbers numbers) {
    Values values = {0};
    FOR_EACH (number, numbers)
        LIST_PUSH(table->arena, &values, (Value){.integer = number});
    return values.count ? packed(table, type, values, values) : null;
}

static bool fill_files(SystemTable *table) {
    Arena *arena = table->arena;
    const Type *maps[COUNT_OF(metric_maps)];
    add_column(table, "content", &type_integer);
    add_column(table, "file_path", &type_varchar);
    add_column(table, "file_format", &type_varchar);
    add_column(table, "record_count", &type_bigint);
    add_column(table, "file_size_in_bytes", &type_bigint);
    for (uint32_t i = 0; i < COUNT_OF(maps); i++)
        maps[i] =
            add_column(table, metric_maps[i].name,
                       type_map(arena, &type_integer, i < METRIC_COUNTS ? &type_bigint : &type_varchar));
    add_column(table, "key_metadata", &type_varbinary);
    const Type *offsets = add_column(table, "split_offsets", type_array(arena, &type_bigint));
    const Type *ids = add_column(table, "equality_ids", type_array(arena, &type_integer));
    TRY(contents_load(table->subject->contents, NULL, table->err));
    FOR_EACH (file, contents_all(table->subject->contents, arena)) {
        put(table, number_or_null(file->content));
        put(table, string_or_null(file->path));
        put(table, string_or_null(file->format));
        put(table, number_or_null(file->row_count));
        put(table, number_or_null(file->size_bytes));
        for (uint32_t i = 0; i < COUNT_OF(maps); i++)
            put(table, metric_map(table, maps[i], file, i));
        put(table, file->key_metadata.data ? (Value){.text = file->key_metadata} : null);
        put(table, number_array(table, offsets, file->split_offsets));
        put(table, number_array(table, ids, file->equality_ids));
        TRY(budget_check(arena_budget(arena), table->err));
    }
    return true;
}

// The fields of a row, each with the id of what it stands for.
typedef struct RowShape {
    NameList names;
    TypeList types;
    Numbers ids;
} RowShape;

static void shape_add(RowShape *shape, const char *name, const Type *type, int32_t id, Arena *arena) {
    FOR_EACH (known, shape->ids)
        if (known == id)
            return;
    LIST_PUSH(arena, &shape->names, name_lower(arena, text_of(name)));
    LIST_PUSH(arena, &shape->types, type);
    LIST_PUSH(arena, &shape->ids, id);
}

static const Type *add_row_column(SystemTable *table, const char *name, RowShape shape) {
    return shape.ids.count ? add_column(table, name,
                                        type_compound(table->arena, TYPE_ROW, shape.types, shape.names.items))
                           : NULL;
}

static Value partition_row(SystemTable *table, const Type *type, Numbers ids, const ContentFile *file) {
    Values values = {0};
    FOR_EACH (id, ids) {
        LIST_PUSH(table->arena, &values, null);
        FOR_EACH (field, file->spec->fields)
            if (field.id == id && field.transform != TRANSFORM_VOID &&
                type_equal(field.type, type_field(type, id_at)))
                values.items[id_at] = file->partition[field_at];
    }
    return packed(table, type, values, values);
}

// The least and greatest values, and how many are null and NaN.
static Value column_row(SystemTable *table, const Type *type, int32_t id, FileRefs files) {
    const FileField *column = schema_find(&table->subject->schema->root, id, table->arena, NULL);
    Value row[] = {null, null, {.integer = 0}, {.is_null = !type_is_float(column->type)}};
    FOR_EACH (file, files) {
        const ColumnMetrics *metrics = file_metrics(file, id);
        ValueRange range = file_column_range(file, column);
        if (range.has_range && (row[0].is_null || value_compare(column->type, range.min, row[0]) < 0))
            row[0] = range.min;
        if (range.has_range && (row[1].is_null || value_compare(column->type, range.max, row[1]) > 0))
            row[1] = range.max;
        for (int i = METRIC_NULLS; i <= METRIC_NANS; i++) {
            row[i].is_null |= !metrics || metrics->counts[i] < 0;
            row[i].integer += metrics ? metrics->counts[i] : 0;
        }
    }
    return packed(table, type, (Values){0}, (Values){row, COUNT_OF(row), 0});
}

static RowShape data_shape(const IcebergTable *subject, Arena *arena) {
    static const char *const names[] = {"min", "max", "null_count", "nan_count"};
    RowShape shape = {0};
    FOR_EACH (column, subject->schema->root.children) {
        bool is_shown = column.type && !type_is_nested(column.type);
        FOR_EACH (field, subject->metadata->spec->fields)
            is_shown &= field.source_id != column.id || field.transform != TRANSFORM_IDENTITY;
        const Type *types[] = {column.type, column.type, &type_bigint, &type_bigint};
        if (is_shown)
            shape_add(&shape, column.name,
                      type_compound(arena, TYPE_ROW, (TypeList){types, COUNT_OF(types), 0}, names), column.id,
                      arena);
    }
    return shape;
}

static bool fill_partitions(SystemTable *table) {
    Arena *arena = table->arena;
    RowShape keys = {0}, data = data_shape(table->subject, arena);
    FOR_EACH (spec, table->subject->metadata->specs)
        FOR_EACH (field, spec.fields)
            shape_add(&keys, field.name, field.type, field.id, arena);
    const Type *key_type = add_row_column(table, "partition", keys);
    add_column(table, "record_count", &type_bigint);
    add_column(table, "file_count", &type_bigint);
    add_column(table, "total_size", &type_bigint);
    const Type *data_type = add_row_column(table, "data", data);
    TRY(contents_load(table->subject->contents, NULL, table->err));
    FOR_EACH (files, files_by_partition(contents_all(table->subject->contents, arena), arena)) {
        int64_t rows = 0, size_bytes = 0;
        FOR_EACH (file, *files) {
            rows += file->row_count;
            size_bytes += file->size_bytes;
        }
        if (key_type)
            put(table, partition_row(table, key_type, keys.ids, files->items[0]));
        put(table, number_or_null(rows));
        put(table, number_or_null(files->count));
        put(table, number_or_null(size_bytes));
        Values columns = {0};
        FOR_EACH (id, data.ids)
            LIST_PUSH(arena, &columns, column_row(table, data.types.items[id_at], (int32_t)id, *files));
        if (data_type)
            put(table, packed(table, data_type, columns, columns));
    }
    return true;
}

static const struct {
    const char *suffix;
    bool (*fill)(SystemTable *table);
} kinds[] = {{"$snapshots", fill_snapshots}, {"$history", fill_history}, {"$properties", fill_properties},
             {"$refs", fill_refs},           {"$files", fill_files},     {"$partitions", fill_partitions}};

static size_t kind_of(const char *name) {
    const char *suffix = strrchr(name, '$');
    size_t kind = 0;
    while (kind < COUNT_OF(kinds) && (!suffix || strcmp(kinds[kind].suffix, suffix) != 0))
        kind++;
    return kind;
}

const char *iceberg_subject_name(const char *name, Arena *arena) {
    return kind_of(name) < COUNT_OF(kinds)
               ? text_to_string(arena, (Text){name, (size_t)(strrchr(name, '$') - name)})
               : NULL;
}

Table *iceberg_system_table(const Table *subject, const char *name, Arena *arena, Error *err) {
    SystemTable *table = ARENA_NEW(arena, SystemTable);
    *table =
        (SystemTable){.base = {.table = {.ops = &row_table_ops, .subject = subject}, .rows.arena = arena},
                      .arena = arena,
                      .subject = (const IcebergTable *)subject,
                      .err = err};
    return kinds[kind_of(name)].fill(table) && !table->failed ? &table->base.table : NULL;
}
