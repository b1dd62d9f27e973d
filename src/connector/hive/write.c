// connector/hive/write.c: CREATE TABLE and INSERT.
// A managed table's first files are out of sight until the metastore knows the table. All others go into a
// folder that queries read, so the journal hides them until it commits. For the sake of engines that know no
// journal, on a disk they also have hidden names until just before.
#include "base/random.h"
#include "base/utf8.h"
#include "connector/files/partition_path.h"
#include "connector/files/sink.h"
#include "connector/hive/registration.h"
#include "net/background.h"
#include "storage/locations.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct HiveWrite {
    TableWrite write;
    const HiveConnector *connector;
    FileSinkSpec spec;
    JournalWrite journal;
    const char *refusal; // why it can take no rows; or NULL
    uint32_t first_key;
    bool owns_folder; // then it keeps no records
    // Only on the coordinator:
    Arena *arena;
    Wire *stored;
    Heartbeat heartbeat;
    bool creates, keeps_files, has_revealed;
    atomic_bool may_have_files;
} HiveWrite;

static bool can_be_stored(Text value) {
    return utf8_is_valid(value) && !memchr(value.data, 0, value.size) &&
           !text_equal(value, text_of(DEFAULT_PARTITION));
}

static bool hides_files(const HiveWrite *self) { return !self->owns_folder && !self->write.is_remote; }

static const char *name_file(void *context, const Value *partition, Arena *arena, Error *err) {
    HiveWrite *self = context;
    TextBuffer path = {.arena = arena};
    buffer_printf(&path, "%s/", self->journal.location);
    FOR_EACH (type, self->spec.partition_types) {
        const char *key = self->write.columns.items[self->first_key + type_at].name;
        Value value = partition[type_at];
        if (!value.is_null && type->layout == LAYOUT_STR && !can_be_stored(value.text))
            return fail_null(err, ERR_HIVE_INVALID_PARTITION_VALUE,
                             "Partition key %s has a value that a metastore cannot keep", key);
        partition_name_append(&path, key, type, value);
        buffer_puts(&path, "/");
    }
    TRY(self->owns_folder || journal_begin(&self->journal, err));
    buffer_printf(&path, "%s%s", hides_files(self) ? "." : "", journal_file_name(&self->journal, arena));
    return path.data;
}

static void expect_files(HiveWrite *self) {
    if (!atomic_exchange(&self->may_have_files, true) && self->stored && !self->owns_folder)
        heartbeat_start(&self->heartbeat, &self->journal);
}

static PageSink *open_sink(TableWrite *write, const SinkPlace *place, Arena *arena, Error *err) {
    HiveWrite *self = (HiveWrite *)write;
    if (self->refusal)
        return fail_null(err, ERR_NOT_SUPPORTED, "%s", self->refusal);
    expect_files(self);
    return file_sink_open(&self->spec, NULL, place, arena, err);
}

static void write_codec(Codec *codec, HiveWrite *self) {
    hive_columns_codec(codec, &self->write.columns);
    codec_string(codec, &self->journal.location);
    codec_string(codec, &self->refusal);
    CODEC_FIELD(codec, self->first_key);
    CODEC_FIELD(codec, self->journal.tag);
    CODEC_FIELD(codec, self->owns_folder);
    codec->failed |= !self->journal.location || self->journal.tag[TAG_SIZE];
    FOR_EACH (column, self->write.columns)
        codec->failed |= !column.type;
}

static Text save(const TableWrite *write, Arena *arena) {
    HiveWrite *self = (HiveWrite *)write;
    Codec codec = codec_writer(arena);
    expect_files(self);
    HiveWrite copy = {.write.columns = write->columns,
                      .journal.location = self->journal.location,
                      .refusal = self->refusal,
                      .first_key = self->first_key,
                      .owns_folder = self->owns_folder};
    memcpy(copy.journal.tag, self->journal.tag, sizeof copy.journal.tag);
    write_codec(&codec, &copy);
    return buffer_text(&codec.out);
}

static void complete(HiveWrite *self, const HiveConnector *connector, Arena *arena) {
    self->connector = connector;
    self->journal.storage = connector->storage;
    self->write.open_sink = open_sink;
    self->write.is_remote = storage_is_remote(connector->storage, self->journal.location);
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

static void abandon(void *object) {
    HiveWrite *self = object;
    heartbeat_stop(&self->heartbeat);
    if (self->keeps_files || !self->may_have_files)
        return;
    Arena *scratch = arena_create(NULL);
    const atomic_bool *is_cancelled = cancel_watch(NULL);
    if (self->owns_folder)
        journal_discard_folder(&self->journal, scratch);
    else
        journal_abandon(&self->journal, self->has_revealed || !hides_files(self), scratch);
    cancel_watch(is_cancelled);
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
            TRY((path_below(path, self->journal.location) && strstr(path_name(path), self->journal.tag)) ||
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
        const char *start = path + strlen(self->journal.location) + 1;
        Text name = {start, (size_t)(MAX(path_name(path) - 1, start) - start)};
        if (!names.count || !text_equal(name, text_of(names.items[names.count - 1])))
            LIST_PUSH(self->arena, &names, text_to_string(self->arena, name));
    }
    return names;
}

static bool reveal_files(HiveWrite *self, NameList paths, Error *err) {
    const Storage *storage = self->connector->storage;
    self->has_revealed = true;
    FOR_EACH (path, hides_files(self) ? paths : (NameList){0})
        TRY(storage->swap_folder(storage, path, path_name(path) + 1, CREATE_NEW, &(bool){false}, err));
    return true;
}

// The partitions come first: a query that finds the write committed must find them too.
static bool commit_files(HiveWrite *self, NameList paths, Error *err) {
    const Metastore *metastore = &self->connector->metastore;
    Registration registration = {
        metastore,  self->write.name, self->stored, self->journal.location, partitions_of(self, paths),
        self->arena};
    bool may_exist = false;
    if (self->creates ? !register_table(&registration, &may_exist, err)
                      : paths.count && !register_insertion(&registration, err)) {
        self->keeps_files = may_exist && self->owns_folder;
        return false;
    }
    if (self->owns_folder || !paths.count)
        return true;
    bool is_revealed = reveal_files(self, paths, err);
    heartbeat_stop(&self->heartbeat);
    if (is_revealed && journal_commit(&self->journal, self->arena, &self->keeps_files, err))
        return true;
    UNUSED bool is_undone =
        self->creates && !self->keeps_files &&
        metastore_drop_table(metastore, self->write.name, false, self->arena, &(Error){0});
    return false;
}

static bool commit(TableWrite *write, Error *err) {
    HiveWrite *self = (HiveWrite *)write;
    NameList paths = {0};
    bool ok = gather_paths(self, &paths, err) && commit_files(self, paths, err);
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
                        .journal.location = path_without_last_slashes(arena, table_location(stored)),
                        .refusal = find_refusal(connector, stored),
                        .first_key = columns.count - wire_parts_at(stored, TABLE_KEYS).count,
                        .arena = arena,
                        .stored = stored,
                        .creates = creates,
                        .owns_folder = creates && stored_is_managed(stored)};
    random_hex(self->journal.tag, sizeof self->journal.tag);
    complete(self, connector, arena);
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
    TRY(hive_require_stored(base, err));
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
