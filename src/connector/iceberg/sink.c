// connector/iceberg/sink.c: one driver's part of a write.
#include "connector/iceberg/values.h"
#include "connector/iceberg/write.h"
#include "format/avro/avro.h"

typedef struct Deleted {
    uint64_t file_number;
    int64_t last;
    TextBuffer steps;
} Deleted;

typedef struct Sink {
    PageSink sink;
    const IcebergWrite *write;
    Arena *arena, *scratch;
    FileSink *files;
    FieldPath *sources; // for each field of the spec
    Map by_number;
    LIST(Deleted *) deleted;
} Sink;

void fragment_codec(Codec *codec, Fragment *fragment) {
    codec_text(codec, &fragment->manifest);
    CODEC_LIST(codec, &fragment->deleted);
    for (uint32_t i = 0; i < fragment->deleted.count; i++) {
        CODEC_FIELD(codec, fragment->deleted.items[i].file_number);
        codec_text(codec, &fragment->deleted.items[i].steps);
    }
}

static const char *name_file(void *write, UNUSED const Value *partition, Arena *arena, UNUSED Error *err) {
    return string_format(arena, "%s/%s.parquet", ((const IcebergWrite *)write)->folder,
                         metadata_new_name(((const IcebergWrite *)write)->metadata, arena));
}

FileSinkSpec write_sink_spec(const IcebergWrite *write, FileFields columns, Arena *arena) {
    FileSinkSpec spec = {.storage = write->metadata->storage,
                         .format = &parquet_format,
                         .columns = columns,
                         .target_bytes =
                             (uint64_t)metadata_number(write->metadata, "write.target-file-size-bytes", 0),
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

// The spec keeps metrics for what is in rows, but not in lists or maps.
static void find_measured(const FileField *row, Map *out) {
    FOR_EACH (child, row->children)
        if (child.type->kind == TYPE_ROW)
            find_measured(&child, out);
        else
            map_put(out, (uint64_t)child.id, out);
}

static ColumnMetrics metrics_of(const FieldSummary *summary, FileContent content, Arena *arena) {
    const Type *type = summary->field->type;
    ColumnMetrics metrics = {.id = summary->field->id,
                             .counts = {(int64_t)summary->size_bytes, (int64_t)summary->value_count,
                                        (int64_t)summary->null_count,
                                        type_is_float(type) ? (int64_t)summary->nan_count : -1}};
    // Readers differ on the order of uuids.
    for (int side = LOWER; side <= UPPER && summary->has_range && type->kind != TYPE_UUID; side++) {
        Value value = side == UPPER ? summary->max : summary->min;
        Text bound = content == CONTENT_DATA ? value_to_bound(type, value, side == UPPER, arena)
                                             : value_to_bytes(type, value, arena);
        metrics.bounds[side] = bound.data ? (Text){text_to_string(arena, bound), bound.size} : bound;
    }
    return metrics;
}

void describe_written(const IcebergWrite *write, const FileSink *sink, FileContent content,
                      const PartitionSpec *spec, const FileField *root, Arena *arena, ContentFiles *out) {
    Map measured = {.arena = arena};
    find_measured(root, &measured);
    FOR_EACH (written, sink->files) {
        ContentFile file = {
            .status = STATUS_ADDED,
            .content = content,
            .path = path_join(arena, write->folder, path_name(written.path)) /* not where it was moved to */,
            .format = "PARQUET",
            .spec = spec,
            .partition = written.partition,
            .row_count = (int64_t)written.summary.row_count,
            .size_bytes = (int64_t)written.size_bytes,
            .sort_order_id = -1};
        FOR_EACH (field, written.summary.fields)
            if (map_get(&measured, (uint64_t)field.field->id))
                LIST_PUSH(arena, &file.columns, metrics_of(&field, content, arena));
        FOR_EACH (offset, written.summary.part_offsets)
            LIST_PUSH(arena, &file.split_offsets, (int64_t)offset);
        LIST_PUSH(arena, out, file);
    }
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

static void delete_rows(Sink *sink, const Vector *numbers, const Vector *positions, Rows rows) {
    Deleted *file = NULL;
    for (uint32_t i = 0; i < rows.count; i++) {
        uint64_t number = (uint64_t)vector_get(numbers, rows_at(rows, i)).integer;
        int64_t position = (int64_t)vector_get(positions, rows_at(rows, i)).integer;
        if (!file || file->file_number != number)
            file = map_get(&sink->by_number, number);
        if (!file) {
            file = arena_copy(sink->arena, &(Deleted){.file_number = number, .steps.arena = sink->arena},
                              sizeof *file);
            map_put(&sink->by_number, number, file);
            LIST_PUSH(sink->arena, &sink->deleted, file);
        }
        avro_put_long(&file->steps, position - file->last);
        file->last = position;
    }
}

static bool append(PageSink *base, const Page *page, Error *err) {
    Sink *sink = (Sink *)base;
    const TableMetadata *metadata = sink->write->metadata;
    Arena *scratch = sink->scratch;
    uint32_t width = metadata->schema->root.children.count;
    Rows rows = rows_all(page->row_count);
    arena_reset(scratch);
    if (sink->write->changes_rows) {
        Vector *const *rest = page->columns + width;
        delete_rows(sink, rest[0], rest[1], rows_flagged(rest[3], scratch));
        rows = rows_flagged(rest[2], scratch);
    }
    if (!rows.count)
        return true;
    Page *out = page_new(scratch, width + metadata->spec->fields.count, rows.count);
    for (uint32_t i = 0; i < width; i++)
        out->columns[i] = rows.index ? vector_gather(scratch, page->columns[i], rows) : page->columns[i];
    FOR_EACH (field, metadata->spec->fields) {
        FieldPath source = sink->sources[field_at];
        out->columns[width + field_at] =
            field.transform == TRANSFORM_VOID
                ? vector_constant(scratch, field.type, (Value){.is_null = true}, rows.count)
                : (Vector *)partition_transform(
                      &field, field_vector(out->columns[source.items[0]], source, scratch), scratch);
    }
    return sink->files->sink.append(&sink->files->sink, out, err);
}

static bool finish(PageSink *base, Error *err) {
    Sink *sink = (Sink *)base;
    const TableMetadata *metadata = sink->write->metadata;
    TRY(sink->files->sink.finish(&sink->files->sink, err));
    ContentFiles files = {0};
    describe_written(sink->write, sink->files, CONTENT_DATA, metadata->spec, &metadata->schema->root,
                     sink->arena, &files);
    if (!files.count && !sink->deleted.count)
        return true;
    Fragment fragment = {.manifest =
                             manifest_encode(metadata, metadata->spec, files, sink->arena, &(Manifest){0})};
    FOR_EACH (file, sink->deleted)
        LIST_PUSH(sink->arena, &fragment.deleted,
                  (DeletedRows){file->file_number, buffer_text(&file->steps)});
    Codec codec = codec_writer(sink->arena);
    fragment_codec(&codec, &fragment);
    base->fragment = buffer_text(&codec.out);
    return true;
}

PageSink *iceberg_open_sink(TableWrite *base, Arena *arena, Error *err) {
    const IcebergWrite *write = (const IcebergWrite *)base;
    const FileField *root = &write->metadata->schema->root;
    const PartitionSpec *partitioning = write->metadata->spec;
    Sink *sink = ARENA_NEW(arena, Sink);
    *sink = (Sink){.sink = {.append = append, .finish = finish},
                   .write = write,
                   .arena = arena,
                   .scratch = arena_child(arena),
                   .sources = ARENA_ARRAY(arena, FieldPath, partitioning->fields.count),
                   .by_number.arena = arena};
    FileSinkSpec spec = write_sink_spec(write, root->children, arena);
    FOR_EACH (field, partitioning->fields) {
        TRY(schema_find(root, field.source_id, arena, &sink->sources[field_at]) ||
            field.transform == TRANSFORM_VOID ||
            fail_metadata(err, "The partition field '%s' has no column", field.name));
        LIST_PUSH(arena, &spec.partition_types, field.type);
    }
    sink->files = file_sink_new(&spec, arena);
    return &sink->sink;
}
