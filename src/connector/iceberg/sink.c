// connector/iceberg/sink.c: one driver's part of a write.
#include "connector/iceberg/row_deletes.h"
#include "type/decimal.h"

typedef struct Shared {
    SinkGroup files;
    FileSinkSpec spec;
    FieldPath *sources;  // for each field of the spec
    RowDeletes *deletes; // NULL unless the write changes rows
} Shared;

typedef struct Sink {
    PageSink sink;
    const IcebergWrite *write;
    const Shared *shared;
    Arena *scratch;
    SinkPlace place; // of `files`
    PageSink *files;
    Reporter *reporter;
    Deleter *deleter; // or NULL
} Sink;

// Only files of rows have a partition here. A manifest has no room for a decimal with more digits than its
// type.
static const char *name_file(void *context, const Value *partition, Arena *arena, Error *err) {
    const IcebergWrite *write = context;
    FOR_EACH (field, write->metadata->spec->fields)
        if (partition && field.type->kind == TYPE_DECIMAL && !partition[field_at].is_null &&
            partition[field_at].integer < type_min_value(field.type))
            return fail_null(err, ERR_NUMERIC_VALUE_OUT_OF_RANGE,
                             "A value of the partition field %s is too low for %s once it is truncated",
                             field.name, field.type->name);
    return string_format(arena, "%s/%s.parquet", write->folder, metadata_new_name(write->metadata, arena));
}

FileSinkSpec write_sink_spec(const IcebergWrite *write, FileFields columns, Arena *arena) {
    FileSinkSpec spec = {.storage = write->metadata->storage,
                         .format = &parquet_format,
                         .columns = columns,
                         .target_bytes =
                             (uint64_t)metadata_number(write->metadata, "write.target-file-size-bytes", 0),
                         .is_remote = write->write.is_remote,
                         .name_file = name_file,
                         .context = (void *)write};
    const char *codec = metadata_property(write->metadata, "write.parquet.compression-codec", NULL);
    Error unknown_codec; // any other will do for readers
    if (codec)
        LIST_PUSH(arena, &spec.options, option_of_string("compression", codec));
    if (codec && !parquet_format.writer_new(NULL, columns, spec.options, arena, &unknown_codec))
        spec.options.count = 0;
    return spec;
}

static Rows rows_flagged(const Vector *flags, Arena *arena) {
    const uint8_t *values = vector_flatten(arena, flags)->values;
    uint32_t *index = ARENA_RAW(arena, uint32_t, flags->count), count = 0;
    for (uint32_t row = 0; row < flags->count; row++) {
        index[count] = row;
        count += values[row];
    }
    return (Rows){count == flags->count ? NULL : index, count};
}

static bool append(PageSink *base, const Page *page, Error *err) {
    Sink *sink = (Sink *)base;
    const TableMetadata *metadata = sink->write->metadata;
    Arena *scratch = sink->scratch;
    uint32_t width = metadata->schema->root.children.count;
    Rows rows = rows_all(page->row_count);
    arena_reset(scratch);
    if (sink->deleter) {
        Vector *const *rest = page->columns + width;
        deleter_append(sink->deleter, rest[0], rest[1], rows_flagged(rest[3], scratch));
        rows = rows_flagged(rest[2], scratch);
    }
    if (!rows.count)
        return true;
    Page *out = page_new(scratch, width + metadata->spec->fields.count, rows.count);
    for (uint32_t i = 0; i < width; i++)
        out->columns[i] = rows.index ? vector_gather(scratch, page->columns[i], rows) : page->columns[i];
    FOR_EACH (field, metadata->spec->fields) {
        FieldPath source = sink->shared->sources[field_at];
        out->columns[width + field_at] =
            field.transform == TRANSFORM_VOID
                ? vector_constant(scratch, field.type, (Value){.is_null = true}, rows.count)
                : (Vector *)partition_transform(
                      &field, field_vector(out->columns[source.items[0]], source, scratch), scratch);
    }
    return sink->files->append(sink->files, out, err);
}

static bool seal(PageSink *base, Error *err) {
    Sink *sink = (Sink *)base;
    if (sink->deleter)
        deleter_seal(sink->deleter);
    return sink->files->seal(sink->files, err);
}

static bool work(PageSink *base, bool *is_done, Error *err) {
    Sink *sink = (Sink *)base;
    TRY(sink->files->work(sink->files, is_done, err));
    return !*is_done || !sink->deleter || deleter_work(sink->deleter, is_done, err);
}

static bool finish(PageSink *base, Error *err) {
    Sink *sink = (Sink *)base;
    TRY(sink->files->finish(sink->files, err));
    base->fragment = reporter_finish(sink->reporter);
    return true;
}

static Shared *shared_new(const IcebergWrite *write, const SinkGroup *group, Error *err) {
    Arena *arena = group->arena;
    const FileField *root = &write->metadata->schema->root;
    const PartitionSpec *partitioning = write->metadata->spec;
    Shared *shared = ARENA_NEW(arena, Shared);
    *shared = (Shared){.files = *group,
                       .spec = write_sink_spec(write, root->children, arena),
                       .sources = ARENA_ARRAY(arena, FieldPath, partitioning->fields.count),
                       .deletes = write->changes_rows ? row_deletes_new(write, group) : NULL};
    FOR_EACH (field, partitioning->fields) {
        TRY(schema_find(root, field.source_id, arena, &shared->sources[field_at]) ||
            field.transform == TRANSFORM_VOID ||
            fail_metadata(err, "The partition field '%s' has no column", field.name));
        LIST_PUSH(arena, &shared->spec.partition_types, field.type);
    }
    return shared;
}

PageSink *iceberg_open_sink(TableWrite *base, const SinkPlace *place, Arena *arena, Error *err) {
    const IcebergWrite *write = (const IcebergWrite *)base;
    TRY(place->group->shared || (place->group->shared = shared_new(write, place->group, err)));
    Shared *shared = place->group->shared;
    Sink *sink = ARENA_NEW(arena, Sink);
    *sink = (Sink){.sink = {.append = append, .seal = seal, .work = work, .finish = finish},
                   .write = write,
                   .shared = shared,
                   .scratch = arena_child(arena),
                   .place = *place,
                   .reporter = reporter_new(write->metadata, write->folder, arena)};
    sink->place.group = &shared->files;
    sink->deleter = shared->deletes ? deleter_new(shared->deletes, sink->reporter, arena) : NULL;
    sink->files = file_sink_open(&shared->spec, &sink->reporter->listener, &sink->place, arena, err);
    return sink->files ? &sink->sink : NULL;
}
