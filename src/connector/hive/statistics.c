// connector/hive/statistics.c: the planner's estimates, from the metastore and from a few partitions' files.
#include "base/hash.h"
#include "connector/hive/table.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLED_PARTITIONS = 8 };

// The kinds of ColumnStatisticsData that differ from the rest. All have their count of nulls in field 3.
enum { OF_BOOLEAN = 1, OF_LONG, OF_DOUBLE, OF_STRING, OF_BINARY, OF_DATE = 7 };
enum { LOW = 1, HIGH, AVERAGE_LENGTH = 2, NULLS, DISTINCT };

static PartitionNames sample_names(const HiveTable *table) {
    PartitionNames sample = {0};
    uint32_t stride = (table->names.count + SAMPLED_PARTITIONS - 1) / SAMPLED_PARTITIONS;
    for (uint32_t i = 0; i < table->names.count; i += stride)
        LIST_PUSH(table->arena, &sample, table->names.items[i]);
    return sample;
}

static bool measure_rows_per_byte(const HiveTable *table, const Partition *partition, double *out,
                                  Error *err) {
    const Format *format = hive_formats[partition->layout.format].format;
    const Entry *largest = partition->files.items;
    FOR_EACH (entry, partition->files)
        largest = entry.size_bytes > largest->size_bytes ? &partition->files.items[entry_at] : largest;
    Arena *scratch = arena_create(arena_budget(table->arena));
    File *source = storage_open_known(table->base.storage, largest, scratch, err);
    const DataFile *file =
        source ? data_file_open(format, source, partition->layout.options,
                                format->counts_rows ? (FileFields){0} : table->declared, scratch, err)
               : NULL;
    *out = file ? file->row_count / (double)largest->size_bytes : 0;
    bool ok = file;
    arena_destroy(scratch);
    return ok;
}

static bool estimate_rows(HiveTable *table, Error *err) {
    double rows = 0, rows_per_byte = 0;
    TRY(hive_list_partitions(table, err) && hive_load_partitions(table, sample_names(table), err));
    FOR_EACH (partition, table->partitions) {
        if (partition.stated_rows > 0 && isfinite(partition.stated_rows)) {
            rows += partition.stated_rows;
            continue;
        }
        TRY(rows_per_byte > 0 || !partition.files.count ||
            measure_rows_per_byte(table, &partition, &rows_per_byte, err));
        FOR_EACH (file, partition.files)
            rows += rows_per_byte * (double)file.size_bytes;
    }
    table->row_count = round(rows * table->names.count / MAX(table->partitions.count, 1));
    return true;
}

bool hive_row_count(Table *base, double *count, Error *err) {
    HiveTable *table = (HiveTable *)base;
    TRY(table->row_count >= 0 || estimate_rows(table, err));
    *count = table->row_count;
    return true;
}

// A table with keys has them for each partition, and the metastore merges those of a sample.
static bool fetch_statistics(HiveTable *table, Error *err) {
    Arena *arena = table->arena;
    bool has_keys = table->first_key < table->first_fact;
    NameList columns = {0}, partitions = {0};
    MetastoreReply reply;
    table->has_statistics = true;
    FOR_EACH (field, table->declared)
        LIST_PUSH(arena, &columns, field.name);
    FOR_EACH (known, sample_names(table))
        LIST_PUSH(arena, &partitions, known->name);
    Wire *request =
        WIRE_STRUCT_OF(arena, wire_string(arena, table->name.schema), wire_string(arena, table->name.table),
                       wire_strings(arena, columns), has_keys ? wire_strings(arena, partitions) : NULL, NULL,
                       wire_string(arena, has_keys ? NULL : "hive"));
    TRY(METASTORE_CALL(&table->connector->metastore,
                       has_keys ? "get_aggr_stats_for" : "get_table_statistics_req", arena, &reply, err,
                       request));
    table->statistics = wire_parts_at(reply.value, 1);
    table->described_rows =
        table->row_count *
        (has_keys ? (double)wire_integer(wire_field(reply.value, 2), 0) / table->names.count : 1);
    return true;
}

static bool read_bound(const Wire *data, int id, const Type *type, Value *out) {
    const Wire *bound = wire_field(data, id);
    if (data->id == OF_DOUBLE && type_is_float(type))
        return !isnan(out->number = wire_double(bound, NAN));
    bool is_date = data->id == OF_DATE && type->kind == TYPE_DATE;
    TRY(is_date || (data->id == OF_LONG && type_is_integer(type)));
    out->integer = wire_integer(is_date ? wire_field(bound, 1) : bound, INT64_MIN);
    return out->integer != INT64_MIN;
}

static void read_statistics(const HiveTable *table, const Wire *data, const Type *type,
                            ColumnStatistics *out) {
    double nulls = (double)wire_integer(wire_field(data, NULLS), -1);
    out->null_fraction = nulls < 0 ? -1 : MIN(nulls / MAX(table->described_rows, 1), 1);
    out->distinct_count = data->id == OF_BOOLEAN ? 2 : (double)wire_integer(wire_field(data, DISTINCT), -1);
    if (data->id == OF_STRING || data->id == OF_BINARY)
        out->average_bytes = wire_double(wire_field(data, AVERAGE_LENGTH), -1);
    out->has_range = table->names.count <= SAMPLED_PARTITIONS && read_bound(data, LOW, type, &out->min) &&
                     read_bound(data, HIGH, type, &out->max);
}

static double spark_statistic(const HiveTable *table, const char *column, const char *name) {
    const char *key = string_format(table->arena, "spark.sql.statistics.colStats.%s.%s", column, name);
    return (double)strtoll(table_parameter(table->stored, key, "-1"), NULL, 10);
}

static void describe_key(const HiveTable *table, uint32_t key, const Type *type, ColumnStatistics *out) {
    Arena *scratch = arena_create(arena_budget(table->arena));
    Map seen = {.arena = scratch};
    double nulls = 0;
    FOR_EACH (known, table->names) {
        Value value = known->values[key];
        nulls += value.is_null;
        if (value.is_null)
            continue;
        uint64_t hash = hash_text(
            type->layout == LAYOUT_STR ? value.text : (Text){(const char *)&value.integer, sizeof(int64_t)});
        if (!map_get(&seen, hash))
            map_put(&seen, hash, known);
        out->min = !out->has_range || value_compare(type, value, out->min) < 0 ? value : out->min;
        out->max = !out->has_range || value_compare(type, value, out->max) > 0 ? value : out->max;
        out->has_range = true;
    }
    out->distinct_count = seen.count;
    out->null_fraction = nulls / table->names.count;
    arena_destroy(scratch);
}

bool hive_column_statistics(Table *base, uint32_t position, ColumnStatistics *out, Error *err) {
    HiveTable *table = (HiveTable *)base;
    const ColumnDef *column = &base->columns.items[position];
    double rows;
    TRY(hive_row_count(base, &rows, err));
    if (!rows || !column->type || position >= table->first_fact)
        return true;
    if (position >= table->first_key) {
        describe_key(table, position - table->first_key, column->type, out);
        return true;
    }
    TRY(table->has_statistics || fetch_statistics(table, err));
    double nulls = spark_statistic(table, column->name, "nullCount");
    out->distinct_count = spark_statistic(table, column->name, "distinctCount");
    out->null_fraction = nulls < 0 ? -1 : MIN(nulls / rows, 1);
    FOR_EACH (object, table->statistics) {
        const Wire *choice = wire_field(object, 3);
        if (strcmp(wire_text_at(object, 1), column->name) == 0 && choice && choice->type == WIRE_STRUCT &&
            choice->parts.count)
            read_statistics(table, choice->parts.items[0], column->type, out);
    }
    out->distinct_count = MIN(out->distinct_count, rows);
    return true;
}
