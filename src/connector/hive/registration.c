// connector/hive/registration.c: adding a write's table and partitions to the metastore.
#include "connector/hive/registration.h"
#include "base/cpu.h"
#include "base/names.h"
#include "base/random.h"
#include "connector/files/partition_path.h"
#include "connector/iceberg/commit.h"
#include "net/background.h"
#include "storage/locations.h"

#include <inttypes.h>
#include <stdlib.h>

#define UNFINISHED "stretto_unfinished_"
#define UNFINISHED_SINCE "stretto.unfinished-since" // in seconds from 1970
enum { UNFINISHED_KEPT_S = 86400 };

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
static bool update_partition(const Registration *self, Wire *partition, Arena *arena, Error *err) {
    const Wire *storage = wire_field(partition, PARTITION_STORAGE);
    const HiveFormat *format = hive_format_of(storage);
    Wires keys = wire_parts_at(self->stored, TABLE_KEYS);
    TextBuffer folder = {.arena = arena};
    MetastoreReply reply;
    buffer_puts(&folder, self->location);
    FOR_EACH (value, wire_parts_at(partition, PARTITION_VALUES)) {
        if (value_at == keys.count)
            break;
        buffer_puts(&folder, "/");
        partition_name_append(&folder,
                              name_lower(arena, text_of(wire_text_at(keys.items[value_at], FIELD_NAME))),
                              &type_varchar, (Value){.text = text_of(wire_text(value, ""))});
    }
    if (!format || format->format != &parquet_format ||
        !is_same_location(wire_text_at(storage, STORAGE_LOCATION), folder.data, arena))
        return fail_with(err, ERR_NOT_SUPPORTED,
                         "Cannot insert into the partition at '%s': it is not Parquet, or not at '%s'",
                         wire_text_at(storage, STORAGE_LOCATION), folder.data);
    return !forget_row_counts(arena, stored_parameters(arena, partition, PARTITION_PARAMETERS)) ||
           METASTORE_CALL(self->metastore, "alter_partition", arena, &reply, err,
                          wire_string(arena, self->name.schema), wire_string(arena, self->name.table),
                          partition);
}

static Wire *new_partition(const Registration *self, const char *name, Arena *arena) {
    Wire *storage = wire_struct(arena, NULL, 0), *zero = wire_number(arena, WIRE_I32, 0);
    FOR_EACH (field, wire_field(self->stored, TABLE_STORAGE)->parts)
        wire_set(arena, storage, field->id, field);
    wire_set(arena, storage, STORAGE_LOCATION, wire_string(arena, path_join(arena, self->location, name)));
    return WIRE_STRUCT_OF(arena, wire_strings(arena, partition_name_values(name, arena)),
                          wire_string(arena, self->name.schema), wire_string(arena, self->name.table), zero,
                          zero, storage, wire_map(arena));
}

static bool register_batch(const Registration *self, bool is_new, NameList names, Arena *arena, Error *err) {
    const Metastore *metastore = self->metastore;
    TableName table = self->name;
    Wires existing = {0}, wanted = {0};
    MetastoreReply reply;
    TRY(is_new || metastore_partitions(metastore, table, names, arena, &existing, err));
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
static bool register_partitions(const Registration *self, bool is_new, Error *err) {
    enum { ATTEMPTS = 4 };
    NameList names = self->partitions;
    Arena *scratch = arena_create(arena_budget(self->arena));
    bool ok = true;
    for (uint32_t first = 0; ok && first < names.count; first += PARTITION_BATCH) {
        NameList batch = {names.items + first, MIN(names.count - first, PARTITION_BATCH), 0};
        uint32_t attempt = 0;
        do {
            arena_reset(scratch);
            ok = register_batch(self, is_new, batch, scratch, err);
        } while (!ok && err->code == ERR_HIVE_METASTORE_ERROR && ++attempt < ATTEMPTS);
    }
    arena_destroy(scratch);
    return ok;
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

bool register_insertion(const Registration *self, Error *err) {
    const Metastore *metastore = self->metastore;
    Arena *arena = self->arena;
    Wire *current = metastore_table_again(metastore, self->name, arena, err);
    TRY(current);
    if (!is_same_location(table_location(current), self->location, arena) ||
        !has_same_columns(current, self->stored, arena))
        return fail_conflict(self->name, "another statement has replaced it, or changed its columns", err);
    TRY(!forget_row_counts(arena, stored_parameters(arena, current, TABLE_PARAMETERS)) ||
        metastore_alter_table(metastore, self->name, current, NULL, arena, &(MetastoreReply){0}, err));
    return register_partitions(self, false, err);
}

// What killed writers have left in the schema. A failure leaves it for the next time.
static void drop_unfinished(const Registration *self) {
    Arena *arena = self->arena;
    MetastoreReply reply;
    Error ignored;
    if (!METASTORE_CALL(self->metastore, "get_tables", arena, &reply, &ignored,
                        wire_string(arena, self->name.schema), wire_string(arena, UNFINISHED "*")))
        return;
    FOR_EACH (item, wire_parts(reply.value)) {
        TableName name = {NULL, self->name.schema, wire_text(item, "")};
        Wire *table;
        const char *since = metastore_find_table(self->metastore, name, arena, &table, &ignored)
                                ? table_parameter(table, UNFINISHED_SINCE, NULL)
                                : NULL;
        UNUSED bool is_dropped =
            since && strtoll(since, NULL, 10) < clock_epoch_us() / 1000000 - UNFINISHED_KEPT_S &&
            metastore_drop_table(self->metastore, name, stored_is_managed(table), arena, &ignored);
    }
}

// No call creates a table with its partitions, but one can rename it with them.
static bool register_in_steps(const Registration *self, bool *may_exist, Error *err) {
    const Metastore *metastore = self->metastore;
    Arena *arena = self->arena;
    Registration draft = *self;
    MetastoreReply reply;
    char suffix[17];
    drop_unfinished(self);
    random_hex(suffix, sizeof suffix);
    draft.name.table = string_format(arena, UNFINISHED "%s", suffix);
    wire_set(arena, self->stored, TABLE_NAME, wire_string(arena, draft.name.table));
    wire_put(arena, wire_field(self->stored, TABLE_PARAMETERS), UNFINISHED_SINCE,
             string_format(arena, "%" PRId64, clock_epoch_us() / 1000000));
    if (!metastore_create_table(metastore, self->stored, arena, &reply, err)) {
        *may_exist = create_may_have_acted(&reply);
        return false;
    }
    Wire *created = register_partitions(&draft, true, err)
                        ? metastore_table_again(metastore, draft.name, arena, err)
                        : NULL;
    if (created) {
        wire_put(arena, stored_parameters(arena, created, TABLE_PARAMETERS), UNFINISHED_SINCE, NULL);
        if (metastore_rename_table(metastore, draft.name, created, self->name, arena, err))
            return true;
    }
    const atomic_bool *is_cancelled = cancel_watch(NULL);
    *may_exist = !metastore_drop_table(metastore, draft.name, false, arena, &(Error){0});
    cancel_watch(is_cancelled);
    return false;
}

bool register_table(const Registration *self, bool *may_exist, Error *err) {
    MetastoreReply reply;
    if (self->partitions.count)
        return register_in_steps(self, may_exist, err);
    bool ok = metastore_create_table(self->metastore, self->stored, self->arena, &reply, err);
    *may_exist = create_may_have_acted(&reply);
    return ok;
}
