// connector/iceberg/write.c: beginning, saving, committing and abandoning a write.
#include "connector/iceberg/write.h"
#include "connector/iceberg/maintenance.h"
#include "connector/iceberg/row_deletes.h"

static void set_columns(IcebergWrite *write, Arena *arena) {
    static const ColumnDef more[] = {{.name = "$file_number", .type = &type_bigint},
                                     {.name = "$row_position", .type = &type_bigint},
                                     {.name = "$inserts", .type = &type_boolean},
                                     {.name = "$deletes", .type = &type_boolean}};
    write->write.columns = schema_columns(write->metadata->schema, arena);
    write->write.is_remote = storage_is_remote(write->metadata->storage, write->folder);
    write->write.open_sink = iceberg_open_sink;
    for (size_t i = 0; write->changes_rows && i < COUNT_OF(more); i++)
        LIST_PUSH(arena, &write->write.columns, more[i]);
}

static void write_codec(Codec *codec, IcebergWrite *write) {
    codec_string(codec, &write->folder);
    CODEC_FIELD(codec, write->changes_rows);
    codec_string(codec, &write->read_list);
}

static Text save(const TableWrite *base, Arena *arena) {
    IcebergWrite write = *(const IcebergWrite *)base;
    Codec codec = saved_begin(write.metadata, arena);
    write_codec(&codec, &write);
    return buffer_text(&codec.out);
}

TableWrite *iceberg_restore_write(Connector *connector, Text saved, Arena *arena, Error *err) {
    IcebergWrite *write = ARENA_NEW(arena, IcebergWrite);
    Codec codec;
    TRY(write->metadata =
            saved_open(((const IcebergConnector *)connector)->storage, saved, arena, &codec, err));
    write_codec(&codec, write);
    if (codec.failed || !write->folder)
        return fail_null(err, ERR_SERIALIZATION_ERROR, "A saved Iceberg write is malformed");
    set_columns(write, arena);
    return &write->write;
}

// A field of a row may have been dropped, but not a column.
static bool fields_suit(const FileField *written, const FileField *current, bool may_be_dropped) {
    FOR_EACH (field, written->children) {
        const FileField *kept = NULL;
        FOR_EACH (candidate, current->children)
            kept = candidate.id == field.id ? &current->children.items[candidate_at] : kept;
        TRY(kept ? kept->type && (field.children.count ? fields_suit(&field, kept, true)
                                                       : type_equal(field.type, kept->type))
                 : may_be_dropped);
    }
    return true;
}

// Whether files with the columns of `written` suit a table that now has those of `current`.
static bool schema_suits(const Schema *written, const Schema *current, Arena *arena) {
    if (written->id == current->id)
        return true;
    TRY(fields_suit(&written->root, &current->root, false));
    FOR_EACH (column, current->root.children) {
        const FileField *known = schema_find(&written->root, column.id, arena, NULL);
        TRY(!column.is_required || (known && known->is_required));
    }
    return true;
}

static bool revise(void *context, Revision *revision, Error *err) {
    const IcebergWrite *write = context;
    const TableMetadata *base = revision->base;
    if (!write->draft && (base->format_version != write->metadata->format_version ||
                          !schema_suits(write->metadata->schema, base->schema, revision->arena)))
        return fail_conflict(write->write.name, "another statement has changed its columns or format", err);
    const char *conflict;
    TRY(snapshot_apply(&write->change, write->metadata, revision, &conflict, err));
    return !conflict || fail_conflict(write->write.name, conflict, err);
}

// A worker whose folder is only a copy of the coordinator's has written where no reader looks.
static bool check_visible(const IcebergWrite *write, const char *path, Error *err) {
    const Storage *storage = write->metadata->storage;
    Entry entry = {.kind = ENTRY_FILE};
    TRY(write->write.is_remote || storage->examine(storage, path, &entry, err));
    return entry.kind == ENTRY_FILE ||
           fail_with(err, ERR_HIVE_FILESYSTEM_ERROR,
                     "The coordinator cannot see '%s', which was written for this statement: all nodes must "
                     "share the table's folder",
                     path);
}

// The files that the sinks wrote. Those of rows have large entries, so they are passed on in batches.
typedef struct Gathered {
    Arena *batch;
    ContentFiles rows, deletes;
} Gathered;

static bool add_files(IcebergWrite *write, ContentFiles files, Error *err) {
    return snapshot_add_files(&write->change, write->metadata, files, write->arena, &write->written, err);
}

static bool end_batch(IcebergWrite *write, Gathered *gathered, Error *err) {
    TRY(add_files(write, gathered->rows, err));
    gathered->rows = (ContentFiles){0};
    arena_empty(gathered->batch);
    return true;
}

static bool take_report(IcebergWrite *write, Text fragment, Report *report, Gathered *gathered, Error *err) {
    enum { BATCH_FILES = 8192 };
    Codec codec = codec_reader(write->arena, fragment);
    report_codec(&codec, report);
    TRY(!codec.failed || fail_with(err, ERR_SERIALIZATION_ERROR, "A sink's report is malformed"));
    FOR_EACH (reported, report->manifests) {
        Manifest manifest = {
            .path = "a sink's report", .spec_id = reported.spec_id, .has_deletes = reported.has_deletes};
        ContentFiles *files = reported.has_deletes ? &gathered->deletes : &gathered->rows;
        TRY(manifest_decode(write->metadata, &manifest, reported.bytes,
                            reported.has_deletes ? write->arena : gathered->batch, files, err));
        TRY(!files->count || check_visible(write, files->items[files->count - 1].path, err));
        TRY(gathered->rows.count < BATCH_FILES || end_batch(write, gathered, err));
    }
    return true;
}

static bool gather(IcebergWrite *write, Error *err) {
    Report *reports = ARENA_ARRAY(write->arena, Report, write->write.fragments.count);
    Gathered gathered = {.batch = arena_child(write->arena)};
    FOR_EACH (fragment, write->write.fragments)
        TRY(take_report(write, fragment, &reports[fragment_at], &gathered, err));
    TRY(end_batch(write, &gathered, err));
    if (!write->changes_rows)
        return true;
    write->change.operation = write->change.added.count ? "overwrite" : "delete";
    return row_deletes_settle(write, reports, write->write.fragments.count, &gathered.deletes, err) &&
           add_files(write, gathered.deletes, err);
}

static void abandon(void *object) {
    IcebergWrite *write = object;
    if (write->keeps_files)
        return;
    const TableMetadata *metadata = write->metadata;
    Arena *scratch = arena_create(NULL);
    discard_folder(metadata->storage, write->folder, scratch);
    FOR_EACH (path, write->written)
        document_discard(metadata->storage, path);
    if (write->draft && !write->draft->base)
        discard_empty_folders(metadata, write->owns_location, scratch);
    arena_destroy(scratch);
}

static bool commit(TableWrite *base, Error *err) {
    IcebergWrite *write = (IcebergWrite *)base;
    SnapshotChange *change = &write->change;
    CommitOutcome outcome = COMMIT_FAILED;
    if (gather(write, err))
        outcome = !write->draft && !change->added.count && !change->removed.count
                      ? COMMIT_DONE
                      : iceberg_commit(&(Commit){write->connector, base->name, write->metadata, write->draft,
                                                 revise, write, change->id},
                                       arena_budget(write->arena), err);
    write->keeps_files = outcome != COMMIT_FAILED;
    abandon(write); // before the client hears of a failure
    write->keeps_files = true;
    return outcome == COMMIT_DONE;
}

// The Parquet writer has no arrays of a fixed length, and other readers take nothing else for them.
static bool has_fixed(const json_t *type) {
    if (json_is_string(type))
        return strncmp(json_string_value(type), "fixed[", 6) == 0;
    const json_t *part;
    for (uint32_t i = 0;
         (i < 2 || json_object_get(type, "fields")) && (part = type_json_part(type, i, &(bool){false})); i++)
        if (has_fixed(part))
            return true;
    return false;
}

IcebergWrite *iceberg_write_new(const IcebergConnector *connector, const TableMetadata *metadata,
                                Arena *arena, Error *err) {
    TRY(metadata_spec(metadata, metadata->spec->id, err));
    FOR_EACH (column, metadata->schema->root.children)
        if (!column.type || has_fixed(type_json_part(metadata->schema->json, column_at, &(bool){false})))
            return fail_null(err, ERR_NOT_SUPPORTED, "Column %s holds %s, which cannot be written",
                             column.name, column.type ? "fixed bytes" : column.foreign_type);
    IcebergWrite *write = ARENA_NEW(arena, IcebergWrite);
    *write = (IcebergWrite){
        .write = {.commit = commit, .save = save},
        .metadata = metadata,
        .folder = string_format(arena, "%s/data/%s", metadata->location, metadata_new_name(metadata, arena)),
        .connector = connector,
        .arena = arena,
        .change = {.id = snapshot_id_new(), .operation = "append"}};
    set_columns(write, arena);
    arena_defer(arena, abandon, write);
    return write;
}

TableWrite *iceberg_begin_insert(Connector *connector, Table *table, Arena *arena, Error *err) {
    TRY(require_writable(table, err));
    return (TableWrite *)iceberg_write_new((IcebergConnector *)connector, ((IcebergTable *)table)->metadata,
                                           arena, err);
}

TableWrite *iceberg_begin_change(Connector *connector, Table *table, Arena *arena, Error *err) {
    IcebergWrite *write = (IcebergWrite *)iceberg_begin_insert(connector, table, arena, err);
    TRY(write);
    write->changes_rows = true;
    write->change.read = ((IcebergTable *)table)->contents;
    write->read_list = json_text_or(write->change.read->snapshot, "manifest-list", NULL);
    set_columns(write, arena);
    return &write->write;
}
