// connector/hive/write.c: CREATE TABLE and INSERT.
// A new table's files are out of sight until the metastore knows the table. An INSERT on a disk writes under
// hidden names, and renames at the end. An object store cannot rename, so there they appear one by one.
#include "base/random.h"
#include "base/utf8.h"
#include "connector/files/partition_path.h"
#include "connector/files/sink.h"
#include "connector/hive/table.h"
#include "connector/iceberg/commit.h"
#include "connector/lake/listing.h"
#include "storage/locations.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct HiveWrite {
    TableWrite write;
    const HiveConnector *connector;
    FileSinkSpec spec;
    const char *location;
    const char *refusal; // why it can take no rows; or NULL
    uint32_t first_key;
    char tag[17]; // in the name of each of its files
    bool hides_files;
    // Only on the coordinator:
    Arena *arena;
    Wire *stored;
    bool creates, owns_folder, keeps_files;
    atomic_bool may_have_files;
} HiveWrite;

static bool can_be_stored(Text value) {
    return utf8_is_valid(value) && !memchr(value.data, 0, value.size) &&
           !text_equal(value, text_of(DEFAULT_PARTITION));
}

static const char *name_file(void *context, const Value *partition, Arena *arena, Error *err) {
    const HiveWrite *self = context;
    TextBuffer path = {.arena = arena};
    char suffix[17];
    buffer_printf(&path, "%s/", self->location);
    FOR_EACH (type, self->spec.partition_types) {
        const char *key = self->write.columns.items[self->first_key + type_at].name;
        Value value = partition[type_at];
        if (!value.is_null && type->layout == LAYOUT_STR && !can_be_stored(value.text))
            return fail_null(err, ERR_HIVE_INVALID_PARTITION_VALUE,
                             "Partition key %s has a value that a metastore cannot keep", key);
        partition_name_append(&path, key, type, value);
        buffer_puts(&path, "/");
    }
    random_hex(suffix, sizeof suffix);
    buffer_printf(&path, "%s%s-%s.parquet", self->hides_files ? "." : "", self->tag, suffix);
    return path.data;
}

static PageSink *open_sink(TableWrite *write, const SinkPlace *place, Arena *arena, Error *err) {
    HiveWrite *self = (HiveWrite *)write;
    if (self->refusal)
        return fail_null(err, ERR_NOT_SUPPORTED, "%s", self->refusal);
    self->may_have_files = true;
    return file_sink_open(&self->spec, NULL, place, arena, err);
}

static void write_codec(Codec *codec, HiveWrite *self) {
    hive_columns_codec(codec, &self->write.columns);
    codec_string(codec, &self->location);
    codec_string(codec, &self->refusal);
    CODEC_FIELD(codec, self->first_key);
    CODEC_FIELD(codec, self->tag);
    CODEC_FIELD(codec, self->hides_files);
    codec->failed |= !self->location || self->tag[sizeof self->tag - 1];
    FOR_EACH (column, self->write.columns)
        codec->failed |= !column.type;
}

static Text save(const TableWrite *write, Arena *arena) {
    HiveWrite *self = (HiveWrite *)write;
    Codec codec = codec_writer(arena);
    self->may_have_files = true;
    HiveWrite copy = {.write.columns = write->columns,
                      .location = self->location,
                      .refusal = self->refusal,
                      .first_key = self->first_key,
                      .hides_files = self->hides_files};
    memcpy(copy.tag, self->tag, sizeof copy.tag);
    write_codec(&codec, &copy);
    return buffer_text(&codec.out);
}

static void complete(HiveWrite *self, const HiveConnector *connector, Arena *arena) {
    self->connector = connector;
    self->write.open_sink = open_sink;
    self->write.is_remote = storage_is_remote(connector->storage, self->location);
    self->spec = (FileSinkSpec){.storage = connector->storage,
                                .format = &parquet_format,
                                .is_remote = self->write.is_remote,
                                .name_file = name_file,
                                .context = self};
    FOR_EACH (column, self->write.columns)
        if (column_at < self->first_key)
            LIST_PUSH(arena, &self->spec.columns, file_field_of(arena, column.name, column.type));
        else
            LIST_PUSH(arena, &self->spec.partition_types, column.type);
}

TableWrite *hive_restore_write(Connector *connector, Text saved, Arena *arena, Error *err) {
    HiveWrite *self = ARENA_NEW(arena, HiveWrite);
    Codec codec = codec_reader(arena, saved);
    write_codec(&codec, self);
    if (codec.failed)
        return fail_null(err, ERR_SERIALIZATION_ERROR, "A saved Hive write is malformed");
    complete(self, (const HiveConnector *)connector, arena);
    return &self->write;
}

// Workers that failed have told of no file, so the files are found by their tag.
static void remove_files(const HiveWrite *self, const Storage *storage, const char *folder, uint32_t depth,
                         Arena *arena) {
    Entries entries = {0};
    Error ignored;
    if (!list_paths(storage, folder, arena, &entries, &ignored))
        return;
    FOR_EACH (entry, entries)
        if (entry.kind == ENTRY_FOLDER && depth < self->spec.partition_types.count)
            remove_files(self, storage, entry.name, depth + 1, arena);
        else if (entry.kind == ENTRY_FILE && strstr(path_name(entry.name), self->tag))
            (void)storage->remove(storage, entry.name, &ignored);
    if (self->owns_folder && !self->write.is_remote)
        (void)storage->remove(storage, folder, &ignored);
}

static void abandon(void *object) {
    HiveWrite *self = object;
    if (self->keeps_files || !self->may_have_files)
        return;
    Arena *scratch = arena_create(NULL);
    const Storage *storage = storage_snapshot(self->connector->storage, self->location, scratch, &(Error){0});
    if (storage)
        remove_files(self, storage, self->location, 0, scratch);
    arena_destroy(scratch);
    self->may_have_files = false;
}

static int compare_strings(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// Sorted, so that a partition's files are together.
static bool gather_paths(const HiveWrite *self, NameList *out, Error *err) {
    FOR_EACH (fragment, self->write.fragments)
        for (const char *path = fragment.data; path < fragment.data + fragment.size;
             path += strlen(path) + 1) {
            TRY((path_below(path, self->location) && strstr(path_name(path), self->tag)) ||
                fail_with(err, ERR_SERIALIZATION_ERROR, "A sink's report is malformed"));
            LIST_PUSH(self->arena, out, path);
        }
    if (out->count)
        qsort(out->items, out->count, sizeof *out->items, compare_strings);
    return true;
}

static NameList partitions_of(const HiveWrite *self, NameList paths) {
    NameList names = {0};
    FOR_EACH (path, self->spec.partition_types.count ? paths : (NameList){0}) {
        const char *start = path + strlen(self->location) + 1;
        Text name = {start, (size_t)(MAX(path_name(path) - 1, start) - start)};
        if (!names.count || !text_equal(name, text_of(names.items[names.count - 1])))
            LIST_PUSH(self->arena, &names, text_to_string(self->arena, name));
    }
    return names;
}

// Hive answers count(*) from statistics that claim to be accurate. True if there were any.
static bool forget_row_counts(Arena *arena, Wire *parameters) {
    static const char *const names[] = {"COLUMN_STATS_ACCURATE", "numRows", "rawDataSize",
                                        "spark.sql.statistics.numRows", "spark.sql.statistics.totalSize"};
    uint32_t count = parameters->parts.count;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        wire_put(arena, parameters, names[i], NULL);
    return parameters->parts.count < count;
}

static bool is_same_location(const char *a, const char *b, Arena *arena) {
    return strcmp(location_canonical(arena, path_without_last_slashes(arena, a)),
                  location_canonical(arena, b)) == 0;
}

// The files are in the folder that the partition's values name, so that is where it must be.
static bool update_partition(const HiveWrite *self, Wire *partition, Arena *arena, Error *err) {
    const Wire *storage = wire_field(partition, PARTITION_STORAGE);
    const HiveFormat *format = hive_format_of(storage);
    TextBuffer folder = {.arena = arena};
    MetastoreReply reply;
    buffer_puts(&folder, self->location);
    FOR_EACH (value, wire_parts_at(partition, PARTITION_VALUES)) {
        if (value_at == self->spec.partition_types.count)
            break;
        buffer_puts(&folder, "/");
        partition_name_append(&folder, self->write.columns.items[self->first_key + value_at].name,
                              &type_varchar, (Value){.text = text_of(wire_text(value, ""))});
    }
    if (!format || format->format != &parquet_format ||
        !is_same_location(wire_text_at(storage, STORAGE_LOCATION), folder.data, arena))
        return fail_with(err, ERR_NOT_SUPPORTED,
                         "Cannot insert into the partition at '%s': it is not Parquet, or not at '%s'",
                         wire_text_at(storage, STORAGE_LOCATION), folder.data);
    return !forget_row_counts(arena, stored_parameters(arena, partition, PARTITION_PARAMETERS)) ||
           METASTORE_CALL(&self->connector->metastore, "alter_partition", arena, &reply, err,
                          wire_string(arena, self->write.name.schema),
                          wire_string(arena, self->write.name.table), partition);
}

static Wire *new_partition(const HiveWrite *self, const char *name, Arena *arena) {
    Wire *storage = wire_struct(arena, NULL, 0), *zero = wire_number(arena, WIRE_I32, 0);
    FOR_EACH (field, wire_field(self->stored, TABLE_STORAGE)->parts)
        wire_set(arena, storage, field->id, field);
    wire_set(arena, storage, STORAGE_LOCATION, wire_string(arena, path_join(arena, self->location, name)));
    return WIRE_STRUCT_OF(arena, wire_strings(arena, partition_name_values(name, arena)),
                          wire_string(arena, self->write.name.schema),
                          wire_string(arena, self->write.name.table), zero, zero, storage, wire_map(arena));
}

static bool register_batch(const HiveWrite *self, NameList names, Arena *arena, Error *err) {
    const Metastore *metastore = &self->connector->metastore;
    TableName table = self->write.name;
    Wires existing = {0}, wanted = {0};
    MetastoreReply reply;
    TRY(self->creates || metastore_partitions(metastore, table, names, arena, &existing, err));
    FOR_EACH (partition, existing)
        TRY(update_partition(self, partition, arena, err));
    FOR_EACH (name, names)
        LIST_PUSH(arena, &wanted, new_partition(self, name, arena));
    Wire *request = WIRE_STRUCT_OF(arena, wire_string(arena, table.schema), wire_string(arena, table.table),
                                   wire_list(arena, WIRE_STRUCT, wanted),
                                   wire_number(arena, WIRE_BOOL, true), // if absent
                                   wire_number(arena, WIRE_BOOL, false));
    return existing.count == names.count ||
           METASTORE_CALL(metastore, "add_partitions_req", arena, &reply, err, request);
}

// A batch fails if another writer adds one of its partitions at the same moment, so it is tried again.
static bool register_partitions(const HiveWrite *self, NameList names, Error *err) {
    enum { ATTEMPTS = 4 };
    Arena *scratch = arena_create(arena_budget(self->arena));
    bool ok = true;
    for (uint32_t first = 0; ok && first < names.count; first += PARTITION_BATCH) {
        NameList batch = {names.items + first, MIN(names.count - first, PARTITION_BATCH), 0};
        uint32_t attempt = 0;
        do {
            arena_reset(scratch);
            ok = register_batch(self, batch, scratch, err);
        } while (!ok && err->code == ERR_HIVE_METASTORE_ERROR && ++attempt < ATTEMPTS);
    }
    arena_destroy(scratch);
    return ok;
}

static bool reveal_files(const HiveWrite *self, NameList paths, Error *err) {
    const Storage *storage = self->connector->storage;
    FOR_EACH (path, self->hides_files ? paths : (NameList){0})
        TRY(storage->swap_folder(storage, path, path_name(path) + 1, CREATE_NEW, &(bool){false}, err));
    return true;
}

static bool commit_creation(HiveWrite *self, NameList paths, Error *err) {
    const Metastore *metastore = &self->connector->metastore;
    MetastoreReply reply;
    bool ok = metastore_create_table(metastore, self->stored, self->arena, &reply, err);
    if (ok && register_partitions(self, partitions_of(self, paths), err) && reveal_files(self, paths, err))
        return true;
    // While the table may exist, its files stay.
    self->keeps_files =
        ok ? !metastore_drop_table(metastore, self->write.name, false, self->arena, &(Error){0})
           : reply.is_lost;
    return false;
}

static bool has_same_columns(const Wire *a, const Wire *b, Arena *arena) {
    TextBuffer bytes[2] = {{.arena = arena}, {.arena = arena}};
    for (int i = 0; i < 2; i++) {
        const Wire *table = i ? a : b;
        const Wire *lists[] = {wire_field(wire_field(table, TABLE_STORAGE), STORAGE_COLUMNS),
                               wire_field(table, TABLE_KEYS)};
        for (size_t j = 0; j < COUNT_OF(lists); j++)
            FOR_EACH (field, wire_parts(lists[j]))
                buffer_printf(&bytes[i], "%zu %s %s\n", j, wire_text_at(field, FIELD_NAME),
                              wire_text_at(field, FIELD_TYPE));
    }
    return text_equal(buffer_text(&bytes[0]), buffer_text(&bytes[1]));
}

static bool commit_insertion(HiveWrite *self, NameList paths, Error *err) {
    const Metastore *metastore = &self->connector->metastore;
    Arena *arena = self->arena;
    Wire *current = metastore_table_again(metastore, self->write.name, arena, err);
    TRY(current);
    if (!is_same_location(table_location(current), self->location, arena) ||
        !has_same_columns(current, self->stored, arena))
        return fail_conflict(self->write.name, "another statement has replaced it, or changed its columns",
                             err);
    TRY(!forget_row_counts(arena, stored_parameters(arena, current, TABLE_PARAMETERS)) ||
        metastore_alter_table(metastore, self->write.name, current, NULL, arena, &(MetastoreReply){0}, err));
    return register_partitions(self, partitions_of(self, paths), err) && reveal_files(self, paths, err);
}

static bool commit(TableWrite *write, Error *err) {
    HiveWrite *self = (HiveWrite *)write;
    NameList paths = {0};
    bool ok = gather_paths(self, &paths, err) &&
              (self->creates ? commit_creation(self, paths, err)
                             : !paths.count || commit_insertion(self, paths, err));
    self->keeps_files |= ok;
    abandon(self); // before the client hears of a failure
    return ok;
}

static const char *find_refusal(const HiveConnector *connector, const Wire *stored) {
    const Wire *storage = wire_field(stored, TABLE_STORAGE);
    const HiveFormat *format = hive_format_of(storage);
    if (!format || format->format != &parquet_format)
        return "Only Parquet tables can be written";
    if (wire_integer(wire_field(storage, STORAGE_BUCKETS), 0) > 0 ||
        table_parameter(stored, "spark.sql.sources.schema.numBuckets", NULL) ||
        wire_parts_at(wire_field(storage, STORAGE_SKEW), 1).count)
        return "Bucketed and skewed tables cannot be written";
    return stored_is_managed(stored) || connector->writes_external
               ? NULL
               : "Writing to an external table needs hive.non-managed-table-writes-enabled=true";
}

static HiveWrite *begin(const HiveConnector *connector, Wire *stored, ColumnDefs columns, bool creates,
                        Arena *arena) {
    HiveWrite *self = ARENA_NEW(arena, HiveWrite);
    *self = (HiveWrite){.write = {.columns = columns, .commit = commit, .save = save},
                        .location = path_without_last_slashes(arena, table_location(stored)),
                        .refusal = find_refusal(connector, stored),
                        .first_key = columns.count - wire_parts_at(stored, TABLE_KEYS).count,
                        .arena = arena,
                        .stored = stored,
                        .creates = creates,
                        .owns_folder = creates && stored_is_managed(stored)};
    random_hex(self->tag, sizeof self->tag);
    complete(self, connector, arena);
    self->hides_files = !self->owns_folder && !self->write.is_remote;
    arena_defer(arena, abandon, self);
    return self;
}

TableWrite *hive_begin_create(Connector *connector, TableName name, ColumnDefs columns, const char *comment,
                              Options properties, Arena *arena, Error *err) {
    Wire *stored =
        hive_define_table((HiveConnector *)connector, name, columns, comment, properties, arena, err);
    TRY(stored);
    return &begin((HiveConnector *)connector, stored, columns, true, arena)->write;
}

TableWrite *hive_begin_insert(Connector *connector, Table *base, Arena *arena, Error *err) {
    const HiveTable *table = (const HiveTable *)base;
    ColumnDefs columns = {base->columns.items, table->first_fact, 0};
    const char *refusal = find_refusal((HiveConnector *)connector, table->stored);
    if (refusal || !location_is_absolute(table_location(table->stored)))
        return fail_null(err, ERR_NOT_SUPPORTED, "%s", refusal ? refusal : "The table has no location");
    FOR_EACH (column, columns)
        if (!column.type || (column_at >= table->first_key && column.type->kind == TYPE_VARBINARY))
            return fail_null(err, ERR_NOT_SUPPORTED, "Column %s holds %s, which cannot be written",
                             column.name, column.foreign_type);
    return &begin((HiveConnector *)connector, table->stored, columns, false, arena)->write;
}
