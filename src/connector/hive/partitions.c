// connector/hive/partitions.c: finds the partitions that a scan can match, and lists their files.
#include "base/names.h"
#include "connector/files/partition_path.h"
#include "connector/hive/table.h"
#include "connector/lake/listing.h"
#include "spi/row_table.h"
#include "storage/locations.h"

#include <stdlib.h>

NameList partition_name_values(const char *name, Arena *arena) {
    NameList values = {0};
    for (const char *at = name; (at = strchr(at, '='));) {
        Text escaped = {at + 1, strcspn(at + 1, "/")};
        LIST_PUSH(arena, &values, partition_unescape(arena, escaped).data);
        at = escaped.data + escaped.size;
    }
    return values;
}

static Value *parse_values(const HiveTable *table, NameList spellings, Error *err) {
    if (spellings.count != table->first_fact - table->first_key)
        return fail_null(err, ERR_HIVE_INVALID_PARTITION_VALUE,
                         "A partition of %s.%s has %u values for %u keys", table->name.schema,
                         table->name.table, spellings.count, table->first_fact - table->first_key);
    Value *values = ARENA_ARRAY(table->arena, Value, spellings.count + 1);
    FOR_EACH (spelling, spellings) {
        const ColumnDef *key = &table->base.table.columns.items[table->first_key + spelling_at];
        TRY(partition_value_parse(table->arena, key->name, key->type, text_of(spelling), &values[spelling_at],
                                  err));
    }
    return values;
}

bool hive_list_partitions(HiveTable *table, Error *err) {
    Arena *arena = table->arena;
    MetastoreReply reply;
    NameList names = {0};
    if (table->has_names)
        return true;
    journal_open(&table->journal, table->base.storage, table_location(table->stored), arena);
    if (table->first_key == table->first_fact) {
        LIST_PUSH(arena, &names, "");
    } else {
        TRY(METASTORE_CALL(&table->connector->metastore, "get_partition_names", arena, &reply, err,
                           wire_string(arena, table->name.schema), wire_string(arena, table->name.table),
                           wire_number(arena, WIRE_I16, -1)));
        wire_append_strings(reply.value, arena, &names);
    }
    table->names.count = 0;
    FOR_EACH (name, names) {
        PartitionName known = {name, parse_values(table, partition_name_values(name, arena), err), false};
        TRY(known.values && budget_check(arena_budget(arena), err));
        LIST_PUSH(arena, &table->names, arena_copy(arena, &known, sizeof known));
    }
    return table->has_names = true;
}

bool hive_partitions_table(HiveTable *subject, Table **out, Error *err) {
    uint32_t key_count = subject->first_fact - subject->first_key;
    *out = NULL;
    if (!key_count)
        return true;
    TRY(hive_list_partitions(subject, err));
    RowTable *table = ARENA_NEW(subject->arena, RowTable);
    *table = (RowTable){.table = {.ops = &row_table_ops, .subject = &subject->base.table},
                        .rows.arena = subject->arena};
    for (uint32_t i = 0; i < key_count; i++)
        row_table_add_column(table, subject->base.table.columns.items[subject->first_key + i]);
    FOR_EACH (known, subject->names)
        for (uint32_t i = 0; i < key_count; i++)
            LIST_PUSH(subject->arena, &table->rows.cells, known->values[i]);
    *out = &table->table;
    return true;
}

static const char *kept(Arena *arena, const char *string) { return text_to_string(arena, text_of(string)); }

// Spark's parameters are long, and mean nothing to a format.
static void add_options(Arena *arena, const Wire *map, Options *out) {
    Wires parts = wire_parts(map);
    for (uint32_t i = 0; i + 1 < parts.count; i += 2) {
        const char *name = name_lower(arena, text_of(wire_text(parts.items[i], "")));
        if (strncmp(name, "spark.", 6) != 0 && !option_find(*out, name))
            LIST_PUSH(arena, out, option_of_string(name, kept(arena, wire_text(parts.items[i + 1], ""))));
    }
}

static bool describe_layout(const HiveTable *table, const Wire *storage, PartitionLayout *out, Error *err) {
    const HiveFormat *format = hive_format_of(storage);
    const Wire *serde = wire_field(storage, STORAGE_SERDE);
    if (!format)
        return fail_with(err, ERR_NOT_SUPPORTED, "%s.%s is stored by %s with %s, which is not supported",
                         table->name.schema, table->name.table, wire_text_at(storage, STORAGE_INPUT),
                         wire_text_at(serde, SERDE_CLASS));
    bool is_sparks = table_parameter(table->stored, "spark.sql.sources.provider", NULL);
    bool by_name = format->format == &parquet_format
                       ? table->connector->parquet_by_name
                       : format->format == &orc_format && (table->connector->orc_by_name || is_sparks);
    out->format = (uint32_t)(format - hive_formats);
    out->match = by_name ? MATCH_NAME : MATCH_POSITION;
    if (!format->format->counts_rows) {
        add_options(table->arena, wire_field(table->stored, TABLE_PARAMETERS), &out->options);
        add_options(table->arena, wire_field(serde, SERDE_PARAMETERS), &out->options);
    }
    return true;
}

// One partition's folder, which a thread lists.
typedef struct Folder {
    const HiveConnector *connector;
    const Wire *storage;
    Arena *arena;
    Partition partition;
    Entries files;
} Folder;

static const char *folder_path(const Folder *folder) {
    return wire_text_at(folder->storage, STORAGE_LOCATION);
}

static bool list_files(Folder *folder, const char *path, const Trail *trail, Error *err) {
    const Storage *storage = folder->connector->storage;
    Entries entries = {0};
    TRY(list_paths(storage, path, folder->arena, &entries, err) &&
        check_no_table(storage, path, entries, folder->arena, err));
    FOR_EACH (entry, entries) {
        if (name_is_hidden(path_name(entry.name)))
            continue;
        if (entry.kind != ENTRY_FOLDER && entry.size_bytes)
            LIST_PUSH(folder->arena, &folder->files, entry);
        else if (entry.kind == ENTRY_FOLDER && folder->connector->is_recursive &&
                 !trail_contains(trail, &entry))
            TRY(list_files(folder, entry.name, &(Trail){entry.identity, trail}, err));
    }
    return true;
}

// In an object store, an empty folder and a missing one are the same.
static bool list_folder(void *context, uint32_t index, Error *err) {
    Folder *folder = &((Folder *)context)[index];
    const Storage *storage = folder->connector->storage;
    const char *path = path_without_last_slashes(folder->arena, folder_path(folder));
    Entry entry;
    TRY(location_is_absolute(path) ||
        fail_with(err, ERR_HIVE_FILE_NOT_FOUND,
                  "The metastore gives '%s' as a location, which is not absolute", path));
    if (list_files(folder, path, NULL, err))
        return true;
    TRY(storage->examine(storage, path, &entry, &(Error){0}) && entry.kind == ENTRY_MISSING);
    return storage_is_remote(storage, path) || folder->connector->ignores_absent ||
           fail_with(err, ERR_HIVE_FILE_NOT_FOUND, "Partition location does not exist: %s", path);
}

// `stored` is a partition, or a table without keys.
static bool describe_folder(const HiveTable *table, const Wire *stored, Arena *scratch, Folder *out,
                            Error *err) {
    bool is_table = stored == table->stored;
    const Wire *parameters = wire_field(stored, is_table ? TABLE_PARAMETERS : PARTITION_PARAMETERS);
    Partition *partition = &out->partition;
    *out = (Folder){.connector = table->connector,
                    .storage = wire_field(stored, is_table ? TABLE_STORAGE : PARTITION_STORAGE),
                    .arena = arena_child(scratch)};
    FOR_EACH (value, wire_parts(is_table ? NULL : wire_field(stored, PARTITION_VALUES)))
        LIST_PUSH(table->arena, &partition->layout.spellings, kept(table->arena, wire_text(value, "")));
    partition->stated_rows = MAX(strtod(wire_lookup(parameters, "numRows", "0"), NULL),
                                 strtod(wire_lookup(parameters, "spark.sql.statistics.numRows", "0"), NULL));
    return (partition->values = parse_values(table, partition->layout.spellings, err)) &&
           describe_layout(table, out->storage, &partition->layout, err);
}

static bool has_tagged_files(const Folder *folders, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        FOR_EACH (file, folders[i].files)
            if (journal_may_hide(file.name))
                return true;
    return false;
}

// All of the batch is loaded, or none.
static bool load_batch(HiveTable *table, PartitionNames batch, Arena *scratch, Error *err) {
    Wires stored = {&table->stored, 1, 0};
    NameList names = {0};
    FOR_EACH (known, batch)
        LIST_PUSH(scratch, &names, known->name);
    TRY(table->first_key == table->first_fact ||
        metastore_partitions(&table->connector->metastore, table->name, names, scratch, &stored, err));
    if (stored.count != batch.count)
        return fail_with(err, ERR_TRANSACTION_CONFLICT,
                         "A partition of %s.%s was dropped while the query was planned", table->name.schema,
                         table->name.table);
    Folder *folders = ARENA_ARRAY(scratch, Folder, stored.count);
    FOR_EACH (object, stored)
        TRY(describe_folder(table, object, scratch, &folders[object_at], err));
    TRY(storage_for_each(table->base.storage, folder_path(folders), stored.count, list_folder, folders, err));
    TRY(!has_tagged_files(folders, stored.count) || journal_refresh(&table->journal, scratch, err));
    FOR_EACH (known, batch) {
        Partition partition = folders[known_at].partition;
        FOR_EACH (file, folders[known_at].files) {
            if (journal_hides(&table->journal, file.name))
                continue;
            file.name = kept(table->arena, file.name);
            LIST_PUSH(table->arena, &partition.files, file);
        }
        LIST_PUSH(table->arena, &table->partitions, partition);
        known->is_loaded = true;
    }
    return budget_check(arena_budget(table->arena), err);
}

bool hive_load_partitions(HiveTable *table, PartitionNames names, Error *err) {
    Arena *scratch = arena_create(arena_budget(table->arena));
    bool ok = true;
    for (uint32_t next = 0; ok && next < names.count; arena_reset(scratch)) {
        PartitionNames batch = {0};
        for (; next < names.count && batch.count < PARTITION_BATCH; next++)
            if (!names.items[next]->is_loaded)
                LIST_PUSH(scratch, &batch, names.items[next]);
        ok = !batch.count || load_batch(table, batch, scratch, err);
    }
    arena_destroy(scratch);
    return ok;
}

bool hive_partition_may_match(const HiveTable *table, const Scan *scan, const Value *values) {
    for (uint32_t i = 0; scan && i < scan->column_count; i++) {
        uint32_t column = scan->columns[i];
        TRY(column < table->first_key || column >= table->first_fact ||
            scan_may_have(scan, i, table->base.table.columns.items[column].type,
                          values[column - table->first_key]));
    }
    return true;
}

bool hive_prepare_scan(Table *base, const Scan *scan, Error *err) {
    HiveTable *table = (HiveTable *)base;
    PartitionNames wanted = {0};
    TRY(hive_list_partitions(table, err));
    FOR_EACH (known, table->names)
        if (hive_partition_may_match(table, scan, known->values))
            LIST_PUSH(table->arena, &wanted, known);
    return hive_load_partitions(table, wanted, err);
}
